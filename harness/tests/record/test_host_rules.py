"""Each rule on a faulty program, and silence on right programs that look like faulty ones."""
import json
import unittest

from support.host import (CHECKOUT, KERNEL, MAIN, N, HostTest, clgrade, files_of, program, put,
                          put_task)

READ = "check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, c, 0, NULL, NULL));"
SET_N = "check(clSetKernelArg(kernel, 3, sizeof n, &n));"
WAIT = "check(clWaitForEvents(1, &done));"
NO_SELF_CHECK = ("return wrong != 0;", "return 0;")
RACE = "    if (i == 5) { volatile uint unused = order[n - 1]; }"
LAUNCH = "    time_kernel(queue, kernel);\n"


class Advice(HostTest):
    settings = {"penalties": {"zero-copy-transfer": 0.5}}

    @classmethod
    def students(cls):
        return {
            # As it comes out of an archive made on Windows.
            "right": {f"my project/{path}": "\ufeff" + text.replace("\n", "\r\n")
                      for path, text in program().items()},
            "lookalike": program(
                # Codes checked late, a read waited for later, GiB, and the time of all the laps.
                (SET_N, "status = clSetKernelArg(kernel, 3, sizeof n, &n);"),
                (LAUNCH, LAUNCH + "    check(status);\n"),
                (READ, "{" + READ.replace("CL_TRUE", "CL_FALSE") + " check(clFinish(queue)); }"),
                ("bytes / seconds / 1e9", "bytes / seconds / (1 << 30)"),
                ('Kernel average time: %g s\\n", seconds', 'Kernel average time: %g ms\\n", '
                 "seconds * LAPS * 1e3"),
                ('clCreateKernel(program, "aplusb", &status)',
                 "NULL; status = clCreateKernelsInProgram(program, 1, &kernel, NULL)"),
                ("&global, &local,", "&global, NULL,"),
                ("CL_MEM_COPY_HOST_PTR, a", "CL_MEM_USE_HOST_PTR, a")),
            # The kernel is copied only once, so the class's build leaves a blank copy behind.
            "stale-copy": program(
                ("add_executable(aplusb src/main.c)",
                 "add_custom_command(OUTPUT copy.cl COMMAND cp ../src/cl/aplusb.cl copy.cl)\n"
                 "add_executable(aplusb src/main.c copy.cl)"),
                ('fopen("src/cl/aplusb.cl"', 'fopen("build/copy.cl"')),
            "gpu-only": program(("{CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU}",
                                 "{CL_DEVICE_TYPE_GPU}")),
            "untidy": program(
                ("check(clReleaseEvent(done));", ""), ("check(clReleaseKernel(kernel));", ""),
                (SET_N, "clSetKernelArg(kernel, 3, sizeof n, &n);"),
                ("NULL, NULL);\n    check(clGetProgramBuildInfo",
                 "NULL, NULL);\n    check(status);\n    check(clGetProgramBuildInfo"),
                ("CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU", "CL_DEVICE_TYPE_ALL")),
            "boastful": program(
                ("CL_MEM_WRITE_ONLY, NULL", "CL_MEM_WRITE_ONLY | CL_MEM_USE_HOST_PTR, c"),
                ("bytes / seconds / 1e9", "3 * bytes / seconds / 1e9"),
                ("N / seconds / 1e9);\n    printf(\"VRAM b", "9999.5);\n    printf(\"VRAM b")),
            "hasty": program((WAIT, ""), ("CL_TRUE", "CL_FALSE"), NO_SELF_CHECK,
                             (f"N = {N}", "N = 50000")),
            "wide-argument": program(("const cl_uint n = N", "const size_t n = N"),
                                     ("i, sizeof(cl_mem), &buffers", "i, N * 4, &buffers")),
            "narrow-argument": program(("const cl_uint n = N", "const short n = 1")),
            "uneven-range": program(("global = (N + local - 1) / local * local", "global = N")),
            "tiny": program((LAUNCH, "    for (size_t i = 0, size = 100; i < N; i += size)\n"
                             "        check(clEnqueueNDRangeKernel(queue, kernel, 1, &i, &size, "
                             "NULL, 0, NULL, NULL));\n")),
        }

    def test_right_programs_get_no_comment(self):
        for student in ("right", "lookalike", "stale-copy", "gpu-only"):
            with self.subTest(student):
                self.expect(student, "accepted", 5)

    def test_leaks_ignored_codes_lost_logs_and_the_choice_of_device(self):
        self.expect("untidy", "accepted", 5, "leak", "ignored-error", "lost-build-log",
                    "cpu-device")
        self.expect_comment("untidy", "leak", "clEnqueueNDRangeKernel", "left at exit: 20")
        self.expect_comment("untidy", "leak", "clCreateKernel", "clReleaseKernel")
        self.expect_comment("untidy", "ignored-error", "kernel, 3, sizeof n", "clSetKernelArg")
        self.expect_comment("untidy", "lost-build-log", "clBuildProgram", "build log")
        self.expect_comment("untidy", "cpu-device", "clCreateContext", "GPU")

    def test_figures_and_a_penalty(self):
        self.expect("boastful", "accepted", 4.5, "zero-copy-transfer", "wrong-figure")
        self.expect_comment("boastful", "zero-copy-transfer", "clEnqueueReadBuffer", "off for")
        self.expect_comment("boastful", "wrong-figure", "VRAM -> RAM", "every array")
        self.expect_comment("boastful", "wrong-figure", "GFlops", "stays the same")

    def test_missing_waits_and_a_small_problem(self):
        self.expect("hasty", "accepted", 5, "timing-without-wait", "unfinished-read",
                    "small-problem")
        self.expect_comment("hasty", "timing-without-wait", "clEnqueueNDRange", "clEnqueueNDRange")
        self.expect_comment("hasty", "small-problem", "clEnqueueNDRange", "50000")
        lines = self.files["hasty"][MAIN].splitlines()
        use = 1 + next(i for i, line in enumerate(lines) if "wrong +=" in line)
        self.expect_comment("hasty", "unfinished-read", "clEnqueueReadBuffer", f"line {use} uses")

    def test_an_argument_of_the_wrong_size(self):
        self.expect("wide-argument", "accepted", 5, "argument-size")
        self.expect_comment("wide-argument", "argument-size", "N * 4", "1200000 bytes")
        self.expect("narrow-argument", "crashed", 0, "argument-size", "crash")
        self.expect_comment("narrow-argument", "argument-size", "kernel, 3, sizeof n", "2 bytes")

    def test_a_call_that_fails(self):
        self.expect("uneven-range", "crashed", 0, "failed-call", "crash")
        self.expect_comment("uneven-range", "failed-call", "clEnqueueNDRange", "-54")

    def test_tiny_launches(self):
        self.expect("tiny", "accepted", 5, "tiny-launches")
        self.expect_comment("tiny", "tiny-launches", "&i, &size", "3000 launches")


