"""What the GitHub stand-in holds for one repository. Commits are in a real bare repository."""
import functools
import os
import subprocess


class Repository:
    def __init__(self, hub, name, private):
        self.hub, self.name, self.private = hub, name, private
        self.id = hub.new_id()
        self.url = f"{hub.url}/{name}"
        self.folder = hub.folder / "git" / f"{name}.git"
        self.folder.mkdir(parents=True)
        self.git("init", "--quiet", "--bare", "--initial-branch=main", "--template=")
        self.pulls = {}  # By number.
        self.check_suites = {}  # By commit.
        self.statuses = {}  # By commit, newest first.
        self.issue_comments, self.commit_comments = [], []
        self.reviews, self.review_comments = [], []

    def git(self, *arguments, stdin=b""):
        environment = {"PATH": os.environ["PATH"], "GIT_DIR": str(self.folder)}
        return subprocess.run(["git", *arguments], input=stdin, env=environment, check=True,
                              stdout=subprocess.PIPE).stdout.decode(errors="replace")

    def commit(self, branch, files, parent=None):
        """Points the branch at a new commit and returns its hash.

        files maps paths to text, or to None to delete. parent is a branch or a hash. A branch
        of None makes a commit as if in a fork: only a pull request will refer to it.
        """
        ref = f"refs/heads/{branch}" if branch else "refs/forks/latest"
        stream = (f"commit {ref}\nmark :1\n"
                  f"committer Author <author@example.org> {int(self.hub.now())} +0000\n"
                  f"data <<END\nChange {self.hub.new_id()}\nEND\n").encode()
        if parent:
            stream += f"from {parent}^0\n".encode()
        for path, text in files.items():
            if text is None:
                stream += f"D {path}\n".encode()
            else:
                data = text if isinstance(text, bytes) else text.encode()
                stream += f"M 644 inline {path}\ndata {len(data)}\n".encode() + data + b"\n"
        return self.git("fast-import", "--quiet", "--force",
                        stdin=stream + b"\nget-mark :1\n").strip()

    def open_pull(self, author, base, commit, title="Solution", branch="solution", fetchable=True):
        """A pull request from the author's fork, as the API shows it. Tests may edit it."""
        number = len(self.pulls) + 1
        user = self.hub.user(author)
        fork = {"full_name": f"{author}/{self.name.split('/')[1]}", "fork": True}
        self.pulls[number] = {
            "id": self.hub.new_id(), "number": number, "state": "open", "title": title,
            "user": user, "html_url": f"{self.url}/pull/{number}", "locked": False,
            "draft": False, "created_at": self.hub.timestamp(), "merged_at": None,
            "head": {"ref": branch, "label": f"{author}:{branch}", "user": user, "repo": fork},
            "base": {"ref": base, "repo": self.as_json()},
        }
        self.push(number, commit, fetchable)
        return self.pulls[number]

    def push(self, number, commit, fetchable=True):
        """Moves a pull request's head. GitHub then makes a check suite and outdates comments."""
        pull = self.pulls[number]
        before, pull["head"]["sha"] = pull["head"].get("sha"), commit
        pull["updated_at"] = self.hub.timestamp()
        self.check_suites.setdefault(commit, []).append(
            {"id": self.hub.new_id(), "head_sha": commit, "created_at": self.hub.timestamp()})
        if fetchable:
            self.git("update-ref", f"refs/pull/{number}/head", commit)
        for comment in self.review_comments:
            if comment["number"] == number and comment["line"] and (
                    self.line(before, comment) != self.line(commit, comment)):
                comment["line"] = None

    def line(self, commit, comment):
        lines = self.git("show", f"{commit}:{comment['path']}").split("\n")
        return lines[comment["line"] - 1:comment["line"]]

    @functools.lru_cache(maxsize=None)
    def changed_files(self, base, commit):
        files = []
        for path in self.git("diff", "--name-only", "-z", f"{base}...{commit}").split("\0")[:-1]:
            diff = self.git("--literal-pathspecs", "diff", f"{base}...{commit}", "--", path)
            files.append({"filename": path})
            if "\n@@ " in diff:
                files[-1]["patch"] = diff[diff.index("\n@@ ") + 1:].removesuffix("\n")
        return files

    def as_json(self):
        return {"id": self.id, "full_name": self.name, "private": self.private,
                "html_url": self.url, "clone_url": f"{self.url}.git", "default_branch": "main"}
