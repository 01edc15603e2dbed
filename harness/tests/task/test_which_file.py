"""Which of a student's files are graded, by batch and by check alike."""
import json
import os
import subprocess
import unittest

from support.batch import BROKEN, PATH, RIGHT, STARTER, UNSAFE, BatchTest, zipped

# Only its own launch can run this one.
OWN = RIGHT.replace("aplusb", "add")
LAUNCH = """#include "clgrade_plan.h"
void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    clg_launch(plan, "add", CLG_RANGE(shape->size[0]), CLG_RANGE(128), clg_buffer(plan, "a"),
               clg_buffer(plan, "b"), clg_buffer(plan, "c"), clg_integer("n", shape->size[0]));
}
"""
BAD_LAUNCH = LAUNCH.replace("CLG_RANGE(128)", "mistake")
UUID = "3f2b8c1e-9a4d-4e6f-8b7a-0c1d2e3f4a5b"
URL = "https://example.org/ann/work\n"

FOLDERS = {
    "lone": ("5", {"kernel.cl": RIGHT}),
    "lone-broken": ("0", {"kernel.cl": BROKEN}),
    "copied-launch": ("5", {"aplusb.cl": OWN, "launch (1).c": LAUNCH}),
    "capital-launch": ("5", {"aplusb.cl": OWN, "Launch.c": LAUNCH}),
    "renamed-kernel": ("5", {"aplusb (2).cl": OWN, "aplusb.launch.c": LAUNCH}),
    "launch-above": ("5", {PATH: OWN, "launch.c": LAUNCH}),
    "bad-launch": ("0", {"aplusb.cl": OWN, "Launch.c": BAD_LAUNCH}),
    "two-launches": ("", {"aplusb.cl": OWN, "launch.c": BAD_LAUNCH, "launch (1).c": LAUNCH}),
    "stale-launch": ("5", {"aplusb.cl": RIGHT, "old_launch.c": LAUNCH}),
    "host-launcher": ("0", {"aplusb.cl": BROKEN, "launcher.c": "int main() {}"}),
    "copied-header": ("5", {"aplusb.cl": '#include "body.h"\n', "Body (1).h": RIGHT}),
    "two-headers": ("", {"aplusb.cl": '#include "body.h"\n', "body-1.h": RIGHT, "body-2.h": ""}),
    "beside-starter": ("5", {"aplusb.cl": STARTER, "solution.cl": RIGHT}),
    "own-beside-starter": ("5", {"aplusb.cl": STARTER, "mine.cl": OWN, "launch.c": LAUNCH}),
    "zip-beside-starter": ("5", {"aplusb.cl": STARTER, "work.zip": zipped({PATH: RIGHT})}),
    "broken-beside-starter": ("0", {"aplusb.cl": STARTER, "solution.cl": BROKEN}),
    "text-beside-starter": ("", {"aplusb.cl": STARTER, "solution.txt": RIGHT}),
    "example-far-from-starter": ("", {PATH: STARTER, "demo/add.cl": RIGHT}),
    "instructors-answer": ("0", {PATH: STARTER, "task/task.json": "{}", "task/x/plain.cl": RIGHT}),
    "final": ("", {"aplusb.cl": BROKEN, "aplusb_final.cl": RIGHT}),
    "fixed": ("", {"aplusb.cl": UNSAFE, "fixed.zip": zipped({"aplusb.cl": RIGHT})}),
    "rar": ("", {"aplusb.cl": BROKEN, "fixed.rar": "Rar!"}),
    "old": ("5", {"aplusb.cl": RIGHT, "aplusb_old.cl": BROKEN}),
    "same-twice": ("0", {"aplusb.cl": BROKEN, "copy.cl": BROKEN + "// Again\n",
                         "all.zip": zipped({"aplusb.cl": BROKEN})}),
    "clutter": ("0", {PATH: BROKEN, "src/cl/util.cl": OWN, f"build/{PATH}": RIGHT,
                      f"{PATH}~": RIGHT, "shots.zip": zipped({"a.png": ""}), "README.md": URL}),
    "untouched": ("0", {PATH: STARTER, "README.md": URL, "src/cl/defines.cl": "int x;"}),
    "other-task": ("0", {"sum.cl": RIGHT.replace("aplusb", "sum")}),
    "shortcut": ("", {"work.url": "[InternetShortcut]\nURL=" + URL}),
    "address": ("", {"answer.txt": "It is at " + URL}),
    "address-as-kernel": ("", {"aplusb.cl": URL}),
    "linked-kernel": ("", {"solution.cl": None}),
    "linked-header": ("", {"aplusb.cl": '#include "body.h"\n', "body.h": None}),
    "linked-launch": ("", {"aplusb.cl": OWN, "launch.c": None}),
    "idle-link": ("5", {"aplusb.cl": f'#if 0\n#include "ide.h"\n#endif\n{RIGHT}', "ide.h": None}),
}


