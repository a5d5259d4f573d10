"""`crawler mcp`."""

import asyncio
import contextlib
import os
import tempfile
from pathlib import Path
from typing import Any

from crawler.api.backend import run_service
from crawler.api.policy import Policy
from crawler.api.service import Service
from crawler.cli.flags import with_flags
from crawler.cli.serve import SERVICE_FLAGS, service_config
from crawler.config import DEFAULT_OUTPUT_DIR
from crawler.errors import require_extra
from crawler.runs.process import exit_status, stop_on_signals

MOST_WAIT_SECONDS = 45
"""Clients commonly give up on a call after 60 s, and would then never see why it failed."""


@with_flags(*SERVICE_FLAGS)
async def mcp_command(**given: Any) -> None:
    """Serve MCP on standard input and output.

    Without --redis it runs a private Redis, one worker and the sink, and unless -o names a folder its
    crawls are deleted when it exits. With --redis, -o is the sink's folder.
    """
    require_extra("mcp", "mcp")
    from crawler.api.mcp import create_server

    config, stop = service_config(given), asyncio.Event()
    signals = stop_on_signals(stop)
    serving: list[asyncio.Task[None]] = []

    async def main(service: Service) -> None:
        serving.append(asyncio.create_task(create_server(service).run_stdio_async()))
        serving[0].add_done_callback(lambda _: stop.set())
        await stop.wait()

    with contextlib.ExitStack() as stack:
        directory = config.output_dir or DEFAULT_OUTPUT_DIR
        if not (config.output_dir or config.redis):  # a client may start it anywhere, and more than once
            directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tiptoe-mcp-")))
        policy = Policy(config, max_wait_seconds=MOST_WAIT_SECONDS)
        await run_service(main, config, directory, policy, workers=config.workers or 1)
    if signals:  # the SDK reads standard input in a thread that nothing can interrupt
        os._exit(exit_status(signals))
    await serving[0]
