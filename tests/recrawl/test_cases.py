"""What stays in a recrawl's corpus, what leaves it, and what counts as a change."""

import asyncio

import orjson
import pytest

import crawler
from crawler.frontier.admin import Admin
from crawler.plugins.collection import Plugins
from crawler.runs.crawl import CrawlRun
from tests.recrawl.changing import pages_of, stream
from tests.site.test_recrawl import changes, downloaded, serve, small_site, stale
from tests.support.crawling import Crawled, crawl_into
from tests.support.processes import wait_until
from tests.support.site import Reply, hang, html, plain, redirect, status


async def recrawl(earlier, name="again", **options):
    """With no option but these."""
    folder = earlier.folder.parent / name
    crawled = Crawled(
        folder, await crawler.Engine({"since": earlier.folder, "output_dir": folder} | options).run()
    )
    crawled.check_accounts()
    return crawled


@pytest.fixture
async def first(site, tmp_path):
    """A crawl of / (which links to /a and /b) and /c (linked from /a). `site.bodies` can be changed."""
    site.bodies = small_site(site)
    crawled = await crawl_into(tmp_path / "first", site.url(), max_retries=0)
    downloaded(site)
    return crawled


async def test_it_takes_the_earlier_options_except_those_named(site, tmp_path):
    bodies = small_site(site)
    first = await crawl_into(tmp_path / "1", site.url(), include_paths=["/a", "/c"], formats=["markdown"])
    bodies["/c"] = html(text="New").body
    second = await recrawl(first, "2")
    assert (sorted(second.pages), changes(second.folder)) == (["/", "/a", "/c"], {"/c": "changed"})
    assert all("markdown" in page and "html" not in page for page in second.page_lines)
    third = await recrawl(second, "3", include_paths=["/a", "/b"])
    assert changes(third.folder) == {"/b": "added", "/c": "removed"}


async def test_a_seed_on_a_private_host_is_still_trusted(site, tmp_path, monkeypatch):
    monkeypatch.setattr("crawler.seeds.recrawl.is_loopback", lambda _: False)  # as for an intranet's name
    small_site(site)
    again = await recrawl(await crawl_into(tmp_path / "1", site.url()))
    assert (again.status.pages, stale(again)) == (4, [])


async def test_secrets_must_be_given_again(site, tmp_path):
    small_site(site)
    first = await crawl_into(tmp_path / "1", site.url(), cookies={"session": "hunter2"})
    assert b"hunter2" not in (first.folder / "checkpoint.json").read_bytes()
    with pytest.raises(crawler.UsageError, match=r"used `cookies`.*give it again"):
        await recrawl(first)
    assert not (tmp_path / "again").exists()
    assert (await recrawl(first, cookies={"session": "new"})).status.pages == 4


@pytest.mark.parametrize("is_relinked", [False, True])
@pytest.mark.parametrize("code", [301, 302])
async def test_a_move_is_a_removal_and_an_addition(site, first, code, is_relinked):
    site.bodies["/new"], site["/b"] = site.bodies.pop("/b"), redirect("/new", code)
    if is_relinked:
        site.bodies["/"] = html("/a", "/new").body
    second = await recrawl(first)
    assert changes(second.folder) == {"/b": "removed", "/new": "added"} | (
        {"/": "changed"} if is_relinked else {}
    )
    if code == 301 and not is_relinked:
        assert changes((await recrawl(second, "third")).folder) == {}


async def test_a_page_that_has_moved_twice_is_removed(site, first):
    site.bodies["/"], site.bodies["/new"] = html("/a", "/between").body, site.bodies.pop("/c")
    site["/c"], site["/between"] = redirect("/between", 301), redirect("/new", 301)
    second = await recrawl(first)
    assert (changes(second.folder), stale(second)) == (
        {"/": "changed", "/between": "added", "/c": "removed"},
        [],
    )


async def test_what_cannot_be_checked_is_stale_until_it_can(site, first):
    site["/a"], site["/b"] = status(500), status(403)
    second = await recrawl(first)
    assert (stale(second), changes(second.folder)) == (["/a", "/b"], {})
    assert second.pages["/a"] == first.pages["/a"] | {"stale": True}
    site.routes.clear()
    third = await recrawl(second, "third")
    assert (third.pages, changes(third.folder)) == (first.pages, {})


