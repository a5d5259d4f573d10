import asyncio
import json
import os
import shutil

import pytest

import crawler
from crawler.index import update
from crawler.index.model_names import DEFAULT_MODEL
from crawler.index.progress import Stopped
from crawler.index.searching import search_folder
from crawler.output.write.folder import FolderStore
from tests.index.folders import article, write
from tests.output.folders import CRAWL, every_layout, fill, page
from tests.support.processes import wait_until

PAGES = {
    "keys": "# Keys\n\nKeys open doors.\n\n## Rotation\n\nRotating a key replaces its secret.",
    "cars": "# Cars\n\nChange the engine's oil and check the tyres every spring.",
    "soup": "# Soup\n\nSimmer the onions in butter, then add stock.",
}


async def found(folder, query, **options):
    return [
        hit.url.removeprefix("https://example.com/") for hit in await crawler.search(folder, query, **options)
    ]


@every_layout
async def test_a_question_finds_its_passage(tmp_path, layout):
    [best, *_] = await crawler.search(write(tmp_path / "out", PAGES, **layout), "How do I rotate a key?")
    assert (best.url, best.title, best.headings) == ("https://example.com/keys", "keys", ["Keys", "Rotation"])
    assert best.text == "## Rotation\n\nRotating a key replaces its secret."


async def test_every_stored_form_of_text_is_searched(tmp_path):
    chunk = {"id": "1", "url": "https://example.com/chunks#c", "headings": [], "text": "walrus five"}
    records = [page(key, html=None, **{key: f"walrus {key}"}) for key in ("markdown", "text", "citations")]
    records += [page("html", html="<h1 id=w>Walrus</h1><p>Four."), page("chunks", chunks=[chunk])]
    fill(tmp_path / "out", [*records, page("nothing", html=None)])
    assert sorted(await found(tmp_path / "out", "walrus")) == [
        "chunks#c",
        "citations",
        "html#w",
        "markdown",
        "text",
    ]


async def test_questions_in_any_script(tmp_path):
    cases = {
        "zh": ("管理员可以定期轮换密钥以保护数据。", "如何轮换密钥？"),
        "zh2": ("我家的猫喜欢晒太阳。", "猫"),
        "ja": ("パスワードを変更するには設定画面を開きます。", "ﾊﾟｽﾜｰﾄﾞの変更方法"),
        "th": ("ผู้ใช้สามารถเปลี่ยนรหัสผ่านได้ที่หน้าตั้งค่า", "เปลี่ยนรหัสผ่านอย่างไร"),
        "ko": ("비밀번호를 변경하려면 설정을 여세요", "비밀번호 변경"),
        "hi": ("कुंजी बदलने के लिए सेटिंग खोलें", "कुंजी कैसे बदलें"),
        "ru": ("Смена ПАРОЛЯ в настройках", "смена пароля"),
        "ar": ("تَغْيِير كلمة المرور", "تغيير"),
        "fr": ("Le café est fermé", "CAFE"),
        "code": ("Set `max_wal_size` from C++", "max_wal_size in c++"),
    }
    folder = write(tmp_path / "out", {name: text for name, (text, _) in cases.items()})
    for name, (_, query) in cases.items():
        assert (await found(folder, query))[0] == name


async def test_a_name_comes_before_its_words(endpoint, tmp_path):
    pages = {f"p{n}": f"# WAL size {n}\n\nThe max size of the WAL, part {n}." for n in range(30)}
    folder = write(tmp_path / "out", pages | {"it": "Raise `max_wal_size` on a server that is busy all day."})
    for model in ("none", "openai:small"):
        assert (await found(folder, "MAX_WAL_SIZE", embed=model))[0] == "it"


async def test_a_query_is_only_text(tmp_path):
    folder = write(tmp_path / "out", PAGES)
    for query in ('"onions', "NOT onions", "-onions*", "text:onions) OR (", "onions'; --", "onions\0\udc80"):
        assert await found(folder, query) == ["soup"]
    assert await found(folder, "?!*") == []
    for query, limit in ((" ", 1), ("a" * 2001, 1), ("soup", 0)):
        with pytest.raises(crawler.UsageError):
            await found(folder, query, limit=limit)


async def test_what_many_pages_repeat_is_found_once(tmp_path):
    notice = "This site sets cookies, and by reading on you agree to the whole of our long privacy policy."
    pages = {f"p{n}": f"# Topic {n}\n\nAbout t{n}.\n\n{notice}\n\n# Contact\n\nRing us." for n in range(30)}
    folder = write(tmp_path / "out", pages)
    assert await found(folder, "ring") == ["p0"]
    assert len(await found(folder, "cookies")) == 1
    assert (await found(folder, "cookies t17"))[0] == "p17"
    del pages["p0"]
    assert await found(write(folder, pages), "ring") == ["p1"]


@every_layout
async def test_the_index_follows_a_folder_that_grows_and_rolls_back(tmp_path, layout):
    store = FolderStore(tmp_path, **layout)
    store.open(CRAWL, None)

    def append(name):
        checkpoint = store.write([article(name, f"walrus {name}")])
        store.acknowledge()
        return checkpoint

    first = append("a")
    assert await found(tmp_path, "walrus") == ["a"]
    append("b")
    assert await found(tmp_path, "walrus") == ["a", "b"]
    store.close(ended=False)
    store = FolderStore(tmp_path, **layout)
    store.open(CRAWL, first)
    append("c")
    assert await found(tmp_path, "walrus") == ["a", "c"]
    store.close(ended=True)


