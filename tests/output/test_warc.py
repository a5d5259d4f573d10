import gzip
import subprocess
import sys

from fastwarc.warc import ArchiveIterator, WarcRecordType

from crawler.model.records import Record
from tests.output.folders import ARCHIVED, every_layout, fill, page, response, url_of


def test_headers_are_true_of_the_stored_body():
    body = gzip.compress(b"hello")
    headers = [
        (b"Content-Encoding", b"gzip"),
        (b"Transfer-Encoding", b"chunked"),
        (b"Content-Length", b"99"),
        (b"SET-COOKIE", b"secret=1"),
        (b"X-Name", b"caf\xe9"),
        (b"X-Split", b"a\r\n\r\nb"),
    ]
    record, http, payload = gzip.decompress(response(url_of("a"), body, headers)).split(b"\r\n\r\n", 2)
    assert record.startswith(b"WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: 2026-01-02T03:04:05.678Z\r\n")
    assert http.split(b"\r\n") == [
        b"HTTP/1.1 200 OK",
        b"Content-Encoding: gzip",
        b"X-Crawler-Transfer-Encoding: chunked",
        b"X-Crawler-Content-Length: 99",
        b"X-Name: caf\xe9",
        b"X-Split: a    b",
    ]
    assert payload == body + b"\r\n\r\n"


@every_layout
def test_warcio_and_fastwarc_accept_the_archive(tmp_path, layout):
    bodies = [b"", b"<p>a</p>", bytes(range(256)) * 999, gzip.compress(b"b"), b"HTTP/1.1 404 No\r\n\r\n"]
    records = []
    for n, body in enumerate(bodies):
        headers = [(b"Content-Length", b"%d" % len(body)), (b"X-Name", b"caf\xe9")]
        records.append(
            Record("page", url_of(n), page(n).parts | {"warc": response(url_of(n), body, headers)})
        )
    fill(tmp_path, records, crawl=ARCHIVED, **layout)
    archives = sorted(tmp_path.glob("*.warc.gz"))
    command = [sys.executable, "-m", "warcio.cli", "check", "-v", *archives]
    assert subprocess.check_output(command, text=True).count("digest pass") == len(bodies) + len(archives)
    found = []
    for path in archives:
        with path.open("rb") as file:
            for each in ArchiveIterator(file, record_types=WarcRecordType.response):
                found.append((each.headers["WARC-Target-URI"], each.reader.read()))
    assert found == [(url_of(n), body) for n, body in enumerate(bodies)]
