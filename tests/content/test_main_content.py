import numpy as np
import pytest

from crawler.content.classifier.boxes import Boxes
from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.menus import empty_menus
from crawler.content.classifier.neighbourhoods import KINDS, Neighbourhoods
from crawler.content.classifier.outline import Outline
from crawler.content.classifier.words import words_of, words_of_names
from crawler.content.document import Document
from crawler.content.readable import body_of, readable
from crawler.formats.render import render
from crawler.model.options import Options
from tests.benchmarks.content import POSTGRES, PYTHON, SITE, code_blocks, fit, manual
from tests.training.data import wiki

NAV = "<header><a href=/>Sitename</a></header><nav><a href=/a>Navigation</a></nav>"
FOOT = "<div class=site-footer>Smallprint</div>"


def prose(subject, count):
    return [
        f"The {subject} was measured on day {n}, and the survey found that it had moved {n * 7} metres "
        f"further than anyone in village number {n} had thought possible."
        for n in range(count)
    ]


@pytest.mark.skipif(not PYTHON.is_dir(), reason="needs python3.11-doc")
def test_code_blocks_stay_intact():
    kept, total = code_blocks(manual(PYTHON, "library/[a-e]*.html"))
    assert kept == total > 500


@pytest.mark.skipif(not POSTGRES.is_dir(), reason="needs postgresql-doc-15")
def test_a_manual_without_landmarks_loses_only_its_navigation():
    text = fit(*manual(POSTGRES, "sql-abort.html")[0])
    assert text.startswith("## ABORT")
    assert "## See Also" in text
    assert "Prev" not in text


def test_an_article_keeps_its_markup_and_loses_its_surroundings():
    first, *rest = prose("glacier", 6)
    html = f"""<title>Ice</title><meta property=og:type content=article>{NAV}<article><h1>Headline</h1>
        <p>{first} See <a href=/map>the map</a>.<table><tr><th>Day<th>Metres<tr><td>1<td>7</table>
        <p>{"<p>".join(rest)}</article><div id=comments><h2>1 comment</h2>
        <div class=comment><b>Ann</b> says:<p>{prose("commenter", 1)[0]}</p><a href=/reply>Reply</a></div>
        </div>{FOOT}"""
    assert fit(SITE, html).split("\n\n") == [
        "# Headline",
        f"{first} See [the map]({SITE}map).",
        "| Day | Metres |\n| --- | --- |\n| 1 | 7 |",
        *rest,
    ]


@pytest.mark.parametrize(
    ("head", "item"),
    [
        ("", "<div class=comment><p>{}</div>"),
        ("", "<li><a href=/item>{}</a></li>"),
        ("<meta property=og:type content=article>", "<article><h2><a href=/post>{}</a></h2></article>"),
        ('<script type=application/ld+json>{"@type": "QAPage"}</script>', "<div class=comments>{}</div>"),
    ],
)
def test_threads_and_listings_keep_every_item(head, item):
    items = [*prose("river", 5), "Thanks"]
    text = fit(SITE, head + NAV + "".join(map(item.format, items)) + FOOT)
    assert all(item in text for item in items)
    assert not any(word in text for word in ("Sitename", "Navigation", "Smallprint"))


@pytest.mark.parametrize("html", ["<nav>Words</nav>", "<main></main><p>Words", "<button>Words</button>"])
def test_a_page_with_text_is_never_empty(html):
    assert fit(SITE, html) == "Words"


def paragraphs(subject, count):
    return "".join(f"<p>{text}</p>" for text in prose(subject, count))


def test_an_article_in_sibling_sections_keeps_them_all():
    subjects = ["glacier", "river", "forest", "dune"]
    sections = [
        f"<section><h2>The {s}</h2><div class=text>{paragraphs(s, 2)}</div></section>" for s in subjects
    ]
    text = fit(SITE, f"<meta property=og:type content=article>{NAV}{''.join(sections)}{FOOT}")
    assert text.split("\n\n") == [part for s in subjects for part in (f"## The {s}", *prose(s, 2))]


