"""A polite crawl on a cluster of hosts, through failovers and partitions. `scripts/soak cluster` runs it."""

import argparse
import random
import tempfile
import time
from itertools import cycle, islice

from tests.cluster.arrivals import Arrivals
from tests.cluster.faults import FAILOVERS, PARTITIONS
from tests.cluster.hosts import Hosts
from tests.cluster.network import site_address
from tests.faults import audit
from tests.faults.rig import counters, is_written, stop
from tests.faults.web import Web
from tests.support.site import Site

DELAY = 1.0


def _wait_until_all_work(hosts):
    """Until each worker has committed, and the sink has made a checkpoint, on the present primary."""

    def progress():
        client = hosts.client()
        beats = client.hgetall("crawler:_processes")
        committed = {name: row.partition(b'"committed":')[2] for name, row in beats.items()}
        return {name: count for name, count in committed.items() if count} | {
            "sink": client.get("crawler:default:checkpoint")
        }

    before = progress()
    hosts.wait(
        lambda: is_written(hosts.client()) or not before.items() & progress().items(), "every process to work"
    )


def _count_early(arrivals):
    return sum(gap < DELAY for gap in arrivals.gaps())


def _strike(hosts, web, arrivals, faults, chance):
    """Spread the faults evenly over the crawl. Gives the seconds that it took to get over each."""
    total = len(web.page_urls()) + len(web.broken_urls())
    step, recoveries = total / (len(faults) + 1), []
    for number, fault in enumerate(faults, 1):
        hosts.wait(lambda due=number * step: len(web.served) >= due and hosts.is_settled(), "a quiet moment")
        assert counters(hosts.client())["queued"], "the crawl has outrun the faults"
        print(f"  {number}: {fault.__name__}, at {len(web.served):,} URLs", end="")
        fault(hosts, chance)
        ended_at = time.monotonic()
        _wait_until_all_work(hosts)
        recoveries.append(seconds := time.monotonic() - ended_at)
        print(f"; all at work after {seconds:.1f} s, {_count_early(arrivals)} early so far")
    return recoveries


def run(folder, *, seed, domains, pages, count):
    chance, started = random.Random(seed), time.monotonic()
    faults = [each for kinds in (FAILOVERS, PARTITIONS) for each in islice(cycle(kinds), count)]
    chance.shuffle(faults)
    with Hosts(folder) as hosts, Site() as site:
        web = Web(site, domains=domains, pages=pages, seconds=0.05, padding=2000, address=site_address)
        arrivals = Arrivals()
        hosts.start_crawler()
        hosts.commands.run("enqueue", *web.seeds, "--min-delay-seconds", DELAY, "--render", "http")
        recoveries = _strike(hosts, web, arrivals, faults, chance)
        while not is_written(hosts.client()):
            _wait_until_all_work(hosts)
        stop(*hosts.processes.values())
        audit.assert_whole(hosts.out, web, counters(hosts.client()))

    print(f"cluster: {len(faults)} faults in {time.monotonic() - started:.0f} s, seed {seed}")
    print(f"  {len(web.page_urls()):,} pages: none lost, none repeated, no torn line")
    print(f"  {len(site.paths()) - len(web.served):,} requests were for a URL already asked")
    early, shortest = _count_early(arrivals), min(arrivals.gaps())
    print(f"  {early} of {arrivals.count():,} requests were early; shortest gap {shortest:.4f} s")
    print(f"  all were at work within {max(recoveries):.1f} s of a fault's end")
    assert arrivals.count() >= len(site.hits), "some arrivals were not timed"
    assert not early


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--domains", type=int, default=50)
    parser.add_argument("--pages", type=int, default=1000, help="on each domain")
    parser.add_argument("--count", type=int, default=20, help="of failovers, and of partitions")
    parser.add_argument("folder", help="for the output and the logs")
    given = parser.parse_args()
    tempfile.tempdir = given.folder  # so that the servers' files go with it
    run(**vars(given))


if __name__ == "__main__":
    main()
