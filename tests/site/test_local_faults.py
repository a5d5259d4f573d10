"""Faults on our side pause a crawl and discard nothing."""

import asyncio
import contextlib

import pytest

import crawler
from crawler.fetch.faults import LocalFault
from crawler.fetch.resolver import Resolver
from tests.support.crawling import QUICK
from tests.support.network import proxy_to
from tests.support.site import Site, plain, status, tree


@pytest.mark.parametrize("outage", ["failing", "silent"])
async def test_a_resolver_that_fails_for_a_while_costs_no_page(site, named, dns, crawl, outage):
    site.fallback = tree(3)
    seeds = [named(f"site{number}.test", "/0") for number in range(20)]
    dns.outage = outage

    async def end_outage():
        while not dns.asked:
            await asyncio.sleep(0.01)
        await asyncio.sleep(1.5)
        dns.outage = None

    ending = asyncio.create_task(end_outage())
    ended = (await crawl(*seeds, max_retries=0, timeout_seconds=1, backoff_max_seconds=60)).status
    await ending
    assert (ended.pages, ended.discarded, ended.stop_reason) == (60, 0, "finished")


async def test_an_outage_that_ends_before_the_check_is_not_blamed_on_the_domain(site, named, dns, crawl):
    site.fallback = tree(3)
    dns.outage, dns.recovers_at = "failing", ".example.com"
    ended = (await crawl(named("a.test", "/0"), max_retries=0)).status
    assert (ended.pages, ended.discarded) == (3, 0)


async def test_an_outage_that_starts_just_after_a_check_is_not_blamed_on_the_domain(dns):
    async with contextlib.aclosing(Resolver()) as resolver:
        assert await resolver.works()
        dns.outage = "failing"
        with pytest.raises(LocalFault, match="the resolver failed"):
            await resolver.addresses("a.test")


async def test_a_resolver_that_stays_down_ends_the_crawl_with_its_urls_kept(site, named, dns, crawl):
    site.fallback, dns.outage = tree(3), "failing"
    ended = (await crawl(named("a.test", "/0"))).status
    assert (ended.incomplete, ended.queued, ended.discarded) == (True, 1, 0)
    assert "the resolver failed" in ended.incomplete_reason
    dns.outage = None
    assert (await crawl(named("a.test", "/0"))).status.pages == 3


async def test_a_domains_own_name_servers_are_not_our_fault(site, named, crawl):
    site.fallback = tree(3)
    seeds = named("a.test", "/0"), "http://slow.test/silent", "http://failing.test/failing"
    crawled = await crawl(*seeds, max_retries=0, timeout_seconds=1.5)
    assert (crawled.status.pages, crawled.status.stop_reason) == (3, "finished")
    assert {path: discard["reason"] for path, discard in crawled.discards.items()} == {
        "/silent": "the name servers of slow.test did not answer within 1.5 s",
        "/failing": "cannot resolve failing.test: its name servers failed",
    }


async def test_a_407_for_robots_txt_is_not_taken_for_no_rules(site, crawl):
    site["/robots.txt"], site.fallback = plain("User-agent: *\nDisallow: /2"), tree(3)
    with Site() as proxy:
        proxy.fallback, options = status(407), {"proxy": proxy.url("")}
        with pytest.raises(crawler.NoPage, match="the proxy answered 407"):
            await crawler.scrape("http://a.test/0", **QUICK, **options)
        ended = (await crawl("http://a.test/0", **options)).status
        assert (ended.incomplete, ended.discarded) == (True, 0)
        assert "the proxy answered 407" in ended.incomplete_reason

        proxy.fallback = proxy_to(int(site.url("").rpartition(":")[2]))
        crawled = await crawl("http://a.test/0", **options)
    assert (set(crawled.pages), crawled.outcomes) == ({"/0", "/1"}, {"/2": "robots_disallowed"})
