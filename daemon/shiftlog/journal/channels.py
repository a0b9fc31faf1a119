"""How far each alert channel has got, and which alerts it holds back."""

from shiftlog.journal.database import Database


class Channels:
    def __init__(self, db: Database) -> None:
        self._db = db

    def cursors(self, names: list[str]) -> dict[str, int]:
        """The turn that each of these channels has got to.

        A new channel takes over from one that has gone, as when a typing mistake in a URL is mended.
        If none has gone, it starts with the next alert.
        """
        known = dict(self._db.read("SELECT name, turn FROM channels"))
        ((last_turn,),) = self._db.read("SELECT value FROM settings WHERE name = 'last-turn'")
        start = min((turn for name, turn in known.items() if name not in names), default=int(last_turn))
        return {name: known.get(name, start) for name in names}

    def keep_only(self, names: list[str]) -> dict[str, int]:
        """Keep a cursor for these channels alone, and return the cursors."""
        turns, known = self.cursors(names), dict(self._db.read("SELECT name, turn FROM channels"))
        if turns != known:
            with self._db.transaction():
                self._db.write("DELETE FROM channels")
                self._db.write_many("INSERT INTO channels VALUES (?, ?)", list(turns.items()))
                for gone in known.keys() - turns.keys():
                    self._db.write_many(
                        "INSERT OR IGNORE INTO channel_alerts SELECT ?, turn, is_held FROM channel_alerts"
                        " WHERE channel = ?",
                        [(new, gone) for new in turns.keys() - known.keys()],
                    )
                    self._db.write("DELETE FROM channel_alerts WHERE channel = ?", gone)
        return turns

    def record(self, channel: str, turn: int, *, is_held: bool | None) -> None:
        """Record that an alert was held back, sent, or (with None) passed over. The cursor moves past it."""
        with self._db.transaction():
            self._db.write("UPDATE channels SET turn = max(turn, ?) WHERE name = ?", turn, channel)
            self._db.write("DELETE FROM channel_alerts WHERE channel = ? AND turn = ?", channel, turn)
            if is_held is not None:
                self._db.write("INSERT INTO channel_alerts VALUES (?, ?, ?)", channel, turn, is_held)

    def is_held(self, channel: str, turn: int) -> bool | None:
        """Whether an alert is held back for this channel. False if it was sent, and None with no record."""
        rows = self._db.read(
            "SELECT is_held FROM channel_alerts WHERE channel = ? AND turn = ?", channel, turn
        )
        return bool(rows[0][0]) if rows else None

    def first_held(self, channel: str) -> int | None:
        turn: int | None = self._db.read(
            "SELECT min(turn) FROM channel_alerts WHERE channel = ? AND is_held", channel
        )[0][0]
        return turn
