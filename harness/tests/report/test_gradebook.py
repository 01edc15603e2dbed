"""The three gradebooks, read back with Python's own CSV reader."""
import random
import unittest

from support.classes import ViewsTest, attempt, grade, student

BOOKS = ("gradebook.csv", "gradebook-canvas.csv", "gradebook-moodle.csv")
TASKS = [{"name": "aplusb", "points": 5}, {"name": "sum", "points": 7.5, "title": "Lab 2, sum"}]


class GradebookTest(ViewsTest):
    def write_three(self):
        late = attempt("pr-7", "unsafe", days_late=2, penalty=1)
        self.write([
            student("s1", grade(attempt("pr-1", "build_error"), late, counted=1, score=3),
                    grade(attempt("pr-9", lateness_unknown=True), score=7.5),
                    name="Студент Первый", group="A", email="s1@example.org", login="one",
                    lms_id="11", sis_id="007"),
            student("s2", grade(attempt("pr-2", "grader_error")), grade(), email="s2@example.org"),
            student("s3", grade(late, score=4.5, override="Ill, with a note"), grade()),
        ], TASKS)

    def test_the_spreadsheet_explains_every_score(self):
        self.write_three()
        self.assertTrue((self.folder / BOOKS[0]).read_bytes().startswith(b"\xef\xbb\xbfid,"))
        header, *rows = self.table(BOOKS[0])
        self.assertEqual(header[:13], [
            "id", "name", "group", "email", "github", "aplusb", "sum", "total", "aplusb verdict",
            "aplusb submission", "aplusb days late", "aplusb penalty", "aplusb override"])
        self.assertEqual(["|".join(row) for row in rows], [
            "s1|Студент Первый|A|s1@example.org|one|3|7.5|10.5|unsafe|pr-7|2|1||"
            "accepted|pr-9|unknown||",
            "s2|||s2@example.org|||0||grader_error|pr-2||||not_submitted||||",
            "s3|||||4.5|0|4.5|unsafe|pr-7|2||Ill, with a note|not_submitted||||"])

    def test_canvas_gets_its_own_columns(self):
        self.write_three()
        self.assertEqual(self.table(BOOKS[1]), [
            ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "aplusb", "Lab 2, sum"],
            ["Points Possible", "", "", "", "", "5", "7.5"],
            ["Студент Первый", "11", "007", "s1@example.org", "A", "3", "7.5"],
            ["s3", "", "", "", "", "4.5", "0"]])

    def test_no_name_can_set_the_points_in_canvas(self):
        self.write([student("s1", name="Points Possible"), student("x Points\tPossible")])
        self.assertEqual((self.folder / BOOKS[1]).read_text().count("Points Possible"), 1)

    def test_moodle_never_gets_a_blank_key(self):
        self.write_three()
        self.assertEqual(self.table(BOOKS[2]), [
            ["Email address", "Full name", "aplusb", "Lab 2, sum"],
            ["s1@example.org", "Студент Первый", "3", "7.5"]])
        self.assertEqual(self.overview()["notices"][0],
                         'gradebook-moodle.csv leaves out those with no "Email address": s3')

    def test_no_import_file_has_an_empty_score_and_every_score_is_in_one(self):
        self.write_three()
        self.assertIn("only some of their scores: 1", self.overview()["notices"][1])
        self.assertEqual({task: [(row[0], row[5]) for row in self.table(
            f"gradebook-canvas-{task}.csv")[1:]] for task in ("aplusb", "sum")}, {
            "aplusb": [("Points Possible", "5"), ("Студент Первый", "3"), ("s3", "4.5")],
            "sum": [("Points Possible", "7.5"), ("Студент Первый", "7.5"), ("s2", "0"),
                    ("s3", "0")]})
        self.assertEqual([row[2:] for row in self.table("gradebook-moodle-sum.csv")],
                         [["Lab 2, sum"], ["7.5"], ["0"]])
        self.write([student("s1", grade(attempt("pr-2", "grader_error")), grade())], TASKS)
        self.assertEqual(self.table(BOOKS[2]),
                         [["Username", "Full name", "Lab 2, sum"], ["s1", "", "0"]])

    def test_moodle_matches_by_what_most_students_have(self):
        self.write([student("a", sis_id="1", email="a@example.org"), student("b", sis_id="2"),
                    student("c", sis_id="0"), student("d", sis_id=" ")])
        self.assertEqual([row[0] for row in self.table(BOOKS[2])], ["ID number", "1", "2"])
        self.write([student("a"), student("b")])
        self.assertEqual([row[0] for row in self.table(BOOKS[2])], ["Username", "a", "b"])

    def test_every_output_shows_the_same_partial_score(self):
        scores = {10 / 3: "3.33", 2.675: "2.67", 4.999: "5", 0.125: "0.12"}
        self.write([student(f"s{i}", *[grade(attempt("pr-1"), score=score)] * 2)
                    for i, score in enumerate(scores)], TASKS)
        shown = list(scores.values())
        for book, column in zip(BOOKS, (5, 5, 2)):
            self.assertEqual([row[column] for row in self.table(book)[-4:]], shown)
        self.assertEqual([row[7] for row in self.table(BOOKS[0])[1:]],
                         ["6.66", "5.34", "10", "0.24"])
        self.assertEqual([str(each["grades"][0]["score"]) for each in self.overview()["students"]],
                         shown)

    def test_no_cell_is_a_formula_with_either_separator(self):
        pieces = ["=", "+", "-", "@", "＝", ";", ",", '"', " ", "\t", "\r", "\n", "\xa0", "A1", "я"]
        rng = random.Random(1)
        texts = ["".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(2000)]
        self.write([student("s" + text, grade(attempt(text), override=text), name=text, group=text,
                            email=text + "x", login=text, lms_id=text) for text in texts],
                   [{"name": "=1+1", "points": 5}])
        for book, headers in zip(BOOKS, (1, 2, 1)):
            rows = self.table(book)
            self.assertEqual(len(rows), headers + len(texts))
            self.assertEqual(len({len(row) for row in rows}), 1)
            for row in rows + self.table(book, delimiter=";"):
                for cell in row:
                    self.assertNotIn(cell.lstrip()[:1], list("=+-@＝"), row)

    def test_ordinary_punctuation_is_kept(self):
        names = ['Last-Name, "First"', "a=b; c+d", "O'Name", "<b>x</b>"]
        self.write([student(f"s{i}", name=name) for i, name in enumerate(names)])
        self.assertEqual([row[1] for row in self.table(BOOKS[0])[1:]], names)

    def test_unchanged_views_are_not_written_again(self):
        paths = [self.folder / book for book in BOOKS] + [self.page]
        self.write_three()
        before = [path.stat().st_ino for path in paths]
        self.write_three()
        self.assertEqual([path.stat().st_ino for path in paths], before)
        self.write([student("s1")])
        self.assertEqual(len(self.table(BOOKS[0])), 2)


if __name__ == "__main__":
    unittest.main()
