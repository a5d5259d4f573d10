"""Each report as the arguments that lua/shared/commit.lua reads."""

import math

import orjson
import xxhash

from crawler.frontier.connection import Argument
from crawler.model import reports
from crawler.model.leases import Link
from crawler.model.records import RETRYABLE


def link_arguments(link: Link) -> tuple[Argument, ...]:
    return link.url_hash, link.url, f"{link.rank} {link.depth} {link.domain} {link.scope_key} {link.rule}"


def _robots_row(report: reports.OriginChecked) -> bytes:
    if not report.robots_txt:
        return b"" if report.robots_txt is None else b"- 0\n"
    delay_ms = math.ceil(min(report.crawl_delay_seconds, 1e9) * 1000)
    return f"{xxhash.xxh3_128_hexdigest(report.robots_txt)} {delay_ms}\n".encode() + report.robots_txt


def encode(report: reports.Report) -> tuple[Argument, ...]:
    """The report's kind, and then its arguments."""
    lease = report.lease
    match report:
        case reports.PageFetched():
            where = (report.url_hash, report.final_hash, report.final_url, report.twin_hash)
            return "page", *where, " ".join(report.marks), report.packed_record
        case reports.LinksFound():
            return "links", len(report.links), *(x for link in report.links for x in link_arguments(link))
        case reports.RequestSent():
            return ("sent",)
        case reports.SlotReleased():
            return ("answered",)
        case reports.DomainHealth(pace=pace):
            change = ("", "") if pace is None else (round(pace.delay_seconds * 1000), pace.concurrency)
            return "health", report.failed_origin, round(report.pause_seconds * 1000), *change
        case reports.Discarded():
            retry = f"{lease.depth} {report.domain}" if report.outcome in RETRYABLE else ""
            why = (report.outcome, report.reason, retry)
            return "discard", report.url_hash, *why, " ".join(report.marks), report.packed_record
        case reports.Postponed():
            wait = round(report.wait_seconds * 1000)
            return "again", wait, lease.domain, lease.target, orjson.dumps(report.notes), ""
        case reports.Redirected():
            return "again", 0, report.domain, report.target, orjson.dumps(report.notes), report.url_hash
        case reports.SeedRedirected():
            return "landed", report.scope_key, lease.target
        case reports.OriginGivenUp():
            return "verdict", report.origin, " ".join(report.verdict)
        case reports.OriginChecked():
            return "asked", report.domain, _robots_row(report)
        case reports.SitemapRead():
            return "sitemap", report.packed_record
    raise TypeError(f"{type(report).__name__} is not a report that the frontier knows")
