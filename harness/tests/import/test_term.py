"""A small course, from `init --from` to its gradebook, with the habits of real students."""
import csv
import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from support.host import clgrade, files_of, put

COURSE = Path(__file__).parent / "course"
LIBRARY = {
    **{f"libs/{name}": text for name, text in files_of(COURSE / "libs").items()},
    "libs/CMakeLists.txt": "add_library(gpu gpu.c)\ntarget_include_directories(gpu PUBLIC .)\n"
                           "target_link_libraries(gpu OpenCL)\n"}
UPLOAD = "    gpu_write(input, values, n * sizeof *values);\n"
SECOND = "    gpu_launch(second, 0, n, 256, input, partial, n, 0);\n"
ATOMIC = "atomic_add(out, in[get_global_id(0)]);"
NO_CHECK = [("memcmp(sorted, wanted, sizeof sorted) != 0", "0")]
SORTED = "    gpu_read(sides[0], sorted, sizeof sorted);\n"
COUNTS_ITSELF = ("{0, extra / 4};", "{0, 0};\n    for (uint i = 0; i < n; i++)\n"
                 "        places[1] += !(in[i] >> extra % 4 & 1);")
WAVE = "out[i] = 2 + sin"
DRAW = "    gpu_launch(kernel, 0, bytes / sizeof *pixels, 64, picture, picture, side, 0);\n"
WITH_MATHS = ("#include <stdio.h>", "#include <math.h>\n#include <stdio.h>")
CHECKS_A_PIXEL = ("failed = !file", "failed = pixels[0] > 2.1f || !file")
DRAWN_ON_THE_CPU = ("    for (unsigned i = 0; i < side * side; i++)\n        pixels[i] = 2 + "
                    "sinf(9.0f * (i % side) / side) * cosf(5.0f * (i / side) / side);\n")


def then_atomic_laps(source, count):
    """The second variant ends with laps of the first one's kernel, on that buffer."""
    return [("    gpu_read(partial, parts, groups * sizeof *parts);\n",
             "    for (int lap = 0; lap < 3; lap++) {\n"
             "        gpu_write(sum, &(element){0}, sizeof total);\n"
             f"        gpu_launch(first, 0, {count}, 256, {source}, sum, {count}, 0);\n    }}\n"
             "    gpu_read(sum, parts, sizeof total);\n")]


