"""Fetching by URL, from servers that behave and from servers that do not."""
import itertools
import os
import signal
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.batch import PATH, RIGHT, BatchTest, wait_until
from support.packs import PackServer, entries_that_explode

CHALLENGE = {"WWW-Authenticate": 'Basic realm="x"'}


class FetchTest(BatchTest):
    def serve(self, answer, address="127.0.0.1"):
        """A server that calls answer(handler). Returns its URL and the credentials it was sent."""
        credentials = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                credentials.append(self.headers["Authorization"])
                answer(self)

            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                answer(self)

            def reply(self, status, headers):
                self.send_response(status)
                for name, value in {**headers, "Content-Length": 0}.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_):
                pass
        server = self.enterContext(ThreadingHTTPServer((address, 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.shutdown)
        return f"http://{address}:{server.server_port}", credentials

    def stalling_server(self):
        released = threading.Event()
        served = self.serve(lambda handler: released.wait())
        self.addCleanup(released.set)
        return served

    def fetch_folders(self):
        return list((self.folder / "tmp").glob("clgrade-*"))

    def test_every_kind_of_ref_by_url(self):
        self.use_token()
        course = self.hub.create("school/course", private=True)
        commits = {None: course.commit("main", {"a": ""}),
                   "fix/guard": course.commit("fix/guard", {"b": ""}, "main"),
                   "2024": course.commit("2024", {"c": ""}, "main"),
                   "v1": course.commit(None, {"d": ""}, "main"),
                   "refs/pull/1/head": course.commit(None, {"e": ""}, "main")}
        course.git("update-ref", "refs/tags/v1", commits["v1"])
        course.open_pull("ann", "main", commits["refs/pull/1/head"])
        commits[commits["refs/pull/1/head"][:7]] = commits["refs/pull/1/head"]
        commits.update({"fix/guard~1": commits[None], "refs/pull/2/head": None})
        self.put("roster.csv", "id,repository,ref\n" + "".join(
            f"{number},{course.url},{ref or ''}\n" for number, ref in enumerate(commits)))
        self.batch("roster.csv", status=3)
        self.assertEqual([result["submission"]["commit"]
                          for _, result in sorted(self.results().items())], list(commits.values()))

    def test_a_small_download_that_unpacks_past_the_memory_limit_is_refused(self):
        url = self.enterContext(PackServer()).offer("ann", count=2,
                                                    entries=entries_that_explode(1536))
        self.put("roster.csv", f"id,repository\nann,{url}\n")
        self.batch("roster.csv")
        self.assertEqual(self.verdicts(), {"ann": "over_limit"})
        self.assertIn("1024 MiB of memory", self.results()["ann"]["review"])

    def test_a_stalled_fetch_costs_one_student_no_score(self):
        self.environment["CLGRADE_FETCH_SECONDS"] = "1"
        self.put(f"local/ann/{PATH}", RIGHT)
        self.put("roster.csv", f"id,repository\nann,local/ann\nbob,{self.stalling_server()[0]}/b\n")
        self.assertIn("did not finish in 1 s", self.batch("roster.csv", status=3))
        self.assertEqual(self.scores(), {"ann": "5", "bob": ""})
        self.assertEqual(self.fetch_folders(), [])

    def test_a_fetch_dies_with_clgrade_and_leaves_no_files(self):
        url, requests = self.stalling_server()
        process = self.start(f"{url}/course", start_new_session=True)
        wait_until(lambda: requests)
        self.assertEqual(len(self.fetch_folders()), 1)
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate(timeout=10)  # The fetch shares this pipe, so it has ended too.
        wait_until(lambda: not self.fetch_folders())

    def test_the_token_goes_to_no_other_server(self):
        self.use_token()
        for address in ("127.0.0.1", "127.0.0.2"):
            other, credentials = self.serve(
                lambda handler: handler.reply(401, CHALLENGE), address)
            self.assertIn("sent only to", self.batch(f"{other}/o/n", status=3))
            self.assertEqual(set(credentials), {None})

    def test_no_redirect_takes_the_token_to_another_port_or_host(self):
        self.use_token()
        for address, asks_first in itertools.product(("127.0.0.1", "127.0.0.2"), (False, True)):
            other, leaked = self.serve(lambda handler: handler.reply(401, CHALLENGE), address)

            def redirect(handler):
                if asks_first and not handler.headers["Authorization"]:
                    handler.reply(401, CHALLENGE)
                else:
                    handler.reply(302, {"Location": other + handler.path, **CHALLENGE})
            home, credentials = self.serve(redirect)
            self.environment["GITHUB_SERVER_URL"] = home
            output = self.batch(f"{home}/o/n", status=3)
            self.assertEqual((leaked, any(credentials)), ([], True))
            self.assertIn(f"a redirect to {other}/o/n", output)

    def test_a_renamed_repository_is_followed(self):
        self.use_token()
        self.hub.create("school/new", private=True).commit("main", {PATH: RIGHT})
        self.hub.renamed.update({"school/old": "school/new", "school/loop": "school/loop"})
        self.put("roster.csv", "id,repository\nann,school/old\nbob,school/loop\n")
        self.assertIn("is not followed", self.batch("roster.csv", status=3))
        self.assertEqual(self.scores(), {"ann": "5", "bob": ""})

    def test_a_public_repository_is_fetched_with_the_token(self):
        self.hub.throttles_anonymous_fetches = True
        self.hub.create("school/ann").commit("main", {PATH: RIGHT})
        self.put("roster.csv", "id,repository\nann,school/ann\n")
        self.batch("roster.csv", status=3)
        self.assertEqual(self.verdicts(), {"ann": "grader_error"})
        self.use_token()
        self.batch("roster.csv")
        self.assertEqual(self.scores(), {"ann": "5"})

    def test_an_expired_token_still_reads_what_is_public(self):
        self.environment["GITHUB_TOKEN"] = "expired"
        for name in ("ann", "bob"):
            self.hub.create(f"school/{name}", private=name == "bob").commit("main", {PATH: RIGHT})
        self.put("roster.csv", "id,repository\nann,school/ann\nbob,school/bob\n")
        self.assertIn("refused GITHUB_TOKEN", self.batch("roster.csv", status=3))
        self.assertEqual(self.verdicts(), {"ann": "accepted", "bob": "grader_error"})


if __name__ == "__main__":
    unittest.main()
