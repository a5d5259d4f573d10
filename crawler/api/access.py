"""Who may call the data routes, and with how much. A caller is checked before its body is read."""

from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from crawler.api.errors import ApiError
from crawler.api.service import Service
from crawler.api.shapes import Error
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
    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            body, declared = bytearray(), int(self.headers.get("content-length", 0))
            if declared <= BODY_BYTES:
                async for chunk in self.stream():
                    body += chunk
                    if len(body) > BODY_BYTES:
                        break
            if max(declared, len(body)) > BODY_BYTES:
                raise HTTPException(413, f"the body is over {BODY_BYTES // MIB} MiB: send less at a time")
            if not self.headers.get("content-type", "").lower().startswith("application/json"):
                raise HTTPException(415, "send the body as JSON, with 'Content-Type: application/json'")
            self._body = bytes(body)
        return self._body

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
    responses: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error, "description": "An error"}}
    return APIRouter(prefix=prefix, tags=[tag], route_class=_DataRoute, responses=responses)
