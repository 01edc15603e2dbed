"""A whole term in one run: tasks set twice, manual tasks, and joining pull requests by a roster."""
import json
import os
import subprocess
import unittest

from support.batch import BROKEN, PATH, RIGHT, SCHEMA, STARTER, UNSAFE, BatchTest, zipped

THEORY = {"name": "theory", "manual": True, "branch": "task09", "points": 10}
EARLY, LATE = "2024-10-20T10:00:00Z", "2024-10-28T10:00:00Z"


class TermTest(BatchTest):
    def setUp(self):
        super().setUp()
        self.course = self.course_repository()
        self.course.commit("task02", {PATH: STARTER, "README.md": "Once more"}, "main")
        self.course.commit("task09", {"QUESTIONS.md": "Why?"}, "main")

    def column(self, name):
        return {student: row[name] for student, row in self.gradebook().items()}

    def result(self, task, name):
        result = json.loads((self.out / f"results/{task}/{name}.json").read_text())
        SCHEMA.validate(result)
        return result

    def clgrade(self, *arguments):
        return subprocess.check_output([os.environ["CLGRADE"], *arguments], cwd=self.folder,
                                       env=self.environment, text=True)


class NamedTasksTest(TermTest):
    def test_a_task_set_twice_has_two_of_everything(self):
        self.use_token()
        self.hand_in(self.course, "ann", RIGHT, LATE)
        self.hand_in(self.course, "cy", RIGHT, EARLY)
        first = {"task": "aplusb", "branch": "task01", "deadline": "2024-10-26"}
        second = {"task": "aplusb", "name": "again", "branch": "task02", "points": 10,
                  "deadline": "2024-11-26"}
        self.put_course(tasks=[first], late_penalty={"points": 2})
        self.batch(self.course.url)
        self.hand_in(self.course, "ann", UNSAFE, LATE, base="task02")
        self.hand_in(self.course, "bob", RIGHT, EARLY, base="task02")
        self.put_course(tasks=[second, first], late_penalty={"points": 2})
        self.put("overrides.csv", "student,task,score\ncy,again,7\n")
        self.assertNotIn("for aplusb", self.batch(self.course.url, "--task", "again"))
        self.assertEqual(self.scores(), {"ann": "3", "bob": "0", "cy": "5"})
        self.assertEqual(self.column("again"), {"ann": "8", "bob": "10", "cy": "7"})
        self.assertIn("### again: ", self.result("again", "pr-3")["review"])

    def test_one_answer_is_never_graded_for_both(self):
        self.put_course(tasks=[{"task": "aplusb"}, {"task": "aplusb", "name": "again"}])
        self.hand_in(self.course, "ann", RIGHT)
        self.put(f"class/ann/{PATH}", RIGHT)
        self.put("roster.csv", "id,repository\nann,class/ann\n")
        for source, message in ((self.course.url, 'needs its "branch"'), ("class", "--task"),
                                ("roster.csv", "the same files of ann")):
            self.assertIn(message, self.batch(source, status=2))
        self.batch("class", "--task", "again")
        self.assertEqual(self.column("again"), {"ann": "5"})

    def test_a_pull_request_begun_from_main_does_not_earn_both(self):
        self.hand_in(self.course, "ann", RIGHT, base="main")
        self.put_course(tasks=[{"task": "aplusb", "branch": "task01"},
                               {"task": "aplusb", "name": "again", "branch": "task02"}])
        self.assertIn("is for aplusb or again", self.batch(self.course.url, status=3))
        self.assertEqual((self.scores(), self.column("again")), ({"pr-1": ""}, {"pr-1": ""}))

    def test_a_program_begun_from_main_needs_the_tasks_kernel(self):
        files = {"src/main.cpp": "int main() {}", "README.md": "A typo mended"}
        self.course.open_pull("ann", "main", self.course.commit(None, files, "main"))
        self.put_course(tasks=[{"task": "aplusb-host", "branch": "task01"}])
        self.assertIn("skipped as no answer was found: pr-1.", self.batch(self.course.url))

    def test_two_tasks_of_a_branch_are_graded_and_reviewed_apart(self):
        self.use_token()
        other = "src/cl/second.cl"
        self.course.commit("task01", {other: STARTER}, "task01")
        for author, files in (("ann", {PATH: UNSAFE, other: UNSAFE}), ("bob", {other: RIGHT})):
            self.course.open_pull(author, "task01", self.course.commit(None, files, "task01"))
        self.put_course(tasks=[
            {"task": "aplusb", "branch": "task01"},
            {"task": "aplusb", "name": "second", "branch": "task01", "paths": [other]}])
        self.batch(self.course.url)
        self.assertEqual((self.scores(), self.column("second")),
                         ({"ann": "4", "bob": "0"}, {"ann": "4", "bob": "5"}))
        self.environment.update(self.hub.environment(self.hub.token(), fast_clock=True))
        self.clgrade("publish", "out", "--pr", "1")
        self.assertEqual({each["path"] for each in self.course.review_comments}, {PATH, other})
        kept = [each for each in self.course.review_comments if each["path"] == other]
        self.course.push(1, self.course.commit(None, {PATH: RIGHT, other: UNSAFE}, "task01"))
        self.batch(self.course.url, "--pr", "1")
        self.clgrade("publish", "out", "--pr", "1")
        self.assertEqual([each for each in self.course.review_comments if each["path"] == other],
                         kept)
        self.assertEqual([each["body"].splitlines()[2].split()[1::3][0]
                          for each in self.course.issue_comments], ["aplusb:", "second:"])
        statuses = self.course.statuses[self.course.pulls[1]["head"]["sha"]]
        self.assertEqual({each["context"]: each["state"] for each in statuses},
                         {"clgrade/aplusb": "success", "clgrade/second": "failure"})

    def test_a_list_of_pull_requests_may_span_tasks(self):
        for base in ("task01", "task01", "task09"):
            self.hand_in(self.course, "ann", RIGHT, base=base)
        self.put_course(tasks=[{"task": "aplusb", "branch": "task01"}, THEORY])
        self.batch(self.course.url, "--pr", "2,3", status=3)
        self.assertEqual(self.column("aplusb submission"), {"pr-2": "pr-2", "pr-3": ""})
        self.assertEqual(self.column("theory submission"), {"pr-2": "", "pr-3": "pr-3"})
        self.assertIn("13,27", self.batch(self.course.url, "--pr", "2,,3", status=2))