class WhichFileTest(BatchTest):
    maxDiff = None

    def check(self, *arguments):
        run = subprocess.run([os.environ["CLGRADE"], "check", "--json", *arguments],
                             cwd=self.folder, env=self.environment, capture_output=True)
        self.assertTrue(run.stdout, run.stderr)
        return json.loads(run.stdout)

    def put_class(self, files):
        for name, text in files.items():
            self.put(f"class/{name}", text)

    def test_check_and_batch_agree_on_untidy_folders(self):
        target = self.put("elsewhere", RIGHT)
        for student, (_, files) in FOLDERS.items():
            for name, text in files.items():
                path = self.put(f"class/{student}/{name}", text or "")
                if text is None:
                    path.unlink()
                    path.symlink_to(target)
        output = self.batch("class", status=3)
        self.assertEqual(self.scores(), {name: score for name, (score, _) in FOLDERS.items()})
        self.assertRegex(output, "final: `aplusb.cl` was checked, but .* aplusb_final.cl")
        for student, result in self.results().items():
            own = self.check(f"class/{student}", "--task=aplusb")
            self.assertEqual((student, own["verdict"]), (student, result["verdict"]))

    def test_check_tells_the_task_from_a_lone_kernel_or_an_archive(self):
        self.put("one/kernel.cl", RIGHT)
        self.put("work.zip", zipped({"work/kernel.cl": RIGHT}))
        self.put("two/mine.cl", OWN)
        self.put("two/Launch (1).c", LAUNCH)
        self.put("three/mine.cl", RIGHT)
        self.put("three/gone.launch.c", BAD_LAUNCH.replace('"add"', '"aplusb"'))
        for arguments in (["one"], ["work.zip"], ["two/mine.cl", "--task=aplusb"],
                          ["three/mine.cl"]):
            self.assertEqual(self.check(*arguments)["score"], 5)

    def test_a_loose_launch_file_serves_only_the_student_it_names(self):
        self.put_class({"ann.cl": RIGHT, "bob.cl": OWN, "bo.cl": OWN, "bo_Launch.c": LAUNCH,
                        "cy.cl": STARTER, "launch.c": LAUNCH.replace('"add"', '"aplusb", 1')})
        self.assertRegex(self.batch("class", status=3), "bob: .*without `launch.c`")
        self.assertEqual(self.scores(), {"ann": "5", "bob": "", "bo": "5", "cy": "0"})

    def test_loose_files_that_are_named_for_a_student(self):
        self.put("roster.csv", "id\nann\nbob\ncy\ndi\ned\n")
        self.put_class({"ann.cl": RIGHT, "ann.pdf": "", "bob.txt": URL, "cy.cpp": RIGHT,
                        "di.pdf": "", "notes.txt": URL})
        self.batch("class", "--roster=roster.csv", status=3)
        self.assertEqual(self.scores(), {"ann": "5", "bob": "", "cy": "", "di": "0", "ed": "0"})
        self.put_class({"ed.cl": BROKEN, "ed (1).cl": RIGHT})
        self.batch("class", status=3)
        self.assertEqual((self.scores()["ed"], self.scores()["ed (1)"]), ("", "5"))

    def test_a_pull_request_is_held_to_the_same_rule(self):
        course = self.course_repository()
        course.commit("task01", {"src/cl/example.cl": RIGHT}, "task01")
        for files in ({"src/cl/mine.cl": RIGHT}, {PATH: BROKEN, "src/cl/v2.cl": RIGHT},
                      {PATH: BROKEN}, {"README.md": "Soon"}):
            course.open_pull("ann", "task01", course.commit(None, files, "task01"))
        self.batch(course.folder, status=3)
        self.assertEqual(self.scores(), {"pr-1": "5", "pr-2": "", "pr-3": "0", "pr-4": "0"})

    def test_canvas_renames_files_that_are_handed_in_again(self):
        self.put("submissions.zip", zipped({
            "a_1_11_aplusb-1-1.cl": OWN, "a_1_12_launch-1-1.c": LAUNCH,
            f"b_2_13_aplusb-{UUID}.cl": OWN, f"b_2_14_aplusb-{UUID}.launch.c": LAUNCH,
            "c_3_15_aplusb.cl": '#include "defs-2.h"\n', "c_3_16_defs-2.h": RIGHT,
            "d_4_17_aplusb-3.cl": '#include "defs-1.h"\n#include "defs-2.h"\n',
            "d_4_18_defs-1-1.h": "", "d_4_19_defs-2-1.h": RIGHT,
            "e_5_20_aplusb.cl": BROKEN, "e_5_21_aplusb-1.cl": RIGHT,
            "f_6_link.html": '<a href="https://example.org/">', "g_7_22_aplusb-1.cl": BROKEN}))
        self.batch("submissions.zip", status=3)
        self.assertEqual(self.scores(), {"a_1": "5", "b_2": "5", "c_3": "5", "d_4": "5",
                                         "e_5": "", "f_6": "", "g_7": "0"})


