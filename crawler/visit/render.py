"""When a page goes to the browser, and what to make of what comes back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from crawler.browser.chromium import OVERHEAD_SECONDS
from crawler.browser.rendering import TOO_LARGE
from crawler.content.document import Document, well_formed
from crawler.content.shell import is_challenge, is_shell
from crawler.fetch.client import Fetched
from crawler.model.options import Options
from crawler.urls.parts import site_of
from crawler.visit.failure import Failure
from crawler.visit.job_client import JobClient
from crawler.visit.visitor import Visit


@dataclass(frozen=True, slots=True)
class Navigation:
    """The page's scripts went elsewhere, or reloaded it. That is followed like a redirect."""

    url: str
    set_cookies: list[str]
    notes: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Renderer:
    """Has one crawl's pages drawn by whichever worker has a browser."""

    options: Options
    jobs: JobClient
    only_here: bool
    """The crawl has plug-ins that no other process has, so no other may make its requests."""
    next_user_agent: Callable[[], str]
    challenges_browser: Callable[[str], Awaitable[bool]]
    """Asks the frontier whether a domain has challenged the browser before."""
    note_challenge: Callable[[str], Awaitable[None]]

    def is_needed(self, visit: Visit, document: Document) -> bool:
        if document.converted_from:
            return False
        if self.options.render == "browser" or "rendered" in visit.lease.notes:
            return True
        return self.options.render == "auto" and is_shell(document)

    async def render(
        self, visit: Visit, fetched: Fetched, document: Document, *, challenged: bool
    ) -> Document | Navigation | None:
        """The page as the browser drew it, where it went instead, or None to keep the HTML as it came."""
        has_browser = await self._has_browser()
        if challenged:
            await self._admit_challenge(visit, has_browser)
        if not has_browser:
            if self.options.render == "browser":
                reason = "`render` is browser, which needs a worker that has a browser"
                raise Failure("processing_error", reason, retryable=True)
            return None
        result = await self._run_job(visit, fetched, document)
        if result.get("navigated_to"):
            notes = {"rendered": True, "challenged": challenged or visit.lease.notes.get("challenged", False)}
            set_cookies = [f"{name}={value}; Path=/" for name, value in result["cookies"].items()]
            return Navigation(result["navigated_to"], set_cookies, notes)
        size = len(result.get("html", "").encode(errors="replace"))
        if result["error"] == TOO_LARGE or size > self.options.max_body_bytes:
            raise Failure("too_large", TOO_LARGE, status=visit.status)
        if result["error"]:
            if self.options.render == "auto" and not challenged and visit.attempts > self.options.max_retries:
                return None
            raise Failure("processing_error", f"the browser failed: {result['error']}", retryable=True)
        drawn = Document(well_formed(result["html"]), document.url, document.encoding)
        if challenged and _is_still_a_challenge(drawn, document, fetched.status):
            raise await self._blocked(visit)
        return drawn

    async def _has_browser(self) -> bool:
        if self.options.render == "http":
            return False
        return self.jobs.runs_here("render") if self.only_here else await self.jobs.is_served("render")

    async def _run_job(self, visit: Visit, fetched: Fetched, document: Document) -> dict[str, Any]:
        """The fields of a `Rendered`."""
        lease, options = visit.lease, self.options
        raw_headers = fetched.response.headers.raw
        page = {
            "url": fetched.url,
            "status": fetched.status,
            "headers": [(name.decode("latin-1"), value.decode("latin-1")) for name, value in raw_headers],
            "html": document.html,
            "user_agent": self.next_user_agent(),
            "private_host": site_of(fetched.url).host if lease.trusted else None,
        }
        seconds = 2 * (options.timeout_seconds + options.render_wait_seconds) + OVERHEAD_SECONDS
        return await self.jobs.ask(lease, "render", seconds, lease.crawl, lease.sends_credentials, page)

    async def _admit_challenge(self, visit: Visit, has_browser: bool) -> None:
        """A challenge gets one honest try in the browser. Nothing is done to solve it."""
        if not has_browser:
            raise Failure("blocked", "the site answered with a challenge page", status=visit.status)
        if visit.lease.notes.get("challenged") or await self.challenges_browser(visit.lease.domain):
            raise await self._blocked(visit)

    async def _blocked(self, visit: Visit) -> Failure:
        await self.note_challenge(visit.lease.domain)
        return Failure("blocked", "the site challenges the browser too", status=visit.status)


def _is_still_a_challenge(drawn: Document, original: Document, status: int) -> bool:
    if drawn.tree.text.split() == original.tree.text.split():
        return True
    return is_challenge(status, {"content-type": "text/html"}, drawn.html.encode())
