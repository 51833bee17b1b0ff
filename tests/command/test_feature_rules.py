"""NodeFeatureRules, by Node Feature Discovery's semantics, and the record of what they set."""

import unittest

import objects as k
from harness import Plan, as_list, output_for, run

PREFIX, RECORD = "feature.node.kubernetes.io/", "nfd.node.kubernetes.io/"
MACHINE = k.node_feature(
    flags={"cpu.cpuid": ["AVX512F", "AVX", "AVX2"], "kernel.loadedmodule": ["e1000e"]},
    attributes={
        "cpu.cpuid": {"AVX10_VERSION": "1"},
        "kernel.version": {"major": "6", "minor": "3", "full": "6.3.13-linuxkit"},
        "local.label": {"gpu.intel.com/tiles": "4"},
    },
    instances={
        "pci.device": [
            {"vendor": "8086", "class": "0200", "sriov_totalvfs": "8"},
            {"vendor": "10de", "class": "0302"},
        ],
        "usb.device": [],
    },
)


def op(name, *values, **more):
    return {"op": name, "value": list(values), **more}


def version(name, *values):
    return op(name, *values, type="version")


def term(feature, names=None, **expressions):
    by_name = {"matchName": names} if names else {}
    by_value = {"matchExpressions": expressions} if expressions or not names else {}
    return {"feature": feature, **by_name, **by_value}


def all_of(*terms):
    return {"matchFeatures": list(terms)}


def any_of(*terms):
    return {"matchAny": [all_of(each) for each in terms]}


YES, NO = term("cpu.cpuid", AVX=op("Exists")), term("cpu.cpuid", SVE=op("Exists"))
BROKEN = term("kernel.version", full=op("Gt", "1"))


class Outcome:
    """The node `n` after a plan. A second plan must find nothing more to change."""

    def __init__(self, *rules, node=None, sources=(MACHINE,), more=()):
        self.plan = Plan([node or k.node("n", 4), *sources, k.feature_rules(*rules), *more])
        assert not Plan(self.plan.after.result()).steps("update-node"), "not settled"
        self.node = self.plan.after.nodes["n"]
        self.warnings = "\n".join(self.plan.data["warnings"])
        self.taints = self.node["spec"].get("taints", [])
        self.annotations = self.node["metadata"]["annotations"]
        self.labels = {
            key.removeprefix(PREFIX): value
            for key, value in self.node["metadata"]["labels"].items()
            if key not in (k.HOST, k.ZONE)
        }
        self.resources = {r: n for r, n in self.node["status"]["capacity"].items() if "/" in r}


class RuleTest(unittest.TestCase):
    def check(self, matchers, expected, source=MACHINE):
        """`expected` is whether the rule fires, or a part of its error."""
        with self.subTest(matchers=matchers, expected=expected):
            got = Outcome(matchers | {"labels": {"hit": "true"}}, sources=[source])
            self.assertEqual("hit" in got.labels, expected is True)
            if isinstance(expected, str):
                self.assertIn(expected, got.warnings)
            else:
                self.assertEqual(got.warnings, "")


