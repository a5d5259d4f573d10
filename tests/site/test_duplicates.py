"""Pages with the same content are one page, under the better URL. Pages that differ at all are not."""

import random

import pytest

from tests.support.crawling import crawl_into, path_and_query
from tests.support.site import Reply, address, html, redirect, slow

ON_DISK = {"ETag": '"1"', "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
OUTSIDE_MAIN = {
    "section": "<section><header><h2>Boots, size {}</h2></header>Sold out</section>",
    "quote": "<blockquote>Good boots<footer>Buyer {}</footer></blockquote>",
    "figure": "<figure>Sales<footer>Year {}</footer></figure>",
}


def article(content, *, canonical=None, around="", headers=None):
    link = f'<link rel=canonical href="{canonical}">' if canonical else ""
    return Reply(f"<title>Shore</title>{link}{around}<main>{content}</main>", headers=headers or {})


def originals(crawled):
    return {path: path_and_query(each["duplicate_of"]) for path, each in crawled.discards.items()}


@pytest.mark.parametrize("way", ["beside them", "deeper", "not linked"])
async def test_the_canonical_url_is_kept_wherever_it_is_found(site, crawl, way):
    elsewhere = site.url("/share", address(0))

    async def story(hit):
        furniture = (
            f"<nav>You are at {hit.path}</nav><footer>Made at {hit.at}</footer><script>t={hit.at}</script>"
        )
        content = f'The tide came in. <a href="{elsewhere}?u={hit.path}">Share</a>'
        return article(content, canonical="/stories/the-tide", around=furniture)

    aliases = ["/s?from=banner", "/s?from=menu"]
    site.routes = dict.fromkeys(aliases, story) | {"/stories/the-tide": slow(0.1, story)}
    site["/hub"] = html("/stories/the-tide")
    site["/"] = html(
        *aliases, *{"beside them": ["/stories/the-tide"], "deeper": ["/hub"], "not linked": []}[way]
    )
    crawled = await crawl(site.url())
    assert originals(crawled) == dict.fromkeys(aliases, "/stories/the-tide")
    assert len(site.paths()) == len(set(site.paths()))


async def test_the_plainest_url_is_kept_whatever_the_order_of_arrival(site, tmp_path):
    groups = [["/a", "/b", "/print/a", "/a?ref=1"], ["/v1/x", "/v2/x", "/latest/x"], ["/q?m=1", "/q?m=2&n=1"]]
    for run in range(3):
        chance = random.Random(run)
        for group in groups:
            for path in group:
                site[path] = slow(0.15 if path == group[0] else chance.random() / 20, article(group[0]))
        paths = [path for group in groups for path in group]
        site["/"] = html(*chance.sample(paths, len(paths)))
        crawled = await crawl_into(tmp_path / str(run), site.url(), max_concurrent_per_domain=8)
        assert originals(crawled) == {path: group[0] for group in groups for path in group[1:]}


@pytest.mark.parametrize("headers", [{}, ON_DISK])
async def test_pages_that_differ_at_all_lose_nothing(site, crawl, headers):
    shell = '<title>App</title><div id="root"></div><script src="/app.js"></script>'
    contents = {
        "/price/1": "Boots, 41 euros",
        "/price/2": "Boots, 42 euros",
        "/image/1": "Boots <img src=/red.jpg>",
        "/image/2": "Boots <img src=/blue.jpg>",
        "/red/": "Boots <img src=photo.jpg>",
        "/blue/": "Boots <img src=photo.jpg>",
        "/style/1": '<div style="background: url(/1.jpg)">Boots</div>',
        "/style/2": '<div style="background: url(/2.jpg)">Boots</div>',
        "/file/1": "<a href=/1.zip>Download</a>",
        "/file/2": "<a href=/2.zip>Download</a>",
        "/inner/1": "Boots <footer>41 euros</footer>",
        "/inner/2": "Boots <footer>42 euros</footer>",
    }
    site.routes = {path: article(content, headers=headers) for path, content in contents.items()}
    for name, content in OUTSIDE_MAIN.items():
        site.routes |= {f"/{name}/{n}": Reply(content.format(n), headers=headers) for n in (1, 2)}
    site.routes |= dict.fromkeys(["/app/1", "/app/2"], Reply(shell, headers=headers))
    site["/"] = html(*site.routes)
    crawled = await crawl(site.url())
    assert crawled.pages.keys() == site.routes.keys()


async def test_a_wrong_canonical_loses_nothing(site, crawl):
    canonicals = {
        "/1": "/",
        "/2": "/other",
        "/3": "/gone",
        "/4": "/5",
        "/5": "/4",
        "/6": "/back",
        "/7": "/7.zip",
    }
    site.routes = {path: article(f"Part {path}", canonical=to) for path, to in canonicals.items()}
    site["/"] = html(*site.routes)
    site.routes |= {"/other": article("Something else"), "/back": redirect("/6")}
    crawled = await crawl(site.url())
    assert crawled.pages.keys() == {"/", "/other", *canonicals}
    assert "/7.zip" not in site.paths()


async def test_a_site_whose_canonicals_are_all_wrong_is_not_asked_for_everything_twice(site, crawl):
    site.routes = {
        f"/{n}": article(f'{n} <a href="/{n + 1}">on</a>', canonical=f"/gone/{n}") for n in range(20)
    }
    crawled = await crawl(site.url("/0"))
    assert len(crawled.pages) == 20
    assert len(site.paths()) <= 21 + 2 * 5


async def test_what_only_a_duplicate_links_to_is_reached(site, crawl):
    for version in ("v1", "v2"):
        site[f"/{version}/"] = article("".join(f'<a href="{n}">{n}</a>' for n in range(80)))
        site.routes |= {f"/{version}/{n}": article(f"Chapter {n}") for n in range(80)}
    site["/v2/77"], site["/"] = article("Rewritten"), html("/v1/", "/v2/")
    crawled = await crawl(site.url(), max_concurrent_per_domain=8)
    assert {path for path in crawled.pages if path.startswith("/v2")} == {"/v2/77"}
    assert (len(crawled.pages), crawled.status.discards) == (83, {"duplicate": 80})


async def test_domains_and_seeds_are_never_merged_and_nothing_is_when_asked(site, tmp_path):
    site.routes = {"/": html("/a", "/b"), "/a": article("Same"), "/b": article("Same")}
    both = await crawl_into(tmp_path / "domains", site.url(), site.url("/", address(0)))
    assert both.final_paths == ["/", "/", "/a", "/a"]
    assert (await crawl_into(tmp_path / "seeds", site.url("/a"), site.url("/b"))).final_paths == ["/a", "/b"]
    kept = await crawl_into(tmp_path / "kept", site.url(), keep_duplicates=True)
    assert kept.final_paths == ["/", "/a", "/b"]


@pytest.mark.parametrize("validators", [{"ETag": '"1"'}, {}])
async def test_an_unchanged_page_still_stands_for_its_content(site, tmp_path, validators):
    async def page(hit):
        if hit.headers.get("if-none-match"):
            return Reply(status=304)
        return article("Same", around=f"<nav>{hit.path}</nav>", headers=validators)

    site.routes = {"/": html("/a", "/b"), "/a": page, "/b": page}
    await crawl_into(tmp_path / "first", site.url())
    again = await crawl_into(tmp_path / "second", site.url(), since=tmp_path / "first")
    assert originals(again) == {"/b": "/a"}


@pytest.mark.parametrize("direct_links", ["beside", "deeper", "shallower"])
async def test_a_page_and_a_redirect_to_it_are_one_download(site, crawl, direct_links):
    bare = [f"/docs/{number}" for number in range(36)]
    direct = [f"{path}/" for path in bare]
    first, second = {"beside": (bare + direct, []), "deeper": (bare, direct), "shallower": (direct, bare)}[
        direct_links
    ]
    site["/"] = html(*first)
    for path in bare:
        site[path], site[f"{path}/"] = redirect(f"{path}/", 301), html(*second)
    crawled = await crawl(site.url(), max_concurrent_per_domain=4)
    assert crawled.final_paths == sorted(["/", *direct])
    assert sorted(path for path in site.paths() if path.endswith("/")) == crawled.final_paths
