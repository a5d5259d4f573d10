"""Decides whether requests are traced. OpenTelemetry is imported, by spans.py, only if they are."""

import os
import sys

import httpx

from crawler.errors import UsageError, printable, require_extra


def traced(transport: httpx.AsyncBaseTransport) -> httpx.AsyncBaseTransport:
    """`transport` with a span for each request if traces are wanted, or else `transport` itself."""
    if _setting("SDK_DISABLED") == "true":
        return transport
    if _host_traces():
        from crawler.fetch.spans import TracingTransport

        return TracingTransport(transport)
    if not (exporters := _exporters()):
        return transport
    for module in ("opentelemetry", "opentelemetry.sdk", "opentelemetry.exporter"):
        require_extra("otel", module)
    from crawler.fetch.spans import TracingTransport

    return TracingTransport(transport, exporters)


def _setting(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip().lower()


def _host_traces() -> bool:
    """Whether the program that uses this library has set up a tracer provider of its own."""
    if (trace := sys.modules.get("opentelemetry.trace")) is None:
        return False
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider | trace.NoOpTracerProvider)


def _exporters() -> set[str]:
    endpoint = _setting("EXPORTER_OTLP_TRACES_ENDPOINT") or _setting("EXPORTER_OTLP_ENDPOINT")
    named = _setting("TRACES_EXPORTER") or ("otlp" if endpoint else "")
    exporters = {name.strip() for name in named.split(",")} - {"", "none"}
    if not exporters <= {"otlp", "console"}:
        raise UsageError(f"OTEL_TRACES_EXPORTER is '{printable(named)}': use otlp, console or none")
    protocol = _setting("EXPORTER_OTLP_TRACES_PROTOCOL") or _setting("EXPORTER_OTLP_PROTOCOL")
    if "otlp" in exporters and protocol not in ("", "http/protobuf"):
        raise UsageError(
            f"traces cannot be sent by '{printable(protocol)}': set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL="
            "http/protobuf and name the collector's HTTP port, or set OTEL_TRACES_EXPORTER=none"
        )
    return exporters
