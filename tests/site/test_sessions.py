"""Cookies that last, logins, and sessions that are lost."""

import json

import pytest

import crawler
from crawler.errors import CrawlerError, UsageError
from tests.support.crawling import QUICK, crawl_into
from tests.support.members import FORM, PASSWORD, WALLS, Members
from tests.support.processes import lines, wait_until
from tests.support.site import Reply, Site, html, redirect

PROSE = "The tide comes in twice a day, and the shore changes with it. " * 20


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def needs_cookie(value, page):
    async def handle(hit):
        return page if hit.headers.get("cookie") == value else html(title="Please allow cookies")

    return handle


def sets(cookie, page):
    page.headers = {"Set-Cookie": cookie}
    return page


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def assert_all_stored(crawled, members):
    assert {path: page["title"] for path, page in crawled.pages.items()} == {p: p for p in members.paths}
    assert not crawled.status.incomplete


async def test_the_seeds_cookie_lasts_and_goes_to_no_other_domain(site, out):
    site["/"] = sets("seen=yes", html("/2", site.url("/far", "127.1.0.1")))
    site["/2"] = needs_cookie("seen=yes", sets("other=1", html("/3", title="Two")))
    site["/3"] = needs_cookie("seen=yes", sets("seen=again", html("/4", title="Three")))
    site["/4"] = needs_cookie("seen=again", html(title="Four"))
    site["/far"] = html()
    crawled = await crawl_into(out, site.url(), scope="any")
    assert [crawled.pages[path]["title"] for path in ("/2", "/3", "/4")] == ["Two", "Three", "Four"]
    assert not any("cookie" in hit.headers for hit in site.by_address()["127.1.0.1"])


async def test_the_seeds_cookie_is_not_on_disk_and_is_fetched_again_to_resume(site, out):
    site["/"] = redirect("/1", Set_Cookie="seen=quite-private")
    site["/2"] = needs_cookie("seen=quite-private", html(title="Two"))
    site["/1"] = sets("seen=quite-private", html("/2"))
    await crawl_into(out, site.url(), max_pages=1)
    assert b"quite-private" not in everything_in(out)
    assert (await crawl_into(out, site.url(), max_pages=5)).pages["/2"]["title"] == "Two"


async def test_one_login_serves_all_workers_at_the_sites_pace_and_leaves_no_secret(site, out, caplog):
    members = Members(site)
    options = {"workers": 2, "min_delay_seconds": 0.05, "formats": ["html", "warc"], "cache": out / "cache"}
    crawled = await crawl_into(out, site.url("/0"), site.url("/1"), **members.options(), **options)
    assert_all_stored(crawled, members)
    assert members.submissions == 1
    assert min(site.gaps()) > 0.03
    shown = everything_in(out) + (caplog.text + json.dumps(crawled.status.as_dict())).encode()
    assert [secret for secret in ["xyzzy", *members.issued] if secret.encode() in shown] == []


@pytest.mark.parametrize("wall", WALLS)
async def test_a_lost_session_is_renewed_and_costs_no_page(site, out, wall):
    members = Members(site, pages=20, wall=wall, lasts=6)
    crawled = await crawl_into(out, site.url("/0"), cookies=["sid=stale"], **members.options())
    assert_all_stored(crawled, members)
    assert 4 <= members.submissions <= 6


@pytest.mark.parametrize(("wall", "outcome"), [("redirect", "denied"), ("403", "http_error")])
async def test_a_page_that_is_not_for_this_user_costs_one_check(site, out, wall, outcome):
    members = Members(site, wall=wall)
    members.forbidden = {"/2", "/3"}
    crawled = await crawl_into(out, site.url("/0"), **members.options())
    assert crawled.outcomes == {"/2": outcome, "/3": outcome}
    assert (len(crawled.pages), members.submissions, crawled.status.incomplete) == (4, 3, False)


