"""What is stored of each page."""

import re
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from crawler.model.formats import FORMATS, Format
from crawler.model.options.group import Heading, OptionGroup
from crawler.model.options.tags import SCRAPE, SHAPES_CONTENT, Added, Api, Pairs

if TYPE_CHECKING:
    FormatName = str
else:
    FormatName = Literal[tuple(FORMATS)]


def check_selector(selector: str) -> str:
    import turbohtml

    try:
        turbohtml.parse("").select(selector)
    except ValueError:
        raise ValueError(f"{selector!r} is not a CSS selector") from None
    return selector


class FieldRule(NamedTuple):
    name: str
    selector: str
    attribute: str | None


# An @ inside a selector is escaped, or else a bracket or a quote closes after it.
_ATTRIBUTE = re.compile(r"(?<!\\)@([\w:.-]+)$")
_THE_ROW = ":scope"


def parse_field(field: str) -> FieldRule:
    """Split NAME=CSS@ATTRIBUTE. With no CSS it means the row itself, and `> a` is a child of the row."""
    name, equals, selector = (part.strip() for part in field.partition("="))
    if not name or not equals or "[" in name:
        raise ValueError(f"write {field!r} as NAME=CSS or NAME=CSS@ATTRIBUTE")
    attribute = None
    if match := _ATTRIBUTE.search(selector):
        selector, attribute = selector[: match.start()].strip(), match[1]
    if not selector or selector.startswith(">"):
        selector = f"{_THE_ROW} {selector}".strip()
    return FieldRule(name, selector, attribute)


def _check_fields(fields: tuple[str, ...]) -> tuple[str, ...]:
    names = set()
    for rule in map(parse_field, fields):
        check_selector(rule.selector)
        if rule.name in names:
            raise ValueError(f"two fields are named {rule.name!r}")
        names.add(rule.name)
    return fields


def _sorted_once_each(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(set(names)))


Selector = Annotated[str, AfterValidator(check_selector)]
Fields = Annotated[tuple[str, ...], AfterValidator(_check_fields), Pairs("=")]
FormatNames = Annotated[tuple[FormatName, ...], AfterValidator(_sorted_once_each)]


class ContentOptions(OptionGroup):
    heading = Heading.CONTENT

    formats: Annotated[FormatNames, SCRAPE, SHAPES_CONTENT, Api()] = ("html",)
    """What to store for each page. Naming any replaces the default."""
    include_tags: Annotated[tuple[Selector, ...], SCRAPE, SHAPES_CONTENT, Api()] = ()
    """CSS selectors: the text formats see only these elements."""
    exclude_tags: Annotated[tuple[Selector, ...], SCRAPE, SHAPES_CONTENT, Api()] = ()
    """CSS selectors: the text formats do not see these elements."""
    fields: Annotated[Fields, SCRAPE, Api(), Added(before=[])] = ()
    """NAME=CSS or NAME=CSS@ATTRIBUTE: store the first match's text or attribute, under fields."""
    rows: Annotated[Selector | None, SCRAPE, Api(), Added(before=None)] = None
    """A CSS selector: the fields are taken from each match, and stored as a list."""
    chunk_size: Annotated[int, Field(ge=100), SCRAPE, Api(), Added(before=2000)] = 2000
    """The most characters in a chunk."""
    no_store: Annotated[bool, SHAPES_CONTENT, Api()] = False
    """Keep the link graph and the page inventory, and no content."""

    @model_validator(mode="after")
    def _check_formats_have_their_options(self) -> Self:
        for name in self.formats:
            needed = FORMATS[name].turned_on_by
            if needed and not getattr(self, needed):
                raise ValueError(f"`formats` {name} needs `{needed}`")
        return self

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if self.rows and not self.fields:
            raise ValueError("`rows` needs `fields`, to say what to take from each row")
        for rule in map(parse_field, self.fields):
            if rule.selector.startswith(_THE_ROW) and not self.rows:
                raise ValueError(f"`fields`: {rule.name!r} needs a selector of its own, or `rows`")
        return self

    def wanted_formats(self) -> list[Format]:
        """The formats of each page: those named, and those that an option of theirs turns on."""
        if self.no_store:
            return []
        return [
            each
            for each in FORMATS.values()
            if each.name in self.formats or (each.turned_on_by and getattr(self, each.turned_on_by))
        ]
