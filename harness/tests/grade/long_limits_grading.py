"""The limits on kernels and tasks in docs/limits.md, each just inside and just past its edge."""
import json
import os
import re
import select
import signal
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from support.edges import (HAS_OWN_NETWORK, KIB, MIB, NAP, ON_CPU, RIGHT, SIZE, SUM, EdgeTest, both,
                           check, on_x86, padded, run, task)

# Holds that many MiB for long enough to be seen.
HOG = NAP + """void hog(long mib)
{
    long start = 9, size = mib << 20, call = 11;
    ON_CPU(__asm__ volatile("mov $0x8022, %%r10d; mov $-1, %%r8; xor %%r9d, %%r9d; syscall"
                            : "+a"(start) : "D"(0L), "S"(size), "d"(3L)
                            : "rcx", "r8", "r9", "r10", "r11", "memory"));
    nap(100);
    ON_CPU(__asm__ volatile("syscall" : "+a"(call) : "D"(start), "S"(size)
                            : "rcx", "r11", "memory"));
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


def assembling(*lines):
    """A right kernel whose build also assembles these lines."""
    return ON_CPU + SUM % ('ON_CPU(__asm__("%s"));' % "\\n".join(lines))


def spinning(n, turns):
    return SUM % f"if (n == {n} && i == 0) for (int k = 0; k < {turns}; k++);"


def own_task(plain):
    settings = json.loads(task())
    reference = Path(settings.pop("reference"))
    return {"task/task.json": json.dumps(settings), "task/starter/k.cl": "// Write it here.\n",
            "task/reference/reference.c": (reference / "reference.c").read_text(),
            "task/reference/plain.cl": plain}


def check_kernel(text, **options):
    return check({"k.cl": text}, **options)


def check_with_own_task(kernel, plain=RIGHT, edit=str):
    files = own_task(plain)
    files["task/reference/reference.c"] = edit(files["task/reference/reference.c"])
    return run({**files, "k.cl": kernel}, "check", "k.cl", "--json", "--no-cache", "--task",
               "./task", "--size", str(SIZE))


def check_plan(code, more_arguments="", kernel=RIGHT, **options):
    return check({"k.cl": kernel, "launch.c": PLAN % (code, more_arguments)}, **options)


def read_process(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def entries_of(folder):
    try:
        return os.listdir(folder)
    except OSError:
        return []


def descendants(pid):
    for thread in entries_of(f"/proc/{pid}/task"):
        for child in read_process(pid, f"task/{thread}/children").split():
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


def time_threads(seconds, process):
    """Keeps the CPU time of each of the workers' threads, by (process, thread)."""
    while process.poll() is None:
        for pid in descendants(process.pid):
            if "clgrade-worker" in read_process(pid, "cmdline"):
                for thread in entries_of(f"/proc/{pid}/task"):
                    for used in read_process(pid, f"task/{thread}/schedstat").split()[:1]:
                        seconds[pid, int(thread)] = int(used) / 1e9
        time.sleep(0.02)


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


class Workers(EdgeTest):
    def test_memory(self):
        self.edge(lambda mib: check_plan(
            f"if (n == 2) {{ memset(malloc({mib} << 20), 1, {mib} << 20); usleep(200000); }}"),
            750, 780, "768 MiB")

    def test_a_file_that_a_compiler_writes(self):
        self.edge(lambda mib: check_plan(f"static volatile char big[{mib} << 20] = {{1}}; *big;"),
                  63, 64, "File size limit", "build_error")

    @on_x86
    def test_memory_beside_buffers(self):
        """The worker itself takes some tens of MiB."""
        n, most = 1 << 24, 768 + 2 * 192
        self.edge(lambda mib: check_kernel(HOG + SUM % f"if (n == {n} && i == 0) hog({mib});",
                                           size=n), most - 80, most + 1, f"{most} MiB", "accepted")

    @on_x86
    def test_a_compilers_memory(self):
        """The assembler keeps each expansion of a repeated comment. A kernel is compiled thrice."""
        self.edge(lambda mib: check_kernel(assembling(
            f".rept {mib}", ".rept 1024", "#" * 1023, ".endr", ".endr")), 200, 256, "768 MiB",
            "accepted")

    def test_compiled_kernels(self):
        kernel = ON_CPU + "ON_CPU(__constant char table[KIB << 10] = {1};)\n" + SUM % (
            "ON_CPU(if (!n) c[0] = table[i]);")
        self.edge(lambda kib: check_kernel(kernel.replace("KIB", str(kib))),
                  32 * KIB - 100, 32 * KIB, "32 MiB", "accepted")

    def test_what_a_kernel_prints_over_two_runs(self):
        self.edge(lambda more: check_kernel(SUM % (
            f'if (i == 0 && (n == 2 || n == 3)) for (int k = 0; k < 2048; k++) '
            f'printf("{"x" * 63}\\n"); if (i == 0 && n == 4 && {more}) printf("\\n");')),
            0, 1, "256 KiB")


