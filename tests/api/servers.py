"""`crawler serve` as a real process, and a client for it."""

import re

import httpx

from tests.support.processes import wait_until

OPEN = ("--allow-private-addresses", "--min-delay-seconds", 0, "--backoff-base-seconds", 0.01)


class Api(httpx.Client):
    def __init__(self, url, key=None, process=None, directory=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=90, trust_env=False)
        self.url, self.process, self.directory = url, process, directory

    def ok(self, method, path, **body):
        response = self.request(method, path, json=body or None)
        assert response.status_code == 200, response.text
        return response.json()

    def start(self, url, path="/crawl", **options):
        return self.ok("POST", path, url=url, **options)["id"]

    def status(self, crawl_id):
        return self.ok("GET", f"/crawl/{crawl_id}")

    def wait(self, crawl_id, status="completed"):
        def reached():
            return (seen := self.status(crawl_id))["status"] == status and seen

        return wait_until(reached, what=f"the crawl to be {status}")

    def follow(self, path, key, **query):
        """Every item of a list, until its cursor is null."""
        items = []

        def ended():
            reply = self.get(path, params=query).raise_for_status().json()
            items.extend(reply[key])
            query["cursor"] = reply["cursor"]
            return reply["cursor"] is None

        wait_until(ended, what=f"the end of {path}")
        return items

    def results(self, crawl_id, **query):
        return self.follow(f"/crawl/{crawl_id}/results", "results", **query)


def refusal(response):
    """The status and code of an error, which must have the documented shape."""
    body = response.json()
    assert set(body) == {"success", "error", "errorCode"} and body["success"] is False, body
    return response.status_code, body["errorCode"]


def serve(commands, *flags):
    process = commands.start("serve", "-o", "out", "--port", 0, *flags)

    def address():
        assert process.poll() is None, process.log.read_text()
        return re.search(r"Serving on (\S+)", process.log.read_text())

    return Api(wait_until(address, what="the server")[1], process=process, directory=commands.folder / "out")


def stop(api):
    api.close()
    api.process.terminate()
    assert api.process.wait(60) == 0
    assert "Traceback" not in api.process.log.read_text(), api.process.log.read_text()
