"""What each request says, and where it may go."""

import os
import re
from typing import Annotated, Any

import ada_url
from pydantic import AfterValidator, BeforeValidator, Field

from crawler.errors import UsageError
from crawler.model.cookies import read_cookies_file
from crawler.model.options.group import Heading, OptionGroup
from crawler.model.options.tags import ADJUSTABLE, MAP, SCRAPE, SECRET, SERVE, Added, Api, Pairs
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


def _resolve_login_url(text: str) -> str:
    try:
        url = ada_url.URL(text if "://" in text else f"https://{text.strip()}")
    except ValueError:
        raise ValueError("give a URL such as https://example.com/login") from None
    if url.protocol not in ("http:", "https:") or url.username or url.password:
        raise ValueError("give an http(s) URL with no user name or password in it")
    return url.href.partition("#")[0]


def _resolve_login_field(field: str) -> str:
    """The field with its value from the environment, if it asks for that."""
    name, equals, value = field.partition("=")
    if not (name and equals):
        raise ValueError("write it as 'NAME=VALUE' or 'NAME=env:VARIABLE'")
    if not value.startswith("env:"):
        return field
    value = os.environ.get(value.removeprefix("env:"), "")
    if not value:
        raise ValueError(f"the environment variable for {name!r} is not set")
    if value.startswith("env:") or re.search(r"[\ud800-\udfff]", value):
        raise ValueError(f"the environment variable for {name!r} must be UTF-8 and not start with 'env:'")
    return f"{name}={value}"


Headers = Annotated[tuple[Annotated[str, AfterValidator(_check_header)], ...], Pairs(": ")]
Cookies = Annotated[tuple[Annotated[str, AfterValidator(_check_cookie)], ...], Pairs("=")]
CookiesFile = Annotated[dict[str, Any] | None, BeforeValidator(read_cookies_file)]
LoginUrl = Annotated[str, AfterValidator(_resolve_login_url)]
LoginFields = Annotated[tuple[Annotated[str, AfterValidator(_resolve_login_field)], ...], Pairs("=")]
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
    cookies_file: Annotated[CookiesFile, SCRAPE, MAP, ADJUSTABLE, SECRET, Added(before=None)] = Field(
        None, repr=False
    )
    """A Netscape cookies.txt, or Playwright's storage state. Each cookie goes only to its own site."""
    login_url: Annotated[LoginUrl | None, SCRAPE, MAP, ADJUSTABLE, Added(before=None)] = None
    """A page whose login form is submitted before the crawl, and again if the session is lost."""
    login_fields: Annotated[LoginFields, SCRAPE, MAP, ADJUSTABLE, SECRET, Added(before=[])] = Field(
        (), repr=False
    )
    """'NAME=VALUE' for that form. 'NAME=env:VARIABLE' reads the environment."""
    sessions: Annotated[bool, SCRAPE, MAP, Api(), Added(before=False)] = True
    """Keep the cookies that a seed sets, and store no login form or refusal as a page."""
    proxy: Annotated[ProxyUrl | None, SCRAPE, MAP, SERVE, ADJUSTABLE, SECRET] = Field(None, repr=False)
    """The URL of an HTTP or SOCKS5 proxy. Without it the usual proxy variables apply."""
    ignore_robots: Annotated[bool, SCRAPE, MAP, Api()] = False
    """Do not read or obey robots.txt."""
    allow_private_addresses: Annotated[bool, SCRAPE, MAP, SERVE, ADJUSTABLE] = False
    """Connect to any non-public address, not only to the hosts you named."""

    def login_values(self) -> dict[str, str]:
        return {name: value for name, _, value in (field.partition("=") for field in self.login_fields)}

    def check_login(self) -> None:
        """For a crawl's whole options. A call that resumes one, or Redis, may have only some of them."""
        if bool(self.login_url) != bool(self.login_fields):
            raise UsageError("a login needs both `login_url` and `login_fields`")

    def secret_headers(self) -> dict[str, str]:
        """The headers and cookies for the seeds' own origins, under lower-case names."""
        values: dict[str, list[str]] = {}
        for header in (*self.headers, *(f"Cookie: {cookie}" for cookie in self.cookies)):
            name, _, value = header.partition(":")
            values.setdefault(name.lower(), []).append(value.strip())
        return {name: ("; " if name == "cookie" else ", ").join(each) for name, each in values.items()}
