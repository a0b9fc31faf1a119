"""The files that ship with the package: profiles, message templates, service templates."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path


@cache
def folder(name: str) -> Path:
    """The path of `agents`, `launchd` or `systemd`: inside a wheel's package, or at a checkout's top."""
    here = Path(__file__)
    in_wheel = here.parent / "_data" / name
    return in_wheel if in_wheel.is_dir() else here.parents[2] / name


def fill(template: str, values: Mapping[str, str]) -> str:
    """Replace known {names} in one pass, so that a value is never read as a template."""
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)


def message(template: str, /, **values: str) -> str:
    """The text of agents/messages/TEMPLATE.md, with `values` filled in."""
    text = (folder("agents") / "messages" / f"{template}.md").read_text(encoding="utf-8")
    return fill(text.strip(), values)
