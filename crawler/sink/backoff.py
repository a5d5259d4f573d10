"""Pausing between attempts to write a crawl."""

_FIRST_SECONDS = 0.25
_LONGEST_SECONDS = 30


class Backoff:
    """Counts failures in a row. The pause doubles with each."""

    def __init__(self) -> None:
        self.failures = 0
        self.pause_seconds = 0.0
        self._cause: str | None = None

    def fail(self, error: Exception) -> bool:
        """Count a failure. Returns whether its cause is new, and so worth a line in the log."""
        self.failures += 1
        self.pause_seconds = min(max(2 * self.pause_seconds, _FIRST_SECONDS), _LONGEST_SECONDS)
        is_new = str(error) != self._cause
        self._cause = str(error)
        return is_new

    def reset(self) -> None:
        self.failures = 0
        self.pause_seconds = 0.0
        self._cause = None
