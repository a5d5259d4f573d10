"""Pages on which quadratic work would run into the test time-out, or out of memory."""

import orjson
import pytest

from crawler.content.document import Document
from crawler.content.fingerprint import fingerprint
from crawler.content.links import anchor_texts
from crawler.content.shell import is_shell
from crawler.formats.render import render
from crawler.model.formats import FORMATS
from crawler.model.options import Options

PAGES = {
    "20 MB": lambda: f"<p>{'word ' * 200}" * 20_000,
    "nested": lambda: "<div>x" * 100_000,
    "links": lambda: "".join(f"<a href=/{n}>x</a>" for n in range(100_000)),
    "formatting": lambda: "".join(f"<p><font size={n}>x" for n in range(5000)),
    "spans": lambda: "<table>" + "<tr><td colspan=99999999 rowspan=65000>x" * 20_000 + "</table>",
    "ragged": lambda: "<table><tr>" + "<td>x" * 20_000 + "<tr><td>x" * 20_000 + "</table>",
    "repeated anchor": lambda: f"<p><a href='/{'x' * 500_000}'>" + "<p>x" * 50_000,
    "long base": lambda: (
        f"<base href='/{'x' * 500_000}/'>" + "".join(f"<a href={n}>x" for n in range(20_000))
    ),
    "nested menus": lambda: "<div class=menu><h2><a href=x><object>" * 120 + "word " * 100_000,
    "repeated class": lambda: f"<p><b class='{'x' * 200_000}'>" + "<p>x" * 20_000,
    "open formulas": lambda: "<p>MathJax " + r"\( \[ \begin{a} $a " * 20_000 + "<p>" + "$ " * 50_000,
    "formulas": lambda: (
        "<p class=katex>" + "<math><mi>x</mi></math>" * 20_000 + "<math>" + "<mrow>" * 400 + "</math>"
    ),
    "exponents": lambda: "<p>" + "x<sup>2</sup>" * 20_000 + "<sup>" * 400 + "word " * 20_000,
    "hidden": lambda: "<p>" + "<span hidden>x</span>" * 20_000 + "<!---->" * 20_000,
    "seams": lambda: (
        f"<style>{'.a b,.n1 i{margin:0}' * 20_000}{'.n2' * 50_000}</style>"
        + "".join(f"<i class='a n{n}'>x{n}y</i><u></u>" for n in range(10_000))
    ),
    "tabs": lambda: "<div role=tablist><b role=tab>x</b></div>" * 10_000,
    "cells": lambda: "<table><tr><th>a<tr><td>" + "<p>x" * 20_000 + "</table>" + "<pre>x</pre>" * 20_000,
    "attributes": lambda: "<p " + " ".join(f"a{n}=1" for n in range(80_000)) + ">",
}


@pytest.mark.parametrize("name", PAGES)
def test_hostile_page_keeps_its_end_in_every_format(name):
    html = f"<meta property=og:type content=article><script src=/app.js></script>{PAGES[name]()}<p>finis"
    document = Document(html, "http://site.test/", xhtml=True)
    record = render(
        document, Options(formats=[name for name, each in FORMATS.items() if not each.turned_on_by])
    )
    assert all("finis" in record[key] for key in ("markdown", "citations", "text"))
    assert record["fit_markdown"]
    assert len(orjson.dumps(record)) < 100 * len(html)
    assert list(anchor_texts(document)) == document.outlinks
    assert len(fingerprint(document)) == 16
    assert is_shell(document) == (name == "nested menus")  # that page is all navigation
