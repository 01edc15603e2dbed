"""Runs a workflow's jobs against the GitHub stand-in, as far as clgrade's workflows need.

Shell steps and composite actions really run, with expressions pasted in as GitHub pastes them.
GitHub's own actions (checkout, cache, artifacts) are imitated, and so is apt-get.
"""
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import yaml

CHECKOUT = Path(__file__).resolve().parents[3]
TOKEN = re.compile(r"'[^']*'|cancelled\(\)|&&|\|\||[!=]=|[!>]|[\w.-]+")
OPERATORS = {"&&": "and", "||": "or", "!": "not", "cancelled()": "False", ">": "| greater |"}


class Greater:
    """`a | greater | b` compares as numbers, with nothing as zero."""

    def __init__(self, left=None):
        self.left = left

    def __ror__(self, left):
        return Greater(left)

    def __or__(self, right):
        return float(self.left or 0) > float(right or 0)


def evaluate(expression, context):
    def lookup(path):
        value = context
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    words = [OPERATORS.get(word) or (f"lookup('{word}')" if word[0].isalpha() else word)
             for word in TOKEN.findall(expression)]
    return eval(" ".join(words), {"lookup": lookup, "greater": Greater()})


def expand(text, context):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: str(evaluate(match[1], context) or ""),
                  str(text))


def expand_all(mapping, context):
    return {key: expand(value, context) for key, value in (mapping or {}).items()}


def should_run(item, context, failed):
    condition = item.get("if", "1").removeprefix("${{").removesuffix("}}")
    return (not failed or "cancelled()" in condition) and evaluate(condition, context)


def workflow_commands(log):
    """Every command that the runner would obey in a log: (name, properties, message)."""
    return [(name, {key: unquote(value) for key, _, value in
                    (pair.partition("=") for pair in properties.split(",") if pair)},
             unquote(message))
            for name, properties, message in re.findall(r"^\s*::(\S+?)(?: (.*?))?::(.*)", log, re.M)
            ] + [(name, {}, "") for name in re.findall(r"##\[(\w+)", log)]


class Job:
    def __init__(self, run, name, definition):
        self.run, self.hub = run, run.runner.hub
        self.folder = self.hub.folder / f"job-{self.hub.new_id()}"
        self.workspace = self.folder / "work"
        self.workspace.mkdir(parents=True)
        self.log, self.seconds = "", {}  # Of each shell step, by its name.
        self.writes = [scope for scope, level in definition["permissions"].items()
                       if level == "write" and not run.runner.read_only]
        self.token = self.hub.token(writes=self.writes)
        # Timing needs the real clock, and only publishing waits.
        self.environment = self.hub.environment(
            fast_clock=name == "publish" and run.runner.skips_waits)
        del self.environment["GITHUB_TOKEN"]
        self.environment.update(
            PATH=f"{run.runner.tools}:{os.environ['PATH']}", CI="true", GITHUB_ACTIONS="true",
            BUILD=os.path.relpath(run.runner.build, CHECKOUT),
            GITHUB_EVENT_NAME=run.github["event_name"], GITHUB_EVENT_PATH=str(run.event_file),
            GITHUB_REPOSITORY=run.repository.name, GITHUB_WORKSPACE=str(self.workspace),
            GITHUB_STEP_SUMMARY=str(self.folder / "summary"), RUNNER_TEMP=str(self.folder))
        context = {**run.context, "github": {**run.github, "token": self.token}, "steps": {}}
        self.succeeded = self.run_steps(definition["steps"], context, {})
        self.steps = context["steps"]
        self.outputs = expand_all(definition.get("outputs"), context)

    def summary(self):
        return (self.folder / "summary").read_text()

    def run_steps(self, steps, context, environment):
        failed = False
        for step in steps:
            if not should_run(step, context, failed):
                continue
            if "run" in step:
                succeeded, outputs = self.run_shell(step, context, environment)
            elif step["uses"].startswith("./"):
                succeeded, outputs = self.run_composite(step, context)
            else:
                name = re.sub(r"\W", "_", step["uses"].removeprefix("actions/").split("@")[0])
                succeeded, outputs = True, getattr(self, name)(expand_all(step["with"], context))
            context["steps"][step.get("id")] = {"outputs": outputs}
            failed |= not succeeded
        return not failed

    def run_shell(self, step, context, environment):
        script, outputs = self.folder / "step.sh", self.folder / "outputs"
        script.write_text(expand(step["run"], context))
        outputs.write_text("")
        start = time.monotonic()
        process = subprocess.run(
            ["bash", "--noprofile", "--norc", "-e", "-o", "pipefail", script], cwd=self.workspace,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            env={**self.environment, **environment, **expand_all(step.get("env"), context),
                 "GITHUB_OUTPUT": str(outputs)})
        self.seconds[step.get("name")] = time.monotonic() - start
        self.log += process.stdout
        return process.returncode == 0, dict(
            line.split("=", 1) for line in outputs.read_text().splitlines())

    def run_composite(self, step, outer):
        folder = self.workspace / step["uses"]
        action = yaml.safe_load((folder / "action.yml").read_text())
        defaults = {name: each["default"] for name, each in action["inputs"].items()}
        context = {"github": outer["github"], "steps": {},
                   "inputs": expand_all({**defaults, **step.get("with", {})}, outer)}
        succeeded = self.run_steps(action["runs"]["steps"], context,
                                   {"GITHUB_ACTION_PATH": str(folder)})
        return succeeded, {name: expand(each["value"], context)
                           for name, each in action["outputs"].items()}

    def checkout(self, inputs):
        target = self.workspace / inputs["path"]
        if inputs.get("repository") == "school/clgrade":
            return target.symlink_to(CHECKOUT)
        assert "repository" not in inputs, inputs
        url = self.run.repository.url.replace("//", f"//x-access-token:{self.token}@")
        subprocess.run(["git", "clone", "--quiet", "--depth=1", f"--branch={self.run.branch}", url,
                        target], check=True, env=self.hub.environment())
        return None

    def cache_restore(self, inputs):
        entry = self.run.runner.cache / inputs["key"]
        if entry.exists():
            shutil.copytree(entry, inputs["path"], copy_function=os.link)
        return {"cache-hit": "true" if entry.exists() else ""}

    def cache_save(self, inputs):
        if self.run.github["event_name"] != "workflow_run":
            shutil.copytree(inputs["path"], self.run.runner.cache / inputs["key"],
                            copy_function=os.link)

    def upload_artifact(self, inputs):
        source, target = Path(inputs["path"]), self.run.artifacts / inputs["name"]
        target.mkdir(parents=True)
        if source.is_dir():
            shutil.copytree(source, target, dirs_exist_ok=True)
        else:
            shutil.copy(source, target)

    def download_artifact(self, inputs):
        assert set(inputs) <= {"name", "pattern", "path"}, "only this run's artifacts may be used"
        if "pattern" in inputs:
            for each in self.run.artifacts.glob(inputs["pattern"]):
                shutil.copytree(each, self.workspace / inputs["path"] / each.name)
            return
        shutil.copytree(self.run.artifacts / inputs["name"], self.workspace / inputs["path"])


