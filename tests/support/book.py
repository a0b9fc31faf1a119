"""A project with a notebook, driven through the command line."""

import json
from pathlib import Path

from support.office import Repo


class Project:
    """Calling it runs a `book` command and returns its JSON."""

    def __init__(self, office, name="work/dray", *init_flags):
        self.office = office
        self.repo = Repo(office.root / name, office.env)
        self.folder = self.repo.path / "notebook"
        self.run("init", *init_flags)

    def run(self, *arguments, by="ann", **options):
        return self.office.run("book", *arguments, "--by", by, cwd=self.repo.path, **options)

    def __call__(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def add(self, *arguments, **options):
        return self("add", *arguments, **options)["id"]

    def assess(self, name, stance="accept", **options):
        steps = {step: f"{step} it" for step in ("target", "reconstruct", "assess", "challenge", "record")}
        return self(
            "assess", name, "-", given=json.dumps(steps | {"stance": stance, "confidence": "high"}), **options
        )

    def accepted(self, *arguments):
        """Add a guarded record, and take it through assessment, review and acceptance."""
        name = self.add(*arguments, "--guarded")
        self.assess(name)
        self.run("review", name, "--verdict", "accept", by="bob")
        self.run("accept", name)
        return name

    def path(self, name):
        return Path(self("show", name)["path"])

    def rewrite(self, name, old, new):
        """Edit a record's file directly, as a person would."""
        path = self.path(name)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def refuses(self, *arguments, **options):
        """Run a command that must fail, and return its error."""
        process = self.run(*arguments, code=None, **options)
        assert process.returncode in (1, 2)
        return process.stderr

    def ids(self, *arguments, **options):
        """The ids of the records that a command lists."""
        answer = self(*arguments, **options)
        return [record["id"] for record in answer.get("records", answer.get("hits"))]

    def problems(self):
        return {(problem["id"], problem["kind"]) for problem in self("check", code=None)["problems"]}

    def hook(self, prompt=None, session="one"):
        """The text that the hook adds for a prompt, or with no prompt as a chat starts."""
        name = "UserPromptSubmit" if prompt else "SessionStart"
        event = {"hook_event_name": name, "prompt": prompt, "cwd": str(self.repo.path), "session_id": session}
        output = self.office.run("hook", given=json.dumps(event)).stdout
        return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""

    def files(self):
        return {
            path: path.read_bytes()
            for path in self.repo.path.rglob("*")
            if path.is_file() and ".git" not in path.parts
        }