class GroupTest(BatchTest):
    def grade(self, files, with_groups=True, status=0):
        people = [("Ann Lee", "Owls"), ("Bob Ray", "Owls"), ("Cy Mo-Fox", "Red-2"), ("Di Ng", "Z")]
        self.put("roster.csv", "id,name,canvas id,group\n" + "".join(
            f"s{number},{name},{number},{group if with_groups else ''}\n"
            for number, (name, group) in enumerate(people, 1)))
        self.put("export.zip", zipped(files))
        self.out = self.folder / f"out{len(list(self.folder.glob('out*')))}"
        self.batch("export.zip", "--roster=roster.csv", f"--out={self.out}", status=status)
        return list(self.scores().values())

    def test_canvas_exports_one_copy_for_a_group(self):
        files = {"owls_1_11_aplusb.cl": RIGHT, "red2_3_12_aplusb.cl": UNSAFE}
        self.assertEqual(self.grade(files), ["5", "5", "4", "0"])
        self.assertEqual(self.grade(files, with_groups=False), ["5", "", "4", ""])
        files = {"leeann_1_11_aplusb.cl": RIGHT, "mofoxcy_3_12_aplusb.cl": UNSAFE}
        self.assertEqual(self.grade(files), ["5", "0", "4", "0"])

    def test_moodle_names_the_group_alone_or_before_each_member(self):
        for folders in ({"Owls_7": RIGHT, "Red-2_8": UNSAFE},
                        {"Owls-Ann Lee_7": RIGHT, "Owls-Bob Ray_9": RIGHT,
                         "Red-2-Cy Mo-Fox_8": UNSAFE}):
            files = {f"{name}_assignsubmission_file/k.cl": text for name, text in folders.items()}
            self.assertEqual(self.grade(files), ["5", "5", "4", "0"])
        self.assertEqual(self.grade(files, with_groups=False), ["5", "5", "4", "0"])

    def test_a_double_name_is_no_group(self):
        files = {"Mary-Ann Lee_7_assignsubmission_file/k.cl": RIGHT,
                 "Bob Ray_8_assignsubmission_file/k.cl": UNSAFE}
        self.assertEqual(self.grade(files), ["", "4", "", "", "5"])


if __name__ == "__main__":
    unittest.main()
