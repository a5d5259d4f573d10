"""Visits that ask an origin something while its URLs wait: its robots.txt, and whether it is there at all."""

import logging
from dataclasses import dataclass

from crawler import limits
from crawler.content.shell import is_challenge
from crawler.fetch.client import UNWANTED_BODY, Allowance, Fetched
from crawler.model.leases import Lease, Verdict
from crawler.model.reports import OriginChecked, OriginGivenUp
from crawler.urls.parts import site_of
from crawler.visit import redirects
from crawler.visit.failure import OUTAGE_STATUSES, Failure, is_retryable, status_failure
from crawler.visit.request import Requester
from crawler.visit.robots_rules import RobotsRules
from crawler.visit.visitor import CLUSTER_PATIENCE, Visit, Visitor

_EXTRA_PROBES = 4
_NO_RULES = b""
log = logging.getLogger("crawler")


def _release_urls(visit: Visit, robots_txt: bytes | None = None, crawl_delay: float = 0) -> None:
    """End the lease, and let the URLs that waited for it go on."""
    domain = site_of(visit.lease.url + "/").domain
    visit.reports.append(
        OriginChecked(visit.lease, domain=domain, robots_txt=robots_txt, crawl_delay_seconds=crawl_delay)
    )


def _discard_urls(visit: Visit, verdict: Verdict) -> None:
    """End the lease, and have the URLs that waited for it discarded, unless an earlier robots.txt serves."""
    lease = visit.lease
    visit.reports.append(
        OriginGivenUp(lease, origin=lease.url, verdict=verdict, unless_robots_kept=lease.kind == "robots")
    )
    _release_urls(visit)


@dataclass(frozen=True, kw_only=True)
class RobotsVisitor(Visitor):
    """Fetches a robots.txt, as RFC 9309 says in section 2.3.1."""

    requester: Requester
    rules: RobotsRules

    def first_url(self, lease: Lease) -> str:
        return lease.url + "/robots.txt"

    async def take_step(self, visit: Visit) -> None:
        fetched = await self.requester.request(visit, self._allowance)
        if fetched.location is not None:
            self._follow_redirect(visit, fetched)
        elif is_retryable(fetched.status):
            raise status_failure(fetched)
        elif fetched.status >= 300 or not fetched.body.strip():
            _release_urls(visit, _NO_RULES)
        else:
            self._share_rules(visit, fetched.body)

    @staticmethod
    def _allowance(fetched: Fetched) -> Allowance:
        return Allowance(limits.ROBOTS_BYTES, whole=False) if fetched.status < 300 else UNWANTED_BODY

    def _follow_redirect(self, visit: Visit, fetched: Fetched) -> None:
        try:
            target = redirects.next_hop(visit, fetched, limits.ROBOTS_REDIRECTS)
        except Failure as failure:
            log.warning("%s/robots.txt counts as absent: %s", visit.lease.url, failure.reason)
            _release_urls(visit, _NO_RULES)
        else:
            redirects.follow(visit, fetched, target, self.requester.jar)

    def _share_rules(self, visit: Visit, body: bytes) -> None:
        if len(body) >= limits.ROBOTS_BYTES:
            log.warning("%s is read only as far as %d KiB", visit.url, limits.ROBOTS_BYTES // 1024)
        crawl_delay = 0 if self.options.ignore_robots else self.rules.parse(body).delay
        _release_urls(visit, body, crawl_delay)

    def give_up(self, visit: Visit, failure: Failure) -> None:
        site_is_out_of_reach = failure.unreached or failure.outcome == "private_address"
        if self.options.ignore_robots:  # it was read only for its sitemaps
            _release_urls(visit, _NO_RULES)
        elif site_is_out_of_reach and not visit.lease.target:
            _discard_urls(visit, Verdict(failure.outcome, failure.reason))
        else:
            _discard_urls(
                visit, Verdict("robots_unreachable", f"robots.txt cannot be read: {failure.reason}")
            )


@dataclass(frozen=True, kw_only=True)
class ProbeVisitor(Visitor):
    """After several failures in a row, finds out whether the site is there without spending its URLs.

    It asks for the site's last good page if there is one, since robots.txt may outlive the pages.
    """

    requester: Requester

    def most_retries(self, visit: Visit, failure: Failure) -> int:
        went_down = visit.lease.last_page and failure.outcome != "blocked"
        is_patient = went_down and visit.lease.drainer == "sink"
        return self.options.max_retries + _EXTRA_PROBES + (CLUSTER_PATIENCE if is_patient else 0)

    def first_url(self, lease: Lease) -> str:
        return lease.last_page or lease.url + ("/" if self.options.ignore_robots else "/robots.txt")

    async def take_step(self, visit: Visit) -> None:
        past_caches = {"cache-control": "no-store, no-cache"}
        fetched = await self.requester.request(visit, lambda head: UNWANTED_BODY, past_caches)
        if visit.lease.last_page:
            self._check_still_a_page(fetched)
        elif fetched.status in OUTAGE_STATUSES:
            raise status_failure(fetched)
        _release_urls(visit)

    @staticmethod
    def _check_still_a_page(fetched: Fetched) -> None:
        if is_challenge(fetched.status, fetched.headers, fetched.body):
            raise Failure("blocked", "a challenge page", retryable=True)
        if fetched.status == 403:
            raise Failure("blocked", "HTTP 403", retryable=True)
        if is_retryable(fetched.status):
            raise status_failure(fetched)

    def give_up(self, visit: Visit, failure: Failure) -> None:
        reason = f"the site stopped answering and failed {visit.attempts} probes: {failure.reason}"
        _discard_urls(visit, Verdict(failure.outcome, reason))
