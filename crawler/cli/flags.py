"""Turns fields of the configuration into a command's flags, so that each is declared once."""

import inspect
import types
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from cyclopts import Group, Parameter

from crawler.config import Config, flag, read_config
from crawler.model.options import Options
from crawler.model.options.group import Heading

F = TypeVar("F", bound=Callable[..., Any])
CRAWL_OPTIONS = tuple(Options.model_fields)

_GROUPS = {heading: Group(heading.value, sort_key=place) for place, heading in enumerate(Heading)}


def _plain(kind: Any) -> Any:
    """The type that the flag's text is converted to. The model checks the rest."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Annotated, Union, types.UnionType):
        return _plain(arguments[0])
    if origin is tuple:
        return types.GenericAlias(list, _plain(arguments[0]))
    if origin is dict:
        return Path  # of a JSON file
    return kind


def _help(name: str) -> str:
    field = Config.model_fields[name]
    text, default = field.description or "", field.default
    if Config.is_repeatable(name):
        text += " Repeatable."
        default = ", ".join(default) or None
    if not field.default_factory and default:
        text += f" [default: {default}]"
    return text


def _parameter(name: str) -> inspect.Parameter:
    field, group = Config.model_fields[name], _GROUPS[Config.heading_of(name)]
    names = [flag(name), "-o"] if name == "output_dir" else [flag(name)]
    can_be_turned_off = _plain(field.annotation) is bool and field.default is not False
    about = Parameter(
        name=names,
        negative=flag(name).replace("--", "--no-") if can_be_turned_off else (),
        help=_help(name),
        group=group,
        allow_leading_hyphen=name == "seeds_file",
    )
    annotation = Annotated[_plain(field.annotation) | None, about]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def with_flags(*names: str, config_file: bool = False) -> Callable[[F], F]:
    """Give a command that takes `**given` these fields as flags. It receives only those that were typed."""

    def decorate(command: F) -> F:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        parameters = [*own, *map(_parameter, names)]
        if config_file:
            about = Parameter(help="A TOML file of these options. Flags win.", group=_GROUPS[Heading.RUN])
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