SECTIONS = f"<h2 id=ice>Ice</h2>{paragraphs('ice', 2)}<h2 id=rock>Rock</h2>{paragraphs('rock', 2)}"
LEAD = paragraphs("valley", 1)
WITH_CONTENTS = {
    "Docusaurus": f"""<meta name=generator content="Docusaurus v3.9.2">
        <div role=region><a class=skipToContent_fXgn href=#main>Skip to main content</a></div>{NAV}
        <main id=main><div class=row><div class="col docItemCol_VOVn"><article>
        <div class="tocCollapsible_ETCw theme-doc-toc-mobile"><button>On this page</button></div>
        <div class="theme-doc-markdown markdown"><header><h1>Valleys</h1></header>{LEAD}{SECTIONS}</div>
        </article></div><div class="col col--3"><div class="tableOfContents_bqdL theme-doc-toc-desktop">
        <ul class=table-of-contents><li><a href=#ice>Ice</a><li><a href=#rock>Rock</a></ul>
        </div></div></div></main>""",
    "DokuWiki": f"""<meta name=generator content=DokuWiki><div id=dokuwiki__site>
        <ul class="a11y skip"><li><a href=#dokuwiki__content>skip to content</a></ul>{NAV}
        <div id=dokuwiki__content><div class="page group"><div id=dw__toc class=dw__toc>
        <h3 class=toggle>Table of Contents</h3><div><ul class=toc>
        <li class=level1><div class=li><a href=#valleys>Valleys</a></div><ul class=toc>
        <li class=level2><div class=li><a href=#ice>Ice</a></div>
        <li class=level2><div class=li><a href=#rock>Rock</a></div></ul></ul></div></div>
        <h1 id=valleys>Valleys</h1><div class=level1>{LEAD}</div>{SECTIONS}</div></div></div>""",
    "MediaWiki": f"""<meta name=generator content="MediaWiki 1.39.5">
        <div id=content class=mw-body role=main><h1 id=firstHeading class=firstHeading>Valleys</h1>
        <div id=bodyContent class=vector-body><div id=jump-to-nav></div>
        <a class=mw-jump-link href=#mw-head>Jump to navigation</a>
        <a class=mw-jump-link href=#searchInput>Jump to search</a>
        <div id=mw-content-text class=mw-body-content><div class=mw-parser-output>{LEAD}
        <div id=toc class=toc role=navigation>
        <div class=toctitle><h2 id=mw-toc-heading>Contents</h2></div><ul>
        <li><a href=#ice><span class=tocnumber>1</span> <span class=toctext>Ice</span></a>
        <li><a href=#rock><span class=tocnumber>2</span> <span class=toctext>Rock</span></a>
        </ul></div>{SECTIONS}</div></div></div></div><div id=mw-navigation>{NAV}</div>""",
}


@pytest.mark.parametrize("name", WITH_CONTENTS)
def test_tables_of_contents_and_jump_links_go(name):
    text = fit(SITE, f"<title>Valleys</title>{WITH_CONTENTS[name]}{FOOT}")
    expected = ["# Valleys", *prose("valley", 1), "## Ice", *prose("ice", 2), "## Rock", *prose("rock", 2)]
    assert text.split("\n\n") == expected


@pytest.mark.parametrize("head", ["", "<meta property=og:type content=article>"])
@pytest.mark.parametrize(
    "part",
    [
        "<pre>x</pre>",
        "<table><tr><th><a href=/a>Share</a><th>2<tr><td><a href=/b>Login</a><td>4</table>",
        "<math display=block><msup><mn>10</mn><mn>3</mn></msup></math>",
        f"<div class='admonition note'><p class=admonition-title>Note</p>{LEAD}<p>Subscribe</div>",
        "<h2>Newsletter</h2><h3>Related</h3>",
        "<p><img src=/map.png></p>",
        "<hr>",
    ],
)
def test_what_lies_inside_the_content_stays_whole(head, part):
    content = f"<article>{paragraphs('ice', 3)}{part}{paragraphs('rock', 3)}</article>"
    whole = render(Document(content, SITE), Options(formats=["markdown"]))["markdown"]
    assert fit(SITE, head + NAV + content + FOOT) == whole