class Operators(RuleTest):
    def check_values(self, *rows):
        for expression, results in rows:
            for value, expected in results.items():
                source = k.node_feature(attributes={"a.b": {} if value is None else {"x": value}})
                self.check(all_of(term("a.b", x=expression)), expected, source)

    def test_presence_and_text(self):
        self.check_values(
            (op("Exists"), {"": True, None: False}),
            (op("DoesNotExist"), {"": False, None: True}),
            (op("In", "a", "b"), {"b": True, "B": False, "ab": False, None: False}),
            (op("NotIn", "a", "b"), {"b": False, "c": True, "": True, None: False}),
            (op("InRegexp", "^z", r"b\d"), {"ab1c": True, "z": True, "az": False, None: False}),
            (op("InRegexp", "(?i)^[[:alpha:]]+$"), {"Ab": True, "A1": False}),
            (op("IsTrue"), {"true": True, "True": False, "1": False, None: False}),
            (op("IsFalse"), {"false": True, "": False, None: False}),
            (op("In", "1.0", type="version"), {"1.0": True, "1.0.0": False}),
            (op(""), {"a": True, None: True}),
        )

    def test_integers(self):
        self.check_values(
            (op("Gt", "9"), {"10": True, "9": False, "+010": True, None: False}),
            (op("Ge", "9"), {"9": True, "8": False, None: False}),
            (op("Lt", "-1"), {"-2": True, "-1": False, None: False}),
            (op("Le", "9"), {"9": True, "10": False, None: False}),
            (op("GtLt", "1", "3"), {"1": False, "2": True, "3": False, None: False}),
            (op("GeLe", "1", "3"), {"0": False, "1": True, "3": True, "4": False, None: False}),
        )

    def test_versions(self):
        self.check_values(
            (version("Gt", "5.9"), {"5.15": True, "5.9.0": False, "v6": True, None: False}),
            (version("Ge", "5.15.0"), {"5.15.0-91-generic": True, "5.14.99": False}),
            (version("Lt", "5.15.0"), {"5.15.0-rc1": False, "5.4.0+build": True}),
            (version("Le", "5.15.0-rc1"), {"5.15.0": True, "5.15.1": False}),
            (version("GtLt", "5", "6"), {"5.0.0": False, "5.0.1": True, "6.0": False}),
            (version("GeLe", "6", "6"), {"6.0.0": True, "6.0.1": False}),
            (version("GeLe", "7", "5"), {"6": False}),
        )

    def test_errors(self):
        self.check_values(
            (op("Gt", "1"), dict.fromkeys(("1.5", "", "0x10", "9" * 20), "not a whole number")),
            (op("Gt", "x"), {"1": '"x" is not a whole number', None: False}),
            (op("GeLe", "2", "2"), {"2": "not below the upper bound"}),
            (op("GtLt", "3", "1"), {"2": "not below the upper bound"}),
            (version("Gt", "1"), dict.fromkeys(("5.1.0-1.el9.x86_64", "", "1."), "not a version")),
            (op("InRegexp", "a", "(?=a)"), {"a": "not a regular expression", None: False}),
            (op("In"), {"a": "at least one value", None: False}),
            (op("Lt", "1", "2"), {"0": "exactly one value", None: False}),
            (op("GeLe", "1"), {"1": "exactly two values"}),
            (op("IsTrue", "true"), {"true": "no value", None: False}),
            (op("Exists", "a"), {"a": "no value", None: "no value"}),
        )


class Matching(RuleTest):
    def check_terms(self, *rows):
        for given, expected in rows:
            self.check(all_of(given), expected)

    def test_all_and_any(self):
        for matchers, expected in (
            ({}, True),
            (all_of(YES, YES), True),
            (all_of(YES, NO), False),
            (any_of(NO, YES), True),
            (any_of(NO, NO), False),
            (any_of(YES) | all_of(YES), True),
            (any_of(YES) | all_of(NO), False),
            (any_of(NO) | all_of(YES), False),
            (any_of(BROKEN, YES), "not a whole number"),
            ({"matchAny": [all_of(YES, NO)]}, False),
        ):
            self.check(matchers, expected)

    def test_features_and_flags(self):
        self.check_terms(
            (term("CPU.cpuID", AVX=op("Exists")), True),
            (term("cpu.cpuid", avx=op("Exists")), False),
            (term("no.such", x=op("DoesNotExist")), False),
            (term("cpu.cpuid"), True),
            (term("kernel.loadedmodule", e1000e=op("NotIn", "x")), False),
            (term("kernel.loadedmodule", e1000e=op("In", "")), False),
            (term("cpu.cpuid", AVX=op("Exists"), AVX10_VERSION=op("Ge", "1")), True),
            (term("cpu.cpuid", AVX=op("DoesNotExist")), False),
            (term("cpu.cpuid", AVX10_VERSION=op("DoesNotExist")), False),
            (term("cpu.cpuid", SVE=op("DoesNotExist")), True),
        )

    def test_one_instance_must_meet_a_whole_term(self):
        nvidia, network = {"vendor": op("In", "10de")}, {"class": op("In", "0200")}
        self.check(all_of(term("pci.device", **nvidia), term("pci.device", **network)), True)
        self.check_terms(
            (term("pci.device", **nvidia, **network), False),
            (term("pci.device", **nvidia, sriov_totalvfs=op("DoesNotExist")), True),
            (term("usb.device", vendor=op("DoesNotExist")), False),
            (term("usb.device"), False),
            (term("pci.device", vendor=op("Gt", "1")), '"10de" is not a whole number'),
        )

    def test_match_name(self):
        self.check_terms(
            (term("cpu.cpuid", op("InRegexp", "^AVX512")), True),
            (term("cpu.cpuid", op("In", "AVX10_VERSION")), True),
            (term("kernel.version", op("In", "6")), False),
            (term("pci.device", op("In", "sriov_totalvfs"), vendor=op("In", "10de")), True),
            (term("cpu.cpuid", op("In", "AVX"), SVE=op("Exists")), False),
            (term("cpu.cpuid", op("In", "SVE"), AVX=op("Exists")), False),
            (term("cpu.cpuid", op("Gt", "1")), "matchName"),
        )

    def test_sources_merge_with_the_agents_namespace_first_and_then_by_name(self):
        def source(name, namespace):
            tag = f"{name}-{namespace}"
            return k.node_feature(
                "n",
                name,
                namespace,
                {"direct": tag},
                flags={"a.f": [tag]},
                attributes={"a.a": {"x": tag}},
                instances={"a.i": [{"x": tag}]},
            )

        sources = [source("b", "y"), source("z", "nfd"), source("b", "x"), source("a", "z")]
        sources += [source("n", "nfd"), k.node_feature("other", labels={"stray": "true"})]
        template = "flags={{len .a.f}}\norder={{range .a.i}}{{.x}}.{{end}}end"
        rule = all_of(term("a.f", op("Exists")), term("a.i"))
        got = Outcome(
            rule | {"labelsTemplate": template, "labels": {"x": "@a.a.x"}}, sources=sources
        )
        order = "n-nfd.z-nfd.a-z.b-x.b-y.end"
        self.assertEqual(got.labels, {"direct": "b-y", "x": "b-y", "flags": "5", "order": order})


