"""The switch to a folder's next generation, cut short at every step."""

import itertools
import os
import shutil
from dataclasses import replace

import pytest

from crawler.errors import CrawlerError, Refusal
from crawler.output.read.view import View
from crawler.output.write import switch
from tests.output.folders import CRAWL, every_layout, fill, page, url_of, urls_in

NEXT = replace(CRAWL, id="id-2", recrawl=True)


class Killed(BaseException):
    pass


def generations(folder, old, new, **layout):
    fill(folder, [page(name) for name in old], **layout)
    pages = [page(name, body=b"%PDF", file=f"files/ab/{name}.pdf") for name in new]
    fill(switch.next_generation(folder), pages, crawl=NEXT, **layout)
    for generation, where in enumerate([folder, switch.next_generation(folder)]):
        (where / ".crawler").mkdir()
        (where / ".crawler/data").write_text(str(generation))
    return [url_of(name) for name in old], [url_of(name) for name in new]


def seen_by_view(view):
    return [line.parse()["url"] for line in view.lines("pages")]


def switch_for(steps, folder, monkeypatch):
    """Returns whether it got to its end."""
    left = itertools.count(steps, -1)

    def counted(call):
        def step(*arguments, **keywords):
            if next(left) <= 0:
                raise Killed
            return call(*arguments, **keywords)

        return step

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "rmdir", "mkdir"):
            patch.setattr(os, name, counted(getattr(os, name)))
        try:
            switch.switch(folder)
        except Killed:
            return False
    return True


@pytest.mark.parametrize(
    ("layout", "old", "new"),
    [({}, "ab", "bc"), ({"rotate_bytes": 1}, "ab", "c"), ({"rotate_bytes": 1, "compress": True}, "a", "bc")],
)
def test_the_folder_is_whole_at_every_step(tmp_path, monkeypatch, layout, old, new):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    monkeypatch.setattr(switch, "_SETTLE_SECONDS", 0)
    old, new = generations(tmp_path / "start", old, new, **layout)
    (tmp_path / "start/notes.txt").write_text("mine")
    for steps in itertools.count():
        folder = shutil.copytree(tmp_path / "start", tmp_path / str(steps))
        is_done = switch_for(steps, folder, monkeypatch)
        whole = new if View(folder).state.generation == 2 else old
        assert (
            urls_in(folder, "pages*") == urls_in(folder, "link_graph*") == seen_by_view(View(folder)) == whole
        )
        if not is_done:
            switch.switch(folder)
        state = View(folder).state
        assert (urls_in(folder, "pages*"), state.generation, state.first_id) == (new, 2, CRAWL.id)
        assert not any(path.is_symlink() or "refresh" in path.name for path in folder.iterdir())
        assert all(path.stat().st_size for path in folder.glob("pages*"))
        assert [(folder / name).read_text() for name in ("notes.txt", ".crawler/data")] == ["mine", "1"]
        assert (folder / "files/ab/c.pdf").read_bytes() == b"%PDF"
        if is_done:
            break
    assert steps > 10


@every_layout
def test_a_view_keeps_to_its_generation(tmp_path, layout):
    old, new = generations(tmp_path, range(12), range(20, 25), **layout)
    view = View(tmp_path)
    switch.switch(tmp_path)
    assert (seen_by_view(view), seen_by_view(View(tmp_path))) == (old, new)


def test_a_view_of_very_many_parts_never_mixes_generations(tmp_path):
    generations(tmp_path, range(30), range(50, 52), rotate_bytes=1)
    lines = View(tmp_path).lines("pages")
    next(lines)
    switch.switch(tmp_path)
    with pytest.raises(CrawlerError, match="refreshed while it was being read"):
        list(lines)


def test_an_edited_file_is_kept(tmp_path):
    generations(tmp_path, "ab", "c")
    edited = (tmp_path / "pages.jsonl").read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "pages.jsonl").write_bytes(edited)
    switch.switch(tmp_path)
    assert (tmp_path / "rolled-back/generation-1-pages.jsonl").read_bytes() == edited


def test_a_file_of_the_users_is_never_replaced(tmp_path):
    old, _ = generations(tmp_path, "ab", "c")
    (tmp_path / "changes.jsonl").write_text("mine")
    with pytest.raises(Refusal, match="not written by this crawl"):
        switch.switch(tmp_path)
    assert ((tmp_path / "changes.jsonl").read_text(), urls_in(tmp_path, "pages*")) == ("mine", old)
