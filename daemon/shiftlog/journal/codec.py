"""The machine's records as JSON. A missing field takes its default, so fields can be added freely."""

import json
import typing
from collections.abc import Callable
from dataclasses import asdict, is_dataclass, replace
from enum import Enum
from functools import cache, lru_cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar

from shiftlog.shift.state import State

T = TypeVar("T")


def dump(record: Any) -> str:
    """A dataclass as JSON. A State's inbox and incidents are left out: they have tables of their own."""
    if isinstance(record, State):
        record = replace(record, inbox=[], incidents={})
    return json.dumps(asdict(record), separators=(",", ":"), default=str)


def load(kind: type[T], stored: str) -> T:
    """The record may be shared with other callers, so it must not be changed."""
    record: T = _load(kind, stored)  # type: ignore[arg-type]
    return record


@lru_cache(maxsize=1024)
def _load(kind: Any, stored: str) -> Any:
    """`status` reads every agent's state each time, and few have changed."""
    return _reader(kind)(json.loads(stored))


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    """A function that turns a JSON value into the type `kind`."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is UnionType:
        read = _reader(next(argument for argument in arguments if argument is not NoneType))
        return lambda value: None if value is None else read(value)
    if origin in (list, tuple):
        read = _reader(arguments[0])
        return lambda values: origin(map(read, values))
    if isinstance(kind, type) and is_dataclass(kind):
        readers = {name: _reader(hint) for name, hint in typing.get_type_hints(kind).items()}
        return lambda table: kind(
            **{name: read(table[name]) for name, read in readers.items() if name in table}
        )
    if isinstance(kind, type) and origin is None and issubclass(kind, Enum | Path):
        return kind
    return lambda value: value
