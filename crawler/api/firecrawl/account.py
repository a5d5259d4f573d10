"""Firecrawl's routes about the caller: its credits, and its crawls that have not ended."""

from typing import Any

from fastapi import APIRouter

from crawler.api.access import Caller
from crawler.api.dialects import Dialect
from crawler.api.firecrawl import shapes
from crawler.frontier.accounts import MOST_CREDITS


def add_account_routes(router: APIRouter, dialect: Dialect) -> None:
    @router.get("/team/credit-usage")
    async def get_credit_usage(service: Caller) -> dict[str, Any]:
        """An unlimited key has the most credits that any key can hold."""
        credits = service.account.credits if service.account else None
        name = "remaining_credits" if dialect == "v1" else "remainingCredits"
        return {"success": True, "data": {name: MOST_CREDITS if credits is None else credits}}

    @router.get("/crawl/ongoing", include_in_schema=False)
    @router.get("/crawl/active")
    async def list_active_crawls(service: Caller) -> shapes.ActiveCrawls:
        """The caller's crawls that have not ended, without its batches."""
        team = service.account.id if service.account else "local"
        return {
            "success": True,
            "crawls": [
                {
                    "id": crawl.id,
                    "teamId": team,
                    "url": crawl.note.get("url", ""),
                    "created_at": crawl.state.created_at,
                }
                for crawl in await service.active_crawls()
                if not crawl.is_batch
            ],
        }
