"""make long-slurm: 2,000 submissions through Slurm with a node lost midway, against one local run.

The submissions are copies of aplusb's examples. Each side starts from an empty cache.
"""
import os
import random
import signal
import unittest
from pathlib import Path

from support.batch import PATH, wait_until
from support.cluster import ClusterTest

SUBMISSIONS, JOBS = 2000, 10
EXAMPLES = sorted(Path("kernels/aplusb").glob("*.cl"))


def descendants(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                for child in (task / "children").read_text().split()]
    return children + [each for child in children for each in descendants(child)]


class NodeLossTest(ClusterTest):
    def make_class(self):
        rng = random.Random(8)
        for number in range(SUBMISSIONS):
            example = rng.choice(EXAMPLES)
            path = self.put(f"class/s{number}/{PATH}", example.read_bytes())
            launch = example.with_suffix(".launch.c")
            if launch.exists():
                path.with_name("launch.c").write_bytes(launch.read_bytes())

    def outcomes(self):
        return self.scores(), {name: (result["verdict"], result["score"])
                               for name, result in self.results().items()}

    def grade_locally(self):
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "local-cache")
        self.assertEqual(self.start("class").wait(), 0)
        outcomes = self.outcomes()
        self.out.rename(self.folder / "local")
        return outcomes

    def is_midway(self):
        done = len(list(self.out.glob("slurm/*/results/*/*.json")))
        return done > SUBMISSIONS * 0.4 and self.queue("%i", "-w", "node2", "-t", "RUNNING")

    def lose_node(self):
        """The daemon goes, and with it the job that it was running, as in a power cut."""
        job = self.queue("%A", "-w", "node2", "-t", "RUNNING")[0]
        step = next(int(each.name) for each in Path("/proc").glob("[0-9]*")
                    if self.is_step_of(each, job))
        for pid in [int((self.cluster / "node2.pid").read_text()), step, *descendants(step)]:
            os.kill(pid, signal.SIGKILL)

    def is_step_of(self, process, job):
        try:
            return ((process / "cmdline").read_text().startswith(f"slurmstepd: [{job}.batch]") and
                    any(fd.readlink().is_relative_to(self.cluster)
                        for fd in (process / "fd").iterdir()))
        except OSError:
            return False

    def follow(self, process):
        wait_until(lambda: process.poll() is not None or self.is_midway(), 1800)
        self.lose_node()

    def test_a_lost_node_changes_no_score(self):
        self.make_class()
        local = self.grade_locally()
        self.assertEqual(len(local[1]), SUBMISSIONS)
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "cluster-cache")
        process = self.start("class", "--slurm", "--device=cpu", f"--jobs={JOBS}")
        self.addCleanup(process.kill)
        self.follow(process)
        print(process.stdout.read())
        self.assertEqual(process.wait(), 0)
        self.assertIn("failure of node node2", (self.cluster / "slurmctld.log").read_text())
        self.assertEqual((self.out / "gradebook.csv").read_text().count("\n"), SUBMISSIONS + 1)
        self.assertEqual(self.outcomes(), local)


if __name__ == "__main__":
    unittest.main()
