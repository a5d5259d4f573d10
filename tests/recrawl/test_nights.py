"""Recrawls of a site that changes at random. `scripts/soak nights` is the same at full size."""

import random

import pytest

import crawler
from tests.recrawl.changing import ChangingSite, check_equal, check_recrawl, pages_of
from tests.recrawl.nights import Nights
from tests.support.crawling import QUICK


@pytest.mark.parametrize(("seed", "layout"), [(1, {}), (2, {"compress": True, "rotate_bytes": 1500})])
async def test_the_changes_always_lead_from_the_old_folder_to_the_new(site, tmp_path, seed, layout):
    async def run(name, **options):
        await crawler.Engine(layout | options | {"output_dir": tmp_path / name}).run()
        return tmp_path / name

    rng = random.Random(seed)
    changing = ChangingSite(site, rng, articles=24)
    folder = await run("0", seeds=site.url(), max_retries=0, **QUICK)
    for night in "1234":
        earlier, before = folder, pages_of(folder)
        changing.change(2)
        changing.break_some(rng.randrange(4))
        for limit in sorted(rng.sample(range(1, 40), 2)):  # the second run resumes the first
            folder = await run(night, since=earlier, max_pages=limit)
            check_recrawl(before, folder, changing)
        changing.mend()
    last = await run("last", since=folder, max_pages=1000)
    check_equal(
        check_recrawl(pages_of(folder), last, changing), await run("fresh", seeds=site.url(), **QUICK)
    )


def test_refreshes_through_kills_and_an_outage(cli, site):
    nights = Nights(cli, site, seed=1, articles=60, in_place=True)
    nights.run(["outage", "kills"])
    assert nights.counts["stale"] and nights.counts["kills"]
