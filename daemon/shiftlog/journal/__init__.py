"""shiftlog's own record, in SQLite."""
