"""One OpenTelemetry client span for each request, by the stable HTTP semantic conventions.

A span holds no header but User-Agent and no exception's text, which can quote a proxy's password.
Nothing is added to the request: a crawled site is no part of the trace.

OpenTelemetry's httpx instrumentation is not used. It always adds `traceparent` to the request, records
each exception's text, and ends its span before the body is read.
"""

import asyncio
import re
import sys
from collections.abc import AsyncIterator, Collection
from typing import Any

import httpx
from opentelemetry import trace

from crawler.version import __version__

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"})
_SECRET_NAME = re.compile(r"sig|token|key|secret|pass|credential|auth|session|accessid", re.IGNORECASE)


class TracingTransport(httpx.AsyncBaseTransport):
    """With no `exporters`, spans go to the host program's provider."""

    def __init__(self, inner: httpx.AsyncBaseTransport, exporters: Collection[str] = ()) -> None:
        self._inner = inner
        provider = _provider(exporters) if exporters else trace.get_tracer_provider()
        self._tracer = provider.get_tracer("crawler", __version__)
        self._flush = getattr(provider, "shutdown" if exporters else "force_flush", None)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        name = request.method if request.method in _METHODS else "HTTP"
        span = self._tracer.start_span(name, kind=trace.SpanKind.CLIENT, attributes=_attributes(request))
        try:
            response = await self._inner.handle_async_request(request)
        except BaseException as error:
            _fail(span, type(error).__name__)
            span.end()
            raise
        span.set_attribute("http.response.status_code", response.status_code)
        if "http_version" in response.extensions:
            span.set_attribute("network.protocol.version", response.http_version.removeprefix("HTTP/"))
        if response.status_code >= 400:
            _fail(span, str(response.status_code))
        body = _TracedBody(response, span)
        return httpx.Response(
            response.status_code, headers=response.headers, stream=body, extensions=response.extensions
        )

    async def aclose(self) -> None:
        try:
            await self._inner.aclose()
        finally:
            if self._flush:
                await asyncio.to_thread(self._flush)


class _TracedBody(httpx.AsyncByteStream):
    def __init__(self, response: httpx.Response, span: trace.Span) -> None:
        self._response, self._span = response, span

    async def __aiter__(self) -> AsyncIterator[bytes]:
        assert isinstance(self._response.stream, httpx.AsyncByteStream)
        try:
            async for chunk in self._response.stream:
                yield chunk
        except (Exception, asyncio.CancelledError) as error:  # a time-out arrives as a cancellation
            _fail(self._span, type(error).__name__)
            raise

    async def aclose(self) -> None:
        try:
            await self._response.aclose()
        finally:
            if self._span.is_recording():
                self._span.end()


def _provider(exporters: Collection[str]) -> trace.TracerProvider:
    """A provider of our own. The global one is the host program's to set."""
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter

    defaults = Resource.create({"service.name": "tiptoe", "service.version": __version__})
    provider = TracerProvider(resource=defaults.merge(OTELResourceDetector().detect()))
    if "otlp" in exporters:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    if "console" in exporters:  # standard output is for data
        provider.add_span_processor(BatchSpanProcessor(ConsoleSpanExporter(out=sys.stderr)))
    return provider


def _attributes(request: httpx.Request) -> dict[str, Any]:
    url = request.url
    path, mark, query = url.raw_path.decode().partition("?")
    query = "&".join(map(_redact, query.split("&")))
    attributes = {
        "http.request.method": request.method if request.method in _METHODS else "_OTHER",
        "url.full": f"{url.scheme}://{url.netloc.decode()}{path}{mark}{query}",
        "server.address": url.raw_host.decode(),
        "server.port": url.port or (443 if url.scheme == "https" else 80),
    }
    if agent := request.headers.get("user-agent"):
        attributes["user_agent.original"] = agent
    return attributes


def _redact(parameter: str) -> str:
    name, equals, _ = parameter.partition("=")
    return f"{name}=REDACTED" if equals and _SECRET_NAME.search(name) else parameter


def _fail(span: trace.Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(trace.StatusCode.ERROR)
