"""Carries out Adopt: once a chat that shiftlog did not start has ended, it becomes the first history."""

from contextlib import suppress
from functools import partial

from shiftlog.adoption.reading import OldChat
from shiftlog.agenda import questions
from shiftlog.harness import outsiders
from shiftlog.harness.launcher import Launcher
from shiftlog.shift.events import Adopted, StillAdopting
from shiftlog.shift.model import Handover
from shiftlog.shift.state import State
from shiftlog.supervisor.work.notes_follower import NotesFollower
from shiftlog.supervisor.work.shift import Shift
from shiftlog.system.threads import in_thread

SLICE = 10.0  # of reading, between two looks at whether the old chat has been opened again
NOTES_PATIENCE = 30.0


async def adopt(shift: Shift, notes: NotesFollower, state: State) -> Adopted | StillAdopting:
    assert state.departure
    result = await in_thread(partial(_read, shift, state.departure))
    if isinstance(result, StillAdopting):
        return result
    return Adopted(state.shift, await notes.read(state, NOTES_PATIENCE), result.is_recoverable)


def _read(shift: Shift, handover: Handover) -> Adopted | StillAdopting:
    old = OldChat(shift.config, shift.configured, handover, shift.journal, shift.clock)
    launcher = Launcher(shift.config, shift.configured, shift.number)
    if running := outsiders.in_conversation(launcher, old.session):
        return StillAdopting(shift.number, running.account)
    if not old.read(SLICE) or outsiders.in_conversation(launcher, old.session):
        return StillAdopting(shift.number, "the conversation that it adopts is being read")
    facts = old.finish()
    with suppress(OSError):  # the seed then has the dialog as it was
        questions.add_open_dialogs(shift.agenda(), facts["ended_with_it"], shift.clock.wall())
    return Adopted(shift.number, is_recoverable=bool(launcher.profile.recover_arguments))
