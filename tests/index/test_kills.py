import random

from tests.index.soak import edit_refresh_and_sync
from tests.support.site import Reply, html


def test_refresh_and_sync_survive_kills(cli, site, endpoint, postgres):
    paths = [f"/p{number}.html" for number in range(40)]
    site["/index.html"] = html(*paths)
    for path in paths:
        sections = "".join(
            f"<h2 id=s{n}>Part {n}</h2><p>This is part {n} of {path}, in full.</p>" for n in range(5)
        )
        site[path] = Reply(f"<title>{path}</title><main><h1>About {path}</h1>{sections}</main>")
    [said] = edit_refresh_and_sync(cli, site, endpoint, postgres, random.Random(1), kills_by_round=[1])
    assert "as if built afresh" in said
