"""The daemon's private socket: one request and one answer for each connection."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from shiftlog.errors import ShiftlogError
from shiftlog.terminal import protocol
from shiftlog.terminal.protocol import Header

Handler = Callable[[Header], Awaitable[Header]]


@asynccontextmanager
async def serving(path: Path, handlers: Mapping[str, Handler]) -> AsyncIterator[None]:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.CancelledError):
            try:
                request = json.loads(await asyncio.wait_for(reader.readline(), 10))
                reply = await handlers[request["op"]](request)
            except ShiftlogError as error:
                reply = {"error": str(error), "exit_code": error.exit_code}
            except (ValueError, KeyError, TypeError):
                reply = {
                    "error": "the daemon does not know that request. Restart it after an upgrade.",
                    "exit_code": 1,
                }
            writer.write(protocol.frame(reply))
            await writer.drain()
        writer.close()

    async def keep_fresh() -> None:
        while True:  # cleaners of /tmp remove old sockets
            await asyncio.sleep(3600)
            with suppress(OSError):
                os.utime(path)

    server = await asyncio.start_unix_server(answer, sock=protocol.listen(path), limit=protocol.FRAME_LIMIT)
    keeper = asyncio.create_task(keep_fresh())
    try:
        yield
    finally:
        keeper.cancel()
        server.close()
        path.unlink(missing_ok=True)
