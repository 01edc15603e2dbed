"""What the judge makes of the virtual GPU: sizes, coverage, causes, and who has the last word."""
import unittest

from support.checking import CHECKOUT, StudentTest

ADD = """kernel void aplusb(global const float *a, global const float *b, global float *c, uint n)
{
    size_t i = get_global_id(0);
    %s
    if (i < n)
        c[i] = a[i] + b[i];
}
"""
LAUNCH = """void launch(clg_plan *p, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0];
    const clg_argument a = clg_buffer(p, "a"), b = clg_buffer(p, "b"), c = clg_buffer(p, "c");
    clg_launch(p, "aplusb", CLG_RANGE(n), CLG_RANGE(%s), a, b, c, clg_integer("n", n));
    %s
}
"""
TRANSPOSE = """kernel void transpose(global const float *a, global float *t, uint %s, uint %s)
{
    uint x = get_global_id(%d), y = get_global_id(%d);
    if (x < one && y < two)
        t[x * %s + y] = a[y * one + x];
}
"""
TREE_SUM = """kernel void sum(global const uint *x, global uint *total, uint n)
{
    local uint part[1024];
    const uint at = get_local_id(0);
    part[at] = get_global_id(0) < n ? x[get_global_id(0)] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint gap = 1; gap < get_local_size(0); gap *= 2) {
        if (at % (2 * gap) == 0)
            part[at] += part[at + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (at == 0)
        atomic_add(total, part[0]);
}
"""


class KernelTest(StudentTest):
    def use_reference(self, name):
        task = (self.folder / "task/task.json").read_text()
        self.put("task/task.json", task.replace(str(CHECKOUT / "reference/aplusb"),
                                                str(CHECKOUT / "reference" / name)))

    def expect(self, result, verdict, rule, words, line=None):
        self.assertEqual(result["verdict"], verdict, result["comments"])
        found = [comment for comment in result["comments"] if comment["rule"] == rule]
        self.assertEqual(len(found), 1, result["comments"])
        self.assertIn(words, found[0]["message"])
        if line:
            self.assertEqual(found[0]["line"], line)


class SecondOpinion(KernelTest):
    def expect_full_marks(self, result, words):
        """Some versions of POCL get it right, and then there is a figure instead of the note."""
        self.assertEqual((result["verdict"], result["score"]), ("accepted", result["max_score"]),
                         result["comments"])
        if not result["performance"]:
            self.expect(result, "accepted", "not-measured", words)

    def setUp(self):
        super().setUp()
        self.put_task(bandwidth=1)

    def test_code_that_the_driver_cannot_build_keeps_its_marks(self):
        result = self.check(ADD % "i = work_group_broadcast(i, 0) + get_local_id(0);")
        self.expect_full_marks(result, "cannot build")

    def test_such_code_is_still_checked(self):
        result = self.check(ADD % "i = work_group_broadcast(i, 1) + get_local_id(0);")
        self.assertEqual(result["verdict"], "wrong_answer")

    def test_code_that_the_driver_miscompiles_keeps_its_marks(self):
        self.use_reference("sum")
        self.expect_full_marks(self.check(TREE_SUM), "The virtual GPU")


class Causes(KernelTest):
    def setUp(self):
        super().setUp()
        self.use_reference("transpose")

    def command(self, *arguments):
        return [*super().command(*arguments), "--size", "64"]

    def expect_cause(self, choices, words, line):
        self.expect(self.check(TRANSPOSE % choices), "wrong_answer", "wrong-answer", words, line)

    def test_swapped_dimensions(self):
        self.expect_cause(("one", "two", 1, 0, "two"), "The dimensions are swapped", 3)

    def test_swapped_arguments(self):
        self.expect_cause(("two", "one", 0, 1, "two"), "when `two` and `one` are exchanged", 1)

    def test_right_only_for_a_square(self):
        self.expect_cause(("one", "two", 0, 1, "one"), "only when the sizes are equal", 5)


