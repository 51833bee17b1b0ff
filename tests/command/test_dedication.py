"""Nodes that are kept for the pods that ask for their devices."""

import unittest

import objects as k
from harness import Plan, as_list, output_for, run

NVIDIA = ("--dedicate", "nvidia.com/*")
MIG, SHARED, PRODUCT = "nvidia.com/mig-1g.5gb", "nvidia.com/gpu.shared", "nvidia.com/gpu.product"
FPGA = "example.com/fpga"
RECORD = "stowage.dev/dedicated-taints"
TAINT = k.taint(k.GPU)
GPU_TYPE = k.instance_type("g", 8, 32, 1, gpus=2, labels={PRODUCT: "T4"})
BY_PRODUCT = {"key": PRODUCT, "valueFromLabel": PRODUCT}


def dedication(name="gpus", **spec):
    spec = {"resources": ["nvidia.com/*"]} | spec
    return k.make("stowage.dev/v1", "Dedication", name, spec=spec)


def gpu_node(name="g", **more):
    return k.node(name, 8, gpus=2, **more)


def asking(name, resource, count="1", **more):
    made = k.pod(name, 1, **more)
    for field in ("requests", "limits"):
        made["spec"]["containers"][0]["resources"].setdefault(field, {})[resource] = count
    return made


def daemon(name, **spec):
    pod = k.pod(f"{name}-0", 0.1, on="g", owner="DaemonSet", **spec)
    return [k.controller("DaemonSet", name, 0.1, **spec), pod]


def taints(plan, node="g"):
    return plan.after.nodes[node]["spec"].get("taints", [])


def granted(plan):
    return {
        step["pod"].removeprefix("default/"): [(t["key"], t["effect"]) for t in step["tolerations"]]
        for step in plan.steps("tolerate")
    }


def squatters(plan):
    return sorted(entry["pod"].removeprefix("default/") for entry in plan.data["squatters"])


def warnings(plan):
    return "\n".join(plan.data["warnings"])


class Tainting(unittest.TestCase):
    def test_each_resource_earns_its_taint_and_toleration(self):
        for resource, key in ((k.GPU, k.GPU), (MIG, k.GPU), (SHARED, k.GPU), (FPGA, FPGA)):
            with self.subTest(resource):
                node = k.offering(k.node("g", 8), {resource: "2"})
                items = [node, asking("user-0", resource), k.pod("plain-0", 1)]
                plan = Plan(items, *NVIDIA, "--dedicate", FPGA)
                self.assertEqual(taints(plan), [k.taint(key)])
                self.assertEqual(granted(plan), {"user-0": [(key, "NoSchedule")]})
                self.assertEqual(plan.where, {"user-0": "g"})
                self.assertIn("untolerated taint", plan.unplaced["plain-0"])
                again = Plan(plan.after.result(), *NVIDIA, "--dedicate", FPGA)
                self.assertEqual(again.data["steps"], [])

    def test_other_nodes_are_left_alone(self):
        nodes = [k.offering(k.node("a", 8), {k.GPU: "0"}), k.offering(k.node("b", 8), {FPGA: "1"})]
        self.assertEqual(Plan([*nodes, k.node("c", 8)], *NVIDIA).data["steps"], [])

    def test_several_resources_give_one_taint(self):
        plan = Plan([k.offering(gpu_node(), {MIG: "7", SHARED: "4"})], *NVIDIA)
        self.assertEqual(taints(plan), [TAINT])

    def test_a_request_of_0_earns_nothing(self):
        plan = Plan([gpu_node(), asking("none-0", k.GPU, "0")], *NVIDIA)
        self.assertEqual((granted(plan), list(plan.unplaced)), ({}, ["none-0"]))

    def test_a_limit_or_an_init_container_is_enough(self):
        limited = {"name": "c", "resources": {"limits": {k.GPU: "1"}}}
        pods = [k.pod("init-0", 1, initContainers=[limited]), k.pod("limit-0", 1)]
        pods[1]["spec"]["containers"].append(limited)
        self.assertCountEqual(granted(Plan([gpu_node(), *pods], *NVIDIA)), ["init-0", "limit-0"])

    def test_a_pod_that_tolerates_needs_no_step(self):
        plan = Plan([gpu_node(), k.pod("p-0", 1, gpus=1, tolerations=k.tolerate(k.GPU))], *NVIDIA)
        self.assertEqual((granted(plan), plan.where), ({}, {"p-0": "g"}))

    def test_nodes_to_be_launched_are_dedicated_too(self):
        items = [GPU_TYPE, *k.linear_types(), k.pool(), k.pod("user-0", 1, gpus=1)]
        plan = Plan([*items, k.pod("plain-0", 1), dedication(taint=BY_PRODUCT)])
        self.assertEqual(plan.launched(), ["g", "s"])
        self.assertEqual(taints(plan, plan.where["user-0"]), [k.taint(PRODUCT, value="T4")])
        self.assertEqual(taints(plan, plan.where["plain-0"]), [])

    def test_a_pools_own_taint_is_not_added_again(self):
        pool = k.pool(template={"taints": [k.taint(k.GPU, value="true")]})
        plan = Plan([GPU_TYPE, pool, k.pod("user-0", 1, gpus=1)], *NVIDIA)
        self.assertEqual((plan.launched(), plan.steps("update-node")), (["g"], []))

    def test_a_running_pod_that_moves_gets_the_toleration(self):
        nodes = [k.node_of(name, GPU_TYPE) for name in "ab"]
        pods = [k.pod(f"{name}-0", 1, gpus=1, on=name) for name in "ab"]
        plan = Plan([GPU_TYPE, k.pool(), *nodes, *pods], *NVIDIA)
        self.assertEqual((len(plan.removed()), list(granted(plan))), (1, list(plan.where)))

    def test_a_preempted_pod_gets_the_toleration_to_run_elsewhere(self):
        urgent = k.pod("urgent-0", 1, gpus=2, priority=9, nodeSelector={k.HOST: "g"})
        items = [gpu_node(), gpu_node("h"), k.pod("user-0", 1, gpus=1, on="g"), urgent]
        plan = Plan(items, *NVIDIA, "--no-consolidate")
        self.assertEqual(plan.where, {"urgent-0": "g", "user-0": "h"})

    def test_a_rules_resource_and_label_count(self):
        rule = {"extendedResources": {FPGA: "1"}, "labels": {"a.io/model": "x1"}}
        given = dedication(resources=[FPGA], taint={"valueFromLabel": "a.io/model"})
        plan = Plan([k.node("g", 8), k.node_feature("g"), k.feature_rules(rule), given])
        self.assertEqual(taints(plan), [k.taint(FPGA, value="x1")])


