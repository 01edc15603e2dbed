"""`clgrade publish` when GitHub refuses, fails or limits it, and where the token may go."""
import itertools
import unittest

from support.github import SECONDARY_LIMIT, GitHub
from support.github_api import Refusal, add_comment
from support.publishing import PublishCase, remark, result_for


class Faults(PublishCase):
    def test_write_that_fails_is_made_exactly_once_whether_or_not_it_landed(self):
        for path, status, landed in itertools.product(
                ("/statuses/", "/reviews", "/issues/"), (502, None), (True, False)):
            with self.subTest(path=path, status=status, landed=landed):
                for posts in (self.course.issue_comments, self.course.reviews,
                              self.course.review_comments, self.course.statuses):
                    posts.clear()
                self.hub.fail("POST", path, status, after_effect=landed)
                self.assertIn("posted", self.publish(result_for(self.pull, remark())))
                self.assertEqual(self.posted(), (1, 1, 1, 1))

    def test_refused_review_that_was_posted_anyway_is_not_repeated(self):
        def post_body_only(call, serve):
            add_comment(self.hub, self.course.reviews, call.user, call.json["body"], number=1)
            raise Refusal(422, "Unprocessable Entity", errors=[{"message": "Not in the diff"}])
        self.hub.intercept("POST", "/reviews", post_body_only, times=9)
        for score in (3, 4):
            self.publish(result_for(self.pull, remark(), score=score))
            self.assertEqual(self.posted()[:3], (1, 1, 0))
            self.assertIn("The guard lets", self.summary())

    def test_lasting_outage_fails_and_the_next_run_completes(self):
        self.hub.fail("POST", "/issues/", 503, times=4)
        self.assertIn("503", self.publish(result_for(self.pull, remark()), status=3))
        self.hub.fail("GET", "/pulls/1$", 500, times=3)
        self.publish(result_for(self.pull, remark()))
        self.assertEqual(self.posted(), (1, 1, 1, 1))

    def test_renamed_repository_is_followed(self):
        self.hub.renamed["school/old"] = "school/course"
        self.publish(result_for(self.pull, remark()), options=("--repo", "school/old"))
        self.assertEqual(self.posted(), (1, 1, 1, 1))

    def test_endless_redirects_end(self):
        self.hub.fail("GET", "/user", 302, headers={"Location": "/api/v3/user"}, times=99)
        self.publish(result_for(self.pull), status=3)
        self.assertEqual(len(self.hub.calls), 6)

    def test_answers_of_the_wrong_shape_are_errors(self):
        for answer in (7, None, {"message": "?"}):
            self.hub.intercept("GET", "/issues/1/comments", lambda call, serve: answer)
            self.publish(result_for(self.pull), status=3)
        self.assertEqual(self.hub.writes(), [])


class Token(PublishCase):
    def test_redirect_or_page_link_to_another_server_is_refused(self):
        other = self.enterContext(GitHub())

        def link_away(call, serve):
            call.reply_headers["Link"] = f'<{other.api_url}/user>; rel="next"'
            return []
        self.hub.fail("GET", "/comments", 302, headers={"Location": f"{other.api_url}/user"})
        self.hub.intercept("GET", "/comments", link_away)
        for _ in range(2):
            self.assertIn("another host", self.publish(result_for(self.pull), status=3))
        self.publish(result_for(self.pull), http_proxy=other.url, all_proxy=other.url)
        self.assertEqual(other.calls, [])

    def test_token_that_the_server_echoes_is_hidden(self):
        self.hub.fail("GET", "/user", 401, f"Bad credentials: {self.token}")
        self.assertIn("Bad credentials: ***", self.publish(result_for(self.pull), status=2))

    def test_token_that_may_not_write_stops_at_the_first_refusal(self):
        second = self.course.open_pull("other", "task01", self.pull["head"]["sha"])
        self.token = self.hub.token("visitor", writes=())
        self.hub.fail("POST", "/statuses/", 404, "Not Found")
        for _ in range(2):
            self.assertIn("may not write to school/course",
                          self.publish(result_for(self.pull), result_for(second), status=2))
        self.assertEqual([call.status for call in self.hub.writes()], [404, 403])

    def test_malformed_settings_are_refused_unsent(self):
        self.publish(result_for(self.pull), status=2, GITHUB_TOKEN=f"{self.token}\r\nX-More: 1")
        for url in (self.hub.api_url.replace("//", f"//{self.token}@"),
                    self.hub.api_url.replace("http", "ftp"), self.hub.api_url[7:]):
            self.publish(result_for(self.pull), status=2, GITHUB_API_URL=url)
        self.assertEqual(self.hub.calls, [])

    def test_pasted_settings_work(self):
        self.publish(result_for(self.pull, remark(3)), GITHUB_TOKEN=f"{self.token}\n",
                     GITHUB_API_URL=f"{self.hub.api_url}/", GITHUB_SERVER_URL="")
        self.assertIn(f"({self.course.url}/blob/", self.summary())


