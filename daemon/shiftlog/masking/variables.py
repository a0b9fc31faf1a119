"""Which values of variables are secrets. A host, a bucket, a path or a number is none."""

import json
import re

SHORTEST = 8  # characters. A shorter value would be found by chance
_SECRET_WORD = re.compile(
    "KEY|TOKEN|SECRET|PASS|PWD|CREDENTIAL|PRIVATE|COOKIE|WEBHOOK|AUTH|_PAT$", re.IGNORECASE
)
_SECRET_NAME = re.compile(
    r"(?:PASS(?:WORD|WD|PHRASE)|TOKEN|SECRET|APIKEY|(?:^|_)(?:PASS|KEY|COOKIE)|_PWD|_PAT)(?:_?\d+)?$"
)
_PUBLIC_NAME = re.compile(
    r"(?:^|_)(?:ID|SHA|COMMIT|VERSION|MODEL|BUCKET|HOST|ARN|SOCK|DIR|FILE|PATH|(?:OLD)?PWD(?<!_PWD)"
    r"|(?:SORT|PARTITION|PRIMARY|HASH|CACHE|OBJECT|S3|PROJECT|PUBLIC)_KEY)$"
)
# A word in any usual case, with perhaps a number before or after it; a number; or a few characters.
_PLAIN_PIECE = re.compile(
    r"\d{0,8}(?:[a-z]{1,20}|[A-Z]{1,20}|[a-z]{0,20}(?:[A-Z][a-z]{2,20})+)\d{0,8}|\d+(?:T\d+Z?)?|\w{1,5}"
)
_HOST = re.compile(r"(?:[a-z0-9-]{1,63}\.)+[a-z]{2,12}(?::\d+)?")
_URL = re.compile(r"[\w+]+://(?:[^/:@]*:([^/]*)@)?[^/?]*(.*)")


def has_secret_word(name: str) -> bool:
    return bool(_SECRET_WORD.search(name))


def is_secret_name(name: str) -> bool:
    """Whether the name alone says that its value is a secret, as DB_PASSWORD does, unlike TOKEN_LIMIT."""
    return bool(_SECRET_NAME.search(name.upper())) and not _PUBLIC_NAME.search(name.upper())


def is_plain(text: str) -> bool:
    """Whether the text is made of words and numbers, as a person would name something."""
    return all(map(_PLAIN_PIECE.fullmatch, re.findall("[A-Za-z0-9]+", text)))


def secrets_in(name: str, value: str) -> list[str]:
    """The secrets in a variable: all of its value, the secret parts of a URL, or none."""
    if _PUBLIC_NAME.search(name.upper()) or (value.startswith(("/", "~/")) and _is_path(name, value)):
        return []
    if is_secret_name(name):
        found = [value]
    elif url := _URL.fullmatch(value):
        found = [url[1] or "", *(part for part in re.findall(r"[\w-]{16,}", url[2]) if not is_plain(part))]
    else:
        found = [] if is_plain(value) or _HOST.fullmatch(value) else [value]
    return [secret for secret in found if len(secret) >= SHORTEST]


def _is_path(name: str, value: str) -> bool:
    """A key in base 64 can begin with a slash too."""
    return not is_secret_name(name) or is_plain(value)


def as_shown(secret: str) -> set[str]:
    """A secret as it is, and as JSON, a URL, a shell and a web page write it."""
    if re.fullmatch(r"[\w.-]+", secret, re.ASCII):
        return {secret}
    from html import escape  # `note` must start quickly, and few secrets come this far
    from urllib.parse import quote, quote_plus

    in_json = json.dumps(secret)[1:-1]
    return {
        secret,
        *(in_json, json.dumps(in_json)[1:-1], in_json.replace("/", "\\/"), repr(secret)[1:-1]),
        *(quote(secret), quote(secret, safe=""), quote_plus(secret), escape(secret)),
        *(re.sub(r"([^\w@%+=:,./-])", r"\\\1", secret), re.sub(r'(["$`\\])', r"\\\1", secret)),
        *(secret.replace("'", "'\\''"), secret.replace("'", "'\"'\"'"), secret.replace("@", "\\@")),
    }