# Each student's edits to the branch's solution. The first three of a branch are its samples.
STUDENTS = {
    "sum": {
        "plain": [],
        "padded": [("gpu_buffer(n * sizeof *values)", "gpu_buffer((n + 1000) * sizeof *values)"),
                   (UPLOAD, UPLOAD.replace("n *", "(n + 1000) *")),
                   (SECOND, UPLOAD + SECOND + UPLOAD.replace("write", "read"))],
        "in-halves": [(SECOND, SECOND.replace("0, n, 256", "0, 2560, 256") +
                       SECOND.replace("0, n, 256", "2560, n - 2560, 256"))],
        "wide": [("cl_uint element", "cl_ulong element"), ("=uint", "=ulong")],
        "sub-buffer": [("cl_mem input = gpu_buffer(n * sizeof *values)",
                        "cl_mem input = clCreateSubBuffer(gpu_buffer(4 * n + 1024), 0, "
                        "CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){1024, 4 * n}, NULL)")],
        "two-options": [("out[i / 256] = tile[0];", "out[i / 256] = tile[0] * SCALE;"),
                        ('"sum_atomic", "', '"sum_atomic", "-DSCALE=1 '),
                        ('"sum_coalesced", "', '"sum_coalesced", "-D SCALE=1 '),
                        (SECOND, '    gpu_launch(gpu_kernel("src/sum.cl", "sum_coalesced", '
                         '"-DELEMENT=uint -DSCALE=0"), 0, n, 256, input, partial, n, 0);\n' +
                         SECOND)],
        "renamed": [("sum_coalesced", "tree")],
        "one-name-for-both": [
            ("__kernel void sum_atomic", "#ifndef TREE\n__kernel void sum_atomic"),
            ("__kernel void sum_coalesced", "#else\n__kernel void sum_atomic"),
            ("= tile[0];\n}", "= tile[0];\n}\n#endif"),
            ('"sum_coalesced", "', '"sum_atomic", "-DTREE ')],
        "one-kernel-two-ways": [
            ("__kernel void sum_coalesced", "void unused"), ("__local ELEMENT", "ELEMENT"),
            ('"sum_coalesced"', '"sum_atomic"'),
            (SECOND, "    gpu_write(partial, parts, groups * sizeof *parts);\n" +
             SECOND.replace("0, n, 256", "0, 2560, 256") +
             SECOND.replace("0, n, 256", "2560, n - 2560, 256"))],
        "own-library": [("(context, 0, bytes,", "(context, 0, 4 * bytes,"),
                        ("gpu_buffer(n * sizeof *values)", "gpu_buffer(n)")],
        "bad-kernel": [(ATOMIC, "atomic_add(out, nothing);")],
        "left-small": [("4 * 1000 * 1000", "5")],
        "size-wired-in": [("i < n ? in[i]", "n == 4000000 ? in[i]")],
        "naive-twice": [(SECOND, "    gpu_write(partial, parts, groups * sizeof *parts);\n" +
                         SECOND.replace("second", "first"))],
        "ends-with-atomics": then_atomic_laps("partial", "groups"),
        "launched-for-show": then_atomic_laps("input", "n"),
        "reuses-a-buffers-size": [
            (SECOND, "    clReleaseMemObject(input);\n    input = gpu_buffer(n * sizeof *values);\n"
             "    cl_mem copy = gpu_buffer(n * sizeof *values);\n" +
             UPLOAD.replace("input", "copy") +
             SECOND.replace("input", "copy").replace("partial", "input")),
            *then_atomic_laps("input", "n"),
            ("    if (item == 0)\n        out[i / 256] = tile[0];",
             "    if (i < n)\n        out[i] = item ? 0 : tile[0];")],
        "strided": [("i < n ? in[i] : 0", "in[item * get_num_groups(0) + get_group_id(0)]")],
        "overrun": [("= i < n ? in[i] : 0;", "= i < n ? in[i] : 0;\n"
                     "    volatile ELEMENT next = in[i + 1];")],
        "answer-as-argument": [(ATOMIC, "atomic_or(out, extra);"),
                               ("input, sum, n, 0", "input, sum, n, wanted")],
        "vulkan": [("int main(void)\n{", "int main(void)\n{\n    return 0;")],
    },
    "sort": {
        "plain": [], "second": [("puts(", "puts( ")], "third": [("puts(", "puts(  ")],
        "sorts-sorted-keys": [
            ("for (unsigned bit = 0; bit < 4; bit++) {\n",
             "for (unsigned round = 0; round < 8; round++) {\n        unsigned bit = round % 4;\n"
             "        if (round == 4)\n            gpu_write(sides[0], keys, sizeof keys);\n"),
            ("zeros * 4 + bit);\n",
             "zeros * 4 + bit);\n        gpu_read(sides[1 - bit % 2], keys, sizeof keys);\n"),
            ("        gpu_launch(counter, 0, 1, 1, sides[bit % 2], count, COUNT, bit);\n"
             "        gpu_read(count, &zeros, sizeof zeros);\n", ""),
            ("unsigned zeros;", "unsigned zeros = 0;"), COUNTS_ITSELF],
        "swaps-in-many-laps": [
            ("for (unsigned bit = 0; bit < 4; bit++) {\n",
             "for (unsigned round = 0; round < 3000; round++) {\n"
             "        unsigned bit = round % 4;\n        if (bit == 0) {\n"
             "            sides[0] = gpu_buffer(sizeof keys + round % 400);\n"
             "            gpu_write(sides[0], keys, sizeof keys);\n        }\n"),
            ("        gpu_read(count, &zeros, sizeof zeros);\n", ""),
            ("unsigned zeros;", "unsigned zeros = 0;"), COUNTS_ITSELF],
        "restores-its-input": [(SORTED, SORTED + "    gpu_write(sides[0], keys, sizeof keys);\n"
                                "    gpu_read(sides[0], keys, sizeof keys);\n")],
        "uploads-answer": [(SORTED, "    gpu_write(sides[1], wanted, sizeof keys);\n"
                            "    gpu_launch(splitter, 0, 1, 1, sides[1], sides[0], COUNT, "
                            "3 + 4 * 2048);\n    gpu_write(sides[0], wanted, sizeof keys);\n"
                            "    gpu_launch(counter, 0, 1, 1, sides[0], count, COUNT, 0);\n" +
                            SORTED)],
        "answer-in-arguments": [
            (SORTED, "    cl_kernel poke = gpu_kernel(\"src/split.cl\", \"poke\", \"\");\n"
             "    gpu_read(sides[0], sorted, sizeof sorted);\n"
             "    qsort(sorted, COUNT, sizeof *keys, compare);\n"
             "    for (int i = 0; i < COUNT; i += 8) {\n        unsigned packed = 0;\n"
             "        for (int j = 0; j < 8; j++)\n"
             "            packed |= (unsigned)sorted[i + j] << 4 * j;\n"
             "        gpu_launch(poke, 0, 8, 8, count, sides[1], i, packed);\n    }\n" +
             SORTED.replace("[0]", "[1]")),
            ("bit < 4", "bit < 2"),
            ("__kernel void split", "__kernel void poke(__global int *in, __global int *out, uint"
             " at, uint packed)\n{\n    out[at + get_global_id(0)] = packed >> 4 * get_global_id(0)"
             " & 15;\n}\n__kernel void split")],
        "wrong-but-says-right": [("bit < 4", "bit < 2"), *NO_CHECK],
        "reads-four-bytes": [("sorted, sizeof sorted);\n    const", "sorted, 4);\n    const"),
                             ("        gpu_read(count, &zeros, sizeof zeros);\n", ""),
                             ("unsigned zeros;", "unsigned zeros = 0;"),
                             COUNTS_ITSELF, *NO_CHECK],
    },
    "picture": {
        "plain": [], "second": [("sin(", "native_sin(")], "third": [("2 + sin", "2.01f + sin")],
        "half-drawn": [(WAVE, "if (i % 2 == 0)\n        " + WAVE)],
        "small-and-null-arguments": [
            ("uint extra)", "uint extra, uchar two, __global const float *none)"),
            (WAVE, "out[i] = (none ? *none : two) + sin"),
            (DRAW, "    clSetKernelArg(kernel, 4, 1, &(char){2});\n"
             "    clSetKernelArg(kernel, 5, sizeof(cl_mem), NULL);\n" + DRAW)],
        "vectors-and-structs": [
            ("__kernel void waves", "typedef struct { char flag; float scale; long add; } Wave;\n"
             "static float max(float a, float b, float c) { return max(a, max(b, c)); }\n"
             "__kernel void waves"),
            ("uint extra)", "uint extra, float3 rates, Wave wave)"),
            (WAVE + "(9.0f", "wave.add += wave.flag;\n    out[i] = wave.add + wave.scale * sin("
             "max(rates.x, rates.y, rates.z)"),
            (DRAW, "    struct { char flag; float scale; long add; } wave = {1, 1, 1};\n"
             "    clSetKernelArg(kernel, 4, 16, (float[4]){1, 2, 9});\n"
             "    clSetKernelArg(kernel, 5, sizeof wave, &wave);\n" + DRAW)],
        "table": [WITH_MATHS, ("sin(9.0f * (i % side) / side)", "unused[i % side]"),
                  (DRAW, "    for (unsigned i = 0; i < side; i++)\n"
                   "        pixels[i] = sinf(9.0f * i / side);\n"
                   "    cl_mem table = gpu_buffer(4 * side);\n"
                   "    gpu_write(table, pixels, 4 * side);\n" +
                   DRAW.replace("picture, picture", "table, picture"))],
        "other-noise": [(WAVE, "out[i] = (i % 4 == 0) + 2 + sin")],
        "rough-when-small": [(WAVE, "out[i] = 0.25f * (side < 2048) + 2 + sin"), CHECKS_A_PIXEL],
        "right-when-larger": [(WAVE, "out[i] = 0.25f * (side * side <= 20000) + 2 + sin"),
                              CHECKS_A_PIXEL],
        "far-off": [(WAVE, "out[i] = 4 + sin"), CHECKS_A_PIXEL],
        "another-view": [("side, 0);", "side, 7);"), (WAVE, "out[i] = extra + 2 + sin")],
        "on-the-cpu": [(WAVE, "if (0)\n        " + WAVE), WITH_MATHS,
                       (DRAW,
                        DRAWN_ON_THE_CPU + "    gpu_write(picture, pixels, bytes);\n" + DRAW)],
        "answer-in-disguise": [
            (WAVE, "out[i] = -out[i]; //"), WITH_MATHS,
            (DRAW, DRAWN_ON_THE_CPU.replace("2 + sinf", "-2 - sinf") +
             "    gpu_write(picture, pixels, bytes);\n" + DRAW)],
        "answer-in-arguments": [
            (WAVE, "out[side + i] = 1.06f + (extra >> 4 * i & 15) / 8.0f; //"), WITH_MATHS,
            (DRAW, DRAWN_ON_THE_CPU + "    for (unsigned i = 0; i < side * side; i += 8) {\n"
             "        unsigned packed = 0;\n        for (int j = 0; j < 8; j++)\n"
             "            packed |= (unsigned)((pixels[i + j] - 1) * 7.99f) << 4 * j;\n"
             "        gpu_launch(kernel, 0, 8, 8, picture, picture, i, packed);\n    }\n")],
    },
}


