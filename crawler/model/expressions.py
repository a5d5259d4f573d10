"""Users' regular expressions. RE2 runs them in linear time, so that none can stall a worker."""

from collections.abc import Callable, Sequence
from typing import Any

_MOST_INSTRUCTIONS = 5000
"""RE2's time also grows with the size of an expression. One of 1,000 plain characters takes about 1,000."""


def _compile(expression: str) -> Any:
    import re2  # type: ignore[import-untyped, unused-ignore]

    settings = re2.Options()
    settings.log_errors, settings.never_capture = False, True
    try:
        return re2.compile(expression.encode(), settings)
    except re2.error as error:
        problem = error.args[0].decode(errors="replace").partition(":")[0]
        raise ValueError(
            f"{expression[:200]!r} is not a regular expression in RE2's syntax, which has no look-around "
            f"or back-references ({problem})"
        ) from None


def finder(expressions: Sequence[str]) -> Callable[[str], bool]:
    """A function that says whether any of the expressions is found in a text."""
    if not expressions:
        return lambda _: False
    search = _compile("|".join(f"(?:{each})" for each in expressions)).search
    return lambda text: search(text.encode()) is not None


def check_expressions(expressions: tuple[str, ...]) -> tuple[str, ...]:
    """Raise a ValueError that names the first expression that cannot be used."""
    for expression in expressions:
        if not expression:
            raise ValueError("an empty expression would match every URL")
        if _compile(expression).programsize > _MOST_INSTRUCTIONS:
            raise ValueError(f"{expression[:200]!r} is too large: repeat less, or split it in several")
    finder(expressions)
    return expressions
