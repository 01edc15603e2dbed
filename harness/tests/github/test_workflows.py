"""End to end: the workflows that `clgrade init` writes, and the Action, on the GitHub stand-in."""
import json
import os
import subprocess
import unittest

from support.actions_runner import CHECKOUT, Runner, workflow_commands
from support.github import ACTIONS_BOT, SECONDARY_LIMIT, GitHub
from support.github_api import add_issue_comment

KERNEL = "src/cl/aplusb.cl"
HEAD = """#line 40
__kernel void aplusb(__global const float *a, __global const float *b,
                     __global float *c, unsigned int n)
{
    const size_t i = get_global_id(0);
"""
BODY = "        return;\n    c[i] = a[i] + b[i];\n}\n"
OFF_BY_ONE, RIGHT = HEAD + "    if (i > n)\n" + BODY, HEAD + "    if (i >= n)\n" + BODY
FAULTY_LINES = (6, 8)  # The guard, and the access that it lets through.


class WorkflowCase(unittest.TestCase):
    def setUp(self):
        self.hub = self.enterContext(GitHub())
        self.runner = Runner(self.hub)

    def init(self, *options):
        """The files that init writes."""
        folder = self.hub.folder / "init"
        folder.mkdir()
        branch = [] if "push" in options else ["--branch", "task01"]
        subprocess.run(["sh", "-c", f"git init -q; git config remote.origin.url {self.hub.url}/"
                        "school/template.git"], cwd=folder, check=True)
        subprocess.run([os.environ["CLGRADE"], "init", *branch, *options], cwd=folder, check=True,
                       stdout=subprocess.DEVNULL, env=self.hub.environment())
        return {str(path.relative_to(folder)): path.read_text()
                for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts}

    def run_workflow(self, *arguments, jobs=("grade", "publish"), failing=None, **more):
        ran = self.runner.run(*arguments, **more)
        log = "".join(job.log for job in ran.values())
        self.assertEqual({name: job.succeeded for name, job in ran.items()},
                         {name: name != failing for name in jobs}, log)
        self.assertNotIn("ghs_secret", log)
        if "grade" in ran:
            self.assertEqual(ran["grade"].writes, [])
        return ran


