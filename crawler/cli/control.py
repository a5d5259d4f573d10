"""`crawler status`, `pause`, `resume`, `cancel` and `delete`."""

import asyncio
import contextlib
import dataclasses
import sys
from typing import Any, Literal

import orjson

from crawler.cli import display
from crawler.cli.connect import connect, crawl_in, has_private_redis
from crawler.cli.flags import configure, with_flags
from crawler.cli.screen import redrawn
from crawler.config import Config
from crawler.errors import CrawlerError, NoSuchCrawl, UsageError
from crawler.frontier.admin import Admin
from crawler.frontier.cluster import cluster_status
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.frontier.status import CrawlStatus, crawl_status
from crawler.local.redis_server import running_redis
from crawler.wording import for_command_line

_REACH = ("redis", "output_dir")


def _with_flags_named(status: CrawlStatus) -> CrawlStatus:
    return dataclasses.replace(
        status,
        limited_by=status.limited_by and for_command_line(status.limited_by),
        error=status.error and for_command_line(status.error),
    )


async def _look(server: RedisClient, config: Config, name: str | None, as_json: bool) -> list[str]:
    cluster = await cluster_status(server)
    crawls = []
    if name:
        crawls.append(await crawl_status(server, name, cluster=cluster))
    else:
        for each in await Admin(server).names():
            with contextlib.suppress(NoSuchCrawl):  # deleted just now
                crawls.append(await crawl_status(server, each, cluster=cluster))
    if as_json:
        crawls = list(map(_with_flags_named, crawls))
        own = crawls[0].as_dict() if name else {"crawls": crawls}
        return [orjson.dumps(own | dataclasses.asdict(cluster)).decode()]
    lines = [line for crawl in crawls for line in display.crawl_report(crawl)]
    lines = lines or ["no crawls: `crawler enqueue URL` creates one"]
    own_sink = crawl_in(config.output_dir) is not None and has_private_redis(config)
    if own_sink and all(crawl.ended for crawl in crawls):
        return lines
    return lines + display.cluster_report(cluster, own_sink=own_sink)


@with_flags(*_REACH)
async def status_command(
    name: str | None = None, /, *, json: bool = False, watch: bool = False, **given: Any
) -> None:
    """Show crawls, workers, and what holds the rate down.

    Parameters
    ----------
    name
        One crawl. Without it, all of them.
    json
        Print JSON.
    watch
        Refresh every second, until Ctrl+C.
    """
    config = configure(given)
    name = name or crawl_in(config.output_dir)
    folder = config.output_dir if has_private_redis(config) else None
    watch = watch and (not folder or bool(await running_redis(folder)))  # or it would keep the next run out
    async with connect(config) as server:
        lines = await _look(server, config, name, json)
        live = watch and not json and sys.stdout.isatty()
        with (
            redrawn(stderr=False)
            if live
            else contextlib.nullcontext(lambda lines: display.show(*lines)) as draw
        ):
            while True:
                if json:
                    print(lines[0], flush=True)
                else:
                    draw(lines)
                if not watch:
                    return
                await asyncio.sleep(1)
                try:
                    lines = await _look(server, config, name, json)
                except OUTAGE as error:
                    if folder:  # the run has ended
                        return
                    problem = for_command_line(server.explain(error))
                    lines = [orjson.dumps({"error": problem}).decode() if json else problem]


def _name(name: str | None, config: Config) -> str:
    if found := name or crawl_in(config.output_dir):
        return found
    raise UsageError("name the crawl, or give its folder with -o: `crawler status` lists the crawls")


async def _control(
    action: Literal["pause", "resume", "cancel"], name: str | None, given: dict[str, Any]
) -> None:
    config = configure(given)
    name = _name(name, config)
    async with connect(config) as server:
        status = await Admin(server).control(name, action)
    if action == "pause" and status != "paused":
        raise CrawlerError(f"crawl {name} is {status}: there is nothing to pause")
    display.say(f"Crawl {name} is {status}.")


@with_flags(*_REACH)
async def pause_command(name: str | None = None, /, **given: Any) -> None:
    """Stop a crawl from taking new URLs. Requests in flight finish.

    Parameters
    ----------
    name
        The crawl. With -o it may be left out.
    """
    await _control("pause", name, given)


@with_flags(*_REACH)
async def resume_command(name: str | None = None, /, **given: Any) -> None:
    """Let a paused, cancelled or failed crawl go on.

    Parameters
    ----------
    name
        The crawl. With -o it may be left out.
    """
    await _control("resume", name, given)


@with_flags(*_REACH)
async def cancel_command(name: str | None = None, /, **given: Any) -> None:
    """End a crawl. Requests in flight may finish, and its waiting URLs stay queued.

    Parameters
    ----------
    name
        The crawl. With -o it may be left out.
    """
    await _control("cancel", name, given)


@with_flags(*_REACH)
async def delete_command(name: str | None = None, /, **given: Any) -> None:
    """Free a crawl's Redis keys. Its files are kept. Refuses while results are not on disk.

    Parameters
    ----------
    name
        The crawl. With -o it may be left out.
    """
    config = configure(given)
    name = _name(name, config)
    async with connect(config) as server:
        await Admin(server).delete(name)
    display.say(f"Deleted crawl {name} from Redis. Its files are kept.")
