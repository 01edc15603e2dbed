"""Which submissions the report groups as the same code."""
import random
import re
import unittest

from support.classes import PLAIN, UNUSUAL, ViewsTest, attempt, encoded, grade, one_attempt, student


def disguised(source):
    names = {"WIDTH": "W", "add": "plus", "left": "right", "right": "left", "at": "индекс",
             "a": "x", "b": "y", "n": "count", "__global": "global"}
    renamed = re.sub(r"\b\w+\b", lambda word: names.get(word[0], word[0]), source)
    return "\ufeff#line 8\n// Mine.\n" + renamed.replace("; ", "; /* so */\r\n\t")


class SimilarityTest(ViewsTest):
    def groups(self, sources, others=8, starter=""):
        everyone = list(sources) + [PLAIN] * others
        self.write([one_attempt(f"pr-{i}", source=source) for i, source in enumerate(everyone)],
                   [{"name": "aplusb", "points": 5, "starters": [encoded(starter)]}])
        return [(group["students"], group["identical"])
                for group in self.overview()["tasks"][0]["similar"]]

    def test_names_comments_and_layout_hide_nothing(self):
        self.assertEqual(self.groups([UNUSUAL, PLAIN, disguised(UNUSUAL)]), [([0, 2], False)])

    def test_identical_files_are_called_so(self):
        self.assertEqual(self.groups([UNUSUAL, UNUSUAL]), [([0, 1], True)])

    def test_any_other_change_is_a_different_answer(self):
        changes = [("get_global_size", "get_local_size"), ("WIDTH 4", "WIDTH 8"), (">=", ">"),
                   ("size_t rest", "uint rest"), ("b[rest] + a", "a[rest] + b")]
        self.assertEqual(self.groups([UNUSUAL] + [UNUSUAL.replace(*each) for each in changes],
                                     others=30), [])

    def test_the_starter_proves_nothing(self):
        filled_in = UNUSUAL.replace("++rest", "rest++")
        self.assertEqual(self.groups([UNUSUAL] * 2 + [filled_in] * 2, 30, starter=UNUSUAL), [])

    def test_a_common_answer_proves_nothing(self):
        self.assertEqual(self.groups([UNUSUAL] * 5, others=15), [([0, 1, 2, 3, 4], True)])
        self.assertEqual(self.groups([UNUSUAL] * 6, others=15), [])

    def test_a_small_variation_on_a_common_answer_proves_nothing(self):
        self.assertEqual(self.groups([PLAIN.replace("unsigned int", "uint")] * 2), [])

    def test_a_short_idiom_counts_only_in_identical_files(self):
        idiom = PLAIN.replace("if (i >= n)\n        return;",
                              "for (; i < n; i += get_global_size(0) << 0u)")
        self.assertEqual(self.groups([idiom, disguised(idiom)]), [])
        self.assertEqual(self.groups([idiom, idiom]), [([0, 1], True)])

    def test_a_student_is_not_compared_with_themselves(self):
        twice = grade(attempt("pr-1", source=UNUSUAL), attempt("pr-2", source=UNUSUAL))
        self.write([student("s1", twice), student("s2", grade()), student("s3", grade())])
        self.assertEqual(self.overview()["tasks"][0]["similar"], [])

    def test_any_bytes_are_compared_safely(self):
        pieces = [b"#", b"define ", b"line", b"(", b"{", b"}", b"\n", b"\\", b'"', b"/*", b"*/",
                  b"\0", b"\xff", b"__", b"x", b" ", b"1"]
        rng = random.Random(2)
        noise = [b"".join(rng.choices(pieces, k=rng.randint(0, 40))) for _ in range(500)]
        self.assertIn(([0, 1], True), self.groups([UNUSUAL] * 2 + noise))


if __name__ == "__main__":
    unittest.main()
