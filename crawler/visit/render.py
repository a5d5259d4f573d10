"""When a page goes to the browser, and what to make of what comes back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from crawler.browser.rendering import OVERHEAD_SECONDS, TOO_LARGE, Rendered, png_data_url
from crawler.content.document import Document, well_formed
from crawler.content.route_links import route_links
from crawler.content.shell import is_challenge, is_shell
from crawler.fetch.client import Fetched
from crawler.model.options import Options
from crawler.model.options.browser import MOST_WAIT_SECONDS
from crawler.urls.parts import site_of
from crawler.urls.routes import split_route
from crawler.visit.failure import Failure
from crawler.visit.job_client import JobClient
from crawler.visit.session.jar import CookieJar
from crawler.visit.visitor import Visit


@dataclass(frozen=True, slots=True)
class Navigation:
    """The page's scripts went elsewhere, or reloaded it. That is followed like a redirect."""

    url: str
    set_cookies: list[str]
    notes: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Drawn:
    """The page as the browser drew it."""

    document: Document
    fields: dict[str, Any]
    """For its record."""


@dataclass(frozen=True, kw_only=True)
class Renderer:
    """Has one crawl's pages drawn by whichever worker has a browser."""

    options: Options
    jobs: JobClient
    jar: CookieJar
    crawl_id: str
    account: str | None
    only_here: bool
    """The crawl has plug-ins that no other process has, so no other may make its requests."""
    next_user_agent: Callable[[], str]
    challenges_browser: Callable[[str], Awaitable[bool]]
    """Asks the frontier whether a domain has challenged the browser before."""
    note_challenge: Callable[[str], Awaitable[None]]

    def is_needed(self, visit: Visit, document: Document) -> bool:
        if document.converted_from:
            return False
        if self._required_by or "rendered" in visit.lease.notes:
            return True
        if self.options.render == "http":
            return False
        if "#" in visit.url and split_route(visit.url)[1] and document.tree.select_one("script"):
            return True  # the server never saw the route, so it has sent the app's first page at best
        return is_shell(document)

    @cached_property
    def _required_by(self) -> str | None:
        return self.options.needs_browser_for()

    async def render(
        self, visit: Visit, fetched: Fetched, document: Document, *, challenged: bool
    ) -> Drawn | Navigation | None:
        """The page as the browser drew it, where it went instead, or None to keep the HTML as it came."""
        has_browser = await self._has_browser()
        if challenged:
            await self._admit_challenge(visit, has_browser)
        if not has_browser:
            if self._required_by:
                reason = f"{self._required_by} needs a worker that has a browser"
                raise Failure("processing_error", reason, retryable=True)
            return None
        run_job = partial(self._run_job, visit, fetched, document)
        result = await (visit.recording.rendering(run_job) if visit.recording else run_job())
        if result.navigated_to:
            return _navigation(visit, result.navigated_to, result, challenged)
        if (
            result.error == TOO_LARGE
            or len(result.html.encode(errors="replace")) > self.options.max_body_bytes
        ):
            raise Failure("too_large", TOO_LARGE, status=visit.status)
        is_last_try = visit.attempts > self.options.max_retries
        if result.error:
            if is_last_try and not (self._required_by or challenged):
                return None
            reason = f"the browser failed: {result.error}"
            raise Failure("processing_error", reason, retryable=not result.error_is_final)
        drawn = Document(well_formed(result.html), document.url, document.encoding)
        if challenged and _is_still_a_challenge(drawn, document, fetched.status):
            raise await self._blocked(visit)
        if result.failed_request and (result.is_placeholder or not is_last_try):
            reason = f"the page is not whole, since {result.failed_request}"
            raise Failure("discarded_after_retries", reason, status=visit.status, retryable=True)
        if self.options.hash_routes:
            drawn.outlinks = drawn.outlinks + route_links(drawn)
        return Drawn(drawn, _record_fields(result))

    async def _has_browser(self) -> bool:
        if self.options.render == "http":
            return False
        return self.jobs.runs_here("render") if self.only_here else await self.jobs.is_served("render")

    async def _run_job(self, visit: Visit, fetched: Fetched, document: Document) -> Rendered:
        lease, options = visit.lease, self.options
        headers = [
            (name.decode("latin-1"), value.decode("latin-1")) for name, value in fetched.response.headers.raw
        ]
        set_cookies = [header for header in headers if header[0].lower() == "set-cookie"]
        session = self.jar.header(lease, fetched.url)
        page = {
            "crawl_id": self.crawl_id,
            "url": fetched.url,
            "status": fetched.status,
            "headers": [header for header in headers if header[0].lower() != "set-cookie"],
            # A job and its result pass through Redis, where cookies are kept only sealed.
            "sealed_cookies": self.jar.seal([session, set_cookies]) if session or set_cookies else None,
            "html": document.html,
            "user_agent": self.next_user_agent(),
            "private_host": site_of(fetched.url).host if lease.trusted else None,
            "actions_done": lease.notes.get("actions_done", 0),
        }
        seconds = 2 * (options.timeout_seconds + options.render_wait_seconds) + OVERHEAD_SECONDS
        if options.actions:
            seconds += MOST_WAIT_SECONDS
        arguments = lease.crawl, lease.sends_credentials, page
        result = await self.jobs.render(lease, self.account, seconds, *arguments)
        if sealed := result.pop("sealed_cookies", None):
            result["cookies"] = self.jar.unseal(sealed) or {}
        return Rendered(**result)

    async def _admit_challenge(self, visit: Visit, has_browser: bool) -> None:
        """A challenge gets one honest try in the browser. Nothing is done to solve it."""
        if not has_browser:
            raise Failure("blocked", "the site answered with a challenge page", status=visit.status)
        if visit.lease.notes.get("challenged") or await self.challenges_browser(visit.lease.domain):
            raise await self._blocked(visit)

    async def _blocked(self, visit: Visit) -> Failure:
        await self.note_challenge(visit.lease.domain)
        return Failure("blocked", "the site challenges the browser too", status=visit.status)


def _navigation(visit: Visit, url: str, result: Rendered, challenged: bool) -> Navigation:
    earlier = visit.lease.notes
    notes = {
        "rendered": True,
        "challenged": challenged or earlier.get("challenged", False),
        "actions_done": earlier.get("actions_done", 0) + result.actions_done,
    }
    return Navigation(url, [f"{name}={value}; Path=/" for name, value in result.cookies.items()], notes)


def _record_fields(result: Rendered) -> dict[str, Any]:
    fields: dict[str, Any] = {"rendered_with": "browser"}
    if result.is_still_growing:
        fields["still_growing"] = True
    if result.screenshot:
        fields["screenshot"] = png_data_url(result.screenshot)
    if result.action_results:
        fields["actions"] = result.action_results
    return fields


def _is_still_a_challenge(drawn: Document, original: Document, status: int) -> bool:
    if drawn.tree.text.split() == original.tree.text.split():
        return True
    return is_challenge(status, {"content-type": "text/html"}, drawn.html.encode())
