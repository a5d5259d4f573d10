"""Turning round the brackets of Arabic and Hebrew, which many files give as they look, not read."""

import re

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdcf\ufdf0-\ufefc]")
_BRACKET = re.compile(r"[()\[\]]")
_TURNED = str.maketrans("()[]", ")(][")
_ALL_BACKWARDS = re.compile(r"(?:\)\(|\]\[)+")


def with_brackets_turned(markdown: str) -> str:
    """A paragraph is changed only if each of its pairs closes before it opens."""
    if not RIGHT_TO_LEFT.search(markdown):
        return markdown
    return "\n".join(
        line.translate(_TURNED) if _is_backwards(line) else line for line in markdown.split("\n")
    )


def _is_backwards(line: str) -> bool:
    return bool(RIGHT_TO_LEFT.search(line) and _ALL_BACKWARDS.fullmatch("".join(_BRACKET.findall(line))))
