import json
import ssl

import pytest
import trustme

import crawler
from crawler.index import syncing
from tests.index.folders import write
from tests.index.servers import PASSWORD, vector_of
from tests.support.model_server import KEY, Reply, failure
from tests.support.processes import free_port
from tests.support.site import Site, status

MODEL = "openai:small"
PAGES = {f"p{n}": f"# Page {n}\n\nAbout {n}.\n\n## More\n\nOn {n}." for n in range(40)}


def counts(report):
    return report.written, report.embedded, report.deleted, report.unchanged


async def test_only_what_changed_is_written_and_embedded(server, endpoint, tmp_path):
    folder, index, afresh = write(tmp_path / "out", PAGES), server.new_index(), server.new_index()
    assert counts(await crawler.sync(folder, index, embed=MODEL)) == (80, 80, 0, 0)
    [row] = [row for row in server.rows(index) if row["text"] == "## More\n\nOn 7."]
    assert (row["crawl"], row["url"], row["title"]) == ("id-1", "https://example.com/p7", "p7")
    assert row["headings"] == ["Page 7", "More"]
    assert row["embedding"] == vector_of("Page 7 > More\n## More\n\nOn 7.")
    assert counts(await crawler.sync(folder, index, embed=MODEL)) == (0, 0, 0, 80)

    pages = PAGES | {"p1": PAGES["p1"] + " Edited: '); \0 %s {x}", "moved": PAGES["p2"]}
    del pages["p2"], pages["p3"]
    endpoint.texts.clear()
    assert counts(await crawler.sync(write(folder, pages), index, embed=MODEL)) == (3, 1, 5, 75)
    assert endpoint.texts == ["Page 1 > More\n## More\n\nOn 1. Edited: '); \ufffd %s {x}"]
    await crawler.sync(folder, afresh, embed=MODEL)
    assert server.rows(index) == server.rows(afresh)


async def test_a_page_is_cut_again_only_if_it_or_the_index_has_changed(server, tmp_path, monkeypatch):
    titles, chunks_of = [], syncing.chunks_of

    def noting_titles(page, options):
        titles.append(page["title"])
        return chunks_of(page, options)

    async def sync(index):
        titles.clear()
        return counts(await crawler.sync(folder, index)), len(titles)

    monkeypatch.setattr(syncing, "chunks_of", noting_titles)
    folder, index = write(tmp_path / "out", PAGES), server.new_index()
    assert await sync(index) == ((80, 0, 0, 0), 40)
    assert await sync(index) == ((0, 0, 0, 80), 0)
    write(folder, PAGES | {"p1": PAGES["p1"] + " Edited."})
    assert await sync(index) == ((1, 0, 1, 79), 1)
    assert await sync(server.new_index()) == ((80, 0, 0, 0), 40)
    (folder / ".index/sync/cuts.sqlite").write_text("damaged" * 100)
    assert await sync(index) == ((0, 0, 0, 80), 40)
    assert await sync(index) == ((0, 0, 0, 80), 0)


async def test_pages_are_cut_again_when_an_option_for_that_changes(server, tmp_path):
    pages, index = {"long": "\n\n".join(f"Paragraph {n} of many. " * 8 for n in range(6))}, server.new_index()
    assert counts(await crawler.sync(write(tmp_path / "out", pages), index)) == (1, 0, 0, 0)
    folder = write(tmp_path / "out", pages, options={"chunk_size": 200})
    assert counts(await crawler.sync(folder, index)) == (6, 0, 1, 0)


async def test_crawls_share_an_index_and_keep_to_their_own_rows(server, tmp_path):
    index, first = server.new_index(), write(tmp_path / "first", PAGES)
    await crawler.sync(first, index)
    rows = server.rows(index)
    await crawler.sync(write(tmp_path / "second", PAGES, crawl_id="id-2"), index, label="wiki")
    third = write(tmp_path / "third", {"p0": "Alone."}, crawl_id="id-3")
    assert counts(await crawler.sync(third, index, label="wiki")) == (1, 0, 80, 0)
    assert server.rows(index)[:80] == rows
    assert [(row["crawl"], row["text"]) for row in server.rows(index)[80:]] == [("wiki", "Alone.")]


