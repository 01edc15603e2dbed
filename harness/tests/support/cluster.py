"""A real Slurm on loopback, shared by a class of tests."""
import os
import subprocess
import tempfile
from pathlib import Path

from .batch import BatchTest

LOCAL_SLURM = Path(__file__).resolve().parents[1] / "cluster/local-slurm"


class ClusterTest(BatchTest):
    @classmethod
    def setUpClass(cls):
        cls.cluster = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="slurm-")))
        cls.addClassCleanup(subprocess.run, [LOCAL_SLURM, "stop", cls.cluster], check=True)
        subprocess.run([LOCAL_SLURM, "start", cls.cluster], check=True)
        cls.slurm_conf = {"SLURM_CONF": str(cls.cluster / "slurm.conf")}

    def setUp(self):
        super().setUp()
        self.environment.update(self.slurm_conf)
        self.addCleanup(self.slurm, "scancel", "--partition=grading")

    def slurm(self, *command):
        return subprocess.check_output(command, env={**os.environ, **self.slurm_conf}, text=True)

    def queue(self, form="%i", *options):
        return self.slurm("squeue", "--noheader", "--array", f"--format={form}", *options).split()

    def set_partition(self, state):
        self.slurm("scontrol", "update", "PartitionName=grading", f"State={state}")
