import gzip
import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler import limits
from crawler.sitefiles.sitemaps import Sitemap, parse_sitemap

SUITE = Path(__file__).parents[3] / "shared/suites/sitemaps"
SITE = "https://a.test"


def parse(body):
    return parse_sitemap(body if isinstance(body, bytes) else body.encode(), f"{SITE}/maps/s.xml")


def urlset(*locations):
    entries = "".join(f"<url><loc>{location}</loc></url>" for location in locations)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def paths(sitemap):
    return [url.removeprefix(SITE) for url, _ in sitemap.urls]


@pytest.mark.skipif(not SUITE.exists(), reason="the crawler-commons sitemap suite is absent")
def test_crawler_commons_counts():
    expected = json.loads((SUITE / "expected.json").read_text())
    assert len(expected) == 29
    for name, case in expected.items():
        sitemap = parse_sitemap((SUITE / name).read_bytes(), case["sitemap_url"])
        counts = (0, case["count"]) if case["kind"] == "index" else (case["count"], 0)
        assert (len(sitemap.urls), len(sitemap.sitemaps)) == counts, name
        assert bool(sitemap.error) == ("truncated" in name), name


@pytest.mark.parametrize("declared", ["", ' xmlns:image="urn:image"'])
def test_a_url_set(declared):
    body = f"""\n\n<?xml version="1.0"?><!-- not <html> --><urlset{declared}>
        <url><lastmod> 2024-01-02 </lastmod><loc>\n {SITE}/a \n</loc>
          <image:image><image:loc>/a.png</image:loc></image:image><image:loc>/b.png</image:loc></url>
        <url><loc>b</loc></url><url><loc> </loc></url><url><loc>ftp://a.test/</loc></url></urlset>"""
    assert parse(body) == parse(gzip.compress(body.encode()))
    assert parse(body) == Sitemap([(f"{SITE}/a", "2024-01-02"), (f"{SITE}/maps/b", None)])


def test_an_index():
    body = "<sitemapindex><sitemap><loc>/1.xml</loc></sitemap></sitemapindex>"
    assert parse(body) == Sitemap(sitemaps=[f"{SITE}/1.xml"])


def test_feeds():
    rss = """<rss xmlns:atom="urn:a"><channel><link>/home</link>
        <item><atom:link href="/other"/><guid>https://a.test/?p=1</guid><link>/a</link><pubDate>D</pubDate></item>
        <item><guid>tag-7</guid></item><item><guid>https://a.test/b</guid></item></channel></rss>"""
    assert parse(rss) == Sitemap([(f"{SITE}/a", "D"), (f"{SITE}/b", None)])
    atom = """<feed><link href="/home"/><entry><link rel="edit" href="/edit"/><link href="/a?b&amp;c&d"/>
        <source><link href="/source"/></source><published>P</published><updated>U</updated></entry></feed>"""
    assert parse(atom) == Sitemap([(f"{SITE}/a?b&c&d", "U")])


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_text_list(newline):
    lines = [f" {SITE}/{n} " for n in range(9000)]
    sitemap = parse("\ufeff" + newline.join([*lines, "", "a note", f"{SITE}/{'x' * 300_000}", f"{SITE}/end"]))
    assert (paths(sitemap), sitemap.error) == ([f"/{n}" for n in range(9000)] + ["/end"], None)


@pytest.mark.parametrize(
    ("written", "path"),
    [
        ("/?a=1&b=2&copy=3&reg;", "/?a=1&b=2&copy=3&reg;"),
        ("/?a&amp;b&#38;c&#x26;d", "/?a&b&c&d"),
        ("/?a&amp;amp;b", "/?a&amp;b"),
        ("<![CDATA[/?a&b&amp;c]]>", "/?a&b&amp;c"),
        ("/&#xD800;&#233;", "/%EF%BF%BD%C3%A9"),
    ],
)
def test_ampersands(written, path):
    assert paths(parse(urlset(written, "/next"))) == [path, "/next"]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1", "GBK"])
def test_encodings(encoding):
    body = f'<?xml version="1.0" encoding="{encoding}"?>{urlset("/é")}'.encode(encoding)
    assert paths(parse(body)) == ["/%C3%A9"]


