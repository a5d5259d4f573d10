"""What befalls a cluster of `Hosts`. Each fault returns once its cause is gone."""

import contextlib
import signal
import time

import redis

from crawler.model.leases import LEASE_SECONDS
from tests.cluster.hosts import HOSTS, REDISES, SENTINELS, SINK, WORKERS

_LOST_SECONDS = 1.5
"""How much of the crawl a replica misses before a failover. The Sentinels' patience is 2 s."""


def _others(side):
    return [host for host in HOSTS if host not in side]


def _wait_until_replaced(hosts, primary):
    hosts.wait(lambda: hosts.primary() != primary, "a failover")


@contextlib.contextmanager
def _replica_left_behind(hosts):
    with hosts.network.cut([hosts.primary()], [hosts.replica()]):
        time.sleep(_LOST_SECONDS)
        yield


def _order_failover(hosts, random):
    primary, sentinel = hosts.primary(), hosts.servers[random.choice(SENTINELS)]

    def replaced():
        if hosts.primary() != primary:
            return True
        with contextlib.suppress(redis.ResponseError):  # one is under way, or it doubts the replica
            sentinel.client.sentinel_failover("tiptoe")
        time.sleep(1)
        return False

    hosts.wait(replaced, "a failover")


def planned(hosts, random):
    _order_failover(hosts, random)


def planned_with_a_late_replica(hosts, random):
    with _replica_left_behind(hosts):
        _order_failover(hosts, random)


def primary_killed(hosts, _):
    primary = hosts.primary()
    with _replica_left_behind(hosts):
        hosts.servers[primary].kill()
    _wait_until_replaced(hosts, primary)
    hosts.restart(primary)


def primary_hangs(hosts, random):
    """Its host goes on answering for it."""
    primary = hosts.primary()
    with _replica_left_behind(hosts):
        hosts.servers[primary].process.send_signal(signal.SIGSTOP)
    _wait_until_replaced(hosts, primary)
    time.sleep(random.uniform(0, 8))
    hosts.servers[primary].process.send_signal(signal.SIGCONT)


def primary_vanishes(hosts, random):
    """Its connections are never closed, and it comes back believing that it is the primary."""
    primary = hosts.primary()
    with _replica_left_behind(hosts), hosts.network.cut([primary], _others(REDISES)):
        _wait_until_replaced(hosts, primary)
        time.sleep(random.uniform(0, 8))


def _cut_for_a_while(hosts, random, some, others):
    """For less than a lease, or for more."""
    with hosts.network.cut(some, others):
        time.sleep(random.uniform(0.1, 1.5) * LEASE_SECONDS)


def worker_from_redis(hosts, random):
    _cut_for_a_while(hosts, random, [random.choice(WORKERS)], random.choice([REDISES, REDISES + SENTINELS]))


def sink_from_redis(hosts, random):
    _cut_for_a_while(hosts, random, [SINK], random.choice([REDISES, REDISES + SENTINELS]))


def _split_brain(hosts, random, side, other_side):
    primary = hosts.primary()
    with hosts.network.cut(side, other_side):
        _wait_until_replaced(hosts, primary)
        time.sleep(random.uniform(4, 8))


def primary_from_sentinels(hosts, random):
    """The workers and the sink reach both primaries."""
    _split_brain(hosts, random, [hosts.primary()], [hosts.replica(), *SENTINELS])


def primary_with_a_minority(hosts, random):
    """The old primary keeps a Sentinel, a worker and the sink on its side."""
    side = [hosts.primary(), random.choice(SENTINELS), random.choice(WORKERS), SINK]
    _split_brain(hosts, random, side, _others(side))


FAILOVERS = (planned, planned_with_a_late_replica, primary_killed, primary_hangs, primary_vanishes)
PARTITIONS = (worker_from_redis, sink_from_redis, primary_from_sentinels, primary_with_a_minority)
