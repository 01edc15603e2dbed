"""What `clgrade publish` leaves on GitHub."""
import hashlib
import json
import re
import subprocess
import unittest

from support.github import ACTIONS_BOT
from support.github_api import Refusal, add_comment, add_issue_comment
from support.publishing import KERNEL, PublishCase, kernel, remark, result_for


class Reviews(PublishCase):
    def test_comments_go_on_changed_lines_and_the_rest_in_the_summary(self):
        self.publish(result_for(
            self.pull, remark(), remark(23, "Last line of context."), remark(24, "Past the hunk."),
            remark(16, "Before the hunk."), remark(None, "About no line.", path=None)))
        self.assertEqual([(each["path"], each["line"]) for each in self.course.review_comments],
                         [(KERNEL, 20), (KERNEL, 23)])
        for text in ("4/5", "Past the hunk.", "Before the hunk.", "About no line.",
                     f"({self.course.url}/blob/{self.pull['head']['sha']}/{KERNEL}#L24)"):
            self.assertIn(text, self.summary())
        self.assertNotIn("The guard lets", self.summary())
        self.assertEqual((self.status()["state"], self.status()["context"]),
                         ("failure", "clgrade/aplusb"))
        self.assertIn("4/5", self.status()["description"])

    def test_summary_is_worded_from_the_score(self):
        self.publish(result_for(self.pull, score=3.5, summary="Accepted, 5/5 points"))
        self.assertIn(" 3.5/5", self.summary())
        self.assertNotIn(" 5/5", self.summary())

    def test_publishing_again_writes_nothing(self):
        result = result_for(self.pull, remark())
        self.publish(result)
        self.hub.calls.clear()
        self.assertIn("unchanged", self.publish(result))
        self.assertEqual(self.hub.writes(), [])

    def test_new_commit_keeps_rewords_deletes_and_retires_comments(self):
        self.publish(
            result_for(self.pull, *(remark(line, f"At {line}.") for line in range(17, 22))))
        kept, reworded, fixed, moved, answered = self.course.review_comments
        reply = add_comment(self.hub, self.course.review_comments, self.hub.user("student"), "Why?",
                            number=1, line=None, in_reply_to_id=answered["id"])
        self.course.push(1, self.solution({20: "still wrong"}))
        self.publish(result_for(self.pull, remark(17, "At 17."), remark(18, "New words."),
                                remark(20, "At 20.")))
        self.assertEqual(self.course.review_comments[:4], [kept, reworded, answered, reply])
        self.assertEqual([each["line"] for each in self.course.review_comments[4:]], [20])
        self.assertIn("New words.", reworded["body"])
        self.assertRegex(answered["body"], r"(?s)^\*\*No longer reported.*At 21\.")
        self.assertIn(self.pull["head"]["sha"], self.summary())
        self.assertEqual(len(self.course.issue_comments), 1)

    def test_outdated_result_never_replaces_a_newer_one(self):
        old = result_for(self.pull, remark())
        self.course.push(1, self.solution({20: "right"}))
        self.publish(result_for(self.pull))
        self.hub.calls.clear()
        self.assertIn("outdated", self.publish(old))
        self.assertEqual(self.hub.writes(), [])

    def test_commit_pushed_while_a_limit_is_waited_out_stops_the_summary(self):
        def push_and_refuse(call, serve):
            self.course.push(1, self.solution({20: "right"}))
            raise Refusal(429, "Slow down", {"retry-after": 600})
        self.hub.intercept("POST", "/issues/1/comments", push_and_refuse)
        self.assertIn("outdated", self.publish(result_for(self.pull, remark())))
        self.assertEqual(self.course.issue_comments, [])

    def test_copied_marker_is_not_ours(self):
        result = result_for(self.pull, remark())
        self.publish(result)
        summary, inline = self.course.issue_comments[0], self.course.review_comments[0]
        for author in (self.hub.user("student"), self.hub.user("ghost"), None):
            for comment in self.course.issue_comments + self.course.review_comments:
                comment["user"] = author
            self.course.reviews.clear()
            self.assertIn("posted", self.publish(result))
            self.assertEqual(self.course.issue_comments[-1]["user"]["login"], ACTIONS_BOT)
        self.assertEqual(self.posted(), (4, 1, 4, 1))
        self.assertEqual({call.method for call in self.hub.writes()}, {"POST"})
        self.assertIn(summary, self.course.issue_comments)
        self.assertIn(inline, self.course.review_comments)

    def test_many_copied_markers_cost_few_requests(self):
        self.publish(result_for(self.pull))
        body = self.summary()
        for number in range(50):
            add_issue_comment(self.course, 1, self.hub.user("student"),
                              body.replace(self.pull["head"]["sha"], f"{number:040x}"))
        self.hub.calls.clear()
        self.assertIn("unchanged", self.publish(result_for(self.pull)))
        self.assertEqual(len(self.hub.calls), 5)

    def test_instructor_and_app_continue_each_others_review(self):
        for number, login in enumerate(("instructor", "grader[bot]", ACTIONS_BOT)):
            self.token = self.hub.token(login)
            self.publish(result_for(self.pull, remark(), score=number))
            self.assertIn(f"{number}/5", self.summary())
        self.assertEqual(self.posted(), (1, 1, 1, 3))

    def test_app_knows_its_own_comments_without_reading_statuses(self):
        self.token = self.hub.token("grader[bot]")
        self.hub.fail("GET", "/statuses", 404, "Not Found", times=100)
        for outcome in ("posted", "unchanged"):
            self.assertIn(outcome, self.publish(result_for(self.pull, remark())))
        self.assertEqual(self.posted(), (1, 1, 1, 1))

    def test_second_summary_from_a_simultaneous_run_is_removed(self):
        self.publish(result_for(self.pull))
        add_issue_comment(self.course, 1, self.hub.user(ACTIONS_BOT), self.summary())
        self.publish(result_for(self.pull))
        self.assertEqual(len(self.course.issue_comments), 1)

    def test_no_grade_is_neither_a_zero_nor_a_replacement_for_a_grade(self):
        self.publish(result_for(self.pull, remark()))
        self.assertIn("skipped", self.publish(
            result_for(self.pull, verdict="grader_error", score=None)))
        self.assertIn("4/5", self.summary())
        for verdict, state in (("grader_error", "error"), ("needs_review", "pending")):
            self.course.push(1, self.solution({20: verdict}))
            self.publish(result_for(self.pull, verdict=verdict, score=None))
            self.assertEqual(self.status()["state"], state)
            self.assertNotIn("0/5", self.summary() + self.status()["description"])
            self.assertEqual(len(self.course.review_comments), 1)

    def test_deleted_fork_and_author(self):
        self.pull.update(user=None, state="closed")
        self.pull["head"].update(repo=None, user=None, label=None)
        self.publish(result_for(self.pull, remark()))
        self.assertEqual(self.posted(), (1, 1, 1, 1))

    def test_file_without_a_patch_gets_its_comment_in_the_summary(self):
        self.hub.intercept("GET", "/files", lambda call, serve: [{"filename": KERNEL}])
        self.publish(result_for(self.pull, remark()))
        self.assertEqual(self.posted(), (1, 0, 0, 1))
        self.assertIn("The guard lets", self.summary())

    def test_huge_result_stays_within_size_limits(self):
        big = "` @ \x01" * 10000
        self.publish(result_for(self.pull, *(remark(20, big, detail=big) for _ in range(40))))
        self.assertEqual(self.posted(), (1, 1, 20, 1))
        self.assertIn("left out for length", self.summary())

    def test_student_text_stays_text(self):
        text = ("@octocat #12 a/b#3 <img src=x> [a](https://a.example) | ```\n```\n"
                "::error::x\n##[error]y\n" + "`" * 300 + "\n@octocat")
        result = result_for(self.pull, remark(20, text, detail=text, excerpt=text),
                            remark(3, text, path=f"a]: {text}", detail=text))
        output = self.publish(result, options=("--repo", "school/course", "--dry-run"))
        self.assertNotRegex(output, r"(?m)^\s*::|##\[")
        self.publish(result)
        for comment in self.course.issue_comments + self.course.review_comments:
            tree = subprocess.check_output("cmark-gfm -t xml -e table -e autolink".split(),
                                           input=comment["body"], text=True)
            self.assertIn("@octocat", tree)
            self.assertNotRegex(tree, r"<text[^>]*>[^<]*[@#]|<(image|html)[^>]*>[^<]*src=x")
            for link in re.findall(r'<link destination="([^"]*)', tree):
                self.assertTrue(link.startswith(self.course.url), link)


