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


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<span class=c5>3</span> and H<span class=c6>2</span>O", "10^3 and H_2O"),
        ("<span class=c1>10</span><span class='c1 c5'>-7</span>", "10^-7"),
        ("5 m<span class=superscript>2</span>, CO<span class=text-subscript>2</span>", "5 m^2, CO_2"),
        ("10<span style='position:relative;top:-.5em;font-size:75%'>6</span>", "10^6"),
        ("x<span style='vertical-align:-4px;font-size:75%'>1</span>", "x_1"),
        ("As shown.<span class=c5>4</span> It is $19<span class=c5>99</span>", "As shown.[4] It is $19.99"),
        ("Reviews<span class=n style='vertical-align:2px;font-size:75%'>12</span>", "Reviews 12"),
        ("$19<small>99</small>", "$19.99"),
        ("3<span class=frac><span>1</span>⁄<span>2</span></span> cups", "3 1⁄2 cups"),
    ],
)
def test_a_number_that_only_styles_set_off_keeps_its_value(html, text):
    css = ".c5{vertical-align:super}.c6{vertical-align:sub}.c1{vertical-align:baseline}"
    page = made(f"<style>{css}</style><p>{html}</p>", formats=["text"], fields=["value=p"])
    assert (page["text"], page["fields"]["value"]) == (text, text)


