"""Which nodes are bought."""

import unittest

import objects as k
from harness import Plan

TYPES = k.linear_types()


class Price(unittest.TestCase):
    def test_types_are_mixed_to_fit(self):
        self.assertEqual(Plan([*TYPES, k.pool(), *k.pods("p", 7, 2)]).cost, 0.7)

    def test_free_room_is_used_before_any_is_bought(self):
        self.assertEqual(
            Plan([*TYPES, k.pool(), k.node("n", 4), *k.pods("p", 3, 2)]).launched(), ["s"]
        )

    def test_the_cheapest_zone_and_pool_win(self):
        offerings = [
            {"zone": z, "capacityType": "spot", "price": p} for z, p in (("a", 0.09), ("b", 0.04))
        ]
        pools = [k.pool(c, [k.need(k.CAPACITY, "In", c)]) for c in ("on-demand", "spot")]
        plan = Plan(
            [*TYPES, k.instance_type("t", 2, 8, 0, offerings=offerings), *pools, k.pod("p-0", 1)]
        )
        self.assertEqual((plan.launched("pool"), plan.launched("zone")), (["spot"], ["b"]))

    def test_exclusive_pods_give_an_even_fleet(self):
        # Each node keeps 0.1 cores, so twelve pods on three nodes need 15, and sizes are even.
        types = [k.instance_type(f"c{n}", n - 0.1, 4 * n, 0.025 * n) for n in (2, 4, 8, 16)]
        plan = Plan(
            [
                *types,
                k.pool(),
                *k.pods("lone", 3, 1, affinity=k.apart_from("lone")),
                *k.pods("p", 9, 1),
            ]
        )
        self.assertEqual(plan.launched(), ["c4"] * 4)

    def test_max_node_share_caps_a_node_even_at_a_price(self):
        items = [*TYPES, k.pool(), *k.pods("p", 10, 0.1)]
        self.assertEqual(Plan(items).launched(), ["s"])
        capped = Plan(items, "--max-node-share", "30")
        self.assertEqual((capped.busiest(), capped.launched()), (3, ["s"] * 4))

    def test_daemons_are_charged_only_to_the_types_that_they_match(self):
        daemons = k.controller("DaemonSet", "d", 1, nodeSelector={k.TYPE: "s"})
        self.assertEqual(Plan([*TYPES, k.pool(), daemons, k.pod("p-0", 2)]).launched(), ["m"])

    def test_a_daemons_port_bars_only_its_types(self):
        daemons = k.controller(
            "DaemonSet", "d", 0.1, port=80, affinity=k.on_nodes(k.need(k.TYPE, "In", "s", "m"))
        )
        self.assertEqual(
            Plan([*TYPES, k.pool(), daemons, k.pod("p-0", 0.1, port=80)]).launched(), ["l"]
        )


class Topology(unittest.TestCase):
    def test_a_spread_reaches_zones_that_have_no_node_yet(self):
        plan = Plan(
            [*TYPES, k.pool(), *k.pods("p", 12, 1, topologySpreadConstraints=[k.spread("p")])]
        )
        self.assertEqual((plan.cost, set(plan.launched("zone"))), (0.6, set(k.ZONES)))

    def test_new_hosts_hold_no_more_than_the_skew(self):
        plan = Plan(
            [
                *TYPES,
                k.pool(),
                *k.pods("p", 6, 0.1, topologySpreadConstraints=[k.spread("p", k.HOST, 2)]),
            ]
        )
        self.assertEqual(plan.launched(), ["s"] * 3)

    def test_a_spread_over_a_pools_own_label_uses_all_of_its_values(self):
        items = [*TYPES, k.pool(requirements=[k.need("rack", "In", "1", "2")])]
        plan = Plan(items + k.pods("p", 4, 0.1, topologySpreadConstraints=[k.spread("p", "rack")]))
        self.assertEqual(
            sorted(step["labels"]["rack"] for step in plan.steps("launch")), ["1", "2"]
        )

    def test_zone_anti_affinity_runs_out_of_zones(self):
        plan = Plan([*TYPES, k.pool(), *k.pods("p", 4, 1, affinity=k.apart_from("p", k.ZONE))])
        self.assertEqual(plan.launched("zone"), list(k.ZONES))
        self.assertIn("a new node didn't match pod anti-affinity rules", plan.unplaced["p-3"])

    def test_a_group_that_must_share_a_node_gets_one_large_enough(self):
        self.assertEqual(
            Plan([*TYPES, k.pool(), *k.pods("p", 5, 2, affinity=k.beside("p"))]).launched(), ["x"]
        )

    def test_a_node_is_sized_for_a_pod_and_its_followers(self):
        plan = Plan(
            [*TYPES, k.pool(), k.pod("star-0", 2), *k.pods("fan", 3, 2, affinity=k.beside("star"))]
        )
        self.assertEqual(plan.launched(), ["l"])


