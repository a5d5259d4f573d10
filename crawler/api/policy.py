"""What the operator lets callers do. Every crawl, scrape and map gets its options from here."""

from dataclasses import dataclass, field
from typing import Any

from pydantic.alias_generators import to_camel

from crawler.api.errors import ApiError
from crawler.api.webhooks.shapes import Webhook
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
    is_batch: bool = False
    webhook: Webhook | None = None

    @property
    def warning(self) -> str | None:
        return "; ".join(self.warnings) or None


@dataclass(frozen=True, slots=True)
class Policy:
    options: Options = field(default_factory=Options)
    allow_ignore_robots: bool = False
    max_wait_seconds: float = 60
    """The longest that a scrape or a map may take."""

    def config(self, order: Order, *, has_key: bool = False) -> Config:
        """The order over the server's options. What is out of bounds is brought in, with a warning."""
        own = self.options.model_dump(include=tagged(SERVE))
        if has_key:  # a key may slow itself down, but not the others
            own["common_delay_seconds"] = self.options.min_delay_seconds
            own["common_concurrency"] = self.options.max_concurrent_per_domain
            own["common_backoff_seconds"] = self.options.backoff_base_seconds
        return _without_user_agent(Config.parse(own | self._allowed(order) | {"seeds": order.urls}), order)

    def changes(self, order: Order) -> Config:
        """Only the options that the order names, for a crawl that has started."""
        return _without_user_agent(Config.parse(self._allowed(order)), order)

    def _allowed(self, order: Order) -> dict[str, Any]:
        asked = {name: order.options[name] for name in CALLER_OPTIONS if name in order.options}
        if asked.get("ignore_robots") and not self.allow_ignore_robots:
            message = "this server always obeys robots.txt: leave ignoreRobots out, or ask its operator"
            raise ApiError(403, "forbidden", message)
        for name, value in asked.items():
            if (allowed := self._bounded(name, value)) != value:
                asked[name] = allowed
                order.warnings.append(f"{to_camel(name)} was set to {allowed:.10g}, this server's limit")
        return asked

    def _bounded(self, name: str, value: Any) -> Any:
        """The value brought within the option's bounds. The server's own value has the last word."""
        bounds, own = CALLER_OPTIONS[name], getattr(self.options, name)
        if bounds.most is not None:
            value = min(value, bounds.most)
        if bounds.least is not None:
            value = max(value, bounds.least)
        if bounds.server_value_is == "least":
            value = max(value, own)
        if bounds.server_value_is == "most" and own is not None:
            value = min(value, own)
        return value


def _without_user_agent(config: Config, order: Order) -> Config:
    kept = tuple(header for header in config.headers if not header.lower().startswith("user-agent:"))
    if kept == config.headers:
        return config
    order.warnings.append("the User-Agent header is the server's own, and yours was ignored")
    return config.model_copy(update={"headers": kept})


def caller_options(options: Options) -> dict[str, Any]:
    """Those of a crawl's options that a caller could have set, less the secret and the unset ones."""
    values = options.public()
    return {name: values[name] for name in CALLER_OPTIONS if values.get(name) is not None}
