"""A PDF's lines are all there, in the lists and with the emphasis that its pages give them."""

import pytest

from crawler.content.documents import pdf as pdf_reader
from crawler.content.documents.pdf_repair.brackets import with_brackets_turned
from crawler.formats.render import render
from crawler.model.options import Options
from tests.support.documents import pdf_with_fonts

LINE = "High water comes twice a day, and the tables that cover"
BODY = f"{LINE} the year. {LINE} the coast."


def line(height, text, left=72, font="F", slant=0):
    return f"/{font} 11 Tf 1 0 {slant} 1 {left} {height} Tm ({text}) Tj "


def in_font(font, text):
    return f"/{font} 11 Tf ({text}) Tj "


def markdown_of(*pages):
    """Each page has a paragraph in its middle, below what is at heights over 400 and above the rest."""
    body = line(400, f"{LINE} the year.") + line(387, f"{LINE} the coast.")
    file = pdf_with_fonts(*(body + page for page in pages))
    document = pdf_reader.read(file, "application/pdf", "https://site.test/tides.pdf")
    return render(document, Options(formats=["markdown"]))["markdown"].strip()


@pytest.mark.parametrize(
    "note",
    ["1 See https://site.test/tides for more.", "The copyright is the Office's.", "In 1998, on pages 12-19."],
)
def test_a_note_at_the_foot_of_a_page_is_kept(note):
    assert markdown_of(line(60, note)).replace("\\", "") == f"{BODY}\n\n{note}"


def test_a_line_with_a_url_near_the_top_stays_in_its_paragraph():
    lines = [
        "The tables for all the ports of the coast are at",
        "http://site.test/tides and they",
        "are free.",
    ]
    top = line(730, lines[0]) + line(717, lines[1]) + line(704 - 10, lines[2])
    assert " ".join(lines) in " ".join(markdown_of(top).split())


def test_rows_of_numbers_at_the_foot_of_every_page_are_kept():
    rows = ["1994 4.25 17.50", "2003 6.75 21.25", "2011 5.50 19.75"]
    markdown = markdown_of(*(line(70, row) for row in rows)).replace("\\", "")
    assert [markdown.count(row) for row in rows] == [1, 1, 1]


def test_a_running_head_is_kept_once_unless_it_counts_the_pages():
    pages = [line(740, "Tides of the north coast") + line(50, f"Page {number} of 3") for number in (1, 2, 3)]
    assert markdown_of(*pages) == "\n\n".join(["Tides of the north coast", BODY, BODY, BODY])


def test_a_line_that_starts_with_slanted_letters_is_kept_but_a_watermark_is_not():
    slanted = line(374, "Never sail at *low* water.", slant=0.27) + line(361, "The bar is dry then.")
    watermark = "0.7 0.7 -0.7 0.7 200 100 Tm (Draft only) Tj "
    assert markdown_of(slanted + watermark) == rf"{BODY} Never sail at \*low\* water. The bar is dry then."


def test_hyphens_that_the_font_calls_soft_are_kept():
    markdown = markdown_of(line(300, r"Run make \255f on the well\255known file", font="Soft"))
    assert markdown.endswith("Run make -f on the well-known file")


@pytest.mark.parametrize(("font", "bullet"), [("Wingdings", r"\247"), ("Symbol", r"\267"), ("Courier", "o")])
def test_a_word_processors_bullets_make_a_list(font, bullet):
    names = ["Flood is the rising tide", "Ebb is the falling tide", "Slack lies between them"]
    items = [
        line(374 - 13 * n, bullet, font=font) + line(374 - 13 * n, name, 100) for n, name in enumerate(names)
    ]
    assert markdown_of("".join(items)) == f"{BODY}\n\n" + "\n".join(f"- {name}" for name in names)


def test_a_ligature_that_comes_out_as_another_letter_is_spelt_out():
    assert markdown_of(line(300, r"Informa\376on on \376des", font="Soft")).endswith("Information on tides")


def test_a_symbol_is_the_character_that_it_shows():
    dose = line(300, "Take 5 ") + in_font("Symbol", "m") + in_font("F", "g of it daily")
    assert markdown_of(dose).endswith("Take 5 μg of it daily")


@pytest.mark.parametrize(("font", "marks"), [("Bold", "**"), ("Italic", "*")])
def test_emphasis_ends_where_its_font_does(font, marks):
    first = line(300, "Neap tide: ", font=font) + in_font("F", "the one that comes when the moon is at its")
    assert markdown_of(first + line(287, "first or last quarter.")).endswith(
        f"\n\n{marks}Neap tide:{marks} the one that comes when the moon is at its first or last quarter."
    )


def test_letters_from_another_font_are_put_in_their_words():
    """The letters of both fonts are 6.6 points wide."""
    with_gaps = line(300, "The t", font="Courier") + line(300, "de r", 111.6, font="Courier")
    with_gaps += line(300, "ses at noon", 144.6, font="Courier")
    borrowed = line(300, "b", 105, font="Kana") + line(300, "c", 138, font="Kana")
    assert "The tぢde rっses at noon" in markdown_of(with_gaps + borrowed)


def test_japanese_gets_no_space_where_a_full_line_ends():
    def text_of(*lines):
        page = "".join(line(300 - 13 * index, text, font="Kana") for index, text in enumerate(lines))
        return markdown_of(page).removeprefix(BODY).strip()

    assert text_of("abc def" + "g" * 30, "hij") == "ちぢっ つづて" + "で" * 30 + "とどな"
    assert "っと" not in text_of("abc", "hij")


def test_brackets_in_hebrew_open_before_they_close():
    assert with_brackets_turned("סעיף 15)ב()4( לחוק\nא) ב (ג)\na)b(") == "סעיף 15(ב)(4) לחוק\nא) ב (ג)\na)b("
