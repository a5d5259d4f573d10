import pytest

from tests.content.test_fields import ROWS, SHOP
from tests.support.site import Reply


def test_every_dialect_gives_fields(api, site):
    site["/"] = Reply(SHOP)
    asked = {"rows": "li", "fields": {"name": "a", "price": "b"}, "render": "http"}
    for dialect in ("/v1", "/v2"):
        assert api.ok("POST", f"{dialect}/scrape", url=site.url(), **asked)["data"]["fields"] == ROWS
    crawl = api.start(site.url(), maxDepth=0, formats=["fields"], **asked)
    assert [each["content"] for each in api.results(crawl, content=True)] == [{"fields": ROWS}]
    assert api.ok("GET", f"/v2/crawl/{crawl}")["data"][0]["fields"] == ROWS


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ({"fields": ["a=p["]}, "fields: 'p[' is not a CSS selector"),
        ({"fields": {"a=b": "p"}}, "fields: a name cannot hold '='"),
        ({"fields": {f"a{n}": "p" for n in range(101)}}, "at most 100 items"),
        ({"fields": {"a": "p" * 1001}}, "at most 1000 characters"),
        ({"fields": ["a=p"], "rows": "p" * 1001}, "rows: String should have at most 1000 characters"),
    ],
)
async def test_bad_or_oversized_fields_are_refused(offline, body, complaint):
    reply = await offline.post("/crawl", json={"url": "http://127.0.0.1/"} | body)
    assert reply.status_code == 400 and complaint in reply.json()["error"]
