"""What the page path tells the transports about a request, beyond its URL and headers."""

from collections.abc import Callable
from dataclasses import dataclass

EXTENSION = "crawler.context"


@dataclass(slots=True)
class RequestContext:
    """Travels in `request.extensions[EXTENSION]`. A wrapping transport must pass it on."""

    url: str
    """The URL byte for byte; httpx's own URL type re-quotes some characters."""
    allow_private: bool
    proxy: str | None
    on_send: Callable[[], None]
    """Called just before the request leaves. It raises if the request must not be sent."""
    on_address: Callable[[str], None] | None = None
    """Given the host's IP address first, unless a proxy resolves it. It may raise, as `on_send` may."""
    keeps_cookies: bool = False
    """The crawl needs the cookies that the response sets, so a cache must not stand in for such a one."""
    waiting_for: str | None = None
    """Set by the transport while it waits for a service on our own side, so that a time-out can name it."""
    waits_for_site: bool = False
    """What `waiting_for` names has turned out to be the site's, and not ours."""
