"""What a review says, beyond the verdict, about code that builds."""
import subprocess
import unittest

from support.batch import RIGHT
from support.checking import CHECKOUT, StudentTest

UNSET = RIGHT.replace("    if (i", "    __local float t[128];\n    if (i").replace(
    "b[i];", "b[i] + (t[get_local_id(0)] == 1234.5f ? 1 : -0.0f);")


class AdviceTest(StudentTest):
    def comment(self, result, rule):
        found = [comment for comment in result["comments"] if comment["rule"] == rule]
        self.assertEqual(len(found), 1, result["comments"])
        return found[0]

    def test_vectors_turn_no_check_off(self):
        joined = self.check((CHECKOUT / "kernels/aplusb/joined-halves.cl").read_text())
        self.assertEqual((joined["verdict"], joined["comments"]), ("accepted", []))
        unset = self.comment(self.check(UNSET + "typedef float16 wide;"), "uninitialised")
        self.assertIn("1234.5f", unset["excerpt"])

    def test_a_guess_at_the_arguments_is_shown_with_a_wrong_answer(self):
        result = self.check("kernel void aplusb(global float *sum, global float *x, "
                            "global float *y, uint n)"
                            "{ uint i = get_global_id(0); if (i < n) sum[i] = x[i]; }")
        self.assertIn("`sum` ← `a`, `x` ← `b`.",
                      self.comment(result, "wrong-answer")["message"])

    def test_sizes_are_matched_by_short_names(self):
        self.put("task/task.json", (self.folder / "task/task.json").read_text().replace(
            "reference/aplusb", "reference/transpose"))
        self.put("k.cl", "kernel void transpose(global const float *a, global float *t, uint h,"
                 " uint w) { uint x = get_global_id(0), y = get_global_id(1);"
                 " if (x < w && y < h) t[x * h + y] = a[y * w + x]; }")
        run = subprocess.run(self.command("check", "k.cl") + ["--size", "64"], cwd=self.folder,
                             capture_output=True, text=True)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)

    def test_constant_memory_that_a_gpu_lacks(self):
        result = self.check(RIGHT.replace("__global const float *b", "__constant float *b"))
        self.assertIn("`b` is `__constant`", self.comment(result, "large-constant")["message"])

    def test_barriers(self):
        weak = RIGHT.replace("    if (i", """__local int t[128]; t[i % 128] = 1;
            barrier(CLK_GLOBAL_MEM_FENCE);
            i *= t[0]; if (i""")
        self.assertIn("barrier on line 6 does not order this memory",
                      self.comment(self.check(weak), "data-race")["message"])
        missed = RIGHT.replace("    if (i", "if (i >= n) return;"
                               + "\nbarrier(CLK_LOCAL_MEM_FENCE);" * 2 + "if (i")
        self.assertEqual(self.comment(self.check(missed), "barrier-divergence")["line"], 6)

    def test_a_value_handed_over_within_a_group_needs_a_fence(self):
        source = RIGHT.replace("    if (i", """if (i == 2 && n > 3) c[2] = 0;
            barrier(CLK_GLOBAL_MEM_FENCE);
            if (i == 0) c[0] = 1;
            %s
            if (i < 2 && n > 3 && %s && i == 1) c[1] = c[0];
            barrier(CLK_GLOBAL_MEM_FENCE);
            if (i""")
        signal, fence = "atomic_inc((__global int *)c + 2) < 2", "mem_fence(CLK_GLOBAL_MEM_FENCE)"
        for condition, is_named in [(signal, True), ("true", False)]:
            race = self.comment(self.check(source % ("", condition)), "data-race")
            self.assertEqual(fence in race["message"], is_named, race["message"])
        self.assertEqual(self.check(source % (fence + ";", signal))["verdict"], "accepted")


if __name__ == "__main__":
    unittest.main()
