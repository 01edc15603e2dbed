"""The class report, used in headless Chromium as an instructor would use it."""
import unittest

from support.browser import Browser
from support.classes import (PLAIN, UNUSUAL, ViewsTest, attempt, comment, grade, one_attempt,
                             student)

OUT_OF_BOUNDS = comment("out-of-bounds", 7, "Work-item 1000 writes `c[1000]`.")
NAMES = "tbody .name"


def small_class():
    return [
        one_attempt("pr-1", ratio=1.2, source=UNUSUAL),
        one_attempt("pr-2", "unsafe", ratio=1.9, comments=[OUT_OF_BOUNDS]),
        one_attempt("pr-3", "build_error", comments=[comment("syntax", 2)]),
        one_attempt("pr-4", "grader_error", comments=[comment("our-fault", None)]),
        one_attempt("pr-5", "unsupported"),
        student("pr-6", grade(attempt("pr-6", "needs_review"), score=5, override="Read it")),
        student("absent", grade(), name="Студент Седьмой", group="Вечерняя"),
        one_attempt("pr-10", source="// Mine.\n" + UNUSUAL, lateness_unknown=True),
        student("twice", grade(attempt("pr-11", "wrong_answer", source="first try"),
                               attempt("pr-12", "unsafe", comments=[OUT_OF_BOUNDS] * 2,
                                       days_late=2, penalty=1), counted=1, score=3)),
    ]


