"""Seeded clusters for the benchmarks, as lists of Kubernetes objects."""

import gzip
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Object = dict[str, Any]

ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
ZONES = ("us-east-1a", "us-east-1b", "us-east-1c")
GPU = "nvidia.com/gpu"


def read(path: Path) -> list[Object]:
    """The items of a JSON List, gzipped or not."""
    data = path.read_bytes()
    items: list[Object] = json.loads(gzip.decompress(data) if path.suffix == ".gz" else data)[
        "items"
    ]
    return items


def container_spec(millicores: int, mebibytes: int, gpus: int = 0) -> Object:
    resources: Object = {"requests": {"cpu": f"{millicores}m", "memory": f"{mebibytes}Mi"}}
    if gpus:
        resources["limits"] = {GPU: str(gpus)}
    return {"containers": [{"name": "app", "image": "example.com/app", "resources": resources}]}


def size_of(spec: Object) -> tuple[int, int]:
    """Millicores and MiB, of what `container_spec` made."""
    requests = spec["containers"][0]["resources"]["requests"]
    return int(requests["cpu"].removesuffix("m")), int(requests["memory"].removesuffix("Mi"))


def replicas_of(app: str, count: int, spec: Object) -> Iterator[Object]:
    owner = {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "name": app,
        "uid": app,
        "controller": True,
    }
    for number in range(count):
        metadata = {
            "name": f"{app}-{number}",
            "namespace": "default",
            "labels": {"app": app},
            "ownerReferences": [owner],
        }
        yield {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def general_pool() -> Object:
    aws = "karpenter.k8s.aws/instance-"
    requirements = [
        {"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64"]},
        {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]},
        {"key": aws + "category", "operator": "In", "values": ["c", "m", "r"]},
        {"key": aws + "generation", "operator": "Gt", "values": ["4"]},
        {"key": ZONE, "operator": "In", "values": ZONES},
    ]
    spec = {
        "template": {"spec": {"requirements": requirements}},
        "disruption": {"budgets": [{"nodes": "100%"}]},
    }
    return {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": "general"},
        "spec": spec,
    }


def suits_general_pool(instance_type: Object) -> bool:
    labels, aws = instance_type["metadata"]["labels"], "karpenter.k8s.aws/instance-"
    return (
        labels["kubernetes.io/arch"] == "amd64"
        and labels.get(aws + "category") in ("c", "m", "r")
        and int(labels.get(aws + "generation", 0)) > 4
    )


def daemon_set(name: str, millicores: int, mebibytes: int) -> Object:
    labels = {"app": name}
    pod = container_spec(millicores, mebibytes) | {"tolerations": [{"operator": "Exists"}]}
    spec = {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": name, "namespace": "default"},
        "spec": spec,
    }


def web(pods: int, seed: int) -> Iterator[Object]:
    """Pending services, most of them small. A quarter spread over zones, and a fifth keep their
    replicas on different nodes. Machines come from the built-in price list."""
    rng = random.Random(seed)
    yield from (general_pool(), daemon_set("logs", 100, 192), daemon_set("network", 50, 96))
    for number in range(pods):
        count, app = min(pods, 150, round(2 * rng.paretovariate(1.2))), f"service-{number}"
        millicores = 50 * round(2 ** rng.triangular(0, 6.4, 2.5))
        spec = container_spec(
            millicores, 64 * max(1, round(millicores * 2 ** rng.uniform(0, 3.3) / 64))
        )
        peers = {"labelSelector": {"matchLabels": {"app": app}}}
        if rng.random() < 0.25:
            rule = {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
            spec["topologySpreadConstraints"] = [peers | rule]
        if rng.random() < 0.2 and count <= 16:
            terms = {
                "requiredDuringSchedulingIgnoredDuringExecution": [peers | {"topologyKey": HOST}]
            }
            spec["affinity"] = {"podAntiAffinity": terms}
        yield from replicas_of(app, count, spec)
        if not (pods := pods - count):
            break


def batch(nodes: int, pods: int, seed: int) -> Iterator[Object]:
    """Empty nodes, half of them with GPUs, and pending jobs that fill about half of them."""
    rng = random.Random(seed)
    for number in range(nodes):
        name, cores = f"node-{number}", rng.choice((32, 64, 96))
        size = {"cpu": str(cores), "memory": f"{4 * cores}Gi", "pods": "110"} | (
            {GPU: "8"} if number % 2 else {}
        )
        status = {
            "capacity": size,
            "allocatable": size,
            "conditions": [{"type": "Ready", "status": "True"}],
        }
        yield {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": {HOST: name}},
            "status": status,
        }
    for number in range(pods // 25):
        cores = rng.randint(1, 16)
        yield from replicas_of(
            f"job-{number}",
            25,
            container_spec(
                1000 * cores, 1024 * rng.randint(cores, 5 * cores), rng.choice((0, 0, 1))
            ),
        )
