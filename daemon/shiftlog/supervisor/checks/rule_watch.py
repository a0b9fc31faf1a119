"""Tells the owner of pinned rules that were changed without a person.

The notebook's commands may run in a sandbox with no way to the daemon, so the daemon reads the notebooks.
"""

from contextlib import closing

from shiftlog.book.cache import changed_rules, database
from shiftlog.book.place import find_place
from shiftlog.config.schema import Config
from shiftlog.incidents.incident import Incident, Problem
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.incidents import Incidents
from shiftlog.text.formatting import one_line

LOOK_EVERY = 30.0
_AFTER_SUBJECT = " said "


def check(config: Config, incidents: Incidents, now: float) -> bool:
    """Keep one incident open for each changed rule, and return whether any was opened or closed.

    This blocks.
    """
    texts = sorted(_incident_texts(config, now))
    still_changed = set(map(_subject, texts))

    def all_clear(incident: Incident) -> str | None:
        subject = _subject(incident.text)  # if it has only changed again, that is no all-clear
        return None if subject in still_changed else f"{subject} is settled."

    problems = [Problem(None, IncidentKind.RULE_CHANGED, text, topic=text) for text in texts]
    return bool(incidents.reconcile([IncidentKind.RULE_CHANGED], problems, now, all_clear))


def _incident_texts(config: Config, now: float) -> set[str]:
    places = (
        find_place(str(cwd), str(config.home.root)) for cwd in {agent.cwd for agent in config.agents.values()}
    )
    texts = set()
    for place in {place.folder: place for place in places if place}.values():
        with closing(database.open_fresh(place, now)) as db:
            for rule in changed_rules.all_of(db):
                subject = f"The rule {rule.id} in {place.audience_folders[rule.audience]}"
                texts.add(one_line(f'{subject}{_AFTER_SUBJECT}"{rule.title}": {rule.change}.'))
    return texts


def _subject(text: str) -> str:
    """The part of an incident's text that names the rule."""
    return text.partition(_AFTER_SUBJECT)[0]
