"""One lease being worked on: its request, its retries and its redirects, whatever kind of entry it is."""

import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from crawler import limits
from crawler.fetch import cookies
from crawler.fetch.client import Fetched, FetchError
from crawler.model import reports
from crawler.model.leases import Lease, Pace, Verdict
from crawler.model.records import Outcome
from crawler.plugins.protocols import Answer
from crawler.urls.normalise import request_url
from crawler.urls.parts import site_of
from crawler.visit.crawl import Crawl

_OUTAGE_STATUSES = (502, 503, 504)
_LONGEST_HOLD_SECONDS = 86_400


class Failure(Exception):
    """The entry cannot go on as it is. If the cause is `passing`, another attempt may do better."""

    def __init__(
        self,
        outcome: Outcome,
        reason: str,
        *,
        status: int | None = None,
        passing: bool = False,
        unreached: bool = False,
    ) -> None:
        super().__init__(reason)
        self.outcome: Outcome = outcome
        self.reason, self.status, self.passing, self.unreached = reason, status, passing, unreached


class Visit:
    """A subclass says what its kind of entry does (`step`) and how it ends badly (`give_up`)."""

    def __init__(self, crawl: Crawl, lease: Lease) -> None:
        self.crawl, self.lease, self.options = crawl, lease, crawl.options
        self.url = lease.target or lease.url
        self.attempts: int = lease.notes.get("attempts", 0)
        self.reports: list[reports.Report] = []
        """What to commit. The last one ends the lease."""

    async def step(self) -> None:
        raise NotImplementedError

    def give_up(self, failure: Failure) -> None:
        raise NotImplementedError

    @property
    def max_retries(self) -> int:
        return self.options.max_retries

    async def run(self) -> list[reports.Report]:
        try:
            if self.lease.verdict:
                raise Failure(*self.lease.verdict)
            await self.step()
        except Failure as failure:
            if failure.passing and self.attempts <= self.max_retries:
                notes = self.lease.notes | {"attempts": self.attempts}
                self.reports.append(
                    reports.Postponed(self.lease, notes=notes, wait_seconds=self.crawl.backoff(self.attempts))
                )
            else:
                self.give_up(failure)
        return self.reports

    async def obey_robots(self) -> None:
        if not self.lease.robots_digest or self.options.ignore_robots:
            return
        robots = await self.crawl.robots(self.lease, site_of(self.url).origin)
        assert robots
        if robots.delay > self.options.max_crawl_delay_seconds:
            raise Failure(
                "robots_disallowed",
                f"robots.txt asks for a Crawl-delay of {robots.delay:g} s, which is over "
                f"--max-crawl-delay-seconds ({self.options.max_crawl_delay_seconds:g})",
            )
        if not robots.allows(self.url):
            raise Failure(
                "robots_disallowed", f"robots.txt forbids {self.url if self.lease.target else 'it'}"
            )

    async def request(
        self, allowance: Callable[[Fetched], tuple[int, bool]], headers: Mapping[str, str] | None = None
    ) -> Fetched:
        """Fetch, and tell the frontier what the answer says about the domain."""
        self.attempts += 1
        started = time.monotonic()
        try:
            fetched = await self.crawl.fetch(self.lease, self.url, allowance, headers)
        except FetchError as error:
            passing = error.outcome in ("timeout", "connection_error")
            unreached = error.unreached or (error.outcome == "timeout" and not self.lease.sent)
            if passing:
                self.lease.sent = True  # attempts to connect keep the delay too
                self._report_health(None, time.monotonic() - started, 0)
            raise Failure(error.outcome, error.reason, passing=passing, unreached=unreached) from None
        pause = fetched.retry_after if is_retryable(fetched.status) else 0
        if self.lease.sent:
            self._report_health(fetched.status, time.monotonic() - started, pause)
        if pause > limits.RETRY_AFTER_SECONDS:
            reason = f"HTTP {fetched.status} with a Retry-After of {pause:.0f} s, which is too long to wait"
            origin = site_of(self.url).origin
            self.reports.append(
                reports.OriginGivenUp(
                    self.lease, origin=origin, verdict=Verdict("discarded_after_retries", reason)
                )
            )
            raise Failure("discarded_after_retries", reason, status=fetched.status)
        return fetched

    def _report_health(self, status: int | None, seconds: float, pause: float) -> None:
        lease = self.lease
        before = lease.pace
        after = self.crawl.rate_limiter.pace(lease.domain, before, Answer(status, seconds, self.attempts))
        failed = status is None or status in _OUTAGE_STATUSES
        if failed or pause or lease.failing or after != before:
            after = Pace(
                min(max(after.delay_seconds, 0), _LONGEST_HOLD_SECONDS), max(int(after.concurrency), 0)
            )
            if after.delay_seconds > before.delay_seconds:
                pause = max(pause, after.delay_seconds)
            self.reports.append(
                reports.DomainHealth(
                    lease,
                    failed_origin=site_of(self.url).origin if failed else "",
                    pause_seconds=min(pause, _LONGEST_HOLD_SECONDS),
                    pace=after if after != before else None,
                )
            )

    def redirect_target(self, fetched: Fetched, most_hops: int) -> str:
        """The request URL of the next hop. Its query stays whole: a site may insist on its own parameters."""
        status = fetched.status
        if fetched.target is None or len(fetched.target) > limits.URL_LENGTH:
            where = (fetched.location or "")[:200]
            raise Failure(
                "redirect_out_of_scope", f"it redirects to {where}, which cannot be fetched", status=status
            )
        target = request_url(fetched.target, "keep")
        self.count_hop(target, most_hops, status)
        return target

    def count_hop(self, target: str, most_hops: int, status: int) -> None:
        # A URL may come round again once a cookie is set, but one that keeps coming round is a loop.
        trail: list[int] = self.lease.notes.get("trail", [])
        if len(trail) >= most_hops:
            raise Failure("too_many_redirects", f"more than {most_hops} redirects", status=status)
        if trail.count(zlib.crc32(target.encode())) >= 3:
            raise Failure("too_many_redirects", f"its redirects loop through {target}", status=status)

    def hop(
        self,
        target: str,
        fetched: Fetched,
        *,
        set_cookies: Sequence[str] = (),
        notes: Mapping[str, Any] | None = None,
        key: bytes = b"",
    ) -> None:
        """Requeue the entry under the target's domain, so that the hop waits for its rules and token."""
        carried = {**self.lease.notes, **(notes or {}), "attempts": 0}
        carried["trail"] = [*carried.get("trail", []), zlib.crc32(target.encode())]
        received = [
            *(value.decode(errors="replace") for value in fetched.values(b"set-cookie")),
            *set_cookies,
        ]
        if received:
            carried["cookies"] = cookies.remember(carried.get("cookies", []), self.url, received)
        domain = site_of(target).domain
        self.reports.append(
            reports.Redirected(self.lease, notes=carried, target=target, domain=domain, url_hash=key)
        )


def is_retryable(status: int) -> bool:
    return status in (408, 429) or 500 <= status < 600


def status_failure(fetched: Fetched) -> Failure:
    """What a status other than a success or a redirect means for the entry."""
    status = fetched.status
    if not is_retryable(status):
        return Failure("http_error", f"HTTP {status}", status=status)
    outcome: Outcome = "timeout" if status == 408 else "discarded_after_retries"
    return Failure(outcome, f"HTTP {status}", status=status, passing=True)
