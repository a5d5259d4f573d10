"""The promises that a busy machine cannot break. `measure` also waits until every crawl has advanced."""

import pytest

from tests.faults.politeness import CONCURRENCY, Hanging, measure
from tests.faults.rig import Rig


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path) as running:
        yield running


def test_two_crawls_share_domains_politely(rig, site):
    """Answers take four delays, so that the cap on concurrency has work to do as well."""
    figures = measure(rig, site, domains=20, window=1, delay=0.15, seconds=0.6)
    figures.assert_polite()
    assert figures.most_at_once == CONCURRENCY


@pytest.mark.parametrize("hang_on_robots", [True, False])
def test_hanging_domains_cannot_fill_a_worker(rig, site, hang_on_robots):
    """More domains hang than the worker has room for, and none times out while the test waits."""
    hanging = Hanging(40, on_robots=hang_on_robots, timeout=600)
    sizes = {"domains": 5, "crawls": 1, "workers": 1, "room": 16}
    measure(rig, site, window=0.1, delay=0.2, seconds=0, hanging=hanging, **sizes).assert_polite()
