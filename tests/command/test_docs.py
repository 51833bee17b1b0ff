"""The manual's links lead somewhere, and the output that it shows is the program's."""

import re
import shlex
import unittest

from harness import ROOT, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
# A command that reads only the examples, and what it prints.
SHOWN = re.compile(r"^\$ stowage (.* examples/[^|>\\\n]*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


class Manual(unittest.TestCase):
    def test_links(self):
        for page in PAGES:
            for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCED.sub("", page.read_text())):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                with self.subTest(page=page.name, link=link):
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))

    def test_the_readme_lists_every_page(self):
        listed = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[0].read_text()))
        self.assertEqual(listed, {page.name for page in PAGES[2:]})

    def test_output(self):
        examples = [each for page in PAGES for each in SHOWN.findall(page.read_text())]
        self.assertGreater(len(examples), 3)
        for command, shown in examples:
            if "|" in command or ">" in command:
                continue
            with self.subTest(command=command):
                done = run(*shlex.split(command), cwd=ROOT)
                self.assertIn(shown, (done.stdout, done.stderr + done.stdout))


if __name__ == "__main__":
    unittest.main()
