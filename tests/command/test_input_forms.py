"""Input as people save it gives the plan of a clean file, or a message that names the cause."""

import copy
import gzip
import json
import tempfile
import unittest
from pathlib import Path

import objects as k
from harness import as_list, run

PLAN = ["plan", "--now", "2026-01-02T00:00:00Z", "--effort", "fast"]
MIB = 1 << 20

# The node has 1 core free, so it takes the small pod. Each web pod needs 1.5 cores, and the
# cheapest room for both is 4 cores at 0.05.
FLEET = [*k.linear_types(), k.pool()]
NODES = [k.node("n1", 2)]
PODS = [k.pod("db-0", 1, on="n1"), k.pod("small-0", 0.5, 2), *k.pods("web", 2, 1.5)]
ITEMS = [*FLEET, *NODES, *PODS]


def block_lines(value):
    """YAML in block style with sorted keys, as kubectl prints it."""
    if isinstance(value, list):
        for item in value:
            first, *rest = block_lines(item) if is_nested(item) else [json.dumps(item)]
            yield from [f"- {first}", *(f"  {line}" for line in rest)]
        return
    for key, child in sorted(value.items()):
        if is_nested(child):
            indent = "  " * isinstance(child, dict)
            yield from [f"{key}:", *(indent + line for line in block_lines(child))]
        else:
            yield f"{key}: {json.dumps(child, ensure_ascii=False)}"


def is_nested(value):
    return isinstance(value, dict | list) and value


def as_yaml(*documents):
    return "---\n".join("".join(f"{line}\n" for line in block_lines(d)) for d in documents)


def kubectl_list(items):
    return {"apiVersion": "v1", "items": items, "kind": "List", "metadata": {"resourceVersion": ""}}


def typed_list(kind, items):
    bare = [{key: item[key] for key in item if key not in ("kind", "apiVersion")} for item in items]
    return {"kind": f"{kind}List", "apiVersion": "v1", "metadata": {}, "items": bare}


def log_of(pod, text):
    about = f"logs for container main of pod default/{pod} ====\n"
    return f"==== START {about}{text}==== END {about}"


def with_requests(*requests):
    items = copy.deepcopy(ITEMS)
    for pod, given in zip(items[-len(PODS) :], requests, strict=True):
        pod["spec"]["containers"][0]["resources"]["requests"] = given
    return items


JSON = json.dumps(kubectl_list(ITEMS), indent=4) + "\n"
YAML = as_yaml(kubectl_list(ITEMS))