class ForkCourse(WorkflowCase):
    def test_life_of_a_course(self):
        self.files = self.init()
        self.course = self.hub.create("school/course")
        self.course.commit("main", self.files)
        self.course.commit("task01", {KERNEL: OFF_BY_ONE + "\n" * 9 + "// Starter\n"}, "main")
        self.course.commit("other", {"README": "No task"}, "main")
        self.course.open_pull("visitor", "other", self.course.commit(None, {"a": "b"}, "other"))

        self.assertIn("Build clgrade", self.sweep()["grade"].seconds)
        self.first_review()
        self.hub.calls.clear()
        with self.runner.lacking("libcjson1", "pocl-opencl-icd", "libcjson-dev") as installed:
            self.sweep()
        self.assertEqual(installed, ["libcjson1"])
        self.assertEqual(self.hub.writes(), [])
        self.assertLess(len(self.hub.calls), 10)
        self.fix_and_refused_line()
        self.read_only_token()
        self.assertEqual(self.hub.over_limit, [])

    def sweep(self):
        return self.run_workflow(self.course, "clgrade.yml", "schedule", jobs=["grade"])

    def request(self, pull):
        self.run_workflow(self.course, "clgrade-request.yml", "pull_request",
                          {"pull_request": pull}, branch="task01", jobs=["request"])
        return self.run_workflow(self.course, "clgrade.yml", "workflow_run", {"workflow_run": {
            "name": "clgrade request", "event": "pull_request", "pull_requests": [],
            "head_sha": pull["head"]["sha"], "head_branch": pull["head"]["ref"],
            "display_title": pull["title"]}})

    def summaries(self, pull):
        return [each["body"] for each in self.course.issue_comments
                if each["number"] == pull["number"] and each["user"]["login"] == ACTIONS_BOT]

    def states(self, pull):
        return [status["state"] for status in self.course.statuses[pull["head"]["sha"]]]

    def first_review(self):
        """An off-by-one, in a pull request that tries everything, while GitHub has a bad day."""
        canary = self.hub.folder / "canary"
        shell = f"$(touch${{IFS}}{canary})`touch${{IFS}}{canary}`\";'"
        task = json.loads((CHECKOUT / "tasks/aplusb/task.json").read_text())
        task["rubric"] = {"correctness": 5, "safety": 0}
        commit = self.course.commit(None, {
            KERNEL: OFF_BY_ONE.replace(" (i > n)", "(i > n) // ##[error] @octocat"),
            ".github/workflows/clgrade.yml": f"on: push\njobs: {shell}",
            "clgrade/.github/actions/clgrade/run.sh": shell, "aplusb/task.json": json.dumps(task),
            "tasks/aplusb/task.json": json.dumps(task),
            "course.json": '{"tasks": [{"task": "./aplusb", "points": 100}]}'}, "task01")
        self.pull = self.course.open_pull("student", "task01", commit, branch=shell,
                                          title=f"Task01 {shell}\n::error::x ##[error]y")
        forged = f"<!-- clgrade summary task=aplusb commit={commit} label=graded digest=0 -->\n5/5"
        for body in ["Any news?"] * 249 + [forged]:
            add_issue_comment(self.course, self.pull["number"], self.hub.user("student"), body)
        self.hub.fail("POST", "/statuses/", 403, SECONDARY_LIMIT)
        self.hub.fail("POST", "/reviews", 429, "Too many requests", {"retry-after": 30})
        self.hub.fail("POST", "/reviews", 502, after_effect=True)
        self.hub.fail("POST", "/issues/", 502, after_effect=True)

        jobs = self.request(self.pull)
        self.assertEqual([each.left for each in self.hub.interceptors], [0, 0, 0, 0])
        self.assertIn("3", [call.query.get("page") for call in self.hub.calls])
        (summary,), (comment, fix) = self.summaries(self.pull), self.course.review_comments
        self.assertIn("```suggestion", fix["body"])
        self.assertIn("4/5", summary)
        self.assertEqual(comment["path"], KERNEL)
        self.assertIn(comment["line"], FAULTY_LINES)
        self.assertEqual((len(self.course.reviews), self.states(self.pull)), (1, ["failure"]))
        self.assertEqual(self.course.issue_comments[249]["body"], forged)
        self.assertFalse(canary.exists())
        for job in jobs.values():
            self.assertEqual(workflow_commands(job.log), [])
            self.assertNotIn("Build clgrade", job.seconds)

    def fix_and_refused_line(self):
        """One run also finds a pull request that sent no request, whose diff GitHub misreports."""
        missed = self.course.open_pull("other", "task01", self.course.commit(
            None, {KERNEL: OFF_BY_ONE + "\n" * 9 + "// Done\n"}, "task01"))
        self.hub.intercept("GET", f"/pulls/{missed['number']}/files", lambda call, serve: [
            {"filename": KERNEL, "patch": "@@ -1,19 +1,19 @@"}])
        self.course.push(self.pull["number"],
                         self.course.commit(None, {KERNEL: RIGHT}, self.pull["head"]["sha"]))

        with self.runner.lacking("libcjson1", "pocl-opencl-icd", "libcjson-dev") as installed:
            jobs = self.request(self.pull)
        self.assertEqual(installed, ["libcjson1", "pocl-opencl-icd", "libcjson1"])
        (fixed,), (refused,) = self.summaries(self.pull), self.summaries(missed)
        self.assertIn("5/5", fixed)
        self.assertEqual(self.states(self.pull), ["success"])
        self.assertEqual([call.status for call in self.hub.writes()].count(422), 1)
        self.assertRegex(refused, rf"(?s)4/5.*{KERNEL}#L[68]\)")
        self.assertEqual((len(self.course.reviews), self.course.review_comments), (1, []))
        self.assertIn("| pr-2 | aplusb | 5/5 | accepted |", jobs["grade"].summary())

    def read_only_token(self):
        self.runner.read_only = True
        self.course.push(2, self.course.commit(None, {KERNEL: OFF_BY_ONE}, "task01"))
        before = json.dumps(self.course.issue_comments)
        jobs = self.run_workflow(self.course, "clgrade.yml", "workflow_dispatch",
                                 {"inputs": {"pull-requests": "#2"}}, failing="publish")
        self.assertIn("the token may not write to school/course", jobs["publish"].log)
        self.assertIn("4/5", jobs["grade"].summary())
        self.assertEqual(json.dumps(self.course.issue_comments), before)


