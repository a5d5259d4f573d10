"""What goes into a render and what comes out. Plain values, so that they can travel in an arq job."""

from dataclasses import dataclass, field

TOO_LARGE = "the rendered page is over `max_body_bytes`"


@dataclass(slots=True, kw_only=True)
class RenderJob:
    """A document that has already been fetched, and the terms on which its scripts may fetch more."""

    url: str
    status: int
    headers: list[tuple[str, str]] = field(repr=False)
    """The response's headers, Set-Cookie included."""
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
    """For each subrequest, and for the rendered HTML."""
    concurrency: int
    """Most subrequests to one domain at once."""


@dataclass(slots=True, kw_only=True)
class Rendered:
    html: str = ""
    navigated_to: str | None = None
    """Where the page tried to go. Nothing has been requested from there."""
    cookies: dict[str, str] = field(default_factory=dict, repr=False)
    """Those that the browser would have sent to `navigated_to`."""
    error: str | None = None
