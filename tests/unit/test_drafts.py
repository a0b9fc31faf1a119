"""Whose text is in the input box, and what becomes of it, with the bundled profiles."""

from dataclasses import replace

import pytest

from shiftlog import bundled
from shiftlog.harness import box, profile
from shiftlog.messages import steps
from shiftlog.messages.drafts import DraftPolicy
from shiftlog.messages.typist import Typist
from shiftlog.messages.verdict import Verdict
from shiftlog.terminal.screen import Screen
from support.paper_chat import PaperChat, PaperClock

RULE = "─" * 40
LONG = "[Pasted Text: 18 lines]"
SEED = "[shiftlog:pickup] It is Monday.\nThen carry on with what is not done."


def look(harness, drawn, *, pressed="", kept=None, prompt=None, after=""):
    """A look at a box that shows `drawn`, a minute after a person has `pressed` some keys."""
    rules = profile.load(bundled.folder("agents") / f"profiles/{harness}.toml")
    view = PaperChat(PaperClock(), None, keyboard=rules.keyboard).look()
    status = replace(
        view.status, unsent=pressed, kept=kept or {}, typed_at=view.at - 60, input_at=view.at - 60
    )
    before = f"{RULE}\n{prompt or {'claude': '❯', 'gemini': ' >'}[harness]} {drawn}"
    return replace(view, status=status, box=box.read(rules, rules.ready, status, before, f"{after}\n{RULE}"))


def after_sending(drawn):
    return steps.marks_of(SEED) | steps.with_entered(look("gemini", "").status, drawn)


def move(view, policy):
    return Typist("next", "Hello", policy).next_move(view, Verdict.NOT_DELIVERED)


@pytest.mark.parametrize("policy", DraftPolicy)
@pytest.mark.parametrize(
    ("drawn", "pressed"),
    [
        (LONG, "\x1a"),
        (LONG, "\x1bz"),
        (LONG, "oops\x1a\x1a"),
        ("[shiftlog:pickup] It is Monday.", "\x1b[A"),
        ("Then carry on with what is not done.", "\x1b[A"),
    ],
)
def test_a_message_that_undo_brings_back_is_no_draft(drawn, pressed, policy):
    view = look("gemini", drawn, pressed=pressed, kept=after_sending(LONG))
    assert (view.box.draft, view.box.ours) == (None, False)  # as ours, it would be sent a second time
    keys = move(view, policy)
    assert keys.step.startswith("next/clear/") and not keys.keep


@pytest.mark.parametrize(
    ("sent", "drawn", "pressed", "draft"),
    [
        ("hello", "hello", "hello", "hello"),
        ("hello", "hello again", "\x1a again", "hello again"),
        (LONG, LONG, "\x1b[200~my own\nlines\x1b[201~", "my own\nlines"),
        (LONG, "an older thought", "\x1a", "an older thought"),
    ],
)
def test_a_persons_words_are_a_draft_however_like_a_message_they_are(sent, drawn, pressed, draft):
    assert look("gemini", drawn, pressed=pressed, kept=after_sending(sent)).box.draft == draft


def test_a_recalled_message_is_told_from_the_hint_in_an_empty_box():
    for after, is_empty in (("hello", False), ("Type your message", True)):
        view = look("gemini", "", after=after, pressed="\x1b[A", kept=after_sending("hello"))
        assert view.box.shown and view.box.is_empty is is_empty


@pytest.mark.parametrize(("pressed", "is_recalled"), [("\x1b[A", True), ("\x13", False)])
def test_a_long_paste_with_a_new_number_is_ours_only_if_it_came_from_the_history(pressed, is_recalled):
    kept = after_sending("[Pasted text #1 +16 lines]")
    assert (
        look("claude", "[Pasted text #2 +16 lines]", pressed=pressed, kept=kept).box.is_recalled
        is is_recalled
    )


def test_the_hint_after_a_command_is_no_part_of_it():
    view = look("claude", "/clear ", after=" [name]", kept=steps.marks_of("/clear"))
    assert view.box.text == "/clear"
    assert look("claude", "/clear ", after="kitchen", pressed="/clear kitchen").box.draft == "/clear kitchen"


def test_our_own_text_is_erased_and_not_stashed():
    view = look("claude", "hello", pressed="\x1b[A", kept=after_sending("hello"))
    assert move(view, DraftPolicy.LEAVE).keys.startswith(view.keyboard.erase_line.encode())


@pytest.mark.parametrize("policy", DraftPolicy)
@pytest.mark.parametrize("pressed", ["!make deploy", "\x13"])
def test_a_shell_command_that_is_stashed_is_kept_since_the_harness_will_not_return_it(policy, pressed):
    view = look("claude", "make deploy", pressed=pressed, prompt="!")
    assert not view.draft_comes_back and move(view, policy).keep == {steps.DRAFT: "!make deploy"}


def test_a_stashed_draft_comes_back_with_its_long_paste():
    drawn = "see [Pasted text #1 +1 lines]"
    kept = move(look("claude", drawn, pressed="see \x1b[200~one\ntwo\x1b[201~"), DraftPolicy.LEAVE).keep
    assert steps.DRAFT not in kept and look("claude", drawn, kept=kept).box.draft == "see one\ntwo"


def box_on(harness, drawing, pressed=""):
    """The box in a drawing of a screen, where ^ marks the cursor."""
    rules, screen = profile.load(bundled.folder("agents") / f"profiles/{harness}.toml"), Screen(20, 80)
    screen.feed(drawing.replace("\n", "\r\n").replace("^", "\x1b7").encode() + b"\x1b8")
    status = replace(PaperChat(PaperClock(), None).look().status, unsent=pressed)
    around = screen.around_cursor(box.width_beside_sidebar(rules, screen.text()))
    return box.read(rules, rules.ready, status, *around)


def test_opencodes_box_is_read_without_its_border_and_its_sidebar():
    rows = ["", "  ┃", "  ┃  one", "  ┃", "  ┃  two^", "  ┃", "  ┃  Build · m", "  ╹▀▀▀", "   ~/site"]
    beside = [*["LSP"] * 8, "• OpenCode 1.19.5"]
    wide = "\n".join(row.ljust(50 + ("^" in row)) + side for row, side in zip(rows, beside, strict=True))
    for drawing in ("\n".join(rows), wide):
        assert box_on("opencode", drawing).draft == "one\n\ntwo"
        assert box_on("opencode", drawing.replace("Build · m", "Shell    ")).draft == "!one\n\ntwo"


@pytest.mark.parametrize(
    ("harness", "drawing"),
    [
        ("opencode", "\n  ┃\n  ┃  △ Permission required\n  ┃\n  ┃  $ rm x^\n  ┃\n  ┃   Allow once\n  ┃"),
        ("opencode", "\n  ┃\n  ┃  said^\n  ┃\n  ┃  more\n\n  ┃\n  ┃\n  ┃\n  ┃  Build · m\n  ╹▀▀▀"),
        ("pi", f"{RULE}\n\n> ^\n\n→ a model\n{RULE}\n~/site"),
        ("pi", f"{RULE}\n   Session Tree\n  Type to search: ^\n{RULE}\n  • user\n{RULE}\n~/site"),
        ("pi", f"{RULE}\n> ^\n→ Auto-compact\n  escape/ctrl+c to cancel\n{RULE}\n~/site"),
    ],
)
def test_a_menu_or_a_dialog_is_no_box(harness, drawing):
    assert not box_on(harness, drawing, pressed="x").shown
