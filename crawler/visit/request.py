"""A lease's one request, and what its answer says about the domain."""

import itertools
import logging
import time
from collections.abc import Callable, Mapping

import httpx

from crawler import limits
from crawler.content.maintenance import is_maintenance_notice
from crawler.fetch import codings, cookies
from crawler.fetch.client import Allowance, Fetched, FetchError, fetch
from crawler.fetch.context import RequestContext
from crawler.fetch.downloads import Download, Downloads
from crawler.model.leases import Lease, Pace, Verdict
from crawler.model.options import Options
from crawler.model.reports import DomainHealth, OriginGivenUp, Report, RequestSent
from crawler.plugins.protocols import Answer, RateLimiter
from crawler.urls.parts import site_of
from crawler.visit.failure import (
    OUTAGE_STATUSES,
    AddressUnreported,
    Failure,
    LeaseLapsed,
    is_retryable,
    may_mean_outage,
)
from crawler.visit.session.jar import CookieJar
from crawler.visit.visitor import Visit

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_LONGEST_PAUSE_SECONDS = 86_400
_WARNING_SECONDS = 60
_NOT_PAGES = {204: "has no content", 205: "has no content", 206: "is only a part of the page"}
log = logging.getLogger("crawler")


def _check_still_held(lease: Lease) -> None:
    if time.monotonic() > lease.valid_until:
        raise LeaseLapsed


def _stop_at_address(address: str) -> None:
    raise AddressUnreported(address)


def _is_maintenance_notice(lease: Lease, fetched: Fetched) -> bool:
    """Such a notice means what a 503 does."""
    if fetched.status != 200 or lease.kind not in ("page", "prefetch", "probe"):
        return False
    return "html" in fetched.headers.get("content-type", "") and is_maintenance_notice(fetched.body)


