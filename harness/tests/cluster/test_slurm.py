"""batch --slurm on a real Slurm, with two node daemons on loopback."""
import json
import shutil
import signal
import unittest
from pathlib import Path

from support.batch import BROKEN, PATH, RIGHT, UNSAFE, wait_until
from support.cluster import ClusterTest

ON_CPU = "--device=cpu"  # The nodes' GPUs are made up.


class SlurmTest(ClusterTest):
    def setUp(self):
        super().setUp()
        self.put("class/right.cl", RIGHT)
        self.put("class/same.cl", RIGHT.replace("(0);", "(0); // Mine."))
        self.put("class/unsafe.cl", UNSAFE)
        self.addCleanup(self.set_partition, "UP")

    def start_queued(self, *arguments):
        """Returns once the array and the merge job are waiting."""
        self.set_partition("DOWN")
        process = self.start("class", "--slurm", ON_CPU, *arguments)
        self.addCleanup(process.kill)
        wait_until(lambda: process.poll() is not None or "N/A" in self.queue("%K"))
        self.assertIsNone(process.poll(), process.poll() and process.stdout.read())
        return process

    def grades(self):
        return self.gradebook(), {name: {**result, "environment": None}
                                  for name, result in self.results().items()}

    def worker_environments(self):
        """Of the workers whose folders are in this test's TMPDIR."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "cwd").readlink().is_relative_to(self.folder / "tmp"):
                    found.append((process / "environ").read_bytes().split(b"\0"))
            except OSError:
                pass
        return found

    def test_jobs_left_alone_write_the_gradebook_without_the_source(self):
        self.put("class/parts/" + PATH, '#include "../body.h"\n')
        self.put("class/parts/src/body.h", b"// \xe0\r\n" + UNSAFE.encode())
        self.put("class/broken.cl", BROKEN)
        self.put("class/empty/README", "")
        self.put("out/overrides.csv", "student,score,reason\nbroken,2,Asked\n")
        self.put_course({"points": 10}, language="ru")
        self.batch("class")
        alone = self.grades()
        for name in ("results", "sources", "class.json", "gradebook.csv"):
            (self.out / name).rename(self.folder / name)

        process = self.start_queued("--jobs=2", "--time=7", "--sbatch=--comment=mine")
        self.assertEqual(self.queue("%l,%k"), ["7:00,mine"] * 3)
        self.assertEqual(self.slurm("squeue", "-h", "-r", "-O", "tres-per-node").count("gpu"), 2)
        process.send_signal(signal.SIGINT)
        process.wait()
        shutil.rmtree(self.folder / "class")
        self.set_partition("UP")
        wait_until(lambda: not self.queue())
        self.assertEqual(self.grades(), alone)

    def test_a_lost_shard_is_submitted_again_and_gets_its_gpu(self):
        self.environment.update(CUDA_VISIBLE_DEVICES="7", XDG_CACHE_HOME=str(self.folder / "cache"))
        self.put("class/unsafe.cl", BROKEN)
        self.start_queued("--jobs=2").kill()
        shards = [json.loads(path.read_text()) for path in sorted(self.out.glob("slurm/*/job.*"))]
        self.assertEqual([len(shard["handins"]) for shard in shards], [1, 2])
        self.slurm("scancel", next(job for job in self.queue() if job.endswith("_2")))
        process = self.start("class", "--slurm", ON_CPU, "--jobs=2")
        self.addCleanup(process.kill)
        self.assertIn("Rejoining", process.stdout.readline())
        self.set_partition("UP")
        wait_until(lambda: any(b"CUDA_VISIBLE_DEVICES=0" in variables
                               for variables in self.worker_environments()))
        output = process.stdout.read()
        self.assertEqual(process.wait(), 0, output)
        self.assertEqual(output.count("Submitted"), 1)
        self.assertIn("for shards 2 of 2", output)
        self.assertIn("no batch has finished in shard-2",
                      (self.out / "slurm/merge.log").read_text())
        self.assertEqual(self.scores(), {"right": "5", "same": "5", "unsafe": "0"})
        self.assertEqual([*self.out.glob("slurm/shard-*"), *self.out.glob("slurm/files")], [])

    def test_cancelled_jobs_stay_cancelled(self):
        process = self.start_queued()
        self.slurm("scancel", "--name", self.queue("%j")[0])
        self.assertIn("were cancelled", process.stdout.read())
        self.assertEqual((process.wait(), self.queue(), self.results()), (3, [], {}))

    def test_a_job_whose_gpu_has_no_driver_fails_and_shows_its_log(self):
        output = self.batch("class", "--slurm", status=3)
        self.assertRegex(output, r'(?s)no further in 2 tries.*job-1\.log ends.*matches "gpu"')
        self.assertFalse((self.out / "gradebook.csv").exists())

    def test_refusals_are_in_slurms_words(self):
        self.assertIn("invalid partition",
                      self.batch("class", "--slurm", "--partition=absent", status=2))
        self.environment["PATH"] = "/nonexistent"
        self.assertIn("needs Slurm's commands", self.batch("class", "--slurm", status=2))


if __name__ == "__main__":
    unittest.main()
