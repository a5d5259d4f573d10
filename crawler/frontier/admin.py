"""Creating, changing, controlling and deleting crawls."""

import contextlib
from typing import Literal

from crawler.errors import CrawlerError, NoSuchCrawl, UsageError, printable
from crawler.frontier import keys
from crawler.frontier.cluster import heartbeat
from crawler.frontier.errors import ScriptError
from crawler.frontier.lookups import Lookups
from crawler.frontier.stored import Drainer, StoredCrawl, first_settings, settings_of
from crawler.model.options import SECRET, Options, tagged

__all__ = ["Admin", "Drainer", "StoredCrawl"]

_TRANSIENT_MS = 3_600_000
_CHUNK = 500


def _changed_options(before: StoredCrawl, options: Options, since: str | None) -> Options:
    if before.trimmed:
        raise UsageError("this crawl has fetched all that it can: refresh it, or start a new crawl")
    if since and not before.since:
        raise UsageError("`since` cannot be added once a crawl has started: start a new crawl")
    if (options.headers or options.cookies) and not before.has_credentials:
        raise UsageError(
            "`headers` and `cookies` cannot be added once a crawl has started: start a new crawl"
        )
    for field in before.withheld:
        if field not in options.model_fields_set:
            raise UsageError(f"this crawl uses `{field}`, which is never saved to disk: give it again")
    return before.options.changed_by(options)


