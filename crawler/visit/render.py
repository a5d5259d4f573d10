"""When a page goes to the browser, and what to make of what comes back."""

from dataclasses import dataclass
from typing import Any

from crawler.browser.rendering import TOO_LARGE
from crawler.content.document import Document, well_formed
from crawler.content.shell import is_challenge
from crawler.fetch.client import Fetched
from crawler.visit.base import Failure, Visit


@dataclass(frozen=True, slots=True)
class Navigation:
    """The page's scripts went elsewhere, or reloaded it. That is followed like a redirect."""

    url: str
    set_cookies: list[str]
    notes: dict[str, Any]


async def render(
    visit: Visit, fetched: Fetched, document: Document, *, challenged: bool
) -> Document | Navigation | None:
    """The page as the browser drew it, where it went instead, or None to keep the HTML as it came."""
    lease, services = visit.lease, visit.crawl.services
    has_browser = visit.options.render != "http" and await services.jobs.offered("render")
    if challenged:
        await _admit_challenge(visit, fetched, has_browser)
    if not has_browser:
        if visit.options.render == "browser":
            raise Failure(
                "processing_error", "--render browser needs a worker that has a browser", passing=True
            )
        return None
    rendered = await services.jobs.render(
        lease, visit.options, fetched, document.html, visit.crawl.user_agent()
    )
    if rendered["navigated_to"]:
        notes = {"rendered": True, "challenged": challenged or lease.notes.get("challenged", False)}
        set_cookies = [f"{name}={value}; Path=/" for name, value in rendered["cookies"].items()]
        return Navigation(rendered["navigated_to"], set_cookies, notes)
    size = len(rendered.get("html", "").encode(errors="replace"))
    if rendered["error"] == TOO_LARGE or size > visit.options.max_body_bytes:
        raise Failure("too_large", TOO_LARGE, status=fetched.status)
    if rendered["error"]:
        if visit.options.render == "auto" and not challenged and visit.attempts > visit.max_retries:
            return None
        raise Failure("processing_error", f"the browser failed: {rendered['error']}", passing=True)
    drawn = Document(well_formed(rendered["html"]), document.url, document.encoding)
    if challenged and (
        drawn.tree.text.split() == document.tree.text.split()
        or is_challenge(fetched.status, {"content-type": "text/html"}, drawn.html.encode())
    ):
        raise await _still_challenged(visit, fetched)
    return drawn


async def _admit_challenge(visit: Visit, fetched: Fetched, has_browser: bool) -> None:
    """A challenge gets one honest try in the browser. Nothing is done to solve it."""
    lease = visit.lease
    if not has_browser:
        raise Failure("blocked", "the site answered with a challenge page", status=fetched.status)
    if lease.notes.get("challenged") or await visit.crawl.services.admin.has(
        lease.crawl, "challenging", lease.domain
    ):
        raise await _still_challenged(visit, fetched)


async def _still_challenged(visit: Visit, fetched: Fetched) -> Failure:
    await visit.crawl.services.admin.mark_challenging(visit.lease.crawl, visit.lease.domain)
    return Failure("blocked", "the site challenges the browser too", status=fetched.status)
