"""What the tests of `clgrade publish` share: a course with one pull request, and results."""
import json
import os
import subprocess
import unittest

from .github import GitHub

KERNEL = "src/cl/aplusb.cl"


def kernel(changes):
    """Forty lines, of which those in changes differ from the starter's."""
    return "".join(f"{changes.get(number, 'line')} {number}\n" for number in range(1, 41))


def remark(line=20, message="The guard lets i == n through.", rule="out-of-bounds", **more):
    return {"rule": rule, "severity": "error", "path": KERNEL, "line": line, "message": message,
            **more}


def result_for(pull, *comments, **more):
    score = 4 if comments else 5
    return {
        "schema": 1, "task": "aplusb", "verdict": "unsafe" if comments else "accepted",
        "score": score, "max_score": 5, "summary": "The outcome.", "language": "en",
        "submission": {"id": f"pr-{pull['number']}", "pull_request": pull["number"],
                       "commit": pull["head"]["sha"], "path": KERNEL},
        "checks": [{"name": "safety", "title": "Safety", "score": score - 4, "max_score": 1,
                    "status": "failed" if comments else "passed"}],
        "performance": None, "comments": list(comments), "review": "The review.",
        "environment": {"device": "cpu", "seed": "1", "sandbox": True}, **more}


class PublishCase(unittest.TestCase):
    def setUp(self):
        self.hub = self.enterContext(GitHub())
        self.token = self.hub.token()
        self.course = self.hub.create("school/course")
        self.course.commit("task01", {KERNEL: kernel({})})
        self.pull = self.course.open_pull("student", "task01", self.solution({20: "wrong"}))

    def solution(self, changes):
        return self.course.commit(None, {KERNEL: kernel(changes)}, "task01")

    def save(self, *results):
        """A file for one result, a batch's folder for several."""
        folder = self.hub.folder / f"out-{self.hub.new_id()}"
        (folder / "results/aplusb").mkdir(parents=True)
        for result in results:
            path = folder / f"results/aplusb/{result['submission']['id']}.json"
            path.write_text(json.dumps(result))
        return path if len(results) == 1 else folder

    def start(self, *arguments, **environment):
        return subprocess.Popen(
            [os.environ["CLGRADE"], *arguments], text=True, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, cwd=self.hub.folder,
            env={**self.hub.environment(self.token, fast_clock=True), **environment})

    def clgrade(self, *arguments, status=0, **environment):
        process = self.start(*arguments, **environment)
        output = process.communicate()[0]
        self.assertEqual(process.returncode, status, output)
        self.assertNotIn("ghs_secret", output)
        return output

    def publish(self, *results, options=("--repo", "school/course"), **more):
        return self.clgrade("publish", self.save(*results), *options, **more)

    def posted(self):
        """How many summaries, reviews, inline comments and statuses there are."""
        return (len(self.course.issue_comments), len(self.course.reviews),
                len(self.course.review_comments), sum(map(len, self.course.statuses.values())))

    def summary(self):
        return self.course.issue_comments[-1]["body"]

    def status(self):
        return self.course.statuses[self.pull["head"]["sha"]][0]
