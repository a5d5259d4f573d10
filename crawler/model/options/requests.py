"""What each request says, and where it may go."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from crawler.model.options.group import Heading, OptionGroup
from crawler.model.options.tags import ADJUSTABLE, MAP, SCRAPE, SECRET, SERVE, Api, Pairs
from crawler.version import __version__

_NAME = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+"  # RFC 9110, section 5.6.2
_VALUE = r"[\t\x20-\x7e]*"
_MANAGED_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "accept-encoding"}


def _check_header(header: str) -> str:
    if not re.fullmatch(f"{_NAME}:{_VALUE}", header):
        raise ValueError("write it as 'Name: value', in printable ASCII")
    if (name := header.partition(":")[0]).lower() in _MANAGED_HEADERS:
        raise ValueError(f"{name} is set by the crawler itself")
    return header


def _check_cookie(cookie: str) -> str:
    if not re.fullmatch(f"{_NAME}={_VALUE}", cookie):
        raise ValueError("write it as 'name=value', in printable ASCII")
    return cookie


def _check_printable(text: str) -> str:
    if not (text.strip() and re.fullmatch(_VALUE, text)):
        raise ValueError("use printable ASCII text")
    return text


def _check_proxy(proxy: str) -> str:
    if proxy and not re.fullmatch(r"(https?|socks5h?)://(\S+@)?([\w.-]+|\[[\w:.]+\])(:\d{1,5})?/?", proxy):
        raise ValueError("write it as http://HOST:PORT, http://USER:PASSWORD@HOST:PORT or socks5://HOST:PORT")
    return proxy


Headers = Annotated[tuple[Annotated[str, AfterValidator(_check_header)], ...], Pairs(": ")]
Cookies = Annotated[tuple[Annotated[str, AfterValidator(_check_cookie)], ...], Pairs("=")]
Printable = Annotated[str, AfterValidator(_check_printable)]
ProxyUrl = Annotated[str, AfterValidator(_check_proxy)]


class RequestOptions(OptionGroup):
    heading = Heading.REQUESTS

    user_agents: Annotated[tuple[Printable, ...], Field(min_length=1), SCRAPE, MAP, SERVE] = (
        f"TiptoeBot/{__version__}",
    )
    """The User-Agent header. Several are used in turn."""
    contact: Annotated[Printable | None, SCRAPE, MAP, SERVE, ADJUSTABLE] = None
    """Your URL or mail address, appended to the user agent."""
    headers: Annotated[Headers, SCRAPE, MAP, ADJUSTABLE, SECRET, Api(most_characters=8192)] = Field(
        (), repr=False
    )
    """'Name: value', sent only to the seeds' own origins."""
    cookies: Annotated[Cookies, SCRAPE, MAP, ADJUSTABLE, SECRET, Api(most_characters=8192)] = Field(
        (), repr=False
    )
    """'name=value', sent only to the seeds' own origins."""
    proxy: Annotated[ProxyUrl | None, SCRAPE, MAP, SERVE, ADJUSTABLE, SECRET] = Field(None, repr=False)
    """The URL of an HTTP or SOCKS5 proxy. Without it the usual proxy variables apply."""
    ignore_robots: Annotated[bool, SCRAPE, MAP, Api()] = False
    """Do not read or obey robots.txt."""
    allow_private_addresses: Annotated[bool, SCRAPE, MAP, SERVE, ADJUSTABLE] = False
    """Connect to any non-public address, not only to the hosts you named."""

    def secret_headers(self) -> dict[str, str]:
        """The headers and cookies for the seeds' own origins, under lower-case names."""
        values: dict[str, list[str]] = {}
        for header in (*self.headers, *(f"Cookie: {cookie}" for cookie in self.cookies)):
            name, _, value = header.partition(":")
            values.setdefault(name.lower(), []).append(value.strip())
        return {name: ("; " if name == "cookie" else ", ").join(each) for name, each in values.items()}