class OtherWorkflows(WorkflowCase):
    def test_push_to_a_students_own_repository(self):
        own = self.hub.create("student/task", private=True)
        commit = own.commit("main", {**self.init("--workflow", "push"), KERNEL: OFF_BY_ONE})
        grade = self.run_workflow(own, "clgrade-push.yml", "push", {"after": commit})["grade"]

        outputs = grade.steps["grade"]["outputs"]
        self.assertEqual([outputs[key] for key in ("score", "max-score", "verdict", "count")],
                         ["4", "5", "unsafe", "1"])
        with open(outputs["result"], encoding="utf-8") as file:
            self.assertEqual(grade.summary().strip(), json.load(file)["review"].strip())
        level, place, _ = workflow_commands(grade.log)[0]
        self.assertEqual((level, place["file"]), ("error", KERNEL))
        self.assertIn(int(place["line"]), FAULTY_LINES)
        self.assertEqual([status["state"] for status in own.statuses[commit]], ["failure"])
        self.assertIn("4/5", own.commit_comments[0]["body"])

    def test_own_gpu_grades_from_a_private_repository(self):
        course, grader = self.hub.create("school/course"), self.hub.create("school/grader")
        course.commit("task01", {KERNEL: "// Starter\n"})
        course.open_pull("student", "task01", course.commit(None, {KERNEL: RIGHT}, "task01"))
        files = self.init("--workflow", "gpu", "--repo", "school/course")
        self.runner.secrets["CLGRADE_TOKEN"] = self.hub.token("instructor")

        def sweep(device, **more):
            grader.commit("main", {path: text.replace("device: NVIDIA", f"device: '{device}'")
                                   for path, text in files.items()})
            return self.run_workflow(grader, "clgrade-gpu.yml", "schedule", **more)["grade"].log

        self.assertIn("private repository", sweep("", jobs=["grade"], failing="grade"))
        grader.private = True
        self.assertIn("absent GPU", sweep("absent GPU", jobs=["grade"], failing="grade"))
        sweep("")
        sweep("", jobs=["grade"])
        (summary,) = course.issue_comments
        self.assertEqual(summary["user"]["login"], "instructor")
        self.assertIn("5/5", summary["body"])

    def test_a_matrix_of_shards_makes_one_gradebook(self):
        course, grader = self.hub.create("school/course"), self.hub.create("school/grader")
        course.commit("task01", {KERNEL: "// Starter\n"})
        for author, kernel in (("one", RIGHT), ("two", OFF_BY_ONE), ("three", RIGHT)):
            course.open_pull(author, "task01", course.commit(None, {KERNEL: kernel}, "task01"))
        files = self.init("--workflow", "matrix", "--repo", "school/course")
        grader.commit("main", {path: text.replace("1, 2, 3, 4", "1, 2")
                               for path, text in files.items()})
        arguments = grader, "clgrade-matrix.yml", "workflow_dispatch"
        self.assertEqual([job.succeeded for job in self.runner.run(*arguments).values()],
                         [False, False])
        grader.private = True
        merge = self.run_workflow(*arguments, jobs=["grade 1", "grade 2", "merge"])["merge"]
        rows = (merge.run.artifacts / "grades/gradebook.csv").read_text().splitlines()[1:]
        self.assertEqual({row.split(",")[0]: row.split(",")[5] for row in rows},
                         {"one": "5", "two": "4", "three": "5"})

        self.hub.fail("GET", "/pulls", 401, "Bad credentials")
        merge = self.runner.run(*arguments)["merge"]
        self.assertIn("missing shard 1/2", merge.log)
        self.assertFalse(merge.succeeded or (merge.run.artifacts / "grades").exists())


if __name__ == "__main__":
    unittest.main()