class GoodForms(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.clean = json.loads(run(*PLAN, "-ojson", "-f-", stdin=JSON).stdout)

    def expect_clean_plan(self, stdin="", path="-"):
        done = run(*PLAN, "-ojson", "-f", path, stdin=stdin)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(json.loads(done.stdout), self.clean)

    def expect_clean_plans(self, forms):
        for name, stdin in forms.items():
            with self.subTest(name):
                self.expect_clean_plan(stdin)

    def test_the_clean_plan_is_right(self):
        binds = [step["pod"] for step in self.clean["steps"] if step["op"] == "bind"]
        self.assertEqual((len(binds), self.clean["summary"]["costAfter"]), (3, 0.2))

    def test_encodings_and_line_ends(self):
        for language, text in (("JSON", JSON), ("YAML", YAML)):
            windows = text.replace("\n", "\r\n")
            forms = {
                "a byte order mark": text.encode("utf-8-sig"),
                "CRLF": windows,
                "PowerShell's UTF-16": ("\ufeff" + windows).encode("utf-16-le"),
                "big-endian UTF-16": ("\ufeff" + text).encode("utf-16-be"),
                "no last line feed": text.rstrip(),
                "gzip": gzip.compress(text.encode()),
            }
            self.expect_clean_plans({f"{language}, {name}": forms[name] for name in forms})

    def test_wrappings(self):
        lists = [kubectl_list(part) for part in (FLEET, NODES, PODS)]
        self.expect_clean_plans(
            {
                "JSON Lines": "".join(json.dumps(item) + "\n" for item in ITEMS),
                "jq .items": json.dumps(ITEMS, indent=2),
                "JSON lists appended with >>": "\n".join(map(json.dumps, lists)),
                "YAML lists appended with >>": "".join(map(as_yaml, lists)),
                "YAML documents": as_yaml(*ITEMS),
                "typed lists in YAML": as_yaml(
                    *FLEET, typed_list("Node", NODES), typed_list("Pod", PODS)
                ),
            }
        )

    def test_helm_template(self):
        empty = "---\n# Source: shop/templates/ingress.yaml\n\n  \n"
        documents = [f"---\n# Source: shop/templates/all.yaml\n{as_yaml(i)}" for i in ITEMS]
        self.expect_clean_plan(empty + empty.join(documents) + "---\n---\n")

    def test_anchors_and_merges(self):
        web = """\
kind: List
items: &pods
- &web
  apiVersion: v1
  kind: Pod
  metadata: &meta
    name: web-0
    creationTimestamp: 2026-01-01T00:00:00Z
    labels: {app: web}
    ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]
  spec:
    containers:
    - resources: {limits: &size {cpu: 9, memory: 256Mi}, requests: {<<: *size, cpu: 1.5}}
- <<: *web
  metadata: {<<: *meta, name: web-1}
"""
        rest = as_yaml(*ITEMS[:-2]) + "---\n"
        self.expect_clean_plans(
            {
                "between items": rest + web.replace(" &pods", ""),
                "on the items themselves": rest + web + "x-again: *pods\n",
            }
        )

    def test_numbers_for_quantities(self):
        items = with_requests(
            {"cpu": 1, "memory": 256 * MIB},
            {"cpu": 0.5, "memory": 2048.0 * MIB},
            {"cpu": 1.5, "memory": "0.25Gi"},
            {"cpu": "15e-1", "memory": 256 * MIB},
        )
        self.expect_clean_plans({"JSON": as_list(items), "YAML": as_yaml(*items)})

    def test_null_is_absent(self):
        items = copy.deepcopy(ITEMS)
        for pod in items[-3:]:
            pod["metadata"] |= dict.fromkeys(["annotations", "deletionTimestamp", "namespace"])
            pod["spec"] |= dict.fromkeys(["nodeName", "affinity", "tolerations", "nodeSelector"])
            pod["spec"]["containers"][0]["resources"]["limits"] = None
            pod["spec"]["containers"][0]["resources"]["requests"][k.GPU] = None
            pod["status"] = None
        self.expect_clean_plans(
            {"JSON": as_list([None, *items]), "YAML": as_yaml(*items).replace(" null", "")}
        )

    def test_the_later_of_two_objects_counts(self):
        self.expect_clean_plans(
            {
                "the same": JSON + JSON,
                "changed": as_list([*with_requests(*[{"cpu": 7}] * len(PODS)), *ITEMS]),
            }
        )

    def test_cluster_info_dump_as_a_folder(self):
        for ending, write in (("json", json.dumps), ("yaml", as_yaml)):
            files = {
                "a-fleet.yaml": as_yaml(*FLEET),
                f"nodes.{ending}": write(typed_list("Node", NODES)),
                f"default/events.{ending}": write(typed_list("Event", []) | {"items": None}),
                f"default/services.{ending}": write(typed_list("Service", [])),
                f"default/pods.{ending}": write(typed_list("Pod", PODS)),
                "default/db-0/logs.txt": log_of("db-0", "{ready\n"),
            }
            with self.subTest(ending), tempfile.TemporaryDirectory() as folder:
                for name, text in files.items():
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, name).write_text(text)
                self.expect_clean_plan(path=folder)

    def test_cluster_info_dump_on_standard_output(self):
        parts = [
            as_list(FLEET),
            json.dumps(typed_list("Node", NODES), indent=4) + "\n",
            json.dumps(typed_list("Pod", PODS[:2]), indent=4) + "\n",
            log_of("db-0", as_list([k.pod("logged-0", 1)]) + "\n" + log_of("other-0", "")),
            log_of("small-0", "long, and with no last line feed " * 20000),
            json.dumps(typed_list("Pod", PODS[2:]), indent=4) + "\n",
            log_of("web-0", ""),
        ]
        dump = "".join(parts)
        self.expect_clean_plans(
            {
                "as printed": dump,
                "with a log that is not text": dump.encode().replace(b"long", b"\0\xff"),
                "from PowerShell": dump.replace("\n", "\r\n").encode("utf-16"),
            }
        )


