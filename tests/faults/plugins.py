"""Plug-ins that make a worker misbehave at one page, /7 of the first domain."""

import os
import re
import signal
import time
from pathlib import Path

from crawler.frontier.client import RedisFrontier
from crawler.model.leases import LEASE_SECONDS
from crawler.model.reports import Ending
from crawler.worker import renewal
from tests.support.bystander import AltersTheWorker


def is_marked(url):
    return url.startswith("http://127.1.0.1:") and url.endswith("/7")


def freeze():
    os.kill(os.getpid(), signal.SIGSTOP)


class _AtThePage:
    def reject(self, url, title, text):
        if is_marked(url):
            self.misbehave()


class Crashes(_AtThePage):
    def misbehave(self):
        os.kill(os.getpid(), signal.SIGKILL)


class Dawdles(_AtThePage):
    def misbehave(self):
        time.sleep(2 * LEASE_SECONDS)


class _Hangs(_AtThePage):
    """Only the first time, and with a worker that runs out of patience in two seconds."""

    def __init__(self):
        renewal.PROCESSING_SECONDS = 2

    def misbehave(self):
        if not Path("hung").exists():
            Path("hung").touch()
            self.hang()


class Sleeps(_Hangs):
    def hang(self):
        time.sleep(600)


class Spins(_Hangs):
    def hang(self):
        re.match(r"(a+)+b", "a" * 60)  # in C, where no other thread gets a turn


class FreezesBeforeCommit(_AtThePage):
    misbehave = staticmethod(freeze)


class FreezesBeforeRequest(AltersTheWorker):
    async def exchange(self, real_exchange, reports, demand):
        claim = await real_exchange(reports, demand)
        if any(is_marked(lease.url) for lease in claim.leases):
            freeze()
        return claim


class SpoilsALease(AltersTheWorker):
    """Once, so badly that the worker cannot even discard it."""

    spoiled = False

    async def exchange(self, real_exchange, reports, demand):
        claim = await real_exchange(reports, demand)
        for lease in claim.leases:
            if is_marked(lease.url) and not self.spoiled:
                lease.kind, self.spoiled = "unknown", True
        return claim


class CannotRenew(AltersTheWorker):
    def __init__(self):
        RedisFrontier.renew = self.renew

    def renew(self, leases):
        raise RuntimeError("no renewals")


class CountsLeases(AltersTheWorker):
    """Ends the worker if it asks for work without counting what it was just given."""

    held = 0

    async def exchange(self, real_exchange, reports, demand):
        self.held -= sum(isinstance(report, Ending) for report in reports)
        assert demand.held == self.held
        claim = await real_exchange(reports, demand)
        self.held += len(claim.leases)
        return claim
