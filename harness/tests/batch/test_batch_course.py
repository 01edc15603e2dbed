"""Deadlines, points and overrides in clgrade batch."""
import json
import shutil
import unittest
from pathlib import Path

from support.batch import PATH, RIGHT, UNSAFE, BatchTest

EARLY, LATE, LATER = "2024-10-20T10:00:00Z", "2024-10-27T22:30:00Z", "2024-10-27T23:30:00Z"
DUE = {"deadline": "2024-10-26", "late_penalty": {"points_per_day": 1}}


class LatenessTest(BatchTest):
    def setUp(self):
        super().setUp()
        self.use_token()
        self.course = self.course_repository()

    def statuses(self):
        return {result["student"]["id"]: result["late"]["status"]
                for result in self.results().values()}

    def test_only_server_times_count(self):
        self.hub.skip(-10 * 365 * 86400)  # Every commit claims to be years early.
        self.hand_in(self.course, "early", RIGHT, EARLY)
        self.hand_in(self.course, "long-day", RIGHT, LATE)  # The clocks went back that morning.
        self.hand_in(self.course, "backdated", RIGHT, EARLY, LATER)
        self.hand_in(self.course, "reviewed", RIGHT, EARLY)["updated_at"] = LATER
        self.hand_in(self.course, "opened-late", RIGHT, LATE, EARLY)["updated_at"] = LATE
        unproven = self.hand_in(self.course, "no-proof", RIGHT, EARLY, LATER)
        del self.course.check_suites[unproven["head"]["sha"]]
        self.put_course(DUE)
        self.assertIn("1  of them with unknown lateness", self.batch(self.course.url))
        want = {"early": "5", "long-day": "4", "backdated": "3", "reviewed": "5",
                "opened-late": "4", "no-proof": "5"}
        self.assertEqual(self.scores(), want)
        self.assertEqual(self.statuses()["no-proof"], "unknown")
        late = self.results()["pr-3"]
        self.assertEqual((late["score"], late["earned"], late["late"]["handed_in"]),
                         (3, 5, "2024-10-28T00:30:00+01:00"))
        self.assertIn("3/5", late["review"])

        self.course.check_suites.clear()
        self.batch(self.course.url)
        self.assertEqual(self.scores(), want)
        self.put_course(DUE, on_time_by="opening")
        self.batch(self.course.url)
        self.assertEqual(self.scores(), {**want, "backdated": "5"})
        self.environment["GITHUB_TOKEN"] = ""
        shutil.rmtree(self.out)
        self.batch(self.course.url)
        self.assertEqual(set(self.statuses().values()), {"unknown"})

    def test_the_push_itself_beats_a_check_that_started_late(self):
        pull = self.hand_in(self.course, "ann", RIGHT, EARLY, LATER)
        self.hub.intercept("GET", "/repos/ann/course/activity", lambda call, serve: [
            {"after": "0" * 40, "timestamp": "2024-01-01T00:00:00Z"},
            {"after": pull["head"]["sha"], "timestamp": LATE}])
        self.put_course(DUE)
        self.batch(self.course.url)
        self.assertEqual(self.scores(), {"ann": "4"})

    def test_a_refused_token_is_not_unknown_lateness(self):
        self.hand_in(self.course, "ann", RIGHT, EARLY, LATER)
        self.hub.fail("GET", "check-suites", 401, "Bad credentials")
        self.put_course(DUE)
        self.assertIn("Bad credentials", self.batch(self.course.url, status=3))
        self.assertEqual(self.results(), {})

    def test_a_force_push_during_grading_does_not_lend_its_time(self):
        fetched = self.hand_in(self.course, "ann", UNSAFE, EARLY)["head"]["sha"]

        def force_push(call, serve):
            self.course.push(1, self.course.commit(None, {PATH: RIGHT}, "task01"))
            return serve()
        self.hub.intercept("GET", "/pulls$", force_push)
        self.put_course(DUE)
        self.assertRegex(self.batch(self.course.url), "newer commit.*pr-1")
        result = self.results()["pr-1"]
        self.assertEqual((result["submission"]["commit"], result["verdict"], self.statuses()),
                         (fetched, "unsafe", {"ann": "on_time"}))
        self.batch(self.course.url)
        self.assertEqual(self.verdicts(), {"pr-1": "accepted", f"pr-1@{fetched[:10]}": "unsafe"})
        self.assertEqual(self.results()["pr-1"]["late"]["status"], "late")

    def test_groups_extensions_and_the_best_attempt(self):
        for student in ("ann", "bob", "cy", "di"):
            self.hand_in(self.course, student, RIGHT, LATER)
        self.hand_in(self.course, "di", UNSAFE, EARLY)
        task = {**DUE, "group_deadlines": {"Evening": "2024-11-01"},
                "extensions": {"Bob": 1, str(self.hub.user("cy")["id"]): "2024-10-28", "ed": 1}}
        self.put_course(task, groups={"evening": ["ann"]})
        self.assertRegex(self.batch(self.course.url), "match nobody.*: ed")
        self.assertEqual(self.scores(), {"ann": "5", "bob": "4", "cy": "5", "di": "4"})
        self.assertEqual(self.gradebook()["di"]["aplusb submission"], "pr-5")
        self.put_course(task, groups={"evenign": ["ann"]})
        self.assertIn('a group "Evening"', self.batch(self.course.url, status=2))


