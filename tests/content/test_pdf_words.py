"""A PDF's words are spelt as its reader sees them, however its characters are placed."""

import pytest

from crawler.content.documents import pdf as pdf_reader
from tests.support.documents import pdf

LINE = "High water comes twice a day, and the tables that cover"
NEXT_LINE = ") Tj 0 -13 Td ("


def text_of(*pages):
    document = pdf_reader.read(pdf(*pages), "application/pdf", "https://site.test/tides.pdf")
    return " ".join(document.tree.select_one("body").text.split())


def placed(pieces):
    """Between two strings, a number moves the pen to the left by thousandths of the font's size."""
    return f") Tj [{pieces}] TJ ("


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (r"(M) -110 (\310) 445 (obius)", "Möbius"),
        (r"(Poincar) -110 (\302) 445 (e, r) -110 (\302) 445 (esum) -110 (\302) 445 (e)", "Poincaré, résumé"),
        (r"(art) 30 (\302) 305 (\365culo)", "artículo"),
        (r"(th) -110 (\301) 445 (ese ) -110 (\301) 445 (a Paris)", "thèse à Paris"),
        (r"(Re) -80 (\313) 415 (cu)", "Reçu"),
        (r"(de ) -160 (\302) 495 (Evora)", "de Évora"),
        (r"(The Mobius strip) 4500 (\310) -4500 (has one side)", "The Möbius strip has one side"),
        (r"(it\302s in \304sam/bin)", "it´s in ˜sam/bin"),
    ],
)
def test_an_accent_that_is_drawn_on_a_letter_is_part_of_it(pieces, expected):
    assert text_of(placed(pieces)) == expected


def test_a_word_without_an_accent_does_not_get_that_of_its_twin():
    assert text_of(placed(r"(el d) 30 (\302) 305 (\365a de ) -110 (\302) 445 (el)")) == "el día de él"


def test_a_first_line_that_becomes_the_title_has_its_accents():
    body = pdf(placed(r"(M) -110 (\310) 445 (obius \003)"), info=b"")
    assert pdf_reader.read(body, "application/pdf", "https://site.test/a.pdf").title == "Möbius \ufffd"


def test_a_space_that_takes_no_room_does_not_split_a_word():
    numbered_line = ") Tj /F 7 Tf (6) Tj /F 12 Tf 6.6 0 Td [(Set) -525 (a) -525 (large) -525 (gap)] TJ ("
    assert text_of(numbered_line) == "6 Set a large gap"


@pytest.mark.parametrize(
    ("first", "second", "elsewhere", "expected"),
    [
        ("well", "known", "It is well-known.", "well-known"),
        ("state-of", "the-art", "It is state-of-the-art.", "state-of-the-art"),
        ("long", "term", "The term is over.", "long-term"),
        ("pre", "and post-war", "", "pre- and post-war"),
        ("Addison", "Wesley", "", "Addison-Wesley"),
        ("har", "bour", "", "harbour"),
        ("with", "out", "Go out without it.", "without"),
        ("oper", "and", "It has an operand.", "operand"),
        ("some", "one", f"A harbour has one. {LINE} the har-{NEXT_LINE}bour say so.", "someone"),
    ],
)
def test_a_word_over_two_lines_is_spelt_as_on_one(first, second, elsewhere, expected):
    assert f"cover {expected} {LINE}" in text_of(f"{LINE} {first}-{NEXT_LINE}{second} {LINE}.", elsewhere)


def test_a_word_over_two_lines_of_a_table_is_whole():
    rows = [
        ("Port", "Kind", "Dues"),
        ("Dover", "inter-", "High"),
        ("", "national", ""),
        ("Rye", "in-", "Low"),
        ("", "land", ""),
        ("Hull", "river", "None"),
    ]
    table = ") Tj -300 -13 Td (".join(") Tj 150 0 Td (".join(row) for row in rows)
    assert "Dover international High Rye inland Low" in text_of(table)


def test_the_halves_in_two_columns_are_not_taken_for_words():
    left = ["The harbour office is writ-", "ing the tables that give us", "the times of each high tide."] * 4
    right = [
        "Boats that wait for the flood",
        "lie in the roads until there is",
        "water enough on the bar.",
    ] * 4
    columns = NEXT_LINE.join(left) + ") Tj 250 143 Td (" + NEXT_LINE.join(right)
    assert text_of(columns).count("is writing the") == 4


def test_a_character_that_its_font_does_not_name_is_marked_as_unknown():
    assert text_of(r"Tick \003 on pages 10\02520") == "Tick \ufffd on pages 10\ufffd20"
