"""Plans seeded clusters of several shapes and sizes, and prints cost, bound, time and memory.
Flags that it does not know go to `stowage plan`."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import first_fit
import shapes
import workloads
from workloads import Object

DEFAULT_PROGRAM = str(Path(__file__).parents[1] / "build/stowage")

# The baseline is slow, and knows nothing of pools.
BASELINE_SHAPES, BASELINE_PODS = ("web", "apart"), 20_000

# A child's peak memory starts at its parent's size, so a small process starts the planner.
STOPWATCH = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[2:], stdout=open(sys.argv[1], "w"), stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""

COLUMNS = ("pods", "$ an hour", "bound", "gap", "first fit", "pending", "evictions", "s", "MiB")


def print_row(name: str, cells: Iterable[object]) -> None:
    print(f"{name:15}" + "".join(f"{cell:>11}" for cell in cells), flush=True)


def stopwatch(command: list[str], output: Path) -> tuple[float, float]:
    """Seconds and peak MiB."""
    timed = [sys.executable, "-c", STOPWATCH, str(output), *command]
    seconds, mebibytes = map(float, subprocess.check_output(timed).split())
    return seconds, mebibytes


def measure(command: list[str], name: str, items: list[Object], baseline: float | None) -> Object:
    with tempfile.TemporaryDirectory() as folder:
        cluster, output = Path(folder, "cluster.json"), Path(folder, "plan.json")
        cluster.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
        seconds, mebibytes = stopwatch([*command, "-f", str(cluster)], output)
        plan: Object = json.loads(output.read_text())
    summary = plan["summary"]
    cost, bound = summary["costAfter"], summary["lowerBound"]
    print_row(
        name,
        (
            sum(item["kind"] == "Pod" for item in items),
            *(f"{cost:.2f}", f"{bound:.2f}", f"{cost / bound - 1:.1%}" if bound else ""),
            f"{baseline:.2f}" if baseline else "",
            *(summary["unplaced"], summary["evictions"], f"{seconds:.2f}", f"{mebibytes:.0f}"),
        ),
    )
    return plan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--pods", type=int, nargs="+", default=[1_500, 15_000])
    parser.add_argument("--shapes", nargs="+", choices=shapes.SHAPES, default=list(shapes.SHAPES))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--stowage", default=DEFAULT_PROGRAM)
    given, flags = parser.parse_known_args()
    command = [given.stowage, "plan", "-o", "json", *flags]
    catalog = subprocess.check_output([given.stowage, "catalog", "list", "-o", "json"])
    types = json.loads(catalog)["items"]
    print_row("shape", COLUMNS)
    for name in given.shapes:
        for pods in given.pods:
            items = list(shapes.SHAPES[name](workloads.web(pods, given.seed)))
            has_baseline = name in BASELINE_SHAPES and pods <= BASELINE_PODS
            baseline = first_fit.cost(items, types) if has_baseline else None
            plan = measure(command, name, items, baseline)
            if name == "web":
                measure(command, "web, halved", list(shapes.halved(items, plan, types)), None)


if __name__ == "__main__":
    main()
