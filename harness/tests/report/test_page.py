"""The class report, used in headless Chromium as an instructor would use it."""
import contextlib
import re
import shutil
import unittest

from support.batch import RIGHT, UNSAFE, BatchTest
from support.browser import Browser
from support.classes import (PLAIN, UNUSUAL, ViewsTest, attempt, comment, grade, one_attempt,
                             student)

OUT_OF_BOUNDS = comment("out-of-bounds", 7, "Work-item 1000 writes `c[1000]`.")
NAMES = "tbody .name"
OPEN = "dialog[open] h2"
TWO_TASKS = [{"name": "aplusb", "points": 5}, {"name": "сумма & 2?", "points": 10}]


def setUpModule():
    global browser
    browser = Browser()
    unittest.addModuleCleanup(browser.close)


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


def two_task_class():
    late = attempt("pr-4", "unsafe", days_late=2, penalty=1, comments=[OUT_OF_BOUNDS])
    return [
        student("ann", grade(attempt("pr-1", source=UNUSUAL)),
                grade(attempt("pr-3", "build_error", "first try"), late, counted=1, score=7),
                name="Ann Lee"),
        student("bob", grade(attempt("pr-2", source=UNUSUAL)), grade(), name="Bob Ray"),
        student("cy", grade(attempt("pr-5")), grade(attempt("pr-6", source="x"), score=10)),
    ]


class PageTest(ViewsTest):
    def show(self, *arguments, **more):
        self.write(*arguments, **more)
        browser.load("Page.navigate", url="about:blank")
        browser.open(self.page)
        return browser

    def resize(self, width):
        browser.resize(width, 800)
        self.addCleanup(browser.resize, 1280, 900)

    def tearDown(self):
        self.assertEqual(browser.problems(), [])


