"""How values are written to Redis."""

import re

from crawler.frontier import keys, rows
from crawler.frontier.requirements import SMALLEST_ACL
from crawler.frontier.scripts import headers
from crawler.frontier.scripts.generated import row_module
from tests.support.driver import page


async def test_a_row_with_an_added_field_still_reads_what_is_stored(frontier):
    row = rows.Row(rows.ENTRY.fields, added={"visits": rows.INTEGER})
    script = f"""local row = (function() {row_module("entry", row)} end)()
        local entry = row.parse(ARGV[1])
        entry.visits = entry.visits + ARGV[2]
        return row.format(entry)"""
    stored = b'3 0  {"a": 1}'
    changed = await frontier.redis.eval(script, 0, stored, 2)
    assert (row.parse(changed).visits, row.parse(changed).notes) == (2, '{"a": 1}')
    assert await frontier.redis.eval(script, 0, changed, -2) == stored


async def test_a_round_number_is_stored_in_full(frontier):
    await frontier.redis.hset(keys.account("k1"), "credits", 100_000_001)
    await frontier.start("http://a.test/", account="k1")
    await frontier.commit(page(*await frontier.claim()))
    assert await frontier.redis.hget(keys.account("k1"), "credits") == b"100000000"


def test_the_smallest_acl_allows_every_command_that_a_script_needs():
    source = "\n".join(headers.sources().values())
    commands = set(re.findall(r"(?:call|_all)\(\s*'([A-Z]+)'", source)) - {"PUBLISH"}  # which is optional
    assert "ZADD" in commands
    assert {f"+{command.lower()}" for command in commands} <= set(SMALLEST_ACL)
