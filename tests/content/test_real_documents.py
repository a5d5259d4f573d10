"""Files that pandoc 2.17 and LibreOffice 7.4 wrote keep their numbers, formulas and labels.

pandoc made its files from the archive's source.md. LibreOffice converted pandoc's .docx and .pptx, and
a workbook with a row for each number format.
"""

import io
import re
import zipfile

import pytest

from crawler.content import readers
from crawler.formats.render import render
from crawler.model.options import Options
from tests.support.documents import files_in, zipped

FILES = files_in("real_documents.tar.xz")
SHEETS = ["libreoffice.xls", "libreoffice.xlsx", "libreoffice.ods"]
TEXTS = sorted(FILES.keys() - {"source.md", *SHEETS})


def text_of(body):
    url = "https://site.test/file"
    document = readers.choose(body, "", url, documents=True).read(body, "", url)
    return " ".join(render(document, Options(formats=["text"]))["text"].split())


def edited(name, part, change):
    with zipfile.ZipFile(io.BytesIO(FILES[name])) as package:
        parts = {each: package.read(each) for each in package.namelist()}
    changed = change(parts[part].decode()).encode()
    assert changed != parts[part]
    return zipped(parts | {part: changed})


@pytest.mark.parametrize("name", TEXTS)
def test_exponents_stay_in_headings_paragraphs_tables_and_notes(name):
    text = text_of(FILES[name])
    assert "2^32 values, and H_2O has 10^-7 ions. The 1st sum is 1101_2 and x^(n+1) grows." in text
    wanted = ["Powers of 2^10", "Größe 5 m^2", "10^3.", "int 2^31", "CO_2 1,234.50", "A note with 3^4."]
    assert [each for each in wanted if each not in text] == []


@pytest.mark.parametrize("name", [name for name in TEXTS if name != "libreoffice.doc"])
def test_lists_keep_their_labels(name):
    labelled = re.findall(r"(\w+)[.)] (first|second|inner|fourth|fifth|seven|eight)", text_of(FILES[name]))
    assert [label for label, _ in labelled] == ["a", "b", "i", "ii", "IV", "V", "7", "8"]


@pytest.mark.parametrize("name", [name for name in TEXTS if name.endswith((".docx", ".odt", ".pptx"))])
def test_equations_are_tex(name):
    assert r"$\frac{a}{b^{2}}$" in text_of(FILES[name])


@pytest.mark.parametrize("name", SHEETS)
def test_cells_are_as_a_spreadsheet_shows_them(name):
    shown = ["2^32 and H_2O", "Größe € 10^-7", "25.6%", "(1,234.50)", "6.02E+23", "1 1/2", "00042", "#DIV/0!"]
    if name != "libreoffice.xls":
        shown += ["5 Mar 2024", "2:07 PM", "01:46.3"]
    text = text_of(FILES[name])
    assert [each for each in shown if each not in text] == []


def test_a_named_style_in_word_may_raise_text():
    direct, named = '<w:vertAlign w:val="superscript" />', '<w:rStyle w:val="FootnoteReference" />'
    assert "2^32" in text_of(
        edited("pandoc.docx", "word/document.xml", lambda xml: xml.replace(direct, named))
    )


def test_a_named_style_in_opendocument_may_raise_text():
    def with_named_style(xml):
        return re.sub(r'"T\d+">32<', '"Footnote_20_anchor"><text:span>3</text:span>2<', xml)

    assert "2^32" in text_of(edited("libreoffice.odt", "content.xml", with_named_style))


def test_rtf_may_raise_escaped_characters():
    assert text_of(rb"{\rtf1\ansi 10{\super \u8722\'3f7} and x\super\'e9\plain  end}") == "10^−7 and x^é end"


def test_damaged_formatting_does_not_cost_a_doc_its_text():
    body = bytearray(FILES["libreoffice.doc"])
    length_of_styles = body.index(b"\xec\xa5\x01\x01") + 0xA6
    body[length_of_styles : length_of_styles + 4] = (7).to_bytes(4, "little")
    assert "A word holds" in text_of(bytes(body))
