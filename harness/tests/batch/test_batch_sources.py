"""clgrade batch on each kind of source."""
import shutil
import subprocess
import unittest
import zipfile

from support.batch import BROKEN, PATH, RIGHT, STARTER, UNSAFE, BatchTest, zipped


class UploadTest(BatchTest):
    def test_a_folder_of_files_and_folders(self):
        for name, text in {"ann.cl": RIGHT, f"bob/{PATH}": UNSAFE, "cy/mine.cl": BROKEN,
                           "di/a.cl": RIGHT, "di/b.cl": UNSAFE, "ed.comp": "", "notes.txt": "",
                           "flo.zip": zipped({f"work/{PATH}": RIGHT}), "gus/report.pdf": "",
                           ".DS_Store": ""}.items():
            self.put(f"class/{name}", text)
        output = self.batch("class", status=3)
        self.assertEqual(self.verdicts(), {
            "ann": "accepted", "bob": "unsafe", "cy": "build_error", "di": "needs_review",
            "ed": "unsupported", "flo": "accepted", "gus": "not_submitted"})
        self.assertEqual(self.scores(), {"ann": "5", "bob": "4", "cy": "0", "di": "", "ed": "",
                                         "flo": "5", "gus": "0"})
        self.assertIn("not submissions: notes.txt.", output)
        self.assertRegex(output, r"2  accepted\n")

    def test_links_are_not_followed_and_a_huge_kernel_is_refused(self):
        answer = self.put("answer.cl", RIGHT)
        self.put("class/ann.cl", RIGHT)
        with open(self.put("class/huge.cl", RIGHT), "ab") as file:
            file.truncate(60_000_000)
        (self.folder / "class/link.cl").symlink_to(answer)
        (self.folder / "class/dangling.cl").symlink_to("nowhere")
        (self.folder / "class/inner/src/cl").mkdir(parents=True)
        (self.folder / "class/inner" / PATH).symlink_to(answer)
        self.batch("class", status=3)
        self.assertEqual(self.verdicts(), {
            "ann": "accepted", "huge": "over_limit", "link": "needs_review",
            "dangling": "needs_review", "inner": "needs_review"})
        for name in ("link", "dangling", "inner"):
            self.assertRegex(self.results()[name]["review"], "a (symbolic )?link")

    def test_markup_and_formulas_in_names_stay_text(self):
        for name in ("=1+1", "<img src=x onerror=alert(1)>", "a\x1b[2Jb", "##[error]x"):
            self.put(f"class/{name}.comp", "")
        self.put("roster.csv", "id,name\n=1+1,@SUM(A1)\n")
        output = self.batch("class", "--roster", "roster.csv", status=3)
        self.assertEqual(len(self.results()), 4)
        cells = [cell for row in self.gradebook().values() for cell in row.values()]
        self.assertEqual([cell for cell in cells if cell.startswith(tuple("=+-@"))], [])
        self.assertNotIn("<img src=x", (self.out / "report/index.html").read_text())
        self.assertNotIn("\x1b", output)
        self.assertNotIn("##[error]", output)

    def test_a_moodle_export_joins_the_roster_by_unique_names(self):
        self.put("export.zip", zipped({
            "Анна Ли_11_assignsubmission_file_/aplusb.cl": RIGHT,
            "Bob Ray_12_assignsubmission_file/work.zip": zipped({PATH: UNSAFE}),
            "Cy Twin_13_assignsubmission_file_kernel.cl": RIGHT,
            "Cy Twin_14_assignsubmission_file_kernel.cl": BROKEN}))
        self.put("people.csv", "First name,Last name,Email address\nЛи,Анна,a@example.org\n"
                               "Bob,Ray,b@example.org\nCy,Twin,c@example.org\n")
        self.batch("export.zip", "--roster", "people.csv")
        self.assertEqual(self.scores(), {
            "a@example.org": "5", "b@example.org": "4", "c@example.org": "",
            "Cy Twin_13": "5", "Cy Twin_14": "0"})

    def test_moodle_assignments_join_by_unique_names_without_a_roster(self):
        for export, people in {"one": ("Ann Lee_9", "Cy Twin_10", "Cy Twin_11", "Di Once_12"),
                               "two": ("Ann Lee_21", "Cy Twin_22")}.items():
            self.put(f"{export}.zip", zipped({
                f"{person}_assignsubmission_file/k.cl": STARTER for person in people}))
        self.put_course(tasks=[{"task": "aplusb"}, {"task": "sum"}])
        self.put("overrides.csv", "student,task,score\nAnn Lee,aplusb,3\n")
        self.batch("one.zip", "--task=aplusb")
        for export, task in (("two.zip", "sum"), ("one.zip", "aplusb"), ("two.zip", "sum")):
            self.batch(export, f"--task={task}")
            self.assertEqual(
                {name: (row["aplusb"], row["sum"]) for name, row in self.gradebook().items()},
                {"Ann Lee_9": ("3", "0"), "Di Once_12": ("0", "0"), "Cy Twin_10": ("0", ""),
                 "Cy Twin_11": ("0", ""), "Cy Twin_22": ("", "0")})
        self.put("roster.csv", "id,name\ns1,Ann Lee\n")
        self.batch("two.zip", "--task=sum", "--roster=roster.csv")
        self.assertEqual(self.scores()["s1"], "3")

    def test_a_class_of_one(self):
        for names, ids in (([f"ann/{PATH}", "ann/libs/other.cl", "ann/README.md"], ["ann"]),
                           (["ann/aplusb.cl"], ["ann"]), ([f"all/ann/{PATH}"], ["ann"]),
                           (["all/ann.cl"], ["ann"]), ([PATH, "libs/a.h"], ["work"]),
                           (["all/aplusb.cl", "all/ann/k.cl"], ["ann", "aplusb"]),
                           ([PATH, f"ann/{PATH}"], ["ann", "src"])):
            self.put("work.zip", zipped(dict.fromkeys(names, RIGHT)))
            self.batch("work.zip")
            self.assertEqual(self.scores(), dict.fromkeys(ids, "5"))
            shutil.rmtree(self.out)

    def test_a_folder_of_bare_clones(self):
        work = self.hub.create("ann/work")
        work.commit("main", {PATH: RIGHT})
        subprocess.run(["git", "clone", "-q", "--mirror", work.folder,
                        self.folder / "class/ann.git"], check=True)
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "5"})

    def test_a_damaged_archive_waits_for_the_instructor(self):
        whole = zipped({PATH: RIGHT}, zipfile.ZIP_STORED)
        for name, data in {"empty": b"", "cut": whole[:-30], "text": b"Sorry",
                           "flipped": whole.replace(b"size_t", b"size_u")}.items():
            self.put(f"class/{name}.zip", data)
        self.assertIn("overrides.csv", self.batch("class", status=3))
        self.assertEqual(list(self.verdicts().values()), ["needs_review"] * 4)

    def test_a_canvas_export_keeps_its_user_ids(self):
        self.put("submissions.zip", zipped({
            "leeanna_41_901_aplusb-2.cl": '#include "body.h"\n', "leeanna_41_902_body-1.h": RIGHT,
            "raybob_LATE_42_903_my_kernel.cl": UNSAFE, "twincy_43_text.html": "Sorry"}))
        output = self.batch("submissions.zip")
        self.assertEqual(self.scores(), {"leeanna_41": "5", "raybob_42": "4", "twincy_43": "0"})
        self.assertIn("leeanna,41,", (self.out / "gradebook-canvas.csv").read_text())
        self.assertRegex(output, "Canvas marks these late.*raybob_42")

    def test_a_file_handed_in_beside_a_canvas_export_leaves_it_one(self):
        self.put("submissions.zip", zipped({
            "_41_901_aplusb.cl": RIGHT, "raybob_late_42_903_a.cl": UNSAFE, "by-mail.cl": RIGHT}))
        self.assertRegex(self.batch("submissions.zip"), "Canvas marks these late.*raybob_42")
        self.assertEqual(self.scores(), {"_41": "5", "raybob_42": "4", "by-mail": "5"})

    def test_no_zero_for_whoever_could_have_sent_unmatched_work(self):
        self.put("roster.csv", "name,email\nПетр Ежов,p@example.org\nAnn Lee,a@example.org\n")
        self.put("class/Пётр Ёжов_1_assignsubmission_file_/a.cl", RIGHT)
        self.batch("class", "--roster", "roster.csv")
        self.assertEqual(self.scores(), {"p@example.org": "5", "a@example.org": "0"})
        self.put("class/Anna Lee_2_assignsubmission_file_/a.cl", RIGHT)
        self.batch("class")
        self.assertEqual(self.gradebook()["a@example.org"]["aplusb verdict"], "needs_review")
        self.assertNotIn("a@example.org", (self.out / "gradebook-moodle.csv").read_text())

    def test_untidy_work_is_found_or_left_to_the_instructor(self):
        for name, text in {
                "mac/k.cl": RIGHT, "mac/._k.cl": "\0", "mac/__MACOSX/k.cl": "\0",
                "notepad.cl.txt": RIGHT, f"built/hw/{PATH}": RIGHT, f"built/hw/out/{PATH}": UNSAFE,
                "shots/k.cl": RIGHT, "shots/s.zip": zipped({"a.png": ""}),
                "copied/aplusb.cl": RIGHT, "copied/aplusb (1).cl": RIGHT,
                "twice/aplusb.cl": UNSAFE, "twice/aplusb (1).cl": RIGHT,
                f"two/old/{PATH}": UNSAFE, f"two/new/{PATH}": RIGHT,
                "hidden/util.cl": "", "hidden/hw.zip": zipped({PATH: RIGHT}),
                "misnamed/aplusb.cpp": RIGHT}.items():
            self.put(f"class/{name}", text)
        self.batch("class", status=3)
        self.assertEqual(self.verdicts(), {
            **dict.fromkeys(("mac", "notepad", "built", "shots", "copied", "hidden"), "accepted"),
            **dict.fromkeys(("twice", "two", "misnamed"), "needs_review")})

    def test_loose_kernels_have_their_headers_and_launch_files_and_nothing_else(self):
        for name, text in {"ann.cl": '#include "body.h"\n', "body.h": RIGHT, "bob.cl": RIGHT,
                           "bob.launch.c": "mistake", "cy.cl": f'#include "notes.txt"\n{RIGHT}',
                           "notes.txt": "", "di.cl": f'#include "ed.cl"\n{RIGHT}',
                           "ed.cl": ""}.items():
            self.put(f"class/{name}", text)
        self.batch("class")
        self.assertEqual(self.verdicts(), {
            "ann": "accepted", "ed": "not_submitted",
            **dict.fromkeys(("bob", "cy", "di"), "build_error")})

    def test_names_in_a_code_page_stay_apart(self):
        data = zipped({"AAAA/k.cl": RIGHT, "BBBB/k.cl": UNSAFE})
        self.put("class.zip", data.replace(b"AAAA", "Анна".encode("cp866"))
                 .replace(b"BBBB", "Иван".encode("cp866")))
        self.assertIn("not UTF-8", self.batch("class.zip"))
        self.assertEqual(self.scores(), {"%80%AD%AD%A0": "5", "%88%A2%A0%AD": "4"})

    def test_a_bad_entry_stops_nothing_else(self):
        link = zipfile.ZipInfo("link.cl")
        link.external_attr = 0o120777 << 16
        bomb = zipped({f"{index}.txt": bytes(1 << 20) for index in range(260)})
        data = zipped({"ann.cl": RIGHT, "../outside.cl": RIGHT, link: "ann.cl",
                       "damaged.cl": "// PAYLOAD", "huge.cl": bytes(2 << 20), "bomb.zip": bomb,
                       "deep/" + "d/" * 100 + "aplusb.cl": RIGHT}, zipfile.ZIP_STORED)
        self.put("class.zip", data.replace(b"PAYLOAD", b"PAYLOAX"))
        self.assertIn("leaves the archive: 1", self.batch("class.zip", status=3))
        self.assertEqual(self.verdicts(), {
            "ann": "accepted", "link": "needs_review", "damaged": "needs_review",
            "huge": "over_limit", "bomb": "over_limit", "deep": "over_limit"})
        self.assertEqual(list(self.folder.rglob("*.cl")), [])
        self.put("cut.zip", data[:len(data) // 2])
        self.assertIn("not a whole zip", self.batch("cut.zip", status=2))


class RosterTest(BatchTest):
    def test_repositories_by_url_pattern_page_and_path(self):
        self.use_token()
        self.hub.create("school/gpu-ann", private=True).commit("main", {PATH: RIGHT})
        bob = self.hub.create("bob/work")
        bob.commit("main", {PATH: BROKEN})
        bob.commit("fix/guard", {PATH: UNSAFE}, "main")
        self.hub.create("school/gpu-empty")
        self.put(f"local/cy/{PATH}", RIGHT)
        with_password = self.hub.url.replace("//", "//me:hunter2@")
        self.put("roster.csv", f"id,username,repository\ns1,ann,\ns2,,{bob.url}/tree/fix/guard\n"
                               f"s3,,local/cy\ns4,,\ns5,empty,\ns6,,{with_password}/gone/gone\n")
        output = self.batch("roster.csv", "--repositories", "school/gpu-{username}", status=3)
        self.assertEqual(self.scores(),
                         {"s1": "5", "s2": "4", "s3": "5", "s4": "", "s5": "0", "s6": ""})
        self.assertEqual(self.results()["s1"]["submission"]["repository"], "school/gpu-ann")
        self.assertRegex(output, "s6: .*gone/gone")
        written = "".join(path.read_text() for path in self.out.rglob("*.*") if path.is_file())
        for secret in ("hunter2", self.environment["GITHUB_TOKEN"]):
            self.assertNotIn(secret, output + written)
        self.assertEqual(list((self.folder / "tmp").glob("clgrade-*")), [])

    def test_no_zero_where_the_roster_may_be_wrong(self):
        self.use_token()
        self.hub.create("ann/work").commit("task01", {PATH: RIGHT})
        idle = self.hub.create("bob/work")
        idle.commit("main", {"README.md": ""})
        self.put("roster.csv", "id,repository,ref\nann,ann/work\nbob,bob/work\ncy,ann/wrok\n"
                               "di,./nowhere\ned,ann/work,taks01\nflo,\n")
        self.batch("roster.csv", "--branch=task01", status=3)
        self.assertEqual(self.scores(),
                         {"ann": "5", "bob": "0", "cy": "", "di": "", "ed": "", "flo": "0"})
        self.assertNotIn("grader_error", self.verdicts().values())
        self.batch("roster.csv", "--branch=task1", status=3)
        self.assertEqual(self.scores(),
                         {"ann": "5", "bob": "", "cy": "", "di": "", "ed": "", "flo": "0"})
        shutil.rmtree(self.out)

        idle.git("symbolic-ref", "HEAD", "refs/heads/master")
        self.put("roster.csv", f"id,repository\nbob,{idle.folder}\n")
        self.assertIn("none is its default", self.batch("roster.csv", status=3))

    def test_a_task_with_no_repositories_is_left_out(self):
        self.put(f"work/ann/{PATH}", RIGHT)
        self.put("roster.csv", "id\nann\n")
        self.put_course(tasks=[{"task": "aplusb", "repositories": "work/{id}"}, {"task": "sum"}])
        self.assertIn("sum is not graded", self.batch("roster.csv"))
        self.assertEqual(self.gradebook()["ann"]["total"], "5")

    def test_a_misspelt_repository_column_is_an_error(self):
        self.put("roster.csv", "id,repositry\nann,local/ann\n")
        self.assertIn('add a "repository" column', self.batch("roster.csv", status=2))


class CourseRepositoryTest(BatchTest):
    def test_git_alone_finds_each_pull_requests_task(self):
        course = self.course_repository()
        self.hand_in(course, "ann", RIGHT)
        course.open_pull("bob", "task01", course.commit(None, {PATH: UNSAFE}, "task01~1"))
        self.hand_in(course, "ann", RIGHT, base="task03")
        course.open_pull("cy", "main", course.commit(None, {"README.md": "Typo"}, "main"))
        course.open_pull("di", "task01", course.commit(None, {"src/aplusb.comp": "x"}, "task01"))
        self.hand_in(course, "ed", STARTER)
        course.open_pull("flo", "task01", course.commit(None, {PATH: UNSAFE}, "main"))
        for source in (course.url, course.folder):
            output = self.batch(source, "--branch=task01", status=3)
            self.assertEqual(self.verdicts(), {"pr-1": "accepted", "pr-2": "unsafe",
                                               "pr-5": "unsupported", "pr-6": "not_submitted",
                                               "pr-7": "unsafe"})
            for words in ("other branches: 1.", "an answer: pr-7.", "no answer was found: pr-4."):
                self.assertIn(words, output)
        self.assertEqual(self.results()["pr-2"]["submission"]["pull_request"], 2)
        self.assertEqual(self.hub.calls, [])

    def test_a_cuda_or_vulkan_answer_begun_from_the_default_branch_is_not_lost(self):
        course = self.course_repository()
        self.hand_in(course, "ann", RIGHT)
        for login, path in (("bob", "src/aplusb.comp"), ("cy", "src/cu/sort.cu"),
                            ("di", "src/cu/aplusb.cu")):
            course.open_pull(login, "task01", course.commit(None, {path: "x"}, "main"))
        output = self.batch(course.folder, "--branch=task01", status=3)
        self.assertEqual(self.verdicts(), {"pr-1": "accepted", "pr-2": "unsupported",
                                           "pr-4": "bad_signature"})
        self.assertIn("no answer was found: pr-3.", output)

    def test_the_api_tells_who_is_who(self):
        self.use_token()
        course = self.course_repository(private=True)
        self.hand_in(course, "ann-renamed", RIGHT)
        self.hand_in(course, "ann-renamed", UNSAFE)
        self.hand_in(course, "ann", BROKEN)
        for _ in range(2):
            self.hand_in(course, "ghost", UNSAFE)["head"]["repo"] = None
        self.hand_in(course, "bob", RIGHT)["base"]["ref"] = "main"
        self.put("roster.csv", f"id,github,github_id\ns1,ann,{self.hub.user('ann-renamed')['id']}\n"
                               "s2,bob,\n")
        self.put_course(roster="roster.csv")
        self.assertIn("against main instead of task01", self.batch(course.url, status=3))
        self.assertEqual(self.scores(),
                         {"s1": "5", "s2": "", "ann": "0", "pr-4": "4", "pr-5": "4"})
        self.put_course(roster="roster.csv", attempt="latest")
        self.hand_in(course, "bob", UNSAFE)
        self.assertIn("pr-6 (main)", self.batch(course.url))
        self.assertEqual((self.scores()["s1"], self.scores()["s2"]), ("4", "4"))

    def both_tasks(self):
        return {name: (row["aplusb"], row["sum"]) for name, row in self.gradebook().items()}

    def test_from_git_alone_a_rows_other_tasks_are_unknown(self):
        course = self.course_repository()
        self.hand_in(course, "ann", RIGHT)
        course.open_pull("ann", "task03", course.git(
            "-c", "user.name=Laptop", "-c", "user.email=ann@example.org", "commit-tree",
            "task03^{tree}", "-p", "task03", "-m", "Under another name").strip())
        self.put_course(tasks=[{"task": "aplusb"}, {"task": "sum"}])
        self.assertIn("pr-2: No score", self.batch(course.url))
        self.assertEqual(self.both_tasks(), {"pr-1": ("5", ""), "pr-2": ("", "0")})
        self.use_token()
        self.batch(course.url, "--task=sum")
        self.assertEqual(self.both_tasks(), {"pr-1": ("5", ""), "ann": ("", "0")})

    def test_an_answer_opened_against_another_branch_is_not_a_zero(self):
        self.use_token()
        course = self.course_repository()
        course.commit("task03", {PATH: UNSAFE}, "task03")
        course.commit("notes", {"notes.txt": ""}, "main")
        self.hand_in(course, "ann", RIGHT)["base"]["ref"] = "task03"
        self.hand_in(course, "bob", RIGHT, base="task03")
        self.hand_in(course, "cy", RIGHT, base="notes")
        self.hand_in(course, "di", BROKEN, base="task03")
        self.hand_in(course, "di", UNSAFE)
        course.open_pull("ed", "task03", course.commit(None, {"notes.txt": ""}, "task03"))
        self.hand_in(course, "flo", STARTER)
        self.hand_in(course, "flo", RIGHT, base="task03")
        course.open_pull("gus", "task03", course.commit(None, {"sum.comp": "x"}, "task03"))
        course.open_pull("hal", "task03", course.commit(None, {"src/cl/sum.cl": "x"}, "task03"))
        course.commit("task03", {PATH: BROKEN}, "task03")
        self.put("roster.csv", "github\nann\nbob\ncy\ndi\ned\nflo\ngus\nhal\n")
        self.put_course(tasks=[{"task": "aplusb", "branch": "task01"}, {"task": "sum"}],
                        roster="roster.csv")
        for arguments in (["--task=aplusb"], [], ["--pr=2"]):
            self.assertIn("against task03 instead of task01",
                          self.batch(course.url, *arguments, status=3))
            self.assertEqual(self.scores(), {"ann": "", "bob": "", "cy": "", "di": "4", "ed": "0",
                                             "flo": "", "gus": "0", "hal": "0"})

    def test_a_path_where_nobody_has_an_answer_gives_no_zeros(self):
        self.use_token()
        course = self.course_repository()
        other = RIGHT.replace("aplusb", "add")
        for author in ("ann", "ann"):
            course.open_pull(author, "task01", course.commit(None, {"add.cl": other}, "task01"))
        self.put("roster.csv", "github\nann\nbob\ncy\n")
        self.put_course(roster="roster.csv")
        self.batch(course.url)
        self.assertEqual(self.scores(), {"ann": "0", "bob": "0", "cy": "0"})
        course.open_pull("bob", "task01",
                         course.commit(None, {"add.cl": other, PATH: None}, "task01"))
        for arguments in ([], ["--pr=3"]):
            self.assertIn("does not seem to fit", self.batch(course.url, *arguments, status=3))
            self.assertEqual(self.scores(), {"ann": "", "bob": "", "cy": ""})
        self.out = self.folder / "action"
        self.batch(course.url, "--pr=3", "--out=action")
        self.assertEqual(self.verdicts(), {"pr-3": "not_submitted"})
        self.assertEqual(self.scores(), {"ann": "", "bob": "0", "cy": ""})
        self.hand_in(course, "cy", RIGHT)
        for arguments in ([], ["--pr=1", "--pr=3"]):
            self.batch(course.url, "--out=action", *arguments)
            self.assertEqual(self.scores(), {"ann": "0", "bob": "0", "cy": "5"})

    def test_a_forgotten_token_leaves_the_grades_alone(self):
        self.use_token()
        course = self.course_repository()
        self.hand_in(course, "ann", RIGHT)
        self.hand_in(course, "visitor", RIGHT)
        self.put("roster.csv", "github\nann\nbob\n")
        self.batch(course.url, "--roster", "roster.csv")
        self.environment["GITHUB_TOKEN"] = ""
        self.assertIn("set GITHUB_TOKEN", self.batch(course.url, status=2))
        self.assertEqual(self.scores(), {"ann": "5", "bob": "", "visitor": "5"})

    def test_a_mistyped_login_or_number_is_not_a_zero(self):
        self.use_token()
        course = self.course_repository()
        self.hand_in(course, "ann", RIGHT)
        for ann, scores in (("anne,,", {"s1": "", "s2": "", "s3": "0", "ann": "5"}),
                            ("ann,7,", {"s1": "", "s2": "", "s3": "0", "ann": "5"}),
                            ("ann,,teacher", {"s2": "0", "s3": "0", "ann": "5"}),
                            ("ann,,", {"s1": "5", "s2": "0", "s3": "0"})):
            self.put("roster.csv", f"id,github,github_id,role\ns1,{ann}\ns2,bob\ns3,cy,3\n")
            output = self.batch(course.url, "--roster", "roster.csv")
            self.assertEqual(self.scores(), scores)
            for words in ("pr-1 (ann)", "s1, s2: No score"):
                self.assertEqual(words in output, scores["s2"] == "")

    def test_one_pull_request_updates_only_itself(self):
        self.use_token()
        course = self.course_repository()
        self.hand_in(course, "ann", UNSAFE)
        self.hand_in(course, "bob", UNSAFE)
        self.batch(course.url, "--pr", "2")
        self.assertEqual(self.scores(), {"bob": "4"})
        self.batch(course.url)
        for number in (1, 2):
            course.push(number, course.commit(None, {PATH: RIGHT}, "task01"))
        self.batch(course.url, "--pr", "1")
        self.assertEqual(self.scores(), {"ann": "5", "bob": "4"})
        self.assertIn("no refs/pull/9/head", self.batch(course.url, "--pr", "9", status=2))
        self.batch(course.url, "--pr", "2", "--pr", "1", "--pr", "2")
        self.assertEqual(self.scores(), {"ann": "5", "bob": "5"})

    def test_a_huge_blob_or_deep_tree_harms_only_a_kernel_that_is_one(self):
        course = self.course_repository()
        junk = {"dump.bin": bytes(20_000_000), "d/" * 500 + "x": ""}
        course.open_pull("ann", "task01", course.commit(None, {PATH: RIGHT, **junk}, "task01"))
        self.hand_in(course, "bob", junk["dump.bin"])
        self.batch(course.url)
        self.assertEqual(self.verdicts(), {"pr-1": "accepted", "pr-2": "over_limit"})

    def test_a_plain_clone_is_not_taken_for_a_folder_of_students(self):
        course = self.course_repository()
        subprocess.run(["git", "clone", "-q", course.folder, self.folder / "clone"], check=True)
        self.assertIn("git clone --mirror", self.batch("clone", status=2))


if __name__ == "__main__":
    unittest.main()
