"""Runs `stowage catalog import` on files that a test gives as text, bytes or JSON data."""

import json
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, run

SAMPLES = ROOT / "examples/prices"


def sample(name):
    return json.loads((SAMPLES / name).read_text())


def import_files(*files, flags=()):
    """The files are named 0, 1, 2..., so only their content can tell what they are."""
    with tempfile.TemporaryDirectory() as folder:
        for index, given in enumerate(files):
            if isinstance(given, Path):
                given = given.read_bytes()
            text = given if isinstance(given, str | bytes) else json.dumps(given, indent=1)
            Path(folder, str(index)).write_bytes(text.encode() if isinstance(text, str) else text)
        return run("catalog", "import", *range(len(files)), "-o", "json", *flags, cwd=folder)


class Imported:
    def __init__(self, *files, flags=()):
        done = import_files(*files, flags=flags)
        assert done.returncode == 0, done.stderr
        self.said, self.items = done.stderr, json.loads(done.stdout)["items"]
        self.types = {i["spec"].get("instanceType", i["metadata"]["name"]): i for i in self.items}

    def room(self, name):
        return self.types[name]["spec"]["allocatable"]

    def labels(self, name):
        return self.types[name]["metadata"]["labels"]

    def offerings(self, name, capacity="on-demand", field="price"):
        listed = self.types[name]["spec"]["offerings"]
        return {o["zone"]: o.get(field) for o in listed if o["capacityType"] == capacity}


class ImportTest(unittest.TestCase):
    def assert_refused(self, files, *causes, flags=()):
        done = import_files(*files, flags=flags)
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        for cause in causes:
            self.assertIn(cause, done.stderr)

    def assert_holds(self, mapping, wanted):
        self.assertEqual({key: mapping.get(key) for key in wanted}, wanted)
