"""What release 0.1.0 stored still opens whole.

That release wrote released/: its task with `task new`, and its results folder with two runs of
`batch`. The folder's class.json names a place where the files no longer are.
"""
import json
import shutil
import unittest
from pathlib import Path

from support.batch import BatchTest

RELEASED = Path(__file__).parent / "released"


class ReleasedFilesTest(BatchTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(RELEASED, self.folder / "term")
        self.out = self.folder / "term/grades"
        self.stored = self.gradebook()

    def test_scoring_again_changes_no_grade_comment_or_source(self):
        self.assertIn("term/course.json as before", self.batch(None, "--out=term/grades"))
        self.assertEqual(self.gradebook(), self.stored)
        self.assertEqual(self.scores(), {"s1": "10", "s2": "6", "s3": "3", "s4": "0"})
        self.assertFalse((self.out / "removed").exists())
        paths = [*RELEASED.glob("grades/results/*/*"), *RELEASED.glob("grades/sources/*/*")]
        self.assertEqual(len(paths), 8)
        for path in paths:
            before = json.loads(path.read_text())
            now = json.loads((self.folder / "term" / path.relative_to(RELEASED)).read_text())
            self.assert_holds(now, before, path)

    def assert_holds(self, now, before, where):
        """Later releases may add keys, and lay the review out anew."""
        if isinstance(before, dict):
            for key, value in before.items():
                if key != "review":
                    self.assert_holds(now[key], value, f"{where}: {key}")
        elif isinstance(before, list):
            self.assertEqual(len(now), len(before), where)
            for item, value in zip(now, before):
                self.assert_holds(item, value, where)
        else:
            self.assertEqual(now, before, where)

    def test_the_task_grades_a_latecomer_into_the_folder(self):
        self.put("late/s4.cl", (RELEASED / "thirds/reference/plain.cl").read_text())
        self.batch("late", "--task=term/thirds", "--out=term/grades")
        self.stored["s4"].update({"thirds": "5", "total": "5", "thirds verdict": "accepted",
                                  "thirds submission": "s4"})
        self.assertEqual(self.gradebook(), self.stored)


if __name__ == "__main__":
    unittest.main()
