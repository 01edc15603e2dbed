"""What the tests of clgrade batch share. They use few different kernels and one evidence cache."""
import csv
import io
import json
import os
import subprocess
import tempfile
import time
import unittest
import zipfile
from pathlib import Path

import jsonschema

from .github import GitHub

RIGHT = """__kernel void aplusb(__global const float *a, __global const float *b, __global float *c,
                     uint n)
{
    size_t i = get_global_id(0);
    if (i < n)
        c[i] = a[i] + b[i];
}
"""
UNSAFE = RIGHT.replace("i < n", "i <= n")
BROKEN = RIGHT.replace("b[i];", "b[i]")
STARTER = "// Write the kernel here.\n"
PATH = "src/cl/aplusb.cl"
SCHEMA = jsonschema.Draft202012Validator(json.loads(Path("docs/result.schema.json").read_text()))


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.002)


class BatchTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="clgrade-test-")))
        self.out = self.folder / "out"
        self.hub = self.enterContext(GitHub())
        self.environment = {**self.hub.environment(), "TMPDIR": str(self.folder / "tmp"),
                            "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"]}
        (self.folder / "tmp").mkdir()

    def put(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def put_course(self, task=None, **keys):
        self.put("course.json", json.dumps(
            {"timezone": "Europe/Berlin", "tasks": [{"task": "aplusb", **(task or {})}], **keys}))

    def start(self, source, *arguments, **popen):
        """A source of None only scores the folder again."""
        which = ["--course", "course.json"] if (self.folder / "course.json").exists() else [
            "--task", "aplusb"]
        which = [str(source), *which] if source else []
        return self.enterContext(subprocess.Popen(
            [os.environ["CLGRADE"], "batch", "--out", "out", *which, *arguments],
            cwd=self.folder, env=self.environment, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, encoding="utf-8", **popen))

    def batch(self, source, *arguments, status=0):
        """Runs to the end and returns all that was printed."""
        process = self.start(source, *arguments)
        output = process.communicate(timeout=300)[0]
        self.assertEqual(process.returncode, status, output)
        for result in self.results().values():
            SCHEMA.validate(result)
        return output

    def results(self):
        return {path.stem: json.loads(path.read_text())
                for path in self.out.glob("results/aplusb/*.json")}

    def verdicts(self):
        return {name: result["verdict"] for name, result in self.results().items()}

    def gradebook(self):
        with open(self.out / "gradebook.csv", encoding="utf-8-sig", newline="") as file:
            return {row["id"]: row for row in csv.DictReader(file)}

    def scores(self):
        return {name: row["aplusb"] for name, row in self.gradebook().items()}

    def course_repository(self, private=False):
        """task03 grows out of task01 and so has its kernel too, as in real courses."""
        course = self.hub.create("school/course", private)
        course.commit("main", {"README.md": "A course"})
        course.commit("task01", {PATH: STARTER, "src/cu/aplusb.cu": STARTER}, "main")
        course.commit("task03", {"src/cl/sum.cl": STARTER}, "task01")
        course.commit("task01", {"README.md": "A correction"}, "task01")
        return course

    def hand_in(self, course, author, kernel, opened=None, pushed=None, base="task01"):
        pull = course.open_pull(author, base, course.commit(None, {PATH: kernel}, base))
        if opened:
            pull.update(created_at=opened, updated_at=pushed or opened)
            course.check_suites[pull["head"]["sha"]][0]["created_at"] = pushed or opened
        return pull

    def use_token(self):
        self.environment["GITHUB_TOKEN"] = self.hub.token()
