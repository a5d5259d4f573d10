"""The fault suite at full size. scripts/soak runs it."""

import argparse
import contextlib
import itertools
import resource
import sys
import tempfile
import time

from tests.cluster.network import run_contained
from tests.faults import mutants, politeness, recovery, scenarios
from tests.faults.chaos import FREEZES, KILLS
from tests.faults.rig import Rig
from tests.faults.web import Web
from tests.index.soak import index
from tests.recrawl.nights import TEN_NIGHTS, Nights
from tests.support.processes import Commands
from tests.support.site import Site


@contextlib.contextmanager
def rig_and_site():
    """With the default lease."""
    with tempfile.TemporaryDirectory(prefix="soak-") as folder, Site() as site, Rig(folder) as rig:
        yield rig, site


def kills(count):
    return list(itertools.islice(itertools.cycle(KILLS), count))


def run_chaos(scenario, faults, seed, sizes, **details):
    with rig_and_site() as (rig, site):
        web, started = Web(site, **sizes), time.monotonic()
        struck = scenario(rig, web, faults, seed, **details).struck
        print(f"{scenario.__name__}: {len(faults)} faults in {time.monotonic() - started:.0f} s, seed {seed}")
        print(f"  processes struck: {dict(sorted(struck.items()))}")
        print(f"  {len(web.page_urls()):,} pages: none lost, none repeated, no torn line")
        print(f"  {len(site.paths()) - len(web.served):,} requests were for a URL already asked")
        if scenario is scenarios.paced:
            print(f"  shortest gap at a domain: {min(site.gaps()):.3f} s")


def chaos(seed):
    """100 kills and 8 freezes in a crawl of 50,000 pages."""
    sizes = {"domains": 200, "pages": 250, "seconds": 0.02, "padding": 4000}
    run_chaos(scenarios.plain, kills(100) + 2 * FREEZES, seed, sizes, workers=3)


def layouts(seed):
    """14 kills each in compressed parts with archives, and in a recrawl."""
    for scenario in (scenarios.in_parts, scenarios.recrawl):
        run_chaos(scenario, kills(14), seed, {"domains": 50, "pages": 100, "seconds": 0.02})


def paced(seed):
    """Every fault, with a delay of 1 s."""
    run_chaos(scenarios.paced, kills(14) + FREEZES, seed, {"domains": 100, "pages": 60})


def cluster(seed):
    """20 failovers and 20 partitions in a crawl of 50,000 pages, on hosts in network namespaces."""
    with tempfile.TemporaryDirectory(prefix="soak-") as folder:
        assert run_contained("tests.cluster.soak", "--seed", seed, folder) == 0


def takeover(_):
    """How soon a killed worker's URLs move again."""
    with rig_and_site() as (rig, site):
        seconds = recovery.seconds_until_moving(rig, Web(site, domains=20))
    print(f"a killed worker's URLs were all asked for again within {seconds:.1f} s")
    assert seconds <= 15


def _measure(title, **sizes):
    with rig_and_site() as (rig, site):
        figures = politeness.measure(rig, site, domains=300, window=30, **sizes)
    print(f"{title}: {figures}")
    figures.assert_polite()
    return figures


def polite(_):
    """Three workers and two crawls on the same 300 domains."""
    figures = _measure("two crawls")
    assert figures.rate_used >= 0.95
    assert min(figures.requests.values()) >= 0.95 * max(figures.requests.values())


def hanging(_):
    """300 healthy domains, alone and then beside 200 that hang."""
    alone = _measure("none hanging", crawls=1).rate_used
    for title, on_robots in [("hanging from the start", True), ("hanging after robots.txt", False)]:
        kept = _measure(title, crawls=1, hanging=politeness.Hanging(200, on_robots)).rate_used / alone
        print(f"  the healthy domains kept {kept:.1%} of their rate")
        assert kept >= 0.9


def nights(seed):
    """Ten nightly recrawls of 1,500 changing pages, in place and into new folders, with faults."""
    for in_place, layout in [(True, ()), (False, ("--compress", "--rotate-bytes", 20_000))]:
        with tempfile.TemporaryDirectory(prefix="soak-") as folder, Site() as site, Commands(folder) as cli:
            run = Nights(cli, site, seed=seed, articles=1500, in_place=in_place, layout=layout)
            run.run(TEN_NIGHTS)
        print(
            f"{'refresh' if in_place else 'crawl --since'}, seed {seed}: {dict(sorted(run.counts.items()))}"
        )
        print("  no live page was dropped, and the corpus ended equal to a fresh crawl's")


def can_fail(_):
    """Remove the fence, then the cut, in a copy of the source, and see the suite go red."""
    for mutant in mutants.MUTANTS:
        print(f"without {mutant.missing}: {mutants.failure_of(mutant)}")


def main():
    runs = {
        run.__name__.replace("_", "-"): run
        for run in (chaos, layouts, paced, cluster, takeover, polite, hanging, nights, index, can_fail)
    }
    parser = argparse.ArgumentParser(
        prog="scripts/soak",
        epilog="runs:\n" + "\n".join(f"  {name:10}{run.__doc__}" for name, run in runs.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("run", nargs="?", default="chaos", choices=[*runs, "all"])
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 10_240), most))  # the sites' sockets
    for run in runs.values() if given.run == "all" else [runs[given.run]]:
        run(given.seed)


if __name__ == "__main__":
    main()
