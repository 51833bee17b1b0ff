"""`stowage run --consolidate`: how a drain goes, and what calls it off."""

from chart import EXEC
from live import LiveCase, main
from manifests import LARGE, SMALL, budget, deployment, item, pod, pool
from witness import condition

ALL_IN = ("--consolidate", "--move-cooldown=0")


class Consolidator(LiveCase):
    values = EXEC

    def shrink(self, *flags, replicas=(8, 2), the_pool=None, **spec):
        """A large node is bought for the pods, and then a small one would do."""
        self.the_cloud, self.web = self.cloud(), deployment("web", replicas[0], **spec)
        self.create(the_pool or pool(), SMALL, LARGE, self.web)
        self.wait("the pods", lambda: len(self.seen.of("web")) == replicas[0])
        builder = self.start(cloud=self.the_cloud)
        self.wait_running("web", replicas[0])
        builder.stop()
        self.scale(self.web, replicas[1])
        self.wait("the rest to go", lambda: len(self.seen.pods) == replicas[1])
        self.old = self.homes("web")[0]
        return lambda: self.start(*ALL_IN, *flags, cloud=self.the_cloud)

    def wait_called_off(self, stowage, why):
        entry = self.wait("a call-off", lambda: stowage.logs("an action is called off"))[0]
        self.assertIn(why, entry["why"])
        self.wait("no cordon", lambda: not self.seen.cordoned())
        self.assertNotIn(
            "stowage.dev/drain", self.seen.nodes[self.old]["metadata"].get("annotations", {})
        )

    def test_replaces_a_node_and_waits_for_its_volumes(self):
        start = self.shrink()
        spec = {"attacher": "disk", "nodeName": self.old, "source": {"persistentVolumeName": "v"}}
        attachment = self.create(item("VolumeAttachment", "held", spec=spec))
        stowage = start()
        self.wait(
            "the moves", lambda: len(self.homes("web")) == 2 and self.old not in self.homes("web")
        )
        self.holds("the node stays", lambda: self.seen.cordoned() == [self.old], 2)
        self.api.delete(attachment)
        self.wait_fleet("small", cloud=self.the_cloud)
        self.assertEqual(len(self.seen.evicted), 2)
        self.assertTrue(
            all("stowage.dev/moved-at" in p["metadata"]["annotations"] for p in self.seen.of("web"))
        )
        kept = 'kept_nodes{reason="NothingCheaper"}'
        self.wait("the reason for the last node", lambda: stowage.metrics().get(kept) == 1)
        self.assertEqual(stowage.metrics()['evictions_total{cause="consolidation"}'], 2)

    def test_a_stateful_pod_keeps_its_seat_against_newcomers(self):
        start = self.shrink(kind="StatefulSet", replicas=(8, 1), cpu="1")
        self.kubelet.hold(lambda p: "deletionTimestamp" in p["metadata"])
        start()
        self.wait("the eviction", lambda: self.seen.evicted)
        (new,) = set(self.seen.nodes) - {self.old}
        self.create(pod("newcomer", 2))
        self.wait_running("newcomer", 1)
        self.kubelet.hold()
        self.wait("its successor", lambda: self.homes("web") == [new])
        self.assertNotIn(self.homes("newcomer")[0], (new, self.old))

    def test_a_protected_pod_calls_the_action_off(self):
        start = self.shrink()
        self.the_cloud.registers = lambda _: False
        stowage = start()
        self.wait("the replacement", lambda: len(self.the_cloud.machines) == 2)
        self.create(
            pod("precious", annotations={"karpenter.sh/do-not-disrupt": "true"}, nodeName=self.old)
        )
        self.wait_called_off(stowage, "default/precious is annotated karpenter.sh/do-not-disrupt")
        self.wait_fleet("large", cloud=self.the_cloud)
        self.assertEqual(self.seen.evicted, {})

    def test_a_failed_replacement_calls_the_action_off(self):
        start = self.shrink()
        self.the_cloud.behave = lambda r, serve: (
            {"shortage": "sold out"} if r["operation"] == "launch" else serve()
        )
        self.wait_called_off(start(), "the replacement default-")
        self.wait_fleet("large", cloud=self.the_cloud)
        self.assertEqual((self.seen.evicted, self.seen.most_cordoned), ({}, 0))

    def test_a_budget_that_refuses_too_long_calls_the_action_off(self):
        start = self.shrink("--drain-timeout=2s")
        self.create(budget("web", maxUnavailable=1))
        self.wait("its status", lambda: self.api.get(budget("web"))["status"]["disruptionsAllowed"])
        self.kubelet.hold(lambda p: p["status"]["phase"] == "Pending")
        self.wait_called_off(start(), "disruption budget")
        self.assertEqual((len(self.seen.evicted), self.seen.most_cordoned), (1, 1))

    def test_stopping_lifts_our_cordon_and_not_an_administrators(self):
        for by_administrator in (False, True):
            with self.subTest(by_administrator=by_administrator):
                start = self.shrink()
                self.api.patch(
                    item("Node", self.old), {"spec": {"unschedulable": by_administrator}}
                )
                self.kubelet.hold(lambda p: "deletionTimestamp" in p["metadata"])
                stowage = start()
                self.wait("an eviction", lambda: self.seen.evicted)
                stowage.stop()
                old = self.api.get(item("Node", self.old))
                self.assertEqual(old["spec"].get("unschedulable", False), by_administrator)
                self.assertNotIn("stowage.dev/drain", old["metadata"].get("annotations", {}))
                self.clear_stage()
                self.set_stage()

    def test_pool_budget_bounds_the_nodes_that_go_at_once(self):
        start = self.shrink(replicas=(32, 8), the_pool=pool(nodes="2"))
        self.scale(self.web, 0)
        self.wait("no pods", lambda: not self.seen.pods)
        start()
        self.wait_fleet(cloud=self.the_cloud)
        self.assertEqual(self.seen.most_cordoned, 2)

    def drift_under_protection(self, grace):
        """Returns Stowage once it has cordoned the node."""
        self.create(budget("web", maxUnavailable=0))
        self.shrink(
            replicas=(8, 2),
            the_pool=pool(metadata={"labels": {"image": "old"}}, terminationGracePeriod=grace),
            annotations={"karpenter.sh/do-not-disrupt": "true"},
        )
        self.set_image("new")
        stowage = self.start("--drain-timeout=2s", cloud=self.the_cloud)
        self.wait("the cordon", lambda: self.seen.cordoned() == [self.old])
        return stowage

    def set_image(self, name):
        self.api.patch(pool(), {"spec": {"template": {"metadata": {"labels": {"image": name}}}}})

    def deadline(self):
        return self.seen.nodes[self.old]["metadata"]["annotations"].get(
            "stowage.dev/drain-deadline"
        )

    def test_protected_pods_keep_a_drifted_node_only_for_the_grace_period(self):
        self.drift_under_protection("2s")
        deadline = self.deadline()
        self.wait_fleet("small", cloud=self.the_cloud)
        self.wait_running("web", 2)
        for each in self.seen.of("web"):
            self.assertGreaterEqual(each["metadata"]["creationTimestamp"], deadline)

    def test_a_deadline_outlasts_a_restart_but_not_the_drift(self):
        self.drift_under_protection("1h").stop()
        deadline = self.deadline()
        stowage = self.start(cloud=self.the_cloud)
        self.wait("two searches", lambda: stowage.metrics()["consolidation_searches_total"] >= 2)
        self.assertEqual((self.deadline(), self.seen.cordoned()), (deadline, [self.old]))
        self.set_image("old")
        self.wait("no cordon", lambda: not self.seen.cordoned())
        self.assertEqual((self.deadline(), self.homes("web")), (None, [self.old] * 2))

    def test_a_lone_replica_that_asks_for_it_has_a_ready_successor_first(self):
        self.create(budget("web", minAvailable=1))
        start = self.shrink(replicas=(8, 1), annotations={"stowage.dev/surge": "true"})
        self.kubelet.hold(lambda p: p["status"]["phase"] == "Pending")
        first = start()
        self.wait("a second pod", lambda: len(self.homes("web")) == 2)
        self.holds("no eviction", lambda: not self.seen.evicted, 0.5)
        # A restart gives the pod back to its ReplicaSet, which drops the successor.
        first.stop()
        self.wait("the roll-back", lambda: self.homes("web") == [self.old])
        self.assertTrue(self.seen.of("web")[0]["metadata"]["ownerReferences"])
        since = len(self.seen.history)
        self.kubelet.hold()
        start()
        self.wait_fleet("small", cloud=self.the_cloud)
        ready = {uid for uid in self.seen.evicted}
        for _, _, changed in self.seen.history[since:]:
            is_up = (
                condition(changed, "Ready").get("status") == "True"
                and "deletionTimestamp" not in changed["metadata"]
            )
            (ready.add if is_up else ready.discard)(changed["metadata"]["uid"])
            self.assertTrue(ready)

    def test_an_interrupted_node_is_replaced_at_once_whatever_the_budget(self):
        start = self.shrink(
            "--quiet-time=1h", "--batch-idle=1h", "--batch-max=1h", the_pool=pool(nodes="0")
        )
        start()
        taint = {"key": "aws-node-termination-handler/spot-itn", "effect": "NoSchedule"}
        self.api.patch(item("Node", self.old), {"spec": {"taints": [taint]}})
        self.wait_fleet("small", cloud=self.the_cloud)
        self.wait_running("web", 2)

    def test_an_interrupted_node_with_no_pods_is_terminated(self):
        self.shrink(the_pool=pool(nodes="0"))
        self.scale(self.web, 0)
        self.start(cloud=self.the_cloud)
        taint = {"key": "stowage.dev/interrupted", "effect": "NoSchedule"}
        self.api.patch(item("Node", self.old), {"spec": {"taints": [taint]}})
        self.wait_fleet(cloud=self.the_cloud)

    def test_a_slow_stop_neither_ends_the_action_nor_holds_up_the_next_search(self):
        start = self.shrink("--drain-timeout=1s")
        self.kubelet.hold(lambda p: "deletionTimestamp" in p["metadata"])
        stowage = start()
        self.wait("more searches", lambda: stowage.metrics()["consolidation_searches_total"] >= 3)
        self.assertEqual(
            (self.seen.cordoned(), stowage.logs("an action is called off")), ([self.old], [])
        )
        self.kubelet.hold()
        self.wait_fleet("small", cloud=self.the_cloud)

    def test_an_expired_node_is_replaced_even_without_consolidation(self):
        self.shrink(replicas=(8, 8))
        self.api.patch(pool(), {"spec": {"template": {"spec": {"expireAfter": "1s"}}}})
        self.start(cloud=self.the_cloud)
        self.wait("an eviction", lambda: self.seen.evicted)
        self.api.patch(pool(), {"spec": {"template": {"spec": {"expireAfter": "Never"}}}})
        self.wait("the node to go", lambda: self.old not in self.seen.nodes)
        self.wait_fleet("large", cloud=self.the_cloud)

    def test_another_schedulers_pods_go_one_by_one_and_stop_at_a_pending_successor(self):
        start = self.shrink("--drain-timeout=2s", replicas=(8, 1))
        self.create(deployment("theirs", 2, "100m", schedulerName="other"))
        self.wait("their pods", lambda: len(self.seen.of("theirs")) == 2)
        for each in self.seen.of("theirs"):
            name = each["metadata"]["name"]
            self.api.request(
                "POST",
                f"/api/v1/namespaces/default/pods/{name}/binding",
                {"metadata": {"name": name}, "target": {"name": self.old}},
            )
        self.wait_running("theirs", 2)
        self.wait_called_off(start(), "stays pending")
        self.assertEqual(self.homes("theirs"), [self.old])


if __name__ == "__main__":
    main()
