"""Fails each worker and each resource in turn. No score may fall below the healthy run's, and the
next healthy run must equal it. The events come from a healthy run, so new workers are covered.

By default each event fails at one place, drawn from SEED. With EVERY=1 it fails at each place."""
import collections
import json
import os
import random
import resource
import shutil
import signal
import unittest
from pathlib import Path

from support import host
from support.batch import BROKEN, RIGHT, BatchTest

SEED, EVERY = int(os.environ.get("SEED", 1)), os.environ.get("EVERY")
FAULTS = Path(os.environ["CLGRADE"]).parent / "bin-test/faults.so"
LAUNCH = """#include "clgrade_plan.h"
void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0];
    clg_launch(plan, "aplusb", CLG_RANGE(n), CLG_RANGE(64), clg_buffer(plan, "a"),
               clg_buffer(plan, "b"), clg_buffer(plan, "c"), clg_integer("n", n));
}
"""
CRASHES = RIGHT.replace("    if (i < n)", "    if (n == 129) c[1L << 40] = 0;\n    if (i < n)")
SIZE = ("--size", "20000")
# It reads as a crash. LLVM would catch a SIGABRT or SIGSEGV that came from outside.
CRASH = signal.SIGALRM


class FaultTest(BatchTest):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "cache"
        self.environment["XDG_CACHE_HOME"] = str(self.cache)
        # Speed means little at this size.
        self.put_task(0)
        self.put("class/ann/aplusb.cl", RIGHT)
        self.put("class/ann/launch.c", LAUNCH)
        self.put("class/bob/aplusb.cl", BROKEN)
        self.healthy = {"ann": "5", "bob": "0"}

    def put_task(self, pass_mark):
        task = json.loads(Path("tasks/aplusb/task.json").read_text())
        task["reference"] = str(Path("reference/aplusb").resolve())
        task["rubric"]["min_vs_plain"] = pass_mark
        self.put("task/task.json", json.dumps(task))
        self.put_course({"task": "./task"})

    def forget(self, *shelves):
        shutil.rmtree(self.out, ignore_errors=True)
        for shelf in ("evidence", "measurements", *shelves):
            shutil.rmtree(self.cache / "clgrade" / shelf, ignore_errors=True)

    def run_with(self, variables, **popen):
        """Checks the grades of one troubled run and of the next, and gives the first's events."""
        log, usual = self.put("events", ""), self.environment
        self.environment = {**usual, **variables, "FAULT_LOG": str(log), "LD_PRELOAD": str(FAULTS)}
        process = self.start("class", *SIZE, **popen)
        self.environment = usual
        output = process.communicate(timeout=300)[0]
        self.assertIn(process.returncode, (0, 3), output)
        self.troubled = {name: result["score"] for name, result in self.results().items()}
        for name, score in self.troubled.items():
            self.assertIn(score, (None, int(self.healthy[name])), self.results()[name]["comments"])
        self.batch("class", *SIZE)
        self.assertEqual(self.scores(), self.healthy)
        return collections.Counter(log.read_text().split())

    def fail_event(self, event, first, last, kill=CRASH):
        self.forget("calibrations", "binaries", "libraries")
        return self.run_with({"FAULT_EVENT": event, "FAULT_FIRST": str(first),
                              "FAULT_LAST": str(last), "FAULT_SIGNAL": str(int(kill))})["!"]

    def fail_in_turn(self, needed, only_those=False):
        self.batch("class", *SIZE)
        self.forget("calibrations", "binaries", "libraries")
        events, rng, reached = self.run_with({}), random.Random(SEED), []
        self.assertLessEqual(needed, set(events))
        for event in sorted(needed if only_those and not EVERY else events):
            for first in range(events[event]) if EVERY else [rng.randrange(events[event])]:
                # It fails once, or for a while, or from then on.
                last = first + rng.choice([0, 0, 2, 10000])
                kill = rng.choice([CRASH, CRASH, signal.SIGKILL])
                with self.subTest(event=event, first=first, last=last, kill=kill):
                    reached.append(self.fail_event(event, first, last, kill) > 0)
        # The number of laps varies from run to run.
        self.assertGreater(sum(reached), len(reached) * 0.7)


