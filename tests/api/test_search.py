from tests.api.servers import refusal
from tests.support.site import html


def test_a_crawl_answers_questions(api, site):
    site["/"] = html("/keys", title="Home", text="Welcome to the shop.")
    site["/keys"] = html(title="Keys", text="Rotating a key replaces its secret.")
    api.wait(crawl_id := api.start(site.url("/")))
    path = f"/crawl/{crawl_id}/search"
    reply = api.get(path, params={"q": "how do I rotate a secret?", "limit": 1}).json()
    [passage] = reply.pop("results")
    assert (passage["url"], passage["title"], reply) == (site.url("/keys"), "Keys", {})
    assert passage["text"] == "Rotating a key replaces its secret."
    assert api.get(path, params={"q": "zebra"}).json() == {"results": []}
    assert refusal(api.get(path, params={"q": " "})) == (400, "invalid_request")
    assert refusal(api.get("/crawl/nothing/search?q=a")) == (404, "not_found")


def test_a_crawl_without_text_says_so(api, site):
    site["/"] = html(text="Words")
    api.wait(crawl_id := api.start(site.url("/"), noStore=True))
    assert refusal(api.get(f"/crawl/{crawl_id}/search?q=words")) == (409, "no_content")
