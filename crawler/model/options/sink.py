"""How a crawl's records are written."""

from typing import Annotated

from pydantic import Field

from crawler.model.options.group import Heading, OptionGroup
from crawler.model.options.tags import ADJUSTABLE


class SinkOptions(OptionGroup):
    heading = Heading.RUN

    checkpoint_every: Annotated[int, Field(ge=1, le=100_000), ADJUSTABLE] = 500
    """Most records between the sink's checkpoints."""
