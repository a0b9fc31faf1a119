"""Every command, aimed at dray: by the owner, from dray's chat and from a colleague's."""

import os
import re
import shlex
from contextlib import closing

import psutil
import pytest

from shiftlog.cli.commands import COMMANDS
from support.office import until
from support.preloaded import Preloaded

pytestmark = pytest.mark.slow
ANYONE, DRAY_AND_OWNER, OWNER = {"owner", "dray", "ivy"}, {"owner", "dray"}, {"owner"}
# Each command line, who may run it, and its exit code for them. All others get 2.
TABLE = [
    ("note --agent dray 'The note'", DRAY_AND_OWNER, 0),
    ("note --agent dray --pin 'The pin'", DRAY_AND_OWNER, 0),
    ("note --agent DRAY --unpin 'An old pin'", DRAY_AND_OWNER, 0),
    ("pickup --agent dray {code} 'The receipt'", DRAY_AND_OWNER, 0),
    ("ask --agent dray 'The question'", DRAY_AND_OWNER, 0),
    ("agenda dray", DRAY_AND_OWNER, 0),
    ("todo --agent dray 'The todo'", DRAY_AND_OWNER, 0),
    ("done --agent dray {todo}", DRAY_AND_OWNER, 0),
    ("order --agent dray 'The order' --quote 'always use the old bank'", DRAY_AND_OWNER, 0),
    ("order --all 'The order to all'", OWNER, 0),
    ("job add j --agent spare --at '0 0 1 1 *' --say Go", OWNER, 0),
    ("job list", ANYONE, 0),
    ("job remove j", OWNER, 0),
    ("post --to ivy 'The post'", ANYONE, 0),
    ("post --agent dray 'The post as dray'", DRAY_AND_OWNER, 0),
    ("hold --agent dray --for 1m", DRAY_AND_OWNER, 0),
    ("send dray 'The message'", ANYONE, 0),
    ("send --queue spare 'The queued message'", ANYONE, 0),
    ("withdraw spare {owners_message}", OWNER, 0),
    ("answer {question} 'The answer'", OWNER, 0),
    ("dismiss {other_question}", OWNER, 0),
    ("pair --off", OWNER, 0),
    ("attach dray", OWNER, 2),  # for want of a terminal
    ("history dray", DRAY_AND_OWNER, 0),
    ("recall --agent dray note", DRAY_AND_OWNER, 0),
    ("notes dray --restore", DRAY_AND_OWNER, 0),
    ("book init", ANYONE, 0),
    ("book add task 'The task' --by dray", DRAY_AND_OWNER, 0),
    *(
        (line, ANYONE, 0)
        for line in ["status", "digest", "peek dray", "audit", "notes dray", "usage", "logs"]
    ),
    *(
        (line, ANYONE, 0)
        for line in ["read dray", "board", "seed dray", "schedule dray", "metrics", "report"]
    ),
    *((line, ANYONE, 0) for line in ["start dray", "stop spare", "reload", "init", "backup all.zip", "hook"]),
    *((line, ANYONE, 0) for line in ["service print", "completion bash", "demo --help", "doctor --help"]),
    ("add new --harness generic --command cat --dry-run", ANYONE, 0),
    ("run", ANYONE, 1),  # there is a daemon
    ("restore all.zip", ANYONE, 1),  # the home is not empty
    ("reopen dray", ANYONE, 1),  # its harness has no way to
    ("rename spare spare2", ANYONE, 0),
    ("restart spare2", ANYONE, 0),
    ("remove spare2", ANYONE, 0),
]


def test_the_table_has_every_command():
    assert {line.split()[0] for line, _, _ in TABLE} == {
        name for group in COMMANDS.values() for name in group
    }


@pytest.mark.parametrize(
    ("who", "variables"),
    [("owner", "kept"), ("dray", "kept"), ("dray", "cleared"), ("ivy", "kept"), ("ivy", "cleared")],
)
def test_each_caller_acts_as_who_it_is(office, who, variables):
    office.config["owner"] = "pat"
    agents = {name: office.hire(name, habits={"raw": True}) for name in ("dray", "ivy", "spare")}
    dray = agents["dray"]
    office.start()
    office.run("stop", "spare", "--now", "--wait")
    dray.wait(receipt="verified", activity="idle")
    dray.run("note", "--pin", "An old pin")
    for text in ("Which bank?", "Which day?"):
        dray.run("ask", text)
    questions = until(lambda: len(asked := office.alerts("question")) == 2 and asked)
    dray.tell("Always use the old bank")
    values = {
        "todo": office.json("todo", "--agent", "dray", "An old todo")["id"],
        "code": re.findall(r"Pick-up code: (\w+)", dray.notes.read_text())[-1],
        "owners_message": agents["spare"].queue("From the owner"),
        "question": questions[0]["id"],
        "other_question": questions[1]["id"],
    }

    env, launch = office.env, None
    if chat := agents.get(who):
        inherited = psutil.Process(chat.settled()["pid"]).environ()
        env = inherited if variables == "kept" else {"PATH": os.environ["PATH"]}

        def launch(command):
            chat.tell("spawn " + " ".join(["env", "-i"] * (variables == "cleared") + command))

    wrong = []
    with closing(Preloaded(launch)) as commands:
        for line, allowed, code in TABLE:
            if line.startswith("withdraw"):
                waiting = [(one["by"], one["sender"]) for one in agents["spare"].status()["inbox"]]
            done = commands.run(shlex.split(line.format(**values)), env, dray.repo.path, "", 60)
            is_refused = bool(re.search("only the owner can|a chat can", done.stderr))
            if (done.returncode, is_refused) != ((code, False) if who in allowed else (2, True)):
                wrong.append((line, done.returncode, done.stderr))
    assert wrong == []

    name, by = ("pat", "owner") if who == "owner" else (who, "agent")
    assert waiting == [("owner", "pat"), (by, name)]
    authors = re.findall(r"\[(.+)\] The note", dray.notes.read_text())
    assert authors == {"owner": ["pat (owner)"], "dray": ["dray"], "ivy": []}[who]
    assert re.search(rf"\[{name}\] To ivy: The post", (office.home / "board/board.md").read_text())
    (heard,) = [text for text in dray.heard() if "The message" in text]
    assert heard == "The message" if who == "owner" else f'colleague "{who}"' in heard