class FixedInterface(HostTest):
    @classmethod
    def students(cls):
        return {
            "unsafe": program(("i < n)", "i <= n)")),
            "on-the-cpu": program(("c[i] = a[i] + b[i];", ";"),
                                  ("wrong += c[i] != a[i] + b[i];", "c[i] = a[i] + b[i];")),
            "half-range": program(("global = (N + local", "global = (N / 2 + local"),
                                  NO_SELF_CHECK),
            "own-geometry": program(("global = (N + local - 1) / local * local", "global = 4096"),
                                    ("if (i < n)\n        c[i] = a[i] + b[i];",
                                     "for (size_t j = i; j < n; j += get_global_size(0))\n"
                                     "        c[j] = a[j] + b[j];")),
            "own-overrun": program(
                ("global = (N + local - 1) / local * local", "global = N / local * local + 4096"),
                ("if (i < n)", "if (i > n + 3000) { volatile float unused = a[i]; }\nif (i < n)")),
            "bad-kernel": program(("c[i] = a[i] + b[i];", "c[i] = a[i] + d[i];")),
            "bad-host": program(("int wrong = 0;", "int wrong = nothing;")),
            "kernel-only": {KERNEL: program()[KERNEL]},
            "starter": {**files_of(CHECKOUT / "tasks/aplusb-host/starter"),
                        "CMakeLists.txt": program()["CMakeLists.txt"], MAIN: "int main() {}"},
        }

    def test_awkward_sizes_run_too(self):
        self.expect("unsafe", "unsafe", 4, "out-of-bounds")
        self.expect_comment("unsafe", "out-of-bounds", "c[i] =", "")

    def test_only_the_device_earns_points(self):
        self.expect("on-the-cpu", "wrong_answer", 0, "wrong-answer")

    def test_the_programs_own_launch_is_replayed(self):
        self.expect("half-range", "wrong_answer", 0, "wrong-answer")
        self.expect("own-geometry", "accepted", 5)
        self.expect("own-overrun", "unsafe", 4, "out-of-bounds")
        self.expect_comment("own-overrun", "out-of-bounds", "unused", f"n = {N}")
        self.assertEqual(self.results["own-geometry"]["performance"]["n"], N)

    def test_build_errors_are_on_their_lines(self):
        self.expect("bad-kernel", "build_error", 0, "build-error")
        self.expect_comment("bad-kernel", "build-error", "d[i]", "`d`")
        self.expect("bad-host", "build_error", 0, "build-error")
        self.expect_comment("bad-host", "build-error", "= nothing", "nothing")

    def test_nothing_to_grade(self):
        self.expect("kernel-only", "not_submitted", 0, "not-submitted")
        self.expect("starter", "not_submitted", 0, "no-launch")


