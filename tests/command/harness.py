"""Runs the program that the STOWAGE variable names."""

import json
import os
import re
import subprocess
from pathlib import Path

from referee import Referee

ROOT = Path(__file__).resolve().parents[2]
STOWAGE = os.environ.get("STOWAGE", str(ROOT / "build/stowage"))
# Only a slow run prints these, so no test may see them.
PROGRESS = re.compile(r"^stowage: [a-z ]+\.\.\.\n", re.MULTILINE)
# These tests must never find the cluster of whoever runs them.
NO_CLUSTER = {"KUBECONFIG": os.devnull + "/none", "KUBERNETES_SERVICE_HOST": ""}


def run(*arguments, stdin=b"", **options):
    data = stdin.encode() if isinstance(stdin, str) else stdin
    command = [STOWAGE, *map(str, arguments)]
    options["env"] = options.get("env", os.environ) | NO_CLUSTER
    done = subprocess.run(command, input=data, capture_output=True, timeout=120, **options)
    done.stdout, done.stderr = done.stdout.decode(), PROGRESS.sub("", done.stderr.decode())
    return done


def as_list(items):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items})


def output_for(items, *arguments):
    done = run(*arguments, "-f", "-", stdin=as_list(items))
    assert done.returncode == 0, done.stderr
    return done.stdout


class Plan:
    """A plan for `items`, which the referee has found legal unless `refereed` is off."""

    def __init__(self, items, *flags, refereed=True):
        self.data = json.loads(output_for(items, "plan", "-o", "json", *flags))
        self.summary, self.cost = self.data["summary"], self.data["summary"]["costAfter"]
        self.after = Referee(items).replay(self.data) if refereed else None
        self.where = {short(s["pod"]): s.get("to") or s["node"] for s in self.steps("bind", "move")}
        self.kept = {entry["node"]: entry for entry in self.data["kept"]}
        self.unplaced = {short(u["pod"]): u["message"] for u in self.data["unplaced"]}

    def steps(self, *ops):
        return [step for step in self.data["steps"] if step["op"] in ops]

    def launched(self, field="instanceType"):
        return sorted(step[field] for step in self.steps("launch"))

    def removed(self):
        return sorted(step["node"] for step in self.steps("remove"))

    def busiest(self):
        homes = list(self.where.values())
        return max(map(homes.count, homes))


def short(key):
    return key.removeprefix("default/")


def seeds(count):
    first, last = os.environ.get("STOWAGE_SEEDS", f"1:{count}").split(":")
    return range(int(first), int(last) + 1)
