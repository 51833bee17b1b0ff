"""Imported prices and node classes in a cluster."""

import json
import subprocess

from live import LiveCase, main
from manifests import SMALL, item, pod, pool
from programs import ROOT, STOWAGE

SIMULATED = ("--provider=simulated", "--simulated-delay=100ms")
SAMPLES = ROOT / "examples/prices"
TYPE = "node.kubernetes.io/instance-type"
GROUP = "karpenter.k8s.aws"


def only(*types, **more):
    return pool(requirements=[{"key": TYPE, "operator": "In", "values": types}], **more)


class Prices(LiveCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.plane.kubectl("create", "-f", ROOT / "tests/cluster/definitions/ec2nodeclasses.yaml")
        cls.plane.kubectl("wait", "--for=condition=Established", "crd", "--all")

    def apply(self, text):
        path = self.plane.folder / "given.yaml"
        path.write_text(text)
        self.plane.kubectl("apply", "--validate=strict", "-f", path)

    def stowage(self, *arguments):
        return subprocess.run([STOWAGE, *arguments], capture_output=True, text=True, check=True)

    def allow_classes(self, is_allowed):
        role = json.loads(self.plane.kubectl("get", "clusterrole/stowage", "-ojson"))
        rule = {"apiGroups": [GROUP], "resources": ["ec2nodeclasses"], "verbs": ["list", "watch"]}
        rules = [r for r in role["rules"] if GROUP not in r["apiGroups"]] + [rule] * is_allowed
        self.plane.kubectl("patch", "clusterrole/stowage", "-p", json.dumps({"rules": rules}))

    def set_kubelet(self, **kubelet):
        made = item("EC2NodeClass", "default", spec={"kubelet": kubelet})
        self.apply(json.dumps(made | {"apiVersion": f"{GROUP}/v1"}))
        return only("m5.large", nodeClassRef={"kind": "EC2NodeClass", "name": "default"})

    def sizes(self, resource):
        return sorted(node["status"]["allocatable"][resource] for node in self.api.list("Node"))

    def test_every_import_can_be_applied_and_launched_under_its_vendors_name(self):
        self.allow_classes(True)
        for files in ("aws/*", "azure/*", "google/*", "*.csv"):
            self.apply(self.stowage("catalog", "import", *SAMPLES.glob(files)).stdout)
        self.create(only("Standard_D4s_v5"), pod("a", 3))
        self.start(*SIMULATED)
        self.wait_running("a", 1)
        self.wait_fleet("Standard_D4s_v5")
        self.api.delete(item("InstanceType", "standard-d4s-v5"))
        self.holds("the deletion arrives", lambda: self.homes("a"), 0.5)
        self.create(pod("b", 3))
        self.assertIn("NodePool default", self.wait_reason("b", "NoNodeToLaunch"))
        self.wait_fleet("Standard_D4s_v5")

    def test_a_class_sizes_each_launch_once_and_a_change_is_followed(self):
        self.allow_classes(True)
        self.create(self.set_kubelet(systemReserved={"cpu": "430m"}), pod("a", 1.5))
        self.start(*SIMULATED)
        self.wait_running("a", 1)
        self.create(pod("b", 1.5))
        self.wait_running("b", 1)
        self.assertEqual(self.sizes("cpu"), ["1500m", "1500m"])
        self.set_kubelet(systemReserved={"cpu": "930m"})
        self.holds("the change arrives", lambda: self.homes("a"), 0.5)
        self.create(pod("c", 1))
        self.wait_running("c", 1)
        self.assertEqual(self.sizes("cpu"), ["1", "1500m", "1500m"])

    def test_a_discount_lowers_the_cost_and_a_mistaken_one_is_logged(self):
        self.allow_classes(True)
        self.create(pool(), SMALL, pod("a", 1))
        controller = self.start(*SIMULATED, "--discount=small=50", "--discount=smal=10")
        self.wait("the cost", lambda: controller.metrics()["cost_per_hour"] == 0.06)
        self.assertTrue(controller.logs("--discount: no instance type or family is named smal"))

    def test_it_goes_on_without_the_right_to_read_classes(self):
        self.allow_classes(False)
        self.create(self.set_kubelet(maxPods=5), pod("a", 1))
        controller = self.start(*SIMULATED)
        self.wait_running("a", 1)
        self.assertEqual(self.sizes("pods"), ["29"])
        self.assertTrue(controller.logs("a right is missing"))
        account = "--serviceaccount=kube-system:stowage"
        self.plane.kubectl(
            "create", "clusterrole", "devices", "--verb=list", "--resource=resourceclaims"
        )
        self.plane.kubectl(
            "create", "clusterrolebinding", "devices", "--clusterrole=devices", account
        )
        said = self.stowage("plan", f"--kubeconfig={self.kubeconfig}").stderr
        self.assertIn(f"it cannot list ec2nodeclasses.{GROUP}", said)


if __name__ == "__main__":
    main()
