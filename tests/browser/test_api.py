"""Firecrawl's actions and screenshots, through its own client."""

import pytest
from firecrawl import Firecrawl

from crawler.browser.programs import available
from tests.api.conftest import api  # noqa: F401
from tests.api.servers import refusal
from tests.support.processes import wait_until
from tests.support.site import Reply

pytestmark = pytest.mark.skipif(not available(), reason="needs Chromium")
PNG = "data:image/png;base64,iVBORw0KGgo"
PAGE = Reply("""<title>Shop</title><p>Shop</p><input id=q onkeydown="if (event.key == 'Enter')
    setTimeout(() => document.body.insertAdjacentHTML('beforeend', `<h2>Found ${q.value}</h2>`), 100)">""")


def test_actions_and_screenshots(api, site):  # noqa: F811
    site["/"], client = PAGE, Firecrawl(api_key="unused", api_url=api.url)
    actions = [
        {"type": "scrape"},
        {"type": "click", "selector": "#q"},
        {"type": "write", "text": "tea"},
        {"type": "press", "key": "Enter"},
        {"type": "wait", "selector": "h2"},
        {"type": "wait", "milliseconds": 1},
        {"type": "scroll", "direction": "down"},
        {"type": "screenshot"},
        {"type": "executeJavascript", "script": "[q.value, 2 ** 65, '\\ud800']"},
    ]
    page = client.scrape(
        site.url(), formats=["markdown", "screenshot"], actions=actions, only_main_content=False
    )
    assert "## Found tea" in page.markdown and page.warning is None
    assert page.screenshot.startswith(PNG) and page.actions["screenshots"][0].startswith(PNG)
    assert "<h2>Found tea" not in page.actions["scrapes"][0]["html"]
    assert page.actions["javascriptReturns"] == [{"type": "object", "value": ["tea", 2.0**65, "?"]}]

    job = api.ok("POST", "/v1/crawl", url=site.url(), formats=["screenshot@fullPage"], waitFor="#q")
    assert wait_until(lambda: client.get_crawl_status(job["id"]).data)[0].screenshot.startswith(PNG)


def test_a_list_that_is_cut_is_a_warning(api, site):  # noqa: F811
    site["/"] = Reply("""<div id=list><p style=height:999px>First</div>
        <script>onscroll = () => list.innerHTML += '<p style=height:999px>More'</script>""")
    fields = {"url": site.url(), "renderMode": "browser", "maxScrolls": 1}
    assert "raise maxScrolls" in api.post("/v2/scrape", json=fields).text
    job = api.ok("POST", "/v2/crawl", **fields)
    wait_until(lambda: "1 of the pages kept loading more" in api.get(f"/v2/crawl/{job['id']}").text)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"actions": [{"type": "pdf"}]}, "executeJavascript"),
        ({"actions": [{"type": "click"}]}, "selector"),
        ({"actions": [{"type": "press", "key": "Any"}]}, "Enter"),
        ({"actions": [{"type": "wait", "milliseconds": 40_000}] * 2}, "60 s"),
        ({"waitFor": "<p>"}, "CSS selector"),
        ({"click": "a", "renderMode": "http"}, "needs the browser"),
    ],
)
def test_what_the_browser_cannot_do_is_refused(api, site, fields, words):  # noqa: F811
    reply = api.post("/v2/scrape", json={"url": site.url(), **fields})
    assert refusal(reply)[0] == 400 and words in reply.text and not site.hits
