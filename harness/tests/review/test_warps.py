"""The simulated counts against values worked out on paper, and what the review makes of them."""
import unittest

from support.batch import RIGHT, UNSAFE
from support.checking import StudentTest

PRELUDE = """#define G get_global_id(0)
#define X get_local_id(0)
#define Y get_local_id(1)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define TURN(n, pad) __local int t[n][n + pad]; t[Y][X] = 1; SYNC; int v = t[X][Y];
#define TREE(test, at, step) __local int t[64]; t[X] = 1; \\
    for (int s = 1; s < 64; s *= 2) { SYNC; if (test) t[at] += t[at + step]; }
int chore(int x) { for (int i = 0; i < 8; i++) x = x * x + 1; return x; }
int mix(uint x) { x *= 2654435761u; x ^= x >> 15; x *= 2246822519u; return x >> 20; }
"""

# name: (group, body, rule, cost, needed, commented). Each runs as one group; 64 is two warps.
PROBES = {
    "stride_1": ("64", "p[G] = 1;", "uncoalesced", 2 * 4, 2 * 4, False),
    "stride_2": ("64", "p[2 * G] = 1;", "uncoalesced", 2 * 8, 2 * 4, True),
    "stride_32": ("64", "p[32 * G] = 1;", "uncoalesced", 2 * 32, 2 * 4, True),
    "broadcast": ("64", "int v = p[7];", "uncoalesced", 2 * 1, 2 * 1, False),
    "unaligned": ("64", "p[G + 1] = 1;", "uncoalesced", 2 * 5, 2 * 5, False),
    "backwards": ("64", "p[63 - G] = 1;", "uncoalesced", 2 * 4, 2 * 4, False),
    "vectors": ("64", "vstore4((int4)1, G, p);", "uncoalesced", 2 * 16, 2 * 16, False),
    "two_rows": ("16, 2", "int v = p[Y * 99];", "uncoalesced", 2, 2, False),
    "takes_turns": ("32", "for (int i = 0; i < 2; i++) if (G / 16 == i) p[i * 512 + G] = 1;",
                    "uncoalesced", 2 + 2, 2 + 2, False),
    "tile_unpadded": ("32, 32", "TURN(32, 0)", "bank-conflict", 32 * (1 + 32), 32 * 2, True),
    "tile_padded": ("32, 32", "TURN(32, 1)", "bank-conflict", 32 * 2, 32 * 2, False),
    "small_unpadded": ("16, 16", "TURN(16, 0)", "bank-conflict", 8 * (1 + 8), 8 * 2, True),
    "small_padded": ("16, 16", "TURN(16, 1)", "bank-conflict", 8 * (2 + 2), 8 * 2, False),
    "bank_stride_2": ("64", "__local int t[128]; t[2 * X] = 1;", "bank-conflict", 4, 2, True),
    "bank_broadcast": ("64", "__local int t[1]; if (!X) *t = 1; SYNC; int v = *t;",
                       "bank-conflict", 1 + 2, 1 + 2, False),
    "one_counter": ("64", "atomic_inc(p);", "atomic-contention", 2 * 32, 2, True),
    "own_counters": ("64", "atomic_inc(p + G);", "atomic-contention", 2, 2, False),
    "one_for_group": ("64", "if (!X) atomic_inc(p);", "atomic-contention", 1, 1, False),
    "odd_even": ("64", "p[G] = G % 2 ? chore(G) : chore(-G);", "divergence", None, None, True),
    "half_warps": ("64", "p[G] = G / 16 % 2 ? chore(G) : chore(-G);", "divergence", None, None,
                   True),
    "odd_only": ("64", "if (G % 2) p[G] = chore(G);", "divergence", None, None, True),
    "tree_modulo": ("64", "TREE(X % (2 * s) == 0, X, s)", "divergence", None, None, True),
    "tree_halves": ("64", "TREE(X < 32 / s, X, 32 / s)", "divergence", None, None, False),
    "whole_warps": ("64", "p[G] = G / 32 ? chore(G) : chore(-G);", "divergence", None, None, False),
    "guard": ("32", "if (G >= 5) return; p[G] = chore(G);", "divergence", None, None, False),
    "edge": ("16, 4", "if (X < 9) p[Y * 9 + X] = chore(G);", "divergence", None, None, False),
    "uneven_loop": ("64", "for (int i = 0; i < G % 4; i++) chore(i);", "divergence", None, None,
                    False),
    "by_chance": ("64", "int v = p[mix(G) % 2048]; v = mix(G) % 2 ? chore(1) : chore(2);",
                  "divergence", None, None, False),
}

