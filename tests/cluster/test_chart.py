"""One release of the chart, by the commands of docs/adopting.md. Its pods really run."""

import contextlib
import json
import re
import subprocess

from admission import GPU, asking, dedication, gpu_node, granted, passes, taints
from api import ApiError, collection_path
from control_plane import CONTROLLERS, ControlPlane, free_ports
from kubelet import Kubelet
from ladder import ADOPTING, Ladder
from lifecycle import CLASS, Lifecycle, claim
from live import main
from manifests import LARGE, SMALL, item, node, pod, pool
from packing import PINNED, Packing, group_node, workload
from programs import ROOT, programs
from runner import Runner
from witness import Witness

HOME = "stowage"
LINUX = {"kubernetes.io/os": "linux"}
GROUP = {"eks.amazonaws.com/nodegroup": "workers"}
POOL = {"karpenter.sh/nodepool": "default"}
DEDICATED = f"{GPU}=:NoSchedule"
RACK, RACKED = "feature.node.kubernetes.io/rack", "example.com/racked"
WEBHOOK = item("MutatingWebhookConfiguration", "stowage")
HOST = {
    "proc/sys/kernel/osrelease": "6.1.0",
    "etc/os-release": "ID=debian",
    "sys/class/net/lo/mtu": "65536",
    "etc/kubernetes/node-feature-discovery/features.d/site": "rack=7",
}
RULE = {
    "name": "racked",
    "matchFeatures": [{"feature": "local.label", "matchExpressions": {"rack": {"op": "Exists"}}}],
    "taints": [{"key": RACKED, "effect": "PreferNoSchedule"}],
    "extendedResources": {"example.com/slots": "2"},
}
# Fetching the schemas is slow, so only the upgrade that switches all parts on is checked by them.
UNCHECKED = "--disable-openapi-validation"
KINDS = (
    "all,serviceaccounts,secrets,roles,rolebindings,clusterroles,clusterrolebindings,leases,"
    "poddisruptionbudgets,mutatingwebhookconfigurations"
)


def definition(name):
    return item("CustomResourceDefinition", name)


class Installation(Packing):
    """A cluster with two nodes and something like Karpenter, and a namespace for the release."""

    def setUp(self):
        self.plane = ControlPlane().__enter__()
        self.addCleanup(self.plane.__exit__)
        self.plane.start_controller_manager((*CONTROLLERS, "job", "garbagecollector"))
        self.plane.start_scheduler()
        self.api = self.plane.api
        theirs = ROOT / "tests/cluster/definitions/nodeclaims.yaml"
        earlier = (
            theirs,
            ROOT / "deploy/without-karpenter",
            ROOT / "deploy/crds/instancetypes.yaml",
        )
        self.plane.kubectl("create", *(f"--filename={each}" for each in earlier))
        self.plane.await_definitions()
        plain = node("plain")
        plain["metadata"]["labels"] |= LINUX
        self.create(item("Namespace", HOME), item("Namespace", "shop"))
        for each in (plain, gpu_node("gpu", labels=LINUX)):
            each["metadata"]["annotations"] = PINNED
            self.create(each)
        self.admit("restricted")
        host = self.plane.folder / "host"
        for name, text in HOST.items():
            (host / name).parent.mkdir(parents=True, exist_ok=True)
            (host / name).write_text(text + "\n")
        self.seen = Witness(self.plane)
        kubelet = Kubelet(self.plane, self.seen)
        kubelet.hold(lambda each: each["metadata"]["namespace"] == HOME)
        self.runner = Runner(self.plane, self.seen, HOME, host)
        for helper in (self.seen, kubelet, self.runner, Lifecycle(self.plane)):
            self.addCleanup(helper.stop)
        self.ladder = Ladder(
            self.plane,
            self.plane.folder / "laptop",
            ADOPTING,
            lambda: f"{self.runner.failure!r}{self.logs()}",
        )
        self.do = self.ladder.run

    def upgrade(self, words, values=None):
        """One that leaves nothing to prune, so it can do without the Job, which is slow."""
        return self.do(words, values, flags=("--no-hooks", UNCHECKED))

    def admit(self, level):
        labels = {"pod-security.kubernetes.io/enforce": level}
        self.api.patch(item("Namespace", HOME), {"metadata": {"labels": labels}})

    def logs(self):
        last = list(self.runner.containers.values())[-6:]
        return "".join(f"\n--- {each.name}\n{each.log()[-1500:]}" for each in last)

    def wait(self, what, look):
        try:
            return self.plane.wait_for(what, look, 60)
        except TimeoutError:
            raise AssertionError(f"waited for {what}{self.logs()}") from None


