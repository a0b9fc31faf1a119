"""One small process for each chat. It owns the terminal, so the chat outlives the daemon.

It is single-threaded, never blocks, and knows nothing of harnesses or screens. There is one for
each agent, so it imports little: pathlib or typing alone would add a tenth to its memory.
"""

import json
import os
import select
import signal
import time
from _socket import socket
from contextlib import suppress

from shiftlog.terminal import keys, protocol
from shiftlog.terminal.child import Child
from shiftlog.terminal.protocol import Header
from shiftlog.terminal.recording import Recording

LEASE_LIMIT = 15.0
REPAINT_LIMIT = 2.0
BACKLOG_LIMIT = 1_000_000  # bytes queued for one client or for the chat
CLIENT_LIMIT = 200  # select() cannot take descriptors past 1023
HOUSEKEEPING = 60.0
GIVEN = "SHIFTLOG_HOLDER"  # the variable in which it is told about its chat


class Client:
    def __init__(self, connection: socket) -> None:
        self.connection = connection
        self.inbox = bytearray()
        self.outbox = bytearray()
        self.waits_from: int | None = None
        self.views_from: int | None = None
        self.read_only = False
        self.size: tuple[int, int] | None = None

    def send(self, header: Header, payload: bytes = b"") -> None:
        self.outbox += protocol.frame(header, payload)