class Objects(unittest.TestCase):
    def test_the_selector_picks_nodes_and_offers(self):
        given = dedication(nodeSelector={"matchLabels": {k.ZONE: "a"}})
        plan = Plan([gpu_node(), gpu_node("h", zone="b"), given])
        self.assertEqual((taints(plan), taints(plan, "h")), ([TAINT], []))
        for zone, expected in (("a", [TAINT]), ("b", [])):
            pod = k.pod("p-0", 1, gpus=1, nodeSelector={k.ZONE: zone})
            plan = Plan([GPU_TYPE, k.pool(), pod, given])
            self.assertEqual(taints(plan, plan.where["p-0"]), expected)

    def test_the_value_comes_from_a_label_or_else_is_the_given_one(self):
        nodes = [gpu_node(labels={PRODUCT: "A100"}), gpu_node("h")]
        given = dedication(taint=BY_PRODUCT | {"value": "unknown"})
        plan = Plan([*nodes, *k.pods("p", 2, 1, gpus=2), given])
        self.assertEqual(taints(plan), [k.taint(PRODUCT, value="A100")])
        self.assertEqual(taints(plan, "h"), [k.taint(PRODUCT, value="unknown")])
        self.assertCountEqual(plan.where.values(), "gh")

    def test_prefer_no_schedule_only_steers(self):
        given = dedication(taint={"effect": "PreferNoSchedule"})
        items = [gpu_node(), k.pod("old-0", 1, on="g"), *daemon("net"), k.pod("plain-0", 1), given]
        plan = Plan(items)
        self.assertEqual(taints(plan), [k.taint(k.GPU, "PreferNoSchedule")])
        self.assertEqual((plan.where, squatters(plan)), ({"plain-0": "g"}, []))
        self.assertEqual(Plan([*items, k.node("c", 8)]).where, {"plain-0": "c"})

    def test_no_execute_spares_the_pods_that_ask(self):
        pods = [k.pod("user-0", 1, gpus=1, on="g"), k.pod("plain-0", 1, on="g"), *daemon("net")]
        given = dedication(taint={"effect": "NoExecute"}, exemptDaemonSets=["default/net"])
        plan = Plan([gpu_node(), *pods, given])
        self.assertEqual([e["pod"] for e in plan.data["evictedByTaints"]], ["default/plain-0"])
        self.assertEqual(granted(plan)["user-0"], [(k.GPU, "NoExecute")])

    def test_a_bad_one_is_an_error_that_names_the_place(self):
        for spec, place in (
            ({"resources": []}, "spec: resources must name"),
            ({"resources": [k.GPU, "cpu"]}, "spec.resources[1]"),
            ({"resources": k.GPU}, "spec.resources"),
            ({"resources": ["nvidia.com/gpu,amd.com/gpu"]}, "spec.resources[0]"),
            ({"resources": ["nvidia.com/gpu "]}, "spec.resources[0]"),
            ({"taints": {}}, "spec.taints: there is no such field"),
            ({"taint": {"effect": "Never"}}, "spec.taint.effect"),
            ({"taint": {"key": "a b"}}, "spec.taint.key"),
            ({"taint": {"value": "a b"}}, "spec.taint.value"),
            ({"taint": {"valueFromLabel": "a b"}}, "spec.taint.valueFromLabel"),
            ({"taint": {"effect": "PreferNoSchedule"}, "strict": True}, "spec.strict"),
            ({"exemptDaemonSets": ["net"]}, "spec.exemptDaemonSets[0]"),
            ({"exemptDaemonSets": ["kube-system/*"]}, "spec.exemptDaemonSets[0]"),
            ({"exemptNamespaces": ["a,b"]}, "spec.exemptNamespaces[0]"),
            ({"nodeSelector": {"pool": "ml"}}, "spec.nodeSelector.pool"),
            ({"nodeSelector": {"matchExpressions": [k.need("a", "Near")]}}, "[0].operator"),
        ):
            with self.subTest(spec):
                done = run("plan", "-f", "-", stdin=as_list([gpu_node(), dedication(**spec)]))
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn("Dedication gpus: ", done.stderr)
                self.assertIn(place, done.stderr)

    def test_bad_flags(self):
        for flags, complaint in (
            (("--dedicate", "gpu"), "expected an extended resource"),
            (("--dedicate", "nvidia.com/gpu,amd.com/gpu"), "is not the name of"),
            (("--dedicate-strict",), "need --dedicate"),
        ):
            with self.subTest(flags):
                done = run("plan", "-f", "-", *flags, stdin=as_list([gpu_node()]))
                self.assertEqual(done.returncode, 2)
                self.assertIn(complaint, done.stderr)


