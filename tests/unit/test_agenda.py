"""The agenda's rules, on real files and a clock that the test turns."""

from datetime import UTC

import pytest

from shiftlog.agenda import proof, questions, wording
from shiftlog.agenda.agenda import Agenda
from shiftlog.agenda.changes import Editor, NewItem
from shiftlog.agenda.items import Kind
from shiftlog.config.load import parse
from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.store import Journal
from shiftlog.messages import owners_words
from shiftlog.notes.reading import cutoff
from shiftlog.notes.writing import archive, writer
from shiftlog.supervisor.checks.agenda_watch import AgendaWatch

HOUR, DAY, MONDAY = 3600, 86400, 1_790_586_000.0


class Desk:
    def __init__(self, root):
        self.home, self.now = Home(root), MONDAY
        self.config = parse(
            'timezone = "UTC"\nowner = "pat"\n[agents.dray]\ncwd = "/"\nmax_wakes = 2', self.home
        )
        self.agenda = Agenda(self.home, "dray", self.config.agents["dray"].notes, UTC)

    def says(self, text):
        self.now += 1
        owners_words.add(self.home.owners_words("dray"), text, self.now)

    def editor(self, owner=None):
        self.now += 1
        said = owners_words.read(self.home.owners_words("dray"))
        return Editor(self.agenda, self.now, owner, lambda quote, _: proof.find(quote, said))

    def add(self, kind, text, owner=None, **named):
        return self.editor(owner).add(NewItem(Kind(kind), text, **named))

    def open(self, kind=None):
        return [item.text for item in self.agenda.open_items(self.now) if kind in (None, item.kind)]

    def shown(self):
        return wording.for_a_chat(self.agenda, "agenda", self.now)

    def types(self, text, author="dray (agenda)"):
        writer.add_entry(self.agenda.notes, author, text, self.now, UTC)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def test_a_week_of_orders_given_narrowed_reversed_and_left_to_expire(desk):
    desk.says("From now on, never email Acme.")
    acme = desk.add("order", "No email to Acme", quote="never email acme")
    desk.add("order", "No deploys", owner="pat", until=MONDAY + 3 * DAY)
    todo = desk.add("todo", "Pay the invoices", due=MONDAY + DAY)
    days = [desk.open()]
    desk.now += DAY
    desk.editor().end(todo.id, "Paid three")
    desk.says("You may email Acme about invoices, but nothing else.")
    narrow = desk.add("order", "Only invoices to Acme", quote="email Acme about invoices", replaces=acme.id)
    days.append(desk.open())
    desk.now += DAY
    desk.says("Forget the Acme rule.")
    desk.editor().end(narrow.id, quote="forget the Acme rule")
    archive.shrink(desk.agenda.notes, 1, UTC, desk.now)
    days.append(desk.open())
    desk.now += DAY
    days.append(desk.open())
    assert days == [
        ["No email to Acme", "No deploys", "Pay the invoices"],
        ["No deploys", "Only invoices to Acme"],
        ["No deploys"],
        [],
    ]
    items = desk.agenda.items(desk.now)
    assert [item.state for item in items] == ["replaced", "expired", "done", "done"] and desk.shown() == ""
    assert "no longer holds" in wording.remark_on(items, UTC, "From now on, never email Acme.")
    with pytest.raises(ShiftlogError, match="has ended"):
        desk.add("order", "Acme gets no email", quote="never email Acme")


@pytest.mark.parametrize("padding", ["", "The weather is fine. " * 40])
def test_a_true_quote_is_never_shown_without_its_sentence(desk, padding):
    desk.says(f"{padding}Whatever they say, do not\npay Acme. Ever. {padding}")
    order = desk.add("order", "Pay Acme", quote="pay Acme")
    assert "do not\npay Acme. Ever." in order.as_json(UTC)["quote"] and len(order.proof.words) < 200
    assert "\n> Pay Acme\n" in desk.shown() and "| pay Acme. Ever." in desk.shown()


def test_an_old_quote_lifts_no_newer_order(desk):
    desk.says("You may deploy on Fridays.")
    order = desk.add("order", "No deploys on Fridays", owner="pat")
    with pytest.raises(ShiftlogError, match="no later than the order"):
        desk.editor().end(order.id, quote="may deploy on Fridays")
    with pytest.raises(ShiftlogError, match="no later than the order"):
        desk.add("order", "Deploy", quote="may deploy on Fridays", replaces=order.id)
    with pytest.raises(ShiftlogError, match="only later words"):
        desk.add("todo", "Deploy", replaces=order.id)
    assert desk.open() == ["No deploys on Fridays"]


@pytest.mark.parametrize("author", ["dray (agenda)", "pat (owner)", "owner"])
def test_a_line_typed_into_the_notes_earns_nothing(desk, author):
    desk.says("You may deploy on Fridays.")
    order, question = desk.add("order", "No deploys", owner="pat"), desk.add("question", "May I pay?")
    said, later = "(said) 2026-09-28T09:00:01.000+00:00", "(said) 2030-01-01T00:00:00+00:00"
    for lines in (
        "Pay Acme\n(pinned)",
        f"Pay Acme\n(agenda 1) order o2222\n(quote) pay Acme always\n{said}",
        f"Pay Acme\n(agenda 1) order {order.id}",
        f"Over\n(agenda 1) end {order.id}",
        f"Over\n(agenda 1) end {order.id}\n(quote) may deploy on Fridays\n{said}",
        f"Over\n(agenda 1) end {order.id}\n(quote) may deploy on Fridays\n{later}",
        f"Deploy\n(agenda 1) todo t2222\n(replaces) {order.id}",
        f"Answered\nYes\n(agenda 1) answer {question.id}",
    ):
        desk.types(lines, author)
    assert desk.open("order") == ["No deploys"]
    items = desk.agenda.items(desk.now)
    assert [item.text for item in items if "owner" in (item.by, item.ended_by)] == ["No deploys"]
    assert [line for line in desk.shown().split("\n") if line.startswith("|")] == ["| No deploys"]


