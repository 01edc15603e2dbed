"""What the trials of limits on grading share.

Every run has a cap on memory and time, and every loop a fixed count. Where it can be, time is spent
asleep, which counts against a limit as work does but is the same on any machine."""
import json
import os
import platform
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import host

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
# ON_CPU(code) is nothing on the virtual GPU. A conditional would be resolved for the device too.
ON_CPU = """#define KEEP_1(code) code
#define KEEP___x86_64__(code)
#define PASTE(a, b) a##b
#define CHOOSE(flag) PASTE(KEEP_, flag)
#define ON_CPU(code) CHOOSE(__x86_64__)(code)
"""
NAP = ON_CPU + """void nap(long ms)
{
    long span[2] = {ms / 1000, ms % 1000 * 1000000}, call = 230;
    ON_CPU(__asm__ volatile("xor %%r10d, %%r10d; syscall" : "+a"(call) : "D"(1L), "S"(0L), "d"(span)
                            : "rcx", "r10", "r11", "memory"));
}

/* The process's umask serves as the memory that a kernel lacks. */
bool is_first(void)
{
    long call = 95;
    ON_CPU(__asm__ volatile("syscall" : "+a"(call) : "D"(0123L) : "rcx", "r11"));
    return call != 0123;
}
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
            if verdict == usual:
                self.assertNotIn(words, outcomes[0].stdout)
        with self.subTest(past=past):
            self.expect(outcomes[1], verdict, words)

    def usage_edge(self, attempt, inside, past, words, usual="accepted"):
        inside, past = both(attempt, inside, past)
        self.expect(inside, usual)
        self.assertEqual((past.returncode, words in past.stderr), (2, True), past)