class Input(RuleTest):
    def test_only_trusted_namespaces_describe_nodes(self):
        choice, security = "stowage.dev/node-features", "pod-security.kubernetes.io/enforce"
        for name, labels, is_trusted in (
            ("shop", {}, False),
            ("shop", {security: "baseline"}, False),
            ("shop", {security: "privileged"}, True),
            ("shop", {choice: "true"}, True),
            ("node-feature-discovery", {}, True),
            ("node-feature-discovery", {choice: "false"}, False),
        ):
            with self.subTest(name=name, labels=labels):
                source = k.node_feature("n", "x", name, {"direct": "1"}, flags={"a.b": ["c"]})
                got = Outcome(
                    all_of(term("a.b", c=op("Exists"))) | {"labels": {"ruled": "1"}},
                    sources=[MACHINE, source],
                    more=[k.make("v1", "Namespace", name, labels)],
                )
                self.assertEqual(sorted(got.labels), ["direct", "ruled"] * is_trusted)
                self.assertEqual(f"{choice}=true" in got.warnings, not is_trusted)

    def test_a_whole_kernel_configuration_is_read(self):
        source = k.node_feature(attributes={"kernel.config": {f"O{i}": "y" for i in range(12000)}})
        self.check(all_of(term("kernel.config", O11999=op("In", "y"))), True, source)

    def test_the_last_of_two_equal_keys_counts(self):
        source = k.node_feature(attributes={"a.b": {"w": "0", "x": "1", "y": "2", "again": "3"}})
        items = [k.node("n", 4), source, k.feature_rules({"labels": {"a.io/x": "@a.b.x"}})]
        text = as_list(items).replace('"again"', '"x"')
        self.assertIn("label a.io/x=3", run("plan", "-o", "wide", "-f", "-", stdin=text).stdout)

    def test_a_bad_node_feature_is_an_error_that_names_the_place(self):
        for elements, complaint in (
            ({"x": ["1"]}, "elements.x: expected"),
            (dict.fromkeys(map(str, range(30001)), ""), "elements: has more than the limit"),
        ):
            source = k.node_feature(attributes={"a.b": elements})
            done = run("plan", "-f", "-", stdin=as_list([source]))
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, f"NodeFeature nfd/n: .*{complaint}")


