"""Whether a body is HTML, and its text, decided as a browser decides them."""

import re
from functools import lru_cache

import webencodings

_PRESCAN = 1024
_MARKS = (
    (b"\xef\xbb\xbf", "utf-8"),
    (b"\xff\xfe", "utf-16le"),
    (b"\xfe\xff", "utf-16be"),
    (b"<\0?\0x\0", "utf-16le"),
    (b"\0<\0?\0x", "utf-16be"),
)
_ANY_MARK = tuple(mark for mark, _ in _MARKS)
_XML_DECLARATION = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"'>]*)""")
_META_CHARSET = re.compile(rb"<meta[^>]*charset", re.IGNORECASE)

_HEADER_VALUE = re.compile(r'(?:[^,"]|"(?:[^"\\]|\\.)*+"?)++')
_ESSENCE = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+/[\w!#$%&'*+.^`|~-]+)\s*(?:;|$)")
_PARAMETER = re.compile(r';\s*([^;=]*)(?:=(?:"((?:[^"\\]|\\.)*+)|([^;]*)))?')
_XHTML = "application/xhtml+xml"
# WHATWG MIME Sniffing, section 7.1. Also allowed: a line break after the name, and XHTML's prolog.
_HTML_START = re.compile(
    r"[\t\n\f\r ]*(?:<\?xml[^>]*>\s*<(?:!doctype html|html)[\s>]|<!--"
    r"|<(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p)[\s>])",
    re.IGNORECASE,
)


def _encoding_named(label: str) -> str | None:
    encoding = webencodings.lookup(label) if label.isascii() else None
    return encoding.name if encoding else None


@lru_cache(maxsize=128)
def _media_type(content_type: str) -> tuple[str, str | None]:
    """The type and encoding in a Content-Type. Of repeated headers the last wins (WHATWG Fetch)."""
    essence, encoding = "", None
    for value in _HEADER_VALUE.findall(content_type.lower()):
        match = _ESSENCE.match(value)
        if not match or match[1] == "*/*":
            continue
        if match[1] != essence:
            essence, encoding = match[1], None
        for name, quoted, bare in _PARAMETER.findall(value):
            if name == "charset" and (quoted or bare):
                encoding = _encoding_named((quoted or bare).strip("' \t"))
                break
    return essence, encoding


def _marked(body: bytes) -> str | None:
    if not body.startswith(_ANY_MARK):
        return None
    return next(name for mark, name in _MARKS if body.startswith(mark))


def _declared_in_xml(body: bytes) -> str | None:
    match = _XML_DECLARATION.match(body, 0, _PRESCAN)
    name = _encoding_named(match[1].decode("latin-1")) if match else None
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    return "utf-8" if name in ("utf-16le", "utf-16be") else name


def xml_encoding(body: bytes) -> str:
    """The encoding that an XML document gives itself."""
    return _marked(body) or _declared_in_xml(body) or "utf-8"


def _html_encoding(body: bytes) -> str:
    declared = _declared_in_xml(body)
    if declared and not _META_CHARSET.search(body, 0, _PRESCAN):  # in HTML, <meta> outranks it
        return declared
    from turbohtml.detect import detect  # slow to import, and most servers name the charset

    return (detect(body).encoding or "windows-1252").lower()


def decode(body: bytes, content_type: str) -> tuple[str, str]:
    """The text of a page, and the WHATWG name of its encoding in lower case."""
    essence, charset = _media_type(content_type)
    name = _marked(body) or charset or (xml_encoding if essence == _XHTML else _html_encoding)(body)
    if name.startswith("utf-"):
        return body.decode(name, "replace").lstrip("\ufeff"), name
    import turbohtml.detect  # noqa: F401  (registers the whatwg-* codecs; Python's own differ from them)

    return body.decode(f"whatwg-{name}"), name


def media_type_of(content_type: str) -> str:
    """The lower-case type in a Content-Type, without its parameters."""
    return _media_type(content_type)[0]


def starts_like_html(body: bytes) -> bool:
    """Whether a body of no stated type is HTML."""
    head = body[:1445].decode(_marked(body) or "latin-1", "replace")
    return _HTML_START.match(head.lstrip("\ufeff")) is not None