class Runner:
    def __init__(self, hub):
        self.hub, self.secrets, self.read_only = hub, {}, False
        self.build, self.skips_waits = Path(os.environ["CLGRADE"]).parent, True
        self.cache, self.tools = hub.folder / "actions-cache", hub.folder / "tools"
        self.tools.mkdir()
        self.put_tool("apt-get", f'[ "$1" != install ] || echo "$@" >>{self.tools}/installed')
        self.put_tool("apt-cache", "")
        self.put_tool("sudo", 'exec "$@"')

    def put_tool(self, name, command):
        (self.tools / name).write_text(f"#!/bin/sh\n{command}\n")
        (self.tools / name).chmod(0o755)

    @contextmanager
    def lacking(self, *packages):
        """Hides packages from every job. Gives a list, later filled with those they asked for."""
        self.put_tool("dpkg-query", f"""{shutil.which("dpkg-query")} "$@" |
                                        grep -vE ' ({"|".join(packages)})$'""")
        log, asked = self.tools / "installed", []
        log.write_text("")
        yield asked
        asked += [word for word in log.read_text().split() if word in packages]
        (self.tools / "dpkg-query").unlink()

    def run(self, repository, file, event_name, event=None, branch="main"):
        """Runs the workflow as it is on that branch. Returns the jobs that ran, by name."""
        workflow = yaml.safe_load(repository.git("show", f"{branch}:.github/workflows/{file}"))
        assert event_name in workflow[True], "no such trigger"  # YAML reads `on` as true.
        event = {"repository": repository.as_json(), **(event or {})}
        folder = self.hub.folder / f"run-{self.hub.new_id()}"
        folder.mkdir()
        (folder / "event.json").write_text(json.dumps(event))
        run = SimpleNamespace(
            runner=self, repository=repository, branch=branch, artifacts=folder / "artifacts",
            event_file=folder / "event.json",
            github={"event_name": event_name, "event": event, "repository": repository.name,
                    "repository_owner": repository.name.split("/")[0]},
            context={"needs": {}, "inputs": event.get("inputs"), "secrets": self.secrets})
        jobs = {}
        for name, definition in workflow["jobs"].items():
            failed = not all(job.succeeded for job in jobs.values())
            if not should_run(definition, {**run.context, "github": run.github}, failed):
                continue
            matrix = definition.get("strategy", {}).get("matrix", {})
            cells = [{key: value} for key in matrix for value in matrix[key]] or [{}]
            for cell in cells:
                run.context.update(matrix=cell, strategy={"job-total": len(cells)})
                job = Job(run, name, {"permissions": workflow["permissions"], **definition})
                jobs[" ".join([name, *map(str, cell.values())])] = job
                run.context["needs"][name] = {"outputs": job.outputs}
        return jobs
