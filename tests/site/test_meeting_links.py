"""Links and redirects that meet: targets that are also linked, passed through, or cut by a limit."""

from crawler.output.read.stats import broken_links
from tests.support.site import Reply, address, html, redirect, status


async def test_a_duplicate_names_the_page_as_it_is_stored(site, crawl):
    site["/"], site["/b"] = html("/b", "/s?a=1&b=2"), redirect("/s?b=2&a=1")
    site.fallback = html()
    crawled = await crawl(site.url(), max_concurrent_per_domain=1)
    assert crawled.discard_lines[0]["duplicate_of"] in {page["url"] for page in crawled.page_lines}


async def test_a_page_reached_by_a_redirect_is_kept_if_its_own_entry_fails(site, crawl):
    async def members(hit):
        return html() if "cookie" in hit.headers else status(403)

    site["/"], site["/gate"] = html("/gate", "/members"), redirect("/members", Set_Cookie="in=1")
    site["/members"] = members
    crawled = await crawl(site.url(), max_concurrent_per_domain=1)
    assert crawled.final_paths == ["/", "/members"]


async def test_a_host_that_a_seed_only_passes_through_stays_out_of_scope(site, crawl):
    site["/start"], site["/sso"] = redirect(site.url("/sso", address(0))), redirect(site.url("/home"))
    site["/home"] = html(site.url("/help", address(0)))
    crawled = await crawl(site.url("/start"), allow_private_addresses=True)
    assert (site.paths(address(0)), crawled.status.seed_redirects) == (["/sso"], 0)


async def test_raising_the_domain_limit_reaches_the_links_that_it_skipped(site, crawl):
    site["/"], site.fallback = html(*(f"/{number}" for number in range(60))), html()
    await crawl(site.url(), max_pages_per_domain=2)
    assert len((await crawl(site.url(), max_pages_per_domain=100)).pages) == 61


async def test_a_link_to_a_site_that_fails_every_request_is_broken(site, crawl):
    site["/"], site[address(0), "/robots.txt"] = html(site.url("/x", address(0))), status(522)
    crawled = await crawl(site.url(), scope="any", allow_private_addresses=True)
    assert [link.url for link in broken_links(crawled.folder)] == [site.url("/x", address(0))]


async def test_links_that_would_resolve_to_gigabytes_are_refused(site, crawl):
    site["/"] = Reply(f'<base href="/{"x" * 8000}/">' + "".join(f"<a href={n}></a>" for n in range(100_000)))
    assert (await crawl(site.url())).outcomes == {"/": "too_large"}
