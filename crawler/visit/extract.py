"""Having a model extract data from a page."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import orjson

from crawler.content.document import Document
from crawler.model.leases import Lease
from crawler.model.options import Options
from crawler.model.reports import Report, SlotReleased
from crawler.visit.failure import Failure
from crawler.visit.job_client import JobClient
from crawler.visit.model_line import ModelLine
from crawler.visit.visitor import Visit

_JOB_ATTEMPTS = 3
_NO_WORKER = "no worker has the 'ai' extra, with OPENAI_BASE_URL or OPENAI_API_KEY set"


@dataclass(frozen=True, kw_only=True)
class Extractor:
    options: Options
    jobs: JobClient
    model: ModelLine
    report_now: Callable[[Report], None]
    can_retry_later: bool
    """The crawl outlives this run, so `retry_failed` can find a page that was discarded."""

    async def extract(self, visit: Visit, document: Document) -> dict[str, Any]:
        """The fields that extraction adds to the page's record.

        A stored page is never fetched again. So one that the model has not answered for is a Failure.
        """
        from crawler.formats.render import markdown_of_document

        self.report_now(SlotReleased(visit.lease))  # the site need not wait for the model
        options = self.options
        question = {
            "text": markdown_of_document(document, options),
            "url": document.url,
            "schema": options.extract_schema,
            "prompt": options.extract_prompt,
            "model": options.extract_model,
            "concurrency": options.extract_concurrency,
        }
        ask = self._ask_here if self.jobs.runs_here("model") else self._ask_another_worker
        result = await ask(visit.lease, question)
        if not result["error"]:
            return {"extracted": orjson.loads(result["value"])}
        if result.get("unanswered") and self.can_retry_later and not options.keep_unextracted:
            raise Failure("extraction_failed", result["error"], status=visit.status)
        return {"extracted": None, "extraction_error": result["error"]}

    async def _ask_here(self, lease: Lease, question: dict[str, Any]) -> dict[str, Any]:
        """If this worker is stopped meanwhile, the page goes back to the frontier with its lease."""
        seconds_left = lease.deadline - time.monotonic()
        lease.deadline = math.inf  # waiting for the model does not count against the lease
        result = await self.model.ask(question)
        lease.deadline = time.monotonic() + seconds_left
        return result

    async def _ask_another_worker(self, lease: Lease, question: dict[str, Any]) -> dict[str, Any]:
        """A job whose worker was stopped has no value, and is asked for again."""
        from crawler.extraction import LONGEST_WAIT_SECONDS

        if not await self.jobs.is_served("model"):
            return {"error": _NO_WORKER, "unanswered": True}
        for _ in range(_JOB_ATTEMPTS):
            result = await self.jobs.ask(lease, "model", LONGEST_WAIT_SECONDS, orjson.dumps(question))
            if "value" in result:
                return result
        return result | {"unanswered": True}
