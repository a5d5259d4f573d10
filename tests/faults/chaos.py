"""A crawl on a cluster whose processes are killed and frozen, and whose Redis goes back in time.

The seed fixes the faults, and how many URLs the site has served when each one strikes.
"""

import random
import signal
import time
from collections import Counter
from typing import NamedTuple

from tests.faults import audit
from tests.faults.rig import assert_running, stop
from tests.support.processes import wait_until


class Fault(NamedTuple):
    action: str
    """kill or freeze."""
    targets: str
    """Any of worker, workers (all of them), sink and redis."""
    comeback: str = ""
    """How a killed Redis returns: whole, or `short` of its last second, or `old` from a snapshot."""


KILLS = [
    Fault("kill", "worker"),
    Fault("kill", "sink"),
    Fault("kill", "redis"),
    Fault("kill", "redis", "short"),
    Fault("kill", "redis", "old"),
    Fault("kill", "workers sink"),
    Fault("kill", "workers sink redis", "short"),
]
FREEZES = [Fault("freeze", targets) for targets in ("worker", "sink", "redis", "workers sink redis")]


class Chaos:
    def __init__(self, rig, web, *, seed, workers=2, sink_flags=()):
        self._rig, self._web, self._random = rig, web, random.Random(seed)
        self._commands = [("sink", "-o", "out", *sink_flags), *[("worker", "--concurrency", 32)] * workers]
        self._lease_seconds = float(rig.env.get("CRAWLER_LEASE_SECONDS", 10))
        self._finished_parts = {}
        self.struck = Counter()
        """How many processes of each kind met each action."""

    def run(self, faults, *options):
        """Crawl the web to its end through `faults`, in the seed's order, and audit the folder."""
        rig, web = self._rig, self._web
        faults = self._random.sample(faults, len(faults))
        total = len(web.page_urls()) + len(web.broken_urls())
        step, web.allowance = total / (len(faults) + 1), 0
        rig.run("enqueue", *web.seeds, "--timeout-seconds", 120, "--render", "http", *options)
        rig.redis.settle()
        self._snapshot = rig.redis.snapshot()
        self._processes = [rig.start(*command) for command in self._commands]
        for number, fault in enumerate(faults, 1):
            rig.wait_for(*self._processes)
            web.allowance = (number + 0.5) * step  # so the crawl cannot outrun the faults
            self._wait(lambda due=number * step: len(web.served) >= due)
            self._strike(fault)
            self._check_finished_parts()
        web.allowance = total
        rig.wait_for(*self._processes)
        self._wait(rig.is_written)
        stop(*self._processes)
        self._check_finished_parts()
        audit.assert_whole(rig.out, web, rig.counters())

    def _wait(self, condition):
        def checked():
            assert_running(*self._processes)  # only a fault may end one
            self._rig.counters()
            return condition()

        wait_until(checked, 180, "the crawl to go on")

    def _strike(self, fault):
        redis, targets = self._rig.redis, fault.targets.split()
        workers = list(range(1, len(self._processes)))
        chosen = {"sink": [0], "worker": [self._random.choice(workers)], "workers": workers, "redis": []}
        places = [place for target in targets for place in chosen[target]]
        victims = [self._processes[place] for place in places] + [redis.process] * ("redis" in targets)
        self.struck.update(f"{fault.action} {self._commands[place][0]}" for place in places)
        self.struck.update([f"{fault.action} redis {fault.comeback}".strip()] * ("redis" in targets))
        for victim in victims:
            victim.send_signal(signal.SIGKILL if fault.action == "kill" else signal.SIGSTOP)
        if fault.action == "freeze":
            time.sleep(1.25 * self._lease_seconds)
            for victim in victims:
                victim.send_signal(signal.SIGCONT)
            return
        for victim in victims:
            victim.wait()
        if "redis" in targets:
            self._bring_back(fault.comeback)
        for place in places:
            assert "Traceback" not in (said := self._processes[place].log.read_text()), said
            self._processes[place] = self._rig.start(*self._commands[place])
        if "redis" in targets:
            redis.wait_for_rewrite()  # until then, a second crash is beyond the promise

    def _bring_back(self, comeback):
        redis = self._rig.redis
        if comeback == "short":
            redis.lose_last_second(self._random)
        elif comeback == "old":
            redis.restore(self._snapshot)
        redis.start()
        if comeback:  # the last snapshot may now be of a history that never happened
            self._snapshot = redis.snapshot()

    def _check_finished_parts(self):
        found = audit.contents(self._rig.out, "*[a-z][!n]-[0-9]*")  # pages-00001, not pages.open-00001
        assert self._finished_parts.items() <= found.items(), "a finished part changed"
        self._finished_parts = found