def test_a_picture_stays_with_the_content_and_a_logo_goes():
    figure = "<figure><img src=/map.png><figcaption>Photo: Agency</figcaption></figure>"
    html = f"<div><img src=/logo.png></div>{NAV}<article>{LEAD}{figure}{SECTIONS}</article>{FOOT}"
    assert "map.png" in fit(SITE, html)
    assert "logo.png" not in fit(SITE, html)


def test_text_does_not_run_together_where_clutter_was():
    before, after = prose("ice", 1)[0], prose("rock", 2)[1]
    assert (
        fit(SITE, f"<div>{before}<nav><a href=/a>Navigation</a></nav>{after}</div>") == f"{before}\n\n{after}"
    )


def test_a_nav_that_is_never_closed_does_not_swallow_the_page():
    text = fit(SITE, f"<nav><ul><li><a href=/a>Navigation</a></ul><main>{paragraphs('ice', 5)}</main>")
    assert text.split("\n\n") == prose("ice", 5)


def test_a_paragraph_written_twice_is_given_once_but_a_refrain_stays():
    refrain = "And the ice went on down to the valley, and on to the sea."
    first, *rest = prose("ice", 8)
    parts = [first, refrain, *rest, refrain, first]
    assert fit(SITE, f"{NAV}<article><p>{'<p>'.join(parts)}</article>").split("\n\n") == parts[:-1]


def test_boxes_leave_out_wrappers_and_know_their_parents():
    html = "<div><div><p>a<p>b</div></div><nav>&nbsp;<p>&nbsp;</nav>c<section><div><p>d</div><p>e</section>"
    boxes = Boxes(Outline(body_of(Document(html, SITE))))
    ranges = list(zip(boxes.starts.tolist(), boxes.ends.tolist(), strict=True))
    assert ranges == [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5), (0, 5)]
    assert boxes.parents.tolist() == [2, 2, 7, 7, 6, 6, 7, 7]
    assert boxes.leaves.tolist() == [0, 1, 3, 4, 5]


def test_an_article_written_twice_is_given_once():
    copies = f"<div class=wide>{paragraphs('ice', 5)}</div><div class=narrow>{paragraphs('ice', 5)}</div>"
    assert fit(SITE, f"{NAV}<article>{copies}</article>").split("\n\n") == prose("ice", 5)


def test_a_converted_document_is_all_content():
    document = Document.converted(NAV + LEAD + FOOT, SITE, "application/pdf")
    record = render(document, Options(formats=["markdown", "fit-markdown"]))
    assert record["fit_markdown"] == record["markdown"]


@pytest.mark.skipif(not PYTHON.is_dir(), reason="needs python3.11-doc")
@pytest.mark.parametrize(
    "path", ["index.html", "about.html", "library/concurrent.html", "tutorial/index.html"]
)
def test_short_pages_and_index_pages_lose_nothing(path):
    url, html = manual(PYTHON, path)[0]
    body = render(Document(html, url), Options(formats=["markdown"], include_tags=["div.body"]))["markdown"]
    assert body in fit(url, html)


def test_words_are_coded_by_their_first_eight_bytes():
    codes, owners = words_of([b"Subscribed, 42x", b"", b"subscribing"])
    assert [int(code).to_bytes(8, "little").rstrip(b"\0") for code in codes] == [
        b"subscrib", b",", b"00", b"x", b"subscrib",
    ]  # fmt: skip
    assert owners.tolist() == [0, 0, 0, 0, 2]
    assert words_of_names([b"sideBar-left2"]).codes.tolist() == words_of([b"side bar left"]).codes.tolist()


def test_a_numbered_list_keeps_its_numbers():
    first, second = prose("step", 2)
    steps = f"<ol><li class=share><a href=/share>Share this</a><li>{first}<li>{second}</ol>"
    text = fit(SITE, f"{NAV}<article>{paragraphs('ice', 3)}{steps}</article>{FOOT}")
    assert text.endswith(f"2. {first}\n3. {second}")


