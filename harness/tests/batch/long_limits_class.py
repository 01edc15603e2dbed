"""The limits on classes in docs/limits.md, each just inside and just past its edge.

clgrade itself always runs under a cap on memory and time. Waiting out the limits of a fetch
takes eleven minutes; name a class or a test as an argument to run only that.
"""
import hashlib
import json
import os
import shutil
import subprocess
import time
import unittest
import zipfile

from support import packs
from support.batch import PATH, STARTER, BatchTest
from support.browser import Browser
from support.classes import ViewsTest, comment, one_attempt
from support.publishing import PublishCase, remark, result_for

MIB = 1 << 20


def capped(memory_mib, seconds):
    return ["prlimit", f"--data={memory_mib * MIB}", "timeout", "--signal=KILL", str(seconds),
            os.environ["CLGRADE"]]


def padded(text, size):
    return text + " " * (size - len(text))


class CappedBatch(BatchTest):
    def batch(self, source, *arguments, status=0, memory_mib=768, seconds=120):
        shutil.rmtree(self.out, ignore_errors=True)
        which = ["--course=course.json" if (self.folder / "course.json").exists()
                 else "--task=aplusb"]
        done = subprocess.run(
            [*capped(memory_mib, seconds), "batch", source, "--out=out", *which, *arguments],
            cwd=self.folder, env=self.environment, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, encoding="utf-8")
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def assert_read(self, name, kernel=STARTER):
        result = self.results()[name]
        self.assertEqual(result["submission"]["sha256"],
                         hashlib.sha256(kernel.encode()).hexdigest(), result["review"])
        self.assertNotIn(result["verdict"], ("over_limit", "grader_error"))

    def assert_refused(self, name, cause, verdict="over_limit"):
        result = self.results()[name]
        self.assertEqual(result["verdict"], verdict, result["review"])
        self.assertIn(cause, json.dumps(result["comments"], ensure_ascii=False))

    def put_roster(self, **repositories):
        self.put("roster.csv", "id,repository\n" + "".join(
            f"{name},{place}\n" for name, place in repositories.items()))


class Trees(CappedBatch):
    def test_files_searched(self):
        self.put("class/ann/aplusb.cl", STARTER)
        for number in range(99_999):
            os.mknod(self.folder / f"class/ann/{number}")
        self.batch("class")
        self.assert_read("ann")
        (self.folder / "class/ann/folder").mkdir()
        self.batch("class")
        self.assert_refused("ann", "more than 100000 files and folders")
        self.put(f"class/ann/{PATH}", STARTER)
        self.batch("class")
        self.assert_read("ann")

    def test_depth_searched(self):
        self.put("class/inside/" + "d/" * 63 + "aplusb.cl", STARTER)
        self.put("class/past/" + "d/" * 64 + "aplusb.cl", STARTER)
        self.batch("class")
        self.assert_read("inside")
        self.assert_refused("past", "nested more than 64 deep")

    def repository(self, name, commit_size=0, folder_size=0):
        repository = self.hub.create(f"school/{name}")

        def store(kind, data):
            return bytes.fromhex(repository.git("hash-object", "-w", "--literally", "--stdin",
                                                "-t", kind, stdin=data))
        repository.commit("main", {PATH: STARTER})
        tree = b"40000 src\0" + bytes.fromhex(repository.git("rev-parse", "main:src"))
        if folder_size:
            blob, (count, rest) = store("blob", b""), divmod(folder_size - len(tree), 128)
            tree += b"".join(b"100644 z%099d%s\0%s" % (number, b"z" * rest * (number == 0), blob)
                             for number in range(count))
            self.assertEqual(len(tree), folder_size)
        commit = packs.commit_of(store("tree", tree)).ljust(commit_size, b"x")
        repository.git("update-ref", "refs/heads/main", store("commit", commit).hex())
        return repository.folder

    def test_git_commit_and_folder(self):
        for part in ("commit_size", "folder_size"):
            with self.subTest(part):
                self.put_roster(inside=self.repository(f"{part}0", **{part: 16 * MIB}),
                                past=self.repository(f"{part}1", **{part: 16 * MIB + 1}))
                self.batch("roster.csv")
                self.assert_read("inside")
                self.assert_refused("past", "larger than the limit of 16")


