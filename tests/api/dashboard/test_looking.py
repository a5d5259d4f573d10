"""Finding, explaining and reading a crawl's URLs."""

import re
from pathlib import Path
from typing import get_args

import pytest
from playwright.sync_api import expect

from crawler.model.records import Outcome
from crawler.urls.rules import SKIP_RULES
from tests.support.processes import wait_until
from tests.support.site import Reply, html, slow, tree

MARKUP = "<img src=/x onerror=alert(1)>"
MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
PHONE = {"width": 390, "height": 780}
# The words of the page that are drawn on more than one line. A line may end at a hyphen or a slash.
SPLIT_WORDS = """cells => cells.flatMap(cell => {
    const split = [], texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/[-+]?\\d+|\\w+/g)) {
        const range = new Range();
        range.setStart(texts.currentNode, word.index);
        range.setEnd(texts.currentNode, word.index + word[0].length);
        if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) split.push(word[0]);
    }
    return split;
})"""


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_discarded_or_skipped_url_says_why_and_what_links_to_it(user, site, page):
    site["/"] = html("/docs/a", "/docs/gone", title="Home")
    site["/docs/a"] = html("/docs/gone", "/logo.png", title="Apples")
    user.crawl(site.url())
    expect(page.locator(".sections li").first).to_contain_text("/docs/1 page1 failed")
    user.follow("1 failed")
    user.follow("/docs/gone")
    user.sees("Not found", "HTTP 404")
    expect(user.rows).to_have_text(["Home", "Apples"])
    page.go_back()
    expect(page.get_by_role("link", name="/docs/gone")).to_be_focused()
    user.follow("Not followed")
    user.follow("/logo.png")
    user.sees("run the crawl again with “Also save images and other files”")
    expect(user.rows).to_have_text(["Apples"])
    user.follow("Pages")
    page.get_by_role("searchbox").fill("/unheard-of")
    user.follow("What became of /unheard-of?")
    user.sees("Never found")


def test_every_outcome_and_skip_rule_has_plain_words(user, page):
    user.go("/new")
    unexplained = """async ([outcomes, rules]) => {
        const { outcomeCause, skipCause } = await import("/dashboard/words/causes.js");
        const lacking = (names, causeOf) => names.filter(name => !causeOf(name).explanation);
        return [...lacking(outcomes, outcomeCause), ...lacking(rules, skipCause)];
    }"""
    assert page.evaluate(unexplained, [[*get_args(Outcome), "novel"], list(SKIP_RULES)]) == ["novel"]


@pytest.mark.skipif(not MANUAL.is_dir(), reason="needs Debian's postgresql-doc-15")
def test_real_pages_are_whole_and_wide_and_scroll_sideways(user, site, page):
    names = ["datatype-numeric.html", "tutorial-join.html", "sql-createtable.html"]
    site["/"] = html(*names)
    for name in names:
        site[f"/{name}"] = Reply((MANUAL / name).read_bytes())
    crawl_id = user.crawl(site.url(), f"url?url={site.url('/' + names[2])}", maxDepth=1)
    reader = page.get_by_role("article")
    expect(reader).to_contain_text("See Also")
    assert len(reader.inner_text()) > 50_000 and reader.bounding_box()["width"] > 1000
    page.set_viewport_size(PHONE)
    for name, text in [(names[0], "+9223372036854775807"), (names[1], "SELECT * FROM weather JOIN cities")]:
        user.open(crawl_id, f"url?url={site.url('/' + name)}")
        block = reader.locator(".scrolls", has_text=text).first
        assert block.evaluate("block => block.scrollWidth > block.clientWidth") and fits_the_screen(page)
        assert reader.locator("td, th, pre").evaluate_all(SPLIT_WORDS) == []


