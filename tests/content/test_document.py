import pytest

from crawler.content.document import Document, well_formed
from crawler.urls.normalise import resolve

URL = "http://site.test/a/b/"


def paths(html, **keywords):
    return [url.removeprefix("http://site.test") for url in Document(html, URL, **keywords).outlinks]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<base href="/forum/"><base href="/no/"><a href=x>', ["/forum/x"]),
        ('<a href=x></a><base target=_top><base href="/late/">', ["/late/x"]),
        ('<base href="http://[oops"><a href=x>', ["/a/b/x"]),
        ('<template><base href="/no/"></template><svg><base href="/no/"/></svg><a href=x>', ["/a/b/x"]),
        ('<a href="../next/">', ["/a/next/"]),
        ('<a href=/1></a><a href="http://[oops"></a><a href=/2>', ["/1", "/2"]),
        ('<a href="/i.php?/topic/1/"></a><a href="/f.php?flag">', ["/i.php?/topic/1/", "/f.php?flag"]),
        ("<a href=/Page></a><a href=/page>", ["/Page", "/page"]),
        ('<a href="/d#a"></a><a href="/d#b"></a><a href=" /d\n">', ["/d"]),
        ("<a name=top></a><a href>", ["/a/b/"]),
        ("<a href=javascript:go()></a><a href=mailto:a@b.test></a><a href=data:,x>", []),
        ("<font>" * 300 + "<a href=/1></a></html><a href=/2>", ["/1", "/2"]),
        ('<?xml version="1.0" encoding="UTF-8"?><html><a href="/é">', ["/%C3%A9"]),
        ('<meta content="0;url=/n" http-equiv="refresh">', ["/n"]),
        ("<meta http-equiv=Refresh content=\"5; URL='/n'\"><meta http-equiv=refresh content=30>", ["/n"]),
        ("<svg><a xlink:href=/1></a><a href=/2 xlink:href=/no></a></svg><a xlink:href=/no>", ["/1", "/2"]),
        ("<map><area href=/1></map><iframe src=/2></iframe><iframe src=''></iframe>", ["/1", "/2"]),
        ("<frameset><frame src=/1></frameset>", ["/1"]),
        ("<template><a href=/no></a><meta http-equiv=refresh content='0;/no'></template>", []),
        ("<div><template shadowrootmode=open><a href=/1></a></template></div>", ["/1"]),
        ("<!-- <a href=/no> --><script>'<a href=/no>'</script><noscript><a href=/1>", ["/1"]),
    ],
)
def test_links_are_those_a_browser_sees(html, expected):
    assert paths(html) == expected


@pytest.mark.parametrize("place", ["<head>{}</head>", "<body>{}", "<body><div>{}"])
@pytest.mark.parametrize("slip", ['<iframe src="/1" />', '<IFRAME src="/1">', '<div><a href="/1">'])
def test_a_slip_inside_noscript_does_not_take_in_the_rest_of_the_page(place, slip):
    rest = '<p>The page, with <a href="/2">a link</a>.</p><script src="/app.js"></script>'
    html = place.format(f"<noscript>{slip}</NOSCRIPT>") + rest
    paragraph = Document(html, URL).tree.select_one("p")
    assert paragraph.text == "The page, with a link."
    assert not paragraph.closest("noscript")
    assert paths(html) == ["/1", "/2"]


def test_a_query_is_sent_in_the_encoding_of_the_page():
    assert paths('<a href="/é?q=é">', encoding="windows-1252") == ["/%C3%A9?q=%E9"]


def test_xhtml_closes_empty_elements_and_shows_cdata():
    html = """<html><head><title/><script src="a/b.js" /><script>//<![CDATA[
        if (a < b) write("<a href='/no'/>") //]]></script></head>
        <body><textarea/><p>a&nbsp;b<br/><![CDATA[<a href="/no">]]></p><a href="/1">x</a></body></html>"""
    document = Document(html, URL, xhtml=True)
    assert (document.title, document.outlinks) == ("", ["http://site.test/1"])
    assert document.tree.select_one("p").inner_html == 'a&nbsp;b<br>&lt;a href="/no"&gt;'
    assert paths(html) == []


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title> A\n b </title><title>No</title>", "A b"),
        ("<svg><title>Icon</title></svg>", None),
    ],
)
def test_title(html, title):
    assert Document(html, URL).title == title


def test_meta_matches_names_in_any_case():
    document = Document('<meta name="ROBOTS" content="nofollow"><meta name=other content=x>', URL)
    assert document.meta("name", "robots") == ["nofollow"]


def test_half_a_surrogate_pair_from_a_script_is_replaced():
    assert well_formed("a\ud800é") == "a\ufffdé"


def test_pages_of_one_folder_share_only_the_links_that_resolve_alike():
    hrefs = ["x", "./", "../y?q", "/z", "?q=1", "", "#top", " ?r", "http:?s", "http:", "//other.test/"]
    html = "".join(f'<a href="{href}">link</a>' for href in hrefs)
    for url in ("http://site.test/a/one?u=/v/", "http://site.test/a/two", "https://site.test/a/two"):
        expected = {resolve(href, url).partition("#")[0]: None for href in hrefs if resolve(href, url)}
        assert Document(html, url).outlinks == list(expected)
        for href in (f"{href}#{fragment}" for href in hrefs for fragment in ("a.b", "a b ", "é", "a#b")):
            assert Document("", url).resolve(href) == resolve(href, url)
