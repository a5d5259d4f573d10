"""The ways in which a visit stops short."""

from crawler.fetch.client import Fetched
from crawler.model.records import Outcome

OUTAGE_STATUSES = (502, 503, 504)
"""Statuses that speak of the whole site rather than of one URL."""


class Failure(Exception):
    """The entry cannot go on as it is. It is tried again if that may help, and otherwise given up."""

    def __init__(
        self,
        outcome: Outcome,
        reason: str,
        *,
        status: int | None = None,
        retryable: bool = False,
        unreached: bool = False,
        local: bool = False,
    ) -> None:
        super().__init__(reason)
        self.outcome: Outcome = outcome
        self.reason = reason
        self.status = status
        self.retryable = retryable
        self.unreached = unreached
        """No connection to the site could be made at all."""
        self.local = local
        """The fault is on our side, and says nothing about the site."""


class LeaseLapsed(Exception):
    """The lease can no longer be relied on, so its request must not be sent."""


class AddressUnreported(Exception):
    """The request must not be sent until the frontier has found room at this IP address."""

    def __init__(self, address: str) -> None:
        super().__init__(address)
        self.address = address


def is_retryable(status: int) -> bool:
    return status in (408, 429) or 500 <= status < 600


def may_mean_outage(status: int) -> bool:
    """Whether a site that is down, or that has banned us, might give this status for every page."""
    return status == 403 or is_retryable(status)


def status_failure(fetched: Fetched) -> Failure:
    """What a status other than a success or a redirect means for the entry."""
    status = fetched.status
    if not is_retryable(status):
        return Failure("http_error", f"HTTP {status}", status=status)
    outcome: Outcome = "timeout" if status == 408 else "discarded_after_retries"
    return Failure(outcome, f"HTTP {status}", status=status, retryable=True)


def processing_failure(error: Exception) -> Failure:
    """An error in our own code, or in a plug-in's."""
    printable_message = ascii(str(error))[1:-1]
    return Failure("processing_error", f"{type(error).__name__}: {printable_message:.300}")
