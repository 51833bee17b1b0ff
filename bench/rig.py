"""Lends the benchmarks the tests' control plane, and loads objects into it."""

import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from workloads import Object

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/cluster"))

import admission  # noqa: E402
from control_plane import ControlPlane, free_ports  # noqa: E402
from live import install  # noqa: E402
from programs import AGENT, STOWAGE  # noqa: E402
from witness import Watch, Witness, condition  # noqa: E402

from controller import Controller, usage  # noqa: E402

__all__ = [
    "AGENT",
    "STOWAGE",
    "ControlPlane",
    "Controller",
    "Watch",
    "Witness",
    "admission",
    "condition",
    "free_ports",
    "install",
    "usage",
]

REQUESTS_A_SECOND = 5000


def control_plane() -> ControlPlane:
    return ControlPlane(watch_cache=True, requests_a_second=REQUESTS_A_SECOND)


def start_stowage(plane: ControlPlane, *flags: str) -> Controller:
    common = (
        f"--kubeconfig={plane.kubeconfig}",
        f"--kube-qps={REQUESTS_A_SECOND}",
        "--listen=127.0.0.1:0",
    )
    return Controller(plane.folder / "stowage.log", "run", *common, *flags)


def for_each(
    plane: ControlPlane, items: Iterable[Object], act: Callable[[Any, Object], object]
) -> None:
    """Calls `act(api, item)` from several connections at once."""

    def work(share: list[Object]) -> None:
        api = plane.connect()
        for item in share:
            act(api, item)
        api.close()

    listed = list(items)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, (listed[start::4] for start in range(4))))


def create_all(plane: ControlPlane, items: Iterable[Object]) -> None:
    for_each(plane, items, lambda api, item: api.create(item))


def scheduled_by(name: str, pod: Object) -> Object:
    """The pod as a bare one, with no status."""
    metadata = {key: pod["metadata"][key] for key in ("name", "namespace", "labels")}
    return {"kind": "Pod", "metadata": metadata, "spec": pod["spec"] | {"schedulerName": name}}


def deployments_for(pods: Iterable[Object]) -> list[Object]:
    """One for each value of the label `app`."""
    found: dict[str, Object] = {}
    for pod in pods:
        labels = pod["metadata"]["labels"]
        template = {
            "metadata": {"labels": labels},
            "spec": pod["spec"] | {"schedulerName": "stowage"},
        }
        spec = {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
        metadata = {"name": labels["app"], "namespace": "default"}
        found.setdefault(labels["app"], {"kind": "Deployment", "metadata": metadata, "spec": spec})[
            "spec"
        ]["replicas"] += 1
    return list(found.values())
