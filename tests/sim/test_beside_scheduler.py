"""`stowage run --consolidate` where no pod names Stowage."""

import unittest

from simulated import SimulatedCase, SimulatedWatch  # isort: split

from lifecycle import CLASS, Lifecycle, claim
from manifests import LARGE, SMALL, budget, instance_type, item, pool, spread
from packing import PINNED, Packing, group_node, workload

TAKE_OVER = "stowage.dev/take-over"
NEW_NODE_TIME = 240


class Beside(SimulatedCase, Packing):
    def setUp(self):
        super().setUp()
        self.world.configure(controllers={"scheduler": True})

    def annotate(self, made, key, value):
        self.api.patch(made, {"metadata": {"annotations": {key: value}}})

    def spread_thin(self, nodes, replicas, **spec):
        """Pods of one CPU on nodes of eight."""
        self.web = workload("web", replicas, **spec)
        self.create(SMALL, LARGE, *(group_node(f"n{i}") for i in range(nodes)), self.web)
        self.wait_running("web", replicas)

    def emptied(self):
        return sorted(name for name, marks in self.marks().items() if "emptied-at" in marks)


class Steering(Beside):
    def test_each_pod_is_steered_to_the_room_that_is_kept_for_it(self):
        self.pack_tightly()
        self.start("--consolidate")
        self.wait_emptied("spare")
        self.assert_packed()
        self.assertEqual(len(self.seen.evicted), 4)

    def test_pods_move_together_where_any_landing_will_do(self):
        self.create(SMALL, LARGE, group_node("kept"), workload("kept", 1, 1, PINNED))
        self.wait_running("kept", 1)
        apps = [workload(f"app{i}", 2, "100m") for i in range(12)]
        self.run_on(group_node("spare"), *apps)
        self.start("--consolidate")
        self.wait("an eviction", lambda: self.seen.evicted)
        self.advance(0.5)
        self.assertEqual(len(self.seen.evicted), 12)  # one of each pair
        self.wait_emptied("spare")

    def test_a_spread_over_zones_and_its_budget_hold(self):
        self.create(instance_type("large", 8, 0.4, "ab"))
        self.create(*(group_node(f"{z}{i}", zone=z) for z in "ab" for i in range(3)))
        self.create(workload("web", 12, **spread("web")), budget("web", maxUnavailable=1))
        self.wait_running("web", 12)
        self.start("--consolidate")
        self.wait("four empty nodes", lambda: len(self.emptied()) == 4)
        self.assertEqual([name[0] for name in self.homes("web")], ["a"] * 6 + ["b"] * 6)
        self.assertEqual((len(self.seen.evicted), self.ever_unschedulable()), (8, set()))

    def test_a_pod_that_would_come_back_keeps_its_node(self):
        self.spread_thin(2, 2, tolerations=[{"operator": "Exists"}])
        stowage = self.start("--consolidate", "--lift")
        self.holds("no eviction", lambda: not self.seen.evicted, 900)
        self.assertEqual(stowage.metrics()['kept_nodes{reason="ToleratesCordon"}'], 2)

    def test_a_restart_takes_the_taints_off(self):
        self.pack_tightly()
        first = self.start("--consolidate")
        self.wait("a taint", lambda: "prefer-other-nodes" in self.marks().get("roomy", ()))
        first.kill()
        self.start()
        self.wait("no mark", lambda: not self.marks())

    def test_under_churn_new_pods_keep_off_the_nodes_that_are_to_empty(self):
        self.spread_thin(4, 12)
        stowage = self.start("--consolidate", "--max-evictions=0")
        for step in range(40):
            self.scale(self.web, 12 + 4 * (step % 2))
            self.advance(20)
        self.assertFalse(self.seen.evicted)
        self.assertLess(len(set(self.homes("web"))), 4)
        stowage.stop()
        self.assertNotIn("prefer-other-nodes", sum(self.marks().values(), []))


