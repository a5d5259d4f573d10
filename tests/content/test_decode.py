import base64
import codecs
import json
from pathlib import Path

import pytest
import webencodings
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.content.decode import decode
from crawler.content.readers import choose

SUITE = Path(__file__).parents[3] / "shared/suites/encoding/cases.jsonl"
XHTML = "application/xhtml+xml"


@pytest.mark.skipif(not SUITE.exists(), reason="the html5lib encoding suite is absent")
def test_html5lib_declarations_in_the_first_kilobyte():
    cases = [case for case in map(json.loads, SUITE.read_text().splitlines()) if "beyond_1024" not in case]
    assert len(cases) == 75
    chosen = [decode(base64.b64decode(case["html"]), "text/html")[1] for case in cases]
    assert chosen == [case["encoding"] for case in cases]


@pytest.mark.parametrize("name", ["utf-8", "utf-16le", "utf-16be"])
def test_a_byte_order_mark_outranks_all_and_is_dropped(name):
    page = "<meta charset=koi8-r>é"
    assert decode(("\ufeff" + page).encode(name), "text/html; charset=gbk") == (page, name)


@pytest.mark.parametrize(
    ("content_type", "name"),
    [
        ("text/html; charset=ISO-8859-1", "windows-1252"),
        ('TEXT/HTML;CHARSET="Latin2"', "iso-8859-2"),
        ("text/html; charset='gb2312'", "gbk"),
        ("text/html; charset=ks_c_5601-1987 ; x=y", "euc-kr"),
        ('text/html; x="a,b;charset=gbk"; charset=big5', "big5"),
        ("text/html; charset=gbk; charset=big5", "gbk"),
        ("text/html; charset=gbk, text/html", "gbk"),
        ("text/plain; charset=gbk, text/html", "koi8-r"),
        ("text/html; charset=utf-7", "koi8-r"),
        ("text/html; charset=rot13", "koi8-r"),
        ("text/html; charset=\udcff", "koi8-r"),
        ("text/html; charset=", "koi8-r"),
        ("", "koi8-r"),
    ],
)
def test_a_known_http_charset_outranks_meta(content_type, name):
    assert decode(b"<meta charset=koi8-r>\xe9", content_type)[1] == name


def test_every_whatwg_label_decodes():
    for label, name in webencodings.LABELS.items():
        text, chosen = decode(b"ab\x80\xff", f"text/html; charset={label}")
        assert (chosen, bool(text)) == (name, True)


@pytest.mark.parametrize(("name", "words"), [("shift_jis", "日本語"), ("gbk", "中文"), ("utf-8", "naïve")])
def test_a_stray_byte_costs_one_character(name, words):
    before, after = f"<meta charset={name}>{words}", f'<a href="/x">{words}</a>'
    body = before.encode(name) + b"\xff" + after.encode(name)
    assert decode(body, "text/html") == (f"{before}\ufffd{after}", name)


@pytest.mark.parametrize("name", ["utf-8", "windows-1251"])
def test_an_undeclared_encoding_is_detected(name):
    page = "<p>Съешь же ещё этих мягких французских булок, да выпей чаю.</p>"
    assert decode(page.encode(name), "text/html") == (page, name)


@pytest.mark.parametrize(
    ("content_type", "declared", "rest", "name"),
    [
        (XHTML, "ISO-8859-2", "<meta charset='utf-8'/>", "iso-8859-2"),
        ("text/html", "ISO-8859-2", "", "iso-8859-2"),
        ("text/html", "ISO-8859-2", "<meta charset='utf-8'/>", "utf-8"),
        (f"{XHTML}; charset=utf-8", "ISO-8859-2", "", "utf-8"),
        (XHTML, "UTF-16", "", "utf-8"),
        (XHTML, "nonsense", "", "utf-8"),
        (XHTML, "UTF-16", "", "utf-16le"),
    ],
)
def test_xml_declarations(content_type, declared, rest, name):
    page = f'<?xml version="1.0" encoding="{declared}"?><html>{rest}Łódź</html>'
    assert decode(page.encode(name), content_type) == (page, name)


@settings(derandomize=True, database=None, deadline=None)
@given(st.sampled_from([b"", b"<meta", b"<?xml ", codecs.BOM_UTF16_LE]), st.binary(), st.text())
def test_any_input_gives_text_that_can_be_stored(start, body, content_type):
    text, name = decode(start + body, content_type)
    assert webencodings.lookup(name).name == name
    assert not text.encode().startswith(codecs.BOM_UTF8)


@pytest.mark.parametrize(
    ("content_type", "body", "expected"),
    [
        ("Text/HTML ; charset=x", b"%PDF-", True),
        (XHTML, b"", True),
        ("text/html, text/html", b"", True),
        ("text/html, */*", b"", True),
        ("text/plain", b"<html>", False),
        ("application/octet-stream", b"<html>", False),
        ("text/html-sandboxed", b"<html>", False),
        ("", b"\n <!doctype html>", True),
        ("html", b"<P>", True),
        ("*/*", b"\xef\xbb\xbf<html\nlang=en>", True),
        ("unknown/unknown", b"<!-- x -->", True),
        ("application/unknown", "<html>".encode("utf-16"), True),
        ("", b'<?xml version="1.0"?>\n<html xmlns="">', True),
        ("", b'<?xml version="1.0"?><rss>', False),
        ("", b"<abc>", False),
        ("", b"see <html>", False),
        ("", b"", False),
    ],
)
def test_is_html(content_type, body, expected):
    assert (choose(body, content_type, "https://site.test/", documents=False) is not None) is expected