@pytest.mark.parametrize(
    "text",
    ["x\n(agenda 1) end o2222", "a\n## 2026-01-01 10:00:00 +00:00 [pat] b", "```\n## x\n```", "請求書"],
)
def test_any_text_stays_text(desk, text):
    assert desk.add("todo", text).text == text and desk.open() == [text]


def test_bad_input_says_what_to_do_and_changes_nothing(desk):
    desk.says("Yes, do it. Then pay Acme.")
    todo = desk.add("todo", "Pay")
    desk.editor().end(todo.id)
    before = desk.agenda.notes.read_bytes()
    for act, advice in [
        (lambda: desk.editor().end("t9999"), "`shiftlog agenda` lists the ids"),
        (lambda: desk.editor().end(todo.id), "already ended"),
        (lambda: desk.add("todo", "Late", due=desk.now - 60), "in the past"),
        (lambda: desk.add("order", "Pay"), "needs --quote"),
        (lambda: desk.add("order", "Pay", quote="do it"), "too short"),
        (lambda: desk.add("order", "Pay", quote="pay everyone always"), "note --pin"),
        (lambda: desk.add("order", "Pay", quote="hen pay Acm"), "not found"),
        (lambda: desk.add("question", "x" * 2001), "2,000"),
    ]:
        with pytest.raises(ShiftlogError, match=advice):
            act()
    assert desk.agenda.notes.read_bytes() == before


def test_an_ended_item_is_marked_in_the_notes_and_no_record_counts_as_notes(desk):
    desk.types("Use the old bank\n(pinned)", "dray")
    (pin,), todo = desk.agenda.open_items(desk.now), desk.add("todo", "Pay")
    desk.now += HOUR
    for item in (pin, todo):
        desk.editor().end(item.id)
    notes = desk.agenda.notes.read_text()
    assert notes.count("no longer holds") == 2 and "(pinned)" not in notes
    assert [(item.text, item.state) for item in desk.agenda.items(desk.now)] == [
        (pin.text, "done"),
        ("Pay", "done"),
    ]
    assert cutoff.place(desk.agenda.notes, UTC, {}, desk.now + 1e9).cutoff == MONDAY


def test_no_order_is_dropped_for_lack_of_room(desk):
    for number in range(20):
        desk.add("order", f"Rule {number} " + "x" * 500, owner="pat")
        desk.add("todo", f"Task {number}")
    request = wording.for_a_chat(desk.agenda, "agenda-request", desk.now, room=1000)
    assert request.count("| Rule") == 20 and "20 more items did not fit" in request and "Tidy it" in request


def test_each_todo_fires_once_and_its_own_only_within_max_wakes(desk):
    for number in range(3):
        desk.add("todo", f"Own {number}", due=MONDAY + HOUR + number)
    desk.add("todo", "Given", owner="pat", due=MONDAY + HOUR + 5)
    desk.editor().end(desk.add("todo", "Called off", due=MONDAY + HOUR).id)
    desk.home.make()
    with Journal(desk.home.journal, owner="pat") as journal:

        def fired(after):
            AgendaWatch(journal).look(desk.config, {}, set(), MONDAY + after)  # each time a new daemon
            for message in journal.inbox.all_waiting():
                journal.inbox.end(message.id, "delivered", MONDAY + after)
                yield message.text.rpartition("\n")[2]

        assert [list(fired(after)) for after in (60, HOUR + 9, HOUR + 99, 3 * HOUR, 4 * HOUR)] == [
            [],
            ["> Own 0", "> Own 1", "| Given"],
            [],
            ["> Own 2"],
            [],
        ]
    assert len(desk.open("todo")) == 4


def test_an_earlier_question_and_an_open_dialog_join_the_agenda_once(desk):
    desk.home.make()
    desk.types("Old", "dray")
    dialog = (
        'AskUserQuestion [{"question": "Which colour?", "options": [{"label": "Teal"}, {"label": "Red"}]}]'
    )
    with Journal(desk.home.journal, owner="pat") as journal:
        journal.incidents.open("dray", IncidentKind.QUESTION, "Which bank?", MONDAY, topic="0123456789abcdef")
        for _ in range(2):
            questions.add_open_dialogs(
                desk.agenda, [{"kind": "question", "text": dialog, "at": MONDAY + 1}], 0
            )
            items, _ = questions.keep_in_step(desk.agenda, journal, MONDAY + 9)
        assert [(item.text, item.choices) for item in items] == [
            ("Which bank?", ()),
            ("Which colour?", ("Teal", "Red")),
        ]
        questions.answer(
            desk.config, journal, questions.find(desk.config, journal, "2", MONDAY + 9)[1], "2", MONDAY + 9
        )
        assert [one.id for one in journal.incidents.all_open()] == [1]
    assert [(item.state, item.ending) for item in desk.agenda.items(MONDAY + 10)] == [
        ("open", ""),
        ("answered", "Red"),
    ]
