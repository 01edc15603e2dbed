"""Whole programs in CUDA: recorded by the stand-in for its runtime, and replayed."""
import os
import tempfile
import unittest
from pathlib import Path

from support.host import HostTest, files_of, program, put

FILES = files_of(Path(__file__).parent / "cuda")
BUILD = "mkdir -p build && nvcc -I include -DFACTOR=1 main.cu -o build/aplusb"
SETTINGS = {"cuda_build": BUILD, "fixed_interface": False, "min_size": 30000, "max_size": 1e6,
            "figures": []}
# It stands where the real one would, behind clgrade's own.
FAKE_NVCC = """#!/bin/sh
for last; do :; done
exec cc -g1 "$last" by_hand.c -o build/aplusb "$HOME/libcuda.so"
"""


def edited(path, *edits):
    files = dict(FILES)
    for old, new in edits:
        assert old in files[path], old
        files[path] = files[path].replace(old, new)
    return files


class WithFakeToolkit(HostTest):
    more_settings = {}

    @classmethod
    def setUpClass(cls):
        toolkit = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="clgrade-")))
        put(toolkit, {"bin/nvcc": FAKE_NVCC})
        for path in toolkit, toolkit / "bin/nvcc":
            path.chmod(0o755)
        cls.settings = {**SETTINGS, "toolchain": str(toolkit), **cls.more_settings}
        super().setUpClass()


class WithoutToolkitTest(WithFakeToolkit):
    @classmethod
    def students(cls):
        return {
            "right": FILES,
            "careless": edited("by_hand.c", ("    CHECK(cudaFree(b_gpu));\n", ""),
                               ("    CHECK(cudaDeviceSynchronize());\n", ""),
                               ("CHECK(LAUNCH(second, b_gpu))", "LAUNCH(second, b_gpu)"),
                               ("CHECK(cudaMemcpy(a_gpu, a, sizeof a, 1))",
                                "cudaMemcpy(a_gpu, a, sizeof a, 1)")),
            "managed": edited("by_hand.c", ("cudaMalloc(&", "cudaMallocManaged(&"),
                              ("CHECK(cudaMemcpy(b_gpu, b, sizeof b, 1))",
                               "__builtin_memcpy(b_gpu, b, sizeof b)"),
                              ("CHECK(cudaMemcpy(c, c_gpu, sizeof a, 2))",
                               "__builtin_memcpy(c, c_gpu, sizeof a)")),
            "unguarded": edited("include/add.cuh", ("i < n", "i <= n")),
            "large-block": edited("by_hand.c", ("{256, 1, 1}", "{2048, 1, 1}")),
            "symbol": edited("by_hand.c", ("    const clock_t", "cudaMemcpyToSymbol(); clock_t")),
            "opencl": {**program(), "unused.cu": "", "src/cl/more.cl": ""},
        }

    def test_instances_of_a_template_in_a_header_are_graded(self):
        self.expect("right", "accepted", 5)

    def test_comments_are_in_cudas_words(self):
        self.expect("careless", "accepted", 5, "leak", "timing-without-wait", "ignored-error")
        self.expect_comment("careless", "leak", "cudaMalloc(&b_gpu", "`cudaFree`")
        self.expect_comment("careless", "timing-without-wait", "second", "cudaDeviceSynchronize")
        self.expect_comment("careless", "ignored-error", "second", "cudaGetLastError")
        self.expect_comment("careless", "ignored-error", "(a_gpu, a,", "`cudaMemcpy`")

    def test_managed_memory_counts_as_copied(self):
        self.expect("managed", "accepted", 5)

    def test_a_fault_is_shown_on_its_line_in_the_header(self):
        self.assertEqual(self.results["unguarded"]["verdict"], "unsafe")
        self.expect_comment("unguarded", "out-of-bounds", "from[i]", "thread 30000")

    def test_a_launch_that_no_gpu_takes_fails(self):
        self.assertEqual(self.results["large-block"]["score"], 0)
        self.expect_comment("large-block", "failed-call", "first", "error code 9")

    def test_what_the_virtual_gpu_lacks_gives_no_score(self):
        self.expect("symbol", "unsupported", None, "unsupported")
        self.expect_comment("symbol", "unsupported", None, "cudaMemcpyToSymbol")

    def test_with_changes_in_both_languages_the_one_that_launches_counts(self):
        self.expect("opencl", "accepted", 5)


class ReducedSizeTest(WithFakeToolkit):
    rubric = {"correctness": 4, "safety": 1}
    more_settings = {"min_size": 1000, "sizes": [
        {"path": "by_hand.c", "variable": "N", "full": 120000, "reduced": 30000}]}

    @classmethod
    def students(cls):
        size = ("N = 30000", "N = 120000, UNUSED")
        peeks = edited("by_hand.c", size, ("&c_gpu, &n}", "&c_gpu, &n, &peeked}"),
                       ("EEEvPKfPfj", "EEEvPKfPfjf"),
                       ("unsigned n = N;", "unsigned n = N;\n    float peeked = 0;"),
                       ("    CHECK(LAUNCH(second", "    CHECK(cudaMemcpy(&peeked, c_gpu, 4, 2));\n"
                        "    CHECK(LAUNCH(second"))
        peeks["include/add.cuh"] = (peeks["include/add.cuh"].replace("unsigned n)", "unsigned n, "
                                    "float first)").replace(": to[i]", ": i ? to[i] : first"))
        return {"peeks": peeks,
                "idle-threads": edited("by_hand.c", size, ("N / 256 + 1", "N * 12"))}

    def test_launches_may_depend_on_partial_results(self):
        self.expect("peeks", "accepted", 5)

    def test_too_much_work_is_tried_at_a_smaller_size(self):
        self.expect("idle-threads", "accepted", 5)
        self.expect_comment("idle-threads", "replayed", None, "n = 6720")


@unittest.skipUnless(os.path.exists("/usr/local/cuda/bin/nvcc"), "needs the CUDA toolkit")
class WithToolkitTest(HostTest):
    settings = SETTINGS

    @classmethod
    def students(cls):
        return {"unchecked": edited("main.cu", ("CHECK(cudaGetLastError()); // second", ""),
                                    ("CHECK(cudaGetLastError());", ""),
                                    ("    CHECK(cudaFree(a_gpu));\n", "")),
                "typo": edited("include/add.cuh", ("to[i] = ", "too[i] = "))}

    def test_comments_are_on_the_lines_of_the_launch_and_the_call(self):
        self.expect("unchecked", "accepted", 5, "ignored-error", "leak")
        self.expect_comment("unchecked", "ignored-error", "step<true><<<", "cudaGetLastError")
        self.expect_comment("unchecked", "leak", "cudaMalloc(&a_gpu", "`cudaFree`")

    def test_nvccs_error_is_on_its_line(self):
        self.assertEqual(self.results["typo"]["score"], 0)
        self.expect_comment("typo", "build-error", "too[i]", "too")


if __name__ == "__main__":
    unittest.main()