class Chart(Installation):
    def state(self, name):
        found = self.api.get(item("Node", name))
        metadata = found["metadata"]
        return metadata["labels"], metadata.get("annotations"), found["spec"], found["status"]

    def taints(self, name):
        return taints(self.api.get(item("Node", name)))

    def version(self, subject):
        return self.api.get(subject)["metadata"]["resourceVersion"]

    def tolerations_given(self, subject):
        """None if it is refused."""
        with contextlib.suppress(ApiError):
            path = collection_path("Pod", "default")
            return granted(self.api.request("POST", path, subject, dryRun="All")["spec"])

    def leftovers(self):
        names = self.plane.kubectl("get", KINDS, "--all-namespaces", "-oname").split()
        return [name for name in names if "stowage" in name]

    def report(self):
        annotations = self.api.get(item("Lease", "stowage", HOME))["metadata"].get("annotations")
        return json.loads((annotations or {}).get("stowage.dev/status", "{}"))

    def assert_rights_suffice(self, replicas=1):
        self.wait(
            "the old replicas to end", lambda: len(self.runner.running("controller")) == replicas
        )
        for each in self.runner.running("controller"):
            # Helm makes the webhook's configuration last, so a quick replica tries to create it.
            lines = [line for line in each.log().splitlines() if "keep the webhook up" not in line]
            self.assertEqual([line for line in lines if "is forbidden" in line], [])
            self.assertTrue(each.passes("livenessProbe"))

    def test_a_release_from_install_to_uninstall(self):
        before = {name: self.state(name) for name in ("plain", "gpu")}
        foreign = [definition("nodepools.karpenter.sh"), definition("instancetypes.stowage.dev")]
        versions = list(map(self.version, foreign))
        self.the_plain_manifests_are_accepted()
        self.status_tells_when_no_leader_reports()
        self.a_plan_is_applied_and_undone()
        self.the_defaults_change_nothing()
        self.it_empties_a_node_and_is_paused()
        self.it_takes_a_pool_over_and_hands_it_back()
        self.it_schedules_and_admits()
        self.it_dedicates()
        self.it_labels_and_launches()
        # As when NFD is installed after all.
        foreign.append(definition("nodefeaturerules.nfd.k8s-sigs.io"))
        self.api.patch(foreign[-1], {"spec": {"names": {"shortNames": ["theirs"]}}})
        self.wait("the name", lambda: "theirs" in str(self.api.get(foreign[-1])["status"]))
        versions.append(self.version(foreign[-1]))
        self.a_part_that_is_switched_off_is_undone()
        self.the_labels_are_handed_back()
        self.a_rollback_brings_all_back()
        self.the_uninstall_leaves_only_the_users_data()
        self.assertEqual(self.ladder.unused, [])
        self.assertEqual({name: self.state(name) for name in before}, before)
        self.assertEqual(list(map(self.version, foreign)), versions)

    def the_plain_manifests_are_accepted(self):
        files = (f"--filename={ROOT / 'deploy' / name}" for name in ("controller", "uninstall"))
        self.assertIn("job.batch/", self.plane.kubectl("apply", "--dry-run=server", *files))

    def status_tells_when_no_leader_reports(self):
        now, old = (f"{day}T00:00:00.000000Z" for day in ("2999-01-01", "2020-01-01"))
        for name, holder, report, code, words in (
            ("released", "", {"time": now}, 3, "No controller runs"),
            ("hung", "a", {"time": old}, 3, "days old"),
            ("older", "a", None, 3, "published no status"),
            ("damaged", "a", [], 2, "Lease shop/damaged: the annotation stowage.dev/status"),
        ):
            marks = None if report is None else {"stowage.dev/status": json.dumps(report)}
            spec = {"holderIdentity": holder, "renewTime": now, "leaseDurationSeconds": 15}
            self.create(item("Lease", name, "shop", annotations=marks, spec=spec))
            command = f"stowage status --scheduler-name={name} 2>&1"
            self.assertIn(words, self.ladder.shell(command, codes=(code,)))

    def add_workload(self, name):
        """kube-scheduler puts it on the emptier node."""
        self.create(workload(name, 1, nodeSelector=GROUP))
        self.wait_running(name, 1)
        return self.homes(name)[0]

    def emptied_node(self):
        def look():
            return [name for name, marks in self.marks().items() if "emptied-at" in marks]

        (name,) = self.wait("an emptied node", look)
        self.assertEqual(self.seen.cordoned(), [name])
        return name

    def a_plan_is_applied_and_undone(self):
        self.create(SMALL, LARGE, group_node("left"), group_node("right"))
        self.assertNotEqual(self.add_workload("web"), self.add_workload("api"))
        self.forget_waits()
        # One of the two nodes, at $0.40 an hour for 730 hours.
        self.assertIn("$292.00", self.do("stowage plan"))
        self.do("> plan.json")
        self.assertIn("remove", self.do("--dry-run"))
        self.assertEqual(self.marks(), {})
        self.assertIn("saves $292.00", self.do("apply plan.json", answer="y\n"))
        emptied = self.emptied_node()
        self.assertNotIn(emptied, self.homes("web") + self.homes("api"))
        self.do("--undo")
        self.wait("no mark", lambda: not self.marks())
        self.assertEqual(self.add_workload("late"), emptied)

    def the_defaults_change_nothing(self):
        first = self.api.create(pod("first", nodeSelector=LINUX))
        subjects = [item("Node", "plain"), item("Node", "gpu"), first]
        versions = list(map(self.version, subjects))
        values = {
            "controller.address": "$(POD_IP)",
            "controller.extraArgs": [
                "--batch-idle=200ms",
                "--quiet-time=50ms",
                "--lease-duration=6s",
            ],
            "webhook.servicePort": free_ports(1)[0],
        }
        self.assertIn("only reads the cluster", self.do("helm install", values, [UNCHECKED]))
        self.assertIn("A dry run", self.ladder.shell("stowage status", codes=(3,)))
        self.api.create(dedication(strict=True))
        replicas = self.runner.running("controller")
        self.assertEqual({each.pod["spec"]["nodeName"] for each in replicas}, {"plain", "gpu"})
        self.wait("the dry runs", lambda: all("would bind" in each.log() for each in replicas))
        self.assertIn("stowage_nodes", replicas[0].get("metrics", "/metrics")[1])
        self.assert_rights_suffice(replicas=2)
        self.assertEqual(list(map(self.version, subjects)), versions)
        self.assertEqual(self.api.list(WEBHOOK["kind"]) + self.api.list("Lease", HOME), [])
        account = f"--as=system:serviceaccount:{HOME}:stowage"
        rights = self.plane.kubectl("auth", "can-i", "--list", "-n", HOME, account).splitlines()
        writes = [r for r in rights[1:] if not r.endswith(("[get]", "[list watch]"))]
        self.assertEqual([r for r in writes if not r.startswith("selfsubject")], [])

    def it_empties_a_node_and_is_paused(self):
        self.upgrade(
            "provider.name=none",
            {"definitions.stowage": False, "controller.replicas": 1, "definitions.karpenter": True},
        )
        emptied = self.emptied_node()
        self.assertNotIn(emptied, self.homes("web") + self.homes("api") + self.homes("late"))
        self.assertEqual(self.ever_unschedulable(), set())
        self.api.delete(item("Node", emptied))  # as its autoscaler would
        self.do("pause=true")
        self.wait("the pause", lambda: self.report().get("paused"))
        self.assertEqual(json.loads(self.ladder.shell("stowage status -o json"))["state"], "Paused")
        self.do("pause-")
        self.assert_rights_suffice()

    def it_takes_a_pool_over_and_hands_it_back(self):
        def claims():
            found = [each["metadata"] for each in self.api.list("NodeClaim")]
            return {
                each["name"]: each.get("annotations", {}).get("stowage.dev/hold") for each in found
            }

        self.upgrade("provider.name=karpenter", {"definitions.karpenter": False})
        self.assert_rights_suffice()
        self.create(pool(nodeClassRef=CLASS), claim("busy", "small"))
        # Or a search between the two adoptions might move it to the idle node.
        self.create(tenant := workload("tenant", 1, 1, PINNED, nodeSelector=POOL))
        self.wait_running("tenant", 1)
        self.create(claim("idle", "small"))
        self.assertEqual(claims(), {"busy": None, "idle": None})
        self.do("take-over=true")
        self.wait("the idle node to go", lambda: claims() == {"busy": "pool"})
        # Two leaders have removed a node each: $0.40 and $0.12 an hour.
        self.wait("the saving", lambda: self.report()["saved"]["perHour"] == 0.52)
        self.assertIn("$379.60 a month, by 2 actions", self.do("stowage status"))
        self.do("take-over-")
        self.wait("the hold to go", lambda: claims() == {"busy": None})
        self.upgrade("provider.consolidate=false")
        self.assertEqual(self.marks(), {})
        self.assert_rights_suffice()
        (last,) = self.homes("web")
        for each in (tenant, claim("busy", "small"), item("Node", last)):
            self.api.delete(each)

    def it_schedules_and_admits(self):
        request = (
            "req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=given "
            f"-addext subjectAltName=DNS:stowage-webhook.{HOME}.svc"
        )
        folder = self.plane.folder
        subprocess.run([programs()["openssl"], *request.split()], cwd=folder, capture_output=True)
        pair = {name: (folder / name).read_text() for name in ("tls.crt", "tls.key")}
        self.api.create(item("Secret", "given", HOME, stringData=pair))
        self.upgrade("webhook.enabled=true", {"webhook.existingSecret": "given"})
        self.runner.expose(self.api.get(item("Service", "stowage-webhook", HOME)))
        self.assertIn("nodeName", self.seen.named("first")["spec"])
        self.do("schedule=true")
        self.wait("the webhook", lambda: self.scheduler_given() == "stowage")
        self.assertEqual(self.do("run probe"), "stowage")
        self.do("schedule-")
        self.wait("the label to go", lambda: self.scheduler_given() == "default-scheduler")
        self.assert_rights_suffice()

    def scheduler_given(self):
        path, subject = collection_path("Pod", "shop"), asking("p", namespace="shop")
        return self.api.request("POST", path, subject, dryRun="All")["spec"]["schedulerName"]

    def it_dedicates(self):
        self.assertIn(GPU, self.do("plan --dedicate"))
        self.upgrade("dedication.enabled=true", {"webhook.existingSecret": ""})
        self.wait_dedicated()
        self.do("TAINTS:")
        self.assertIsNone(self.tolerations_given(asking("sneak", tolerations=passes(GPU))))
        self.assertIn("tls.key", self.api.get(item("Secret", "stowage-webhook", HOME))["data"])
        self.assert_rights_suffice()

    def wait_dedicated(self):
        self.wait("the taint", lambda: DEDICATED in self.taints("gpu"))
        self.wait("the webhook", lambda: self.tolerations_given(asking("p", GPU)) == passes(GPU))

    def it_labels_and_launches(self):
        self.do("enforce=privileged")
        said = self.do("features.enabled=true", {"definitions.stowage": True})
        self.fullest_revision = re.search(r"REVISION: (\d+)", said)[1]
        self.api.create(item("NodeFeatureRule", "racked", spec={"rules": [RULE]}))
        racked = f"{RACKED}=:PreferNoSchedule"
        self.wait("the rule", lambda: all(racked in self.taints(each) for each in ("plain", "gpu")))
        self.do("RULES:")
        self.api.create(pod("buyer", nodeSelector=POOL))
        self.assertEqual(self.state("plain")[0][RACK], "7")
        self.assertEqual(self.state("plain")[3]["capacity"]["example.com/slots"], "2")
        self.bought = self.wait("a node", lambda: self.seen.named("buyer")["spec"].get("nodeName"))
        self.assert_rights_suffice()

    def a_part_that_is_switched_off_is_undone(self):
        kept = self.state("plain"), self.state(self.bought), self.api.list("NodeFeature")
        off = {"webhook.enabled": False, "definitions.stowage": False}
        self.do("dedication.enabled=false", off, flags=[UNCHECKED])
        self.assertNotIn(DEDICATED, self.taints("gpu"))
        self.assertEqual(self.api.list(WEBHOOK["kind"]), [])
        now = self.state("plain"), self.state(self.bought), self.api.list("NodeFeature")
        self.assertEqual(now, kept)
        self.assertIn("stowage.dev/hold", self.state(self.bought)[1])
        self.assert_rights_suffice()

    def the_labels_are_handed_back(self):
        labels, annotations, *rest = self.state("plain")
        self.do("--no-hooks", flags=[UNCHECKED])
        self.assert_rights_suffice()
        self.do("features-")
        del annotations["stowage.dev/features"]
        self.assertEqual(self.state("plain"), (labels, annotations, *rest))

    def a_rollback_brings_all_back(self):
        self.ladder.shell(f"helm rollback stowage {self.fullest_revision} -n {HOME} --wait")
        self.wait("the rules", lambda: "stowage.dev/features" in self.state("plain")[1])
        self.runner.expose(self.api.get(item("Service", "stowage-webhook", HOME)))
        self.wait_dedicated()

    def the_uninstall_leaves_only_the_users_data(self):
        # Under another name, so that the replicas leave this drain to the Job.
        drain = {"annotations": {"stowage.dev/drain": "cordoned,other"}}
        self.api.patch(
            item("Node", self.bought), {"metadata": drain, "spec": {"unschedulable": True}}
        )
        self.assertIn("buyer", self.do("spec.schedulerName=stowage"))
        self.do("helm uninstall")
        self.assertEqual(self.runner.running("controller"), [])
        self.wait("the hook's pod to be collected", lambda: not self.leftovers())
        (left,) = self.api.list("NodeClaim")
        self.assertEqual(list(left["metadata"]["annotations"]), ["stowage.dev/template-digest"])
        self.assertEqual(left["spec"]["expireAfter"], "720h")
        self.assertEqual(self.state(self.bought)[1], left["metadata"]["annotations"])
        self.assertNotIn("unschedulable", self.state(self.bought)[2])
        self.assertEqual(len(self.api.list("NodeFeature")), 0)
        for kind in ("Dedication", "Machine", "NodePool", "NodeFeatureRule"):
            self.assertEqual(len(self.api.list(kind)), 1, kind)
        self.assertEqual(len(self.api.list("InstanceType")), 2)
        self.assertEqual(self.seen.named("buyer")["status"]["phase"], "Running")
        self.assertEqual(self.tolerations_given(asking("p", GPU)), [])


if __name__ == "__main__":
    main()
