"""`--provider karpenter`, against a stand-in for Karpenter's NodeClaim lifecycle."""

from lifecycle import CLASS, Lifecycle
from live import LiveCase, main
from manifests import LARGE, SMALL, deployment, item, pod, pool
from programs import ROOT

TAINT = {"key": "team", "value": "ml", "effect": "NoSchedule"}
STARTING = {"key": "example.com/starting", "effect": "NoExecute"}
HELD = {"karpenter.sh/do-not-disrupt": "true", "stowage.dev/hold": "true"}


class Karpenter(LiveCase):
    values = {"provider.name": "karpenter"}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.plane.kubectl("create", "-f", ROOT / "tests/cluster/definitions/nodeclaims.yaml")
        cls.plane.kubectl("wait", "--for=condition=Established", "crd", "--all")

    def setUp(self):
        super().setUp()
        self.karpenter = Lifecycle(self.plane)
        self._helpers.insert(0, self.karpenter)
        self.create(SMALL, LARGE)

    def test_a_claim_carries_the_whole_template(self):
        needs = [
            {"key": "node.kubernetes.io/instance-type", "operator": "Exists", "minValues": 2},
            {"key": "example.com/tier", "operator": "In", "values": ["gold", "silver"]},
        ]
        wanted = pool(
            metadata={"labels": {"team": "ml"}, "annotations": {"note": "hi"}},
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
        self.assertEqual(metadata["annotations"], {"note": "hi"} | hashes | HELD)
        self.assertEqual(
            metadata["labels"],
            {
                "team": "ml",
                "example.com/tier": "silver",
                "karpenter.sh/nodepool": "default",
                "karpenter.k8s.aws/ec2nodeclass": "default",
                "stowage.dev/machine": metadata["name"],
            },
        )
        self.assertTrue(
            all(
                r["operator"] == "In" and len(r["values"]) == 1 and len(r) == 3
                for r in spec.pop("requirements")
            )
        )
        self.assertEqual(
            spec,
            {
                "nodeClassRef": CLASS,
                "taints": [TAINT],
                "startupTaints": [STARTING],
                "terminationGracePeriod": "48h",
                "expireAfter": "Never",
            },
        )

    def test_a_claim_that_karpenter_withdraws_is_planned_again(self):
        self.karpenter.sold_out.add("small")
        self.create(pool(nodeClassRef=CLASS), pod("p"))
        self.start("--provider=karpenter")
        self.wait("a bind, long before any timeout", lambda: self.homes("p"), 20)
        self.wait_fleet("large")
        self.assertEqual(len(self.karpenter.created), 2)

    def test_a_drifted_claim_is_replaced(self):
        self.create(pool(nodeClassRef=CLASS), deployment("web", 1))
        self.start("--provider=karpenter")
        self.wait_running("web", 1)
        old = self.homes("web")
        self.api.patch(
            self.karpenter.created[0],
            {"status": {"conditions": [{"type": "Drifted", "status": "True"}]}},
        )
        self.wait("the move", lambda: self.homes("web") not in ([], old))
        self.wait_fleet("small")
        self.assertEqual(len(self.api.list("NodeClaim")), 1)

    def test_karpenters_own_nodes_are_left_to_it_until_they_are_handed_over(self):
        self.create(pool(nodeClassRef=CLASS))
        needs = [{"key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["large"]}]
        claim = self.create(
            item(
                "NodeClaim",
                "theirs",
                labels={"karpenter.sh/nodepool": "default"},
                spec={"requirements": needs},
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
