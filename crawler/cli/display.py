"""How crawls are put into words: progress, the summary and status. Crawled text is always escaped."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crawler.browser.programs import how_to_install
from crawler.browser.rendering import STILL_GROWING
from crawler.cli.left_out import choices
from crawler.errors import printable
from crawler.frontier.cluster import Cluster
from crawler.frontier.status import WAITS, CrawlStatus
from crawler.model.options import Options
from crawler.wording import for_command_line

INCOMPLETE_STATUS = 3
"""The exit status for a crawl that is incomplete."""
CHANGES = ("added", "changed", "removed", "stale")
"""The marks that a recrawl counts."""
_STOPS = {
    "finished": "every URL in scope was crawled",
    "max_pages": "it reached --max-pages; raise it and run again to go on",
    "max_pages_per_domain": "domains reached --max-pages-per-domain; raise it and run again to go on",
    "max_depth": "it reached --max-depth, and deeper links were skipped",
    "cancelled": "it was cancelled; --resume goes on",
    "out_of_credits": "its key ran out of credits",
}
_MARKS = {
    "needs_browser": "need a browser to show their content, and were kept as they came: " + how_to_install(),
    "still_growing": STILL_GROWING,
    "nothing_included": "gave no text, because `include_tags` matched nothing",
    "extraction_error": "have an extraction_error in place of the model's answer",
}


def say(*lines: str) -> None:
    """To standard error, which is for people. Options are written as flags."""
    print(*(printable(for_command_line(line)) for line in lines), sep="\n", file=sys.stderr, flush=True)


def show(*lines: str) -> None:
    """To standard output, which is for data."""
    print(*map(printable, lines), sep="\n", flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tally(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def size(number: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if number < 1024:
            return f"{number:.0f} {unit}" if unit == "B" else f"{number:.1f} {unit}"
        number /= 1024
    return f"{number:.1f} GiB"


def limits_of(options: Options) -> str:
    pages = f"at most {counted(options.max_pages, 'page')}" if options.max_pages else "no page limit"
    each = f", {options.max_pages_per_domain:,} a domain" if options.max_pages_per_domain else ""
    return (
        f"{pages}{each}, depth {options.depth_limit}, scope {options.scope}, "
        f"{options.min_delay_seconds:g} s between requests and "
        f"{options.max_concurrent_per_domain} at once a domain"
    )


def counters(status: CrawlStatus) -> str:
    return (
        f"{counted(status.pages, 'page')}, {status.queued:,} queued, {status.in_flight:,} in flight, "
        f"{status.discarded:,} discarded, {status.pages_per_second:,.1f} pages/s"
    )


def _left_out(status: CrawlStatus) -> list[str]:
    groups = (("discarded", status.discards), ("links skipped", status.skipped))
    return [f"  {title}: {tally(counts)}" for title, counts in groups if counts]


def waits(status: CrawlStatus, most: int) -> list[str]:
    lines = [f"  held back by: {status.limited_by}"] if status.limited_by else []
    for domain in status.domains[:most] if status.limited_by else ():
        left = f", {domain.wait_seconds:.1f} s left" if domain.wait_seconds else ""
        lines.append(f"  {domain.domain}: {domain.queued:,} waiting for {WAITS[domain.waits_for]}{left}")
    return list(map(for_command_line, lines))


def _why_stopped(status: CrawlStatus) -> str:
    if status.status == "failed":
        return f"it failed: {status.error}; once that is mended, --resume goes on"
    if status.incomplete:
        return f"it is incomplete: {status.incomplete_reason}; run it again to go on"
    if status.stop_reason:
        return _STOPS[status.stop_reason]
    return "it was interrupted; run it again to go on"


def summary(
    status: CrawlStatus, folder: Path | None, seconds: float, *, is_refresh: bool = False
) -> list[str]:
    stored = counted(status.pages, "page")
    if stale := status.marks.get("stale"):
        stored += f" and {counted(stale, 'stale record')}"
    if folder:
        stored += f" in {folder}"
    if waiting := status.queued + status.in_flight:
        stored += f", {waiting:,} still queued"
    lines = [f"Stopped after {seconds:.1f} s: {_why_stopped(status)}.", f"  {stored}"]
    lines += _left_out(status) + choices(status)
    if changes := {name: status.marks[name] for name in CHANGES if name in status.marks}:
        lines.append(f"  changes: {tally(changes)}")
    if status.seed_redirects:
        seed, _, target = status.remarks["seed_redirect"].partition(" ")
        others = f" (and so did {status.seed_redirects - 1:,} more)" if status.seed_redirects > 1 else ""
        lines.append(f"  the seed {seed} redirected to {target}, which joined the scope{others}")
    lines += [
        f"  {counted(status.marks[m], 'page')} {text} ({m})"
        for m, text in _MARKS.items()
        if m in status.marks
    ]
    if status.retriable and not status.incomplete:
        advice = "the next refresh tries again" if is_refresh else "try --retry-failed"
        lines.append(f"  {counted(status.retriable, 'URL')} failed for a cause that may pass: {advice}")
    if folder and (status.discards or status.skipped):
        lines.append(f"  `crawler why URL -o {folder}` explains any URL")
    return lines


def crawl_report(status: CrawlStatus) -> list[str]:
    state = status.status
    if status.status == "failed":
        state += f" at {status.ended_at}: {for_command_line(status.error)}"
    elif status.incomplete:
        state = f"incomplete at {status.ended_at}: {for_command_line(status.incomplete_reason)}"
    elif status.stop_reason:
        state += f" at {status.ended_at} ({status.stop_reason})"
    lines = [f"{status.id}: {state}", f"  {counters(status)}", *_left_out(status)]
    lines += [f"  {for_command_line(message)}" for message in status.idle_filters]
    if status.unwritten:
        lines.append(f"  sink lag: {counted(status.unwritten, 'record')}, {size(status.unwritten_bytes)}")
    return lines + waits(status, 10)


def cluster_report(cluster: Cluster, *, own_sink: bool) -> list[str]:
    most = f" of {size(cluster.redis_max_memory)}" if cluster.redis_max_memory else ""
    lines = [f"Redis memory: {size(cluster.redis_memory)}{most}"]
    lines += [
        f"worker {worker.host}:{worker.pid}: {worker.in_flight} of {worker.concurrency} in flight, "
        f"{worker.committed:,} done{''.join(f', {queue} jobs' for queue in worker.queues)}"
        for worker in cluster.workers
    ]
    lines += [f"sink {sink.host}:{sink.pid}" for sink in cluster.sinks]
    lines += cluster.left_behind()
    if cluster.redis_problem:
        lines.append(f"no new work can start: {cluster.redis_problem}")
    if not cluster.workers:
        lines.append(
            f"no worker is running: {'run the crawl again' if own_sink else 'start `crawler worker`'}"
        )
    if not cluster.sinks and not own_sink:
        lines.append("no sink is running: start `crawler sink -o DIR`")
    return lines
