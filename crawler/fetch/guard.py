"""The address guard: which addresses a crawl may connect to without being told it may."""

from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

from crawler.urls.parts import is_loopback

__all__ = ["PrivateAddress", "is_address", "is_loopback", "is_public", "refuse_private_name"]

_CARRY_IPV4 = (IPv6Network("64:ff9b::/96"), IPv6Network("::/96"))  # NAT64, IPv4-compatible
# Python, or some patch releases of it, calls these global. The last is Azure's host agent.
_NOT_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "fec0::/10", "3fff::/20", "168.63.129.16/32")))


class PrivateAddress(Exception):
    """A connection was refused. Not an OSError, so that no layer takes it for a network fault."""

    def __init__(self, address: str) -> None:
        super().__init__(f"{address} is not a public address (`allow_private_addresses` permits it)")


@lru_cache(maxsize=4096)
def is_public(address: str) -> bool:
    """Whether an IP address is globally routable, looking through IPv6 forms that carry an IPv4 one."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if any(ip in network for network in _CARRY_IPV4):
            ip = IPv4Address(int(ip) & 0xFFFFFFFF)
        else:
            ip = ip.ipv4_mapped or ip.sixtofour or ip
    if ip.is_multicast or ip.is_reserved or any(ip in network for network in _NOT_PUBLIC):
        return False
    return ip.is_global


def is_address(host: str) -> bool:
    """Whether a host is an IP address, and not a name."""
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def refuse_private_name(host: str) -> None:
    """The guard's check for requests whose connections we do not make ourselves."""
    try:
        private = not is_public(host)
    except ValueError:
        private = is_loopback(host.rstrip("."))
    if private:
        raise PrivateAddress(host)