class Fetches(CappedBatch):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(packs.PackServer())

    def fetch(self, inside, past, **more):
        self.put_roster(inside=self.server.offer("inside", **inside),
                        past=self.server.offer("past", **past))
        self.batch("roster.csv", **more)
        self.assertEqual(self.results()["inside"]["submission"]["commit"], self.server.head)
        self.assertEqual(list((self.folder / "tmp").glob("clgrade-*")), [])

    def test_size_on_disk(self):
        def stored(count):
            return {"count": count, "entries": (
                packs.entry(packs.BLOB, (b"%d" % number).ljust(MIB), level=0)
                for number in range(count))}
        self.fetch(stored(1023), stored(1024), seconds=300)
        self.assert_refused("past", "larger than 1024 MiB")
        course = self.server.offer("course", **stored(1024))
        self.assertIn("larger than 1024 MiB", self.batch(course, status=2, seconds=300))

    def test_memory(self):
        def exploding(mebibytes):
            return {"count": 2, "entries": packs.entries_that_explode(mebibytes)}
        self.fetch(exploding(1000), exploding(1024), memory_mib=2048)
        self.assert_refused("past", "1024 MiB of memory")
        course = self.server.offer("course", **exploding(1024))
        self.assertIn("1024 MiB of memory", self.batch(course, status=2, memory_mib=2048))

    def test_silence(self):
        self.fetch({"pauses": [57]}, {"pauses": [63]}, status=3)
        self.assert_refused("past", "sent nothing for 60 s", "grader_error")

    def test_silence_of_a_course(self):
        self.assertIn("sent nothing for 60 s",
                      self.batch(self.server.offer("course", pauses=[63]), status=3))

    def test_time_that_was_set(self):
        self.environment["CLGRADE_FETCH_SECONDS"] = "3"
        self.fetch({"pauses": [2]}, {"pauses": [4]}, status=3)
        self.assert_refused("past", "did not finish in 3 s", "grader_error")
        self.assertIn("did not finish in 3 s",
                      self.batch(self.server.offer("course", pauses=[4]), status=3))

    def test_time(self):
        self.fetch({"pauses": [35] * 17}, {"pauses": [35] * 17 + [10]}, status=3, seconds=630)
        self.assert_refused("past", "did not finish in 600 s", "grader_error")


class Archives(CappedBatch):
    def put_zip(self, name, files, method=zipfile.ZIP_DEFLATED):
        path = self.put(name, "")
        with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
            for inner, data in files.items():
                archive.writestr(inner, data)
        return path

    def expanding_to(self, size, folder=""):
        count, rest = divmod(size - len(STARTER), MIB)
        return {f"{folder}aplusb.cl": STARTER, f"{folder}rest": bytes(rest),
                **dict.fromkeys((f"{folder}{number}" for number in range(count)), bytes(MIB))}

    def with_entries(self, count, folder=""):
        return {f"{folder}aplusb.cl": STARTER,
                **{f"{folder}{number}": "" for number in range(count - 1)}}

    def try_class(self, make, limit, **caps):
        self.put_zip("class.zip", make(limit, "class/ann/"))
        self.batch("class.zip", **caps)
        self.assert_read("ann")
        self.put_zip("class.zip", make(limit + 1, "class/ann/"))
        output = self.batch("class.zip", status=2, **caps)
        self.assertIn("more than 1024 MiB or 100000 files", output)
        self.assertIn("unpack it and grade the folder", output)
        self.assertEqual(self.results(), {})

    def try_student(self, make, limit):
        self.put_zip("class/inside.zip", make(limit))
        self.put_zip("class/past.zip", make(limit + 1))
        self.batch("class")
        self.assert_read("inside")
        self.assert_refused("past", "more than 256 MiB or 100000 files")

    def test_class_expanded(self):
        self.try_class(self.expanding_to, 1024 * MIB, memory_mib=1536)

    def test_class_entries(self):
        self.try_class(self.with_entries, 100_000)

    def test_student_expanded(self):
        self.try_student(self.expanding_to, 256 * MIB)

    def test_student_entries(self):
        self.try_student(self.with_entries, 100_000)

    def test_student_size_in_a_folder_and_in_the_class_archive(self):
        def put(name, padding):
            return self.put_zip(f"class/{name}.zip", {"aplusb.cl": STARTER, "data": bytes(padding)},
                                zipfile.ZIP_STORED)
        room = 64 * MIB - put("inside", 0).stat().st_size
        paths = put("inside", room), put("past", room + 1)
        self.assertEqual(paths[0].stat().st_size, 64 * MIB)
        self.put_zip("class.zip", {path.name: path.read_bytes() for path in paths})
        for source in ("class", "class.zip"):
            self.batch(source)
            self.assert_read("inside")
            self.assert_refused("past", "larger than the limit of 64")

    def test_file(self):
        self.put_zip("class.zip", {"inside/aplusb.cl": padded(STARTER, MIB),
                                   "past/aplusb.cl": padded(STARTER, MIB + 1),
                                   "unneeded/aplusb.cl": STARTER, "unneeded/data": bytes(MIB + 1)})
        self.batch("class.zip")
        self.assert_read("inside", padded(STARTER, MIB))
        self.assert_read("unneeded")
        self.assert_refused("past", "larger than the limit of 1")


