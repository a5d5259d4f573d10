"""Hidden text, tabs, admonitions, code blocks and tables, in the markup that real themes write."""

import pytest

from tests.content.test_formats import SITE, get


@pytest.mark.parametrize("name", ["markdown", "text"])
@pytest.mark.parametrize(
    "html",
    [
        '<div style="display:none">rowid 5521</div>',
        "<span hidden>secret</span>",
        "<p style='color: red; DISPLAY: none !important;'>secret</p>",
        "<dialog>Subscribe</dialog>",
        "<button aria-controls=d></button><div id=d role=dialog hidden>Subscribe</div>",
    ],
)
def test_hidden_text_is_dropped(name, html):
    assert get(name, f"<p>Shown</p>{html}") == "Shown"


@pytest.mark.parametrize(
    "html",
    [
        "<details><summary>Q</summary>A</details>",
        "<button aria-controls=a>Q</button><p>&nbsp;<div id=a hidden>A</div>",
        "<div><button aria-expanded=false>Q</button></div><div style=display:none>A</div>",
        "<p>Q</p><div class=accordion-body style=display:none>A</div>",
        "<p>Q</p><div hidden=until-found>A</div>",
        "<p>Q</p><div hidden id=S:0>A</div>",
        "<p>Q</p><div style='display:none;display:block'>A</div>",
        "<p>Q</p><div style='border:none'>A</div>",
    ],
)
def test_what_a_reader_can_open_is_content(html):
    assert get("markdown", html) == "Q\n\nA"


def test_a_hidden_box_with_the_only_headline_is_kept():
    menu, words = "link " * 1000, "word " * 60
    assert "Kettle" in get("text", f"<p>{menu}</p><div style=display:none><h1>Kettle</h1>{words}</div>")


def test_a_page_that_is_hidden_until_it_has_loaded_is_kept():
    words = "word " * 100
    assert (
        get("text", f"<p>Loading</p><div style=display:none><p>{words}</div>")
        == f"Loading\n\n{words.strip()}"
    )


@pytest.mark.parametrize(
    "html",
    [
        pytest.param(
            "<div class=tabbed-set><input id=a type=radio><input id=b type=radio><div class=tabbed-labels>"
            "<label for=a>npm</label><label for=b>yarn</label></div><div class=tabbed-content>"
            "<div class=tabbed-block>one</div><div class=tabbed-block>two</div></div></div>",
            id="MkDocs Material",
        ),
        pytest.param(
            "<div><ul role=tablist><li role=tab>npm<li role=tab>yarn</ul>"
            "<div><div role=tabpanel>one</div><div role=tabpanel hidden>two</div></div></div>",
            id="Docusaurus",
        ),
        pytest.param(
            "<div class=vp-code-group><div class=tabs><input type=radio id=a><label for=a>npm</label>"
            "<input type=radio id=b><label for=b>yarn</label></div>"
            "<div class=blocks><div class=active>one</div><div>two</div></div></div>",
            id="VitePress",
        ),
        pytest.param(
            "<div class=tab-set><input type=radio id=a><label for=a>npm</label><div>one</div>"
            "<input type=radio id=b><label for=b>yarn</label><div>two</div></div>",
            id="Sphinx",
        ),
        pytest.param(
            "<ul><li><a role=tab href=#b>yarn</a><li><button role=tab aria-controls=a>npm</button></ul>"
            "<div id=a>one</div><div id=b hidden>two</div>",
            id="by reference",
        ),
    ],
)
def test_each_tab_label_comes_before_its_panel(html):
    assert get("markdown", html) == "**npm**\n\none\n\n**yarn**\n\ntwo"


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ('<div class="admonition danger"><p class="admonition-title">Danger</p><p>Hot</div>', "Danger"),
        ('<div class="admonition danger"><p class="admonition-title">Stop</p><p>Hot</div>', "Danger: Stop"),
        ("<details class=tip><summary>Try</summary><p>Hot</details>", "Tip: Try"),
        (
            "<div class='theme-admonition theme-admonition-tip alert alert--success'>"
            "<div class=admonitionHeading_G><span><svg></svg></span>tip</div><div><p>Hot</div></div>",
            "tip",
        ),
        ("<div class='warning custom-block'><p class=custom-block-title>WARNING<p>Hot</div>", "WARNING"),
        ("<div class=note><h3 class=title>Note</h3><p>Hot</div>", "Note"),
        ("<dl class='section warning'><dt>Warning<dd>Hot</dl>", "Warning"),
        ("<div class='callout callout-caution'>Hot</div>", "Caution"),
    ],
)
def test_an_admonition_is_a_quotation_that_keeps_its_kind(html, title):
    assert get("markdown", html) == f"> **{title}**\n>\n> Hot"


