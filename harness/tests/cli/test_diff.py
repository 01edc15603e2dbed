"""clgrade diff: the same code is called the same, and other code is shown and timed."""
import json
import subprocess
import unittest

from support.batch import BROKEN, RIGHT
from support.checking import StudentTest

NAMED = """typedef struct Pair { float left, right; } Pair;
__constant uint offsets[2] = {0, 1};
__attribute__((noinline)) float add(Pair pair) { return pair.left + pair.right; }
__kernel void aplusb(__global const float *a, __global const float *b, __global float *c, uint n)
{
    __local float staged[128];
    size_t index = get_global_id(0) + offsets[n == 0];
    staged[get_local_id(0)] = index < n ? add((Pair){a[index], b[index]}) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (index < n)
        c[index] = staged[get_local_id(0)];
}
"""
SLOW = RIGHT.replace("    if (i", "    for (volatile int k = 0; k < 40; k++);\n    if (i")


class DiffTest(StudentTest):
    def diff(self, old, new, status=0):
        self.put("old.cl", old)
        self.put("new.cl", new)
        run = self.clgrade("diff", "old.cl", "new.cl", "--json")
        self.assertEqual(run.returncode, status, run.stderr)
        return json.loads(run.stdout)

    def test_names_comments_and_lines_do_not_count(self):
        renamed = "// Сумма.\n\n#line 70\n" + NAMED
        for name in ["Pair", "pair", "left", "offsets", "add", "staged", "index"]:
            renamed = renamed.replace(name, name[::-1] + "2")
        result = self.diff(NAMED, renamed)
        self.assertEqual((result["same_code"], result["code_diff"], result["timing"]),
                         (True, None, None))

    def test_a_constant_counts(self):
        result = self.diff(NAMED, NAMED.replace("{0, 1}", "{0, 2}"))
        self.assertIs(result["same_code"], False)
        self.assertRegex(result["code_diff"], r"(?m)^\+@symbol1 .*i32 2\]")

    def test_a_swap_of_operands_is_shown_and_a_wrong_kernel_is_not_timed(self):
        result = self.diff(RIGHT.replace("a[i] + b[i]", "a[i] * b[i] - a[i]"),
                           RIGHT.replace("a[i] + b[i]", "a[i] * b[i] - b[i]"))
        self.assertEqual((result["same_code"], result["timing"]), (False, None))
        self.assertRegex(result["code_diff"], r"(?m)^\+  %")

    def test_git_refs_and_the_faster_version(self):
        git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", "-C", self.folder]
        self.put("k.cl", SLOW)
        for command in [["init", "-q"], ["add", "k.cl"], ["commit", "-qm", "Start"]]:
            subprocess.run(git + command, check=True)
        self.put("k.cl", RIGHT)
        text = self.clgrade("diff", "HEAD", ".").stdout
        self.assertIn("The new version is faster", text)
        self.assertRegex(text, r"(?m)^-.*load volatile")
        self.assertRegex(text, r"Instructions, unoptimised +\d+ → \d+")
        run = self.clgrade("diff", "HEAD", "no-such-thing")
        self.assertEqual(run.returncode, 2)
        self.assertIn("no-such-thing is not a file", run.stderr)

    def test_the_slower_version(self):
        timing = self.diff(RIGHT, SLOW)["timing"]
        self.assertEqual(timing["outcome"], "slower")
        self.assertTrue(timing["low"] <= timing["speedup"] <= timing["high"] < 1)

    def test_a_version_that_does_not_compile(self):
        result = self.diff(RIGHT, BROKEN, status=1)
        self.assertEqual((result["same_code"], result["new"]["verdict"]), (None, "build_error"))


if __name__ == "__main__":
    unittest.main()
