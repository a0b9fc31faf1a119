"""What a message from the phone means. This is pure, and knows no service."""

import re
from collections.abc import Sequence
from hmac import compare_digest
from typing import NamedTuple

from shiftlog.config.pairing import GUESSES_EACH, Pairing
from shiftlog.errors import did_you_mean
from shiftlog.phone.cards import ALLOW, DENY, Asks, Button, Card
from shiftlog.phone.service import Form, Incoming
from shiftlog.text.formatting import printable

HELP = """\
NAME: TEXT writes to an agent, and so does a reply to its message. With one agent, no name is needed.

/status [NAME]
/digest [NAME]
/agenda [NAME]
/recall WORDS
/order NAME: TEXT, or all: TEXT
/restart NAME

"!" does as well as "/"."""
STALE = "That is no longer waiting, so nothing was decided."
_COMMAND = re.compile(r"[/!]([A-Za-z]+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL)
_ADDRESS = re.compile(r"@?([A-Za-z0-9][\w.-]{0,39}) ?[:：](\s*)(.*)", re.DOTALL)


class Earlier(NamedTuple):
    """The message of shiftlog's that is replied to or pressed on."""

    agent: str | None
    card: Card


# What is to be done


class TurnAway(NamedTuple):
    """An answer for someone who is not heard. It tells them nothing of the office."""

    text: str
    is_wrong_guess: bool = False


class Welcome(NamedTuple):
    """Complete the pairing if need be, and say what the phone can do and what is waiting."""


class Tell(NamedTuple):
    text: str


class Send(NamedTuple):
    agent: str
    text: str
    is_forwarded: bool = False


class Answer(NamedTuple):
    text: str


class Decide(NamedTuple):
    is_allowed: bool | None  # None for the answers to a dialog
    text: str = ""


class Run(NamedTuple):
    """Run one of shiftlog's commands."""

    words: tuple[str, ...]
    given: str = ""


Action = TurnAway | Welcome | Tell | Send | Answer | Decide | Run


def respond(
    incoming: Incoming, pairing: Pairing, agents: Sequence[str], earlier: Earlier | None, now: float
) -> Action | None:
    text = printable(incoming.text).strip()
    if not incoming.is_private:
        return TurnAway("This bot works only in a private chat. Nothing that is written here is heard.")
    if not pairing.is_complete:
        return _before_pairing(incoming, text, pairing, now)
    if (incoming.sender, incoming.chat) != (pairing.person, pairing.chat):
        return TurnAway("This bot is private. Your message was not passed on.")
    if incoming.form is Form.PRESS:
        return _press(text, earlier)
    if incoming.form is Form.EDIT:
        return Tell("An edit is not passed on. Send it as a new message.")
    if incoming.form is Form.OTHER or not text:
        return Tell("Only text can be passed on, so that was not, nor any caption. Write it as a message.")
    if incoming.is_forwarded or not own_words(text):
        return _not_their_word(text, agents, earlier)
    command = _COMMAND.fullmatch(text)
    if earlier and earlier.card.subject and (not command or command[1].lower() in (ALLOW, DENY)):
        return _reply(own_words(text), earlier.card)
    if command:
        return _command(command[1].lower(), (command[2] or "").strip(), agents, earlier)
    name, text = _addressed(text, agents, earlier)
    if isinstance(name, Tell):
        return name
    return Send(name, text) if text else Tell(f"There is no text for {name}.")


def own_words(text: str) -> str:
    """The text without the lines that it quotes."""
    return "\n".join(line for line in text.split("\n") if not line.lstrip().startswith(">")).strip()


def _before_pairing(incoming: Incoming, text: str, pairing: Pairing, now: float) -> Action:
    tries = GUESSES_EACH - pairing.wrong_guesses.count(incoming.sender)
    if not pairing.takes_code(now) or tries <= 0:
        return TurnAway("The code has expired, or was guessed at too often. Run `shiftlog pair` again.")
    guess = re.fullmatch(r"[/!]start\s+(\S+)", text, re.IGNORECASE)
    is_theirs = incoming.form is Form.TEXT and not incoming.is_forwarded
    if not (guess and is_theirs and pairing.person in ("", incoming.sender)):
        return TurnAway("This bot is not paired yet. Send the line that `shiftlog pair` printed.")
    if compare_digest(guess[1].upper().encode(), pairing.code.encode()):
        return Welcome()
    return TurnAway(f"That is not the code. Tries left: {tries - 1}.", is_wrong_guess=True)


def _not_their_word(text: str, agents: Sequence[str], earlier: Earlier | None) -> Action:
    """Someone else's text can name no agent, give no command and answer nothing."""
    name = earlier.agent if earlier and earlier.agent else agents[0] if len(agents) == 1 else None
    if name and not (earlier and earlier.card.subject):
        return Send(name, text, is_forwarded=True)
    return Tell("Forwarded or quoted text is not your word, so that was not passed on. Write it yourself.")


def _press(mark: str, earlier: Earlier | None) -> Action | None:
    if earlier is None:
        return Tell(STALE)
    button = next((button for button in earlier.card.buttons if button.mark == mark), None)
    if button:
        return _pressed(button, earlier.card)
    return Tell("That is not one of its buttons, so nothing was decided.") if earlier.card.subject else None


def _pressed(button: Button, card: Card) -> Action:
    if button.mark in (ALLOW, DENY):
        return Decide(button.mark == ALLOW)
    is_question = card.subject and card.subject.asks is Asks.QUESTION
    return Answer(button.label) if is_question else Decide(None, button.label)


def _reply(text: str, card: Card) -> Action:
    """A reply to a question or a request. It can do all that a button can, and no more."""
    assert card.subject
    if card.subject.asks is Asks.QUESTION:
        return Answer(text)
    if denial := re.fullmatch(r"[/!]deny\b\s*(.*)|deny\.?", text, re.IGNORECASE | re.DOTALL):
        return Decide(False, denial[1] or "")
    if card.subject.asks is Asks.DIALOG:
        return Decide(None, text)
    if re.fullmatch(r"[/!]?allow\.?", text, re.IGNORECASE):
        if any(button.mark == ALLOW for button in card.buttons):
            return Decide(True)
        return Tell("That message has no Allow button, so nothing was decided.")
    return Decide(False, text)


def _command(command: str, rest: str, agents: Sequence[str], earlier: Earlier | None) -> Action:
    match command:
        case "start" | "help":
            return Welcome()
        case "status" | "digest" | "agenda" if not rest:
            return Run((command,))
        case "status" | "digest" | "agenda" | "restart":
            name = (_known(rest, agents) or _unknown(rest, agents)) if rest else _implied(agents, earlier)
            return name if isinstance(name, Tell) else Run((command, name))
        case "recall" if rest:
            address = _ADDRESS.fullmatch(rest)
            if address and address[3] and (agent := _known(address[1], agents)):
                return Run(("recall", "--agent", agent, f" {address[3]}"))
            return Run(("recall", f" {rest}"))  # with the space, it cannot be taken for a flag
        case "order" if own_words(rest):
            return _order(own_words(rest), agents, earlier)
        case "recall" | "order":
            return Tell(f"There is no text after {command}.\n\n{HELP}")
        case "allow" | "deny":
            return Tell("Nothing was decided. Send that as a reply to the request.")
    return Tell(f'There is no command "{command[:40]}", so nothing was done.\n\n{HELP}')


def _order(text: str, agents: Sequence[str], earlier: Earlier | None) -> Action:
    to_all = re.fullmatch(r"(?:all ?:|(?:--|—)all\s)\s*(.*)", text, re.IGNORECASE | re.DOTALL)
    if to_all and not _known("all", agents):
        return Run(("order", "--all", "-"), to_all[1])
    name, text = _addressed(text, agents, earlier)
    return name if isinstance(name, Tell) else Run(("order", "--agent", name, "-"), text)


def _addressed(text: str, agents: Sequence[str], earlier: Earlier | None) -> tuple[str | Tell, str]:
    """Whom a text is for, and the text without that name."""
    implied = _implied(agents, earlier)
    if address := _ADDRESS.fullmatch(text):
        word, space, rest = address.groups()
        if name := _known(word, agents):
            return name, rest
        # "Note: ..." begins a sentence. "ivy: ..." and "Drey: ..." were meant for somebody.
        is_like_a_name = word.islower() or did_you_mean(word, list(agents))
        if space and (is_like_a_name or isinstance(implied, Tell)):
            return _unknown(word, agents), text
    return implied, text


def _implied(agents: Sequence[str], earlier: Earlier | None) -> str | Tell:
    if earlier and earlier.agent:
        return _known(earlier.agent, agents) or _unknown(earlier.agent, agents)
    if len(agents) == 1:
        return agents[0]
    return Tell(f"Which agent? Nothing was done. Give its name first, as in NAME: TEXT. {_listed(agents)}")


def _known(word: str, agents: Sequence[str]) -> str | None:
    return next((name for name in agents if name.casefold() == word.casefold()), None)


def _unknown(word: str, agents: Sequence[str]) -> Tell:
    return Tell(f'There is no agent "{word[:40]}", so nothing was done. {_listed(agents)}')


def _listed(agents: Sequence[str]) -> str:
    return f"The agents are: {', '.join(agents)}." if agents else "There are no agents yet."
