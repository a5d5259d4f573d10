"""Short chaos runs. scripts/soak has the long ones."""

from tests.faults import scenarios
from tests.faults.chaos import FREEZES, KILLS, Fault
from tests.faults.web import Web

FOR_THE_SINK = [Fault("kill", "sink"), Fault("kill", "redis", "old"), Fault("kill", "sink redis", "short")]


def test_each_page_once_through_every_fault(rig, site):
    scenarios.plain(rig, Web(site, domains=10, pages=150, seconds=0.005), KILLS + FREEZES, seed=1)


def test_no_request_is_early_through_faults(rig, site):
    faults = [Fault("kill", "worker"), Fault("kill", "redis", "old"), Fault("kill", "redis", "short")]
    scenarios.paced(rig, Web(site, domains=20, pages=5), faults, seed=2, delay=0.4)


def test_compressed_parts_and_their_archives(rig, site):
    scenarios.in_parts(rig, Web(site, domains=5, pages=80, seconds=0.01), FOR_THE_SINK, seed=3)


def test_a_recrawl_reports_each_change_once(rig, site):
    scenarios.recrawl(rig, Web(site, domains=5, pages=60), FOR_THE_SINK, seed=4)
