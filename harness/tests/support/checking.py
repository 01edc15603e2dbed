"""What the tests of a student's own commands share: a folder, and aplusb with any rubric."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
SMALL = ["--size", "100000"]


class StudentTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="clgrade-test-")))
        self.put_task()

    def put(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def put_task(self, **rubric):
        """Speed earns nothing here, so a busy machine cannot change a verdict."""
        self.put("task/task.json", json.dumps({
            "format": 1, "name": "sums", "paths": ["k.cl"],
            "reference": str(CHECKOUT / "reference/aplusb"),
            "rubric": {"correctness": 3, "safety": 1, "min_vs_plain": 0, **rubric}}))

    def command(self, *arguments):
        return [os.environ["CLGRADE"], *arguments, "--task", "./task", *SMALL]

    def clgrade(self, *arguments):
        return subprocess.run(self.command(*arguments), cwd=self.folder, capture_output=True,
                              encoding="utf-8", timeout=120)

    def check(self, kernel, *arguments):
        self.put("k.cl", kernel)
        run = self.clgrade("check", "k.cl", "--json", "--no-fixes", *arguments)
        self.assertTrue(run.stdout, run.stderr)
        return json.loads(run.stdout)
