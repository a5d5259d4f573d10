"""The names of the Redis keys. docs/redis-keys.md says what each one holds."""

import re

from crawler.errors import UsageError

FORMAT_VERSION = 1
PREFIX = "crawler:"

# Keys that all crawls share start with an underscore, which a crawl's name cannot.
FORMAT = PREFIX + "_format"
CRAWLS = PREFIX + "_crawls"
TRANSIENT = PREFIX + "_transient"
UNDRAINED = PREFIX + "_undrained"
PROCESSES = PREFIX + "_processes"
LEASES = PREFIX + "_leases"
ACCOUNTS = PREFIX + "_accounts"
WAKE = PREFIX + "_wake"

CRAWL_KEYS = (
    "frontier", "seen", "results", "stats", "settings", "options", "due", "delayed", "chores", "domains",
    "backlog", "capped", "entries", "origins", "owners", "scope", "trusted", "homes", "seeds", "sitemaps",
    "skipped", "overflow", "failed", "earlier", "challenging", "remarks", "checkpoint", "sink",
)  # fmt: skip


def of(crawl: str, key: str) -> str:
    """One of a crawl's CRAWL_KEYS."""
    return f"{PREFIX}{crawl}:{key}"


def robots(identity: str, origin: str) -> str:
    return f"{PREFIX}_robots:{identity}:{origin}"


def account(account_id: str) -> str:
    return f"{PREFIX}_account:{account_id}"


def owned(account_id: str) -> str:
    return f"{PREFIX}_owned:{account_id}"


def jobs(queue: str) -> str:
    return f"{PREFIX}_jobs:{queue}"


def check_name(name: str) -> str:
    """A crawl's name is part of Redis keys and of a folder's path, so it is kept plain."""
    if name == "token" or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        raise UsageError(
            f"{name!r} cannot name a crawl: use up to 64 letters, digits, '.', '_' and '-', "
            "starting with a letter or digit ('token' is reserved)"
        )
    return name
