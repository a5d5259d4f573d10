"""Which proxy a request goes through: the crawl's own, or the one that the usual variables name."""

from base64 import b64encode
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from crawler.fetch.faults import LocalFault
from crawler.fetch.head import Fields

_DEFAULT_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


@dataclass(frozen=True, slots=True)
class Proxy:
    scheme: str
    host: str
    port: int
    username: str = field(repr=False)
    password: str = field(repr=False)

    @property
    def is_socks(self) -> bool:
        return self.scheme.startswith("socks")

    def authorization(self) -> Fields:
        """The header that logs in to an HTTP proxy, if it needs one."""
        if not self.username and not self.password:
            return []
        return [(b"Proxy-Authorization", b"Basic " + b64encode(f"{self.username}:{self.password}".encode()))]


class Proxies:
    def __init__(self) -> None:
        self._variables: dict[str, str] = getproxies_environment()
        self._for_origin = lru_cache(4096)(self._from_variables)

    def choose(self, origin: str, given: str | None) -> Proxy | None:
        if given:
            return _parse(given)
        return self._for_origin(origin) if self._variables else None

    def _from_variables(self, origin: str) -> Proxy | None:
        scheme, _, authority = origin.partition("://")
        url = self._variables.get(scheme) or self._variables.get("all")
        if not url or proxy_bypass_environment(authority, self._variables):
            return None
        return _parse(url if "://" in url else f"http://{url}")


@lru_cache(64)
def _parse(url: str) -> Proxy:
    try:
        parts = urlsplit(url)
        default_port = _DEFAULT_PORTS[parts.scheme]
        port = parts.port or default_port
    except (ValueError, KeyError):
        raise LocalFault(
            "a proxy variable is not an http, https or socks5 URL: correct it, or give `proxy`"
        ) from None
    username, password = unquote(parts.username or ""), unquote(parts.password or "")
    return Proxy(parts.scheme, parts.hostname or "", port, username, password)