class OverviewTest(PageTest):
    def test_it_says_first_who_needs_attention(self):
        page = self.show(small_class(), notices=["One repository was unreachable."])
        self.assertEqual(page.texts("h2")[0], "8 students need attention")
        named = [page.texts(f".concern:nth-child({i + 1}) .student") for i in range(7)]
        self.assertEqual(dict(zip(page.texts(".concern h3"), named)), {
            "Not graded: a fault on our side": ["pr-4"], "Waiting for your decision": ["pr-5"],
            "Handed in, but not working": ["pr-3"], "Right output, but unsafe": ["pr-2", "twice"],
            "Nothing handed in": ["Студент Седьмой"],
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
        page.enter("input", "")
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
            self.assertEqual(len(page.texts(".attempts > .remark")), 2)
            self.assertEqual(page.texts(".line")[8], "// \ufffd\ufffd")

    def test_other_attempts_and_neighbours_are_a_click_away(self):
        page = self.show(small_class())
        page.click("tbody tr", "twice")
        self.assertEqual(page.texts(".final, .sheet .tabs [aria-current]"),
                         ["3 / 5", "pr-12counts"])
        self.assertIn("2 days late, −1", page.texts("dd"))
        page.click(".sheet .tabs button", "pr-11")
        self.assertEqual(page.texts(".line"), ["first try"])
        page.click(".sheet button", "←")
        self.assertEqual(page.texts(".sheet h2"), ["pr-10"])
        page.click(".sheet button", "Close")
        page.click("#similar button", "Compare")
        self.assertEqual(page.values(".sides select"), ["pr-1", "pr-10"])

    def test_without_a_gpu_the_estimate_ranks_and_says_so(self):
        page = self.show([one_attempt("a-serial", ratio=1.9, estimate=0.5),
                          one_attempt("good", ratio=0.5, estimate=1.5),
                          one_attempt("near", ratio=0.7, estimate=1.49),
                          one_attempt("older", ratio=1.1),
                          one_attempt("timed", ratio=1.2, device="H100", estimate=0.1)])
        boards = [" ".join(page.texts(f"#leaderboard figure:nth-of-type({i}) :is(.rank, .student)"))
                  for i in (1, 2, 3)]
        self.assertEqual(boards, ["1= good 1= near 3 a-serial", "1 older", "1 timed"])
        self.assertEqual(page.texts("#leaderboard li .hint")[0],
                         "3,000 GB/s estimated\n10 GB/s measured")
        for place in ("#speed", "#leaderboard"):
            self.assertEqual(page.texts(f"{place} .device")[0], "Estimate for the H100 · n=9000")
        self.assertEqual(page.texts("#speed .mark.peak")[0], "peak 4,000 GB/s")
        self.assertEqual(page.texts("th")[-3:], ["GPU estimate", "Measured", "Against plain"])
        self.assertEqual(page.texts("tbody tr:first-child td")[-3:],
                         ["1,000 GB/s", "38 GB/s", "0.50× estimated"])
        self.resize(360)
        self.assertEqual(page.cut_off(".ranking .student, .ranking .hint"), [])

    def test_a_review_shows_a_fix_as_a_diff(self):
        fix = {"path": "k.cl", "first_line": 6, "score": 5, "max_score": 5,
               "diff": " {\n-  if (i <= n)\n+  if (i <b && b> n)\n }"}
        page = self.show([one_attempt("pr-1", "unsafe", comments=[{**OUT_OF_BOUNDS, "fix": fix}])])
        page.click(NAMES)
        self.assertEqual(page.texts(".remark .fix h4"), ["A fix that earns 5/5 · k.cl"])
        self.assertEqual(page.texts(".fix :is(.bad[data-line='7'], .good, [data-line='8'])"),
                         ["-  if (i <= n)", "+  if (i <b && b> n)", " }"])

    def test_a_review_names_the_machine_of_each_figure(self):
        page = self.show([one_attempt("serial", "too_slow", ratio=1.98, estimate=0.1)])
        page.click(NAMES)
        self.assertEqual(list(zip(page.texts("dialog dt"), page.texts("dialog dd")))[:3], [
            ("Estimate", "200 GB/s on the H100 · 0.10× plain · 5% of its peak"),
            ("Limited by", "local memory"),
            ("Measured", "39.6 GB/s on cpu · 1.98× plain · 99% of its peak")])
        self.assertEqual((page.texts(".line .cost"), page.texts("[data-line='7'] .cost")),
                         (["93%"], ["93%"]))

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
        page.click("tbody .name")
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
        self.resize(380)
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

    def test_one_known_time_does_not_put_the_rest_of_the_class_on_the_list(self):
        page = self.show([one_attempt(f"s{i}", lateness_unknown=i > 0) for i in range(60)])
        self.assertEqual(page.texts("h2")[0], "Nobody needs attention")
        self.assertIn("59 of 60 submissions have no trusted time", page.texts("#attention p")[0])

    def test_unsafe_kernels_need_attention(self):
        page = self.show([one_attempt(f"s{i}", "unsafe" if i < 5 else "accepted")
                          for i in range(20)])
        self.assertEqual(page.texts("h2")[0], "5 students need attention")

    def test_a_waived_penalty_is_not_shown_as_taken(self):
        page = self.show([student("s1", grade(attempt("s1", days_late=2, penalty=1), override=""))])
        page.click(NAMES)
        self.assertIn("2 days late, no penalty", page.texts("dd"))
        self.assertNotIn("−1", page.texts("dialog")[0])

    def test_namesakes_are_told_apart_in_every_list(self):
        page = self.show([student(key, grade(attempt(key, source=UNUSUAL)), name=name)
                          for key, name in (("s1", "Пётр Ким"), ("s2", "Ким Петр"), ("s3", "Ann"))])
        for place in ("#attention", "#similar", "#leaderboard"):
            self.assertEqual(page.texts(f"{place} .student"),
                             ["Пётр Ким (s1)", "Ким Петр (s2)", "Ann"])

    def test_names_are_found_however_they_are_typed(self):
        typed = {"Müller": "Muller", "O'Neil": "O’Neil", "D’Arcy": "d'arcy", "Пётр": "Петр",
                 "Семен": "СЕМЁН", "Łukasz Groß": "gross, lukasz", "Jose\u0301": "José",
                 "Işık": "ISIK", "Jean–Luc": "jean-luc"}
        page = self.show([student(f"s{i}", name=name) for i, name in enumerate(typed)])
        for name, search in typed.items():
            page.enter("input", search)
            self.assertEqual(page.texts(NAMES), [name])

    def test_any_two_of_a_group_can_be_compared(self):
        page = self.show([one_attempt(key, source=f"// {key}\n{UNUSUAL}") for key in "abc"])
        page.click("#similar button", "Compare")
        page.enter(".sides > :last-child select", "c")
        page.enter(".sides > :first-child select", "b")
        page.reload()
        self.assertEqual(page.texts(".sides .comment"), ["// b", "// c"])
        page.enter(".sides > :first-child select", "c")
        self.assertEqual(page.texts(".sides .comment"), ["// c", "// b"])

    def test_sent_alone_it_still_gives_the_gradebooks(self):
        self.write(small_class())
        browser.open(shutil.copy(self.page, self.page.with_name("alone.html")))
        for label, name in (("Gradebook", "gradebook.csv"), ("Canvas", "gradebook-canvas.csv"),
                            ("Moodle", "gradebook-moodle.csv")):
            written = (self.folder / name).read_bytes()
            (self.folder / name).unlink()
            self.assertEqual(browser.download("nav button", label, name), written)


class NavigationTest(PageTest):
    def test_one_view_has_all_about_a_student(self):
        page = self.show(two_task_class(), TWO_TASKS)
        page.click(NAMES, "Ann")
        self.assertEqual(page.texts(".final, .tasks li > *"), [
            "Total 12 / 15", "aplusb", "Accepted", "1 attempt", "5 / 5",
            "Same code asBob RayCompare", "сумма & 2?", "Unsafe", "2 attempts · 2 days late, −1",
            "7 / 10"])
        page.click(".tasks button", "сумма")
        self.assertEqual(page.texts(".marked"), ["    c[i] = a[i] + b[i];"])
        page.click(".tasks button", "Compare")
        self.assertEqual(page.values(".sides select"), ["Ann Lee", "Bob Ray"])

    def test_the_search_outlasts_a_change_of_tab(self):
        page = self.show(two_task_class(), TWO_TASKS)
        page.enter("input", "bob")
        page.click(".tabs button", "сумма")
        self.assertEqual(page.values("input") + page.texts("td:nth-child(-n + 3)"),
                         ["bob", "Bob Raybob", "Not submitted", "0"])

    def test_each_view_survives_a_reload_and_back_retraces_them(self):
        page = self.show(two_task_class(), TWO_TASKS)
        shown = f".masthead .hint, .chip, th[aria-sort], {NAMES}, dialog[open]"
        views = [page.texts(shown)]
        for step in ((".tabs button", "сумма"), ("th button", "Score"),
                     ("#mistakes button", "out-of"), (NAMES, "Ann"),
                     (".sheet .tabs button", "pr-3"), (".tasks button", "aplusb"),
                     (".tasks button", "Compare"), (".sheet button", "Close")):
            page.click(*step)
            self.assertNotEqual(page.texts(shown), views[-1], step)
            views.append(page.texts(shown))
            page.reload()
            self.assertEqual(page.texts(shown), views[-1], step)
        for view in reversed(views[:-1]):
            page.back()
            self.assertEqual(page.texts(shown), view)

    def test_an_address_that_names_nobody_says_so(self):
        page = self.show(small_class())
        page.evaluate("location.hash = 'no%task?student=gone&page=-7&sort=x'")
        page.reload()
        self.assertEqual(page.texts(OPEN), ["Not in this report"])
        self.assertEqual(len(page.texts(NAMES)), 9)

    def test_the_search_is_the_first_stop_and_its_results_come_next(self):
        page = self.show(small_class())
        page.press("Tab")
        self.assertEqual(page.focused(), "Search")
        page.type("twice")
        self.assertEqual(page.texts(NAMES), ["twice"])
        self.assertLess(page.evaluate("students.getBoundingClientRect().y"), 300)

    def test_the_focus_is_never_lost(self):
        page = self.show([student(f"s{i}", grade(attempt("pr-1", "unsafe")), grade(attempt("pr-2")))
                          for i in range(120)], TWO_TASKS)
        for selector, text, focused in (
                (".tabs button", "сумма", "сумма & 2?"),
                ("#leaderboard .more", "", "1=s151.00×20 GB/s"),
                (".legend button", "", "students"), (".chip", "", "students"),
                ("th button", "Student", "Student"), (".pager button", "Next", "Next"),
                (".pager button", "Next", "students"), (NAMES, "s101", "drawer"),
                (".sheet button", "→", "Next student"), (".tasks button", "aplusb", "aplusb")):
            page.evaluate(f"{page.find(selector, text)}.focus()")
            page.press("Enter")
            self.assertEqual(page.focused(), focused, selector)
        page.enter("#score", "1")
        page.press("Escape")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        self.assertEqual((page.texts(OPEN), page.focused()), ([], "s101"))
        self.assertNotIn("student=", page.evaluate("location.hash"))

    def test_a_double_click_acts_once(self):
        page = self.show(small_class())
        page.click(NAMES, "pr-2", times=2)
        self.assertEqual(page.texts(OPEN), ["pr-2"])
        page.click(".sheet button", "→", times=2)
        self.assertEqual(page.texts(OPEN), ["pr-4"])
        page.click("h1")
        self.assertEqual(page.texts(OPEN), [])

    def test_a_phone_shows_whole_names_and_readable_code(self):
        self.resize(360)
        page = self.show([student(key, grade(attempt(key, source=UNUSUAL)), name=name) for key, name
                          in (("s1", "Александра Константинопольская"), ("s2", "Bob Ray"))])
        self.assertEqual(page.cut_off(".student, .name"), [])
        self.assertLess(page.evaluate("document.querySelector('.ranking li').offsetHeight"), 70)
        page.click(NAMES)
        self.assertEqual(page.cut_off(".sheet, .sheet :is(h2, input, button)"), [])
        page.click(".tasks button", "Compare")
        self.assertGreater(page.evaluate("document.querySelector('.source').offsetWidth"), 320)
        self.assertEqual(page.cut_off(".line"), [])


class PrintTest(PageTest):
    @contextlib.contextmanager
    def on_paper(self):
        """Lays the page out as for A4, where it can be measured."""
        self.resize(717)
        browser.evaluate("dispatchEvent(new Event('beforeprint'))")
        browser.call("Emulation.setEmulatedMedia", media="print")
        try:
            yield
        finally:
            browser.call("Emulation.setEmulatedMedia", media="")
            browser.evaluate("dispatchEvent(new Event('afterprint'))")

    def test_every_student_column_and_group_is_printed(self):
        def handed(i):
            source = UNUSUAL.replace("1.0f", f"{i // 2}.0f") if i < 14 else PLAIN
            return grade(attempt(f"pr-{i}", "unsafe", source, comments=[OUT_OF_BOUNDS],
                                 days_late=3))
        page = self.show([student(f"s{i}", handed(i), handed(i), group="Вечерняя группа",
                                  name=f"Александра Константинопольская {i}") for i in range(70)],
                         TWO_TASKS)
        with self.on_paper():
            self.assertEqual([len(page.texts(each)) for each in (NAMES, ".groups li", "th")],
                             [70, 7, 9])
            self.assertEqual(page.cut_off("th, td, .groups li, .student"), [])
        self.assertEqual(len(page.texts(NAMES)), 50)

    def test_a_review_is_printed_to_its_last_line(self):
        page = self.show([one_attempt("pr-1", "unsafe", "x;\n" * 300,
                                      comments=[comment("far-down", 299)])])
        page.click(NAMES)
        self.assertGreaterEqual(len(re.findall(rb"/Type /Page\b", page.pdf())), 5)
        with self.on_paper():
            self.assertEqual(page.cut_off("h1, .marked, .remark"), ["Class report"])


class DecisionTest(PageTest):
    def overrides(self):
        data = browser.download("dialog[open] .download", "", "overrides.csv")
        return data.decode("utf-8-sig").splitlines()[1:]

    def test_the_keyboard_alone_settles_everybody_in_every_task(self):
        page = self.show(two_task_class(), TWO_TASKS)
        page.click(".concern .student")
        page.click("#score")
        for name, score in (("Ann Lee", "2"), ("Bob Ray", "2,5"), ("Ann Lee", "8"),
                            ("Bob Ray", "0")):
            self.assertEqual(page.texts(OPEN), [name])
            page.type(score)
            page.press("Tab")
            page.type("Talked")
            page.press("Enter")
        self.assertEqual(page.texts(OPEN), [])
        self.assertEqual(page.texts("h2")[:2],
                         ["4 decisions not yet in the gradebooks", "Nobody needs attention"])
        self.assertEqual(page.texts("td:nth-child(4)"), ["10", "2.5", "15"])

    def test_those_who_were_skipped_come_round_again(self):
        page = self.show([one_attempt(key, "unsafe") for key in "abc"])
        page.click(NAMES, "b")
        page.enter("#score", "3")
        for name in "caca":
            page.click(".primary")
            self.assertEqual(page.texts(OPEN), [name])

    def test_what_is_typed_outlasts_a_reload_and_a_new_report_until_it_is_in_force(self):
        page = self.show([student("s1", grade(score=None))])
        page.click(NAMES)
        page.enter("#reason", "Half a thou")
        page.reload()
        self.assertEqual(page.values("form input"), ["", "Half a thou"])
        page.enter("#score", "4.50")
        for score, pending in ((3, 1), (4.5, 0), (2, 0)):
            self.show([student("s1", grade(score=score, override="Half a thou"))])
            self.assertEqual(len(page.texts(".drafts li")), pending)

    def test_another_report_has_its_own_decisions(self):
        page = self.show(small_class())
        page.click(NAMES)
        page.enter("#score", "1")
        page.open(shutil.copy(self.page, self.page.with_name("other.html")))
        self.assertEqual(page.texts("#decisions"), [])

    def test_a_score_that_batch_would_refuse_is_named_and_left_out(self):
        page = self.show([student("s1", grade(score=3, override="Ill")),
                          one_attempt("s2", "unsafe")])
        page.click(NAMES)
        for score, problem in (("45", "at most twice"), ("4/5", "such as"), ("-1", "such as"),
                               ("1,000", "such as"), ("1e0", "such as"), ("", "needs a score")):
            page.enter("#score", score)
            page.press("Enter")
            self.assertIn(problem, page.texts("form .problem")[0])
            self.assertEqual(page.texts(f"{OPEN}, .final"), ["s1", "3 / 5"])
        self.assertEqual(self.overrides(), ['"s1","aplusb","3","","Ill"'])
        page.click("form button", "Undo")
        self.assertEqual(page.values("form input"), ["3", "Ill"])
        page.click("form button", "Remove")
        self.assertEqual(self.overrides(), [])

    def test_a_decision_made_in_another_tab_is_in_this_ones_download(self):
        page = self.show([student("s1"), one_attempt("s2", "unsafe")])
        page.click(NAMES, "s1")
        page.enter("#score", "1")
        page.evaluate("{const [key] = Object.keys(localStorage).filter((each) =>"
                      "    each.includes(location.pathname));"
                      "localStorage[key.replace('\"s1\"', '\"s2\"')] = localStorage[key];"
                      "dispatchEvent(new Event('storage'))}")
        self.assertEqual([line[:4] for line in self.overrides()], ['"s1"', '"s2"'])

    def test_a_browser_that_keeps_nothing_says_so(self):
        page = self.show([student("s1")])
        page.evaluate("Storage.prototype.setItem = () => { throw Error('full') }")
        page.click(NAMES)
        page.enter("#score", "1")
        self.assertIn("will not keep", page.texts("form .problem")[0])
        self.assertEqual(self.overrides(), ['"s1","aplusb","1","",""'])
        page.evaluate("onbeforeunload = null")


class WithBatchTest(BatchTest):
    def test_a_folder_whose_name_says_nothing_takes_the_title_from_its_parent(self):
        self.put("GPU 2025/repo/ann.cl", RIGHT)
        self.batch("GPU 2025/repo")
        browser.open(self.out / "report/index.html")
        self.assertEqual(browser.texts("h1, title"), ["GPU 2025"] * 2)

    def test_batch_reads_the_download_and_keeps_what_was_in_force(self):
        for name, kernel in (("ann", RIGHT), ("bob", UNSAFE), ("cy", RIGHT), ("dee", RIGHT)):
            self.put(f"class/{name}.cl", kernel)
        self.put("roster.csv", "id\nann\nbob\ncy\ndee\n=1+1\n@Пётр\n")
        self.put_course({"deadline": "2024-10-27", "late_penalty": {"points": 1}},
                        roster="roster.csv")
        self.put("overrides.csv", "Student;Score;Handed in;Reason\n"
                 'ANN;3,1250;;"Ill; said ""flu"",\nin May"\ncy;;28.10.2024 9:00;\ndee;1;;Mistake\n')
        self.batch("class")
        before = self.gradebook()
        browser.open(self.out / "report/index.html")
        for name, score, reason in (("bob", "4,5", 'Said "sorry", twice; ok'), ("dee", "", ""),
                                    ("=1+1", "10", "Устно"), ("@Пётр", ".5", "")):
            browser.click(NAMES, name)
            browser.enter("#score", score)
            browser.enter("#reason", reason)
            browser.click(".sheet button", "Close")
        data = browser.download("#decisions .download", "", "overrides.csv")
        self.assertNotRegex(data.decode(), '(?m)^"?[=@]')
        self.put("overrides.csv", data)
        self.batch("class")
        self.assertEqual(self.scores(), {"ann": "3.12", "bob": "4.5", "cy": "4", "dee": "5",
                                         "'=1+1": "10", "'@Пётр": "0.5"})
        after = self.gradebook()
        self.assertEqual((after["ann"], after["cy"]), (before["ann"], before["cy"]))
        self.assertEqual(after["bob"]["aplusb override"], 'Said "sorry", twice; ok')
        browser.reload()
        self.assertEqual(browser.texts("#decisions") + browser.problems(), [])

    def test_a_manual_task_needs_attention_until_it_is_scored_here(self):
        self.put("class/ann.md", "Because of the cache.")
        self.put_course(tasks=[{"name": "theory", "manual": True, "points": 10}])
        self.batch("class", status=3)
        browser.open(self.out / "report/index.html")
        self.assertEqual(browser.texts("#attention h2"), ["1 student needs attention"])
        browser.click(NAMES, "ann")
        self.assertIn("Because of the cache.", browser.texts(".attempts")[0])
        browser.enter("#score", "8")
        browser.click(".sheet button", "Close")
        self.put("overrides.csv", browser.download("#decisions .download", "", "overrides.csv"))
        self.batch("class")
        self.assertEqual(self.gradebook()["ann"]["theory"], "8")
        browser.reload()
        self.assertEqual(browser.texts("#attention h2, #decisions") + browser.problems(),
                         ["Nobody needs attention"])

    def test_rows_that_wait_for_another_task_stay_in_the_download(self):
        self.put("class/ann.cl", RIGHT)
        self.put_course(tasks=[{"task": "aplusb"}, {"task": "sum"}])
        self.put("overrides.csv", "student,task,score,reason\nANN,Sum,2,Oral\n@new,sum,1,\n")
        self.batch("class", "--task", "aplusb")
        browser.open(self.out / "report/index.html")
        data = browser.download("nav button", "overrides", "overrides.csv")
        self.assertEqual(data.decode().splitlines()[1:],
                         ['"ann","sum","2","","Oral"', '"new","sum","1","",""'])


if __name__ == "__main__":
    unittest.main()
