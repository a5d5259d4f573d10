"""Turns host names into addresses with c-ares, which has no pool of threads for slow names to fill."""

import asyncio
import socket

import aiodns
import httpx
import pycares
from cachetools import TTLCache

from crawler.fetch.faults import LocalFault, lookup_failure
from crawler.fetch.guard import is_address

_KEPT_NAMES = 50_000
_KEPT_SECONDS = 300
_OPTIONAL_WAIT_SECONDS = 1.0
_OPTIONAL_WAIT_SECONDS_WHEN_SILENT = 0.1

Lookup = asyncio.Task[list[str] | httpx.ConnectError]


class Resolver:
    """Remembers addresses for five minutes. Requests for one name share one lookup."""

    def __init__(self) -> None:
        self._dns: aiodns.DNSResolver | None = None
        self._known: TTLCache[str, list[str]] = TTLCache(_KEPT_NAMES, _KEPT_SECONDS)
        self._lookups: dict[str, Lookup] = {}
        self._silent = False

    async def addresses(self, host: str) -> list[str]:
        """The host's IP addresses, best first. Raises httpx.ConnectError if it has none."""
        if is_address(host):
            return [host]
        if known := self._known.get(host):
            return known
        if host not in self._lookups:
            self._lookups[host] = asyncio.create_task(self._look_up(host))
        answer = await asyncio.shield(self._lookups[host])
        if isinstance(answer, httpx.ConnectError):
            raise answer
        return answer

    async def addresses_if_quick(self, host: str) -> list[str]:
        """The host's addresses, or none. Behind a proxy, the local resolver may never answer at all."""
        try:
            async with asyncio.timeout(
                _OPTIONAL_WAIT_SECONDS_WHEN_SILENT if self._silent else _OPTIONAL_WAIT_SECONDS
            ):
                return await self.addresses(host)
        except TimeoutError:
            self._silent = True
        except httpx.ConnectError:
            pass
        return []

    async def _look_up(self, host: str) -> list[str] | httpx.ConnectError:
        """A failure is returned, because everyone who asked may have stopped waiting."""
        try:
            self._dns = self._dns or aiodns.DNSResolver()
            answer = await self._dns.getaddrinfo(host, type=socket.SOCK_STREAM, flags=socket.AI_ADDRCONFIG)
        except aiodns.error.DNSError as error:
            failure = lookup_failure(host, error)
            if not isinstance(failure, LocalFault):
                self._silent = False
            return failure
        except pycares.AresError as error:
            return LocalFault(f"cannot resolve {host}: the resolver did not start ({error.args[-1]})")
        finally:
            del self._lookups[host]
        self._silent = False
        self._known[host] = addresses = [node.addr[0].decode() for node in answer.nodes]
        return addresses

    async def aclose(self) -> None:
        lookups = list(self._lookups.values())
        for lookup in lookups:
            lookup.cancel()
        await asyncio.gather(*lookups, return_exceptions=True)
        if self._dns:
            await self._dns.close()
