import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crawler.content.document import Document
from crawler.content.links import anchor_texts
from crawler.formats.render import render
from crawler.model.options import Options

SITE = "https://site.test"
ALL = ["markdown", "fit-markdown", "citations", "text", "metadata", "links", "images", "feeds", "json-ld"]


def get(name, html, **options):
    (value,) = render(Document(html, f"{SITE}/a/b"), Options(formats=[name], **options)).values()
    return value


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<pre><span>FROM</span><span> </span><span>x</span></pre>", "```\nFROM x\n```"),
        ("<pre><code class='hljs lang-js'>a<br> b</code></pre>", "```js\na\n b\n```"),
        ("<div class=highlight-python3><div><pre>```</pre></div></div>", "````python3\n```\n````"),
        ("<code><pre>a\n b</pre></code>", "```\na\n b\n```"),
        ("<ul><li>a<ol><li>b</ol><li>c</ul>", "- a\n  1. b\n- c"),
        ("<table><tr><th>a<th>b<tr><td>1|2</table>", "| a | b |\n| --- | --- |\n| 1\\|2 |  |"),
        (
            "<table><tr><td colspan=2>a<td rowspan=2>b<tr><td>c<td>d<tr><td rowspan=2>e<tr><td>f</table>",
            "| a |  | b |\n| --- | --- | --- |\n| c | d |  |\n| e |  |  |\n|  | f |  |",
        ),
        ("<table><tr><td colspan=99999999999>a<td>b</table>", "| a | b |\n| --- | --- |"),
        ("<table><tr><td><h1>T</h1><td><pre>a\n b</pre></table>", "# T\n\n```\na\n b\n```"),
        ("<a href=c#d>x</a> <img src=//cdn.test/i alt=y>", f"[x]({SITE}/a/c#d) ![y](https://cdn.test/i)"),
        ("<a href=' JavaScript:x'>a</a> <img src='data:image/png;base64,AA' alt=b>", "a b"),
        ("<a href=mailto:a@b.test>mail</a>", "[mail](mailto:a@b.test)"),
        ("<img src=data:, data-src=/i><noscript><img src=/i></noscript>", f"![]({SITE}/i)"),
        ("<a href=/c><h2>Card</h2><p>Text</p></a>", f"## [Card]({SITE}/c)\n\nText"),
        ("<a href=/x aria-label=Home><svg/></a><a href=/y><i></i></a>", f"[Home]({SITE}/x)"),
        ("<title>T</title>a<script>b</script><style>c</style><template>d</template>", "a"),
        ("<p>a</p><a></a><p>b</p><pre>c\n\n\nd</pre>", "a\n\nb\n\n```\nc\n\n\nd\n```"),
        ("<ul><li><span><p>a</p><p>b</p></span><li>c</ul>", "- a\n\n  b\n\n- c"),
        ("<p>&nbsp;<p>a<br><br>b", "a\n\nb"),
        ("<b>é:</b> a <i>b.</i>c <i>d</i>", "**é:** a b.c *d*"),
    ],
)
def test_markdown(html, markdown):
    assert get("markdown", html) == markdown


PIECES = [
    "&lt;script&gt;x&lt;/script&gt;", "&lt;img src=x onerror=y&gt;", "[a](javascript:b)", "é", "|", "`",
    "\\", "!", " ", "<b>", "</b>", "<i>", "<p>", "<br>", "<pre>", "</pre>", "<li>", "<h2>", "<table><td>",
    "<td colspan=2>", "<tr>", "</table>", "<a href=/x title='&quot;)<u>'>", "</a>", "<code>", "</code>",
    "<img src=/i alt='<u>'>", "<a href=javascript:x>",
]  # fmt: skip


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from(["markdown", "citations"]))
def test_page_text_never_becomes_markup(pieces, name):
    parser = MarkdownIt().enable("table")
    parser.validateLink = lambda url: True
    html = parser.render(get(name, "".join(pieces)))
    assert not Document(html, SITE).tree.select("script, u, [onerror], [href^=javascript]")


def test_citations_number_each_url_once():
    html = "<a href=/x>a</a> <a href='/y(1)'>b</a> <a href=/x title=t>c</a><pre><a href=/z>d</a></pre>"
    assert get("citations", html) == (
        f"[a][1] [b][2] [c][1]\n\n```\nd\n```\n\n## References\n\n[1]: {SITE}/x\n[2]: {SITE}/y\\(1\\)"
    )


def test_text():
    html = "<h1>T</h1><p>a <a href=/x>b</a> &lt;c&gt;<table><caption>d</caption><tr><td>e<td>f</table>"
    assert get("text", html) == "T\n\na b <c>\n\nd\n\ne  f"


@pytest.mark.parametrize("name", ["markdown", "fit-markdown", "citations", "text"])
@pytest.mark.parametrize(
    ("include", "exclude", "expected"),
    [
        (["span", "#m", "p"], [], "ab\n\nc\n\nd"),
        (["p"], [".x"], "a"),
        (["html > body > span"], [], "d"),
        ([], ["#m"], "d"),
        (["table"], [], ""),
        ([], ["body"], ""),
    ],
)
def test_selectors(name, include, exclude, expected):
    html = "<div id=m><p>a<span class=x>b</span><div class=x><p>c</div></div><span>d</span>"
    assert get(name, html, include_tags=include, exclude_tags=exclude) == expected


