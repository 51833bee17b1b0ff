"""`stowage run` as a scheduler, on nodes that exist."""

from collections import Counter

from live import LiveCase, main
from manifests import affinity, item, node, pod, spread
from programs import ROOT
from relay import refusal
from witness import condition


def claim(name, storage_class):
    spec = {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": storage_class,
        "resources": {"requests": {"storage": "5Gi"}},
    }
    return item("PersistentVolumeClaim", name, "default", spec=spec)


def using(name):
    return {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]}


def local_volume(name, size, host, storage_class="local"):
    here = {"key": "kubernetes.io/hostname", "operator": "In", "values": [host]}
    spec = {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": storage_class,
        "capacity": {"storage": size},
        "local": {"path": "/data"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [here]}]}},
    }
    return item("PersistentVolume", name, spec=spec)


class Scheduler(LiveCase):
    values = {}
    controllers = ("persistentvolume-binder",)

    def events(self, reason):
        return [e for e in self.api.list("Event") if e["reason"] == reason]

    def test_binds_only_its_own_pods_and_tells_of_it(self):
        stowage = self.start()
        self.create(node("n"), pod("theirs", schedulerName="default-scheduler"))
        self.create(pod("gated", schedulingGates=[{"name": "example.com/hold"}]), pod("ours"))
        event = self.wait("an Event", lambda: self.events("Scheduled"))[0]
        self.assertEqual(event["message"], "Successfully assigned default/ours to n")
        self.assertEqual([self.homes(app) for app in ("ours", "theirs", "gated")], [["n"], [], []])
        self.api.patch(pod("gated"), {"spec": {"schedulingGates": None}})
        self.wait("two binds in the metrics", lambda: stowage.metrics()["binds_total"] == 2)
        self.assertEqual(stowage.metrics()["scheduling_latency_seconds_count"], 2)
        self.assertEqual(
            [stowage.get(path)[0] for path in ("/healthz", "/readyz", "/x")], [200, 200, 404]
        )

    def test_a_pod_that_fits_nowhere_says_why_once_and_takes_the_next_node(self):
        self.create(node("small", cpu=1), pod("big", cpu=2))
        self.start()
        self.assertEqual(
            self.wait_reason("big", "Unschedulable"), "0/1 nodes are available: 1 Insufficient cpu."
        )
        for n in range(5):
            self.create(node(f"small-{n}", cpu=1))
        self.create(node("large", cpu=2))
        self.wait("a bind", lambda: self.events("Scheduled"))
        self.assertEqual((self.homes("big"), len(self.events("FailedScheduling"))), (["large"], 1))

    def test_pod_slots_hold_across_a_restart(self):
        for name in "ab":
            self.create(
                node(name, cpu=64), *(pod(f"old-{name}{n}", "1m", nodeName=name) for n in range(5))
            )
        self.create(*(pod(f"tiny-{n}", "1m", app="tiny") for n in range(300)))
        first = self.start("--kube-qps=60", "--leader-elect=false")
        self.wait("some binds", lambda: len(self.homes("tiny")) >= 50)
        first.kill()
        self.assertLess(len(self.homes("tiny")), 210)
        self.start("--leader-elect=false", "--kube-qps=0")
        self.wait("210 binds", lambda: len(self.homes("tiny")) >= 210)
        self.holds("no more binds", lambda: Counter(self.homes("tiny")) == {"a": 105, "b": 105})
        for bound in [p for p in self.seen.of("tiny") if "nodeName" in p["spec"]][:10]:
            self.api.delete(bound)
        self.wait("ten more", lambda: len(self.seen.binds) >= 230)
        self.holds("no more binds", lambda: len(self.seen.binds) == 230)

    def test_pipelined_binds_are_legal_in_the_order_in_which_they_land(self):
        self.create(*(node(f"{zone}{n}", cpu=16, zone=zone) for zone in "abc" for n in range(2)))
        self.create(
            *(
                pod(f"follower-{n}", "100m", "follower", **affinity("podAffinity", "cache"))
                for n in range(20)
            )
        )
        self.create(
            *(pod(f"web-{n}", "100m", "web", **spread("web")) for n in range(60)), pod("cache")
        )
        self.start("--kube-qps=0")
        self.wait("all binds", lambda: len(self.seen.binds) == 81)
        zones, caches = Counter(a=0, b=0, c=0), set()
        for bound in self.seen.binds:
            app, home = bound["metadata"]["labels"]["app"], bound["spec"]["nodeName"]
            zones[home[0]] += app == "web"
            caches |= {home} if app == "cache" else set()
            self.assertLessEqual(max(zones.values()) - min(zones.values()), 1)
            self.assertTrue(app != "follower" or home in caches)

    def test_rules_see_the_pods_that_were_there_before(self):
        self.create(node("a"), node("b"), node("c"))
        self.create(
            pod("hermit", nodeName="a", **affinity("podAntiAffinity", "late")),
            pod("rival", nodeName="b"),
        )
        self.start()
        self.create(pod("late", **affinity("podAntiAffinity", "rival")))
        self.assertEqual(self.wait("a bind", lambda: self.homes("late")), ["c"])

    def test_a_lost_reply_keeps_the_room_until_the_pod_is_read(self):
        for reaches_server in (True, False):
            with self.subTest(reaches_server=reaches_server):
                relay = self.relay()
                # A hang-up would make libcurl send it again by itself.
                lost = relay.once(
                    "/first/binding",
                    lambda forward, sends=reaches_server: (
                        sends and forward(),
                        refusal(504, "timed out"),
                    )[1],
                )
                relay.once("GET /api/v1/pods.*watch", lambda forward: None)
                self.create(node("n", cpu=1), pod("first"))
                self.start(via=relay)
                self.wait("the lost reply", lambda lost=lost: lost)
                self.create(pod("second"))
                self.wait_reason("second", "Unschedulable")
                self.wait_running("first", 1)
                self.assertTrue(
                    reaches_server
                    or any(
                        line.startswith("GET /api/v1/namespaces/default/pods/first")
                        for _, line in relay.requests
                    )
                )
                self.clear_stage()
                self.set_stage()

    def test_a_refused_bind_is_reported_and_tried_again(self):
        relay = self.relay()
        relay.once("/binding", lambda _: refusal(403, "a webhook says no"))
        self.create(node("n"), pod("p"))
        self.start(via=relay)
        self.assertIn("a webhook says no", self.wait_reason("p", "SchedulerError"))
        self.wait_running("p", 1)

    def test_queued_binds_give_way_to_another_scheduler(self):
        self.create(node("n", cpu=10), *(pod(f"ours-{n}", app="ours") for n in range(10)))
        self.start("--kube-qps=1")
        self.wait("a bind", lambda: self.homes("ours"))
        self.create(pod("theirs", cpu=7, schedulerName="other", nodeName="n"))
        self.wait(
            "the rest to be parked",
            lambda: any(condition(p, "PodScheduled").get("reason") for p in self.seen.of("ours")),
        )
        self.wait("three binds", lambda: len(self.homes("ours")) == 3)
        self.holds("no fourth", lambda: len(self.homes("ours")) == 3, 1.5)

    def test_node_start_limit(self):
        self.kubelet.hold(lambda _: True)
        self.create(node("n"), *(pod(f"p-{n}", "10m", "p") for n in range(7)))
        self.start("--node-start-limit=3")
        self.wait("three binds", lambda: len(self.homes("p")) >= 3)
        self.holds("no fourth", lambda: len(self.homes("p")) == 3)
        self.kubelet.hold()
        self.wait_running("p", 7)

    def test_preemption_keeps_the_room_across_a_restart(self):
        self.create(item("PriorityClass", "high", value=100))
        self.create(node("n", cpu=2), pod("victim", cpu=2, nodeName="n"))
        self.wait_running("victim", 1)
        self.kubelet.hold(lambda p: p["metadata"]["name"] == "victim")
        first = self.start("--leader-elect=false")
        self.create(pod("small"), pod("urgent", cpu=2, priorityClassName="high"))
        self.wait(
            "a nomination",
            lambda: (
                self.seen.named("urgent")
                and self.seen.named("urgent")["status"].get("nominatedNodeName") == "n"
            ),
        )
        self.wait("the victim's deletion", lambda: not self.seen.of("victim"))
        self.assertEqual(
            condition(self.seen.named("victim"), "DisruptionTarget")["reason"],
            "PreemptionByScheduler",
        )
        first.kill()
        self.start("--leader-elect=false")
        self.holds("it waits for its victim", lambda: not self.homes("urgent"), 0.5)
        self.kubelet.hold()
        self.wait_running("urgent", 1)
        self.assertEqual(self.homes("small"), [])

    def test_a_gang_is_bound_whole_or_not_at_all(self):
        stowage = self.start()
        self.plane.kubectl("apply", "-f", ROOT / "tests/cluster/definitions/podgroups.yaml")
        self.plane.kubectl("wait", "--for=condition=Established", "crd", "--all")
        self.create(node("a", cpu=2), item("PodGroup", "team", "default", spec={"minMember": 3}))
        stowage.stop()
        self.start()
        self.create(
            *(
                pod(f"member-{n}", app="member", labels={"scheduling.x-k8s.io/pod-group": "team"})
                for n in range(3)
            )
        )
        self.assertIn(
            "PodGroup default/team needs 3 pods", self.wait_reason("member-2", "Unschedulable")
        )
        self.assertEqual(self.homes("member"), [])
        self.create(node("b", cpu=1))
        self.wait_running("member", 3)

    def test_a_claim_gets_the_smallest_volume_in_reach(self):
        self.create(
            item(
                "StorageClass",
                "local",
                provisioner="kubernetes.io/no-provisioner",
                volumeBindingMode="WaitForFirstConsumer",
            )
        )
        self.create(
            node("a"),
            node("b"),
            local_volume("tiny", "1Gi", "a"),
            local_volume("huge", "99Gi", "b"),
            local_volume("snug", "6Gi", "b"),
        )
        self.create(claim("data", "local"), pod("db", **using("data")))
        self.start()
        self.wait_running("db", 1)
        self.assertEqual(
            (self.homes("db"), self.api.get(claim("data", ""))["spec"]["volumeName"]),
            (["b"], "snug"),
        )

    def test_a_pod_waits_with_its_room_for_a_provisioned_volume(self):
        self.create(
            item(
                "StorageClass",
                "disk",
                provisioner="disk.example.com",
                volumeBindingMode="WaitForFirstConsumer",
            )
        )
        self.create(node("n", cpu=1), claim("data", "disk"), pod("db", **using("data")))
        self.start()
        selected = self.wait(
            "a selected node",
            lambda: (
                self.api.get(claim("data", ""))["metadata"]
                .get("annotations", {})
                .get("volume.kubernetes.io/selected-node")
            ),
        )
        self.create(pod("other"))
        self.wait_reason("other", "Unschedulable")
        self.assertEqual((selected, self.homes("db")), ("n", []))
        made = local_volume("made", "5Gi", "n", "disk")
        made["spec"]["claimRef"] = {
            "namespace": "default",
            "name": "data",
            "uid": self.api.get(claim("data", ""))["metadata"]["uid"],
        }
        self.create(made)
        self.wait_running("db", 1)

    def test_what_is_not_understood_is_said_and_harms_no_other_pod(self):
        self.create(
            node("n"),
            pod("giant", cpu="1e15"),
            pod("device", resourceClaims=[{"name": "gpu", "resourceClaimName": "gpu"}]),
            pod("plain"),
        )
        self.start()
        self.assertIn("cpu", self.wait_reason("giant", "SchedulerError"))
        self.assertIn("resourceClaims", self.wait_reason("device", "SchedulerError"))
        self.wait_running("plain", 1)


if __name__ == "__main__":
    main()
