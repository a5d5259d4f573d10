"""A listing is followed to its end, however far that is from the seed."""

import pytest

from tests.support.site import Reply, html, status


def blog(pages, posts_a_page, pager, *, is_endless=False):
    async def handle(hit):
        if hit.path == "/robots.txt":
            return status(404)
        number = int("".join(filter(str.isdigit, hit.path)))
        if hit.path.startswith("/post"):
            return (
                html(f"/post/{number}/photos") if number % 100 == 0 and "photos" not in hit.path else html()
            )
        posts = range(number * posts_a_page, (number + 1) * posts_a_page) if number <= pages else []
        listed = "".join(f'<a href="/post/{post}">Post {post}</a>' for post in posts)
        onward = pager.format(number + 1) if number < pages or is_endless else ""
        return Reply(f"<title>Page {number}</title>{listed}{onward}")

    return handle


async def test_a_blog_of_200_listing_pages_is_crawled_whole(site, crawl):
    site.fallback = blog(200, 10, '<a href="/page/{}">Keep reading</a>')
    crawled = await crawl(site.url("/page/1"), max_concurrent_per_domain=8)
    assert (len(crawled.pages), crawled.status.stop_reason) == (200 + 2000 + 20, "finished")


@pytest.mark.parametrize(
    "pager",
    [
        '<link rel="next" href="/{}">',
        '<a href="/?cursor=x{}">Older posts »</a>',
        '<nav><a href="/{0}">{0}</a></nav>',
        '<li class="next"><a href="/{}"><img src=/arrow.png></a>',
    ],
)
async def test_the_ways_to_write_a_pager(site, crawl, pager):
    site.fallback = blog(40, 1, pager)
    assert len((await crawl(site.url("/1"))).pages) == 80


async def test_a_link_header_is_a_link(site, crawl):
    site["/"] = Reply("One", headers={"Link": '</a.css>; rel=preload, </2>; title="a"; rel="next"'})
    site["/2"] = html()
    assert (await crawl(site.url())).final_paths == ["/", "/2"]


async def test_an_explicit_depth_binds(site, crawl):
    site.fallback = blog(40, 1, '<a rel=next href="/page/{}">Next</a>')
    crawled = await crawl(site.url("/page/1"), max_depth=25)
    assert (len(crawled.pages), crawled.status.stop_reason) == (26 + 25, "max_depth")


async def test_a_pager_that_goes_on_past_the_last_post_ends(site, crawl):
    site.fallback = blog(40, 1, '<a rel=next href="/page/{}">Next</a>', is_endless=True)
    crawled = await crawl(site.url("/page/1"))
    assert "/post/40" in crawled.pages
    assert len(crawled.pages) <= 80 + 7
