"""The history's format, and what a seed keeps of a shift."""

import re
from datetime import UTC
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shiftlog.catchup import unfinished
from shiftlog.catchup.exchanges import Exchanges
from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history import markdown
from shiftlog.history.events import Event, Kind
from shiftlog.history.questions import question_in
from shiftlog.messages.sender import Speaker
from shiftlog.notes.reading import reader
from shiftlog.notes.writing import writer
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


def fit(events, room, **more):
    return Exchanges(events, [], None, UTC, Path("/work"), **more).fit(room)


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


def shown(*events, **more):
    """The lines below a message of the owner's, when there is room for everything."""
    return fit([owner("go"), *events], 10_000, **more).split("\n")[4:-2]


@pytest.mark.parametrize(
    "command, rest",
    [
        ("make test && shiftlog note 'a; b && c'", "make test"),
        ('shiftlog note "it\'s \\"done\\"" && make test', "make test"),
        ("make; A=1 /opt/bin/shiftlog todo add x 2>&1 | tail -1; make test", "make; make test"),
        ("shiftlog note <<'END'\nit's done\nrm -rf x\nEND\nmake test", "make test"),
        ("shiftlog note <<END && make test\ndone\nEND", "make test"),
        ("make test\ncat <<-END | shiftlog note\n\tdone\n\tEND", "make test"),
        ('make test && shiftlog note "$(cat <<\'END\'\nsaid "a) b\nEND\n)"', "make test"),
        ('make test && \\\n  shiftlog note "at $(date)"', "make test"),
        ("make test | shiftlog note", "make test"),
        ("for n in 1 2; do shiftlog done $n; make; done", "for n in 1 2; do […] ; make; done"),
        ("(cd a && make && shiftlog note x)", "(cd a && make )"),
        ("shiftlog note x; shiftlog post --to mole 'Yours\nnow'", "shiftlog post --to mole 'Yours now'"),
        ("echo 'a; shiftlog note x' > run.sh; shiftlog hold 1h", "echo 'a; shiftlog note x' > run.sh"),
        ("cat > a <<END\nshiftlog note x\nEND\nshiftlog note y", "cat > a <<END shiftlog note x END"),
    ],
)
def test_shiftlogs_part_of_a_command_is_left_out(command, rest):
    output = "Noted in /work/notes.md\n3 passed\nPosted to /board.md"
    assert shown(action(command, output)) == [f"> Ran: {rest} => 3 passed"]


@pytest.mark.parametrize(
    "command",
    [
        "cd /work && shiftlog note x",
        "shiftlog recall x | head -5",
        "shiftlog agenda; echo; shiftlog ask 'Why?'",
    ],
)
def test_a_command_that_is_all_shiftlogs_is_left_out(command):
    assert shown(action(command, "anything")) == []


@pytest.mark.parametrize(
    "command",
    [
        'shiftlog note "$(deploy now)"',
        "shiftlog history | mail kim",
        "shiftlog read > copy.md",
        "shiftlog restart mole",
        "grep shiftlog notes",
    ],
)
def test_an_act_is_kept_though_shiftlog_is_in_it(command):
    assert shown(action(command, "ok")) == [f"> Ran: {command} => ok"]


def test_shiftlogs_failure_does_not_pass_for_that_of_the_rest():
    [line] = shown(
        action("deploy && shiftlog note", "live\nshiftlog: there is no text.", ActionOutcome.FAILED)
    )
    assert line == "> Failed: deploy && shiftlog note => live / shiftlog: there is no text."


def test_a_message_to_a_colleague_gets_one_line():
    [line] = shown(action("shiftlog send mole <<'END'\nYours\nEND", "Delivered to mole.", role=Role.OWN))
    assert line == "> Ran: shiftlog send mole <<'END' Yours END"


def test_records_that_shiftlog_printed_are_not_quoted_again():
    output = (
        "## 2026-10-05 15:40:12 +01:00 [dray] Title\nIts body\n2026-10-05 15:41 mole to dray\n  A post\n\n"
        "Shift 3, 2026-10-05\n15:42:00 owner: message\n| Old words\n2026-10-05 15:43:00 build passed"
    )
    command = action("shiftlog read; shiftlog board; shiftlog history; make", output)
    assert shown(command, notes={"Its body"}) == ["> Ran: make => 2026-10-05 15:43:00 build passed"]


def test_a_reply_keeps_its_line_breaks():
    text = "Two things. Both small:\n\n1. One\n   - below it\n2. Two\n```\nif x:\n    y()\n```"
    assert shown(reply(text)) == [f"> {line}" for line in f"Replied: {text}".split("\n")]


def test_what_was_said_twice_is_shown_once():
    request, sentence = "Check the pumps. " * 10, "All of the pumps are running well."
    text = fit([owner(request), reply(sentence), owner(request, 60), reply(sentence)], 5000)
    assert text.count(request) == text.count(sentence) == 1 and "00:01 Owner: (the same as at" in text


def test_a_log_gives_way_to_the_lines_that_differ():
    log = [f"[{n}] worker: copied part{n}" for n in range(40)]
    output = "\n".join([*log[:20], "disk b is nearly full", *log[20:]])
    assert shown(action("copy", output)) == [f"> Ran: copy => […] disk b is nearly full […] {log[-1]}"]


@pytest.mark.parametrize("texts", [[""], ["", "x" * 5000]])
def test_an_empty_message_does_no_harm(texts):
    assert "Owner:" in fit([owner(text) for text in texts], 2000)


def test_a_remark_stands_below_the_owners_message_and_takes_room():
    events = [owner("Never on Sundays"), reply("Agreed."), owner("Thanks")]

    def remark_on(event):
        return "(This order\nhas ended.)" if "Never" in event.text else ""

    text = fit(events, 2000, remark_on=remark_on)
    assert "| Never on Sundays\n(This order has ended.)\n> Replied" in text and "| Thanks\n[…]" in text
    for room in range(400, 700, 7):
        text = fit(events, room, remark_on=remark_on)
        assert len(text.encode()) <= room and ("Sundays" in text) == ("has ended" in text)


def test_recovered_notes_are_in_the_seed_only_if_the_chat_would_not_read_them(tmp_path):
    path, at = tmp_path / "notes.md", 1_800_000_000.7
    path.touch()
    rows = [
        SimpleNamespace(handover=SimpleNamespace(stopped_at=stopped_at), facts={"recovered": text})
        for stopped_at, text in ((at, "Appended"), (at + 60, "Not appended"))
    ]
    writer.add_recovered_entry(path, "dray", "Appended", at, UTC)
    notes = reader.parse(path.read_text(), UTC, at + 100)
    assert unfinished.recovered(rows, [notes]).items == ["> Not appended"]
    assert unfinished.recovered(rows, []).items == ["> Appended", "> Not appended"]