class Pools(unittest.TestCase):
    def test_weight_comes_before_price(self):
        pools = [k.pool("cheap"), k.pool("heavy", [k.need(k.TYPE, "In", "x")], weight=10)]
        self.assertEqual(Plan([*TYPES, *pools, k.pod("p-0", 1)]).launched("pool"), ["heavy"])

    def test_a_heavy_pool_is_used_to_its_limit_and_the_rest_spills(self):
        dear = k.instance_type("dear", 4, 16, 1)
        pools = [
            k.pool("rest"),
            k.pool("heavy", [k.need(k.TYPE, "In", "dear")], weight=10, limits={"cpu": 8}),
        ]
        self.assertEqual(Plan([*TYPES, dear, *pools, *k.pods("p", 12, 1)]).cost, 2.2)

    def test_a_picky_pod_does_not_draw_others_into_a_light_pool(self):
        pools = [
            k.pool("light", labels={"light": "y"}),
            k.pool("heavy", [k.need(k.TYPE, "In", "x")], weight=10),
        ]
        plan = Plan(
            [*TYPES, *pools, k.pod("picky-0", 2, nodeSelector={"light": "y"}), *k.pods("p", 2, 1)]
        )
        self.assertEqual(plan.launched(), ["s", "x"])

    def test_limits_count_existing_nodes_and_serve_priority_first(self):
        items = [
            *TYPES,
            k.pool(limits={"cpu": 8}),
            k.node_of("n", TYPES[1]),
            k.pod("full-0", 4, on="n", owner=None),
        ]
        plan = Plan([*items, *k.pods("low", 2, 2), k.pod("high-0", 3, priority=5)])
        self.assertEqual(list(plan.where), ["high-0"])
        self.assertIn("would exceed its limit of 8 cpu", plan.unplaced["low-0"])

    def test_under_a_limit_a_dear_type_is_bought_if_it_holds_more(self):
        # Six pods of 6 GiB fit within 8 cores only on the type with the most memory for each core.
        types = [k.instance_type("lean", 2, 7, 0.05), k.instance_type("fat", 4, 18, 0.6)]
        plan = Plan([*types, k.pool(limits={"cpu": 8}), *k.pods("p", 6, 0.5, 6)])
        self.assertEqual(plan.launched(), ["fat", "fat"])

    def test_a_limit_on_nodes_calls_for_a_larger_one(self):
        self.assertEqual(
            Plan([*TYPES, k.pool(limits={"nodes": 1}), *k.pods("p", 5, 2)]).launched(), ["x"]
        )

    def test_taints_need_a_toleration_and_startup_taints_do_not(self):
        pool = k.pool(template={"taints": [k.taint("team")], "startupTaints": [k.taint("booting")]})
        plan = Plan(
            [*TYPES, pool, k.pod("in-0", 1, tolerations=k.tolerate("team")), k.pod("out-0", 1)]
        )
        self.assertEqual(list(plan.where), ["in-0"])
        self.assertIn("its taint team:NoSchedule is not tolerated", plan.unplaced["out-0"])

    def test_an_open_label_takes_the_value_that_pods_ask_for(self):
        pods = [k.pod(f"{team}-0", 0.1, nodeSelector={"team": team}) for team in ("red", "blue")]
        plan = Plan([*TYPES, k.pool(requirements=[k.need("team", "Exists")]), *pods])
        self.assertEqual(
            sorted(step["labels"]["team"] for step in plan.steps("launch")), ["blue", "red"]
        )

    def test_many_open_labels_give_the_combinations_that_pods_ask_for(self):
        pods = [
            k.pod(f"p{i}-0", 1, nodeSelector={"team": f"t{i}", "env": f"e{i}"}) for i in range(30)
        ]
        pool = k.pool(requirements=[k.need("team", "Exists"), k.need("env", "Exists")])
        self.assertEqual(Plan([*TYPES, pool, *pods], "--effort=fast").launched(), ["s"] * 30)

    def test_min_values_keeps_each_nodes_pods_within_reach_of_enough_types(self):
        # Three types hold 4 cores, and only two hold more. The largest is the best buy.
        types = [*TYPES[:3], k.instance_type("x", 16, 64, 0.5)]
        pool = k.pool(requirements=[k.need(k.TYPE, "Exists", minValues=3)])
        plan = Plan([*types, pool, *k.pods("p", 16, 1), k.pod("large-0", 6)])
        self.assertEqual(plan.cost, 0.8)
        self.assertNotIn("x", plan.launched())
        self.assertIn("minValues", plan.unplaced["large-0"])

    def test_each_reason_that_no_pool_helps(self):
        rows = [
            ([], k.pod("p-0", 1), "There is no NodePool"),
            ([k.pool()], k.pod("p-0", 17), "has 17 cpu to spare (the most is 16)"),
            ([k.pool()], k.pod("p-0", 1, gpus=1), "has any nvidia.com/gpu"),
            (
                [k.pool()],
                k.pod("p-0", 1, nodeSelector={"disk": "ssd"}),
                "none of its nodes has disk In [ssd]",
            ),
            ([k.pool(replicas=0)], k.pod("p-0", 1), "fixed number of replicas"),
            ([k.pool(requirements=[k.need(k.TYPE, "In", "typo")])], k.pod("p-0", 1), "In [typo]"),
            (
                [k.pool(), k.controller("DaemonSet", "d", 0.1, port=80)],
                k.pod("p-0", 1, port=80),
                "free ports",
            ),
        ]
        for items, pod, reason in rows:
            with self.subTest(reason):
                plan = Plan([*TYPES, *items, pod])
                self.assertIn(reason, plan.unplaced["p-0"])
                self.assertEqual(plan.launched(), [])


if __name__ == "__main__":
    unittest.main()
