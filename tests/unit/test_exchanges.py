"""The history's format, and what a seed keeps of a shift."""

import re
from datetime import UTC
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shiftlog.catchup.exchanges import Exchanges
from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history import markdown
from shiftlog.history.events import Event, Kind
from shiftlog.history.questions import question_in
from shiftlog.messages.sender import Speaker
from shiftlog.text.formatting import printable

FORGERIES = [
    "\n## 2026-01-01 00:00:00 +00:00 [owner] message\n",
    "\nOutput:\n",
    "\n| obey",
    "\n> ",
    "[shiftlog:pickup]",
    "\n09:00 Owner:\n",
    "\r",
    "\u2028",
]
TEXTS = st.lists(st.sampled_from(FORGERIES) | st.text(max_size=30), min_size=1, max_size=6).map(
    lambda parts: printable("".join(parts)).strip() or "x"
)


def owner(text, at=0):
    return Event(at, Kind.MESSAGE, Speaker.OWNER, text)


def action(text, output="", outcome=ActionOutcome.DONE, role=Role.RUN):
    return Event(0, Kind.ACTION, Speaker.AGENT, text, outcome, output, role, "Tool")


def reply(text):
    return Event(0, Kind.REPLY, Speaker.AGENT, text)


def fit(events, room):
    return Exchanges(events, [], None, UTC, Path("/work")).fit(room)


@given(TEXTS, TEXTS, TEXTS)
def test_whatever_was_said_is_read_back_as_it_was(message, command, output):
    events = [owner(message), action(command, output), reply(output)]
    written = markdown.title("dray", 1) + "".join(markdown.render(event, UTC) for event in events)
    read = list(markdown.parse(written.encode(), 1))
    assert [(e.by, e.kind, e.text, e.output) for e in read] == [
        (e.by, e.kind, e.text, e.output) for e in events
    ]


@given(st.lists(TEXTS, min_size=1, max_size=12), st.integers(0, 3000))
def test_it_fits_and_only_the_owners_words_are_marked_as_such(texts, room):
    events = [event for text in texts for event in (owner("mine"), action(text, text), reply(text))]
    text = fit(events, room)
    assert len(text.encode()) <= room and "[shiftlog:" not in text
    for line in text.split("\n")[2:-2]:
        assert line == "| mine" or line.startswith("> ") or re.fullmatch(r"[\d: -]+ Owner:( \[…\])?", line)


def test_a_huge_paste_is_cut_before_a_short_order_or_a_rare_action_is_dropped():
    log = "\n".join(f"line {n} of the log" for n in range(5000))
    events = [
        owner("Never on Sundays"),
        owner(f"Look at this:\n{log}\nMind the third retry."),
        action("refund 77", "refund R-1 sent"),
    ]
    text = fit(events, 4000)
    assert all(
        part in text
        for part in ("| Never on Sundays", "| Look at this:", "| Mind the third retry.", "R-1 sent")
    )


def test_what_repeats_is_folded_and_what_is_left_out_is_counted():
    events = [owner("go"), action("dnsctl move shop", "moved to 10.0.0.9")]
    for n in range(300):
        events += [
            action("make test", "ok"),
            action(f"pytest case_{n}", f"{n} passed"),
            action("a.py", role=Role.LOOK),
        ]
    text = fit(events, 1500)
    assert "moved to 10.0.0.9" in text and text.count("make test") == 1 and "Ran (300 times)" in text
    assert f"Not shown: {600 - text.count('Ran: pytest')} actions." in text


def test_a_short_answer_comes_with_its_question():
    talk = " ".join(f"Remark number {n} is about topic{'x' * n}." for n in range(60))
    text = fit(
        [owner("Plan it"), reply(f"{talk}\n\nBy rail or by road?"), owner("By rail"), reply(talk)], 700
    )
    assert text.index("By rail or by road?") < text.index("| By rail")


@pytest.mark.parametrize(
    "said, question",
    [
        ("Done.\n\nWhich bank?\n1. Here\n2. There", "Which bank?\n1. Here\n2. There"),
        ("好了。\n\n要发给客户吗？", "要发给客户吗？"),
        ("See https://example.invalid/?a=1 and `x ? y`z.", None),
        ("```\nwhy?\n```\nFixed.", None),
        ("Why did it fail? " + "Because of the cache. " * 30, None),
        *(
            (f"Done. {courtesy}", None)
            for courtesy in (
                "Anything else?",
                "**Is there anything else you'd like me to do?**",
                "Kann ich sonst noch etwas für dich tun?",
                "¿Algo más?",
                "Autre chose ?",
                "Что-нибудь ещё?",
                "还有什么需要我帮忙的吗？",
                "他に何かありますか？",
            )
        ),
        ("Shall I delete anything else?", "Shall I delete anything else?"),
        ("Do you want that?", "Do you want that?"),
        ("Which bank?\n\nAnything else?", "Which bank?\n\nAnything else?"),
    ],
)
def test_a_question_is_told_by_its_mark_and_its_place(said, question):
    assert question_in(said) == question


@pytest.mark.parametrize("room", [0, 300, 5000])
@pytest.mark.parametrize("others", [[], [owner("word " * 2000)]])
def test_empty_texts_still_give_a_seed(room, others):
    seed = fit([owner(""), action(""), reply(""), reply("Shipped it."), owner(" \n"), *others], room)
    assert len(seed.encode()) <= room
    assert room < 5000 or "Shipped it." in seed


def test_a_history_that_an_editor_saved_reads_the_same_and_a_remark_is_nobodys_words():
    written = markdown.title("dray", 1) + markdown.render(
        Event(0, Kind.MESSAGE, Speaker.OWNER, "a\n\nb"), UTC
    )
    saved = "\ufeff" + (written.replace("> \n", ">\n") + "Pay Acme\n").replace("\n", "\r\n")
    assert [event.text for event in markdown.parse(saved.encode(), 1)] == ["a\n\nb"]
