"""All the groups of options as one model, and how it is read, stored and changed."""

from collections.abc import Mapping
from typing import Any, Self

import orjson
from pydantic import ValidationError

from crawler.errors import ReleaseTooOld, UsageError
from crawler.model.formats import FORMATS
from crawler.model.options.browser import BrowserOptions
from crawler.model.options.content import ContentOptions
from crawler.model.options.extraction import ExtractionOptions
from crawler.model.options.pace import PaceOptions
from crawler.model.options.requests import RequestOptions
from crawler.model.options.scope import ScopeOptions
from crawler.model.options.sink import SinkOptions
from crawler.model.options.tags import ADJUSTABLE, SECRET, SHAPES_CONTENT, Added, Tag
from crawler.version import __version__


# Under one heading of the help, a group that is named later here comes first.
class Options(
    SinkOptions,
    RequestOptions,
    PaceOptions,
    BrowserOptions,
    ExtractionOptions,
    ContentOptions,
    ScopeOptions,
):
    """What to crawl and how. Stored with the crawl, so workers need no settings of their own."""

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate, or raise a one-line UsageError that names the option."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise UsageError(describe(error)) from None

    def stored(self) -> dict[str, Any]:
        """The crawl options as Redis holds them, secrets included.

        An added option is left out while it asks for nothing new, so that older workers can serve the crawl.
        """
        values = self.model_dump(mode="json", include=set(Options.model_fields))
        for name, before in _values_before().items():
            if values[name] == before:
                del values[name]
        return values

    @staticmethod
    def from_stored(stored: str | bytes | Mapping[str, Any]) -> "Options":
        """The options of a crawl in Redis or in a checkpoint, under the rules that it started with."""
        values = dict(stored) if isinstance(stored, Mapping) else orjson.loads(stored)
        try:
            return Options.model_validate(_values_before() | values)
        except ValidationError as error:
            raise ReleaseTooOld(
                f"Tiptoe {__version__} is too old for this crawl, which uses {_unknown(error)}: upgrade it"
            ) from None

    def named(self) -> dict[str, Any]:
        """The crawl options that were given rather than left at their defaults."""
        return self.model_dump(mode="json", include=set(Options.model_fields), exclude_unset=True)

    def public(self) -> dict[str, Any]:
        """Every crawl option that may be shown."""
        return self.model_dump(mode="json", include=set(Options.model_fields) - tagged(SECRET))

    def reads_documents(self) -> bool:
        """Whether links to documents are followed. By default they are with a text format."""
        if self.documents is not None:
            return self.documents
        return bool(self.extract_model) or any(each.is_made_of_text for each in self.wanted_formats())

    def shaping_content(self) -> dict[str, Any]:
        """The options that decide what is made of a page."""
        shaping = tagged(SHAPES_CONTENT).union(*(each.options for each in FORMATS.values()))
        return self.model_dump(mode="json", include=shaping)

    def shapes_content_like(self, other: "Options") -> bool:
        """Whether a record made under `other` can stand in for one made under these options."""
        return self.shaping_content() == other.shaping_content()

    def changed_by(self, later: "Options") -> "Options":
        """These options with those that a later call names, if earlier results stay consistent."""
        current, named = self.model_dump(mode="json"), later.named()
        for name, value in named.items():
            if value != current[name] and name not in tagged(ADJUSTABLE):
                raise UsageError(
                    f"`{name}` cannot change once a crawl has started (it is {current[name]!r}): "
                    "leave it out, or start a new crawl"
                )
        return Options.parse(current | named)


def tagged(tag: Tag) -> set[str]:
    """The names of the crawl options that carry `tag`."""
    return set(Options.tagged(tag))


def _values_before() -> dict[str, Any]:
    return {name: added.before for name, added in Options.tags_of(Added).items()}


def _unknown(error: ValidationError) -> str:
    """What it is in stored options that this release does not know."""
    problem = error.errors()[0]
    if not problem["loc"]:
        return f"options that it cannot combine ({describe(error)})"
    name = problem["loc"][0]
    if problem["type"] == "extra_forbidden":
        return f"the option {name!r}"
    if name in tagged(SECRET):
        return f"a new kind of value for `{name}`"
    return f"the value {problem['input']!r:.100} for `{name}`"


def describe(error: ValidationError) -> str:
    """The first problem as one line. It never quotes the value, which may be a secret."""
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "there is no such option"
    if not problem["loc"] or isinstance(problem.get("ctx", {}).get("error"), UsageError):
        return message
    return f"`{problem['loc'][0]}`: {message}"
