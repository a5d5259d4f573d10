"""Having a model extract data from a page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import orjson

from crawler.content.document import Document
from crawler.model.options import Options
from crawler.model.reports import Report, SlotReleased
from crawler.visit.job_client import JobClient
from crawler.visit.visitor import Visit


@dataclass(frozen=True, kw_only=True)
class Extractor:
    options: Options
    jobs: JobClient
    report_now: Callable[[Report], None]

    async def extract(self, visit: Visit, document: Document) -> dict[str, Any]:
        """The fields that extraction adds to the page's record."""
        from crawler.extraction import TIMEOUT_SECONDS
        from crawler.formats.render import markdown_of_document

        self.report_now(SlotReleased(visit.lease))  # the site need not wait for the model
        if not await self.jobs.is_served("model"):
            return _failed("no worker has the 'ai' extra, with OPENAI_BASE_URL or OPENAI_API_KEY set")
        options = self.options
        question = {
            "text": markdown_of_document(document, options),
            "url": document.url,
            "schema": options.extract_schema,
            "prompt": options.extract_prompt,
            "model": options.extract_model,
        }
        result = await self.jobs.ask(visit.lease, "model", 2 * TIMEOUT_SECONDS, orjson.dumps(question))
        if result["error"]:
            return _failed(result["error"])
        return {"extracted": orjson.loads(result["value"])}


def _failed(reason: str) -> dict[str, Any]:
    return {"extracted": None, "extraction_error": reason}