def test_a_page_s_own_style_sheet_can_give_a_list_letters():
    css = ".plain ol { list-style-type: decimal } ol ol { list-style: lower-alpha inside }"
    lists = "<ol><li>x<ol><li>y</ol></ol>"
    page = made(f"<style>{css}</style>{lists}<div class=plain>{lists}</div>")
    assert page["text"].replace("*", "").split() == ["1.", "x", "a.", "y", "1.", "x", "1.", "y"]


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


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<span class=price>$9.50</span><span class=offer>10% off</span>", "$9.50 10% off"),
        ("<span class=score>1,655</span><!--[--><i></i><span>12</span>", "1,655 12"),
        ("<span class=tag>coffee</span><span class=count>3</span>", "coffee 3"),
        ("<span class=mark>4.6</span><span class=of>out of 5</span>", "4.6 out of 5"),
        ("<time>May 1, 2016</time><time>8 June 2016</time>", "May 1, 2016 8 June 2016"),
        ("<span>Home</span><span>Garden guidance</span>", "Home Garden guidance"),
        ("<span>DIY</span><span>Home decor</span>", "DIY Home decor"),
        ("<span class=by>Ann</span><span class=by>Buyer</span>", "Ann Buyer"),
        ("<span>Try it today.</span>Read on", "Try it today. Read on"),
        ("<span class=sr-only>Reviews</span>116", "Reviews 116"),
        ("made to<span style='display: block'>last</span>", "made to last"),
        ("<span class='flex gap-1'><span>1990</span><span>1991</span></span>", "1990 1991"),
        ("<span class=whole>$19</span><span class=price-fraction>99</span>", "$19.99"),
        ("<del>20</del>15, <label>Size</label>9", "20 15, Size 9"),
        ("<kbd>Ctrl</kbd><kbd>C</kbd>", "Ctrl C"),
        ("<sup>1</sup>Department of <sup>14</sup>C", "[1] Department of ^14C"),
        ("aiOS<sup>TM</sup>", "aiOS(TM)"),
        ("<a>Privacy Policy</a><a>Terms</a>", "Privacy Policy Terms"),
        ("<span><a href=/a>red</a></span><span><a href=/b>blue</a></span>", "red blue"),
        ("<nav-tab>Overview</nav-tab><nav-tab>Pricing</nav-tab>", "Overview Pricing"),
        ("<b>Alerts for you</b>Receive them", "Alerts for you Receive them"),
        ("Basket<span class=count>0</span>", "Basket 0"),
        ("20<span class=what>items</span>", "20 items"),
        ("<span>Mar 27, 2025</span><span>5 mins</span>", "Mar 27, 2025 5 mins"),
        ("<span class=name>amount</span><span class=type>integer</span>", "amount integer"),
        ("$19.90<span class=clipped>was</span>", "$19.90 was"),
        ("<span>$</span><span>148</span><span style=vertical-align:.75ex>02</span>", "$148.02"),
        ("7/9/05<svg></svg>7:57", "7/9/05 7:57"),
        ("<span class=avatar>J</span><span>John</span>", "J John"),
        ("<span class=mlabel>inline</span><span class=mlabel>static</span>", "inline static"),
        ("To view it all, or more of it: view<span>more</span>", "To view it all, or more of it: view more"),
        ("12<span style='margin: 0 0 0 1em'>34</span>", "12 34"),
        ("<span class=mr-2>12</span>34", "12 34"),
        ("<i style='float:left'>12</i>34", "12 34"),
        ("<span class=t-lines><span>div</span><span>ldiv</span></span>", "div ldiv"),
        ("<span class=t-lines><span>(C99)</span><span>(C11)</span></span>", "(C99) (C11)"),
        ("<code class=tsd-tag>Static</code><span>create</span>", "Static create"),
        ("<code class=tsd-tag>Protected</code><span>_subject</span>", "Protected _subject"),
        ("(options<span class=signature-attributes>opt</span>)", "(options opt)"),
    ],
)
def test_separate_things_that_touch_in_the_markup_get_a_gap(html, text):
    page = made(f"<p>{html}</p>", formats=["text"], fields=["value=p"])
    assert (page["text"], page["fields"]["value"]) == (text, text)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<span class=c1>20</span><span class='c2 c7'>25</span>", "2025"),
        ("<span class=headlines><span>ab</span><span>normal</span></span>", "abnormal"),
        ("<span class=tag>&lt;</span><span class=name>div</span>", "<div"),
        ("<span class=TextRun>20</span><span class='TextRun Bold'>25</span>", "2025"),
        ("<span style=color:red>20</span><span>25</span>", "2025"),
        ("<span class=dropcap>T</span><span class=caps>HE END</span>", "THE END"),
        ("<span class=flex><span>2</span><span>0</span></span>", "20"),
        ("<span class=flex><span>79</span><span>.</span><span>00</span></span>", "79.00"),
        ("<span class=match>Java</span>Script is here", "JavaScript is here"),
        ("<span class=match>crawl</span><span class=rest>ing a site</span>", "crawling a site"),
        (
            "<span class=module>collections.</span><span class=name>OrderedDict</span>",
            "collections.OrderedDict",
        ),
        ("<span>Mc</span><span>Donald had a farm</span>", "McDonald had a farm"),
        ("colo<del>u</del>r", "colour"),
        ("Donau&shy;dampf", "Donaudampf"),
        ("<span class=number>10</span><span class=unit>k</span>", "10k"),
        ("<code><span class=a>get</span><span class=b>Item</span></code>", "getItem"),
        ("<b>re</b>installing <code style=padding:4px>await</code>s", "reinstalling awaits"),
        ("<span class=flex><mark>data</mark><span>base</span></span>", "database"),
        ("<span style=float:left>“T</span>he end”", "“The end”"),
        ("1<span style=margin-left:.25em>234</span>", "1234"),
        ("Enter<wbr>Guard, 3 comment<!-- -->s", "EnterGuard, 3 comments"),
        ("YouTube is <span class=a>You</span><span class=b>Tube</span>", "YouTube is YouTube"),
        ("<a href=/a>Adult Cla</a><a href=/a>sses</a>", "Adult Classes"),
        ("<span class=a>東京</span><span class=b>都庁</span>", "東京都庁"),
    ],
)
def test_a_word_or_number_in_several_elements_stays_whole(html, text):
    assert made(f"<p>{html}</p>")["text"] == text


