"""What the groups of options have in common."""

import enum
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, TypeVar, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from crawler.model.options.tags import Pairs, Tag

Count = Annotated[int, Field(ge=1, le=10**15)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]
T = TypeVar("T")


class Heading(enum.Enum):
    """The headings of a command's help, in order."""

    RUN = "Run"
    SCOPE = "What to crawl"
    CONTENT = "What to store"
    EXTRACTION = "Extraction by a model"
    BROWSER = "Browser"
    PACE = "Pace and retries"
    REQUESTS = "Requests"


class OptionGroup(BaseModel):
    """Some options that belong together. The docstring under each is its help.

    The groups become one class, so no two of them may have a validator method of the same name.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
        defer_build=True,
    )
    heading: ClassVar[Heading]

    @field_validator("*", mode="before")
    @classmethod
    def _accept_one_or_a_mapping(cls, value: Any, info: ValidationInfo) -> Any:
        name = info.field_name or ""
        if isinstance(value, Mapping) and (pairs := cls.tag_of(name, Pairs)):
            return _joined(value, pairs.joiner)
        return [value] if isinstance(value, str) and cls.is_repeatable(name) else value

    @classmethod
    def is_repeatable(cls, name: str) -> bool:
        """Such an option has a plural name, and a singular flag."""
        return get_origin(cls.model_fields[name].annotation) is tuple

    @classmethod
    def tagged(cls, tag: Tag) -> list[str]:
        """The names of the options that carry `tag`."""
        return [name for name, field in cls.model_fields.items() if tag in field.metadata]

    @classmethod
    def tag_of(cls, name: str, kind: type[T]) -> T | None:
        """An option's tag of this kind, such as Api."""
        return next((tag for tag in cls.model_fields[name].metadata if isinstance(tag, kind)), None)

    @classmethod
    def tags_of(cls, kind: type[T]) -> dict[str, T]:
        """Each option that has a tag of this kind, with that tag."""
        return {name: tag for name in cls.model_fields if (tag := cls.tag_of(name, kind))}

    @classmethod
    def heading_of(cls, name: str) -> Heading:
        """The heading of the group that declares an option."""
        groups = [base for base in reversed(cls.__mro__) if issubclass(base, OptionGroup)]
        return next(group.heading for group in groups if name in group.model_fields)


def _joined(pairs: Mapping[Any, Any], joiner: str) -> list[str]:
    separator = joiner.strip()
    for name, value in pairs.items():
        if separator in str(name):
            raise ValueError(f"a name cannot hold {separator!r}")
        if not isinstance(value, str | int | float):
            raise ValueError(f"the value of {name!r} must be text")
    return [f"{name}{joiner}{value}" for name, value in pairs.items()]