class OrderAndValues(unittest.TestCase):
    def test_later_rules_win_and_objects_go_by_name(self):
        def rule(value):
            return {"labels": {"x": value}, "taints": [k.taint("a.io/t", value=value)]}

        got = Outcome(
            rule("first"),
            rule("last"),
            sources=[k.node_feature(labels={"x": "direct"})],
            more=[k.feature_rules(rule("early"), name="a")],
        )
        self.assertEqual(got.labels, {"x": "last"})
        self.assertEqual(got.taints, [k.taint("a.io/t", value="last")])

    def test_back_references(self):
        def seeing(label, **expressions):
            return all_of(term("rule.matched", **expressions)) | {"labels": {label: "true"}}

        first = k.feature_rules(
            all_of(BROKEN),
            seeing("unknown-yet", x=op("DoesNotExist")),
            seeing("known-now", x=op("DoesNotExist")),
            seeing("backwards", v=op("Exists")),
            {
                "labels": {"l": "@kernel.version.major", "both": "l"},
                "vars": {"v": "2", "both": "v"},
            },
            all_of(NO) | {"vars": {"unmatched": "1"}},
            all_of(YES) | {"varsTemplate": "made={{len .cpu.cpuid}}"},
            name="a",
        )
        got = Outcome(
            seeing("var", v=op("Gt", "1"), both=op("In", "v"), made=op("In", "1")),
            seeing("unresolved", l=op("In", "@kernel.version.major")),
            seeing("prefixed", **{PREFIX + "l": op("Exists")}),
            seeing("never", unmatched=op("Exists")),
            more=[first],
        )
        seen = dict.fromkeys(("known-now", "var", "unresolved"), "true")
        self.assertEqual(got.labels, seen | {"l": "6", "both": "l"})

    def test_at_values_are_resolved_last_and_only_in_labels_and_resources(self):
        labels = {"dots": "@local.label.gpu.intel.com/tiles", "late": "@rule.matched.v"}
        lost = {"a": "@kernel.version.no", "b": "@cpu.cpuid.AVX", "c": "@pci.device.vendor"}
        got = Outcome(
            {
                "labels": labels | lost | {"d": "@", "e": "@kernel.version"},
                "extendedResources": {"a.io/r": "@kernel.version.major", "a.io/no": "@a.b.c"},
                "annotations": {"note": "@kernel.version.major"},
            },
            {"vars": {"v": "7"}},
        )
        self.assertEqual(got.labels, {"dots": "4", "late": "7"})
        self.assertEqual(got.resources, {"a.io/r": "6"})
        self.assertEqual(got.annotations[PREFIX + "note"], "@kernel.version.major")
        self.assertIn("no attribute @kernel.version.no", got.warnings)


