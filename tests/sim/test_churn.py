"""The controller while pods come and go, with its default flags. A machine takes 40 seconds."""

import unittest

from simulated import SimulatedCase  # isort: split

import manifests
from lifecycle import TYPE, labelled, need
from manifests import (
    LARGE,
    SMALL,
    ZONE,
    budget,
    instance_type,
    item,
    node,
    pod,
    pod_spec,
    pool,
    spread,
)

COST = "controller.kubernetes.io/pod-deletion-cost"
CAPACITY_TYPE = "karpenter.sh/capacity-type"
ARCH = "kubernetes.io/arch"
MARK = "stowage.dev/scales-down-first"


def deployment(*given, **more):
    """With a memory request, as a pod of unknown size is taken to fill its share of its node."""
    made = manifests.deployment(*given, **more)
    made["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"] = "1Gi"
    return made


class Churn(SimulatedCase):
    def begin(self, *objects, types=(LARGE,), flags=("--consolidate",), **pool_spec):
        self.machines = self.cloud()
        self.create(*types, pool(**pool_spec), *objects)
        self.stowage = self.start(*flags, cloud=self.machines)

    def resize(self, app, replicas):
        self.world.event(scale=f"deploy/default/{app}", replicas=replicas)

    def waiting(self, app):
        return [each for each in self.seen.of(app) if not each["spec"].get("nodeName")]

    def step_through(self, app, sizes, seconds):
        """Returns how many pods had no node a second after each step."""
        waited = []
        for size in sizes:
            self.resize(app, size)
            self.advance(1)
            waited.append(len(self.waiting(app)))
            self.advance(seconds - 1)
        return waited

    def metric(self, name):
        return self.stowage.metrics()[name]


