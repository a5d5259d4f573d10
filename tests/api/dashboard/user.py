"""What someone does at the dashboard, by the words that they see."""

import re

from playwright.sync_api import expect


class User:
    def __init__(self, page, api):
        self.page, self.api = page, api
        self.main = page.get_by_role("main")
        self.rows = page.locator(".rows .name")

    def go(self, address):
        self.page.goto(f"{self.api.url}/#{address}")

    def open(self, crawl_id, view=""):
        self.go(f"/crawl/{crawl_id}/{view}")

    def crawl(self, url, view="", **options):
        """Run a crawl through the API, and open it once it has ended."""
        self.api.wait(crawl_id := self.api.start(url, **{"formats": ["markdown"]} | options))
        self.open(crawl_id, view)
        return crawl_id

    def fill_in(self, url, fields=None):
        self.go("/new")
        self.field("Web address").fill(url)
        if fields:
            self.page.get_by_text("More options", exact=True).click()
        for label, text in (fields or {}).items():
            self.field(label).fill(text)

    def start(self):
        self.press("Start crawl")
        return self.crawl_id()

    def crawl_id(self):
        expect(self.page).to_have_url(re.compile("#/crawl/"))
        return self.page.url.partition("#/crawl/")[2].partition("/")[0]

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def press(self, name):
        self.button(name).click()

    def follow(self, name):
        self.main.get_by_role("link", name=name).first.click()

    def sees(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text, use_inner_text=True)

    def sees_status(self, label):
        expect(self.page.locator(".facts .badge")).to_have_text(label)
