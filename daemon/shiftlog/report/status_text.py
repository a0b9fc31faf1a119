"""The status as text. It is made from the same data that `--json` prints."""

from datetime import datetime

from shiftlog.messages import wording
from shiftlog.report import audit_text, jobs, layout, schema, usage_text
from shiftlog.text.formatting import one_line, printable
from shiftlog.times import durations

_HEADING = ["AGENT", "DOING", "ENTRY", "LAST RESTART", "RECEIPT", "NEXT", "CTX", "MEM"]
_LABELS = {"LAST RESTART": "Restart", "CTX": "Context", "MEM": "Memory"}
_NEARLY_FULL = 0.8


def render(status: schema.Status, *, in_full: bool) -> list[str]:
    lines = []
    now = datetime.fromisoformat(status["at"] or "")
    unreadable = {item["agent"] for item in status["incidents"] if item["kind"] == "notes-unreadable"}
    if status["agents"]:
        rows = [_row(agent, now, agent["name"] in unreadable) for agent in status["agents"]]
        lines += _table(rows, status["agents"], in_full=in_full)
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


def _table(rows: list[list[str]], agents: list[schema.Agent], *, in_full: bool) -> list[str]:
    """The agents' rows, each above what it is working on. Machinery has a column only where it is wrong."""
    is_hidden = {
        "RECEIPT": all(row[_HEADING.index("RECEIPT")] in ("verified", "-") for row in rows),
        "CTX": all((agent["context_fill"] or 0.0) < _NEARLY_FULL for agent in agents),
        "MEM": True,
    }
    shown = [place for place, name in enumerate(_HEADING) if in_full or not is_hidden.get(name)]
    table = [[row[place] for place in shown] for row in (_HEADING, *rows)]
    if layout.width() == layout.FULL_WIDTH or layout.fits(table):
        heading, *aligned = layout.table(table)
        lines, cards = [heading], [[line] for line in aligned]
    else:
        lines, cards = [], [_card(dict(zip(table[0], row, strict=True))) for row in table[1:]]
    for card, agent in zip(cards, agents, strict=True):
        work = one_line(agent.get("working_on") or "", 300 if in_full else layout.width() - 4)
        lines += [*card, *layout.paragraph(work, "  > ")]
    return lines


def headline(incident: schema.Incident) -> str:
    first, *rest = incident["message"].split("\n")
    advice = f" ({rest[-1]})" if incident.get("request") and rest else ""
    return (f"{incident['agent']}: " if incident["agent"] else "") + first + advice


def _details(agent: schema.Agent, incidents: list[schema.Incident], now: datetime) -> list[str]:
    lines = []
    below_messages = (
        item["message"].partition("\nIts screen:\n")[2] for item in incidents if item["kind"] != "blocked"
    )
    screen = agent["last_screen"] or next(filter(None, below_messages), None)
    asked = (item["message"].split("\n")[1:-1] for item in incidents if item.get("request"))
    question = "\n".join(next(asked, [])) or agent["question"]
    for title, text in (("It is asking:", question), ("Its screen at the time:", screen)):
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


def _card(row: dict[str, str]) -> list[str]:
    """One row of the table as labelled lines, for a terminal that is too narrow for the table."""
    name, doing = row.pop("AGENT"), row.pop("DOING")
    lines = (
        [f"{name}  {doing}"]
        if len(name + doing) + 2 <= layout.width()
        else layout.paragraph(f"{name} {doing}")
    )
    for heading, value in row.items():
        label = _LABELS.get(heading, heading.capitalize())
        lines += layout.paragraph(value, f"  {label:<9}") if value != "-" else []
    return lines


def _screen(text: str) -> list[str]:
    if layout.width() < layout.FULL_WIDTH:
        return layout.block(text, "  ")
    return [f"  {line}" for line in printable(text).split("\n")]


def _gist(message: schema.Message) -> str:
    """A waiting message on one short line, with its sender unless that is the owner or shiftlog."""
    name = {"agent": message["sender"], "board": message["sender"], "unknown": "an unknown sender"}
    sender = name.get(message.get("by", ""))
    return (f"From {sender}: " if sender else "") + wording.gist(message["text"], 100)


def _age(then: str | None, now: datetime) -> str:
    return durations.brief((now - datetime.fromisoformat(then)).total_seconds()) if then else ""
