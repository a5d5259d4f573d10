"""The address guard: which addresses a crawl may connect to without being told it may."""

from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from crawler.urls.parts import is_loopback

__all__ = ["PrivateAddress", "is_loopback", "is_public"]

_CARRY_IPV4 = (IPv6Network("64:ff9b::/96"), IPv6Network("::/96"))  # NAT64, IPv4-compatible


class PrivateAddress(Exception):
    """A connection was refused. Not an OSError, so that no layer takes it for a network fault."""

    def __init__(self, address: str) -> None:
        super().__init__(f"{address} is not a public address (--allow-private-addresses permits it)")


@lru_cache(maxsize=4096)
def is_public(address: str) -> bool:
    """Whether an IP address is globally routable, looking through IPv6 forms that carry an IPv4 one."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if any(ip in network for network in _CARRY_IPV4):
            ip = IPv4Address(int(ip) & 0xFFFFFFFF)
        elif ip.is_site_local or ip in IPv6Network("64:ff9b:1::/48"):
            return False
        else:
            ip = ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast
