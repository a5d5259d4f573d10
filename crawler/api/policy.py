"""What the operator lets callers do. Every crawl, scrape and map gets its options from here."""

from dataclasses import dataclass, field
from typing import Any

from pydantic.alias_generators import to_camel

from crawler.api.errors import ApiError
from crawler.config import Config
from crawler.model.options import Options, tagged
from crawler.model.options.tags import SERVE, Api

CALLER_OPTIONS = Options.tags_of(Api)
"""The options that a caller may set, each with its bounds."""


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
        config = Config.parse(self.options.model_dump(include=tagged(SERVE)) | asked | {"seeds": order.urls})
        kept = tuple(header for header in config.headers if not header.lower().startswith("user-agent:"))
        if kept != config.headers:
            order.warnings.append("the User-Agent header is the server's own, and yours was ignored")
        return config.model_copy(update={"headers": kept})

    def _bounded(self, name: str, value: Any) -> Any:
        """The value brought within the option's bounds. The server's own value has the last word."""
        bounds = CALLER_OPTIONS[name]
        if bounds.most is not None:
            value = min(value, bounds.most)
        if bounds.least is not None:
            value = max(value, bounds.least)
        if bounds.server_value_is == "least":
            value = max(value, getattr(self.options, name))
        if bounds.server_value_is == "most":
            value = min(value, getattr(self.options, name))
        return value
