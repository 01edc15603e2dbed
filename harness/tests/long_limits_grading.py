"""The limits on grading in docs/limits.md, each tried just inside and just past its edge.

Every run has a cap on memory and time, and every loop a fixed count. Time is spent asleep, which
counts against a limit as work does but is the same on any machine."""
import json
import os
import platform
import select
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from support import host
from test_host_limits import BLOCKING, LAUNCH, READ, READS, TASK_LIMIT
from test_host_limits import forger, forgery, record, scripts

KIB, MIB = 1 << 10, 1 << 20
CAPS = ["prlimit", f"--as={6 << 30}", "timeout", "--signal=KILL", "900"]
SIZE = 100000
SUM = """__kernel void aplusb(__global const float *a, __global const float *b, __global float *c,
                     uint n)
{
    size_t i = get_global_id(0);
    %s
    if (i < n)
        c[i] = a[i] + b[i];
}
"""
RIGHT = SUM % ""
# Nothing in the simulator, which compiles for another target.
NAP = """void nap(long ms)
{
#ifdef __x86_64__
    long span[2] = {ms / 1000, ms % 1000 * 1000000}, call = 230;
    __asm__ volatile("xor %%r10d, %%r10d; syscall" : "+a"(call) : "D"(1L), "S"(0L), "d"(span)
                     : "rcx", "r10", "r11", "memory");
#endif
}
"""
PLAN = """#include <stdlib.h>
#include <unistd.h>
#define USUAL clg_buffer(p, "a"), clg_buffer(p, "b"), clg_buffer(p, "c"), clg_integer("n", n)
void launch(clg_plan *p, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0];
    %s
    clg_launch(p, "aplusb", CLG_RANGE(n), CLG_RANGE(128), USUAL %s);
}
"""
# Takes the turn to time for some seconds, and prints how long the command took.
HOLDER = """import socket, subprocess, sys, time
lock = socket.socket(socket.AF_UNIX)
lock.bind(b"\\0clgrade cpu 0 ".ljust(108, b"\\0"))
start, run = time.monotonic(), subprocess.Popen(sys.argv[2:])
try:
    run.wait(float(sys.argv[1]))
except subprocess.TimeoutExpired:
    lock.close()
run.wait()
print(time.monotonic() - start, file=sys.stderr)
"""
OWN_NETWORK = ["unshare", "--map-current-user", "--net"]
HAS_OWN_NETWORK = subprocess.run([*OWN_NETWORK, "true"], capture_output=True).returncode == 0
on_x86 = unittest.skipUnless(platform.machine() == "x86_64", "the kernel sleeps in assembly")


def padded(text, size):
    return text + " " * (size - len(text) - 1) + "\n"


def task(paths=("k.cl",), **rubric):
    return json.dumps({"format": 1, "name": "sums", "paths": paths,
                       "reference": str(host.CHECKOUT / "reference/aplusb"),
                       "rubric": {"correctness": 3, "safety": 1, "min_vs_plain": 0, **rubric}})


def own_task(plain):
    settings = json.loads(task())
    reference = Path(settings.pop("reference"))
    return {"task/task.json": json.dumps(settings), "task/starter/k.cl": "// Write it here.\n",
            "task/reference/reference.c": (reference / "reference.c").read_text(),
            "task/reference/plain.cl": plain}


