"""`--provider karpenter`, against a stand-in for Karpenter's NodeClaim lifecycle."""

import unittest

from simulated import SimulatedCase, SimulatedWatch  # isort: split

from lifecycle import CLASS, HELD, TYPE, Lifecycle, allowed, has_condition, labelled, need
from manifests import LARGE, SMALL, deployment, instance_type, item, node, pod, pool


class Karpenter(SimulatedCase):
    def setUp(self):
        super().setUp()
        self.karpenter = Lifecycle(self.world, SimulatedWatch)
        self.create(SMALL, LARGE)

    def machine_of(self, claim):
        return self.api.get(item("Machine", claim["metadata"]["name"]))["spec"]

    def test_the_machine_follows_the_type_that_comes(self):
        self.api.delete_all("InstanceType")
        self.create(
            instance_type("planned", 4, 1),
            instance_type("lean", 3, 1.1),
            instance_type("roomy", 6, 1.2),
            labelled(instance_type("arm", 4, 1.1), {"kubernetes.io/arch": "arm64"}),
            instance_type("over-the-limit", 16, 1.2),
            pool(nodeClassRef=CLASS, limits={"cpu": "8"}),
            pod("first", 3),
        )
        self.karpenter.is_paused = True
        stowage = self.start("--provider=karpenter")
        claim = self.wait("a claim", lambda: self.karpenter.created)[0]
        self.assertEqual(allowed(claim)[TYPE], ["planned", "lean", "roomy"])
        self.create(pod("later", 1), pod("limited", 3))
        self.wait_reason("later", "AwaitingNode")
        # Beside the roomy type, 3 more CPUs would be over the limit.
        self.assertIn("limit of 8 cpu", self.wait_reason("limited", "NoNodeToLaunch"))
        self.api.delete(pod("limited"))
        self.karpenter.sold_out.add("planned")
        self.karpenter.launch(claim)
        self.wait("the record", lambda: "alternatives" not in self.machine_of(claim))
        spec = self.machine_of(claim)
        self.assertEqual(
            (spec["instanceType"], spec["labels"][TYPE], spec["price"], spec["capacity"]["cpu"]),
            ("lean", "lean", 1.1, "3"),
        )
        self.wait_running("first", 1)
        self.wait("a claim for the later pod", lambda: len(self.karpenter.created) == 2)
        self.assertEqual(allowed(self.karpenter.created[1])[TYPE], ["planned", "lean"])
        self.karpenter.launch(self.karpenter.created[1])
        self.wait_fleet("lean", "lean")
        self.wait("the cost", lambda: stowage.metrics()["cost_per_hour"] == 2.2)

    def types_offered_for_a_pod_of_little_memory(self, steps):
        """The pool's other pods have 4Gi a core, so they could use only 2 cores of a lean node."""
        self.api.delete_all("InstanceType")
        web = deployment("web", 7)
        web["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"] = "4Gi"
        self.create(
            instance_type("even", 8, 0.40, memory="32Gi"),
            instance_type("lean", 8, 0.36, memory="8Gi"),
            pool(nodeClassRef=CLASS),
            web,
        )
        self.start("--provider=karpenter")
        self.wait_running("web", 7)
        for step in range(steps):
            self.scale(web, 6 + step % 2)
            self.holds("time passes", lambda: True, 10)
        self.create(pod("busy", 7))
        self.wait_running("busy", 1)
        return allowed(self.karpenter.created[-1])[TYPE]

    def test_a_still_cluster_gets_the_cheapest_type_that_fits(self):
        self.assertEqual(self.types_offered_for_a_pod_of_little_memory(0), ["lean", "even"])

    def test_under_churn_only_a_type_that_suits_the_pods_to_come_is_offered(self):
        self.assertEqual(self.types_offered_for_a_pod_of_little_memory(12), ["even"])

    def test_a_claim_asks_for_whole_cards_and_its_machine_keeps_their_slices(self):
        gpu = "nvidia.com/gpu"
        sliced = node("n", cpu=0.5)
        sliced["metadata"]["labels"] |= {"karpenter.sh/nodepool": "default", TYPE: "g.small"}
        sliced["status"]["capacity"][gpu] = "4"
        types = [
            instance_type(f"g.{n}", 4, p, **{gpu: "1"}) for n, p in (("small", 1), ("big", 1.1))
        ]
        self.create(*types, sliced, pool(nodeClassRef=CLASS), *(pod(n, 1, gpus=1) for n in "abc"))
        self.karpenter.is_paused = True
        self.start("--provider=karpenter")
        claim = self.wait("a claim", lambda: self.karpenter.created)[0]
        self.assertEqual(claim["spec"]["resources"]["requests"][gpu], "1")
        self.assertEqual(allowed(claim)[TYPE], ["g.small", "g.big"])
        self.karpenter.launch(claim)
        self.wait("the record", lambda: "alternatives" not in self.machine_of(claim))
        self.assertEqual(self.machine_of(claim)["allocatable"][gpu], "4")

    def test_a_failure_in_one_pool_does_not_shun_the_offering_in_another(self):
        broken = pool("broken", nodeClassRef=CLASS)
        broken["spec"]["weight"] = 10
        self.karpenter.broken_pools.add("broken")
        self.create(broken, pool(nodeClassRef=CLASS), instance_type("twin", 2, 0.13), pod("p"))
        self.start("--provider=karpenter")
        self.wait_running("p", 1)
        self.assertEqual(
            [
                (c["metadata"]["labels"]["karpenter.sh/nodepool"], allowed(c)[TYPE])
                for c in self.karpenter.created
            ],
            [("broken", ["small", "twin"]), ("broken", ["large"]), ("default", ["small", "twin"])],
        )

    def test_nothing_is_launched_for_a_pool_until_it_is_ready(self):
        self.create(pool(nodeClassRef=CLASS) | has_condition("Ready", "False"), pod("p"))
        queued = {"provider": "karpenter", "pool": "default", "instanceType": "small"}
        machine = self.create(item("Machine", "default-queued", spec=queued))
        self.start("--provider=karpenter")
        self.wait(
            "the queued launch to be dropped",
            lambda: self.api.get(machine).get("status", {}).get("phase") == "Terminating",
        )
        self.holds("no claim", lambda: not self.karpenter.created)
        self.api.patch(pool(), has_condition("Ready", "True"), "/status")
        self.wait("a bind, long before the next retry", lambda: self.homes("p"), 20)
        self.assertEqual(self.node_types(), ["small"])

    def test_a_queued_launch_from_an_older_template_is_dropped(self):
        older = {"stowage.dev/template-digest": "of other labels"}
        queued = {"provider": "karpenter", "pool": "default", "annotations": older}
        machine = self.create(pool(nodeClassRef=CLASS), item("Machine", "old", spec=queued))
        self.start("--provider=karpenter")
        status = self.wait("its end", lambda: self.api.get(machine).get("status"))
        self.assertEqual((status["phase"], self.karpenter.created), ("Terminating", []))

    def test_a_new_node_is_not_drifted_until_its_pool_changes(self):
        lifecycle = "node.kubernetes.io/lifecycle"
        # The stand-in sets no region, so the node falls short of its own template.
        needs = [need(lifecycle, "In", "normal"), need("topology.kubernetes.io/region", "In", "r")]
        self.create(pool(nodeClassRef=CLASS, requirements=needs), deployment("web", 1))
        self.start("--provider=karpenter")
        self.wait_running("web", 1)
        (old,) = self.homes("web")
        self.assertEqual(self.seen.nodes[old]["metadata"]["labels"][lifecycle], "normal")
        self.holds("no replacement", lambda: len(self.karpenter.created) == 1, 1200)
        needs = [need(lifecycle, "In", "spot")]
        self.api.patch(pool(), {"spec": {"template": {"spec": {"requirements": needs}}}})
        self.wait("the move", lambda: self.homes("web") not in ([], [old]))

    def test_a_claim_that_karpenter_withdraws_is_planned_again(self):
        self.karpenter.sold_out.add("small")
        self.create(pool(nodeClassRef=CLASS), pod("p"))
        self.start("--provider=karpenter")
        self.wait("a bind, long before any timeout", lambda: self.homes("p"), 20)
        self.wait_fleet("large")
        self.assertEqual(len(self.karpenter.created), 2)

    def test_a_drifted_claim_is_replaced_but_its_replacement_not_at_once(self):
        self.create(pool(nodeClassRef=CLASS), deployment("web", 1))
        stowage = self.start("--provider=karpenter")
        self.wait_running("web", 1)
        old = self.homes("web")
        self.api.patch(self.karpenter.created[0], has_condition("Drifted", "True"), "/status")
        self.wait("the move", lambda: self.homes("web") not in ([], old))
        self.api.patch(self.karpenter.created[1], has_condition("Drifted", "True"), "/status")
        self.wait_fleet("small")
        self.assertIn(
            "drifted as soon as",
            self.wait("an event", lambda: self.events("NewNodesDrifted"))[0]["message"],
        )
        self.assertEqual(stowage.metrics()["new_nodes_drifted"], 1)
        self.holds("no second replacement", lambda: len(self.karpenter.created) == 2, 3000)
        self.assertEqual(len(self.api.list("NodeClaim")), 1)
        self.wait("one after an hour", lambda: len(self.karpenter.created) == 3, 1200)

    def test_karpenters_own_nodes_are_left_to_it_until_they_are_handed_over(self):
        self.create(pool(nodeClassRef=CLASS))
        claim = self.create(
            item(
                "NodeClaim",
                "theirs",
                labels={"karpenter.sh/nodepool": "default"},
                spec={"nodeClassRef": CLASS, "requirements": [need(TYPE, "In", "large")]},
            )
        )
        stowage = self.start("--provider=karpenter", "--consolidate")
        self.wait(
            "the reason",
            lambda: stowage.metrics().get('kept_nodes{reason="NotLaunchedByStowage"}') == 1,
        )
        self.assertEqual((list(self.seen.nodes), self.seen.most_cordoned), (["ip-theirs"], 0))
        for each in (item("Node", "ip-theirs"), claim):
            self.api.patch(each, {"metadata": {"annotations": HELD}})
        self.wait("the empty node to go", lambda: not self.api.list("NodeClaim"))
        self.wait_fleet()


if __name__ == "__main__":
    unittest.main()
