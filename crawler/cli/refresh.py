"""`crawler refresh`."""

import asyncio
import contextlib
import time
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from crawler.cli import display
from crawler.cli.crawl import run_to_the_end
from crawler.cli.durations import parse_duration
from crawler.cli.flags import CRAWL_OPTIONS, configure, with_flags
from crawler.config import Config
from crawler.errors import CrawlerError, Refusal, UsageError
from crawler.plugins.collection import Plugins
from crawler.runs.process import cores, exit_status, start_workers_early, stop_on_signals
from crawler.runs.refresh import FIXED_BY_THE_FOLDER, RefreshRun

_RUN_FIELDS = [name for name in Config.model_fields if name not in (*CRAWL_OPTIONS, *FIXED_BY_THE_FOLDER)]
_LOOK_SECONDS = 60


@with_flags(*_RUN_FIELDS, *CRAWL_OPTIONS, config_file=True)
def refresh_command(folder: Path, /, *, every: str | None = None, **given: Any) -> Coroutine[Any, Any, int]:
    """Recrawl a folder in place, with its own seeds and options, and write changes.jsonl.

    An option that you name replaces the folder's own. The same command again resumes.

    Parameters
    ----------
    folder
        An output folder.
    every
        Refresh now, and again at this interval, such as 30m, 24h or 7d.
    """
    config = configure(given, workers=cores())
    interval_seconds = parse_duration(every, "--every") if every is not None else None
    start_workers_early(config.workers, config)
    return _refresh(folder, config, interval_seconds)


async def _refresh(folder: Path, config: Config, interval_seconds: float | None) -> int:
    stop = asyncio.Event()
    plugins, signals = Plugins.load(config.plugins), stop_on_signals(stop)

    async def refresh_once() -> int:
        return await run_to_the_end(RefreshRun(folder, config, plugins, stop), signals)

    if interval_seconds is None:
        return await refresh_once()
    while not stop.is_set():
        next_at = time.time() + interval_seconds
        try:
            await refresh_once()
        except (Refusal, UsageError):
            raise  # waiting will not mend these
        except (CrawlerError, OSError) as error:
            display.say(f"This refresh failed: {error}")
        if not stop.is_set():
            display.say(f"The next refresh is at {time.strftime('%F %T', time.localtime(next_at))}.")
        await _sleep_until(next_at, stop)
    return exit_status(signals)


async def _sleep_until(moment: float, stop: asyncio.Event) -> None:
    """By the wall clock, which goes on while a laptop sleeps."""
    while not stop.is_set() and (left := moment - time.time()) > 0:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), min(left, _LOOK_SECONDS))
