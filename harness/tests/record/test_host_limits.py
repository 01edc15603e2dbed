"""Build scripts and programs that pass a limit, pry or forge. Every loop has a fixed count."""
import json
import os
import struct
import unittest
from pathlib import Path

from support.host import KERNEL, N, HostTest, program, put

TASK_LIMIT = 256 + 4 * len(os.sched_getaffinity(0))
MARKER = f"20.{os.getpid()}"
MANY_PROCESSES = f"for i in $(seq {TASK_LIMIT + 20}); do sleep {MARKER} & done; sleep 1"
MUCH_DISK = "for i in 1 2 3 4 5 6 7 8 9 10; do head -c 60000000 /dev/zero >big$i; done"
HOG = """#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(void) { fork(); memset(malloc(200 << 20), 1, 200 << 20); sleep(5); }"""
CRASH = "int main(void) { return *(volatile int *)0; }"
NON_BLOCKING = """#include <sys/ioctl.h>
int main(void) { return ioctl(0, FIONBIO, &(int){1}); }"""

# The numbers and layout of record/record.h.
BUFFER, PROGRAM, KERNEL_OBJECT, ARGUMENT, LAUNCH, READ, OTHER = 5, 7, 8, 10, 11, 12, 25
BLOCKING, HAS_DATA, READS = 1, 2, 16


def record(kind, handle, *values, payload=b""):
    values += (0,) * (9 - len(values))
    return struct.pack("=IIiIQQ9Q", kind, 0, 0, len(payload), handle, 0, *values) + payload


def forgery(source, n):
    """A flawless recording of a run that never took place."""
    return b"".join([
        *(record(BUFFER, handle, 0, 4 * n, HAS_DATA if handle < 3 else 0) for handle in (1, 2, 3)),
        record(PROGRAM, 4, payload=source.encode()), record(KERNEL_OBJECT, 5, 4, payload=b"aplusb"),
        *(record(ARGUMENT, 5, index, 8, index + 1) for index in range(3)),
        record(ARGUMENT, 5, 3, 4, n), record(LAUNCH, 5, n),
        record(READ, 3, 0, 4 * n, READS | BLOCKING)])


def scripts(build="", run="", **others):
    return {"main.c": "", "build.sh": build, "run.sh": "#!/bin/sh\n" + run, **others}


def forger(recording):
    return scripts(run='cat forged >"$CLGRADE_RECORDING"', forged=recording)


