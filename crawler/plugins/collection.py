"""The plug-ins of one crawl, sorted by kind."""

import copy
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, runtime_checkable

from crawler.errors import UsageError
from crawler.model.options import Options
from crawler.plugins import protocols
from crawler.plugins.importing import import_plugin
from crawler.urls.scope import LinkRules

if TYPE_CHECKING:
    import httpx


@runtime_checkable
class Transport(Protocol):
    """An httpx.AsyncBaseTransport, recognised without importing httpx."""

    async def handle_async_request(self, request: Any) -> Any: ...


class PluginKind(NamedTuple):
    protocol: type
    field: str
    """Where `Plugins` keeps it."""
    stacks: bool
    """Several of this kind all apply, in order. Otherwise a second one is refused."""
    runs_in_sink: bool = False


KINDS = {
    "frontier": PluginKind(protocols.Frontier, "frontiers", stacks=True),
    "link_filter": PluginKind(protocols.LinkFilter, "link_filters", stacks=True),
    "content_filter": PluginKind(protocols.ContentFilter, "content_filters", stacks=True),
    "enricher": PluginKind(protocols.Enricher, "enrichers", stacks=True),
    "cache": PluginKind(protocols.Cache, "caches", stacks=True),
    "rate_limiter": PluginKind(protocols.RateLimiter, "rate_limiter", stacks=False),
    "strategy": PluginKind(protocols.Strategy, "strategy", stacks=False),
    "store": PluginKind(protocols.Store, "store", stacks=False, runs_in_sink=True),
    "emitter": PluginKind(protocols.EventEmitter, "emitters", stacks=True, runs_in_sink=True),
    "transport": PluginKind(Transport, "transport", stacks=False),
}
"""Each kind, under its keyword in `Engine` and `crawl`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Plugins:
    """A kind that is absent leaves the built-in behaviour, which may depend on the crawl's options."""

    frontiers: tuple[Callable[[protocols.Frontier], protocols.Frontier], ...] = ()
    link_filters: tuple[protocols.LinkFilter, ...] = ()
    content_filters: tuple[protocols.ContentFilter, ...] = ()
    enrichers: tuple[protocols.Enricher, ...] = ()
    caches: tuple[protocols.Cache, ...] = ()
    rate_limiter: protocols.RateLimiter | None = None
    strategy: protocols.Strategy | None = None
    store: protocols.Store | None = None
    emitters: tuple[protocols.EventEmitter, ...] = ()
    transport: "httpx.AsyncBaseTransport | None" = None

    names: tuple[str, ...] = ()
    """The `module:name`s that were loaded. They are stored with the crawl, for any worker to load."""
    objects: tuple[tuple[str, Any], ...] = ()
    """The plug-ins that were given as objects, each with its keyword. No other process can have them."""

    @property
    def worker_objects(self) -> list[str]:
        """The keywords of the objects that a worker needs."""
        return [keyword for keyword, _ in self.objects if not KINDS[keyword].runs_in_sink]

    @classmethod
    def load(cls, names: Sequence[str], objects: Mapping[str, Any] | None = None) -> Self:
        """Import each `module:name`, then add `objects`: under each keyword, one plug-in or a list."""
        plugins = cls(names=tuple(names))
        for name in names:
            plugin = import_plugin(name)
            for keyword in _kinds_of(plugin, name):
                plugins = plugins._with(keyword, plugin)
        for keyword, given in (objects or {}).items():
            for plugin in given if isinstance(given, list | tuple) else [given]:
                if plugin is not None:
                    plugins = plugins.with_object(keyword, plugin)
        return plugins

    def with_object(self, keyword: str, plugin: Any) -> Self:
        _check_object(keyword, plugin)
        return dataclasses.replace(self._with(keyword, plugin), objects=(*self.objects, (keyword, plugin)))

    def with_names(self, names: Sequence[str]) -> "Plugins":
        """The same objects, with other named plug-ins."""
        plugins = Plugins.load(names)
        for keyword, plugin in self.objects:
            plugins = plugins.with_object(keyword, plugin)
        return plugins

    def _with(self, keyword: str, plugin: Any) -> Self:
        kind = KINDS[keyword]
        present = getattr(self, kind.field)
        if keyword == "frontier" and hasattr(plugin, "exchange"):
            raise UsageError(
                f"{plugin.__name__} has an exchange method, which is never called: "
                "a Frontier plug-in sees each lease's reports in commit(lease, reports)"
            )
        if not kind.stacks and present is not None:
            raise UsageError(
                f"{type(present).__name__} and {type(plugin).__name__} are both a "
                f"{kind.protocol.__name__}, and a crawl can have only one: leave one out"
            )
        change: dict[str, Any] = {kind.field: (*present, plugin) if kind.stacks else plugin}
        return dataclasses.replace(self, **change)

    def for_crawl(self, names: Sequence[str]) -> "Plugins":
        """The plug-ins that a crawl names. This process's own serve for each kind that it leaves out."""
        if not names or tuple(names) == self.names:
            return self
        named = Plugins.load(names)
        missing = [kind.field for kind in KINDS.values() if getattr(named, kind.field) in (None, ())]
        return dataclasses.replace(named, **{field: getattr(self, field) for field in missing})

    def check_against(self, options: Options) -> None:
        """Refuse an option that one of these plug-ins would ignore."""
        if self.transport is not None and options.proxy:
            raise UsageError(
                "`proxy` cannot apply to a transport of your own: give the transport the proxy instead"
            )

    def link_rules(self, options: Options) -> LinkRules:
        """The options' rules for links, with the LinkFilters."""
        return LinkRules(options, [each.accept_link for each in self.link_filters])

    def wrap(self, frontier: protocols.Frontier) -> protocols.Frontier:
        """`frontier` inside the Frontier plug-ins. The first of them sees each call first."""
        for wrapper in reversed(self.frontiers):
            frontier = wrapper(frontier)
        return frontier

    def store_for_one_crawl(self) -> protocols.Store | None:
        """A sink that serves many crawls gives each a shallow copy of the plug-in."""
        return copy.copy(self.store)


def _kinds_of(plugin: Any, name: str) -> list[str]:
    """The keyword of every protocol that a named plug-in implements."""
    if isinstance(plugin, type):
        return ["frontier"]
    keywords = [keyword for keyword, kind in KINDS.items() if isinstance(plugin, kind.protocol)]
    if not keywords:
        raise UsageError(f"the plug-in {name} has the methods of none of the plug-in protocols")
    if len(keywords) > 1 and "transport" in keywords:  # a Cache may be the transport that it returns
        keywords.remove("transport")
    return keywords


def _check_object(keyword: str, plugin: Any) -> None:
    protocol = KINDS[keyword].protocol
    if keyword == "frontier":
        if not callable(plugin):
            raise UsageError("frontier must be a class, or a function, that takes the frontier to wrap")
    elif isinstance(plugin, type) or not isinstance(plugin, protocol):
        if keyword == "transport":
            raise UsageError("transport must be an httpx.AsyncBaseTransport")
        raise UsageError(f"{keyword} must be an object with the methods of crawler.{protocol.__name__}")
