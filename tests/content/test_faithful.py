"""Labels of lists, and the gaps between words, are in the text as the page shows them."""

import pytest

from crawler.content.document import Document
from crawler.formats.render import render
from crawler.model.options import Options

OWN_EMPHASIS = "<p>é<b>(x)</b>y</p>"
"""Makes the page one whose emphasis is written by converters."""


def made(html, **options):
    options = {"formats": ["markdown", "text"]} | options
    return render(Document(html, "https://site.test/"), Options(**options))


@pytest.mark.parametrize(
    ("listing", "labels"),
    [
        ("<ol type=a><li>x<li>x", "a b"),
        ("<ol type=A start=26><li>x<li>x", "Z AA"),
        ("<ol type=i start=3><li><p>x<li><p>x", "iii iv"),
        ("<ol type=I start=1999><li>x<li>x", "MCMXCIX MM"),
        ("<ol type=a start=0><li>x<li>x", "0 a"),
        ("<ol type=a style='list-style: upper-roman inside'><li>x<li>x", "I II"),
        ("<ol class='loweralpha simple'><li>x<li hidden>y<li>x", "a b"),
        ("<ol><li style='list-style-type:lower-alpha'>x<li type=I>x", "a II"),
        ("<ol reversed><li>x<li>x<li>x", "3 2 1"),
        ("<ol><li>x<li value=7>x<li>x", "1 7 8"),
        ("<ol start=-1><li>x<li>x", "-1 0"),
    ],
)
def test_a_list_keeps_its_labels(listing, labels):
    page = made(listing)
    assert page["markdown"].replace("\\", "").split() == [
        word for label in labels.split() for word in ("-", f"{label}.", "x")
    ]
    assert page["text"].replace("*", "").split() == [
        word for label in labels.split() for word in (f"{label}.", "x")
    ]


def test_a_lettered_list_keeps_its_place_and_its_code():
    page = made("<ol start=4><li>Pay<ol type=a><li>cash<li><pre>card()</pre></ol></ol>")
    assert page["markdown"].startswith("4. Pay\n")
    assert "   - a. cash\n" in page["markdown"]
    assert "- b.\n" in page["markdown"]
    assert "```\n     card()\n" in page["markdown"]


@pytest.mark.parametrize("rest", ["", OWN_EMPHASIS])
@pytest.mark.parametrize(
    "html",
    [
        "one<strong> </strong>two",
        "<a href=/a><b>one</b></a><strong>&nbsp;</strong>two",
        "<span>one<br><br></span><strong>two</strong>",
        "<b>one</b><b><br></b>two",
        "<a href=/a><h5>one</h5><span>two</span></a>",
        "<x-card><p>one</p>two</x-card>",
        "<form>one</form>two",
        "<fieldset><legend>one</legend>two</fieldset>",
        "one<center>two</center>",
        "<xmp>one</xmp>two",
        "<table><tr><th>a<th>b<tr><td>c<td>one<b><br></b>two</table>",
        "<table><tr><th>a<th>b<tr><td>c<td>one<hr>two</table>",
    ],
)
def test_words_that_the_page_shows_apart_stay_apart(html, rest):
    for text in made(html + rest).values():
        between = text[text.index("one") : text.index("two")]
        assert " " in between or "\n" in between or "<br>" in between


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("2<span style='font-size:.6em;vertical-align:super'>32</span>", "2^32"),
        ("1101<span style='vertical-align: sub'>2</span>", "1101_2"),
        ("2<span style='vertical-align:super'><sup>32</sup></span>", "2^32"),
        ("2<span style='vertical-align:baseline'>32</span>", "232"),
        ("in 2024<a href=#n class=footnote-ref>1</a>", "in 2024[1]"),
        ("$19<sup>99</sup>", "$19.99"),
        ("5 m<sup>2</sup> of H<sub>2</sub>O", "5 m^2 of H_2O"),
        ("<math><msup><mn>10</mn><mn>3</mn></msup></math>", "$10^3$"),
    ],
)
def test_text_and_fields_write_raised_text_alike(html, text):
    page = made(f"<p>{html}</p>", formats=["text"], fields=["value=p"])
    assert (page["text"], page["fields"]["value"]) == (text, text)
