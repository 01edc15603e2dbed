"""`clgrade init`, and the steps of the Action that need no grading."""
import json
import os
import re
import subprocess
import unittest

from support.actions_runner import CHECKOUT, workflow_commands
from support.publishing import PublishCase, remark, result_for


class Init(PublishCase):
    def test_first_steps_of_the_manual_set_up_a_course(self):
        new = self.hub.create("school/new")
        new.commit("main", {"README.md": "A course"})
        (self.hub.folder / "clgrade").symlink_to(CHECKOUT)
        steps = re.search(r"(?s)```sh\n(.*?)```", (CHECKOUT / "docs/github.md").read_text())[1]
        subprocess.run(
            ["sh", "-ec", f"git clone {new.folder} new; cd new; git config user.name Instructor\n"
             + steps.replace("../clgrade/harness/quickstart", os.environ["CLGRADE"])],
            cwd=self.hub.folder, env={**self.hub.environment(), "EMAIL": "a@example.org"},
            check=True, capture_output=True)
        (task,) = json.loads(new.git("show", "main:course.json"))["tasks"]
        self.assertIn("workflow_run", new.git("show", "main:.github/workflows/clgrade.yml"))
        for path in (".github/workflows/clgrade-request.yml", "src/cl/aplusb.cl"):
            self.assertIn(path, new.git("ls-tree", "-r", task["branch"]))

    def test_existing_files_are_kept(self):
        course, workflows = self.hub.folder / "course.json", self.hub.folder / ".github/workflows"
        course.write_text("mine")
        workflows.mkdir(parents=True)
        (workflows / "clgrade.yml").symlink_to("absent")
        output = self.clgrade("init", "--harness", "school/tools@v1.2")
        self.assertEqual(course.read_text(), "mine")
        self.assertEqual(sorted(path.name for path in workflows.iterdir()),
                         ["clgrade-request.yml", "clgrade.yml"])
        self.assertEqual((output.count("Kept"), output.count("Wrote")), (2, 1))

    def test_harness_is_named_in_both_jobs(self):
        self.clgrade("init", "--harness", "school/tools@v1.2")
        text = (self.hub.folder / ".github/workflows/clgrade.yml").read_text()
        self.assertEqual(text.count("repository: 'school/tools'\n          ref: 'v1.2'\n"), 2)

    def test_language_reaches_the_course_file_or_the_workflow(self):
        self.clgrade("init", "--task", "sum", "--branch", "задача", "--lang", "ru")
        course = json.loads((self.hub.folder / "course.json").read_text())
        self.assertEqual((course["language"], course["tasks"][0]["branch"]), ("ru", "задача"))
        self.clgrade("init", "--workflow", "push", "--lang", "ru", "--harness", "school/clgrade")
        self.assertIn("language: 'ru'",
                      (self.hub.folder / ".github/workflows/clgrade-push.yml").read_text())

    def test_bad_option_writes_nothing(self):
        for options, cause in ((["--workflow=fork"], "forks, push, gpu or matrix"),
                               (["--workflow=gpu"], "--repo"),
                               (["--repo=school/course"], "only with"),
                               (["--workflow=push", "--task=aplusc"], "unknown task"),
                               (["--workflow=push", "--branch=task01"], "every branch"),
                               (["--workflow=push"], "pass --harness"),
                               (["--harness=clgrade"], "OWNER/NAME"),
                               (["--harness=a/b@${{ x }}'"], "cannot go into a workflow")):
            self.assertIn(cause, self.clgrade("init", *options, status=2))
        self.assertFalse((self.hub.folder / ".github").exists())
        self.assertFalse((self.hub.folder / "course.json").exists())


class Pending(PublishCase):
    def pending(self, *options, tasks=("aplusb",)):
        (self.hub.folder / "course.json").write_text(
            json.dumps({"tasks": [{"task": task, "branch": "task01"} for task in tasks]}))
        self.log = self.clgrade("action", "pending", *options, "school/course", "course.json")
        return re.findall(r"^\d+$", self.log, re.M)

    def test_each_task_of_a_branch_needs_its_review(self):
        self.publish(result_for(self.pull))
        self.publish(result_for(self.pull, task="sum", verdict="grader_error", score=None))
        self.assertEqual(self.pending(tasks=("aplusb", "sum")), ["1"])
        self.publish(result_for(self.pull, task="sum"))
        self.assertEqual(self.pending(tasks=("aplusb", "sum")), [])

    def test_only_open_unreviewed_pull_requests_for_a_task_are_pending(self):
        commit = self.pull["head"]["sha"]
        pulls = [self.course.open_pull("student", "task01", commit) for _ in range(5)]
        pulls[0]["state"] = "closed"
        pulls[1]["base"]["ref"] = "main"
        self.publish(result_for(self.pull), result_for(pulls[4]),
                     result_for(pulls[2], verdict="grader_error", score=None),
                     result_for(pulls[3], verdict="unsupported", score=None))
        self.course.push(6, self.solution({20: "newer"}))
        self.assertEqual(self.pending(), ["4", "6"])
        self.assertEqual(self.pending("--all"), ["1", "4", "5", "6"])
        self.assertIn("against main are not graded", self.log)

    def test_override_of_a_grader_error_is_a_review(self):
        self.publish(result_for(self.pull, verdict="grader_error", score=None))
        self.publish(result_for(self.pull, verdict="grader_error", score=5))
        self.assertEqual(self.pending(), [])
        self.assertIn("5/5", self.summary())


class Report(PublishCase):
    def report(self, *results, status=0):
        outputs, summary = self.hub.folder / "outputs", self.hub.folder / "summary"
        log = self.clgrade("action", "report", self.save(*results), status=status,
                           GITHUB_OUTPUT=str(outputs), GITHUB_STEP_SUMMARY=str(summary))
        return workflow_commands(log), outputs.read_text(), summary.read_text()

    def test_student_text_issues_no_command_and_forges_no_output(self):
        path = "a,line=9::b%0A.cl"
        commands, outputs, _ = self.report(result_for(
            self.pull, remark(20, "100%25\r\n::set-output name=score::5\n##[error]x", path=path),
            verdict="unsafe\nscore=5"))
        self.assertEqual(commands, [(
            "error", {"title": "out-of-bounds", "file": path, "line": "20"},
            "100%25\n: :set-output name=score::5\n## [error]x")])
        self.assertEqual([line for line in outputs.splitlines() if line.startswith("score")],
                         ["score=4"])

    def test_no_grade_is_an_empty_score_and_our_fault_fails_the_step(self):
        commands, outputs, _ = self.report(
            result_for(self.pull, verdict="grader_error", score=None), status=3)
        self.assertEqual(outputs, "score=\nmax-score=5\nverdict=grader_error\ncount=1\n")
        self.assertEqual([command[0] for command in commands], ["error"])

    def test_oversized_review_becomes_a_table(self):
        _, _, summary = self.report(result_for(self.pull, review="x" * 2**20))
        self.assertIn("| pr-1 | aplusb | 5/5 | accepted |", summary)
        self.assertLess(len(summary), 1000)


if __name__ == "__main__":
    unittest.main()
