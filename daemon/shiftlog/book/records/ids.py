"""Making the ids of records, and the names of their files."""

import re
import secrets
import unicodedata

_LETTERS = "23456789abcdefghjkmnpqrstvwxyz"


def new_id(title: str, record_type: str) -> str:
    """The start of the title and six random letters, so that two clones do not make the same id."""
    return f"{slug(title, 36) or record_type}-{random_letters(6)}"


def random_letters(length: int) -> str:
    return "".join(secrets.choice(_LETTERS) for _ in range(length))


def slug(title: str, limit: int) -> str:
    """The title as lower-case ASCII words with hyphens. A long one is cut between words, if it can be."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    hyphenated = re.sub(r"[^a-z0-9]+", "-", plain).strip("-")
    if len(hyphenated) <= limit:
        return hyphenated
    whole_words = hyphenated[: limit + 1].rpartition("-")[0]
    return whole_words or hyphenated[:limit]
