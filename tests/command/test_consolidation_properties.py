"""What must hold of any consolidation. STOWAGE_SEEDS=FIRST:LAST runs more clusters."""

import unittest

import objects as k
from harness import Plan, seeds
from random_cluster import random_cluster
from referee import Referee

EVICTION_COST = 0.001


def running_cluster(seed):
    """In two of three, every pod has a node."""
    items = random_cluster(seed, running=0.95, protected=0.05)
    return (
        items
        if seed % 3 == 0
        else [i for i in items if i["kind"] != "Pod" or "nodeName" in i["spec"]]
    )


def at_a_limit(plan):
    """A pool's limits cap a plan: a removal can make room that only the next plan uses."""
    return any("limits" in pool["spec"] for pool in plan.after.pools.values())


class Properties(unittest.TestCase):
    def test_plans_are_legal_worthwhile_and_final(self):
        for seed in seeds(40):
            with self.subTest(seed=seed):
                items = running_cluster(seed)
                plan = Plan(items)
                if not Referee(items).pending():
                    charge = EVICTION_COST * plan.summary["evictions"]
                    self.assertLessEqual(plan.cost + charge, plan.summary["costBefore"] + 1e-9)
                existing = {item["metadata"]["name"] for item in items if item["kind"] == "Node"}
                self.assertEqual(set(plan.kept), existing - set(plan.removed()))
                if not at_a_limit(plan):
                    self.assertEqual(Plan(plan.after.result()).data["steps"], [])

    def test_each_independent_action_is_legal_by_itself(self):
        for seed in seeds(40):
            with self.subTest(seed=seed):
                items = running_cluster(seed)
                plan = Plan(items, "--effort=fast")
                steps, actions = plan.data["steps"], plan.data["actions"]
                placing = {a["id"] for a in actions[:1] if not a["evictions"] and not a["removals"]}
                for action in (a for a in actions if a["independent"]):
                    Referee(items).perform(
                        [s for s in steps if s["action"] in placing | {action["id"]}]
                    )
                saving = sum(action["saving"] for action in actions)
                self.assertAlmostEqual(saving, plan.summary["costBefore"] - plan.cost)

    def test_the_switches_hold(self):
        for seed in seeds(15):
            with self.subTest(seed=seed):
                items = [
                    i
                    for i in running_cluster(seed)
                    if i["kind"] != "Pod" or "nodeName" in i["spec"]
                ]
                self.assertEqual(Plan(items, "--no-consolidate").data["steps"], [])
                self.assertEqual(Plan(items, "--no-replace", "--effort=fast").launched(), [])
                capped = Plan(items, "--max-evictions=2", "--effort=fast")
                self.assertLessEqual(len(capped.steps("move")), 2)

    def test_a_large_cluster_is_legal_and_nearly_final(self):
        types = [k.instance_type(f"c{n}", n - 0.1, 4 * n, 0.04 * n) for n in (2, 4, 8, 16)]
        nodes = [k.node_of(f"n{i}", types[3], k.ZONES[i % 3]) for i in range(24)]
        pods = []
        for i in range(240):
            app = f"app{i // 6}"
            rules = (
                {"topologySpreadConstraints": [k.spread(app)]},
                {"affinity": k.apart_from(app)},
                {},
            )
            pods.append(
                k.pod(f"{app}-{i}", 0.2 + i // 6 % 7 / 5, 1, on=f"n{i % 24}", **rules[i // 6 % 3])
            )
        plan = Plan([*types, k.pool(), *nodes, *pods])
        demand = sum(0.2 + i // 6 % 7 / 5 for i in range(240))
        self.assertLess(plan.cost, 1.05 * 0.04 * demand)
        self.assertGreater(Plan(plan.after.result()).cost, 0.995 * plan.cost)


if __name__ == "__main__":
    unittest.main()
