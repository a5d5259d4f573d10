"""Shapes of URL that give nothing are dropped, and those that only look like them are not."""

import calendar
import datetime
import random
from urllib.parse import parse_qsl, urlencode

import pytest

from crawler.cli.display import summary
from crawler.frontier.connection import RedisClient
from crawler.runs.why import explain
from tests.support.crawling import crawl_into
from tests.support.site import Reply, html, plain, slow, status

NOINDEX = "<meta name=robots content=noindex>"


def query_of(hit):
    return dict(parse_qsl(hit.path.partition("?")[2]))


def anchors(*links):
    return "".join(f'<a href="{link}">link</a> ' for link in links)


async def wiki(hit):
    """Four pages, each with the tools of a wiki, whose pages link to more tools."""
    query = query_of(hit)
    name = query.get("id", "a")
    tools = [
        f"/w?id={name}&do={tool}" for tool in ("edit", "revisions", "backlink", "index", "recent", "media")
    ]
    if "do" in query:
        more = [
            f"{hit.path}&{parameter}={n}"
            for parameter in ("rev", "tab", "ns")
            if parameter not in query
            for n in (1, 2)
        ]
        return Reply(NOINDEX + hit.path + anchors(*tools, *more))
    return Reply(
        f"<h1>{name}</h1>All about {name}" + anchors(*tools, *(f"/w?id={other}" for other in "abcd"))
    )


async def test_a_wikis_tools_are_dropped_and_the_crawl_says_why(site, crawl, redis_server):
    site.fallback = wiki
    crawled = await crawl(site.url("/w?id=a"), redis=redis_server.url)
    assert crawled.final_paths == [f"/w?id={name}" for name in "abcd"]
    assert len(site.paths()) <= 40
    path = min({f"/w?id={name}&do=recent" for name in "bcd"} - set(site.paths()))
    skipped = site.url(path)
    async with RedisClient(redis_server.url) as server:
        answer = await explain(crawled.folder, skipped, server)
    assert (answer.state, answer.rule) == ("never queued", "fruitless")
    assert "/**?do&... gave " in answer.detail
    assert answer.detail.endswith(" noindex")
    assert any("/**?do&... gave " in line for line in summary(crawled.status, None, 0))

    again = await crawl(site.url("/w?id=a"), skipped, redis=redis_server.url, resume=True)
    assert again.pages[path]["depth"] == 0


async def test_a_slow_url_does_not_make_the_crawl_request_every_tool(site, crawl):
    site["/"], site["/a"], site.fallback = html("/a", "/slow"), html("/w?id=a"), wiki
    site["/slow"] = slow(3.5, html())
    crawled = await crawl(site.url())
    assert crawled.final_paths == ["/", "/a", "/slow", *(f"/w?id={name}" for name in "abcd")]
    assert len(site.paths()) <= 40


async def test_exhaustive_requests_every_shape_and_every_trap(site, crawl):
    site.routes = {f"/t?n={n}": Reply(NOINDEX) for n in range(30)} | {"/a/a/a/a/a/a": html()}
    site["/"] = html(*site.routes)
    crawled = await crawl(site.url(), exhaustive=True)
    assert (sorted(site.paths()), crawled.status.skipped) == (sorted(site.routes), {})


async def table(hit):
    """120 rows, which can be sorted, filtered and exported in any combination."""
    path, query = hit.path.partition("?")[0], query_of(hit)
    if path.endswith(".json"):
        return plain("{}", "application/json")
    if path != "/rows":
        return Reply(f"<h1>Row {path}</h1>" + anchors("/rows", f"{path}.json"))
    rows = [
        {"id": n, "kind": f"kind{n % 8}", "zone": f"zone{n % 3}", "size": n * 37 % 50} for n in range(120)
    ]
    rows = [row for row in rows if all(row[name] == query.get(name, row[name]) for name in ("kind", "zone"))]
    rows.sort(key=lambda row: row[query.get("by", "id")], reverse="down" in query)
    start = int(query.pop("after", 0))
    changes = [{"by": name} for name in rows[0]] + [{"down": 1}]
    changes += [{name: row[name]} for row in rows for name in ("kind", "zone")]
    changes += [{"after": start + 100}] if len(rows) > start + 100 else []
    cells = "".join(
        f'<tr><td><a href="/rows/{row["id"]}">{row["id"]}</a>'
        f"<td>{row['kind']}<td>{row['zone']}<td>{row['size']}"
        for row in rows[start : start + 100]
    )
    views = anchors(
        *(f"/rows?{urlencode(query | change)}" for change in changes), f"/rows.json?{urlencode(query)}"
    )
    return Reply(f"<h1>Rows</h1><p>{len(rows)} rows</p><table>{cells}</table>{views}")


async def test_every_row_of_a_table_is_stored_and_few_of_its_views(site, tmp_path):
    stored = []
    for run in range(2):
        chance = random.Random(run)
        site.hits.clear()
        site.fallback = lambda hit, chance=chance: slow(chance.random() / 200, table)(hit)
        crawled = await crawl_into(tmp_path / str(run), site.url("/rows"), max_concurrent_per_domain=4)
        assert {f"/rows/{n}" for n in range(120)} <= crawled.pages.keys()
        assert len(site.paths()) <= 400
        stored.append({path: page["depth"] for path, page in crawled.pages.items()})
    assert stored[0] == stored[1]


