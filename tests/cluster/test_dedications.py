"""Dedications in `stowage run`, beside the real kube-scheduler."""

from admission import (
    GPU,
    MIG,
    REGISTERED,
    asking,
    dedication,
    gpu_node,
    granted,
    passes,
    taints,
    webhook_flags,
)
from live import LiveCase, main
from manifests import deployment, instance_type, item, node, pod, pool

PRODUCT, A100 = "nvidia.com/gpu.product", "NVIDIA-A100-SXM4-40GB-MIG-1g.5gb"
BY_PRODUCT = {"key": PRODUCT, "valueFromLabel": PRODUCT}
ADMINS = {"key": "example.com/lab", "value": "yes", "effect": "PreferNoSchedule"}


def daemon_set(name):
    return deployment(name, 0, "10m", kind="DaemonSet", schedulerName="default-scheduler")


class Dedications(LiveCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.plane.start_scheduler()

    def wait_taints(self, name, *wanted):
        self.wait(
            f"{name} to have the taints {wanted}",
            lambda: name in self.seen.nodes and taints(self.seen.nodes[name]) == sorted(wanted),
        )

    def wait_webhook(self):
        probe, path = asking("probe", MIG), "/api/v1/namespaces/default/pods"
        self.wait(
            "the webhook to be asked",
            lambda: granted(self.api.request("POST", path, probe, dryRun="All")["spec"]),
        )

    def test_a_mig_node_is_kept_for_the_pods_that_ask_for_a_slice(self):
        mig = self.create(gpu_node("mig", MIG, {PRODUCT: A100}, taints=[ADMINS]))
        self.create(daemon_set("plugin"))
        self.wait_running("plugin", 1)
        rule = self.create(dedication(taint=BY_PRODUCT, exemptDaemonSets=["default/plugin"]))
        self.start("--webhook", *webhook_flags(), ready=REGISTERED)
        theirs, ours = "example.com/lab=yes:PreferNoSchedule", f"{PRODUCT}={A100}:NoSchedule"
        self.wait_taints("mig", theirs, ours)
        self.wait_webhook()

        admitted = self.create(asking("plain"), asking("slice", MIG))
        self.assertEqual(granted(admitted["spec"]), passes(PRODUCT))
        self.wait_running("slice", 1)
        self.assertIn("untolerated taint", self.wait_reason("plain", "Unschedulable"))

        def plugin():
            running = [p for p in self.seen.of("plugin") if p["status"]["phase"] == "Running"]
            return running and granted(running[0]["spec"]) and running[0]

        first = self.wait("a plugin pod that tolerates the taint", plugin)
        self.api.delete(first | {"kind": "Pod"})
        self.wait(
            "the plugin's next pod",
            lambda: (now := plugin()) and now["metadata"]["uid"] != first["metadata"]["uid"],
        )

        gone = {"capacity": {MIG: None}, "allocatable": {MIG: None}}
        self.api.patch(mig, {"status": gone, "metadata": {"labels": {PRODUCT: None}}}, "/status")
        self.holds("the taint stays", lambda: ours in taints(self.seen.nodes["mig"]))
        self.assertEqual(self.homes("plain"), [])

        self.api.delete(rule)
        self.wait_taints("mig", theirs)
        self.wait_running("plain", 1)

    def test_a_daemon_set_that_would_be_repelled_holds_the_taint_back(self):
        network = self.create(gpu_node("gpu"), daemon_set("network"))
        self.wait_running("network", 1)
        stowage = self.start("--dedicate=nvidia.com/*", ready="a dedication is held back")
        self.assertIn("default/network", stowage.logs("a dedication is held back")[0]["why"])
        self.holds("no taint", lambda: not taints(self.seen.nodes["gpu"]))
        self.api.patch(network, {"spec": {"template": {"spec": {"tolerations": passes(GPU)}}}})
        self.wait_taints("gpu", f"{GPU}=:NoSchedule")

    def test_pods_that_the_webhook_missed_get_their_toleration(self):
        self.create(gpu_node("gpu"), node("plain", cpu=1))
        self.start("--dedicate=nvidia.com/*")
        self.wait_taints("gpu", f"{GPU}=:NoSchedule")
        self.create(asking("theirs", GPU), pod("ours", gpus=1), pod("large", cpu=2))
        self.wait_running("theirs", 1)
        self.wait_running("ours", 1)
        self.wait_reason("large", "Unschedulable")

    def test_residents_tolerate_a_no_execute_taint_before_it_is_set(self):
        self.create(gpu_node("gpu"), asking("trainer", GPU))
        self.wait_running("trainer", 1)
        self.create(dedication(taint={"effect": "NoExecute"}))
        self.start("--allow-no-execute")
        self.wait_taints("gpu", f"{GPU}=:NoExecute")
        trainer, tainted = (
            self.api.get(item("Pod", "trainer", "default")),
            self.api.get(item("Node", "gpu")),
        )
        self.assertEqual(granted(trainer["spec"]), passes(GPU, "NoExecute"))
        versions = [int(each["metadata"]["resourceVersion"]) for each in (trainer, tainted)]
        self.assertLess(*versions)

    def test_a_launched_node_is_born_tainted(self):
        cloud = self.cloud()
        self.create(instance_type("gpu", 8, 1.0, **{GPU: "1"}), pool())
        self.start("--dedicate=nvidia.com/*", cloud=cloud)
        self.create(pod("trainer", gpus=1), pod("plain"))
        self.wait_running("trainer", 1)
        self.wait_taints(self.homes("trainer")[0], f"{GPU}=:NoSchedule")
        self.assertEqual(taints(self.api.list("Machine")[0]), [f"{GPU}=:NoSchedule"])
        self.assertIn(GPU, self.wait_reason("plain", "NoNodeToLaunch"))
        self.wait_fleet("gpu", cloud=cloud)


if __name__ == "__main__":
    main()