class NodeGroups(Beside):
    def test_nodes_are_emptied_one_at_a_time_and_stay_empty_across_a_restart(self):
        self.spread_thin(5, 10)
        first = self.start("--consolidate")
        self.holds("new nodes stay", lambda: not self.marks(), NEW_NODE_TIME - 30)
        for _ in range(300):
            self.assertLessEqual(len(self.seen.cordoned()) - len(self.emptied()), 1)
            self.advance(1)
        self.assertEqual(len(self.emptied()), 3)
        empty = self.emptied()
        first.stop()
        stowage = self.start("--consolidate")
        self.holds("they stay empty", lambda: self.seen.cordoned() == empty, 900)
        self.assertEqual(stowage.metrics()["emptied_nodes"], 3)
        self.assertEqual([each for each in self.writes() if each["method"] == "DELETE"], [])

    def test_an_emptied_node_leaves_the_budget_to_the_next_of_its_action(self):
        """The pods change zones under one spread, which makes one action of both nodes."""
        loose = spread("web")
        loose["topologySpreadConstraints"][0]["maxSkew"] = 2
        self.create(instance_type("large", 8, 0.4, "ab"), group_node("kept", zone="b"))
        self.create(workload("kept", 1, 1, PINNED))
        self.wait_running("kept", 1)
        self.api.patch(self.seen.nodes["kept"], {"spec": {"unschedulable": True}})
        self.create(group_node("a0"), group_node("a1"))
        for name in ("a0", "a1"):
            made = workload("web", 1, **loose)
            made["metadata"]["name"] = name
            made["spec"]["selector"]["matchLabels"]["on"] = name
            made["spec"]["template"]["metadata"]["labels"]["on"] = name
            self.create(made)
        self.wait_running("web", 2)
        self.assertEqual(self.homes("web"), ["a0", "a1"])
        self.api.patch(self.seen.nodes["kept"], {"spec": {"unschedulable": None}})
        stowage = self.start("--consolidate", "--lift")
        self.wait("both", lambda: self.emptied() == ["a0", "a1"], NEW_NODE_TIME + 150)
        self.assertEqual(len(stowage.logs("starting an action")), 1)

    def test_a_groups_minimum_holds(self):
        status = "nodeGroups:\n- name: eks-workers-1f\n  health: {minSize: 4, maxSize: 9}\n"
        self.create(
            item("ConfigMap", "cluster-autoscaler-status", "kube-system", data={"status": status})
        )
        self.spread_thin(5, 10)
        self.start("--consolidate")
        (name,) = self.wait("an empty node", self.emptied)
        self.holds("only one", lambda: self.seen.cordoned() == [name], 600)
        self.api.delete(item("Node", name))
        self.wait("it to go", lambda: name not in self.seen.nodes)
        self.holds("no other", lambda: not self.seen.cordoned(), 600)

    def test_pending_pods_get_back_as_many_nodes_as_they_need(self):
        self.spread_thin(5, 10)
        self.start("--consolidate")
        self.wait("three empty nodes", lambda: len(self.emptied()) == 3)
        began = self.world.now
        self.scale(self.web, 20)
        self.wait_running("web", 20)
        self.assertLess(self.world.now - began, 15)
        self.holds("two stay cordoned", lambda: len(self.seen.cordoned()) == 2, 60)

    def test_a_node_that_nobody_removes_is_given_back_and_its_group_left_alone(self):
        self.spread_thin(3, 10)
        stowage = self.start("--consolidate")
        (name,) = self.wait("an empty node", self.emptied)
        waited = self.seconds_until("its return", lambda: not self.seen.cordoned())
        self.assertAlmostEqual(waited, 1800, delta=5)
        self.assertEqual(self.marks(), {name: ["not-removed-at"]})
        self.assertEqual(stowage.metrics()['nodes_given_back_total{reason="not_removed"}'], 1)
        self.holds("no other try", lambda: not self.seen.cordoned(), 1800)
        self.assertTrue(self.events("NotRemoved"))

    def test_without_consolidate_they_are_given_back(self):
        self.spread_thin(3, 10)
        first = self.start("--consolidate")
        self.wait("an empty node", self.emptied)
        first.stop()
        self.start()
        self.wait("no mark", lambda: not self.marks())

    def test_karpenters_nodes_are_left_to_it(self):
        owner = {"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "name": "c"}
        owner["uid"] = self.create(claim("c", "large"))["metadata"]["uid"]
        made = group_node("n")
        made["metadata"]["ownerReferences"] = [owner]
        self.create(LARGE, made)
        self.start("--consolidate")
        self.holds("no cordon", lambda: not self.seen.cordoned(), 900)

    def test_one_annotation_pauses_all_disruption(self):
        self.create(budget("web", maxUnavailable=1))
        self.spread_thin(3, 9)
        stowage = self.start("--consolidate")
        self.wait("an eviction", lambda: self.seen.evicted)
        self.annotate(item("Namespace", "kube-system"), "stowage.dev/pause", "true")
        self.wait("the drain's end", lambda: not self.marks(), 5)
        self.holds("no other eviction", lambda: len(self.seen.evicted) == 1, 900)
        self.assertEqual(stowage.metrics()["disruption_paused"], 1)
        self.annotate(item("Namespace", "kube-system"), "stowage.dev/pause", None)
        self.wait("an empty node", self.emptied)


class TakingOver(Beside):
    def setUp(self):
        super().setUp()
        self.karpenter = Lifecycle(self.world, SimulatedWatch)
        self.pool = self.create(SMALL, LARGE, pool(nodeClassRef=CLASS))

    def karpenter_launches(self, *claims):
        self.create(*claims)
        names = {f"ip-{each['metadata']['name']}" for each in claims}
        self.wait("its nodes", lambda: names <= set(self.seen.nodes))

    def annotations(self):
        objects = self.api.list("NodeClaim") + self.api.list("Node")
        return {
            each["metadata"]["name"]: each["metadata"].get("annotations") or {} for each in objects
        }

    def test_under_churn_a_full_node_of_a_dear_type_is_replaced_in_the_end(self):
        self.create(instance_type("dear", 8, 0.8))
        self.karpenter_launches(claim("a", "dear"))
        self.create(workload("web", 8))
        self.wait_running("web", 8)
        self.karpenter_launches(claim("b", "large"))
        noise = self.create(workload("noise", 4))
        self.annotate(self.pool, TAKE_OVER, "true")
        self.start("--provider=karpenter", "--consolidate")

        def minutes_until_it_goes():
            for step in range(3 * 180):
                self.scale(noise, 8 - 2 * (step % 2))
                self.holds("time passes", lambda: True, 20)
                if "dear" not in self.node_types():
                    return step / 3
            return self.fail("the dear node stays")

        # Eight evictions are charged $0.20, which takes $0.40 an hour half an hour to pay.
        self.assertGreater(minutes_until_it_goes(), 30)

    def churn(self, noise, seconds):
        for step in range(seconds // 5):
            self.scale(noise, 3 - step % 2)
            self.holds("time passes", lambda: True, 5)

    def test_under_churn_a_node_that_karpenter_adds_waits_only_for_its_pods(self):
        self.karpenter_launches(claim("a", "large"))
        noise = self.create(workload("noise", 2, nodeSelector={"kubernetes.io/hostname": "ip-a"}))
        self.annotate(self.pool, TAKE_OVER, "true")
        self.start("--provider=karpenter", "--consolidate")
        self.churn(noise, 120)
        self.karpenter_launches(claim("b", "large"))
        self.churn(noise, 20)
        self.assertEqual(self.node_types(), ["large", "large"])
        self.churn(noise, 80)
        self.assertEqual(self.node_types(), ["large"])

    def test_pods_that_waited_before_it_started_are_no_growth(self):
        self.karpenter_launches(claim("noise", "large"))
        for name in "abcd":
            self.create(workload(name, 8, nodeSelector={"kubernetes.io/hostname": f"ip-{name}"}))
        noise = self.create(workload("noise", 3, "100m"))
        self.annotate(self.pool, TAKE_OVER, "true")
        stowage = self.start("--provider=karpenter", "--consolidate")
        for name in "abcd":
            self.karpenter_launches(claim(name, "large"))
            self.churn(noise, 20)
        self.churn(noise, 40)
        # Demand has only ever risen by one pod of noise.
        self.assertLessEqual(stowage.metrics()['spare_room_pods{state="wanted"}'], 1)
        self.assertEqual(len(self.node_types()), 5)

    def test_a_pool_is_consolidated_and_handed_back(self):
        self.karpenter_launches(claim("a", "large"), claim("b", "large"))
        self.create(workload("web", 4))
        self.wait_running("web", 4)
        self.start("--provider=karpenter", "--consolidate")
        self.holds("Karpenter's nodes stay", lambda: len(self.karpenter.created) == 2, 600)
        self.assertFalse(self.seen.evicted)
        self.annotate(self.pool, TAKE_OVER, "true")
        self.wait_fleet("small", "small")
        self.assertEqual(self.ever_unschedulable(), set())
        for given in self.annotations().values():
            self.assertLessEqual((PINNED | {"stowage.dev/hold": "pool"}).items(), given.items())
        self.annotate(self.pool, TAKE_OVER, None)
        self.wait("no Machine", lambda: not self.api.list("Machine"))
        for given in self.annotations().values():
            self.assertFalse({*PINNED, "stowage.dev/hold"} & set(given))
        self.assertEqual(self.node_types(), ["small", "small"])

    def test_what_was_there_before_is_there_afterwards(self):
        self.create(pool("other", nodeClassRef=CLASS))
        self.karpenter_launches(
            claim("plain", "small"),
            claim("pinned", "small", annotations=PINNED),
            claim("apart", "small", "other"),
        )
        self.create(
            workload("web", 1, 2, PINNED, nodeSelector={"kubernetes.io/hostname": "ip-plain"})
        )
        before = self.annotations()
        self.annotate(self.pool, TAKE_OVER, "true")
        first = self.start("--provider=karpenter", "--consolidate")
        self.advance(900)
        changed = {name for name, given in self.annotations().items() if given != before[name]}
        self.assertEqual((changed, len(self.seen.nodes)), ({"plain", "ip-plain"}, 3))
        first.stop()
        stowage = self.start("--provider=karpenter")
        self.wait("all as it was", lambda: self.annotations() == before)
        self.assertTrue(stowage.logs("a pool is not taken over"))

    def test_it_does_not_buy_again_what_karpenter_has_just_bought(self):
        self.annotate(self.pool, TAKE_OVER, "true")
        self.karpenter.is_paused = True
        stowage = self.start("--provider=karpenter", "--consolidate")
        self.advance(60)
        self.create(instance_type("huge", 100, 9), *(workload(f"w{i}", 2) for i in range(20)))
        # Its batch closes after 0.3 seconds, so by now it is searching.
        self.advance(0.4)
        self.assertEqual(stowage.logs("launching"), [])
        bought = self.create(claim("theirs", "huge"))
        self.holds("no launch", lambda: not stowage.logs("launching"), 5)
        self.karpenter.launch(bought)
        self.wait_running("w19", 2)
        self.holds("no launch", lambda: not stowage.logs("launching"), 60)

    def test_it_buys_for_unschedulable_pods_before_karpenter_would(self):
        other = pool("other", metadata={"labels": {"team": "ml"}}, nodeClassRef=CLASS)
        self.create(other, workload("ml", 1, nodeSelector={"team": "ml"}))
        self.annotate(self.pool, TAKE_OVER, "true")
        self.start("--provider=karpenter", "--consolidate")
        self.holds("the other pool is Karpenter's", lambda: not self.karpenter.created, 120)
        other["spec"]["template"]["spec"]["taints"] = [{"key": "ml", "effect": "NoSchedule"}]
        self.api.patch(other, {"spec": other["spec"]})
        began = self.world.now
        self.create(workload("web", 2))
        self.wait("a claim", lambda: self.karpenter.created)
        self.assertLess(self.world.now - began, 1)
        self.wait_running("web", 2)


if __name__ == "__main__":
    unittest.main()
