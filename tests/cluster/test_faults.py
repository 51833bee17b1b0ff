"""Whatever happens to Stowage or to the API server, no node is overfilled or left cordoned, and no
machine is leaked or launched twice."""

import signal
import threading
import time

from chart import EXEC
from live import LiveCase, main
from manifests import LARGE, SMALL, deployment, item, node, pod, pool

# A drain that is cut short leaves its replicas on two nodes, which the next plan is to gather.
ALONE = ("--consolidate", "--lift=replica-spread", "--leader-elect=false", "--kube-qps=0")

# The request after which Stowage is killed, before it hears the reply.
LAUNCH_STAGES = (
    "POST .*/machines",
    "cloud launch",
    "PATCH .*/machines/.*Launched",
    "PATCH /api/v1/nodes/",
    "PATCH .*/machines/.*Ready",
    "POST .*/binding",
)
DRAIN_STAGES = (
    "POST .*/machines",
    "PATCH /api/v1/nodes/.*cordoned",
    "POST .*/eviction",
    "POST .*/binding",
    "PATCH .*/machines/.*Terminating",
    "cloud terminate",
    "DELETE /api/v1/nodes/",
)


class Faults(LiveCase):
    values = EXEC

    def kill_at(self, stage, cloud):
        relay, killed, started = self.relay(), threading.Event(), threading.Event()

        def kill(answer):
            started.wait()
            self.started[-1].kill()
            cloud.behave = lambda _, serve: serve()
            killed.set()
            return answer

        if stage.startswith("cloud"):
            cloud.behave = lambda r, serve: kill(serve()) if r["operation"] in stage else serve()
        else:
            relay.once(f"^{stage}", lambda forward: kill(forward()))
        self.start(*ALONE, via=relay, cloud=cloud, ready=None)
        started.set()
        self.wait(stage, killed.is_set)

    def test_sigkill_at_each_stage_of_a_launch_and_of_a_drain(self):
        cloud, web = self.cloud(), deployment("web", 0)
        # Or else each pod that is alone on a node may need all of its memory.
        web["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"] = "1Gi"
        self.create(pool(), SMALL, LARGE, web)
        for turn, drain_stage in enumerate(DRAIN_STAGES):
            launch_stage = LAUNCH_STAGES[turn % len(LAUNCH_STAGES)]
            with self.subTest(launch=launch_stage, drain=drain_stage):
                self.scale(web, 8)
                self.wait("the pods", lambda: len(self.seen.of("web")) == 8)
                self.kill_at(launch_stage, cloud)
                stowage = self.start(*ALONE, cloud=cloud)
                self.wait_running("web", 8)
                self.wait_fleet("large", cloud=cloud)
                self.assertEqual(len(cloud.started), 2 * turn + 1)
                stowage.stop()

                self.scale(web, 2)
                self.wait("two pods", lambda: len(self.seen.pods) == 2)
                self.kill_at(drain_stage, cloud)
                stowage = self.start(*ALONE, cloud=cloud)
                self.wait_fleet("small", cloud=cloud)
                self.wait_running("web", 2)
                self.assertEqual(len(cloud.started), 2 * turn + 2)
                self.scale(web, 0)
                self.wait_fleet(cloud=cloud)
                stowage.stop()

    def test_the_api_server_restarts_in_a_launch(self):
        cloud, web = self.cloud(), deployment("web", 8)
        cloud.registers = lambda _: False
        self.create(pool(), SMALL, LARGE, web)
        self.wait("the pods", lambda: len(self.seen.of("web")) == 8)
        stowage = self.start("--lease-duration=3s", cloud=cloud)
        (token,) = self.wait("a launch", lambda: cloud.machines)
        self.plane.stop("kube-apiserver")
        try:
            self.wait(
                "it to give the lease up", lambda: stowage.logs("the lease is lost: standing by")
            )
            self.wait("it to be unready", lambda: stowage.get("/readyz")[0] == 503)
        finally:
            self.plane.start_api_server()
        cloud.register(token)
        self.wait("the binds", lambda: len(self.homes("web")) == 8)
        self.wait_fleet("large", cloud=cloud)

    def test_a_standby_takes_over_and_the_frozen_leader_writes_no_more(self):
        cloud, relay = self.cloud(), self.relay()
        self.create(
            pool(), SMALL, LARGE, node("n", cpu=30), *(pod(f"p-{n}", app="p") for n in range(38))
        )
        first = self.start(
            "--lease-duration=3s",
            "--kube-qps=2",
            "--batch-idle=1h",
            "--batch-max=1h",
            via=relay,
            cloud=cloud,
        )
        second = self.start("--lease-duration=3s", cloud=cloud, ready="standing by")
        self.wait("a ready standby", lambda: second.get("/readyz")[0] == 200)
        self.wait("a bind", lambda: self.homes("p"))
        self.assertEqual((first.metrics()["leader"], second.metrics()["leader"]), (1, 0))
        first.process.send_signal(signal.SIGSTOP)
        self.wait("the takeover", lambda: second.logs("leading"))
        thawed = time.monotonic()
        first.process.send_signal(signal.SIGCONT)
        self.wait_running("p", 38)
        self.wait("the old leader to stand by", lambda: first.logs("standing by"))
        self.assertEqual([line for at, line in relay.writes() if at > thawed], [])
        self.assertEqual(list(cloud.started.values()), [1])

        second.stop()
        lease = self.api.get(item("Lease", "stowage", "kube-system"))["spec"]
        self.assertNotEqual(lease["holderIdentity"], second.logs("leading")[0]["identity"])
        self.wait("the lease to pass back", lambda: len(first.logs("leading")) == 2)

    def test_kube_scheduler_fills_the_same_nodes(self):
        self.plane.start_scheduler()
        self.addCleanup(self.plane.stop, "kube-scheduler")
        self.create(
            *(node(f"n{n}", cpu=10) for n in range(4)),
            pod("probe", "0", schedulerName="default-scheduler"),
        )
        self.wait_running("probe", 1)
        self.create(*(pod(f"ours-{n}", app="ours") for n in range(40)))
        self.start("--kube-qps=1")
        # Each of theirs comes between two of ours, into room that we had planned to use.
        for n in range(3):
            self.wait("a bind of ours", lambda n=n: len(self.homes("ours")) > n)
            self.create(pod(f"theirs-{n}", 9, "theirs", schedulerName="default-scheduler"))
            self.wait("a bind of theirs", lambda n=n: len(self.homes("theirs")) > n)
        self.wait("the rest", lambda: len(self.homes("ours")) >= 13)
        self.holds("no more", lambda: len(self.homes("ours")) == 13, 1.5)


if __name__ == "__main__":
    main()
