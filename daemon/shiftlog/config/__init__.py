"""shiftlog.toml: one schema that validates and documents every key."""
