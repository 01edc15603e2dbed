"""Proven fixes, in check, fix and batch, and on GitHub."""
import json
import os
import re
import signal
import subprocess
import unittest

from support.batch import PATH, RIGHT, SCHEMA, UNSAFE, BatchTest
from support.checking import StudentTest
from support.publishing import KERNEL, PublishCase, remark, result_for

UNGUARDED = RIGHT.replace("    if (i < n)\n    ", "")
CUDA = """__global__ void aplusb(const float *a, const float *b, float *c, unsigned n)
{
    __shared__ float mirror[128];
    unsigned l = threadIdx.x, i = blockIdx.x * 128 + l, far = blockIdx.x * 128 + 127 - l;
    mirror[127 - l] = far < n ? a[far] : 0;
    if (i < n)
        c[i] = mirror[l] + b[i];
}
"""


def fixes(result):
    return {each["rule"]: each["fix"] for each in result["comments"] if "fix" in each}


class StudentsFixes(StudentTest):
    def found(self, kernel, name="k.cl"):
        self.put(name, kernel)
        result = json.loads(self.clgrade("check", name, "--json").stdout)
        SCHEMA.validate(result)
        return fixes(result)

    def test_the_grade_comes_first_and_then_the_diff(self):
        self.put("k.cl", UNSAFE)
        run = self.clgrade("check", "k.cl")
        self.assertRegex(run.stdout, r"(?s)unsafe, 3/4 points\n\nfix k.cl:5\n"
                                     r" +5 │ - +if \(i <= n\)\n"
                                     r" +│ \+ +if \(i < n\)\n.*earns 4/4 points")
        self.assertEqual(run.returncode, 1)
        self.assertNotIn("earns", self.clgrade("check", "k.cl", "--no-fixes").stdout)

    def test_a_fault_behind_another_is_cured_with_it(self):
        fix = self.found(UNSAFE.replace("(0);", "(0)"))["build-error"]
        self.assertEqual((fix["first_line"], fix["last_line"], fix["replacement"], fix["score"]),
                         (4, 5, "    size_t i = get_global_id(0);\n    if (i < n)", 4))

    def test_a_kernel_is_fitted_to_its_launch(self):
        for kernel in (RIGHT.replace("aplusb", "add"), RIGHT.replace("float", "int")):
            fix = self.found(kernel)["bad-signature"]
            self.assertEqual(fix["replacement"], RIGHT.split("\n")[0])

    def test_cuda_gets_its_own_barrier(self):
        fix = self.found(CUDA, "k.cu")["data-race"]
        self.assertIn("0;\n    __syncthreads();", fix["replacement"])

    def test_a_wrong_algorithm_gets_none(self):
        self.assertEqual(self.found(UNSAFE.replace("+", "-")), {})
        self.assertEqual(self.found(RIGHT.replace("+ b[i];", "- b[i]")), {})
        self.assertEqual(self.clgrade("fix", "k.cl").returncode, 1)

    def test_a_right_answer_is_searched_only_on_request(self):
        self.assertEqual(self.found(RIGHT.replace("const ", "")), {})
        self.assertIn("Wrote", self.clgrade("fix", "k.cl").stdout)
        run = self.clgrade("fix", "k.cl")
        self.assertEqual(run.returncode, 0)
        self.assertIn("There is nothing to fix.", run.stdout)
        self.assertEqual((self.folder / "k.cl").read_text(), RIGHT)

    def test_fix_keeps_line_ends_encoding_permissions_and_links(self):
        def saved(text):
            return text.replace("(0);", "(0); // номер").replace("\n", "\r\n").encode("cp1251")
        self.put("real.cl", saved(UNGUARDED))
        real = self.folder / "real.cl"
        real.chmod(0o640)
        (self.folder / "k.cl").symlink_to("real.cl")
        result = json.loads(self.clgrade("fix", "k.cl", "--dry-run", "--json").stdout)
        self.assertFalse(fixes(result)["out-of-bounds"]["is_exact"])
        self.assertEqual(real.read_bytes(), saved(UNGUARDED))
        self.assertEqual(self.clgrade("fix", "k.cl").returncode, 0)
        self.assertEqual(real.read_bytes(), saved(
            UNGUARDED.replace("    c[i]", "    if (i >= n)\n        return;\n    c[i]")))
        self.assertEqual(real.stat().st_mode & 0o777, 0o640)

    def test_fix_edits_an_included_file(self):
        self.put("work/k.cl", '#include "lib/body.cl"\n')
        self.put("work/lib/body.cl", UNSAFE)
        self.assertEqual(self.clgrade("fix", "work").returncode, 0)
        self.assertEqual((self.folder / "work/lib/body.cl").read_text(), RIGHT)

    def test_fix_refuses_a_file_that_was_saved_meanwhile(self):
        self.put("k.cl", UNSAFE)
        with subprocess.Popen(self.command("fix", "k.cl", "--no-cache"), cwd=self.folder, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            self.assertIn("unsafe", process.stdout.readline())
            process.send_signal(signal.SIGSTOP)
            self.put("k.cl", UNSAFE + "// More.\n")
            process.send_signal(signal.SIGCONT)
            self.assertIn("nothing was written", process.stdout.read())
        self.assertEqual(process.returncode, 3)
        self.assertEqual((self.folder / "k.cl").read_text(), UNSAFE + "// More.\n")


class ClassFixes(BatchTest):
    def test_the_course_scales_holds_and_withdraws_them(self):
        self.put("class/ann.cl", UNSAFE)
        for source, task, scores in (
                ("class", {"points": 10}, [10]), (None, {"points": 20}, [20]),
                (None, {"fixes": "off"}, []),
                ("class", {"fixes": "after_deadline", "deadline": "2999-01-01"}, []),
                ("class", {"fixes": "after_deadline"}, []),
                ("class", {"fixes": "after_deadline", "deadline": "2020-01-01"}, [5])):
            self.put_course(task)
            self.batch(source)
            result = self.results()["ann"]
            self.assertEqual([fix["score"] for fix in fixes(result).values()], scores, task)
            self.assertEqual("```diff" in result["review"], bool(scores))
        self.put_course(fixes="later")
        self.assertIn('"after_deadline", not "later"', self.batch("class", status=2))

    def test_the_report_gets_a_fix_that_is_new_or_cached(self):
        self.put("class/ann.cl", UNSAFE)
        for options in (["--no-cache"], []):
            self.batch("class", "--size", "1000", *options)
            self.assertIn('"replacement"', (self.out / "report/index.html").read_text())

    def test_a_suggestion_is_posted_once_and_earns_its_score(self):
        course = self.course_repository()
        kernel = UNSAFE.replace("(0);", "(0) /*\n```\n@everyone <b>\n*/")
        self.hand_in(course, "ann", kernel)
        self.use_token()

        def review():
            self.batch(course.url)
            for _ in range(2):
                subprocess.run([os.environ["CLGRADE"], "publish", "out", "--repo", course.name],
                               cwd=self.folder, env=self.environment, capture_output=True,
                               check=True)
            return [each for each in course.review_comments if "suggestion" in each["body"]]

        (posted,) = review()
        fence, lines = re.search(r"(?s)\n(`{3,})suggestion\n(.*)\n\1\Z", posted["body"]).groups()
        self.assertNotIn(fence, lines)
        edited = kernel.split("\n")
        edited[posted["start_line"] - 1:posted["line"]] = [lines]
        course.push(1, course.commit(None, {PATH: "\n".join(edited)}, "task01"))
        self.assertEqual(review(), [])
        self.assertEqual(self.results()["pr-1"]["score"], 5)


class Suggestions(PublishCase):
    def test_one_that_github_cannot_take_is_a_diff_in_the_summary(self):
        self.course.push(1, self.solution({10: "wrong", 20: "wrong"}))
        for change in ({"first_line": 10}, {"first_line": 30, "last_line": 30}, {"is_exact": False},
                       {"replacement": "\u202e"}, {"replacement": "`" * 300}):
            fix = {"path": KERNEL, "first_line": 20, "last_line": 20, "replacement": "right 20",
                   "is_exact": True, "diff": "-wrong 20\n+right 20", "score": 5, "max_score": 5}
            self.publish(result_for(self.pull, remark(fix={**fix, **change})))
            self.assertEqual(len(self.course.review_comments), 1)
            self.assertNotIn("suggestion", self.course.review_comments[0]["body"])
            self.assertIn("```diff\n-wrong 20\n+right 20\n```", self.summary())
        self.publish(result_for(self.pull, remark(fix=fix)))
        (posted,) = self.course.review_comments
        self.assertRegex(posted["body"], r"(?s)The guard lets.*\n```suggestion\nright 20\n```$")
        self.assertNotIn("```diff", self.summary())


if __name__ == "__main__":
    unittest.main()
