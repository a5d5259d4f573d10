"""Writing the dates and times of an .xlsx file as its cells show them, where anydoc would write ISO 8601.

Each date format in the file is swapped for a number format that names it. anydoc then writes the day's
serial number between noncharacters, and that is formatted here. A format that depends on the reader's
locale, or names a language other than English, is left to anydoc.
"""

import re
from datetime import datetime, timedelta
from html import escape

from lxml import etree

from crawler.content.documents.package import Parts, XmlElement, namespace_of

_STYLES = r"xl/styles\.xml"
# ECMA-376 part 1, section 18.8.30. Formats 14 and 22 follow the locale.
_BUILT_IN = {
    "15": "d-mmm-yy",
    "16": "d-mmm",
    "17": "mmm-yy",
    "18": "h:mm AM/PM",
    "19": "h:mm:ss AM/PM",
    "20": "h:mm",
    "21": "h:mm:ss",
    "45": "mm:ss",
    "47": "mm:ss.0",
}
_FIRST_FREE_ID = 10_000
_ENGLISH = re.compile(r"^\[\$-(?:[0-9a-f]{1,2}09|en(?:-\w+)?)\]", re.IGNORECASE)
_PIECE = re.compile(r'"[^"]*"|\\.|am/pm|y+|m+|d+|h+|s+(?:\.0{1,3})?|[-/:.,() ]|[^\x00-\x7f]', re.IGNORECASE)
_MARKED = re.compile(r"(-?)\ufdd4(\d+):([\d.]+)\ufdd5")


class SheetDates:
    def __init__(self, parts: Parts) -> None:
        self._formats: list[list[str]] = []
        workbook = b"".join(parts.contents(r"xl/workbook\.xml"))
        self._is_from_1904 = bool(re.search(rb'date1904="(?:1|true)"', workbook))
        if any(map(_date_styles, parts.trees(_STYLES))):
            for styles in parts.edit(_STYLES):
                self._mark(styles)

    def _mark(self, styles: XmlElement) -> None:
        namespace = namespace_of(styles)
        listing = styles.find("{*}numFmts")
        if listing is None:
            listing = etree.SubElement(styles, f"{namespace}numFmts")
        for style, pieces in _date_styles(styles):
            index = len(self._formats)
            self._formats.append(pieces)
            format_id, code = str(_FIRST_FREE_ID + index), f'"\ufdd4{index}:"0.0000000000"\ufdd5"'
            etree.SubElement(listing, f"{namespace}numFmt", numFmtId=format_id, formatCode=code)
            style.set("numFmtId", format_id)

    def restore(self, html: str) -> str:
        return _MARKED.sub(self._shown, html) if self._formats else html

    def _shown(self, mark: re.Match[str]) -> str:
        serial = float(mark[1] + mark[3])
        if not is_date_serial(serial):  # a spreadsheet shows only ####
            return f"{serial:.15g}"
        pieces = self._formats[int(mark[2])]
        decimals = max(piece.count("0") if piece[0] in "sS" else 0 for piece in pieces)
        return escape(_formatted(moment_of(serial, self._is_from_1904, decimals), pieces))


def is_date_serial(serial: float) -> bool:
    return 0 <= serial < 2_957_000


def moment_of(serial: float, is_from_1904: bool, decimals: int = 0) -> datetime:
    """The time that a count of days stands for, with its seconds rounded to so many decimals."""
    day_zero = datetime(1899, 12, 31 if serial < 60 else 30)  # day 60 is 29 February 1900, which never was
    if is_from_1904:
        day_zero = datetime(1904, 1, 1)
    return day_zero + timedelta(milliseconds=round(round(serial * 86_400, decimals) * 1000))


def _date_styles(styles: XmlElement) -> list[tuple[XmlElement, list[str]]]:
    """Each style of cells that shows a date, with the pieces of its format."""
    listed = styles.iterfind("{*}numFmts/*")
    codes = _BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in listed}
    return [
        (style, pieces)
        for style in styles.iterfind("{*}cellXfs/{*}xf")
        if (pieces := _date_pieces(codes.get(style.get("numFmtId", ""), "")))
    ]


def _date_pieces(code: str) -> list[str] | None:
    """A format's fields and literal text, or None unless it is a date's and all of it is understood."""
    code = _ENGLISH.sub("", code).removesuffix(";@")
    pieces = _PIECE.findall(code)
    if "".join(pieces) != code or not any(piece[0] in "ymdhsYMDHS" for piece in pieces):
        return None
    return pieces


def _formatted(moment: datetime, pieces: list[str]) -> str:
    fields = [piece.lower() for piece in pieces if piece[0] in "ymdhsaYMDHSA"]
    hour = (moment.hour % 12 or 12) if "am/pm" in fields else moment.hour
    values = []
    for before, field, after in zip([" ", *fields], fields, [*fields[1:], " "], strict=False):
        month_or_minute = moment.minute if before[0] == "h" or after[0] == "s" else moment.month
        values.append(_field(moment, field, hour, month_or_minute))
    shown = iter(values)
    return "".join(next(shown) if piece[0] in "ymdhsaYMDHSA" else piece.strip('"\\') for piece in pieces)


def _field(moment: datetime, field: str, hour: int, month_or_minute: int) -> str:
    named = {"y": "%y", "yy": "%y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
    if field in named:
        return moment.strftime(named[field])
    if "." in field:
        seconds, _, decimals = field.partition(".")
        return f"{moment.second:0{min(len(seconds), 2)}}.{moment.strftime('%f')[: len(decimals)]}"
    if field == "mmmmm":
        return moment.strftime("%B")[0]
    numbers = {"y": moment.year, "m": month_or_minute, "d": moment.day, "h": hour, "s": moment.second}
    return str(numbers[field[0]]).zfill(min(len(field), 2))
