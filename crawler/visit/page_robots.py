"""What a page itself tells crawlers, in <meta name=robots> or X-Robots-Tag."""

import re
from collections.abc import Collection

from crawler.content.document import Document
from crawler.fetch.client import Fetched

_NOFOLLOW = re.compile(r"(?:^|[\s,;])(?:nofollow|none)(?:$|[\s,;])", re.IGNORECASE)
_AGENT = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)", re.IGNORECASE | re.DOTALL)


def is_nofollow(document: Document, fetched: Fetched, our_names: Collection[str]) -> bool:
    """Whether the page says nofollow, either to all crawlers or to this one."""
    directives = document.meta("name", "robots", *our_names)
    if "x-robots-tag" in fetched.headers:
        for value in fetched.values(b"x-robots-tag"):
            text = value.decode("latin-1")
            addressed = _AGENT.match(text)
            if not addressed:
                directives.append(text)
            elif addressed[1].lower() in our_names:
                directives.append(addressed[2])
    # A directive's own value is not a directive: "max-image-preview: none" allows following.
    return any(_NOFOLLOW.search(re.sub(r":\s*\w+", "", text)) for text in directives)
