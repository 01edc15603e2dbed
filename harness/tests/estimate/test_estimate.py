"""The estimate for a GPU: its order, its points and its advice, on a machine that has none."""
import functools
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from support.batch import RIGHT
from support.checking import CHECKOUT, StudentTest

BENCH = CHECKOUT / "harness/bench/estimates"
H100 = json.loads((CHECKOUT / "harness/estimate/h100.json").read_text())
LOOP = "mandelbrot loop REAL=%s TEST=%d STOPS=1 X=16 Y=16"
BLOCKED = "matmul blocked TILE=%d DEPTH=%d ACROSS=%d DOWN=%d PAD=0"
GOOD_SUM = "sum tree EACH=16 STRIDED=0 GROUP=256"
PADDED = "transpose tiled TILE=32 ROWS=4 PAD=1"
LONG_LOOP = "for (int k = 0; k < 400; k++) x = x * x + (x >> 3);"

# Rows of measured.tsv, each with the advice that fits it.
ADVICE = {
    "aplusb chunks EACH=1 GROUP=8": "Work-groups of 8 are too small",
    "aplusb grid-stride GROUPS=16 GROUP=256": "too few work-groups (16)",
    "aplusb columns STRIDE=33 GROUP=128": "elements that are far apart",
    "aplusb chunks EACH=1 GROUP=256": None,
    "sum private EACH=8 TOGETHER=1 GROUP=256": "queue for this atomic",
    "sum tree EACH=1 STRIDED=0 GROUP=128": "does too little",
    GOOD_SUM: None,
    "transpose tiled TILE=32 ROWS=8 PAD=0": "the same banks",
    PADDED: None,
    "matmul direct BY_COLUMNS=0 X=16 Y=16": "bring tiles into local memory",
    BLOCKED % (32, 32, 1, 1): "needs a load of its own",
    BLOCKED % (64, 16, 4, 4): "keep 8 × 8 results",
    LOOP % ("double", 0): "computes in `double`",
    LOOP % ("float", 1): "Compare the square",
    LOOP % ("float", 0): None,
    "sort bitonic GROUP=256": "go over the data",
}


def with_work(statements):
    """A right kernel that must work out x, for a size that never comes."""
    return RIGHT.replace("    if (i", f"    uint x = i;\n    {statements}\n"
                         "    if (n == 4000000000u + x % 2) c[0] = 0;\n    if (i")


def rules(result):
    return [comment["rule"] for comment in result["comments"]]


def said(result):
    return " ".join(comment["message"] for comment in result["comments"])


@functools.cache
def graded(row, *arguments):
    """The estimate is for the GPU's size, so a small timed one changes nothing in it."""
    task, kernel, *defines = row.split()
    head = "".join(f"#define {define.replace('=', ' ')}\n" for define in defines)
    with tempfile.TemporaryDirectory(prefix="clgrade-test-") as folder:
        for ending in ("cl", "launch.c"):
            Path(folder, f"k.{ending}").write_text(
                head + (BENCH / task / f"{kernel}.{ending}").read_text())
        run = subprocess.run([os.environ["CLGRADE"], "check", f"{folder}/k.cl", "--task", task,
                              "--size", "64", "--json", *arguments], capture_output=True)
    return json.loads(run.stdout)


class MeasuredKernelTest(unittest.TestCase):
    def test_pairs_are_in_the_order_that_an_h100_measured(self):
        rows = [line.split("\t") for line in (BENCH / "measured.tsv").read_text().splitlines()[1:]]
        measured = {" ".join(row[:3]): float(row[4]) for row in rows}
        pairs = [(slow, fast) for slow in ADVICE for fast in ADVICE
                 if slow.split()[0] == fast.split()[0] and measured[fast] > 1.4 * measured[slow]]
        self.assertGreater(len(pairs), 10)
        for slow, fast in pairs:
            with self.subTest(slow=slow, fast=fast):
                self.assertGreater(graded(slow)["estimate"]["seconds"],
                                   graded(fast)["estimate"]["seconds"])

    def test_each_kernel_gets_its_own_advice_and_no_other(self):
        for row, fitting in ADVICE.items():
            with self.subTest(row):
                text = said(graded(row))
                given = [advice for advice in ADVICE.values() if advice and advice in text]
                self.assertEqual(given, [fitting] if fitting else [])
                self.assertEqual("next-step" in rules(graded(row)), bool(fitting))
                self.assertEqual("`double`" in text, "double" in row)

    def test_only_a_sum_is_told_to_combine_its_elements(self):
        summing = said(graded("sum tree EACH=1 STRIDED=0 GROUP=128"))
        moving = said(graded("transpose tiled TILE=16 ROWS=16 PAD=1"))
        self.assertIn("combine 16 elements in a private variable", summing)
        self.assertIn("keep barriers out of the loop", moving)
        self.assertNotIn("combine", moving)

    def test_a_loop_is_not_advised_around_an_atomic_for_each_element(self):
        text = said(graded("sum private EACH=1 TOGETHER=1 GROUP=256"))
        self.assertIn("Combine a group's values", text)
        self.assertNotIn("does too little", text)

    def test_no_run_seed_or_size_changes_it(self):
        for row in (LOOP % ("float", 1), "spmv shared-row LANES=4 GROUP=128"):
            with self.subTest(row):
                self.assertEqual(graded(row, "--seed", "other", "--size", "99")["estimate"],
                                 graded(row)["estimate"])

    def test_the_statements_own_words_pass_in_mandelbrot(self):
        self.assertEqual(graded(LOOP % ("float", 1))["verdict"], "accepted")

    def test_only_an_array_with_rows_is_told_to_pad_them(self):
        self.assertIn("Pad the rows", said(graded("transpose tiled TILE=32 ROWS=8 PAD=0")))
        flat = graded("sum tree EACH=1 STRIDED=1 GROUP=256")
        self.assertIn("bank-conflict", rules(flat))
        self.assertNotIn("Pad", said(flat))


