"""check --watch follows every way of saving, and says what changed."""
import itertools
import json
import signal
import subprocess
import threading
import time
import unittest

from support.batch import BROKEN, RIGHT, UNSAFE
from support.checking import StudentTest


class WatchTest(StudentTest):
    def start(self, *arguments):
        watch = self.enterContext(subprocess.Popen(
            self.command("check", "k.cl", "--watch", *arguments), cwd=self.folder,
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8"))
        deadline = threading.Timer(120, watch.kill)
        deadline.start()
        self.addCleanup(deadline.cancel)
        self.addCleanup(watch.kill)
        return watch

    def test_the_figures_follow_the_verdict(self):
        unused_size = 3 * 10**9 + time.time_ns() % 10**9  # So that it was never measured.
        self.put("k.cl", RIGHT.replace("i < n", f"n != {unused_size}u && i < n"))
        lines = self.start().stdout
        report = "".join(itertools.takewhile(lambda line: "Rate " not in line, lines))
        self.assertEqual(report.count("4/4 points"), 1)
        self.assertRegex(report, r"(?s)4/4 points.*Time ")

    def test_each_save_gives_one_result(self):
        self.put("k.cl", UNSAFE)
        watch = self.start("--json")

        def expect(verdict, changes):
            result = json.loads(watch.stdout.readline())
            self.assertEqual(result["verdict"], verdict)
            self.assertRegex(result.get("changes", "first run"), changes)

        expect("unsafe", "first run")
        self.put("k.cl", RIGHT)
        expect("accepted", "Gone: out-of-bounds")

        self.put("k.cl~", "// Replaced.\n" + RIGHT)
        (self.folder / "k.cl~").replace(self.folder / "k.cl")
        # A measurement that was disturbed is not kept, so a busy machine measures again.
        expect("accepted", "The compiled code is the same|Measured here")

        (self.folder / "k.cl").unlink()
        time.sleep(0.05)
        self.put("k.cl", '#include "parts/body.h"\nvoid unused(void) {}\n')
        expect("build_error", "New: missing-include")
        self.put("parts/body.h", RIGHT)
        expect("accepted", "does not compile, 0/4 points → All is well")

        (self.folder / "k.cl").touch()
        time.sleep(0.05)
        self.put("parts/body.h", BROKEN)
        expect("build_error", "New: build-error")
        (self.folder / "k.cl").unlink()
        expect("not_submitted", "New: not-submitted")

        watch.send_signal(signal.SIGINT)
        self.assertEqual(watch.wait(), -signal.SIGINT)

    def test_a_ref_cannot_be_watched(self):
        run = self.clgrade("check", ".", "--watch", "--ref", "main")
        self.assertEqual(run.returncode, 2)
        self.assertIn("--watch takes a file or folder", run.stderr)


if __name__ == "__main__":
    unittest.main()
