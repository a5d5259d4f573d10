"""The dashboard, in real Chromium."""

import shutil

import pytest
from playwright.async_api import async_playwright, expect

from crawler.frontier.accounts import Accounts
from crawler.frontier.admin import Admin
from tests.api.servers import serve, stop
from tests.support.site import Reply, slow, tree

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
MARKUP = "<img src=/x onerror=alert(1)>"
ESCAPED = MARKUP.replace("<", "&lt;")


@pytest.fixture
async def page():
    expect.set_options(timeout=30_000)
    async with async_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=[only_loopback])
        page, errors = await browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        await browser.close()
    assert errors == []


async def test_a_crawl_is_started_watched_and_controlled(api, site, page):
    site.fallback, asked = slow(0.05, tree(5000)), []
    site["/"] = Reply(
        f"<title>{ESCAPED}</title><h1>Tides</h1><p>{ESCAPED} <a href='javascript:alert(1)'>run</a>"
        "<img src='/pixel.png' alt='Bay'><a href='/gone'>gone</a> <a href='/0'>more</a>"
    )
    page.on("request", lambda request: asked.append(request.url))
    await page.goto(api.url)
    await page.get_by_label("URL").fill("ftp://127.0.0.1/")
    await page.get_by_role("button", name="Start crawl").click()
    await expect(page.locator("#start-error")).to_contain_text("ftp")
    await page.get_by_label("URL").fill(site.url())
    await page.get_by_label("Page limit").fill("")
    await page.get_by_role("button", name="Start crawl").click()

    await expect(page.locator("#pages .row").first).to_contain_text(MARKUP)
    await expect(page.locator("#preview h1")).to_have_text("Tides")
    await expect(page.locator("#preview")).to_contain_text(MARKUP)
    assert await page.locator("main img, main a[href^=javascript]").count() == 0
    await expect(page.locator("#discards")).to_contain_text("http error")
    await expect(page.locator("#domains")).to_contain_text("127.0.0.1")
    await expect(page.locator("#workers .row")).to_have_count(1)
    assert "L" in await page.locator("#line").get_attribute("d")
    await page.locator("#pages .row").nth(1).click()
    await page.get_by_role("button", name="Markdown").click()
    await expect(page.locator("#preview pre")).to_contain_text(f"[/1]({site.url('/1')})")
    await page.get_by_role("button", name="Discarded").click()
    await expect(page.locator("#pages")).to_contain_text(site.url("/gone"))

    for button, status in (("Pause", "paused"), ("Resume", "running"), ("Cancel", "cancelled")):
        await page.get_by_role("button", name=button, exact=True).click()
        await expect(page.locator("#status")).to_have_text(status)
    assert len(api.results(page.url.partition("#")[2])) > 1

    await page.get_by_role("link", name="API reference").click()
    await expect(page.get_by_text("/v1/scrape", exact=True)).to_be_visible()
    assert all(url.startswith((api.url, "data:")) for url in asked)


async def test_a_failed_crawl_shows_its_cause(cluster, service, page):
    api = serve(cluster)
    name = api.start("http://127.0.0.1/")  # never fetched: there is no worker
    await Admin(service.server).fail(name, "its plug-in is gone")
    await page.goto(f"{api.url}/#{name}")
    await expect(page.locator("#status")).to_have_text("failed")
    await expect(page.get_by_text("the crawl failed: its plug-in is gone")).to_be_visible()
    await expect(page.get_by_role("button", name="Resume", exact=True)).to_be_visible()
    stop(api)


async def test_it_asks_for_a_key(cluster, service, page):
    key, _ = await Accounts(service.server).create(credits=5)
    api = serve(cluster)
    await page.goto(api.url)
    for given, shown in (("wrong", "unknown or revoked"), (key, "5 credits left")):
        await page.get_by_label("API key").fill(given)
        await page.get_by_role("button", name="Continue").click()
        await expect(page.get_by_text(shown)).to_be_visible()
    stop(api)
    await expect(page.get_by_text("The server does not answer.")).to_be_visible()
