"""When to try the service again, and when its failures are an incident. This is pure."""

from shiftlog.phone.service import CONTESTED, ServiceError, Trouble

RETRY_PAUSES = (1.0, 2.0, 4.0, 8.0, 15.0)  # the last repeats
AWAY_FOR = 30.0  # before an outage is an incident
CALM_FOR = 20.0  # two programs that share a bot take turns, so one success does not show that it is over


class Health:
    """The health of listening, or of sending. Times are awake time."""

    def __init__(self, failure: str | None) -> None:
        """`failure` is the incident that the last daemon left. It stands until something has worked."""
        self.failure = failure
        self._is_contested = CONTESTED in (failure or "")
        self._tries = 0
        self._failing_since: float | None = None
        self._working_since: float | None = None

    @property
    def is_proved(self) -> bool:
        """Whether the latest try worked."""
        return self._working_since is not None

    def failed(self, error: ServiceError, now: float) -> float:
        """Note a failure, and return the pause before the next try."""
        self._tries, self._working_since = self._tries + 1, None
        self._failing_since = now if self._failing_since is None else self._failing_since
        is_second_contest = error.trouble is Trouble.CONTESTED and self._is_contested
        self._is_contested |= error.trouble is Trouble.CONTESTED
        is_long = max(now - self._failing_since, error.retry_after) >= AWAY_FOR
        if is_long or is_second_contest or error.trouble is Trouble.LASTING:
            self.failure = f"The phone is not working: {error}"
        return error.retry_after or RETRY_PAUSES[min(self._tries, len(RETRY_PAUSES)) - 1]

    def passed(self, now: float) -> None:
        self._working_since = now if self._working_since is None else self._working_since
        self._failing_since = None
        if not self._is_contested or now - self._working_since >= CALM_FOR:
            self.failure, self._is_contested, self._tries = None, False, 0
