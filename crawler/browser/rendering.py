"""What goes into a render and what comes out. Plain values, so that they can travel in an arq job."""

from base64 import b64encode
from dataclasses import dataclass, field
from typing import Any

TOO_LARGE = "the rendered page is over `max_body_bytes`"
STILL_GROWING = (
    "kept loading more until a limit was reached: "
    "raise `max_scrolls`, or else `timeout_seconds` or `max_body_bytes`"
)
"""What users are told after the name of a page that `is_still_growing`."""
START_SECONDS = 30
"""For Chromium to start, and again for a tab to open."""
GRACE_SECONDS = 5
OVERHEAD_SECONDS = 2 * START_SECONDS + 3 * GRACE_SECONDS
"""The most that a render takes beyond its job's `timeout_seconds` and fixed waits."""


class PageFault(Exception):
    """The page cannot be rendered as asked, and another try would end the same way."""


@dataclass(slots=True, kw_only=True)
class RenderJob:
    """A document that has already been fetched, and the terms on which its scripts may fetch more."""

    crawl_id: str
    """Only the pages of one crawl share a tab or a cached script."""
    url: str
    status: int
    headers: list[tuple[str, str]] = field(repr=False)
    """The response's headers, Set-Cookie included. The page has no cookies but these."""
    html: str = field(repr=False)
    user_agent: str
    secret_headers: dict[str, str] = field(repr=False)
    """The operator's headers and Cookie. They go to the origin of `url` alone."""
    private_host: str | None
    """The one host that may have a private address."""
    allow_private: bool
    proxy: str | None = field(repr=False)
    wait_seconds: float
    timeout_seconds: float
    max_bytes: int
    """For each subrequest, for the rendered HTML and for a screenshot."""
    concurrency: int
    """Most requests to one domain at once, over the whole cluster."""
    pause_seconds: float = 1
    """How long a domain is left alone after a 429 that names no time."""
    wait_for: str | None = None
    click: str | None = None
    max_scrolls: int = 0
    actions: list[dict[str, Any]] = field(default_factory=list, repr=False)
    """As model/actions.py describes them."""
    screenshot: bool = False

    @property
    def longest_seconds(self) -> float:
        """After this long the page is given up, since it has not even let itself be read."""
        waits = self.wait_seconds + sum(action.get("milliseconds", 0) for action in self.actions) / 1000
        return self.timeout_seconds + waits + GRACE_SECONDS

    @property
    def needs_pictures(self) -> bool:
        return self.screenshot or any(action["type"] == "screenshot" for action in self.actions)


@dataclass(slots=True, kw_only=True)
class Rendered:
    html: str = ""
    screenshot: bytes | None = field(default=None, repr=False)
    action_results: dict[str, list[Any]] = field(default_factory=dict, repr=False)
    is_placeholder: bool = False
    """It still shows nothing, or only that it is loading."""
    is_still_growing: bool = False
    """A limit ended the scrolling or the clicking while it still brought more."""
    failed_request: str | None = None
    """Says which of the page's requests failed for a cause that may pass, if the page seems to lack it."""
    was_throttled: bool = False
    """The page's own domain asked for a pause, so a request went without its answer.

    Only older releases read this, and they may share a cluster or a folder with this one.
    """
    navigated_to: str | None = None
    """Where the page tried to go. Nothing has been requested from there."""
    actions_done: int = 0
    """How many of the job's actions came before it went."""
    cookies: dict[str, str] = field(default_factory=dict, repr=False)
    """Those that the browser would have sent to `navigated_to`."""
    error: str | None = None
    error_is_final: bool = False


def png_data_url(png: bytes) -> str:
    return "data:image/png;base64," + b64encode(png).decode()