def test_other_boxes_are_not_admonitions():
    assert get("markdown", "<div class=product-info><h2>Kettle</h2><p>Hot</div>") == "## Kettle\n\nHot"
    assert get("markdown", "<div class='alert alert-success'>Saved</div>") == "Saved"


@pytest.mark.parametrize(
    "html",
    [
        pytest.param(
            "<div class=fragment><div class=line><span class=lineno> 1</span>m[i] = a * b_c;</div>\n"
            "<div class=line>&nbsp; 2</div>\n<div class=ttc>Tooltip</div></div>",
            id="Doxygen",
        ),
        "<pre><span class=linenos>1</span>m[i] = a * b_c;\n<span class=linenos>2</span>  2</pre>",
        "<pre><span style=user-select:none>9</span>m[i] = a * b_c;\n  2<button class=copy>C</button></pre>",
        "<pre><span class=line>m[i] = a * b_c;</span><span class=line>  2</span></pre>",
        "<table><tr><td><pre>1\n2</pre><td><pre>m[i] = a * b_c;\n  2</pre></table>",
        "<table><tr><td class=blob-num><td>m[i] = a * b_c;<tr><td class=blob-num><td>  2</table>",
        "<div><code>m[i] = a * b_c;<br>  2</code></div>",
    ],
)
def test_a_code_block_holds_the_code_alone(html):
    assert get("markdown", html) == "```\nm[i] = a * b_c;\n  2\n```"


def test_the_label_and_line_numbers_beside_a_block_are_dropped():
    html = (
        "<div class='language-js line-numbers-mode'><button title='Copy Code' class=copy></button>"
        "<span class=lang>js</span>"
        "<pre><code><span class=line>a</span>\n<span class=line>b</span></code></pre>"
        "<div class=line-numbers-wrapper><span>1</span><br><span>2</span><br></div></div>"
    )
    assert get("markdown", html) == "```js\na\nb\n```"


def test_two_pieces_of_code_on_a_line_stay_on_it():
    assert get("markdown", "<pre><code>$</code> <code>ls</code>\na</pre>") == "```\n$ ls\na\n```"


def test_a_poem_is_not_code():
    assert (
        get("markdown", "<div class=line-block><div class=line>a</div><div class=line>b</div></div>")
        == "a\n\nb"
    )


BLOCK_CELLS = (
    "<table><tr><th>Name<th>Use<tr><td><p>abs<td><p>One.<p><code>two</code><ol><li>a<li>b</ol></table>"
)


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (BLOCK_CELLS, "| Name | Use |\n| --- | --- |\n| abs | One.<br>`two`<br>1. a<br>2. b |"),
        (
            "<table><tr><th>Name<th>Use<tr><td>abs<td><p>One.<pre>a\n b</pre><tr><td>sin<td>Two.</table>",
            "- Name: abs\n\n  Use: One.\n\n  ```\n  a\n   b\n  ```\n\n- Name: sin\n\n  Use: Two.",
        ),
        (
            "<div class=summary-table><div class=table-header>Type</div><div class=table-header>Use</div>"
            "<div>int</div><div><div class=block>One.</div><div class=block>Two.</div></div></div>",
            "| Type | Use |\n| --- | --- |\n| int | One.<br>Two. |",
        ),
        (
            "<div role=table><div role=row><b role=columnheader>a</b><b role=columnheader>b</b></div>"
            "<div role=row><span role=cell>1</span><span role=cell>2</span></div></div>",
            "| a | b |\n| --- | --- |\n| 1 | 2 |",
        ),
        (
            "<table><tr><td colspan=2><h2>Members</h2><tr><td>int<td>size()</table>",
            "## Members\n\nint size()",
        ),
        (
            "<table><tr><th>Name<th>Use<tr><td>size<td>Bytes.<tr><td>options<td>These:"
            "<table><tr><th>Key<th>Type<tr><td>level<td>int</table></table>",
            "- Name: size\n\n  Use: Bytes.\n\n- Name: options\n\n  Use: These:\n\n"
            "  | Key | Type |\n  | --- | --- |\n  | level | int |",
        ),
        (
            "<table><tr><td><th>array<th>list<tr><th>Access"
            "<td><table><tr><td>at<tr><td>front</table><td><table><tr><td>front</table></table>",
            "|  | array | list |\n| --- | --- | --- |\n| Access | at<br>front | front |",
        ),
        (
            "<table><tr><th>Author<th>Message<tr><td>Ann<td><table><tr><td>Monday<td>Quote</table>Hello.</table>",
            "Author Message\n\nAnn\n\n| Monday | Quote |\n| --- | --- |\n\nHello.",
        ),
        (
            "<table><tr><th>a<th>b<tr><td>1<br>\n<td>2<br>3</table>",
            "| a | b |\n| --- | --- |\n| 1 | 2<br>3 |",
        ),
        (
            "<blockquote><blockquote><p>Asked.</blockquote><p>Answered.</blockquote>",
            "> > Asked.\n>\n> Answered.",
        ),
        ("<pre>> \n>\n> > kept</pre>", "```\n> \n>\n> > kept\n```"),
        ("<table class=memname><tr><td>int f <td>( <td>int a <td>)</table>", "int f ( int a )"),
        ("<ul><li><section><h2>Methods</h2><p>One.</section></ul>", "## Methods\n\nOne."),
        ("<table><tr><td><p>One.<p>Two.</table>", "One.\n\nTwo."),
        ("<table><tr><td hidden>x<td>a<tr><td>b<td>c</table>", "|  | a |\n| --- | --- |\n| b | c |"),
    ],
)
def test_rows_stay_together_and_paragraphs_apart(html, markdown):
    assert get("markdown", html) == markdown


