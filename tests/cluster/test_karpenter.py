"""`--provider karpenter`, against a stand-in for Karpenter's NodeClaim lifecycle."""

import subprocess
from unittest import mock

from api import API_VERSIONS, ApiError
from lifecycle import CLASS, TYPE, Lifecycle, allowed
from live import LiveCase, main
from manifests import LARGE, SMALL, ZONE, deployment, instance_type, item, pod, pool
from programs import ROOT, STOWAGE

DEFINITIONS = ROOT / "tests/cluster/definitions"
TAINT = {"key": "team", "value": "ml", "effect": "NoSchedule"}
STARTING = {"key": "example.com/starting", "effect": "NoExecute"}
HELD = {"karpenter.sh/do-not-disrupt": "true", "stowage.dev/hold": "true"}
GPU, EFA = "nvidia.com/gpu", "vpc.amazonaws.com/efa"
FAMILY, TENANCY = "karpenter.k8s.aws/instance-family", "karpenter.k8s.aws/instance-tenancy"
RELAXED = "karpenter.sh/nodeclaim-min-values-relaxed"


def need(key, operator, *values, **more):
    return {"key": key, "operator": operator, "values": list(values), **more}


def labelled(listed, labels):
    return listed | {"metadata": listed["metadata"] | {"labels": labels}}


def has_condition(kind, status):
    condition = {"type": kind, "status": status, "lastTransitionTime": "2025-01-01T00:00:00Z"}
    return {"status": {"conditions": [condition | {"reason": "Test", "message": ""}]}}


