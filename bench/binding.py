"""Runs kube-scheduler and then Stowage on one control plane, on the same pending pods."""

import argparse
import statistics
import threading
import time
from pathlib import Path

import rig
import workloads
from workloads import Object


class Binds:
    """When each pod was first seen with a node."""

    def __init__(self, plane: rig.ControlPlane) -> None:
        self.times: dict[str, float] = {}
        self.news = threading.Event()
        self.watch = rig.Watch(plane, "Pod", self.note)

    def note(self, _: str, pod: Object) -> None:
        if pod["spec"].get("nodeName"):
            self.times.setdefault(pod["metadata"]["name"], time.monotonic())
            self.news.set()

    def wait(self, count: int) -> None:
        """Until there are that many, or none has come for ten seconds."""
        self.news.wait(120)
        while len(self.times) < count and self.news.wait(10):
            self.news.clear()
            time.sleep(0.05)


def lone_latency(plane: rig.ControlPlane, binds: Binds, scheduler: str) -> float:
    """The median milliseconds from sending a pod to seeing it bound."""
    latencies = []
    for pod in workloads.replicas_of("lone", 101, workloads.container_spec(10, 16)):
        time.sleep(0.1)
        binds.news.clear()
        start = time.monotonic()
        plane.api.create(rig.scheduled_by(scheduler, pod))
        while pod["metadata"]["name"] not in binds.times:
            binds.news.wait(0.1)
        latencies.append(binds.times[pod["metadata"]["name"]] - start)
    return 1000 * statistics.median(latencies)


def count_events(plane: rig.ControlPlane) -> int:
    return len(plane.api.list("Event", fieldSelector="reason=Scheduled"))


def measure(plane: rig.ControlPlane, pods: list[Object], scheduler: str) -> dict[str, float]:
    rig.create_all(plane, (rig.scheduled_by(scheduler, pod) for pod in pods))
    binds = Binds(plane)
    time.sleep(3)
    started = time.monotonic()
    if scheduler == "stowage":
        stowage = rig.start_stowage(plane, "--leader-elect=false")
        pid = stowage.process.pid
    else:
        plane.start_scheduler()
        pid = plane.pid_of("kube-scheduler")
    binds.wait(len(pods))
    times = sorted(binds.times.values())
    events = -1
    while events != (events := count_events(plane)):
        time.sleep(2)
    cpu, _, memory = rig.usage(pid)
    figures = {
        "pods bound": len(times),
        "seconds, from its start": times[-1] - started,
        "binds a second, from its start": len(times) / (times[-1] - started),
        "binds a second, first to last": len(times) / (times[-1] - times[0]),
        "Scheduled events": events,
        "CPU seconds, with the events": cpu,
        "peak MiB": memory,
        "lone pod, median ms": lone_latency(plane, binds, scheduler),
    }
    if scheduler == "stowage":
        stowage.stop()
    else:
        plane.stop("kube-scheduler")
    binds.watch.stop()
    for kind in ("Pod", "Event"):
        rig.for_each(plane, plane.api.list(kind, "default"), lambda api, item: api.delete(item))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1500)
    parser.add_argument("--pods", type=int, default=5000)
    parser.add_argument(
        "--workload", type=Path, help="a JSON List of nodes and pods, to use instead"
    )
    options = parser.parse_args()
    items = (
        workloads.read(options.workload)
        if options.workload
        else list(workloads.batch(options.nodes, options.pods, 1))
    )
    pods = [item for item in items if item["kind"] == "Pod"]
    with rig.control_plane() as plane:
        rig.create_all(plane, (item for item in items if item["kind"] == "Node"))
        theirs, ours = (measure(plane, pods, name) for name in ("default-scheduler", "stowage"))
    print(f"{'':32}{'kube-scheduler':>15}{'Stowage':>10}{'ratio':>8}")
    for name, figure in theirs.items():
        print(f"{name:32}{figure:15.1f}{ours[name]:10.1f}{ours[name] / figure:8.3f}")


if __name__ == "__main__":
    main()
