"""Order, leases, limits and the end of a crawl."""

import pytest

from crawler.errors import CrawlerError, NoSuchCrawl, UsageError
from crawler.frontier import keys
from crawler.model.leases import FATAL_LAPSES, Demand, Receipt
from crawler.model.reports import LinksSkipped
from tests.frontier.counters import check_counters
from tests.support.driver import LOST, STORED, discard, hash_of, hop, link, page, retry

A, B = "http://a.test", "http://b.test"


def urls(leases):
    return [lease.url for lease in leases]


async def test_first_in_first_out_within_a_depth(frontier):
    seeds = [f"{A}/{name}" for name in ("z", "m", "a")]
    await frontier.start(*seeds, seeds[0], max_concurrent_per_domain=10)
    assert await frontier.redis.zcard("crawler:c:frontier") == 3
    assert urls(await frontier.claim()) == seeds


async def test_the_last_rank_and_a_late_domain_number_keep_their_order(frontier):
    await frontier.start(f"{A}/", strategy="dfs", max_concurrent_per_domain=10)
    await frontier.redis.hset("crawler:c:stats", "domains", 2**24 - 2)
    links = [link(f"{host}/{name}", 1, rank=511) for name in "zyx" for host in (B, "http://c.test")]
    await frontier.commit(page(*await frontier.claim(), *links, "http://one-too-many.test/"))
    leases = await frontier.claim()
    assert urls(leases) == [each.url for each in links[::2] + links[1::2]]
    assert {lease.depth for lease in leases} == {1}
    assert (await frontier.status()).skipped == {"domain_limit": 1}


async def test_a_depth_starts_when_the_one_before_is_done_on_that_domain(frontier):
    await frontier.start(f"{A}/1", f"{A}/2")
    first, second = await frontier.claim()
    await frontier.commit(page(first, f"{A}/deep", f"{B}/elsewhere"))
    assert urls(await frontier.claim()) == [f"{B}/elsewhere"]
    await frontier.commit(retry(second, 0.05, attempts=1))
    (again,) = await frontier.claim_soon()
    assert (again.url, again.notes) == (f"{A}/2", {"attempts": 1})
    await frontier.commit(page(again))
    assert urls(await frontier.claim()) == [f"{A}/deep"]


async def test_a_commit_on_a_lapsed_lease_changes_nothing(frontier):
    await frontier.start(f"{A}/")
    (stale,) = await frontier.claim()
    await frontier.lapse(stale)
    (fresh,) = await frontier.claim()
    assert frontier.client.renew([stale, fresh]) == [False, True]
    assert await frontier.commit(page(stale, f"{A}/ghost")) == LOST
    assert await frontier.commit(page(fresh)) == STORED
    assert await frontier.commit(page(fresh)) == LOST
    status = await frontier.status()
    assert (status.status, status.discovered, status.unwritten) == ("completed", 1, 1)


async def test_an_entry_that_keeps_lapsing_gets_a_verdict(frontier):
    await frontier.start(f"{A}/")
    for lapses in range(FATAL_LAPSES):
        (lease,) = await frontier.claim()
        assert (lease.lapses, lease.verdict) == (lapses, None)
        await frontier.lapse(lease)
    assert (await frontier.claim())[0].verdict.outcome == "processing_error"


async def test_a_restart_of_redis_or_a_reconnection_is_not_held_against_an_entry(frontier):
    await frontier.start(f"{A}/")
    await frontier.claim()
    await frontier.client.connect()
    (lease,) = await frontier.claim()
    await frontier.redis.hset("crawler:_instance", "restarted_at", 2**42)
    await frontier.lapse(lease)
    assert (await frontier.claim())[0].lapses == 0


async def test_the_page_limit_is_exact_and_can_be_raised(frontier):
    await frontier.start(*(f"http://{n}.test/" for n in range(6)), max_pages=2)
    broken, good = await frontier.claim()
    await frontier.commit(discard(broken) + page(good))
    await frontier.commit(page(*await frontier.claim()))
    status = await frontier.status()
    assert (status.status, status.stop_reason, status.pages, status.queued) == (
        "completed",
        "max_pages",
        2,
        3,
    )
    await frontier.start(max_pages=3)
    assert len(await frontier.claim()) == 1


async def test_the_limit_a_domain_bounds_its_queue_and_can_be_raised(frontier):
    await frontier.start(f"{A}/", max_pages_per_domain=1)
    await frontier.commit(page(*await frontier.claim(), *(f"{A}/{n}" for n in range(100))))
    assert await frontier.claim() == []
    status = await frontier.status()
    assert (status.stop_reason, status.queued, status.skipped) == (
        "max_pages_per_domain",
        22,
        {"domain_limit": 78},
    )
    await frontier.start(max_pages_per_domain=2)
    assert urls(await frontier.claim()) == [f"{A}/0"]


async def test_skipped_links_are_counted_once_and_until_they_are_queued(frontier):
    await frontier.start(f"{A}/1", f"{A}/2", scope="host")
    outside, deep = link(f"{B}/", 1, scope_key="b.test"), link(f"{A}/deep", 1, rule="depth")
    for lease in await frontier.claim():
        await frontier.commit(page(lease, outside, deep, link(f"{A}/1", 1, rule="depth")))
    status = await frontier.status()
    assert (status.skipped, status.stop_reason) == ({"depth": 1, "scope": 1}, "max_depth")
    await frontier.start(f"{B}/")
    status = await frontier.status()
    assert (status.skipped, status.status) == ({"depth": 1}, "running")