@pytest.mark.parametrize(
    ("css", "text"),
    [
        (".row span { display: block }", "12 34"),
        ("@layer x { @media (min-width: 40em) { .other, .row > .n { margin-inline-end: .5rem } } }", "12 34"),
        (".row { display: inline-flex }", "12 34"),
        ("#main .n + .n::before { content: '·' }", "12 34"),
        (".n { padding: 0 8px }", "12 34"),
        (".n { position: absolute }", "12 34"),
        (".n { display: inline-block; margin: 8px 0; color: red }", "1234"),
        (".row b, .rows span, .n:hover, .n:odd( { display: block }", "1234"),
        (".n::after { content: ''; display: block }", "1234"),
        (".n { display: block", "12 34"),
    ],
)
def test_a_page_s_own_style_sheets_can_set_things_apart(css, text):
    numbers = "<p id=main class=row><span class=n>12</span><span class=n>34</span></p>"
    page = made(f"<style>{css}</style>{numbers}", formats=["text", "fit-markdown"], fields=["value=p"])
    assert (page["text"], page["fit_markdown"], page["fields"]["value"]) == (text, text, text)


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<i class=material-icons>arrow_back</i>Back", "Back"),
        ("<p>Backups<i class=material-icons>close</i><button><i class=material-icons>close</i>", "Backups ✗"),
        (
            "<table><tr><th>a<th>b<tr><td><svg aria-label=Yes></svg><td><svg><title>No</title></svg>5",
            "| a | b |\n| --- | --- |\n| Yes | 5 |",
        ),
        (
            "<div class='admonitionblock tip'><table><tr><td><i title=Tip></i><td>Hot</table></div>",
            "> **Tip**\n>\n> Hot",
        ),
        (
            "<span class=line-through>$20</span> <span style='text-decoration:line-through'>$9</span>",
            "~~$20~~ ~~$9~~",
        ),
        ("By<img alt='a portrait'>Ann", "By a portrait Ann"),
        ("<a href=/ title=Home></a>Shop", "[Home](https://site.test/) Shop"),
        ("<a href=/ title='The start'>Home</a>", '[Home](https://site.test/ "The start")'),
        ("<h2>Tides<a href=/edit title='Edit this section'><svg></svg></a></h2>", "## Tides"),
        ("<a href=#tides id=tides><h2>Tides</h2></a>", "## Tides"),
        ("<p>a<p>&zwj;<h2>&#8203;</h2><h2></h2><p>b", "a\n\nb"),
        ("<p>a<span>&#8203;</span>b", "a\u200bb"),
        ("<blockquote>a</blockquote><br>b<p><span>c<br> </span><br>d", "> a\n\nb\n\nc\n\nd"),
        ("<b>Price</b><span><b>list</b></span> here", "**Price**list here"),
        ("<b>Plan.&#8239;</b>Then", "Plan.\u202fThen"),
        ("<code>a;</code><wbr><span><code>b_c</code></span>", "`a;b_c`"),
        ("<code>U+0069</code><code>0x 69</code>", "`U+0069` `0x 69`"),
        ("<p><sup>Syntax</sup><br>x", "Syntax  \nx"),
        (
            "<img alt=Logo src=data:,><noscript><img alt=Logo src=/a></noscript>",
            "![Logo](https://site.test/a)",
        ),
        ("<code>Manager.</code><span><code>raw</code></span><tt>()</tt>", "`Manager.raw()`"),
        ("<div role=heading aria-level=3>Tides</div><p role=heading>Moon", "### Tides\n\n## Moon"),
        ("<div role=heading><h4>Tides</h4></div>", "#### Tides"),
        ("<div class=headertitle><div class=title>Tides<div>Sea</div></div></div>", "# Tides\n\nSea"),
        (
            "<table class=mlabels><tr><td><table class=memname><tr><td>int f<td>()</table><td>inline</table>",
            "int f () inline",
        ),
        (
            "<table><tr><th>In:<th>Out:<tr><td>a<td><pre>b</pre></table>",
            "- In: a\n\n  Out:\n\n  ```\n  b\n  ```",
        ),
    ],
)
def test_markdown_reads_as_the_page_does(html, markdown):
    assert made(html)["markdown"] == markdown


@pytest.mark.parametrize("rest", ["", OWN_EMPHASIS, "<math><mi>x</mi></math>"])
def test_the_marks_that_a_browser_draws_are_written(rest):
    box = "<li><label><input type=checkbox disabled {}><span></span></label> "
    page = made(f"<ul>{box.format('checked')}Tea{box.format('')}<q>Milk</q></ul>{rest}")
    assert page["markdown"].startswith('- [x] Tea\n- [ ] "Milk"')
    assert page["text"].startswith('* [x] Tea\n* [ ] "Milk"')
