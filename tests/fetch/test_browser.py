"""Real Chromium, a site on 127.0.0.1, and a bystander on 127.0.0.2 that must hear nothing."""

import asyncio
import dataclasses
import os
import shutil
import signal
import socket
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import httpx
import msgpack
import psutil
import pytest
import pytest_asyncio

from crawler.browser import chromium as browser_module
from crawler.browser import reader, subrequests
from crawler.browser.programs import available, find_program, how_to_install
from crawler.browser.rendering import RenderJob
from crawler.fetch.context import EXTENSION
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


@pytest_asyncio.fixture(loop_scope="module")
async def bystander():
    """Its address, for TCP and UDP. The test fails if either hears anything."""
    heard = []

    class Listener(asyncio.Protocol):
        def connection_made(self, transport):
            heard.append("a connection")
            transport.close()

    loop = asyncio.get_running_loop()
    async with await loop.create_server(Listener, "127.0.0.2", 0) as server:
        address = server.sockets[0].getsockname()
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.bind(address)
            yield f"127.0.0.2:{address[1]}"
            with suppress(BlockingIOError):
                heard.append(udp.recv(100, socket.MSG_DONTWAIT))
    assert not heard


async def test_content_drawn_late_is_there_and_the_document_is_not_fetched(browser, site):
    script = """show('é' + navigator.userAgent); setTimeout(async () => {
        await get('/slow?sleep=1&say=slow'); await get('/post', {method: 'POST', body: 'posted'});
        new Worker('/worker?say=fetch("/inner?say=worker").then(r=>r.text()).then(postMessage)')
            .onmessage = event => show(event.data);
    }, 400)"""
    job = site.job(script, '<script src="/hop?to=/app.js%3Fsay=show(1)"></script>')
    job = RenderJob(**msgpack.unpackb(msgpack.packb(dataclasses.asdict(job))))
    assert shown(await browser.render(job)) == ["1", "éTestBot/1", "slow", "posted", "worker"]
    assert site.paths() == ["/app.js", "/hop", "/inner", "/post", "/slow", "/worker"]
    assert {request.headers["user-agent"] for request in site.requests} == {"TestBot/1"}
    assert site.requests[0].headers["referer"] == site.url + "/"


async def test_a_page_that_polls_for_ever_renders(browser, site, monkeypatch):
    monkeypatch.setattr(reader, "RESTLESS_SECONDS", 0.5)
    job = site.job("setInterval(() => get('/poll?say=tick&t=' + Date.now()), 100)", timeout_seconds=600)
    assert "tick" in shown(await browser.render(job))


async def test_wait_seconds_adds_time_and_pushed_state_sets_the_base(browser, site):
    job = site.job("history.pushState(0, '', '/a/b'); setTimeout(() => show('late'), 1500)", wait_seconds=1.2)
    rendered = await browser.render(job)
    assert shown(rendered) == ["late"] and f'<base href="{site.url}/a/b">' in rendered.html


async def test_https_modules_on_other_hosts_load_through_the_transport(browser, site):
    contexts = []
    headers = {"content-type": "text/javascript", "access-control-allow-origin": "*"}
    replies = {
        "https://cdn.test/lib": httpx.Response(302, headers=headers | {"location": "/lib@2/main.js"}),
        "https://cdn.test/lib@2/main.js": httpx.Response(200, headers=headers, text="import './part.js'"),
        "https://cdn.test/lib@2/part.js": httpx.Response(200, headers=headers, text="show('part')"),
    }

    def answer(request):
        contexts.append(request.extensions[EXTENSION])
        return replies[contexts[-1].url]

    markup = "<script type=module src=https://cdn.test/lib></script>"
    job = site.job("", markup, url="https://a.test/", private_host="a.test", proxy="http://proxy.test")
    assert shown(await browser.render(job, httpx.MockTransport(answer))) == ["part"]
    assert {(context.allow_private, context.proxy) for context in contexts} == {(False, "http://proxy.test")}