class Lifetime(unittest.TestCase):
    GIVEN = dedication(taint=BY_PRODUCT)
    THEIRS = k.taint("example.com/maintenance")

    def setUp(self):
        node = gpu_node(labels={PRODUCT: "T4"}, taints=[self.THEIRS])
        self.node = Plan([node, self.GIVEN]).after.nodes["g"]

    def test_the_record(self):
        self.assertEqual(self.node["metadata"]["annotations"], {RECORD: f"{PRODUCT}=T4:NoSchedule"})

    def test_the_taint_stays_while_the_device_plugin_is_away(self):
        del self.node["metadata"]["labels"][PRODUCT]
        for status in (k.offering(self.node, {k.GPU: "0"})["status"], k.node("g", 8)["status"]):
            self.assertEqual(Plan([self.node | {"status": status}, self.GIVEN]).data["steps"], [])

    def test_the_value_follows_the_label(self):
        self.node["metadata"]["labels"][PRODUCT] = "L4"
        plan = Plan([self.node, self.GIVEN])
        self.assertEqual(taints(plan), [self.THEIRS, k.taint(PRODUCT, value="L4")])

    def test_the_taint_goes_with_its_dedication_and_an_administrators_stays(self):
        elsewhere = dedication(taint=BY_PRODUCT, nodeSelector={"matchLabels": {k.ZONE: "b"}})
        for left in (dedication("other", resources=[FPGA]), elsewhere):
            plan = Plan([self.node, left])
            self.assertEqual(taints(plan), [self.THEIRS])
            self.assertEqual(plan.after.nodes["g"]["metadata"]["annotations"], {})

    def test_a_changed_dedication_swaps_the_taint(self):
        self.assertEqual(taints(Plan([self.node, dedication()])), [self.THEIRS, TAINT])

    def test_a_plan_that_is_told_of_no_dedication_lifts_none(self):
        self.assertEqual(Plan([self.node, k.node_feature("g")]).data["steps"], [])

    def test_an_administrators_taint_with_the_same_key_is_not_adopted(self):
        node = gpu_node(taints=[k.taint(k.GPU, value="present")])
        plan = Plan([node, k.pod("p-0", 1, gpus=1)], *NVIDIA)
        self.assertEqual((plan.steps("update-node"), plan.where), ([], {"p-0": "g"}))

    def test_a_taint_that_a_rule_also_wants_stays_until_neither_does(self):
        rules = [k.node_feature("g"), k.feature_rules({"taints": [TAINT]})]
        node = Plan([gpu_node(), *rules, dedication()]).after.nodes["g"]
        other = dedication(resources=[FPGA])
        self.assertEqual(taints(Plan([node, *rules, other])), [TAINT])
        self.assertEqual(taints(Plan([node, rules[0], dedication()])), [TAINT])
        self.assertEqual(taints(Plan([node, rules[0], other])), [])


