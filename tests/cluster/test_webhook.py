"""The mutating webhook, as the real API server calls it."""

import base64
import contextlib
import http.client
import json
import shutil
import ssl
import subprocess

from admission import (
    GPU,
    MIG,
    REGISTERED,
    asking,
    dedication,
    gpu_node,
    granted,
    of_daemon_set,
    passes,
    review,
    webhook_flags,
)
from api import ApiError, collection_path
from control_plane import free_ports
from live import LiveCase, main
from manifests import deployment, item, node
from programs import programs

CONFIGURATION = item("MutatingWebhookConfiguration", "stowage")
OPTED_IN = {"stowage.dev/schedule": "true"}


class Webhook(LiveCase):
    controllers = ()

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.api.create(item("Namespace", "opted", labels=OPTED_IN))
        cls.api.create(item("Namespace", "exempt"))
        cls.api.patch(item("Namespace", "kube-system"), {"metadata": {"labels": OPTED_IN}})

    def serve(self, *flags):
        self.port = free_ports(1)[0]
        flags = (*webhook_flags(self.port), *flags)
        stowage = self.start(*flags, command="webhook", ready=REGISTERED)
        self.wait("the webhook to be asked", self.is_asked)
        return stowage

    def admitted(self, subject, api=None):
        """The spec that the API server would store."""
        path = collection_path(subject["kind"], subject["metadata"]["namespace"])
        return (api or self.api).request("POST", path, subject, dryRun="All")["spec"]

    def refusal(self, subject, api=None):
        try:
            self.admitted(subject, api)
        except ApiError as error:
            return str(error)
        return ""

    def is_asked(self):
        with contextlib.suppress(ApiError):
            return granted(self.admitted(asking("probe", GPU)))

    def bundle(self):
        encoded = self.api.get(CONFIGURATION)["webhooks"][0]["clientConfig"]["caBundle"]
        return base64.b64decode(encoded).decode()

    def connect(self, port=None):
        """A new connection, which trusts what the API server is told to trust."""
        trust = ssl.create_default_context(cadata=self.bundle())
        made = http.client.HTTPSConnection("127.0.0.1", port or self.port, context=trust)
        made.connect()
        return contextlib.closing(made)

    def certificate(self, port=None):
        with self.connect(port) as connection:
            return connection.sock.getpeercert(binary_form=True)

    def test_pods_get_the_tolerations_that_they_earn_once(self):
        self.serve("--dedicate=nvidia.com/*")
        starter = {"name": "first", "image": "i", "resources": {"limits": {GPU: "1"}}}
        other = passes("example.com/other")
        runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": "sandbox"}
        runtime |= {"metadata": {"name": "sandbox"}, "overhead": {"podFixed": {GPU: "1"}}}
        self.api.request("POST", "/apis/node.k8s.io/v1/runtimeclasses", runtime)
        for subject, wanted in (
            (asking("whole", GPU), passes(GPU)),
            (asking("slice", MIG), passes(GPU)),
            (asking("shared", "nvidia.com/gpu.shared"), passes(GPU)),
            (asking("init", initContainers=[starter]), passes(GPU)),
            (asking("twice", MIG, initContainers=[starter]), passes(GPU)),
            (asking("has-it", GPU, tolerations=passes(GPU)), passes(GPU)),
            (asking("has-other", GPU, tolerations=other), other + passes(GPU)),
            (asking("overhead", runtimeClassName="sandbox"), passes(GPU)),
            (asking("beyond-the-decoder", GPU, "2Pi"), passes(GPU)),
            (asking("zero", GPU, "0"), []),
            (asking("foreign", "amd.com/gpu"), []),
            (asking("plain"), []),
        ):
            with self.subTest(subject["metadata"]["name"]):
                self.assertEqual(granted(self.admitted(subject)), wanted)

    def test_an_exempt_daemon_set_gets_it_in_its_template(self):
        self.serve("--dedicate=nvidia.com/*", "--dedicate-exempt=default/plugin")
        for name, wanted in (("plugin", passes(GPU)), ("other", [])):
            spec = self.admitted(deployment(name, 0, kind="DaemonSet"))
            self.assertEqual(granted(spec["template"]["spec"]), wanted)

    def test_namespaces_opt_in_to_the_scheduler(self):
        self.serve("--dedicate=nvidia.com/*")
        daemon = of_daemon_set(asking("daemon", namespace="opted"), "d")
        own = asking("own", namespace="opted", labels={"app.kubernetes.io/name": "stowage"})
        for subject, wanted in (
            (asking("opted", namespace="opted"), "stowage"),
            (asking("chosen", namespace="opted", schedulerName="batch"), "batch"),
            (asking("elsewhere"), "default-scheduler"),
            (asking("system", namespace="kube-system"), "default-scheduler"),
            (daemon, "default-scheduler"),
            (own, "default-scheduler"),
        ):
            with self.subTest(subject["metadata"]["name"]):
                self.assertEqual(self.admitted(subject)["schedulerName"], wanted)

    def test_a_strict_dedication_refuses_those_who_let_themselves_in(self):
        taint = {"key": GPU, "effect": "NoSchedule"}
        self.create(gpu_node("gpu", taints=[taint]), node("plain"))
        self.create(dedication(strict=True, exemptNamespaces=["exempt"]))
        stowage = self.serve()
        sneak = asking("sneak", tolerations=passes(GPU))
        self.assertRegex(self.refusal(sneak), r"403.*gpus.*nvidia.com/\*.*remove that toleration")
        self.assertIn(
            "every taint", self.refusal(asking("p", tolerations=[{"operator": "Exists"}]))
        )
        self.assertIn("remove its nodeName", self.refusal(asking("p", nodeName="gpu")))
        self.assertIn("remove", self.refusal(asking("p", GPU, "0", tolerations=passes(GPU))))
        exempt = [
            asking("p", namespace=name, tolerations=passes(GPU), nodeName="gpu")
            for name in ("exempt", "kube-system")
        ]
        for subject in (asking("p", GPU, nodeName="gpu"), asking("p", nodeName="plain"), *exempt):
            self.assertEqual(self.refusal(subject), "")
        late = self.create(asking("late"))
        more = late["spec"].get("tolerations", []) + passes(GPU)
        with self.assertRaisesRegex(ApiError, "remove that toleration"):
            self.api.patch(late, {"spec": {"tolerations": more}})

        stowage.stop()
        self.assertIn("failed calling webhook", self.refusal(asking("p")))
        self.assertEqual([self.refusal(subject) for subject in exempt], ["", ""])
        self.api.patch(late, {"metadata": {"labels": {"still": "editable"}}})

    def pod_writer(self, namespace, name):
        """A client for a service account that may write pods in `default`."""
        self.plane.kubectl("create", "serviceaccount", name, "-n", namespace)
        self.plane.kubectl("create", "role", name, "--verb=create,patch,list", "--resource=pods")
        account = f"--serviceaccount={namespace}:{name}"
        self.plane.kubectl("create", "rolebinding", name, f"--role={name}", account)
        api = self.plane.connect(
            self.plane.kubectl("create", "token", name, "-n", namespace).strip()
        )
        self.addCleanup(api.close)
        self.wait("the binding to count", lambda: not self.refusal(asking("p"), api))
        return api

    def test_an_owner_reference_counts_only_from_the_daemon_set_controller(self):
        user = self.pod_writer("default", "user")
        controller = self.pod_writer("kube-system", "daemon-set-controller")
        self.create(gpu_node("gpu", taints=[{"key": GPU, "effect": "NoSchedule"}]))
        resident = self.create(of_daemon_set(asking("resident", nodeName="gpu"), "plugin"))
        self.create(dedication(strict=True, exemptDaemonSets=["default/plugin"]))
        self.serve()
        bare = of_daemon_set(asking("bare"), "plugin")
        self.assertEqual(granted(self.admitted(bare, user)), [])
        self.assertEqual(granted(self.admitted(bare, controller)), passes(GPU))
        for spec in ({"tolerations": passes(GPU)}, {"nodeName": "gpu"}):
            claimed = of_daemon_set(asking("p", **spec), "plugin")
            self.assertIn("strict dedication", self.refusal(claimed, user))
            self.assertEqual(self.refusal(claimed, controller), "")
        pending = user.create(bare)
        more = {"spec": {"tolerations": pending["spec"].get("tolerations", []) + passes(GPU)}}
        with self.assertRaisesRegex(ApiError, "remove that toleration"):
            user.patch(pending, more)
        self.assertEqual(granted(user.patch(resident, more)["spec"]), passes(GPU))

    def test_what_others_add_to_a_selector_stays_and_other_changes_are_undone(self):
        flags = ("--dedicate=nvidia.com/*", "--dedicate-strict", "--webhook-cert-lifetime=40s")
        self.serve(*flags)
        stored = self.api.get(CONFIGURATION)
        self.assertEqual(stored["metadata"]["annotations"]["admissions.enforcer/disabled"], "true")
        by_aks = {"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]}
        for webhook in stored["webhooks"]:
            webhook["namespaceSelector"].setdefault("matchExpressions", []).insert(0, by_aks)
        edited = self.api.patch(CONFIGURATION, {"webhooks": stored["webhooks"]})
        another = webhook_flags()[0], webhook_flags(self.port)[1]
        self.start(*flags, *another, command="webhook", ready=REGISTERED)
        self.assertEqual(self.api.get(CONFIGURATION), edited)
        stored["webhooks"][-1]["failurePolicy"] = "Ignore"
        self.api.patch(CONFIGURATION, {"webhooks": stored["webhooks"]})
        self.wait(
            "the repair",
            lambda: self.api.get(CONFIGURATION)["webhooks"][-1]["failurePolicy"] == "Fail",
        )

    def test_an_outage_blocks_no_pod_unless_strict(self):
        self.serve("--dedicate=nvidia.com/*").stop()
        self.assertEqual(granted(self.admitted(asking("p", GPU, namespace="opted"))), [])

    def test_bad_requests_get_clear_refusals(self):
        self.serve("--dedicate=nvidia.com/*")
        good = json.dumps(review(asking("p", GPU)))
        for method, path, body, status, words in (
            ("POST", "/tolerate", "{", 400, "not JSON"),
            ("POST", "/tolerate", "", 400, "not JSON"),
            ("POST", "/tolerate", "[" * 100_000, 400, "not JSON"),
            ("POST", "/tolerate", "[]", 400, "expected an AdmissionReview"),
            ("POST", "/tolerate", " " * (8 << 20), 413, "7 MiB"),
            ("POST", "/other", good, 404, "/tolerate"),
            ("GET", "/tolerate", None, 405, "POST"),
            ("POST", "/tolerate?timeout=3s", good, 200, '"uid":"705ab4f5"'),
        ):
            with self.subTest(words), self.connect() as connection:
                connection.request(method, path, body)
                reply = connection.getresponse()
                self.assertEqual(reply.status, status)
                self.assertIn(words, reply.read().decode())

    def test_replicas_share_a_certificate_and_renew_it_unnoticed(self):
        flags = ("--dedicate=nvidia.com/*", "--webhook-cert-lifetime=9s")
        self.serve(*flags)
        second = free_ports(1)[0]
        behind = webhook_flags(second)[0], webhook_flags(self.port)[1]
        self.start(*flags, "--webhook", *behind, ready=REGISTERED)
        first = self.certificate()

        def renewed():
            self.assertTrue(self.is_asked())
            return first != self.certificate() == self.certificate(second)

        self.wait("both to serve a new certificate", renewed)

    def test_a_given_certificate_is_reloaded(self):
        folder = self.plane.folder / "given"
        folder.mkdir()

        def issue():
            request = (
                "req -x509 -newkey rsa:2048 -nodes -keyout new.key -out new.crt -subj /CN=given "
                "-addext subjectAltName=IP:127.0.0.1"
            )
            command = [programs()["openssl"], *request.split()]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            for part in ("key", "crt"):
                shutil.move(folder / f"new.{part}", folder / f"tls.{part}")
            return (folder / "tls.crt").read_text()

        given = issue()
        self.serve(
            "--dedicate=nvidia.com/*", f"--webhook-cert-dir={folder}", "--webhook-cert-lifetime=9s"
        )
        self.assertEqual(self.certificate(), ssl.PEM_cert_to_DER_cert(given))
        given = issue()
        self.wait("the new bundle", lambda: self.bundle() == given)
        self.assertEqual(self.certificate(), ssl.PEM_cert_to_DER_cert(given))


if __name__ == "__main__":
    main()