class EstimateTest(StudentTest):
    def put_model(self, model):
        self.put("task/other.json", model if isinstance(model, str) else json.dumps(model))
        task = json.loads((self.folder / "task/task.json").read_text())
        self.put("task/task.json", json.dumps({**task, "gpu": "other.json"}))

    def test_the_step_stands_at_the_costly_line(self):
        repeat = "for (int k = 0; k < 40; k++) "
        for work, advice in [
            (repeat + "x = (x + k) % (n + k);", "divides by a variable"),
            (repeat + "x += as_uint(sin((float)x));", "`sin` takes many instructions"),
            (repeat + "x += as_uint(pow((float)x, 3));", "For a small whole power"),
            ("if (i % 16 == 0) " + LONG_LOOP, "are idle here"),
        ]:
            with self.subTest(work):
                result = self.check(with_work(work))
                step, = [c for c in result["comments"] if c["rule"] == "next-step"]
                self.assertIn(advice, step["message"])
                self.assertEqual(step["excerpt"].strip(), work)
                self.assertEqual(result["estimate"]["lines"][0]["line"], step["line"])
                self.assertRegex(step["detail"], rf"[89]\d% +{step['line']} │ ")

    def test_a_serial_kernel_loses_speed_and_coalescing(self):
        self.put_task(bandwidth=1, warps=[{"rule": "uncoalesced", "max_ratio": 2, "points": 1}])
        self.assertEqual(self.check(RIGHT)["score"], 6)
        result = self.check("""kernel void aplusb(global const float *a, global const float *b,
            global float *c, uint n)
            { if (!get_global_id(0)) for (uint i = 0; i < n; i++) c[i] = a[i] + b[i]; }""")
        self.assertEqual((result["verdict"], result["score"]), ("too_slow", 4))
        self.assertIn("Share the loop", said(result))

    def test_the_margin_is_in_the_students_favour(self):
        kernel = with_work(LONG_LOOP)
        ratio = self.check(kernel)["estimate"]["vs_plain"]
        for factor, verdict in [(1.45, "accepted"), (1.55, "too_slow")]:
            self.put_task(bandwidth=1, min_vs_plain=factor * ratio)
            result = self.check(kernel)
            self.assertEqual(result["verdict"], verdict)
        self.assertIn("By the estimate for the NVIDIA H100, the kernel runs at", said(result))

    def test_a_task_may_model_another_gpu(self):
        usual = self.check(RIGHT)["estimate"]
        self.put_model({**H100, "name": "Slow card", "memory_bytes_per_ns": 100})
        other = self.check(RIGHT)["estimate"]
        self.assertEqual((usual["device"], other["device"], other["limited_by"]),
                         ("NVIDIA H100", "Slow card", "memory"))
        self.assertAlmostEqual(other["gb_per_s"], 100, delta=5)

    def test_a_bad_model_is_the_settings_fault(self):
        self.put("k.cl", RIGHT)
        for model, cause in [
            ("{\n,", "line 2"), ("[]", "object"), ({**H100, "units": 0}, "units"),
            ({**H100, "units": "132"}, "units"), ({**H100, "unit": 1}, "unit"),
            ({**H100, "slots": {}}, "integer"), (None, "other.json"),
        ]:
            with self.subTest(cause):
                self.put_model(model)
                if model is None:
                    (self.folder / "task/other.json").unlink()
                run = self.clgrade("check", "k.cl")
                self.assertEqual((run.returncode, run.stdout), (2, ""))
                self.assertRegex(run.stderr, f"other.json: .*{cause}")

    def test_diff_and_watch_show_the_change(self):
        change = r"Estimate for the NVIDIA H100: [\d.]+ GB/s → [\d.]+ GB/s, [\d.]+ times as fast"
        self.put("k.cl", with_work(LONG_LOOP))
        self.put("new.cl", RIGHT)
        self.assertRegex(self.clgrade("diff", "k.cl", "new.cl").stdout, change)
        with subprocess.Popen(self.command("check", "k.cl", "--watch", "--json"), cwd=self.folder,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watch:
            try:
                watch.stdout.readline()
                (self.folder / "new.cl").replace(self.folder / "k.cl")
                self.assertRegex(json.loads(watch.stdout.readline())["changes"], change)
            finally:
                watch.kill()

    def test_the_chosen_size_is_checked_for_safety(self):
        kernel = RIGHT.replace("    if (i", "    if (n == 100000 && i == n - 1 && a[n] == 7.5f)\n"
                               "        c[i] = 0;\n    if (i")
        result = self.check(kernel)
        self.assertEqual(result["verdict"], "unsafe")
        self.assertIn("At n = 100000", said(result))


if __name__ == "__main__":
    unittest.main()