LAUNCH = """#include "clgrade_plan.h"
void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    const uint64_t n = shape->size[0];
    clg_launch(plan, "aplusb", CLG_RANGE(n), CLG_RANGE(128), clg_buffer(plan, "a"),
               clg_buffer(plan, "b"), clg_buffer(plan, "c"), clg_integer("n", n));
    if (n != 1)
        return;
    const clg_argument p = clg_scratch(plan, 8192 + 4 * n);
    clg_fill(plan, p, 0, 8192 + 4 * n, 0);
    %s
}
"""

STRIDED = RIGHT.replace("    if (i", "    i = i < n / 4 * 4 ? i % (n / 4) * 4 + i / (n / 4) : i;\n"
                        "    if (i")


class WarpTest(StudentTest):
    def test_counts_and_comments_of_each_probe(self):
        text = PRELUDE + RIGHT
        lines, launches = {}, []
        for name, (group, body, *_) in PROBES.items():
            text += f"__kernel void {name}(__global int *p) {{ {body} }}\n"
            lines[name] = text.count("\n")
            launches.append(f'clg_launch(plan, "{name}", CLG_RANGE({group}), '
                            f'CLG_RANGE({group}), p);')
        self.put("launch.c", LAUNCH % "\n".join(launches))
        result = self.check(text)
        self.assertEqual(result["verdict"], "accepted", result["comments"])
        kernels = {kernel["name"]: kernel["simulated"] for kernel in result["kernels"]}
        for name, (_, _, rule, cost, needed, commented) in PROBES.items():
            with self.subTest(name):
                if cost:
                    self.assertEqual(kernels[name]["totals"][rule],
                                     {"cost": cost, "needed": needed})
                rules = [comment["rule"] for comment in result["comments"]
                         if comment["line"] == lines[name] and comment["rule"] != "build-warning"]
                self.assertEqual(rules, [rule] if commented else [])
        pictures = {comment["line"]: comment.get("detail") for comment in result["comments"]}
        self.assertIn("[#.#.#.#.] [#.#.#.#.]", pictures[lines["stride_2"]])
        self.assertIn("per bank  32 . . .", pictures[lines["tile_unpadded"]])
        self.assertIn("#.#.#.#.#.#.#.#.#.#.#.#.#.#.#.#.", pictures[lines["odd_even"]])
        self.assertIn("turn       1   2   3", pictures[lines["one_counter"]])

    def test_scratch_is_set_by_fills_copies_and_kernels_at_every_size(self):
        self.put("launch.c", LAUNCH.replace("    if (n != 1)\n        return;\n", "") % """
            const clg_argument q = clg_scratch(plan, 4 * n);
            clg_copy(plan, p, 4096, p, 0, 4);
            clg_launch(plan, "pass_on", CLG_RANGE(n), CLG_RANGE(1), p, q);
            clg_launch(plan, "pass_on", CLG_RANGE(n), CLG_RANGE(1), q, p);""")
        pass_on = "__kernel void pass_on(__global int *p, __global int *q) { if (p[G]) q[G] = 1;"
        self.assertEqual(self.check(PRELUDE + RIGHT + pass_on + " else q[G] = 2; }")["verdict"],
                         "accepted")
        self.assertEqual(self.check(PRELUDE + RIGHT + pass_on + " }")["verdict"], "unsafe")

    def test_a_clean_kernel_gets_no_comment(self):
        self.assertEqual(self.check(RIGHT)["comments"], [])

    def test_an_index_that_scatters_only_at_the_timed_size_is_found_in_its_include(self):
        self.put("body.h", "\n\n" + STRIDED.replace("4", "4096"))
        comments = self.check('#line 50\n#include "body.h"\n')["comments"]
        self.assertEqual([(c["rule"], c["path"], c["line"]) for c in comments],
                         [("uncoalesced", "body.h", 9), ("next-step", "body.h", 9)])
        self.assertIn("moves 32 sectors of 32 bytes where 4", comments[0]["message"])

    def test_rubric_bounds(self):
        at_most = {"rule": "uncoalesced", "max_ratio": 1.5, "points": 2}
        in_all = {"rule": "uncoalesced", "max_count": 9, "points": 2}
        at_least = {"rule": "uncoalesced", "kernel": "aplusb", "min_ratio": 2, "points": 2}
        for check, kernel, verdict, score, severities in [
            (at_most, RIGHT, "accepted", 6, []),
            (at_most, STRIDED, "too_slow", 4, ["error", "note"]),
            (at_most, UNSAFE, "unsafe", 5, ["error"]),
            (at_most, RIGHT.replace("+", "-"), "wrong_answer", 0, ["error"]),
            ({**at_most, "kernel": "other"}, RIGHT, "too_slow", 4, ["error"]),
            (at_least, STRIDED, "accepted", 6, []),
            (at_least, RIGHT, "too_slow", 4, ["error"]),
            (in_all, RIGHT, "too_slow", 4, ["error"]),
            (in_all, STRIDED, "too_slow", 4, ["error", "note"]),
            ({"rule": "uncoalesced", "exempt": True}, STRIDED, "accepted", 4, []),
            ({"rule": "divergence", "exempt": True}, STRIDED, "accepted", 4, ["warning", "note"]),
        ]:
            with self.subTest(check=check, kernel=kernel):
                self.put_task(warps=[check])
                result = self.check(kernel)
                self.assertEqual((result["verdict"], result["score"]), (verdict, score))
                self.assertEqual(sum(c["max_score"] for c in result["checks"]), result["max_score"])
                self.assertEqual([c["severity"] for c in result["comments"]], severities)

    def test_a_fixed_grid_has_its_atomics_counted_as_at_the_timed_size(self):
        """At 100,000 elements, 1,024 work-items are 8 for the 781 simulated ones."""
        self.put_task(warps=[{"rule": "atomic-contention", "max_count": 20, "points": 1}])
        self.put("launch.c", LAUNCH.replace("n != 1", "0") % """
            clg_launch(plan, "count", CLG_RANGE(n < 1024 ? n : 1024), CLG_RANGE(32), p,
                       clg_integer("n", n));""")
        each = "for (uint i = G; i < n; i += 1024)"
        for body, verdict in [
            (f"int s = 0; {each} s++; atomic_add(p, s);", "accepted"),
            (f"int s = 0; {each} s++; if (s) add(p, s);", "accepted"),
            (f"{each} atomic_inc(p);", "too_slow"),
            (f"{each} add(p, 1);", "too_slow"),
            ("uint i = G; do atomic_inc(p); while ((i += 1024) < n);", "too_slow"),
        ]:
            with self.subTest(body):
                result = self.check(
                    PRELUDE + RIGHT + "void add(__global int *p, int s) { atomic_add(p, s); }\n"
                    f"__kernel void count(__global int *p, uint n) {{ {body} }}")
                self.assertEqual(result["verdict"], verdict, result["comments"])

    def test_a_bad_rubric_names_its_fault(self):
        self.put("k.cl", RIGHT)
        for check, cause in [
            ({"rule": "speed", "exempt": True}, '"rule" must be'),
            ({"rule": "divergence", "points": 1}, "give one of"),
            ({"rule": "divergence", "max_ratio": 2}, '"points" must be'),
            ({"rule": "divergence", "max_ratio": 0.5, "points": 1}, "at least 1"),
            ({"rule": "divergence", "exempt": True, "kernal": "x"}, "kernal"),
            ("divergence", "object"),
        ]:
            self.put_task(warps=[check])
            run = self.clgrade("check", "k.cl")
            self.assertEqual(run.returncode, 2)
            self.assertIn(cause, run.stderr)
            self.assertIn('entry 1 of "warps"', run.stderr)


if __name__ == "__main__":
    unittest.main()
