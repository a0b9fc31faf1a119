"""The status as text. It is made from the same data that `--json` prints."""

from datetime import datetime

from shiftlog.report import audit_text, jobs, layout, schema, usage_text
from shiftlog.text.formatting import one_line, printable
from shiftlog.times import durations

_HEADING = ["AGENT", "DOING", "ENTRY", "LAST RESTART", "RECEIPT", "NEXT", "CTX", "MEM"]


def render(status: schema.Status, *, in_full: bool) -> list[str]:
    daemon = status["daemon"]
    lines = (
        [*layout.paragraph(f"The daemon is running (pid {daemon['pid']})."), ""]
        if daemon["answering"]
        else []
    )
    now = datetime.fromisoformat(status["at"] or "")
    unreadable = {item["agent"] for item in status["incidents"] if item["kind"] == "notes-unreadable"}
    if status["agents"]:
        rows = [_row(agent, now, agent["name"] in unreadable) for agent in status["agents"]]
        is_for_a_table = layout.width() == layout.FULL_WIDTH or layout.fits([_HEADING, *rows])
        lines += (
            layout.table([_HEADING, *rows])
            if is_for_a_table
            else [line for row in rows for line in _card(row)]
        )
    else:
        lines += layout.paragraph("There are no agents yet. Add one: shiftlog add NAME --cwd FOLDER")
    below = []
    for incident in status["incidents"]:
        below += layout.paragraph(headline(incident), "! " if incident["needs_a_person"] else "- ")
    for remark in (
        *status["remarks"],
        *(remark for agent in status["agents"] for remark in agent["remarks"]),
    ):
        below += layout.paragraph(remark, "- ")
    lines += ["", *below] if below else []
    for agent in status["agents"] if in_full else ():
        lines += _details(agent, status["incidents"], now)
    return lines


def headline(incident: schema.Incident) -> str:
    return (f"{incident['agent']}: " if incident["agent"] else "") + incident["message"].partition("\n")[0]


def _details(agent: schema.Agent, incidents: list[schema.Incident], now: datetime) -> list[str]:
    lines = []
    below_messages = (
        item["message"].partition("\nIts screen:\n")[2] for item in incidents if item["kind"] != "blocked"
    )
    screen = agent["last_screen"] or next(filter(None, below_messages), None)
    for title, text in (("It is asking:", agent["question"]), ("Its screen at the time:", screen)):
        lines += ["", title, *_screen(text)] if text else []
    if agent["inbox"]:
        lines += [
            "",
            *layout.paragraph(f"Its inbox. To take a message out: shiftlog withdraw {agent['name']} ID"),
        ]
        for message in agent["inbox"]:
            start = f"  {message['id']:>4}  {_age(message['since'], now) + ' ago':<8}  "
            lines += layout.paragraph(_gist(message), start)[:2]
    if agent["jobs"]:
        lines += [
            "",
            "Its jobs:",
            *(line for job in agent["jobs"] for line in layout.paragraph(jobs.in_words(job), "  ", "    ")),
        ]
    if usage_text.tokens(agent["usage"]) or agent["daily_tokens"]:
        limit = (
            f" Its `daily_tokens` is {usage_text.brief(agent['daily_tokens'])}."
            if agent["daily_tokens"]
            else ""
        )
        lines += ["", *layout.paragraph(f"Today: {usage_text.in_words(agent['usage'])}.{limit}")]
    if agent["last_handover"]:
        lines += ["", *audit_text.describe(agent["last_handover"])]
    elif agent["receipt"]:
        lines += ["", *layout.paragraph(f"First start. Receipt {audit_text.receipt(agent)}")]
    return lines


def _row(agent: schema.Agent, now: datetime, notes_are_unreadable: bool) -> list[str]:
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


def _card(row: list[str]) -> list[str]:
    """One row of the table as labelled lines, for a terminal that is too narrow for the table."""
    name, doing, entry, restart, receipt, coming, context, memory = row
    facts = {
        "Entry": entry,
        "Restart": restart,
        "Receipt": receipt,
        "Next": coming,
        "Context": context,
        "Memory": memory,
    }
    lines = (
        [f"{name}  {doing}"]
        if len(name + doing) + 2 <= layout.width()
        else layout.paragraph(f"{name} {doing}")
    )
    for label, value in facts.items():
        lines += layout.paragraph(value, f"  {label:<9}") if value != "-" else []
    return lines


def _screen(text: str) -> list[str]:
    if layout.width() < layout.FULL_WIDTH:
        return layout.block(text, "  ")
    return [f"  {line}" for line in printable(text).split("\n")]


def _gist(message: schema.Message) -> str:
    """A message on one short line, without the words that shiftlog puts around it."""
    text = message["text"]
    if message["kind"] == "answer":
        text = "Your answer: " + text.partition("\nTheir answer: ")[2]
    elif message["kind"] in ("post", "wake"):
        text = f"From {message['sender']}: " + " ".join(
            line[2:] for line in text.split("\n") if line.startswith("> ")
        )
    elif message.get("by") in ("agent", "unknown"):
        text = f"From {message['sender'] if message['by'] == 'agent' else 'an unknown sender'}: {text}"
    elif message["kind"] == "job":
        text = "The job " + text.partition(" job ")[2]
    return one_line(text[:1000], 100)


def _age(then: str | None, now: datetime) -> str:
    return durations.brief((now - datetime.fromisoformat(then)).total_seconds()) if then else ""