class Templates(unittest.TestCase):
    MATCHERS = all_of(
        term("pci.device"),
        term("cpu.cpuid", op("InRegexp", r"^AVX\d*F?$")),
        term("kernel.version", minor=op("Exists"), major=op("Exists")),
        term("kernel.version", op("In", "full")),
    )

    def expand(self, template, **more):
        return Outcome(self.MATCHERS | {"labelsTemplate": template} | more)

    def test_the_subset(self):
        for template, expected in {
            "{{range .cpu.cpuid}}{{.Name}}{{end}}": "AVXAVX2AVX512F",
            "{{ range .kernel.version }}{{ .Value | substr 0 1 }}{{ end }}": "636",
            "{{range $i, $d := .pci.device}}{{$i}}.{{$d.class}}{{end}}": "0.02001.0302",
            "{{ (index .pci.device 1).vendor }}": "10de",
            "{{ (first .pci.device).vendor }}-{{ (.pci.device | last).vendor }}": "8086-10de",
            '{{ range .pci.device }}{{ index . "sriov_totalvfs" }}{{ end }}': "8",
            "{{ if gt (len .pci.device) 1 }}many{{ else }}one{{ end }}": "many",
            '{{if lt 2 1}}a{{else if eq "x" "y" "x"}}b{{else}}c{{end}}': "b",
            '{{ and (ge 1 1) (le 1 1) (ne "a" "b") (not 0) }}{{ or "" "z" .no }}': "truez",
            '{{ " Ab " | trim | lower }}{{ substr 1 -1 `abc` }}': "abbc",
            '{{ printf "%s-%d-%v" "a" 1 true }}': "a-1-true",
            "{{$n := 0}}{{range .pci.device}}{{$n = len $.cpu.cpuid}}{{end}}{{$n}}": "3",
            "{{ with first .pci.device }}{{ .class }}{{ end }}": "0200",
            "a \n {{- /* nothing */ -}} \n b {{- 1 -}} c": "ab1c",
        }.items():
            with self.subTest(template):
                got = self.expand("x=" + template)
                self.assertEqual((got.labels, got.warnings), ({"x": expected}, ""))

    def test_anything_else_is_a_named_error_that_discards_the_rule(self):
        for template, complaint in {
            'x={{ upper "a" }}': '"upper" is not supported',
            'x={{ env "HOME" }}': '"env" is not supported',
            '{{ define "a" }}{{ end }}': '"define" is not supported',
            "{{ range .pci.device }}{{ break }}{{ end }}": '"break" is not supported',
            "x={{ 1.5 }}": '"1.5 }}" is not supported',
            'x={{ printf "%05d" 1 }}': "printf supports only",
            "{{ range 3 }}{{ end }}": "range is supported only",
            "x={{ .usb.device }}": "no .usb in what matched",
            "{{ range .pci.device }}x={{ .sriov_totalvfs }}{{ end }}": "no .sriov_totalvfs",
            "{{ range .cpu.cpuid }}x={{ .Value }}{{ end }}": "no .Value",
            "x={{ .pci.device }}": "can be printed",
            "x={{ $y }}": "no variable $y",
            "x={{ index .pci.device 2 }}": "out of range",
            'x={{ gt "2" 1 }}': "gt does not take",
            "x={{ len }}": "wrong number of arguments",
            "{{ if 1 }}x=1": "has no {{end}}",
            "x=1{{ end }}": "belongs to nothing",
            "x={{ 1": "has no }}",
            "x=1\nbare": '"bare" has no =',
            "x={{" + "(" * 99 + "1" + ")" * 99 + "}}": "nested too deeply",
            "{{range $.cpu.cpuid}}" * 20 + "{{end}}" * 20: "too many steps",
            "x=1" + " " * 65536: "longer than 64 KiB",
        }.items():
            with self.subTest(template[:60]):
                got = self.expand(template, labels={"static": "true"})
                self.assertEqual(got.labels, {})
                self.assertIn('rule "r0" is skipped: labelsTemplate: ', got.warnings)
                self.assertIn(complaint, got.warnings)

    def test_lines_are_trimmed_and_static_labels_win(self):
        got = self.expand("  a=1 \r\n\n b=\nc=1\nc=2\nd=made", labels={"d": "static"})
        self.assertEqual(got.labels, {"a": "1", "b": "", "c": "2", "d": "static"})

    def test_it_runs_for_each_matcher_on_what_that_matched(self):
        template = {"labelsTemplate": "{{range .cpu.cpuid}}{{.Name}}=1\nlast={{.Name}}\n{{end}}"}
        choices = any_of(term("cpu.cpuid", AVX2=op("Exists")), NO, YES)
        both = choices | all_of(term("cpu.cpuid", AVX512F=op("Exists")))
        found = {"AVX2": "1", "AVX": "1"}
        self.assertEqual(Outcome(template | choices).labels, found | {"last": "AVX"})
        self.assertEqual(
            Outcome(template | both).labels, found | {"AVX512F": "1", "last": "AVX512F"}
        )
        self.assertEqual(Outcome({"labelsTemplate": "x=1"}).labels, {})