def test_one_kept_item_does_not_bring_back_a_whole_numbered_list():
    links = "".join(f"<li class=share><div><a href=/share/{n}>Share this</a></div>" for n in range(6))
    last = prose("step", 1)[0]
    text = fit(SITE, f"{NAV}<article>{paragraphs('ice', 3)}<ol>{links}<li>{last}</ol></article>{FOOT}")
    assert text.split("\n\n") == [*prose("ice", 3), f"- {last}"]


def test_a_picture_with_no_address_leaves_no_line_behind():
    content = f"<main>{paragraphs('ice', 3)}<div><img alt=Logo></div>{paragraphs('rock', 3)}</main>"
    text = fit(SITE, f"<meta name=generator content=mkdocs>{content}")
    assert text.split("\n\n") == [*prose("ice", 3), *prose("rock", 3)]


def test_a_block_hears_the_mean_of_each_of_its_neighbourhoods():
    document = Document("<h2>a</h2><div><p>b<p>c</div><h2>d</h2><div><p>e<p>f</div>", SITE)
    page = PageFeatures(Outline(readable(document)), document)
    told = np.array([1.0, 2, 4, 8, 15, 30]).repeat(len(KINDS))[:, None]
    heard = dict(zip(KINDS, Neighbourhoods(page).means(told).reshape(6, -1).T.tolist(), strict=True))
    assert heard["previous"] == [0, 1, 2, 4, 8, 15]
    assert heard["next"] == [2, 4, 8, 15, 30, 0]
    assert heard["parent"] == [10, 3, 3, 10, 22.5, 22.5]
    assert heard["section"] == pytest.approx([7 / 3] * 3 + [53 / 3] * 3)
    assert heard["page"] == [10] * 6
    assert heard["same markup"] == [4.5, 12.75, 12.75, 4.5, 12.75, 12.75]


LINKS = "".join(f"<li><a href=/{n}>Shelf {n}</a>" for n in range(10))
TABS = LINKS.replace("href=/", "data-toggle=tab href=#")


@pytest.mark.parametrize(
    ("html", "is_menu"),
    [
        (f"<nav><ul>{LINKS}</ul></nav>{LEAD}", True),
        (f"<div><ul>{LINKS}</ul></div><div><h1>Valleys</h1></div>", True),
        (f"<main>{LEAD}</main><div><ul>{LINKS}</ul></div>", True),
        (f"<h1>Valleys</h1><div><ul>{LINKS}</ul></div>", False),
        (f"<main><nav><ul>{LINKS}</ul></nav></main>", False),
        (f"<div>{paragraphs('ice', 3)}<ul>{LINKS}</ul></div><h1>Valleys</h1>", False),
        (f"<nav><ul>{LINKS}</ul><pre>x</pre></nav>", False),
        (f"<nav><ul>{TABS}</ul></nav>", False),
    ],
)
def test_only_menus_around_the_content_go_unjudged(html, is_menu):
    body = body_of(Document(html, SITE))
    assert empty_menus(body) == is_menu
    assert ("Shelf" in body.text) != is_menu


def test_a_page_that_is_only_a_menu_keeps_it():
    assert fit(SITE, f"<nav><ul>{LINKS}</ul></nav>").splitlines() == [
        f"- [Shelf {n}]({SITE}{n})" for n in range(10)
    ]


def test_excluded_tags_are_not_in_the_main_content():
    document = Document(
        f"{NAV}<article>{paragraphs('ice', 3)}<p class=out>{prose('rock', 1)[0]}</article>", SITE
    )
    record = render(document, Options(formats=["fit-markdown"], exclude_tags=[".out"]))
    assert record["fit_markdown"].split("\n\n") == prose("ice", 3)


