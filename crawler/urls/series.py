"""URLs that are one of a series: the pages of a listing, and the dates of a calendar."""

import re

_NUMBER = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(
    r"(?:[/?&;_-](?:page|paged|pg|p|seite|pagina|offset|start|skip|from|index)(?:_?(?:num(?:ber)?|no))?[=/_-]?)"
    r"\d+",
    re.IGNORECASE,
)
_YEAR = r"(?:1[6-9]|2\d)\d\d"
_MONTH = r"(?:0?[1-9]|1[0-2]|w\d\d?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})"
_DATED_PATH = re.compile(
    rf"(?:[/_-]{_YEAR}[/_-]{_MONTH}(?:[/_-][0-3]?\d)?|/(?:cal|calendar|year|archives?)/{_YEAR})(?:/|\.\w+)?$",
    re.IGNORECASE,
)
_DATED_QUERY = re.compile(
    rf"=(?:{_YEAR}(?:(?:-|/|%2F)W?\d\d?){{1,2}}|\d\d?(?:[-./]|%2F)(?:\d\d?(?:[-./]|%2F))?{_YEAR})(?:&|$)"
    r"|(?:^|&|_)(?:y|yr|year|month|week|day|date|cal\w*)=-?\d",
    re.IGNORECASE,
)


def is_dated(url: str) -> bool:
    """Whether a URL selects a year, a month, a week or a day, as opposed to something published then."""
    address, _, query = url.partition("?")
    if query and _DATED_QUERY.search(query):
        return True
    return bool(_DATED_PATH.search(address, max(address.index("/", 8), len(address) - 30)))


def numbers_in(url: str) -> set[int]:
    return {int(number[:18]) for number in _NUMBER.findall(url, url.index("/", 8))}


def is_other_page_of(link: str, url: str) -> bool:
    """Whether two URLs differ in nothing but a number that is named as a page's."""
    return link != url and _PAGE_NUMBER.sub("", link) == _PAGE_NUMBER.sub("", url)


def differs_in_numbers(link: str, url: str) -> bool:
    return link != url and _NUMBER.sub("0", link) == _NUMBER.sub("0", url)