@pytest.mark.parametrize(
    "answer",
    [status(404), redirect("/login"), redirect("https://login.example.com/"), Reply("<p>Back in a moment")],
    ids=["404", "login", "login elsewhere", "notice"],
)
async def test_one_answer_to_everything_does_not_empty_the_corpus(site, tmp_path, answer):
    paths = [f"/{number}.html" for number in range(8)]
    serve(site, {"/": html(*paths).body} | {path: html(title=path, text=path).body for path in paths})
    first = await crawl_into(tmp_path / "1", site.url())
    site.fallback, site["/login"] = answer, html(title="Log in")
    second = await recrawl(first)
    assert second.pages.keys() == first.pages.keys()


@pytest.mark.parametrize("layout", [{}, {"compress": True}], ids=["plain", "compressed"])
async def test_a_cancelled_recrawl_is_whole_and_so_is_its_resume(site, first, tmp_path, layout):
    site["/c"] = hang
    del site.bodies["/b"]
    config = {"since": first.folder, "output_dir": tmp_path / "again", "timeout_seconds": 1} | layout
    run = CrawlRun(crawler.Config.parse(config), Plugins())
    running = asyncio.create_task(run.run())
    await asyncio.to_thread(wait_until, lambda: "/c" in site.paths())
    await Admin(run.server).control(run.name, "cancel")
    assert (await running).marks == {"removed": 1, "stale": 1}

    del site.routes["/c"], site.bodies["/c"]
    status = await crawler.Engine(config | {"resume": True, "retry_failed": True}).run()
    assert (status.marks, len(pages_of(tmp_path / "again"))) == ({"removed": 2}, 2)
    assert [line["change"] for line in stream(tmp_path / "again", "changes")] == ["removed"] * 2


async def test_the_library_gives_each_pages_change(site, first):
    site.bodies["/a"], site.bodies["/d"] = html("/c", "/d").body, html(text="D").body
    site["/b"] = status(403)
    pages = [page async for page in crawler.crawl(since=first.folder)]
    assert sorted((page.url.removeprefix(site.url()), page.change, page.stale) for page in pages) == [
        ("", None, False),
        ("a", "changed", False),
        ("b", None, True),
        ("c", None, False),
        ("d", "added", False),
    ]


async def test_a_recrawl_does_not_go_on_against_another_generation(site, first):
    await recrawl(first, max_pages=1)
    await crawler.refresh(first.folder)
    with pytest.raises(crawler.Refusal, match="no longer the folder"):
        await recrawl(first, max_pages=10)
    assert len(pages_of(first.folder.parent / "again")) == 4


PAGE = """<title>T</title><meta itemprop=price content={price}><nav>{menu}</nav>
<main><p>{text} <a href=/#{link}>link</a></p><p class=quote>{quote}</p></main>
<div class=no><img src="t.gif?{time}" width=2 height=1></div><footer>{time}</footer>"""
PARTS = {"price": 1, "menu": "Menu", "text": "Words", "link": "a", "quote": "Said", "time": 1}


@pytest.mark.parametrize(
    ("options", "counted"),
    [
        ({}, {"text", "link", "quote"}),
        ({"formats": ["markdown"], "exclude_tags": [".quote"]}, {"text", "link"}),
        ({"formats": ["text"], "include_tags": ["nav"]}, {"menu"}),
        ({"formats": ["fields"], "fields": {"price": "meta@content"}}, {"price"}),
    ],
    ids=["html", "markdown", "selected", "fields"],
)
async def test_changed_means_that_the_stored_own_content_differs(site, tmp_path, options, counted):
    bodies = serve(site, {f"/{part}": PAGE.format(**PARTS) for part in PARTS})
    first = await crawl_into(tmp_path / "1", *map(site.url, bodies), max_depth=0, **options)
    bodies |= {f"/{part}": PAGE.format(**PARTS | {"time": 2, part: "other"}) for part in PARTS}
    assert changes((await recrawl(first)).folder) == {f"/{part}": "changed" for part in counted}


async def test_a_page_is_fingerprinted_only_if_more_than_its_furniture_differs(site, tmp_path):
    pages = {
        "/token": "<script>token={}</script><p>Words",
        "/section": "<section><header>{} left</header>Words</section>",
        "/base": "<base href=https://example.com/{}/><a href=page>Words</a>",
    }
    bodies = serve(site, {path: page.format(1) for path, page in pages.items()})
    first = await crawl_into(tmp_path / "1", *map(site.url, bodies), max_depth=0, render="http")
    bodies |= {path: page.format(2) for path, page in pages.items()}
    second = await recrawl(first)
    assert changes(second.folder) == {"/section": "changed", "/base": "changed"}
    assert {path for path, page in second.pages.items() if "content_hash" in page} == {"/section", "/base"}
    assert second.pages["/token"]["html"] == bodies["/token"]


