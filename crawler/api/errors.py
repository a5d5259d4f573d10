"""Errors as callers see them: a status, a code, and one line in the API's own names."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import ValidationError
from typing_extensions import TypedDict  # pydantic cannot read typing's before Python 3.12

from crawler.errors import CrawlerError, NoSuchCrawl, ReleaseTooOld, UsageError
from crawler.frontier.connection import OUTAGE
from crawler.runs.transient import Incomplete, NoPage, OutOfCredits
from crawler.wording import for_api

EXPECTED = (CrawlerError, ValidationError, *OUTAGE)
# A site's failure is 424 and not 502, which clients answer by asking the site all over again.
_OUTCOME_STATUS = {"private_address": 403, "robots_disallowed": 403, "timeout": 408}
log = logging.getLogger("crawler")


class ErrorReply(TypedDict):
    success: Literal[False]
    error: str
    errorCode: str


class ApiError(CrawlerError):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


def invalid(problems: Sequence[Mapping[str, Any]]) -> ApiError:
    """The first of pydantic's problems. It never quotes the value, which may be a secret."""
    problem = problems[0]
    if problem["type"] == "json_invalid":
        return ApiError(400, "invalid_request", f"the body is not JSON: {problem['ctx']['error']}")
    place = [part for part in problem["loc"] if isinstance(part, str) and "[" not in part]
    if len(place) > 1 and place[0] in ("body", "query", "path"):
        del place[0]
    message = problem["msg"].removeprefix("Value error, ")
    return ApiError(400, "invalid_request", f"{'.'.join(place)}: {message}" if place else message)


def explain(error: Exception) -> ApiError:
    """Word one of EXPECTED for a caller. The server's own troubles name its paths, so they are logged."""
    match error:
        case ApiError():
            return error
        case ValidationError():
            return invalid(error.errors())
        case UsageError():
            return ApiError(400, "invalid_request", for_api(error))
        case ReleaseTooOld():
            return ApiError(503, "unavailable", for_api(error))
        case NoSuchCrawl():
            return ApiError(
                404, "not_found", "there is no such crawl: it was removed, or the id or key is wrong"
            )
        case OutOfCredits():
            return ApiError(402, "out_of_credits", "this key has no credits left: ask for a top-up")
        case Incomplete():
            return ApiError(424, "incomplete", for_api(error))
        case NoPage():
            outcome = error.discard["outcome"]
            return ApiError(_OUTCOME_STATUS.get(outcome, 424), outcome, for_api(error))
    log.warning("a request failed: %s", error)
    return ApiError(503, "unavailable", "the server cannot use its Redis or its folder: its log says why")