def test_plain_text_keeps_the_paragraphs_of_a_cell_apart():
    lines = [line.strip() for line in get("text", BLOCK_CELLS).splitlines() if line]
    assert lines == ["* Name: abs", "Use: One.", "two", "1. a", "2. b"]


def test_things_that_touch_only_in_the_markup_are_not_one_word():
    html = (
        "<p><a href=/a>Home</a><a href=/b>About</a><p><button>Yes</button><button>No</button>"
        "<p><del>$20</del><ins>$15</ins><p><a href=/a>Wo</a><a href=/a>rd</a><p><ruby>海<rt>うみ</rt></ruby>"
    )
    assert get("text", html) == "Home About\n\nYes No\n\n$20 $15\n\nWord\n\n海(うみ)"


def test_a_picture_is_an_image():
    html = '<picture><source srcset="/q?w=480 480w"><img alt="quay"></picture>'
    assert get("markdown", html) == f"![quay]({SITE}/q?w=480)"
    assert [image["url"] for image in get("images", html)] == [f"{SITE}/q?w=480"]


@pytest.mark.parametrize(
    "html",
    [
        pytest.param(
            "<pre><div><span class=css-1>1</span><div>if a:</div></div>"
            "<div><span class=css-1>2</span><span><i>  b</i></span></div></pre>",
            id="numbers that no class names",
        ),
        pytest.param(
            "<div class=CodeFlow><table><tr><td><table><tr><td>if&nbsp;a:</table>"
            "<tr><td>&nbsp;&nbsp;b</table></div>",
            id="a row for each line",
        ),
        pytest.param(
            "<figure><figcaption><span class=sr-only>Terminal</span></figcaption><pre>if a:\n  b</pre>",
            id="a caption for screen readers",
        ),
    ],
)
def test_code_in_rows_or_a_frame_is_one_block(html):
    assert get("markdown", html) == "```\nif a:\n  b\n```"


def test_numbers_that_code_prints_stay():
    row = "<div><span>{}</span><span> {}</span></div>"
    html = f"<pre>{row.format(1, 'ant')}{row.format(2, 'bee')}</pre>"
    assert get("text", html).split() == ["1", "ant", "2", "bee"]


def test_a_file_name_above_numbered_code_stays_and_the_numbers_go():
    html = """<table class=highlighttable><tr><th colspan=2 class=filename>setup.js
        <tr><td class=linenos><pre>1\n2</pre><td class=code><pre>a\nb</pre></table>"""
    assert get("markdown", html) == "setup.js\n\n```\na\nb\n```"


def test_in_plain_text_an_item_starts_beside_its_bullet():
    html = "<ul><li><p>a<li><div><h3>b</h3></div>c<li><svg></svg><li><p>d<p>e</ul><ol><li><p>f</ol>"
    assert get("text", html) == "* a\n* b\n  c\n* d\n  e\n1. f"
