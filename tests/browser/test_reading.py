"""When a page is done, what is read of it, and what a warm tab keeps from one page to the next."""

import asyncio

import pytest

from crawler.browser import chromium, reader
from crawler.browser.devtools import DevTools
from crawler.content.document import Document
from crawler.tasks import background
from tests.support.browsing import (
    IN_ONE_BROWSER,
    all_exit,
    browser_fixture,  # noqa: F401
    browsing,
    descendants,
    serving,
    shown,
    site_fixture,  # noqa: F401
)

pytestmark = IN_ONE_BROWSER


async def test_a_quick_page_waits_for_no_clock(browser, site, monkeypatch):
    monkeypatch.setattr(reader, "QUIET_SECONDS", 3600)
    monkeypatch.setattr(reader, "RESTLESS_SECONDS", 3600)
    script = """clearTimeout(setTimeout(show, 99));
        setTimeout(() => get('/?say=a').then(() => get('/?say=b')), 50)"""
    assert shown(await browser.render(site.job(script, timeout_seconds=3600))) == ["a", "b"]
    no_scripts = site.job(html="<p>plain</p><iframe srcdoc='<p>frame</p>'></iframe>", timeout_seconds=3600)
    assert shown(await browser.render(no_scripts)) == ["plain", "frame"]


@pytest.mark.parametrize("placeholder", ["", "Loading…", "<div class=Spinner_x1>Your orders</div>"])
async def test_a_placeholder_is_not_done(browser, site, placeholder):
    markup = f"<nav>{'A long menu. ' * 30}</nav><div id=root>{placeholder}</div>"
    rendered = await browser.render(
        site.job("setTimeout(() => root.innerHTML = '<p>Here</p>', 1700)", markup)
    )
    assert shown(rendered) == ["Here"] and not rendered.is_placeholder


LONG_TEXT = "A long introduction. " * 20


@pytest.mark.parametrize("markup", ["<h1>Orders</h1>", f"{LONG_TEXT}<div>Loading orders…</div>"], ids=len)
async def test_a_page_that_looks_unfinished_waits_for_its_timer(browser, site, markup):
    assert shown(await browser.render(site.job("setTimeout(show, 1100, 'Here')", markup))) == ["Here"]


async def test_a_page_that_looks_finished_does_not_wait_for_a_later_timer(browser, site, monkeypatch):
    monkeypatch.setattr(reader, "RESTLESS_SECONDS", 3600)
    script = "(function tick() { setTimeout(() => show('tick') || tick(), 20000) })()"
    markup = f"<h2>Loading data</h2><div style='height: 3000px'>{LONG_TEXT}</div>"
    assert shown(await browser.render(site.job(script, markup, max_scrolls=10))) == []


DERIVE_A_KEY = """crypto.subtle.importKey('raw', new Uint8Array(8), 'PBKDF2', false, ['deriveBits'])
    .then(key => crypto.subtle.deriveBits(
        {name: 'PBKDF2', hash: 'SHA-256', salt: new Uint8Array(8), iterations: 1e6}, key, 256))"""
REGISTER = "navigator.serviceWorker.register('/worker.js').catch(() => {})"


@pytest.mark.parametrize("promise", [DERIVE_A_KEY, REGISTER], ids=["key", "service worker"])
async def test_an_app_that_starts_after_a_promise_of_the_browser_is_read(browser, site, promise):
    rendered = await browser.render(site.job(promise + ".then(() => show('Here'))", "<h1>Orders</h1>"))
    assert shown(rendered) == ["Here"]


async def test_short_animations_end_and_endless_and_long_ones_turn_no_slide(browser, site):
    markup = """<style>@keyframes fade {to {color: red}}</style>
        <div style="animation: fade .9s" onanimationend="show('short')">a</div>
        <div style="animation: fade 600s" onanimationend="show('long')">b</div>
        <div style="animation: fade 600s infinite" id=endless>c</div>"""
    script = "setTimeout(() => show(endless.getAnimations()[0].playState), 600)"
    actions = [{"type": "executeJavascript", "script": script}]
    assert shown(await browser.render(site.job("", markup, actions=actions))) == ["short", "paused"]


