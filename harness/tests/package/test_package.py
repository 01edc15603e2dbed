"""make install, the .deb, the manual page and bash completion."""
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from support.checking import CHECKOUT, SMALL

CLGRADE = Path(os.environ["CLGRADE"])
BUILD = CLGRADE.parent


def output(*command, **options):
    return subprocess.check_output([*map(str, command)], encoding="utf-8", **options)


def options_by_command():
    commands = re.findall(r"^  (\w+)", output(CLGRADE, "--help"), re.M)
    return {command: re.findall(r"^  (?:-., )?(--[\w-]+)", output(CLGRADE, command, "--help"), re.M)
            for command in commands}


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


class InstallTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="clgrade-test-")))
        self.folder.chmod(0o755)

    def make(self, *arguments):
        output("make", "-s", "-C", CHECKOUT, "--old-file=all", f"BUILD={BUILD}", *arguments,
               umask=0o077, env={"PATH": os.environ["PATH"], "HOME": str(self.folder)})

    def test_a_staged_copy_grades_from_a_prefix_with_spaces(self):
        self.make("install", f"DESTDIR={self.folder}/the stage", "PREFIX=/opt/Ann's  tools")
        prefix = self.folder / "the stage/opt/Ann's  tools"
        for path in [prefix, *prefix.rglob("*")]:
            self.assertIn(path.lstat().st_mode, (0o40755, 0o100755, 0o100644), path)
        kernel = prefix / "share/clgrade/kernels/aplusb/one-too-far.cl"
        run = subprocess.run(
            [prefix / "bin/clgrade", "check", kernel,
             "--task", "aplusb", "--json", "--lang", "ru", "--no-cache", *SMALL],
            cwd=self.folder, capture_output=True, encoding="utf-8")
        self.assertEqual(run.returncode, 1, run)
        self.assertEqual(json.loads(run.stdout)["verdict"], "unsafe")
        self.assertEqual(json.loads(run.stdout)["language"], "ru")

    def test_existing_folders_keep_their_modes_owners_and_links(self):
        folders = [self.folder / name for name in ("", "bin", "elsewhere", "elsewhere/clgrade")]
        for folder in folders:
            folder.mkdir(exist_ok=True)
            if os.geteuid() == 0:
                os.chown(folder, 1234, 50)
            folder.chmod(0o2770)
        (self.folder / "share").symlink_to("elsewhere")

        def permissions():
            return [(each.st_mode, each.st_uid, each.st_gid) for each in map(os.stat, folders)]
        before = permissions()
        self.make("install", f"PREFIX={self.folder}")
        self.assertEqual(permissions(), before)
        self.assertTrue((self.folder / "elsewhere/clgrade/tasks/aplusb/task.json").is_file())

    def test_reinstalling_and_uninstalling_remove_our_files_only(self):
        self.make("install", "PREFIX=~/local")
        prefix = self.folder / "local"
        fresh = files_in(prefix)
        stale, own = "share/clgrade/tasks/dropped/task.json", "share/clgrade/tasks/mine/task.json"
        for name in stale, own:
            (prefix / name).parent.mkdir()
            (prefix / name).touch()
        with open(prefix / "share/clgrade/installed-files", "a") as listed:
            print(stale, file=listed)
        self.make("install", "PREFIX=~/local")
        self.assertEqual(files_in(prefix), fresh | {own})
        self.assertFalse((prefix / stale).parent.exists())
        self.make("uninstall", "PREFIX=~/local")
        self.assertEqual(files_in(prefix), {own})

    def test_the_deb_has_every_file_and_depends_on_libraries_and_tools(self):
        self.make("dist-deb", f"DIST={self.folder}")
        [deb] = self.folder.glob("*.deb")
        depends = output("dpkg-deb", "--field", deb, "Depends")
        for name in "libgit2", "libcjson1", "libseccomp2", "pocl-opencl-icd", "gcc":
            self.assertIn(f" {name}", f" {depends}")
        self.make("install", f"DESTDIR={self.folder}/plain", "PREFIX=/usr")
        output("dpkg-deb", "--extract", deb, self.folder / "deb")
        packed = {name.removesuffix(".gz") for name in files_in(self.folder / "deb")}
        self.assertEqual(files_in(self.folder / "plain") - packed,
                         {"usr/share/clgrade/installed-files"})


class HelpTest(unittest.TestCase):
    def complete(self, *words):
        script = ('source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1));'
                  '_clgrade "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
        return output("bash", "-c", script, BUILD / "share/bash-completion/completions/clgrade",
                      CLGRADE, *words).split()

    def test_the_manual_has_every_command_with_its_usage_and_options(self):
        manual = (BUILD / "share/man/man1/clgrade.1").read_text("ascii").replace("\\-", "-")
        sections = dict(re.findall(r"^\.SS (\w+)\n(.*?)(?=^\.S[SH])", manual, re.M | re.S))
        self.assertIn("check", sections)
        self.assertEqual({command: ["--help", *re.findall(r"^\\fB(?:-., )?(--[\w-]+)", text, re.M)]
                          for command, text in sections.items()}, options_by_command())
        for command, text in sections.items():
            self.assertIn(f"\\fBclgrade {command}\\fR", text)

    def test_completion_offers_every_command_and_option(self):
        expected = options_by_command()
        self.assertEqual(self.complete(""), [*expected, "--help", "--version"])
        self.assertEqual({command: self.complete(command, "--") for command in expected}, expected)

    def test_completion_offers_values_and_leaves_files_to_bash(self):
        for words, expected in [(("check", "--lang", ""), ["en", "ru"]),
                                (("check", "--lang", "=", "r"), ["ru"]),
                                (("check", "--format", "g"), ["gradescope"]),
                                (("check", "--task", "tr"), ["transpose"]),
                                (("task", ""), ["list", "new", "verify"]),
                                (("task", "verify", "tr"), ["transpose"]),
                                (("check", "--json", ""), []), (("diff", ""), [])]:
            self.assertEqual(self.complete(*words), expected, words)


if __name__ == "__main__":
    unittest.main()
