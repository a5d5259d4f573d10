"""From HTML to the tree that a reader gets."""

from functools import partial

import turbohtml

_parse = partial(turbohtml.parse, positions=False, allow_declarative_shadow_roots=False)


def tree_of(html: str) -> turbohtml.Document:
    """What a <noscript> or a declarative shadow root holds is shown. Other templates are inert."""
    tree = _parse(html)
    if _may_have_overrun_noscript(tree):
        tree = _with_noscripts_apart(html)
    if tree.select_one("template"):
        tree.remove("template:not([shadowrootmode])")
        for template in tree.select("template"):
            template.replace_with(*[node for content in template.children for node in content.children])
    return tree


def _may_have_overrun_noscript(tree: turbohtml.Document) -> bool:
    """An `<iframe/>` or an unclosed <div> in a <noscript> takes in the rest of the page.

    Such slips last, because a browser that runs scripts always stops at `</noscript>`.
    """
    if any("</noscript" in frame.text.lower() for frame in tree.select("iframe")):
        return True
    return any(box.select_one("script, noscript") for box in tree.select("noscript"))


def _with_noscripts_apart(html: str) -> turbohtml.Document:
    """The tree of a browser that runs scripts, with the text of each <noscript> parsed on its own."""
    tree = _parse(html, scripting=True)
    for box in tree.select("noscript"):
        content = turbohtml.parse_fragment(box.text, positions=False)
        box.clear()
        box.extend(list(content))
    return tree
