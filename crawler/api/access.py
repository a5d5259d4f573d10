"""Who may call the data routes, and with how much. A caller is checked before its body is read."""

from collections.abc import AsyncGenerator, Callable, Coroutine
from dataclasses import replace
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from crawler.api.errors import ApiError, ErrorReply
from crawler.api.service import Service
from crawler.frontier.accounts import Accounts
from crawler.limits import MIB
from crawler.urls.parts import is_loopback

BODY_BYTES = 2 * MIB
_bearer = HTTPBearer(auto_error=False, description="A key from `crawler keys create`.")


def _check_is_local(request: Request) -> None:
    """With no key to ask for, tell the operator's own tools from a web page in their browser."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(name):  # a page's own name can be made to resolve to 127.0.0.1
        raise ApiError(403, "forbidden", "without a key, call this server as localhost or 127.0.0.1")
    site = request.headers.get("sec-fetch-site", "none")
    if origin not in (None, f"{request.scope['scheme']}://{host}") or site not in ("none", "same-origin"):
        raise ApiError(403, "forbidden", "another site's page may not call this server")


async def _admit(request: Request) -> Service:
    service: Service = request.app.state.service
    accounts, given = Accounts(service.server), await _bearer(request)
    if given and (account := await accounts.authenticate(given.credentials)):
        return replace(service, account=account)
    if request.app.state.on_loopback and not await accounts.exist():
        _check_is_local(request)
        return service
    problem = "that key is unknown or revoked" if given else "send a key as 'Authorization: Bearer KEY'"
    raise ApiError(401, "unauthorized", f"{problem}: `crawler keys create` makes one")


class _JsonRequest(Request):
    async def stream(self) -> AsyncGenerator[bytes, None]:
        """The body, refused as soon as it is known to be too large."""
        too_large = HTTPException(413, f"the body is over {BODY_BYTES // MIB} MiB: send less at a time")
        if int(self.headers.get("content-length", 0)) > BODY_BYTES:
            raise too_large
        size = 0
        async for chunk in super().stream():
            size += len(chunk)
            if size > BODY_BYTES:
                raise too_large
            yield chunk
        if size and not self.headers.get("content-type", "").lower().startswith("application/json"):
            raise HTTPException(415, "send the body as JSON, with 'Content-Type: application/json'")

    async def json(self) -> Any:
        """orjson refuses what could not be stored or sent back: NaN, and half a surrogate pair."""
        return orjson.loads(await self.body())


class _DataRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            request.state.service = await _admit(request)
            return await handle(_JsonRequest(request.scope, request.receive))

        return guarded


async def _service(request: Request, _: Annotated[object, Depends(_bearer)]) -> Service:
    service: Service = request.state.service
    return service


Caller = Annotated[Service, Depends(_service)]


def data_router(tag: str, prefix: str = "") -> APIRouter:
    responses: dict[int | str, dict[str, Any]] = {"4XX": {"model": ErrorReply, "description": "An error"}}
    return APIRouter(prefix=prefix, tags=[tag], route_class=_DataRoute, responses=responses)
