import pytest

from tests.faults.rig import Rig
from tests.faults.web import Web


@pytest.fixture
def rig(tmp_path):
    """A cluster with leases of a second and a half."""
    with Rig(tmp_path, lease_seconds=1.5) as running:
        yield running


@pytest.fixture
def web(site):
    return Web(site)
