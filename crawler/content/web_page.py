"""The reader of HTML and XHTML."""

from crawler.content.decode import decode
from crawler.content.document import Document


def read(body: bytes, content_type: str, url: str) -> Document:
    html, encoding = decode(body, content_type)
    return Document(html, url, encoding, xhtml="xhtml" in content_type)
