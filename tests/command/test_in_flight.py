"""Machines that are on their way, and room that is kept on purpose."""

import unittest

import objects as k
from harness import Plan

TYPES = S, M, L, X = k.linear_types()
GPU_TYPE = k.instance_type("g", 4, 16, 1, gpus=1)
BASE = [*TYPES, GPU_TYPE, k.pool(template={"startupTaints": [k.taint("booting")]})]
NOW, YOUNG, OLD = "2026-06-01T12:00:00Z", "2026-06-01T11:58:00Z", "2026-06-01T11:40:00Z"


def plan_for(items, *flags):
    return Plan(items, "--now", NOW, *flags, refereed=False)


def unready(created):
    node = k.node_of("n", M, meta={"created": created})
    node["spec"]["taints"] = [k.taint("node.kubernetes.io/not-ready")]
    node["status"]["conditions"][0]["status"] = "False"
    return node


def tainted(created):
    return k.node_of("n", M, meta={"created": created}, taints=[k.taint("booting")])


def claim(created, name="n", **status):
    node = k.node_of(name, M)
    labels = {key: value for key, value in node["metadata"]["labels"].items() if key != k.HOST}
    size = {key: node["status"][key] for key in ("capacity", "allocatable")}
    return k.make("karpenter.sh/v1", "NodeClaim", name, labels, None, created, status=size | status)


def machine(created):
    made = claim(created)
    spec = made["status"] | {"labels": made["metadata"]["labels"]}
    return k.make("stowage.dev/v1", "Machine", "n", created=created, spec=spec)


class InFlight(unittest.TestCase):
    def test_a_pod_waits_for_a_young_machine_and_not_for_a_stuck_one(self):
        for coming in (unready, tainted, claim, machine):
            with self.subTest(coming.__name__):
                plan = plan_for([*BASE, coming(YOUNG), k.pod("p-0", 3)])
                self.assertEqual((plan.data["steps"], plan.unplaced), ([], {}))
                self.assertEqual(plan.summary["waiting"], 1)
                self.assertEqual(plan_for([*BASE, coming(OLD), k.pod("p-0", 3)]).launched(), ["m"])

    def test_only_what_does_not_fit_there_is_bought_for(self):
        both = [claim(YOUNG), machine(YOUNG)]
        for items in ([claim(YOUNG)], both, [claim(YOUNG, "c", nodeName="n"), unready(YOUNG)]):
            self.assertEqual(plan_for([*BASE, *items, *k.pods("p", 2, 3)]).launched(), ["m"])

    def test_a_claim_that_has_failed_is_not_waited_for(self):
        failed = claim(YOUNG, conditions=[{"type": "Launched", "status": "False"}])
        self.assertEqual(plan_for([*BASE, failed, k.pod("p-0", 3)]).launched(), ["m"])

    def test_nor_is_a_node_that_has_been_ready(self):
        done = machine(YOUNG) | {"status": {"phase": "Ready", "nodeName": "n"}}
        self.assertEqual(plan_for([*BASE, done, unready(YOUNG), k.pod("p-0", 3)]).launched(), ["m"])

    def test_a_taint_that_will_last_still_counts(self):
        node = unready(YOUNG)
        node["spec"]["taints"].append(k.taint("team"))
        self.assertEqual(plan_for([*BASE, node, k.pod("p-0", 3)]).launched(), ["m"])

    def test_a_csi_drivers_zone_label_is_yet_to_come(self):
        pod = k.pod("p-0", 3, nodeSelector={"topology.ebs.csi.aws.com/zone": "a"})
        for coming in (tainted, claim):
            self.assertEqual(plan_for([*BASE, coming(YOUNG), pod]).summary["waiting"], 1)

    def test_a_device_that_is_yet_to_be_advertised(self):
        for created, launched in ((YOUNG, []), (OLD, ["g"])):
            node = k.node_of("n", GPU_TYPE, meta={"created": created})
            node["status"] |= dict.fromkeys(("capacity", "allocatable"), M["spec"]["capacity"])
            plan = plan_for([*BASE, node, k.pod("p-0", 1, gpus=1)])
            self.assertEqual(plan.launched(), launched)

    def test_a_booting_node_is_not_removed_and_takes_no_running_pod(self):
        plan = plan_for([*BASE, unready(YOUNG), k.node_of("old", M), k.pod("p-0", 3, on="old")])
        self.assertEqual(plan.data["steps"], [])


class Headroom(unittest.TestCase):
    def test_a_real_pod_takes_a_placeholders_room_and_the_placeholder_waits(self):
        items = [*BASE, k.node_of("n", M), k.pod("spare-0", 3, on="n", priority=-10)]
        plan = Plan([*items, k.pod("real-0", 3)])
        self.assertEqual((plan.where["real-0"], plan.launched()), ("n", ["m"]))
        self.assertEqual([step["pod"] for step in plan.steps("preempt")], ["default/spare-0"])

    def test_an_ordinary_pod_is_not_preempted_where_a_node_can_be_bought(self):
        items = [*BASE, k.node_of("n", M), k.pod("low-0", 3, on="n")]
        plan = Plan([*items, k.pod("high-0", 3, priority=100)])
        self.assertEqual((plan.steps("preempt"), plan.launched()), ([], ["m"]))

    def test_a_static_pool_is_brought_up_to_its_replicas(self):
        pool = k.pool(requirements=[k.need(k.TYPE, "In", "m")], replicas=3)
        plan = Plan([*TYPES, pool, k.node_of("n", M), *k.pods("p", 4, 3)])
        self.assertEqual((plan.launched(), len(plan.unplaced)), (["m", "m"], 1))


if __name__ == "__main__":
    unittest.main()