class CountsAtTheTasksSizes(HostTest):
    rubric = {"correctness": 4, "warps": [{"rule": "uncoalesced", "max_count": 1e4, "points": 1}]}

    @classmethod
    def students(cls):
        geometry = ("global = (N + local - 1) / local * local", "global = 4096")
        loop = "for (size_t j = i; j < n; j += get_global_size(0))\n        %s;"
        body = "if (i < n)\n        c[i] = a[i] + b[i];"
        return {"thrifty": program(geometry, (body, loop % "c[j] = a[j] + b[j]")),
                "wasteful": program(geometry, (body, "for (int k = 0; k < 200; k++)\n" +
                                               loop % "c[j] = a[j] + b[j]"))}

    def test_a_count_is_not_taken_from_the_programs_own_size(self):
        self.expect("thrifty", "accepted", 5)
        self.assertEqual(self.results["wasteful"]["score"], 4)


def indirect(stray="", items="4200000"):
    """One kernel writes indices to scratch, and the other is safe only once they are all there."""
    return program(
        ("__kernel void", "__kernel void number(__global uint *order, uint n)\n{\n"
         f"    uint i = get_global_id(0);\n    if (i < n) order[n - 1 - i] = i;\n{stray}\n}}\n"
         "__kernel void"),
        ("uint n)\n{\n    const", "uint n, __global uint *order)\n{\n    const"),
        ("c[i] = a[i] + b[i];", "c[order[i]] = a[order[i]] + b[order[i]];"),
        (LAUNCH, """    cl_mem order = clCreateBuffer(context, 0, 4 * N, NULL, &status);
    check(status);
    cl_kernel number = clCreateKernel(program, "number", &status);
    check(status);
    check(clSetKernelArg(number, 0, sizeof order, &order));
    check(clSetKernelArg(number, 1, sizeof n, &n));
    check(clSetKernelArg(kernel, 4, sizeof order, &order));
    check(clEnqueueNDRangeKernel(queue, number, 1, NULL, &(size_t){(%s + 63) / 64 * 64},
                                 &(size_t){64}, 0, NULL, NULL));
""" % items + LAUNCH +
         "    check(clReleaseKernel(number));\n    check(clReleaseMemObject(order));\n"))


