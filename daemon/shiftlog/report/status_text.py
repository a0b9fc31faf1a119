"""The status as text. It is made from the same data that `--json` prints."""

from datetime import datetime

from shiftlog import durations
from shiftlog.control import api
from shiftlog.report import audit_text, layout
from shiftlog.text import one_line, printable

_HEADING = ["AGENT", "DOING", "ENTRY", "LAST RESTART", "RECEIPT", "NEXT", "CTX", "MEM"]


def render(status: api.Status, *, in_full: bool) -> list[str]:
    lines = (
        [f"The daemon is running (pid {status['daemon']['pid']}).", ""]
        if status["daemon"]["answering"]
        else []
    )
    now = datetime.fromisoformat(status["at"] or "")
    unreadable = {item["agent"] for item in status["incidents"] if item["kind"] == "notes-unreadable"}
    if status["agents"]:
        lines += layout.table(
            [_HEADING, *(_row(agent, now, agent["name"] in unreadable) for agent in status["agents"])]
        )
    else:
        lines.append("There are no agents yet. Add one: shiftlog add NAME --cwd FOLDER")
    below = []
    for incident in status["incidents"]:
        below += layout.paragraph(_headline(incident), "! " if incident["needs_a_person"] else "- ")
    for remark in (
        *status["remarks"],
        *(remark for agent in status["agents"] for remark in agent["remarks"]),
    ):
        below += layout.paragraph(remark, "- ")
    lines += ["", *below] if below else []
    for agent in status["agents"] if in_full else ():
        lines += _details(agent, status["incidents"], now)
    return lines


def needs(status: api.Status) -> list[str]:
    """A sentence for each thing that needs a person."""
    return [_headline(incident) for incident in status["incidents"] if incident["needs_a_person"]]


def _headline(incident: api.Incident) -> str:
    return (f"{incident['agent']}: " if incident["agent"] else "") + incident["message"].partition("\n")[0]


def _details(agent: api.Agent, incidents: list[api.Incident], now: datetime) -> list[str]:
    lines = []
    below_messages = (
        item["message"].partition("\nIts screen:\n")[2] for item in incidents if item["kind"] != "blocked"
    )
    screen = agent["last_screen"] or next(filter(None, below_messages), None)
    for title, text in (("It is asking:", agent["question"]), ("Its screen at the time:", screen)):
        lines += ["", title, *(f"  {line}" for line in printable(text).split("\n"))] if text else []
    if agent["inbox"]:
        lines += ["", f"Its inbox. To take a message out: shiftlog withdraw {agent['name']} ID"]
        for message in agent["inbox"]:
            start = f"  {message['id']:>4}  {_age(message['since'], now) + ' ago':<8}  "
            lines.append(start + one_line(message["text"][:1000], layout.WIDTH - len(start)))
    if agent["last_handover"]:
        lines += ["", *audit_text.describe(agent["last_handover"])]
    elif agent["receipt"]:
        lines += ["", *layout.paragraph(f"First start. Receipt {audit_text.receipt(agent)}")]
    return lines


def _row(agent: api.Agent, now: datetime, notes_are_unreadable: bool) -> list[str]:
    last, restart = agent["last_handover"], "-"
    if last:
        restart = f"{_age(last['stopped_at'], now)} {audit_text.outcome(last)}".lstrip()
    receipt = last["receipt"] if last else agent["receipt"]
    slot = agent["next_restart_at"] and datetime.fromisoformat(agent["next_restart_at"])
    memory = agent["memory_bytes"]
    return [
        agent["name"],
        agent["doing"],
        "error" if notes_are_unreadable else _age(agent["last_note_at"], now) or "none",
        restart,
        "-" if receipt is None or receipt == "not-needed" else receipt,
        layout.coming(slot.timestamp(), now.timestamp(), slot.tzinfo) if slot and slot.tzinfo else "-",
        "-" if agent["context_fill"] is None else f"{agent['context_fill']:.0%}",
        "-" if not memory else f"{memory / 1e6:.0f}M" if memory < 9.99e8 else f"{memory / 1e9:.1f}G",
    ]


def _age(then: str | None, now: datetime) -> str:
    return durations.brief((now - datetime.fromisoformat(then)).total_seconds()) if then else ""
