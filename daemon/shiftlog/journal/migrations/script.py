"""Running several statements inside a transaction."""

import sqlite3


def execute(db: sqlite3.Connection, script: str) -> None:
    """Run each statement of `script`. Unlike `executescript`, this does not commit."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