async def test_a_refusal_changes_nothing(server, endpoint, tmp_path):
    folder, index, foreign = write(tmp_path / "out", PAGES), server.new_index(), server.new_index()
    await crawler.sync(folder, index, embed=MODEL)
    rows = server.rows(index)
    write(folder, {"other": "Other."})
    for model in ("openai:large", None):
        with pytest.raises(crawler.Refusal, match="made with the model 'openai:small'"):
            await crawler.sync(folder, index, embed=model)
    with pytest.raises(crawler.CrawlerError, match="holds no page content"):
        await crawler.sync(write(folder, {"empty": ""}), index, embed=MODEL)
    parts = write(tmp_path / "parts", PAGES, rotate_bytes=1500)
    (parts / "pages-00001.jsonl").unlink()
    with pytest.raises(crawler.Refusal, match=r"part 1 .* was moved away"):
        await crawler.sync(parts, index, embed=MODEL)
    assert server.rows(index) == rows
    server.occupy(foreign)
    with pytest.raises(crawler.Refusal, match="was not made by sync"):
        await crawler.sync(folder, foreign)


async def test_a_model_that_fails_costs_no_work_twice(server, endpoint, tmp_path):
    folder, index = write(tmp_path / "out", PAGES), server.new_index()
    endpoint.replies += [Reply(200, {"data": []}), None, failure(400, f"bad key {KEY}")]
    with pytest.raises(crawler.CrawlerError, match="not one vector for each text"):
        await crawler.sync(folder, index, embed=MODEL)
    assert server.rows(index) is None
    with pytest.raises(crawler.CrawlerError, match=r"bad key \*\*\*"):
        await crawler.sync(folder, index, embed=MODEL)
    assert counts(await crawler.sync(folder, index, embed=MODEL)) == (16, 16, 0, 64)


def test_an_index_that_cannot_be_used_gets_one_line(postgres, site, cli, tmp_path):
    folder, index, closed = write(tmp_path / "out", PAGES), postgres.new_index(), free_port()
    site.fallback = status(401)
    reasons = {
        index.replace(PASSWORD, "secret"): "password authentication failed",
        f"postgresql://me:secret@127.0.0.1:{closed}/db": "Connection refused",
        f"postgresql://me:secret%zz@127.0.0.1:{closed}/db": "percent-encoded",
        site.url("/docs").replace(
            "http://", "opensearch+http://me:secret@"
        ): "refused the user name or password",
        f"opensearch+http://me:secret@127.0.0.1:{closed}/docs": "cannot be reached",
        f"opensearch+http://me:secret@127.0.0.1:{closed}": "/INDEX",
        "mysql://me:secret@127.0.0.1/db": "name the index as postgresql://",
    }
    for url, reason in reasons.items():
        done = cli.run("sync", folder, "--to", url, status=None)
        [line] = done.stderr.splitlines()
        assert done.returncode and reason in line and "secret" not in line, line
    assert postgres.rows(index) is None


async def test_opensearch_is_reached_over_tls_with_its_password(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("OPENSEARCH_PASSWORD", "secret")
    folder = write(tmp_path / "out", PAGES)
    with Site(tls=context) as site:
        site.fallback, url = (
            status(401),
            site.url("/search/docs").replace("https://", "opensearch+https://me@"),
        )
        with pytest.raises(crawler.CrawlerError, match="certificate verify failed"):
            await crawler.sync(folder, url)
        with pytest.raises(crawler.CrawlerError, match="refused the user name or password"):
            await crawler.sync(folder, f"{url}?ca_certs={tmp_path}/ca.pem")
    [hit] = site.hits
    assert (hit.path, hit.headers["authorization"]) == ("/search/docs/_mapping", "Basic bWU6c2VjcmV0")


PLUGIN = """
import json, pathlib

class JsonFile:
    def open(self, url, crawl):
        self.path = pathlib.Path(url)
        self.rows = json.loads(self.path.read_text()) if self.path.exists() else {}
    def model(self): return "none"
    def create(self, model, dimensions): pass
    def stored(self): return [(id, *row[:2]) for id, row in self.rows.items()]
    def embeddings(self, ids): return {}
    def write(self, rows): self.rows |= {r.id: [r.digest, r.embedding_digest, r.text] for r in rows}
    def delete(self, ids): self.rows = {id: row for id, row in self.rows.items() if id not in ids}
    def close(self): self.path.write_text(json.dumps(self.rows))
"""


def test_a_plug_in_is_another_kind_of_index(cli, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    for pages in ({"a": "One.", "b": "Two."}, {"a": "One.", "c": "Three."}):
        folder = write(tmp_path / "out", pages)
        done = cli.run("sync", folder, "--to", "rows.json", "--plugin", "mine:JsonFile", "--json")
    assert json.loads(done.stdout) == {
        "crawl": "id-1",
        "written": 1,
        "embedded": 0,
        "deleted": 1,
        "unchanged": 1,
    }
    assert [row[2] for row in json.loads((tmp_path / "rows.json").read_text()).values()] == ["One.", "Three."]