class ManualTest(TermTest):
    def test_it_is_empty_until_the_overrides_score_it(self):
        self.use_token()
        self.hand_in(self.course, "ann", BROKEN, EARLY, base="task09")
        self.hand_in(self.course, "bob", b"\0a picture", LATE, base="task09")
        self.course.open_pull("cy", "main", self.course.commit(None, {"a.md": "So."}, "task09"))
        self.put("roster.csv", "github\nann\nbob\ncy\ndee\n")
        self.put_course(tasks=[{**THEORY, "deadline": "2024-10-26"}], roster="roster.csv",
                        late_penalty={"points": 1})
        self.batch(self.course.url, status=3)
        self.assertEqual(self.column("theory"), {"ann": "", "bob": "", "cy": "", "dee": "0"})
        self.assertEqual(self.column("theory days late")["bob"], "2")
        shown = json.loads((self.out / "sources/theory/pr-1.json").read_text())
        self.assertEqual([file["path"] for file in shown], [PATH])
        self.put("overrides.csv", "student,task,score\nann,theory,9\nbob,theory,0\ncy,theory,4\n")
        self.batch(None)
        self.assertEqual(self.column("theory"), {"ann": "9", "bob": "0", "cy": "4", "dee": "0"})
        self.assertEqual(self.result("theory", "pr-1")["score"], 9)
        self.assertIn("3 skipped", self.clgrade("publish", "out"))
        self.assertEqual((self.course.issue_comments, self.course.statuses), ([], {}))
        self.assertEqual(self.clgrade("action", "pending", "school/course", "course.json"), "")

    def test_a_file_of_any_kind_is_handed_in(self):
        self.put("roster.csv", "id,name\nann,Ann Lee\nbob,Bob Ray\ncy,Cy Fox\n")
        self.put_course(tasks=[THEORY], roster="roster.csv")
        self.put("class/ann.pdf", b"%PDF\0")
        self.put("class/bob/answers.md", "Because.")
        self.put("moodle.zip", zipped({"Cy Fox_7_assignsubmission_file/a.docx": b"PK\0"}))
        self.batch("class", status=3)
        self.assertEqual(self.column("theory"), {"ann": "", "bob": "", "cy": "0"})
        self.batch("moodle.zip", status=3)
        self.assertEqual(self.column("theory submission"),
                         {"ann": "ann", "bob": "bob", "cy": "Cy Fox_7"})

    def test_shards_of_it_merge(self):
        self.hand_in(self.course, "ann", RIGHT, base="task09")
        self.put_course(tasks=[THEORY])
        self.put("overrides.csv", "student,score\npr-1,6\n")
        for part in "12":
            self.clgrade("batch", self.course.url, "--course", "course.json", "--out", part,
                         "--shard", f"{part}/2")
        self.clgrade("merge", "1", "2", "--out", "out")
        self.assertEqual(self.column("theory"), {"pr-1": "6"})