async def test_only_changed_passages_are_embedded_again(endpoint, tmp_path):
    folder = write(tmp_path / "out", PAGES)
    await found(folder, "oil", embed="openai:small")
    endpoint.texts.clear()
    write(folder, {"keys": PAGES["keys"], "cars": "# Cars\n\nCharge the battery."}, crawl_id="id-2")
    assert "cars" in await found(folder, "battery", embed="openai:small")
    assert endpoint.texts == ["cars > Cars\n# Cars\n\nCharge the battery.", "battery"]
    assert await found(folder, "oil onions") == []


@pytest.mark.parametrize("error", [Stopped, KeyboardInterrupt])
def test_an_update_that_was_cut_short_goes_on(tmp_path, monkeypatch, error):
    monkeypatch.setattr(update, "_PAGES_A_COMMIT", 2)
    monkeypatch.setattr(update, "_ENTRIES_A_WRITE", 3)
    for turn, stop_at in enumerate((5, 1, 2)):
        pages = {f"p{n}": f"walrus {n}" for n in range(3 * turn, 3 * turn + 9)}
        folder, steps = write(tmp_path / "out", pages, crawl_id=f"id-{turn}"), iter(range(9))

        def progress(*_, steps=steps, stop_at=stop_at):
            if next(steps) == stop_at:
                raise error

        try:
            assert search_folder(folder, "walrus", progress=progress).is_partial
        except KeyboardInterrupt:
            assert error is KeyboardInterrupt
        assert sorted(hit.text for hit in search_folder(folder, "walrus").hits) == sorted(pages.values())


async def test_searches_at_once_and_after_a_kill(cli, tmp_path):
    folder = write(tmp_path / "out", {f"p{n}": f"# T{n}\n\nwalrus w{n}" for n in range(3000)})
    killed = cli.start("search", folder, "walrus")
    wait_until(lambda: list(folder.glob(".index/*/write.lock")))
    killed.kill()
    other = cli.start("search", folder, "w2999")
    results = await asyncio.gather(*(found(folder, f"w{n}") for n in (0, 1500, 2999)))
    assert results == [["p0"], ["p1500"], ["p2999"]]
    assert other.wait() == 0


async def test_a_read_only_folder_or_a_file_is_indexed_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = write(tmp_path / "out", PAGES)
    if os.geteuid() == 0:  # who may write anywhere
        (folder / ".index").touch()
    folder.chmod(0o555)
    assert await found(folder, "onions") == await found(folder / "pages.jsonl", "onions") == ["soup"]
    assert len(list(tmp_path.glob("cache/tiptoe/index/*"))) == 2
    folder.chmod(0o755)


async def test_a_damaged_index_says_what_to_do(tmp_path):
    folder = write(tmp_path / "out", PAGES)
    await found(folder, "onions")
    shutil.rmtree(folder / ".index/v2/page_words")
    assert await found(folder, "onions") == ["soup"]
    for name in ("passage_words/meta.json", "passages.sqlite"):
        (folder / ".index/v2" / name).write_text("damaged" * 100)
        with pytest.raises(crawler.CrawlerError, match=r"delete .*\.index, and it is built again"):
            await found(folder, "onions")


async def test_the_default_model_finds_by_meaning(tmp_path, monkeypatch):
    folder = write(tmp_path / "out", PAGES)
    try:
        await found(folder, "soup", embed=DEFAULT_MODEL)
    except crawler.CrawlerError as error:
        if "cannot be loaded" not in str(error):
            raise
        pytest.skip(str(error))
    assert await found(folder, "automobile maintenance") == []
    monkeypatch.delenv("CRAWLER_EMBED")
    assert await found(folder, "automobile maintenance") == ["cars"]
    assert await found(folder, "quantum chromodynamics") == []
    german = write(tmp_path / "german", {"auto": "Das Auto braucht Öl.", "suppe": "Suppe mit Zwiebeln."})
    assert await found(german, "Suppe") == ["suppe"]
    assert await found(german, "automobile") == []


def test_a_model_that_cannot_be_had_leaves_the_words(cli, site, tmp_path):
    folder, env = write(tmp_path / "out", PAGES), {"HF_ENDPOINT": site.url(""), "HF_HOME": str(tmp_path)}
    done = cli.run("search", folder, "onions", env=env | {"CRAWLER_EMBED": ""})
    assert "example.com/soup" in done.stdout and "searched by words alone" in done.stderr
    [line] = cli.run("search", folder, "onions", "--embed", "me/mine", env=env, status=1).stderr.splitlines()
    assert "the model 'me/mine' cannot be loaded" in line


def test_the_command(cli, tmp_path):
    folder = write(tmp_path / "out", PAGES | {"evil": "# A\x1b[2J\n\nwalrus \x1b]0;x\x07"})
    [line] = cli.run("search", folder, "rotate a key", "--json", "--limit", 1).stdout.splitlines()
    assert list(json.loads(line)) == ["url", "title", "headings", "text", "score"]
    shown = cli.run("search", folder, "walrus").stdout
    assert "https://example.com/evil" in shown and "\x1b" not in shown
    assert cli.run("search", folder, "--", "--onions").stdout.startswith("1. soup > Soup\n")
    assert cli.run("search", folder, "zebra", status=1).stdout == ""
    assert "no page content" in cli.run("search", write(folder, {"a": ""}), "a", status=1).stderr


async def test_an_index_of_an_earlier_layout_is_replaced(tmp_path):
    folder = write(tmp_path / "out", PAGES)
    (folder / ".index/v1").mkdir(parents=True)
    (folder / ".index/v1/passages.sqlite").write_text("other tables")
    assert await found(folder, "onions") == ["soup"]
    assert not (folder / ".index/v1").exists()