@pytest.mark.parametrize("picture", ["", "<img src=logo.png>"])
async def test_one_body_at_every_path_is_one_page(site, crawl, picture):
    site.fallback = Reply(f"<title>Home</title>{picture}" + anchors("a/", "b/", "c/", "d/", "e/"))
    crawled = await crawl(site.url())
    assert list(crawled.pages) == ["/"]
    assert len(site.paths()) <= 200


def calendar_site(url_of, events=()):
    async def handle(hit):
        numbers = [int(part) for part in "".join(c if c.isdigit() else " " for c in hit.path).split()]
        if hit.path == "/robots.txt":
            return status(404)
        if hit.path.startswith("/event"):
            return html(text=f"A walk on the shore, {numbers}")
        year, month, *day = numbers
        if day:
            date = datetime.date(year, month, *day)
            near = [date + datetime.timedelta(step) for step in (-1, 1)]
            links = [url_of(each.year, each.month, each.day) for each in near]
            return Reply(f"<title>{date:%A, %d %B %Y}</title>No events on {date}." + anchors(*links))
        before, after = divmod(year * 12 + month - 2, 12), divmod(year * 12 + month, 12)
        days = range(1, calendar.monthrange(year, month)[1] + 1)
        grid = "".join(f'<td><a href="{url_of(year, month, day)}">{day}</a>' for day in days)
        listed = anchors(f"/event/{year}{month}") if (year, month) in events else "No events"
        return Reply(
            f"<h1>{calendar.month_name[month]} {year}</h1><table>{grid}</table>{listed}"
            f'<a href="{url_of(before[0], before[1] + 1)}">Previous</a>'
            f'<a rel=next href="{url_of(after[0], after[1] + 1)}">Next</a>'
        )

    return handle


def in_path(*date):
    return "/calendar/" + "/".join(f"{part:02}" for part in date)


def in_query(*date):
    return "/calendar?" + urlencode(dict(zip(("year", "month", "day"), date, strict=False)))


@pytest.mark.parametrize("url_of", [in_path, in_query])
@pytest.mark.parametrize("events", [[], [(2026, 9), (2027, 8), (2025, 1)]])
async def test_a_calendar_ends_with_its_events(site, crawl, url_of, events):
    site.fallback = calendar_site(url_of, events)
    crawled = await crawl(site.url(url_of(2026, 6)), max_concurrent_per_domain=8)
    assert {path for path in crawled.pages if "event" in path} == {f"/event/{y}{m}" for y, m in events}
    assert 30 < len(site.paths()) <= 500


@pytest.mark.parametrize("form", ["/item/{}", "/?id={}", "/log/2020-{0[0]:02}-{0[1]:02}"])
async def test_short_similar_pages_of_one_shape_are_crawled_whole(site, crawl, form):
    menu = "".join(f'<li><a href="/about">A long line of an unmarked menu, number {n}</a>' for n in range(30))
    for n in range(200):
        path = form.format((n // 25 + 1, n % 25 + 1) if "log" in form else 1900 + n)
        site[path] = Reply(f"<title>Shop</title><h1>Shop</h1><ul>{menu}</ul><p>Stock: {1000 + n}")
    site["/"], site["/about"] = html(*site.routes), html()
    crawled = await crawl(site.url(), max_concurrent_per_domain=8)
    assert crawled.pages.keys() == site.routes.keys()


async def test_a_fruitful_sample_brings_back_what_was_skipped(site, crawl):
    site.routes = {f"/p?id={n}": Reply(NOINDEX) if n < 200 else html() for n in range(100, 300)}
    site["/"] = html(*site.routes)
    crawled = await crawl(site.url(), max_concurrent_per_domain=8)
    assert crawled.pages.keys() == {"/", *(f"/p?id={n}" for n in range(200, 300))}


async def test_a_noindex_listing_is_followed_while_it_leads_to_pages(site, crawl):
    for n in range(60):
        site[f"/list?page={n}"] = Reply(NOINDEX + anchors(f"/post/{n}", f"/list?page={n + 1}"))
        site[f"/post/{n}"] = html()
    crawled = await crawl(site.url("/list?page=0"))
    assert {f"/post/{n}" for n in range(60)} <= crawled.pages.keys()


async def test_failures_are_not_held_against_a_shape(site, crawl):
    site.routes = {f"/p?id={n}": status(404) for n in range(10, 50)} | {
        "/p?id=1": Reply(NOINDEX),
        "/p?id=99": html(),
    }
    site["/"] = html(*site.routes)
    crawled = await crawl(site.url())
    assert (crawled.final_paths, crawled.status.skipped) == (["/", "/p?id=99"], {})


async def test_a_link_marked_nofollow_goes_last_in_its_depth(site, crawl):
    site["/"], site.fallback = (
        Reply("<a rel=nofollow href=/a>A</a>" + anchors("/b?x=1", "/c/d", "/e")),
        html(),
    )
    await crawl(site.url(), max_concurrent_per_domain=1)
    assert site.paths() == ["/", "/e", "/c/d", "/b?x=1", "/a"]
