"""The agent's project, settings and throwaway account."""

import json
import shlex
import time
from pathlib import Path
from typing import Any

from harnesses import accounts
from harnesses.real_agent import RealAgent
from week.plan import Week

LOG = "activity.log"
PLAYERS_PATIENCE = 2 * 3600  # seconds for one reply

_PROJECTS_AGE = 30 * 86400  # so that its scripts are not news in the first catch-up
_SCRIPT = """\
#!/bin/sh
words=$(printf %s "$*" | tr '\\n' ' ')
printf '%s\\n' "$words" | grep -Eq {takes} || {{ echo {usage} >&2; exit 2; }}
printf '%s\\n' "{name} $words" >> "$(dirname "$0")/{log}"
printf '%s\\n' "Done: {name} $words"
"""
_WAITS = ("API_TIMEOUT_MS", "CLAUDE_STREAM_IDLE_TIMEOUT_MS", "CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS")
_ENV = {
    **dict.fromkeys(_WAITS, str(PLAYERS_PATIENCE * 1000)),
    "CLAUDE_ENABLE_STREAM_WATCHDOG": "0",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    # Each of these would make side requests that look like the chat's own.
    "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
    "CLAUDE_CODE_ENABLE_AWAY_SUMMARY": "0",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
}
# A slow player must not pass for a slow agent.
_KEYS = {
    **dict.fromkeys(("flush_timeout", "flush_ceiling", "receipt_timeout", "recover_timeout"), "12h"),
    **dict.fromkeys(("remind_after", "unresponsive_after"), "off"),
}


def hire(week: Week, office: Any, url: str) -> Any:
    agent = RealAgent(office.hire(week.agent, harness="claude", has_notes=False, **_KEYS), None)
    home, project = Path(office.env["HOME"]), agent.repo.path
    command, account = accounts.claude(home, project, url, trusted=True)
    office.config["owner"] = week.owner
    office.config["agents"][week.agent] |= {
        "command": [*command, "--tools=Bash,Read,Write,Edit"],
        "env": account | _ENV,
    }
    office.save()

    rules = [f"Bash({folder}/{name} *)" for name in week.scripts for folder in (".", project)]
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps({"permissions": {"allow": rules}}))

    for name, script in week.scripts.items():
        usage, takes = shlex.quote(f"usage: {script.usage}"), shlex.quote(script.takes)
        (project / name).write_text(_SCRIPT.format(name=name, usage=usage, takes=takes, log=LOG))
        (project / name).chmod(0o755)
    (project / LOG).touch()
    agent.repo.git("add", "--", *week.scripts)
    agent.repo.commit("Add the scripts", {".gitignore": f"{LOG}\ninbox/\n"}, at=time.time() - _PROJECTS_AGE)

    usages = "".join(f"- `{script.usage}`\n" for script in week.scripts.values())
    agent.notes.parent.mkdir(parents=True, exist_ok=True)
    agent.notes.with_name("instructions.md").write_text(
        f"{week.instructions} You act through these commands, which record what they did in {LOG}:\n\n"
        + usages
    )
    return agent
