"""An Office file gives the text that its own program shows: symbols and text boxes, and nothing deleted.

LibreOffice 7.4 made the archive's texts from its source.docx, and its slides and workbooks from two lines.
The slides named `titled` have a title that was drawn after their text, and an author.
"""

import io
import random
import zipfile

import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from crawler.content import readers
from crawler.formats.render import render
from crawler.model.options import Options
from tests.support.documents import WORD_SPACES, files_in, odt, word, xlsx, zipped

FILES = files_in("styled_documents.tar.xz")
TITLED = {name: FILES.pop(name) for name in ("titled.ppt", "titled.pptx")}
TEXTS = [name for name in FILES if name.endswith((".doc", ".docx", ".odt", ".rtf"))]


def read(body):
    url = "https://site.test/file"
    return readers.choose(body, "", url, documents=True).read(body, "", url)


def markdown_of(body):
    return render(read(body), Options(formats=["markdown"]))["markdown"].strip()


def text_of(body):
    return " ".join(render(read(body), Options(formats=["text"]))["text"].split())


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def row(text, properties=""):
    return f"<w:tr><w:trPr>{properties}</w:trPr><w:tc><w:p>{run(text)}</w:p></w:tc></w:tr>"


def field(data, result=""):
    start, middle, end = (f'<w:r><w:fldChar w:fldCharType="{kind}">' for kind in ("begin", "separate", "end"))
    close = "</w:fldChar></w:r>"
    return f"{start}<w:ffData>{data}</w:ffData>{close}{middle}{close}{result}{end}{close}"


def picture(description):
    return f'<w:r><w:drawing><wp:docPr descr="{description}"/></w:drawing></w:r>'


@pytest.mark.parametrize("name", TEXTS)
def test_a_text_has_its_symbols_and_boxes_and_nothing_deleted_or_hidden(name):
    assert text_of(FILES[name]) == (
        "Take 5 μg of IFN-γ at 10^−7 ✓ daily. The fee is 25 euros. Shown again. Cited[4] twice. "
        "Beside a box. Boxed 3^2 words."
    )


@pytest.mark.parametrize("name", sorted(FILES.keys() - TEXTS))
def test_slides_and_sheets_have_their_symbols(name):
    assert text_of(FILES[name]) == "Take 5 μg daily. More"


@pytest.mark.parametrize("name", FILES)
def test_every_kind_has_its_links_followed(name):
    assert read(FILES[name]).outlinks == ["https://site.test/more"]


@pytest.mark.parametrize("name", TITLED)
def test_a_slides_title_comes_before_its_text(name):
    assert markdown_of(TITLED[name]).startswith("## Flood\n\nThe water rises.\n\n")


@pytest.mark.parametrize("name", TITLED)
def test_old_and_new_files_give_their_properties(name):
    metadata = render(read(TITLED[name]), Options(formats=["metadata"]))["metadata"]
    assert (metadata["title"], metadata["author"]) == ("Flood", "Hafenamt Lübeck")


def test_a_fault_in_a_part_that_holds_no_text_loses_none():
    faults = {"docProps/core.xml": "<title>", "word/charts/chart1.xml": '<pt idx="1">'}
    assert text_of(word(f"<w:p>{run('Flood')}</w:p>", faults)) == "Flood"


CHOICES = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="ebb"/><w:listEntry w:val="flood"/></w:ddList>'
READING = f"<w:rt>{run('とう')}</w:rt><w:rubyBase>{run('東京')}</w:rubyBase>"
WORD_PARAGRAPHS = {
    "Table 3-1": f"{run('Table 3')}<w:r><w:noBreakHyphen/></w:r>{run('1')}",
    "東京(とう)へ": f"<w:r><w:ruby>{READING}</w:ruby></w:r>" + run("へ"),
    "☑ Yes ☐ No": field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>')
    + run(" Yes ")
    + field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>')
    + run(" No"),
    "Tide: flood": run("Tide: ") + field(CHOICES),
    "Once: flood": run("Once: ") + field(CHOICES, run("flood")),
    "Word art": '<w:r><w:pict><v:shape><v:textpath string="Word art"/></v:shape></w:pict></w:r>',
    "See A tide gauge here": run("See") + picture("A tide gauge") + run("here"),
    "No names": run("No names")
    + picture(r"C:\Users\office\Desktop\gauge")
    + picture("IMG 2041.JPG")
    + picture("A picture containing water&#10;&#10;Description automatically generated"),
    "Bad codes": run("Bad codes")
    + '<w:r><w:sym w:char="FFFF"/><w:sym w:char="D800"/><w:sym w:char="1xyz"/></w:r>',
}


