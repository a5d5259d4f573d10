"""docs/options.md, which scripts/options_page.py makes."""

import runpy

from tests.support.processes import REPO


def made():
    return runpy.run_path(str(REPO / "scripts/options_page.py"))["page"]()


def test_the_page_is_current():
    is_current = (REPO / "docs/options.md").read_text() == made()
    assert is_current, "docs/options.md is out of date: run `python scripts/options_page.py`"


def test_a_row_has_the_names_the_default_and_the_commands():
    rows = {
        line.split(" | ")[1]: line.strip("| ").split(" | ") for line in made().splitlines() if "| `--" in line
    }
    flag, _, api_name, default, meaning, commands = rows["`scope`"]
    assert (flag, api_name, default) == ("`--scope`", "`scope`", "`host`")
    assert "`origin`, `host`, `domain`, `any`" in meaning
    assert commands == "crawl, refresh, map, enqueue"
    assert rows["`include_paths`"][:3] == ["`--include-path`", "`include_paths`", "`includePaths`"]
    assert rows["`proxy`"][2] == ""
