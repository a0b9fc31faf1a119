"""What becomes of the turn that a message begins: it is done, refused and tried again, or cut off.

That a message was delivered says nothing of its work. Jobs, `send --wait` and replies all go by this.
"""

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.messages.message import Message, MessageKind, TurnResult
from shiftlog.shift.effects import CloseIncident, OpenIncident, RepeatJob, SetTurn
from shiftlog.shift.events import Seen
from shiftlog.shift.state import Turn
from shiftlog.shift.transition import Transition
from shiftlog.terminal.activity import REFUSED, Activity

SILENT_END = 0.9  # with no reply, a turn is over once the chat has been at rest for this long


def begin(step: Transition, message: Message) -> None:
    assert message.id
    turns, job = step.state.chat.turns, message.topic if message.kind is MessageKind.JOB else None
    turns.append(Turn(message.id, message.key, job, step.now.awake))
    step.do(SetTurn(message.id, TurnResult.RUNNING))


def watch(step: Transition, seen: Seen) -> None:
    for turn in list(step.state.chat.turns):
        steady_for = min(step.steady_for, step.now.awake - turn.since)
        reply = seen.memory.replies.get(turn.key)
        if seen.activity in (*REFUSED, Activity.LIMITED):
            _refused(step, turn)
        elif seen.activity is not Activity.IDLE:
            continue
        elif reply and not (seen.memory.is_from_screen and steady_for < SILENT_END):
            _done(step, turn, reply)
        elif seen.at_rest and steady_for >= SILENT_END:
            if seen.memory.was_interrupted:
                _cut_off(step, turn, "was interrupted")
            else:
                _done(step, turn, None)


def end_with_the_chat(step: Transition, how: str) -> None:
    """Settle the turns of a chat that has ended or been cleared. `how` completes "its chat ..."."""
    chat = step.state.chat
    for turn in list(chat.turns):
        if turn.job and turn.was_refused:
            chat.turns.remove(turn)
            step.do(RepeatJob(turn.id))
        elif chat.activity is Activity.IDLE and chat.activity_since > turn.since:
            _done(step, turn, None)
        else:
            _cut_off(step, turn, f"was cut off when its chat {how}")


def _refused(step: Transition, turn: Turn) -> None:
    if not turn.was_refused:
        turn.was_refused = True
        step.do(SetTurn(turn.id, TurnResult.REFUSED))
        if turn.job:
            text = (
                f'The job "{turn.job}" is not done: the model\'s service refused it. It will be tried again.'
            )
            step.do(OpenIncident(IncidentKind.JOB_MISSED, text, alert=False, topic=turn.job))


def _done(step: Transition, turn: Turn, reply: str | None) -> None:
    step.state.chat.turns.remove(turn)
    step.do(SetTurn(turn.id, TurnResult.DONE, reply))
    if turn.job:
        step.do(CloseIncident(IncidentKind.JOB_MISSED, None, turn.job))


def _cut_off(step: Transition, turn: Turn, why: str) -> None:
    """End a turn that may be half done. It is not tried again, since an act that is repeated can do harm."""
    step.state.chat.turns.remove(turn)
    step.do(SetTurn(turn.id, TurnResult.CUT_OFF))
    if turn.job:
        text = f'The job "{turn.job}" {why}, and may be half done.'
        step.do(OpenIncident(IncidentKind.JOB_MISSED, text, topic=turn.job))
