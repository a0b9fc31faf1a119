"""Keeping secrets out of all that shiftlog stores or sends."""
