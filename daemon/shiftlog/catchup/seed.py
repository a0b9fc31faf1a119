"""The new chat's first message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from shiftlog import bundled
from shiftlog.agenda import questions, wording
from shiftlog.agenda.agenda import Agenda
from shiftlog.agenda.items import Item
from shiftlog.catchup import board, extras, gather, notebook, private, refusals, sections, unfinished
from shiftlog.catchup.exchanges import Exchanges
from shiftlog.catchup.fitting import CatchUp
from shiftlog.catchup.gather import Window
from shiftlog.catchup.own_work import OwnWork
from shiftlog.catchup.parts import Part, PartFailedError
from shiftlog.config.schema import Config
from shiftlog.harness.launcher import Launcher
from shiftlog.history import folder, live
from shiftlog.history.events import Event
from shiftlog.history.screens import letters
from shiftlog.journal.coverage import Covered
from shiftlog.journal.store import EndedWithIt, HandoverFacts, HandoverRow, Journal
from shiftlog.masking.masker import mask
from shiftlog.notes import days
from shiftlog.notes.reading.cutoff import DatedNotes
from shiftlog.shift.model import Ending, Handover, NotesOutcome, Reason
from shiftlog.system import cancelling, files
from shiftlog.text import budget
from shiftlog.text.budget import Section
from shiftlog.text.formatting import count, one_line, printable, size
from shiftlog.text.quoting import defuse, quote, with_plain_addresses
from shiftlog.times import durations, local_time

FALLBACK_DAYS = 7  # how far back to look when no entry gives a cutoff
COMPOSING_TIME = 20.0  # once its parts are in
_MISSING = "Missing from this catch-up, so look for yourself:"
_MOST_HANDOVERS = 10_000  # that are looked back over: months of a crash loop
_ROOM_FOR_NEWS = 600  # with less, the seed's advice is shortened
T = TypeVar("T")


@dataclass(frozen=True)
class Seed:
    text: str
    facts: HandoverFacts
    covered: Covered


class SeedSources(NamedTuple):
    """All that a seed is composed from."""

    config: Config
    launcher: Launcher
    journal: Journal
    dated: DatedNotes
    last: Handover | None  # None for a preview while the chat lives
    now: float
    overflow: Path  # where the unabridged catch-up is written
    notes_moved_from: Path | None = None
    live_events: Sequence[Event] = ()  # for a preview: what the live chat would add if it ended now
    live_loose_ends: Sequence[EndedWithIt] = ()


def compose_or_apologise(sources: SeedSources) -> Seed:
    """Compose a seed, whatever happens. At worst it has no catch-up, and says so."""
    agent = sources.launcher.agent
    slowest = max([2 * agent.catch_up_timeout, *(extra.timeout for extra in agent.catch_up)])
    try:
        return Part(partial(compose, sources), slowest + COMPOSING_TIME).result()
    except PartFailedError as error:
        missing = f"None of the catch-up could be put together: {error}."
    text = _assemble(sources, "", "", CatchUp(news=[Section(_MISSING, "remark", [quote(missing)])]))
    previous = sources.journal.coverage.previous_seed(agent.name)
    return Seed(text, HandoverFacts(missing=[missing]), previous.covered if previous else Covered({}))


def compose(sources: SeedSources) -> Seed:
    """Compose the seed. The only file written is the overflow file, which has the unabridged catch-up."""
    config, launcher, journal, dated, last, now, *_ = sources
    agent, tz, missing = launcher.agent, config.zone, list[str]()
    previous = journal.coverage.previous_seed(agent.name)
    covered = previous.covered if previous else Covered({})
    since = dated.cutoff
    if since is None:
        since = min(now - FALLBACK_DAYS * 86400, previous.at if previous else now)
    times = {"cutoff": since, "previous_seed": previous.at if previous else since, "now": now}
    stamps = {name: local_time.iso(at // 1, tz) or "" for name, at in times.items()}

    def result(what: str, part: Part[T], otherwise: T) -> T:
        try:
            return part.result()
        except PartFailedError as error:
            missing.append(f"{what} could not be read: {error}.")
            return otherwise

    patience, history_mark = agent.catch_up_timeout, list(covered.history)
    from_extras = [
        Part(partial(extras.section, extra, launcher, stamps), extra.timeout + 1) for extra in agent.catch_up
    ]
    from_board = Part(partial(board.news, config, agent.name, covered.posts, since), patience)
    from_notebook = Part(
        partial(notebook.news, config.home, agent, min(since, times["previous_seed"]), now, tz), patience
    )
    from_history = Part(partial(folder.since_mark, config.home.history(agent.name), history_mark), patience)
    from_agenda = Part(partial(_agenda(sources).items, now), patience)
    gathered, tips = gather.gather(
        agent,
        private.own_paths(config),
        Window(since, journal.coverage.tips_before(agent.name, since)),
        Window(previous.at, covered.tips) if previous else None,
    )
    missing += [f"{news.folder}: {failure}" for news in gathered for failure in news.failures]
    nothing = Section("", "", [])
    posts, post_keys = result("The board", from_board, (nothing, covered.posts or []))
    items = result("The agenda", from_agenda, [])
    brief, logged = result("The project notebook", from_notebook, notebook.NotebookNews("", nothing))
    events, history_mark, too_old = result("The last shift's history", from_history, ([], history_mark, 0))
    if too_old:
        missing.append(f"The history of {count(too_old, 'earlier shift')}, which no chat has signed for.")
    events = live.joined(events, list(sources.live_events)) if agent.history else []
    sifted = refusals.sift(events, drops_refused=launcher.profile.drops_refused)
    own_sections, failed_extras = [], []  # such a failure is told where the output is
    for extra, part in zip(agent.catch_up, from_extras, strict=True):
        section, failure = result(extras.name_of(extra), part, (nothing, None))
        own_sections.append(section)
        failed_extras += [f"{extras.name_of(extra)}: {failure}"] if failure else []

    unread = _unread_handovers(sources, covered, events[0].at if events else now)
    left = unfinished.merged(
        [*(row.facts.get("ended_with_it", []) for row in unread), sources.live_loose_ends]
    )
    left = list(filter(sifted.allows, left))
    missing += [row.facts["history_missing"] for row in unread if "history_missing" in row.facts]
    from_git = sections.from_git(gathered, OwnWork(agent, events), tz)
    to_read = [] if dated.notes.blank else days.to_read(agent.notes, now, tz)
    notes = [page.notes for page in dated.pages if page.path in to_read]
    noted = {row for page in notes for row in page.rows}
    catch_up = CatchUp(
        unfinished=[
            unfinished.section([end for end in left if not _is_asked(end, items)], tz, agent.seed_budget)
        ],
        news=[
            Section(_MISSING, "remark", list(map(quote, missing))),
            _about_the_notes(sources, unread),
            unfinished.recovered(unread, notes),
            *from_git.news,
            posts,
            logged,
            _ended_processes(last, left),
            Section(
                "Still running in your folder, perhaps from the last chat:",
                "process name",
                [quote(name) for row in unread for name in row.facts.get("left_running", [])],
            ),
            *own_sections,
        ],
        exchanges=Exchanges(
            sifted.safe,
            left,
            dated.cutoff,
            tz,
            agent.cwd,
            lambda said: wording.remark_on(items, tz, said.text),
            notes=noted,
        ),
        patch=[from_git.patch],
    )
    account = _account(dated, last, since, now, tz)
    if refused := sifted.account():
        news = [*from_git.news, posts, logged, *own_sections]
        catch_up.hold_back(
            [*(news if sifted.seed_was_refused else [posts] * sifted.suspects_a_post), from_git.patch]
        )
        brief = "" if sifted.seed_was_refused else brief
        account += f" {refused} {bundled.message('seed-refused')}"
        missing.append(refused)
    if gathered and all(news.is_empty for news in gathered):
        account += " Git shows no commits since then, and no uncommitted work."
    seed_facts = HandoverFacts(
        commits=[sha for news in gathered for sha in news.shas],
        subjects=[one_line(mask(commit.subject), 60) for news in gathered for commit in news.commits[:3]][:3],
        changed_files=sum(
            sum(len(change.inside) or 1 for change in news.changes) + len(news.touched) for news in gathered
        ),
        posts=len(posts.items),
        missing=[one_line(mask(sentence), 500) for sentence in (*missing, *failed_extras)],
        timers=[item["text"] for item in left if item["kind"] in ("timer", "loop")],
    )
    now_covered = Covered(tips, post_keys, history_mark, last.number if last else None)
    return Seed(_assemble(sources, account, brief, catch_up), seed_facts, now_covered)


def _agenda(sources: SeedSources) -> Agenda:
    agent = sources.launcher.agent
    return Agenda(sources.config.home, agent.name, agent.notes, sources.config.zone)


def _is_asked(end: EndedWithIt, items: list[Item]) -> bool:
    """Whether a loose end is a dialog whose questions have joined the agenda."""
    asked = [text for text, _ in questions.in_dialog(end)]
    return bool(asked) and set(asked) <= {item.text for item in items}


def _unread_handovers(sources: SeedSources, covered: Covered, since: float) -> list[HandoverRow]:
    """The latest handover, and the earlier ones that no chat is known to have read about.

    They reach back a few shifts, or as far as the history that is told, which begins at `since`.
    """
    if sources.last is None:
        return []
    read_up_to = -1 if covered.handover is None else covered.handover
    most = min(sources.last.number - read_up_to + folder.UNREAD_SHIFTS, _MOST_HANDOVERS)
    rows = sources.journal.latest_handovers(sources.launcher.agent.name, most)
    rows = [row for row in rows if row.handover.number > min(read_up_to, sources.last.number - 1)]
    earlier, latest = rows[: -folder.UNREAD_SHIFTS], rows[-folder.UNREAD_SHIFTS :]
    return [*(row for row in earlier if (row.handover.stopped_at or 0.0) >= since), *latest]


def _about_the_notes(sources: SeedSources, unread: list[HandoverRow]) -> Section:
    flags = [flag for row in unread for flag in row.facts.get("flags", [])]
    remarks = [
        text
        for kind, text in (*flags, *sources.journal.flags(sources.launcher.agent.name))
        if kind in ("lost", "remark")
    ]
    if sources.notes_moved_from:
        remarks.append(f"They have moved from {sources.notes_moved_from}, with the last chat's entries.")
    return Section("About the notes:", "warning", list(map(quote, [*remarks, *sources.dated.notes.warnings])))


def _ended_processes(last: Handover | None, left: Sequence[EndedWithIt]) -> Section:
    named = [letters(item["text"]) for item in left]
    others = [
        name for name in (last.ended if last else ()) if not any(letters(name) in text for text in named)
    ]
    return Section("Processes ended with the last chat:", "process name", list(map(quote, others)))


def _assemble(sources: SeedSources, account: str, brief: str, catch_up: CatchUp) -> str:
    """Write the overflow file, and fit what can be fitted into the seed."""
    launcher, overflow, profile = sources.launcher, sources.overflow, sources.launcher.profile
    agent, now = launcher.agent, local_time.stamp(sources.now, sources.config.zone)
    code = sources.journal.facts(agent.name, sources.last.number).get("code") if sources.last else None

    def safe(text: str) -> str:
        text = mask(text)
        return re.sub(f"(?i){code}", "(code)", text) if code else text

    for section in (*catch_up.sections, *catch_up.held_back):
        cleaned = {item: safe(item) for item in {*section.items, *(section.whole or ())}}
        section.items = [cleaned[item] for item in section.items]
        section.whole = section.whole and [cleaned[item] for item in section.whole]
    has_news = bool(catch_up.sections or catch_up.exchanges)
    legend = f"\n{bundled.message('seed-legend')}" if has_news else ""
    owners, at_signs = (
        f" {bundled.message(name)}" if has_news else "" for name in ("seed-legend-owner", "seed-at-signs")
    )
    cancelling.check()
    whole = budget.everything([*catch_up.sections, *catch_up.held_back])
    files.write(overflow, f"Catch-up for {agent.name}, {now}\n\n{account}{legend}{owners}{at_signs}\n{whole}")

    agenda = wording.for_a_chat(_agenda(sources), "agenda", sources.now, agent.seed_budget * 3 // 4)
    opening = "seed-opening-no-notes" if sources.dated.notes.blank else "seed-opening"
    to_read = str(agent.notes)
    if agent.notes.is_dir() and not sources.dated.notes.blank:
        paths = days.to_read(agent.notes, sources.now, sources.config.zone)
        to_read = bundled.message(
            "seed-daily-files", folder=str(agent.notes), files="\n".join(map(str, paths))
        )
    values = {
        "now": now,
        "agent": agent.name,
        "agenda": f"{safe(agenda)}\n\n" if agenda else "",
        "opening": profile.message(opening, notes=to_read),
        "history": account + legend + owners + at_signs,
        "brief": safe(brief),
        "after_pickup": printable(agent.after_pickup),
        "advice": profile.message("seed-advice-idle" if catch_up.is_slight else "seed-advice"),
        "catch_up": "",
        "instructions": "",
    }
    where = str(overflow)
    if profile.reads_by_command:
        values["opening"] += f"\n{bundled.message('read-by-command')}"
        where += " (run `shiftlog read catch-up`)"

    def room() -> int:
        return agent.seed_budget - size(bundled.message("seed", **values))

    if has_news and room() < _ROOM_FOR_NEWS:
        values["advice"] = bundled.message("seed-advice-short")
    if not launcher.takes_instructions:
        own = printable(launcher.instructions())
        if size(own) > room() // 2:
            own = f"Read them in {agent.instructions}"
        tags = (
            f"\n{bundled.message('standing-in-seed', owner=defuse(sources.config.owner_name))}\n"
            if room() >= _ROOM_FOR_NEWS
            else ""
        )
        values["instructions"] = tags + (f"\nYour standing instructions:\n{own}\n" if own else "")
    values["catch_up"] = catch_up.fit(room(), where)
    if profile.plain_addresses:
        values |= {part: with_plain_addresses(values[part]) for part in ("agenda", "catch_up")}
    shown = values["agenda"] + values["catch_up"]
    values["history"] = account + legend + owners * ("\n| " in shown) + at_signs * ("\\@" in shown)
    if room() < 0 or (has_news and not values["catch_up"]):  # long paths in a small budget
        values |= {"history": "", "brief": "", "catch_up": bundled.message("seed-no-room", where=where)}
    return bundled.message("seed", **values)


def _account(dated: DatedNotes, last: Handover | None, since: float, now: float, tz: tzinfo) -> str:
    """How the last chat ended, and how old the last entry is."""
    if dated.cutoff is None:
        why = "There are no notes" if dated.notes.blank else "No entry has a time that can be placed"
        back = f"{durations.spell(now - since)}, to {local_time.stamp(since, tz)}"
        entry = f"{why}, so this catch-up goes back {back}."
    else:
        entry = f"Your last entry is from {local_time.stamp(since, tz)}, {durations.spell(now - since)} ago."
    if last is None or last.reason is Reason.FIRST or last.stopped_at is None:
        return entry
    if last.reason is Reason.ADOPTED:
        return (
            f"You take over from a chat that shiftlog did not start, which counts as the last shift. {entry}"
        )
    if last.reason is Reason.CLEAR:
        how = "was cleared"
    elif last.stop is Ending.CRASHED:
        how = f"crashed (it {last.exit})" if last.exit else "crashed"
    else:
        how = "was forced to close" if last.stop is Ending.FORCED else "closed cleanly"
    notes = {
        NotesOutcome.WRITTEN: "after writing notes",
        NotesOutcome.NOT_NEEDED: "with nothing new to write",
    }
    ending = f"The last chat {how} at {local_time.stamp(last.stopped_at, tz)}, "
    ending += notes.get(last.notes or NotesOutcome.NONE, "without writing notes") + "."
    is_covered = last.notes is NotesOutcome.NOT_NEEDED or (
        last.notes is NotesOutcome.WRITTEN and last.stop is Ending.CLEAN
    )
    if dated.cutoff is None or last.stopped_at < since or is_covered:
        return f"{ending} {entry}"
    return f"{ending} {entry} That leaves a gap of {durations.spell(last.stopped_at - since)} with no notes."
