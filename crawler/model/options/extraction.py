"""The data that a language model extracts from each page."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from crawler.model.options.group import Heading, OptionGroup
from crawler.model.options.tags import ADJUSTABLE, SCRAPE, SHAPES_CONTENT, Added


class ExtractionOptions(OptionGroup):
    heading = Heading.EXTRACTION

    extract_schema: Annotated[dict[str, Any] | None, SCRAPE, SHAPES_CONTENT] = None
    """A JSON Schema for the data that a model extracts from each page."""
    extract_prompt: Annotated[str | None, SCRAPE, SHAPES_CONTENT] = None
    """What the model is told to extract."""
    extract_model: Annotated[str | None, SCRAPE, SHAPES_CONTENT] = None
    """The model to ask, at the worker's OPENAI_BASE_URL."""
    extract_concurrency: Annotated[int, Field(ge=1, le=1024), SCRAPE, ADJUSTABLE, Added(before=16)] = 16
    """Model requests at once from a worker."""
    keep_unextracted: Annotated[bool, ADJUSTABLE, Added(before=True)] = False
    """Store a page that the model did not answer for, rather than discard it for a retry."""

    @model_validator(mode="after")
    def _check_extraction(self) -> Self:
        has_task = self.extract_schema is not None or self.extract_prompt
        if has_task and not self.extract_model:
            raise ValueError("`extract_schema` and `extract_prompt` need `extract_model`")
        if self.extract_model and not has_task:
            raise ValueError("`extract_model` needs `extract_schema` or `extract_prompt`")
        return self
