"""Lengths of time as the command line writes them."""

import re

from crawler.errors import UsageError

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def parse_duration(text: str, flag: str) -> float:
    """The seconds in a text such as 90s, 30m, 24h or 7d."""
    match = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]{1,6})?) ?([smhd])", text.strip().lower())
    if not match or not float(match[1]):
        raise UsageError(f"{flag}: {text!r} is not a length of time: write it as 90s, 30m, 24h or 7d")
    return float(match[1]) * _UNIT_SECONDS[match[2]]
