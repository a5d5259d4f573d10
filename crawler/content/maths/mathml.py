"""MathML as TeX. Symbols such as ∑ and ≤ stay as they are, which KaTeX and MathJax both accept."""

import re
from itertools import pairwise

from turbohtml import Element

from crawler.content.nodes import child_elements

_DEEPEST = 60
_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "{}$%&#_"}
    | {"\\": r"\backslash ", "^": r"\^{}", "~": r"\sim ", "\N{MINUS SIGN}": "-", "\xa0": " "}
    | {"\ue020": r"\not "}  # the stroke that KaTeX draws through a sign
    | dict.fromkeys("\u2061\u2062\u2063\u2064\u200b", "")  # invisible operators, such as "times"
)
_FUNCTION = re.compile(
    r"(?:arc)?(?:sin|cos|tan)|sinh|cosh|tanh|cot|sec|csc|log|ln|exp|lim|max|min|sup|inf|det|gcd"
)
_FONTS = {"bold": "mathbf", "double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
_ACCENTS = {
    **dict.fromkeys("^ˆ\u0302", "hat"), **dict.fromkeys("~˜\u0303", "tilde"),
    **dict.fromkeys("¯‾―–_ˉ\u0304\u0305", "overline"), **dict.fromkeys("→\u20d7", "vec"),
    **dict.fromkeys("˙.\u0307", "dot"), **dict.fromkeys("¨\u0308", "ddot"), "⏞": "overbrace",
}  # fmt: skip
_TAKES_LIMITS = re.compile(r"[∑∏∐∫∬∭∮⋀⋁⋂⋃⨁⨂]|\\(?:lim|max|min|sup|inf) ")
_ONE_SYMBOL = re.compile(r".?|[\d.]+|\\[a-z]+ ")
_PATTERNS = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munder": r"\underset{{{1}}}{{{0}}}",
    "munderover": r"\overset{{{2}}}{{\underset{{{1}}}{{{0}}}}}",
}
_SCRIPTS = {"msup": "^", "msub": "_", "msubsup": "_^", "mover": "^", "munder": "_", "munderover": "_^"}
_UNSEEN = frozenset({"annotation", "annotation-xml", "mphantom", "none"})


def tex_of(math: Element) -> str:
    """The TeX that a <math> was made from if it says, or else a translation."""
    source = math.select_one("annotation[encoding*=tex i]:not([encoding^=text i])")
    return (source.text if source else math.attr("alttext")) or _translate(math, 0)


def _translate(element: Element, depth: int) -> str:
    tag, children = element.tag, child_elements(element)
    if tag in _UNSEEN:
        return ""
    if tag == "mspace":
        return r"\,"
    if not children or depth > _DEEPEST:
        return _leaf(element)
    parts = [_translate(child, depth + 1) for child in children]
    if tag in _SCRIPTS or tag in _PATTERNS:
        return _arrange(element, children, [*parts, "", ""])
    match tag:
        case "msqrt":
            return rf"\sqrt{{{''.join(parts)}}}"
        case "mtable":
            return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
        case "mtr" | "mlabeledtr":
            return " & ".join(parts)
        case "mfenced":
            opening, closing = element.attr("open", "(") or "", element.attr("close", ")") or ""
            separator = (element.attr("separators", ",") or "")[:1].translate(_ESCAPES)
            return opening.translate(_ESCAPES) + separator.join(parts) + closing.translate(_ESCAPES)
        case "mmultiscripts":
            tags = [child.tag for child in children]
            split = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
            return _pairs(parts[split + 1 :]) + parts[0] + _pairs(parts[1:split])
        case "maction" | "semantics":
            return parts[0]
    for index, (left, right) in enumerate(pairwise(children)):
        if left.tag == right.tag == "mn":  # two numbers are not one
            parts[index] += r"\,"
    return "".join(parts)


def _leaf(element: Element) -> str:
    text = element.text.translate(_ESCAPES)
    if element.tag in ("mtext", "ms"):
        return rf"\text{{{text}}}" if text.strip() else text and r"\,"
    text = text if "\\" in text else text.strip()
    if _FUNCTION.fullmatch(text):
        return f"\\{text} "
    if font := _FONTS.get(element.attr("mathvariant") or ""):
        return f"\\{font}{{{text}}}"
    return rf"\mathrm{{{text}}}" if len(text) > 1 and text.isalpha() else text


def _arrange(element: Element, children: list[Element], parts: list[str]) -> str:
    """A fraction, a root, or a base with something above or below it."""
    tag, base = element.tag, parts[0]
    if tag == "mover" and (accent := _ACCENTS.get(children[-1].text.strip())):
        return f"\\{accent}{{{base}}}"
    if tag == "mfrac" and re.fullmatch(r"0[a-z]*", element.attr("linethickness") or ""):
        return rf"{{{base} \atop {parts[1]}}}"
    if tag in _PATTERNS and not (tag in _SCRIPTS and _TAKES_LIMITS.fullmatch(base)):
        return _PATTERNS[tag].format(*parts)
    scripts = [sign + _group(part) for sign, part in zip(_SCRIPTS[tag], parts[1:], strict=False)]
    return (base if _ONE_SYMBOL.fullmatch(base) else f"{{{base}}}") + "".join(scripts)


def _pairs(scripts: list[str]) -> str:
    """Subscripts and superscripts in turn, as <mmultiscripts> lists them."""
    pairs = zip(scripts[::2], scripts[1::2], strict=False)
    return "".join("{}" + (low and f"_{{{low}}}") + (high and f"^{{{high}}}") for low, high in pairs)


def _group(tex: str) -> str:
    return tex if len(tex) == 1 else f"{{{tex}}}"