class Limits(PublishCase):
    def waits(self, status, message, headers=None, times=1, expected_status=0):
        """The seconds from each refused request to the next request."""
        self.hub.calls.clear()
        self.hub.fail("POST", "/statuses/", status, message, headers, times)
        self.publish(result_for(self.pull, max_score=self.hub.new_id()), status=expected_status)
        return [int(later.time - call.time) for call, later in itertools.pairwise(self.hub.calls)
                if call.method == "POST" and call.status == status]

    def assert_waits(self, waits, least):
        self.assertEqual(len(waits), len(least))
        for wait, wanted in zip(waits, least):
            self.assertIn(wait, range(wanted, wanted + 10))

    def test_each_kind_of_limit_is_waited_out(self):
        self.assert_waits(self.waits(429, "Slow down", {"retry-after": 17}), [17])
        self.assert_waits(self.waits(403, SECONDARY_LIMIT, times=3), [60, 120, 240])
        reset = self.hub.now() + 900
        self.assert_waits(self.waits(403, "API rate limit exceeded", {
            "x-ratelimit-remaining": 0, "x-ratelimit-reset": int(reset)}), [896])
        self.assertGreater(self.hub.calls[-1].time, reset)

    def test_limit_that_does_not_lift_ends_the_run(self):
        self.assertEqual(self.waits(429, "Tomorrow", {"retry-after": 86400}, 1, 3), [])
        self.assertEqual(len(self.waits(429, "Never", None, 6, 3)), 5)

    def test_300_results_keep_the_limits_across_a_kill(self):
        pulls = [self.pull] + [
            self.course.open_pull(f"student{number}", "task01", self.pull["head"]["sha"],
                                  fetchable=False) for number in range(299)]
        # Distinct scores make each result set a status, as on a commit of its own.
        folder = self.save(*(result_for(pull, remark(), max_score=5 + pull["number"])
                             for pull in pulls))
        arguments = ("publish", folder, "--repo", "school/course")

        def kill_after_the_write(call, serve):
            serve()
            if len(self.course.reviews) == 150:
                process.kill()
            return {}
        self.hub.intercept("POST", "/reviews", kill_after_the_write, times=150)
        process = self.start(*arguments)
        process.communicate()
        self.assertEqual(self.posted(), (149, 150, 150, 150))
        self.assertIn("151 posted, 149 unchanged.", self.clgrade(*arguments))
        self.assertEqual(self.posted(), (300, 300, 300, 300))
        print(f"\n300 results: {len(self.hub.calls)} requests, {len(self.hub.writes())} writes, "
              f"{(self.hub.now() - self.hub.calls[0].time) / 3600:.1f} hours")
        self.assert_within_limits()

    def test_a_restart_shares_the_hours_writes(self):
        self.token = self.hub.token("instructor")  # Its quota of requests is not what binds.
        pulls = [self.course.open_pull("student", "task01", self.pull["head"]["sha"],
                                       fetchable=False) for _ in range(170)]
        results = [result_for(pull, remark(), max_score=5 + pull["number"]) for pull in pulls]
        self.assertNotIn("Waiting", self.publish(*results[:160]))
        self.assertIn("500 writes an hour", self.publish(*results[160:]))
        self.assertEqual(self.posted(), (170, 170, 170, 170))
        self.assert_within_limits()

    def assert_within_limits(self):
        self.assertEqual([call.path for call in self.hub.over_limit], [])
        times = [call.time for call in self.hub.writes()]
        for count, seconds in ((80, 60), (500, 3600)):
            self.assertGreater(min(later - time for time, later in zip(times, times[count:])),
                               seconds)


if __name__ == "__main__":
    unittest.main()
