"""The limits on host programs in docs/limits.md, each just inside and just past its edge."""
import json
import re
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import host
from support.edges import MIB, NAP, RIGHT, SUM, EdgeTest, both, check, on_x86
from test_host_limits import (ARGUMENT, BUFFER, KERNEL_OBJECT, LAUNCH, READ, TASK_LIMIT, forger,
                              forgery, record, scripts)

COPY = READ + 2  # As in record/record.h.


def check_program(files, **settings):
    return check(files, size=host.N, settings={
        "build": "sh build.sh", "run": ["run.sh"], "fixed_interface": False, "libraries": [],
        "figures": [], **settings})


def check_script(**parts):
    return check_program(scripts(**parts))


def check_example(*edits, **settings):
    return check_program(host.program(*edits), build="cc -g src/main.c -lOpenCL", run=["a.out"],
                         **settings)


def right_after(build="", run="true"):
    return scripts(build, run + ' && cat forged >"$CLGRADE_RECORDING"',
                   forged=forgery(RIGHT, host.N))


def before_reading(forged, records):
    last = len(record(READ, 0))
    return forged[:-last] + records + forged[-last:]


def with_steps(count):
    return before_reading(forgery(RIGHT, 1000),
                          b"".join(record(LAUNCH, 5, 1000 + i) for i in range(1, count)))


class Programs(EdgeTest):
    """A script that stays inside the limits ends as not_submitted, having launched nothing."""

    def script_edge(self, command, inside, past, words):
        for stage in ("build", "run"):
            with self.subTest(stage):
                self.edge(lambda value: check_script(**{stage: command.format(value)}),
                          inside, past, words, usual="not_submitted")

    def test_settings(self):
        for key, most in (("seconds", 86400), ("memory_gib", 1024)):
            self.usage_edge(lambda value: check_program(scripts(), **{key: value}),
                            most, most + 1, str(most), "not_submitted")

    def test_project_size(self):
        used = sum(map(len, scripts().values()))
        self.edge(lambda size: check_script(data=bytes(size - used)), 24 * MIB, 24 * MIB + 1,
                  "24 MiB", usual="not_submitted")

    def test_project_files(self):
        self.edge(lambda count: check_script(**{f"d/{i}": "" for i in range(3, count)}),
                  4096, 4097, "4096 files", usual="not_submitted")

    def test_memory_over_all_processes(self):
        """Each of the 16 is charged for the pages that they share."""
        hog = ("#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\nint main(void) {"
               "memset(malloc(MIB << 16), 1, MIB << 16); fork(); fork(); fork(); fork(); "
               "sleep(1); }")
        for settings, most in (({}, 8192), ({"memory_gib": 1}, 1024)):
            for build, program in (("./a.out", ""), ("", "./a.out")):
                self.edge(lambda mib: check_program(scripts(
                    f"cc -DMIB={mib} main.c; {build}", program, **{"main.c": hog}), **settings),
                    most - 64, most + 1, f"{most} MiB", usual="not_submitted")

    def test_memory_is_not_doubled_by_our_own_probe(self):
        self.expect(check_example(
            ("#include <time.h>", "#include <string.h>\n#include <time.h>\n#include <unistd.h>\n"
             "__attribute__((constructor)) void hog(void) { memset(malloc(6e8), 1, 6e8); }"),
            ("cl_context context =", "usleep(200000);\ncl_context context ="), memory_gib=1),
            "accepted")

    def test_memory_is_not_doubled_by_starting_a_tool(self):
        spawner = ("#include <stdlib.h>\n#include <string.h>\nint main(void) { memset(malloc(2e8), "
                   '1, 2e8); system("exit"); for (int i = 0; i < 10; i++) system("sleep .04"); }')
        self.expect(check_program(scripts("cc main.c; ./a.out", **{"main.c": spawner}),
                                  memory_gib=0.25), "not_submitted")

    def test_processes(self):
        """One or two shells are counted too."""
        self.script_edge("for i in $(seq {}); do sleep 20 & done; sleep 1",
                         TASK_LIMIT - 3, TASK_LIMIT, f"{TASK_LIMIT} processes")

    def test_disk(self):
        self.script_edge("for i in 1 2 3 4 5 6 7 8; do head -c {}K /dev/zero >big$i; done",
                         510 * 128, 512 * 128, "512 MiB")

    def test_file_count(self):
        self.script_edge("seq {} | xargs touch", 19980, 20000, "files")

    def test_one_file(self):
        self.edge(lambda size: check_script(run=f"head -c {size} /dev/zero >big"),
                  64 * MIB, 64 * MIB + 1, "64 MiB", usual="not_submitted")

    def test_printing(self):
        self.script_edge("head -c {} /dev/zero", 8 * MIB, 8 * MIB + 1, "8 MiB")


