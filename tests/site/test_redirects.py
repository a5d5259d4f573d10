"""Redirects, duplicates, and results that must not depend on timing."""

import itertools
import random

import pytest

from tests.support.crawling import crawl_into, path_and_query
from tests.support.network import raw
from tests.support.site import Reply, address, html, plain, redirect, slow, status


def needs_cookie(cookie, route, otherwise):
    async def handle(hit):
        return route if hit.headers.get("cookie") == cookie else otherwise

    return handle


async def test_every_chain_is_accounted_for(site, crawl):
    site.routes = {
        "/away": redirect(site.url("/x", address(0))),
        "/to-secret": redirect("/secret"),
        "/to-excluded": redirect("/excluded"),
        "/to-mail": redirect("mailto:a@example.com"),
        "/to-file": redirect("/a.pdf"),
        "/nowhere": status(302),
        "/loop": redirect("/loop"),
        "/ping": redirect("/pong"),
        "/pong": redirect("/ping"),
        "/a": html(title="A"),
        "/b": redirect("/a", 301),
        "/to-gone": redirect("/gone"),
    }
    for path in ("/one", "/two"):
        site[path] = needs_cookie("in=1", html(title=path), redirect(f"/login?next={path}"))
    site["/"] = html(*site.routes)
    for path in ("/one", "/two"):
        site[f"/login?next={path}"] = redirect(path, Set_Cookie="in=1; Path=/")
    site["/robots.txt"] = plain("User-agent: *\nDisallow: /secret")
    crawled = await crawl(site.url(), exclude_paths=["/excluded"], allow_private_addresses=True)
    assert crawled.final_paths == ["/", "/a", "/one", "/two"]
    assert [path for path in ("/a", "/b") if crawled.outcomes.pop(path, None) == "duplicate"] in (
        ["/a"],
        ["/b"],
    )
    assert crawled.outcomes == {
        **dict.fromkeys(("/away", "/to-excluded", "/to-mail"), "redirect_out_of_scope"),
        **dict.fromkeys(("/loop", "/ping", "/pong"), "too_many_redirects"),
        **dict.fromkeys(("/nowhere", "/to-gone"), "http_error"),
        "/to-secret": "robots_disallowed",
        "/to-file": "not_html",
    }
    assert not {"/x", "/secret", "/excluded", "/a.pdf"} & set(site.paths())


async def test_locations_and_cookies_are_read_as_browsers_read_them(site, crawl):
    site.routes = {f"/{code}": redirect(f"to/{code}#part", code) for code in (301, 302, 303, 307, 308)}
    site["/utf8"], site["/latin1"] = redirect("/é b".encode()), redirect(b"/\xe9")
    site["/cut"] = raw(b"HTTP/1.1 302 Found\r\nLocation: /whole\r\nContent-Length: 99\r\n\r\nMoved")
    site["/p"] = needs_cookie("a=1", html(), redirect("/p", Set_Cookie="a=1; HttpOnly"))
    site["/u"] = needs_cookie("n=Zoë".encode().decode("latin-1"), html(), redirect("/u", Set_Cookie="n=Zoë"))
    cookies = [
        "a=1",
        "b=2; Path=/other",
        "c=3; Max-Age=0",
        "d=4; Domain=example.com",
        'e="x y"',
        "f=6; Secure",
    ]
    offer = Reply("", 302, [("Location", "/many"), *(("Set-Cookie", cookie) for cookie in cookies)])
    site["/many"] = needs_cookie('a=1; e="x y"', html(), offer)
    site["/"], site.fallback = html(*site.routes), html()
    crawled = await crawl(site.url())
    assert crawled.outcomes == {}
    expected = ["/", "/%C3%A9%20b", "/%E9", "/many", "/p", "/u", "/whole"]
    assert crawled.final_paths == sorted([*expected, *(f"/to/{code}" for code in (301, 302, 303, 307, 308))])
    assert {page["depth"] for page in crawled.page_lines} == {0, 1}


def test_a_seeds_destination_joins_the_scope(site, cli):
    site["/start"] = redirect(site.url("/home", address(0)))
    site["/home"], site["/a"] = html("/a", site.url("/out", address(1))), html()
    done = cli.run(
        "crawl", site.url("/start"), "--min-delay-seconds=0", "--allow-private-addresses", "--workers=1"
    )
    assert (site.paths(address(0)), site.paths(address(1))) == (["/home", "/a"], [])
    assert f"redirected to {site.url('/home', address(0))}, which joined the scope" in done.stderr


async def test_depth_is_the_shortest_way_and_not_the_quickest(site, crawl):
    site.routes = {"/": html("/slow", "/f1"), "/slow": slow(0.3, html("/x")), "/f1": html("/f2")}
    site.routes |= {"/f2": html("/x"), "/x": html("/y"), "/y": html("/z")}
    crawled = await crawl(site.url(), max_depth=3)
    assert (crawled.pages["/x"]["depth"], crawled.pages["/y"]["depth"]) == (2, 3)
    assert "/z" not in site.paths()


@pytest.mark.parametrize("shape", [1, 2])
async def test_pages_and_depths_do_not_depend_on_response_times(site, tmp_path, shape):
    chance = random.Random(shape)
    names = [f"/{number}.html" for number in range(90)]
    moves = {name: chance.choice(names) for name in names[1:] if chance.random() < 0.35}
    links = {name: chance.sample(names, 4) for name in names}

    def landing(name):
        for _ in names:
            name = moves.get(name, name)
        return None if name in moves else name

    depths, level = {}, {names[0]}
    for depth in range(5):
        level = set(filter(None, map(landing, level))) - set(depths)
        depths |= dict.fromkeys(level, depth)
        level = {link for name in level for link in links[name]}
    assert len(depths) > 20

    for run in range(3):
        for name in names:
            site[name] = slow(
                chance.random() * 0.03, redirect(moves[name]) if name in moves else html(*links[name])
            )
        crawled = await crawl_into(
            tmp_path / str(run), site.url(names[0]), max_depth=4, max_concurrent_per_domain=8
        )
        found = [(path_and_query(page["final_url"]), page["depth"]) for page in crawled.page_lines]
        assert sorted(found) == sorted(depths.items())
        originals = {each["duplicate_of"] for each in crawled.discard_lines if each["outcome"] == "duplicate"}
        assert originals and originals <= {page["url"] for page in crawled.page_lines}


async def test_a_duplicate_names_a_stored_page_in_every_order_of_arrival(site, crawl):
    orders = list(itertools.permutations(["", "index.html", "to-folder", "to-index"]))
    for number in range(len(orders)):
        site[f"/{number}/"] = site[f"/{number}/index.html"] = html(title=number, distinct=False)
        site[f"/{number}/to-folder"], site[f"/{number}/to-index"] = redirect("./"), redirect("index.html")
    site["/"] = html(*(f"/{number}/{name}" for number, order in enumerate(orders) for name in order))
    crawled = await crawl(site.url(), max_concurrent_per_domain=1)
    assert (len(crawled.pages), len(crawled.discards)) == (1 + 24, 3 * 24)
    assert {each["duplicate_of"] for each in crawled.discard_lines} == {
        page["url"] for page in crawled.page_lines[1:]
    }
