"""The reports that a worker can make. lua/shared/commit.lua reads each in this order."""

from collections.abc import Sequence
from typing import Any

import orjson

from crawler.model.leases import Lease, Link, Report
from crawler.model.records import RETRYABLE, Outcome, Record
from crawler.plugins.protocols import Pace

LINKS_A_REPORT = 1000
ENDINGS = frozenset({"page", "discard", "again", "asked", "sitemap"})
"""The kinds that end a lease."""


def links(lease: Lease, found: Sequence[Link]) -> list[Report]:
    """In chunks, so that a huge page does not block Redis."""
    chunks = (tuple(found[at : at + LINKS_A_REPORT]) for at in range(0, len(found), LINKS_A_REPORT))
    return [Report(lease, "links", (len(chunk),), chunk) for chunk in chunks]


def health(lease: Lease, *, failed_origin: str, pause_seconds: float, pace: Pace | None) -> Report:
    change = ("", "") if pace is None else (round(pace.delay_seconds * 1000), pace.concurrency)
    return Report(lease, "health", (failed_origin, round(pause_seconds * 1000), *change))


def page(
    lease: Lease,
    record: Record,
    *,
    key: bytes,
    final_url: str,
    final_key: bytes,
    twin: bytes,
    marks: Sequence[str] = (),
) -> Report:
    return Report(lease, "page", (key, final_key, final_url, twin, " ".join(marks), record.pack()))


def discard(
    lease: Lease,
    record: Record,
    *,
    key: bytes,
    outcome: Outcome,
    reason: str,
    domain: str,
    marks: Sequence[str] = (),
) -> Report:
    retry = f"{lease.depth} {domain}" if outcome in RETRYABLE else ""
    return Report(lease, "discard", (key, outcome, reason, retry, " ".join(marks), record.pack()))


def retry(lease: Lease, notes: dict[str, Any], wait_seconds: float) -> Report:
    wait = round(wait_seconds * 1000)
    return Report(lease, "again", (wait, lease.domain, lease.target, orjson.dumps(notes), ""))


def hop(lease: Lease, notes: dict[str, Any], *, target: str, domain: str, key: bytes = b"") -> Report:
    return Report(lease, "again", (0, domain, target, orjson.dumps(notes), key))


def landed(lease: Lease, scope_key: str) -> Report:
    return Report(lease, "landed", (scope_key, lease.target))


def verdict(lease: Lease, origin: str, outcome: Outcome, reason: str) -> Report:
    return Report(lease, "verdict", (origin, f"{outcome} {reason}"))


def asked(lease: Lease, domain: str, rules: bytes = b"") -> Report:
    return Report(lease, "asked", (domain, rules))


def sitemap(lease: Lease, record: Record) -> Report:
    return Report(lease, "sitemap", (record.pack(),))
