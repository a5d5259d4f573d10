"""A site that changes from night to night, and what every recrawl of it must satisfy."""

import itertools
import re
import zlib
from dataclasses import dataclass

import orjson

from tests.output.folders import content
from tests.support.site import Reply, hang_up, plain, redirect, status

_SECTIONS = 4


@dataclass
class Article:
    number: int
    path: str
    linked_as: str
    edition: int = 1


class ChangingSite:
    """A home page, some sections, and their articles. A third of the articles have no validator."""

    def __init__(self, site, rng, articles):
        self.site, self._rng = site, rng
        self.articles = {}
        self.failing = {}
        """Paths that give this status tonight."""
        self.answers_left = float("inf")
        """The site goes down after this many more requests."""
        self._moved, self._dead, self._forbidden = {}, {}, []
        self._numbers = itertools.count()
        for _ in range(articles):
            self._add()
        site.fallback = self._answer

    def change(self, count):
        """About `count` each of edits, additions, deletions and moves, and one page is forbidden."""
        for _ in range(count):
            self._add()
            self._pick().edition += 1
            self._dead[self.articles.pop(self._pick().number).path] = self._rng.choice([404, 410])
            self._move(self._pick())
        self._forbidden.append(self.articles.pop(self._pick().number).path)

    def break_some(self, count):
        self.failing = {self._pick().path: self._rng.choice([403, 500]) for _ in range(count)}

    def mend(self):
        self.failing, self.answers_left = {}, float("inf")

    def _pick(self):
        return self._rng.choice(list(self.articles.values()))

    def _add(self):
        number = next(self._numbers)
        self.articles[number] = Article(number, f"/article-{number}.html", f"/article-{number}.html")

    def _move(self, article):
        old, article.path = article.path, f"/article-{article.number}-moved-{next(self._numbers)}.html"
        self._moved[old] = article.path
        if self._rng.random() < 0.5:
            article.linked_as = article.path

    async def _answer(self, hit):
        self.answers_left -= 1
        if self.answers_left < 0:
            return await hang_up(hit)
        if hit.path == "/robots.txt":
            return plain("User-agent: *\n" + "".join(f"Disallow: {path}\n" for path in self._forbidden))
        if hit.path in self._moved:
            return redirect(self._moved[hit.path], 301)
        if hit.path in self.failing or (body := self._body(hit.path)) is None:
            return status(self.failing.get(hit.path) or self._dead.get(hit.path, 404))
        tag = f'"{zlib.crc32(body.encode())}"'
        if zlib.crc32(hit.path.encode()) % 3 == 0:
            return Reply(f"{body}<footer>Served at {hit.at}</footer>")
        return Reply(body, 304 if hit.headers.get("if-none-match") == tag else 200, {"ETag": tag})

    def _body(self, path):
        if path == "/":
            return _page("Home", [f"/section-{number}.html" for number in range(_SECTIONS)])
        if match := re.fullmatch(r"/section-(\d)\.html", path):
            inside = [each for each in self.articles.values() if each.number % _SECTIONS == int(match[1])]
            return _page(f"Section {match[1]}", [each.linked_as for each in inside])
        match = re.match(r"/article-(\d+)", path)
        article = self.articles.get(int(match[1])) if match else None
        if article and article.path == path:
            return _page(f"Article {article.number}", ["/"], f"Edition {article.edition}")
        return None

    def live_titles(self):
        sections = (f"Section {number}" for number in range(_SECTIONS))
        return {"Home", *sections, *(f"Article {number}" for number in self.articles)}


def _page(title, links, text=""):
    anchors = "".join(f'<li><a href="{link}">{link}</a>' for link in links)
    return f"<title>{title}</title><main><h1>{title}</h1><p>{text} of {title}</p><ul>{anchors}</ul></main>"


def stream(folder, name):
    """A stream's records as `cat` gives them, without any reader of ours."""
    data = b"".join(content(path) for path in sorted(folder.glob(f"{name}*.jsonl*")))
    return [orjson.loads(line) for line in data.splitlines()]


def pages_of(folder):
    pages = stream(folder, "pages")
    by_url = {page["url"]: page for page in pages}
    assert len(by_url) == len(pages), "a page is there twice"
    return by_url


def own_content(page):
    return page["final_url"], page["html"].partition("<footer>")[0]


def check_recrawl(before, folder, changing):
    """changes.jsonl leads exactly from the pages `before` to the folder's, and no live page is lost."""
    after, lines = pages_of(folder), stream(folder, "changes")
    expected = dict.fromkeys(after.keys() - before.keys(), "added")
    expected |= dict.fromkeys(before.keys() - after.keys(), "removed")
    for url in before.keys() & after.keys():
        if own_content(before[url]) != own_content(after[url]):
            expected[url] = "changed"
    assert sorted((line["url"], line["change"]) for line in lines) == sorted(expected.items())
    assert [entry["url"] for entry in stream(folder, "link_graph")] == list(after)
    titles_before, titles_after = ({page["title"] for page in each.values()} for each in (before, after))
    assert titles_before & changing.live_titles() <= titles_after, "a live page was dropped"
    return after


def check_equal(pages, fresh_folder):
    assert not any("stale" in page for page in pages.values())
    assert sorted(map(own_content, pages.values())) == sorted(
        map(own_content, pages_of(fresh_folder).values())
    )