class ProgramTest(FaultTest):
    def test_each_worker_fails_in_turn(self):
        self.folder.chmod(0o755)
        host.put_task(self.folder / "task", {
            "build": "cc -O1 -g1 src/main.c -lOpenCL -o aplusb", "run": ["aplusb"],
            "fixed_interface": False})
        task = json.loads((self.folder / "task/task.json").read_text())
        self.put("task/task.json", json.dumps({**task, "name": "aplusb"}))
        shutil.rmtree(self.folder / "class")
        host.put(self.folder / "class/ann", host.program())
        self.healthy = {"ann": "5"}
        self.fail_in_turn({"supervise", "collect", "compile", "simulate", "prepare"},
                          only_those=True)


class KernelTest(FaultTest):
    def test_each_worker_and_resource_fails_in_turn(self):
        self.fail_in_turn({"compile", "simulate", "build", "plan", "run", "thread", "process",
                           "memory"})

    def test_a_planner_that_dies_once_costs_nothing(self):
        self.assertTrue(self.fail_event("plan", 0, 0))
        self.assertEqual(self.troubled, {"ann": 5, "bob": 0})

    def test_a_worker_that_hangs_once_costs_nothing(self):
        self.assertTrue(self.fail_event("plan", 0, 0, kill=0))
        self.assertEqual(self.troubled, {"ann": 5, "bob": 0})

    def test_without_threads_everybody_is_still_graded(self):
        self.assertTrue(self.fail_event("thread", 0, 10000))
        self.assertEqual(self.troubled, {"ann": 5, "bob": 0})

    def test_a_dead_plain_kernel_spoils_nobody(self):
        self.put("class/bob/aplusb.cl", RIGHT.replace("i < n", "n != 77777777 && i < n"))
        self.healthy["bob"] = "5"
        self.assertTrue(self.fail_event("transfer", 0, 0))
        self.assertEqual(self.troubled, {"ann": 5, "bob": 5})

    def test_each_limit_in_turn(self):
        self.put("class/cat/aplusb.cl", CRASHES)
        self.healthy["cat"] = "1"
        self.run_with({})
        self.assertEqual(self.troubled, {"ann": 5, "bob": 0, "cat": 1})
        limits = {"AS": (400 << 20, 650 << 20, 900 << 20), "DATA": (100 << 20, 300 << 20),
                  "FSIZE": (4 << 10, 64 << 10, 1 << 20), "NOFILE": (12, 20), "NPROC": (1, 8),
                  "STACK": (128 << 10,), "CPU": (1,)}
        rng = random.Random(SEED)
        for name, values in limits.items():
            for value in values if EVERY else [rng.choice(values)]:
                with self.subTest(limit=name, value=value):
                    self.forget()
                    limit = getattr(resource, f"RLIMIT_{name}")
                    self.run_with({}, preexec_fn=lambda: resource.setrlimit(limit, (value, value)))
                    # A crash on a machine that is short of something proves nothing.
                    self.assertIsNone(self.troubled.get("cat"))

    def test_a_cpus_timing_is_reused_for_any_pass_mark(self):
        def times_again(mark):
            self.put_task(mark)
            log = self.put("events", "")
            self.environment.update(FAULT_LOG=str(log), LD_PRELOAD=str(FAULTS))
            self.start("class", *SIZE).communicate(timeout=300)
            return "run" in log.read_text().split()

        self.assertTrue(times_again(0))
        ratio = self.results()["ann"]["performance"]["vs_plain"]
        self.assertFalse(times_again(ratio))


class CacheLimitTest(BatchTest):
    def test_the_entries_used_longest_ago_make_room(self):
        self.environment.update(XDG_CACHE_HOME=str(self.folder / "cache"), CLGRADE_CACHE_MIB="2")
        old = [self.put(f"cache/clgrade/evidence/{n:064x}", bytes(100_000)) for n in range(40)]
        for age, path in enumerate(old):
            os.utime(path, (1e9 - age, 1e9 - age))
        self.put("class/ann.cl", RIGHT)
        self.batch("class", *SIZE)
        files = [path for path in (self.folder / "cache").rglob("*") if path.is_file()]
        self.assertLessEqual(sum(path.stat().st_size for path in files), 2 << 20)
        kept = [path.exists() for path in old]
        self.assertEqual((kept[0], kept[-1], kept), (True, False, sorted(kept, reverse=True)))


if __name__ == "__main__":
    unittest.main()
