"""What the operator lets callers do. Every crawl, scrape and map gets its options from here."""

from dataclasses import dataclass, field
from typing import Any

from pydantic.alias_generators import to_camel

from crawler.api.errors import ApiError
from crawler.config import Config
from crawler.model.options import OPERATOR, Options, tagged

CALLER_OPTIONS = tuple(name for name in Options.model_fields if name not in tagged(OPERATOR))
_AT_LEAST = ("min_delay_seconds", "jitter", "backoff_base_seconds", "backoff_max_seconds")
_AT_MOST = ("max_concurrent_per_domain", "max_retries", "max_body_bytes")
SERVER_OPTIONS = (*_AT_LEAST, *_AT_MOST, "user_agents", "contact", "proxy", "allow_private_addresses")
"""The flags of `serve` and `mcp` that apply to every crawl."""
# A domain's token and slots are shared by all crawls, so a very slow caller would stall the others.
_CEILINGS = {"min_delay_seconds": 60, "jitter": 1, "timeout_seconds": 120}
# A request that is dropped at once frees its slot while the site is still working on it.
_LEAST_TIMEOUT_SECONDS = 1


@dataclass(slots=True)
class Order:
    """A caller's request, whichever dialect it came in."""

    urls: list[str]
    options: dict[str, Any]
    """Some of CALLER_OPTIONS."""
    shown: list[str] = field(default_factory=list)
    """The formats under the names that the caller used."""
    wait_seconds: float | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def warning(self) -> str | None:
        return "; ".join(self.warnings) or None


@dataclass(frozen=True, slots=True)
class Policy:
    options: Options = field(default_factory=Options)
    allow_ignore_robots: bool = False
    max_wait_seconds: float = 60
    """The longest that a scrape or a map may take."""

    def config(self, order: Order) -> Config:
        """The order over the server's options. What is out of bounds is brought in, with a warning."""
        asked = {name: order.options[name] for name in CALLER_OPTIONS if name in order.options}
        if asked.get("ignore_robots") and not self.allow_ignore_robots:
            raise ApiError(403, "forbidden", "this server obeys robots.txt: it lacks --allow-ignore-robots")
        for name, value in asked.items():
            if (allowed := self._bounded(name, value)) != value:
                asked[name] = allowed
                order.warnings.append(f"{to_camel(name)} was set to {allowed:.10g}, this server's limit")
        config = Config.parse(
            self.options.model_dump(include=set(SERVER_OPTIONS)) | asked | {"seeds": order.urls}
        )
        kept = tuple(header for header in config.headers if not header.lower().startswith("user-agent:"))
        if kept != config.headers:
            order.warnings.append("the User-Agent header is the server's own, and yours was ignored")
        return config.model_copy(update={"headers": kept})

    def _bounded(self, name: str, value: Any) -> Any:
        if name in _CEILINGS:
            value = min(value, _CEILINGS[name])
        if name in _AT_LEAST:
            return max(value, getattr(self.options, name))
        if name in _AT_MOST:
            return min(value, getattr(self.options, name))
        return max(value, _LEAST_TIMEOUT_SECONDS) if name == "timeout_seconds" else value
