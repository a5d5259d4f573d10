"""Creating, changing, controlling and deleting crawls."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import orjson
import xxhash

from crawler import limits
from crawler.errors import CrawlerError, NoSuchCrawl, UsageError
from crawler.frontier import keys
from crawler.frontier.connection import Argument, RedisClient
from crawler.model.options import SECRET, Options, tagged

_UNLIMITED = 10**15
_TRANSIENT_MS = 3_600_000

Drainer = Literal["sink", "owner", "transient"]
"""Who reads a crawl's results: the cluster's sink, the `crawl` run that owns it, or a caller that
deletes it afterwards. Transient crawls are not listed."""


@dataclass(frozen=True, slots=True)
class StoredCrawl:
    name: str
    id: str
    version: str
    identity: str
    """Crawls that look the same to a site have the same identity, and share its robots.txt."""
    options: Options
    withheld: tuple[str, ...]
    """Secret options that the crawl uses and that were kept out of Redis."""
    account: str | None
    drainer: str
    since: str | None
    has_credentials: bool
    plugins: tuple[str, ...] = ()
    """As module:name."""
    reserved: bool = False
    """Only a worker that names the crawl in its demand is given its leases."""

    def options_with(self, secrets: Mapping[str, Any]) -> Options:
        """The options, with the withheld ones put back."""
        return self.options.model_copy(update={name: secrets[name] for name in self.withheld})


def _settings(options: Options) -> dict[str, Argument]:
    """The options that the scripts enforce."""
    seen_as = [options.user_agents, options.headers, options.cookies, options.proxy, options.ignore_robots]
    return {
        "version": "v" + secrets.token_hex(6),
        "identity": "i" + xxhash.xxh3_64_hexdigest(orjson.dumps(seen_as)),
        "max_pages": options.max_pages or _UNLIMITED,
        "max_domain_pages": options.max_pages_per_domain or _UNLIMITED,
        "max_requests": options.max_concurrent_requests or _UNLIMITED,
        "concurrency": options.max_concurrent_per_domain,
        "delay": -int(-round(options.min_delay_seconds * 1e6) // 1000),
        "max_crawl_delay": round(options.max_crawl_delay_seconds * 1000),
        "jitter": options.jitter,
        "breadth_first": int(options.strategy == "bfs"),
        "robots": int(options.sitemaps or not options.ignore_robots),
        "undrained_bytes": limits.UNDRAINED_BYTES,
    }


def no_such_crawl(name: str) -> NoSuchCrawl:
    return NoSuchCrawl(f"there is no crawl named {name}: `crawler status` lists the crawls")


class Admin:
    def __init__(self, server: RedisClient) -> None:
        self._server = server
        self._redis = server.redis

    async def names(self) -> list[str]:
        """The crawls, oldest first."""
        return [name.decode() for name in await self._redis.zrange(keys.CRAWLS, 0, -1)]

    async def find(self, name: str) -> StoredCrawl | None:
        if not (found := await self._server.run("find", name)):
            return None
        flat, options = [each.decode(errors="surrogateescape") for each in found[0]], found[1]
        settings = dict(zip(flat[::2], flat[1::2], strict=True))
        return StoredCrawl(
            name=name,
            id=settings["id"],
            version=settings["version"],
            identity=settings["identity"],
            options=Options.from_stored(options),
            withheld=tuple(settings["withheld"].split()),
            account=settings.get("account"),
            drainer=settings["drainer"],
            since=settings.get("since"),
            has_credentials=settings["secrets"] == "1",
            plugins=tuple(settings.get("plugins", "").split()),
            reserved=settings.get("reserved") == "1",
        )

    async def get(self, name: str) -> StoredCrawl:
        if crawl := await self.find(name):
            return crawl
        raise no_such_crawl(name)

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
    ) -> tuple[StoredCrawl, bool]:
        """Create the crawl, or apply the options that this call names. Says whether it was created.

        A new crawl starts once its seeds are in: add them, then call `control(name, "seeded")`.
        """
        keys.check_name(name)
        while True:
            before = await self.find(name)
            whole = self._merge(before, options, since) if before else options
            stored = whole.stored()
            withheld = [field for field in sorted(tagged(SECRET)) if withhold_secrets and stored.pop(field)]
            settings = _settings(whole) | {"withheld": " ".join(withheld)}
            if plugins is not None:
                settings["plugins"] = " ".join(plugins)
            if reserved is not None:
                settings["reserved"] = int(reserved)
            if since:
                settings["since"] = since.encode(errors="surrogateescape")
            if not before:
                settings |= {
                    "id": "c" + secrets.token_hex(12),
                    "drainer": drainer,
                    "recrawl": int(bool(since)),
                }
                settings |= {"secrets": int(bool(whole.headers or whole.cookies))}
                settings |= {"account": account} if account else {}
            listed_in = keys.TRANSIENT if drainer == "transient" else keys.CRAWLS
            head = (name, before.version if before else "", keys.FORMAT_VERSION, listed_in)
            pairs = [part for pair in settings.items() for part in pair]
            if await self._server.run("configure", *head, orjson.dumps(stored), *pairs):
                return await self.get(name), before is None

    @staticmethod
    def _merge(before: StoredCrawl, options: Options, since: str | None) -> Options:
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

    async def control(
        self, name: str, action: Literal["seeded", "pause", "resume", "cancel", "credited"]
    ) -> str:
        """Returns the crawl's status afterwards, which is unchanged if the action does not apply."""
        status = await self._server.run("control", name, action)
        if status is None:
            raise no_such_crawl(name)
        return str(status.decode())

    async def fail(self, name: str, cause: str) -> None:
        """End the crawl as `failed`. It keeps its frontier, so `resume` lets it go on."""
        await self._server.run("control", name, "fail", cause)

    async def decline(self, name: str, reason: str) -> None:
        """Say why a worker leaves the crawl alone. Its status shows that while no other serves it."""
        await self._server.run("control", name, "decline", reason)

    async def follow_ranks(self, name: str) -> None:
        """Serve the crawl by its links' ranks alone, as under dfs, without waiting for a depth to end."""
        await self._server.run("control", name, "follow_ranks")

    async def retry_failed(self, name: str) -> int:
        """Queue again what was discarded for a passing cause, and say how much that was."""
        urls = [url async for url, _ in self._redis.hscan_iter(keys.of(name, "failed"), count=1000)]
        queued = 0
        for at in range(0, len(urls), 1000):
            queued += await self._server.run("retry_failed", name, *urls[at : at + 1000])
        return queued

    async def readmit(self, name: str) -> None:
        """Queue the links that `max_pages_per_domain` kept out, as far as there is now room."""
        waiting = await self._redis.llen(keys.of(name, "overflow"))
        for at in range(0, waiting, 500):
            await self._server.run("readmit", name, min(500, waiting - at))

    async def delete(self, name: str, *, force: bool = False) -> None:
        """Free the crawl's keys. Unless forced, refuses while results are undrained."""
        while (result := await self._server.run("delete", name, int(force), *keys.CRAWL_KEYS)) == b"leased":
            if not force:
                raise CrawlerError(f"crawl {name} is running: cancel it, let the sink finish, then delete it")
            await self.control(name, "cancel")
            await self._server.run("abandon", "crawl", name, 0)
        if result == b"missing":
            raise no_such_crawl(name)
        if result == b"undrained":
            raise CrawlerError(
                f"crawl {name} has results that are not on disk yet: run `crawler sink -o DIR` first"
            )

    async def abandon(self, worker_id: str, *, crashed: bool) -> None:
        """Take back the leases of a worker that is known to be gone. An empty id means all workers."""
        await self._server.run("abandon", "worker", worker_id, int(crashed))
        await (
            self._server.run("heartbeat", worker_id, "") if worker_id else self._redis.delete(keys.PROCESSES)
        )

    async def take_over(self) -> None:
        """For the new owner of a private Redis, on which no worker of an earlier run can be alive."""
        await self._server.run("hello", await self._server.run_id())
        await self.abandon("", crashed=False)

    async def delete_forgotten(self) -> None:
        """Delete transient crawls whose caller has gone."""
        seconds, _ = await self._redis.time()
        for name in await self._redis.zrangebyscore(keys.TRANSIENT, 0, seconds * 1000 - _TRANSIENT_MS):
            await self.delete(name.decode(), force=True)

    async def has(self, name: str, key: Literal["scope", "seen", "challenging"], member: str | bytes) -> bool:
        return bool(await self._redis.sismember(keys.of(name, key), member))

    async def is_seeded(self, name: str) -> bool:
        """Whether the call that created the crawl got to the end of its seeds."""
        return bool(await self._redis.hget(keys.of(name, "stats"), "seeded") == b"1")

    async def are_seeds(self, name: str, url_keys: list[bytes]) -> list[Any]:
        return list(await self._redis.smismember(keys.of(name, "seeds"), url_keys))

    async def skip_rule(self, name: str, url_key: bytes) -> str | None:
        """The rule under which a link was counted as skipped, if it was."""
        rule = await self._redis.hget(keys.of(name, "skipped"), url_key[:8])
        return rule.decode() if rule else None

    async def mark_challenging(self, name: str, domain: str) -> None:
        await self._redis.sadd(keys.of(name, "challenging"), domain)

    async def robots_txt(self, identity: str, origin: str, digest: str) -> bytes | None:
        """The body of an origin's shared robots.txt, or None if it is no longer the one with this digest."""
        row: bytes | None = await self._redis.get(keys.robots(identity, origin))
        return row.partition(b"\n")[2] if row and row.startswith(digest.encode()) else None
