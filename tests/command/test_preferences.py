"""Preferences are met when that is free, or worth --preference-cost."""

import unittest
from collections import Counter

import objects as k
from harness import Plan, output_for

TYPES = S, M, L, X = k.linear_types()
BASE = [*TYPES, k.pool()]
APART = k.prefer_pods("podAntiAffinity", "p")


def loads(plan, app=""):
    return sorted(Counter(node for pod, node in plan.where.items() if pod.startswith(app)).values())


def unmet(plan):
    return [entry["preference"] for entry in plan.data["unmetPreferences"]]


class Free(unittest.TestCase):
    def test_the_weightier_node_preference_wins(self):
        nodes = [k.node(z, 1 + i, zone=z) for i, z in enumerate(k.ZONES)]
        wish = k.prefer_nodes((10, k.need(k.ZONE, "In", "b")), (20, k.need(k.ZONE, "In", "c")))
        plan = Plan([*nodes, k.pod("p-0", 1, affinity=wish)])
        self.assertEqual(plan.where, {"p-0": "c"})
        self.assertEqual(unmet(plan), [f"preferred node affinity {k.ZONE} In [b]"])

    def test_a_new_node_is_launched_in_the_preferred_zone(self):
        for zone in k.ZONES:
            pods = k.pods("p", 2, 1, affinity=k.prefer_nodes((1, k.need(k.ZONE, "In", zone))))
            self.assertEqual(Plan([*BASE, *pods]).launched("zone"), [zone])

    def test_prefer_no_schedule_is_a_last_resort(self):
        nodes = [k.node("shy", 2, taints=[k.taint("batch", "PreferNoSchedule")]), k.node("open", 4)]
        self.assertEqual(Plan([*nodes, k.pod("p-0", 2)]).where, {"p-0": "open"})
        self.assertEqual(unmet(Plan([*nodes, *k.pods("p", 3, 2)])), ["a PreferNoSchedule taint"])

    def test_pods_keep_apart_by_swapping_on_full_nodes(self):
        pods = [*k.pods("p", 3, 2, affinity=APART, owner="Job"), *k.pods("q", 6, 1, owner="Job")]
        plan = Plan([*(k.node(f"n{i}", 4) for i in range(3)), *pods])
        self.assertEqual((loads(plan, "p"), plan.unplaced, unmet(plan)), ([1, 1, 1], {}, []))

    def test_a_pod_joins_its_preferred_neighbour(self):
        nodes = [k.node("tight", 1), k.node("home", 8)]
        fan = k.pod("fan-0", 1, affinity=k.prefer_pods("podAffinity", "star"))
        self.assertEqual(
            Plan([*nodes, k.pod("star-0", 1, on="home"), fan]).where, {"fan-0": "home"}
        )

    def test_a_running_pods_preference_is_heeded_too(self):
        shy = k.pod("shy-0", 1, on="tight", affinity=APART)
        self.assertEqual(
            Plan([k.node("tight", 2), k.node("far", 8), shy, k.pod("p-0", 1)]).where, {"p-0": "far"}
        )

    def test_a_soft_spread_splits_a_fleet_of_the_same_price(self):
        pods = k.pods("p", 6, 2, topologySpreadConstraints=[k.spread("p", when="ScheduleAnyway")])
        plan = Plan([*BASE, *pods])
        zones = {step["node"]: step["zone"] for step in plan.steps("launch")}
        self.assertEqual(
            (plan.cost, Counter(map(zones.get, plan.where.values()))),
            (0.6, {"a": 2, "b": 2, "c": 2}),
        )


class Priced(unittest.TestCase):
    def test_nothing_is_paid_by_default_and_the_plan_says_what_is_unmet(self):
        items = [*BASE, *k.pods("p", 2, 1, affinity=APART)]
        self.assertEqual(Plan(items).cost, 0.1)
        self.assertIn(
            "Unmet for 2 pods of ReplicaSet default/p: preferred pod anti-affinity",
            output_for(items, "plan"),
        )

    def test_a_preference_is_bought_only_for_less_than_it_is_worth(self):
        items = [*BASE, *k.pods("p", 2, 1, affinity=APART)]
        self.assertEqual(
            [Plan(items, "--preference-cost", cost).cost for cost in ("0.09", "0.11")], [0.1, 0.2]
        )

    def test_a_dearer_type_is_bought_for_its_admirers(self):
        arm = k.instance_type("arm", 4, 16, 0.25, labels={"arch": "arm"})
        items = [
            *BASE,
            arm,
            *k.pods("p", 4, 1, affinity=k.prefer_nodes((5, k.need("arch", "In", "arm")))),
        ]
        self.assertEqual(Plan(items).cost, 0.2)
        self.assertEqual(Plan(items, "--preference-cost", "0.02").launched(), ["arm"])

    def test_at_no_cost_a_preference_neither_causes_nor_stops_a_move(self):
        crowded = [k.node("n1", 4), k.node("n2", 4), *k.pods("p", 2, 1, on="n1", affinity=APART)]
        self.assertEqual(Plan(crowded).data["steps"], [])
        self.assertEqual(list(Plan(crowded, "--preference-cost", "0.01").where.values()), ["n2"])
        apart = [*BASE, *(k.node_of(f"n{i}", S) for i in range(2))]
        apart += [k.pod(f"p-{i}", 1, on=f"n{i}", affinity=APART) for i in range(2)]
        lifted = ("--lift", "replica-spread")
        self.assertEqual(Plan(apart, *lifted).cost, 0.1)
        self.assertEqual(Plan(apart, *lifted, "--preference-cost", "0.2").cost, 0.2)


class DefaultSpreading(unittest.TestCase):
    def test_replicas_use_the_nodes_that_there_are(self):
        self.assertEqual(
            loads(Plan([*(k.node(f"n{i}", 8) for i in range(3)), *k.pods("p", 6, 1)])), [2, 2, 2]
        )

    def test_services_of_one_size_are_dealt_out_too(self):
        plan = Plan([k.node("n1", 4), k.node("n2", 4), *k.pods("p", 4, 1), *k.pods("q", 4, 1)])
        self.assertEqual((loads(plan, "p"), loads(plan, "q")), ([2, 2], [2, 2]))

    def test_a_new_replica_avoids_its_running_sibling(self):
        plan = Plan([k.node("n1", 2), k.node("n2", 8), k.pod("p-0", 1, on="n1"), k.pod("p-1", 1)])
        self.assertEqual(plan.where, {"p-1": "n2"})

    def test_new_nodes_go_to_different_zones_and_none_is_bought_for_it(self):
        self.assertEqual(Plan([*BASE, *k.pods("p", 3, 2)]).launched("zone"), list(k.ZONES))
        self.assertEqual(Plan([*BASE, *k.pods("p", 3, 0.5)]).launched(), ["s"])

    def test_the_spread_strategy_evens_the_load(self):
        nodes = [k.node_of("n1", L), k.node_of("n2", M), k.node_of("n3", M)]
        items = [*BASE, *nodes, *(k.pod(f"p{i}-0", 1, 4) for i in range(8))]
        self.assertEqual(Plan(items).cost, 0.4)
        self.assertEqual(
            Counter(Plan(items, "--strategy", "spread").where.values()), {"n1": 4, "n2": 2, "n3": 2}
        )


if __name__ == "__main__":
    unittest.main()