class DaemonSets(unittest.TestCase):
    def test_one_that_would_be_repelled_holds_the_taint_back(self):
        for present in (daemon("net"), daemon("net")[1:]):
            plan = Plan([gpu_node(), gpu_node("h"), *present], *NVIDIA)
            self.assertEqual((taints(plan), taints(plan, "h")), ([], [TAINT]))
            self.assertRegex(warnings(plan), "Node g.*would repel DaemonSet default/net")

    def test_each_one_in_the_way_is_named(self):
        items = [gpu_node(), *daemon("net"), *daemon("logs"), GPU_TYPE, k.pool()]
        plan = Plan(items, *NVIDIA)
        for subject in ("Node g", "NodePool default"):
            self.assertRegex(warnings(plan), f"{subject}.*DaemonSets default/net, default/logs:")

    def test_the_template_decides(self):
        template, pod = daemon("net")[0], daemon("net", tolerations=k.tolerate(k.GPU))[1]
        self.assertEqual(taints(Plan([gpu_node(), template, pod], *NVIDIA)), [])

    def test_a_toleration_or_an_exemption_clears_the_way(self):
        for items, flags in (
            (daemon("net", tolerations=k.tolerate(k.GPU)), NVIDIA),
            (daemon("net"), (*NVIDIA, "--dedicate-exempt", "default/net")),
            (daemon("net"), (*NVIDIA, "--dedicate-exempt", "default")),
            ([*daemon("net"), dedication(exemptDaemonSets=["default/net"])], ()),
            ([*daemon("net"), dedication(exemptNamespaces=["default"], strict=True)], ()),
        ):
            with self.subTest(flags=flags, last=items[-1]):
                plan = Plan([gpu_node(), *items], *flags)
                self.assertEqual((taints(plan), warnings(plan), squatters(plan)), ([TAINT], "", []))

    def test_an_exemption_is_for_the_named_one_alone(self):
        for exempt in ("default/ne", "other/net", "other"):
            plan = Plan([gpu_node(), *daemon("net")], *NVIDIA, "--dedicate-exempt", exempt)
            self.assertEqual(taints(plan), [])

    def test_on_nodes_to_be_launched(self):
        items = [GPU_TYPE, k.pool(), k.controller("DaemonSet", "net", 2)]
        items += k.pods("p", 2, 3.5, gpus=1)
        held = Plan(items, *NVIDIA)
        self.assertEqual(held.steps("update-node"), [])
        self.assertIn("would repel DaemonSet default/net", warnings(held))
        # The exempt DaemonSet still takes its two cores, so the pods need a node each.
        exempt = Plan(items, *NVIDIA, "--dedicate-exempt", "default/net")
        self.assertEqual([taints(exempt, n) for n in exempt.launched("node")], [[TAINT]] * 2)