class Refusals(unittest.TestCase):
    def expect_refusal(self, stdin, pattern, *arguments):
        with self.subTest(pattern, start=stdin[:40], end=stdin[-40:]):
            done = run(*PLAN, *(arguments or ["-f-"]), stdin=stdin)
            self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
            self.assertRegex(" ".join(done.stderr.split()), pattern)


class BadForms(Refusals):
    def test_truncated_json_and_gzip(self):
        packed = gzip.compress(JSON.encode())
        self.expect_refusal(JSON[: len(JSON) // 2], r"line \d+: .*truncated")
        self.expect_refusal(packed[: len(packed) // 2], "gzip data is truncated")
        self.expect_refusal(packed + JSON.encode(), f"gzip data ends after {len(packed)} bytes")
        self.expect_refusal(JSON + log_of("db-0", "ready\n")[:-9], "log has no end.*truncated")

    def test_truncated_yaml_wherever_the_cut_falls(self):
        pod = k.pod("p-0", 1, meta={"annotations": {"by": "Zoë"}})
        whole = as_yaml(kubectl_list([*NODES, pod])).encode()
        start, end = whole.rindex(b"- apiVersion"), whole.rindex(b'kind: "List"')
        for cut in [*range(start, end, 11), whole.index("ë".encode()) + 1, end]:
            self.expect_refusal(whole[:cut], r"line \d+: .*truncated")

    def test_a_fault_in_the_last_item_of_a_whole_list_is_no_truncation(self):
        items = [k.pod("p-0", 1, priority="high")]
        self.expect_refusal(
            as_yaml({"apiVersion": "v1", "items": items, "kind": "List"}), "priority"
        )

    def test_tables(self):
        pods = "NAME    READY   RESTARTS     AGE\nweb-0   1/1     2 (3h ago)   5d\n"
        tables = [
            pods,
            "NAMESPACE   NAME    READY   STATUS\nshop        web-0   1/1     Running\n",
            "NAME      STATUS   ROLES\nnode/n1   Ready    <none>\n\n" + pods,
            "NAME   STATUS   EXTERNAL-IP   OS-IMAGE         CONTAINER-RUNTIME\n"
            "n1     Ready    <none>        Amazon Linux 2   containerd://1.7.2\n",
            "NAME   KERNEL-VERSION\nn1     6.1.0 #1 SMP\nn2     6.1.0 #1 SMP\n",
            "NAMESPACE   LAST SEEN   MESSAGE\nshop        2m          0/3 nodes are available: 3\n",
            pods.replace("\n", "\r\n").encode("utf-16"),
        ]
        for table in tables:
            self.expect_refusal(table, "line 1: this is a table from kubectl get: add -o json")
        self.expect_refusal("kind: Secret\n---\n" + pods, "line 3: this is a table")

    def test_other_output_of_kubectl(self):
        self.expect_refusal("Name:         n1\nRoles:        <none>\n", "kubectl describe")
        self.expect_refusal("pod/web-0\npod/web-1\n", "line 1: .*pod/web-0")
        self.expect_refusal("Error from server (Forbidden): no\n", "line 1: .*Forbidden")
        self.expect_refusal(YAML + log_of("db-0", "ready\n"), "cluster-info dump with -o json")

    def test_units_that_kubernetes_does_not_have(self):
        for given, meant in (("1gb", "1Gi"), ("1GB", "1Gi"), ("512 MiB", "512Mi")):
            text = as_yaml(k.pod("p-0", 1)).replace('"256Mi"', given)
            line = text.count("\n", 0, text.index(given)) + 1
            self.expect_refusal(text, f"line {line}: Pod default/p-0: .*memory: .*mean {meant}")

    def test_a_helm_chart_that_is_not_rendered(self):
        head = "kind: Deployment\nmetadata:\n"
        for line in (
            "  name: {{ .Release.Name }}-web",
            '  name: {{ include "shop.name" . }}',
            '  {{- include "shop.labels" . | nindent 2 }}',
            "{{- if .Values.enabled }}",
            "{{/* The name. */}}",
        ):
            self.expect_refusal(f"{head}{line}\nspec: {{}}\n", "line [34]: .*not been rendered")
        self.expect_refusal("{{- if .Values.enabled -}}\n" + head, "line 1: .*not been rendered")
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "Chart.yaml").write_text("apiVersion: v2\nname: shop\n")
            self.expect_refusal("", "Helm chart: .*helm template", "-f", folder)

    def test_slips_of_pasting_and_joining(self):
        first, second = as_yaml(PODS[0]), as_yaml(PODS[1])
        second_kind = first.count("\n") + 2
        self.expect_refusal(first + second, f"line {second_kind}: .*put --- between")
        self.expect_refusal(first + YAML, "put --- between")
        self.expect_refusal("kind: Pod\nmetadata:\n\tname: a\n", "line 3: .*spaces, not tabs")
        self.expect_refusal(f"```yaml\n{first}```\n", "line 1: .*Markdown fence")
        self.expect_refusal("kind: Pod\nspec:\u00a0{}\na: b\n", "line [23]: .*no-break space")
        self.expect_refusal("kind:\u00a0Pod\n", "line 1: .*no-break space")
        self.expect_refusal('// mine\n{"kind":"Pod"}', "line 1: .*JSON has no comments")
        self.expect_refusal("kind: Pod\n\n# Zoë\nspec: {}\n".encode("latin-1"), "line 3: .*UTF-8")


class Limits(Refusals):
    def test_nesting(self):
        deep = "[" * 100_000 + "]" * 100_000
        self.expect_refusal(f'{{"kind": "Pod", "spec": {deep}}}', "nested more than 100 deep")
        self.expect_refusal(f"kind: Pod\nspec: {deep}", "line 2: .*nested more than 100 deep")

    def test_alias_growth(self):
        def chain(links):
            lines = [f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 10}]\n" for i in range(links)]
            return "a0: &a0 x\n" + "".join(lines)

        self.expect_refusal(chain(30), "line 7: aliases expand to more than .* 1,000,000")
        # Each item is within the limit, but all are held until the list names its kind.
        items = "items:\n" + "- {spec: *a5}\n" * 100_000
        self.expect_refusal(chain(5) + items + "kind: PodList\n", "aliases expand to more")

    def test_the_size_of_an_object(self):
        # Gzip files may be joined. The text of 4 GiB never ends, so only the limit stops it.
        text = gzip.compress(b"x" * MIB) * 4096
        for start in (b'{"kind": "List", "items": [{"data": "', b"kind: Secret\ndata: "):
            self.expect_refusal(gzip.compress(start) + text, r"line [12]: .*limit of 64 MiB")

    def test_the_values_of_an_object(self):
        def config_map(values):
            return (
                '{"kind": "ConfigMap", "a": "\\",[", "b": [ ], "c": [' + "1," * (values - 6) + "1]}"
            )

        done = run(*PLAN, "-f-", stdin=config_map(2_000_000) + JSON)
        self.assertEqual(done.returncode, 0, done.stderr)
        for text in (config_map(2_000_001), f"[{config_map(2_000_001)}]"):
            self.expect_refusal(text, "line 1: .*limit of 2,000,000 values")

    def test_a_wrong_shape_is_refused_before_its_end(self):
        # Each is 4 GiB that never ends, and would not fit in memory.
        for start, item, pattern in (
            (b"[", b"1,", "line 1: .*found a number"),
            (b"[", b"{},", "line 1: an object has no kind"),
            (b"", b"- a: 1\n", 'line 1: the map that starts with "a" has no kind'),
            (b'{"items": [', b'"' + b"a" * 999 + b'",', "line 1: .*found the text"),
            (b"", b"a: 1\nitems: []\n", "line 20002: .*limit of 10,000 fields"),
        ):
            endless = gzip.compress(item * (MIB // len(item))) * 4096
            self.expect_refusal(gzip.compress(start) + endless, pattern)

    def test_tag_directives(self):
        directives = "".join(f"%TAG !a{i}! b\n" for i in range(10_000))
        self.expect_refusal(directives + "---\n" + YAML, "%TAG directives .* limit of 4 KiB")

    def test_the_entries_of_a_map(self):
        node = k.node("n1", 1, labels={f"l{i}": "" for i in range(10_001)})
        self.expect_refusal(as_list([node]), "labels: has more than the limit of 10000")

    def test_replicas(self):
        def workloads(*counts):
            specs = [{"replicas": count} for count in counts]
            return as_list(
                [k.controller("Deployment", f"w{i}", 1, spec=s) for i, s in enumerate(specs)]
            )

        for count in (1_000_001, 2**31, 2**63, -1):
            self.expect_refusal(workloads(count), "replicas: .* from 0 to 1000000")
        self.expect_refusal(workloads(600_000, 600_000), "1,?000,?000")
        self.expect_refusal(workloads(1), "0 to 1000000", "-f-", "--scale=deploy/w0=1000001")

    def test_the_sum_of_prices(self):
        web = k.controller("Deployment", "web", 1, spec={"replicas": 100_001})
        text = as_list([k.instance_type("dear", 1, 4, 10_000), k.pool(), web])
        self.expect_refusal(text, "limit of 2,000,000,000", "-f-", "--node-fee=10000")

    def test_requests(self):
        self.expect_refusal(as_list([k.pod("p-0", 1, 2**20 + 1)]), "limit of 1Pi")
        pod = k.pod("p-0", 1, 2**20)
        pod["spec"]["containers"] *= 10_000
        self.expect_refusal(as_list([pod]), "limit of 1Pi")
        web = k.controller("Deployment", "web", 1, 2**20, spec={"replicas": 9000})
        self.expect_refusal(as_list([web]), "memory add up to more than the limit of 2Ei")


class Extremes(unittest.TestCase):
    """An overflow ends the sanitizer build with another exit code."""

    def plan(self, items, *flags):
        done = run(*PLAN, "-ojson", "-f-", *flags, stdin=as_list(items))
        self.assertEqual(done.returncode, 0, done.stderr[-2000:])
        return json.loads(done.stdout)

    def test_sums_of_the_largest_requests(self):
        # 2,047 times 1Pi is just within the limit on the sum. Each pod fills a node.
        nodes = [k.node(f"n{i}", 1, 2**20) for i in range(2)]
        web = k.controller("Deployment", "web", 0.1, 2**20, spec={"replicas": 2047})
        self.assertEqual(len(self.plan([*nodes, web])["unplaced"]), 2045)

    def test_sums_of_the_largest_nodes(self):
        nodes = [k.node(f"n{i}", 2**40, 2**33, pods=2**62) for i in range(9000)]
        self.assertEqual(self.plan([*nodes, k.pod("p-0", 1, 2**20)])["unplaced"], [])

    def test_the_highest_prices(self):
        dear = k.instance_type("dear", 1, 4, 10_000)
        flags = ["--node-fee=10000", "--eviction-cost=100", f"--max-evictions={2**63 - 1}"]
        plan = self.plan([dear, k.pool(), *k.pods("p", 50, 1)], *flags)
        self.assertEqual(len([step for step in plan["steps"] if step["op"] == "launch"]), 50)

    def test_the_ends_of_counts_and_times(self):
        most, longest = 2**31 - 1, "2562047h"
        budget = {"nodes": str(most), "schedule": "0 0 31 2 *", "duration": longest}
        disruption = {"consolidateAfter": longest, "budgets": [budget]}
        pool = k.pool(
            template={"expireAfter": longest}, disruption=disruption, limits={"cpu": "8Ei"}
        )
        spread = [k.spread("s", skew=most, minDomains=most)]
        ordinals = {"replicas": 2, "ordinals": {"start": most}}
        items = [
            *FLEET[:-1],
            pool,
            k.node_of("old", FLEET[0], meta={"created": "0001-01-01T00:00:00Z"}),
            k.node_of("new", FLEET[0], meta={"created": "9999-12-31T23:59:59Z"}),
            k.pod("low-0", 1, on="old", priority=-most - 1),
            k.pod("high-0", 1, priority=most),
            k.controller("StatefulSet", "s", 1, spec=ordinals, topologySpreadConstraints=spread),
        ]
        for now in ("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"):
            self.assertEqual(self.plan(items, "--now", now)["unplaced"], [])


class ControlCharacters(unittest.TestCase):
    TEXT = "\033]0;x\007\r\u009b2J\u202e"

    def expect_harmless(self, code, *arguments, stdin=""):
        done = run(*arguments, stdin=stdin)
        self.assertEqual(done.returncode, code, done.stderr)
        self.assertEqual(set(done.stdout + done.stderr) & set("\033\007\r\u009b\u202e"), set())

    def test_in_every_name(self):
        bad = self.TEXT
        offerings = [{"zone": bad, "capacityType": "on-demand", "price": 1}]
        kind = k.instance_type(bad, 4, 16, 1, offerings=offerings)
        items = [
            kind,
            k.pool(bad, labels={bad: bad}),
            k.node_of(bad, kind, zone=bad, in_pool=bad, taints=[k.taint(bad)]),
            k.pod(f"{bad}-0", 1, on=bad, owner=bad),
            k.pod(f"{bad}-1", 1, **{bad: 1}),
            k.pod(f"{bad}-2", 1, nodeSelector={bad: "other"}),
            k.pod(f"{bad}-3", 1, schedulingGates=[{"name": bad}]),
            k.make(bad, bad, bad),
            k.make(bad, "Pod", bad),
        ]
        commands = [[*PLAN, "-o", form] for form in ("text", "wide", "json", "yaml")]
        commands += [["explain", f"node/{bad}"], ["explain", f"pod/default/{bad}-2"]]
        for command in [*commands, ["catalog", "list"]]:
            with self.subTest(command):
                self.expect_harmless(0, *command, "-f-", stdin=as_list(items))

    def test_in_messages(self):
        pod = k.pod(self.TEXT, 1)
        pod["spec"]["containers"][0]["resources"]["requests"] = {self.TEXT: self.TEXT}
        for stdin in (as_list([pod]), json.dumps(self.TEXT), json.dumps({self.TEXT: 1})):
            self.expect_harmless(2, "plan", "-f-", stdin=stdin)
        for arguments in ([self.TEXT], ["plan", f"--{self.TEXT}"], ["plan", "--now", self.TEXT]):
            self.expect_harmless(2, *arguments)

    def test_in_file_names(self):
        with tempfile.TemporaryDirectory() as folder:
            self.expect_harmless(2, "plan", "-f", Path(folder, self.TEXT))
            # The lone surrogate stands for a byte that is not UTF-8.
            Path(folder, f"{self.TEXT}\udc9b.yaml").write_text("not: [a manifest")
            self.expect_harmless(2, "plan", "-f", folder)


if __name__ == "__main__":
    unittest.main()