async def test_redirects_to_one_place_give_one_page(frontier):
    await frontier.start(f"{A}/x", f"{A}/y")
    for lease in await frontier.claim():
        await frontier.commit(hop(lease, f"{B}/login"))
    first, second = await frontier.claim()
    assert (first.domain, first.target) == ("b.test", f"{B}/login")
    assert await frontier.commit(page(first)) == STORED
    assert await frontier.commit(page(second)) == Receipt(duplicate_of=first.url)


async def test_a_target_that_was_discarded_does_not_make_a_duplicate(frontier):
    await frontier.start(f"{A}/needs-cookie", f"{A}/sets-cookie")
    target, source = await frontier.claim()
    await frontier.commit(discard(target) + hop(source, target.url))
    assert await frontier.commit(page(*await frontier.claim())) == STORED


async def test_a_redirect_lets_its_targets_own_entry_go_first(frontier):
    await frontier.start(f"{A}/a", f"{A}/a/", f"{A}/a/index.html")
    (bare,) = await frontier.claim(1)
    await frontier.commit(hop(bare, f"{A}/a/"))
    folder, index = await frontier.claim()
    assert await frontier.commit(page(index, body="same")) == STORED
    assert await frontier.commit(page(folder, body="same")) == Receipt(duplicate_of=index.url)
    assert await frontier.commit(page(*await frontier.claim(), body="same")) == Receipt(
        duplicate_of=index.url
    )


async def test_a_redirect_stands_by_while_its_targets_own_entry_is_in_flight(frontier):
    await frontier.start(f"{A}/gate", f"{A}/members")
    gate, members = await frontier.claim()
    await frontier.commit(hop(gate, members.url))
    await frontier.commit(page(*await frontier.claim()))
    assert (await frontier.status()).pages == 0
    await frontier.commit(discard(members))
    await frontier.commit(page(*await frontier.claim_soon()))
    assert [(record.kind, record.url) for record in await frontier.records()][-1] == ("page", gate.url)


async def test_retry_failed_queues_only_passing_causes(frontier):
    await frontier.start(f"{A}/gone", f"{A}/slow")
    gone, slow = await frontier.claim()
    await frontier.commit(discard(gone) + discard(slow, "timeout"))
    assert await frontier.admin.retry_failed("c") == 1
    assert (await frontier.status()).discards == {"http_error": 1}
    assert urls(await frontier.claim()) == [slow.url]


async def test_nothing_ready_is_not_finished(frontier):
    await frontier.start(f"{A}/")
    (lease,) = await frontier.claim()
    assert not (await frontier.client.exchange([], Demand(1, 1, 1))).finished
    assert (await frontier.client.exchange(page(lease), Demand(1, 1, 0))).finished


async def test_pause_cancel_and_delete(frontier):
    await frontier.start(f"{A}/1", f"{A}/2", f"{A}/3")
    assert await frontier.admin.control("c", "pause") == "paused"
    assert await frontier.claim() == []
    assert await frontier.admin.control("c", "resume") == "running"
    (lease,) = await frontier.claim(1)
    assert await frontier.admin.control("c", "cancel") == "cancelled"
    with pytest.raises(CrawlerError, match="is running"):
        await frontier.admin.delete("c")
    await frontier.commit(page(lease))
    assert (await frontier.claim(), (await frontier.status()).queued) == ([], 2)
    with pytest.raises(CrawlerError, match="not on disk"):
        await frontier.admin.delete("c")
    await frontier.admin.delete("c", force=True)
    assert await frontier.redis.keys("crawler:c:*") == []
    with pytest.raises(NoSuchCrawl):
        await frontier.status()


async def test_a_later_call_changes_only_what_it_names_and_may(frontier):
    await frontier.start(f"{A}/", max_pages=5, max_depth=3)
    await frontier.start(max_retries=9, max_depth=3)
    options = (await frontier.admin.get("c")).options
    assert (options.max_pages, options.max_retries, options.min_delay_seconds) == (5, 9, 0)
    with pytest.raises(UsageError, match="`max_depth` cannot change"):
        await frontier.start(max_depth=4)


async def test_claims_stop_at_the_cap_on_undrained_bytes(frontier):
    await frontier.start(f"{A}/")
    await frontier.redis.hset("crawler:c:settings", "undrained_bytes", 1)
    await frontier.commit(page(*await frontier.claim(), f"{A}/next"))
    assert await frontier.claim() == []
    assert "the sink" in (await frontier.status()).limited_by


async def test_credits_are_reserved_across_crawls(frontier):
    await frontier.redis.hset(keys.account("k1"), "credits", 3)
    for name in "cd":
        await frontier.start(*(f"http://{name}{n}.test/" for n in range(5)), name=name, account="k1")
    lost, *rest = await frontier.claim()
    assert len(rest) == 2
    await frontier.lapse(lost)
    for lease in rest + await frontier.claim_soon():
        await frontier.commit(page(lease))
    assert await frontier.redis.hmget(keys.account("k1"), "credits", "reserved") == [b"0", b"0"]
    assert (await frontier.status("c")).pages + (await frontier.status("d")).pages == 3


@pytest.mark.parametrize("frontier", ["redis-server"], indirect=True)
async def test_more_links_than_one_command_takes_are_each_counted_once(frontier):
    await frontier.start("http://a.test/")
    (lease,) = await frontier.claim()
    urls = [f"http://a.test/{number}" for number in range(3500)]
    skipped = LinksSkipped(lease, rule="depth", urls=urls, url_hashes=[hash_of(url) for url in urls])
    await frontier.commit([skipped, *page(lease, *urls[1000:], *urls[-5:], "http://a.test/")])
    status = await frontier.status()
    assert (status.discovered, status.queued, status.skipped) == (2501, 2500, {"depth": 1000})
    await check_counters(frontier.redis, "c")
