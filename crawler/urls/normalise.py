"""From a link as written to the URL that is requested and the key that deduplicates it."""

import re
import string

import ada_url
import xxhash

from crawler.model.options import QueryMode
from crawler.urls.routes import split_route

# Only names that never select content. `sid`, `ref`, `id` and the like often do.
_NOISE = re.compile(
    r"utm_\w+|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|srsltid|fbclid|msclkid|yclid|twclid|ttclid"
    r"|igshid|li_fat_id|mc_cid|mc_eid|mkt_tok|_ga|_gl|_hsenc|_hsmi|__hs(?:sc|tc|fp)|vero_id|oly_\w+_id"
    r"|[mp](?:tm|k)_(?:campaign|source|medium|content|kwd|keyword)"
    r"|jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})?")
_CREDENTIALS = re.compile(r"^(https?://)[^/]*@")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")  # RFC 3986, section 2.3
_INDEX = re.compile(r"(?:index|default)\.(?:[sx]?html?|php|aspx?|jsp)", re.IGNORECASE)

_PLAIN_HOST = r"(?:(?!xn--)[a-z0-9-]++\.)*+(?!xn--)[a-z][a-z0-9-]*+"
_PLAIN_PATH = r"(?:/(?![.%/])[\w.~,+=%:@()-]*+)"
_PLAIN_LINK = re.compile(
    rf"(?:(?P<name>\w[\w.~-]*+){_PLAIN_PATH}*+|(?P<host>https?://{_PLAIN_HOST})?{_PLAIN_PATH}++)"
    r"(?:\?[\w.~,+=%:@()&/;-]*+)?#?",
    re.ASCII,
)
"""A path from the page's folder or from the root, or a whole URL, that the URL parser would not change."""


def resolve_plain(href: str, origin: str, folder: str) -> str | None:
    """What `resolve` gives on a page in `folder`, but far sooner. None if the link is not that plain."""
    if not (match := _PLAIN_LINK.fullmatch(href)):
        return None
    if match.lastgroup == "name":
        return folder + href
    return href if match.lastgroup == "host" else origin + href


def resolve(href: str, base: str | None = None) -> str | None:
    """The http(s) URL that a browser makes of `href` (WHATWG URL), or None if there is none."""
    try:
        url = ada_url.normalize_url(href) if base is None else ada_url.join_url(base, href)
    except ValueError:
        mended = _SURROGATE.sub("\ufffd", href)  # as a browser reads a lone surrogate
        return None if mended == href else resolve(mended, base)
    return url if url.startswith(("http://", "https://")) else None


def request_url(url: str, mode: QueryMode) -> str:
    """A resolved URL as it is queued and sent: as written, less what cannot select a page."""
    if "@" in url:
        url = _CREDENTIALS.sub(r"\1", url)
    if "#" in url:  # a hash route selects a page, though it is never sent
        url, route = split_route(url)
        return request_url(url, mode) + route
    if mode == "keep" or ("?" not in url and ";" not in url):
        return url
    address, mark, query = url.partition("?")
    if ";" in address and (bare := _PATH_SESSION.sub("", address)) != address:
        address = resolve(bare) or bare  # removing it may uncover a dot segment
    if not mark or mode == "strip":
        return address
    query = "&".join(pair for pair in query.split("&") if not _NOISE.fullmatch(pair.partition("=")[0]))
    return f"{address}?{query}" if query else address


def _tidy_escape(match: re.Match[str]) -> str:
    if match[1] is None:
        return "%25"
    character = chr(int(match[1], 16))
    return character if character in _UNRESERVED else match[0].upper()


def canonical(url: str, mode: QueryMode) -> str:
    """The one spelling shared by all request URLs that name the same page."""
    if "#" in url:
        url, route = split_route(url)
        return canonical(url, mode) + route
    if "%" in url:
        url = _ESCAPE.sub(_tidy_escape, url)
    if mode != "normalise" or "?" not in url:
        return url
    address, _, query = request_url(url, mode).partition("?")
    # The sort is stable: values of one name keep their order, which a site may rely on.
    pairs = sorted(filter(None, query.split("&")), key=lambda pair: pair.partition("=")[0])
    return f"{address}?{'&'.join(pairs)}" if pairs else address


def key(url: str, mode: QueryMode) -> bytes:
    """The 128-bit member of the seen set for a request URL."""
    return xxhash.xxh3_128_digest(canonical(url, mode).encode())


def twin_key(url: str, mode: QueryMode, body: bytes) -> bytes:
    """A key that `/a`, `/a/` and `/a/index.html` share when their bodies are equal.

    It is empty for a URL such as `/a.html`, which has no other spelling.
    """
    address, _, query = canonical(url, mode).partition("?")
    folder, _, name = address.rpartition("/")
    if name and not _INDEX.fullmatch(name):
        if name.endswith((".html", ".htm")):
            return b""
        folder = address
    return xxhash.xxh3_128_digest(f"{folder}?{query} ".encode() + xxhash.xxh3_128_digest(body))