def run(files, *arguments, wrapper=(), meanwhile=None, settings=None):
    """In a network namespace where there is one, so that runs do not wait for each other's turn."""
    with tempfile.TemporaryDirectory(prefix="clgrade-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        host.put(folder, {"task/task.json": task(), **files})
        if settings:
            host.put_task(folder / "task", settings, {"correctness": 5})
        with subprocess.Popen([*OWN_NETWORK * HAS_OWN_NETWORK, *CAPS, *wrapper,
                               os.environ["CLGRADE"], *arguments], cwd=folder, encoding="utf-8",
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            if meanwhile:
                meanwhile(process)
            printed = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, *printed)


def check(files, task_file=None, task_name="./task", size=SIZE, **options):
    files = {f"work/{name}": text for name, text in files.items()}
    return run({**files, "task/task.json": task_file or task()}, "check", "work", "--json",
               "--no-cache", "--task", task_name, "--size", str(size), **options)


def check_kernel(text, **options):
    return check({"k.cl": text}, **options)


def check_plan(code, more_arguments="", kernel=RIGHT, **options):
    return check({"k.cl": kernel, "launch.c": PLAN % (code, more_arguments)}, **options)


def check_program(files, **settings):
    return check(files, size=host.N, settings={
        "build": "sh build.sh", "run": ["run.sh"], "fixed_interface": False, "libraries": [],
        "figures": [], **settings})


def check_script(**parts):
    return check_program(scripts(**parts))


def check_example(*edits):
    return check_program(host.program(*edits), build="cc -g src/main.c -lOpenCL", run=["a.out"])


def read_process(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def descendants(pid):
    for thread in Path(f"/proc/{pid}/task").glob("*"):
        for child in read_process(pid, f"task/{thread.name}/children").split():
            yield int(child)
            yield from descendants(child)


def hold(proc_file, words, seconds, process, times=1):
    """Stops for some seconds the first of clgrade's processes with the words in that file."""
    while times and process.poll() is None:
        for pid in descendants(process.pid):
            if words in read_process(pid, proc_file):
                with open(os.pidfd_open(pid)) as handle:
                    signal.pidfd_send_signal(handle.fileno(), signal.SIGSTOP)
                    if not select.select([handle], [], [], seconds)[0]:
                        return signal.pidfd_send_signal(handle.fileno(), signal.SIGCONT)
                times -= 1
                break
        time.sleep(0.01)


def both(attempt, inside, past):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(attempt, (inside, past)))


class EdgeTest(unittest.TestCase):
    def expect(self, outcome, verdict, words=""):
        self.assertTrue(outcome.stdout, outcome)
        result = json.loads(outcome.stdout)
        self.assertEqual(result["verdict"], verdict, result["comments"])
        self.assertIn(words, json.dumps(result["comments"]))
        return result

    def edge(self, attempt, inside, past, words, verdict="over_limit", usual="accepted"):
        outcomes = both(attempt, inside, past)
        with self.subTest(inside=inside):
            self.expect(outcomes[0], usual)
        with self.subTest(past=past):
            self.expect(outcomes[1], verdict, words)


class Sources(EdgeTest):
    def test_a_file(self):
        self.edge(lambda size: check_kernel(padded(RIGHT, size)), MIB, MIB + 1, "larger than")

    def test_a_file_with_its_includes(self):
        self.edge(lambda size: check({"k.cl": RIGHT + '#include "h"\n',
                                      "h": padded("", size - len(RIGHT))}),
                  MIB - 16, MIB + 1, "with its includes")

    def test_all_files(self):
        def attempt(total):
            files = {f"{i}.cl": padded("", 900 * KIB) for i in range(4)}
            files["k.cl"] = padded(RIGHT, total - 4 * 900 * KIB)
            return check(files, task(sorted(files, reverse=True)))
        self.edge(attempt, 4 * MIB, 4 * MIB + 1, "4 MiB")

    def test_nested_includes(self):
        def attempt(count):
            chain = {f"h{i}": f'#include "h{i + 1}"\n' for i in range(1, count)}
            return check({"k.cl": '#include "h1"\n' + RIGHT, **chain, f"h{count}": "\n"})
        self.edge(attempt, 256, 257, "256 includes")

    def test_kernels(self):
        self.edge(lambda count: check_kernel(RIGHT + "".join(
            f"__kernel void k{i}(void) {{}}\n" for i in range(1, count))), 64, 65, "64 kernels")

    def test_a_task_file(self):
        inside, past = both(lambda size: check_kernel(RIGHT, task_file=padded(task(), size)),
                            MIB, MIB + 1)
        self.expect(inside, "accepted")
        self.assertEqual((past.returncode, "larger than" in past.stderr), (2, True), past)

    def test_a_tasks_paths(self):
        def attempt(count):
            files = {"k.cl": RIGHT, **{f"{i}.cl": "int f(void);\n" for i in range(1, count)}}
            return check(files, task(list(files)))
        inside, past = both(attempt, 16, 17)
        self.expect(inside, "accepted")
        self.assertEqual((past.returncode, "1 to 16" in past.stderr), (2, True), past)


class Workers(EdgeTest):
    def test_memory(self):
        self.edge(lambda mib: check_plan(
            f"if (n == 2) {{ memset(malloc({mib} << 20), 1, {mib} << 20); usleep(200000); }}"),
            750, 780, "768 MiB")

    def test_a_file_that_a_compiler_writes(self):
        self.edge(lambda mib: check_plan(f"static volatile char big[{mib} << 20] = {{1}}; *big;"),
                  63, 64, "File size limit", "build_error")

    def test_what_a_kernel_prints_over_two_runs(self):
        self.edge(lambda more: check_kernel(SUM % (
            f'if (i == 0 && (n == 2 || n == 3)) for (int k = 0; k < 2048; k++) '
            f'printf("{"x" * 63}\\n"); if (i == 0 && n == 4 && {more}) printf("\\n");')),
            0, 1, "256 KiB")

    @on_x86
    def test_a_simulated_size(self):
        later, first = both(lambda n: check_kernel(SUM % (
            f"\n#ifndef __x86_64__\nif (n == {n}) for (volatile int k = 0; k < 1 << 24; k++);\n"
            "#endif\n")), 519, 133)
        self.expect(later, "accepted", "partly-simulated")
        self.expect(first, "needs_review", "not-simulated")

    def test_events_between_barriers(self):
        """A turn of the loop is three branches. The sum's three accesses follow it."""
        def counted(turns):
            kernel = SUM % f"if (n == 128 && i == 0) for (int k = 0; k < {turns}; k++);"
            result = self.expect(check_kernel(kernel), "accepted")
            return result["kernels"][0]["simulated"]["totals"]["uncoalesced"]["cost"]
        inside, past = both(counted, 32768 // 3 - 5, 32768 // 3)
        self.assertEqual(inside, counted(1))
        self.assertLess(past, inside)

    def test_elements_to_a_work_item(self):
        def at_size(size):
            plan = (PLAN % ("", "")).replace("CLG_RANGE(n)", "CLG_RANGE(128)")
            kernel = RIGHT.replace("if (i < n)", "for (; i < n; i += 128)")
            result = self.expect(check({"k.cl": kernel, "launch.c": plan}, size=size), "accepted")
            return result["kernels"][0]["at_size"] is not None
        self.assertEqual(both(at_size, 64 * 128, 64 * 128 + 1), [True, False])


class Plans(EdgeTest):
    def test_steps(self):
        self.edge(lambda count: check_plan(
            f'for (int i = 1; n == 2 && i < {count}; i++) '
            'clg_fill(p, clg_buffer(p, "c"), 0, 4, 0);'), 4096, 4097, "4096 steps")

    def test_buffers(self):
        self.edge(lambda count: check_plan(f"for (int i = 3; i < {count}; i++) clg_scratch(p, 4);"),
                  64, 65, "64 buffers")

    def test_arguments(self):
        self.edge(lambda count: check_plan(
            "", ', clg_integer("x", 0)' * (count - 4), RIGHT.replace(
                "uint n", "uint n" + "".join(f", int x{i}" for i in range(4, count)))),
            16, 17, "16 arguments")

    def test_work_items(self):
        """No device runs 2^40 in time, but the plan is not what is refused."""
        self.edge(lambda items: check_plan(
            f'if (n == 2) clg_launch(p, "aplusb", CLG_RANGE({items}), CLG_RANGE(1024), USUAL);'),
            1 << 40, (1 << 40) + 1, "2^40", usual="timeout")

    def test_options(self):
        self.edge(lambda size: check_plan(f'clg_option(p, "{"-DX=".ljust(size, "1")}");'),
                  510, 511, "510 bytes")

    def test_scratch(self):
        self.edge(lambda size: check_plan(f"if (n == 2) clg_scratch(p, {size} + 8 * 12 * n);"),
                  64 * MIB, 64 * MIB + 1, "scratch buffers")


class Programs(EdgeTest):
    """A script that stays inside the limits ends as not_submitted, having launched nothing."""

    def script_edge(self, command, inside, past, words):
        for stage in ("build", "run"):
            with self.subTest(stage):
                self.edge(lambda value: check_script(**{stage: command.format(value)}),
                          inside, past, words, usual="not_submitted")

    def test_project_size(self):
        used = sum(map(len, scripts().values()))
        self.edge(lambda size: check_script(data=bytes(size - used)), 24 * MIB, 24 * MIB + 1,
                  "24 MiB", usual="not_submitted")

    def test_project_files(self):
        self.edge(lambda count: check_script(**{f"d/{i}": "" for i in range(3, count)}),
                  4096, 4097, "4096 files", usual="not_submitted")

    def test_memory_over_two_processes(self):
        hog = ("#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\nint main(void) "
               "{ fork(); memset(malloc(SIZE << 19), 1, SIZE << 19); sleep(3); }")
        self.edge(lambda mib: check_program(
            scripts(f"cc -DSIZE={mib} main.c", "./a.out", **{"main.c": hog}), memory_gib=0.25),
            240, 257, "256 MiB", usual="not_submitted")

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
        self.script_edge("head -c {} /dev/zero >big", 64 * MIB, 64 * MIB + 1, "64 MiB")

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
        def attempt(count):
            last = record(READ, 3, 0, 4000, READS | BLOCKING)
            launches = b"".join(record(LAUNCH, 5, 1000 + i) for i in range(1, count))
            return check_program(forger(forgery(RIGHT, 1000).replace(
                last, launches + last)), min_size=1000)
        self.edge(attempt, 4088, 4089, "not-replayed", "needs_review")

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


class Texts(EdgeTest):
    def geometry_edge(self, edit, inside, past):
        files = host.files_of(host.CHECKOUT / "kernels/matrix-add/geometry-in-host")
        main = "src/main_aplusb_matrix.cpp"
        self.edge(lambda value: check({**files, main: edit(files[main], value)},
                                      task_name="matrix-add", size=512),
                  inside, past, "unclear-launch", "needs_review")

    def test_a_program_read_for_its_geometry(self):
        self.geometry_edge(padded, MIB - KIB, MIB + 1)

    def test_tokens_in_an_expression(self):
        self.geometry_edge(lambda text, count: text.replace(
            "(GROUP_SIZE, height)", f"({'(' * (count // 2)}256{')' * (count // 2)}, height)"),
            255, 257)

    def test_an_expanded_expression(self):
        """Each `+ 0` becomes the 6 bytes of ` + 0LL`."""
        self.geometry_edge(lambda text, zeros: text.replace(
            "gpu::WorkSize by_rows(GROUP_SIZE,",
            f"int g = 256{' + 0' * 100}; gpu::WorkSize by_rows(g{' + 0' * (zeros - 100)},"),
            169, 170)

    def digest(self, log):
        return json.loads(run({"log": log}, "digest", "log", "--json").stdout)

    def test_a_line_of_a_log(self):
        for size, message in ((4096, "xy"), (4097, "x")):
            [found] = self.digest("a.c:1:1: error: xy".rjust(size, "d") + "\n")["diagnostics"]
            self.assertEqual(found["message"], message)

    def test_diagnostics_and_context(self):
        for more in (0, 1):
            digest = self.digest("".join(f"a.c:{i + 1}:1: error: no\n" + "  1 | x\n" * (8 + more)
                                         for i in range(500 + more)))
            self.assertEqual([len(found["context"]) for found in digest["diagnostics"]], [8] * 500)
            self.assertEqual(digest["errors"], 500 + more)

    def test_lines_of_difference(self):
        files = {"old.cl": RIGHT, "new.cl": SUM % "".join(
            f"volatile int v{i} = {i};" for i in range(40))}
        diff = partial(run, files, "diff", "old.cl", "new.cl", "--task", "./task", "--size", "1000")
        lines = json.loads(diff("--json").stdout)["code_diff"].splitlines()
        self.assertIn(f"{lines[79]}\n… (lines left out: {len(lines) - 80};", diff().stdout)

    def test_comments(self):
        """Each file gives 3 warnings, and the last file's errors come after them all."""
        for errors in (2, 3):
            files = {f"{i}.cl": "".join(f"#warning w{k}\n" for k in range(3)) for i in range(6)}
            files["k.cl"] = RIGHT + "".join(f"#error e{k}\n" for k in range(errors))
            result = self.expect(check(files, task(list(files))), "build_error")
            self.assertEqual([comment["severity"] for comment in result["comments"]],
                             ["error"] * errors + ["warning"] * (20 - errors))

    def test_mutants(self):
        for count in (12, 13):
            files = own_task(SUM % ("if (n < 0) return;" * (count - 1)))
            outcome = run(files, "task", "verify", "./task", "--size", str(SIZE))
            self.assertIn(f"of {12 + 3} mutants", outcome.stdout, outcome.stderr)


class Waits(EdgeTest):
    def test_a_build(self):
        """The assembler's loop keeps the compiler there for long enough to be found."""
        self.edge(lambda seconds: check_plan(
            r'__asm__(".rept 3000\n.rept 1000\n\n.endr\n.endr");',
            meanwhile=partial(hold, "cmdline", "launch.so", seconds)), 7, 11, "10 s", "timeout")

    def test_a_call_of_launch(self):
        self.edge(lambda ms: check_plan(f"if (n == 2) usleep({ms} * 1000);"),
                  1800, 2400, "2 s", "timeout")

    @on_x86
    def test_a_small_run(self):
        self.edge(lambda ms: check_kernel(NAP + SUM % f"if (n == 2 && i == 0) nap({ms});"),
                  2700, 3500, "3 s", "timeout")

    @on_x86
    def test_a_timed_lap(self):
        self.edge(lambda ms: check_kernel(NAP + SUM % f"if (n == {SIZE} && i == 0) nap({ms});"),
                  4600, 5500, "5 s", "timeout")

    @on_x86
    def test_a_lap_beside_a_slow_plain_kernel(self):
        """The margins are wide: any error in plain's lap of 0.1 s is multiplied by 100."""
        def attempt(ms):
            plain, own = (NAP + SUM % f"if (n == {SIZE} && i == 0) nap({t});" for t in (100, ms))
            return run({**own_task(plain), "k.cl": own}, "check", "k.cl", "--json", "--no-cache",
                       "--task", "./task", "--size", str(SIZE))
        self.edge(attempt, 7500, 12000, "still running", "timeout")

    def test_waiting_for_a_core(self):
        """A stopped worker, like a starved one, neither runs nor sleeps. There are two tries."""
        self.edge(lambda seconds: check_plan(
            "if (n == 2) sleep(1);",
            meanwhile=partial(hold, "maps", "launch.so", seconds, times=2)),
            37, 43, "too busy", "grader_error")


class LongWaits(EdgeTest):
    """All start at once."""

    @classmethod
    def setUpClass(cls):
        start = cls.enterClassContext(ThreadPoolExecutor(8)).submit
        cls.builds = [start(check_script, build=f"sleep {seconds}") for seconds in (290, 310)]
        cls.runs = [start(check_script, run=f"sleep {seconds}") for seconds in (115, 125)]
        cls.raised = start(check_program, scripts(run="sleep 125"), seconds=135)
        cls.turns = [start(check_kernel, RIGHT, wrapper=[sys.executable, "-c", HOLDER, seconds])
                     for seconds in ("110", "200") if HAS_OWN_NETWORK]

    def test_a_programs_build(self):
        self.expect(self.builds[0].result(), "not_submitted")
        self.expect(self.builds[1].result(), "timeout", "300")

    def test_a_programs_run(self):
        self.expect(self.runs[0].result(), "not_submitted")
        self.expect(self.runs[1].result(), "timeout", "120")
        self.expect(self.raised.result(), "not_submitted")

    @unittest.skipUnless(HAS_OWN_NETWORK, "it would hold up every clgrade on the machine")
    def test_the_turn_to_time(self):
        for turn, least, most in zip(self.turns, (110, 120), (120, 200)):
            self.expect(turn.result(), "accepted")
            self.assertTrue(least < float(turn.result().stderr.split()[-1]) < most, turn.result())


if __name__ == "__main__":
    unittest.main()
