"""Alerts: how news of an incident reaches the owner."""
