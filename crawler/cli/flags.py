"""Turns fields of the configuration into a command's flags, so that each is declared once."""

import inspect
import types
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from cyclopts import Group, Parameter

from crawler.config import Config, read_config
from crawler.model.options import SINGULAR, Options, flag

F = TypeVar("F", bound=Callable[..., Any])
CRAWL_OPTIONS = tuple(Options.model_fields)

# Each heading in the help, and the first option under it.
_HEADINGS = {
    "max_pages": "What to crawl",
    "formats": "What to store",
    "max_concurrent_requests": "Pace and retries",
    "user_agents": "Requests",
}
_GROUPS = {title: Group(title, sort_key=place) for place, title in enumerate(("Run", *_HEADINGS.values()))}


def _group(name: str) -> Group:
    before = CRAWL_OPTIONS[: CRAWL_OPTIONS.index(name) + 1] if name in CRAWL_OPTIONS else ()
    return _GROUPS[next((_HEADINGS[each] for each in reversed(before) if each in _HEADINGS), "Run")]


def _plain(kind: Any) -> Any:
    """The type that the flag's text is converted to. The model checks the rest."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Annotated, Union, types.UnionType):
        return _plain(arguments[0])
    return types.GenericAlias(list, arguments[:1]) if origin is tuple else Path if origin is dict else kind


def _parameter(name: str) -> inspect.Parameter:
    field = Config.model_fields[name]
    text = f"{field.description}{' Repeatable.' * (name in SINGULAR)}"
    if not field.default_factory and field.default not in (None, (), False):
        text += f" [default: {field.default[0] if isinstance(field.default, tuple) else field.default}]"
    names = [flag(name), *["-o"] * (name == "output_dir")]
    about = Parameter(name=names, help=text, group=_group(name), allow_leading_hyphen=name == "seeds_file")
    annotation = Annotated[_plain(field.annotation) | None, about]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def with_flags(*names: str, config_file: bool = False) -> Callable[[F], F]:
    """Give a command that takes `**given` these fields as flags. It receives only those that were typed."""

    def decorate(command: F) -> F:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        parameters = [*own, *map(_parameter, names)]
        if config_file:
            about = Parameter(help="A TOML file of these options. Flags win.", group=_GROUPS["Run"])
            kind = Annotated[Path | None, about]
            parameters.append(
                inspect.Parameter("config", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            )
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


def configure(given: dict[str, Any], urls: tuple[str, ...] = (), **defaults: Any) -> Config:
    """The flags, over the --config file, over the command's own defaults."""
    given = dict(given)
    in_file = read_config(path) if (path := given.pop("config", None)) else {}
    if urls:
        given["seeds"] = [*urls, *given.get("seeds", ())]
    return Config.parse(defaults | in_file | given)
