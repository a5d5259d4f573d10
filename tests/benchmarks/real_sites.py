"""Saved pages of the real web, laid out as many small sites for nginx."""

import base64
import contextlib
import gzip
import random
import sys
import zlib
from pathlib import Path

import orjson

from tests.benchmarks import nginx
from tests.benchmarks.measure import scratch
from tests.training.data import _lines

HALVES = ("tuning", "report")
_FILES_A_ROBOTS_TXT = 20


def pages(folder, halves=HALVES):
    """The HTML of the pages in a folder's *.jsonl.zst files. A site's pages are all in one half."""
    paths = sorted(Path(folder).glob("*.jsonl.zst"))
    if not paths:
        sys.exit(f"{folder} has no *.jsonl.zst files of pages: docs/benchmarks.md says where to get them")
    for path in paths:
        for page in _lines(path):
            host = (page["url"] or "//").split("/")[2]
            if HALVES[zlib.crc32(host.encode()) % 2] in halves:
                yield page["html"].encode(errors="replace")


class RobotsFiles:
    """A different robots.txt for each host, made of the groups of a test suite's files.

    One such file is a line or two. Twenty together have the size of a site's, and `*` gets their rules.
    """

    def __init__(self, cases):
        lines = Path(cases).read_bytes().splitlines()
        files = {base64.b64decode(case["robots"]) for case in map(orjson.loads, lines)}
        self._files = sorted(file for file in files if file.isascii())

    def for_host(self, host):
        files = random.Random(host).sample(self._files, _FILES_A_ROBOTS_TXT)
        lines = [line.strip() for file in files for line in file.splitlines()]
        rules = [line for line in lines if line.lower().startswith((b"allow:", b"disallow:"))]
        own = [b"User-agent: *", *rules, b"Allow: /pages/", b"Disallow: /" + host.encode()]
        return b"\n".join([*files, b"", *own, b""])


def lay_out(root, bodies, robots, host_count):
    """Write a folder for each host. Returns each page's host number and path."""
    hosts, places = nginx.addresses(host_count), []
    for host in hosts:
        (root / host / "pages").mkdir(parents=True)
        (root / host / "robots.txt").write_bytes(robots.for_host(host))
    for number, body in enumerate(bodies):
        path = f"/pages/page-{number}.html"
        (root / f"{hosts[number % host_count]}{path}.gz").write_bytes(gzip.compress(body, 6))
        places.append((number % host_count, path))
    return places


@contextlib.contextmanager
def served(bodies, robots, host_count, schemes):
    """For each scheme, the pages' URLs and what makes a client trust them."""
    with scratch() as root, contextlib.ExitStack() as servers:
        root.chmod(0o755)
        places = lay_out(root, bodies, robots, host_count)
        directives = f'root "{root}/$server_addr"; location /pages/ {{ gzip_static always; }}'
        found = {}
        for scheme in schemes:
            sites = servers.enter_context(nginx.serve(directives, host_count, https=scheme == "https"))
            found[scheme] = [sites.origins[host] + path for host, path in places], sites.env
        yield found
