"""A quick test of whether some text may hold a URL, in any of the spellings that share its key."""

import re
from collections.abc import Callable

from crawler.model.options import QueryMode
from crawler.urls.normalise import canonical

_WORD_OR_ESCAPE = re.compile(r"%..|([A-Za-z0-9._~-]+)")
_NEEDLESS_ESCAPE = re.compile(rb"%(?:2[DE]|3[0-9]|[46][1-9A-F]|[57][0-9A]|5F|7E)", re.IGNORECASE)


def may_mention(url: str, mode: QueryMode) -> Callable[[bytes], bool]:
    """For a request URL. Each spelling has all the canonical one's words, unless it escapes their letters."""
    found = _WORD_OR_ESCAPE.findall(canonical(url, mode))
    words = [word.encode() for word in reversed(found) if word]  # the last is the rarest, as a rule

    def test(text: bytes) -> bool:
        return all(word in text for word in words) or bool(_NEEDLESS_ESCAPE.search(text))

    return test
