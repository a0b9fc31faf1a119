"""Incidents: things that are wrong, or that wait for the owner."""
