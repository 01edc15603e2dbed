"""Made-up graded classes, and the views that clgrade writes from them."""
import base64
import csv
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

PATH = "src/cl/aplusb.cl"
PLAIN = """__kernel void aplusb(__global const float *a, __global const float *b,
                     __global float *c, unsigned int n)
{
    const unsigned int i = get_global_id(0);
    if (i >= n)
        return;
    c[i] = a[i] + b[i];
}
"""
UNUSUAL = """#define WIDTH 4
static float4 add(float4 left, float4 right) { return fma(left, 1.0f, right); }

__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    for (size_t at = get_global_id(0) * WIDTH; at < n; at += get_global_size(0) * WIDTH) {
        if (n - at >= WIDTH)
            vstore4(add(vload4(0, a + at), vload4(0, b + at)), 0, c + at);
        else
            for (size_t rest = at; rest != n; ++rest) c[rest] = b[rest] + a[rest];
    }
}
"""
SCORES = {"accepted": 5, "unsafe": 4, "too_slow": 4,
          "grader_error": None, "unsupported": None, "needs_review": None}


def encoded(text):
    return base64.b64encode(text if isinstance(text, bytes) else text.encode()).decode()


def comment(rule, line, message="It goes wrong.", severity="error", **more):
    return {"rule": rule, "severity": severity, "path": PATH, "line": line, "message": message,
            **more}


def attempt(name, verdict="accepted", source=PLAIN, ratio=1.0, error=0.02, device="cpu",
            comments=(), estimate=None, **more):
    score = SCORES.get(verdict, 0)
    speed = {"metric": "gb_per_s", "gb_per_s": 20 * ratio, "peak": 40, "of_peak": ratio / 2,
             "shape": "n=1000", "vs_plain": ratio, "vs_plain_low": ratio - error,
             "vs_plain_high": ratio + error}
    result = {"verdict": verdict, "score": score, "max_score": 5, "summary": "A sentence.",
              "submission": {"id": name, "commit": None, "path": PATH},
              "checks": [{"name": "correctness", "title": "Right output", "max_score": 3,
                          "status": "passed" if score else "failed", "score": 3 if score else 0}],
              "performance": speed if score else None, "comments": list(comments),
              "environment": {"device": device, "driver": "1", "seed": "1", "sandbox": True}}
    if estimate:
        result["estimate"] = {
            "device": "H100", "shape": "n=9000", "metric": "gb_per_s", "gb_per_s": 2000 * estimate,
            "vs_plain": estimate, "of_peak": estimate / 2, "limited_by": "local_memory",
            "decides": device == "cpu", "lines": [{"path": PATH, "line": 7, "share": 0.93}]}
    return {"result": result, "files": {PATH: encoded(source)}, **more}


def grade(*attempts, counted=0, **more):
    score = attempts[counted]["result"]["score"] if attempts else 0
    return {"attempts": attempts, "counted": counted, "score": score, **more}


def student(key, *grades, **more):
    return {"id": key, "grades": grades or [grade(attempt(key))], **more}


def one_attempt(key, *arguments, **more):
    return student(key, grade(attempt(key, *arguments, **more)))


class ViewsTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="clgrade-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.page = self.folder / "report/index.html"

    def write(self, students, tasks=({"name": "aplusb", "points": 5},), **more):
        """Returns the seconds that writing the views took."""
        described = self.folder / "class.json"
        described.write_text(json.dumps({"students": students, "tasks": tasks, **more}))
        tool = Path(os.environ["CLGRADE"]).parent / "bin-test/write-views"
        return float(subprocess.check_output([tool, described, self.folder]))

    def table(self, name, **dialect):
        with open(self.folder / name, encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file, **dialect))

    def overview(self):
        found = re.search(r'id="overview"[^>]*>([^<]*)<', self.page.read_text(encoding="utf-8"))
        return json.loads(found[1])
