"""The origin, host and domain of a resolved URL."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from ipaddress import ip_address
from typing import Any

from crawler.model.options import Scope


@dataclass(frozen=True)
class Site:
    origin: str
    host: str

    @cached_property
    def domain(self) -> str:
        """The unit of politeness: the registrable domain, or the host if it has none."""
        host = self.host
        if ":" in host or host.rpartition(".")[2].isdigit():  # only an IPv4 address may end in a number
            return host
        return _suffixes()(host).top_domain_under_public_suffix or host

    def scope_key(self, scope: Scope) -> str:
        """What a link must share with a seed to be in scope."""
        if scope == "host":
            return self.host.removeprefix("www.")
        return self.origin if scope == "origin" else self.domain if scope == "domain" else ""


@cache
def _suffixes() -> Callable[[str], Any]:
    from tldextract import TLDExtract  # slow to import, and an address needs none of it

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True).extract_str


@lru_cache(maxsize=20_000)
def _site(origin: str) -> Site:
    scheme, _, authority = origin.partition("://")
    authority = authority.rpartition("@")[2]
    origin = f"{scheme}://{authority}"
    if authority.startswith("["):
        return Site(origin, authority[1 : authority.index("]")])
    return Site(origin, authority.partition(":")[0].rstrip(".") or ".")


def site_of(url: str) -> Site:
    return _site(url[: url.index("/", 8)])


def path_of(url: str) -> str:
    return url[url.index("/", 8) :].partition("?")[0].partition("#")[0]


def is_loopback(host: str) -> bool:
    """Whether a host names this machine, whatever DNS says (RFC 6761, section 6.3)."""
    if ":" not in host and not host[-1:].isdigit():
        return host.lower().removesuffix(".").rpartition(".")[2] == "localhost"
    try:
        address = ip_address(host)
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def has_public_suffix(host: str) -> bool:
    """Whether a host is a name under a suffix of the Public Suffix List."""
    return bool(_suffixes()(host).top_domain_under_public_suffix)
