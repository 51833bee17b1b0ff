"""Flags, input paths, exit codes and the forms of output."""

import gzip
import json
import os
import pty
import subprocess
import tempfile
import unittest
from pathlib import Path

import objects as k
from harness import ROOT, STOWAGE, Plan, as_list, output_for, run

SMALL = [*k.linear_types(), k.pool(), *k.pods("web", 2, 1)]
EXAMPLE = ["plan", "-f", "examples/nodepools.yaml", "-f", "examples/shop/"]


def on_terminal(**environment):
    master, slave = pty.openpty()
    given = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    subprocess.run(
        [STOWAGE, *EXAMPLE, "--effort=fast"],
        stdout=slave,
        cwd=ROOT,
        env=given | {"TERM": "xterm"} | environment,
        check=True,
    )
    shown = os.read(master, 65536)
    os.close(master)
    os.close(slave)
    return shown


class Input(unittest.TestCase):
    def test_a_folder_is_read_with_its_subfolders_and_without_other_files(self):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "apps").mkdir()
            (folder / "apps/loop").symlink_to(folder)
            (folder / "apps/web.json.gz").write_bytes(gzip.compress(as_list(SMALL[5:]).encode()))
            (folder / "fleet.yml").write_text("\n---\n".join(map(json.dumps, SMALL[:5])))
            (folder / "empty.yaml").write_text("# nothing yet\n")
            (folder / "README.md").write_text("not: [a manifest")
            (folder / ".draft.yaml").write_text("not: [a manifest")
            self.assertEqual(
                json.loads(run("plan", "-f", folder, "-ojson").stdout), Plan(SMALL).data
            )

    def test_bad_input_exits_2_and_prints_no_plan(self):
        broken = as_list(SMALL).replace('"cpu": "1000m"', '"cpu": "lots"')
        rows = [
            (["plan", "-f", "-"], "", "standard input: it is empty"),
            (["plan", "-f", "-"], as_list([]), "only empty lists"),
            (["plan", "-f", "-"], as_list(SMALL)[:-40], "truncated"),
            (
                ["plan", "-f", "-"],
                broken,
                "Pod default/web-0: spec.containers[0].resources.requests.cpu",
            ),
            (
                ["plan", "-f", "-"],
                "kind: Nodepool",
                "line 1: Nodepool: kind: there is no such kind",
            ),
            (["plan", "-f", "no/such.yaml"], "", "no/such.yaml: No such file"),
            (["plan", "pods.yaml"], "", "needs its own -f"),
            (["plan", "-f"], "", "needs a value"),
            (["plan", "--fast"], "", "unknown flag --fast"),
            (["plan", "-f", "-", "-o", "xml"], "", "expected one of text|wide|json|yaml"),
            (["plan", "-f", "-", "--spot-discount", "150"], "", "from 0 to 100"),
            (["plan", "-f", "-", "--scale", "web=3"], "", "KIND/NAMESPACE/NAME=N"),
            (["plan", "-f", "-", "--scale", "deploy/x/y=3"], as_list(SMALL), "Deployment x/y"),
            (["catalog", "list", "nothing"], "", "no instance type"),
            (["deploy"], "", "unknown command"),
        ]
        for arguments, stdin, message in rows:
            with self.subTest(message):
                done = run(*arguments, stdin=stdin)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(message, done.stderr)

    def test_scale_asks_what_if(self):
        items = [*k.linear_types(), k.pool(), k.controller("Deployment", "web", 1)]
        self.assertEqual(Plan(items, "--scale", "deploy/default/web=8", refereed=False).cost, 0.4)

    def test_a_misspelt_field_is_a_warning_and_other_kinds_are_counted(self):
        items = [*SMALL, k.pod("odd-0", 1, nodeSelecter={"a": "b"}), k.make("v1", "Secret", "s")]
        done = run("plan", "-f", "-", stdin=as_list(items))
        self.assertIn("Pod default/odd-0: spec.nodeSelecter is not understood", done.stderr)
        self.assertIn("Skipped: 1 Secret", done.stdout)


