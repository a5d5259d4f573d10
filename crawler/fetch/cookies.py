"""Reading Set-Cookie, and choosing the cookies for a request, as RFC 6265 says.

A cookie that has been accepted does not expire: it is for the site to say when a session is over.
"""

import re
import time
from collections.abc import Iterable
from email.utils import mktime_tz, parsedate_tz

from crawler.model.cookies import Cookie
from crawler.urls.parts import path_of, site_of

MOST_COOKIES, _LONGEST = 50, 4096  # section 6.1


def parse(url: str, set_cookie: str) -> Cookie | None:
    """The cookie that a response from `url` sets, unless a browser would refuse it (sections 5.2, 5.3)."""
    pair, *rest = set_cookie.split(";")
    name, equals, value = pair.partition("=")
    if len(set_cookie) > _LONGEST or not (equals and name.strip()) or re.search(r"[\0\r\n]", pair):
        return None
    attributes = {key.strip().lower(): text.strip() for key, _, text in (a.partition("=") for a in rest)}
    site, domain = site_of(url), attributes.get("domain", "").lstrip(".").lower()
    if domain and not (_is_within(site.host, domain) and _is_within(domain, site.domain)):
        return None
    path = attributes.get("path", "")
    return Cookie(
        name.strip(),
        None if _has_expired(attributes) else value.strip(),
        f".{domain}" if domain else site.host,
        path if path.startswith("/") else path_of(url).rpartition("/")[0] or "/",
        "secure" in attributes,
    )


def _has_expired(attributes: dict[str, str]) -> bool:
    if re.fullmatch(r"-?[0-9]+", max_age := attributes.get("max-age", "")):
        return int(max_age) <= 0
    try:
        date = parsedate_tz(attributes.get("expires", ""))
        return date is not None and mktime_tz(date) <= time.time()
    except (ValueError, OverflowError):
        return False


def _is_within(host: str, domain: str) -> bool:
    return host == domain or host.endswith(f".{domain}")


def place_of(cookie: Cookie) -> tuple[str, str, str]:
    """What a later cookie must share with this one to replace it."""
    return cookie.name, cookie.domain.lstrip("."), cookie.path


def newest(cookies: Iterable[Cookie]) -> list[Cookie]:
    """Those that no later one replaces."""
    return list({place_of(cookie): cookie for cookie in cookies}.values())


def header(cookies: Iterable[Cookie], url: str) -> str:
    """The Cookie header that a browser would send to `url` (section 5.4). Later cookies are newer."""
    site, path = site_of(url), path_of(url)

    def belongs(cookie: Cookie) -> bool:
        is_for_host = cookie.domain == site.host or (
            cookie.domain.startswith(".")
            and _is_within(site.host, cookie.domain[1:])
            and _is_within(cookie.domain[1:], site.domain)
        )
        return is_for_host and (path == cookie.path or path.startswith(cookie.path.removesuffix("/") + "/"))

    sent = [
        cookie
        for cookie in newest(filter(belongs, cookies))
        if cookie.value is not None and (url.startswith("https:") or not cookie.secure)
    ]
    sent.sort(key=lambda cookie: -len(cookie.path))
    return "; ".join(f"{cookie.name}={cookie.value}" for cookie in sent)


def _pairs(cookie_header: str) -> list[str]:
    return [pair.strip() for pair in cookie_header.split(";") if pair.strip()]


def names_in(cookie_header: str) -> set[str]:
    return {pair.partition("=")[0] for pair in _pairs(cookie_header)}


def merge(given: str, newer: str) -> str:
    """Two Cookie headers as one. Where both name a cookie, `newer` wins."""
    if not given:
        return newer
    replaced = names_in(newer)
    return "; ".join(
        [pair for pair in _pairs(given) if pair.partition("=")[0] not in replaced] + _pairs(newer)
    )