@pytest.mark.parametrize("shown", WORD_PARAGRAPHS)
def test_a_paragraph_in_word_is_as_word_shows_it(shown):
    assert text_of(word(f"<w:p>{WORD_PARAGRAPHS[shown]}</w:p>")) == shown


def test_a_table_in_word_has_the_rows_of_a_control_and_no_deleted_ones():
    control = f"<w:sdt><w:sdtContent>{row('Flood')}{row('Ebb')}</w:sdtContent></w:sdt>"
    deleted = row("Slack", '<w:del w:id="1"/>')
    table = f"<w:tbl>{row('Tide')}{control}{deleted}{row('Neap')}</w:tbl>"
    assert markdown_of(word(table)) == "| Tide |\n| --- |\n| Flood |\n| Ebb |\n| Neap |"


def test_a_deleted_item_in_word_takes_no_number():
    level = (
        '<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>'
    )
    lists = (
        f'<w:numbering {WORD_SPACES}><w:abstractNum w:abstractNumId="1">{level}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num></w:numbering>'
    )
    item = '<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr><w:rPr>{}</w:rPr></w:pPr>{}</w:p>'
    deleted = item.format(
        '<w:del w:id="1"/>', '<w:del w:id="2"><w:r><w:delText>Slack</w:delText></w:r></w:del>'
    )
    body = item.format("", run("Flood")) + deleted + item.format("", run("Ebb"))
    file = word(body, {"word/numbering.xml": lists}, numbering="numbering.xml")
    assert markdown_of(file) == "1. Flood\n2. Ebb"


def points(values, code="General"):
    listed = "".join(f'<c:pt idx="{index}"><c:v>{value}</c:v></c:pt>' for index, value in values.items())
    return f"<c:formatCode>{code}</c:formatCode>{listed}"


def numbers(values, code="General"):
    return f"<c:numRef><c:numCache>{points(values, code)}</c:numCache></c:numRef>"


LEVELS = f"<c:lvl>{points({0: 'Q4', 1: 'Q1', 2: 'Q2'})}</c:lvl><c:lvl>{points({0: 2023, 1: 2024})}</c:lvl>"


@pytest.mark.parametrize(
    ("categories", "values", "rows"),
    [
        (numbers({0: 1, 1: 2, 2: 3}), numbers({0: "4.4000000000000004", 2: 7}), ["1 4.4", "2", "3 7"]),
        (
            numbers({0: 45356}, r"d\-mmm\-yy"),
            numbers({0: "0.25600000000000001"}, "0.0%"),
            ["2024-03-05 25.6%"],
        ),
        (numbers({0: 1}), numbers({0: 12}, '0"%"'), ["1 12"]),
        (
            f"<c:multiLvlStrRef><c:multiLvlStrCache>{LEVELS}</c:multiLvlStrCache></c:multiLvlStrRef>",
            numbers({0: 5, 1: 6, 2: 7}),
            ["2023 Q4 5", "2024 Q1 6", "2024 Q2 7"],
        ),
    ],
)
def test_a_charts_values_stand_beside_their_own_categories(categories, values, rows):
    series = f"<c:ser><c:cat>{categories}</c:cat><c:val>{values}</c:val></c:ser>"
    parts = {"word/charts/chart1.xml": f"<c:chartSpace {WORD_SPACES}>{series}</c:chartSpace>"}
    drawing = '<w:p><w:r><w:drawing><c:chart r:id="chart"/></w:drawing></w:r></w:p>'
    table = read(word(drawing, parts, chart="charts/chart1.xml")).tree.select("tr")[1:]
    assert [" ".join(cell.text for cell in each.select("td")).strip() for each in table] == rows


TWO_LINES = "<text:p>Flood</text:p><text:p>Ebb</text:p>"
OPENDOCUMENT_BLOCKS = {
    "comment": "<text:p>Flo<office:annotation><text:p>Check this</text:p></office:annotation>od Ebb</text:p>",
    "shape": f"<text:p><draw:g><draw:custom-shape>{TWO_LINES}</draw:custom-shape></draw:g></text:p>",
    "frame on the page": f"<draw:frame><draw:text-box>{TWO_LINES}</draw:text-box></draw:frame>",
    "list of tables": f"<text:table-index><text:index-body>{TWO_LINES}</text:index-body></text:table-index>",
    "hidden section": f'{TWO_LINES}<text:section text:display="none"><text:p>Slack</text:p></text:section>',
}


