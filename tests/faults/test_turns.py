"""A worker dies while a slow URL holds its site up."""

import asyncio
import threading

from tests.faults import audit
from tests.faults.rig import QUICK, assert_exits
from tests.support.processes import wait_until
from tests.support.site import html


def test_a_worker_is_killed_during_a_prefetch_while_it_holds_pages_out_of_turn(rig, site):
    killed = threading.Event()

    def after_the_kill(reply):
        async def handle(hit):
            while not killed.is_set():
                await asyncio.sleep(0.01)
            return reply

        return handle

    site.routes = {
        "/": html("/a", "/b", "/c"),
        "/a": after_the_kill(html("/z", title="a")),
        "/b": html("/recorded", title="b"),
        "/c": html(title="c"),
        "/recorded": html("/under-way", title="recorded"),
        "/under-way": after_the_kill(html("/z", "/last", title="under way")),
        "/z": html(title="z"),
        "/last": html(title="last"),
    }
    doomed, sink = rig.start("worker"), rig.sink("--until-done")
    rig.run("enqueue", site.url(), *QUICK, "--timeout-seconds", 60)
    wait_until(lambda: "/under-way" in site.paths(), what="the second prefetch")
    assert rig.client.hmget("crawler:default:stats", "pages", "held") == [b"1", b"2"]
    doomed.kill()
    doomed.wait()
    killed.set()
    rig.start("worker")
    assert_exits(sink)
    stored = [
        (page["url"].removeprefix(site.url()), page["depth"]) for page in audit.records(rig.out, "pages")
    ]
    near = [("", 0), ("a", 1), ("b", 1), ("c", 1)]
    assert stored == [*near, ("z", 2), ("recorded", 2), ("under-way", 3), ("last", 4)]
    assert rig.counters() == {"discovered": 8, "queued": 0, "in_flight": 0, "pages": 8, "discarded": 0}
    assert site.paths().count("/recorded") == 1