class VirtualGpu(EdgeTest):
    """The limits on a work-group and on private memory are in test_simulation.py. A turn of the
    loop takes between 2 and 10 steps."""

    def test_a_small_size(self):
        self.edge(lambda turns: check_kernel(spinning(133, turns)), 15000000, 75000000,
                  "far more steps", "timeout")

    def test_a_requested_size(self):
        inside, past = both(lambda turns: check_kernel(spinning(SIZE, turns)), 6000000, 30000000)
        self.assertEqual(self.expect(inside, "accepted")["comments"], [])
        self.expect(past, "accepted", "partly-simulated")


@on_x86
class Work(EdgeTest):
    """A compiler cannot be made to sleep, so its work is fitted to the limit, and its CPU time is
    read from outside."""

    def work_edge(self, kernel, turns, limit, was_cut):
        def attempt(turns):
            threads = {}
            outcome = check_kernel(kernel(int(turns)), meanwhile=partial(time_threads, threads))
            return json.loads(outcome.stdout), max(
                used for (pid, tid), used in threads.items() if pid == tid)

        for _ in range(8):
            result, used = attempt(turns)
            if not was_cut(result) and used > 0.75 * limit:
                break
            turns *= 0.8 if was_cut(result) else 0.87 * limit / used
        else:
            self.fail(f"nothing that took {0.75 * limit} s was allowed to finish")
        self.assertEqual(result["verdict"], "accepted")
        result, used = attempt(turns * 2 * limit / used)
        self.assertTrue(was_cut(result), result)
        self.assertAlmostEqual(used, limit, delta=0.1 + limit / 10)

    def test_a_kernels_build(self):
        self.work_edge(lambda turns: assembling(
            f".rept {turns}", ".rept 1000", "", ".endr", ".endr"), 20000, 10,
            lambda result: not result["performance"])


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
            24, 25, "24 arguments")

    def test_work_items(self):
        """No device runs 2^40 in time, but the plan is not what is refused."""
        self.edge(lambda items: check_plan(
            f'if (n == 2) clg_launch(p, "aplusb", CLG_RANGE({items}), CLG_RANGE(1024), USUAL);'),
            1 << 40, (1 << 40) + 1, "2^40", usual="timeout")

    def test_options(self):
        self.edge(lambda size: check_plan(f'clg_option(p, "{"-DX=".ljust(size, "1")}");'),
                  510, 511, "510 bytes")

    def test_a_kernels_name(self):
        self.edge(lambda size: check({name: text.replace("aplusb", "k" * size) for name, text in (
            ("k.cl", RIGHT), ("launch.c", PLAN % ("", "")))}), 127, 128, "kkk", "bad_signature")

    def test_scratch(self):
        self.edge(lambda size: check_plan(f"if (n == 2) clg_scratch(p, {size} + 8 * 12 * n);"),
                  64 * MIB, 64 * MIB + 1, "scratch buffers")


class Texts(EdgeTest):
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

    def test_compiled_code_shown(self):
        """An element is 25 bytes of IR, and the rest of the listing under 100 KiB."""
        def difference(size):
            table = (f"__constant long table[{size // 25}] = "
                     f"{{[0 ... {size // 25 - 1}] = 1234567890123456789}};\n")
            files = {"old.cl": RIGHT, "new.cl": table + SUM % "if (!n) c[0] = table[i];"}
            found = json.loads(run(files, "diff", "old.cl", "new.cl", "--task", "./task", "--size",
                                   "1000", "--json").stdout)
            self.assertFalse(found["same_code"])
            return found["code_diff"]
        inside, past = both(difference, 8 * MIB - 100 * KIB, 8 * MIB)
        self.assertIn("1234567890123456789", inside)
        self.assertFalse(past)

    def test_a_compilers_log(self):
        for size, count in ((64 * KIB - 200, 2), (64 * KIB, 1)):
            result = self.expect(check_kernel(f"{RIGHT}#error {'e' * size}\n#error late\n"),
                                 "build_error")
            self.assertEqual(len(result["comments"]), count)

    def test_comments_on_one_build(self):
        for more in (0, 1):
            result = self.expect(check_kernel(
                RIGHT + "".join(f"#error e{k}\n" for k in range(5 + more))), "build_error")
            self.assertEqual(len(result["comments"]), 5)
            result = self.expect(check_kernel(
                RIGHT + "".join(f"#warning w{k}\n" for k in range(3 + more))), "accepted")
            self.assertEqual(len(result["comments"]), 3)

    def test_comments(self):
        """Each file gives 3 warnings, and the last file's errors come after them all."""
        for errors in (2, 3):
            files = {f"{i}.cl": "".join(f"#warning w{k}\n" for k in range(3)) for i in range(6)}
            files["k.cl"] = RIGHT + "".join(f"#error e{k}\n" for k in range(errors))
            result = self.expect(check(files, task(list(files))), "build_error")
            self.assertEqual([comment["severity"] for comment in result["comments"]],
                             ["error"] * errors + ["warning"] * (20 - errors))