class OverrideTest(BatchTest):
    def setUp(self):
        super().setUp()
        self.put("class/ann.cl", RIGHT)
        self.put("class/bob.cl", UNSAFE)

    def test_new_points_deadlines_and_overrides_run_no_kernel(self):
        def measurements():
            return {name: (result["performance"], result["environment"]["seed"])
                    for name, result in self.results().items()}
        self.batch("class")
        before = measurements()
        self.put_course({**DUE, "points": 10 / 3})
        self.put("overrides.csv", "Student;Score;Reason\nANN;2,5;Ill, in private\n")
        self.batch("class")
        self.assertEqual(measurements(), before)
        self.assertEqual(self.scores(), {"ann": "2.5", "bob": "2.67"})
        results = self.results()
        self.assertEqual((results["ann"]["score"], results["bob"]["score"]), (2.5, 2.67))
        self.assertIn("2.67/3.33", results["bob"]["review"])
        self.assertEqual(self.gradebook()["ann"]["aplusb override"], "Ill, in private")
        self.assertNotIn("private", json.dumps(results["ann"]))

    def test_the_instructor_can_say_when_work_came_in(self):
        self.put_course({**DUE, "extensions": {"bob": 2}})
        self.assertIn('"handed in"', self.batch("class"))
        self.put("overrides.csv", "student,handed in\nann,2024-10-28 0:01\nbob,28.10.2024 9:00\n")
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "3", "bob": "4"})
        self.assertEqual(self.results()["bob"]["late"]["status"], "on_time")
        for time, message in (("2024-10-28", "time of day"), ("10/11/24 9:00", "cannot read")):
            self.put("overrides.csv", f"student,handed in\nann,{time}\n")
            self.assertIn(message, self.batch("class", status=2))

    def test_a_forgotten_course_option_changes_nothing(self):
        self.put("other/course.json", '{"tasks": [{"task": "aplusb", "points": 10}]}')
        self.put("other/overrides.csv", "student,score\nbob,9\n")
        self.batch("class", "--course", "other/course.json")
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "10", "bob": "9"})
        self.batch("class", "--course", "")
        self.assertEqual(self.scores(), {"ann": "5", "bob": "4"})

    def test_an_override_settles_what_was_not_graded(self):
        self.put("class/cy.comp", "")
        self.batch("class", status=3)
        self.put("out/overrides.csv", "student,task,score\ncy,aplusb,5\n")
        self.batch("class")
        self.assertEqual(self.scores()["cy"], "5")

    def test_a_fault_in_the_overrides_is_named(self):
        for rows, message in [("anne,aplusb,4", 'line 2: there is no student "anne"'),
                              ("ann,aplusc,4", 'one of aplusb, not "aplusc"'),
                              ("ann,aplusb,4/5", 'not "4/5"'),
                              ("ann,aplusb,45", "more than twice"),
                              ("ann,aplusb,", "the score is empty"),
                              ("ann,aplusb,4\nAnn,aplusb,3", "line 3: Ann already has")]:
            self.put("out/overrides.csv", f"student,task,score\n{rows}\n")
            self.assertIn(message, self.batch("class", status=2))

    def test_another_task_joins_the_same_gradebook(self):
        task = json.loads(Path("tasks/aplusb/task.json").read_text())
        shutil.copytree("tasks/aplusb", self.folder / "again")
        self.put("again/task.json", json.dumps(
            {**task, "name": "again", "reference": str(Path("reference/aplusb").resolve())}))
        self.put(f"second/bob/{PATH}", RIGHT)
        self.put("second/bob/again.cl", "")
        self.batch("class")
        self.put_course(tasks=[{"task": "aplusb"}, {"task": "./again", "paths": ["again.cl"]}])
        self.batch("second", "--task", "again")
        self.assertEqual({name: (row["aplusb"], row["again submission"], row["again verdict"])
                          for name, row in self.gradebook().items()},
                         {"ann": ("5", "", "not_submitted"), "bob": ("4", "bob", "not_submitted")})


if __name__ == "__main__":
    unittest.main()
