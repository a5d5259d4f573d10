"""The HTTP application: its routes, its errors, and the headers on every reply."""

import asyncio
from collections import Counter
from http import HTTPStatus
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crawler.api import errors, monitoring
from crawler.api.firecrawl import routes as firecrawl
from crawler.api.native import browsing
from crawler.api.native import routes as native
from crawler.api.service import Service
from crawler.errors import printable
from crawler.version import __version__

_DASHBOARD = Path(__file__).parent / "dashboard"
_OWN_FILES = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'"
_POLICIES = {
    "/": f"{_OWN_FILES}; require-trusted-types-for 'script'",
    "/docs": f"{_OWN_FILES}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'",
}
_INERT = "default-src 'none'; sandbox"  # for all else, which may hold crawled text
_CODES = {400: "invalid_request", 413: "body_too_large"}


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                policy = _POLICIES.get(scope["path"], _INERT)
                headers = MutableHeaders(scope=message)
                headers["content-security-policy"] = f"{policy}; frame-ancestors 'none'"
                headers["x-content-type-options"] = "nosniff"
                headers["referrer-policy"] = "same-origin"
                headers["cache-control"] = "private, no-cache"
            await send(message)

        await app(scope, receive, send_with_headers)

    return handle


def _reply(error: errors.ApiError) -> Response:
    body = {"success": False, "error": printable(error), "errorCode": error.code}
    return JSONResponse(body, error.status, {"www-authenticate": "Bearer"} if error.status == 401 else None)


async def _on_error(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return _reply(errors.invalid(error.errors()))
    if isinstance(error, HTTPException):
        code = _CODES.get(error.status_code, HTTPStatus(error.status_code).name.lower())
        response = _reply(errors.ApiError(error.status_code, code, error.detail))
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, errors.EXPECTED):
        return _reply(errors.explain(error))
    return _reply(errors.ApiError(500, "internal_error", "the server failed: its log says why"))


async def _dashboard() -> Response:
    return FileResponse(_DASHBOARD / "index.html")


def create_app(service: Service, *, on_loopback: bool, stop: asyncio.Event | None = None) -> FastAPI:
    """Build the application. It answers without a key only `on_loopback`, and until a key is created."""
    app: FastAPI = FastAPIOffline(
        title="Tiptoe",
        summary="A polite, exactly-once web crawler.",
        version=__version__,
        redoc_url=None,
    )
    app.state.service, app.state.on_loopback = service, on_loopback
    app.state.stop, app.state.waiting = stop or asyncio.Event(), Counter()
    for router in (native.router, firecrawl.router_for("v1"), firecrawl.router_for("v2"), monitoring.router):
        app.include_router(router)
    app.include_router(browsing.router, include_in_schema=False)
    app.add_api_route("/", _dashboard, include_in_schema=False)
    app.mount("/dashboard", StaticFiles(directory=_DASHBOARD))
    for kind in (RequestValidationError, HTTPException, *errors.EXPECTED, Exception):
        app.add_exception_handler(kind, _on_error)
    app.add_middleware(_with_headers)
    return app
