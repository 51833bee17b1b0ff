"""Preemption, and gangs."""

import unittest

import objects as k
from harness import Plan, short

TYPES = k.linear_types()
URGENT = k.pod("urgent-0", 2, priority=100)


def low(name, cpu, on, priority=0, started=None, owner=None, **more):
    made = k.pod(name, cpu, on=on, priority=priority, owner=owner, **more)
    made["status"]["startTime"] = started
    return made


def victims(plan):
    return sorted(short(step["pod"]) for step in plan.steps("preempt"))


def budget(app):
    return k.make(
        "policy/v1",
        "PodDisruptionBudget",
        app,
        spec={"maxUnavailable": 0, "selector": k.selecting(app)},
    )


class Victims(unittest.TestCase):
    def test_choice(self):
        early, late = "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"
        rows = [
            (
                "the lowest priority",
                [low("a-0", 2, "n1", 5), low("b-0", 1, "n2", 1), low("b-1", 1, "n2", 1)],
                ["b-0", "b-1"],
            ),
            (
                "then the fewest",
                [low("a-0", 2, "n1"), low("b-0", 1, "n2"), low("b-1", 1, "n2")],
                ["a-0"],
            ),
            (
                "then the latest to start",
                [low("a-0", 2, "n1", started=early), low("b-0", 2, "n2", started=late)],
                ["b-0"],
            ),
            (
                "a budget is respected",
                [low("a-0", 2, "n1"), low("b-0", 2, "n2", 50), budget("a")],
                ["b-0"],
            ),
            (
                "unless there is no other way",
                [low("a-0", 2, "n1"), low("b-0", 2, "n2", 100), budget("a")],
                ["a-0"],
            ),
            ("never an equal", [low("a-0", 2, "n1", 100), low("b-0", 2, "n2", 100)], []),
            (
                "not where it would not help",
                [low("a-0", 1, "n1"), low("x-0", 1, "n1", 200), low("b-0", 2, "n2", 200)],
                [],
            ),
        ]
        for rule, items, expected in rows:
            with self.subTest(rule):
                self.assertEqual(
                    victims(Plan([k.node("n1", 2), k.node("n2", 2), *items, URGENT])), expected
                )

    def test_the_more_important_pods_on_the_node_are_spared(self):
        running = [low(f"p-{i}", 1, "n", priority) for i, priority in enumerate((3, 1, 4, 2))]
        plan = Plan([k.node("n", 4), *running, URGENT])
        self.assertEqual((victims(plan), plan.where), (["p-1", "p-3"], {"urgent-0": "n"}))
        self.assertIn("Preempted by default/urgent-0", plan.unplaced["p-1"])

    def test_a_port_or_an_anti_affinity_is_cured_too(self):
        running = [
            low("port-0", 0.1, "n", port=80),
            low("foe-0", 0.1, "n"),
            low("other-0", 0.1, "n"),
        ]
        urgent = k.pod("urgent-0", 0.1, priority=1, port=80, affinity=k.apart_from("foe"))
        self.assertEqual(victims(Plan([k.node("n", 4), *running, urgent])), ["foe-0", "port-0"])

    def test_what_forbids_it(self):
        full = [k.node("n", 2), low("p-0", 2, "n")]
        self.assertEqual(victims(Plan([*full, *TYPES, k.pool(), URGENT])), [])
        self.assertEqual(
            victims(Plan([*full, k.pod("meek-0", 2, priority=100, preemptionPolicy="Never")])), []
        )
        self.assertEqual(victims(Plan([*full, URGENT], "--no-preempt")), [])
        self.assertEqual(victims(Plan([*full, URGENT], "--max-evictions=0")), [])

    def test_the_default_class_gives_its_policy_with_its_priority(self):
        plain = k.pod("plain-0", 2)
        plain["spec"].pop("priority", None)
        usual = k.make("scheduling.k8s.io/v1", "PriorityClass", "usual")
        for policy, expected in (("PreemptLowerPriority", ["p-0"]), ("Never", [])):
            usual |= {"value": 100, "globalDefault": True, "preemptionPolicy": policy}
            items = [k.node("n", 2), low("p-0", 2, "n", -1), usual, plain]
            self.assertEqual(victims(Plan(items, refereed=False)), expected)

    def test_a_lesser_pending_pod_does_not_take_the_room_first(self):
        plan = Plan([k.node("n", 2), low("old-0", 1, "n"), k.pod("new-0", 1), URGENT])
        self.assertEqual((victims(plan), plan.where), (["old-0"], {"urgent-0": "n"}))

    def test_a_victim_that_will_be_recreated_gets_a_node(self):
        picky = k.pod("urgent-0", 2, priority=100, nodeSelector={k.HOST: "n"})
        plan = Plan([k.node("n", 2), k.node("spare", 2), low("job-0", 2, "n", owner="Job"), picky])
        self.assertEqual(plan.where, {"urgent-0": "n", "job-0": "spare"})

    def test_a_nominated_pod_keeps_its_room_when_its_twin_is_placed(self):
        victim, twins = k.pod("victim-0", 2, on="n"), k.pods("nominee", 2, 2, priority=10)
        victim["metadata"]["deletionTimestamp"] = k.LONG_AGO
        for twin in twins:
            twin["status"]["nominatedNodeName"] = "n"
        plan = Plan([k.node("n", 5), victim, *twins, k.pod("small-0", 1)], refereed=False)
        self.assertEqual(sorted(plan.unplaced), ["nominee-1", "small-0"])

    def test_a_nominated_pod_waits_for_its_victims_and_keeps_its_room(self):
        leaving, nominee = low("old-0", 2, "n"), k.pod("nominee-0", 4, priority=10)
        leaving["metadata"]["deletionTimestamp"] = k.LONG_AGO
        nominee["status"]["nominatedNodeName"] = "n"
        items = [k.node("n", 4), leaving, nominee]
        plan = Plan([*items, k.pod("equal-0", 1, priority=10, preemptionPolicy="Never")])
        self.assertEqual(plan.data["steps"], [])
        self.assertIn("nominated to n", plan.unplaced["nominee-0"])
        self.assertEqual(Plan([*items, k.pod("higher-0", 1, priority=11)]).where, {"higher-0": "n"})


