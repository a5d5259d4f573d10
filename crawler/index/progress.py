"""How long work tells of its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how much of it is done, and how much there is."""


class Stopped(Exception):
    """Raised by a Progress to end the work there. What was done is kept."""


def unreported(activity: str, done: int, total: int) -> None:
    """For a caller that shows no progress."""
