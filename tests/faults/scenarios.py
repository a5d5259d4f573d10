"""The chaos runs, each at a size that the caller chooses. Each returns its `Chaos`."""

from tests.faults import audit
from tests.faults.chaos import Chaos
from tests.faults.rig import QUICK

_UNPACED = ("--min-delay-seconds", 0, "--checkpoint-every", 20)


def plain(rig, web, faults, seed, workers=2):
    chaos = Chaos(rig, web, seed=seed, workers=workers)
    chaos.run(faults, *_UNPACED)
    return chaos


def paced(rig, web, faults, seed, delay=1.0):
    chaos = Chaos(rig, web, seed=seed)
    chaos.run(faults, "--min-delay-seconds", delay)
    assert min(web.site.gaps()) >= 0.9 * delay
    return chaos


def in_parts(rig, web, faults, seed):
    """Compressed, rotated and archived."""
    chaos = Chaos(rig, web, seed=seed, sink_flags=("--compress", "--rotate-bytes", 40 * len(web.page_urls())))
    chaos.run(faults, *_UNPACED, "--format", "html", "--format", "warc")
    assert len(list(rig.out.glob("pages-*"))) > 3
    assert not list(rig.out.glob("*.open-*"))
    audit.assert_duckdb_reads(rig.out, web)
    audit.assert_archived(rig.out, web)
    return chaos


def recrawl(rig, web, faults, seed):
    """Against an earlier edition, into one plain archive."""
    formats = ("--format", "html", "--format", "warc")
    rig.run("crawl", *web.seeds, "-o", "old", "--workers", 1, *QUICK, *formats, env={"CRAWLER_REDIS_URL": ""})
    web.edition, web.served = 2, set()
    chaos = Chaos(rig, web, seed=seed)
    chaos.run(faults, *_UNPACED, *formats, "--since", "old")
    changes = [(change["url"], change["change"]) for change in audit.records(rig.out, "changes")]
    audit.assert_once(changes, web.changes(), "changes")
    audit.assert_archived(rig.out, web)
    assert any(hit.status == 304 for hit in web.site.hits)
    return chaos