class Holder:
    def __init__(self, given: Header) -> None:
        """`given` is what holder_main.py has set up."""
        self.child = Child(
            given["pid"], given["terminal"], given["device"], (given["rows"], given["columns"])
        )
        self.shift: int = given["shift"]
        self.usual_size = self.child.size
        self.address: str = given["socket"]
        self.server = socket(fileno=given["server"])
        self.server.setblocking(False)
        self.subreaper: bool = given["subreaper"]
        self.login: int | None = given["login"]
        self.recording = Recording()
        self.clients: dict[socket, Client] = {}
        self.started_at: float = given["started_at"]
        self.output_at: float | None = None
        self.input_at: float | None = None
        self.typed_at: float | None = None
        self.unsent = b""
        self.written: dict[str, int] = {}  # message id: where the output stood when it was written
        self.kept: dict[str, str] = {}
        self.lessee: Client | None = None
        self.lease_ends = 0.0
        self.held_keys = bytearray()
        self.repaint_ends: float | None = None
        self.released = False
        self.housekeeping = time.monotonic() + HOUSEKEEPING

    def serve(self) -> None:
        woken, waker = os.pipe()
        os.set_blocking(waker, False)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # At shutdown, pass the word on and stay to keep the exit status.
        signal.signal(signal.SIGTERM, lambda *_: self._terminate())
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        self._reap()
        while not self.released:
            self._turn(woken)
        with suppress(FileNotFoundError):
            os.unlink(self.address)

    def _terminate(self) -> None:
        self.released = self.child.exit is not None
        self.child.signal(signal.SIGTERM)

    def _turn(self, woken: int) -> None:
        child = self.child
        crowded = len(child.pending) + len(self.held_keys) > BACKLOG_LIMIT
        reads: list[int | socket] = [woken, self.server, *([child.fd] if child.open else [])]
        reads += [
            end for end, client in self.clients.items() if not (crowded and client.views_from is not None)
        ]
        writes: list[int | socket] = [child.fd] if child.pending else []
        writes += [end for end, client in self.clients.items() if client.outbox]
        timers = (self.housekeeping, self.repaint_ends, self.lease_ends if self.lessee else None)
        wait = min(at for at in timers if at is not None) - time.monotonic()
        # select, because poll and kqueue are unreliable on macOS terminals.
        readable, writable, _ = select.select(reads, writes, [], max(0.0, wait))
        if child.fd in readable:
            self._drain(1)
        if child.fd in writable:
            child.write()
        if woken in readable:
            os.read(woken, 4096)
            self._reap()
        if self.server in readable:
            self._accept()
        for client in [client for end, client in self.clients.items() if end in readable]:
            self._receive(client)
        self._run_timers()
        for client in list(self.clients.values()):
            self._notify(client)
            self._flush(client)

    def _drain(self, most: int) -> None:
        for _ in range(most):
            if not self.child.open or not (chunk := self.child.read()):
                return
            self.recording.add(chunk)
            self.output_at = time.time()
            if self.repaint_ends is not None:
                self.repaint_ends = min(self.repaint_ends, time.monotonic() + 0.05)

    def _reap(self) -> None:
        self.child.reap()
        if self.child.exit is not None:
            self._drain(64)

    def _run_timers(self) -> None:
        now = time.monotonic()
        if self.lessee and now >= self.lease_ends:
            self._end_lease()
        if self.repaint_ends is not None and now >= self.repaint_ends:
            self.repaint_ends = None
            self.child.resize(*self.child.size)
        if now >= self.housekeeping:
            self.housekeeping = now + HOUSEKEEPING
            self._keep_address()

    def _keep_address(self) -> None:
        """Keep the socket's time fresh, or make it again if it has gone.

        Cleaners of /tmp remove old sockets.
        """
        try:
            os.utime(self.address)
        except OSError:
            if self.child.exit is not None:
                self.released = True
            elif os.path.isdir(os.path.dirname(os.path.dirname(self.address))):
                with suppress(OSError):
                    old, self.server = self.server, protocol.listen(self.address)
                    old.close()

    # Clients

    def _accept(self) -> None:
        with suppress(OSError):
            connection = socket(fileno=self.server._accept()[0])  # type: ignore[attr-defined]
            if len(self.clients) >= CLIENT_LIMIT:
                connection.close()
                return
            connection.setblocking(False)
            self.clients[connection] = Client(connection)

    def _receive(self, client: Client) -> None:
        try:
            chunk = client.connection.recv(65536)
            client.inbox += chunk
            while request := protocol.take_frame(client.inbox):
                answer = getattr(self, f"op_{request[0]['op']}", None)
                if answer:
                    answer(client, *request)
                else:
                    client.send({"error": "unknown request", "version": protocol.VERSION})
        except BlockingIOError:
            return
        except Exception:  # whatever a client sends, the chat lives
            chunk = b""
        if not chunk or len(client.outbox) > 4 * BACKLOG_LIMIT:
            self._drop(client)

    def _notify(self, client: Client) -> None:
        end, over = self.recording.end, self.child.exit is not None
        if client.waits_from is not None and (end > client.waits_from or over):
            client.waits_from = None
            client.send({"end": end, "exit": self.child.exit})
        # A slow viewer falls behind in the recording; nothing queues up for it.
        if client.views_from is not None and not client.outbox and (end > client.views_from or over):
            output, gap = self.recording.since(client.views_from)
            client.send({"gap": gap, "exit": self.child.exit}, output)
            client.views_from = None if over else end

    def _flush(self, client: Client) -> None:
        try:
            while client.outbox:
                del client.outbox[: client.connection.send(client.outbox)]
                self._notify(client)
        except BlockingIOError:
            pass
        except OSError:
            self._drop(client)

    def _drop(self, client: Client) -> None:
        if self.lessee is client:
            self._end_lease()
        del self.clients[client.connection]
        client.connection.close()
        if client.size:  # with nobody there, go back to a size at which the screen can be read
            self._fit(next((other.size for other in self.clients.values() if other.size), self.usual_size))

    def _fit(self, size: tuple[int, int]) -> None:
        if size != self.child.size:
            self.child.size = size
            self.child.resize(*size)

    def _end_lease(self) -> None:
        self.lessee = None
        held, self.held_keys = bytes(self.held_keys), bytearray()
        self._pass_keys(held)

    def _pass_keys(self, chunk: bytes) -> None:
        if pressed := keys.typed(chunk):
            self.typed_at = self.input_at = time.time()
            self.unsent = keys.unsent(self.unsent + pressed)
        if chunk:
            self.child.write(chunk)

    def _status(self) -> Header:
        modes = self.recording.modes
        return {
            "version": protocol.VERSION,
            "shift": self.shift,
            "holder": os.getpid(),
            "pid": self.child.pid,
            "subreaper": self.subreaper,
            "login": self.login,
            "exit": self.child.exit,
            "size": self.child.size,
            "end": self.recording.end,
            "started_at": self.started_at,
            "output_at": self.output_at,
            "input_at": self.input_at,
            "typed_at": self.typed_at,
            "unsent": self.unsent.decode("utf-8", "replace"),
            "title": modes.title,
            "signal": modes.signal,
            "paste": modes.private.get(2004, False),
            "canonical": self.child.is_canonical(),
            "repainting": self.repaint_ends is not None,
            "backlog": len(self.child.pending),
            "unread_since": self.child.unread_since(),
            "written": self.written,
            "kept": self.kept,
            "attached": any(client.size for client in self.clients.values()),
        }

    # Requests

    def op_status(self, client: Client, request: Header, payload: bytes) -> None:
        client.send(self._status())

    def op_read(self, client: Client, request: Header, payload: bytes) -> None:
        self._drain(4)
        output, gap = self.recording.since(int(request["since"]))
        client.send({**self._status(), "gap": gap}, output)

    def op_wait(self, client: Client, request: Header, payload: bytes) -> None:
        client.waits_from = int(request["since"])

    def op_attach(self, client: Client, request: Header, payload: bytes) -> None:
        client.read_only = bool(request.get("read_only"))
        client.views_from = int(request.get("since", 0))
        client.send(self._status())

    def op_keys(self, client: Client, request: Header, payload: bytes) -> None:
        if client.read_only:
            return
        if client.size and keys.typed(payload):  # among several viewers, it fits the one who is typing
            self._fit(client.size)
        if self.lessee:
            self.held_keys += payload
        else:
            self._pass_keys(payload)

    def op_resize(self, client: Client, request: Header, payload: bytes) -> None:
        rows, columns = (min(max(int(request[side]), 2), 1000) for side in ("rows", "columns"))
        if not client.read_only:
            client.size = (rows, columns)
            self._fit(client.size)

    def op_repaint(self, client: Client, request: Header, payload: bytes) -> None:
        """Narrow the terminal by a column until the chat redraws, then widen it again."""
        if self.repaint_ends is None:
            self.repaint_ends = time.monotonic() + REPAINT_LIMIT
            self.child.resize(self.child.size[0], self.child.size[1] - 1)

    def op_lease(self, client: Client, request: Header, payload: bytes) -> None:
        granted = self.lessee in (None, client)
        if granted:
            self.lessee, self.lease_ends = client, time.monotonic() + LEASE_LIMIT
        client.send({"granted": granted})

    def op_write(self, client: Client, request: Header, payload: bytes) -> None:
        """Type once for each id, and only if the screen is still the one that the writer saw."""
        self._drain(4)
        name = str(request["id"])
        if self.lessee is not client:
            result = "no-lease"
        elif name in self.written:
            result = "repeat"
        elif self.child.exit is not None or request.get("seen", self.recording.end) != self.recording.end:
            result = "changed"
        else:
            result = "written"
            self.written[name] = self.recording.end
            if len(self.written) > 256:
                del self.written[next(iter(self.written))]
            self.input_at, self.unsent = time.time(), b""
            self.child.write(payload)
        client.send({"result": result})

    def op_keep(self, client: Client, request: Header, payload: bytes) -> None:
        """Remember a little text for the rest of the shift, whatever happens to the daemon."""
        if request["name"] in self.kept or len(self.kept) < 16:
            self.kept[str(request["name"])] = payload[: keys.UNSENT_LIMIT].decode("utf-8", "replace")
        client.send({})

    def op_signal(self, client: Client, request: Header, payload: bytes) -> None:
        if request["shift"] == self.shift:
            self.child.signal(signal.SIGKILL if request["kill"] else signal.SIGTERM)
        client.send({})

    def op_orphans(self, client: Client, request: Header, payload: bytes) -> None:
        client.send({"any": self.child.reap()})

    def op_release(self, client: Client, request: Header, payload: bytes) -> None:
        self._reap()
        self.released = self.child.exit is not None
        client.send({"released": self.released})


def serve() -> None:
    Holder(json.loads(os.environ[GIVEN])).serve()
    os._exit(0)
