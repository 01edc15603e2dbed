"""Each beginner's mistake, through the real compiler, gets its hint on its line."""
import json
import unittest

from support.batch import RIGHT
from support.checking import StudentTest

CONFLICT = "<<<<<<< HEAD\n    if (i < n)\n=======\n    if (n > i)\n>>>>>>> main"
INDEX = "    size_t i"

# What is replaced, by what, the line of the comment, and a part of its hint.
MISTAKES = [
    ("c[i] =", "с[i] =", 6, "`с` in `с` is Cyrillic (U+0441)"),
    ("float *c,", "float *с,", 6, "Cyrillic (U+0441)"),
    ("get_global_id", "get_glоbal_id", 4, "`о` in `get_glоbal_id`"),
    ("a[i] +", "a[i] −", 6, "U+2212"),
    ("__global float *c", "float *c", 1, "write `__global` before it"),
    (INDEX, "    const float *p = a; size_t i", 4, "points to private memory"),
    ("uint n", "__global uint n", 2, "for pointers only"),
    ("__global float *c", "__global const float *c", 6, "the output must not"),
    ("    if (i < n)", CONFLICT, 5, "merge was left unfinished"),
    ("uint n", "...", 1, "placeholder"),
    ("__kernel void", "__kernel float", 1, "returns nothing"),
    ("get_global_id(0)", "threadIdx.x", 4, "write `get_local_id(0)`"),
    ("i < n", "i < std::max(n, 0u)", 5, "not C++"),
    ("i < n", "i < min(i + 1, n)", 5, "must have one type"),
    ("i < n", "i < TILE_SIZE", 5, "`-D`"),
    (INDEX, "    __local float t[n]; size_t i", 4, "known at compile time"),
    ("c[i] = a[i] + b[i]", "atomic_add(&c[i], a[i])", 6, "no atomic addition of floats"),
    ("get_global_id", "get_local_id", 4, "starts again from 0"),
    ("get_global_id", "get_group_id", 4, "same for a whole work-group"),
    ("get_global_id(0)", "get_global_id(1)", 4, "counted from 0"),
    ("get_global_id", "get_global_size", 4, "number of work-items"),
    ("get_global_id(0)", "get_global_id()", 4, "Name the dimension"),
    ("c[i] =", "c[i][0] =", 6, "one dimension"),
    ("c[i] =", "c[i] +=", 6, "`c` starts as garbage"),
    ("a[i] + b[i];", "f(a[i], b[i]); } float f(float x, float y) { return x + y;", 6, "move it up"),
    ("__kernel", "#include <math.h>\n__kernel", 1, "`math.h` is for host programs"),
    ("uint n", "uint n, __local float *t", 1, "`clg_local`"),
]


class HintTest(StudentTest):
    def test_mistakes(self):
        for number, (old, new, _, _) in enumerate(MISTAKES):
            self.put(f"class/{number}.cl", RIGHT.replace(old, new))
        self.put("class/cp1251.cl", RIGHT.replace("c[i] =", "с[i] =").encode("cp1251"))
        self.put("class/comment.cl", RIGHT.replace("b[i];", "b[i] // сумма"))
        run = self.clgrade("batch", "class", "--out", "out")
        self.assertIn(run.returncode, (0, 3), run.stderr)
        comments = {path.stem: json.loads(path.read_text())["comments"][0]
                    for path in self.folder.glob("out/results/sums/*.json")}
        for number, (_, new, line, hint) in enumerate(MISTAKES):
            with self.subTest(new):
                self.assertIn(hint, comments[str(number)]["message"])
                self.assertNotIn("_cl_", comments[str(number)]["message"])
                # POCL 5 compiles a pointer with no qualifier, and only the simulator objects.
                if "*p" not in new or comments[str(number)]["rule"] != "not-simulated":
                    self.assertEqual(comments[str(number)]["line"], line)
        self.assertIn(". This line has a letter that is not Latin", comments["cp1251"]["message"])
        self.assertTrue(comments["comment"]["message"].endswith("after expression"))


if __name__ == "__main__":
    unittest.main()
