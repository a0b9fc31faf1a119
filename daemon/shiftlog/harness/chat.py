"""Looking at a live chat: its screen, its signs, and what they add up to."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shiftlog.config.schema import Config
from shiftlog.harness import box, requests, settings, signs
from shiftlog.harness.hook_log import HookLog
from shiftlog.harness.settings import ShiftSetup
from shiftlog.harness.signs import Showing
from shiftlog.home import Home
from shiftlog.incidents.request import Request
from shiftlog.journal.database import JournalError
from shiftlog.journal.store import Journal
from shiftlog.masking import masker
from shiftlog.messages.view import Box, ChatView
from shiftlog.platform import host
from shiftlog.terminal.activity import REFUSED, Activity
from shiftlog.terminal.client import COLUMNS, ROWS, HolderClient, HolderStatus
from shiftlog.terminal.protocol import Connection
from shiftlog.terminal.screen import Screen
from shiftlog.times.clock import Clock

OUTPUT_MEANS_BUSY = 2.0  # seconds, for a harness with no signs of its own
REPLY_TIME = 10.0  # how long such a chat may go on talking after its last entry, and still be at rest
TURN_DELAY = 1.5  # from taking a message to showing its turn
DEAF_AFTER = 3.0  # a chat that leaves input unread for this long is not at its prompt, whatever it shows
DIALOG_DELAY = 10.0  # from the start of a hook to its dialog, on a busy machine
HUNG_AFTER = 30.0  # the same for a turn with no output, in a harness that animates
_AT_PROMPT = (Activity.IDLE, Activity.LIMITED, *REFUSED)


@dataclass(frozen=True)
class ChatSnapshot(ChatView):
    """One look at a chat, with all that delivery, the state machine and the history need."""

    address: Path  # of its holder
    background: bool
    outage: bool
    at_rest: bool
    turn_begun: bool
    showing: Showing
    own_status: dict[str, Any]  # the content of the profile's `status_file`
    scrolled: tuple[str, ...]  # the latest lines that left the top of the screen
    lines_scrolled: int  # in all
    request: Request | None = None  # that a hook is waiting to have decided

    @property
    def screen(self) -> str:
        return self.showing.screen

    @property
    def window(self) -> int | None:
        """The most tokens that the model takes, if the chat's own status says."""
        window = self.own_status.get("window")
        return window if isinstance(window, int) else None

    @property
    def foot(self) -> str:
        """The foot of the screen, without rules and blank lines."""
        lines = [line for line in self.screen.split("\n") if re.search(r"\w", line)]
        return "\n".join(lines[-15:])