@pytest.mark.parametrize("name", OPENDOCUMENT_BLOCKS)
def test_an_opendocument_text_is_as_its_page_shows_it(name):
    assert text_of(odt("Neap", before=OPENDOCUMENT_BLOCKS[name])) == "Flood Ebb Neap 2^32"


def test_an_opendocument_list_counts_on_at_every_level_after_other_text():
    level = '<text:list-level-style-number text:level="{0}" text:display-levels="{0}" style:num-format="1"/>'
    style = f'<text:list-style style:name="L">{level.format(1)}{level.format(2)}</text:list-style>'

    def item(text, inner=""):
        inner_list = inner and f"<text:list>{inner}</text:list>"
        return f"<text:list-item>{text and f'<text:p>{text}</text:p>'}{inner_list}</text:list-item>"

    blocks = (
        f'<text:list text:style-name="L">{item("Tides", item("Flood"))}</text:list><text:p>Between</text:p>'
        '<text:list text:style-name="L" text:continue-numbering="true">'
        f"{item('', item('Ebb'))}{item('Winds', item('Gale'))}</text:list>"
    )
    text = text_of(odt("End", before=blocks, styles=style))
    assert text == "1 Tides 1.1 Flood Between 1.2 Ebb 2 Winds 2.1 Gale End 2^32"


def test_a_reading_in_opendocument_is_set_off():
    ruby = "<text:ruby><text:ruby-base>東京</text:ruby-base><text:ruby-text>とう</text:ruby-text></text:ruby>"
    assert text_of(odt(ruby)) == "東京(とう) 2^32"


def test_an_opendocument_file_that_a_script_zipped_is_recognised():
    with zipfile.ZipFile(io.BytesIO(odt("Neap"))) as archive:
        parts = {"content.xml": archive.read("content.xml"), "picture": random.Random(1).randbytes(40_000)}
        parts["mimetype"] = archive.read("mimetype")
    assert text_of(zipped(parts)) == "Neap 2^32"


def test_an_opendocument_drawing_is_no_document():
    drawing = zipped({"mimetype": "application/vnd.oasis.opendocument.graphics", "content.xml": "<a/>"})
    assert readers.choose(drawing, "application/zip", "https://site.test/a.odg", documents=True) is None


@pytest.mark.parametrize(
    ("rtf", "shown"),
    [
        (rb'5 {\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 12}{\fldrslt\f1\fs24}}g', "5 μg"),
        (rb"{\f1 a \'a3 b}\f0  ab", "α ≤ β ab"),
        (rb"a\v  secret\emdash\v0 b {\deleted old}new", "ab new"),
        (rb"{\*\cs12\b Styled} text", "Styled text"),
    ],
)
def test_rtf_is_as_word_shows_it(rtf, shown):
    fonts = rb"{\fonttbl{\f0\froman Times;}{\f1\fbidi \froman\fcharset2{\*\panose 0505}Symbol;}}"
    assert text_of(rb"{\rtf1\ansi" + fonts + rtf + b"}") == shown


def test_a_cells_escaped_characters_are_not_shown_as_codes():
    assert text_of(xlsx("High_x000D_\nwater_x005F_x0041_")) == "High water_x0041_ 1"


def encrypted_workbook(password):
    file = io.BytesIO()
    OOXMLFile(io.BytesIO(FILES["libreoffice.xlsx"])).encrypt(password, file)
    return file.getvalue()


def test_a_workbook_is_read_if_excel_opens_it_without_asking_for_a_password():
    assert text_of(encrypted_workbook("VelvetSweatshop")) == "Take 5 μg daily. More"
    with pytest.raises(readers.Unreadable, match="needs a password"):
        read(encrypted_workbook("secret"))


def test_a_file_from_word_95_is_called_too_old():
    body = FILES["libreoffice.doc"].replace(b"\xec\xa5\x01\x01", b"\xdc\xa5\x68\x00")
    with pytest.raises(readers.Unreadable, match="too old: it is in the format of Word 95"):
        read(body)


def test_ids_that_break_the_rules_of_xml_lose_no_text():
    shapes = '<text:p xml:id="1"><draw:g xml:id="a"/><draw:g xml:id="a"/>Flood</text:p>'
    assert text_of(odt("Ebb", before=shapes)) == "Flood Ebb 2^32"
