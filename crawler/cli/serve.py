"""`crawler serve`."""

import asyncio
import shlex
from typing import Annotated, Any

from cyclopts import Parameter, validators

from crawler.api.backend import run_service
from crawler.api.policy import Policy
from crawler.api.service import Service
from crawler.cli import display
from crawler.cli.durations import parse_duration
from crawler.cli.flags import configure, with_flags
from crawler.config import DEFAULT_OUTPUT_DIR, Config
from crawler.errors import UsageError, require_extra
from crawler.frontier.accounts import Accounts
from crawler.model.options import Options
from crawler.model.options.tags import SERVE
from crawler.runs.process import cores, exit_status, stop_on_signals
from crawler.tasks import background

SERVICE_FLAGS = Config.tagged(SERVE)


def service_config(given: dict[str, Any]) -> Config:
    config = configure(given)
    for name in given:
        is_for_own_processes = name not in Options.model_fields and name not in ("output_dir", "redis")
        if config.redis and is_for_own_processes:
            raise UsageError(f"`{name}` has no effect on a shared Redis: give it to its workers or sink")
    return config


@with_flags(*SERVICE_FLAGS)
async def serve_command(
    *,
    host: str = "127.0.0.1",
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 3002,
    allow_ignore_robots: bool = False,
    max_wait_seconds: Annotated[float, Parameter(validator=validators.Number(gt=0, lte=3600))] = 60,
    keep: str | None = None,
    **given: Any,
) -> int:
    """Serve the HTTP API and the dashboard. Callers may be more polite than these flags, never less.

    Without --redis it also runs a private Redis, workers and the sink. With it, -o is the sink's folder.

    Parameters
    ----------
    host
        The address to listen on. On any but loopback, every caller needs a key. [default: 127.0.0.1]
    port
        The port to listen on. [default: 3002]
    allow_ignore_robots
        Let callers ask to ignore robots.txt.
    max_wait_seconds
        The longest that a scrape or a map may take. [default: 60]
    keep
        Remove a crawl and its files this long after it has ended, such as 30d. Without it they are kept.
    """
    for module in ("fastapi", "fastapi_offline", "uvicorn", "prometheus_client"):
        require_extra("api", module)
    from crawler.api import listener
    from crawler.api.housekeeping import tidy_ended_crawls
    from crawler.api.webhooks.telling import tell_webhooks

    keep_seconds = None if keep is None else parse_duration(keep, "--keep")
    config, stop = service_config(given), asyncio.Event()
    directory, signals = config.output_dir or DEFAULT_OUTPUT_DIR, stop_on_signals(stop)

    async def main(service: Service) -> None:
        display.say(f"Serving on {listener.url_of(socket)} (dashboard at /, API reference at /docs)")
        if not (listener.on_loopback(socket) or await Accounts(service.server).exist()):
            where = "" if config.redis else f" -o {shlex.quote(str(directory))}"
            display.say(f"Callers need a key on this address: `crawler keys create{where}` makes one.")
        async with background(tell_webhooks(service), tidy_ended_crawls(service, keep_seconds)):
            await listener.serve(service, socket, stop)

    with listener.listen(host, port) as socket:
        policy = Policy(config, allow_ignore_robots, max_wait_seconds)
        await run_service(main, config, directory, policy, workers=config.workers or cores())
    return exit_status(signals)
