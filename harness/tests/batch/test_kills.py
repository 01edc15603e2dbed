"""clgrade batch, killed at random moments. KILLS and SEED in the environment set a longer run."""
import ctypes
import math
import os
import random
import shutil
import signal
import subprocess
import time
import unittest

from support.batch import BROKEN, RIGHT, UNSAFE, BatchTest, wait_until

KILLS, SEED = int(os.environ.get("KILLS", 6)), int(os.environ.get("SEED", 1))
PR_SET_CHILD_SUBREAPER = 36
KERNELS = [(RIGHT, "5"), (UNSAFE, "4"), (BROKEN, "0"), (RIGHT.replace("] +", "] -"), "0")]
COPIES = 15


def no_process_is_left():
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return True
    return False


class KillTest(BatchTest):
    def setUp(self):
        super().setUp()
        # Whatever clgrade leaves behind becomes a child of this process, however it hides.
        self.assertEqual(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), 0)
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.expected = {}
        for number, (kernel, score) in enumerate(KERNELS * COPIES):
            self.put(f"class/s{number}.cl", kernel)
            self.expected[f"s{number}"] = score
        self.finished = {}

    def check_after_run(self):
        wait_until(no_process_is_left, 10)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        # Equal down to the timings, so a finished result was not even measured again.
        results = self.results()
        for name, earlier in self.finished.items():
            # A fix is added after the grade, and then stays.
            added = {} if "```diff" in earlier["review"] else {"comments": None, "review": None}
            self.assertEqual({**results[name], **added}, {**earlier, **added})
        self.finished = results
        for name, result in results.items():
            self.assertEqual(str(result["score"]), self.expected[name], result["summary"])
        if (self.out / "gradebook.csv").exists():
            self.assertEqual(self.scores(), self.expected)

    def run_for(self, seconds, rng):
        """Returns whether the batch had to be killed."""
        process = self.start("class", start_new_session=True)
        try:
            self.assertEqual(process.wait(seconds), 0, process.stdout.read())
        except subprocess.TimeoutExpired:
            kill = rng.choice([os.kill, os.killpg])
            kill(process.pid, rng.choice([signal.SIGKILL] * 3 + [signal.SIGINT, signal.SIGTERM]))
        killed = process.wait() != 0
        self.check_after_run()
        return killed

    def kill_while_writing(self, rng):
        """With all evidence cached, a run is nothing but reading and writing files."""
        shutil.rmtree(self.out, ignore_errors=True)
        self.finished, start = {}, time.monotonic()
        self.batch("class")
        seconds = time.monotonic() - start
        shutil.rmtree(self.out)
        killed = self.run_for(rng.uniform(0, seconds), rng)
        self.batch("class")
        self.check_after_run()
        self.assertEqual(self.scores(), self.expected)
        self.assertEqual(len(list(self.out.glob("results/*/*"))), len(self.expected))
        return killed

    def test_kills_lose_no_result_and_leave_no_process(self):
        rng, kills = random.Random(SEED), 0
        while kills < KILLS:
            for folder in (self.out, self.folder / "cache"):
                shutil.rmtree(folder, ignore_errors=True)
            self.finished = {}
            while kills < KILLS - 2 and self.run_for(math.exp(rng.uniform(-4, 1.3)), rng):
                kills += 1
            self.batch("class")
            self.check_after_run()
            self.assertEqual(self.scores(), self.expected)
            goal = min(KILLS, kills + 4)
            while kills < goal:
                kills += self.kill_while_writing(rng)


if __name__ == "__main__":
    unittest.main()
