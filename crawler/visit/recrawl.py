"""What a visit does differently for a page of a recrawl's previous folder.

`lease.previous` is what seeds/recrawl.py knows of that page. What has changed is for the sink to say.
"""

from typing import Any

import xxhash

from crawler.content.document import Document
from crawler.fetch.client import Fetched
from crawler.model.leases import Lease
from crawler.model.records import Outcome
from crawler.model.reports import LinksFound
from crawler.output.validators import headers_digest, title_digest
from crawler.urls.normalise import key, request_url
from crawler.visit.failure import Failure
from crawler.visit.links import LinkQueuer
from crawler.visit.visitor import Visit

_PERMANENT = (301, 308)
_TEMPORARY = (302, 303, 307)
_SIMILAR_SIZE = 0.75


def conditions(lease: Lease, url: str) -> dict[str, str] | None:
    """The headers that ask whether `url` has changed since the earlier crawl."""
    earlier = lease.previous
    return earlier["conditions"] if earlier and earlier.get("final_url") == url else None


def is_unchanged(lease: Lease, fetched: Fetched) -> bool:
    """Whether the site says that the page is the same, or has sent the very same page again."""
    earlier = lease.previous
    if not earlier or earlier.get("final_url") != fetched.url:
        return False
    if fetched.status == 304:
        return bool(earlier["conditions"])
    return bool(
        fetched.status == 200
        and earlier.get("headers") == headers_digest(fetched.headers)
        and earlier["body_hash"] == xxhash.xxh3_128_hexdigest(fetched.body)
    )


def notes_on_redirect(lease: Lease, fetched: Fetched) -> dict[str, Any]:
    return {"temporary": True} if lease.previous and fetched.status not in _PERMANENT else {}


def is_diverted(lease: Lease, outcome: Outcome, status: int | None) -> bool:
    """Whether a temporary redirect took an earlier page to a new place, as an expired login does."""
    if not lease.previous or outcome == "moved":
        return False
    is_elsewhere = lease.target != lease.previous.get("final_url")
    return status in _TEMPORARY or ("temporary" in lease.notes and is_elsewhere)


def refuse_if_moved(visit: Visit, fetched: Fetched, document: Document | Failure, links: LinkQueuer) -> None:
    """Raise Failure if an earlier page, which answered at its own URL, now redirects.

    If it has moved, its new URL is queued as a page of its own. A seed stays one wherever it leads.
    """
    lease, earlier = visit.lease, visit.lease.previous
    if not (earlier and lease.target and lease.depth > 0 and earlier.get("final_url") == lease.url):
        return
    url = request_url(visit.url, links.options.query)
    if key(url, links.options.query) == key(lease.url, links.options.query):
        return
    if "temporary" in lease.notes and not _looks_the_same(earlier, fetched, document):
        raise Failure("diverted", f"it redirects for now to another page, {url}", status=visit.status)
    visit.reports.append(LinksFound(lease, [links.rules.page_link(url, depth=lease.depth)]))
    raise Failure("moved", f"it has moved to {url}", status=visit.status)


def _looks_the_same(earlier: dict[str, Any], fetched: Fetched, document: Document | Failure) -> bool:
    smaller, larger = sorted([earlier.get("size", 0), len(fetched.body)])
    title = document.title if isinstance(document, Document) else None
    return earlier.get("title") == title_digest(title) and smaller >= _SIMILAR_SIZE * larger


def offer_earlier_target(visit: Visit, links: LinkQueuer) -> None:
    """For an entry that is given up: the page to which it used to redirect may still be there."""
    lease = visit.lease
    target = lease.previous and lease.previous.get("final_url")
    if target and target not in (lease.url, lease.target) and visit.status in (404, 410):
        link = links.rules.page_link(request_url(target, links.options.query), depth=max(lease.depth, 1))
        visit.reports.append(LinksFound(lease, [link]))
