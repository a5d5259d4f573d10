import pytest

from crawler.index.excerpts import excerpt


@pytest.mark.parametrize(
    "markdown, shown",
    [
        ("## Keys\n\nDoors open. A [key](/k) is **small**. It turns.", "A key is small. It turns."),
        ("```py\n# the key\n>>> keys = [a * b]\n> 1\n```\n\nDone.", "# the key >>> keys = [a * b] > 1 Done."),
        ("> Key\n>\n> ```\n> a[0]\n> ```\n> Done.", "Key a[0] Done."),
        ("| Key | Use |\n|---|---|\n| a | one<br>two |", "Key | Use a | one two"),
        ("`Ring.`<code>key</code>() makes `<br>` and \\<br>", "Ring.key() makes <br> and <br>"),
        ("It may fail, e.g. when a key is lost.", "It may fail, e.g. when a key is lost."),
        ("## Key", ""),
    ],
)
def test_an_excerpt_says_what_the_page_says(markdown, shown):
    assert excerpt(markdown, "keys") == shown


@pytest.mark.parametrize("filler, word", [("lorem ipsum ", " walrus "), ("天地玄黄", "海象")])
def test_the_match_is_shown_from_deep_in_a_long_sentence(filler, word):
    shown = excerpt(filler * 100 + word + filler * 100, word)
    assert word in shown and shown[0] == shown[-1] == "…" and len(shown) <= 301
