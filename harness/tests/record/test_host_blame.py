"""A whole program gets no 0 for a fault of the task's or the machine's, but does for its own."""
import json
import os
import resource
import subprocess
import unittest
from pathlib import Path

from support.host import KERNEL, MAIN, N, HostTest, clgrade, program

CC = "mkdir -p build && cc -O1 -g1 src/main.c -lOpenCL -o build/aplusb"
MISTYPED = ("int wrong = 0;", "int wrong = nothing;")
IN_BUILD_FOLDER = ('"src/cl/aplusb.cl"', '"../src/cl/aplusb.cl"')
READS_NOTHING = ("if (!file || fread(text, 1, sizeof text - 1, file) == 0)\n        exit(1);\n"
                 "    fclose(file);", "if (file)\n        fread(text, 1, sizeof text - 1, file);")
STARTER = {MAIN: "int main(void) { return 0; }\n"}


def begins_with(code):
    return ("int main(void)\n{", "int main(void)\n{\n    " + code)


class Case(HostTest):
    def expect_doubt(self, student, words):
        self.assertEqual((self.results[student]["verdict"], self.results[student]["score"]),
                         ("needs_review", None), self.results[student]["comments"])
        self.expect_comment(student, "not-replayed", None, words)


class SoundTask(Case):
    settings = {"build": "echo '-- Could NOT find Doxygen'; " + CC,
                "penalties": {"program-failed": 1}}
    starter = STARTER

    @classmethod
    def students(cls):
        picture = 'fputs("Failed to save file \'out.png\'\\n", stderr);'
        return {
            "mistyped": program(MISTYPED),
            "crashes": program(begins_with("*(volatile int *)0 = 0;")),
            "build-folder": program(IN_BUILD_FOLDER),
            "build-folder-unchecked": program(IN_BUILD_FOLDER, READS_NOTHING),
            "build-folder-bad-kernel": program(IN_BUILD_FOLDER, ("+ b[i];\n}", "+ d[i];\n}")),
            "linked": {**program(("int main(", '#include "sizes.h"\nint main(')), "sizes.h": "",
                       "src/sizes.h": Path("../sizes.h")},
            "throws": program(begins_with(picture + " abort();")),
            "picture-first": program(begins_with(picture + " return 0;")),
            "picture-last": program(("return wrong != 0;", picture + " return 1;")),
        }

    def test_real_mistakes_get_nothing(self):
        self.expect("mistyped", "build_error", 0, "build-error")
        self.expect("crashes", "crashed", 0, "crash")
        self.expect("build-folder-bad-kernel", "build_error", 0, "build-error")

    def test_a_program_may_expect_to_start_in_its_build_folder(self):
        self.expect("build-folder", "accepted", 5)
        self.expect("build-folder-unchecked", "accepted", 5)

    def test_a_link_that_the_build_needs_gives_no_score(self):
        self.expect_doubt("linked", "src/sizes.h")

    def test_a_picture_that_cannot_be_written_costs_nothing(self):
        self.expect_doubt("throws", "out.png")
        self.expect_doubt("picture-first", "out.png")
        self.expect_doubt("picture-last", "out.png")

    def test_a_limit_of_the_machines_gives_no_score_and_is_forgotten(self):
        command = ["check", self.folder / "class/build-folder", "--task", self.folder / "task",
                   "--size", N + 1, "--json"]
        run = subprocess.run(
            [os.environ["CLGRADE"], *map(str, command)], capture_output=True, check=False,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NPROC, (2, 2)))
        self.assertIn(run.returncode, (0, 3), run)
        self.assertEqual(json.loads(clgrade(*command).stdout)["score"], 5)


class WrongOption(Case):
    settings = {"build": CC + " -std=c89"}
    starter = {MAIN: "int main(void) { for (int i = 0; i < 1; i++); }\n"}

    @classmethod
    def students(cls):
        return {"right": program()}

    def test_the_starter_shows_it(self):
        self.expect_doubt("right", "starter fails here too")


class ForgottenLibrary(Case):
    """The starter calls no OpenCL, so it builds."""
    settings = {"build": CC.replace(" -lOpenCL", "")}
    starter = STARTER

    @classmethod
    def students(cls):
        return {"right": program()}

    def test_it_is_not_the_students_doing(self):
        self.expect_doubt("right", "undefined reference")


class MissingHeader(Case):
    """The cause comes first, and much else after it."""
    settings = {"build": "cc -include absent/package.h -c src/main.c || { seq 2000; false; }"}
    starter = STARTER

    @classmethod
    def students(cls):
        return {"right": program()}

    def test_the_comment_names_it(self):
        self.expect_doubt("right", "absent/package.h")


class WrongTarget(Case):
    settings = {"build": "cmake -S . -B build && cmake --build build --target aplusbb"}

    @classmethod
    def students(cls):
        return {"right": program()}

    def test_the_starter_shows_it(self):
        self.expect_doubt("right", "aplusbb")


class StarterCrashes(Case):
    DRAWS = 'fputs("P6", fopen("pictures/cpu.ppm", "w"));'
    settings = {"build": CC}
    starter = {MAIN: f"#include <stdio.h>\nint main(void) {{ {DRAWS} }}\n"}

    @classmethod
    def students(cls):
        return {"right": program(begins_with(cls.DRAWS)), "untouched": {**cls.starter, KERNEL: ""}}

    def test_only_an_absence_gets_nothing(self):
        self.expect_doubt("right", "starter fails here too")
        self.assertEqual(self.results["untouched"]["score"], 0)


class NoStarter(Case):
    settings = {"build": CC + " missing.c"}
    starter = None

    @classmethod
    def students(cls):
        return {"right": program(), "mistyped": program(MISTYPED)}

    def test_only_an_error_on_the_students_own_line_counts(self):
        self.expect_doubt("right", "needs a starter")
        self.expect("mistyped", "build_error", 0, "build-error")


if __name__ == "__main__":
    unittest.main()