class Tasks(EdgeTest):
    def test_a_task_file(self):
        self.usage_edge(lambda size: check_kernel(RIGHT, task_file=padded(task(), size)),
                        MIB, MIB + 1, "larger than")

    def test_paths(self):
        def attempt(count):
            files = {"k.cl": RIGHT, **{f"{i}.cl": "int f(void);\n" for i in range(1, count)}}
            return check(files, task(list(files)))
        self.usage_edge(attempt, 16, 17, "1 to 16")

    def test_points(self):
        self.usage_edge(lambda points: check_kernel(RIGHT, task_file=task(correctness=points)),
                        10000, 10001, "10000")

    def test_shapes_in_a_list(self):
        self.usage_edge(lambda count: check_with_own_task(RIGHT, edit=partial(
            re.sub, r"(?s)(?<=checked\[\] = \{).*?(?=\};)",
            "".join(f"{{{{{i + 1}}}}}, " for i in range(count)) + "{}")), 256, 257, "256 shapes")

    def test_a_compiled_reference(self):
        inside, past = both(lambda kib: check_with_own_task(
            RIGHT, edit=lambda text: f"{text}char table[{kib} << 10] = {{1}};"),
            16 * KIB - 100, 16 * KIB)
        self.expect(inside, "accepted")
        self.assertIn("larger than the limit of 16", past.stdout + past.stderr)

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
                  2700, 3500, "did not finish", "accepted")

    @on_x86
    def test_a_timed_lap(self):
        self.edge(lambda ms: check_kernel(NAP + SUM % f"if (n == {SIZE} && i == 0) nap({ms});"),
                  4600, 5500, "did not finish", "accepted")

    @on_x86
    def test_a_lap_beside_a_slow_plain_kernel(self):
        """The margins are wide: any error in plain's lap of 0.1 s is multiplied by 100."""
        def attempt(ms):
            plain, own = (NAP + SUM % f"if (n == {SIZE} && i == 0) nap({t});" for t in (100, ms))
            return check_with_own_task(own, plain)
        self.edge(attempt, 7500, 12000, "did not finish", "accepted")

    def test_waiting_for_a_core(self):
        """A stopped worker, like a starved one, neither runs nor sleeps. There are two tries."""
        self.edge(lambda seconds: check_plan(
            "if (n == 2) sleep(1);",
            meanwhile=partial(hold, "maps", "launch.so", seconds, times=2)),
            37, 43, "too busy", "grader_error")


class LongWaits(EdgeTest):
    """All start at once, and sleep for two minutes."""

    @classmethod
    def setUpClass(cls):
        start = cls.enterClassContext(ThreadPoolExecutor(16)).submit
        cls.plain_laps = [start(check_with_own_task, RIGHT, NAP + SUM % (
            f"if (n == {SIZE} && i == 0 && is_first()) nap({ms});")) for ms in (117000, 123000)]
        cls.turns = [start(check_kernel, RIGHT, wrapper=[sys.executable, "-c", HOLDER, seconds])
                     for seconds in ("110", "200") if HAS_OWN_NETWORK]

    @on_x86
    def test_a_lap_of_the_plain_kernel(self):
        self.expect(self.plain_laps[0].result(), "accepted")
        self.expect(self.plain_laps[1].result(), "grader_error", "120")

    @unittest.skipUnless(HAS_OWN_NETWORK, "it would hold up every clgrade on the machine")
    def test_the_turn_to_time(self):
        for turn, least, most in zip(self.turns, (110, 120), (120, 200)):
            self.expect(turn.result(), "accepted")
            self.assertTrue(least < float(turn.result().stderr.split()[-1]) < most, turn.result())


if __name__ == "__main__":
    unittest.main()