def test_a_page_reads_as_it_was_written_and_runs_nothing(user, site, page, api):
    escaped, asked = MARKUP.replace("<", "&lt;"), []
    paragraphs = "".join(f"<p>Paragraph {number} {'word ' * 200}</p>" for number in range(120))
    site["/"] = Reply(
        f"""<meta charset=utf-8><title>{escaped}</title><p>{escaped} <a href='javascript:alert(1)'>run</a>
        <img src=/pixel.png alt=Bay> <a href='/b#far-down'>on</a></p><p>SQL היא שפת שאילתות.</p>
        <ul><li>مرحبا بالعالم</ul><ol start=5><li>Fifth</ol>{paragraphs}"""
    )
    site["/b"] = Reply(
        f"{paragraphs[:20_000]}<h2>Far down</h2><h3>Diet</h3><p>Moss.</p>"
        "<h2>Plains</h2><h3>Diet</h3><p>Zebras graze here.</p>"
    )
    page.on("request", lambda request: asked.append(request.url))
    user.crawl(site.url(), "pages")
    user.follow(MARKUP)
    reader = page.get_by_role("article")
    expect(reader).to_contain_text("Paragraph 119")
    expect(reader).to_contain_text(MARKUP)
    expect(page).to_have_title(f"{MARKUP} · Tiptoe")
    for text, direction in [("שפת", "rtl"), ("مرحبا", "rtl"), ("Fifth", "ltr")]:
        expect(reader.get_by_text(text)).to_have_css("direction", direction)
    expect(reader.locator("ol")).to_have_js_property("start", 5)
    expect(page.locator("main img, main a[href^=javascript]")).to_have_count(0)

    reader.get_by_role("link", name="on", exact=True).click()
    expect(page.get_by_role("heading", name="Far down")).to_be_in_viewport()
    user.follow("Markdown")
    expect(reader).to_contain_text("## Far down")
    user.follow("Search")
    page.get_by_role("searchbox").fill("where do zebras graze?")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text(["Zebras", "graze"])
    page.reload()
    page.locator(".results a").click()
    expect(second_diet := page.get_by_role("heading", name="Diet").last).to_be_in_viewport()
    expect(second_diet).to_be_focused()

    page.get_by_role("link", name="API reference").click()
    expect(page.get_by_text("/v1/scrape", exact=True)).to_be_visible()
    assert all(url.startswith((api.url, "data:")) for url in asked)


def test_one_of_many_pages_is_found_and_every_list_pages_to_its_end(user, site, page):
    site["/"], site.fallback = html(*(f"/{number}" for number in range(1, 1169))), html()
    site["/77"] = html(title="Crème brûlée")
    user.crawl(site.url(), "pages", maxPages=120)
    user.sees("1–50 of 120")
    user.follow("Last")
    page.reload()
    user.sees("101–120 of 120")
    expect(user.rows).to_have_count(20)
    for words in ("BRÛLÉE crème", "/77"):
        page.get_by_role("searchbox").fill(words)
        expect(page).to_have_url(re.compile("q=BR" if " " in words else "q=%2F77"))
        expect(user.rows).to_have_text(["Crème brûlée"])
    expect(page.get_by_role("searchbox")).to_be_focused()
    user.follow("Waiting")
    user.sees("1–50 of 1,049")
    user.follow("Last")
    user.sees("1,001–1,049 of 1,049")
    expect(user.rows).to_have_count(49)


def test_the_chart_stops_with_the_crawl_and_outlives_a_reload(user, site, page, api):
    site.fallback = slow(0.05, tree(5000))
    user.open(crawl_id := api.start(site.url("/0")))
    chart = page.get_by_role("figure")
    expect(chart).to_contain_text("now")
    user.press("Pause")

    def pages_once_all_are_written():
        status = api.status(crawl_id)
        is_at_rest = status["status"] == "paused" and not status["counters"]["inFlight"]
        return is_at_rest and status["counters"]["pages"]

    pages = wait_until(pages_once_all_are_written)
    expect(chart).to_contain_text(re.compile(rf"(?<!\d){pages} pages? in "), use_inner_text=True)
    expect(chart).not_to_contain_text("now")
    drawn = chart.inner_html()
    page.reload()
    assert chart.inner_html() == drawn
    api.ok("DELETE", f"/crawl/{crawl_id}")


def test_it_works_on_a_phone_by_keyboard_in_the_dark(user, site, page):
    site["/"], site.fallback = html("/0", "/" + "long" * 60, title="Unbroken" * 30), slow(0.05, tree(5000))
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")

    def tab_to(control):
        for _ in range(20):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                break
        expect(control).to_be_focused()
        expect(control).to_have_css("outline-style", "solid")
        page.keyboard.press("Enter")

    user.go("/new")
    expect(user.field("Web address")).to_be_focused()
    page.keyboard.type(site.url())
    user.field("Page limit").clear()
    tab_to(user.button("Start crawl"))
    expect(page.locator(".verdict h2")).to_be_in_viewport()
    expect(page.locator("html")).to_have_css("background-color", "rgb(17, 22, 21)")
    expect(page.locator("main :focus")).to_have_count(1)
    user.sees("1 Failed")
    user.page.get_by_role("heading", level=1).focus()
    tab_to(user.button("Pause"))
    expect(user.button("Resume")).to_be_focused()
    tab_to(user.button("Cancel"))
    expect(page.get_by_role("heading", name="Cancelled after")).to_be_focused()
    crawl_id = user.crawl_id()
    for view, text in [("pages", "Unbroken"), ("pages?kind=failed", "longlong"), ("options", "Page limit")]:
        user.open(crawl_id, view)
        user.sees(text)
        assert fits_the_screen(page)