class Chat:
    """One shift's chat. It keeps a mirror of the screen, so each look reads only new output."""

    def __init__(self, home: Home, agent: str, frozen: ShiftSetup, clock: Clock) -> None:
        self._clock = clock
        self.holder = HolderClient(home, agent)
        self.events = HookLog(home.events_file(agent), frozen.profile)
        self.settings = frozen.settings
        self.profile = frozen.profile
        self.ready = self.settings.ready or self.profile.ready
        self._address = self.holder.address
        self.sent_log = home.sent_log(agent)
        self.requests = home.requests(agent)
        self._screen = Screen(ROWS, COLUMNS)
        self._seen = 0
        self._output = b""  # that the latest look has read
        self._read_at = 0.0
        self._was_busy = False
        self._asked = ""  # the latest request whose dialog was seen

    def connect(self) -> Connection:
        return self.holder.connect()

    def look(self, connection: Connection) -> ChatSnapshot:
        first, self._output = self._seen == 0, b""
        status, gap = self._read(connection)
        if first and status.exit is None:  # it may have a key that the config no longer has
            masker.learn_environment(host.parent_and_launch(status.pid)[2])
        if gap and first and status.exit is None:  # the start of what is on screen has been dropped
            connection.send("repaint")
            while self._read(connection)[0].repainting:
                self._clock.sleep(0.03)
            self._clock.sleep(0.2)
            status, _ = self._read(connection)
        self.events.catch_up()
        screen = self._screen.text()
        before, after = self._screen.around_cursor(box.width_beside_sidebar(self.profile, screen))
        entry_box = box.read(self.profile, self.ready, status, before, after)
        own_status = self._own_status(status.pid)
        showing = Showing(
            screen=screen,
            before=before,
            title=status.title,
            signal=status.signal,
            status=str(own_status.get("status", "")),
            event=self.events.latest,
            prompt=entry_box.shown,
        )
        sign = signs.first_that_holds(self.profile, showing)
        activity = Activity(sign.activity) if sign else self._plain_activity(status, entry_box)
        if self._has_hung(status, activity):
            activity, sign = Activity.UNKNOWN, None
        if request := self._request(activity, status):
            activity, sign = Activity.BLOCKED, None
        self._was_busy |= activity is Activity.BUSY
        listens = activity in _AT_PROMPT or (activity is Activity.BUSY and self.profile.types_when_busy)
        # Where there are permission prompts, the letters of an unbracketed message could answer one.
        bracketed = status.paste or not self.profile.types_when_busy
        can_type = (
            entry_box.shown and listens and bracketed and status.exit is None and (not sign or sign.can_type)
        )
        begun = self._turn_begun(status, activity)
        # A harness with turns of its own looks idle for an instant after it has taken a message.
        just_typed_to = (
            self.profile.shows_turns and abs(self._clock.wall() - (status.input_at or 0.0)) < TURN_DELAY
        )
        return ChatSnapshot(
            at=self._read_at,
            keyboard=self.profile.keyboard,
            output=self._output,
            is_signalled=sign is not None,
            prompted_at=self.events.prompted_at,
            address=self._address,
            status=status,
            activity=activity,
            background=bool(sign and sign.background),
            outage=bool(sign and sign.outage),
            box=entry_box,
            can_type=can_type,
            at_rest=activity is Activity.IDLE and not just_typed_to,
            turn_begun=begun,
            showing=showing,
            own_status=own_status,
            scrolled=tuple(self._screen.scrolled),
            lines_scrolled=self._screen.lines_scrolled,
            request=request,
        )

    def look_once(self) -> ChatSnapshot:
        with self.holder.connect() as connection:
            return self.look(connection)

    def has_rested(self, snapshot: ChatSnapshot, since: float, worked_at: float | None) -> bool:
        """Is it certain that the chat itself wrote at `since`, and has had no turn after that?

        `worked_at` is what its transcript says, if it has one.
        """
        status, events = snapshot.status, self.events
        output_at = status.output_at or 0.0
        if (
            snapshot.activity is not Activity.IDLE
            or snapshot.background
            or not status.started_at <= since <= output_at + 2
        ):
            return False
        if (worked_at or 0.0) > since + 2:
            return False
        if events.prompted_at is not None:  # a hook reports a tool just after it has written
            return events.prompted_at <= since and (events.tool_used_at or 0.0) <= since + 2
        if (status.input_at or 0.0) > since:
            return False
        return worked_at is not None or output_at <= since + REPLY_TIME

    def _read(self, connection: Connection) -> tuple[HolderStatus, bool]:
        self._read_at = self._clock.wall()  # first: on a busy machine, the rest may take seconds
        header, output = connection.ask("read", since=self._seen)
        status = HolderStatus.of(header)
        if header["gap"]:
            self._screen = Screen(*status.size)
        self._screen.resize(*status.size)
        self._screen.feed(output)
        self._seen, self._output = status.end, self._output + output
        return status, header["gap"]

    def _request(self, activity: Activity, status: HolderStatus) -> Request | None:
        """The request that the chat waits on. A hook whose dialog has gone is let go.

        Claude Code leaves a hook running when a person approves, and names no call to it. So of the hooks
        whose dialogs show, only the newest counts, and only while a dialog is up.
        """
        hooks, live = requests.waiting(self.requests), None
        shown = [hook for hook in hooks if not hook.hides_dialog]
        for hook in shown:
            is_new = abs(self._read_at - hook.at) < DIALOG_DELAY
            has_gone = activity is not Activity.BLOCKED and (not is_new or hook.request.id == self._asked)
            if hook is not shown[-1] or has_gone:
                with suppress(OSError):
                    requests.void(self.requests, hook.request)
            elif activity is Activity.BLOCKED:
                live, self._asked = hook.request, hook.request.id
        hidden = (hook.request for hook in hooks if hook.hides_dialog)
        return (live or next(hidden, None)) if status.exit is None else None

    def _own_status(self, pid: int) -> dict[str, Any]:
        if self.settings.status_file:
            with suppress(OSError, ValueError, TypeError):
                path = Path(self.settings.status_file.replace("{pid}", str(pid)))
                return dict(json.loads(path.read_bytes()))
        return {}

    def _has_hung(self, status: HolderStatus, activity: Activity) -> bool:
        """Whether the chat has hung: it is busy but has stopped drawing, or is idle but reads no keys."""
        now = self._clock.wall()
        if activity is Activity.BUSY:
            return self.profile.animates and now - (status.output_at or now) > HUNG_AFTER
        return activity is Activity.IDLE and now - (status.unread_since or now) > DEAF_AFTER

    def _plain_activity(self, status: HolderStatus, entry_box: Box) -> Activity:
        if entry_box.shown:
            return Activity.IDLE
        talking = status.output_at is not None and self._clock.wall() - status.output_at < OUTPUT_MEANS_BUSY
        return Activity.BUSY if talking and not self.profile.shows_turns else Activity.UNKNOWN

    def _turn_begun(self, status: HolderStatus, activity: Activity) -> bool:
        if self.profile.shows_turns:
            return self._was_busy or self.events.prompted_at is not None
        # Nothing says so. A chat that reached its prompt, or stays up and asks nothing, has its seed.
        lived = self._clock.wall() - status.started_at
        return activity is Activity.IDLE or (
            activity is not Activity.BLOCKED and lived > (1 if status.end else 5)
        )


def live_chat(config: Config, name: str, clock: Clock) -> Chat:
    """An agent's chat, for a command. This needs neither the daemon nor a sound journal."""
    agent = config.agent(name)
    name = agent.name
    status, frozen = HolderClient(config.home, name).require_chat(), None
    with suppress(JournalError), Journal(config.home.journal) as journal:
        frozen = settings.stored(journal, name, status.shift)
    frozen = frozen or settings.work_out(config, agent, status.shift, status.pid, status.started_at)
    return Chat(config.home, name, frozen, clock)
