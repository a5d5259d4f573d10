"""The shapes of URL that a crawl has found fruitless, as lua/lib/fruitless.lua records them."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from crawler.frontier import keys
from crawler.frontier.connection import RedisClient


class FruitlessShape(NamedTuple):
    skipped: int
    """How many of its links are set aside."""
    name: str
    evidence: str
    """Its misses, such as "5 noindex, 2 duplicate"."""

    @classmethod
    def parse(cls, account: str) -> Self:
        skipped, name, evidence = account.split("\t")
        return cls(int(skipped), name, evidence)


def largest_shapes(remarks: Mapping[str, str]) -> list[FruitlessShape]:
    """From a crawl's status, those with most links set aside first."""
    accounts = (account for name, account in remarks.items() if name.startswith("fruitless "))
    return sorted((shape for shape in map(FruitlessShape.parse, accounts) if shape.skipped), reverse=True)


async def shape_that_skipped(client: RedisClient, crawl: str, urls: list[str]) -> FruitlessShape | None:
    """The shape for which a URL, in any of these spellings, is set aside."""
    for number in filter(None, await client.redis.zmscore(keys.of(crawl, "fruitless"), urls)):
        if account := await client.redis.hget(keys.of(crawl, "shapes"), f"#{int(number)}"):
            return FruitlessShape.parse(account.decode())
    return None
