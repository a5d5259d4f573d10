"""A worker process of `crawl`, `serve` or `worker --processes`. Its settings come on standard input."""

import asyncio
import os
import sys
import threading

import orjson
import uvloop

import crawler.worker.main  # noqa: F401 (imported while the parent is still getting ready)
from crawler.config import Config
from crawler.errors import CrawlerError, printable
from crawler.runs.hosting import prepare_process, stop_on_signals, work


def _die_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


async def _work(line: bytes) -> None:
    settings, stop = orjson.loads(line), asyncio.Event()
    stop_on_signals(stop)
    await work(Config.parse(settings.pop("config")), stop, **settings)


def main() -> None:
    prepare_process()
    if line := sys.stdin.buffer.readline():
        threading.Thread(target=_die_with_parent, daemon=True).start()
        try:
            uvloop.run(_work(line))
        except CrawlerError as error:
            print(f"crawler: {printable(error)}", file=sys.stderr, flush=True)
            os._exit(os.EX_CONFIG)  # tells the parent that another would fare no better
    sys.stdout.flush()
    os._exit(0)  # tearing the interpreter down would only keep the parent waiting


if __name__ == "__main__":
    main()