@pytest.mark.parametrize(
    "damage",
    [
        b"<title>\xff\x00\x0b\x1b\xef\xbf\xbf</title>",
        b"<title>a < b ]]> c</title>",
        b"<title>one<br>two</title>",
        b"<title>one</b></title>",
        b"<title x=1>one</title>",
        b"<title>",
        b"</url></url><url>",
        b"<url>",
    ],
)
def test_damage_in_one_entry_costs_no_other(damage):
    body = (
        b"<urlset>"
        + b"".join(b"<url><loc>/%d</loc>%b</url>" % (n, damage) for n in range(4000))
        + b"</urlset>"
    )
    assert paths(parse(body)) == [f"/{n}" for n in range(4000)]


def test_entries_inside_comments_and_cdata_are_none():
    hidden = "<url><loc>/hidden</loc></url>"
    body = f"<urlset><!--{hidden}--><url><loc>/a</loc><note><![CDATA[{hidden}]]></note></url></urlset>"
    assert paths(parse(body)) == ["/a"]


def test_text_around_the_document():
    body = f"<br /><b>Warning</b>: x in y.php{urlset('/a')}\n<?xml version='1.0'?>{urlset('/b')} cached"
    assert (paths(parse(body)), parse(body).error) == (["/a", "/b"], None)


def test_a_cut_file_gives_only_whole_urls():
    body = urlset("/first", "/second")
    for end in range(body.index("</urlset>") + 2):
        sitemap = parse(body[:end])
        assert paths(sitemap) == [path for path in ("/first", "/second") if f"{path}</" in body[:end]]
        assert sitemap.error


@pytest.mark.parametrize("write", [lambda urls: urlset(*urls), "\n".join])
def test_a_cut_gzip_file_keeps_what_it_held(write):
    urls = [f"{SITE}/{n}/page" for n in range(500)]
    sitemap = parse(gzip.compress(write(urls).encode())[:-200])
    assert "cut short" in sitemap.error
    assert len(sitemap.urls) > 100
    assert [url for url, _ in sitemap.urls] == urls[: len(sitemap.urls)]


@pytest.mark.parametrize(
    "body",
    ["", "Not found", '{"error": 404}', f"<!DOCTYPE html><html>\n{SITE}/\n{urlset('/a')}", f"<p>\n{SITE}/\n"],
)
def test_not_a_sitemap(body):
    sitemap = parse(body)
    assert (sitemap.urls, sitemap.error[:13]) == ([], "not a sitemap")


@pytest.mark.parametrize("body", [urlset(), "<urlset/>", "<rss><channel/></rss>"])
def test_an_empty_sitemap_is_no_error(body):
    assert parse(body) == Sitemap()


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "secret").write_text("secret")
    doctype = f'<!DOCTYPE urlset [<!ENTITY a "aaa"><!ENTITY file SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    assert paths(parse(doctype + urlset("/&a;", "/&file;"))) == ["/&a;", "/&file;"]


def test_the_entry_limit(monkeypatch):
    monkeypatch.setattr(limits, "SITEMAP_ENTRIES", 2)
    assert parse(urlset("/a", "/b")).error is None
    for body in (urlset("/a", "/b", "/c", "/d"), f"{SITE}/a\n{SITE}/b\n{SITE}/c"):
        assert (paths(parse(body)), parse(body).error) == (["/a", "/b"], "more than 2 entries")


@pytest.mark.parametrize("opening", [b"", b"<url><loc>", b"<!--", b"<url a='"])
def test_a_bomb_is_bounded(opening):
    bomb = (
        gzip.compress(b"<urlset><url><loc>/a</loc></url>" + opening) + gzip.compress(b"x" * limits.MIB) * 2000
    )
    tracemalloc.start()
    try:
        sitemap = parse(bomb)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert paths(sitemap) == ["/a"]
    assert sitemap.error.startswith("larger than" if opening in (b"", b"<url><loc>") else "far more markup")
    assert peak < 8 * limits.MIB


PARTS = "<urlset> </urlset> <url> </url> <loc> </loc> /a & < > <![CDATA[ ]]> <!-- <x:y> \0 <!DOCTYPE http://b"


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PARTS.split())).map("".join))
def test_any_markup_gives_only_web_urls(markup):
    assert all(url.startswith("http") for url, _ in parse(f"<urlset>{markup}").urls)
