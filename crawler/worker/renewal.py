"""Renewing a worker's leases and reporting that it is alive, from a thread: a page may hog the loop."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Collection, Mapping
from typing import Any

from crawler.frontier.client import RedisFrontier
from crawler.frontier.cluster import HEARTBEAT_SECONDS, heartbeat_blocking
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.frontier.transients import keep_blocking
from crawler.model.leases import LEASE_SECONDS
from crawler.worker.claim_loop import PROCESSING_SECONDS, ClaimLoop

_BEAT_SECONDS = min(HEARTBEAT_SECONDS, LEASE_SECONDS / 4)
log = logging.getLogger("crawler")


class LeaseRenewer:
    """`about` is the part of the heartbeat that never changes.

    With `ends_stuck_process`, it ends the whole process if the event loop stops turning.
    """

    def __init__(
        self,
        server: RedisClient,
        frontier: RedisFrontier,
        claims: ClaimLoop,
        about: Mapping[str, Any],
        *,
        own_crawls: Collection[str] | None,
        ends_stuck_process: bool,
    ) -> None:
        self._server, self._frontier, self._claims = server, frontier, claims
        self._about = {"role": "worker", "host": socket.gethostname(), "pid": os.getpid(), **about}
        self._own_crawls = own_crawls
        self._ends_stuck_process = ends_stuck_process
        self._loop = asyncio.get_running_loop()
        self._stopped = threading.Event()
        self._beats_unanswered = 0

    async def run(self) -> None:
        """Until cancelled. If the thread fails, this raises its error."""
        failure: asyncio.Future[None] = self._loop.create_future()
        thread = threading.Thread(target=self._run_thread, args=[failure], name="lease-renewer", daemon=True)
        thread.start()
        try:
            await failure
        finally:
            self._stopped.set()
            await asyncio.to_thread(thread.join, 1)

    def _run_thread(self, failure: asyncio.Future[None]) -> None:
        try:
            self._beat_until_stopped()
        except Exception as error:
            if not self._stopped.is_set():
                self._loop.call_soon_threadsafe(failure.set_exception, error)

    def _beat_until_stopped(self) -> None:
        while True:
            if self._ends_stuck_process:
                self._exit_if_stuck()
            with contextlib.suppress(*OUTAGE):  # the claim loop reports outages
                self._renew()
                self._send_heartbeat()
                keep_blocking(self._server, self._own_crawls or ())  # however slowly their caller reads
            if self._stopped.wait(_BEAT_SECONDS):
                break
        with contextlib.suppress(*OUTAGE):
            heartbeat_blocking(self._server, self._frontier.worker_id, None)

    def _send_heartbeat(self) -> None:
        about = self._about | {"in_flight": len(self._claims.held), "committed": self._claims.committed}
        heartbeat_blocking(self._server, self._frontier.worker_id, about)

    def _renew(self) -> None:
        """Extend the leases that are within their deadline, and have the loop drop the rest and the lost."""
        now, held = time.monotonic(), list(self._claims.held.copy())
        to_drop = [lease for lease in held if lease.deadline < now]
        to_renew = [lease for lease in held if lease.deadline >= now]
        if to_renew:
            still_live = self._frontier.renew(to_renew)
            to_drop += [lease for lease, is_live in zip(to_renew, still_live, strict=True) if not is_live]
        for lease in to_drop:
            if not self._stopped.is_set():
                self._loop.call_soon_threadsafe(self._claims.drop, lease)

    def _exit_if_stuck(self) -> None:
        """End the process if the event loop has not turned for PROCESSING_SECONDS.

        It counts CPU time and this thread's beats rather than the clock, so a process that was only
        suspended goes on.
        """
        # C code may keep even this thread from running. Then the kernel ends the process.
        signal.setitimer(signal.ITIMER_VIRTUAL, PROCESSING_SECONDS)
        if self._beats_unanswered * _BEAT_SECONDS > PROCESSING_SECONDS:
            log.error("stuck for over %d s: exiting, so that other workers take over", PROCESSING_SECONDS)
            os._exit(1)
        self._beats_unanswered += 1
        self._loop.call_soon_threadsafe(self._answer_beat)

    def _answer_beat(self) -> None:
        self._beats_unanswered = 0