class Karpenter(LiveCase):
    values = {"provider.name": "karpenter", "dedication.enabled": True}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.plane.kubectl("create", "-f", DEFINITIONS / "nodeclaims.yaml")
        cls.plane.kubectl("replace", "-f", DEFINITIONS / "nodepools.yaml")
        cls.plane.kubectl("wait", "--for=condition=Established", "crd", "--all")

    def setUp(self):
        super().setUp()
        self.karpenter = Lifecycle(self.plane)
        self._helpers.insert(0, self.karpenter)
        self.create(SMALL, LARGE)

    def prune(self):
        command = [STOWAGE, "prune", f"--kubeconfig={self.plane.kubeconfig}"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def machine_of(self, claim):
        return self.api.get(item("Machine", claim["metadata"]["name"]))["spec"]

    def first_claim(self):
        return self.wait("a claim", lambda: self.karpenter.created)[0]

    def test_a_claim_carries_the_whole_template(self):
        needs = [
            need(TYPE, "Exists", minValues=2),
            need("example.com/tier", "In", "gold", "silver"),
            need("karpenter.k8s.aws/instance-size", "NotIn", "metal"),
        ]
        wanted = pool(
            metadata={
                "labels": {"team": "ml", TENANCY: "dedicated"},
                "annotations": {"note": "hi"},
            },
            requirements=needs,
            nodeClassRef=CLASS,
            taints=[TAINT],
            startupTaints=[STARTING],
            terminationGracePeriod="48h",
            expireAfter="24h",
        )
        hashes = {"karpenter.sh/nodepool-hash": "123", "karpenter.sh/nodepool-hash-version": "v3"}
        wanted["metadata"]["annotations"] = hashes
        uid = self.create(wanted)["metadata"]["uid"]
        self.create(deployment("agent", 0, "250m", kind="DaemonSet", tolerations=[TAINT]))
        self.create(pod("p", tolerations=[TAINT], nodeSelector={"example.com/tier": "silver"}))
        self.start("--provider=karpenter")
        self.wait_running("p", 1)
        self.wait_fleet("small")
        (claim,) = self.karpenter.created
        metadata, spec = claim["metadata"], claim["spec"]
        self.assertEqual(
            [(o["kind"], o["name"], o["uid"]) for o in metadata["ownerReferences"]],
            [("NodePool", "default", uid)],
        )
        del metadata["annotations"]["stowage.dev/template-digest"]
        self.assertEqual(metadata["annotations"], {"note": "hi"} | hashes | HELD)
        self.assertEqual(
            metadata["labels"],
            {
                "team": "ml",
                TENANCY: "dedicated",
                "example.com/tier": "silver",
                "karpenter.sh/nodepool": "default",
                "karpenter.k8s.aws/ec2nodeclass": "default",
                "stowage.dev/machine": metadata["name"],
            },
        )
        self.assertCountEqual(
            spec.pop("requirements"),
            [
                need(TYPE, "In", "small", "large", minValues=2),
                need(ZONE, "In", "a"),
                need("karpenter.sh/capacity-type", "In", "on-demand"),
                need("karpenter.sh/nodepool", "In", "default"),
                need("example.com/tier", "In", "silver"),
                need("team", "In", "ml"),
                need(TENANCY, "In", "dedicated"),
                needs[2],
            ],
        )
        self.assertEqual(
            spec,
            {
                "nodeClassRef": CLASS,
                "resources": {"requests": {"cpu": "1250m", "pods": "2"}},
                "taints": [TAINT],
                "startupTaints": [STARTING],
                "terminationGracePeriod": "48h",
                "expireAfter": "24h",
            },
        )

    def test_a_dedicated_gpu_node_is_launched_with_the_devices_that_its_pod_asks_for(self):
        devices = {GPU: "1", EFA: "1", "example.com/known-only-to-the-price-list": "1"}
        job = pod("job", tolerations=[{"operator": "Exists"}])
        job["spec"]["containers"][0]["resources"]["limits"] = devices
        self.create(pool(nodeClassRef=CLASS), instance_type("gpu", 8, 1, **devices), job)
        self.start("--provider=karpenter", "--dedicate=nvidia.com/*")
        self.wait_running("job", 1)
        spec = self.first_claim()["spec"]
        self.assertEqual(spec["taints"], [{"key": GPU, "effect": "NoSchedule"}])
        self.assertEqual(
            spec["resources"]["requests"], {"cpu": "1", "pods": "1", GPU: "1", EFA: "1"}
        )

    def test_a_claim_offers_sixty_types_and_among_them_those_that_min_values_needs(self):
        self.api.delete_all("InstanceType")
        names = [f"m{i}" for i in range(62)]
        self.create(
            *(
                labelled(instance_type(name, 2, 1 + i / 1000), {FAMILY: "m"})
                for i, name in enumerate(names)
            ),
            labelled(instance_type("too-small", 1, 0.5), {FAMILY: "t"}),
            labelled(instance_type("dear", 2, 5), {FAMILY: "r"}),
            pool(nodeClassRef=CLASS, requirements=[need(FAMILY, "Exists", minValues=2)]),
            pod("p", 2),
        )
        self.karpenter.sold_out.update(names[:10])
        self.start("--provider=karpenter")
        self.wait_fleet("m10")
        (claim,) = self.karpenter.created
        self.assertEqual(allowed(claim)[TYPE], [*names[:59], "dear"])
        self.assertIn(need(FAMILY, "In", "m", "r", minValues=2), claim["spec"]["requirements"])
        self.assertNotIn(RELAXED, claim["metadata"]["annotations"])

    def test_min_values_that_one_zone_cannot_meet_is_lowered(self):
        needs = [need(ZONE, "Exists", minValues=2)]
        self.create(instance_type("far", 2, 9, "b"), pool(nodeClassRef=CLASS, requirements=needs))
        self.create(pod("p"))
        self.start("--provider=karpenter")
        self.assertEqual(self.first_claim()["metadata"]["annotations"][RELAXED], "true")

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
        claim = self.first_claim()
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
        stowage = self.start("--provider=karpenter")
        self.wait_running("web", 1)
        (old,) = self.homes("web")
        self.assertEqual(self.seen.nodes[old]["metadata"]["labels"][lifecycle], "normal")
        self.wait_searches(stowage)
        self.assertEqual(len(self.karpenter.created), 1)
        needs = [need(lifecycle, "In", "spot")]
        self.api.patch(pool(), {"spec": {"template": {"spec": {"requirements": needs}}}})
        self.wait("the move", lambda: self.homes("web") not in ([], [old]))

    def wait_searches(self, stowage):
        """Until one has begun and ended since now."""
        name = "consolidation_searches_total"
        wanted = stowage.metrics()[name] + 2
        self.wait("two searches", lambda: stowage.metrics()[name] >= wanted)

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
        self.wait_searches(stowage)
        self.assertEqual((len(self.api.list("NodeClaim")), len(self.karpenter.created)), (1, 2))

    def test_prune_deletes_only_the_claims_whose_nodes_would_arrive_with_its_taint(self):
        spec = {"nodeClassRef": CLASS, "requirements": []}
        dedicated = HELD | {"stowage.dev/dedicated-taints": f"{GPU}:NoSchedule"}
        self.karpenter.is_paused = True
        self.create(
            item("NodeClaim", "coming", annotations=dedicated, spec=spec),
            item("NodeClaim", "here", annotations=dedicated, spec=spec, status={"nodeName": "n"}),
            item("NodeClaim", "plain", annotations=HELD, spec=spec),
        )
        self.prune()
        left = [claim["metadata"]["name"] for claim in self.api.list("NodeClaim")]
        self.assertEqual(left, ["here", "plain"])

    def test_a_404_that_is_not_about_the_claim_is_no_termination(self):
        relay = self.relay()
        refused = relay.once("DELETE .*/nodeclaims/", lambda _: (404, b"404 page not found", {}))
        self.create(pool(nodeClassRef=CLASS), pod("p"))
        stowage = self.start("--provider=karpenter", "--consolidate", via=relay)
        self.wait_running("p", 1)
        self.api.delete(pod("p"))
        self.wait_fleet()
        self.wait("the count", lambda: stowage.metrics()["terminations_total"])
        self.assertEqual((len(refused), stowage.metrics()["terminations_total"]), (1, 1))
        self.assertEqual(len(stowage.logs("cannot terminate, and will try again")), 1)

    def serve_only(self, version):
        """Until the test ends."""
        self._helpers.remove(self.karpenter)
        self.karpenter.stop()
        self.addCleanup(self.switch_to, "v1")
        self.switch_to(version)
        self.karpenter = Lifecycle(self.plane)
        self._helpers.insert(0, self.karpenter)

    def switch_to(self, version):
        for kind in ("NodeClaim", "NodePool"):
            found = self.api.get(item("CustomResourceDefinition", f"{kind.lower()}s.karpenter.sh"))
            for each in found["spec"]["versions"]:
                each["served"] = each["storage"] = each["name"] == version
            self.api.patch(found, {"spec": found["spec"]})

        def is_served():
            try:
                return (
                    len(self.api.request("GET", f"/apis/karpenter.sh/{version}")["resources"]) == 4
                )
            except ApiError:
                return False

        self.wait(version, is_served)

    def test_claims_are_written_at_the_version_that_is_served(self):
        older = dict.fromkeys(("NodeClaim", "NodePool"), "karpenter.sh/v1beta1")
        with mock.patch.dict(API_VERSIONS, older):
            self.serve_only("v1beta1")
            template = {"nodeClassRef": {"name": "default"}, "kubelet": {"maxPods": 20}}
            self.create(pool(**template), pod("a", 2))
            stowage = self.start("--provider=karpenter", "--consolidate")
            self.wait_running("a", 1)
            (claim,) = self.karpenter.created
            self.assertEqual({key: claim["spec"][key] for key in template}, template)
            self.assertEqual(
                claim["metadata"]["ownerReferences"][0]["apiVersion"], older["NodePool"]
            )
            self.create(pod("b", 2))
            self.wait_running("b", 1)
            self.api.delete(pod("b"))
            self.wait("a claim to be deleted", lambda: len(self.api.list("NodeClaim")) == 1)
            stowage.stop()
            self.prune()
            self.assertNotIn("stowage.dev/hold", self.api.get(claim)["metadata"]["annotations"])
            self.clear_stage()
        self.set_stage()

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
            "a search",
            lambda: stowage.metrics().get('kept_nodes{reason="NotLaunchedByStowage"}') == 1,
        )
        self.assertEqual((list(self.seen.nodes), self.seen.most_cordoned), (["ip-theirs"], 0))
        for each in (item("Node", "ip-theirs"), claim):
            self.api.patch(each, {"metadata": {"annotations": HELD}})
        self.wait("the empty node to go", lambda: not self.api.list("NodeClaim"))
        self.wait_fleet()


if __name__ == "__main__":
    main()
