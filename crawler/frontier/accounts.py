"""API keys and their credits. Only a key's hash is stored. Credits are spent in lua/lib/accounts.lua."""

import contextlib
import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Literal

from crawler.errors import CrawlerError, NoSuchCrawl, UsageError
from crawler.frontier import keys
from crawler.frontier.admin import Admin
from crawler.frontier.connection import RedisClient, ScriptError
from crawler.model.records import timestamp

MOST_CREDITS = 10**12  # Lua counts in doubles
_KEY_PREFIX = "tiptoe_"


@dataclass(frozen=True, slots=True)
class Account:
    id: str
    name: str
    credits: int | None
    """None if the key is unlimited."""
    created_at: str
    revoked: bool


def _digest(key: str) -> str:
    """A key has 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def _id_of(key: str) -> str:
    return "k" + _digest(key)[:12]  # the letter keeps Lua from reading it as a number


def _account(account_id: str, row: dict[bytes, bytes]) -> Account:
    credits = int(float(row[b"credits"])) if b"credits" in row else None
    return Account(account_id, row[b"name"].decode(), credits, row[b"created_at"].decode(), b"revoked" in row)


class Accounts:
    def __init__(self, client: RedisClient) -> None:
        self._client, self._redis = client, client.redis

    async def create(self, *, credits: int | None = None, name: str = "") -> tuple[str, Account]:
        """The new key, which cannot be had again, and its account."""
        key = _KEY_PREFIX + secrets.token_hex(24)
        row = {"digest": _digest(key), "name": name, "created_at": timestamp()}
        async with self._redis.pipeline() as pipeline:
            balance = {} if credits is None else {"credits": credits}
            pipeline.hset(keys.account(_id_of(key)), mapping=row | balance)
            await pipeline.zadd(keys.ACCOUNTS, {_id_of(key): time.time()}).execute()
        return key, await self.get(key)

    async def exist(self) -> bool:
        """Whether a key was ever created. Revoked ones count, so that a server never opens again."""
        return bool(await self._redis.exists(keys.ACCOUNTS))

    async def all(self) -> list[Account]:
        return [await self.get(each.decode()) for each in await self._redis.zrange(keys.ACCOUNTS, 0, -1)]

    async def authenticate(self, key: str) -> Account | None:
        """The account of a key that is in force."""
        row = await self._redis.hgetall(keys.account(_id_of(key)))
        valid = secrets.compare_digest(row.get(b"digest", b""), _digest(key).encode())
        return _account(_id_of(key), row) if valid and b"revoked" not in row else None

    async def get(self, key_or_id: str) -> Account:
        account_id = _id_of(key_or_id) if key_or_id.startswith(_KEY_PREFIX) else key_or_id
        if row := account_id.isascii() and await self._redis.hgetall(keys.account(account_id)):
            return _account(account_id, row)
        raise CrawlerError("there is no such key: `crawler keys list` shows their ids")

    async def add_credits(self, key_or_id: str, credits: int) -> Account:
        """Top up, and let the crawls that ran out go on."""
        account = await self.get(key_or_id)
        if account.revoked:
            raise CrawlerError(f"key {account.id} is revoked: create another")
        if account.credits is None:
            raise CrawlerError(f"key {account.id} is unlimited, so it needs no credits")
        if account.credits + credits > MOST_CREDITS:
            raise UsageError(f"a key can hold at most {MOST_CREDITS:,} credits")
        await self._redis.hincrby(keys.account(account.id), "credits", credits)
        topped_up = await self.get(account.id)
        await self._control_all(account, "credited")
        return topped_up

    async def revoke(self, key_or_id: str) -> Account:
        """With no credits, even a crawl that is being created at this moment gets no page."""
        account = await self.get(key_or_id)
        await self._redis.hset(keys.account(account.id), mapping={"revoked": 1, "credits": 0})
        await self._control_all(account, "cancel")
        return await self.get(account.id)

    async def _control_all(self, account: Account, action: Literal["credited", "cancel"]) -> None:
        for name in await self._redis.zrange(keys.owned(account.id), 0, -1):
            with contextlib.suppress(NoSuchCrawl, ScriptError):  # it has just been deleted, or has failed
                await Admin(self._client).control(name.decode(), action)
