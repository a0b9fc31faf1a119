"""Tells the owner of pinned rules that were changed without a person.

The notebook's commands may run in a sandbox with no way to the daemon, so the daemon reads the notebooks.
"""

import time
from contextlib import closing

from shiftlog.book.cache import changed_rules, database
from shiftlog.book.place import find_place
from shiftlog.config.schema import Config
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.incidents import Incidents
from shiftlog.text.formatting import one_line

LOOK_EVERY = 30.0
_AFTER_SUBJECT = " said "


def bring_in_step(config: Config, incidents: Incidents) -> bool:
    """Keep one incident open for each changed rule in the agents' notebooks.

    Blocks. Returns whether any was opened or closed.
    """
    wanted = _incident_texts(config)
    listed = {item.text: item.id for item in incidents.all_open() if item.kind is IncidentKind.RULE_CHANGED}
    still_changed = set(map(_subject, wanted))
    for text, number in listed.items():
        if text not in wanted and number is not None:
            subject = _subject(text)  # if it has only changed again, that is no all-clear
            all_clear = None if subject in still_changed else f"{subject} is settled."
            incidents.close_one(number, all_clear, time.time())
    for text in sorted(wanted - listed.keys()):
        incidents.open(None, IncidentKind.RULE_CHANGED, text, time.time())
    return wanted != listed.keys()


def _incident_texts(config: Config) -> set[str]:
    places = (find_place(str(agent.cwd), str(config.home.root)) for agent in config.agents.values())
    texts = set()
    for place in {place.folder: place for place in places if place}.values():
        with closing(database.open_fresh(place)) as db:
            for rule in changed_rules.all_of(db):
                subject = f"The rule {rule.id} in {place.audience_folders[rule.audience]}"
                texts.add(one_line(f'{subject}{_AFTER_SUBJECT}"{rule.title}": {rule.change}.'))
    return texts


def _subject(text: str) -> str:
    """The part of an incident's text that names the rule."""
    return text.partition(_AFTER_SUBJECT)[0]