class Output(unittest.TestCase):
    def test_the_example_is_planned_without_a_warning(self):
        # Of its 54 pods, one asks for a GPU more than the pool allows.
        done = run(*EXAMPLE, cwd=ROOT)
        self.assertIn("place 53 pods; 1 pod fits nowhere", done.stdout)
        self.assertEqual(done.stderr, "")

    def test_the_summary_fits_a_screen_and_wide_lists_everything(self):
        types = [k.instance_type(f"t{i}", 2, 8, 0.1) for i in range(40)]
        pods = [k.pod(f"p{i}-0", 1, nodeSelector={k.TYPE: f"t{i}"}) for i in range(80)]
        summary = output_for([*types, k.pool(), *pods], "plan", "--effort=fast")
        wide = output_for([*types, k.pool(), *pods], "plan", "--effort=fast", "-o", "wide")
        self.assertLessEqual(len(summary.splitlines()), 35)
        self.assertIn("$2,920.00", summary)  # 40 nodes at 0.10 for 730 hours
        self.assertEqual((wide.count("  bind "), wide.count("Unplaced: 1 pod of")), (40, 40))

    def test_colour_only_on_a_terminal_and_not_under_no_color(self):
        self.assertIn(b"\033[", on_terminal())
        self.assertNotIn(b"\033[", on_terminal(NO_COLOR="1"))
        self.assertNotIn("\033[", output_for(SMALL, "plan"))

    def test_names_stay_text(self):
        name = 'a"\\\033[2J\u009b\n-0'
        items = [*SMALL, k.pod(name, 99), k.pod("b" + name, 1, **{"odd\033": 1})]
        self.assertIn(name, Plan(items).unplaced)
        for form in ("text", "wide", "json", "yaml"):
            done = run("plan", "-f", "-", "-o", form, stdin=as_list(items))
            self.assertEqual(set(done.stdout + done.stderr) & {"\033", "\u009b"}, set())

    def test_estimates_are_marked(self):
        spot = output_for([k.pool(), k.pod("p-0", 1)], "plan", "--spot-discount", "50")
        self.assertIn("Spot prices are estimates: 50% below", spot)
        abroad = k.pool(
            requirements=[k.need(k.ZONE, "In", "eu-west-1b"), k.need(k.CAPACITY, "In", "on-demand")]
        )
        plan = Plan([abroad, k.pod("p-0", 1)], refereed=False)
        self.assertEqual((plan.launched("zone"), plan.summary["estimated"]), (["eu-west-1b"], True))
        self.assertIn("stand in for those of your region", plan.data["notes"][0])

    def test_an_exported_catalog_gives_the_same_plan(self):
        items = [k.pool(), *k.pods("p", 9, 1.5, 5)]
        text = run("catalog", "list", "-o", "yaml").stdout + "---\n" + as_list(items)
        done = run("plan", "-f", "-", "-o", "json", "--effort=fast", stdin=text)
        self.assertEqual(
            json.loads(done.stdout)["steps"],
            Plan(items, "--effort=fast", refereed=False).data["steps"],
        )

    def test_help_and_version(self):
        self.assertRegex(run("--version").stdout, r"^stowage \d+\.\d+\.\d+\n$")
        for arguments in (["--help"], ["plan", "--help"], ["help", "catalog"]):
            self.assertIn("Examples:", run(*arguments).stdout)

    def test_a_full_disk_is_an_error(self):
        plan = ["plan", "-f", ROOT / "examples/nodepools.yaml"]
        for arguments in (
            plan,
            [*plan, "-ojson"],
            [*plan, "-ohtml"],
            ["catalog", "list"],
            ["completion", "bash"],
            ["plan", "--help"],
            ["--help"],
            ["--version"],
        ):
            with self.subTest(arguments), open("/dev/full", "w") as full:
                done = subprocess.run([STOWAGE, *arguments], stdout=full, stderr=subprocess.PIPE)
                self.assertEqual(done.returncode, 1)
                self.assertIn(b"cannot write the output: No space left on device", done.stderr)


if __name__ == "__main__":
    unittest.main()
