"""Shows that the suite can fail, by taking one safeguard out of a copy of the source."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.support.processes import REPO


class Mutant(NamedTuple):
    missing: str
    path: str
    old: str
    new: str
    test: str


MUTANTS = [
    Mutant(
        "the fence",  # a lease that was taken back is still honoured
        "crawler/frontier/lua/lib/leases.lua",
        "  requeue(lease, true, {})",
        "  requeue(lease, true, {})\n  rewritten[#rewritten + 1], closed[#closed] = lease, ''\n"
        "  call('ZREM', keys.EXPIRIES, lease.id)",
        "test_leases.py::test_a_thawed_worker_changes_nothing[FreezesBeforeCommit-2]",
    ),
    Mutant(
        "the cut",  # the sink goes on from where it was, whatever Redis remembers
        "crawler/output/write/ownership.py",
        "_describing(stored, crawl), wanted\n",
        "_describing(stored, crawl), stored.acknowledged\n",
        "test_chaos.py::test_each_page_once_through_every_fault",
    ),
]


def failure_of(mutant):
    """What the audit of the output or of the counters says. Any other result is an error."""
    with tempfile.TemporaryDirectory(prefix="mutant-") as folder:
        for name in ("crawler", "workers", "tests"):
            shutil.copytree(REPO / name, Path(folder, name), ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(REPO / "pyproject.toml", folder)
        path = Path(folder, mutant.path)
        assert path.read_text().count(mutant.old) == 1, f"{mutant.path} has changed: update this mutant"
        path.write_text(path.read_text().replace(mutant.old, mutant.new))
        command = [sys.executable, "-m", "pytest", "-q", "--tb=short", f"tests/faults/{mutant.test}"]
        said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    wrong_output, wrong_counters = r"\w+: \d+ lost, \d+ repeated, \d+ unexpected", r"\{'discovered'.*\}"
    found = re.search(f"AssertionError: ({wrong_output}|{wrong_counters})", said)
    assert found, f"the audit did not notice that {mutant.missing} was gone:\n{said}"
    return f"red, as it should be ({found[1]})"
