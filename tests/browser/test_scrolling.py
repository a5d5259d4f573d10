"""Content that comes only after scrolling, clicking, or the loading of an image."""

import asyncio
import html

import httpx
import pytest

from crawler.browser import reader
from crawler.model.options import Options
from tests.support.browsing import (
    IN_ONE_BROWSER,
    browser_fixture,  # noqa: F401
    shown,
    site_fixture,  # noqa: F401
)

pytestmark = IN_ONE_BROWSER

LONG_TEXT = "A long introduction. " * 20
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
    rendered = await browser.render(job)
    assert shown(rendered) == numbers(24) and not rendered.is_still_growing


MEASURES = """const look = () => {
    const {top, bottom} = end.getBoundingClientRect();
    if (top < innerHeight && bottom > 0) more();
};"""
MARKER_TRIGGERS = {
    "observer": IN_VIEW,
    "handler": MEASURES + "onscroll = look",
    "debounced": MEASURES + "let id; onscroll = () => { clearTimeout(id); id = setTimeout(look, 80) }",
    "polled": MEASURES + "setInterval(look, 100)",
    "offset": "onscroll = () => scrollY < end.offsetTop && end.offsetTop < scrollY + innerHeight && more()",
}


@pytest.mark.parametrize("trigger", MARKER_TRIGGERS)
async def test_a_list_above_a_tall_footer_is_read_to_its_end(browser, site, trigger):
    markup = LIST + "<footer style='height: 9000px'>About us</footer>"
    job = site.job(FEED.replace("BATCHES", "3") + MARKER_TRIGGERS[trigger], markup, max_scrolls=10)
    assert shown(await browser.render(job)) == numbers(24)


async def test_a_pane_that_loads_only_while_it_is_in_view_is_read_to_its_end(browser, site):
    markup = LIST + "<footer style='height: 3000px'>About us</footer>"
    trigger = IN_A_PANE.replace("more()", "scrollY < 500 && more()")
    job = site.job(FEED.replace("BATCHES", "3") + trigger, markup, max_scrolls=10)
    assert shown(await browser.render(job)) == numbers(24)


async def test_a_list_in_a_frame_is_read_to_its_end(browser, site):
    inner = f"<!doctype html>{LIST}<script>{FEED.replace('BATCHES', '3')}{ON_SCROLL}</script>"
    job = site.job("", f'<iframe height=500 srcdoc="{html.escape(inner)}"></iframe>', max_scrolls=2)
    assert shown(await browser.render(job)) == numbers(24)


async def test_a_list_that_ignores_a_scroll_soon_after_another_is_read_to_its_end(browser, site):
    trigger = "let last = 0; onscroll = () => Date.now() > last + 400 && (last = Date.now()) && more()"
    job = site.job(FEED.replace("BATCHES", "3") + trigger, LIST, max_scrolls=10)
    assert shown(await browser.render(job))[:24] == numbers(24)


async def test_a_list_that_fetches_one_slow_url_for_every_batch_is_read(browser, site, monkeypatch):
    monkeypatch.setattr(reader, "RESTLESS_SECONDS", 0.05)
    feed = FEED.replace("BATCHES", "3").replace("'/batch' + batch", "'/next?sleep=0.8'")
    assert shown(await browser.render(site.job(feed + ON_SCROLL, LIST, max_scrolls=2))) == numbers(24)


async def test_a_long_poll_does_not_hold_up_the_scrolling(browser, site, monkeypatch):
    monkeypatch.setattr(reader, "RESTLESS_SECONDS", 0.2)
    polls = []

    async def answer(request):
        if request.url.path == "/poll":
            polls.append(request)
            await asyncio.sleep(3600 if len(polls) > 1 else 0)
        return httpx.Response(200, stream=httpx.ByteStream(b""))

    script = FEED.replace("BATCHES", "3") + ON_SCROLL + "; fetch('/poll').then(() => fetch('/poll'))"
    job = site.job(script, LIST, max_scrolls=2, timeout_seconds=3600)
    assert shown(await browser.render(job, httpx.MockTransport(answer))) == numbers(24)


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
    rendered = await browser.render(job)
    assert (shown(rendered), rendered.is_still_growing) == (numbers(8 + 8 * scrolls), scrolls > 0)


async def test_a_list_that_is_cut_by_its_size_or_by_the_limit_on_clicks_is_marked(browser, site, monkeypatch):
    monkeypatch.setattr(reader, "MOST_CLICKS", 2)
    endless = FEED.replace("BATCHES", "-1")
    by_size = site.job(endless + ON_SCROLL, LIST, max_scrolls=1000, max_bytes=2000)
    by_clicks = site.job(endless, LIST + "<button onclick=more()>More</button>", click="button")
    assert [(await browser.render(job)).is_still_growing for job in (by_size, by_clicks)] == [True, True]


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


PICTURE = """const image = new Image(), done = () => show('loaded');
    image.onerror = () => show('failed');"""
WAITS_FOR_A_PICTURE = {
    "onload": "image.onload = () => image.naturalWidth && image.width && done(); image.src = '/a.png'",
    "attribute": "image.onload = done; image.setAttribute('src', '/a.png')",
    "srcset": "image.onload = done; image.srcset = '/a.png 1x'",
    "decode": "image.src = '/a.png'; image.decode().then(done)",
    "markup": "host.innerHTML = '<img src=/a.png onload=done() onerror=show(0)>'",
    "shadow root": "host.attachShadow({mode: 'open'}).innerHTML = '<img src=/a.png onload=done()>'",
    "lazy": "host.innerHTML = '<img loading=lazy src=/a.png onload=done() style=\"margin: 9000px 0\">'",
    "canvas": """const pen = document.createElement('canvas').getContext('2d');
        image.onload = () => done(pen.drawImage(image, 0, 0)); image.src = '/a.png'""",
    "font": "new FontFace('a', 'url(/a.woff2)').load().then(done)",
    "font of a style": "document.fonts.load('1em b').then(done)",
}


@pytest.mark.parametrize("way", WAITS_FOR_A_PICTURE)
async def test_content_that_waits_for_a_picture_is_read_and_none_is_requested(browser, site, way):
    markup = "<style>@font-face {font-family: b; src: url(/b.woff2)}</style><div id=host></div>Text"
    job = site.job(PICTURE + WAITS_FOR_A_PICTURE[way], markup, max_scrolls=1)
    assert shown(await browser.render(job)) == ["loaded"] and not site.requests


async def test_an_image_that_is_really_broken_fails(browser, site):
    fetched = site.job(PICTURE + "image.src = '/empty.png'", screenshot=True)
    inline = site.job(PICTURE + "image.src = 'data:image/png,no'")
    for job in (inline, fetched):
        assert shown(await browser.render(job)) == ["failed"]


async def test_a_gallery_of_images_with_no_stated_size_can_be_scrolled(browser, site):
    feed = FEED.replace("BATCHES", "3").replace("<p>", "<p><img src=/a.png>")
    job = site.job(feed + ON_SCROLL, "<div id=list></div>", max_scrolls=2)
    assert shown(await browser.render(job)) == numbers(24)
