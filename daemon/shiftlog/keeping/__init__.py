"""Owning a home for years: renaming an agent, backing up and restoring."""