class CourseFiles(CappedBatch):
    TABLES = {"roster": "id,name\nann,Ann\n", "overrides": "student,score\nann,3\n"}

    def setUp(self):
        super().setUp()
        self.put("class/ann.cl", STARTER)

    def try_tables(self, change, limit, cause):
        for key, text in self.TABLES.items():
            with self.subTest(key):
                self.put_course(**{key: "table.csv"})
                self.put("table.csv", change(text, limit))
                self.batch("class")
                row = self.gradebook()["ann"]
                self.assertEqual((row["name"], row["aplusb"]),
                                 ("Ann", "0") if key == "roster" else ("", "3"))
                self.put("table.csv", change(text, limit + 1))
                self.assertIn(cause, self.batch("class", status=2))

    def test_table_size(self):
        self.try_tables(lambda text, size: text.ljust(size, "\n"), 16 * MIB, "larger than")

    def test_rows_above_the_header(self):
        self.try_tables(lambda text, count: "A title\n" * count + text, 30, "no header row")

    def test_rows(self):
        self.put_course(roster="roster.csv", overrides="overrides.csv")

        def put(name, header, count):
            self.put(name, header + "ann,3\n" + "".join(f"s{n},3\n" for n in range(count - 2)))
        put("roster.csv", "id,name\n", 100_000)
        put("overrides.csv", "student,score\n", 100_000)
        self.batch("class", memory_mib=1536)
        self.assertEqual(list(self.scores().values()), ["3"] * 99_999)
        for name, header in (("overrides.csv", "student,score\n"), ("roster.csv", "id,name\n")):
            put(name, header, 100_001)
            self.assertIn(f"{name}: line 100001: the limit is 100000 rows",
                          self.batch("class", status=2))

    def test_an_id(self):
        for name in ("a" * 200, "b" * 201):
            self.put(f"class/{name}.cl", STARTER)
        self.batch("class")
        self.assertEqual(set(self.results()), {"ann", "a" * 200, "b" * 197 + "…"})

    def test_columns(self):
        self.put_course(overrides="table.csv")
        self.put("table.csv", "student" + "," * 999 + "score\nann" + "," * 999 + "3\n")
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "3"})
        self.put("table.csv", "student" + "," * 1000 + "score\nann" + "," * 1000 + "3\n")
        self.assertIn("1000 columns", self.batch("class", status=2))

    def test_points_and_days(self):
        for key, most in (("points", lambda more: 1_000_000 + more),
                          ("extensions", lambda more: {"ann": 3650 + more})):
            self.put_course({"deadline": "2025-09-21 23:59", key: most(0)})
            self.batch("class")
            self.put_course({"deadline": "2025-09-21 23:59", key: most(1)})
            self.assertRegex(self.batch("class", status=2), "1000000|3650")

    def test_course_file(self):
        course = json.dumps({"tasks": [{"task": "aplusb"}]})
        self.put("course.json", padded(course, MIB))
        self.batch("class")
        self.assert_read("ann")
        self.put("course.json", padded(course, MIB + 1))
        self.assertIn("larger than", self.batch("class", status=2))


