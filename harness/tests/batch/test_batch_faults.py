"""clgrade batch when it is killed, raced or short of disk."""
import os
import random
import signal
import unittest
from pathlib import Path

from support.batch import BROKEN, RIGHT, UNSAFE, BatchTest, wait_until


class FolderFaultTest(BatchTest):
    def setUp(self):
        super().setUp()
        self.put("class/ann.cl", RIGHT)
        self.put("class/bob.cl", UNSAFE)

    def files(self):
        return {path: path.read_bytes() for path in self.out.rglob("*") if path.is_file()}

    def test_after_a_kill_the_same_command_resumes(self):
        self.batch("class")
        for number, kill in enumerate((signal.SIGKILL, signal.SIGINT)):
            self.put(f"class/known{number}.cl", RIGHT)
            unseen = random.randrange(3_000_000_000, 4_000_000_000)
            self.put(f"class/new{number}.cl", RIGHT.replace("i < n", f"n != {unseen}u && i < n"))
            process = self.start("class", start_new_session=True)
            wait_until((self.out / f"results/aplusb/known{number}.json").exists)
            os.killpg(process.pid, kill)
            self.assertNotEqual(process.wait(), 0)
            finished = self.results()
        self.put("out/results/aplusb/ann.json.A1B2C3", '{"sche')
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "5", "bob": "4", "known0": "5", "known1": "5",
                                         "new0": "5", "new1": "5"})
        self.assertEqual({name: self.results()[name] for name in finished}, finished)
        self.assertEqual(len(list(self.out.glob("results/aplusb/*"))), 6)

    def test_runs_on_one_folder_take_turns_and_agree(self):
        processes = [self.start("class") for _ in range(3)]
        self.assertEqual([process.wait() for process in processes], [0, 0, 0])
        together = self.files()
        self.batch("class")
        self.assertEqual(self.files(), together)

    def test_a_full_disk_is_an_error_that_spoils_no_file(self):
        self.put_course()
        self.batch("class")
        before = self.files()
        self.put_course({"points": 10})
        self.environment.update(
            LD_PRELOAD=str(Path(os.environ["CLGRADE"]).parent / "bin-test/full_disk.so"),
            FULL_FOLDER=str(self.out.resolve()), ASAN_OPTIONS="verify_asan_link_order=0")
        self.assertIn("No space left", self.batch("class", status=3))
        del self.environment["LD_PRELOAD"]
        self.assertEqual(self.files(), {**before, self.out / ".unfinished": b""})
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "10", "bob": "8"})

    def test_a_damaged_cache_or_results_folder_is_made_again(self):
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.put("class/bob.cl", BROKEN)
        self.batch("class")
        for path in [*(self.folder / "cache").rglob("*"), *self.out.rglob("*")]:
            if path.is_file():
                data = path.read_bytes()
                path.write_bytes(data[:len(data) // 2] + b"7" + data[len(data) // 2:-9])
        self.assertIn("forgotten its --course", self.batch("class"))
        self.assertEqual(self.verdicts(), {"ann": "accepted", "bob": "build_error"})

    def test_a_repository_that_vanishes_does_not_erase_its_score(self):
        self.put("work/ann/aplusb.cl", RIGHT)
        self.put("roster.csv", "id,repository\nann,work/ann\n")
        self.batch("roster.csv")
        graded = (self.out / "results/aplusb/ann.json").read_text()
        (self.folder / "work/ann").rename(self.folder / "work/gone")
        for _ in range(2):
            self.batch("roster.csv", status=3)
        self.assertEqual(self.scores(), {"ann": "5"})
        self.assertEqual((self.out / "results/aplusb/ann.json").read_text(), graded)


if __name__ == "__main__":
    unittest.main()
