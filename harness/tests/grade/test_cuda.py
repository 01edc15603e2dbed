"""CUDA files, from the command line to the result."""
import json
import subprocess
import unittest

from support.checking import SMALL, StudentTest

ADD = """#include <cuda_runtime.h>
__global__ void aplusb(const float *a, const float *b, float *c, unsigned n)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    %s
    if (i < n)
        c[i] = a[i] + b[i];
}
"""
# Each thread reads four words of a table: its own neighbours, or those a block apart.
TABLE = ("__shared__ float s[1024]; for (int j = threadIdx.x; j < 1024; j += blockDim.x) s[j] = 0;"
         "__syncthreads(); float x = 0; for (int j = 0; j < 4; j++) x += s[%s]; i += x;")

FOUR_EACH = """__global__ void aplusb(const float *a, const float *b, float *c, unsigned n)
{
    for (unsigned i = blockIdx.x * 1024 + threadIdx.x, j = 0; j < 4 && i < n; j++, i += 256)
        c[i] = a[i] + b[i];
}
"""
THROUGH_SHARED = "extern __shared__ int s[]; s[threadIdx.x] = i; i = s[threadIdx.x];"
HOST = "void add(float *a, float *b, float *c, int n) { aplusb<<<%s>>>(a, b, c, n); }"


class CudaTest(StudentTest):
    def grade(self, line, *options, name="k.cu"):
        self.put(name, ADD % line)
        return json.loads(self.clgrade("check", name, "--json", "--no-fixes", *options).stdout)

    def test_a_right_kernel_has_an_estimate_and_no_invented_figure(self):
        result = self.grade("")
        self.assertEqual((result["verdict"], result["score"]), ("accepted", 4))
        self.assertIsNone(result["performance"])
        self.assertGreater(result["estimate"]["seconds"], 0)
        self.assertEqual(self.grade("", name="k.cl")["verdict"], "build_error")

    def test_what_cannot_be_run_has_no_score_and_a_line(self):
        for line, name in [('asm volatile("membar.gl;");', "inline PTX"),
                           ("thrust::fill(c, c, 0);", "thrust")]:
            result = self.grade(line)
            self.assertEqual((result["verdict"], result["score"]), ("unsupported", None))
            self.assertEqual(result["comments"][0]["line"], 5)
            self.assertIn(f"`{name}`", result["comments"][0]["message"])

    def test_the_files_own_launch_is_used_or_else_a_failure_has_no_score(self):
        wrong = (ADD % "").replace("+ b[i]", "- b[i]")
        for kernel, launch, verdict, score in [
                (FOUR_EACH, "(n + 1023) / 1024, 256", "accepted", 4),
                (ADD % THROUGH_SHARED, "n / 512 + 1, 512, 512 * sizeof(int)", "accepted", 4),
                (FOUR_EACH, "blocks_for(n), 256", "needs_review", None),
                (ADD % "", "4096, 256", "accepted", 4),
                (wrong, "(n + 255) / 256, 256", "wrong_answer", 0),
                (ADD % "syntax error", "blocks_for(n), 256", "build_error", 0)]:
            self.put("k.cu", kernel + HOST % launch)
            result = json.loads(self.clgrade("check", "k.cu", "--json", "--no-fixes").stdout)
            self.assertEqual((result["verdict"], result["score"]), (verdict, score), launch)
            if score is None:
                self.assertIn("`launch.c`", result["comments"][0]["message"])

    def test_a_fault_at_only_the_timed_size_is_found(self):
        for line in ["i &= 0xffffff;", "i = float(i);", "if (i == 9000000) return;"]:
            self.put("k.cu", ADD % line)
            run = subprocess.run(self.command("check", "k.cu", "--json")[:-len(SMALL)],
                                 cwd=self.folder, capture_output=True)
            self.assertEqual(json.loads(run.stdout)["verdict"], "wrong_answer", line)

    def test_diff_uses_cudas_words(self):
        self.put("old.cu", ADD % (TABLE % "j"))
        self.put("new.cu", ADD % (TABLE % "threadIdx.x + j"))
        shown = self.clgrade("diff", "old.cu", "new.cu").stdout
        self.assertIn("two blocks", shown)
        self.assertNotRegex(shown, "group|local memory")

    def test_comments_use_cudas_words(self):
        race = "__shared__ int s[256]; s[threadIdx.x] = 0; i += s[threadIdx.x & 254];"
        for language, word in [("en", "thread"), ("ru", "поток")]:
            message = self.grade(race, "--lang", language)["comments"][0]["message"]
            self.assertIn("`__syncthreads()`", message)
            self.assertIn(word, message)
            self.assertNotRegex(message, "work-|barrier\\(|групп")

    def test_neighbouring_words_of_shared_memory_are_read_at_once(self):
        for index, conflicts in [("4 * threadIdx.x + j", False),
                                 ("4 * (threadIdx.x ^ 32 * j)", True)]:
            rules = [comment["rule"] for comment in self.grade(TABLE % index)["comments"]]
            self.assertEqual("bank-conflict" in rules, conflicts, index)


if __name__ == "__main__":
    unittest.main()
