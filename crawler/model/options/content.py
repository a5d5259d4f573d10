"""What is stored of each page."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from crawler.model.formats import FORMATS, Format
from crawler.model.options.group import Heading, OptionGroup
from crawler.model.options.tags import SCRAPE, SHAPES_CONTENT, Api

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


def _sorted_once_each(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(set(names)))


Selector = Annotated[str, AfterValidator(check_selector)]
FormatNames = Annotated[tuple[FormatName, ...], AfterValidator(_sorted_once_each)]


class ContentOptions(OptionGroup):
    heading = Heading.CONTENT

    formats: Annotated[FormatNames, SCRAPE, SHAPES_CONTENT, Api()] = ("html",)
    """What to store for each page. Naming any replaces the default."""
    include_tags: Annotated[tuple[Selector, ...], SCRAPE, SHAPES_CONTENT, Api()] = ()
    """CSS selectors: the text formats see only these elements."""
    exclude_tags: Annotated[tuple[Selector, ...], SCRAPE, SHAPES_CONTENT, Api()] = ()
    """CSS selectors: the text formats do not see these elements."""
    no_store: Annotated[bool, SHAPES_CONTENT, Api()] = False
    """Keep the link graph and the page inventory, and no content."""

    @model_validator(mode="after")
    def _check_formats_have_their_options(self) -> Self:
        for name in self.formats:
            needed = FORMATS[name].turned_on_by
            if needed and not getattr(self, needed):
                raise ValueError(f"`formats` {name} needs `{needed}`")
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