ANN, BOB = "Ann Lee <ann@uni.edu>", "Bob Ray <bob@uni.edu>"
TEACHER = "Author <author@example.org>"
ROSTER = """id,name,email,github,github_id,commit emails,pull requests
ann,Ann Lee,Ann@uni.edu,,,ann@home.org,
bob,Bob Ray,bob@uni.edu,bobby,,,
cy,Cy Fox,you@example.com,cyfox,77,lab@uni.edu,{}
dee,Dee Oak,,,,lab@uni.edu,
eve,Eve Ash,flat@uni.edu,,,,
"""


class JoiningTest(TermTest):
    def pull(self, *people, base="task09", files=None):
        """A commit for each of the people, who is an author or a pair with the committer."""
        commit = base
        for person in people:
            author, committer = (person, person) if isinstance(person, str) else person
            made = self.course.commit(None, files or {"answer.md": author}, commit)
            lines = self.course.git("cat-file", "commit", made).split("\n")
            lines[2:4] = f"author {author} 1 +0000", f"committer {committer} 1 +0000"
            commit = self.course.git("hash-object", "-t", "commit", "-w", "--stdin",
                                     stdin="\n".join(lines).encode()).strip()
        return f"pr-{self.course.open_pull('somebody', base, commit)['number']}"

    def test_only_clear_evidence_joins(self):
        want = {self.pull(*people): owner for owner, *people in (
            ("ann", ANN, "ann <ANN@home.org>"),
            ("ann", ANN, TEACHER, (ANN, "GitHub <noreply@github.com>")),
            ("bob", "B <5+Bobby@users.noreply.github.com>", "B <bobby@users.noreply.github.com>"),
            ("cy", "C <77+renamed@users.noreply.github.com>"),
            ("eve", "Eve Ash <flat@uni.edu>"),
            (None, "Flatmate <flat@uni.edu>"),
            (None, "C <78+cyfox@users.noreply.github.com>"),
            (None, ANN, BOB), (None, (ANN, BOB)), (None, ANN, "X <x@y.org>"),
            (None, "X <x@y.org>", ANN), (None, ANN, TEACHER), (None, TEACHER),
            (None, "Ann Lee <namesake@y.org>"), (None, "Bob Ray <ann@home.org>"),
            (None, "Cy Fox <you@example.com>"), (None, "Cy Fox <lab@uni.edu>"), (None,))}
        self.put("roster.csv", ROSTER.format(""))
        self.put_course(tasks=[THEORY], roster="roster.csv")
        output = self.batch(self.course.url, status=3)
        self.assertEqual({name: self.result("theory", name)["student"]["id"] for name in want},
                         {name: owner or name for name, owner in want.items()})
        self.assertIn("Not placed (both bob and ann): pr-8.", output)
        self.assertIn("Not placed (Ann Lee <namesake@y.org>): pr-14.", output)
        self.assertEqual(self.column("theory")["dee"], "")

    def test_the_roster_may_name_pull_requests(self):
        self.pull("X <x@y.org>", base="task01", files={PATH: UNSAFE})
        self.pull(ANN, base="task02", files={PATH: RIGHT})
        self.put("roster.csv", ROSTER.format(""))
        self.put_course(roster="roster.csv", tasks=[
            {"task": "aplusb", "branch": "task01"},
            {"task": "aplusb", "name": "again", "branch": "task02"}])
        self.batch(self.course.url)
        self.assertEqual((self.scores()["pr-1"], self.scores()["cy"]), ("4", ""))
        self.put("roster.csv", ROSTER.format('"#1, pr-2"'))
        for source in (None, self.course.url):
            self.batch(source)
            self.assertEqual(self.column("total"),
                             {"ann": "0", "bob": "0", "cy": "9", "dee": "0", "eve": "0"})
        for cell, message in (("1 one", 'not "one"'), ('"13,27"', "could be one number"),
                              ("1\nfay,,,,,,2 1", "pull request 1 is also cy's")):
            self.put("roster.csv", ROSTER.format(cell))
            self.assertIn(message, self.batch(None, status=2))

    def test_a_guessed_branch_gives_nobody_0(self):
        self.pull(ANN, base="main")
        self.pull(BOB, base="task03", files={PATH: RIGHT})
        for _ in range(2):
            self.pull("Eve Ash <flat@uni.edu>", base="task03")
        self.put("roster.csv", ROSTER.format(""))
        self.put_course(tasks=[{"task": "aplusb", "branch": "task01"}, THEORY],
                        roster="roster.csv")
        for source in (self.course.url, None):
            self.batch(source)
            self.assertEqual([student for student, cell in self.scores().items() if not cell],
                             ["bob"])
            self.assertEqual([student for student, cell in self.column("theory").items()
                              if not cell], ["ann", "eve"])


if __name__ == "__main__":
    unittest.main()