class Jobs(CappedBatch):
    def pack(self, jobs, **caps):
        """The jobs are packed, and then refused by a stand-in for sbatch."""
        self.put("bin/sbatch", "#!/bin/sh\necho 'No cluster here' >&2\nexit 1\n").chmod(0o755)
        self.environment["PATH"] = f"{self.folder / 'bin'}:{os.environ['PATH']}"
        self.put("bin/squeue", "#!/bin/sh\n").chmod(0o755)
        output = self.batch("class", "--slurm", "--gres=gpu:1", f"--jobs={jobs}", status=2, **caps)
        return output, [path.stat().st_size for path in self.out.rglob("job.json")]

    def put_answers(self, numbers, size=0):
        for number in numbers:
            self.put(f"class/{number}.cl", padded(f"__kernel void aplusb() {{ {number}; }}", size))

    def test_shards(self):
        self.put("class/ann.cl", STARTER)
        self.batch("class", "--shard=256/256")
        self.assertIn("at most 256", self.batch("class", "--shard=257/257", status=2))

    def test_jobs(self):
        self.put_answers(range(300))
        output, sizes = self.pack(256)
        self.assertIn("No cluster here", output)
        self.assertEqual(len(sizes), 256)
        self.assertIn("from 1 to 256", self.pack(257)[0])

    def test_failures_of_squeue(self):
        """The stand-ins accept every job and run none, so clgrade gives up one way or the other."""
        self.put_answers([0])
        self.put("bin/sbatch", "#!/bin/sh\necho 1\necho >>submitted\n").chmod(0o755)
        self.environment["PATH"] = f"{self.folder / 'bin'}:{os.environ['PATH']}"
        for failures, rounds, words in ((30, 2, "no further"), (31, 1, "Controller is busy")):
            self.put("submitted", "")
            self.put("failures", "")
            self.put("bin/squeue", f"""#!/bin/sh
                [ -s submitted ] && [ $(wc -l <failures) -lt {failures} ] || exit 0
                echo >>failures; echo Controller is busy >&2; exit 1""").chmod(0o755)
            self.assertIn(words, self.batch("class", "--slurm", "--gres=gpu:1", status=3))
            # A round is an array and a merge job.
            self.assertEqual((self.folder / "submitted").read_text(), "\n\n" * rounds)

    def test_size_of_a_job(self):
        caps = {"memory_mib": 3584, "seconds": 300}
        # A full MiB would be held in a string with room for two.
        self.put_answers(range(1023), MIB - 64)
        output, sizes = self.pack(1, **caps)
        self.assertIn("No cluster here", output)
        self.assertEqual((len(sizes), len(list(self.out.glob("slurm/files/*")))), (1, 1023))
        self.put_answers([1023], MIB - 64)
        self.assertIn("ask for more --jobs", self.pack(1, **caps)[0])
        self.assertEqual(len(self.pack(2, **caps)[1]), 2)


