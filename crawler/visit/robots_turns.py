"""Reading a robots.txt once, when many scrapes of one site start together."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from crawler.model.reports import OriginChecked, Postponed
from crawler.urls.parts import site_of
from crawler.visit.failure import Failure
from crawler.visit.origin import RobotsVisitor
from crawler.visit.visitor import Visit

_WAIT_SECONDS = 0.1


@dataclass(frozen=True, kw_only=True)
class TurnTakingRobotsVisitor(RobotsVisitor):
    """Leaves the request to another crawl that is already making it."""

    ask_turn: Callable[[str, bool], Awaitable[str]]
    """Given the origin, and whether fetching has just failed. See frontier/lua/robots_turn.lua."""

    async def take_step(self, visit: Visit) -> None:
        lease = visit.lease
        turn = await self.ask_turn(lease.url, False)
        if turn == "known":
            domain = site_of(lease.url + "/").domain
            visit.reports.append(OriginChecked(lease, domain=domain, robots_txt=None, crawl_delay_seconds=0))
        elif turn == "wait":
            visit.reports.append(Postponed(lease, notes=lease.notes, wait_seconds=_WAIT_SECONDS))
        else:
            try:
                await super().take_step(visit)
            except Failure:
                await self.ask_turn(lease.url, True)
                raise