class Recordings(EdgeTest):
    def probe_edge(self, code, inside, past, last="clSetKernelArg(kernel, 3, sizeof n, &n);"):
        """The example makes 9 calls that can be made to fail before the last."""
        outcomes = both(lambda value: check_example(
            ("#include <time.h>", "#include <time.h>\n#include <unistd.h>"),
            ("check(clSetKernelArg(kernel, 3, sizeof n, &n));", f"{code(value)}\n{last}")),
            inside, past)
        self.assertEqual(["ignored-error" in json.dumps(self.expect(outcome, "accepted"))
                          for outcome in outcomes], [True, False])

    def test_calls(self):
        line = "    time_kernel(queue, kernel);\n"
        self.edge(lambda count: check_example(
            (line, f"{line}for (int i = 0; i < {count}; i++) check(clFinish(queue));\n")),
            350000, 32 * MIB // len(record(0, 0)), "not-replayed", "needs_review")

    def test_call_sites(self):
        self.probe_edge(lambda count: "check(clFinish(queue));\n" * count, 54, 55)

    def test_the_time_of_one_failed_call(self):
        self.probe_edge(lambda ms: f"if (clFinish(queue)) usleep({ms} * 1000);", 4500, 5500,
                        "check(clSetKernelArg(kernel, 3, sizeof n, &n));")

    def test_the_time_of_all_failed_calls(self):
        self.probe_edge(lambda count: "if (clFinish(queue)) sleep(4), exit(1);\n" * count, 3, 4)

    def test_passes(self):
        def attempt(count):
            return check_program(forger(b"".join(
                forgery(RIGHT, 1000 + i) for i in range(count))), min_size=1000)
        self.edge(attempt, 32, 33, "not-replayed", "needs_review")

    def test_steps(self):
        self.edge(lambda count: check_program(forger(with_steps(count)), min_size=1000),
                  4088, 4089, "not-replayed", "needs_review")

    def test_steps_of_all_passes(self):
        def attempt(total):
            return check_program(forger(b"".join(
                with_steps(count) for count in (4088, 4087, 4086, 4085, total - 16346))),
                min_size=1000)
        self.edge(attempt, 16384, 16385, "not-replayed", "needs_review")

    def test_buffers(self):
        def attempt(count):
            more = b"".join(record(BUFFER, 100 + i, 0, 4) + record(COPY, 100 + i, 0, 4, 0, 0, 1)
                            for i in range(3, count))
            return check_program(forger(before_reading(forgery(RIGHT, host.N), more)))
        self.edge(attempt, 56, 57, "not-replayed", "needs_review")

    def test_passes_that_repeat_on_new_buffers(self):
        self.edge(lambda count: check_program(forger(forgery(RIGHT, host.N) * count)),
                  256, 257, "not-replayed", "needs_review")

    def test_simulated_launches(self):
        """The pass is too large to run whole, and only its last launch reads out of bounds."""
        def attempt(count):
            source = "".join(f"kernel void k{i}(global int *c) {{}}\n" for i in range(62)) + (
                "kernel void last(global volatile int *c) { c[-1]; }")
            names = ["k61"] * (count - 64) + re.findall(r"void (\w+)", source)
            return check_program(forger(before_reading(forgery(RIGHT + source, host.N), b"".join(
                record(KERNEL_OBJECT, 6, 4, payload=name.encode()) +
                record(ARGUMENT, 6, 0, 8, 3) + record(LAUNCH, 6, (1 << 17) + 64 * i)
                for i, name in enumerate(names)))))
        inside, past = both(attempt, 64, 65)
        self.expect(inside, "accepted", "out-of-bounds")
        self.expect(past, "accepted", "launches checked: 64")

    def test_max_size(self):
        self.edge(lambda n: check_program(forger(forgery(RIGHT, n)), max_size=2 * host.N),
                  2 * host.N, 2 * host.N + 1, "not-replayed", "needs_review")

    @on_x86
    def test_twice_the_time(self):
        """The third pass starts after 3 s, and the fourth would after 4.5 s."""
        kernel = NAP + SUM % "if (i == 0) nap(1500);"
        self.edge(lambda count: check_program(forger(b"".join(
            forgery(kernel, 1000 + i) for i in range(count))), min_size=1000, seconds=2),
            3, 4, "not-replayed", "needs_review")

    def test_half_the_memory(self):
        most = 256 * MIB // 12
        self.edge(lambda n: check_program(forger(forgery(RIGHT, n)), max_size=1e9, memory_gib=0.5),
                  most, most + 1, "not-replayed", "needs_review")


class LongWaits(EdgeTest):
    """All start at once, and sleep for five minutes."""

    @classmethod
    def setUpClass(cls):
        start = cls.enterClassContext(ThreadPoolExecutor(16)).submit

        def waiting(build=0, run=0, **settings):
            return start(check_program, right_after(f"sleep {build}", f"sleep {run}"), **settings)
        cls.started = time.monotonic()
        cls.builds = waiting(build=295), waiting(build=305)
        cls.raised_builds = waiting(build=305, seconds=310), waiting(build=315, seconds=310)
        cls.libraries = start(check_program, scripts(), build="sleep 305")
        cls.runs = waiting(run=115), waiting(run=125)
        cls.raised_runs = waiting(run=125, seconds=130), waiting(run=135, seconds=130)

    def expect_edge(self, pair, seconds):
        self.expect(pair[0].result(), "accepted")
        self.expect(pair[1].result(), "timeout", f"{seconds} s")

    def test_a_build(self):
        self.expect_edge(self.builds, 300)
        self.expect_edge(self.raised_builds, 310)
        self.expect(self.libraries.result(), "timeout", "300 s")
        self.assertLess(time.monotonic() - self.started, 2 * 300, "a build was tried twice")

    def test_a_run(self):
        self.expect_edge(self.runs, 120)
        self.expect_edge(self.raised_runs, 130)


if __name__ == "__main__":
    unittest.main()