class Output(unittest.TestCase):
    def test_domains(self):
        """Each row tells whether a label, an annotation or resource, and a taint may have it."""
        for key, allowed in {
            "bare": (True, True, False),
            "nvidia.com/x": (True, True, True),
            "k8s.io/x": (True, True, True),
            "notkubernetes.io/x": (True, True, True),
            PREFIX + "x": (True, True, True),
            f"sub.{PREFIX}x": (True, True, True),
            "sub.profile.node.kubernetes.io/x": (True, False, False),
            "karpenter.sh/nodepool": (False, True, True),
            "stowage.dev/machine": (False, False, False),
            "kubernetes.io/x": (False, False, False),
            "node-role.kubernetes.io/x": (False, False, False),
            f"my{PREFIX}x": (False, False, False),
            "a.io/no spaces": (False, False, False),
            "a.io/b/c": (False, False, False),
        }.items():
            with self.subTest(key):
                rule = {field: {key: "1"} for field in ("annotations", "extendedResources")}
                rule["labels"] = {key: "1", "sound": "1"}
                got = Outcome(rule | {"taints": [k.taint(key)]})
                full = key if "/" in key else PREFIX + key
                labels = got.node["metadata"]["labels"]
                self.assertEqual(
                    (full in labels, full in got.annotations, bool(got.taints)), allowed
                )
                self.assertEqual(full in got.resources, allowed[1])
                self.assertEqual("is left out" in got.warnings, not all(allowed))
                self.assertIn("sound", got.labels)

    def test_label_domains_can_be_denied_and_allowed(self):
        policy = k.feature_rules()
        policy["metadata"]["name"] = "policy"
        policy["metadata"]["annotations"] = {
            "stowage.dev/deny-label-ns": "a.io, *.b.io",
            "stowage.dev/extra-label-ns": "ok.b.io,node-role.kubernetes.io,stowage.dev",
        }
        allowed = ["b.io/x", "node-role.kubernetes.io/x", "ok.b.io/x", "sub.a.io/x"]
        labels = dict.fromkeys([*allowed, "a.io/x", "sub.b.io/x", "stowage.dev/x"], "1")
        by_rule = Outcome({"labels": labels}, more=[policy])
        direct = Outcome(sources=[k.node_feature(labels=labels)], more=[policy])
        self.assertEqual((sorted(by_rule.labels), sorted(direct.labels)), (allowed, allowed))
        policy["metadata"]["annotations"]["stowage.dev/deny-label-ns"] = "a.io b.io"
        done = run("plan", "-f-", stdin=as_list([policy]))
        self.assertEqual(done.returncode, 2)
        self.assertIn("is not a domain", " ".join(done.stderr.split()))

    def test_a_bad_value_drops_only_its_item(self):
        got = Outcome(
            {
                "labels": {"a": "no spaces", "b": "x" * 64, "ok": "x" * 63},
                "annotations": {"a": "x" * 1025, "ok": "x " * 512},
                "extendedResources": {"a": "many", "b": "-1", "c": "500m", "ok": "2Mi"},
                "taints": [
                    k.taint("a.io/a", "Never"),
                    {"key": "a.io/b"},
                    k.taint("a.io/c", value="@a.b.c"),
                    k.taint("a.io/ok"),
                ],
            }
        )
        self.assertEqual((list(got.labels), got.resources), (["ok"], {PREFIX + "ok": "2Mi"}))
        self.assertEqual(got.annotations[RECORD + "feature-annotations"], "ok")
        self.assertEqual(got.taints, [k.taint("a.io/ok")])
        self.assertEqual(got.warnings.count("is left out"), 9)

    def test_a_prefixed_key_beats_a_bare_one(self):
        self.assertEqual(Outcome({"labels": {PREFIX + "x": "1", "x": "2"}}).labels, {"x": "1"})

    def test_a_faulty_rule_is_named_and_harms_no_other(self):
        for faulty, complaint in (
            (all_of(BROKEN), 'NodeFeatureRule rules: rule "r1" is skipped: kernel.version: full'),
            (all_of(term("a.b", x=op("Near"))), "rules[1].matchFeatures[0].matchExpressions.x.op"),
            (all_of(term("a.b", x=["short"])), "expected a map"),
            (all_of(term("a.b", x=op("Gt", "1", type="float"))), "x.type"),
            (all_of({"matchName": op("Exists")}), "feature"),
            ({"matchFeature": [NO]}, "rules[1].matchFeature: there is no such field"),
            ({"matchAny": [NO]}, "there is no such field"),
            ({"taints": [k.taint("a.io/t") | {"val": "x"}]}, "val: there is no such field"),
            ({"vars": ["x"]}, "rules[1].vars"),
        ):
            with self.subTest(complaint):
                output = {"labels": {"b": "1"}, "taints": [k.taint("a.io/t")]}
                got = Outcome({"labels": {"a": "1"}}, output | faulty, {"labels": {"c": "1"}})
                self.assertEqual((got.labels, got.taints), ({"a": "1", "c": "1"}, []))
                self.assertIn(complaint, got.warnings)

    def test_placement_sees_the_changes(self):
        picky = k.pod("picky-0", 1, nodeSelector={PREFIX + "fast": "true"})
        picky["spec"]["containers"][0]["resources"]["requests"]["a.io/r"] = "1"
        for effect, placed in (("NoSchedule", 1), ("NoExecute", 1), ("PreferNoSchedule", 2)):
            with self.subTest(effect):
                picky["spec"]["tolerations"] = k.tolerate("a.io/t")
                rule = {"labels": {"fast": "true"}, "extendedResources": {"a.io/r": "1"}}
                rule["taints"] = [k.taint("a.io/t", effect)]
                got = Outcome(rule, more=[picky, k.pod("plain-0", 1)])
                self.assertEqual(got.taints, rule["taints"])
                self.assertEqual((got.plan.where["picky-0"], len(got.plan.where)), ("n", placed))

    def test_the_plan_warns_of_pods_that_no_execute_evicts(self):
        rule = {"taints": [k.taint("a.io/t", "NoExecute", "v")]}
        running = [
            k.pod("plain-0", 1, on="n"),
            k.pod("agent-0", 1, on="n", owner="DaemonSet"),
            k.pod("hardy-0", 1, on="n", tolerations=k.tolerate("a.io/t")),
        ]
        got = Outcome(rule, more=running)
        self.assertCountEqual(
            got.plan.data["evictedByTaints"],
            [
                {"pod": f"default/{name}-0", "node": "n", "taint": "a.io/t=v:NoExecute"}
                for name in ("plain", "agent")
            ],
        )
        self.assertIn("would be evicted by the new taint a.io/t=v:NoExecute", got.warnings)
        text = output_for([k.node("n", 4), MACHINE, k.feature_rules(rule), *running], "plan")
        self.assertRegex(text, r"default/plain-0 +n +a.io/t=v:NoExecute +evicted by the taint")


