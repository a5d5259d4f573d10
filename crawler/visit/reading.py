"""Which bodies are downloaded, and how each becomes a Document."""

from dataclasses import dataclass
from functools import cached_property, partial

from crawler import limits
from crawler.content import readers, signatures
from crawler.content.document import Document
from crawler.fetch.client import UNWANTED_BODY, Allowance, Fetched, Preview
from crawler.model.options import Options
from crawler.visit.failure import Failure
from crawler.visit.job_client import JobClient
from crawler.visit.visitor import Visit


@dataclass(frozen=True, kw_only=True)
class BodyReader:
    options: Options
    jobs: JobClient

    def allowance(self, visit: Visit, head: Fetched) -> Allowance:
        """A body that will not be kept is not downloaded. Where its type leaves doubt, its start decides."""
        if not 200 <= head.status < 300:
            return UNWANTED_BODY
        content_type, max_bytes = head.headers.get("content-type", ""), self.options.max_body_bytes
        if self.options.follow_binary or readers.might_be_web_page(content_type):
            return Allowance(max_bytes, whole=True)
        if self._might_be_document(visit, content_type):
            preview = Preview(signatures.START_BYTES, partial(_has_reader, content_type, visit.url))
            return Allowance(max_bytes, whole=True, preview=preview)
        return UNWANTED_BODY

    async def read(self, visit: Visit, fetched: Fetched) -> Document | Failure:
        """The body as a Document, or why it is none. Such a body may still be kept as a file."""
        body, content_type = fetched.body, fetched.headers.get("content-type", "")
        documents = self._might_be_document(visit, content_type)
        reader = readers.choose(body, content_type, visit.url, documents=documents)
        if reader is None:
            return Failure("not_html", _why_unread(body, content_type, visit.url), status=visit.status)
        try:
            if len(body) < reader.isolated_from:
                return reader.read(body, content_type, visit.url)
            return await self._read_in_job(visit, reader, body, content_type)
        except readers.Unreadable as error:
            return Failure("unreadable", str(error), status=visit.status)

    def _might_be_document(self, visit: Visit, content_type: str) -> bool:
        return self._wants_document(visit) and readers.might_be_document(content_type, visit.url)

    @cached_property
    def _reads_documents(self) -> bool:
        return self.options.reads_documents()

    def _wants_document(self, visit: Visit) -> bool:
        """A seed was asked for by name, so it is read under any format, unless it is saved as a file."""
        if self._reads_documents:
            return True
        return visit.lease.depth == 0 and self.options.documents is None and not self.options.follow_binary

    async def _read_in_job(
        self, visit: Visit, reader: readers.Reader, body: bytes, content_type: str
    ) -> Document:
        max_bytes = limits.CONVERTED_GROWTH * self.options.max_body_bytes
        request = {
            "function": reader.function,
            "body": body,
            "content_type": content_type,
            "url": visit.url,
            "max_bytes": max_bytes,
        }
        result = await self.jobs.ask(visit.lease, "document", limits.CONVERSION_SECONDS, request)
        if "error" in result:
            raise Failure("processing_error", f"it could not be read: {result['error']}", retryable=True)
        if "too_large" in result:
            raise readers.Unreadable(f"its text is over {max_bytes} bytes as HTML: raise `max_body_bytes`")
        if "unreadable" in result:
            raise readers.Unreadable(result["unreadable"])
        document = Document.converted(result["html"], visit.url, result["media_type"])
        document.verbatim = result["verbatim"]
        return document


def _has_reader(content_type: str, url: str, start: bytes) -> bool:
    return readers.choose(start, content_type, url, documents=True) is not None


def _why_unread(body: bytes, content_type: str, url: str) -> str:
    kind = content_type[:100] or "of no stated type"
    if readers.might_be_document(content_type, url) and _has_reader(content_type, url, body):
        return f"it is {kind} (`documents` reads such files)"
    return f"it is {kind}, which is neither a web page nor a document (a crawl saves it with `follow_binary`)"
