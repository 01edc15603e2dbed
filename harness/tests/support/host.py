"""Grades a class of whole programs once, for all the tests of a class."""
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
EXAMPLE = CHECKOUT / "kernels/aplusb-host/accepted"
MAIN, KERNEL = "src/main.c", "src/cl/aplusb.cl"
# Large enough for the layer to skip repeated launches and reads.
N = 300000


def files_of(folder):
    return {str(path.relative_to(folder)): path.read_text()
            for path in folder.rglob("*") if path.is_file()}


def program(*edits):
    """The right answer with each (old, new) replaced, in whichever file has it."""
    files = files_of(EXAMPLE)
    for old, new in (("N = 100000000", f"N = {N}"), *edits):
        [path] = [path for path, text in files.items() if old in text]
        files[path] = files[path].replace(old, new)
    return files


def put(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(data, Path):
            (folder / name).symlink_to(data)
        else:
            (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())


def put_task(folder, settings, rubric=None):
    task = json.loads((CHECKOUT / "tasks/aplusb-host/task.json").read_text())
    task["reference"] = str(CHECKOUT / "reference/aplusb")
    task["host"].update({"min_size": N, **settings})
    # Speed has tests of its own, and means little at this size.
    task["rubric"] = {**(rubric or task["rubric"]), "min_vs_plain": 0}
    put(folder, {"task.json": json.dumps(task)})
    put(folder / "starter", files_of(CHECKOUT / "tasks/aplusb-host/starter"))


def clgrade(*arguments, cwd=None, **variables):
    return subprocess.run([os.environ["CLGRADE"], *map(str, arguments)], capture_output=True,
                          encoding="utf-8", env={**os.environ, **variables}, cwd=cwd, check=False)


class HostTest(unittest.TestCase):
    settings, rubric = {}, None
    starter = {}  # Files besides the built-in starter's. None leaves the task with no starter.

    @classmethod
    def students(cls):
        raise NotImplementedError

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="clgrade-")))
        cls.folder.chmod(0o755)
        cls.files = cls.students()
        for name, files in cls.files.items():
            put(cls.folder / "class" / name, files)
        put_task(cls.folder / "task", cls.settings, cls.rubric)
        if cls.starter is None:
            shutil.rmtree(cls.folder / "task/starter")
        put(cls.folder / "task/starter", cls.starter or {})
        (cls.folder / "tmp dir").mkdir()
        run = clgrade("batch", cls.folder / "class", "--task", cls.folder / "task", "--size", N,
                      "--no-fixes",
                      "--out", cls.folder / "out", TMPDIR=str(cls.folder / "tmp dir"),
                      XDG_CACHE_HOME=str(cls.folder / "cache"), GRADER_SECRET="swordfish")
        cls.results = {path.stem: json.loads(path.read_text())
                       for path in cls.folder.glob("out/results/*/*.json")}
        assert cls.results.keys() == cls.files.keys(), run

    def expect(self, student, verdict, score, *rules):
        """Checks the grade, and that the comments above a note have exactly these rules."""
        result = self.results[student]
        found = {c["rule"] for c in result["comments"] if c["severity"] != "note"}
        self.assertEqual((result["verdict"], result["score"], found), (verdict, score, set(rules)),
                         result["comments"])

    def expect_comment(self, student, rule, code, words):
        """Some comment of that rule has the words, on the line with the code (None: no line)."""
        comments = [c for c in self.results[student]["comments"] if c["rule"] == rule]
        for comment in comments:
            if words in comment["message"] + comment.get("detail", ""):
                if code is None:
                    return self.assertIsNone(comment["line"])
                lines = self.files[student][comment["path"]].splitlines()
                [shown] = self.folder.glob(f"out/sources/*/{student}.json")
                self.assertIn(comment["path"],
                              [file["path"] for file in json.loads(shown.read_text())])
                return self.assertIn(code, lines[comment["line"] - 1])
        return self.fail(f"no {rule} comment says {words!r}: {comments}")
