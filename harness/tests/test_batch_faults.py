"""clgrade batch when it is killed, raced, short of disk, or kept waiting by a server."""
import os
import random
import signal
import threading
import time
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.batch import BROKEN, PATH, RIGHT, UNSAFE, BatchTest


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.002)


class FolderFaultTest(BatchTest):
    def setUp(self):
        super().setUp()
        self.put("class/ann.cl", RIGHT)
        self.put("class/bob.cl", UNSAFE)

    def files(self):
        return {path: path.read_bytes() for path in self.out.rglob("*") if path.is_file()}

    def test_after_a_kill_the_same_command_resumes(self):
        self.batch("class")
        for number, kill in enumerate((signal.SIGKILL, signal.SIGINT)):
            self.put(f"class/known{number}.cl", RIGHT)
            unseen = random.randrange(3_000_000_000, 4_000_000_000)
            self.put(f"class/new{number}.cl", RIGHT.replace("i < n", f"n != {unseen}u && i < n"))
            process = self.start("class", start_new_session=True)
            wait_until((self.out / f"results/aplusb/known{number}.json").exists)
            os.killpg(process.pid, kill)
            self.assertNotEqual(process.wait(), 0)
            finished = self.results()
        self.put("out/results/aplusb/ann.json.A1B2C3", '{"sche')
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "5", "bob": "4", "known0": "5", "known1": "5",
                                         "new0": "5", "new1": "5"})
        self.assertEqual({name: self.results()[name] for name in finished}, finished)
        self.assertEqual(len(list(self.out.glob("results/aplusb/*"))), 6)

    def test_runs_on_one_folder_take_turns_and_agree(self):
        processes = [self.start("class") for _ in range(3)]
        self.assertEqual([process.wait() for process in processes], [0, 0, 0])
        together = self.files()
        self.batch("class")
        self.assertEqual(self.files(), together)

    def test_a_full_disk_is_an_error_that_spoils_no_file(self):
        self.put_course()
        self.batch("class")
        before = self.files()
        self.put_course({"points": 10})
        self.environment.update(
            LD_PRELOAD=str(Path(os.environ["CLGRADE"]).parent / "bin-test/full_disk.so"),
            FULL_FOLDER=str(self.out.resolve()), ASAN_OPTIONS="verify_asan_link_order=0")
        self.assertIn("No space left", self.batch("class", status=3))
        del self.environment["LD_PRELOAD"]
        self.assertEqual(self.files(), {**before, self.out / ".unfinished": b""})
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "10", "bob": "8"})

    def test_a_damaged_cache_or_results_folder_is_made_again(self):
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.put("class/bob.cl", BROKEN)
        self.batch("class")
        for path in [*(self.folder / "cache").rglob("*"), *self.out.rglob("*")]:
            if path.is_file():
                data = path.read_bytes()
                path.write_bytes(data[:len(data) // 2] + b"7" + data[len(data) // 2:-9])
        self.batch("class")
        self.assertEqual(self.verdicts(), {"ann": "accepted", "bob": "build_error"})

    def test_a_result_that_left_the_source_is_moved_aside(self):
        self.batch("class")
        (self.folder / "class/bob.cl").unlink()
        self.batch("class")
        self.assertEqual((self.scores(), list(self.results())), ({"ann": "5"}, ["ann"]))
        self.assertTrue((self.out / "removed/aplusb/bob.json").exists())


class FetchFaultTest(BatchTest):
    def serve(self, answer, address="127.0.0.1"):
        """A server that calls answer(handler). Returns its URL and the credentials it was sent."""
        credentials = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                credentials.append(self.headers["Authorization"])
                answer(self)

            def reply(self, status, header, value):
                self.send_response(status)
                self.send_header(header, value)
                self.send_header("Content-Length", "0")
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
        return list((self.folder / "tmp").glob("clgrade-fetch*"))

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
        self.assertEqual(self.fetch_folders(), [])

    def test_the_token_goes_to_no_other_server(self):
        self.use_token()
        for address in ("127.0.0.1", "127.0.0.2"):
            other, credentials = self.serve(
                lambda handler: handler.reply(401, "WWW-Authenticate", 'Basic realm="x"'), address)
            self.assertIn("sent only to", self.batch(f"{other}/o/n", status=3))
            home, _ = self.serve(
                lambda handler: handler.reply(302, "Location", other + handler.path))
            self.environment["GITHUB_SERVER_URL"] = home
            self.batch(f"{home}/o/n", status=3)
            self.assertEqual(set(credentials), {None})


if __name__ == "__main__":
    unittest.main()