async def test_a_page_without_validators_is_copied_if_it_comes_again_the_same(site, tmp_path):
    site["/"] = html(text="No ETag")
    first = await crawl_into(tmp_path / "1", site.url())
    assert (await recrawl(first)).page_lines == first.page_lines


async def test_a_page_that_is_now_forbidden_or_noindex_is_removed(site, first):
    site["/robots.txt"] = plain("User-agent: *\nDisallow: /b\n")
    site["/c"] = Reply("<p>Private", headers={"X-Robots-Tag": "noindex"})
    assert changes((await recrawl(first)).folder) == {"/b": "removed", "/c": "removed"}


async def test_a_folder_of_version_1_keeps_the_rules_of_its_release(site, first):
    path = first.folder / "checkpoint.json"
    state = orjson.loads(path.read_bytes())
    del state["options"]["keep_noindex"], state["seeds"], state["secrets"]
    path.write_bytes(orjson.dumps(state | {"format_version": 1}))
    site["/c"] = Reply("<p>Private", headers={"X-Robots-Tag": "noindex"})
    assert changes((await recrawl(first)).folder) == {"/c": "changed"}


async def test_duplicates_and_fruitless_urls_bring_no_changes(site, tmp_path):
    async def endless(hit):
        day = int(hit.path.rpartition("=")[2])
        return Reply(f'<meta name=robots content=noindex><a href="/log?page={day + 1}">{day}</a>')

    copy = "<title>Same</title><p>" + "The same words are on both of these pages. " * 20
    serve(site, {"/": html("/one", "/two?view=1", "/log?page=0").body, "/one": copy, "/two?view=1": copy})
    site.routes |= {f"/log?page={day}": endless for day in range(500)}
    first = await crawl_into(tmp_path / "1", site.url())
    second = await recrawl(first)
    assert (second.pages, changes(second.folder)) == (first.pages, {})
    assert second.outcomes["/two?view=1"] == "duplicate"
    assert len(second.outcomes) <= len(first.outcomes)


@pytest.mark.parametrize("stored", ["fit-markdown", "chunks"])
async def test_where_only_the_main_content_is_stored_only_it_counts(site, tmp_path, stored):
    prose = "<p>The harbour wall was raised by a metre after the flood, and has held ever since then.</p>" * 8
    page = f"""<title>Walls</title><nav><a href=/>{{menu}}</a></nav><main><h1>Walls</h1>{prose}<p>{{text}}</p>
        <img src="t.gif?{{time}}" width=2 height=1>{prose}<p>Last updated {{time}} May</p></main>"""
    parts = {
        "menu": "Home",
        "text": "It is built of granite, which came from the quarry on the hill.",
        "time": 1,
    }
    bodies = serve(site, {f"/{part}": page.format(**parts) for part in parts})
    first = await crawl_into(tmp_path / "1", *map(site.url, bodies), max_depth=0, formats=[stored])
    bodies |= {f"/{part}": page.format(**parts | {part: f"2{parts[part]}"}) for part in parts}
    assert changes((await recrawl(first)).folder) == {"/text": "changed"}


async def test_the_links_of_unchanged_pages_are_judged_as_they_were(site, tmp_path):
    links = ["/guide.md", "/logout", "/logo.png", "/a", "http://elsewhere.invalid/"]
    serve(site, {"/guide/": html(*links).body, "/a": html("/deep").body})
    first = await crawl_into(tmp_path / "1", site.url("/guide/"), formats=["markdown"], max_depth=1)
    site.hits.clear()
    second = await recrawl(first)
    assert sorted(site.paths()) == ["/a", "/guide/"]
    assert second.status.skipped == dict.fromkeys(["source_copy", "action", "binary", "depth", "scope"], 1)
    assert second.status.skipped == first.status.skipped


@pytest.mark.parametrize("most_scope_keys", [0, 10])
async def test_links_that_a_limit_left_are_followed_within_the_section(
    site, tmp_path, monkeypatch, most_scope_keys
):
    monkeypatch.setattr("crawler.runs.seeding._MOST_SCOPE_KEYS", most_scope_keys)
    serve(site, {"/docs/": html("/docs/deep/a", "/blog/b").body, "/docs/deep/a": "A", "/blog/b": "B"})
    first = await crawl_into(tmp_path / "1", site.url("/docs/"), only_under_seed=True, max_pages=1)
    second = await recrawl(first, max_pages=10)
    assert (changes(second.folder), second.status.skipped) == ({"/docs/deep/a": "added"}, {"scope": 1})
