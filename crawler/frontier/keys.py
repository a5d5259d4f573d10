"""The names of the Redis keys, for Python and for Lua. docs/redis-keys.md says what each one holds."""

import re

from crawler.errors import UsageError

FORMAT_VERSION = 3
"""Raise it when the last release's scripts could not work beside these. See lua/upgrade.lua."""
PREFIX = "crawler:"

# Keys that all crawls share start with an underscore, which a crawl's name cannot.
FORMAT = PREFIX + "_format"
USED = PREFIX + "_used"
SERVER = PREFIX + "_instance"
CRAWLS = PREFIX + "_crawls"
TRANSIENT = PREFIX + "_transient"
READY = PREFIX + "_ready"
READY_RESERVED = PREFIX + "_ready_reserved"
PARTIES = PREFIX + "_parties"
UNDRAINED = PREFIX + "_undrained"
PROCESSES = PREFIX + "_processes"
LEASES = PREFIX + "_held"
EXPIRIES = PREFIX + "_held_until"
ACCOUNTS = PREFIX + "_accounts"
MODEL_ANSWERS = PREFIX + "_model_answers"
ASSET_BYTES = PREFIX + "_asset_bytes"
WEBHOOKS = PREFIX + "_webhooks"
WEBHOOK_SECRETS = PREFIX + "_webhook_secrets"
WAKE = PREFIX + "_wake"

_PLAIN_KEYS = (
    "frontier", "seen", "results", "stats", "settings", "options", "due", "delayed", "domains", "backlog",
    "capped", "entries", "origins", "owners", "scope", "trusted", "seeds", "sitemaps", "skipped", "overflow",
    "failed", "challenging", "stranded", "checkpoint", "sink", "coverage", "address_turns",
    "fates", "given_seeds", "sent_urls", "webhook",
    "shapes", "fruitless", "sketches", "sessions", "order",
    "prefetches", "recordings",
)  # fmt: skip
CRAWL_KEYS = {key: key for key in _PLAIN_KEYS} | {
    "site_files": "chores",
    "credential_origins": "homes",
    "previous": "earlier",
    "examples": "remarks",
}
"""Each key of a crawl: its name in the source, and its name in Redis."""


def of(crawl: str, key: str) -> str:
    """One of a crawl's CRAWL_KEYS."""
    return f"{PREFIX}{crawl}:{CRAWL_KEYS.get(key, key)}"


def token(domain: str) -> str:
    return f"{PREFIX}token:{domain}"


def pace(domain: str) -> str:
    return f"{PREFIX}_pace:{domain}"


def robots(identity: str, origin: str) -> str:
    return f"{PREFIX}_robots:{identity}:{origin}"


def robots_turn(identity: str, origin: str) -> str:
    return f"{PREFIX}_robots_turn:{identity}:{origin}"


def address(host: str) -> str:
    return f"{PREFIX}_address:{host}"


def address_requests(ip_address: str) -> str:
    return f"{PREFIX}_address_requests:{ip_address}"


def idle(group: str) -> str:
    """`group` is empty, or starts with a colon."""
    return f"{PREFIX}_idle{group}"


def account(account_id: str) -> str:
    return f"{PREFIX}_account:{account_id}"


def owned(account_id: str) -> str:
    return f"{PREFIX}_owned:{account_id}"


def ready_of(party: str) -> str:
    return f"{PREFIX}_ready_of:{party}"


def asset(digest: str) -> str:
    return f"{PREFIX}_asset:{digest}"


def jobs(queue: str) -> str:
    return f"{PREFIX}_queue:{queue}"


FAMILIES = (token, pace, robots, robots_turn, address, address_requests, idle, account, owned, ready_of)
"""The functions that the scripts have too."""


def check_name(name: str) -> str:
    """A crawl's name is part of Redis keys and of a folder's path, so it is kept plain."""
    if name == "token" or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        raise UsageError(
            f"{name!r} cannot name a crawl: use up to 64 letters, digits, '.', '_' and '-', "
            "starting with a letter or digit ('token' is reserved)"
        )
    return name
