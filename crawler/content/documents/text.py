"""The reader of plain text. It keeps its lines, and the URLs in it are links."""

import re
from html import escape

from crawler.content.decode import decode
from crawler.content.document import Document
from crawler.content.documents.assembly import assemble

# Brackets belong to a URL only in pairs, and the punctuation that ends a sentence never does.
_URL = re.compile(r"""(https?://(?:[^\s<>"'`()\[\]{}|\\]|\([^\s<>"()]{0,200}\)){1,2000}(?<![.,;:!?*]))""")


def read(body: bytes, content_type: str, url: str) -> Document:
    text = decode(body, content_type)[0]
    pieces = [escape(piece) for piece in _URL.split(text)]
    pieces[1::2] = [f'<a href="{link}">{link}</a>' for link in pieces[1::2]]
    # A parser drops the first line break in a <pre>.
    document = assemble(f'<pre class="plain-text">\n{"".join(pieces)}</pre>', {}, url, "text/plain")
    document.verbatim = {"text": text}
    return document
