"""A task's "element" and "range", and references named with "builtin:"."""
import json
import unittest

from support.checking import CHECKOUT, StudentTest


def plain(reference):
    return (CHECKOUT / "reference" / reference / "plain.cl").read_text()


class FormsTest(StudentTest):
    def put_form(self, reference, **form):
        self.put("task/task.json", json.dumps({
            "format": 1, "name": "form", "paths": ["k.cl"], "reference": "builtin:" + reference,
            "rubric": {"correctness": 1, "min_vs_plain": 0}, **form}))

    def command(self, *arguments):
        return super().command(*arguments)[:-2]

    def verdict(self, kernel, *arguments):
        self.put("k.cl", kernel)
        run = self.clgrade("run", "k.cl", "--json", *(arguments or ("--size", "700")))
        self.assertTrue(run.stdout, run.stderr)
        return json.loads(run.stdout)["verdict"]

    def test_each_form_tells_right_from_wrong(self):
        lost = ("i < n ?", "i < n && i != 300 ?")
        lost_entry = ("i = row_starts[row];", "i = row_starts[row] + (row == 0);")
        for reference, form, mistake in [
                ("sum", {"element": "float"}, lost),
                ("sum", {"element": "int", "range": [-9, -1]}, lost),
                ("prefix-sum", {"element": "float", "range": [0, 1000]}, lost),
                ("sort", {"element": "int"}, ("CLG_ELEMENT ", "uint ")),
                ("sort", {"element": "float", "range": [-1000, 1000]},
                 ("from[middle] < key", "as_int(from[middle]) < as_int(key)")),
                ("spmv", {"element": "uint"}, lost_entry)]:
            with self.subTest(reference=reference, **form):
                self.put_form(reference, **form)
                size = ("--size", "9x50x200") if reference == "spmv" else ()
                self.assertEqual(self.verdict(plain(reference), *size), "accepted")
                wrong = plain(reference).replace(*mistake).replace("#define uint uint", "")
                self.assertIn(self.verdict(wrong, *size), ("wrong_answer", "unsafe"))

    def test_a_range_lets_a_signed_sort_pass(self):
        self.put_form("sort", range=[0, 2**31 - 1])
        self.assertEqual(self.verdict("#define CLG_ELEMENT int\n" + plain("sort")), "accepted")

    def test_a_float_sort_refuses_negative_zero(self):
        self.put_form("sort", element="float")
        self.put("k.cl", plain("sort"))
        self.put("in.txt", "1 -0.0 2\n")
        self.assertIn("negative zero", self.clgrade("run", "k.cl", "--input", "in.txt").stderr)

    def test_bad_settings_are_named(self):
        self.put("k.cl", plain("sum"))
        for reference, form, message in [
                ("sum", {"element": "double"}, '"element" must be'),
                ("sum", {"range": []}, "two numbers"),
                ("sum", {"range": [1, "2"]}, "two numbers"),
                ("sum", {"range": [5, 4]}, "the first below the second"),
                ("sum", {"range": [-1, 4]}, "between 0 and 4294967295"),
                ("sum", {"element": "int", "range": [0, 2**31]}, "and 2147483647"),
                ("sum", {"element": "int", "range": [0, 0.5]}, "whole numbers"),
                ("sum", {"element": "float", "range": [1, 1 + 1e-9]}, "too narrow"),
                ("aplusb", {"element": "int"}, 'takes no "element"'),
                ("../tasks", {}, "the built-in ones are aplusb")]:
            with self.subTest(reference=reference, **form):
                self.put_form(reference, **form)
                run = self.clgrade("check", "k.cl")
                self.assertEqual(run.returncode, 2, run.stdout)
                self.assertIn(message, run.stderr)


if __name__ == "__main__":
    unittest.main()
