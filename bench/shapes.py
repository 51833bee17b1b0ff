"""Variations on the web workload that are hard for a planner."""

import copy
import random
import zlib
from collections.abc import Callable, Iterable, Iterator

import workloads
from workloads import HOST, ZONE, Object

Shape = Callable[[Iterable[Object]], Iterator[Object]]
POOLS, NAMESPACES = 100, 2000


def app_of(pod: Object) -> str:
    return str(pod["metadata"]["labels"]["app"])


def bucket(pod: Object, count: int) -> int:
    return zlib.crc32(app_of(pod).encode()) % count


def with_spec(pod: Object, **fields: object) -> Object:
    return pod | {"spec": pod["spec"] | fields}


def for_pods(change: Callable[[Object], Object]) -> Shape:
    return lambda items: (change(item) if item["kind"] == "Pod" else item for item in items)


def resized(pod: Object) -> Object:
    """As a vertical autoscaler leaves it."""
    rng = random.Random(pod["metadata"]["name"])
    millicores, mebibytes = workloads.size_of(pod["spec"])
    sizes = (round(size * rng.uniform(0.8, 1.2)) for size in (millicores, mebibytes))
    return with_spec(pod, **workloads.container_spec(*sizes))


def kept_apart(pod: Object) -> Object:
    term = {"labelSelector": {"matchLabels": {"app": app_of(pod)}}, "topologyKey": HOST}
    terms = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
    return with_spec(pod, affinity={"podAntiAffinity": terms})


def in_own_namespace(pod: Object) -> Object:
    return pod | {"metadata": pod["metadata"] | {"namespace": f"team-{bucket(pod, NAMESPACES)}"}}


def maybe_hopeless(pod: Object) -> Object:
    return pod if bucket(pod, 5) else with_spec(pod, nodeSelector={"absent": app_of(pod)})


def in_many_pools(items: Iterable[Object]) -> Iterator[Object]:
    for item in items:
        if item["kind"] == "NodePool":
            for number in range(POOLS):
                pool = copy.deepcopy(item) | {"metadata": {"name": f"team-{number}"}}
                pool["spec"]["template"]["metadata"] = {"labels": {"team": str(number)}}
                yield pool
        elif item["kind"] == "Pod":
            yield with_spec(item, nodeSelector={"team": str(bucket(item, POOLS))})
        else:
            yield item


def halved(items: list[Object], plan: Object, types: list[Object]) -> Iterator[Object]:
    """The cluster that `plan` builds, after every other pod has gone."""
    by_name = {each["metadata"]["name"]: each for each in types}
    homes = {step["pod"]: step["node"] for step in plan["steps"] if step["op"] == "bind"}
    ready = {"conditions": [{"type": "Ready", "status": "True"}]}
    for step in (step for step in plan["steps"] if step["op"] == "launch"):
        kind = by_name[step["instanceType"]]
        labels = kind["metadata"]["labels"] | {
            HOST: step["node"],
            ZONE: step["zone"],
            "node.kubernetes.io/instance-type": step["instanceType"],
            "karpenter.sh/nodepool": step["pool"],
            "karpenter.sh/capacity-type": step["capacityType"],
        }
        sizes = {key: kind["spec"][key] for key in ("capacity", "allocatable")}
        metadata = {"name": step["node"], "labels": labels}
        yield {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": ready | sizes}
    for number, item in enumerate(items):
        if item["kind"] != "Pod":
            yield item
        elif number % 2:
            running = with_spec(item, nodeName=homes[f"default/{item['metadata']['name']}"])
            yield running | {"status": ready | {"phase": "Running"}}


SHAPES: dict[str, Shape] = {
    "web": iter,
    "distinct": for_pods(resized),
    "apart": for_pods(kept_apart),
    "pools": in_many_pools,
    "namespaces": for_pods(in_own_namespace),
    "hopeless": for_pods(maybe_hopeless),
}
