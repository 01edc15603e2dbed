"""The manual's links lead somewhere, and its first example is what clgrade prints."""
import os
import re
import subprocess
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    """GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", prose(page))}


class Manual(unittest.TestCase):
    def test_links_lead_to_files_and_headings(self):
        links = [(page, link) for page in PAGES
                 for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))]
        self.assertGreater(len(links), len(PAGES))
        broken = []
        for page, link in links:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in anchors(target):
                broken.append(f"{page.name}: {link}")
        self.assertEqual(broken, [], "\n".join(broken))

    def test_readme_shows_a_real_review(self):
        shown = re.search(r"(?s)```text\n(.*?)```", (CHECKOUT / "README.md").read_text())[1]
        run = subprocess.run(
            [os.environ["CLGRADE"], "check", "kernels/sum/last-warp.cl", "--task", "sum",
             "--size", "100000"], cwd=CHECKOUT, capture_output=True, encoding="utf-8")
        printed = run.stdout.splitlines()
        self.assertEqual([line for line in shown.splitlines() if line not in printed], [],
                         run.stdout + run.stderr)


if __name__ == "__main__":
    unittest.main()
