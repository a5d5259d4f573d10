"""The rules that keep a link out of the frontier and need nothing but the link to decide."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from crawler import limits
from crawler.model.expressions import finder
from crawler.model.options import Options
from crawler.urls import actions
from crawler.urls.documents import DOCUMENT_EXTENSIONS, is_copy_of_pages
from crawler.urls.parts import path_of

SKIP_RULES = {
    "scope": "outside the scope of the seeds (`scope`)",
    "depth": "more link hops from a seed than `max_depth` allows",
    "path": "left out by a filter: `include_paths`, `exclude_paths`, `include_urls` or `exclude_urls`",
    "binary": "not HTML by its file extension (`follow_binary` fetches these)",
    "source_copy": "a copy of pages that the site also serves as HTML, such as a page's Markdown source",
    "nofollow": "linked only from pages marked nofollow (`ignore_page_robots` follows their links)",
    "action": "it would log out, delete, buy or the like (`include_urls` can name it)",
    "fruitless": "URLs of its shape gave nothing new (`exhaustive` requests them all)",
    "domain_limit": "its domain had queued all that `max_pages_per_domain` allows",
    "link_filter": "rejected by a LinkFilter plug-in",
    "url_length": f"longer than {limits.URL_LENGTH} characters",
    "link_limit": f"beyond the first {limits.LINKS_PER_PAGE} links of a page",
}

# Endings that also close the names of ordinary pages are absent: /wiki/Node.js, /blob/main/a.json.
_BINARY = frozenset(
    re.findall(
        r"\w+",
        """7z aac apk avi avif bin bmp bz2 css deb dmg doc docx eot eps epub exe flac flv gif gz heic ico
        iso jar jpeg jpg m4a m4v mkv mov mp3 mp4 mpeg mpg msi odp ods odt oga ogg ogv otf pdf png ppt pptx
        ps psd rar rpm rtf svg tar tgz tif tiff ttf wasm wav webm webp whl wma wmv woff woff2 xls xlsx xz
        zip zst""",
    )
)


class PathGlobs:
    """Globs matched against a whole path, in time that grows only with glob length times path length."""

    def __init__(self, globs: Sequence[str]) -> None:
        self._globs = [
            re.findall(r"/\*{2,}(?=/|$)|\*+|(?:(?!/\*\*)[^*])+|/", unquote(glob)) for glob in globs
        ]

    def match(self, path: str) -> bool:
        return any(self._match(pieces, path) for pieces in self._globs)

    @staticmethod
    def _match(pieces: list[str], path: str) -> bool:
        reached = [0]  # where in the path the pieces so far can end, ascending
        for piece in pieces:
            if piece == "*":
                ends: list[int] = []
                for at in reached:
                    if not ends or at > ends[-1]:
                        ends += range(at, (path + "/").index("/", at) + 1)
                reached = ends
            elif piece.startswith("**"):
                reached = list(range(reached[0], len(path) + 1))
            elif piece.startswith("/**"):  # any number of whole segments, none included
                first = next((at for at in reached if path[at : at + 1] in ("/", "")), len(path) + 1)
                reached = list(range(first, len(path) + 1))
            else:
                reached = [at + len(piece) for at in reached if path.startswith(piece, at)]
            if not reached:
                return False
        return reached[-1] == len(path)


class UrlFilter:
    """The URLs that match any of some globs, expressions on the path, or expressions on the URL."""

    def __init__(self, globs: Sequence[str], in_path: Sequence[str], in_url: Sequence[str]) -> None:
        self._globs = PathGlobs(globs)
        self._in_path, self._in_url = finder(in_path), finder(in_url)
        self.is_given = bool(globs or in_path or in_url)

    def matches(self, url: str) -> bool:
        path = path_of(url)
        if self._globs.match(unquote(path)) or self._in_path(path) or self._in_url(url):
            return True
        # People write /café as often as /caf%C3%A9.
        return "%" in url and (self._in_path(unquote(path)) or self._in_url(unquote(url)))


class Rules:
    """One crawl's length, path and binary rules. Scope and depth are judged by the frontier."""

    def __init__(self, options: Options) -> None:
        self._include = UrlFilter(options.include_paths, options.include_path_patterns, options.include_urls)
        self._exclude = UrlFilter(options.exclude_paths, options.exclude_path_patterns, options.exclude_urls)
        self._follow_actions, self._is_named = options.follow_actions, finder(options.include_urls)
        self._follow_binary = options.follow_binary
        self._binary = _BINARY - DOCUMENT_EXTENSIONS if options.reads_documents() else _BINARY
        self.skips_copies = options.reads_documents() and not options.follow_binary

    def may_act(self, url: str) -> bool:
        """Whether the user has asked for this URL even if it acts."""
        return self._follow_actions or bool(self._is_named(url))

    def skip(self, url: str) -> str | None:
        """The name of the rule in SKIP_RULES that keeps this request URL out, if one does."""
        if len(url) > limits.URL_LENGTH:
            return "url_length"
        if self._exclude.is_given and self._exclude.matches(url):
            return "path"
        if self._include.is_given and not self._include.matches(url):
            return "path"
        if actions.acts(url) and not self.may_act(url):
            return "action"
        if self.skips_copies and is_copy_of_pages(url):
            return "source_copy"
        name = unquote(path_of(url)).rpartition("/")[2]
        # A colon marks a wiki's page about a file, such as /wiki/File:Map.png.
        if "." not in name or ":" in name or self._follow_binary:
            return None
        return "binary" if name.rpartition(".")[2].lower() in self._binary else None