class Admin(Lookups):
    async def configure(
        self,
        name: str,
        options: Options,
        *,
        drainer: Drainer = "sink",
        account: str | None = None,
        since: str | None = None,
        withhold_secrets: bool = False,
        plugins: tuple[str, ...] | None = None,
        reserved: bool | None = None,
        shares_robots: bool = True,
    ) -> tuple[StoredCrawl, bool]:
        """Create the crawl, or apply the options that this call names. Says whether it was created.

        A new crawl starts once its seeds are in: add them, then call `control(name, "seeded")`.
        `plugins` and `reserved` stay as they are if they are None.
        """
        keys.check_name(name)
        while True:
            before = await self.find(name)
            whole = _changed_options(before, options, since) if before else options
            whole.check_login()
            stored, settings = whole.stored(), settings_of(whole)
            left_out = tagged(SECRET) if withhold_secrets else set()
            settings["withheld"] = " ".join(field for field in sorted(left_out) if stored.get(field))
            if not shares_robots:  # a plug-in answers its requests, and may not speak for the real site
                settings["identity"] = f"{settings['identity']!s}-{name}"
            if not before:
                settings |= first_settings(whole, drainer, account, since)
            if plugins is not None:
                settings["plugins"] = " ".join(plugins)
            if reserved is not None:
                settings["reserved"] = int(reserved)
            if since:
                settings["since"] = since.encode(errors="surrogateescape")
            reply = await self._client.run(
                "configure",
                crawl=name,
                replaces=before.version if before else None,
                options={field: value for field, value in stored.items() if field not in left_out},
                settings=settings,
            )
            if reply.accepted:
                return await self.get(name), before is None

    async def control(
        self, name: str, action: Literal["seeded", "pause", "resume", "cancel", "credited"]
    ) -> str:
        """Returns the crawl's status afterwards, which is unchanged if the action does not apply.

        For a crawl that ended as incomplete, `seeded` and `resume` also queue again what failed.
        """
        reply = await self._client.run("control", crawl=name, action=action)
        if action == "resume" and reply.needs_repair:
            await self._repair(name)
            reply = await self._client.run("control", crawl=name, action=action)
        if action in ("seeded", "resume") and reply.was_incomplete and await self.retry_failed(name):
            reply = await self._client.run("control", crawl=name, action=action)
        return str(reply.status)

    async def _repair(self, name: str) -> None:
        await self._client.run("abandon", worker_id=None, crawl=name, crashed=False)
        step = await self._client.run("repair", crawl=name, cursor="0")
        while not step.done:
            step = await self._client.run("repair", crawl=name, cursor=step.cursor)

    async def fail(self, name: str, cause: str) -> None:
        """End the crawl as `failed`. It keeps its frontier, so `resume` lets it go on."""
        await self._client.run("fail", crawl=name, cause=printable(cause).encode(errors="replace"))

    async def end_incomplete(self, name: str, reason: str) -> None:
        """End a running crawl as incomplete. It keeps its frontier, so the same command again goes on."""
        await self._client.run(
            "end_incomplete", crawl=name, reason=printable(reason).encode(errors="replace")
        )

    async def decline(self, name: str, reason: str) -> None:
        """Say why a worker leaves the crawl alone. Its status shows that while no other serves it."""
        with contextlib.suppress(NoSuchCrawl):
            await self._client.run("decline", crawl=name, reason=printable(reason).encode(errors="replace"))

    async def follow_ranks(self, name: str) -> None:
        """Serve the crawl by its links' ranks alone, as under dfs, without waiting for a depth to end."""
        with contextlib.suppress(NoSuchCrawl):
            await self._client.run("follow_ranks", crawl=name)

    async def robots_turn(self, name: str, origin: str, failed: bool) -> str:
        """Whether the crawl is to fetch a robots.txt that others want too. See lua/robots_turn.lua."""
        return str((await self._client.run("robots_turn", crawl=name, origin=origin, failed=failed)).turn)

    async def mark_challenging(self, name: str, domain: str) -> None:
        await self._redis.sadd(keys.of(name, "challenging"), domain)

    async def retry_failed(self, name: str) -> int:
        """Queue again what was discarded for a cause that may pass, and say how much that was."""
        urls = [url async for url, _ in self._redis.hscan_iter(keys.of(name, "failed"), count=_CHUNK)]
        queued = 0
        for at in range(0, len(urls), _CHUNK):
            queued += (await self._client.run("retry_failed", crawl=name, urls=urls[at : at + _CHUNK])).queued
        return queued

    async def readmit(self, name: str) -> None:
        """Queue the links that `max_pages_per_domain` kept out, as far as there is now room."""
        waiting = await self._redis.llen(keys.of(name, "overflow"))
        for at in range(0, waiting, _CHUNK):
            await self._client.run("readmit", crawl=name, count=min(_CHUNK, waiting - at))

    async def delete(self, name: str, *, force: bool = False) -> None:
        """Free the crawl's keys. Unless forced, refuses while it runs or its results are undrained."""
        while refusal := (await self._client.run("delete", crawl=name, force=force)).refusal:
            if refusal == "undrained":
                raise CrawlerError(
                    f"crawl {name} has results that are not on disk yet: run `crawler sink -o DIR` first"
                )
            if not force:
                raise CrawlerError(f"crawl {name} is running: cancel it, let the sink finish, then delete it")
            with contextlib.suppress(ScriptError, NoSuchCrawl):  # a crawl whose keys are broken can still go
                await self.control(name, "cancel")
            await self._client.run("abandon", worker_id=None, crawl=name, crashed=False)

    async def delete_forgotten(self) -> None:
        """Delete transient crawls whose caller has gone."""
        seconds, _ = await self._redis.time()
        for name in await self._redis.zrangebyscore(keys.TRANSIENT, 0, seconds * 1000 - _TRANSIENT_MS):
            await self.delete(name.decode(), force=True)

    async def abandon(self, worker_id: str, *, crashed: bool) -> None:
        """Take back the leases of a worker that is known to be gone."""
        await self._client.run("abandon", worker_id=worker_id, crawl=None, crashed=crashed)
        await heartbeat(self._client, worker_id, None)

    async def take_over(self) -> None:
        """For the new owner of a private Redis, on which no worker of an earlier run can be alive."""
        await self._client.hello(repair_log=False)
        await self._client.run("abandon", worker_id=None, crawl=None, crashed=False)
        await self._redis.delete(keys.PROCESSES)
