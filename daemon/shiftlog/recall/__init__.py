"""Ranked search of notes, archives, the board and histories, on one index that follows the files."""
