"""Tabs, whose labels stand in a row apart from their panels. Each label is put before its panel."""

from itertools import islice

from turbohtml import Element

from crawler.content.nodes import bold_paragraph, child_elements, class_of, first_element

_TABS = "[role=tab], a[data-toggle=tab], a[data-bs-toggle=tab]"
SIGNS = ("a[data-toggle=tab]", "a[data-bs-toggle=tab]", "[class*=tab i] > label[for]")
"""A page that has none of these has no tabs, unless it gives them their role."""
_PANEL = "[role=tabpanel]"
_LEVELS = 3
"""How far above a row of labels its panels are looked for."""
Pairs = list[tuple[Element, Element]]


def tidy(root: Element) -> None:
    found = root.select(f"{_TABS}, label[for]")
    tabs = [element for element in found if element.matches(_TABS)]
    pairs = _by_reference(tabs, root) if tabs else []
    paired = {tab for tab, _ in pairs}
    rows = dict.fromkeys(tab.closest("[role=tablist]") for tab in tabs if tab not in paired)
    for row in filter(None, rows):
        pairs += _by_position(row)
    for parent in dict.fromkeys(label.parent for label in found if label.tag == "label"):
        if isinstance(parent, Element) and "tab" in class_of(parent):
            pairs += _of_radio_buttons(parent) or _taking_turns(parent)
    for tab, panel in dict(pairs).items():
        _move(tab, panel)


def _by_reference(tabs: list[Element], root: Element) -> Pairs:
    """The tabs that name their panels. Several that name one panel are filters, not its labels."""
    by_id = {element.attr("id"): element for element in root.select("[id]")}
    labelled = {panel.attr("aria-labelledby"): panel for panel in root.select(f"{_PANEL}[aria-labelledby]")}
    tabs_of: dict[Element, list[Element]] = {}
    for tab in tabs:
        link = tab.attr("data-bs-target") or tab.attr("href") or ""
        panel = by_id.get(tab.attr("aria-controls") or link.partition("#")[2]) or labelled.get(tab.attr("id"))
        if panel:
            tabs_of.setdefault(panel, []).append(tab)
    return [(own[0], panel) for panel, own in tabs_of.items() if len(own) == 1]


def _by_position(row: Element) -> Pairs:
    """A row of tabs, followed by as many panels."""
    tabs = row.select(_TABS)
    for start in (row, *islice(row.ancestors, _LEVELS - 1)):
        following = list(
            islice((node for node in start.next_siblings if isinstance(node, Element)), len(tabs))
        )
        for candidates in (following, child_elements(following[0]) if following else []):
            panels = [panel for panel in candidates if panel.matches(_PANEL)]
            if len(panels) == len(tabs):
                return list(zip(tabs, panels, strict=True))
    return []


def _of_radio_buttons(row: Element) -> Pairs:
    """Tabs that work without scripts: a box of labels, followed by a box of as many panels."""
    labels = [child for child in child_elements(row) if child.tag != "input"]
    box = first_element(row.next_siblings)
    panels = child_elements(box) if box else []
    if len(labels) != len(panels) or any(label.tag != "label" for label in labels):
        return []
    return list(zip(labels, panels, strict=True))


def _taking_turns(box: Element) -> Pairs:
    """Tabs that work without scripts, in which each radio button and its label stand before their panel."""
    panels = box.select(":scope > input[type=radio] + label + div")
    return [(label, panel) for panel in panels if (label := first_element(panel.previous_siblings))]


def _move(tab: Element, panel: Element) -> None:
    if tab == panel or panel in tab.ancestors or tab in panel.ancestors or not panel.parent:
        return
    if tab.select_one("p, img, h1, h2, h3, h4, h5, h6, tex-math"):  # more than a label, so it moves whole
        label = tab
        label.tag = "div"
    else:
        label = bold_paragraph(" ".join(tab.to_text().split()))
    item = tab.parent
    tab.extract()
    if isinstance(item, Element) and item.tag == "li" and not item.text.strip():
        item.extract()
    panel.insert_before(label.add_class("tab-label"))
