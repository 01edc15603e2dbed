"""What a review says, beyond the verdict, about code that builds."""
import unittest

from support.batch import RIGHT
from support.checking import CHECKOUT, StudentTest

UNSET = RIGHT.replace("    if (i", "    __local float t[128];\n    if (i").replace(
    "b[i];", "b[i] + (t[get_local_id(0)] == 1234.5f ? 1 : -0.0f);")


class AdviceTest(StudentTest):
    def comment(self, result, rule):
        found = [comment for comment in result["comments"] if comment["rule"] == rule]
        self.assertEqual(len(found), 1, result["comments"])
        return found[0]

    def test_a_safety_check_that_could_not_run_is_named(self):
        crashing = self.check((CHECKOUT / "kernels/aplusb/joined-halves.cl").read_text())
        self.assertEqual(crashing["verdict"], "accepted")
        self.assertIn("Uninitialised values were not looked for", crashing["review"])
        doubted = self.comment(self.check(UNSET + "typedef float16 wide;"), "partly-simulated")
        self.assertIn("suspected one on this line", doubted["message"])
        self.assertIn("1234.5f", doubted["excerpt"])

    def test_a_vector_in_a_comment_turns_no_check_off(self):
        self.comment(self.check(UNSET + "// TODO: try float16."), "uninitialised")


if __name__ == "__main__":
    unittest.main()