class Command(PublishCase):
    def test_dry_run_shows_what_is_then_sent(self):
        result = result_for(self.pull, remark())
        output = self.publish(result, options=("--repo", "school/course", "--dry-run"))
        self.assertEqual(self.hub.writes(), [])
        self.assertIn("The guard lets", output)
        self.publish(result)
        self.assertEqual(re.findall(r"(?m)^(POST) (\S+)", output),
                         [(call.method, call.path) for call in self.hub.writes()])

    def test_result_of_check_goes_to_the_named_pull_request(self):
        result = result_for(self.pull, remark())
        result["submission"].update(id="aplusb", pull_request=None)
        self.publish(result, options=("--repo", "school/course", "--pr", "1"))
        self.assertEqual(self.posted(), (1, 1, 1, 1))

    def test_dry_run_needs_neither_token_nor_network(self):
        options = ("--repo", "school/course", "--pr", "1", "--dry-run")
        for result in (result_for(self.pull, remark()), self.result_of_file({20: "wrong"})):
            output = self.publish(result, options=options, GITHUB_TOKEN="")
            self.assertEqual(re.findall(r"(?m)^POST /repos/school/course/(\w+)", output),
                             ["statuses", "pulls", "issues"])
            self.assertIn('"line":\t20', output)
        self.assertEqual(self.hub.calls, [])
        self.hub.fail("GET", "", None, times=100)
        self.assertIn("would be posted", self.publish(result, options=options))

    def result_of_file(self, changes):
        return result_for(self.pull, remark(path="download.cl"), submission={
            "id": "download", "commit": None, "path": "download.cl",
            "sha256": hashlib.sha256(kernel(changes).encode()).hexdigest()})

    def test_result_of_a_file_goes_on_the_kernel_of_the_named_pull_request(self):
        options = ("--repo", "school/course", "--pr", "1")
        self.assertIn("outdated", self.publish(self.result_of_file({20: "older"}), options=options))
        self.assertEqual(self.hub.writes(), [])
        for outcome in ("posted", "unchanged"):
            self.assertIn(outcome,
                          self.publish(self.result_of_file({20: "wrong"}), options=options))
        self.assertEqual(self.posted(), (1, 1, 1, 1))
        self.assertEqual(self.course.review_comments[0]["path"], KERNEL)
        self.assertEqual(self.status()["state"], "failure")

    def test_result_of_a_file_is_posted_by_a_token_that_may_not_read_contents(self):
        self.hub.fail("GET", "/contents/", 403, "Resource not accessible by integration")
        self.publish(self.result_of_file({20: "wrong"}),
                     options=("--repo", "school/course", "--pr", "1"))
        self.assertEqual(self.posted(), (1, 1, 1, 1))

    def test_real_result_of_a_file_with_an_include_is_recognised(self):
        files = {KERNEL: '#include "more.h"\nmistake;\n', "src/cl/more.h": "// More.\n"}
        self.course.push(1, self.course.commit(None, files, "task01"))
        for path, text in files.items():
            (self.hub.folder / path.split("/")[-1]).write_text(text)
        output = self.clgrade("check", "aplusb.cl", "--task=aplusb", "--json", status=1,
                              LD_PRELOAD="")
        self.publish(json.loads(output), options=("--repo", "school/course", "--pr", "1"))
        self.assertEqual([(each["path"], each["line"]) for each in self.course.review_comments],
                         [(KERNEL, 2)])

    def test_repo_wins_over_the_name_that_a_course_had_when_it_was_graded(self):
        result = result_for(self.pull)
        result["submission"]["repository"] = "school/old-name"
        self.assertIn("posted", self.publish(result))

    def test_pr_picks_from_a_folder(self):
        second = self.course.open_pull("other", "task01", self.pull["head"]["sha"])
        self.publish(result_for(self.pull), result_for(second),
                     options=("--repo", "school/course", "--pr", "2"))
        self.assertEqual([each["number"] for each in self.course.issue_comments], [2])

    def test_roster_results_go_to_each_students_commit(self):
        own = self.hub.create("school/task-student", private=True)
        commit = own.commit("main", {KERNEL: "kernel"})
        results = [result_for(self.pull, remark(), submission=submission) for submission in (
            {"id": "deleted", "repository": "school/gone", "commit": commit},
            {"id": "absent", "commit": None},
            {"id": "pr-1", "repository": own.name, "commit": commit})]
        for outcome in ("posted", "unchanged"):
            self.assertIn(f"1 {outcome}, 1 skipped, 1 failed.",
                          self.publish(*results, options=(), status=3))
        self.assertEqual((len(own.commit_comments), len(own.statuses[commit])), (1, 1))
        self.assertIn("The guard lets", own.commit_comments[0]["body"])

    def test_locked_pull_request_stops_no_other(self):
        second = self.course.open_pull("other", "task01", self.pull["head"]["sha"])
        self.pull["locked"] = True
        self.assertIn("locked", self.publish(result_for(self.pull), result_for(second), status=3))
        self.assertEqual([each["number"] for each in self.course.issue_comments], [2])

    def test_wrong_usage_names_the_cause_and_sends_nothing(self):
        good = self.save(result_for(self.pull))
        elsewhere = {"id": "a", "commit": "1" * 40, "repository": "school/other"}
        (self.hub.folder / "other.json").write_text('{"tasks": []}')
        (self.hub.folder / "empty").mkdir()
        repository = "--repo=school/course"
        for arguments, cause in (
                ([good], "give --repo"),
                ([good, "--repo=school/../user"], "OWNER/NAME"),
                ([good, repository, "--pr=0"], "--pr takes"),
                (["missing.json", repository], "does not exist"),
                (["other.json", repository], "is not a result"),
                (["empty", repository], "no results"),
                ([self.save(result_for(self.pull, submission={"id": "a"})), repository], "--ref"),
                ([self.save(result_for(self.pull, submission={"id": "pr-1"})), repository], "--pr"),
                ([self.save(result_for(self.pull, submission=elsewhere)), repository],
                 "it is for school/other")):
            with self.subTest(cause):
                self.assertIn(cause, self.clgrade("publish", *arguments, status=2))
        self.assertIn("GITHUB_TOKEN",
                      self.publish(result_for(self.pull), status=2, GITHUB_TOKEN=""))
        self.assertEqual(self.hub.calls, [])


if __name__ == "__main__":
    unittest.main()
