"""Secrets that can be told by their shape: tokens, labelled values and private keys.

Scanners such as detect-secrets go line by line through files, and so miss what a screen or a tool has broken
up. Every pattern here reads each character a bounded number of times.
"""

import re
from collections.abc import Iterator

from shiftlog.masking.variables import is_plain, is_secret_name

Span = tuple[int, int]

_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"  # of a word, perhaps after an escape
_SURE = (
    r"(?:sk-(?:ant|proj|or)-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|pypi-Ag"
    r"|AIza|tskey-|dop_v1_|shpat_|AGE-SECRET-KEY-)[\w-]{16,}+|A[KS]IA[A-Z0-9]{16}\b"
    r"|(?:bot)?\d{8,12}(?::|%3A)AA[\w-]{30,}+"
)
# A file's name can begin so too, so the rest must not be plain.
_LIKELY = (
    r"(?:sk-|npm_|hf_|gsk_|xai-|xapp-|syt_|pplx-|ntn_|lin_api_)[\w-]{16,}+"
    r"|(?:ya29|SG|hvs)\.[\w-]{16,}+(?:\.[\w-]{16,}+)?|eyJ[\w-]{8,}+(?:\.[\w-]{8,}+)*+"
)
_TOKEN = rf"{_START}(?:(?P<sure>{_SURE})|{_LIKELY})"
_SHORTEST_TOKEN = 19
_NEXT_LINE = r"[ \t│┃]{0,200}+\n[ \t│┃>⎿└]{0,200}+([\w-]{4,}+)(?=[\s\"'│.,]|$)"
_STAND_IN = "$<{*(%["  # how a value begins that only stands for a secret
_IN_PLACE = (
    r":\\?/\\?/[^\s/:@]{0,100}+:([^\s/]{3,200})(?=@[\w\[])",
    r"(?:hooks\.slack\.com/services/|discord\.com/api/webhooks/)([\w/-]{20,}+)",
    r"curl [^\n]{0,200}?(?:-u|--user) ['\"]?[^\s:]{0,100}+:([^\s'\"]{3,200}+)",
)
_AFTER_A_SCHEME = r"(?:[Bb]earer|ion: (?:Basic|[Tt]oken)) ([\w.~+/=-]{12,}+)"
_LABELLED = (
    r"(?i:pass(?:word|wd|phrase)?|secret|token|key)(\\?[\"']? ?[:=] ?\\?[\"']?)([^\s\"'\\,;&`]{6,500}+)"
)
_KEY_PART = r"-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----|[A-Za-z0-9+/=]{24,}+"
_KEY_GAP = 200  # characters between a key's lines: a line number, a file's name or a border


def find(text: str) -> Iterator[Span]:
    """Most text has no secret, so a plain search comes before each slow pattern."""
    lowered = text.lower()
    if "eyJ" in text or max(map(len, text.split()), default=0) >= _SHORTEST_TOKEN:
        yield from _tokens(text)
    if any(label in lowered for label in ("pass", "secret", "token", "key")):
        yield from _labelled(text)
    for pattern in _IN_PLACE if "/" in text or "curl " in text else ():
        yield from (match.span(1) for match in re.finditer(pattern, text) if match[1][0] not in _STAND_IN)
    if "earer " in text or "ion: " in text:
        yield from (match.span(1) for match in re.finditer(_AFTER_A_SCHEME, text) if not is_plain(match[1]))
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)


def _tokens(text: str) -> Iterator[Span]:
    end = 0
    for match in re.finditer(_TOKEN, text, re.ASCII):
        is_bare_json = match[0].startswith("eyJ") and "." not in match[0]  # in base 64
        if match.start() >= end and (match["sure"] or not (is_bare_json or is_plain(match[0]))):
            end = match.end()
            while (more := re.compile(_NEXT_LINE, re.ASCII).match(text, end)) and _goes_on(more[1]):
                end = more.end()
            yield match.start(), end


def _goes_on(word: str) -> bool:
    """Whether the first word of the next line is the rest of a token that a screen has broken."""
    return not is_plain(word) and not re.fullmatch("[0-9a-f]{7,12}", word)  # a commit's is not


def _labelled(text: str) -> Iterator[Span]:
    """The values of names such as `api_key`. A plain one counts only as a file of variables writes it."""
    for match in re.finditer(_LABELLED, text):
        before, value = text[max(0, match.start() - 60) : match.start(1)], match[2]
        name = re.sub("(?<=[a-z])(?=[A-Z])|-", "_", re.split(r"[^\w-]", before)[-1])
        is_variable = (
            name.isupper() and match[1].strip("\"'\\") == "=" and not re.search(r"^[/~.]|[(\[]", value)
        )
        is_key_of_anything = name.upper().endswith("KEY") and not (
            is_variable or re.search("(?i)api|secret|access|private|account|licen[sc]e", name)
        )
        is_secret = is_secret_name(name) and not is_key_of_anything and (is_variable or not is_plain(value))
        if is_secret and value[0] not in _STAND_IN:
            yield match.start(2), match.start(2) + len(value.rstrip(".)]}"))


def _private_keys(text: str) -> Iterator[Span]:
    """Each run of base 64 lines that follows a key's first line or leads to its last."""
    groups: list[list[re.Match[str]]] = []
    for part in re.finditer(_KEY_PART, text):
        if part[1] or not is_plain(part[0]):
            last = groups[-1][-1] if groups else None
            if last is None or last[1] == "END" or part[1] == "BEGIN" or part.start() - last.end() > _KEY_GAP:
                groups.append([])
            groups[-1].append(part)
    for group in groups:
        if (group[0][1] or group[-1][1]) and not all(part[1] for part in group):
            yield group[0].start(), group[-1].end()
