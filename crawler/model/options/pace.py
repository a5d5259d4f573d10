"""How fast a site is asked, and how often again.

A domain's token and slots are shared by all crawls. So the API bounds how slow a caller may be, and gives
a key's crawls the server's pace as their `common_` options, which are all that binds other keys.
"""

from typing import Annotated

from pydantic import Field

from crawler.limits import MIB
from crawler.model.options.group import Count, Heading, OptionGroup, Seconds
from crawler.model.options.tags import ADJUSTABLE, MAP, SCRAPE, SERVE, Added, Api


class PaceOptions(OptionGroup):
    heading = Heading.PACE

    max_concurrent_requests: Annotated[Count | None, SCRAPE, MAP, ADJUSTABLE, Api()] = None
    """Most requests at once for this crawl, across all workers."""
    max_concurrent_per_domain: Annotated[
        Count, SCRAPE, MAP, SERVE, ADJUSTABLE, Api(server_value_is="most")
    ] = 2
    """Most requests at once to one domain, across all workers."""
    min_delay_seconds: Annotated[
        Seconds, SCRAPE, MAP, SERVE, ADJUSTABLE, Api(server_value_is="least", most=60)
    ] = 1.0
    """Least time between requests to a domain. A larger Crawl-delay wins."""
    max_requests_per_address: Annotated[
        Count | None, SCRAPE, MAP, SERVE, ADJUSTABLE, Api(server_value_is="most"), Added(before=None)
    ] = 25
    """Most requests a second to one IP address, over all its domains. No limit applies if the delay is 0."""
    max_crawl_delay_seconds: Annotated[Seconds, SCRAPE, MAP, ADJUSTABLE, Api(most=300)] = 300
    """Leave alone a site whose Crawl-delay is more than this."""
    jitter: Annotated[
        float, Field(ge=0, le=10), SCRAPE, MAP, SERVE, ADJUSTABLE, Api(server_value_is="least", most=1)
    ] = 0
    """Add up to this fraction of the delay, at random."""
    # A request that is dropped at once frees its slot while the site is still working on it.
    timeout_seconds: Annotated[
        float, Field(gt=0, le=3600), SCRAPE, MAP, ADJUSTABLE, Api(least=1, most=120)
    ] = 15
    """Most time for a whole response."""
    max_retries: Annotated[
        int, Field(ge=0, le=100), SCRAPE, MAP, SERVE, ADJUSTABLE, Api(server_value_is="most")
    ] = 3
    """Further attempts after a 408, 429, 5xx, time-out or connection error."""
    backoff_base_seconds: Annotated[
        Seconds, SCRAPE, MAP, SERVE, ADJUSTABLE, Api(server_value_is="least", most=60)
    ] = 1
    """The pause before the first retry. It doubles each time."""
    backoff_max_seconds: Annotated[
        Seconds, SCRAPE, MAP, SERVE, ADJUSTABLE, Api(server_value_is="least", most=60)
    ] = 60
    """The longest pause between retries."""
    common_delay_seconds: Annotated[Seconds | None, Added(before=None)] = None
    """The part of the delay that other keys' crawls of a domain must keep too. By default it is all of it."""
    common_concurrency: Annotated[Count | None, Added(before=None)] = None
    """With `common_delay_seconds`, the most requests at once to one domain from all keys together."""
    common_backoff_seconds: Annotated[Seconds | None, Added(before=None)] = None
    """The first pause for all crawls of an overloaded domain. By default it is the first retry's."""
    max_body_bytes: Annotated[
        int, Field(ge=1, le=200 * MIB), SCRAPE, MAP, SERVE, ADJUSTABLE, Api(server_value_is="most")
    ] = 20 * MIB
    """The largest body kept, after decompression."""

    @property
    def domain_delay_seconds(self) -> float:
        """The delay that binds every crawl of a domain."""
        if self.common_delay_seconds is None:
            return self.min_delay_seconds
        return min(self.common_delay_seconds, self.min_delay_seconds)

    @property
    def domain_backoff_seconds(self) -> float:
        """The first pause of every crawl of a domain that says it is overloaded."""
        if self.common_backoff_seconds is None:
            return self.backoff_base_seconds
        return self.common_backoff_seconds
