"""A plug-in for a worker that is to run jobs and fetch no page."""

from crawler.plugins.loading import FrontierWrapper


class ClaimsNothing(FrontierWrapper):
    async def exchange(self, reports, demand):
        return await super().exchange(reports, demand._replace(wanted=0))
