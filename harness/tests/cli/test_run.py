"""clgrade run: one case, with what was printed, its values, and the student's own inputs."""
import json
import os
import subprocess
import unittest

from support.batch import BROKEN, RIGHT, UNSAFE
from support.checking import CHECKOUT, StudentTest

TRANSPOSE = """kernel void transpose(global const float *in, global float *out, uint w, uint h)
{
    uint x = get_global_id(0), y = get_global_id(1);
    if (x < w - 1 && y < h) out[x * h + y] = x == 1 && y == 0 ? 9 : in[y * w + x];
}
"""
SPARSE = "row_starts: %s\ncolumns: %s\nvalues: %s\nx: 10 100\n"


def plain(task):
    return (CHECKOUT / "reference" / task / "plain.cl").read_text()


class RunTest(StudentTest):
    def run_case(self, kernel, task, *arguments, inputs=None):
        self.put("k.cl", kernel)
        if inputs is not None:
            self.put("in.txt", inputs)
            arguments += ("--input", "in.txt")
        return subprocess.run([os.environ["CLGRADE"], "run", "k.cl", "--task", task, *arguments],
                              cwd=self.folder, capture_output=True, encoding="utf-8", timeout=120)

    def result(self, *arguments, **more):
        run = self.run_case(*arguments, "--json", **more)
        self.assertTrue(run.stdout, run.stderr)
        result = json.loads(run.stdout)
        self.assertEqual(run.returncode, int(result["verdict"] != "accepted"))
        return result

    def refused(self, message, *arguments, **more):
        run = self.run_case(*arguments, **more)
        self.assertEqual((run.returncode, run.stdout), (2, ""))
        self.assertIn(message, run.stderr)

    def test_values_stand_side_by_side_below_what_was_printed(self):
        kernel = RIGHT.replace("    if (i", r'if (i < n) printf("\033[2J%g\n", a[i]); if (i')
        run = self.run_case(kernel, "aplusb", inputs="a,b\n0.5,2\n3,-4\n")
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
        self.assertNotIn("\033", run.stdout)
        self.assertRegex(run.stdout, r"(?s)printed\n.*2J0\.5\n.*2J3\n.*index +a +b +expected +"
                                     r"actual\n +0 +0\.5 +2 +2\.5 +2\.5\n +1 +3 +-4 +-1 +-1\n")

    def test_a_matrix_has_a_map_of_its_wrong_elements(self):
        text = self.run_case(TRANSPOSE, "transpose", inputs="1 2 3\n4 5 6\n").stdout
        self.assertRegex(text, r"2 +5 +│ +✗9 +5\n")
        self.assertRegex(text, r"0  \.\.\n +1  x\.\n +2  \?\?\n")
        output, = self.result(TRANSPOSE, "transpose", inputs="1 2 3\n4 5 6\n")["outputs"]
        self.assertEqual((output["expected"], output["actual"], output["wrong"]),
                         ([1, 4, 2, 5, 3, 6], [1, 4, 9, 5, None, None], [2, 4, 5]))
        large = self.run_case(TRANSPOSE, "transpose", "--size", "64x128").stdout
        self.assertIn("2 × 2 elements", large)
        self.assertRegex(large, r" 0  x\.{63}\n(.*  \.{64}\n){30} +62  \?{64}\n")

    def test_safety_is_checked_at_the_chosen_size(self):
        self.assertEqual(self.result(UNSAFE, "aplusb", "--size", "128")["verdict"], "accepted")
        result = self.result(UNSAFE, "aplusb", "--size", "5")
        self.assertEqual((result["verdict"], result["comments"][0]["rule"]),
                         ("unsafe", "out-of-bounds"))

    def test_the_order_that_goes_wrong_is_the_one_shown(self):
        kernel = """kernel void sum(global const uint *values, global uint *total, uint n)
            { if (get_global_id(0) < n) atomic_xchg(total, values[get_global_id(0)]); }"""
        result = self.result(kernel, "sum", inputs="0 0 7")
        self.assertEqual((result["verdict"], result["outputs"][0]["actual"]), ("wrong_answer", [0]))

    def test_what_was_printed_outlives_an_endless_loop(self):
        kernel = RIGHT.replace("    if (i", 'if (!i) printf("here"); while (a[0] == 1); if (i')
        result = self.result(kernel, "aplusb", inputs="a: 1\nb: 2")
        self.assertEqual((result["verdict"], result["printed"], result["outputs"]),
                         ("timeout", "here", []))

    def test_code_that_does_not_compile(self):
        self.assertEqual(self.result(BROKEN, "aplusb")["verdict"], "build_error")

    def test_a_seed_gives_the_inputs_that_check_had(self):
        wrong = RIGHT.replace("a[i] + b[i]", "n == 33 && i == 5 ? 1 : a[i] + b[i]")
        start = self.check(wrong, "--seed", "s")["comments"][0]["message"].split(" Wrong")[0]
        self.assertIn("At n = 33, `c[5]` is 1 but should be", start)
        again = self.result(wrong, "./task", "--size", "33", "--seed", "s")
        self.assertIn(start, again["comments"][0]["message"])

    def test_each_task_takes_a_file(self):
        for task, inputs, shape, expected in [
            ("matmul", "a\n1 2\n3 4\n5 6\nb\n1\n10\n", "m = 3, n = 1, k = 2", [21, 43, 65]),
            ("spmv", SPARSE % ("0 2 2 3", "1 0 1", "1 2 3"), "rows = 3, width = 2, nonzeros = 3",
             [120, 0, 300]),
            ("mandelbrot", "xs: 0 3\nys: 0\niterations = 9",
             "width = 2, height = 1, iterations = 9", [9, 0]),
            ("sort", "3\n1\n2\n", "n = 3", [1, 2, 3]),
            ("prefix-sum", "values\n1,2,3", "n = 3", [1, 3, 6]),
            ("matrix-add", "width = 1\na: 1 2\nb: 3 4",
             "width = 1, height = 2, aplusb_matrix_good", [4, 6]),
        ]:
            with self.subTest(task):
                result = self.result(plain(task), task, inputs=inputs)
                self.assertEqual((result["verdict"], result["shape"],
                                  result["outputs"][0]["actual"]), ("accepted", shape, expected))

    def test_a_variant_chooses_the_kernel(self):
        result = self.result(plain("matrix-add"), "matrix-add", "--size", "5x3", "--variant",
                             "aplusb_matrix_bad")
        self.assertEqual(result["shape"], "width = 5, height = 3, aplusb_matrix_bad")

    def test_an_input_against_the_rules_is_not_the_kernels_fault(self):
        for parts, message in [
            (("0 4000000000 2", "0 1", "1 2"), "line 1: row_starts[2] breaks a rule"),
            (("1 2", "0 1", "1 2"), "line 1: row_starts[0] breaks a rule"),
            (("0 3", "0 1", "1 2"), "line 1: row_starts[1] breaks a rule"),
            (("0 2", "0 2", "1 2"), "line 2: columns[1] breaks a rule"),
            (("0 2", "0 1", "3e38 1"), "line 3: values[0] breaks a rule"),
        ]:
            with self.subTest(parts):
                self.refused("in.txt: " + message, plain("spmv"), "spmv", inputs=SPARSE % parts)

    def test_a_task_that_states_no_rules_takes_no_file(self):
        self.put("task/task.json", (self.folder / "task/task.json").read_text().replace(
            str(CHECKOUT / "reference/aplusb"), "."))
        self.put("task/plain.cl", RIGHT)
        self.put("task/reference.c", (CHECKOUT / "reference/aplusb/reference.c").read_text()
                 .replace(".input_fault = clg_any_input,", ""))
        self.refused("has no input_fault", RIGHT, "./task", inputs="a: 1\nb: 2")

    def test_wrong_usage(self):
        for task, arguments, message in [
            ("aplusb", ["--size", "5x"], "whole numbers"),
            ("aplusb", ["--size", "5x3"], "too many numbers: task aplusb takes n"),
            ("aplusb", ["--size", "5", "--input", "k.cl"], "leave out --size"),
            ("aplusb", ["--input", "absent"], "absent"),
            ("aplusb", ["--variant", "other"], "no variant"),
            ("matmul", ["--size", "2000000000"], "run's limit"),
            ("mandelbrot", ["--size", "1x1x2000000000"], "limit for iterations"),
        ]:
            with self.subTest(arguments):
                self.refused(message, plain(task), task, *arguments)


if __name__ == "__main__":
    unittest.main()