def unwanted(site, bystander):
    """A page that uses the ordinary ways of reaching a server, none of which may be served."""
    markup = f"""<img src=/image><video src=/video autoplay></video>
        <iframe src=http://{bystander}/frame></iframe>
        <object data=/object></object><link rel=icon href=/icon><link rel=prefetch href=/prefetch>
        <link rel=preconnect href=http://{bystander}><script src=http://{bystander}/script></script>
        <style>@font-face {{font-family: f; src: url(/font)}} body {{font-family: f}}</style>text
        <script type=speculationrules>{{"prefetch": [{{"urls": ["/next"]}}],
            "prerender": [{{"urls": ["/later"]}}]}}</script>
        <iframe sandbox=allow-scripts srcdoc="<script>fetch('http://{bystander}/')</script>"></iframe>
        <iframe sandbox=allow-scripts srcdoc="<script>
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{bystander}'}}]}});
            peer.createDataChannel(''); peer.setLocalDescription()</script>"></iframe>"""
    script = f"""const call = w => new w.RTCPeerConnection({{iceServers: [{{urls: 'stun:{bystander}'}}]}});
    for (const attempt of [
        () => get('http://{bystander}/'), () => get('/hop?to=http://{bystander}/'),
        () => navigator.sendBeacon('/beacon'), () => new EventSource('/events'),
        () => new WebSocket('ws://{bystander}/'), () => new WebSocket('ws://' + location.host + '/socket'),
        () => new WebTransport('https://{bystander}/'), () => navigator.serviceWorker.register('/service'),
        () => new SharedWorker(URL.createObjectURL(new Blob(["fetch('http://{bystander}/')"]))),
        () => new Worker(URL.createObjectURL(new Blob(["new WebTransport('https://{bystander}/')"]))),
        () => {{ const peer = call(self); peer.createDataChannel(''); peer.setLocalDescription() }},
        () => {{ document.body.append(document.createElement('iframe'));
                 const peer = call(frames[frames.length - 1]);
                 peer.createDataChannel(''); peer.setLocalDescription() }},
        () => open('/popup'), () => alert(1), () => confirm(1), () => print(),
        () => Object.assign(document.createElement('a'), {{href: '/file', download: 'f'}}).click(),
    ]) try {{ attempt() }} catch {{}}"""
    return site.job(script, markup, headers=[("Connection-Allowlist", '("*://*:*"); webrtc=allow')])


async def test_nothing_unwanted_is_requested(browser, site, bystander):
    assert shown(await browser.render(unwanted(site, bystander))) == ["failed", "failed"]
    assert site.paths() == ["/hop"]


