"""`stowage run --consolidate`: how a drain goes, and what calls it off."""

from live import main
from manifests import budget, deployment, item, pod, pool
from shrinking import Shrinking


class Consolidator(Shrinking):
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
        self.create(budget("web", maxUnavailable=1))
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

    def test_dead_nodes_do_not_use_up_the_budget_for_their_own_removal(self):
        start = self.shrink(replicas=(16, 9), the_pool=pool(nodes="1"))
        self.scale(self.web, 0)
        self.wait("no pods", lambda: not self.seen.pods)
        dead = {"type": "Ready", "status": "Unknown", "lastTransitionTime": "2020-01-01T00:00:00Z"}
        for name in list(self.seen.nodes):
            self.api.patch(item("Node", name), {"status": {"conditions": [dead]}}, "/status")
        start()
        self.wait_fleet(cloud=self.the_cloud)
        self.assertEqual(self.seen.most_cordoned, 1)

    def test_without_consolidation_only_an_empty_node_goes(self):
        self.shrink(replicas=(8, 1))
        stowage = self.start(cloud=self.the_cloud)
        self.wait("a search", lambda: stowage.metrics()["consolidation_searches_total"])
        self.assertEqual(stowage.metrics()["planned_cost_per_hour"], 0.4)
        self.scale(self.web, 0)
        self.wait_fleet(cloud=self.the_cloud)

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