class SpareRoom(Churn):
    def test_a_few_steps_buy_none(self):
        self.begin(deployment("web", 32))
        self.wait_running("web", 32)
        self.step_through("web", (40, 48, 56), 90)
        self.advance(600)
        self.assertEqual(len(self.machines.started), 56 // 8)

    def test_steady_growth_finds_room_waiting(self):
        self.begin(deployment("web", 80))
        self.wait_running("web", 80)
        waited = self.step_through("web", range(82, 162, 2), 10)
        self.assertEqual(waited[0], 2)
        self.assertEqual(sum(waited[20:]), 0)
        # Demand grows by about one machine while one starts. A few times that is still modest.
        self.assertLessEqual(len(self.machines.machines), 160 // 8 + 4)

    def test_room_is_kept_for_bursts_that_recur_and_goes_when_they_stop(self):
        self.begin(deployment("web", 64))
        self.wait_running("web", 64)
        waited = self.step_through("web", (72, 64) * 4, 100)
        self.assertEqual(waited[0], 8)
        self.assertGreater(self.metric("spare_room_cost_per_hour"), 0)
        self.assertEqual(self.step_through("web", (72, 64), 100), [0, 0])
        self.assertEqual(len(self.machines.machines), 9)
        self.wait("eight nodes", lambda: len(self.machines.machines) == 8, 1800)
        evicted = len(self.seen.evicted)
        self.holds("nothing moves", lambda: len(self.seen.evicted) == evicted, 900)
        self.assertEqual(self.metric("spare_room_cost_per_hour"), 0)

    def test_pods_that_no_node_can_take_buy_none(self):
        self.begin(deployment("web", 64), deployment("lost", 0, nodeSelector={"no": "such"}))
        self.wait_running("web", 64)
        self.step_through("lost", range(4, 100, 4), 10)
        self.assertEqual(len(self.machines.started), 8)

    def test_small_pods_with_a_host_port_do_not_buy_a_node_each_for_the_margin(self):
        edge = deployment("edge", 2, "500m")
        container = edge["spec"]["template"]["spec"]["containers"][0]
        container["ports"] = [{"containerPort": 80, "hostPort": 80}]
        self.begin(deployment("web", 40, "8"), edge)
        self.advance(1800)
        for _ in range(6):
            self.step_through("edge", (6, 2), 30)
            self.assertLessEqual(len(self.machines.machines), 40 + 6 + 1)

    def test_it_is_bought_at_the_best_price(self):
        offered = instance_type("large", 8, 0.4)
        offered["spec"]["offerings"].append({"zone": "a", "price": 0.3, "capacityType": "spot"})
        either = {"key": CAPACITY_TYPE, "operator": "In", "values": ["spot", "on-demand"]}
        self.begin(
            deployment("web", 100, "8"),
            deployment("noise", 4, "2"),
            types=(offered,),
            requirements=[either],
        )
        self.advance(100)
        self.step_through("noise", (8, 4) * 10, 10)
        self.step_through("web", (120,), 60)
        bought = {each["metadata"]["labels"][CAPACITY_TYPE] for each in self.seen.nodes.values()}
        self.assertEqual(bought, {"spot"})

    def buffer(self, replicas):
        target = {"apiGroup": "apps", "kind": "Deployment", "name": "web"}
        return {
            "apiVersion": "autoscaling.x-k8s.io/v1beta1",
            "kind": "CapacityBuffer",
            "metadata": {"name": "more", "namespace": "default"},
            "spec": {"scalableRef": target, "replicas": replicas},
        }

    def test_a_buffer_is_bought_kept_refilled_and_given_up(self):
        self.begin(deployment("web", 8))
        self.world.event(apply=self.buffer(16))
        self.wait("three nodes", lambda: len(self.seen.nodes) == 3)
        self.holds("they stay", lambda: len(self.machines.started) == len(self.seen.nodes), 900)
        self.assertEqual(self.metric('spare_room_pods{state="kept"}'), 16)
        self.assertEqual(self.step_through("web", (24,), 100), [0])
        self.assertEqual(len(self.seen.nodes), 5)
        self.world.event(apply=self.buffer(0))
        self.wait("three nodes again", lambda: len(self.machines.machines) == 3)

    def test_a_buffer_gives_its_part_of_a_limit_to_a_real_pod(self):
        self.begin(
            deployment("web", 8, nodeSelector={ZONE: "a"}),
            types=(instance_type("large", 8, 0.4, zones="ab"),),
            limits={"cpu": "16"},
        )
        self.wait_running("web", 8)
        self.world.event(apply=self.buffer(8))
        self.advance(600)
        self.assertEqual(len(self.machines.machines), 2)
        self.create(deployment("real", 1, nodeSelector={ZONE: "b"}))
        self.wait_running("real", 1)

    def test_a_buffer_stays_while_a_pod_waits_for_the_limit_of_another_pool(self):
        apart = {"nodeSelector": {"karpenter.sh/nodepool": "apart"}}
        self.begin(
            deployment("web", 8, nodeSelector={"karpenter.sh/nodepool": "default"}),
            pool("apart", limits={"cpu": "8"}),
            deployment("train", 2, "6", **apart),
        )
        self.world.event(apply=self.buffer(16))
        self.advance(900)
        self.assertEqual(len(self.waiting("train")), 1)
        self.assertEqual(self.metric('spare_room_pods{state="kept"}'), 16)

    def test_nodes_that_are_of_no_use_to_a_buffer_are_not_bought_on_and_on(self):
        self.begin(deployment("web", 8))
        self.wait_running("web", 8)
        self.fault("node-tainted")
        self.world.event(apply=self.buffer(8))
        self.advance(1200)
        self.assertTrue(self.stowage.logs("launches are paused"))
        self.assertLessEqual(len(self.machines.started), 1 + 3)


class Rollouts(Churn):
    def test_no_node_is_bought_for_a_surge_that_frees_its_own_room(self):
        self.begin(deployment("web", 32))
        self.wait_running("web", 32)
        self.advance(60)
        before = {each["metadata"]["uid"] for each in self.seen.of("web")}
        self.world.event(rollout="deploy/default/web")
        self.wait(
            "new pods", lambda: not before & {p["metadata"]["uid"] for p in self.seen.of("web")}
        )
        self.assertEqual(len(self.machines.started), 4)

    def test_one_that_cannot_go_on_without_room_gets_a_node_at_once(self):
        self.begin(deployment("web", 2, "4"))
        self.wait_running("web", 2)
        self.advance(60)
        self.world.event(rollout="deploy/default/web")
        self.wait("a launch", lambda: len(self.machines.started) == 2, 3)


class ScaleDown(Churn):
    def churn(self, *objects):
        self.begin(deployment("web", 64), deployment("noise", 4), *objects)
        self.wait_running("web", 64)
        self.step_through("noise", (6, 4) * 5, 10)

    def marked(self, app):
        pods = self.seen.of(app)
        return [each for each in pods if MARK in (each["metadata"].get("annotations") or {})]

    def test_it_falls_on_some_nodes_and_the_marks_go_with_the_churn(self):
        self.churn()
        marked = self.marked("web")
        self.assertTrue(marked)
        self.assertEqual({each["metadata"]["annotations"][COST] for each in marked}, {"-1"})
        others = {p["metadata"]["uid"] for p in self.seen.of("web") if p not in marked}
        self.step_through("web", (64 - len(marked) // 2,), 5)
        self.assertLessEqual(others, {each["metadata"]["uid"] for each in self.seen.of("web")})
        self.wait("no marks", lambda: not self.marked("web"), 1800)
        for each in self.seen.of("web"):
            self.assertNotIn(COST, each["metadata"].get("annotations") or {})

    def test_a_workload_with_its_own_costs_or_a_spread_is_left_alone(self):
        self.churn(
            deployment("own", 24, annotations={COST: "0"}),
            deployment("even", 24, **spread("even")),
        )
        self.assertTrue(self.marked("web"))
        self.assertEqual(self.marked("own") + self.marked("even"), [])

    def test_a_cost_that_the_application_writes_stays(self):
        self.churn()
        chosen = self.marked("web")[0]
        self.api.patch(chosen, {"metadata": {"annotations": {COST: "-1000"}}})
        self.wait("no marks", lambda: not self.marked("web"), 120)
        self.assertEqual(self.api.get(chosen)["metadata"]["annotations"][COST], "-1000")


class Consolidation(Churn):
    def test_it_goes_on_although_the_cluster_is_never_quiet(self):
        self.begin(deployment("web", 96), deployment("noise", 4, "100m"))
        self.wait_running("web", 96)
        self.step_through("noise", (5, 4) * 30, 5)
        self.resize("web", 48)
        self.step_through("noise", (5, 4) * 12, 5)
        self.assertLessEqual(len(self.machines.machines), 8)
        self.assertEqual(self.metric('actions_total{outcome="called_off"}'), 0)

    def test_a_new_node_is_not_drained_for_four_minutes(self):
        self.begin(deployment("web", 8), types=(SMALL, LARGE))
        self.wait_running("web", 8)
        self.resize("web", 2)
        self.holds("no launch", lambda: len(self.machines.started) == 1, 180)
        self.wait_fleet("small")
        self.assertEqual(self.metric('drain_evictions_total{cause="underutilized"}'), 2)
        self.assertEqual(self.metric("node_lifetime_seconds_count"), 1)
        self.assertGreater(self.metric("node_lifetime_seconds_sum"), 240)

    def test_an_action_moves_a_pod_that_arrives_on_its_node(self):
        self.begin(deployment("web", 8), types=(SMALL, LARGE))
        self.wait_running("web", 8)
        self.step_through("web", (2,), 5)
        self.resize("web", 1)
        self.wait("the replacement", lambda: len(self.machines.started) == 2)
        self.create(deployment("late", 2, "100m"))
        self.wait("binds at once", lambda: len(self.homes("late")) == 2, 1)
        self.wait_fleet("small")
        self.wait_running("late", 2)
        self.assertEqual(self.metric('actions_total{outcome="called_off"}'), 0)

    def test_a_stalled_drain_holds_up_no_other(self):
        self.begin(deployment("web", 8), budget("web", maxUnavailable=1), types=(SMALL, LARGE))
        self.wait_running("web", 8)
        self.create(deployment("other", 8))
        self.wait_running("other", 8)
        self.advance(300)
        self.fault("pod-never-ready", "default/web-")
        self.resize("web", 2)
        self.wait("an eviction", lambda: self.seen.evicted)
        self.resize("other", 0)
        self.wait("the empty node's end", lambda: self.node_types().count("large") == 1, 60)

    def test_the_bill_adds_up(self):
        self.begin(deployment("web", 16))
        self.wait_running("web", 16)
        self.advance(60)
        before = self.metric("cost_total"), self.metric("lower_bound_total")
        self.advance(1800)
        self.assertAlmostEqual(self.metric("cost_total") - before[0], self.machines.cost / 2, 2)
        self.assertAlmostEqual(
            self.metric("lower_bound_total") - before[1], self.machines.cost / 2, 2
        )


class Replacing(Churn):
    """Six pods of one CPU are on a dear node. A node that stays has room for four of them, and a
    new one is to take the others."""

    def setUp(self):
        super().setUp()
        sizes = (("dear", 6, 4), ("kept", 8, 5), ("small", 4, 0.2), ("tiny", "900m", 0.01))
        dear, kept, small, tiny = (
            labelled(instance_type(*each), {ARCH: "amd64"}) for each in sizes
        )
        self.begin(
            deployment("web", 6),
            budget("web", maxUnavailable=1),
            types=(dear,),
            requirements=[need(ARCH, "In", "amd64")],
        )
        self.wait_running("web", 6)
        (self.old,) = set(self.homes("web"))
        protected = {"karpenter.sh/do-not-disrupt": "true"}
        self.create(kept, deployment("kept", 1, 4, protected, nodeSelector={TYPE: "kept"}))
        self.wait_running("kept", 1)
        (self.kept,) = self.homes("kept")
        self.create(tiny, deployment("noise", 2, "100m", protected, nodeSelector={TYPE: "tiny"}))
        self.steps = 0
        self.churn_until(lambda: self.steps == 240)
        self.create(small)

    def churn_until(self, look):
        for _ in range(600):
            self.steps += 1
            self.step_through("noise", (2 + self.steps // 5 % 2,), 1)
            if look():
                return
        self.fail("it does not come to that" + self.tails())

    def fleet(self):
        return sorted(each for each in self.node_types() if each != "tiny")

    def take_the_room_that_is_left(self):
        self.churn_until(lambda: self.kept in self.homes("web"))
        self.create(pod("intruder", 4 - self.homes("web").count(self.kept), nodeName=self.kept))

    def test_pods_whose_room_is_ready_move_during_the_launch(self):
        self.churn_until(lambda: self.homes("web").count(self.kept) == 2)
        self.assertEqual(self.fleet(), ["dear", "kept"])
        self.assertEqual(self.seen.most_cordoned, 0)
        self.churn_until(lambda: self.old not in self.seen.nodes)
        self.assertEqual(self.fleet(), ["kept", "small"])
        self.assertEqual(len(self.seen.evicted), 6)

    def test_none_moves_for_a_launch_that_the_cloud_refuses(self):
        self.fault("shortage")
        self.churn_until(lambda: self.stowage.logs("an action is called off"))
        self.assertEqual(self.seen.evicted, {})

    def test_a_node_is_launched_for_pods_that_lose_their_room(self):
        self.take_the_room_that_is_left()
        self.churn_until(lambda: self.old not in self.seen.nodes)
        self.assertEqual(self.fleet(), ["kept", "small", "small"])
        self.assertEqual(self.metric('actions_total{outcome="called_off"}'), 0)
        self.assertEqual(len(self.seen.evicted), 6)

    def test_a_pod_that_loses_its_room_keeps_its_architecture(self):
        arm = node("arm", 8)
        arm["metadata"]["labels"][ARCH] = "arm64"
        self.take_the_room_that_is_left()
        self.create(arm)
        self.churn_until(lambda: self.old not in self.seen.nodes)
        self.wait_running("web", 6)
        self.assertNotIn("arm", self.homes("web"))


class MakingRoom(Churn):
    def leave_gaps(self, flags=("--consolidate",), **spec):
        """Two nodes of eight cores, each with two to spare."""
        self.begin(deployment("a", 3, "2", **spec), pod("filler-a", "2"), flags=flags)
        self.wait_running("a", 3)
        self.create(deployment("b", 3, "2", **spec), pod("filler-b", "2"))
        self.wait_running("b", 3)
        for name in ("filler-a", "filler-b"):
            self.api.delete(pod(name))
        self.advance(30)

    def test_one_move_saves_a_launch(self):
        self.leave_gaps()
        self.create(deployment("big", 1, "4"))
        self.wait("its bind", lambda: self.homes("big"), 10)
        self.advance(60)
        self.assertEqual((len(self.machines.started), len(self.seen.evicted)), (2, 1))
        self.assertEqual(self.metric('drain_evictions_total{cause="room"}'), 1)

    def assert_a_launch_instead(self):
        self.create(deployment("big", 1, "4"))
        self.wait_running("big", 1)
        self.assertEqual((len(self.machines.started), len(self.seen.evicted)), (3, 0))

    def test_nothing_moves_without_consolidate(self):
        self.leave_gaps(flags=())
        self.assert_a_launch_instead()

    def test_nothing_moves_when_calm_is_favoured(self):
        self.leave_gaps(flags=("--consolidate", "--favour=calm"))
        self.assert_a_launch_instead()

    def test_a_pod_that_may_stop_slowly_is_not_moved(self):
        self.leave_gaps(terminationGracePeriodSeconds=1800)
        self.assert_a_launch_instead()

    def test_a_pod_of_higher_priority_is_not_moved(self):
        self.create(item("PriorityClass", "high", value=1000))
        self.leave_gaps(priorityClassName="high")
        self.assert_a_launch_instead()

    def add_daemon_set(self):
        labels = {"app": "logs"}
        spec = pod_spec("300m", schedulerName="default-scheduler")
        template = {"metadata": {"labels": labels}, "spec": spec}
        selector = {"matchLabels": labels}
        self.create(
            item("DaemonSet", "logs", "default", spec={"selector": selector, "template": template})
        )

    def test_room_for_a_late_daemon_set_is_made_within_the_pools_budget(self):
        self.begin(*(deployment(f"web-{i}", 4, "2") for i in range(6)), nodes="1")
        self.advance(600)
        self.add_daemon_set()
        self.wait("an eviction", lambda: self.seen.evicted)
        self.advance(2)
        self.assertEqual(len(self.seen.evicted), 1)
        self.wait("every node", lambda: len(self.homes("logs")) == len(self.seen.nodes))

    def test_a_late_daemon_set_gets_room_on_every_node_within_budgets(self):
        self.begin(deployment("web", 24), budget("web", maxUnavailable=1))
        self.wait_running("web", 24)
        self.add_daemon_set()
        self.wait("every node", lambda: len(self.homes("logs")) == len(self.seen.nodes) == 4, 300)
        self.wait_running("web", 24)
        self.assertEqual(len(self.seen.evicted), 3)


if __name__ == "__main__":
    unittest.main()
