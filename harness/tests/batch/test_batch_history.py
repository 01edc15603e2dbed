"""What one run into a results folder does to the grades and files of the runs before it."""
import csv
import json
import shutil
import unittest

from support.batch import BROKEN, PATH, RIGHT, STARTER, UNSAFE, BatchTest

EARLIER, EARLY, LATE = "2024-10-19T10:00:00Z", "2024-10-20T10:00:00Z", "2024-10-27T10:00:00Z"
DUE = {"deadline": "2024-10-26", "late_penalty": {"points": 2}}


class KeptGradeTest(BatchTest):
    def setUp(self):
        super().setUp()
        self.put("roster.csv", "id\nann\nbob\ncy\ndi\n")
        self.put_course({"points": 10}, roster="roster.csv")
        self.put("class/ann.cl", RIGHT)
        self.put("class/bob.cl", UNSAFE)
        self.batch("class")

    def test_a_latecomer_leaves_the_others_alone(self):
        want = {"ann": "10", "bob": "8", "cy": "10", "di": "0"}
        self.put("late/cy.cl", RIGHT)
        self.assertIn("this source lacks them: 2", self.batch("late"))
        self.assertEqual(self.scores(), want)
        shutil.rmtree(self.folder / "class")
        (self.folder / "late").rename(self.folder / "class")
        self.batch("class")
        self.assertEqual(self.scores(), want)

    def test_no_answer_does_not_replace_an_answer(self):
        self.put("late/ann/report.pdf", "")
        self.put("late/bob.zip", "Damaged")
        self.put("late/cy.cl", RIGHT)
        self.assertRegex(self.batch("late", status=3), "earlier grade stays.*ann.*bob")
        self.assertEqual(self.scores(), {"ann": "10", "bob": "8", "cy": "10", "di": "0"})

    def test_every_replaced_result_is_kept(self):
        for kernel in (UNSAFE, BROKEN, BROKEN, RIGHT):
            self.put("class/ann.cl", kernel)
            self.batch("class")
        paths = [*sorted(self.out.glob("removed/aplusb/ann.older/*.json")),
                 self.out / "removed/aplusb/ann.json"]
        self.assertEqual([json.loads(path.read_text())["score"] for path in paths], [10, 8, 0])
        self.assertEqual(len({path.with_suffix(".sources").read_text() for path in paths}), 3)

    def test_a_lost_result_is_no_zero(self):
        self.put("out/results/aplusb/ann.json", "{")
        (self.out / "results/aplusb/bob.json").unlink()
        self.put("late/cy.cl", RIGHT)
        for _ in range(2):
            self.assertIn("ann, bob: No score until", self.batch("late"))
            self.assertEqual(self.scores(), {"ann": "", "bob": "", "cy": "10", "di": "0"})
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "10", "bob": "8", "cy": "10", "di": "0"})

    def test_a_lost_index_loses_no_grade(self):
        (self.out / "class.json").unlink()
        self.put("late/cy.cl", RIGHT)
        self.batch("late")
        self.assertEqual(self.scores(), {"ann": "10", "bob": "8", "cy": "10", "di": "0"})

    def test_a_corrected_file_name_leaves_no_row_behind(self):
        mistyped = self.put("class/ci.cl", BROKEN)
        self.batch("class")
        self.assertEqual(self.scores()["di"], "")
        mistyped.rename(mistyped.with_name("cy.cl"))
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "10", "bob": "8", "cy": "0", "di": "0"})

    def test_a_student_who_leaves_the_roster_puts_nobody_in_doubt(self):
        self.put("roster.csv", "id\nann\ndi\n")
        (self.folder / "class/bob.cl").unlink()
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "10", "bob": "8", "di": "0"})
        self.assertNotIn("bob", self.batch("class"))

    def test_a_roster_as_the_source_is_remembered_unless_one_was_given(self):
        self.put_course()
        self.put("work/ed/aplusb.cl", RIGHT)
        self.put("repositories.csv", "id,repository\ned,work/ed\nflo,\n")
        for arguments, absentee in (([], "flo"), (["--roster=roster.csv"], "di")):
            self.batch("class", *arguments)
            self.batch("repositories.csv")
            self.batch(None)
            self.assertEqual({"flo", "di"} & set(self.scores()), {absentee})

    def test_edits_of_a_gradebook_are_kept(self):
        for number in (1, 2):
            edited = (self.out / "gradebook.csv").read_bytes() + b"ed,midterm %d\r\n" % number
            self.put("out/gradebook.csv", edited)
            self.assertIn(f"edited/{number}-gradebook.csv", self.batch("class"))
            self.assertEqual((self.out / f"edited/{number}-gradebook.csv").read_bytes(), edited)
        self.put("class/cy.cl", RIGHT)
        self.batch("class")
        self.assertEqual(len(list(self.out.glob("edited/*"))), 2)

    def test_overrides_that_are_saved_over_are_kept(self):
        by_hand = b"# Agreed on Monday\r\nstudent,score,marker\r\nbob,9,AB\r\n"
        downloaded = b"student,task,score\r\nbob,aplusb,9\r\n"
        for text in (by_hand, by_hand, downloaded):
            self.put("overrides.csv", text)
            self.batch(None)
        self.assertCountEqual([path.read_bytes() for path in self.out.glob("earlier-overrides/*")],
                              [by_hand, downloaded])

    def test_an_input_is_never_written_over(self):
        text = "id,score,repository\nann,1,class\n"
        for name in ("out/gradebook.csv", "out/gradebook-canvas.csv"):
            path = self.put(name, text)
            for keys, arguments in (({}, ["class", "--roster", name]), ({}, [name]),
                                    ({"roster": name}, ["class"]),
                                    ({"overrides": name}, ["class"])):
                self.put_course(**keys)
                self.assertIn("rename that file", self.batch(*arguments, status=2))
                self.assertEqual(path.read_text(), text)