async def test_a_wrong_password_is_tried_once_and_the_right_one_goes_on(site, out):
    members = Members(site)
    crawled = await crawl_into(out, site.url("/0"), site.url("/1"), **members.options("guess"))
    assert crawled.status.error == f"the login at {site.url('/login')} was refused: check `login_fields`"
    assert (members.submissions, crawled.pages, crawled.discards) == (1, {}, {})
    assert_all_stored(await crawl_into(out, site.url("/0"), **members.options()), members)


async def test_scrape_logs_in_or_says_why_not(site):
    members = Members(site)
    assert (await crawler.scrape(site.url("/1"), **QUICK, **members.options())).title == "/1"
    with pytest.raises(CrawlerError, match="was refused"):
        await crawler.scrape(site.url("/1"), **QUICK, **members.options("guess"))
    with pytest.raises(crawler.NoPage, match="asks for a login"):
        await crawler.scrape(site.url("/1"), **QUICK)


@pytest.mark.parametrize("cookies", [[], ["sid=stale"]])
@pytest.mark.parametrize("wall", ["form", "words"])
async def test_a_private_wiki_with_no_good_cookie_is_incomplete_until_it_has_a_login(
    site, out, wall, cookies
):
    members = Members(site, wall=wall)
    crawled = await crawl_into(out, site.url("/0"), cookies=cookies)
    assert (crawled.pages, crawled.outcomes) == ({}, {"/0": "login_required"})
    assert "behind a login" in crawled.status.incomplete_reason
    assert_all_stored(await crawl_into(out, site.url("/0"), cookies=cookies, **members.options()), members)


@pytest.mark.parametrize("wall", ["redirect", "403"])
async def test_a_cookie_that_goes_stale_stops_the_crawl_and_a_new_one_ends_it(site, out, wall):
    members = Members(site, pages=12, wall=wall, lasts=5)
    crawled = await crawl_into(out, site.url("/0"), cookies=[f"sid={members.new_session()}"])
    assert "no longer accepts the session" in crawled.status.incomplete_reason
    assert (len(crawled.pages), crawled.discards) == (5, {})
    members.lasts = 100
    crawled = await crawl_into(out, site.url("/0"), cookies=[f"sid={members.new_session()}"])
    assert_all_stored(crawled, members)


async def test_a_stale_cookie_behind_a_public_seed_is_incomplete(site, out):
    members = Members(site)
    members.public = {"/0"}
    crawled = await crawl_into(out, site.url("/0"), cookies=["sid=stale"])
    assert crawled.status.incomplete
    assert crawled.outcomes == dict.fromkeys(members.paths[1:], "login_required")


async def test_a_cookies_file_opens_its_own_site_only(site, out, tmp_path):
    members = Members(site)
    file = tmp_path / "cookies.txt"
    file.write_text(f"#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t{members.new_session()}\n")
    crawled = await crawl_into(out, site.url("/0"), site.url("/none", "127.1.0.1"), cookies_file=file)
    assert_all_stored(crawled, members)
    assert not any("cookie" in hit.headers for hit in site.by_address()["127.1.0.1"])
    assert members.issued[0].encode() not in everything_in(out)


async def test_the_password_goes_to_no_other_site(site, out):
    members = Members(site)
    with Site() as other:
        for number, action in enumerate([other.url("/login"), other.url("/login", "127.1.0.1")]):
            members.action = action
            crawled = await crawl_into(out / str(number), site.url("/0"), **members.options())
            assert "which is another site" in crawled.status.error
        members.action = "/on"
        site["/on"] = redirect(other.url("/login"), 307, Connection="close")
        assert (
            "another site" in (await crawl_into(out / "on", site.url("/0"), **members.options())).status.error
        )
        assert other.hits == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"login_url": "/0-none"}, "no login form"), ({"login_fields": ["pw=1"]}, "has no 'password'")],
)
async def test_a_login_that_cannot_be_made_says_why_and_can_be_mended(site, out, changes, message):
    members = Members(site)
    changes = {name: site.url(value) if name == "login_url" else value for name, value in changes.items()}
    assert message in (await crawl_into(out, site.url("/0"), **members.options() | changes)).status.error
    assert_all_stored(await crawl_into(out, site.url("/0"), **members.options()), members)


