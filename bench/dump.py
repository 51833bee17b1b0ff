"""Times the reading of a large dump, laid out as `kubectl get -o json` prints it.
Flags that it does not know go to `stowage plan`."""

import argparse
import json
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

import workloads
from plan import DEFAULT_PROGRAM, stopwatch
from workloads import Object

PODS_A_NODE = 30


def fields_of(value: object) -> Object:
    if isinstance(value, list) and value:
        return {'k:{"name":"app"}': fields_of(value[0])}
    return {f"f:{k}": fields_of(v) for k, v in value.items()} if isinstance(value, dict) else {}


def as_served(pod: Object, node: str) -> Object:
    """With the bulk of a real pod: environment, status, the applied form and managedFields."""
    then = "2026-01-01T00:00:00Z"
    settings = [{"name": f"SETTING_{n}", "value": f"value-{n}"} for n in range(19)]
    container = pod["spec"]["containers"][0] | {"env": settings}
    spec = pod["spec"] | {"containers": [container], "nodeName": node}
    kinds = ("Initialized", "Ready", "ContainersReady", "PodScheduled")
    conditions = [{"lastTransitionTime": then, "status": "True", "type": kind} for kind in kinds]
    body = {"spec": spec, "status": {"conditions": conditions, "phase": "Running"}}
    applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(pod | {"spec": spec})}
    managed = [{"fieldsV1": fields_of(pod | body), "manager": "kubelet", "time": then}]
    metadata = {"annotations": applied, "creationTimestamp": then, "managedFields": managed}
    return pod | body | {"metadata": pod["metadata"] | metadata}


def cluster(pods: int) -> Iterator[Object]:
    nodes = pods // PODS_A_NODE
    yield from workloads.batch(nodes, 0, seed=1)
    for number, item in enumerate(workloads.web(pods, seed=1)):
        yield as_served(item, f"node-{number % nodes}") if item["kind"] == "Pod" else item


def write(path: Path, pods: int) -> None:
    with path.open("w") as out:
        out.write('{\n    "apiVersion": "v1",\n    "items": [')
        for number, item in enumerate(cluster(pods)):
            text = textwrap.indent(json.dumps(item, indent=4), " " * 8)
            out.write((",\n" if number else "\n") + text)
        out.write('\n    ],\n    "kind": "List"\n}\n')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--pods", type=int, default=150_000)
    parser.add_argument("--stowage", default=DEFAULT_PROGRAM)
    given, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder, "dump.json")
        write(dump, given.pods)
        command = [given.stowage, "plan", "--no-consolidate", "-f", str(dump), *flags]
        seconds, mebibytes = stopwatch(command, Path(folder, "plan.txt"))
        print(f"{dump.stat().st_size / 1e9:.2f} GB in {seconds:.2f} s and {mebibytes:.0f} MiB")


if __name__ == "__main__":
    main()
