"""Lengths of time, as people write and read them."""

import re

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_UNIT_IN_WORDS = r"(?<![a-z])(?=([smhdw]))(?:sec(?:ond)?|min(?:ute)?|hr|hour|day|week)s?(?![a-z])(?: and\b)?"
_PART = r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w) ?"
LONGEST = 3650 * 86400
_TEXT_LIMIT = 40  # characters; no real duration is longer


def parse(text: str) -> float:
    """Seconds in "90s", "1.5h", "1h30m", "2 weeks" or "an hour"."""
    normalised = re.sub(_UNIT_IN_WORDS, r"\1", re.sub(r"^an? ", "1 ", text.strip().lower()))
    if normalised == "0":
        return 0.0
    if len(normalised) > _TEXT_LIMIT or not re.fullmatch(f"(?:{_PART})+", normalised):
        raise ValueError(f'"{text}" is not a duration. Write a number and ms, s, m, h, d or w, such as "5m".')
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, normalised))
    if seconds > LONGEST:
        raise ValueError(f'"{text}" is too long. The limit is 3650d.')
    return seconds


def brief(seconds: float) -> str:
    """One unit, rounded down: "3h"."""
    for unit, least in (("d", 2 * 86400), ("h", 3600), ("m", 60)):
        if seconds >= least:
            return f"{int(seconds // _UNITS[unit])}{unit}"
    return f"{max(0, int(seconds))}s"


def spell(seconds: float) -> str:
    """Up to two units: "1h 8m"."""
    if 0 < seconds < 1:
        return f"{seconds:.1f}s"
    rounded = max(0, round(seconds))
    for big, small in (("d", "h"), ("h", "m"), ("m", "s")):
        big_count, rest = divmod(rounded, int(_UNITS[big]))
        if big_count:
            small_count = rest // int(_UNITS[small])
            return f"{big_count}{big} {small_count}{small}" if small_count else f"{big_count}{big}"
    return f"{rounded}s"
