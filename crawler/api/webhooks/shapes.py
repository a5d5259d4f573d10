"""A webhook as a caller asks for it, and how far it has been told."""

from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from crawler.model.options.requests import Headers
from crawler.urls.seeds import parse_seed

Event = Literal["started", "page", "completed", "failed"]
_METADATA_BYTES = 16 * 1024


class Webhook(BaseModel):
    """A URL alone will do in its place."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    url: str
    headers: Annotated[Headers, Field(max_length=100)] = ()
    """Sent with each call. An object will do."""
    metadata: dict[str, Any] = {}
    """Repeated in each call."""
    events: Annotated[list[Event], Field(max_length=100)] = []
    """Without any, all of them."""

    @model_validator(mode="before")
    @classmethod
    def _as_callers_write_it(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"url": given}
        if not isinstance(given, dict):
            return given
        if len(orjson.dumps(given)) > _METADATA_BYTES:
            raise ValueError(f"it is over {_METADATA_BYTES // 1024} KiB: send less metadata")
        given = {name: value for name, value in given.items() if value is not None}
        if isinstance(given.get("headers"), dict):
            given["headers"] = [f"{name}: {value}" for name, value in given["headers"].items()]
        return given

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        return parse_seed(url)

    def wants(self, event: Event) -> bool:
        return not self.events or event in self.events


class Progress(BaseModel):
    run_id: str = ""
    """The id in Redis of the crawl that was told as started. A refresh has another."""
    cursor: str | None = None
    """After the last page that was told."""
    ending: str = ""
    """The last end that was told. A crawl that goes on ends again."""
    failures: int = 0
    """In a row."""