def test_metadata():
    html = """<html lang=fr><title>T</title><meta name=Description content=D>
        <meta name=keywords content="a, b">
        <link rel=canonical href=/c><link rel=alternate hreflang=de href=/de>
        <meta property=og:image content=/i><meta name=twitter:card content=summary>
        <meta name=DC.Rights content=R>
        <meta property=article:published_time content=2026-01-02>
        <meta name=robots content="NOINDEX, max-image-preview: none">
        <script type=application/ld+json>{"@graph": [{"author": {"@id": "p"}, "dateModified": "2026-02-03"},
        {"@id": "p", "name": "A"}]}</script><h1>One<a href=#>¶</a></h1><h3>Two</h3>"""
    assert get("metadata", html) == {
        "title": "T",
        "description": "D",
        "keywords": ["a", "b"],
        "canonical": f"{SITE}/c",
        "language": "fr",
        "author": "A",
        "published": "2026-01-02",
        "modified": "2026-02-03",
        "open_graph": {"image": f"{SITE}/i"},
        "twitter": {"card": "summary"},
        "dublin_core": {"rights": "R"},
        "hreflang": {"de": f"{SITE}/de"},
        "headings": [{"level": 1, "text": "One", "id": None}, {"level": 3, "text": "Two", "id": None}],
        "robots": {"noindex": True}
        | dict.fromkeys(["nofollow", "noarchive", "nosnippet", "noimageindex"], False),
    }


def test_links_and_their_texts():
    html = """<a href=/x#1> a\n b</a><a href=/x#1>a b</a><a href=/x><img alt=c></a><a href=javascript:x>no</a>
        <a href=http://www.site.test/>d</a><a href=https://site.test.other.test rel="NoFollow ugc">e</a>"""
    assert [tuple(link.values()) for link in get("links", html)] == [
        (f"{SITE}/x#1", "a b", [], True),
        (f"{SITE}/x", "c", [], True),
        ("http://www.site.test/", "d", [], True),
        ("https://site.test.other.test/", "e", ["nofollow", "ugc"], False),
    ]
    assert anchor_texts(Document(html, f"{SITE}/")) == {
        f"{SITE}/x": "a b c",
        "http://www.site.test/": "d",
        "https://site.test.other.test/": "e",
    }


def test_images():
    html = """<img src=/a alt=A width=10 height=50%><img src=/a><img srcset='/b,1 1x, /c 2x'>
        <img src=data:,><img src>"""
    assert get("images", html) == [
        {"url": f"{SITE}/a", "alt": "A", "width": 10, "height": None},
        {"url": f"{SITE}/b,1", "alt": "", "width": None, "height": None},
    ]


def test_feeds():
    html = """<link rel=alternate type=application/rss+xml href=/r title=R>
        <link rel=alternate type="application/feed+json" href=/j>
        <link rel=alternate type=application/json href=/api>
        <link rel=service.post type=application/atom+xml href=/no>
        <a type=application/atom+xml href=/a>A</a>"""
    assert get("feeds", html) == [
        {"url": f"{SITE}/r", "type": "rss", "title": "R"},
        {"url": f"{SITE}/j", "type": "json", "title": None},
        {"url": f"{SITE}/a", "type": "atom", "title": "A"},
    ]


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ('[{"a": 1}, 2, {"b": "x\ny"}];', [{"a": 1}, {"b": "x\ny"}]),
        ('//<![CDATA[\n{"a": 1}\n//]]>', [{"a": 1}]),
        ('{"a": 18446744073709551616, "b": NaN}', [{"a": "18446744073709551616", "b": None}]),
        ('{"\\ud800": "\\udc00"}', [{"\ufffd": "\ufffd"}]),
        pytest.param('{"a":' * 300 + "1" + "}" * 300, [], id="deep"),
        pytest.param("[" * 100_000, [], id="deeper"),
        ("{broken", []),
    ],
)
def test_json_ld(block, expected):
    html = (
        f'<script type="application/ld+json">{block}</script><script type=application/ld+json>{{}}</script>'
    )
    assert orjson.loads(orjson.dumps(get("json-ld", html))) == [*expected, {}]


def test_render_gives_what_was_asked_and_leaves_the_tree_alone():
    document = Document(
        "<nav><a href=x>a</a></nav><table><td colspan=2><pre>b<br></table><script>", SITE + "/"
    )
    before = document.tree.html
    record = render(document, Options(formats=[*ALL, "html", "warc"], exclude_tags=["i"]))
    assert set(orjson.loads(orjson.dumps(record))) == {name.replace("-", "_") for name in ALL} | {"html"}
    assert record == render(document, Options(formats=[*ALL, "html"]))
    assert document.tree.html == before
