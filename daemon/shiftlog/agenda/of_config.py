"""The agendas of a config's agents."""

from shiftlog.agenda.agenda import Agenda
from shiftlog.agenda.changes import unknown
from shiftlog.agenda.items import Item
from shiftlog.config.schema import Config
from shiftlog.messages import owners_words


def of(config: Config, name: str) -> Agenda:
    agent = config.agent(name)
    return Agenda(config.home, agent.name, agent.notes, config.zone)


def every_item(config: Config, now: float) -> list[Item]:
    """The items of all agents. An order to all is there once, and is open while it holds for any."""
    found: dict[tuple[str | None, str], Item] = {}
    for item in (item for name in config.agents for item in of(config, name).items(now)):
        if item.is_open or (item.agent, item.id) not in found:
            found[item.agent, item.id] = item
    return list(found.values())


def with_item(config: Config, name: str, now: float) -> tuple[Agenda, Item]:
    """The agenda that has the item of this id; for an order to all, one where it still holds, if any does."""
    agendas = (of(config, agent) for agent in config.agents)
    found = [(agenda, item) for agenda in agendas for item in agenda.items(now) if item.id == name.lower()]
    if not found:
        raise unknown(name)
    return max(found, key=lambda pair: pair[1].is_open)


def record_owners_words(config: Config, name: str, text: str, at: float) -> None:
    """Keep what the owner says to an agent as proof, unless no history is to be kept."""
    if config.agent(name).history:
        owners_words.add(config.home.owners_words(name), text, at)
