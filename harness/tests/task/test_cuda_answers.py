"""Answers in CUDA are found by the rules for OpenCL, and every kernel task has a CUDA starter."""
import json
import os
import re
import subprocess
import unittest
from pathlib import Path

from support.batch import BROKEN, PATH, RIGHT, STARTER, BatchTest, zipped

CUDA = """__global__ void aplusb(const float *a, const float *b, float *c, unsigned n)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        c[i] = a[i] + b[i];
}
"""
CUDA_BROKEN = CUDA.replace("b[i];", "b[i]")
CUDA_PATH = "src/cu/aplusb.cu"
CUDA_STARTER = Path("tasks/aplusb/starter-cuda", CUDA_PATH).read_text()
OWN = CUDA.replace("aplusb", "add")
LAUNCH = """#include "clgrade_plan.h"
void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    clg_launch(plan, "add", CLG_RANGE(shape->size[0]), CLG_RANGE(128), clg_buffer(plan, "a"),
               clg_buffer(plan, "b"), clg_buffer(plan, "c"), clg_integer("n", shape->size[0]));
}
"""
HOST = {"src/main.cpp": "int main() {}"}

FOLDERS = {
    "copy": ("accepted", {"aplusb (1).cu": CUDA}),
    "capitals": ("accepted", {"APLUSB.CU": CUDA}),
    "notepad": ("accepted", {"aplusb.cu.txt": CUDA}),
    "zipped": ("accepted", {"work.zip": zipped({f"work/{CUDA_PATH}": CUDA})}),
    "own-launch": ("accepted", {"aplusb.cu": OWN, "launch.c": LAUNCH}),
    "beside-opencl-starter": ("accepted", {PATH: STARTER, CUDA_PATH: CUDA}),
    "beside-cuda-starter": ("accepted", {PATH: RIGHT, CUDA_PATH: CUDA_STARTER}),
    "renamed": ("accepted", {PATH: STARTER, CUDA_PATH: CUDA_STARTER, "src/cu/mine.cu": CUDA}),
    "both-starters": ("not_submitted", {PATH: STARTER, CUDA_PATH: CUDA_STARTER}),
    "starter": ("not_submitted", {CUDA_PATH: CUDA_STARTER}),
    "both-solved": ("build_error", {PATH: BROKEN, CUDA_PATH: CUDA}),
    "broken": ("build_error", {"kernel.cu": CUDA_BROKEN}),
    "two-versions": ("needs_review", {"aplusb.cu": CUDA_BROKEN, "final.cu": CUDA}),
    "far-from-starter": ("needs_review", {PATH: STARTER, "demo/aplusb.cu": CUDA}),
    "misnamed": ("needs_review", {"answer.txt": CUDA}),
    "right-with-host": ("accepted", {CUDA_PATH: CUDA, **HOST}),
    "broken-with-host": ("needs_review", {CUDA_PATH: CUDA_BROKEN, **HOST}),
    "unknown-with-host": ("unsupported", {"src/cu/add.cu": OWN, **HOST}),
}


def kernel_names(folder, pattern):
    return sorted(name for path in folder.rglob(pattern)
                  for name in re.findall(r"void (\w+)\(", path.read_text()))


class CudaAnswerTest(BatchTest):
    maxDiff = None

    def clgrade(self, *arguments, folder="."):
        (self.folder / folder).mkdir(exist_ok=True)
        return subprocess.run([os.environ["CLGRADE"], *arguments], cwd=self.folder / folder,
                              env=self.environment, capture_output=True, text=True)

    def test_uploads(self):
        for student, (_, files) in FOLDERS.items():
            for name, text in files.items():
                self.put(f"class/{student}/{name}", text)
        for name, text in {"ann.cu": OWN, "ann.launch.c": LAUNCH, "bob.cu.txt": CUDA}.items():
            self.put(f"class/{name}", text)
        self.batch("class", status=3)
        self.assertEqual(self.verdicts(), {"ann": "accepted", "bob": "accepted",
                                           **{name: row[0] for name, row in FOLDERS.items()}})

    def test_pull_requests(self):
        course = self.course_repository()
        for name, files in {"ann": {CUDA_PATH: CUDA}, "bob": {CUDA_PATH: CUDA_BROKEN},
                            "cy": {PATH: RIGHT}}.items():
            course.open_pull(name, "task01", course.commit(None, files, "task01"))
        self.batch(course.url, "--branch=task01")
        self.assertEqual(self.scores(), {"pr-1": "5", "pr-2": "0", "pr-3": "5"})

    def test_a_pull_request_against_another_tasks_branch_is_noticed(self):
        self.use_token()
        course = self.course_repository()
        self.hand_in(course, "ann", RIGHT)
        course.open_pull("bob", "task03", course.commit(None, {CUDA_PATH: CUDA}, "task03"))
        self.assertIn("against task03 instead of task01",
                      self.batch(course.url, "--branch=task01", status=3))

    def test_a_launch_that_a_host_program_chooses_is_not_guessed(self):
        answer = Path("kernels/matrix-add/rows-and-columns.cu").read_text()
        self.put("src/kernels/cu/aplusb_matrix_good.cu", answer)
        self.put("src/main_aplusb_matrix.cpp", "int main() {}")
        for path in (".", "src/kernels/cu/aplusb_matrix_good.cu"):
            run = self.clgrade("check", path, "--task=matrix-add", "--json")
            self.assertIsNone(json.loads(run.stdout)["score"])

    def test_every_kernel_task_has_a_starter_that_check_recognises(self):
        for task in Path("tasks").iterdir():
            run = self.clgrade("init", "--task", task.name, "--language=cuda", folder=task.name)
            if task.name == "aplusb-host":
                self.assertEqual(run.returncode, 2)
                self.assertIn("has no CUDA starter", run.stderr)
                continue
            self.assertEqual(kernel_names(self.folder / task.name, "*.cu"),
                             kernel_names(task / "starter", "*.cl"))
            result = json.loads(self.clgrade("check", task.name, "--json").stdout)
            self.assertEqual((result["task"], result["verdict"]), (task.name, "not_submitted"))

    def test_init_refuses_a_language_that_it_cannot_use(self):
        for arguments in (["--task=sum", "--language=ru"], ["--language=cuda"]):
            run = self.clgrade("init", *arguments, folder="empty")
            self.assertEqual(run.returncode, 2)
            self.assertIn("--language", run.stderr)
        self.assertEqual(list((self.folder / "empty").iterdir()), [])


if __name__ == "__main__":
    unittest.main()
