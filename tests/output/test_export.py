import itertools
import unicodedata
from dataclasses import replace

import pytest
import yaml

from crawler.errors import CrawlerError
from crawler.output.read.export import export_markdown, file_name
from tests.output.folders import CRAWL, fill, page, snapshot, url_of


def convert(page):
    return "converted"


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://example.com/", "example.com/index.md"),
        ("https://example.com/docs/intro", "example.com/docs/intro.md"),
        ("http://127.0.0.1:8000/a/b.html", "127.0.0.1_http_8000/a/b.html.md"),
    ],
)
def test_ordinary_names_spell_the_url(url, name):
    assert str(file_name(url)) == name


def test_names_never_clash_or_leave_the_folder(tmp_path):
    pieces = ["", "a", "A", "a.md", "a.MD", "a_md", "index", "..", "%2e%2e", "%2F", "%00", "con", "_", "a?b"]
    pieces += ["%C3%A9", "e%CC%81", "x" * 300, "%E6%97%A5" * 300, "a.", "-rf", "a\\..\\b"]
    urls = {url_of("/".join(each)) for size in (1, 2) for each in itertools.product(pieces, repeat=size)}
    urls |= {url_of("deep/" * 999), "http://example.com/", "https://example.com_http/", "http://[::1]:80/"}
    fill(tmp_path / "in", [page(url) for url in sorted(urls)])
    assert export_markdown(tmp_path / "in", tmp_path / "out", convert) == len(urls)
    first = snapshot(tmp_path / "out")
    del first[".exported"]
    folded = {unicodedata.normalize("NFD", name).casefold(): data for name, data in first.items()}
    assert sum(map(bool, folded.values())) == len(urls)
    assert all(name.endswith(".md") == bool(data) for name, data in folded.items())
    assert {path.name for path in tmp_path.iterdir()} == {"in", "out"}
    export_markdown(tmp_path / "in", tmp_path / "out", convert)
    assert snapshot(tmp_path / "out").items() > first.items()
    assert len(snapshot(tmp_path / "out")) == len(first) + 1


@pytest.mark.parametrize("title", ['a: "b" #c \\', "x\n---\ny", "\x00\x7f\x85\u2028\ufffe é 😀", "null", ""])
def test_front_matter_is_yaml(tmp_path, title):
    fill(tmp_path / "in", [page("a", title=title)])
    export_markdown(tmp_path / "in", tmp_path / "out", convert)
    front, body = (tmp_path / "out/example.com/a.md").read_text().removeprefix("---\n").split("\n---\n")
    assert (yaml.safe_load(front), body) == ({"url": url_of("a"), "title": title}, "\nconverted\n")


def test_stored_markdown_is_used_and_pages_without_content_are_left_out(tmp_path):
    pages = [page("a", markdown="all"), page("b", fit_markdown="main"), page("c"), page("d.pdf", html=None)]
    fill(tmp_path / "in", pages, [page("e", final_url=url_of("a"), markdown="same URL")], compress=True)
    assert export_markdown(tmp_path / "in", tmp_path / "out", convert) == 4
    texts = [path.read_text().splitlines()[-1] for path in sorted(tmp_path.glob("out/*/*"))]
    assert texts == ["all", "same URL", "main", "converted"]


def test_a_folder_without_content_is_an_error(tmp_path):
    fill(tmp_path / "in", [page("a", html=None)])
    with pytest.raises(CrawlerError, match="no page content"):
        export_markdown(tmp_path / "in", tmp_path / "out", convert)


def test_a_symbolic_link_does_not_lead_out(tmp_path):
    fill(tmp_path / "in", [page("a")])
    (tmp_path / "out").mkdir()
    (tmp_path / "out/example.com").symlink_to(tmp_path)
    with pytest.raises(CrawlerError, match="symbolic link"):
        export_markdown(tmp_path / "in", tmp_path / "out", convert)
    assert not (tmp_path / "a.md").exists()


def test_only_its_own_files_for_pages_that_have_gone_are_pruned(tmp_path):
    def export(name, seed, *pages):
        fill(tmp_path / name, [page(each) for each in pages], crawl=replace(CRAWL, seeds=(seed,)))
        export_markdown(tmp_path / name, tmp_path / "out", convert)

    export("first", "docs", "a", "gone/b", "edited")
    export("other", "blog", "post")
    site = tmp_path / "out/example.com"
    (site / "edited.md").write_text("my edit")
    (site / "mine.md").write_text("mine")
    export("second", "docs", "a", "c")
    assert sorted(snapshot(site)) == ["a.md", "c.md", "edited.md", "mine.md", "post.md"]


def test_nothing_is_pruned_when_parts_were_shipped(tmp_path):
    fill(tmp_path / "in", [page("a"), page("b")], rotate_bytes=1)
    export_markdown(tmp_path / "in", tmp_path / "out", convert)
    (tmp_path / "in/pages-00001.jsonl").unlink()
    export_markdown(tmp_path / "in", tmp_path / "out", convert)
    assert sorted(snapshot(tmp_path / "out/example.com")) == ["a.md", "b.md"]