async def test_a_page_has_the_window_of_a_desktop(browser, site):
    job = site.job("show([innerWidth, innerHeight, outerWidth, outerHeight].join())")
    assert shown(await browser.render(job)) == ["1280,720,1280,720"]


async def test_shadow_roots_are_read_as_they_are_drawn(browser, site):
    markup = "<x-card><p slot=b>second</p><p slot=a>first</p><p slot=none>unseen</p></x-card>"
    script = """const card = document.querySelector('x-card').attachShadow({mode: 'open'});
        card.innerHTML = '<slot name=a></slot><slot name=b></slot><slot name=c><p>third</p></slot><x-in>';
        const inner = card.querySelector('x-in').attachShadow({mode: 'open'});
        fetch('/?say=nested').then(r => r.text()).then(text => inner.innerHTML = `<p>${text}</p>`)"""
    assert shown(await browser.render(site.job(script, markup))) == ["first", "second", "third", "nested"]


async def test_same_origin_frames_are_read_in_place_and_others_are_not_requested(browser, site):
    async with serving() as other:
        markup = f"""<p>before</p><iframe src="/inner/frame?say=<p>framed</p><a href=next>on</a>"></iframe>
            <iframe srcdoc="<p>written</p>"></iframe><iframe hidden srcdoc="<p>hidden</p>"></iframe>
            <iframe src={other.url}/></iframe><iframe src=/hop?to={other.url}/></iframe><p>after</p>"""
        page = Document((await browser.render(site.job("", markup))).html, site.url + "/page")
        assert not other.requests
    assert [each.text for each in page.tree.select("p")] == ["before", "framed", "written", "after"]
    assert f"{site.url}/inner/next" in page.outlinks


async def test_wait_for_outlasts_the_usual_wait_and_fails_if_nothing_matches(browser, site):
    late = "show('early'); setTimeout(() => show('late'), 1500)"
    assert shown(await browser.render(site.job(late, wait_for="p + p"))) == ["early", "late"]
    assert "nothing matched h1" in (await browser.render(site.job(wait_for="h1", timeout_seconds=1))).error


@pytest.mark.parametrize(
    "make",
    [
        "host.setHTMLUnsafe('<div><template shadowroot' + 'mode=open><p>inside</p></template></div>')",
        "document.write('<div><template shadowroot' + 'mode=open><p>inside</p></template></div>')",
        """const frame = host.appendChild(document.createElement('iframe'));
        frame.contentWindow.Element.prototype.attachShadow.call(host, {mode: 'open'}).innerHTML = '<p>inside';
        frame.remove()""",
        "</script><div><template shadowRootMode=open><p>inside</p></template></div><script>",
    ],
    ids=["parsed", "written", "through a frame", "declared"],
)
async def test_a_shadow_root_is_read_however_it_was_made(browser, site, make):
    assert shown(await browser.render(site.job(make, "<div id=host></div>"))) == ["inside"]


@pytest.mark.parametrize(
    "view",
    [
        "self",
        "document.body.appendChild(document.createElement('iframe')).contentWindow",
        "host.attachShadow({mode: 'closed'}).appendChild(document.createElement('iframe')).contentWindow",
        "(document.write('<iframe></iframe>'), frames[0])",
    ],
    ids=["window", "frame", "frame in a shadow root", "written frame"],
)
async def test_web_storage_is_empty_by_any_route_even_after_a_page_that_ignored_it(browser, site, view):
    await browser.render(site.job("sessionStorage.a = localStorage.a = 1; show(1)"))
    await browser.render(site.job("show(1)"))
    script = f"const view = {view}; show([view.sessionStorage.length, view.localStorage.length].join())"
    assert shown(await browser.render(site.job(script, "<div id=host></div>"))) == ["0,0"]


