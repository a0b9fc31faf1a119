"""Which lines of a Markdown file are in a code fence or a comment, where nothing counts as an entry."""

from shiftlog.notes import marks

_COMMENT_END = "-->"


def quoted(rows: list[str], first: int = 0) -> dict[int, int]:
    """The first and last line of each code fence and comment. One that is never closed is left out."""
    candidates = [
        n for n, row in enumerate(rows[first:], first) if "```" in row or "~~~" in row or "--" in row
    ]
    spans, unclosed = _pair_delimiters(rows, candidates)
    if unclosed:
        # A later entry's opening fence may have been taken for the end of the one that was left open.
        # So pair them again, and let no span run past a heading that shiftlog wrote.
        own_headings = {n for n in range(first, len(rows)) if marks.OWN_HEADING.match(rows[n])}
        spans, _ = _pair_delimiters(rows, sorted({*candidates, *own_headings}), own_headings)
    return spans


def _pair_delimiters(
    rows: list[str], candidates: list[int], barriers: set[int] | None = None
) -> tuple[dict[int, int], bool]:
    """The closing line for each line that opens a fence or comment, and whether one is open at the end.

    Only the lines in `candidates` are looked at. A span that reaches one of the `barriers` is dropped.
    """
    spans, opened_at, delimiter = {}, None, ""
    for number in candidates:
        row = rows[number].strip()
        if barriers and number in barriers:
            opened_at = None
        elif opened_at is None:
            if fence := marks.FENCE.match(rows[number]):
                opened_at, delimiter = number, fence[1]
            elif row.startswith("<!--") and _COMMENT_END not in row:
                opened_at, delimiter = number, _COMMENT_END
        elif _closes(row, delimiter):
            spans[opened_at] = number
            opened_at = None
    return spans, opened_at is not None


def _closes(row: str, delimiter: str) -> bool:
    """Whether `row` ends a comment or a fence. A closing fence is alone on its line, and may be longer."""
    if delimiter == _COMMENT_END:
        return _COMMENT_END in row
    return row.startswith(delimiter) and not row.strip(delimiter[0])
