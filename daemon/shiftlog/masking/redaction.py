"""Taking secrets out of text before it is stored or sent: known values, and well-known shapes of token."""

import re
from collections.abc import Mapping

HIDDEN = "(secret)"
_SHORTEST = 8  # a shorter value would be found by chance
_PIECE = 16  # this much of a long secret is taken out alone, as when the edge of a screen cuts it
_SECRET_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|PRIVATE|COOKIE|WEBHOOK|AUTH(?!OR|_SOCK)", re.IGNORECASE
)
_PLAIN_VALUE = re.compile(r"[^\W\d_]{1,15}|[\w.+-]+@[\w-]+(\.[\w-]+)+|[a-z]{2}_[A-Z]{2}\.[\w-]+|xterm[\w-]*")
_PATH = re.compile(r"~?(/[\w .@-]*)+(:(/[\w .@-]*)+)*")
_WRAP = r"[ \t│┃]*\n[ \t│┃>⎿└]*"  # where a screen has broken a line, perhaps inside a box
_TOKEN = re.compile(
    r"(?<![A-Za-z0-9])(?:sk-(?=[\w-]*\d)|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-"
    r"|xapp-|npm_(?=\w*\d)|pypi-Ag|hf_(?=\w*\d)|gsk_|xai-(?=\w*\d)|AIza|ya29\.|SG\.|A[KS]IA|eyJ[\w-]{8,}\.)"
    rf"[\w.-]{{15,}}[\w-](?:{_WRAP}(?=[\w-]*(?:\d[A-Za-z]|[a-z][A-Z]))[\w-]{{4,}}(?=[\s\"'│]|$))*",
    re.ASCII,
)
_AFTER_A_LABEL = re.compile(
    r"(://[^\s/:@]{1,100}:)[^\s/@$]{3,200}(?=@)|(\b[Bb]earer )(?=[\w.~+/-]*\d)[\w.~+/=-]{20,}"
    r"|(hooks\.slack\.com/services/|discord\.com/api/webhooks/)[\w/-]{20,}"
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?:\\n|[\s>+])+[\w+/=]{16,})+")


def has_secret_name(variable: str) -> bool:
    return bool(_SECRET_NAME.search(variable))


class Redactor:
    """A callable that takes secrets out of a text.

    A value becomes its $NAME, so the text still makes sense.
    """

    def __init__(self, names_by_value: Mapping[str, str]) -> None:
        secrets = [value for value, name in names_by_value.items() if _could_be_secret(name, value)]
        self._names = {value: f"${names_by_value[value]}" for value in sorted(secrets, key=len, reverse=True)}
        self._wrapped = {
            value: re.compile(f"(?:{_WRAP})?".join(map(re.escape, value[:300]))) for value in secrets
        }
        self._long = [value for value in self._names if re.fullmatch(rf"[\w+/=.-]{{{2 * _PIECE},}}", value)]

    def __call__(self, text: str) -> str:
        for value, name in self._names.items():
            text = text.replace(value, name)
            if "\n" in text:
                text = self._wrapped[value].sub(name, text)
        if self._long:
            text = re.sub(rf"[\w+/.-]{{{_PIECE},}}", self._without_piece, text)
        text = _TOKEN.sub(HIDDEN, _PRIVATE_KEY.sub(HIDDEN, text))
        return _AFTER_A_LABEL.sub(lambda match: (match[1] or match[2] or match[3]) + HIDDEN, text)

    def _without_piece(self, match: re.Match[str]) -> str:
        word = match[0].rstrip(".")
        return next((self._names[value] for value in self._long if word in value), match[0])


def _could_be_secret(name: str, value: str) -> bool:
    """Whether a variable's value may be a secret.

    A path, an address or a plain word is not: taking "production" out of an order would spoil it.
    """
    if len(value) < _SHORTEST:
        return False
    if has_secret_name(name):
        return not (name.upper().endswith(("FILE", "PATH", "DIR", "CREDENTIALS")) and value.startswith("/"))
    return not (_PLAIN_VALUE.fullmatch(value) or _PATH.fullmatch(value))
