"""Carries out Recover: a copy of the chat that has ended writes the notes that the chat did not."""

from dataclasses import replace
from functools import partial

import structlog

from shiftlog import bundled
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness import copies
from shiftlog.harness.launcher import Launcher
from shiftlog.history import tokens
from shiftlog.journal.database import JournalError
from shiftlog.journal.usage import OF_A_COPY
from shiftlog.masking.masker import mask
from shiftlog.notes.writing import writer
from shiftlog.shift.events import Recovered
from shiftlog.shift.model import Handover, Reason
from shiftlog.shift.state import State
from shiftlog.supervisor.work.shift import Shift
from shiftlog.system import cancelling
from shiftlog.system.threads import in_thread
from shiftlog.text.formatting import ends, printable
from shiftlog.times import durations, local_time

NOTES_LIMIT = 20_000  # characters

log = structlog.get_logger("shiftlog")


async def recover(shift: Shift, state: State) -> Recovered:
    assert state.arrival
    return Recovered(state.shift, await in_thread(partial(ask_a_copy, shift, state.arrival)))


def ask_a_copy(shift: Shift, handover: Handover) -> bool:
    """Ask a copy for notes, and return whether there are any.

    Its answer is journalled, so it is asked once.
    """
    journal, agent = shift.journal, shift.agent()
    facts = journal.facts(shift.name, handover.number)
    try:
        if "not_recovered" in facts:
            return False
        text = facts.get("recovered") or cancelling.Scope(agent.recover_timeout).call(
            partial(_ask, shift, handover)
        )
        journal.add_facts(shift.name, handover.number, recovered=text)
        writer.add_recovered_entry(
            agent.notes, shift.name, text, handover.stopped_at or shift.clock.wall(), shift.config.zone
        )
    except JournalError:
        raise
    except (OSError, ShiftlogError) as error:
        why = mask(cause(error))
        log.warning("no notes were recovered", agent=shift.name, why=why)
        journal.add_facts(shift.name, handover.number, not_recovered=why)
        return "recovered" in journal.facts(shift.name, handover.number)
    return True


def _ask(shift: Shift, handover: Handover) -> str:
    facts, agent = shift.journal.facts(shift.name, handover.number), shift.agent()
    path, transcript_format = facts.get("transcript", [None, None])
    conversation = copies.Conversation(path or "", transcript_format, facts.get("model", ""))
    since = "You wrote no entry."
    if handover.reason is Reason.ADOPTED:  # whatever notes there are, this chat may not have kept them
        since = "Take it that you wrote no entry, and cover the whole conversation."
    elif handover.last_note_at:
        ago = durations.spell(max(0.0, (handover.stopped_at or 0.0) - handover.last_note_at))
        since = (
            f"Your last entry was at {local_time.stamp(handover.last_note_at, shift.config.zone)}, {ago} "
            "before that."
        )
    # As part of the next shift, a copy that outlives this daemon is ended before that shift's chat starts.
    launcher = Launcher(shift.config, agent, shift.number + 1)
    answer, usage = copies.ask(
        launcher, conversation, bundled.message("recover", since=since), agent.recover_timeout
    )
    of_copy = tokens.conversation_of(path) + OF_A_COPY
    named = (replace(used, model=used.model or conversation.model) for used in usage)
    spent = [tokens.spent(shift.clock.wall(), used, of_copy, for_handover=True) for used in named]
    shift.journal.usage.add(shift.name, spent)
    if not (answer := printable(answer).strip()):
        raise ShiftlogError("the copy said nothing.")
    return ends(mask(answer), NOTES_LIMIT)