class PageTest(ViewsTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, *arguments, **more):
        self.write(*arguments, **more)
        self.browser.open(self.page)
        return self.browser

    def tearDown(self):
        self.assertEqual(self.browser.problems(), [])

    def test_it_says_first_who_needs_attention(self):
        page = self.show(small_class(), notices=["One repository was unreachable."])
        self.assertEqual(page.texts("h2")[0], "6 students need attention")
        named = [page.texts(f".concern:nth-child({i + 1}) .student") for i in range(6)]
        self.assertEqual(dict(zip(page.texts(".concern h3"), named)), {
            "Not graded: a fault on our side": ["pr-4"], "Waiting for your decision": ["pr-5"],
            "Handed in, but not working": ["pr-3"], "Nothing handed in": ["Студент Седьмой"],
            "Same unusual code": ["pr-1", "pr-10"], "Lateness unknown": ["pr-10"]})
        self.assertEqual(page.texts(".notices li"), ["One repository was unreachable."])

    def test_a_class_with_no_trouble_and_one_with_nobody(self):
        self.assertEqual(self.show([student("pr-1")]).texts("h2")[0], "Nobody needs attention")
        self.assertEqual(self.show([]).texts("h2"), ["No submissions were found"])

    def test_an_absentee_without_a_score_has_not_handed_in_and_waits_for_a_decision(self):
        page = self.show([student("s1", grade(score=None)), student("stranger")])
        self.assertEqual(page.texts(".concern h3"), ["Waiting for your decision"])
        self.assertIn("1 handed in", page.texts("body")[0])
        page.click(".concern .student")
        self.assertIn("in another row", page.texts("p.summary")[0])

    def test_what_holds_for_everybody_singles_nobody_out(self):
        for each, hint in ((grade(), "Nothing has been handed in"),
                           (grade(attempt("pr-1", source="", lateness_unknown=True)), "No subm")):
            page = self.show([student("s1", each), student("s2", each)])
            self.assertEqual(page.texts("h2")[0], "Nobody needs attention")
            self.assertIn(hint, page.texts("#attention .hint")[0])

    def test_the_table_sorts_with_missing_scores_last(self):
        page = self.show(small_class())
        page.click("th button", "Score")
        self.assertEqual("".join(page.texts("tbody b")), "0034555——")
        page.click("th button", "Score")
        self.assertEqual("".join(page.texts("tbody b")), "5554300——")
        page.click("th button", "Student")
        self.assertEqual(page.texts(NAMES)[4:7], ["pr-5", "pr-6", "pr-10"])

    def test_the_table_filters(self):
        page = self.show(small_class())
        page.enter("input", "вечерняя СЕДЬМОЙ")
        self.assertEqual(page.texts(NAMES), ["Студент Седьмой"])
        page.click("#mistakes button", "out-of-bounds")
        self.assertEqual(page.texts(NAMES), ["pr-2", "twice"])
        page.click(".chip")
        page.enter("select", "build_error")
        self.assertEqual(page.texts(NAMES), ["pr-3"])

    def test_charts_count_students_and_leave_out_our_own_faults(self):
        page = self.show(small_class())
        self.assertEqual(page.texts(".histogram button"), ["20", "1", "2", "13", "14", "35"])
        self.assertEqual(page.texts(".mistakes h3, .mistakes b"),
                         ["out-of-bounds", "2", "syntax", "1"])
        self.assertEqual(page.texts(".mark"), ["plain 20 GB/s", "peak 40 GB/s"])
        self.assertEqual(len(page.texts(".dots button")), 4)

    def test_comments_stand_under_their_physical_line(self):
        remarks = [OUT_OF_BOUNDS, comment("general", None), comment("beyond", 99)]
        for ending in ("\n", "\r\n", "\r"):
            source = ("\ufeff" + PLAIN.replace("\n", ending)).encode() + b"// \xe0\x00"
            page = self.show([one_attempt("pr-1", "unsafe", source, comments=remarks)])
            page.click("tbody tr")
            self.assertEqual(page.texts(".marked"), ["    c[i] = a[i] + b[i];"])
            self.assertEqual(page.texts(".marked + .remark p"), ["Work-item 1000 writes c[1000]."])
            self.assertEqual(len(page.texts(".sheet > .remark")), 2)
            self.assertEqual(page.texts(".line")[8], "// \ufffd\ufffd")

    def test_other_attempts_and_neighbours_are_a_click_away(self):
        page = self.show(small_class())
        page.click("tbody tr", "twice")
        self.assertEqual(page.texts(".final, .sheet [aria-current]"), ["3 / 5", "pr-12counts"])
        self.assertIn("2 days late, −1", page.texts("dd"))
        page.click(".sheet .tabs button", "pr-11")
        self.assertEqual(page.texts(".line"), ["first try"])
        page.click(".sheet button", "←")
        self.assertEqual(page.texts(".sheet h2"), ["pr-10"])
        page.click(".sheet button", "Close")
        page.click("#similar button", "Compare")
        self.assertEqual(page.texts(".sides > div > h3"), ["pr-1", "pr-10"])

    def test_the_leaderboard_ties_within_error_and_keeps_devices_apart(self):
        ratios = [1.0, 1.5, 1.47, 1.44, 1.01]
        page = self.show([one_attempt(f"pr-{i}", ratio=ratio) for i, ratio in enumerate(ratios)] +
                         [one_attempt("other", ratio=3, device="gpu"),
                          one_attempt("unsafe", "unsafe", ratio=2)])
        boards = [" ".join(page.texts(f"#leaderboard figure:nth-of-type({i}) :is(.rank, .student)"))
                  for i in (1, 2)]
        self.assertEqual(boards, ["1= pr-1 1= pr-2 3 pr-3 4= pr-4 4= pr-0", "1 other"])
        self.assertEqual(len(page.texts("#speed figure")), 2)

    def test_a_vague_leader_does_not_tie_kernels_that_clearly_differ(self):
        page = self.show([one_attempt("vague", ratio=2, error=1.5), one_attempt("a", ratio=1.5),
                          one_attempt("b", ratio=1)])
        self.assertEqual(page.texts(".rank"), ["1=", "1=", "3"])

    def test_each_task_has_its_own_view(self):
        page = self.show([student("s1", grade(attempt("pr-1")), grade(score=2.5, override=""))],
                         [{"name": "aplusb", "points": 5}, {"name": "сумма 2", "points": 10}])
        page.click(".tabs button", "сумма")
        self.assertEqual(page.texts("td"), ["s1", "Not submitted", "2.5", "7.5", "override"])

    def test_markup_stays_text_everywhere(self):
        text = "</script><!--<script><img src=x onerror=alert(1)>{{script}}&amp;\"'=1+1"
        remark = comment(text, 1, text, detail=text)
        handed = attempt(text, source=text + UNUSUAL, device=text, comments=[remark], time=text,
                         url="javascript:alert(1)")
        page = self.show([student(text + key, grade(handed, override=text), name=text + "\u202e",
                                  group=text, email=text) for key in "12"],
                         [{"name": text, "points": 5}], title=text, notices=[text])
        page.click("tbody tr")
        self.assertEqual(page.texts("h1, .notices li, .remark pre, .mistakes h3"), [text] * 4)
        self.assertEqual(page.texts(NAMES), [text + "\ufffd"] * 2)
        self.assertTrue(page.texts(".line")[0].startswith(text))
        self.assertEqual(page.texts("img, dialog a"), [])
        self.assertEqual(len(page.texts("script")), 3)

    def test_a_huge_file_is_cut_and_keeps_its_comments(self):
        page = self.show([one_attempt("pr-1", "unsafe", "x;\n" * 340_000,
                                      comments=[comment("far-down", 300_000)])])
        self.assertLess(self.page.stat().st_size, 300_000)
        page.click("tbody tr")
        self.assertEqual(len(page.texts(".line")), 5000)
        self.assertEqual(page.texts(".remark h4"), ["error · far-down · src/cl/aplusb.cl:300000"])

    def test_a_phone_needs_no_sideways_scrolling(self):
        self.browser.resize(380, 800)
        self.addCleanup(self.browser.resize, 1280, 900)
        page = self.show(small_class() + [student("long", name="W" * 300)], title="T" * 200)
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 380)

    def test_ten_thousand_students_stay_a_small_page_that_works(self):
        verdicts = ["accepted", "accepted", "unsafe", "build_error"]
        page = self.show([one_attempt(f"pr-{i}", verdicts[i % 4], f"// {i}\n{PLAIN}", 1 + i / 2e4)
                          for i in range(10_000)])
        self.assertLess(page.evaluate("document.querySelectorAll('*').length"), 2000)
        page.click(".concern .link", "All 2,500")
        page.click("th button", "Student")
        page.click(".pager button", "Next")
        self.assertEqual(page.texts(".pager .hint"), ["51–100 of 2,500"])
        page.enter("input", "pr-9999")
        page.click("tbody tr")
        self.assertEqual(page.texts(".line")[0], "// 9999")


if __name__ == "__main__":
    unittest.main()