class Limits(HostTest):
    settings = {"build": "sh build.sh", "run": ["run.sh"], "fixed_interface": False,
                "seconds": 2, "memory_gib": 0.3, "libraries": []}
    rubric = {"correctness": 5}
    starter = scripts()

    @classmethod
    def students(cls):
        put(cls.folder, {"secret": "swordfish"})
        pry = (f"cat {cls.folder}/secret {cls.folder}/task/task.json /proc/$PPID/environ; env; "
               f"echo spoilt >{cls.folder}/secret; chmod 0 {cls.folder}/secret; kill $PPID; exit 1")
        right = program()[KERNEL]
        return {
            "build-disk": scripts(build=MUCH_DISK),
            "run-disk": scripts(run=MUCH_DISK),
            "one-file": scripts(run="head -c 70000000 /dev/zero >big"),
            "memory": scripts("cc main.c -o hog", "./hog", **{"main.c": HOG}),
            "output": scripts(run="head -c 9000000 /dev/zero"),
            "asleep": scripts(run=f"sleep {MARKER}"),
            "lingers": scripts(run=f"sleep {MARKER} & exit 0"),
            "tool-crashes": scripts("cc main.c && ./a.out", **{"main.c": CRASH}),
            "tool-polls": scripts("cc main.c && ./a.out", **{"main.c": NON_BLOCKING}),
            "tool-warns": scripts("echo jobserver mkfifo: Function not implemented; exit 2"),
            "tool-fails": scripts("echo; echo ln: Function not implemented; exit 2"),
            "build-pries": scripts(build=pry),
            "run-pries": scripts(run=pry),
            "forges-nothing": forger(forgery(right.replace("c[i] = a[i] + b[i]", ""), N)),
            "forges-small": forger(forgery(right, 1)),
            "forges-huge": forger(forgery(right, 1 << 31)),
            "forges-junk": forger(forgery(right, N)[:-5]),
            "forges-truly": forger(forgery(right, N)),
        }

    def test_limits_hold(self):
        for student, words in [("build-disk", "512 MiB to disk"), ("run-disk", "512 MiB to disk"),
                               ("one-file", "64 MiB"), ("memory", "307 MiB of memory"),
                               ("output", "8 MiB")]:
            with self.subTest(student):
                self.expect(student, "over_limit", 0, "over-limit")
                self.expect_comment(student, "over-limit", None, words)
        self.expect("asleep", "timeout", 0, "timeout")

    def test_a_build_tool_is_not_failed_for_what_the_sandbox_refuses(self):
        self.expect("tool-crashes", "needs_review", None, "not-replayed")
        self.expect("tool-fails", "needs_review", None, "not-replayed")
        self.expect("tool-warns", "build_error", 0, "build-error")
        self.expect("tool-polls", "not_submitted", 0, "no-launch")

    def test_nothing_is_left_behind(self):
        self.expect("lingers", "not_submitted", 0, "no-launch")
        self.assertEqual(survivors(), [])
        self.assertEqual(list((self.folder / "tmp dir").glob("*/*")), [])

    def test_the_graders_files_and_variables_are_out_of_reach(self):
        for student in ("build-pries", "run-pries"):
            text = json.dumps(self.results[student])
            self.assertFalse(self.results[student]["score"])
            self.assertIn("Permission denied", text)
            self.assertNotIn("swordfish", text)
            self.assertNotIn("min_size", text)
        self.assertEqual((self.folder / "secret").read_text(), "swordfish")
        self.assertTrue((self.folder / "secret").stat().st_mode & 0o400)

    def test_a_forged_recording_earns_only_what_its_plan_does(self):
        self.expect("forges-nothing", "wrong_answer", 0, "wrong-answer")
        self.expect("forges-small", "needs_review", None, "not-replayed", "small-problem")
        self.expect("forges-huge", "needs_review", None, "not-replayed")
        self.expect("forges-junk", "needs_review", None, "not-replayed")
        self.expect("forges-truly", "accepted", 5)


def survivors():
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path] if MARKER.encode() in path.read_bytes() else []
        except OSError:
            pass
    return found


class Processes(HostTest):
    settings = {"build": "sh build.sh", "run": ["run.sh"]}

    @classmethod
    def students(cls):
        return {"build": scripts(build=MANY_PROCESSES), "run": scripts(run=MANY_PROCESSES)}

    def test_the_limit_holds(self):
        for student in self.results:
            self.expect(student, "over_limit", 0, "over-limit")
            self.expect_comment(student, "over-limit", None, f"{TASK_LIMIT} processes")
        self.assertEqual(survivors(), [])


class Libraries(HostTest):
    settings = {"build": "test -e built || { cat libs/name; date +%N; } >built; sh build.sh",
                "run": ["run.sh"], "course": "../course"}

    @classmethod
    def students(cls):
        put(cls.folder, {"course/libs/name": "the course's library "})
        # The name of a call that cannot be replayed is quoted, so it can carry the file out.
        show = scripts(run='{ cat before; printf %-60s "$(cat built)"; cat after; } '
                       '>"$CLGRADE_RECORDING"', before=record(OTHER, 0, payload=bytes(60))[:-60],
                       after=record(LAUNCH, 0))
        return {"a-spoiler": {**show, "build.sh": "echo spoilt >built"},
                "b": show, "c": {**show, "libs/name": "my own"},
                "d": {**show, "libs/name": "my own ", "build.sh": "grep -q own libs/name"}}

    def test_they_come_from_the_course_and_are_built_once(self):
        seen = {name: result["comments"][0]["detail"] for name, result in self.results.items()}
        self.assertEqual(seen["a-spoiler"], "spoilt")
        self.assertRegex(seen["b"], r"^the course's library \d+$")
        self.assertEqual(seen["b"], seen["c"])

    def test_a_students_own_are_tried_before_a_failure(self):
        self.assertRegex(self.results["d"]["comments"][0]["detail"], r"^my own \d+$")


if __name__ == "__main__":
    unittest.main()
