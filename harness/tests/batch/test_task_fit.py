"""A task that does not fit the course costs nobody marks, and the task's branch is found."""
import unittest

from support.batch import BROKEN, PATH, RIGHT, STARTER, UNSAFE, BatchTest

RENAMED = RIGHT.replace("aplusb", "add")
MISFITS = {
    "have other names": RENAMED,
    "takes other arguments": RIGHT.replace("uint n", "uint n, uint step"),
    "other arguments": RIGHT.replace("float", "uint"),
    "needs -D options": RIGHT.replace("i < n", "i < n * STEP"),
}


class FitTest(BatchTest):
    def grade(self, source, *arguments, status=0):
        """Into a new folder each time."""
        self.out = self.folder / f"out{len(list(self.folder.glob('out*')))}"
        self.output = self.batch(source, f"--out={self.out}", *arguments, status=status)
        return list(self.scores().values())

    def folder_of(self, *kernels):
        name = f"class{len(list(self.folder.glob('class*')))}"
        for number, kernel in enumerate(kernels):
            self.put(f"{name}/s{number}.cl", kernel)
        return name

    def course_with(self, branches, *pulls):
        course = self.hub.create(f"school/course{len(list(self.folder.glob('out*')))}")
        course.commit("main", {"README.md": "A course"})
        for name, files in branches.items():
            course.commit(name, files, "main")
        for base, files in pulls:
            course.open_pull("ann", base, course.commit(None, files, base))
        return course

    def test_the_class_shows_a_misfit(self):
        self.put("roster.csv", "id\ns0\ns1\ns2\ns3\nabsent\n")
        for words, kernel in MISFITS.items():
            scores = self.grade(self.folder_of(kernel, kernel, kernel, RIGHT),
                                "--roster=roster.csv", status=3)
            self.assertEqual(scores, ["", "", "", "5", ""])
            self.assertIn(words, self.output)

    def test_slips_are_not_a_misfit(self):
        self.assertEqual(self.grade(self.folder_of(*MISFITS.values(), RIGHT, UNSAFE)),
                         ["0", "0", "0", "0", "5", "4"])
        self.assertEqual(self.grade(self.folder_of(BROKEN, BROKEN, STARTER)), ["0"] * 3)
        self.assertEqual(self.grade(self.folder_of(RENAMED)), ["0"])

    def test_another_assignments_folder(self):
        other = RIGHT.replace("aplusb", "sum")
        self.assertEqual(self.grade(self.folder_of(other), status=3), [""])
        for student in ("ann", "bob"):
            self.put(f"homework/{student}/src/cl/sum.cl", other)
            self.put(f"homework/{student}/{PATH}", STARTER)
        self.assertEqual(self.grade("homework", status=3), ["", ""])

    def test_the_starter_decides_for_one_pull_request(self):
        sum_work = {"src/cl/sum.cl": RIGHT.replace("aplusb", "sum")}
        for starter, work, score in (
                ({PATH: STARTER}, {PATH: RENAMED}, ""),
                ({PATH: "__kernel void add() {}"}, {PATH: RENAMED}, ""),
                ({"src/cl/sum.cl": STARTER}, sum_work, ""),
                ({PATH: RIGHT, "src/cl/sum.cl": STARTER}, sum_work, ""),
                ({PATH: "__kernel void aplusb(...) {}"}, {PATH: RENAMED}, "0"),
                ({PATH: STARTER}, {PATH: BROKEN}, "0"),
                ({PATH: STARTER}, sum_work, "0")):
            course = self.course_with({"task": starter}, ("task", work))
            self.assertEqual(self.grade(course.folder, "--branch=task", "--pr=1",
                                        status=0 if score else 3), [score], (starter, work))

    def test_one_pull_request_goes_by_the_whole_class_if_it_was_graded(self):
        course = self.course_with({"task": {PATH: STARTER}}, ("task", {PATH: RENAMED}),
                                  ("task", {PATH: RIGHT}))
        for arguments in ([], ["--pr=1"]):
            self.batch(course.folder, *arguments)
            self.assertEqual(self.scores(), {"pr-1": "0", "pr-2": "5"})

    def test_the_branch_with_the_answers_is_the_tasks(self):
        branches = {name: {PATH: STARTER, "README.md": name} for name in ("a-old", "task")}
        pulls = [(base, {PATH: f"{RIGHT}// {number}\n"})
                 for number, base in enumerate(("a-old", "task", "task", "task"))]
        course = self.course_with(branches, *pulls)
        self.grade(course.folder)
        self.assertEqual(sorted(self.scores()), ["pr-2", "pr-3", "pr-4"])
        self.assertIn("skipped: pr-1 (a-old)", self.output)
        self.assertEqual(self.grade(course.folder, "--pr=3"), ["5"])
        course.open_pull("bob", "a-old", course.commit(None, {PATH: UNSAFE}, "a-old"))
        self.assertRegex(self.batch(course.folder, status=2),
                         r"task \(3\) and a-old \(2\).*--branch")

    def test_a_side_branch_does_not_take_the_tasks_pull_requests(self):
        course = self.course_with({"task": {PATH: STARTER}}, ("task", {PATH: RIGHT}),
                                  ("task", {"README.md": "Soon"}))
        course.commit("side", {"ci.yml": ""}, "task")
        for number in range(2):
            course.commit("task", {"README.md": f"Correction {number}"}, "task")
        course.open_pull("bob", "task", course.commit(None, {PATH: UNSAFE}, "task"))
        course.open_pull("cy", "side", course.commit(None, {"ci.yml": "x"}, "side"))
        for arguments in ([], ["--branch=task"]):
            self.grade(course.folder, *arguments)
            self.assertEqual(self.scores(), {"pr-1": "5", "pr-2": "0", "pr-3": "4"})

    def test_an_earlier_task_keeps_its_pull_requests(self):
        course = self.course_with({"first": {PATH: STARTER}}, ("first", {PATH: UNSAFE}))
        course.commit("second", {"src/cl/sum.cl": STARTER}, "first")
        course.open_pull("bob", "second", course.commit(None, {PATH: RIGHT}, "second"))
        self.grade(course.folder, "--branch=second")
        self.assertEqual(self.scores(), {"pr-2": "5"})


if __name__ == "__main__":
    unittest.main()
