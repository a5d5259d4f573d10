"""What an output folder must hold after any fault. It is read with no code of the crawler's."""

import json
import subprocess
import sys
from collections import Counter
from urllib.parse import urlsplit

import duckdb
from fastwarc.warc import ArchiveIterator, WarcRecordType


def records(folder, stream):
    """Every line of a stream's files, plain or compressed. A torn line fails."""
    found = []
    for path in sorted(folder.glob(f"{stream}*.jsonl*")):
        data = subprocess.check_output(["zstd", "-dc", path]) if path.suffix == ".zst" else path.read_bytes()
        assert data.endswith(b"\n") or not data, f"{path.name} ends in a torn line"
        found += map(json.loads, data.splitlines())
    return found


def urls(folder, stream):
    return [record["url"] for record in records(folder, stream)]


def assert_once(found, expected, where):
    counts = Counter(found)
    lost, strange = set(expected) - counts.keys(), counts.keys() - set(expected)
    repeated = [each for each, count in counts.items() if count > 1]
    if lost or repeated or strange:
        raise AssertionError(
            f"{where}: {len(lost)} lost, {len(repeated)} repeated, {len(strange)} unexpected, "
            f"such as {[*lost, *repeated, *strange][:3]}"
        )


def assert_whole(folder, web, counters=None, *, discarded=()):
    """Each of the web's pages is there once, apart from those that had to be `discarded`."""
    pages, discards = set(web.page_urls()) - set(discarded), [*web.broken_urls(), *discarded]
    assert_once(urls(folder, "pages"), pages, "pages")
    assert_once(urls(folder, "link_graph"), pages, "link_graph")
    assert_once(urls(folder, "discarded"), discards, "discarded")
    ended = {"queued": 0, "in_flight": 0, "pages": len(pages), "discarded": len(discards)}
    assert counters in (None, ended | {"discovered": len(pages) + len(discards)}), counters


def assert_valid(folder):
    """For a crawl that is not over: whole lines, no repeat, and the two files in step."""
    pages = urls(folder, "pages")
    assert_once(pages, pages, "pages")
    assert pages == urls(folder, "link_graph")
    return pages


def assert_duckdb_reads(folder, web):
    rows = duckdb.execute("SELECT url FROM read_json(?, union_by_name = true)", [f"{folder}/pages-*.zst"])
    assert_once([url for (url,) in rows.fetchall()], web.page_urls(), "DuckDB")


def assert_archived(folder, web):
    archives, found = sorted(folder.glob("*.warc.gz")), []
    check = subprocess.check_output([sys.executable, "-m", "warcio.cli", "check", "-v", *archives], text=True)
    assert check.count("digest pass") == len(web.page_urls()) + len(archives)
    for path in archives:
        with path.open("rb") as file:
            for record in ArchiveIterator(file, record_types=WarcRecordType.response):
                found.append(url := record.headers["WARC-Target-URI"])
                assert record.reader.read().decode() == web.reply(urlsplit(url).path).body
    assert_once(found, web.page_urls(), "archive")


def contents(folder, pattern="*"):
    """A folder's own files, to compare before and after. Locks are not output."""
    files = (path for path in folder.glob(pattern) if path.is_file() and path.suffix != ".lock")
    return {path.name: path.read_bytes() for path in files}
