"""The daemon's private socket: one request and one answer for each connection. control/api.py has both."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import structlog

from shiftlog.control import api
from shiftlog.errors import ShiftlogError, cause
from shiftlog.system.threads import in_thread
from shiftlog.terminal import protocol

REQUEST_WAIT = 10.0

Handler = Callable[[api.Request], Awaitable[object]]

log = structlog.get_logger("shiftlog")


@asynccontextmanager
async def serving(path: Path, handle: Handler) -> AsyncIterator[None]:
    listener = socket.socket(fileno=(await in_thread(partial(protocol.listen, path))).detach())
    server = await asyncio.start_unix_server(
        partial(_serve, handle), sock=listener, limit=protocol.FRAME_LIMIT
    )
    try:
        yield
    finally:
        server.close()
        await in_thread(partial(path.unlink, missing_ok=True))


async def _serve(handle: Handler, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError, ValueError, asyncio.CancelledError):
        line = await asyncio.wait_for(reader.readline(), REQUEST_WAIT)
        if frame := protocol.take_frame(bytearray(line)):
            writer.write(protocol.frame(await _answer(handle, frame[0])))
            await writer.drain()
    writer.close()


async def _answer(handle: Handler, header: protocol.Header) -> Any:
    try:
        return await handle(api.request_in(header))
    except (OSError, ShiftlogError) as error:
        return api.Refusal(error=cause(error), exit_code=getattr(error, "exit_code", 1))
    except Exception as error:
        log.error("a request failed", exc_info=error)
        return api.Refusal(
            error=f"the daemon failed at that: {cause(error)}. See `shiftlog logs`.", exit_code=1
        )