class Publishing(PublishCase):
    LIST = "/issues/1/comments"

    def start(self, *arguments, **environment):
        return subprocess.Popen(
            [*capped(512, 120), *arguments], text=True, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, cwd=self.hub.folder,
            env={**self.hub.environment(self.token, fast_clock=True), **environment})

    def try_edge(self, prepare, limit, cause):
        prepare(limit + 1)
        self.assertIn(cause, self.publish(result_for(self.pull), status=3))
        self.assertEqual(self.posted()[0], 0)
        self.hub.interceptors.clear()
        prepare(limit)
        self.publish(result_for(self.pull))
        self.assertEqual(self.posted()[0], 1)

    def test_waits(self):
        self.try_edge(lambda times: self.hub.fail("GET", self.LIST, 429, times=times), 5, "429")

    def test_length_of_a_wait(self):
        self.try_edge(lambda seconds: self.hub.fail("GET", self.LIST, 429, headers={
            "retry-after": seconds}), 3700, "429")
        self.assertIn(int(self.hub.now() - time.time()), range(3700, 3710))

    def test_retries(self):
        self.try_edge(lambda times: self.hub.fail("GET", self.LIST, 502, times=times), 3, "502")

    def test_redirects(self):
        target = {"Location": f"{self.hub.api_url}/repos/school/course{self.LIST}"}
        self.try_edge(lambda times: self.hub.fail("GET", self.LIST, 302, headers=target,
                                                  times=times), 5, "302")

    def test_size_of_an_answer(self):
        def prepare(size):
            answer = [{"body": "x" * (size - len(json.dumps([{"body": ""}])))}]
            self.hub.intercept("GET", self.LIST, lambda call, serve: answer)
        self.try_edge(prepare, 64 * MIB, "larger than 64 MiB")

    def test_time_of_a_request(self):
        def prepare(edge):
            def answer_late(call, serve):
                self.hub.skip(57 if edge == 60 else 61)
                time.sleep(1.5)  # libcurl looks at the clock once a second.
                return serve()
            self.hub.intercept("GET", self.LIST, answer_late, times=4)
        self.try_edge(prepare, 60, "Timeout")

    def paginate(self, pages):
        def answer(call, serve):
            page = int(call.query.get("page", 1))
            if page < pages:
                call.reply_headers["Link"] = (
                    f'<{self.hub.api_url}{call.path}?page={page + 1}>; rel="next"')
            return []
        self.hub.intercept("GET", self.LIST, answer, times=pages)

    def test_pages_and_the_hourly_quota(self):
        self.try_edge(self.paginate, 1000, "more than 1000 pages")
        self.assertGreater(self.hub.now() - time.time(), 3600)

    def test_pace_of_reads(self):
        self.paginate(500)
        self.publish(result_for(self.pull))
        times = [call.time - self.hub.calls[0].time for call in self.hub.calls[:500]]
        self.assertLess(times[99], 2)
        self.assertAlmostEqual(times[499], 400 / 8, delta=1)

    def test_pace_of_writes(self):
        self.token = self.hub.token("instructor")
        pulls = [self.course.open_pull("student", "task01", self.pull["head"]["sha"],
                                       fetchable=False) for _ in range(251)]
        results = [result_for(pull, max_score=5 + pull["number"]) for pull in pulls]
        self.publish(*results[:250])
        self.publish(results[250])
        times = [call.time - self.hub.writes()[0].time for call in self.hub.writes()]
        self.assertAlmostEqual(times[499], 525, delta=27)
        self.assertAlmostEqual(times[500], 3630, delta=30)

    def test_result_file(self):
        path = self.save(result_for(self.pull))
        text = path.read_text()
        path.write_text(padded(text, 16 * MIB + 1))
        self.assertIn("larger than",
                      self.clgrade("publish", path, "--repo=school/course", status=2))
        path.write_text(padded(text, 16 * MIB))
        self.clgrade("publish", path, "--repo=school/course")
        self.assertEqual(self.posted()[0], 1)

    def test_inline_comments(self):
        comments = [remark(20, f"Remark{number}", f"rule-{number}") for number in range(21)]
        for count in (20, 21):
            self.publish(result_for(self.pull, *comments[:count]))
            self.assertEqual(self.posted()[2], 20)
            self.assertEqual(self.summary().count("Remark"), count - 20)

    def test_message_and_detail(self):
        for size in (4000, 4001):
            self.publish(result_for(self.pull, remark(3, "x" * size, detail="y" * size)))
            for letter in "xy":
                self.assertIn(letter * 3990, self.summary())
                self.assertNotIn(letter * 4001, self.summary())
                self.assertTrue(size > 4000 or letter * size in self.summary())

    def test_summary(self):
        def body_with(last):
            comments = [remark(3, "x" * 3900) for _ in range(14)] + [remark(3, "y" * last)]
            self.publish(result_for(self.pull, *comments))
            return self.summary()
        body = body_with(10)
        before = body[body.index("\n") + 1:body.index("y" * 10)].lstrip()
        room = 60_000 - len(before.encode())
        self.assertIn("y" * (room - 4), body_with(room - 4))
        self.assertIn("left out for length: 1.", body_with(room + 4))

    def step_summary(self, *results):
        path = self.hub.folder / f"summary-{self.hub.new_id()}"
        self.clgrade("action", "report", self.save(*results), GITHUB_STEP_SUMMARY=str(path),
                     GITHUB_OUTPUT=str(self.hub.folder / "outputs"))
        return path.read_text()

    def test_step_summary(self):
        self.assertEqual(self.step_summary(result_for(self.pull, review="x" * 999_999)),
                         "x" * 999_999 + "\n")
        self.assertIn("| pr-1 | aplusb | 5/5 | accepted |",
                      self.step_summary(result_for(self.pull, review="x" * 1_000_000)))

    def test_rows_of_a_step_summary(self):
        def table(count):
            return self.step_summary(*(result_for(self.pull, submission={"id": f"{number:0170}"})
                                       for number in range(count)))
        cut = table(5100)
        shown = cut.count("| accepted |")
        self.assertIn(f"And {5100 - shown} more.", cut)
        self.assertIn(len(cut), range(999_000, 1_000_001))
        self.assertNotIn("more.", table(shown))


class Report(ViewsTest):
    def test_source_shown(self):
        browser = Browser()
        self.addCleanup(browser.close)
        long_line, short_line = "x" * 127 + "\n", "x;\n"
        for source, lines, is_cut in ((long_line * 1024, 1024, False),
                                      (long_line * 1024 + "y", 1024, True),
                                      (short_line * 5000, 5000, False),
                                      (short_line * 5001, 5000, True)):
            with self.subTest(size=len(source)):
                last = comment("last-line", len(source.splitlines()))
                self.write([one_attempt("pr-1", "unsafe", source, comments=[last])])
                browser.open(self.page)
                browser.click("tbody tr")
                self.assertEqual(len(browser.texts(".line")), lines)
                self.assertEqual("The rest is too long to show." in browser.texts(".hint"), is_cut)
                self.assertEqual(len(browser.texts(".remark h4")), 1)


if __name__ == "__main__":
    unittest.main()