class OnTimeVersionTest(BatchTest):
    def setUp(self):
        super().setUp()
        self.use_token()
        self.course = self.course_repository()
        self.put_course(DUE)

    def push(self, pull, kernel, time, parent=None):
        commit = self.course.commit(None, {PATH: kernel}, parent or pull["head"]["sha"])
        self.course.push(pull["number"], commit)
        pull["updated_at"] = self.course.check_suites[commit][0]["created_at"] = time
        return commit

    def test_the_commit_that_an_earlier_run_saw_competes(self):
        pull = self.hand_in(self.course, "ann", RIGHT, EARLY)
        self.batch(self.course.url)
        self.course.check_suites.clear()
        for _ in range(2):
            self.push(pull, BROKEN, LATE, "task01")
            self.batch(self.course.url)
            self.assertEqual(self.scores(), {"ann": "5"})
        self.assertEqual(sorted(self.verdicts().values()), ["accepted", "build_error"])
        self.assertIn("the better score counts", self.results()["pr-1"]["review"])
        for task, score in (({"attempt": "latest"}, "0"), ({}, "5"),
                            ({"extensions": {"ann": 9}}, "0"), ({}, "5")):
            self.put_course({**DUE, **task})
            self.batch(None)
            self.assertEqual(self.scores(), {"ann": score})

    def test_only_the_last_commit_that_github_shows_on_time_competes(self):
        for author, kernels in (("ann", (RIGHT, UNSAFE, BROKEN)), ("bob", (RIGHT, BROKEN, RIGHT)),
                                ("cy", (STARTER, STARTER, UNSAFE))):
            pull = self.hand_in(self.course, author, kernels[0], EARLIER)
            self.push(pull, kernels[1], EARLY)
            self.push(pull, RIGHT, LATE)
            self.push(pull, kernels[2], LATE)
        self.push(self.hand_in(self.course, "di", RIGHT, LATE, EARLY), BROKEN, LATE)
        for _ in range(2):
            self.batch(self.course.url)
            self.assertEqual(self.scores(), {"ann": "4", "bob": "3", "cy": "2", "di": "0"})
            self.assertEqual(len(self.results()), 6)
            self.course.check_suites.clear()
        self.assertEqual(list(self.out.glob("removed/*/*")), [])

    def test_a_commit_that_was_pushed_over_is_fetched_or_leaves_the_cell_empty(self):
        pull = self.hand_in(self.course, "ann", RIGHT, EARLY)
        first = pull["head"]["sha"]
        last = self.push(pull, BROKEN, LATE, "task01")
        for _ in range(2):
            self.hub.intercept("GET", "/repos/ann/course/activity", lambda call, serve: [
                {"ref": "refs/heads/solution", "after": last, "timestamp": LATE},
                {"ref": "refs/heads/other", "after": "1" * 40, "timestamp": EARLY},
                {"ref": "refs/heads/solution", "after": first, "timestamp": EARLIER}])
        self.assertIn("cannot be fetched", self.batch(self.course.url, status=3))
        self.assertEqual(self.scores(), {"ann": ""})
        self.course.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.batch(self.course.url)
        self.assertEqual(self.scores(), {"ann": "5"})

    def test_a_students_own_repository(self):
        work = self.hub.create("ann/work")
        for kernel, time, parent in ((UNSAFE, EARLY, None), (RIGHT, LATE, "main")):
            work.check_suites[work.commit("main", {PATH: kernel}, parent)] = [{"created_at": time}]
        self.put("roster.csv", "id,repository\nann,ann/work\n")
        self.batch("roster.csv")
        self.assertEqual(self.scores(), {"ann": "4"})

    def test_files_that_are_replaced_after_the_deadline(self):
        for deadline, score in (("2999-01-01", "0"), ("2024-10-26", "5")):
            self.put_course({**DUE, "deadline": deadline})
            for kernel in (RIGHT, BROKEN):
                self.put("class/ann.cl", kernel)
                self.batch("class")
            self.assertEqual(self.scores(), {"ann": score})
        for kernel, time in ((UNSAFE, "2024-10-25 9:00"), (RIGHT, "2024-10-28 9:00")):
            self.put("class/bob.cl", kernel)
            self.put("overrides.csv", f"student,handed in\nbob,{time}\n")
            self.batch("class")
            self.assertEqual(self.scores()["bob"], "4")

    def test_an_upload_that_the_instructor_tidied_is_not_left_in_doubt(self):
        self.put("class/ann/aplusb.cl", UNSAFE)
        second = self.put("class/ann/aplusb (1).cl", BROKEN)
        self.batch("class", status=3)
        second.unlink()
        self.put("class/ann/aplusb.cl", UNSAFE + "\n")
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "4"})

    def test_another_repository_does_not_take_over_the_numbers(self):
        self.hand_in(self.course, "ann", RIGHT, EARLY)
        self.batch(self.course.url)
        self.course.pulls[1]["user"] = self.hub.user("bob")
        self.assertIn("another author's pr-1", self.batch(self.course.url, status=2))


