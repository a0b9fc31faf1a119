"""The readers, by a profile's `transcript_format`."""

from shiftlog.harness.transcripts import claude, codex, gemini
from shiftlog.harness.transcripts.facts import Reader

READERS: dict[str, Reader] = {"claude": claude, "codex": codex, "gemini": gemini}