def everything(value):
    maps = {field: {"z": value, "a.io/x": value} for field in ("labels", "annotations")}
    taints = [k.taint("b.io/t", value=value), k.taint("a.io/t", "PreferNoSchedule")]
    return maps | {"extendedResources": {"z": value, "a.io/x": value}, "taints": taints}


def set_by_hand(value):
    given = {PREFIX + "z": value, "a.io/x": value}
    taints = everything(value)["taints"]
    node = k.node("n", 4, labels=given, meta={"annotations": given}, taints=taints)
    return k.offering(node, given)


class Bookkeeping(unittest.TestCase):
    def test_the_records(self):
        annotations = Outcome(everything("1")).annotations
        self.assertEqual(
            {key.removeprefix(RECORD): v for key, v in annotations.items() if RECORD in key},
            dict.fromkeys(
                ("feature-labels", "feature-annotations", "extended-resources"), "a.io/x,z"
            )
            | {"taints": "b.io/t=1:NoSchedule,a.io/t:PreferNoSchedule"},
        )

    def test_recorded_items_follow_their_rule(self):
        for before, after in (("1", "2"), ("1", "0"), ("0", "1")):
            with self.subTest(before=before, after=after):
                got = Outcome(everything(after), node=Outcome(everything(before)).node)
                fresh = Outcome(everything(after))
                self.assertCountEqual(got.taints, fresh.taints)
                self.assertEqual(got.node | {"spec": {}}, fresh.node | {"spec": {}})

    def test_recorded_items_go_with_their_rule_or_feature(self):
        for value in "10":
            for rules in ([], [all_of(NO) | everything(value)]):
                with self.subTest(value=value, rules=rules):
                    got = Outcome(*rules, node=Outcome(everything(value)).node)
                    self.assertEqual(got.node, k.node("n", 4, taints=[]))

    def test_foreign_items_are_neither_touched_nor_adopted(self):
        for theirs, ours in (("1", "1"), ("1", "2"), ("0", "2")):
            with self.subTest(theirs=theirs, ours=ours):
                got = Outcome(everything(ours), node=set_by_hand(theirs))
                self.assertEqual(got.plan.steps("update-node"), [])
                self.assertEqual("someone else has set a.io/x" in got.warnings, theirs != ours)

    def test_a_foreign_taint_with_our_key_and_another_effect_stays(self):
        theirs = [k.taint("b.io/t", "NoExecute")]
        marked = Outcome(everything("1"), node=k.node("n", 4, taints=theirs))
        self.assertEqual(len(marked.taints), 3)
        self.assertEqual(Outcome(node=marked.node).taints, theirs)

    def test_nothing_goes_without_word_from_the_node(self):
        marked = Outcome(everything("1")).node
        for sources in ([], [k.node_feature("other")]):
            got = Outcome({"labels": {"new": "1"}}, node=marked, sources=sources)
            self.assertEqual(got.plan.steps("update-node"), [])
            self.assertEqual("no NodeFeatures" in got.warnings, not sources)

    def test_a_third_party_does_not_stand_in_for_a_missing_agent(self):
        marked = Outcome(everything("1")).node
        marked["metadata"]["annotations"]["stowage.dev/features"] = "agent"
        got = Outcome(node=marked, sources=[k.node_feature("n", "vendor")])
        self.assertEqual(got.plan.steps("update-node"), [])


if __name__ == "__main__":
    unittest.main()
