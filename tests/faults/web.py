"""The sites that the fault suite crawls, and what their log shows."""

import asyncio
import math
from itertools import pairwise

from tests.support.site import Reply, address, html, status

_FANOUT = 20


class Web:
    """The same tree of pages, /0 to /pages-1, on each of several domains, with one broken link.

    It answers only `allowance` different URLs and keeps the rest waiting, so that a test decides how
    far a crawl gets. In the second `edition` some pages have changed, some are gone and some are new.
    """

    def __init__(self, site, *, domains=4, pages=25, seconds=0.0, padding=0, address=address):
        self.site, self.pages, self.seconds, self._padding = site, pages, seconds, "word " * (padding // 5)
        self.origins = [site.url("", address(number)) for number in range(domains)]
        self.seeds = self.urls(["/0"])
        self.edition, self.allowance, self.served = 1, math.inf, set()
        self._earlier_path = {}
        site.fallback = self._answer

    def answer_in_order(self):
        """For a test that counts on every answer being stored, in a first edition of two levels.

        A page is stored only after the earlier ones of its domain, so it must not get an answer first.
        """
        pages = [f"/{number}" for number in range(self.pages)]
        order = [*pages[: _FANOUT + 1], "/broken", *pages[_FANOUT + 1 :]]
        self._earlier_path = {path: earlier for earlier, path in pairwise(order)}

    def urls(self, paths):
        return sorted(origin + path for path in paths for origin in self.origins)

    def reply(self, path):
        name, _, suffix = path[1:].partition("-")
        if not name.isdigit() or int(name) >= self.pages:
            return status(404)
        number, later = int(name), self.edition > 1
        children = range(number * _FANOUT + 1, min((number + 1) * _FANOUT + 1, self.pages))
        if later and not children and number % 7 == 5:
            return status(404)
        edited = later and number % 7 == 3
        links = ["/0", "/broken", *(f"/{child}" for child in children), *[f"/{number}-new"] * edited]
        text = f"{'Second' if edited else 'First'} edition of {number} {suffix}. {self._padding}"
        return Reply(html(*links, title=path, text=text).body, headers={"ETag": f'"{edited}"'})

    def _paths(self):
        new = [f"/{number}-new" for number in range(3, self.pages, 7) if self.edition > 1]
        return [*(f"/{number}" for number in range(self.pages)), "/broken", *new]

    def page_urls(self):
        return self.urls(path for path in self._paths() if self.reply(path).status == 200)

    def broken_urls(self):
        return self.urls(path for path in self._paths() if self.reply(path).status == 404)

    def changes(self):
        """What a recrawl of the second edition must report."""
        kinds = {
            "added": self.urls(path for path in self._paths() if path.endswith("-new")),
            "changed": self.urls(f"/{number}" for number in range(3, self.pages, 7)),
            "removed": [url for url in self.broken_urls() if not url.endswith("/broken")],
        }
        return sorted((url, change) for change, urls in kinds.items() for url in urls)

    def _may_answer(self, hit):
        earlier = self._earlier_path.get(hit.path)
        is_next = earlier is None or (hit.address, earlier) in self.served
        return (hit.address, hit.path) in self.served or (is_next and len(self.served) < self.allowance)

    async def _answer(self, hit):
        if hit.path == "/robots.txt":
            return status(404)
        while not self._may_answer(hit):
            await asyncio.sleep(0.05)
        self.served.add((hit.address, hit.path))
        await asyncio.sleep(self.seconds)
        reply = self.reply(hit.path)
        return status(304) if hit.headers.get("if-none-match", "") == reply.headers.get("ETag") else reply
