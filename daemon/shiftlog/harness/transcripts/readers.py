"""The readers, by a profile's `transcript_format`."""

from shiftlog.harness.transcripts import claude, codex, gemini, opencode, pi
from shiftlog.harness.transcripts.facts import Reader

READERS: dict[str, Reader] = {
    "claude": claude,
    "codex": codex,
    "gemini": gemini,
    "opencode": opencode,
    "pi": pi,
}
