import os
import subprocess
import sys

import httpx
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from crawler.errors import CrawlerError, UsageError
from crawler.fetch.tracing import traced

INNER = httpx.MockTransport(lambda request: httpx.Response(200))


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)


@pytest.fixture
async def exports(monkeypatch):
    received = []

    async def collect(request):
        assert request.path == "/v1/traces"
        received.extend(ExportTraceServiceRequest.FromString(await request.read()).resource_spans)
        return web.Response(content_type="application/x-protobuf")

    async with RawTestServer(collect) as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", str(collector.make_url("")))
        yield received


def spans(exports):
    return [span for export in exports for scope in export.scope_spans for span in scope.spans]


def attributes(holder):
    return {pair.key: pair.value.string_value or pair.value.int_value for pair in holder.attributes}


async def test_a_request_is_one_client_span_without_secrets(exports, monkeypatch):
    monkeypatch.setenv("OTEL_SERVICE_NAME", "night-crawl")
    sent = []
    transport = traced(
        httpx.MockTransport(lambda request: sent.append(request) or httpx.Response(200, text="hi"))
    )
    headers = {"user-agent": "Bot/1", "cookie": "id=hush"}
    request = httpx.Request("GET", "https://me:hush@a.test/p?q=1&X-Amz-Signature=hush", headers=headers)
    assert await (await transport.handle_async_request(request)).aread() == b"hi"
    await transport.handle_async_request(request)  # its body is never closed, so its span never ends
    await transport.aclose()
    [span] = spans(exports)
    assert (span.name, span.kind, span.status.code) == (
        "GET",
        Span.SPAN_KIND_CLIENT,
        Status.STATUS_CODE_UNSET,
    )
    assert attributes(span) == {
        "http.request.method": "GET",
        "url.full": "https://a.test/p?q=1&X-Amz-Signature=REDACTED",
        "server.address": "a.test",
        "server.port": 443,
        "user_agent.original": "Bot/1",
        "http.response.status_code": 200,
    }
    assert attributes(exports[0].resource)["service.name"] == "night-crawl"
    assert "hush" not in str(exports) and set(sent[0].headers) == {"host", *headers}


async def test_errors_are_recorded_by_kind(exports):
    async def cut_short():
        yield b"a"
        raise httpx.ReadError("hush")

    def answer(request):
        if request.url.path == "/refused":
            raise httpx.ProxyError("http://me:hush@proxy.test")
        return (
            httpx.Response(503) if request.url.path == "/busy" else httpx.Response(200, content=cut_short())
        )

    async with httpx.AsyncClient(transport=traced(httpx.MockTransport(answer))) as client:
        await client.get("http://a.test/busy")
        for path in ("/refused", "/cut"):
            with pytest.raises(httpx.TransportError):
                await client.get("http://a.test" + path)
    assert [attributes(span)["error.type"] for span in spans(exports)] == ["503", "ProxyError", "ReadError"]
    assert {span.status.code for span in spans(exports)} == {Status.STATUS_CODE_ERROR}
    assert "hush" not in str(exports)


@pytest.mark.parametrize("setting", [("OTEL_SDK_DISABLED", "TRUE"), ("OTEL_TRACES_EXPORTER", "none")])
async def test_tracing_can_be_switched_off(exports, monkeypatch, setting):
    monkeypatch.setenv(*setting)
    assert traced(INNER) is INNER


@pytest.mark.parametrize(
    "setting", [("OTEL_TRACES_EXPORTER", "zipkin"), ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")]
)
async def test_an_exporter_we_lack_is_a_usage_error(exports, monkeypatch, setting):
    monkeypatch.setenv(*setting)
    with pytest.raises(UsageError, match=setting[1]):
        traced(INNER)


async def test_a_missing_extra_is_named(exports, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk", None)
    with pytest.raises(CrawlerError, match="'otel' extra"):
        traced(INNER)


def test_nothing_is_imported_until_the_host_program_traces():
    script = """
import asyncio, sys, httpx
from crawler.fetch.tracing import traced
inner = httpx.MockTransport(lambda request: httpx.Response(200))
assert traced(inner) is inner and "opentelemetry" not in sys.modules
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
assert traced(inner) is inner
trace.set_tracer_provider(provider := TracerProvider())
provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter()))
asyncio.run(httpx.AsyncClient(transport=traced(inner)).get("http://a.test/"))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert '"url.full": "http://a.test/"' in output
