"""Runs the commands of docs/recipes.md against sites on loopback."""

from tests.support.documents import pdf
from tests.support.manual import code_blocks, replaced, section, shell
from tests.support.members import PASSWORD, Members
from tests.support.processes import lines
from tests.support.site import html, plain


def recipe(heading, site, others=None):
    """The recipe's scripts, aimed at `site` and with no delay."""
    own = {"https://example.com": site.url(""), "crawler crawl": "crawler crawl --min-delay-seconds 0"}
    return code_blocks(replaced(section("recipes.md", heading), own | (others or {})), "sh")


def test_a_login(cli, site):
    members = Members(site, pages=3)
    cli.env["SITE_PASSWORD"] = PASSWORD
    shell(cli, *recipe("A site with a login", site, {"/members/": "/0"}))
    pages = lines(cli.folder / "members/pages.jsonl")
    assert sorted(page["title"] for page in pages) == members.paths
    assert not any(page.get("stale") for page in pages)
    assert members.submissions == 2


def test_pdfs(cli, site):
    site["/reports/"] = html("/reports/tides.pdf")
    site["/reports/tides.pdf"] = plain(pdf("Contents", "The spring tide is in March."), "application/pdf")
    printed = shell(cli, "".join(recipe("PDFs", site)))
    assert site.url("/reports/tides.pdf#page=2") in printed
    assert "The spring tide is in March." in (cli.folder / "tides.md").read_text()


def test_a_nightly_index(cli, site, postgres, endpoint):
    index = postgres.new_index()
    own = {"postgresql://me@localhost/mydb": f"'{index}'", "sentence-transformers/": "openai:"}
    first_crawl, nightly = recipe("A nightly index", site, own)
    site["/docs/"] = html(text="The harbour opens at six.")
    shell(cli, first_crawl)
    site["/docs/"] = html(text="The harbour opens at nine.")
    (cli.folder / "nightly.sh").write_text(nightly)
    shell(cli, f"sh {cli.folder}/nightly.sh", folder="/")
    [row] = postgres.rows(index)
    assert "opens at nine" in row["text"]
    assert row["embedding"]
