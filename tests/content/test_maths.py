"""Exponents and formulas say in every text format what they say on the page."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crawler.content.document import Document
from tests.content.test_formats import SITE, get

TEXT_FORMATS = ["markdown", "fit-markdown", "citations", "text"]
MATHJAX = "<script src=/mathjax/tex-chtml.js></script>"
ONE_DOLLAR = MATHJAX + "<script>MathJax = {tex: {inlineMath: [['$', '$']]}}</script>"
FRACTION = "<mfrac><mi>a</mi><msup><mi>b</mi><mn>2</mn></msup></mfrac>"
SOURCE = r"<annotation encoding=application/x-tex>\frac{a}{b^2}</annotation>"
KATEX = (
    f"<span class=katex><span class=katex-mathml><math><semantics>{FRACTION}{SOURCE}</semantics></math>"
    "</span><span class=katex-html aria-hidden=true><span>b2</span><span>a</span></span></span>"
)


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_numbers_keep_their_value_in_every_text_format(name):
    written = get(name, f"<p>2<sup>32</sup> and 1101<sub>2</sub> and {KATEX}")
    assert written.replace("\\_", "_") == r"2^32 and 1101_2 and $\frac{a}{b^2}$"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>-3</sup> m<sup>2</sup> H<sub>2</sub>O <sup>14</sup>C", "10^-3 m^2 H_2O ^14C"),
        ("2<sup>n+1</sup> 2<sup>2<sup>k</sup></sup> x<sub>i</sub>y", "2^(n+1) 2^(2^k) x_(i)y"),
        ("<i>x</i><sub>i</sub><sup>2</sup> <code>2<sup>e</sup></code>", "x_i^2 2^e"),
        ("2<sup> 8 </sup>bits, 2<sup>n - 1 </sup>ways", "2^8 bits, 2^(n - 1) ways"),
        ("<pre>2<sup>8</sup></pre>", "2^8"),
        ("the 1<sup>st</sup> and n<sup>th</sup>, Acme<sup>®</sup>", "the 1st and nth, Acme®"),
        ("<html lang=fr>le 1<sup>er</sup>, le XX<sup>e</sup>", "le 1er, le XXe"),
        ("in 2019<sup><a href=#fn1>1</a></sup>", "in 2019[1]"),
        ("in 2019<a href=#fn1><sup>1</sup></a>", "in 2019[1]"),
        ("so.<sup>2,3</sup> And<sup><a href=#n>[4]</a></sup> so<sup>†</sup>", "so.[2,3] And[4] so†"),
        ("$19<sup>99</sup>, $5.<sup>50</sup>, 7<sup>95</sup> €", "$19.99, $5.50, 7.95 €"),
        ("e<sup>st</sup>, n!<sup>2</sup>, $10<sup>12</sup>", "e^st, n!^2, $10^12"),
        ("1<sup>1</sup>/<sub>2</sub> cups", "1 1/2 cups"),
        ("<p><sub>Prices include tax</sub>", "Prices include tax"),
    ],
)
def test_raised_and_lowered_text(html, text):
    assert get("text", html) == text


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (f"so <span class=katex-display>{KATEX}</span> holds", "so\n\n$$\\frac{a}{b^2}$$\n\nholds"),
        (
            "<mjx-container><mjx-math aria-hidden=true>b2a</mjx-math>"
            f"<mjx-assistive-mml><math>{FRACTION}</math></mjx-assistive-mml></mjx-container>",
            r"$\frac{a}{b^2}$",
        ),
        (
            f"<span class=MathJax_Preview>ab2</span><span class=MathJax>b2a<math>{FRACTION}</math></span>"
            r"<script type=math/tex>\frac{a}{b^2}</script>",
            r"$\frac{a}{b^2}$",
        ),
        (
            "<p><script type='math/tex; mode=display'>% <![CDATA[\na_1 % one\n+ 5\\% %]]></script>",
            r"$$a_1 + 5\%$$",
        ),
        (r'<span class="math">\(x! = \Gamma(x_1+1)\)</span>', r"$x! = \Gamma(x_1+1)$"),
        ("<div class=math><span class=eqno>(1)</span>\\[a\\\\[2pt]\nb\\]</div>", "(1)\n\n$$a\\\\[2pt] b$$"),
        (r"<span class='math inline'>x_1^2</span>", "$x_1^2$"),
        (r"<pre class=arithmatex>\[a_1\]</pre>", "$$a_1$$"),
        (MATHJAX + "<p>$$ h_{t} $$", "$$h_{t}$$"),
        (MATHJAX + r"<p>\begin{align}a &amp;= 1<br>\end{align}", r"$$\begin{align}a &= 1 \end{align}$$"),
        (MATHJAX + r"<p>\(\text{if $x$}\) <code>\(y\)</code>", r"$\text{if \(x\)}$ `\(y\)`"),
        (ONE_DOLLAR + "<p>For $5, $a*b$ and $ x_1 $ and $2n$", "For $5, $a*b$ and $x_1$ and $2n$"),
        (r"<p>With no script, \(\alpha_1\)", r"With no script, $\alpha_1$"),
        (
            "<span class=mwe-math-element><span style='display: none'>"
            r"<math alttext='{\displaystyle E=mc^{2}}'><mi>E</mi></math></span>"
            r"<img class=mwe-math-fallback-image-inline src=/e alt='{\displaystyle E=mc^{2}}'></span>",
            "$E=mc^{2}$",
        ),
        ("<p class=katex>If <math><mi>x</mi></math> holds", "If $x$ holds"),
        ("<img class=math src=/f.png alt='x_1'>", "$x_1$"),
        ("<div class=math><p><img src=/f.png alt='x_1'></p></div>", "$$x_1$$"),
        ("<img class=formulaInl src=/f.png alt='$ x_1 $'>", "$x_1$"),
        (MATHJAX + r"<table><tr><td>\(|x|\)<td>b</table>", "| $\\|x\\|$ | b |\n| --- | --- |"),
    ],
)
def test_formulas_are_tex_between_dollars(html, markdown):
    assert get("markdown", html) == markdown


@pytest.mark.parametrize("scripts", ["", MATHJAX, ONE_DOLLAR])
@pytest.mark.parametrize(
    "text", ["$5 * 2 is $10", "$5-$10 * 2", "5$ * 2 is 10$", "5 $ * 2 is 10 $", "$ * $$"]
)
def test_prices_stay_prices(scripts, text):
    assert get("markdown", f"{scripts}<p>{text}") == text.replace("*", "\\*")


@pytest.mark.parametrize(
    ("mathml", "tex"),
    [
        ("<msup><mn>10</mn><mn>3</mn></msup>", "10^3"),
        ("<msup><mrow><mi>a</mi><mi>b</mi></mrow><mn>10</mn></msup>", "{ab}^{10}"),
        ("<msqrt><mi>x</mi></msqrt><mroot><mi>y</mi><mn>3</mn></mroot>", r"\sqrt{x}\sqrt[3]{y}"),
        ("<munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover>", "∑_i^n"),
        ("<mi>sin</mi><mo>&#x2061;</mo><mover><mi>x</mi><mo>^</mo></mover>", r"\sin \hat{x}"),
        ("<mfenced open='{' close='}'><mn>1</mn><mn>2</mn></mfenced>", r"\{1,2\}"),
        ("<mn>2</mn><mn>3</mn><mtext>50% off</mtext>", r"2\,3\text{50\% off}"),
        (
            "<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd><mn>3</mn></mtd></mtr>",
            r"\begin{matrix}1 & 2 \\ 3\end{matrix}",
        ),
        ("<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "{}_{6}^{14}C"),
        ("<mfrac><mn>1</mn></mfrac>", r"\frac{1}{}"),
    ],
)
def test_mathml_becomes_tex(mathml, tex):
    assert get("markdown", f"<math>{mathml}</math>") == f"${tex}$"


DRAWN = Path(__file__).with_name("drawn_formulas.jsonl").read_text("utf-8").splitlines()
"""What the libraries themselves wrote with no MathML beside it, less its styles and glyph outlines."""


@pytest.mark.parametrize("case", list(map(json.loads, DRAWN)), ids=lambda case: case["by"])
def test_a_formula_is_read_back_from_its_drawing(case):
    assert get("markdown", case["html"]) == f"$${case['tex']}$$"


def test_headings_in_metadata_are_as_faithful():
    (heading,) = get("metadata", f"<h1>2<sup>8</sup> and {KATEX}</h1>")["headings"]
    assert heading["text"] == r"2^8 and $\frac{a}{b^2}$"


PIECES = [
    r"\(", r"\)", "$$", "$", "\\", "`", "\n\n", "|", "&lt;u&gt;", "[a](javascript:b)", "<tex-math>", "<math>",
    "<code>&lt;u&gt;</code>", "<table><td>", "<p>", "<sup>", "<a href=#n>1</a>", "<b>é", "<br>",
]  # fmt: skip


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_a_formula_never_becomes_markup(pieces):
    parser = MarkdownIt().enable("table")
    parser.validateLink = lambda url: True
    html = parser.render(get("markdown", ONE_DOLLAR + "".join(pieces)))
    assert not Document(html, SITE).tree.select("u, [href^=javascript]")
