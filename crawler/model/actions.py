"""Actions: steps that the browser takes on a page before it is read. They have Firecrawl's shapes."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

KEY_CODES = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "Space": 32, "PageUp": 33, "PageDown": 34, "End": 35,
    "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Delete": 46,
}  # fmt: skip
"""The keys that `press` knows by name."""


class _Action(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Wait(_Action):
    type: Literal["wait"]
    milliseconds: Annotated[int, Field(ge=0)] = 0
    selector: str | None = None


class _Click(_Action):
    type: Literal["click"]
    selector: Annotated[str, Field(min_length=1)]
    all: bool = False


class _Write(_Action):
    type: Literal["write"]
    text: str


class _Press(_Action):
    type: Literal["press"]
    key: str

    @model_validator(mode="after")
    def _check_key(self) -> Self:
        self.key = next((name for name in KEY_CODES if name.lower() == self.key.lower()), self.key)
        if len(self.key) != 1 and self.key not in KEY_CODES:
            raise ValueError(f"the key must be one character, or one of {', '.join(KEY_CODES)}")
        return self


class _Scroll(_Action):
    type: Literal["scroll"]
    direction: Literal["up", "down"] = "down"
    selector: str | None = None


class _Screenshot(_Action):
    type: Literal["screenshot"]
    fullPage: bool = False


class _Scrape(_Action):
    type: Literal["scrape"]


class _ExecuteJavascript(_Action):
    type: Literal["executeJavascript"]
    script: str


_ACTION: TypeAdapter[_Action] = TypeAdapter(
    Annotated[
        _Wait | _Click | _Write | _Press | _Scroll | _Screenshot | _Scrape | _ExecuteJavascript,
        Field(discriminator="type"),
    ]
)


def complete_action(text: str) -> str:
    """An action's JSON with its defaults filled in, or ValueError."""
    try:
        return _ACTION.validate_json(text).model_dump_json()
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"{part}: " for part in problem["loc"])
        raise ValueError(place + problem["msg"].removeprefix("Value error, ")) from None
