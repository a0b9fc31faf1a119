"""Bringing in the files of other tools."""