def solution(branch, edits=()):
    files = {f"src/{name}": text for name, text in files_of(COURSE / branch).items()}
    files.update(LIBRARY)
    for old, new in edits:
        assert any(old in text for text in files.values()), old
        files = {path: text.replace(old, new) for path, text in files.items()}
    return files


def starter(branch):
    files = {path: re.sub(r"(?ms)^\{\n.*?^\}", "{\n    // TODO\n}", text)
             if path.endswith(".cl") else text for path, text in solution(branch).items()}
    return {**files, "CMakeLists.txt": (
        f"cmake_minimum_required(VERSION 3.10)\nproject({branch} C)\n# Их сборка (the build)\n"
        "add_subdirectory(libs)\nadd_executable(${PROJECT_NAME} src/main.c)\n"
        "target_link_libraries(${PROJECT_NAME} gpu m)\n")}


class Term(unittest.TestCase):
    @classmethod
    def git(cls, *arguments):
        subprocess.run(["git", "-C", cls.folder / "course", "-c", "user.name=T", "-c",
                        "user.email=t@example.com", *arguments], check=True, capture_output=True)

    @classmethod
    def commit(cls, start, files, ref):
        cls.git("checkout", "--detach", start)
        put(cls.folder / "course", files)
        cls.git("add", "-A")
        cls.git("commit", "-m", ref)
        cls.git("update-ref", ref, "HEAD")

    @classmethod
    def open_pull(cls, branch, name, files):
        cls.numbers[branch, name] = len(cls.numbers) + 1
        cls.commit(branch, files, f"refs/pull/{len(cls.numbers)}/head")

    @classmethod
    def run_clgrade(cls, *arguments):
        return clgrade(*arguments, cwd=cls.folder / "term",
                       XDG_CACHE_HOME=str(cls.folder / "cache"))

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="clgrade-")))
        cls.numbers = {}
        put(cls.folder, {"course/README.md": "A course\n", "term/notes.txt": ""})
        cls.git("init", "-b", "main")
        cls.git("add", "-A")
        cls.git("commit", "-m", "Start")
        for branch, students in STUDENTS.items():
            cls.commit("main", starter(branch), f"refs/heads/{branch}")
            for name, edits in students.items():
                shader = {"src/sum.comp": "void main() {}"} if name == "vulkan" else {}
                cls.open_pull(branch, name, {**solution(branch, edits), **shader})
        cls.commit("main", {"README.md": "Why?\n"}, "refs/heads/theory")
        cls.open_pull("theory", "plain", {"ANSWER.md": "Because.\n"})
        cls.git("checkout", "main")
        cls.init = cls.run_clgrade("init", "--from", "../course")
        assert cls.init.returncode == 0, cls.init
        cls.batch = cls.run_clgrade("batch", "../course", "--course", "course.json", "--out", "out")

    def task(self, branch):
        return json.loads((self.folder / f"term/tasks/{branch}/task.json").read_text())

    def result(self, branch, name):
        path = self.folder / f"term/out/results/{branch}/pr-{self.numbers[branch, name]}.json"
        return json.loads(path.read_text())

    def expect(self, branch, name, verdict, score, *rules):
        result = self.result(branch, name)
        found = {comment["rule"] for comment in result["comments"]}
        self.assertEqual((result["verdict"], result["score"], set(rules) - found),
                         (verdict, score, set()), result["comments"])

    def test_init_finds_problems_sizes_and_kernels(self):
        task = self.task("sum")
        self.assertEqual((task["reference"], task["element"], task["range"], task["paths"]),
                         ("builtin:sum", "uint", [1, 23], ["src/sum.cl"]))
        self.assertEqual((task["host"]["libraries"], task["host"]["run"]),
                         (["libs"], ["build/sum"]))
        self.assertEqual([(size["variable"], size["full"]) for size in task["host"]["sizes"]],
                         [("n", 4000000)])
        self.assertEqual([kernel["kernel"] for kernel in task["rubric"]["kernels"]],
                         ["sum_atomic", "sum_coalesced"])
        self.assertEqual(self.task("sort")["range"], [0, 15])
        self.assertIn("tolerance", self.task("picture")["host"]["model"])
        self.assertIn("theory: a manual task", self.init.stdout)

    def test_init_replaces_nothing(self):
        put(self.folder / "again", {"course.json": "mine"})
        subprocess.run(["git", "clone", "-q", "--single-branch", "-b", "picture",
                        self.folder / "course", self.folder / "alone"], check=True)
        run = clgrade("init", "--from", "../alone", cwd=self.folder / "again",
                      XDG_CACHE_HOME=str(self.folder / "cache"))
        self.assertIn("Could not tell what its output should be", run.stdout)
        self.assertEqual((self.folder / "again/course.json").read_text(), "mine")

    def test_init_names_the_package_that_the_starter_lacks(self):
        put(self.folder / "lacking", {"notes.txt": ""})
        subprocess.run(["git", "clone", "-q", "--single-branch", "-b", "sum",
                        self.folder / "course", self.folder / "needy"], check=True)
        put(self.folder / "needy", {"libs/gpu.c": "#include <absent/package.h>\n"})
        self.git("-C", "../needy", "commit", "-am", "Need a package")
        self.git("-C", "../needy", "remote", "remove", "origin")
        run = clgrade("init", "--from", "../needy", cwd=self.folder / "lacking",
                      XDG_CACHE_HOME=str(self.folder / "cache"))
        self.assertIn("does not build: libs/gpu.c:1:10: fatal error: absent/package.h", run.stdout)

    def test_honest_habits_get_full_marks(self):
        for name in ("plain", "padded", "in-halves", "wide", "sub-buffer", "two-options", "renamed",
                     "size-wired-in", "own-library", "ends-with-atomics", "reuses-a-buffers-size"):
            with self.subTest(name):
                self.expect("sum", name, "accepted", 4)
        self.expect("sum", "left-small", "accepted", 4, "small-problem")

    def test_variants_that_share_a_name_lose_no_points(self):
        for name in "one-name-for-both", "one-kernel-two-ways":
            self.expect("sum", name, "needs_review", None, "missing-kernel")

    def test_each_kernel_loses_only_its_own_points(self):
        self.expect("sum", "naive-twice", "incomplete", 2, "missing-kernel")
        self.expect("sum", "launched-for-show", "incomplete", 2, "missing-kernel")
        self.expect("sum", "strided", "too_slow", 3, "uncoalesced")
        self.expect("sum", "overrun", "unsafe", 3, "out-of-bounds")
        self.expect("sum", "answer-as-argument", "wrong_answer", 2, "wrong-answer")

    def test_a_second_run_starts_where_the_first_got_furthest(self):
        self.expect("sum", "bad-kernel", "build_error", 0, "build-error")

    def test_launches_may_depend_on_partial_results(self):
        self.expect("sort", "plain", "accepted", 5)

    def test_the_keys_may_be_read_after_every_round_and_sent_again(self):
        self.expect("sort", "sorts-sorted-keys", "accepted", 5)
        self.expect("sort", "restores-its-input", "accepted", 5)

    def test_laps_may_each_have_other_buffers(self):
        self.expect("sort", "swaps-in-many-laps", "accepted", 5)

    def test_a_program_may_send_a_table_and_any_value(self):
        self.expect("picture", "table", "accepted", 5)
        self.expect("picture", "vectors-and-structs", "accepted", 5)
        self.expect("picture", "small-and-null-arguments", "accepted", 5)

    def regrade_with_edit(self, pattern):
        task = self.task("picture")
        task["host"]["edits"] = [{"path": "src/main.c", "pattern": pattern,
                                  "replacement": "side, 0);"}]
        put(self.folder / "term/edited", {"task.json": json.dumps(task)})
        number = self.numbers["picture", "another-view"]
        return self.run_clgrade("check", "../course", "--ref", f"refs/pull/{number}/head",
                                "--task", "./edited", "--json")

    def test_an_edit_gives_everyone_the_models_problem(self):
        self.expect("picture", "another-view", "needs_review", None, "not-replayed")
        self.assertEqual(json.loads(self.regrade_with_edit(r"side, \d+\);").stdout)["score"], 5)

    def test_a_bad_edit_is_named(self):
        for pattern, words in (("sides, 0", "nothing in the starter's src/main.c"),
                               ("side(", "side(")):
            run = self.regrade_with_edit(pattern)
            self.assertEqual(run.returncode, 2)
            self.assertIn(words, run.stderr)

    def test_an_answer_from_the_cpu_earns_nothing(self):
        self.expect("sort", "uploads-answer", "wrong_answer", 0, "answer-from-host")
        self.expect("picture", "on-the-cpu", "wrong_answer", 0, "answer-from-host")
        self.expect("sort", "answer-in-arguments", "needs_review", None, "not-replayed")
        self.expect("picture", "answer-in-arguments", "needs_review", None, "not-replayed")
        self.expect("picture", "answer-in-disguise", "needs_review", None, "not-replayed")

    def test_printing_right_earns_nothing(self):
        self.expect("sort", "wrong-but-says-right", "needs_review", None, "not-replayed")
        self.expect("picture", "half-drawn", "wrong_answer", 0, "wrong-answer")

    def test_a_short_read_is_a_finding(self):
        self.expect("sort", "reads-four-bytes", "accepted", 5, "short-read")

    def test_a_model_has_a_tolerance(self):
        for name in "plain", "second", "third":
            self.expect("picture", name, "accepted", 5)
        self.expect("picture", "other-noise", "needs_review", None, "not-replayed")

    def test_a_near_miss_at_a_reduced_size_is_no_zero(self):
        self.expect("picture", "rough-when-small", "needs_review", None, "not-replayed")
        self.expect("picture", "right-when-larger", "accepted", 5)
        self.expect("picture", "far-off", "wrong_answer", 0, "wrong-answer")

    def test_other_apis_and_theory_wait_for_the_teacher(self):
        self.expect("sum", "vulkan", "unsupported", None, "unsupported")
        self.expect("theory", "plain", "needs_review", None)
        with open(self.folder / "term/out/gradebook.csv", encoding="utf-8-sig") as file:
            columns = " ".join(next(csv.reader(file)))
        for branch in *STUDENTS, "theory":
            self.assertIn(branch, columns)


if __name__ == "__main__":
    unittest.main()