class Requester:
    """Sends one crawl's requests. `report_now` tells the frontier something ahead of the lease's commit."""

    def __init__(
        self,
        options: Options,
        transport: httpx.AsyncBaseTransport,
        rate_limiter: RateLimiter,
        report_now: Callable[[Report], None],
        downloads: Downloads,
        jar: CookieJar,
    ) -> None:
        self.jar = jar
        self._options, self._transport, self._downloads = options, transport, downloads
        self._rate_limiter, self._report_now = rate_limiter, report_now
        contact = f" (+{options.contact})" if options.contact else ""
        self._user_agents = itertools.cycle([agent + contact for agent in options.user_agents])
        self._credentials = options.secret_headers()
        self._next_warning_at = 0.0

    def next_user_agent(self) -> str:
        return next(self._user_agents)

    async def request(
        self,
        visit: Visit,
        allowance: Callable[[Fetched], Allowance],
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
    ) -> Fetched:
        """Fetch `visit.url`, or raise Failure. `allowance` sees the head, and says how much body to take.

        With `body` the request is a POST.
        """
        lease, started = visit.lease, time.monotonic()
        visit.attempts += 1
        try:
            fetched = await self._fetch(visit, allowance, headers or {}, body)
        except FetchError as error:
            retryable = error.outcome in ("timeout", "connection_error")
            unreached = error.unreached or (error.outcome == "timeout" and not lease.sent)
            if retryable:
                lease.sent = True  # attempts to connect keep the delay too
            if error.local:
                self._warn_of_local_fault(error.reason)
            elif retryable:
                self._report_health(visit, time.monotonic() - started, pause_seconds=0)
            raise Failure(
                error.outcome, error.reason, retryable=retryable, unreached=unreached, local=error.local
            ) from None
        visit.status = fetched.status
        may_ask_for_pause = is_retryable(fetched.status) or fetched.location is not None
        pause_seconds = fetched.retry_after if may_ask_for_pause else 0
        is_notice = _is_maintenance_notice(lease, fetched)
        if lease.sent:  # not an answer from the cache
            self._report_health(visit, time.monotonic() - started, pause_seconds, is_notice=is_notice)
        if is_notice:
            reason = "a notice that the site is down for maintenance"
            raise Failure("discarded_after_retries", reason, status=fetched.status, retryable=True)
        if pause_seconds > limits.RETRY_AFTER_SECONDS:
            raise self._give_up_origin(visit, pause_seconds)
        if fetched.status in _NOT_PAGES and lease.kind in ("page", "prefetch"):
            reason = f"HTTP {fetched.status}, which {_NOT_PAGES[fetched.status]}"
            raise Failure("http_error", reason, status=fetched.status)
        return fetched

    def _warn_of_local_fault(self, reason: str) -> None:
        if time.monotonic() >= self._next_warning_at:
            self._next_warning_at = time.monotonic() + _WARNING_SECONDS
            log.warning("a fault on our side, so requests will be tried again: %s", reason)

    async def _fetch(
        self,
        visit: Visit,
        allowance: Callable[[Fetched], Allowance],
        extra_headers: Mapping[str, str],
        body: bytes | None,
    ) -> Fetched:
        lease, options = visit.lease, self._options

        def on_send() -> None:
            _check_still_held(lease)
            lease.sent = True
            if lease.holds_token:
                self._report_now(RequestSent(lease))

        _check_still_held(lease)
        lease.deadline += options.timeout_seconds
        allow_private = lease.trusted or options.allow_private_addresses
        context = RequestContext(visit.url, allow_private, options.proxy, on_send)
        if lease.depth == 0 and lease.kind == "page":
            context.keeps_cookies = options.sessions and options.depth_limit > 0
        if lease.needs_address:
            context.on_address = _stop_at_address
        headers = self._headers(visit)
        headers.update(extra_headers)
        download, body_size = Download(self._downloads, lease), 0
        try:
            fetched = await fetch(
                self._transport,
                context,
                headers,
                timeout=options.timeout_seconds,
                allowance=allowance,
                download=download,
                body=body,
            )
            body_size = len(fetched.body)
        finally:
            download.end(body_size)
        return fetched

    def _headers(self, visit: Visit) -> dict[str, str]:
        lease = visit.lease
        headers = {
            "user-agent": next(self._user_agents),
            "accept": _ACCEPT,
            "accept-encoding": codings.ACCEPT_ENCODING,
        }
        if lease.sends_credentials:
            headers |= self._credentials
        if from_jar := self.jar.header(lease, visit.url):
            headers["cookie"] = cookies.merge(headers.get("cookie", ""), from_jar)
        return headers

    def _report_health(
        self, visit: Visit, seconds: float, pause_seconds: float, *, is_notice: bool = False
    ) -> None:
        """Tell the frontier of a failure, a recovery, a pause or a new pace. Most responses bring none."""
        lease = visit.lease
        pace = self._rate_limiter.pace(
            lease.domain, lease.pace, Answer(visit.status, seconds, visit.attempts)
        )
        failed = is_notice or visit.status is None or may_mean_outage(visit.status)
        if not (failed or pause_seconds or lease.failing or pace != lease.pace):
            return
        pace = Pace(min(max(pace.delay_seconds, 0), _LONGEST_PAUSE_SECONDS), max(int(pace.concurrency), 0))
        if pace.delay_seconds > lease.pace.delay_seconds:
            pause_seconds = max(pause_seconds, pace.delay_seconds)
        visit.reports.append(
            DomainHealth(
                lease,
                failed_origin=site_of(visit.url).origin if failed else "",
                may_be_one_url=visit.status is not None and visit.status not in OUTAGE_STATUSES,
                pause_seconds=min(pause_seconds, _LONGEST_PAUSE_SECONDS),
                pace=pace if pace != lease.pace else None,
            )
        )

    @staticmethod
    def _give_up_origin(visit: Visit, pause_seconds: float) -> Failure:
        reason = f"HTTP {visit.status} with a Retry-After of {pause_seconds:.0f} s, which is too long to wait"
        verdict = Verdict("discarded_after_retries", reason)
        visit.reports.append(OriginGivenUp(visit.lease, origin=site_of(visit.url).origin, verdict=verdict))
        return Failure(verdict.outcome, reason, status=visit.status)
