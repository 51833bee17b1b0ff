"""`stowage run --provider`: what it buys, and what it does when the provider lets it down."""

import json
import os
import subprocess
import sys
import threading
import time

from live import LiveCase, main
from manifests import LARGE, SMALL, ZONE, deployment, instance_type, item, node, pod, pool, spread
from programs import ROOT, STOWAGE

SIMULATED = ("--provider=simulated", "--simulated-delay=100ms")
TAINT = {"key": "team", "value": "ml", "effect": "NoSchedule"}


class Provisioner(LiveCase):
    values = {"provider.name": "simulated"}

    def test_buys_the_cheapest_fleet_with_room_for_daemons(self):
        # With the agent, a large node holds 7 pods for 0.40, and a small one 1 for 0.12.
        self.create(
            pool(), SMALL, LARGE, deployment("agent", 0, kind="DaemonSet"), deployment("web", 8)
        )
        self.wait("the pods", lambda: len(self.seen.of("web")) == 8)
        stowage = self.start(*SIMULATED)
        self.wait_running("web", 8)
        self.wait_running("agent", 2)
        self.wait_fleet("large", "small")
        self.wait("the cost", lambda: stowage.metrics()["cost_per_hour"] == 0.52)

    def test_it_takes_over_what_a_release_has_stored(self):
        """A ready Machine with its Node, and one in flight, as 0.1.0 wrote them."""
        lines = (ROOT / "tests/cluster/stored/0.1.0.jsonl").read_text().splitlines()
        ready, coming, host = map(json.loads, lines)
        cloud = self.cloud()
        cloud.machines = {each["metadata"]["name"]: each["spec"] for each in (ready, coming)}
        self.create(pool(metadata={"labels": {"team": "ml"}}), SMALL, host)
        for machine in (ready, coming):
            self.api.request("POST", "/apis/stowage.dev/v1/machines", machine)
        self.create(pod("first", 2, app="p"), pod("second", 2, app="p"))
        self.start("--consolidate", cloud=cloud)
        self.wait("a pod on the ready one", lambda: self.homes("p"))
        cloud.register(coming["metadata"]["name"])
        self.wait_running("p", 2)
        self.wait_fleet("small", "small", cloud=cloud)
        self.assertEqual((cloud.started, self.seen.most_cordoned), ({}, 0))

    def test_a_node_in_flight_is_capacity_until_it_is_initialized(self):
        cloud, starting = self.cloud(), {"key": "example.com/starting", "effect": "NoSchedule"}
        template = {"labels": {"team": "ml"}, "annotations": {"note": 'a "b"'}}
        self.create(pool(metadata=template, taints=[TAINT], startupTaints=[starting]))
        self.create(instance_type("gpu", 8, 1, **{"nvidia.com/gpu": "2"}))
        cloud.registers = lambda _: False
        self.start(cloud=cloud)
        for name in ("first", "second"):
            self.create(pod(name, app="job", gpus=1, tolerations=[{"operator": "Exists"}]))
            self.assertIn("Waiting for machine default-", self.wait_reason(name, "AwaitingNode"))
        (token,) = self.wait("a launch", lambda: cloud.machines)
        cloud.register(token, allocatable={"cpu": "8", "pods": "110"})
        host = item("Node", f"host-{token}")
        self.wait("the pool's taint", lambda: TAINT in self.api.get(host)["spec"]["taints"])
        self.holds("a startup taint keeps pods off", lambda: not self.homes("job"), 0.5)
        self.api.patch(host, {"spec": {"taints": [TAINT]}})
        self.holds("so do missing GPUs", lambda: not self.homes("job"), 0.5)
        self.api.patch(host, {"status": {"allocatable": {"nvidia.com/gpu": "2"}}}, "/status")
        self.wait_running("job", 2)
        self.wait_fleet("gpu", cloud=cloud)
        metadata = self.api.get(host)["metadata"]
        self.assertEqual(
            (metadata["labels"]["team"], metadata["annotations"]["note"]), ("ml", 'a "b"')
        )

    def test_a_node_does_not_wait_for_an_accelerator_that_nobody_asks_for(self):
        cloud = self.cloud()
        cloud.registers = lambda _: False
        devices = {"nvidia.com/gpu": "1", "xilinx.com/fpga": "1"}
        self.create(pool(), instance_type("both", 2, 1, **devices), pod("p", gpus=1))
        self.start(cloud=cloud)
        (token,) = self.wait("a launch", lambda: cloud.machines)
        cloud.register(token, allocatable={"cpu": "2", "pods": "9", "nvidia.com/gpu": "1"})
        self.wait_running("p", 1)

    def test_many_sold_out_types_do_not_hide_a_dearer_one(self):
        self.create(pool(), LARGE, pod("p"))
        self.create(*(instance_type(f"gone-{i}", 2, 0.1 + i / 100) for i in range(8)))
        self.start(*SIMULATED, "--simulated-shortage=gone-*", "--shun-time=2s")
        self.wait_running("p", 1)
        self.wait_fleet("large")

    def test_prune_waits_for_a_launch_in_flight_and_lifts_its_dedication(self):
        cloud, dedicated = self.cloud(), {"key": "nvidia.com/gpu", "effect": "NoSchedule"}
        cloud.registers = lambda _: False
        job = pod("job", gpus=1, tolerations=[{"operator": "Exists"}])
        self.create(
            pool(taints=[TAINT]), instance_type("gpu", 8, 1, **{"nvidia.com/gpu": "1"}), job
        )
        stowage = self.start("--dedicate=nvidia.com/*", cloud=cloud)
        self.wait(
            "a launch", lambda: [m for m in self.api.list("Machine") if "providerID" in m["status"]]
        )
        stowage.stop()
        ((token, spec),) = cloud.machines.items()
        self.assertIn(dedicated | {"value": ""}, spec["taints"])
        command = [STOWAGE, "prune", f"--kubeconfig={self.plane.kubeconfig}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as pruner:
            said = pruner.stdout.readline()
            cloud.register(token, startupTaints=spec["taints"])
            pruner.stdout.read()
        self.assertEqual(
            (said, pruner.returncode), (f"waiting for the node of Machine {token}\n", 0)
        )
        self.assertEqual(self.api.get(item("Node", f"host-{token}"))["spec"]["taints"], [TAINT])

    def test_limits_hold_and_the_pod_is_told(self):
        self.create(pool(limits={"cpu": "3"}), SMALL, LARGE, pod("a", 2))
        self.start(*SIMULATED)
        self.wait_running("a", 1)
        self.create(pod("b", 2))
        self.assertIn("limit of 3 cpu", self.wait_reason("b", "NoNodeToLaunch"))
        self.wait_fleet("small")

    def test_a_sold_out_offering_is_shunned_for_a_while(self):
        self.create(pool(), SMALL, LARGE, pod("p"))
        stowage = self.start(*SIMULATED, "--simulated-shortage=sm*/a", "--shun-time=3s")
        self.wait_running("p", 1)
        self.wait_fleet("large")
        self.assertEqual(len(stowage.logs("a launch failed")), 1)
        self.wait("the shunning to end", lambda: not stowage.metrics()["shunned_offerings"])

    def test_a_spread_counts_an_empty_zone_only_while_nodes_can_be_launched_there(self):
        self.create(
            pool(), instance_type("large", 8, 0.4, "abc"), deployment("web", 4, **spread("web"))
        )
        self.start(*SIMULATED, "--simulated-shortage=*/c")
        self.wait_running("web", 4)
        zones = sorted(
            self.seen.nodes[name]["metadata"]["labels"][ZONE] for name in self.homes("web")
        )
        self.assertEqual(zones, list("aabb"))

    def test_buys_for_other_schedulers_only_when_told(self):
        stuck = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
        self.create(
            pool(),
            SMALL,
            pod("theirs", schedulerName="other") | {"status": {"conditions": [stuck]}},
        )
        first = self.start(*SIMULATED)
        self.holds("no launch", lambda: not first.logs("launching"))
        first.stop()
        second = self.start(*SIMULATED, "--sole-autoscaler")
        self.wait_fleet("small")
        self.holds(
            "one launch, no bind",
            lambda: len(second.logs("launching")) == 1 and not self.seen.binds,
        )

    def test_a_pod_preempts_only_when_no_node_can_be_launched(self):
        self.create(item("PriorityClass", "high", value=100), pool(limits={"cpu": "2"}), SMALL)
        self.create(node("old", cpu=2), pod("victim", 2, nodeName="old"))
        self.start(*SIMULATED)
        self.create(pod("first", 2, priorityClassName="high"))
        self.wait_running("first", 1)
        self.assertEqual(self.homes("victim"), ["old"])
        self.create(pod("second", 2, priorityClassName="high"))
        self.wait_running("second", 1)
        self.assertEqual((self.homes("second"), self.homes("victim")), (["old"], []))

    def test_a_provider_that_fails_after_launching_leaks_nothing(self):
        cloud = self.cloud()
        cloud.registers = lambda spec: spec["instanceType"] == "large"
        cloud.behave = lambda request, serve: (serve(), "quota exceeded")[
            request["operation"] == "launch" and request["machine"]["instanceType"] == "small"
        ]
        self.create(pool(), SMALL, LARGE, pod("p"))
        stowage = self.start(cloud=cloud)
        self.wait_running("p", 1)
        self.wait_fleet("large", cloud=cloud)
        self.assertIn("quota exceeded", stowage.logs("a launch failed")[0]["error"])

    def test_a_provider_that_hangs_is_asked_again_with_the_same_token(self):
        cloud, first, over = self.cloud(), threading.Lock(), threading.Event()
        self.addCleanup(over.set)

        def behave(request, serve):
            return (
                (over.wait(60) and "too late")
                if request["operation"] == "launch" and first.acquire(False)
                else serve()
            )

        cloud.behave = behave
        self.create(pool(), SMALL, node("old", cpu=1), pod("big", 2))
        self.start("--provider-timeout=1s", cloud=cloud)
        self.wait("the call", first.locked)
        self.create(pod("lone"))
        self.wait_running("lone", 1)
        self.wait_running("big", 1)
        launches = [r["token"] for r in cloud.requests if r["operation"] == "launch"]
        self.assertEqual((len(launches), len(set(launches))), (2, 1))

    def test_a_machine_that_comes_after_it_was_given_up_is_terminated(self):
        cloud, late = self.cloud(), []

        def behave(request, serve):
            is_small = (
                request["operation"] == "launch" and request["machine"]["instanceType"] == "small"
            )
            return (late.append(serve) or "no answer") if is_small else serve()

        cloud.behave = behave
        self.create(pool(), SMALL, LARGE, pod("p"))
        self.start("--launch-timeout=8s", cloud=cloud)
        self.wait_running("p", 1)
        late[0]()
        self.wait(
            "its node to go", lambda: sum(cloud.started.values()) == 2 and len(cloud.machines) == 1
        )
        self.wait_fleet("large", cloud=cloud)

    def test_a_machine_that_never_registers_is_cleaned_up(self):
        cloud = self.cloud()
        cloud.registers = lambda spec: spec["instanceType"] == "large"
        self.create(pool(), SMALL, LARGE, pod("p"))
        stowage = self.start("--launch-timeout=2s", cloud=cloud)
        self.wait_running("p", 1)
        self.wait_fleet("large", cloud=cloud)
        self.assertEqual(stowage.logs("a launch failed")[0]["error"], "its node never registered")

    def test_a_node_that_never_initializes_is_kept_for_the_pods_that_it_has(self):
        cloud = self.cloud()
        self.create(pool(startupTaints=[TAINT]), SMALL, pod("p"))
        stowage = self.start("--launch-timeout=3s", cloud=cloud)
        (name,) = self.wait("its node", lambda: list(self.seen.nodes))
        self.create(pod("theirs", schedulerName="other", nodeName=name))
        self.wait("the timeout", lambda: stowage.logs("a launch failed"))
        self.wait_fleet("small", cloud=cloud)

    def test_a_pod_waits_for_the_plugins_of_the_node_that_was_bought_for_it(self):
        cloud, wanting = self.cloud(), pod("p")
        wanting["spec"]["containers"][0]["resources"]["limits"] = {"example.com/nic": "1"}
        cloud.registers = lambda _: False
        self.create(pool(), instance_type("fast", 2, 1, **{"example.com/nic": "1"}), wanting)
        self.start(cloud=cloud)
        (token,) = self.wait("a launch", lambda: cloud.machines)
        cloud.register(token, allocatable={"cpu": "2", "pods": "9"})
        self.wait_fleet("fast", cloud=cloud)
        self.holds("no second launch", lambda: len(cloud.started) == 1)
        self.api.patch(
            item("Node", f"host-{token}"),
            {"status": {"allocatable": {"example.com/nic": "1"}}},
            "/status",
        )
        self.wait_running("p", 1)

    def test_a_node_that_is_smaller_than_listed_is_not_bought_again(self):
        cloud = self.cloud()
        cloud.registers = lambda spec: spec["instanceType"] == "large"
        self.create(pool(nodes="0"), SMALL, LARGE, pod("p", 2))
        self.start(cloud=cloud)
        cloud.register(
            *self.wait("a launch", lambda: cloud.machines),
            allocatable={"cpu": "1900m", "pods": "9"},
        )
        self.wait_running("p", 1)
        self.wait_fleet("large", "small", cloud=cloud)

    def test_nothing_goes_on_doubtful_evidence_and_orphans_are_found(self):
        cloud = self.cloud()
        self.create(pool(), SMALL, pod("p"))
        self.start("--launch-timeout=2s", cloud=cloud)
        self.wait_running("p", 1)
        self.wait_fleet("small", cloud=cloud)
        for answer in ({"machines": []}, {"oops": True}, "down"):
            cloud.behave = lambda request, serve, answer=answer: (
                answer if request["operation"] == "list" else serve()
            )
            self.holds(
                "the node stays",
                lambda: self.seen.nodes and cloud.machines,
                1.6 if answer == {"machines": []} else 0.6,
            )
        cloud.behave = lambda request, serve: serve()
        self.api.delete_all("Machine")
        cloud.machines["default-stray"] = {}
        self.wait_fleet("small", cloud=cloud)
        self.assertEqual(self.homes("p"), list(self.seen.nodes))

    def test_the_example_provider_with_pools_from_a_file(self):
        folder, kubectl = (
            self.plane.folder,
            [sys.executable, "-c", "import sys; open(sys.argv[1], 'w').write(sys.stdin.read())"],
        )
        host = {
            "instanceType": "small",
            "zone": "a",
            "start": [*kubectl, str(folder / "on")],
            "stop": [*kubectl, str(folder / "off")],
        }
        (folder / "inventory.json").write_text(json.dumps({"rack-1": host}))
        (folder / "pools.json").write_text(json.dumps({"kind": "List", "items": [pool(), SMALL]}))
        environment = os.environ | {
            "STOWAGE_INVENTORY": str(folder / "inventory.json"),
            "KUBECONFIG": str(self.kubeconfig),
        }
        program = ROOT / "examples/provider/inventory.py"
        self.create(pod("a", 2))
        self.start(
            "--provider=exec",
            "--provider-command",
            program,
            "-f",
            folder / "pools.json",
            "--consolidate",
            environment=environment,
        )
        self.wait("the power to go on", (folder / "on").exists)
        self.create(node("rack-1", cpu=2))
        self.wait_running("a", 1)
        self.create(pod("b", 2))
        self.wait_reason("b", "NoNodeToLaunch")
        self.api.delete_all("Pod", "default")
        self.wait_fleet()
        self.assertEqual(json.loads((folder / "off").read_text())["instanceType"], "small")

    def test_a_dry_run_tells_all_and_writes_nothing(self):
        relay = self.relay()
        self.create(pool(), SMALL, node("n", cpu=1), pod("fits"), pod("big", 2), pod("huge", 99))
        stowage = self.start(*SIMULATED, "--consolidate", "--dry-run", via=relay)
        self.wait("its plans", lambda: stowage.logs("would bind") and stowage.logs("would launch"))
        time.sleep(0.5)
        stowage.stop()
        self.assertEqual(
            [(e["pod"], e["node"]) for e in stowage.logs("would bind")], [("default/fits", "n")]
        )
        self.assertEqual((len(stowage.logs("would launch")), relay.writes()), (1, []))


if __name__ == "__main__":
    main()