class Reach(KernelTest):
    def test_lines_that_never_ran_are_listed_in_their_own_files(self):
        self.assertEqual(self.check(ADD % "")["coverage"], {"unreached": [], "sizes_in_part": 0})
        self.put("body.h", "\n" + ADD % "if (n == 0)\n        c[0] = 1;")
        self.assertEqual(self.check('#include "body.h"\n')["coverage"]["unreached"],
                         [{"path": "body.h", "line": 6}])

    def test_sizes_grow_until_a_late_kernel_has_run(self):
        """It only spoils the output, which a sample of groups does not check."""
        self.put("launch.c", LAUNCH % (128, """if (n > 300000)
            clg_launch(p, "late", CLG_RANGE(1), CLG_RANGE(1), c, clg_integer("n", n));"""))
        late = "kernel void late(global float *c, uint n) { c[n / 3] = %s; }\n"
        self.assertEqual(self.check(ADD % "" + late % "c[n / 3]")["verdict"], "accepted")
        self.expect(self.check(ADD % "" + late % "0"), "wrong_answer", "wrong-answer", "At n = ")

    def test_a_barrier_loop_is_followed_into_rounds_that_small_sizes_lack(self):
        rounds = """local uint t[128];
    for (uint k = 0; k <= n / 200000 && k < 8 && get_group_id(0) == 0; k++) {
        t[i] = k;
        barrier(CLK_LOCAL_MEM_FENCE);
        i += t[127 - i] - k;
        %s
    }"""
        self.assertEqual(self.check(ADD % rounds % "barrier(CLK_LOCAL_MEM_FENCE);")["verdict"],
                         "accepted")
        result = self.check(ADD % rounds % "")
        self.assertIn("data-race", [comment["rule"] for comment in result["comments"]])
        self.assertLess(result["score"], result["max_score"])


class Overruns(KernelTest):
    def test_a_right_guard_is_not_blamed(self):
        result = self.check(ADD.replace("b[i];", "b[i];\n    if (i == n / 2) c[n] = 0;") % "")
        self.expect(result, "unsafe", "out-of-bounds", ". The output may still look right", 7)
        self.assertNotRegex(str(result["comments"]), "guard|rounded up")

    def test_a_single_variable_is_not_called_an_array(self):
        for statement, words in [
            ("struct { int v[2]; } s = {0}; i += 0 * s.v[2 + i % 2];", "reads outside `s`, which"),
            ("float2 s; ((float *)&s)[2 + i % 2] = 0;", "writes outside `s`, which is a single"),
            ("int s[1]; s[1 + i / 9999] = 0;", "writes `s[1]`, but the array is only `s[1]`"),
        ]:
            with self.subTest(statement):
                self.expect(self.check(ADD % statement), "unsafe", "out-of-bounds", words, 4)


class SameCode(KernelTest):
    def test_no_spelling_of_a_conditional_gives_the_device_other_code(self):
        """A device that took one of these branches would be wrong, and would measure nothing."""
        spellings = ["#ifndef __SPIR__\n%s\n#endif", "#if\\\nndef __SPIR__\n%s\n#end\\ \nif",
                     "%%:ifndef __SPIR__\n%s\n%%:endif", "%%\\\n:ifndef __SPIR__\n%s\n#endif",
                     "/* */ # /*\n*/ ifdef __SPIR__\n#else\n%s\n#endif",
                     "#if 0\n#elif !defined __SPIR__\n%s\n#endif"]
        result = self.check(ADD % "".join(f"\n{each % 'return;'}\n" for each in spellings))
        self.assertEqual((result["verdict"], result["comments"]), ("accepted", []))
        self.assertTrue(result["performance"])

    def test_trigraphs_hide_no_conditional(self):
        for hidden in ("??=ifndef __SPIR__\nreturn;\n??=endif",
                       "#if??/\nndef __SPIR__\nreturn;\n#endif"):
            with self.subTest(hidden):
                self.assertEqual(self.check(ADD % f"\n{hidden}\n")["verdict"], "build_error")

    def test_an_encoding_that_clang_refuses_is_a_build_error(self):
        for encoding in "utf-16", "utf-16-le", "utf-32":
            with self.subTest(encoding):
                self.expect(self.check((ADD % "").encode(encoding)), "build_error", "encoding",
                            "Save it as UTF-8")

    def test_assembly_is_a_build_error(self):
        self.expect(self.check(ADD % '__asm__ volatile("nop");'), "build_error", "build-error",
                    "assembly", 4)


class Launches(KernelTest):
    def test_what_no_gpu_launches(self):
        array = "%s int t[%d]; t[i %% 128] = 0; i += t[i %% 128];"
        for group, statement, words in [
            (1024, array % ("private", 128), None),
            (128, array % ("local", 12288), None),
            (1025, "", "1025 work-items where 1024"),
            (128, array % ("local", 12289), "bytes of local memory"),
            (128, array % ("private", 131073), "bytes of private memory"),
        ]:
            with self.subTest(group=group, statement=statement):
                self.put("launch.c", LAUNCH % (group, ""))
                result = self.check(ADD % statement)
                if words:
                    self.expect(result, "over_limit", "over-limit", words)
                else:
                    self.assertEqual(result["verdict"], "accepted", result["comments"])

    def test_a_launch_is_told_the_same_facts_on_every_machine(self):
        self.put("launch.c", LAUNCH % (
            "device->is_gpu && device->compute_units == 132 && device->max_group_size == 1024 && "
            "device->local_bytes == 48 << 10 ? 128 : 2048", ""))
        self.assertEqual(self.check(ADD % "")["verdict"], "accepted")


if __name__ == "__main__":
    unittest.main()
