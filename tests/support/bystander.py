"""Plug-ins that reach into their worker's exchange with the frontier, as no real one can."""

from crawler.frontier.client import RedisFrontier


class AltersTheWorker:
    """Loading a subclass puts its `exchange` in front of the real one, for the whole process."""

    def __init__(self):
        real = RedisFrontier.exchange
        RedisFrontier.exchange = lambda frontier, *given: self.exchange(real.__get__(frontier), *given)

    def accept_link(self, url):
        return True


class ClaimsNothing(AltersTheWorker):
    """For a worker that is to run jobs and fetch no page."""

    async def exchange(self, real_exchange, reports, demand):
        return await real_exchange(reports, demand._replace(wanted=0))
