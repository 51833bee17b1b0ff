"""What must hold of clusters large enough for dives, and for a search in parts.
STOWAGE_SEEDS=FIRST:LAST runs more of them."""

import unittest

import objects as k
from harness import Plan, seeds
from random_cluster import crowded_cluster

NOW = "--now=2026-06-01T00:00:00Z"


class Properties(unittest.TestCase):
    def checked_plan(self, items, cap, *flags):
        plan = Plan(items, NOW, *flags, *([f"--max-evictions={cap}"] if cap else []))
        if cap:
            self.assertLessEqual(len(plan.steps("move", "preempt")), cap)
        for group in plan.after.of_kind("PodGroup"):
            members = sum(pod.startswith(group["metadata"]["name"] + "-") for pod in plan.where)
            self.assertTrue(members == 0 or members >= group["spec"]["minMember"], group)
        for launch in plan.steps("launch"):
            if plan.after.pools[launch["pool"]]["spec"]["template"]["spec"]["requirements"]:
                self.assertGreaterEqual(len(launch["alternatives"]), 2, launch)
        if not plan.steps("bind"):
            self.assertLessEqual(plan.cost, plan.summary["costBefore"] + 1e-9)
        return plan

    def test_a_dive_is_legal_and_no_plan_is_below_another_plans_bound(self):
        for seed in seeds(6):
            with self.subTest(seed=seed):
                items = crowded_cluster(seed, *((0, 100), (12, 80), (50, 0))[seed % 3])
                cap = 25 if seed % 4 == 0 else None
                plan = self.checked_plan(items, cap)
                rival = self.checked_plan(items, cap, "--effort=fast", "--eviction-cost=0")
                if plan.unplaced.keys() == rival.unplaced.keys():
                    self.assertLessEqual(plan.summary["lowerBound"], rival.cost + 1e-9)
                    self.assertLessEqual(rival.summary["lowerBound"], plan.cost + 1e-9)

    def test_a_dive_moves_no_plain_pod_to_where_it_strands_a_gpu(self):
        # With no GPU pod to go by, a GPU is taken to need 4 cores, so this node has none to spare.
        idle = k.node("gpu", 8, gpus=2, meta={"annotations": {k.KEEP: "true"}})
        plan = self.checked_plan([*crowded_cluster(5, 50, 0), idle], None)
        self.assertNotIn("gpu", plan.where.values())

    def test_a_search_in_parts_is_legal_and_the_same_on_more_threads(self):
        for seed in seeds(3):
            with self.subTest(seed=seed):
                items = crowded_cluster(seed, *((270, 0), (260, 150), (200, 600))[seed % 3])
                flags = ["--effort=fast", f"--threads={1 + seed % 2}"]
                cap = 100 if seed % 4 == 2 else None
                plan = self.checked_plan(items, cap, *flags)
                flags += ["--threads=5", *([f"--max-evictions={cap}"] if cap else [])]
                self.assertEqual(Plan(items, NOW, *flags, refereed=False).data, plan.data)


class Shapes(unittest.TestCase):
    def test_each_of_hundreds_of_services_is_bought_for_beside_the_one_that_it_needs(self):
        items = [*k.linear_types(), k.pool()]
        for n in range(400):
            items += k.pods(f"cache{n}", 1, 0.1 + n % 7 / 10)
            items += k.pods(f"web{n}", 2, 0.1 + n % 5 / 10, affinity=k.beside(f"cache{n}"))
        self.assertEqual(Plan(items, "--effort=fast").unplaced, {})

    def test_so_is_each_link_of_a_chain_and_each_service_that_needs_its_own_kind(self):
        items = [*k.linear_types(), k.pool()]
        for n in range(150):
            size = 0.1 + n % 7 / 10
            items += k.pods(f"db{n}", 1, size)
            items += k.pods(f"cache{n}", 1, size, affinity=k.beside(f"db{n}"))
            items += k.pods(f"web{n}", 2, size, affinity=k.beside(f"cache{n}"))
            items += k.pods(f"ring{n}", 3, size, affinity=k.beside(f"ring{n}"))
        self.assertEqual(Plan(items, "--effort=fast").unplaced, {})

    def test_a_spread_over_many_zones_is_level(self):
        offerings = [
            {"zone": f"z{n}", "capacityType": "on-demand", "price": 0.1} for n in range(50)
        ]
        items = [k.instance_type("s", 2, 8, 0.1, offerings=offerings), k.pool()]
        items += k.pods("web", 125, 0.5, topologySpreadConstraints=[k.spread("web")])
        plan = Plan(items, "--effort=fast")
        self.assertEqual((len(plan.where), len(plan.launched()), plan.busiest()), (125, 50, 3))

    def test_a_daemon_on_a_new_node_is_friend_enough(self):
        agent = k.controller("DaemonSet", "agent", 0.1)
        web = k.pod("web-0", 0.5, affinity=k.beside("agent"))
        self.assertEqual(Plan([*k.linear_types(), k.pool(), agent, web]).unplaced, {})

    def test_scarce_room_goes_to_the_gangs_that_place_the_most_pods(self):
        # 160 cores hold the 20 small gangs and 10 of the large ones.
        items = [k.node(f"n{n}", 8) for n in range(20)]
        for n in range(60):
            items += k.gang(f"job{n}", 4, 4, cpu=2 if n % 3 else 1)
        self.assertEqual(len(Plan(items).where), 4 * 30)


if __name__ == "__main__":
    unittest.main()