class RescoringTest(BatchTest):
    def setUp(self):
        super().setUp()
        self.put("roster.csv", "id,email\nann,a@example.org\nbob,b@example.org\ncy,c@example.org\n")
        self.put("class/ann.cl", RIGHT)
        self.put("class/bob.cl", UNSAFE)
        self.put("second/ann.cl", "")

    def settle(self, *aplusb):
        self.put_course(roster="roster.csv", tasks=[
            *({"task": "aplusb", **keys} for keys in aplusb), {"task": "sum"}])

    def grade_sum(self, **keys):
        return self.batch("second", "--task=sum", **keys)

    def test_every_setting_reaches_a_task_graded_earlier(self):
        self.settle({"points": 1 / 3})
        self.batch("class", "--task=aplusb")
        self.put("overrides.csv", "student,task,score,handed in\nann,aplusb,,2024-10-27 9:00\n"
                                  "cy,aplusb,7\n")
        self.settle({**DUE, "points": 100})
        self.grade_sum()
        self.assertEqual(self.scores(), {"ann": "98", "bob": "80", "cy": "7"})
        self.assertIn("98/100", self.results()["ann"]["review"])
        self.settle({**DUE, "points": 10, "extensions": {"ann": 1}})
        self.grade_sum()
        self.assertEqual(self.scores(), {"ann": "10", "bob": "8", "cy": "7"})
        (self.folder / "overrides.csv").unlink()
        self.batch(None)
        self.assertEqual(self.scores()["cy"], "0")
        rescored = self.results()
        self.batch("class", "--task=aplusb")
        self.assertEqual(self.results(), rescored)

    def test_a_waived_penalty_is_not_taken(self):
        self.settle(DUE)
        self.put("overrides.csv", "student,task,score,handed in\nann,aplusb,5,2024-10-27 9:00\n")
        self.batch("class", "--task=aplusb")
        late = self.results()["ann"]["late"]
        self.assertEqual((late["days"], late["penalty"], late["waived"]), (1, 0, 2))
        self.assertEqual(self.gradebook()["ann"]["aplusb penalty"], "")

    def test_a_task_leaves_with_the_course_file_and_comes_back(self):
        self.settle({})
        self.put("overrides.csv", "student,task,score\ncy,aplusb,3\n")
        self.batch("class", "--task=aplusb")
        self.grade_sum()
        self.settle()
        for _ in range(2):
            self.assertIn("cy in aplusb (not in the course)", self.grade_sum())
            self.assertNotIn("aplusb", self.gradebook()["ann"])
            self.assertEqual(len(list(self.out.glob("gradebook*"))), 3)
        self.settle({})
        self.grade_sum()
        self.assertEqual(self.scores(), {"ann": "5", "bob": "4", "cy": "3"})

    def test_tasks_with_course_files_of_their_own_share_a_folder(self):
        self.put("one/course.json", '{"tasks": [{"task": "aplusb", "points": 10}]}')
        self.put("one/overrides.csv", "student,score\nbob,9\n")
        self.put("two/course.json", '{"tasks": [{"task": "sum"}]}')
        self.batch("class", "--course=one/course.json")
        for _ in range(2):
            self.assertIn("aplusb keeps its points",
                          self.batch("second", "--task=sum", "--course=two/course.json"))
            self.assertEqual(self.scores(), {"ann": "10", "bob": "9"})

    def test_overrides_need_no_course_file(self):
        self.batch("class")
        for rows, score in (("bob,aplusb,1\n", "1"), ("", "4")):
            self.put("out/overrides.csv", f"student,task,score\n{rows}")
            self.grade_sum()
            self.assertEqual(self.scores()["bob"], score)
        self.put("out/Overrides (1).csv", "")
        self.assertRegex(self.grade_sum(), r"Not read.*Overrides \(1\).csv")

    def test_an_override_for_a_task_not_graded_yet_gives_nobody_else_zero(self):
        self.settle({})
        self.put("overrides.csv", "student,task,score\ncy,aplusb,3\n")
        self.grade_sum()
        self.assertEqual(self.scores(), {"ann": "", "bob": "", "cy": "3"})
        with open(self.out / "gradebook-moodle-aplusb.csv", newline="") as file:
            self.assertEqual(list(csv.reader(file))[1:], [["c@example.org", "", "3"]])
        self.batch("class", "--task=aplusb")
        self.assertEqual(self.scores(), {"ann": "5", "bob": "4", "cy": "3"})

    def test_a_folder_moves_with_its_course_file_or_without_it(self):
        self.put("term/settings/c.json", '{"tasks": [{"task": "aplusb", "points": 10}]}')
        self.put("term/people.csv", "id\nann\nbob\ncy\n")
        self.batch("class", "--course=term/settings/c.json", "--roster=term/people.csv",
                   "--out=term/out")
        shutil.copytree(self.folder / "term", self.folder / "copy")
        self.put("copy/settings/overrides.csv", "student,score\ncy,1\n")
        shutil.rmtree(self.folder / "term")
        (self.folder / "copy").rename(self.folder / "moved")
        self.batch("class", "--out=moved/out")
        (self.folder / "moved/out").rename(self.out)
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "10", "bob": "8", "cy": "1"})
        shutil.rmtree(self.folder / "moved")
        self.assertIn("give its new place with --course", self.batch("class", status=2))

    def test_a_folder_from_before_rescoring_is_moved_and_scored_again(self):
        self.put("term/c.json", '{"tasks": [{"task": "aplusb", "points": 10}]}')
        self.batch("class", "--course=term/c.json", "--out=term/out")
        (self.folder / "term").rename(self.folder / "moved")
        self.out = self.folder / "moved/out"
        new_keys = {"folder", "dropped", "rubric", "source", "is_ungraded"}
        for path in [self.out / "class.json", *self.out.glob("results/*/*")]:
            older = json.loads(path.read_text(), object_pairs_hook=lambda pairs: {
                key: value for key, value in pairs if key not in new_keys and value != "this"})
            path.write_text(json.dumps(older))
        self.put("moved/c.json", '{"tasks": [{"task": "aplusb", "points": 20}]}')
        self.batch(None, "--out=moved/out")
        self.assertEqual(self.scores(), {"ann": "20", "bob": "16"})

    def test_a_decimal_comma_is_not_two_cells(self):
        for header, row in (("score,reason", "4,5"), ("score,reason,note2", "4,25,Asked"),
                            ("score,week", "4,5")):
            self.put("out/overrides.csv", f"student,{header}\nbob,{row}\n")
            self.assertRegex(self.batch("class", status=2), "line 2: 4,2?5 could be one number")
        for header, row, score in (("score,reason", '"4,5"', "4.5"), ("score,reason", "3.0,5", "3"),
                                   ("score,reason", "3,2 days late", "3"),
                                   ("score,max", "2,5", "2")):
            self.put("out/overrides.csv", f"student,{header}\nbob,{row}\n")
            self.batch("class")
            self.assertEqual(self.scores()["bob"], score)


if __name__ == "__main__":
    unittest.main()
