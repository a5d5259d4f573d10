import random
import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from crawler.content.chunking import cut
from crawler.content.document import Document
from crawler.formats.render import markdown_of_record, render
from crawler.model.options import Options
from tests.support.site import Reply

URL = "https://example.com/guide"
PARSER = MarkdownIt("commonmark").enable("table")
MANUALS = [Path("/usr/share/doc/postgresql-doc-15/html"), Path("/usr/share/doc/python3.11/html/library")]


def chunks_of(html, size=2000):
    options = Options(formats=["chunks"], chunk_size=size, include_tags=["body"])
    return render(Document(html, URL), options)["chunks"]


def prose(chance, words):
    return " ".join(f"w{chance.randrange(10**5)}{'.' * (chance.random() < 0.1)}" for _ in range(words))


def code_in(text):
    return [(token.info, token.content) for token in PARSER.parse(text) if token.type == "fence"]


def test_chunks_are_cut_at_headings_and_land_on_them():
    chunks = chunks_of(
        "<p>Welcome.</p><h1 id=top>Keys</h1><h2 id='how to'>Rotating <code>a_key</code> *now*</h2><p>Turn it."
        "<pre># not a heading</pre><h3>Rarely</h3><p>Wait.</p>"
        "<h2 id=end><a href=/x>Revoking</a></h2><p>Drop it."
    )
    assert [(chunk["url"].removeprefix(URL), chunk["headings"]) for chunk in chunks] == [
        ("", []),
        ("#how%20to", ["Keys", "Rotating a_key *now*"]),
        ("#how%20to", ["Keys", "Rotating a_key *now*", "Rarely"]),
        ("#end", ["Keys", "Revoking"]),
    ]
    assert chunks[1]["text"].startswith("# Keys\n\n## Rotating `a_key`")
    assert chunks[2]["text"] == "### Rarely\n\nWait."


def test_a_long_section_is_cut_between_its_terms():
    chance = random.Random(1)
    terms = "".join(f"<dt id=f{n}>f{n}()<dd><p>{prose(chance, 20)}<p>{prose(chance, 20)}" for n in range(9))
    chunks = chunks_of(f"<h1 id=all>Functions</h1><dl>{terms}</dl>", 400)
    assert [chunk["url"].partition("#")[2] for chunk in chunks] == ["all", *(f"f{n}" for n in range(1, 9))]
    assert all(f"f{n}()" in chunk["text"] for n, chunk in enumerate(chunks))


def test_a_pdf_is_cut_at_its_pages():
    page = '<div id="page={0}" data-page="{0}"></div>'.format
    html = f"{page(1)}<h1 id=a>One</h1><p>First.</p>{page(2)}{page(3)}<p>Third.</p><h1>Two</h1><p>More.</p>"
    chunks = render(Document.converted(html, URL, "application/pdf"), Options(formats=["chunks"]))["chunks"]
    assert [(chunk["url"].removeprefix(URL), chunk["headings"], chunk["text"]) for chunk in chunks] == [
        ("#page=1", ["One"], "# One\n\nFirst."),
        ("#page=3", ["One"], "Third."),
        ("#page=3", ["Two"], "# Two\n\nMore."),
    ]


@pytest.mark.parametrize("around", ["{}", "<ol><li>Step<ul><li>{}</ul></ol>", "<blockquote>{}</blockquote>"])
def test_code_is_split_only_when_too_large_and_stays_code(around):
    small, large = ("".join(f"def f{n}():\n    return {n}\n\n" for n in range(count)) for count in (12, 90))
    blocks = "".join(f"<p>See:</p><pre class=language-python>{code}end</pre>" for code in (small, large))
    chunks = chunks_of(around.format(blocks), 400)
    found = [code for chunk in chunks for code in code_in(chunk["text"])]
    assert {language for language, _ in found} == {"python"}
    assert found[0][1] == small + "end\n"
    assert "".join(code for _, code in found[1:]) == large + "end\n"
    assert max(len(chunk["text"]) for chunk in chunks) <= 400


