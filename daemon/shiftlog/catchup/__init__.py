"""Gathers what happened after the last entry, and composes the seed."""
