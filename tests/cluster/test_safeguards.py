"""`stowage run` knows what `plan` does, and takes no service down for a saving."""

import json
import time

from live import main
from manifests import LARGE, SMALL, budget, deployment, item, node, pod, pool
from relay import refusal
from shrinking import ALL_IN, Shrinking
from witness import condition

SEARCHES = "consolidation_searches_total"


class Safeguards(Shrinking):
    def never_without_a_ready_pod(self, start):
        ready = {each["metadata"]["uid"] for each in self.seen.of("web")}
        since = len(self.seen.history)
        start()
        self.wait_fleet("small", cloud=self.the_cloud)
        for _, _, changed in self.seen.history[since:]:
            is_up = (
                condition(changed, "Ready").get("status") == "True"
                and "deletionTimestamp" not in changed["metadata"]
            )
            (ready.add if is_up else ready.discard)(changed["metadata"]["uid"])
            self.assertTrue(ready)

    def keeps_the_node(self, stowage, reason):
        kept = f'kept_nodes{{reason="{reason}"}}'
        self.wait(reason, lambda: stowage.metrics().get(kept) == 1)
        self.assertEqual((self.node_types(), self.seen.evicted), (["large"], {}))

    def test_a_lone_replica_has_a_ready_successor_first(self):
        self.never_without_a_ready_pod(self.shrink(replicas=(8, 1)))

    def test_one_that_asks_for_it_does_so_under_a_budget_and_is_given_back_on_a_stop(self):
        self.create(budget("web", minAvailable=1))
        start = self.shrink(replicas=(8, 1), annotations={"stowage.dev/surge": "true"})
        self.kubelet.hold(lambda p: p["status"]["phase"] == "Pending")
        first = start()
        self.wait("a second pod", lambda: len(self.homes("web")) == 2)
        self.holds("no eviction", lambda: not self.seen.evicted, 0.5)
        first.stop()
        self.wait("the roll-back", lambda: self.homes("web") == [self.old])
        self.assertTrue(self.seen.of("web")[0]["metadata"]["ownerReferences"])
        self.kubelet.hold()
        self.never_without_a_ready_pod(start)

    def test_the_last_ready_replica_waits_for_another(self):
        start = self.shrink(replicas=(8, 2))
        self.kubelet.hold(lambda p: p["status"]["phase"] == "Pending")
        start()
        self.wait("an eviction", lambda: self.seen.evicted)
        self.holds("only one", lambda: len(self.seen.evicted) == 1)
        self.kubelet.hold()
        self.wait_fleet("small", cloud=self.the_cloud)

    def test_the_only_replica_of_a_deployment_that_recreates_stays(self):
        start = self.shrink(replicas=(8, 1))
        strategy = {"type": "Recreate", "rollingUpdate": None}
        self.api.patch(self.web, {"spec": {"strategy": strategy}})
        self.keeps_the_node(start(), "OnlyReplica")

    def test_a_departure_starts_consolidate_after_anew(self):
        waiting = pool()
        waiting["spec"]["disruption"]["consolidateAfter"] = "5s"
        self.shrink(replicas=(8, 8), the_pool=waiting)()
        time.sleep(3)
        self.scale(self.web, 0)
        self.wait("no pods", lambda: not self.seen.pods)
        self.holds("the node stays", lambda: self.seen.nodes and not self.seen.cordoned(), 3.5)
        self.wait_fleet(cloud=self.the_cloud)

    def test_observed_use_counts_and_a_broken_metrics_server_stops_nothing(self):
        self.shrink(replicas=(8, 2))
        used = [{"name": "main", "usage": {"cpu": "3500000000n", "memory": "1Ki"}}]
        figures = [
            {"metadata": {key: each["metadata"][key] for key in ("name", "namespace")}}
            | {"containers": used}
            for each in self.seen.of("web")
        ]
        relay, group = self.relay(), "GET /apis/metrics.k8s.io/v1beta1"
        for path, body in (
            (" ", {"resources": [{"name": "pods"}]}),
            ("/pods", {"metadata": {}, "items": figures}),
        ):
            relay.once(group + path, lambda _, body=body: (200, json.dumps(body).encode(), {}))
        stowage = self.start(*ALL_IN, cloud=self.the_cloud, via=relay)
        self.keeps_the_node(stowage, "NothingCheaper")
        stowage.stop()
        for _ in range(100):
            relay.once(group, lambda _: refusal(503, "service unavailable"))
        self.start(*ALL_IN, cloud=self.the_cloud, via=relay)
        self.wait_fleet("small", cloud=self.the_cloud)

    def test_no_node_is_bought_while_anothers_is_booting(self):
        booting = node(
            "theirs", taints=[{"key": "karpenter.sh/unregistered", "effect": "NoSchedule"}]
        )
        cloud = self.cloud()
        self.create(pool(), SMALL, booting, pod("p"))
        self.start(cloud=cloud)
        self.assertIn("Waiting for node theirs", self.wait_reason("p", "AwaitingNode"))
        self.api.patch(item("Node", "theirs"), {"spec": {"taints": None}})
        self.wait_running("p", 1)
        self.assertEqual((self.homes("p"), cloud.machines), (["theirs"], {}))

    def test_a_pod_takes_a_placeholders_room_while_the_next_node_boots(self):
        cloud = self.cloud()
        spare = deployment("spare", 1, "8", priorityClassName="spare")
        self.create(item("PriorityClass", "spare", value=-10))
        self.create(pool(), LARGE, spare)
        self.start(cloud=cloud)
        self.wait_running("spare", 1)
        (first,) = self.seen.nodes
        cloud.registers = lambda _: False
        self.create(pod("real", "8"))
        self.wait_running("real", 1)
        self.wait("a node for the placeholder", lambda: len(cloud.machines) == 2)
        self.assertEqual(self.homes("real"), [first])


if __name__ == "__main__":
    main()
