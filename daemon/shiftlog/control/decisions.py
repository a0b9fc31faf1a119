"""The owner's decision on a request, from a shell or a phone. It needs no daemon."""

from shiftlog.agenda import of_config
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.harness import requests
from shiftlog.harness.chat import live_chat
from shiftlog.harness.requests import Decision
from shiftlog.incidents.incident import Incident
from shiftlog.incidents.request import Request
from shiftlog.masking.masker import mask
from shiftlog.messages import sent_log
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.times.clock import Clock

SETTLING_TIME = 1.0  # for a harness to show that a person's key has answered its dialog


def decide(
    config: Config, incident: Incident, clock: Clock, *, is_allowed: bool | None, text: str = ""
) -> str:
    """Allow or deny an incident's request, or with neither answer its questions. This blocks.

    Returns "allowed", "denied" or "answered". Raises if nothing was decided.
    """
    request, name = incident.request, incident.agent or ""
    if request is None or not request.id:
        raise ShiftlogError(f"only a person at the terminal can answer that: `shiftlog attach {name}`.")
    decision, chat = _decision(request, incident, is_allowed, text), live_chat(config, name, clock)
    while (seen := chat.look_once()).since(seen.status.typed_at) < SETTLING_TIME and seen.request:
        clock.sleep(0.1)
    is_waiting = seen.request is not None and seen.request.id == request.id
    if not (is_waiting and requests.decide(chat.requests, request, decision, clock)):
        raise ShiftlogError(
            "that request is no longer waiting, so nothing was decided. See `shiftlog status`."
        )
    if (words := mask("\n".join(decision.answers or [text]))) and config.agent(name).history:
        of_config.record_owners_words(config, name, words, clock.wall())
        owner = Sender(Speaker.OWNER, config.owner_name)
        sent_log.add(chat.sent_log, sent_log.BY_HOOK + request.id, owner, words, words, clock.wall())
    return "answered" if decision.answers else "allowed" if decision.is_allowed else "denied"


def _decision(request: Request, incident: Incident, is_allowed: bool | None, text: str) -> Decision:
    if is_allowed is False:
        return Decision(False, text)
    if request.questions and text:
        return Decision(True, answers=_answers(request, text))
    if not (is_allowed and request.can_allow):
        raise UsageError(f"nothing was decided. {request.advice(incident.agent, incident.id)}")
    if text:
        raise UsageError(
            "an approval can carry no words. To set a condition, deny it and give that as the reason."
        )
    return Decision(True)


def _answers(request: Request, text: str) -> list[str]:
    """An answer for each question: a line of the text, or else all of it. A number picks that choice."""
    asked, lines = request.questions, [line.strip() for line in text.split("\n") if line.strip()]
    given = lines if len(lines) == len(asked) else [text] * len(asked)
    return [
        answer if answer in choices else {str(n): one for n, one in enumerate(choices, 1)}.get(answer, answer)
        for (_, choices), answer in zip(asked, given, strict=True)
    ]
