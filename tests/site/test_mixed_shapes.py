"""Ordinary shops and forums, whose pages lie among misses of the same shape or behind them."""

import pytest

from tests.site.test_fruitless import NOINDEX, anchors
from tests.support.site import Reply, html


def article(name, *links):
    return Reply(f"<h1>{name}</h1><p>All about {name}.</p>{anchors(*links)}")


async def paths_stored(site, crawl):
    return (await crawl(site.url(), max_concurrent_per_domain=8)).pages.keys()


@pytest.mark.parametrize(
    ("form", "on_sale"),
    [
        ("/product/{}", (100, 101, 163, 218)),
        ("/product?id={}", (120, 162, 163, 218)),
        ("/product?id={}", (171, *range(200, 212))),
    ],
)
async def test_a_shop_whose_products_are_nearly_all_noindex(site, crawl, form, on_sale):
    for n in range(100, 220):
        site[form.format(n)] = article(f"product {n}") if n in on_sale else Reply(NOINDEX)
    site["/"] = html(*site.routes)
    assert await paths_stored(site, crawl) == {"/", *map(form.format, on_sale)}


async def test_a_shop_whose_products_have_many_equal_variants(site, crawl):
    firsts = [100, 180, 181, 260, 299]
    for n in range(100, 300):
        site[f"/product?id={n}"] = article(f"product {max(first for first in firsts if first <= n)}")
    site["/"] = html(*site.routes)
    assert await paths_stored(site, crawl) == {"/", *(f"/product?id={n}" for n in firsts)}


@pytest.mark.parametrize(
    ("thread", "first", "second"),
    [("/topic?t={}", "&start=0", "&start=20"), ("/t/talk/{}", "?page=1", "?page=2")],
)
async def test_a_forum_whose_threads_seldom_have_a_second_page(site, crawl, thread, first, second):
    threads, long_ones = [thread.format(n) for n in range(10, 70)], [thread.format(n) for n in (33, 47, 68)]
    for path in threads:
        pager = [path + first, path + second] if path in long_ones else [path + first]
        site[path] = site[path + first] = article(f"the start of {path}", *pager)
    for path in long_ones:
        site[path + second] = article(f"the end of {path}", path + first)
    site["/"] = html(*threads)
    assert await paths_stored(site, crawl) == {"/", *threads, *(path + second for path in long_ones)}


@pytest.mark.parametrize("has_shelves", [False, True])
async def test_products_behind_noindex_categories(site, crawl, has_shelves):
    categories = [f"/list?lang=en&category={n}" for n in range(10, 70)]
    for n, path in enumerate(categories):
        site[f"/product/{n}"] = article(f"product {n}")
        site[f"/shelf?number={n}"] = Reply(NOINDEX + anchors(f"/product/{n}"))
        site[path] = Reply(NOINDEX + anchors(f"/shelf?number={n}" if has_shelves else f"/product/{n}"))
    site["/"] = html(*categories)
    assert await paths_stored(site, crawl) == {"/", *(f"/product/{n}" for n in range(60))}


async def test_few_products_on_sale_behind_noindex_categories(site, crawl):
    products, on_sale = [f"/product?id={n}" for n in range(100, 260)], (101, 102, 187, 253)
    site.routes = {path: Reply(NOINDEX) for path in products}
    site.routes |= {f"/product?id={n}": article(f"product {n}") for n in on_sale}
    for n in (2, 3):
        site[f"/list?category={n}"] = Reply(NOINDEX + anchors(*products[n - 2 :: 2]))
    site["/"] = html("/list?category=2", "/list?category=3")
    assert await paths_stored(site, crawl) == {"/", *(f"/product?id={n}" for n in on_sale)}


async def test_a_forums_links_to_single_posts_are_given_up(site, crawl):
    threads = [f"/topic?t={n}" for n in range(10, 20)]
    for n, path in enumerate(threads, 10):
        posts = [f"/topic?post={n}{post}" for post in range(10, 30)]
        site[path] = article(f"thread {n}", *posts, "/")
        site.routes |= dict.fromkeys(posts, article(f"thread {n}", *posts, path))
    site["/"] = html(*threads)
    assert await paths_stored(site, crawl) >= {"/", *threads}
    assert len(site.paths()) <= 5 * len(threads) + 20


async def test_a_noindex_listing_whose_first_pages_lead_to_nothing_new(site, crawl):
    for n in range(16):
        site[f"/list?page={n}"] = Reply(NOINDEX + anchors(f"/post/{n}", f"/list?page={n + 1}"))
        site[f"/post/{n}"] = article(f"post {n}")
    site["/"] = html("/list?page=0", *(f"/post/{n}" for n in range(12)))
    assert await paths_stored(site, crawl) == {"/", *(f"/post/{n}" for n in range(16))}


async def test_articles_that_share_a_parameter_with_a_fruitless_shape(site, crawl):
    site.routes = {f"/send?id={n}&to=me": Reply(NOINDEX) for n in range(100, 200)}
    articles = {f"/read?id={n}&in=full": article(f"story {n}") for n in range(120, 160)}
    site.routes |= {f"/read?id={n}&in=full": Reply(NOINDEX) for n in range(100, 120)} | articles
    site["/"] = html(*site.routes)
    assert await paths_stored(site, crawl) == {"/", *articles}


@pytest.mark.parametrize("form", ["/?id={}", "/?show=item&lang=en&id={}", "/?id={}&size=large"])
async def test_short_pages_under_one_heading_that_link_to_different_things(site, crawl, form):
    menu = "".join(f"<li>A long line of an unmarked menu, number {n}" for n in range(30))
    tags = {f"/tag/{n}": article(f"tag {n}") for n in range(20)}
    for n in range(100, 200):
        links = anchors(f"/tag/{n % 20}", f"/tag/{n // 20}")
        site[form.format(n)] = Reply(f"<title>Bolt {n}</title><h1>Shop</h1><ul>{menu}</ul>Bolt {n}{links}")
    site["/"] = html(*tags, *site.routes)
    site.routes |= tags
    assert await paths_stored(site, crawl) == site.routes.keys()


async def test_one_tool_on_every_page_of_a_folder_is_given_up(site, crawl):
    pages = [f"/wiki/{first}{second}" for first in "abcdef" for second in "abcdefghij"]
    for path in pages:
        site[path], site[f"{path}?action=history"] = article(path, "?action=history"), Reply(NOINDEX)
    site["/"] = html(*pages)
    assert await paths_stored(site, crawl) == {"/", *pages}
    assert len(site.paths()) < len(pages) + 20


async def test_a_shape_that_has_only_noindex_pages_is_still_given_up(site, crawl):
    site.routes = {f"/member?id={n}": Reply(NOINDEX) for n in range(100, 500)}
    site["/"] = html(*site.routes)
    assert await paths_stored(site, crawl) == {"/"}
    assert len(site.paths()) < 80
