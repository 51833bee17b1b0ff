"""Times `stowage plan` on many nodes with full NodeFeatures, without rules and with them."""

import argparse
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import workloads
from workloads import Object

API = "nfd.k8s-sigs.io/v1alpha1"
MODELS = 20
VENDORS = ("8086", "10de", "15b3", "1d0f", "1022")


def hardware(model: int, options: int) -> Object:
    """What the nodes of one model and image have in common."""
    rng = random.Random(model)

    def flags(stem: str, count: int) -> Object:
        return {"elements": {f"{stem}{i}": {} for i in sorted(rng.sample(range(2 * count), count))}}

    def device(number: int) -> Object:
        vendor = rng.choice(VENDORS)
        return {
            "class": rng.choice(("0200", "0302", "0108", "0600", "0604", "0880")),
            "vendor": vendor,
            "device": f"{0x1000 + number:04x}",
            "subsystem_vendor": vendor,
            "subsystem_device": "0000",
        }

    minor = rng.randrange(4, 16)
    attributes = {
        "cpu.model": {"vendor_id": "Intel", "family": "6", "id": str(80 + model)},
        "cpu.topology": {"hardware_multithreading": "true", "socket_count": str(1 + model % 2)},
        "kernel.config": {f"OPTION_{i}": rng.choice("ym") for i in range(options)},
        "kernel.version": {"full": f"6.{minor}.0-31-generic", "major": "6", "minor": str(minor)},
        "system.osrelease": {"ID": "ubuntu", "VERSION_ID": "24.04", "VERSION_ID.major": "24"},
    }
    instances = {
        "pci.device": [device(number) for number in range(30)],
        "network.device": [{"name": f"eth{i}", "speed": "25000", "mtu": "9001"} for i in range(2)],
        "storage.block": [{"name": f"nvme{i}n1", "rotational": "0", "dax": "0"} for i in range(4)],
    }
    return {
        "flags": {
            "cpu.cpuid": flags("FLAG", 70),
            "kernel.loadedmodule": flags("module_", 80),
            "kernel.enabledmodule": flags("module_", 250),
        },
        "attributes": {name: {"elements": each} for name, each in attributes.items()},
        "instances": {
            name: {"elements": [{"attributes": one} for one in each]}
            for name, each in instances.items()
        },
    }


def machines(count: int, options: int) -> Iterator[Object]:
    models = [hardware(model, options) for model in range(MODELS)]
    status = {
        "allocatable": {"cpu": "16", "memory": "64Gi", "pods": "110"},
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    for number in range(count):
        name, model = f"node-{number}", models[number % MODELS]
        metadata: Object = {"name": name, "labels": {workloads.HOST: name}}
        yield {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status}
        own = model["attributes"] | {"system.name": {"elements": {"nodename": name}}}
        labels = {f"cpu-cpuid.{f}": "true" for f in [*model["flags"]["cpu.cpuid"]["elements"]][:40]}
        yield {
            "apiVersion": API,
            "kind": "NodeFeature",
            "metadata": {
                "name": name,
                "namespace": "nfd",
                "labels": {"nfd.node.kubernetes.io/node-name": name},
            },
            "spec": {"features": model | {"attributes": own}, "labels": labels},
        }


def op(name: str, *values: object) -> Object:
    return {"op": name, "value": [str(value) for value in values]}


def matching(feature: str, expressions: Object) -> Object:
    return {"matchFeatures": [{"feature": feature, "matchExpressions": expressions}]}


def rule(number: int) -> Object:
    """One of ten sorts, in turn."""
    turn, name = number // 10, f"rule-{number}"
    card = matching(
        "pci.device", {"vendor": op("In", VENDORS[turn % 5]), "class": op("In", "0302")}
    )
    template = "{{range .pci.device}}" + name + "-{{.device}}=true\n{{end}}"
    sorts: list[Object] = [
        matching("cpu.cpuid", {f"FLAG{number}": op("Exists")}),
        matching("kernel.config", {f"OPTION_{number}": op("In", "y")}),
        matching("kernel.version", {"full": op("Ge", f"6.{4 + turn}") | {"type": "version"}}),
        matching("system.name", {"nodename": op("InRegexp", f"^node-[0-9]*{turn}$")}),
        {"matchFeatures": [{"feature": "cpu.cpuid", "matchName": op("InRegexp", f"G1{turn}.$")}]},
        {"matchAny": [matching("kernel.loadedmodule", {f"module_{turn}": op("Exists")}), card]},
        card | {"taints": [{"key": f"example.com/{name}", "effect": "PreferNoSchedule"}]},
        card | {"labelsTemplate": template},
        matching("network.device", {"speed": op("Gt", 5000 * turn)})
        | {"extendedResources": {name: "@cpu.topology.socket_count"}},
        matching("rule.matched", {f"rule-{number - 9}": op("IsTrue")}),
    ]
    return {"name": name, "labels": {name: "true"}} | sorts[number % 10]


def write(path: Path, items: Iterable[Object]) -> Path:
    with path.open("w") as out:
        out.writelines(json.dumps(item, separators=(",", ":")) + "\n" for item in items)
    return path


def report(title: str, stowage: str, runs: int, *paths: Path) -> None:
    command = [stowage, "plan", "-o", "json", *(f"--filename={path}" for path in paths)]
    output, seconds = paths[0].with_name("plan.json"), []
    for _ in range(runs):
        with output.open("w") as out:
            start = time.perf_counter()
            subprocess.run(command, stdout=out, stderr=subprocess.DEVNULL, check=True)
            seconds.append(time.perf_counter() - start)
    plan = json.loads(output.read_text())
    if plan["warnings"]:
        raise SystemExit(plan["warnings"][0])
    labels = sum(len(step.get("labels", ())) for step in plan["steps"])
    print(f"{title:16}{min(seconds):8.2f}{sorted(seconds)[runs // 2]:8.2f}{labels:10}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--rules", type=int, default=100)
    parser.add_argument("--kernel-options", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--stowage", default=str(Path(__file__).parents[1] / "build/stowage"))
    given = parser.parse_args()
    spec = {"rules": [rule(number) for number in range(given.rules)]}
    rules = {"apiVersion": API, "kind": "NodeFeatureRule", "metadata": {"name": "r"}, "spec": spec}
    with tempfile.TemporaryDirectory() as folder:
        nodes = write(Path(folder, "nodes.jsonl"), machines(given.nodes, given.kernel_options))
        print(f"{given.nodes} nodes in {nodes.stat().st_size / 2**20:.0f} MiB")
        print(f"{'':16}{'best s':>8}{'median':>8}{'labels':>10}")
        report("no rules", given.stowage, given.runs, nodes)
        rule_file = write(Path(folder, "rules.jsonl"), [rules])
        report(f"{given.rules} rules", given.stowage, given.runs, nodes, rule_file)


if __name__ == "__main__":
    main()
