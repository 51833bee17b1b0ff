"""What the tests of `stowage run` share: one control plane for a class, emptied for each test.
Stowage runs under the chart's service account."""

import contextlib
import signal
import time
import unittest

import chart
from api import ApiError
from cloud import Cloud
from control_plane import CONTROLLERS, ControlPlane
from kubelet import Kubelet
from manifests import item
from programs import ROOT, require_programs
from relay import Relay
from witness import Witness, condition

from controller import Controller

QUICK = ("--batch-idle=200ms", "--quiet-time=300ms", "--lease-duration=10s")
LITTER = [
    *((kind, None) for kind in ("MutatingWebhookConfiguration", "Dedication", "NodeFeatureRule")),
    *((kind, "kube-system") for kind in ("NodeFeature", "Secret")),
    *((kind, "default") for kind in ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet")),
    *((kind, "default") for kind in ("PodDisruptionBudget", "PersistentVolumeClaim", "PodGroup")),
    *((kind, None) for kind in ("Machine", "NodePool", "InstanceType", "Node", "StorageClass")),
    *((kind, None) for kind in ("PersistentVolume", "VolumeAttachment", "NodeClaim")),
    ("Event", "default"),
    ("Pod", "default"),
]


def install(plane, values=None):
    """Applies Stowage's definitions and rights, and returns its service account's token. The rights
    are those that the chart gives for `values`, or else all of deploy/rbac.yaml."""
    deploy = ROOT / "deploy"
    rights = deploy / "rbac.yaml"
    if values is not None:
        rights = plane.folder / "rights.yaml"
        rights.write_text(chart.render({"dryRun": False} | values, "rbac"))
    plane.wait_for("the namespaces", lambda: len(plane.api.list("Namespace")) >= 4)
    plane.kubectl(
        "create",
        "-f",
        deploy / "crds",
        "-f",
        deploy / "without-karpenter",
        "-f",
        deploy / "without-nfd",
        "-f",
        rights,
    )
    plane.kubectl("wait", "--for=condition=Established", "crd", "--all")
    return plane.kubectl("create", "token", "stowage", "-n", "kube-system", "--duration=6h").strip()


class LiveCase(unittest.TestCase):
    controllers = CONTROLLERS
    values = None  # of the chart, to run with no more rights than these give

    @classmethod
    def setUpClass(cls):
        cls.plane = ControlPlane().__enter__()
        cls.addClassCleanup(cls.plane.__exit__)
        if cls.controllers:
            cls.plane.start_controller_manager(cls.controllers)
        cls.api, cls.token = cls.plane.api, install(cls.plane, cls.values)
        cls.kubeconfig = cls.plane.write_kubeconfig("stowage", {"token": cls.token})

    def setUp(self):
        self.started = []
        self.set_stage()
        self.addCleanup(self.clear_stage)

    def set_stage(self):
        self.seen = Witness(self.plane)
        self.kubelet = Kubelet(self.plane, self.seen)
        self._helpers = [self.kubelet, self.seen]

    def clear_stage(self):
        with contextlib.ExitStack() as stack:
            stack.callback(self.wait, "an empty cluster", self._sweep)
            for helper in reversed(self._helpers):
                stack.callback(helper.stop)
            for controller in self.started:
                if controller.process.poll() != -signal.SIGKILL:
                    stack.callback(controller.stop)
            stopped, self.started = self.started, []
        self.assertEqual(self.seen.overfilled, [])
        if self.values is not None:
            self.assertEqual([line for each in stopped for line in each.refusals()], [])

    def _sweep(self):
        with contextlib.suppress(ApiError):
            self.api.delete(item("Lease", "stowage", "kube-system"))
        for kind, namespace in LITTER:
            with contextlib.suppress(ApiError):  # its definition is absent
                self.api.delete_all(kind, namespace)
        return not self.api.list("ReplicaSet") and not self.api.list("Pod")

    def create(self, *items):
        return [self.api.create(each) for each in items][-1]

    def scale(self, workload, replicas):
        self.api.patch(workload, {"spec": {"replicas": replicas}})

    def cloud(self):
        self._helpers.insert(0, cloud := Cloud(self.plane))
        return cloud

    def relay(self):
        self._helpers.insert(0, relay := Relay(self.plane, self.token))
        return relay

    def start(
        self,
        *flags,
        via=None,
        cloud=None,
        command="run",
        ready="the cluster has been read",
        **options,
    ):
        """Starts Stowage, and waits for the log message `ready`."""
        name, config = f"stowage-{len(self.started)}", self.kubeconfig
        if via:
            config = self.plane.write_kubeconfig(
                name, {}, {"server": f"http://127.0.0.1:{via.port}"}
            )
        if cloud:
            flags = ("--provider=exec", f"--provider-command={cloud.program}", *flags)
        if self.values is not None and not self.values.get("dedication.enabled"):
            flags = ("--ignore-dedications", *flags)
        if "environment" not in options:
            flags = (f"--kubeconfig={config}", *flags)
        controller = Controller(
            self.plane.folder / f"{name}.log",
            command,
            "--listen=127.0.0.1:0",
            *(() if command == "webhook" else QUICK),
            *flags,
            **options,
        )
        self.started.append(controller)
        if ready:
            self.wait(ready, lambda: controller.logs(ready))
        return controller

    def wait(self, what, look, seconds=60):
        def look_unless_crashed():
            for each in self.started:
                self.assertIn(each.process.poll(), (None, 0, -signal.SIGKILL), each.tail(60))
            return look()

        try:
            return self.plane.wait_for(what, look_unless_crashed, seconds)
        except TimeoutError:
            logs = "".join(each.tail() for each in self.started[-2:])
            raise AssertionError(f"waited {seconds} s for {what}{logs}") from None

    def holds(self, what, look, seconds=1.0):
        """Checks that something stays true for a while."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.assertTrue(look(), what + "".join(c.tail() for c in self.started))
            time.sleep(0.05)

    def homes(self, app):
        return sorted(
            pod["spec"]["nodeName"] for pod in self.seen.of(app) if "nodeName" in pod["spec"]
        )

    def wait_running(self, app, count):
        def running():
            pods = self.seen.of(app)
            return len(pods) == count and all(p["status"]["phase"] == "Running" for p in pods)

        self.wait(f"{count} running pods of {app}", running)

    def wait_reason(self, name, reason):
        """Returns the condition's message."""

        def shown():
            found = condition(self.seen.named(name) or {"status": {}}, "PodScheduled")
            return found.get("reason") == reason and found["message"]

        return self.wait(f"{name} to show {reason}", shown)

    def node_types(self):
        labels = (node["metadata"]["labels"] for node in list(self.seen.nodes.values()))
        return sorted(each.get("node.kubernetes.io/instance-type", "") for each in labels)

    def wait_fleet(self, *types, cloud=None):
        """Waits until the nodes, the Machines and the cloud all agree on these types, and no node
        is cordoned. Machines that are only kept in case they appear late are passed over."""

        def agree():
            machines = [
                m
                for m in self.api.list("Machine")
                if m["status"]["phase"] != "Terminating" or m["status"]["wasReady"]
            ]
            ready = sorted(
                m["spec"]["instanceType"] for m in machines if m["status"]["phase"] == "Ready"
            )
            tokens = {machine["metadata"]["name"] for machine in machines}
            return (
                self.node_types() == ready == sorted(types)
                and len(machines) == len(types)
                and not self.seen.cordoned()
                and (not cloud or set(cloud.machines) == tokens)
            )

        self.wait(f"the fleet to be {types}", agree)
        if cloud:
            self.assertLessEqual(max(cloud.started.values(), default=0), 1, "launched twice")


def main():
    require_programs()
    unittest.main()
