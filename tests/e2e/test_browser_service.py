"""deploy/run-browser, which is Compose's browser service. As there, it runs with no route out."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from crawler.browser import local
from tests.cluster.network import contained
from tests.support.processes import REPO

SERVICE = REPO / "deploy/run-browser"
PAGE = """<!doctype html><title>App</title><div id="app"></div>
<script>app.innerHTML = `<h1>Rendered</h1><p>${navigator.onLine ? "Online" : "Offline"}.</p>`</script>"""
SCRAPE = """
ip link set lo up
"$0" >/dev/null &
"$1" -m http.server --bind 127.0.0.1 8000 >/dev/null &
for url in 127.0.0.1:8000 127.0.0.1:9222/json/version; do
    until wget --no-proxy -qO /dev/null "$url"; do sleep 0.1; done
done
"$1" -m crawler scrape http://127.0.0.1:8000/ --render browser --format markdown --json
"""


def test_the_service_renders_a_page_that_believes_it_is_online(cli):
    programs = "chromium-headless-shell", "socat", "wget", "ip", "unshare", "setpriv"
    if not all(map(shutil.which, programs)) or subprocess.run(contained("true")).returncode:
        pytest.skip(f"needs network namespaces and {', '.join(programs)}")
    (cli.folder / "index.html").write_text(PAGE)
    printed = subprocess.check_output(
        contained("bash", "-c", SCRAPE, SERVICE, sys.executable),
        cwd=cli.folder,
        env=cli.env | {"CRAWLER_CDP_URL": "http://127.0.0.1:9222", "HOME": str(cli.folder)},
        timeout=90,
    )
    assert json.loads(printed)["markdown"].strip() == "# Rendered\n\nOnline."


def test_the_service_is_tuned_as_a_local_browser_is():
    flags = dict(re.findall(r"(--[\w-]+)=('[^']*'|\S+)", SERVICE.read_text()))
    assert set(flags["--disable-features"].split(",")) <= set(local._FEATURES_OFF)
    for name in ("--enable-features", "--js-flags", "--host-resolver-rules"):
        assert name + "=" + flags[name].strip("'") in local._FLAGS
