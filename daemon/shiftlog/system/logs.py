"""structlog set-up: JSON lines in a capped file, and plain lines on the terminal."""

import json
import logging
import sys
import time
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from logging.handlers import QueueHandler, QueueListener, RotatingFileHandler
from pathlib import Path
from queue import Queue
from typing import Any

import structlog

from shiftlog.masking.masker import mask
from shiftlog.text.formatting import one_line

FILE_BYTES = 5_000_000
OLD_FILES = 4
BACKLOG_LIMIT = 10_000


class _Enqueuer(QueueHandler):
    """Hands each record, as it is, to the thread that writes. With that thread stuck, records are dropped."""

    def prepare(self, record: logging.LogRecord) -> logging.LogRecord:
        return record


def _masked(_logger: object, _level: str, record: MutableMapping[str, Any]) -> dict[str, Any]:
    return {key: mask(value) if isinstance(value, str) else value for key, value in record.items()}


@contextmanager
def writing(path: Path, *, echo: bool) -> Iterator[None]:
    """Log to `path`, and with `echo` to the terminal too, from a thread of its own."""
    # format_exc_info, because structlog's richer tracebacks hold local variables, and so secrets.
    common: list[Any] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="%Y-%m-%dT%H:%M:%S%z", utc=False, key="at"),
        structlog.processors.format_exc_info,
        _masked,
    ]
    structlog.configure(
        processors=[*common, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
        cache_logger_on_first_use=True,
    )
    outputs: list[tuple[logging.Handler, Any]] = [
        (
            RotatingFileHandler(path, maxBytes=FILE_BYTES, backupCount=OLD_FILES, encoding="utf-8"),
            structlog.processors.JSONRenderer(),
        )
    ]
    if echo:
        outputs.append((logging.StreamHandler(sys.stderr), lambda _logger, _name, record: render(record)))
    root = logging.getLogger()
    for handler, renderer in outputs:
        handler.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=common))
    backlog: Queue[logging.LogRecord] = Queue(BACKLOG_LIMIT)
    root.addHandler(_Enqueuer(backlog))
    QueueListener(backlog, *(handler for handler, _ in outputs)).start()
    root.setLevel(logging.WARNING)
    logging.getLogger("shiftlog").setLevel(logging.INFO)
    logging.raiseExceptions = False  # a full disk costs log lines and nothing else
    try:
        yield
    finally:
        deadline = time.monotonic() + 1  # not for ever: a terminal may have stopped taking output
        while backlog.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.01)


def cap(path: Path) -> None:
    """Empty a log file that has grown too big. Nothing rotates the one where launchd puts our errors."""
    if path.is_file() and path.stat().st_size > FILE_BYTES:
        path.write_bytes(b"")


def render(record: dict[str, Any]) -> str:
    rest = dict(record)
    at = str(rest.pop("at", ""))[:19].replace("T", " ")
    level, agent, event = rest.pop("level", ""), rest.pop("agent", None), rest.pop("event", "")
    trace = rest.pop("exception", None)
    words = [at, f"{level:<7}", f"{agent}: {event}" if agent else str(event)]
    words += [f"{key}={json.dumps(value, ensure_ascii=False, default=str)}" for key, value in rest.items()]
    line = f"{words[0]} {words[1]} {one_line(' '.join(words[2:]))}"
    return f"{line}\n{trace}" if trace else line