MANUAL_FURNITURE = {
    "Doxygen": """<div class=contents>{}</div><div id=nav-path class=navpath><ul>
        <li class=footer>Generated on Jan 4 2027 for Valleys by <a href=/tool>Doxygen</a> 1.9.4</ul></div>""",
    "Doxygen with a tree": """<div class=contents>{}</div><div id=nav-path class=navpath><ul>
        <li class=navelem><a href=/a>Survey</a><li class=navelem><a href=/b>Landforms</a></ul></div>""",
    "makeinfo": """{}<hr><div class=header><p>Next: <a href=/b accesskey=n rel=next>Hills</a>,
        Up: <a href=/ accesskey=u rel=up>Top</a> &nbsp; [<a href=/i rel=index>Index</a>]</div>""",
    "Sphinx": "<div id=hd><h1><a href=/>The Survey 3.2 documentation</a></h1></div><div id=bd>{}</div>",
}


@pytest.mark.parametrize("generator", MANUAL_FURNITURE)
def test_a_manual_loses_its_banner_and_closing_lines(generator):
    head = f"<title>Valleys - The Survey 3.2 documentation</title><meta name=generator content={generator}>"
    text = fit(SITE, head + MANUAL_FURNITURE[generator].format(f"<h1>Valleys</h1>{paragraphs('ice', 3)}"))
    assert text.split("\n\n") == ["# Valleys", *prose("ice", 3)]


@pytest.mark.parametrize("name", ["breadcrumbs", "copyright"])
def test_a_manual_keeps_a_definition_whose_id_sounds_like_small_print(name):
    definition = f"<dl><dt id={name}>{name}(page)<dd>{paragraphs('ice', 3)}</dl>"
    assert f"{name}(page)" in fit(SITE, f"<meta name=generator content=sphinx><h1>Valleys</h1>{definition}")


def test_a_wiki_loses_its_own_lines():
    html = next(wiki()).html
    for line in "From Shore", "Jump to", "Retrieved from", "Privacy policy":
        assert line in html
        assert line not in fit(SITE, html)
    assert "where crabs live" in fit(SITE, html)


@pytest.mark.parametrize(
    "part",
    ["<p><a href=/subscribe>Subscribe to our newsletter</a>", "<figure><figcaption>Photo: Agency</figure>"],
)
def test_a_manual_keeps_even_unlikely_text_among_its_content(part):
    content = f"<main><h1>Valleys</h1>{paragraphs('ice', 3)}{part}{paragraphs('rock', 3)}</main>"
    whole = render(Document(content, SITE), Options(formats=["markdown"]))["markdown"]
    assert fit(SITE, f"<meta name=generator content=mkdocs>{NAV}{content}{FOOT}") == whole


def test_a_book_s_long_name_does_not_pass_for_a_chapter_s_short_headline():
    bar = "<title>Ice - The Northern Valley Survey</title><div><h1>The Northern Valley Survey</h1></div>"
    text = fit(SITE, f"{bar}<main><h1>Ice</h1>{paragraphs('ice', 3)}<pre>melt()</pre></main>")
    assert text.split("\n\n") == ["# Ice", *prose("ice", 3), "```\nmelt()\n```"]


@pytest.mark.parametrize(
    "note",
    [
        '<aside class=footnote id={id} role=doc-footnote><a href="#back">1</a><p>{text}</p></aside>',
        '<section class=footnotes><ol><li id={id}><p>{text} <a href="#back">↩</a></p></li></ol></section>',
    ],
)
def test_a_manual_keeps_the_footnotes_that_its_text_refers_to(note):
    text = "".join(f"<p>{each}</p><pre>survey --day {n}</pre>" for n, each in enumerate(prose("dune", 6)))
    notes = note.format(id="cited", text='See <a href="/terms">Terms of use</a>')
    menu_note = note.format(id="other", text='<a href="/privacy">Privacy policy</a>')
    html = (
        f'<nav><a href=/a>Navigation</a><a href="#other">2</a></nav><main><h1>Dunes</h1>'
        f'<p>Dunes move <a href="#cited">[1]</a>.</p>{text}</main><div class=bottom>{notes}{menu_note}</div>'
    )
    kept = fit(f"{SITE}dunes", html)
    assert ("Terms of use" in kept, "Privacy policy" in kept) == (True, False)
