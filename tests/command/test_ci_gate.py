"""-o markdown, --fail-on and --max-cost."""

import json
import subprocess
import unittest
from xml.etree import ElementTree

import objects as k
from harness import as_list, output_for, run

TYPES = k.linear_types()
FITS = [k.pool(), *TYPES, k.pod("web-0", 3.5)]


def plan(items, *flags):
    return run("plan", "-f", "-", *flags, stdin=as_list(items))


def rendered(items):
    """As GitHub's own parser reads it."""
    markdown = output_for(items, "plan", "-o", "markdown")
    command = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"]
    html = subprocess.check_output(command, input=markdown, text=True)
    return ElementTree.fromstring(f"<body>{html}</body>")


class Gate(unittest.TestCase):
    def test_exit_codes(self):
        stuck, warned = k.pod("giant-0", 99), k.make("batch/v1", "CronJob", "nightly")
        unknown = k.instance_type("unknown", 4, 16, 1)
        held = {"meta": {"annotations": {k.KEEP: "true"}}}
        cases = [
            ([], "--fail-on --max-cost=0.2", 0, ""),
            ([], "--max-cost=0.199", 3, "$0.2 an hour, which is more than $0.199"),
            ([], "--max-cost=0", 3, "more than $0"),
            ([stuck], "", 0, ""),
            ([stuck], "--fail-on warnings", 0, ""),
            ([stuck], "--fail-on unplaced", 3, "leaves 1 pod without a node"),
            ([warned], "--fail-on unplaced", 0, ""),
            ([warned], "--fail-on=unplaced,warnings", 3, "has 1 warning"),
            ([k.node_of("n", unknown, **held)], "--max-cost=5", 3, "the cost is not known"),
            ([k.node("own-hardware", 4)], "--max-cost=0", 0, ""),
        ]
        for more, flags, code, message in cases:
            with self.subTest(flags=flags, message=message):
                done = plan(FITS + more, "-o", "json", *flags.split())
                self.assertEqual(done.returncode, code, done.stderr)
                self.assertIn(message, done.stderr)
                self.assertEqual(json.loads(done.stdout)["summary"]["placed"], 1)

    def test_bad_checks_are_bad_input(self):
        for flag in ("--fail-on=everything", "--max-cost=cheap", "--max-cost=-1"):
            done = plan(FITS, flag)
            self.assertEqual((done.returncode, done.stdout), (2, ""), flag)

    def test_the_reports_tell_of_a_failure(self):
        for output in ("markdown", "html"):
            self.assertIn("more than $0.1.", plan(FITS, "-o", output, "--max-cost=0.1").stdout)


class Markdown(unittest.TestCase):
    def test_the_costs_are_a_table(self):
        costs, launches = rendered(FITS).iter("table")
        cells = [["".join(cell.itertext()) for cell in row] for row in costs.find("tbody")]
        self.assertEqual(cells[1], ["After", "1", "$0.20", "$146.00"])
        self.assertEqual("".join(launches.find("tbody")[0][-1].itertext()), "$146.00")

    def test_names_stay_text(self):
        for name in ("@all <b>*x*</b> www.example.com", "`a`` | \\| b`", "x\n# y [z](z)"):
            items = [k.pool(name), k.instance_type(name, 4, 16, 1), k.pod("a-0", 1)]
            page = rendered([*items, k.pod(name + "-0", 99)])
            shown = name.replace("|", "\\u007c").replace("\n", "\\u000a")
            with self.subTest(name=name):
                row = list(page.iter("tbody"))[1][0]
                self.assertEqual([row[0][0].text, len(row)], [shown, 6])
                self.assertIn(shown, page.find("ul/li/code").text)
                self.assertFalse({"a", "b", "em", "h1"} & {each.tag for each in page.iter()})

    def test_it_fits_a_comment_whatever_the_cluster(self):
        pods = [k.pod(f"{'x' * 200}{n}-0", 99) for n in range(2000)]
        markdown = output_for(FITS + pods, "plan", "-o", "markdown")
        self.assertLess(len(markdown), 65536)
        self.assertIn("And 1,992 more.", markdown)


if __name__ == "__main__":
    unittest.main()
