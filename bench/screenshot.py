"""Makes docs/report.png: the HTML report of a synthetic cluster that has lost half its pods."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import shapes
import workloads
from plan import DEFAULT_PROGRAM
from workloads import Object

TEAMS = ("shop", "search", "payments", "analytics", "media", "platform")
PICTURE = Path(__file__).parents[1] / "docs/report.png"


def output_of(program: str, items: list[Object], *arguments: str) -> bytes:
    cluster = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    return subprocess.check_output([program, *arguments, "-f", "-"], input=cluster.encode())


def in_team(pod: Object) -> Object:
    is_held = pod["metadata"]["name"] in ("service-3-0", "service-3-1", "service-9-1")
    more = {
        "namespace": TEAMS[shapes.bucket(pod, len(TEAMS))],
        "annotations": {"karpenter.sh/do-not-disrupt": "true"} if is_held else {},
    }
    return pod | {"metadata": pod["metadata"] | more}


def sample_cluster(program: str) -> list[Object]:
    items = list(workloads.web(2400, seed=3))
    sizes = {"key": "karpenter.k8s.aws/instance-cpu", "operator": "In", "values": ["8", "16", "32"]}
    items[0]["spec"]["template"]["spec"]["requirements"].append(sizes)
    plan = json.loads(output_of(program, items, "plan", "-o", "json", "--effort=fast"))
    types = json.loads(output_of(program, items[:1], "catalog", "list", "-o", "json"))["items"]
    return list(shapes.for_pods(in_team)(shapes.halved(items, plan, types)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stowage", default=DEFAULT_PROGRAM)
    program = parser.parse_args().stowage
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        report.write_bytes(output_of(program, sample_cluster(program), "plan", "-o", "html"))
        flags = ["--headless", "--hide-scrollbars", "--disable-background-networking"]
        flags += ["--window-size=1250,955", f"--user-data-dir={folder}", f"--screenshot={PICTURE}"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        subprocess.run(["chromium", *flags, report.as_uri()], check=True, capture_output=True)


if __name__ == "__main__":
    main()