class OwnInterface(HostTest):
    settings = {"fixed_interface": False, "figures": []}
    rubric = {"correctness": 4, "safety": 1}

    @classmethod
    def students(cls):
        return {
            # Each launch adds a quarter, so none of them may be skipped or left out of the plan.
            "accumulates": program(
                ("LAPS = 20", "LAPS = 4"), ("CL_MEM_WRITE_ONLY, NULL", "CL_MEM_COPY_HOST_PTR, c"),
                ("uint n)", "uint n, float one)"),
                ("c[i] = a[i] + b[i];", "c[i] = as_int(c[i]) < 3 ? as_float(as_int(c[i]) + 1)"
                 " : a[i] * one + b[i];"),
                (SET_N, SET_N + " check(clSetKernelArg(kernel, 4, 4, &(float){1}));")),
            "small-and-null-arguments": program(
                ("uint n)", "uint n, short one, __global const float *none, float4 v)"),
                ("+ b[i];\n}", "* (none ? *none : one + v.w) + b[i];\n}"),
                (SET_N, SET_N + " check(clSetKernelArg(kernel, 4, 2, &(short){1}));"
                 " check(clSetKernelArg(kernel, 5, sizeof(cl_mem), NULL));"
                 " check(clSetKernelArg(kernel, 6, 16, (float[]){7, 7, 7, 0}));")),
            "wrong": program(("c[i] = a[i] + b[i];", "c[i] = a[i] - b[i];"),
                             ("__kernel void",
                              "__kernel void idle(__global int *c) { c[0] = 0; }\n__kernel void")),
            "indirect": indirect(),
            "reads-past": indirect("    if (i == 4199999) { volatile uint unused = order[n]; }"),
            "writes-past": indirect("    if (i == n / 2) order[n] = 0;"),
            "races-whole": indirect(RACE, items="N"),
            "races-in-stages": indirect(RACE),
            "host-helps": program(("c[i] = a[i] + b[i];", "c[i] = a[i];"),
                                  ("c[i] != a[i] + b[i]", "c[i] + b[i] != a[i] + b[i]")),
            "peeks": program((LAUNCH, LAUNCH + "    check(clEnqueueReadBuffer(queue, buffers[2], "
                              "CL_TRUE, 0, 4, c, 0, NULL, NULL));\n    if (c[0] < 1)\n" + LAUNCH)),
        }

    def test_repeats_that_are_not_laps(self):
        self.expect("accumulates", "accepted", 5)

    def test_any_value_and_a_null_buffer_reach_the_device(self):
        self.expect("small-and-null-arguments", "accepted", 5)

    def test_launches_are_simulated_on_what_earlier_ones_left(self):
        self.expect("indirect", "accepted", 5)
        self.expect_comment("indirect", "replayed", None, "launches checked: 2")
        self.expect("reads-past", "unsafe", 4, "out-of-bounds")
        self.expect_comment("reads-past", "out-of-bounds", "unused", f"reads `order[{N}]`")

    def test_any_group_that_overruns_scratch_is_caught(self):
        self.expect("writes-past", "unsafe", 4, "out-of-bounds")
        self.expect_comment("writes-past", "out-of-bounds", "void", f"`scratch[{N}]`")

    def test_a_race_that_leaves_the_output_right_is_found(self):
        for name in "races-whole", "races-in-stages":
            self.expect(name, "unsafe", 4, "data-race")
            self.expect_comment(name, "data-race", "i == 5", f"`order[{N - 1}]`")

    def test_a_wrong_replay_fails_only_a_program_that_failed_too(self):
        self.expect("wrong", "wrong_answer", 0, "wrong-answer", "program-failed")
        self.expect_comment("wrong", "wrong-answer", "void aplusb", "should be")
        self.expect("host-helps", "needs_review", None, "not-replayed")
        self.expect_comment("host-helps", "not-replayed", "clEnqueueNDRange", "part of the work")

    def test_a_look_at_partial_results_is_harmless_if_the_replay_is_right(self):
        self.expect("peeks", "accepted", 5)

    def test_check_agrees_with_batch(self):
        run = clgrade("check", self.folder / "class/wrong", "--task", self.folder / "task",
                      "--size", N, "--json", XDG_CACHE_HOME=str(self.folder / "cache"))
        self.assertEqual(run.returncode, 1)
        self.assertEqual(json.loads(run.stdout)["comments"], self.results["wrong"]["comments"])

    def test_bad_settings_are_named(self):
        folder = self.folder / "bad-task"
        for settings, words in [
                ({"run": []}, '"run" must name'), ({"run": ["/bin/sh"]}, "not inside"),
                ({"libraries": ["../x"]}, "not inside"), ({"min_size": 0}, '"min_size"'),
                ({"penalties": {"leaks": 1}}, "leaks"), ({"penalties": {"leak": -1}}, "negative"),
                ({"figures": [{"label": "", "time": "", "of": "keys"}]}, '"of"'),
                ({"course": "nowhere"}, "nowhere")]:
            with self.subTest(settings):
                put_task(folder, settings)
                put(folder / "project", program())
                run = clgrade("check", folder / "project", "--task", folder)
                self.assertEqual(run.returncode, 2)
                self.assertIn(words, run.stderr)


if __name__ == "__main__":
    unittest.main()