async def test_a_remote_browser_is_confined_too(site, bystander, tmp_path, monkeypatch):
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2"]
    flags += [
        "--remote-debugging-port=0",
        f"--user-data-dir={tmp_path}",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    remote = await asyncio.create_subprocess_exec(
        find_program(), *flags, "about:blank", stderr=PIPE, start_new_session=True
    )
    try:
        await remote.stderr.readuntil(b"DevTools listening on ")
        address = (await remote.stderr.readline()).decode().strip()
        async with browsing() as browser:
            monkeypatch.setenv("CRAWLER_CDP_URL", address.replace("/devtools/", "/hush/"))
            assert "hush" not in (await browser.render(site.job())).error
            monkeypatch.setenv("CRAWLER_CDP_URL", address)
            assert shown(await browser.render(unwanted(site, bystander))) == ["failed", "failed"]
        monkeypatch.setenv(
            "CRAWLER_CDP_URL", f"http://browser.test:{httpx.URL(address).port}"
        )  # as in Compose
        look_up = socket.getaddrinfo
        monkeypatch.setattr(
            socket, "getaddrinfo", lambda _, *rest, **named: look_up("127.0.0.1", *rest, **named)
        )
        async with browsing() as browser:
            assert shown(await browser.render(site.job("show(1)"))) == ["1"]
        assert site.paths() == ["/hop"] and remote.returncode is None
    finally:
        os.killpg(remote.pid, signal.SIGKILL)
        await remote.wait()


async def test_secrets_stay_on_the_origin_and_cookies_in_one_render(browser, site):
    async with serving() as other:
        script = f"get('/hop?to={other.url}/away').then(() => get('/home')).then(() => show(document.cookie))"
        secrets = {"X-Key": "hush", "Cookie": "operator=hush"}
        job = site.job(script, secret_headers=secrets, headers=[("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")])
        assert shown(await browser.render(job)) == ["failed", "", "a=1; b=2; hop=1"]  # CORS fails the first
        assert other.paths() == ["/away"] and "hush" not in str(other.requests[0].raw_headers)
    home = site.requests[-1].headers
    assert (home["x-key"], home["cookie"]) == ("hush", "operator=hush; a=1; b=2; hop=1")
    assert shown(await browser.render(site.job("show(document.cookie)"))) == [""]


@pytest.mark.parametrize(
    ("script", "markup", "path"),
    [
        ("document.cookie = 'js=2'; location = '/next'", "", "/next"),
        ("document.cookie = 'js=2'; setTimeout(() => location.reload(), 200)", "", "/page"),
        ("document.cookie = 'js=2'", "<meta http-equiv=refresh content='0; url=/next'>", "/next"),
        (
            "document.cookie = 'js=2'; document.forms[0].submit()",
            "<form action=/next method=post></form>",
            "/next",
        ),
    ],
)
async def test_a_navigation_is_reported_and_not_requested(browser, site, script, markup, path):
    headers = [("set-cookie", "a=1; HttpOnly"), ("set-cookie", "b=1; Path=/elsewhere")]
    rendered = await browser.render(site.job(script, markup, headers=headers, status=503))
    assert (rendered.error, rendered.navigated_to) == (None, site.url + path)
    assert rendered.cookies == {"a": "1", "js": "2"} and not site.requests


async def test_subrequests_are_bounded(browser, site, monkeypatch):
    monkeypatch.setattr(subrequests, "MAX_REQUESTS", 6)
    script = "get('/big?say=x&times=100001'); for (let n = 0; n < 9; n++) get('/' + n + '?say=ok&sleep=.05')"
    for rendered in await asyncio.gather(*(browser.render(site.job(script)) for _ in range(2))):
        assert sorted(shown(rendered)) == ["failed"] * 5 + ["ok"] * 5
    assert (len(site.requests), site.most_active) == (12, 2)


async def test_a_script_that_never_arrives_does_not_lose_the_page(browser, site):
    job = site.job("show('rest')", "<script src=/never?sleep=60></script>", timeout_seconds=2)
    assert shown(await browser.render(job)) == ["rest"]


@pytest.mark.parametrize(
    ("script", "seconds", "words"),
    [
        ("for (;;);", 0.5, "in time"),
        ("show('é'.repeat(60000))", 30, "`max_body_bytes`"),
        ("location = 'about:blank'", 30, "replaced itself"),
    ],
)
async def test_a_bad_page_is_an_error_and_the_next_renders(browser, site, script, seconds, words):
    assert words in (await browser.render(site.job(script, timeout_seconds=seconds))).error
    assert shown(await browser.render(site.job("show(1)"))) == ["1"]


@pytest.mark.parametrize("victim", ["--type=renderer", "--remote-debugging-pipe"])
async def test_a_crash_costs_one_page(site, victim):
    async with browsing() as browser:
        before = descendants()
        rendering = asyncio.create_task(browser.render(site.job("get('/started')", wait_seconds=20)))
        while not site.requests:
            await asyncio.sleep(0.05)
        ours = descendants() - before
        for process in ours:
            with suppress(psutil.NoSuchProcess):
                if victim in " ".join(process.cmdline()) and process.name().startswith("chrom"):
                    process.kill()
        assert (await rendering).error
        assert shown(await browser.render(site.job("show(1)"))) == ["1"]
    await all_exit(ours)


async def test_the_browser_is_recycled_without_losing_a_page(site, monkeypatch):
    monkeypatch.setattr(browser_module, "PAGES_PER_BROWSER", 2)
    async with browsing() as browser:
        before = descendants()
        await browser.render(site.job())
        first = descendants() - before
        pages = await asyncio.gather(*(browser.render(site.job("show(1)")) for _ in range(2)))
        assert [shown(page) for page in pages] == [["1"], ["1"]]
        await all_exit(first)


@pytest.mark.parametrize("program", ["chromium-headless-shell", "chromium"])
async def test_a_killed_worker_leaves_no_browser_and_no_profile(site, cluster, program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    worker = cluster.start("worker", env={"CRAWLER_CHROMIUM": program})
    page = f"{site.url}/page?say=<script>fetch('/ran')</script>"
    cluster.run("enqueue", page, "--render=browser", "--render-wait-seconds=60", "--min-delay-seconds=0")
    while "/ran" not in site.paths():
        await asyncio.sleep(0.05)
    family = psutil.Process(worker.pid).children(recursive=True)
    flags = [flag for process in family for flag in process.cmdline() if flag.startswith("--user-data-dir=")]
    profile = Path(flags[0].partition("=")[2])
    assert len(family) > 2 and profile.exists()
    worker.kill()
    await all_exit(family)
    assert not profile.exists()


async def test_a_missing_browser_is_an_error_value(site, monkeypatch, tmp_path):
    monkeypatch.setenv("CRAWLER_CHROMIUM", str(tmp_path / "absent"))
    async with browsing() as browser:
        assert not available() and "CRAWLER_CHROMIUM" in (await browser.render(site.job())).error


async def test_a_user_who_has_a_browser_is_not_told_to_install_one(monkeypatch):
    assert "set `render` to browser" in how_to_install()
    monkeypatch.setenv("CRAWLER_CDP_URL", "http://browser.test:9222")
    assert "leads to a running Chromium" in how_to_install()
