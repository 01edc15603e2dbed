"""batch --shard and merge, against one run of the whole class."""
import json
import os
import shutil
import subprocess
import unittest

from support.batch import BROKEN, RIGHT, UNSAFE, BatchTest


class ShardTest(BatchTest):
    def setUp(self):
        super().setUp()
        for number in range(12):
            self.put(f"class/s{number}.cl", (RIGHT, UNSAFE, BROKEN)[number % 3])

    def shards(self, count, source="class", only=None, prefix="part"):
        for number in only or range(1, count + 1):
            self.batch(source, f"--shard={number}/{count}", f"--out={prefix}{number}")
        return [f"{prefix}{number}" for number in range(1, count + 1)]

    def merge(self, *folders, status=0):
        run = subprocess.run([os.environ["CLGRADE"], "merge", *folders, "--out", "out"],
                             cwd=self.folder, capture_output=True, encoding="utf-8", timeout=60)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stdout + run.stderr

    def refused(self, *folders):
        message = self.merge(*folders, status=2)
        self.assertEqual(self.results(), {})
        self.assertFalse((self.out / "gradebook.csv").exists())
        return message

    def ids_in(self, folder):
        return {path.stem for path in (self.folder / folder).glob("results/aplusb/*")}

    def assert_same_as_one_run(self, source, *arguments, status=0):
        self.batch(source, "--out=whole", *arguments, status=status)
        whole = self.folder / "whole"
        paths = [*whole.glob("gradebook*"), *whole.glob("re*/**/*.*")]
        self.assertGreater(len(paths), 5)
        for path in paths:
            self.assertEqual((self.out / path.relative_to(whole)).read_text(), path.read_text())

    def edit(self, name, change):
        value = json.loads((self.folder / name).read_text())
        change(value)
        self.put(name, json.dumps(value))

    def test_shards_join_into_the_very_same_files(self):
        self.put("roster.csv", "id,name\ns7,Seven\nabsent,Nobody\ns1,One\ns03,Mistyped\n")
        self.put("overrides.csv", "student,task,score,reason\ns2,aplusb,3,a\nabsent,aplusb,1,b\n")
        self.put_course({"points": 10}, roster="roster.csv")
        parts = self.shards(3)
        self.assertEqual(sorted(name for part in parts for name in self.ids_in(part)),
                         sorted(f"s{number}" for number in range(12)))
        self.assertTrue(all(self.ids_in(part) for part in parts))
        self.assertEqual(list(self.folder.glob("part*/gradebook*")), [])
        self.assertIn("12 submissions", self.merge(*reversed(parts)))
        self.assertEqual(self.scores()["s03"], "")
        self.assert_same_as_one_run("class")

    def test_a_wrong_path_is_judged_by_the_whole_class(self):
        for name in ("ann", "bob", "cy"):
            self.put(f"work/{name}/add.cl", RIGHT.replace("aplusb", "add"))
        self.put("roster.csv", "id,repository\nann,work/ann\nbob,work/bob\ncy,work/cy\ndi,\n")
        for number in (1, 2):
            self.batch("roster.csv", f"--shard={number}/2", f"--out=part{number}", "--seed=1",
                       status=3)
        self.merge("part1", "part2", status=3)
        self.assertEqual(self.scores(), dict.fromkeys(("ann", "bob", "cy", "di"), ""))
        self.assert_same_as_one_run("roster.csv", "--seed=1", status=3)

    def test_the_attempt_that_counts_is_chosen_across_shards(self):
        course = self.course_repository()
        self.use_token()
        for kernel in (BROKEN, RIGHT, UNSAFE, BROKEN, UNSAFE):
            self.hand_in(course, "student-one", kernel)
        self.put_course({"attempt": "best"})
        self.merge(*self.shards(8, course.url))
        self.assertEqual(list(self.scores().values()), ["5"])
        self.assert_same_as_one_run(course.url)

    def test_two_obvious_answers_alone_are_not_called_alike(self):
        self.put("pair/a.cl", RIGHT)
        self.put("pair/b.cl", RIGHT.replace("[i]", "[ i ]"))
        self.merge(*self.shards(2, "pair"))
        self.assertIn('"similar":[]', (self.out / "report/index.html").read_text())

    def test_a_shard_stays_put_as_the_class_grows(self):
        self.shards(3, only=[2])
        before = self.ids_in("part2")
        for number in range(12):
            self.put(f"class/a{number}.cl", RIGHT)
        self.shards(3, only=[2])
        self.assertEqual({name for name in self.ids_in("part2") if name[0] == "s"}, before)

    def test_nothing_is_merged_around_a_hole(self):
        parts = self.shards(3)
        self.assertIn("missing shard 1/3, 3/3", self.refused("part2"))
        self.assertIn("no batch has finished in part4", self.refused(*parts, "part4"))
        self.assertIn("given twice", self.refused(*parts, "./part1"))
        shutil.copytree(self.folder / "part1", self.folder / "copy")
        self.assertIn("part1 and copy are both shard 1/3", self.refused(*parts, "copy"))
        self.shards(2, only=[1], prefix="half")
        self.assertIn("same shards", self.refused("half1", "part2", "part3"))
        next(self.folder.glob("copy/results/aplusb/*")).unlink()
        self.assertIn(".json does not exist", self.refused("copy", "part2", "part3"))
        self.put("part3/.unfinished", "")
        self.assertIn("part3 did not finish", self.refused(*parts))

    def test_a_latecomer_is_graded_or_named_but_never_dropped(self):
        parts = self.shards(2)
        self.put("class/late.cl", RIGHT)
        self.shards(2, prefix="new")
        own, other = ("1", "2") if "late" in self.ids_in("new1") else ("2", "1")
        self.assertIn("no shard graded aplusb/late", self.refused("part" + own, "new" + other))
        self.merge("new" + own, parts[int(other) - 1])
        self.assertEqual((len(self.scores()), self.scores()["late"]), (13, "5"))

    def test_shards_must_agree_on_their_settings(self):
        self.put_course()
        parts = self.shards(2)
        self.put("overrides.csv", "student,task,score,reason\ns2,aplusb,3,a\n")
        self.shards(2, only=[1])
        self.assertIn("with different settings", self.refused(*parts))
        self.put_course({"deadline": "2030-01-01"})
        self.shards(2, only=[2])
        self.assertIn("with different settings", self.refused(*parts))

    def test_overrides_in_the_results_folder_are_not_lost(self):
        self.put("out/overrides.csv", "student,task,score,reason\ns2,aplusb,3,a\n")
        self.assertIn("was graded without", self.refused(*self.shards(2)))

    def test_a_shard_and_a_class_never_share_a_folder(self):
        self.batch("class")
        self.assertIn("holds a whole class", self.batch("class", "--shard=1/2", status=2))
        self.shards(2, only=[1])
        for arguments in (["--shard=2/2"], []):
            self.assertIn("holds shard 1/2",
                          self.batch("class", "--out=part1", *arguments, status=2))

    def test_bad_options_are_named(self):
        for text in ("0/2", "3/2", "1", "1/257", "1/2/3", "a/b", ""):
            self.assertIn("--shard takes I/N", self.batch("class", f"--shard={text}", status=2))
        self.assertIn("need --slurm", self.batch("class", "--partition=gpu", status=2))
        self.assertIn("only one of", self.batch("class", "--slurm", "--shard=1/2", status=2))

    def test_whole_runs_join_unless_they_overlap(self):
        self.put("evening/e1.cl", RIGHT)
        self.batch("class", "--out=a")
        self.batch("evening", "--out=b")
        shutil.copytree(self.folder / "b", self.folder / "c")
        self.assertIn("b and c both hold aplusb/e1", self.refused("a", "b", "c"))
        self.edit("b/results/aplusb/e1.json",
                  lambda result: result["environment"].update(device="Another"))
        self.assertNotIn("different devices", self.merge("a", "b"))
        for path in self.folder.glob("[ab]/results/aplusb/*.json"):
            self.edit(path, lambda result: (result["estimate"] or {}).update(decides=False))
        self.assertIn("timed on 2 different devices", self.merge("a", "b"))
        self.assertEqual(len(self.scores()), 13)

    def test_a_task_of_another_course_file_outlives_a_run_with_the_first(self):
        self.put("one.json", '{"tasks": [{"task": "aplusb"}]}')
        self.put("two.json", '{"tasks": [{"task": "sum"}]}')
        self.put("sums/s0.cl", "// Not begun.\n")
        self.batch("class", "--course=one.json", "--out=a")
        self.batch("sums", "--course=two.json", "--task=sum", "--out=b")
        self.merge("a", "b")
        self.batch(None)
        self.assertEqual(self.gradebook()["s0"]["sum"], "0")

    def test_shards_join_where_their_settings_are_not(self):
        self.put("roster.csv", "id,group\nabsent,B\ns1,A\n" +
                 "".join(f"s{number},\n" for number in (0, *range(2, 12))))
        self.put("overrides.csv", "student,task,score,reason\ns2,aplusb,3,a\nabsent,aplusb,1,b\n")
        self.put_course({"points": 10}, roster="roster.csv")
        parts = self.shards(3)
        self.batch("class")
        whole = self.gradebook()
        shutil.rmtree(self.out)
        for name in ("roster.csv", "overrides.csv", "course.json"):
            (self.folder / name).unlink()
            self.merge(*parts)
            self.assertEqual(self.gradebook(), whole)

    def test_moodle_namesakes_in_two_sections_stay_apart(self):
        for number, kernel in ((1, RIGHT), (2, UNSAFE)):
            self.put(f"section{number}/Cy Twin_{number}_assignsubmission_file/k.cl", kernel)
            self.batch(f"section{number}", f"--out=part{number}")
        self.merge("part1", "part2")
        self.assertEqual(self.scores(), {"Cy Twin_1": "5", "Cy Twin_2": "4"})

    def test_memory_does_not_grow_with_the_number_of_shards(self):
        self.put("roster.csv", "id\n" + "".join(f"s{number}\n" for number in range(4000)))
        self.put_course(roster="roster.csv")
        self.put("none/s0.cl", "")
        self.shards(64, "none", only=[1])
        index = json.loads((self.folder / "part1/class.json").read_text())
        index["tasks"][0]["everyone"] = []
        index["students"][0].pop("grades")
        for number in range(1, 65):
            self.put(f"part{number}/class.json", json.dumps({**index, "shard": f"{number}/64"}))
        # The sanitizer's own memory is past any limit.
        limit = "unlimited" if "sanitized" in os.environ["CLGRADE"] else 48 << 20
        subprocess.run(["prlimit", f"--data={limit}", os.environ["CLGRADE"], "merge",
                        *(f"part{number}" for number in range(1, 65)), "--out=out"],
                       cwd=self.folder, check=True, capture_output=True)
        self.assertEqual(len(self.scores()), 4000)

    def test_a_merge_keeps_the_folders_other_tasks(self):
        self.batch("class")
        for kind in ("results", "sources"):
            (self.out / kind / "aplusb").rename(self.out / kind / "earlier")
        index = self.out / "class.json"
        index.write_text(index.read_text().replace('"aplusb"', '"earlier"'))
        (self.folder / "class/s0.cl").unlink()
        self.merge(*self.shards(2))
        self.assertEqual([[self.gradebook()[name][task] for task in ("earlier", "aplusb")]
                          for name in ("s0", "s1")], [["5", "0"], ["4", "4"]])

    def test_a_merge_keeps_and_rescores_earlier_results_as_one_run_does(self):
        self.put_course({"deadline": "2024-10-26"})
        for out in ("out", "whole"):
            self.batch("class", f"--out={out}")
        self.put_course({"deadline": "2024-10-26", "points": 10})
        for name, text in {"s0.cl": BROKEN, "s3/notes.txt": "", "new.cl": UNSAFE}.items():
            self.put(f"late/{name}", text)
        self.merge(*self.shards(2, "late"))
        merged = self.scores()
        self.assertEqual([merged[name] for name in ("s0", "s1", "s3", "new")],
                         ["10", "8", "10", "8"])
        self.batch("late", "--out=whole")
        self.out = self.folder / "whole"
        self.assertEqual(self.scores(), merged)


if __name__ == "__main__":
    unittest.main()
