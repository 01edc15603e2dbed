"""`clgrade check --format`, and the scripts that docs/other-graders.md gives for it."""
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import jsonschema

CLGRADE = Path(os.environ["CLGRADE"])
CHECKOUT = Path(__file__).resolve().parents[3]
RIGHT = (CHECKOUT / "reference/aplusb/plain.cl").read_text()
UNSAFE = """kernel void aplusb(global const float *a, global const float *b, global float *c, int n)
{
    if (get_global_id(0) <= n) c[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)];
}
"""
CLASSROOM = {"CLASSROOM": "gpu", "ASSIGNMENT": "task01", "ASSIGNMENT_TYPE": "individual",
             "OWNER": "student", "SUBMISSION_TAG": "submit/2026-09-01T10-00-00Z-a1b2c3d",
             "COMMIT_URL": "https://git.example/commit", "RELEASE_URL": "https://git.example/tag"}


def record(required, optional=None, closed=True):
    return {"type": "object", "properties": {**required, **(optional or {})},
            "required": list(required), "additionalProperties": not closed}


# The rules of Classroom 50's result-v1.schema.json and of Gradescope's "Autograder Specifications".
TEXT, NUMBER = {"type": "string", "minLength": 1}, {"type": "number"}
POINTS = {key: {"type": "integer", "minimum": 0} for key in ("score", "max-score")}
CLASSROOM50 = record({
    **{key: TEXT for key in ("classroom", "assignment", "owner", "commit", "release", "review")},
    "schema": {"const": "classroom50/result/v1"}, "submission": {**TEXT, "pattern": "^submit/"},
    "assignment_type": {"enum": ["individual", "group"]},
    "datetime": {**TEXT, "pattern": r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$"}, **POINTS,
    "tests": {"type": "array", "items": record(
        {"test-name": TEXT, "passed": {"type": "boolean"}, **POINTS}, closed=False)}})
OUTPUT = {"output": TEXT, "output_format": {"const": "text"}}
GRADESCOPE = record(
    {"score": NUMBER, **OUTPUT, "tests": {"type": "array", "items": record(
        {"name": TEXT, "score": NUMBER, "max_score": NUMBER,
         "status": {"enum": ["passed", "failed"]}}, OUTPUT)}},
    {"leaderboard": {"type": "array", "items": record(
        {"name": TEXT, "value": NUMBER, "order": {"enum": ["asc", "desc"]}})}})


def documented_script(containing):
    page = (CHECKOUT / "docs/other-graders.md").read_text()
    return next(block for block in re.findall(r"(?s)```\w+\n(.*?)```", page) if containing in block)


class Formats(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.submission = self.folder / "submission"
        self.submission.mkdir()

    def run_on(self, kernel, *command, **variables):
        (self.submission / "aplusb.cl").write_text(kernel)
        return subprocess.run(command, cwd=self.submission, capture_output=True, text=True, env={
            "PATH": f"{CLGRADE.parent}:{os.environ['PATH']}", **CLASSROOM,
            "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"], **variables})

    def gradescope(self, kernel):
        shutil.rmtree(self.folder / "results", ignore_errors=True)
        (self.folder / "results").mkdir()
        script = documented_script("--format gradescope").replace("/autograder", str(self.folder))
        self.run_on(kernel, "sh", "-c", script)
        result = json.loads((self.folder / "results/results.json").read_text())
        jsonschema.validate(result, GRADESCOPE)
        return result

    def assert_classroom50(self, text, score, max_score):
        result = json.loads(text)
        jsonschema.validate(result, CLASSROOM50)
        for key, total in (("score", score), ("max-score", max_score)):
            self.assertEqual((result[key], sum(test[key] for test in result["tests"])),
                             (total, total))
        return result

    def test_gradescope_ranks_only_accepted_kernels(self):
        right, unsafe = self.gradescope(RIGHT), self.gradescope(UNSAFE)
        self.assertEqual((right["score"], right["leaderboard"][0]["name"]), (5, "GB/s (estimate)"))
        self.assertEqual((unsafe["score"], unsafe.get("leaderboard")), (4, None))
        self.assertEqual([test["status"] for test in unsafe["tests"]].count("failed"), 1)
        self.assertIn("aplusb.cl:3: ", unsafe["output"])

    def test_classroom50_script_exits_with_zero_for_a_low_grade(self):
        # The lines that fetch and build clgrade are left out.
        script = re.sub(r"(?m)^subprocess\.run.*", "", documented_script("classroom50"))
        script = script.replace("{harness}/build/clgrade", str(CLGRADE))
        run = self.run_on(UNSAFE, sys.executable, "-c", script, TMPDIR=str(self.folder))
        self.assertEqual(run.returncode, 0, run.stderr)
        result = self.assert_classroom50((self.submission / "result.json").read_text(), 4, 5)
        self.assertEqual((result["owner"], result["review"]), ("student", CLASSROOM["COMMIT_URL"]))

    def test_classroom50_gets_the_review_as_its_release_body(self):
        body, other = self.submission / "release-body.md", self.folder / "other"
        other.write_text("kept")
        body.symlink_to(other)
        self.run_on(UNSAFE, "clgrade", "check", ".", "--task=aplusb", "--format=classroom50")
        self.assertIn("`aplusb.cl:3`", body.read_text())
        self.assertEqual(other.read_text(), "kept")

    def test_classroom50_scales_a_fractional_rubric_alike_for_everybody(self):
        task = json.loads((CHECKOUT / "tasks/aplusb/task.json").read_text())
        task.update(reference=str(CHECKOUT / "reference/aplusb"),
                    rubric={"correctness": 3, "partly_correct": 1.5, "safety": 1, "bandwidth": 1})
        (self.folder / "task.json").write_text(json.dumps(task))
        for kernel, score in ((UNSAFE, 40), ("no kernel", 0)):
            run = self.run_on(kernel, "clgrade", "check", ".", "--task=..", "--format=classroom50")
            self.assert_classroom50(run.stdout, score, 50)

    def test_no_grade_gives_no_file(self):
        for name in ("first", "second"):
            (self.submission / name).mkdir()
            (self.submission / name / "aplusb.cl").write_text(f"// {name}\n{RIGHT}")
        for name in ("gradescope", "classroom50"):
            run = self.run_on(RIGHT, "clgrade", "check", ".", "--task=aplusb", f"--format={name}")
            self.assertEqual((run.returncode, run.stdout), (3, ""))
            self.assertIn("not graded (needs_review)", run.stderr)

    def test_wrong_format_or_missing_variable_is_named(self):
        for name, cause in (("canvas", "gradescope or classroom50"), ("classroom50", "OWNER")):
            run = self.run_on(RIGHT, "clgrade", "check", ".", f"--format={name}", OWNER="")
            self.assertEqual((run.returncode, run.stdout), (2, ""))
            self.assertIn(cause, run.stderr)


if __name__ == "__main__":
    unittest.main()
