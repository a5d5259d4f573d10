"""When a page is done, what is read of it, and what a warm tab keeps from one page to the next."""

import asyncio

import pytest

from crawler.browser import chromium, reader
from crawler.browser.devtools import DevTools
from crawler.content.document import Document
from crawler.model.options import Options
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


FEED = """let batch = 0, busy = false;
    async function more() {
        if (busy || batch == BATCHES) return;
        busy = true; await (await fetch('/batch' + batch)).text();
        for (let n = 0; n < 8; n++) list.insertAdjacentHTML('beforeend', `<p>${8 * batch + n}</p>`);
        batch++; busy = false;
    }
    more();"""
LIST = "<style>p {height: 200px}</style><div id=pane><div id=list></div><div id=end>End</div></div>"
ON_SCROLL = "onscroll = () => scrollY + innerHeight > document.body.scrollHeight - 50 && more()"
IN_VIEW = "new IntersectionObserver(seen => seen.at(-1).isIntersecting && more()).observe(end)"
IN_A_PANE = "pane.style = 'height: 500px; overflow: auto'; pane.onscroll = () => pane.scrollTop && more()"


def numbers(count):
    return [str(number) for number in range(count)]


@pytest.mark.parametrize("trigger", [ON_SCROLL, IN_VIEW, IN_A_PANE], ids=["window", "observer", "pane"])
async def test_three_batches_that_load_on_scrolling_are_all_read(browser, site, trigger):
    job = site.job(FEED.replace("BATCHES", "3") + trigger, LIST, max_scrolls=Options().max_scrolls)
    assert shown(await browser.render(job)) == numbers(24)


async def test_a_list_above_a_tall_footer_is_read_to_its_end(browser, site):
    markup = LIST + "<footer style='height: 1500px'>About us</footer>"
    job = site.job(FEED.replace("BATCHES", "4") + IN_VIEW, markup, max_scrolls=10)
    assert shown(await browser.render(job)) == numbers(32)


async def test_a_batch_that_comes_a_second_after_scrolling_is_waited_for(browser, site):
    script = "addEventListener('scroll', () => setTimeout(show, 1100, 'more'), {once: true})"
    job = site.job(script, f"<div style='height: 3000px'>{LONG_TEXT}</div>", max_scrolls=10)
    assert shown(await browser.render(job)) == ["more"]


async def test_a_batch_that_a_web_worker_makes_on_scrolling_is_waited_for(browser, site):
    script = """const code = new Blob(['onmessage = () => setTimeout(postMessage, 200, "more")']);
        const worker = new Worker(URL.createObjectURL(code));
        worker.onmessage = event => show(event.data);
        addEventListener('scroll', () => worker.postMessage(0), {once: true})"""
    job = site.job(script, "<div style='height: 3000px'>A tall page</div>", max_scrolls=10)
    assert shown(await browser.render(job)) == ["more"]


@pytest.mark.parametrize("scrolls", [0, 2])
async def test_an_endless_list_stops_at_max_scrolls(browser, site, scrolls):
    job = site.job(FEED.replace("BATCHES", "-1") + ON_SCROLL, LIST, max_scrolls=scrolls)
    assert shown(await browser.render(job)) == numbers(8 + 8 * scrolls)


async def test_scrolling_shows_the_middle_of_a_page_and_loses_nothing_of_its_top(browser, site):
    markup = "<div id=first><p>top</p></div><div style='margin: 3000px 0' id=middle>…</div>End"
    script = """onscroll = () => first.innerHTML = scrollY ? '' : '<p>top</p>';
        new IntersectionObserver(seen => seen.some(each => each.isIntersecting)
            && (middle.innerHTML = '<p>middle</p>')).observe(middle)"""
    assert shown(await browser.render(site.job(script, markup, max_scrolls=10))) == ["top", "middle"]


async def test_click_repeats_while_the_page_grows_and_never_leaves_it(browser, site):
    job = site.job(
        FEED.replace("BATCHES", "3"), LIST + "<button onclick=more()>More</button>", click="button"
    )
    assert shown(await browser.render(job)) == numbers(24)
    rendered = await browser.render(site.job("show('here')", "<a href=/next>Next</a>", click="a"))
    assert shown(rendered) == ["here"] and rendered.navigated_to is None


async def test_wait_for_outlasts_the_usual_wait_and_fails_if_nothing_matches(browser, site):
    late = "show('early'); setTimeout(() => show('late'), 1500)"
    assert shown(await browser.render(site.job(late, wait_for="p + p"))) == ["early", "late"]
    assert "nothing matched h1" in (await browser.render(site.job(wait_for="h1", timeout_seconds=1))).error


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
