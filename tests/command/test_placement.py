"""Pending pods on the nodes that exist."""

import unittest

import objects as k
from harness import Plan


def born(minute):
    return {"created": f"2026-01-01T00:{minute:02}:00Z"}


class Batch(unittest.TestCase):
    def test_small_pods_do_not_strand_a_large_one(self):
        nodes = [k.node("n0", 5), k.node("n1", 6), k.node("n2", 7)]
        sizes = (2, 2, 2, 3, 4, 5)
        plan = Plan(nodes + [k.pod(f"p{i}-0", cpu, meta=born(i)) for i, cpu in enumerate(sizes)])
        self.assertEqual(plan.unplaced, {})

    def test_an_easy_pod_does_not_strand_a_picky_one(self):
        nodes = [k.node("ssd", 2, labels={"disk": "ssd"}), k.node("plain", 3)]
        easy, picky = (
            k.pod("easy-0", 2, priority=10),
            k.pod("picky-0", 1, nodeSelector={"disk": "ssd"}),
        )
        self.assertEqual(Plan([*nodes, easy, picky]).where, {"easy-0": "plain", "picky-0": "ssd"})

    def test_a_long_chain_of_choices_is_resolved(self):
        # Two rows of nodes share the middle one. Each pod takes one of two neighbours.
        nodes = [k.node(f"n{i}", 1) for i in range(41)]
        choices = [(f"n{i}", f"n{i + 1}") for i in range(40)] + [("n20", "n21")]
        pods = [
            k.pod(f"p{i}-0", 1, affinity=k.on_nodes(k.need(k.HOST, "In", *c)))
            for i, c in enumerate(choices)
        ]
        self.assertEqual(Plan(nodes + pods).unplaced, {})

    def test_a_plain_pod_keeps_off_a_gpu_node_while_other_room_exists(self):
        plan = Plan([k.node("gpu", 4, gpus=1), k.node("plain", 64), k.pod("web-0", 4)])
        self.assertEqual(plan.where, {"web-0": "plain"})

    def test_a_plain_pod_takes_the_gpu_node_where_it_strands_nothing(self):
        plan = Plan([k.node("tight", 4, gpus=1), k.node("roomy", 32, gpus=1), k.pod("web-0", 4)])
        self.assertEqual(plan.where, {"web-0": "roomy"})

    def test_the_pod_limit_holds(self):
        plan = Plan([k.node("n", 64, pods=3), *k.pods("p", 5, 0.1)])
        self.assertEqual(len(plan.where), 3)
        self.assertIn("0/1 nodes are available: 1 Too many pods.", plan.unplaced["p-4"])

    def test_a_group_that_must_share_a_node_takes_one_that_holds_it(self):
        plan = Plan(
            [k.node("small", 2), k.node("large", 4), *k.pods("p", 4, 1, affinity=k.beside("p"))]
        )
        self.assertEqual(list(plan.where.values()), ["large"] * 4)

    def test_a_pod_follows_a_friend_that_is_pending_too(self):
        pods = [k.pod("fan-0", 3, affinity=k.beside("star")), k.pod("star-0", 1)]
        self.assertEqual(Plan([k.node("small", 1), k.node("large", 4), *pods]).unplaced, {})


class ScarceRoom(unittest.TestCase):
    def test_higher_priority_comes_first_even_if_fewer_pods_fit(self):
        plan = Plan(
            [k.node("n", 4), *k.pods("low", 4, 1), k.pod("high-0", 4, priority=1, meta=born(9))]
        )
        self.assertEqual(list(plan.where), ["high-0"])

    def test_then_the_older_pod(self):
        plan = Plan(
            [k.node("n", 4), *k.pods("young", 4, 1, meta=born(2)), k.pod("old-0", 3, meta=born(1))]
        )
        self.assertEqual(sorted(plan.where), ["old-0", "young-0"])

    def test_then_the_most_pods(self):
        plan = Plan([k.node("n", 4), k.pod("large-0", 4), *k.pods("small", 3, 1)])
        self.assertEqual(list(plan.unplaced), ["large-0"])

    def test_a_gated_pod_waits(self):
        plan = Plan(
            [k.node("n", 4), k.pod("p-0", 1, schedulingGates=[{"name": "example.com/quota"}])]
        )
        self.assertIn("example.com/quota", plan.unplaced["p-0"])

    def test_any_scheduler_name_is_planned(self):
        self.assertEqual(
            Plan([k.node("n", 4), k.pod("p-0", 1, schedulerName="other")]).where, {"p-0": "n"}
        )


if __name__ == "__main__":
    unittest.main()
