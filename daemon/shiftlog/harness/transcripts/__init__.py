"""One small reader for each harness's transcript. These formats are the harnesses' own, and change."""

from shiftlog.harness.transcripts import claude, codex, gemini
from shiftlog.harness.transcripts.facts import Reader

READERS: dict[str, Reader] = {"claude": claude, "codex": codex, "gemini": gemini}
