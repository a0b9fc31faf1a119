"""The names of months, weekdays and parts of the day in other languages, from Babel's locale data.

Loading them takes half a second, so callers ask only about a word that stands where such a name would,
and `may_be_foreign` spares English files even that.
"""

import pickle
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from unicodedata import normalize

_SAMPLE = 4000  # characters from each end of a file
_ENGLISH_SHARE = 0.04  # of the words, at least, are these in English; in prose it is over a fifth
_ENGLISH = re.compile(r"\b(?:the|and|with|not|this|that|from|it|now|wrote|done|[a-z]{3,}(?:ed|ing))\b")
_WORD = re.compile(r"[^\W\d_]{2,}")
_LETTER_OUTSIDE_ASCII = re.compile(r"[^\W\d\x00-\x7f]")
_ENOUGH_WORDS = 30  # to say that a text with none of the English ones is in another language
_REGIONAL_SHARE = 3  # percent of a country that must speak a regional language for it to be loaded


@dataclass
class Names:
    """The names of months, weekdays and parts of the day, each in the form that `_key` gives."""

    months: dict[str, dict[str, int]] = field(default_factory=dict)  # the month's number in each language
    full_months: set[str] = field(default_factory=set)  # those that are not abbreviations
    weekdays: dict[str, set[int]] = field(default_factory=dict)  # 0 for Monday
    day_parts: set[str] = field(default_factory=set)  # "Nachmittag"


def may_be_foreign(text: str) -> bool:
    """Whether a file shows too little English to be taken for English."""
    sample = _sample(text).lower()
    return len(_ENGLISH.findall(sample)) < _ENGLISH_SHARE * len(_WORD.findall(sample))


def is_foreign(text: str) -> bool:
    """Whether a file is plainly in another language, and not just too short to tell."""
    sample = _sample(text)
    has_signs = has_foreign_letters(sample) or len(set(_WORD.findall(sample))) >= _ENOUGH_WORDS
    return has_signs and may_be_foreign(text)


def has_foreign_letters(text: str) -> bool:
    return not text.isascii() and _LETTER_OUTSIDE_ASCII.search(text) is not None


def month(word: str, *, in_full: bool = False) -> dict[str, int]:
    """The number of the month that `word` names, in each language in which it names one."""
    names, key = _names(), _key(word)
    return {} if in_full and key not in names.full_months else names.months.get(key, {})


def weekdays(word: str) -> set[int]:
    """Each weekday that `word` names in some language."""
    return _names().weekdays.get(_key(word), set())


def is_day_part(words: str) -> bool:
    return _key(words) in _names().day_parts


def _sample(text: str) -> str:
    return text if len(text) <= 2 * _SAMPLE else f"{text[:_SAMPLE]} {text[-_SAMPLE:]}"


def _key(name: str) -> str:
    """A name without case, dots and the accents of Latin letters, which people often leave out."""
    return re.sub(r"[.\u0300-\u036f]", "", normalize("NFD", name.casefold().replace("ı", "i"))).strip()


@cache
def _names() -> Names:
    names = Names()
    for language, locale in _locales():
        for width, number, name in _calendar_names(locale, "months"):
            key = _key(re.sub(r"^(?:de |d’)", "", name))  # Catalan has "de març"
            names.months.setdefault(key, {})[language] = number
            if width == "wide":
                names.full_months.add(key)
        for _, number, name in _calendar_names(locale, "days"):
            for form in (name, name.partition("-")[0]):  # "segunda-feira" is also "segunda"
                names.weekdays.setdefault(_key(form), set()).add(number)
        names.day_parts.update(_key(name) for _, _, name in _calendar_names(locale, "day_periods"))
    return names


def _locales() -> Iterator[tuple[str, dict[str, Any]]]:
    """The data of each language that is official somewhere.

    Babel's files are read directly, because `babel.Locale` would keep all of each in memory for good.
    """
    from babel import core, localedata  # `note` can come here, and must start quickly for English

    wanted = {"de_AT"}  # it has its own name for January
    for spoken in core.get_global("territory_languages").values():
        for language, use in spoken.items():
            status = use["official_status"]
            if status and (status != "official_regional" or use["population_percent"] >= _REGIONAL_SHARE):
                wanted.add(language)
    for language in sorted(wanted.intersection(localedata.locale_identifiers())):
        with open(localedata.resolve_locale_filename(language), "rb") as file:
            yield language, pickle.load(file)


def _calendar_names(locale: dict[str, Any], field_name: str) -> Iterator[tuple[str, Any, str]]:
    """The width, number and text of each name. Aliases are passed over, and so are mere initials."""
    for widths in locale.get(field_name, {}).values():
        for width, names in widths.items():
            if width != "narrow" and isinstance(names, dict):
                yield from ((width, number, name) for number, name in names.items())
