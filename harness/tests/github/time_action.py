"""Times the Action's steps on the GitHub stand-in, for harness/bench/action."""
import shutil
from statistics import median

from test_workflows import KERNEL, OFF_BY_ONE, WorkflowCase

RUNS = 3


def row(label, jobs, step):
    print(f"| The Action: {label} | {median(job.seconds[step] for job in jobs):.2f} | |")


def main():
    case = WorkflowCase()
    case.setUp()
    case.runner.build, case.runner.skips_waits = case.hub.folder / "build", False
    course = case.hub.create("school/course")
    course.commit("main", case.init())
    course.commit("task01", {KERNEL: "// Starter\n"}, "main")

    def sweep(**more):
        return case.run_workflow(course, "clgrade.yml", "schedule", **more)

    def review(student):
        # A runner keeps nothing of clgrade's own cache.
        shutil.rmtree(case.hub.environment()["XDG_CACHE_HOME"], ignore_errors=True)
        course.open_pull(student, "task01", course.commit(None, {KERNEL: OFF_BY_ONE}, "task01"))
        return sweep()

    first = sweep(jobs=["grade"])["grade"]
    idle = [sweep(jobs=["grade"])["grade"] for _ in range(RUNS)]
    reviews = [review(f"student{number}") for number in range(RUNS)]
    row("build, once for each version", [first], "Build clgrade")
    row("prepare", idle, "Name the build")
    row("find nothing waiting", idle, "Run clgrade")
    row("fetch and grade a pull request", [run["grade"] for run in reviews], "Run clgrade")
    row("publish its review", [run["publish"] for run in reviews], "Run clgrade")
    case.doCleanups()


if __name__ == "__main__":
    main()
