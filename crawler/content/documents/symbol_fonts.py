"""The fonts whose letters are symbols: in Symbol, `m` is μ and `£` is ≤.

A file holds such a character as its code in the font, or as a private character: that code plus F000.
"""

import re

PRIVATE = re.compile("[\uf020-\uf0ff]")
_PRIVATE_BASE = 0xF000

# Each string gives the characters of consecutive codes.
_ROWS = {
    "symbol": {
        0x20: " !∀#∃%&∋()*+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
        0x60: "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}~",
        0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
        0xE0: "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪",
        0xF1: "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
    },
    # Of the fonts of pictures, only the bullets, boxes, arrows and signs that texts use.
    "wingdings": {
        0x20: " ✎✂✁",
        0x28: "☎✆✉✉",
        0x45: "☜☞☝☟✋☺😐☹",
        0x6C: "●❍■☐☐❑❒⬧⧫◆❖⬥☒",
        0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿",
        0x9E: "·•▪○○○◉◎○▪☐▲✦★",
        0xD7: "⮘➢",
        0xDC: "➲",
        0xDF: "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳",
        0xFA: "▫✗✓☒☑",
    },
    "wingdings 2": {0x20: " ", 0x4F: "✗✓☒☑☒☒", 0x97: "•●", 0xA1: "■■☐"},
    "wingdings 3": {0x20: " ", 0x70: "▲▼△▽◀▶◁▷", 0x7C: "◀▶", 0x83: "◀▶"},
    "webdings": {0x20: " ", 0x61: "✓", 0x63: "☐", 0x72: "✗"},
}
# An OpenDocument file may number a font's name, and a PDF may add the maker's initials or a style.
_NAME = re.compile(r"(symbol|wingdings|webdings)(?:(?<=wingdings) ?([23]))?(?:\d|mt|-regular|,\w+)?")


def _table(rows: dict[int, str]) -> dict[int, str]:
    known = {first + index: each for first, row in rows.items() for index, each in enumerate(row)}
    unknown = {code: chr(_PRIVATE_BASE + code) for code in range(0x21, 0x100)}
    return unknown | known | {_PRIVATE_BASE + code: each for code, each in known.items()}


_TABLES = {name: _table(rows) for name, rows in _ROWS.items()}


def symbol_font(name: str) -> str:
    """The name by which `in_unicode` knows a font of symbols. Empty for any other font."""
    match = _NAME.fullmatch(name.strip().lower())
    return " ".join(filter(None, match.groups())) if match else ""


def in_unicode(text: str, font: str) -> str:
    """What the text shows in that font. A picture that is not known here becomes a private character."""
    return text.translate(_TABLES[font]) if font else text