REMEMBERS = """(async () => {
    const databases = await indexedDB.databases(), cached = await caches.keys();
    show([localStorage.length, sessionStorage.length, databases.length, cached.length,
          document.cookie, name, self.left].join());
    const store = () => { localStorage.a = sessionStorage.a = name = left = document.cookie = 'a=1' };
    store(); setInterval(store, 2000); onpagehide = onunload = store;
    await caches.open('a'); MORE
})()"""


@pytest.mark.parametrize("more", ["", "indexedDB.open('a')"], ids=["at rest", "busy"])
async def test_a_warm_tab_shows_its_next_page_nothing_of_the_last(browser, site, opened_tabs, more):
    job = site.job(REMEMBERS.replace("MORE", more), LONG_TEXT)
    pages = [shown(await browser.render(job)) for _ in range(3)]
    assert pages == [["0,0,0,0,,,"]] * 3
    assert len(opened_tabs) == 1


async def test_a_page_leaves_no_history_state_and_cannot_put_its_cookie_back(browser, site):
    for script in (
        "show(history.state ?? 'clean'); history.pushState('left', '')",
        "show(document.cookie || 'clean'); (cookieStore.onchange = () => document.cookie = 'a=1')()",
    ):
        assert [shown(await browser.render(site.job(script))) for _ in range(2)] == [["clean"]] * 2


@pytest.mark.parametrize("first_route", ["", "#/first"])
async def test_an_app_cannot_leave_anything_for_its_next_route(browser, site, first_route):
    script = """show([document.cookie, localStorage.length, location.hash].join());
        onhashchange = onpopstate = navigation.onnavigate = () => localStorage.a = document.cookie = 'a=1'"""
    for route in (first_route, "#/second", "#/third"):
        job = site.job(script, url=f"{site.url}/app{route}")
        assert shown(await browser.render(job)) == [f",0,{route}"]


async def test_a_warm_tab_gains_no_script_worlds(browser, site, monkeypatch):
    """Chromium builds each of them again for every page, so a page would cost more than the one before."""
    worlds, send = [], DevTools.send

    async def counting(devtools, method, session="", /, **parameters):
        if method == "Page.resetNavigationHistory":
            worlds.append(await count_worlds(devtools, session))
        return await send(devtools, method, session, **parameters)

    async def count_worlds(devtools, session):
        events = []
        with monkeypatch.context() as patch:
            patch.setitem(devtools._listeners, session, lambda name, _: events.append(name))
            await send(devtools, "Runtime.enable", session)
            await send(devtools, "Runtime.disable", session)
        return events.count("Runtime.executionContextCreated")

    monkeypatch.setattr(DevTools, "send", counting)
    for _ in range(3):
        await browser.render(site.job("show(1)"))
    assert worlds == [2, 2, 2]  # the page's own, and that of read.js


async def test_crawls_share_neither_a_tab_nor_a_script(browser, site, opened_tabs):
    for crawl in ("one", "two", "one", "two"):
        job = site.job("", "<script src=/app.js?say=show(1)></script>", crawl_id=crawl)
        assert shown(await browser.render(job)) == ["1"]
    assert (site.paths(), len(opened_tabs)) == (["/app.js"] * 2, 2)


@pytest.fixture
def opened_tabs(monkeypatch):
    opened, open_tab = [], chromium.Tab.open

    def counting(devtools):
        opened.append(devtools)
        return open_tab(devtools)

    monkeypatch.setattr(chromium.Tab, "open", counting)
    return opened


async def test_an_idle_browser_is_stopped_and_the_next_page_starts_another(site, monkeypatch):
    monkeypatch.setattr(chromium, "IDLE_SECONDS", 0.1)
    async with browsing() as browser, background(browser.stop_when_idle()):
        before = descendants()
        rendering = asyncio.create_task(browser.render(site.job("get('/?sleep=0.5&say=1')")))
        while not site.requests:
            await asyncio.sleep(0.02)
        await all_exit(descendants() - before)
        assert shown(await rendering) == shown(await browser.render(site.job("show(1)"))) == ["1"]
