from tests.index.folders import article
from tests.output.folders import fill, page

BANNER = "[Download the whole of this book as one file](https://example.com/book.pdf)"
INTRO = "Example keeps the keys of [your doors](https://example.com/d) safe and sound."


def test_the_two_files(cli, tmp_path):
    records = [
        article("docs/api/a(1)", "# A\n\nShort.", title="A [draft]\n# x"),
        page("docs/", depth=0, title="Example", html=None, fit_markdown=f"# Home\n\n{BANNER}\n\n{INTRO}"),
        page("docs/faq", title="FAQ", html="<p>Ask.</p>", metadata={"description": "Questions"}),
        page("docs/logo.png", html=None),
    ]
    fill(tmp_path / "out", records)
    assert "with 3 pages" in cli.run("export", "out", "--llms-txt", "site").stderr
    summary = "Example keeps the keys of your doors safe and sound."
    assert (tmp_path / "site/llms.txt").read_text() == (
        f"# Example\n\n> {summary}\n\n## Pages\n\n"
        f"- [Example](https://example.com/docs/): {summary}\n"
        "- [FAQ](https://example.com/docs/faq): Questions\n\n## api\n\n"
        "- [A \\[draft\\] # x](https://example.com/docs/api/a%281%29)\n"
    )
    full = (tmp_path / "site/llms-full.txt").read_text()
    assert "\n---\n\n# FAQ\n\nSource: https://example.com/docs/faq\n\nAsk.\n" in full
    assert full.index(INTRO) < full.index("Ask.") < full.index("Short.")
    assert "--llms-txt" in cli.run("export", "out", status=2).stderr
