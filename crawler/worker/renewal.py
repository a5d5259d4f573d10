"""The thread that renews a worker's leases and reports that it is alive, even while a page hogs the loop."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
import threading
import time
from typing import Any

import orjson

from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.frontier.status import HEARTBEAT_SECONDS
from crawler.model.leases import LEASE_SECONDS
from crawler.worker.claim_loop import PROCESSING_SECONDS, ClaimLoop

_BEAT_SECONDS = min(HEARTBEAT_SECONDS, LEASE_SECONDS / 4)
log = logging.getLogger("crawler")


class LeaseRenewer(threading.Thread):
    def __init__(
        self, server: RedisClient, worker_id: str, puller: ClaimLoop, queues: list[str], *, owns_process: bool
    ) -> None:
        super().__init__(name="crawler-keeper", daemon=True)
        self._server, self._worker_id, self._puller, self._queues = server, worker_id, puller, queues
        self._owns_process = owns_process
        self._loop = asyncio.get_running_loop()
        self._stopped = threading.Event()
        self._unanswered = 0
        self.failure: asyncio.Future[None] = self._loop.create_future()
        """Gets the error if the thread dies."""

    def run(self) -> None:
        try:
            self._keep()
        except Exception as error:
            if not (self._stopped.is_set() or self.failure.done()):
                self._loop.call_soon_threadsafe(self.failure.set_exception, error)

    def _keep(self) -> None:
        while True:
            if self._owns_process:
                self._exit_if_stuck()
            with contextlib.suppress(*OUTAGE):  # the pull loop reports outages
                self._renew()
                self._server.run_blocking("heartbeat", self._worker_id, orjson.dumps(self._about()))
            if self._stopped.wait(_BEAT_SECONDS):
                break
        with contextlib.suppress(*OUTAGE):
            self._server.run_blocking("heartbeat", self._worker_id, "")

    async def stop(self) -> None:
        self._stopped.set()
        await asyncio.to_thread(self.join, 1)

    def _exit_if_stuck(self) -> None:
        """Neither test reads the clock, so a process that was only suspended goes on."""
        # C code may keep even this thread from running. Then the kernel ends the process.
        signal.setitimer(signal.ITIMER_VIRTUAL, PROCESSING_SECONDS)
        if self._unanswered * _BEAT_SECONDS > PROCESSING_SECONDS:
            log.error("stuck for over %d s: exiting, so that other workers take over", PROCESSING_SECONDS)
            os._exit(1)
        self._unanswered += 1
        self._loop.call_soon_threadsafe(setattr, self, "_unanswered", 0)

    def _about(self) -> dict[str, Any]:
        puller = self._puller
        return {
            "role": "worker",
            "host": socket.gethostname(),
            "pid": os.getpid(),
            "in_flight": len(puller.held),
            "concurrency": puller.concurrency,
            "committed": puller.committed,
            "queues": self._queues,
        }

    def _renew(self) -> None:
        now, held = time.monotonic(), list(self._puller.held.copy())
        overdue = [lease for lease in held if lease.deadline < now]
        wanted = [lease for lease in held if lease.deadline >= now]
        live = self._puller.frontier.renew(wanted) if wanted else []
        for lease in overdue + [lease for lease, found in zip(wanted, live, strict=True) if not found]:
            if not self._stopped.is_set():
                self._loop.call_soon_threadsafe(self._puller.forget, lease)
