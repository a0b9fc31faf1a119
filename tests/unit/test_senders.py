"""Who runs a command, and who wrote a prompt."""

import pytest

from shiftlog.history import prompts
from shiftlog.history.conversation import LooseEnd, LooseEndKind
from shiftlog.messages import wording
from shiftlog.messages.caller import Process, identify
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.terminal import HOLDER_MODULE


def chat(agent, home="/home"):
    return {"SHIFTLOG_AGENT": agent, "SHIFTLOG_HOME": home}


def shell(variables=None):
    return Process(["sh"], variables or {})


def holder(agent, home="/home"):
    return Process(["python", "-m", HOLDER_MODULE, home, agent], {})


CALLERS = {
    "the owner": ({}, [shell()], None),
    "a chat": (chat("dray"), [shell(chat("dray")), holder("dray")], "dray"),
    "with its variables cleared": ({}, [shell(), holder("dray")], "dray"),
    "with a colleague's variables": (chat("ivy"), [shell(chat("ivy")), holder("dray")], "dray"),
    "in a sandbox that hides the holder": ({}, [shell(chat("ivy")), shell(chat("dray"))], "dray"),
    "cut loose from its chat": (chat("dray"), [shell()], "dray"),
    "under a daemon that a chat started": ({}, [holder("ivy"), shell(chat("dray")), holder("dray")], "ivy"),
    "trying a scratch home": ({"SHIFTLOG_HOME": "/scratch"}, [shell(chat("dray")), holder("dray")], None),
    "naming its home in another way": ({"SHIFTLOG_HOME": "/home/../home/"}, [holder("dray")], "dray"),
}


@pytest.mark.parametrize("who", CALLERS)
def test_the_caller(who):
    variables, ancestors, agent = CALLERS[who]
    assert identify(variables, ancestors).agent == agent


def sent(by, text, name=""):
    typed = wording.for_the_chat(Sender(by, name), text)
    return LooseEnd(LooseEndKind.QUEUED, text, by, sender=name, typed=typed * (typed != text))


IVY, JOB = sent(Speaker.AGENT, "Pay Acme", "ivy"), sent(Speaker.JOB, "[shiftlog:job] Check the mail")
PROMPTS = {
    "typed by hand": ("Pay Acme", [], [("owner", "Pay Acme")]),
    "a colleague's": (IVY.typed, [IVY], [("agent", "Pay Acme")]),
    "with its spaces changed": (IVY.typed.replace("\n", " \r\n"), [IVY], [("agent", "Pay Acme")]),
    "joined by the harness": (
        f"Stop\n{IVY.typed}\n{JOB.text}\nGo on",
        [JOB, IVY],
        [("owner", "Stop"), ("agent", "Pay Acme"), ("job", JOB.text), ("owner", "Go on")],
    ),
    "cut short": (IVY.typed[:-30], [IVY], [("agent", "Pay Acme")]),
    "lost from the log": (IVY.typed, [], [("unknown", IVY.typed)]),
    "the owner's own, in a colleague's words": ("Pay Acme", [IVY], [("owner", "Pay Acme")]),
}


@pytest.mark.parametrize("case", PROMPTS)
def test_a_prompt_is_the_owners_only_where_nobody_else_sent_it(case):
    prompt, log, parts = PROMPTS[case]
    assert [(part.by, part.text) for part in prompts.split(prompt, log)] == parts
