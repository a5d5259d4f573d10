"""`crawler crawl`."""

import asyncio
import contextlib
import os
import sys
import time
from collections.abc import Coroutine
from typing import Any

from crawler.cli import display
from crawler.cli.flags import CRAWL_OPTIONS, configure, with_flags
from crawler.cli.screen import redrawn
from crawler.config import DEFAULT_OUTPUT_DIR, Config
from crawler.errors import CrawlerError
from crawler.frontier.connection import OUTAGE
from crawler.frontier.status import crawl_status
from crawler.plugins.collection import Plugins
from crawler.runs.crawl import CrawlRun
from crawler.runs.process import cores, start_workers_early, stop_on_signals
from crawler.runs.refresh import RefreshRun

_PLAIN_LINE_SECONDS = 5


async def _show_progress(run: CrawlRun | RefreshRun) -> None:
    terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    with redrawn(stderr=True) if terminal else contextlib.nullcontext(None) as draw:
        while True:
            await asyncio.sleep(0.25 if draw else _PLAIN_LINE_SECONDS)
            with contextlib.suppress(CrawlerError, *OUTAGE):
                status = await crawl_status(run.server, run.name) if run.server else None
                if status and draw:
                    state = "stopping" if run.stop.is_set() else status.status
                    draw([f"{state}: {display.counters(status)}", *display.waits(status, 5)])
                elif status:
                    display.say(f"{status.status}: {display.counters(status)}")


@with_flags(
    *(name for name in Config.model_fields if name not in CRAWL_OPTIONS), *CRAWL_OPTIONS, config_file=True
)
def crawl_command(*url: str, **given: Any) -> Coroutine[Any, Any, int]:
    """Crawl sites into a folder. The same command again resumes.

    Parameters
    ----------
    url
        The seeds. example.com means https://example.com/.
    """
    config = configure(given, url, workers=cores(), output_dir=DEFAULT_OUTPUT_DIR)
    start_workers_early(config.workers, config)
    return _crawl(config)


async def _crawl(config: Config) -> int:
    run = CrawlRun(config, Plugins.load(config.plugins))
    return await run_to_the_end(run, stop_on_signals(run.stop))


async def run_to_the_end(run: CrawlRun | RefreshRun, signals: list[int]) -> int:
    """Show progress and then the summary. Returns the exit status."""
    started = time.monotonic()
    progress = asyncio.create_task(_show_progress(run))
    try:
        status = await run.run()
    finally:
        progress.cancel()
        await asyncio.gather(progress, return_exceptions=True)
    has_other_cause = status.incomplete or status.status in ("cancelled", "failed")
    if status.ended and not status.pages and not has_other_cause:
        retry = "; once that is mended, add --retry-failed" if status.retriable else ""
        raise CrawlerError(f"no seed gave a page: {status.why_no_pages}{retry}")
    is_refresh = isinstance(run, RefreshRun)
    lines = display.summary(status, run.directory, time.monotonic() - started, is_refresh=is_refresh)
    if not run.had_work:
        lines[0] = (
            f"Nothing to fetch: this crawl already finished at {status.ended_at}:{lines[0].partition(':')[2]}"
        )
        if run.directory and status.pages and status.stop_reason == "finished":
            lines.append(f"  `crawler refresh {run.directory}` checks its pages for changes")
    if is_refresh and run.is_written and status.marks.keys().isdisjoint(display.CHANGES):
        lines.insert(2, "  changes: none")
    display.say(*lines)
    if status.status == "failed":
        return 1
    if status.incomplete:
        return display.INCOMPLETE_STATUS
    return 130 if signals and not run.is_written else 0
