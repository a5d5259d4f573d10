"""What an option's tags decide, and how stored options survive options being added."""

from typing import Annotated

import orjson
import pytest

from crawler.errors import ReleaseTooOld
from crawler.model.formats import FORMATS
from crawler.model.options import Options, whole
from crawler.model.options.tags import Added, Api

VERSION_1 = {
    "max_pages", "max_pages_per_domain", "max_depth", "scope", "include_paths", "exclude_paths", "query",
    "follow_binary", "sitemaps", "strategy", "topic", "min_relevance", "formats", "include_tags",
    "exclude_tags", "no_store", "extract_schema", "extract_prompt", "extract_model", "render",
    "render_wait_seconds", "max_concurrent_requests", "max_concurrent_per_domain", "min_delay_seconds",
    "max_crawl_delay_seconds", "jitter", "timeout_seconds", "max_retries", "backoff_base_seconds",
    "backoff_max_seconds", "max_body_bytes", "user_agents", "contact", "headers", "cookies", "proxy",
    "ignore_robots", "allow_private_addresses", "checkpoint_every",
}  # fmt: skip


def test_every_later_option_says_what_earlier_crawls_get():
    assert Options.model_fields.keys() - Options.tags_of(Added).keys() == VERSION_1
    assert Options.from_stored({}).stored().keys() == VERSION_1


def test_an_added_option_is_stored_only_when_it_is_used():
    options = Options(exclude_urls=["a"], headers={"A": "b"})
    assert options.stored()["exclude_urls"] == ["a"] and "include_urls" not in options.stored()
    assert Options.from_stored(orjson.dumps(options.stored())).model_dump() == options.model_dump()


def test_an_earlier_crawl_keeps_its_rules_when_a_default_changes(monkeypatch):
    class Later(Options):
        merge: Annotated[bool, Added(before=False)] = True

    earlier = Options().stored()
    monkeypatch.setattr(whole, "Options", Later)
    assert Later.from_stored(earlier).merge is False
    assert Later.from_stored(earlier).stored() == earlier
    assert Later.from_stored(Later().stored()).merge is True
    assert "merge" not in Later.tags_of(Api)


@pytest.mark.parametrize(
    ("stored", "named"),
    [
        ({"telepathy": True}, "the option 'telepathy'"),
        ({"formats": ["html", "hologram"]}, "the value 'hologram' for `formats`"),
        ({"proxy": "quic://user:secret@host"}, "a new kind of value for `proxy`"),
    ],
)
def test_what_a_later_release_stored_is_named(stored, named):
    with pytest.raises(ReleaseTooOld, match=named) as caught:
        Options.from_stored(stored)
    assert "secret" not in str(caught.value)


def test_formats_name_real_options():
    for each in FORMATS.values():
        assert {*each.options, each.turned_on_by} - {None} <= Options.model_fields.keys()


def test_no_group_hides_a_validator_or_an_option_of_another():
    names = [
        name
        for group in Options.__bases__
        for name in (*group.model_fields, *vars(group))
        if name in group.model_fields or name.startswith("_check")
    ]
    assert len(names) == len(set(names))
