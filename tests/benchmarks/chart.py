"""Draw the figures of `compare --json` as an SVG bar chart."""

import argparse
import json
from html import escape
from pathlib import Path

_WIDTH, _LABELS, _LONGEST, _ROW = 640, 130, 400, 24
# One grey for text on any page: it has a contrast of over 4 to 1 with both white and near-black.
_TEXT, _OURS, _THEIRS = "#737b85", "#2f81f7", "#9aa3ad"


def _text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(words)}</text>'


def draw(groups, unit="pages per CPU second"):
    """`groups` maps a title to its bars, as {name: value}. Each group has its own scale."""
    parts, y = [], 0
    for title, bars in groups.items():
        y += _ROW
        parts.append(_text(0, y - 6, f"{title}: {unit}", 'font-weight="600"'))
        for name, value in sorted(bars.items(), key=lambda bar: -bar[1]):
            length, colour = (
                _LONGEST * value / max(bars.values()),
                _OURS if name.startswith("Tiptoe") else _THEIRS,
            )
            parts += [
                _text(_LABELS - 8, y + 17, name, 'text-anchor="end"'),
                f'<rect x="{_LABELS}" y="{y + 4}" width="{length:.1f}" height="16" rx="2" fill="{colour}"/>',
                _text(_LABELS + length + 6, y + 17, f"{value:,.0f}"),
            ]
            y += _ROW
        y += _ROW // 2
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y}" viewBox="0 0 {_WIDTH} {y}" '
        f'role="img" font-family="system-ui, sans-serif" font-size="14" fill="{_TEXT}">'
    )
    return "\n".join([head, f"<title>{escape(unit)}</title>", *parts, "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(prog="scripts/benchmark chart", description=__doc__)
    parser.add_argument("figures", nargs="+", type=Path, help="JSON files; a crawler's first figure is used")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments, groups = parser.parse_args(), {}
    for path in arguments.figures:
        for title, rows in json.loads(path.read_text())["tables"].items():
            for row in rows:
                groups.setdefault(title, {}).setdefault(row["Crawler"], row["Pages per CPU second"])
    arguments.output.write_text(draw(groups))


if __name__ == "__main__":
    main()
