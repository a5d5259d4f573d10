import pytest

from tests.benchmarks.content import ARTICLES, POSTGRES, PYTHON, SITE, article_score, code_blocks, fit, manual

NAV = "<header><a href=/>Sitename</a></header><nav><a href=/a>Navigation</a></nav>"
FOOT = "<div class=site-footer>Smallprint</div>"


def prose(subject, count):
    return [
        f"The {subject} was measured on day {n}, and the survey found that it had moved {n * 7} metres "
        f"further than anyone in village number {n} had thought possible."
        for n in range(count)
    ]


@pytest.mark.skipif(not ARTICLES.is_dir(), reason="needs the article benchmark")
def test_articles_score():
    assert article_score()[2] >= 0.95


@pytest.mark.skipif(not PYTHON.is_dir(), reason="needs python3.11-doc")
def test_code_blocks_stay_intact():
    kept, total = code_blocks(manual(PYTHON, "library/*.html"))
    assert kept >= 0.98 * total > 1000


@pytest.mark.skipif(not POSTGRES.is_dir(), reason="needs postgresql-doc-15")
def test_a_manual_without_landmarks_loses_only_its_navigation():
    text = fit(*manual(POSTGRES, "sql-abort.html")[0])
    assert text.startswith("## ABORT")
    assert "## See Also" in text
    assert "Prev" not in text


def test_an_article_keeps_its_markup_and_loses_its_surroundings():
    first, *rest = prose("glacier", 6)
    html = f"""<title>Ice</title><meta property=og:type content=article>{NAV}<article><h1>Headline</h1>
        <p>{first} See <a href=/map>the map</a>.<table><tr><th>Day<th>Metres<tr><td>1<td>7</table>
        <p>{"<p>".join(rest)}</article><div id=comments><p>{prose("commenter", 1)[0]}</div>{FOOT}"""
    assert fit(SITE, html).split("\n\n") == [
        "# Headline",
        f"{first} See [the map]({SITE}map).",
        "| Day | Metres |\n| --- | --- |\n| 1 | 7 |",
        *rest,
    ]


@pytest.mark.parametrize(
    ("head", "item"),
    [
        ("", "<div class=comment><p>{}</div>"),
        ("", "<li><a href=/item>{}</a></li>"),
        ("<meta property=og:type content=article>", "<article><h2><a href=/post>{}</a></h2></article>"),
        ('<script type=application/ld+json>{"@type": "QAPage"}</script>', "<div class=comments>{}</div>"),
    ],
)
def test_threads_and_listings_keep_every_item(head, item):
    items = [*prose("river", 5), "Thanks"]
    text = fit(SITE, head + NAV + "".join(map(item.format, items)) + FOOT)
    assert all(item in text for item in items)
    assert not any(word in text for word in ("Sitename", "Navigation", "Smallprint"))


@pytest.mark.parametrize("html", ["<nav>Words</nav>", "<main></main><p>Words", "<button>Words</button>"])
def test_a_page_with_text_is_never_empty(html):
    assert fit(SITE, html) == "Words"
