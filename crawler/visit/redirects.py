"""Redirects. Each hop goes back into the frontier, so that it waits for its own domain's rules and token."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from crawler import limits
from crawler.fetch.client import Fetched
from crawler.model.reports import Redirected
from crawler.urls.normalise import request_url
from crawler.urls.parts import site_of
from crawler.urls.routes import split_route
from crawler.visit.failure import Failure
from crawler.visit.session.jar import CookieJar
from crawler.visit.visitor import Visit

_MOST_RETURNS = 3
"""A URL may come round again once a cookie is set, but one that keeps coming round is a loop."""


def next_hop(visit: Visit, fetched: Fetched, most_hops: int) -> str:
    """The request URL that a redirect leads to, or Failure if it cannot be followed."""
    if fetched.target is None or len(fetched.target) > limits.URL_LENGTH:
        location = (fetched.location or "")[:200]
        reason = f"it redirects to {location}, which cannot be fetched"
        raise Failure("redirect_out_of_scope", reason, status=visit.status)
    return checked_hop(visit, fetched.target, most_hops)


def checked_hop(visit: Visit, url: str, most_hops: int) -> str:
    """`url` as it is to be requested, unless the chain is too long or loops."""
    target = request_url(url, "keep")  # a site may insist on its own parameters
    if "#" not in url and visit.status in range(300, 400):  # RFC 9110, section 10.2.2
        target += split_route(visit.url)[1]
    trail: list[int] = visit.lease.notes.get("trail", [])
    if len(trail) >= most_hops:
        raise Failure("too_many_redirects", f"more than {most_hops} redirects", status=visit.status)
    if trail.count(zlib.crc32(target.encode())) >= _MOST_RETURNS:
        raise Failure("too_many_redirects", f"its redirects loop through {target}", status=visit.status)
    return target


def follow(
    visit: Visit,
    fetched: Fetched,
    target: str,
    jar: CookieJar,
    *,
    script_cookies: Sequence[str] = (),
    more_notes: Mapping[str, Any] | None = None,
    url_hash: bytes = b"",
    target_hash: bytes = b"",
) -> None:
    """End the lease by queueing the entry for `target`, with the cookies that were set on the way."""
    notes = {**visit.lease.notes, **(more_notes or {}), "attempts": 0}
    notes["trail"] = [*notes.get("trail", []), zlib.crc32(target.encode())]
    if chain := jar.after(visit.lease, fetched, script_cookies):
        notes |= jar.notes_of(chain)
        target_hash = b""  # with those cookies, the target may answer otherwise than it did before
    domain = site_of(target).domain
    visit.reports.append(
        Redirected(
            visit.lease, notes=notes, target=target, domain=domain, url_hash=url_hash, target_hash=target_hash
        )
    )
