"""Checks of what is wrong now. Each gives the problems that it finds."""