class Gangs(unittest.TestCase):
    def test_too_little_room_places_none_and_leaves_it_to_others(self):
        plan = Plan([k.node("n", 3), *k.gang("g", 4, 4, priority=5), *k.pods("solo", 2, 1)])
        self.assertEqual(sorted(plan.where), ["solo-0", "solo-1"])
        self.assertIn(
            "PodGroup default/g needs 4 pods to have nodes together", plan.unplaced["g-0"]
        )

    def test_min_member_is_enough(self):
        self.assertEqual(len(Plan([k.node("n", 3), *k.gang("g", 4, 3)]).where), 3)

    def test_two_gangs_do_not_split_the_room(self):
        plan = Plan([k.node("n", 6), *k.gang("g", 4, 4), *k.gang("h", 4, 4, 1.01)])
        self.assertEqual(len({pod[0] for pod in plan.where}), 1)
        self.assertEqual(len(plan.where), 4)

    def test_the_higher_gang_wins(self):
        plan = Plan([k.node("n", 6), *k.gang("g", 4, 4), *k.gang("h", 2, 2, 3, priority=1)])
        self.assertEqual(sorted(plan.where), ["h-0", "h-1"])

    def test_nodes_are_bought_for_all_or_for_none(self):
        self.assertEqual(Plan([*TYPES, k.pool(), *k.gang("g", 5, 5, 2)]).cost, 0.5)
        self.assertEqual(
            Plan([*TYPES, k.pool(limits={"cpu": 8}), *k.gang("g", 5, 5, 2)]).data["steps"], []
        )

    def test_a_gang_preempts_only_if_all_of_it_then_fits(self):
        items = [k.node("n1", 2), k.node("n2", 2), low("a-0", 2, "n1"), low("b-0", 2, "n2")]
        self.assertEqual(victims(Plan([*items, *k.gang("g", 2, 2, 2, priority=1)])), ["a-0", "b-0"])
        self.assertEqual(Plan([*items, *k.gang("g", 3, 3, 2, priority=1)]).data["steps"], [])

    def test_a_lesser_gang_does_not_keep_a_preemptor_out(self):
        items = [k.node("n", 2), low("old-0", 1, "n"), *k.gang("g", 2, 2, 0.5, priority=5), URGENT]
        self.assertEqual(Plan(items).where, {"urgent-0": "n"})

    def test_running_pods_move_to_make_room_for_a_gang(self):
        nodes = [k.node(f"n{i}", 4) for i in range(4)]
        halves = [k.pod(f"p-{i}", 2, on=f"n{i}") for i in range(4)]
        plan = Plan([*nodes, *halves, *k.gang("g", 2, 2, 4)])
        self.assertEqual((plan.unplaced, plan.summary["evictions"]), ({}, 2))

    def test_running_members_count(self):
        items = k.gang("g", 3, 3)
        items[1]["spec"]["nodeName"] = items[2]["spec"]["nodeName"] = "n"
        self.assertEqual(Plan([k.node("n", 3), *items]).where, {"g-2": "n"})

    def test_an_incomplete_or_unknown_group_waits(self):
        self.assertIn(
            "has 2 of the 3 pods", Plan([k.node("n", 8), *k.gang("g", 2, 3)]).unplaced["g-0"]
        )
        self.assertIn(
            "is not in the input", Plan([k.node("n", 8), *k.gang("g", 2, 2)[1:]]).unplaced["g-0"]
        )


if __name__ == "__main__":
    unittest.main()
