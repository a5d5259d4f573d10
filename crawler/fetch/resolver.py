"""Turns host names into addresses with c-ares, which has no pool of threads for slow names to fill."""

import asyncio
import contextlib
import secrets
import socket
import time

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
_SLOW_SECONDS = 0.5
_CHECK_SECONDS = 2
_CHECK_HOLDS_SECONDS = 0.25

Lookup = asyncio.Task[list[str] | httpx.ConnectError]


class Resolver:
    """Remembers addresses for five minutes. Requests for one name share one lookup.

    A lookup that fails or is slow may be the fault of our resolver, or of that domain's own name servers.
    A check with another name tells which.
    """

    def __init__(self) -> None:
        self._dns: aiodns.DNSResolver | None = None
        self._known: TTLCache[str, list[str]] = TTLCache(_KEPT_NAMES, _KEPT_SECONDS)
        self._lookups: dict[str, Lookup] = {}
        self._silent = False
        self._check: asyncio.Task[None] | None = None
        self._checked_at = 0.0
        self.worked_when_checked = False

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

    async def works(self) -> bool:
        """Whether the resolver can reach the rest of the network now."""
        await asyncio.shield(self._start_check())
        return self.worked_when_checked

    async def _works_after_failure(self) -> bool:
        """An earlier check's result may date from before an outage, so this waits for a new one."""
        failed_at = time.monotonic()
        while await self.works():
            if self._checked_at > failed_at:
                return True
            await asyncio.sleep(_CHECK_HOLDS_SECONDS)
        return False

    def _start_check(self) -> asyncio.Task[None]:
        is_old = time.monotonic() - self._checked_at > _CHECK_HOLDS_SECONDS
        if self._check is None or (self._check.done() and is_old):
            self.worked_when_checked = False
            self._check = asyncio.create_task(self._run_check())
        return self._check

    async def _run_check(self) -> None:
        """No cache has this name, so even "no such name" has to come from outside."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CHECK_SECONDS):
                answer = await self._ask(f"{secrets.token_hex(8)}.example.com.")
            self.worked_when_checked = not isinstance(answer, LocalFault)
        self._checked_at = time.monotonic()

    async def _look_up(self, host: str) -> list[str] | httpx.ConnectError:
        """A failure is returned, because everyone who asked may have stopped waiting."""
        check_if_slow = asyncio.get_running_loop().call_later(_SLOW_SECONDS, self._start_check)
        try:
            answer = await self._ask(host)
            if isinstance(answer, LocalFault) and await self._works_after_failure():
                answer = await self._ask(host)  # an outage may have ended before the check
                if isinstance(answer, LocalFault):
                    return httpx.ConnectError(f"cannot resolve {host}: its name servers failed")
        finally:
            check_if_slow.cancel()
            del self._lookups[host]
        if not isinstance(answer, LocalFault):
            self._silent = False
        if isinstance(answer, list):
            self._known[host] = answer
        return answer

    async def _ask(self, host: str) -> list[str] | httpx.ConnectError:
        try:
            self._dns = self._dns or aiodns.DNSResolver()
            answer = await self._dns.getaddrinfo(host, type=socket.SOCK_STREAM, flags=socket.AI_ADDRCONFIG)
        except aiodns.error.DNSError as error:
            return lookup_failure(host, error)
        except pycares.AresError as error:
            return LocalFault(f"cannot resolve {host}: the resolver did not start ({error.args[-1]})")
        return [node.addr[0].decode() for node in answer.nodes]

    async def aclose(self) -> None:
        lookups = [*self._lookups.values(), *filter(None, [self._check])]
        for lookup in lookups:
            lookup.cancel()
        await asyncio.gather(*lookups, return_exceptions=True)
        if self._dns:
            await self._dns.close()
