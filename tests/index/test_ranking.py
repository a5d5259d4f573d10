"""Which page comes first. Ties go by URL, so the page that should win is last in the alphabet."""

import pytest

from crawler.index.links import mentions, share_of_links, url_key
from crawler.index.searching import search_folder
from tests.index.folders import write

FILLER = "and then the text goes on for a while"


def order(folder, query):
    return [hit.url.removeprefix("https://example.com/") for hit in search_folder(folder, query).hits]


def test_words_near_each_other_beat_scattered_ones(tmp_path):
    pages = {"a": f"Total {FILLER} running.", "z": f"Total running {FILLER}."}
    assert order(write(tmp_path / "out", pages), "running total") == ["z", "a"]


def test_a_message_is_found_word_for_word(tmp_path):
    pages = {"a": "You could open the file, not a socket.", "z": "You could not open the file, a socket."}
    assert order(write(tmp_path / "out", pages), "ERROR: could not open the file") == ["z", "a"]


def test_what_other_pages_say_counts_for_as_long_as_they_say_it(tmp_path):
    pages = {"a": "The pause is in seconds, one.", "z": "The pause is in seconds, two."}

    def with_guide(about_a, about_z):
        guide = f"{about_a} [this](https://example.com/a).\n\n{about_z} [this](https://example.com/z/#top)."
        folder = write(tmp_path / "out", pages | {"guide": guide})
        return [name for name in order(folder, "pause the program") if name != "guide"]

    assert with_guide("To eat some lunch, see", "To halt the program, see") == ["z", "a"]
    assert with_guide("To halt the program, see", "To eat some lunch, see") == ["a", "z"]


def test_a_page_that_many_link_to_comes_first_whenever_it_was_crawled(tmp_path):
    links = {f"p{n}": f"See [page {n}](https://example.com/z)." for n in range(3)}
    pages = {"a": "The walrus is one.", "z": "The walrus is two."}
    assert order(write(tmp_path / "out", pages), "walrus") == ["a", "z"]
    assert order(write(tmp_path / "out", pages | links), "walrus") == ["z", "a"]
    assert order(write(tmp_path / "out", pages), "walrus") == ["a", "z"]
    assert order(write(tmp_path / "links-first", links | pages), "walrus") == ["z", "a"]


def test_release_notes_give_way_unless_they_are_asked_for(tmp_path):
    pages = {"changelog": "The walrus is one.", "xylograph": "The walrus is two."}
    folder = write(tmp_path / "out", pages)
    assert order(folder, "walrus") == ["xylograph", "changelog"]
    assert order(folder, "when was the walrus added") == ["changelog", "xylograph"]


@pytest.mark.parametrize(
    ("query", "answer", "other"),
    [
        ("как мне изменить пароль", "Изменение пароля.", "Как мне кажется, это мне как раз."),
        ("Wie kann ich einen Schlüssel erneuern?", "Erneuerung des Schlüsselbunds.", "Wie ich es kann."),
        ("comment supprimer les utilisateurs", "La suppression d'un utilisateur.", "Les chats, les rats."),
        ("什么是密钥？", "密钥保护数据。", "什么是猫？什么是狗？"),
        ("鍵とは何ですか", "鍵で守ります。", "猫とは何ですか。"),
    ],
)
def test_other_languages_endings_and_asking_words_make_no_difference(tmp_path, query, answer, other):
    assert order(write(tmp_path / "out", {"a": other, "z": answer}), query) == ["z"]


def test_english_words_are_not_taken_for_another_languages(tmp_path):
    pages = {"a": "The page is long.", "z": "The man page is long.", "other": "The pageant is over."}
    assert order(write(tmp_path / "out", pages), "man page") == ["z", "a"]


def test_a_mention_is_the_label_and_in_prose_the_words_beside_it():
    prose = 'To **halt**, and for much else, see [`sleep`](https://a.com/t_(x)#s "Sleep \\"it\\""), please.'
    contents = "[One](https://a.com/1) [Two](https://a.com/2) [Top](https://a.com/#top) ![](https://a.com/i)"
    assert mentions("https://a.com/index.html", [prose, contents]) == {
        url_key("https://a.com/t_(x)"): "To halt, and for much else, see sleep, please.",
        url_key("https://a.com/1"): "One",
        url_key("http://a.com/2/"): "Two",
    }
    assert url_key("https://a.com/#/one") != url_key("https://a.com/#/two")
    assert (share_of_links("[ab](https://a.com)cd"), share_of_links("")) == (0.5, 0)


def test_an_operator_is_found_by_its_signs(tmp_path):
    pages = {
        "a": "## The operator\n\nAn operator does a thing.",
        "json": "Use `->>` for text.",
        "z": "x := 1",
    }
    folder = write(tmp_path / "out", pages)
    for query in (":=", "what is :=?", 'what does ":=" mean', "explain `:=`, please"):
        assert order(folder, query) == ["z"]
    assert order(folder, "->>") == ["json"]
    assert order(folder, "->") == order(folder, "##") == []
