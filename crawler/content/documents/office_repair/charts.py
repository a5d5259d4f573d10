"""Mending the charts of Word and PowerPoint files beforehand, so that anydoc's tables of them are right."""

import re

from lxml import etree

from crawler.content.documents.office_repair.sheet_dates import is_date_serial, moment_of
from crawler.content.documents.office_repair.xml_runs import is_on
from crawler.content.documents.package import Parts, XmlElement, namespace_of

_NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:E[-+]?\d+)?", re.IGNORECASE)
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]')
"""The parts of a number format that do not say what the number is."""


def mend(parts: Parts) -> None:
    for chart in parts.edit(r"(?:word|ppt)/charts/chart\w*\.xml", rb"idx="):
        is_from_1904 = is_on(chart.find("{*}date1904"))
        for numbers in chart.iter("{*}numCache", "{*}numLit"):
            code = numbers.findtext("{*}formatCode", "")
            for value in numbers.iterfind("{*}pt/{*}v"):
                value.text = _shown(value.text or "", code, is_from_1904)
        for levels in chart.findall(".//{*}multiLvlStrCache"):
            _join_levels(levels)
        _fill_gaps(chart)


def _shown(value: str, code: str, is_from_1904: bool) -> str:
    """A value has 17 digits in the file, such as 4.4000000000000004, and a date is a count of days."""
    if not _NUMBER.fullmatch(value):
        return value
    number, code = float(value), _LITERAL.sub("", code).lower()
    if "%" in code:
        return f"{number * 100:.13g}%"
    if re.search("yy|mmm|m.d|d.m", code) and is_date_serial(number):
        return moment_of(number, is_from_1904).isoformat(" ", "minutes").removesuffix(" 00:00")
    return f"{number:.15g}"


def _values_by_index(points: XmlElement) -> dict[int, str]:
    numbered = (each for each in points.iterfind("{*}pt") if re.fullmatch("[0-9]{1,9}", each.get("idx", "")))
    return {int(each.attrib["idx"]): each.findtext("{*}v", "") for each in numbered}


def _write(points: XmlElement, values: dict[int, str]) -> None:
    points.clear()
    for index, value in values.items():
        point = etree.SubElement(points, f"{namespace_of(points)}pt", idx=str(index))
        etree.SubElement(point, f"{namespace_of(points)}v").text = value


def _join_levels(categories: XmlElement) -> None:
    """Categories in levels, such as quarters in years, get one label each. A year lasts until the next."""
    levels = [_values_by_index(level) for level in categories.iterfind("{*}lvl")]
    latest = [""] * len(levels)
    labels = {}
    for index in sorted({index for level in levels for index in level}):
        latest = [level.get(index, label) for level, label in zip(levels, latest, strict=True)]
        labels[index] = " ".join(reversed(latest)).strip()
    _write(categories, labels)


def _fill_gaps(chart: XmlElement) -> None:
    """An empty cell has no point, and anydoc would move the later values up to the wrong categories."""
    columns = chart.findall(".//{*}cat//{*}pt/..") + chart.findall(".//{*}val//{*}pt/..")
    values = [_values_by_index(column) for column in columns]
    indexes = sorted({index for column in values for index in column})
    for column, known in zip(columns, values, strict=True):
        _write(column, {index: known.get(index, "") for index in indexes})