async def test_a_login_page_that_is_down_leaves_the_crawl_incomplete(site, out):
    members = Members(site)
    site["/login"] = Reply(status=500)
    crawled = await crawl_into(out, site.url("/0"), **members.options())
    assert "failed: HTTP 500" in crawled.status.incomplete_reason
    assert crawled.status.queued == 1


async def test_a_refresh_needs_the_secrets_again(site, out, monkeypatch):
    members = Members(site, lasts=8)
    await crawl_into(out, site.url("/0"), **members.options())
    before = (out / "pages.jsonl").read_bytes()
    with pytest.raises(UsageError, match="`login_fields`, which is never saved"):
        await crawler.refresh(out)
    assert "was refused" in (await crawler.refresh(out, login_fields=["user=ann", "password=guess"])).error
    assert (out / "pages.jsonl").read_bytes() == before
    members.paths.append("/6")
    monkeypatch.setenv("CLUB_PASSWORD", PASSWORD)
    status = await crawler.refresh(out, login_fields=["user=ann", "password=env:CLUB_PASSWORD"])
    assert (status.pages, status.marks["added"], status.incomplete) == (7, 1, False)


async def test_pages_with_a_login_box_or_about_logins_are_kept(site, out):
    kept = {
        "/box": Reply("<title>Tides</title><p>High at six.</p><div><h2>Login</h2>" + FORM),
        "/howto": Reply(f"<title>Login</title><h1>Login</h1><p>{PROSE}</p>" + FORM),
        "/error": Reply("<h1>Permission denied</h1><p>This error means that the key file is too open.</p>"),
    }
    site.routes |= kept | {"/": html(*kept, "/login", "/members")}
    site["/login"] = Reply("<title>Club</title>" + FORM)
    site["/members"] = redirect("/login")
    crawled = await crawl_into(out, site.url())
    assert set(crawled.pages) == {"/", *kept}
    assert crawled.outcomes == {"/login": "denied", "/members": "denied"}
    assert not crawled.status.incomplete


async def test_a_cache_does_not_rob_the_next_crawl_of_the_seeds_cookie(site, out):
    site["/"] = html("/2")
    site.routes["/"].headers = {"Set-Cookie": "seen=yes", "Cache-Control": "max-age=600"}
    site["/2"] = needs_cookie("seen=yes", html(title="Two"))
    for name in ("first", "second"):
        assert (await crawl_into(out / name, site.url(), cache=out / "cache")).pages["/2"]["title"] == "Two"


def test_separate_workers_on_a_named_redis_share_one_login_and_renew_it(site, cluster):
    members = Members(site, pages=40, lasts=25)
    fields = ["--login-field=user=ann", "--login-field=password=env:SITE_PASSWORD"]
    login = [f"--login-url={site.url('/login')}", *fields, "--min-delay-seconds=0.02"]
    enqueued = cluster.run("enqueue", site.url("/0"), *login, env={"SITE_PASSWORD": PASSWORD})
    cluster.run("pause", "default")
    cluster.start("worker")
    cluster.start("worker")
    wait_until(lambda: len(cluster.status()["workers"]) == 2)
    cluster.run("resume", "default")
    drained = cluster.run("sink", "-o", "out", "--until-done")

    pages = lines(cluster.folder / "out/default/pages.jsonl")
    assert sorted(page["title"] for page in pages) == sorted(members.paths)
    assert members.submissions == 2
    printed = [enqueued.stdout, enqueued.stderr, drained.stdout, drained.stderr]
    printed.append(json.dumps(cluster.status("default")))
    shown = everything_in(cluster.folder) + "".join(printed).encode()  # the folder has the workers' logs too
    assert [secret for secret in ["xyzzy", *members.issued] if secret.encode() in shown] == []
