"""Records and folders for the tests of the output layer."""

import gzip
import io
import random

import orjson
import pytest
import zstandard

from crawler.model.records import CrawlIdentity, Record, line
from crawler.output.warc import warc_records
from crawler.output.write.folder import LOCK_FILE, FolderStore

CRAWL = CrawlIdentity("docs", "id-1", {"formats": ["html"], "query": "normalise"})
ARCHIVED = CrawlIdentity("docs", "id-1", {"formats": ["html", "warc"], "sitemaps": True}, recrawl=True)
LAYOUTS = {
    "plain": {},
    "compressed": {"compress": True},
    "rotated": {"rotate_bytes": 1500},
    "both": {"compress": True, "rotate_bytes": 1500},
}
every_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def url_of(name):
    return name if "://" in str(name) else f"https://example.com/{name}"


def page(name, *, outlinks=(), archived=False, body=None, **fields):
    url = url_of(name)
    html = f"<p>{random.Random(url).randbytes(100).hex()}</p>"
    data = {"url": url, "final_url": url, "status_code": 200, "depth": 1, "title": "A", "size": 100}
    data |= {"html": html} | fields
    links = {"url": url, "final_url": data["final_url"], "outlinks": [url_of(each) for each in outlinks]}
    parts = {"pages": line(data), "link_graph": line(links)}
    if archived:
        parts["changes"] = line({"url": url, "change": "added"})
        parts["warc"] = response(data["final_url"], html.encode())
    if body is not None:
        parts["file"] = body
    return Record("page", url, parts)


def response(url, body, headers=()):
    return warc_records(
        url=url,
        date="2026-01-02T03:04:05.678Z",
        http_version="HTTP/1.1",
        status=200,
        reason="OK",
        headers=list(headers),
        body=body,
    )


def discard(name, outcome="http_error", status_code=404):
    data = {"url": url_of(name), "outcome": outcome, "reason": "why", "status_code": status_code}
    return Record("discard", data["url"], {"discarded": line(data)})


def sitemap(name):
    return Record("sitemap", url_of(name), {"sitemaps": line({"url": url_of(name), "urls": []})})


def fill(directory, *batches, crawl=CRAWL, ended=True, **layout):
    """Write the batches to a new folder, and return the checkpoint before and after each."""
    store = FolderStore(directory, **layout)
    checkpoints = [store.open(crawl, None)]
    for batch in batches:
        checkpoints.append(store.write(batch))
        store.acknowledge()
    store.close(ended=ended)
    return checkpoints


def snapshot(directory):
    files = (path for path in directory.rglob("*") if path.name != LOCK_FILE)
    return {str(path.relative_to(directory)): path.is_file() and path.read_bytes() for path in files}


def content(path):
    """A file's bytes, decompressed without any reader of ours."""
    data = path.read_bytes()
    if path.suffix == ".zst":
        return zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True).read()
    return gzip.decompress(data) if path.suffix == ".gz" else data


def urls_in(directory, pattern):
    lines = b"".join(content(path) for path in sorted(directory.glob(pattern))).splitlines()
    return [orjson.loads(each)["url"] for each in lines]
