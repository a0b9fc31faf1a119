"""Reads a TOML table into a dataclass whose fields are declared with `key`.

One declaration checks a key, names the mistake in plain words, and writes its row in the manual.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from shiftlog.config import values as kinds_of_value
from shiftlog.config.values import Reader
from shiftlog.errors import UsageError, cause, did_you_mean
from shiftlog.text.decoding import decode, naming

FILE_LIMIT = 1_000_000
REQUIRED = object()
T = TypeVar("T")


@dataclass(frozen=True)
class Key:
    read: Reader
    default: Any  # as it would be written in TOML; None for no value
    doc: str


def key(read: Reader, default: Any, doc: str, *, secret: bool = False) -> Any:
    """Declare a dataclass field as a config key. A `secret` one is left out of the repr."""
    return field(metadata={"key": Key(read, default, doc)}, repr=not secret)


def keys_of(schema: type[Any]) -> Iterator[tuple[str, Key]]:
    """The name and declaration of each of a dataclass's fields that was made with `key`."""
    return ((item.name, item.metadata["key"]) for item in fields(schema) if item.metadata)


def mistake(file: Path, where: str, problem: str) -> UsageError:
    """The error for a wrong key or table. `where` is its dotted name, such as "agents.dray.cwd"."""
    return UsageError(f"{file}: {where}: {problem}")


def read_keys(schema: type[Any], table: Any, file: Path, where: str, *also: str) -> dict[str, Any]:
    """The values that `table` gives, checked. `also` names keys that the caller reads itself."""
    if not isinstance(table, dict):
        raise mistake(file, where, f"expected a table, written [{where}].")
    known = dict(keys_of(schema))
    values = {}
    for name, value in table.items():
        place = f"{where}.{name}" if where else name
        if name in also:
            continue
        if name not in known:
            choices = [*known, *also]
            hint = did_you_mean(name, choices) or f" The keys here are: {', '.join(choices)}."
            raise mistake(file, place, f"unknown key.{hint}")
        try:
            values[name] = known[name].read(value)
        except ValueError as error:
            raise mistake(file, place, str(error)) from None
    return values


def with_defaults(schema: type[Any], values: dict[str, Any], file: Path, where: str) -> dict[str, Any]:
    """`values`, and the default of each key that they lack. A missing required key is an error."""
    complete = dict(values)
    for name, spec in keys_of(schema):
        if name in complete:
            continue
        if spec.default is REQUIRED:
            raise mistake(file, f"{where}.{name}" if where else name, f"this key is missing. {spec.doc}")
        complete[name] = None if spec.default is None else spec.read(spec.default)
    return complete


def read_table(schema: type[Any], table: Any, file: Path, where: str, *also: str) -> dict[str, Any]:
    """A value for every key of `schema`: checked if `table` gives it, and otherwise the default."""
    return with_defaults(schema, read_keys(schema, table, file, where, *also), file, where)


def read_item(schema: type[T], table: Any) -> T:
    """Read a table that is an item of a list. Raises ValueError, and the caller says where the item is."""
    try:
        return schema(**read_table(schema, kinds_of_value.table(table), Path(), ""))
    except UsageError as error:
        raise ValueError(str(error).partition(": ")[2]) from None


def read_text(file: Path) -> str:
    try:
        with open(file, "rb") as stream:
            raw = stream.read(FILE_LIMIT + 1)
    except OSError as error:
        raise UsageError(f"cannot read {cause(error)}.") from None
    if len(raw) > FILE_LIMIT:
        raise UsageError(f"{file} is larger than the limit of {FILE_LIMIT:,} bytes.")
    with naming(file):
        return decode(raw)


def parse_toml(source: str, file: Path) -> dict[str, Any]:
    """Parse TOML. A syntax error comes with a hint, if it is one of the common slips."""
    try:
        return tomllib.loads(source)
    except RecursionError:
        raise UsageError(f"{file}: not valid TOML: it is nested too deeply.") from None
    except tomllib.TOMLDecodeError as error:
        # The line is not quoted, since it may hold a secret.
        match = re.search(r"line (\d+)", str(error))
        line = source.split("\n")[int(match[1]) - 1] if match else ""
        hint = ""
        if re.search("[“”‘’]", line):
            hint = ' That line has curly quotes; use straight ones (").'
        elif "\xa0" in line:
            hint = " That line has a no-break space; use a plain one."
        elif assignment := re.match(r"\s*(\w+)\s*=\s*[^\s\"'\[{]", line):
            hint = f" Does the value of {assignment[1]} need quotes?"
        raise UsageError(f"{file}: not valid TOML: {error}.{hint}") from None
