"""A project with a notebook, driven through the command line."""

import json
from pathlib import Path

from support.office import Repo


class Project:
    def __init__(self, office, name="work/dray", *init_flags):
        self.office = office
        self.repo = Repo(office.root / name, office.env)
        self.folder = self.repo.path / "notebook"
        self.run("init", *init_flags)

    def run(self, *arguments, by="ann", **named):
        return self.office.run("book", *arguments, "--by", by, cwd=self.repo.path, **named)

    def __call__(self, *arguments, **named):
        return json.loads(self.run(*arguments, "--json", **named).stdout)

    def add(self, *arguments, **named):
        return self("add", *arguments, **named)["id"]

    def assess(self, name, stance="accept", **named):
        steps = {step: f"{step} it" for step in ("target", "reconstruct", "assess", "challenge", "record")}
        return self(
            "assess", name, "-", given=json.dumps(steps | {"stance": stance, "confidence": "high"}), **named
        )

    def accepted(self, *arguments):
        name = self.add(*arguments, "--guarded")
        self.assess(name)
        self.run("review", name, "--verdict", "accept", by="bob")
        self.run("accept", name)
        return name

    def path(self, name):
        return Path(self("show", name)["path"])

    def rewrite(self, name, old, new):
        path = self.path(name)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def refuses(self, *arguments, **named):
        done = self.run(*arguments, code=None, **named)
        assert done.returncode in (1, 2)
        return done.stderr

    def ids(self, *arguments, **named):
        found = self(*arguments, **named)
        return [one["id"] for one in found.get("records", found.get("hits"))]

    def problems(self):
        return {(problem["id"], problem["kind"]) for problem in self("check", code=None)["problems"]}

    def hook(self, prompt=None, session="one"):
        name = "UserPromptSubmit" if prompt else "SessionStart"
        event = {"hook_event_name": name, "prompt": prompt, "cwd": str(self.repo.path), "session_id": session}
        said = self.office.run("hook", given=json.dumps(event)).stdout
        return said and json.loads(said)["hookSpecificOutput"]["additionalContext"]

    def files(self):
        return {
            path: path.read_bytes()
            for path in self.repo.path.rglob("*")
            if path.is_file() and ".git" not in path.parts
        }
