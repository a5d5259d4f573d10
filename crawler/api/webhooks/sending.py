"""One signed call of a webhook, behind the address guard."""

import asyncio
import hmac
from typing import Any

import httpx
import orjson

from crawler.api.webhooks.shapes import Webhook
from crawler.fetch.context import EXTENSION, RequestContext
from crawler.fetch.guard import PrivateAddress
from crawler.model.options import Options
from crawler.visit.failure import is_retryable

_REPLY_SECONDS = 10


class NotDelivered(Exception):
    def __init__(self, reason: str, *, retryable: bool) -> None:
        super().__init__(reason)
        self.retryable = retryable


async def send(
    transport: httpx.AsyncBaseTransport,
    options: Options,
    webhook: Webhook,
    secret: str,
    event: dict[str, Any],
) -> None:
    """`options` are the server's own. No redirect is followed, and the reply's body is not read."""
    body = orjson.dumps(event)
    headers = httpx.Headers(
        [(name, value.strip()) for name, value in (h.split(":", 1) for h in webhook.headers)]
    )
    headers["User-Agent"] = options.user_agents[0]
    headers["Content-Type"] = "application/json"
    headers["X-Firecrawl-Signature"] = f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"
    context = RequestContext(webhook.url, options.allow_private_addresses, options.proxy, lambda: None)
    try:
        request = httpx.Request(
            "POST", webhook.url, headers=headers, content=body, extensions={EXTENSION: context}
        )
        async with asyncio.timeout(_REPLY_SECONDS):
            response = await transport.handle_async_request(request)
            await response.aclose()
    except PrivateAddress:
        raise NotDelivered("its address is not public", retryable=False) from None
    except TimeoutError:
        raise NotDelivered(f"it did not answer in {_REPLY_SECONDS} s", retryable=True) from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError):
        raise NotDelivered("it could not be reached", retryable=True) from None
    if not response.is_success:
        status = response.status_code
        raise NotDelivered(f"it answered HTTP {status}", retryable=is_retryable(status))