class Squatters(unittest.TestCase):
    RUNNING = (
        k.pod("user-0", 1, gpus=1, on="g"),
        k.pod("plain-0", 1, on="g"),
        k.pod("bare-0", 1, on="g", owner=None),
        k.pod("hardy-0", 1, on="g", tolerations=k.tolerate(k.GPU)),
    )

    def test_strictness_ignores_a_pods_own_toleration(self):
        items = [gpu_node(), k.pod("hardy-0", 1, tolerations=k.tolerate(k.GPU))]
        self.assertEqual(Plan(items, *NVIDIA).where, {"hardy-0": "g"})
        strict = Plan([*items, k.pod("user-0", 1, gpus=1)], *NVIDIA, "--dedicate-strict")
        self.assertEqual(strict.where, {"user-0": "g"})
        self.assertIn("dedicated to pods that ask", strict.unplaced["hardy-0"])
        exempt = dedication(strict=True, exemptNamespaces=["default"])
        self.assertEqual(Plan([*items, exempt]).where, {"hardy-0": "g"})

    def test_an_owner_reference_gets_no_pending_pod_in(self):
        tolerant = {"tolerations": k.tolerate(k.GPU)}
        term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["g"]}]}
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
        pinned = {"affinity": {"nodeAffinity": required}}
        items = [gpu_node(), dedication(strict=True, exemptDaemonSets=["default/exempt"])]
        items += [k.controller("DaemonSet", "net", 0.1, **tolerant)]
        items += [k.controller("DaemonSet", name, 0.1) for name in ("logs", "exempt")]
        for rule, name, owner, spec, gets_in in (
            ("as its DaemonSet makes it", "net", "DaemonSet", tolerant | pinned, True),
            ("not made for one node", "net", "DaemonSet", tolerant, False),
            ("there is no such DaemonSet", "none", "DaemonSet", tolerant | pinned, False),
            ("its DaemonSet is kept out", "logs", "DaemonSet", tolerant | pinned, False),
            ("it is given no toleration", "exempt", "DaemonSet", pinned, False),
            ("a static pod is never pending", "g", "Node", tolerant | pinned, False),
        ):
            with self.subTest(rule):
                plan = Plan([*items, k.pod(f"{name}-0", 0.1, owner=owner, **spec)], refereed=False)
                self.assertEqual(f"{name}-0" in plan.where, gets_in)

    def test_strictness_holds_for_nodes_to_be_launched(self):
        items = [GPU_TYPE, k.pool(), k.pod("hardy-0", 1, tolerations=k.tolerate(k.GPU))]
        self.assertEqual(Plan([*items, dedication(strict=True)]).launched(), [])

    def test_they_are_named_and_stay(self):
        items = [gpu_node(), k.node("c", 8), *self.RUNNING]
        plan = Plan(items, *NVIDIA)
        self.assertEqual((squatters(plan), plan.where), (["bare-0", "plain-0"], {}))
        strict = Plan(items, *NVIDIA, "--dedicate-strict")
        self.assertEqual(squatters(strict), ["bare-0", "hardy-0", "plain-0"])
        self.assertRegex(
            output_for(items, "plan", *NVIDIA),
            r"default/plain-0 +g +nvidia.com/gpu:NoSchedule +stays; see --evict-squatters",
        )

    def test_those_that_may_move_are_moved_off(self):
        items, flags = [gpu_node(), k.node("c", 8), *self.RUNNING], (*NVIDIA, "--evict-squatters")
        self.assertEqual(Plan(items, *flags).where, {"plain-0": "c"})
        strict = Plan(items, *flags, "--dedicate-strict")
        self.assertEqual(strict.where, {"plain-0": "c", "hardy-0": "c"})
        self.assertRegex(output_for(items, "plan", *flags), "default/bare-0 .* cannot move")

    def test_a_node_is_bought_for_them_or_else_they_stay(self):
        items = [gpu_node(), self.RUNNING[0], *k.pods("plain", 3, 1, on="g")]
        flags = (*NVIDIA, "--evict-squatters")
        plan = Plan([*items, *k.linear_types(), k.pool()], *flags)
        self.assertEqual((len(plan.where), plan.cost), (3, 0.2))
        self.assertEqual(Plan(items, *flags).where, {})

    def test_no_later_stage_of_the_search_sends_them_back(self):
        likes = k.prefer_nodes((100, k.need(k.HOST, "In", "g")))
        for count, spec, flags in (
            (6, {}, ()),
            (6, {}, ("--strategy", "spread")),
            (6, {}, ("--no-consolidate",)),
            (4, {"affinity": likes}, ()),
            (4, {"affinity": likes}, ("--preference-cost", "5")),
            (4, {"affinity": k.prefer_pods("podAntiAffinity", "plain")}, ()),
        ):
            with self.subTest(spec=spec, flags=flags):
                items = [
                    gpu_node(),
                    *k.pods("plain", count, 0.5, on="g", **spec),
                    k.pod("new-0", 1),
                ]
                items += [*k.linear_types(), k.pool()]
                plan = Plan(items, *NVIDIA, "--evict-squatters", *flags)
                self.assertEqual(len(plan.steps("move")), count)

    def test_protections_and_the_eviction_limit_hold(self):
        nodes, flags = [gpu_node(), k.node("c", 8)], (*NVIDIA, "--evict-squatters")
        kept = k.pod("kept-0", 1, on="g", meta={"annotations": {k.KEEP: "true"}})
        self.assertEqual(Plan([*nodes, kept], *flags).where, {})
        spec = {"selector": k.selecting("plain"), "maxUnavailable": 0}
        budget = k.make("policy/v1", "PodDisruptionBudget", "b", spec=spec)
        pods = k.pods("plain", 3, 1, on="g")
        self.assertEqual(Plan([*nodes, *pods, budget], *flags).where, {})
        limited = Plan([*nodes, *pods], *flags, "--max-evictions", "2")
        self.assertLessEqual(limited.summary["evictions"], 2)


if __name__ == "__main__":
    unittest.main()
