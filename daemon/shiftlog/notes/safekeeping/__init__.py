"""Copies of the notes, so that an entry which vanishes can be brought back."""