@pytest.mark.parametrize("around", ["{}", "<ul><li>Sizes{}</ul>"])
def test_each_part_of_a_table_has_its_header(around):
    long_cell = prose(random.Random(2), 200)
    rows = "".join(f"<tr><td>r{n}<td>{long_cell if n == 30 else 'a|b'}" for n in range(99))
    chunks = chunks_of(around.format(f"<table><tr><th>Name<th>Value{rows}</table>"), 300)
    tables = [PARSER.render(chunk["text"]) for chunk in chunks if "|" in chunk["text"]]
    assert all("<th>Name</th>\n<th>Value</th>" in table for table in tables)
    cells = re.findall(r"<td>(.*)</td>\n<td>(.*)</td>", "".join(tables))
    assert [name for name, _ in cells if name] == [f"r{n}" for n in range(99)]
    assert " ".join(value for name, value in cells if not name) == long_cell
    assert max(len(chunk["text"]) for chunk in chunks) <= 300


def test_an_edit_changes_only_the_chunks_beside_it():
    chance, changed = random.Random(3), []
    for _ in range(60):
        paragraphs = [prose(chance, chance.randrange(10, 90)) for _ in range(100)]
        before = {chunk["id"] for chunk in cut("\n\n".join(paragraphs), URL, 2000)}
        paragraphs[chance.randrange(100)] += " and a few more words"
        changed.append(len({chunk["id"] for chunk in cut("\n\n".join(paragraphs), URL, 2000)} - before))
    assert max(changed) <= 3
    assert changed.count(1) >= 54


def test_ids_differ_between_pages_and_between_repeats():
    markdown = "# Note\n\nSame.\n\n# Note\n\nSame."
    assert len({chunk["id"] for url in (URL, URL + "2") for chunk in cut(markdown, url, 100)}) == 4


@pytest.mark.parametrize(
    "unit",
    ["a", "word ", "語", "[", "`", "- x\n", "> ", "| a ", "same\n\n", "```\n", "# h\n", "](", " \n", "\\"],
)
def test_nothing_is_lost_or_too_long_in_odd_text(unit):
    markdown = "start " + unit * 20_000
    texts = [chunk["text"] for chunk in cut(markdown, URL, 500)]
    assert max(map(len, texts)) <= 500
    if unit != "```\n":  # the parts of a code block each get fences
        assert "".join("".join(texts).split()) == "".join(markdown.split())


@pytest.mark.parametrize("manual", MANUALS, ids=["postgresql", "python"])
def test_real_pages_keep_their_words_and_their_anchors_exist(manual):
    if not manual.exists():
        pytest.skip("that manual is not installed")
    for path in random.Random(4).sample(sorted(manual.glob("*.html")), 25):
        document = Document(path.read_text(), URL)
        page = render(document, Options(formats=["chunks", "fit-markdown"]))
        words = iter(
            re.findall(r"\w+", " ".join(" ".join([*c["headings"], c["text"]]) for c in page["chunks"]))
        )
        body = re.sub(r"(?m)^#+ .*", "", page["fit_markdown"])
        assert all(word in words for word in re.findall(r"\w+", body)), path
        names = {each.attr(name) for each in document.tree.select("[id], a[name]") for name in ("id", "name")}
        for chunk in page["chunks"]:
            assert len(chunk["text"]) <= 2000
            assert "\ufdd0" not in chunk["text"]
            assert unquote(chunk["url"].partition("#")[2]) in names | {""}


async def test_a_crawl_stores_chunks(site, crawl):
    text = prose(random.Random(5), 100)
    site.routes["/"] = Reply(f"<nav><a href=/>Home</a></nav><main><h1 id=a>Keys</h1><p>{text}</p></main>")
    chunks = (await crawl(site.url("/"), formats=["chunks"], chunk_size=300)).pages["/"]["chunks"]
    assert {chunk["url"] for chunk in chunks} == {site.url("/#a")}
    assert markdown_of_record({"chunks": chunks}, Options()).split()[-100:] == text.split()
    assert " ".join(chunk["text"] for chunk in chunks).removeprefix("# Keys").strip() == text
