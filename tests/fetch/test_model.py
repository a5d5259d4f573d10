import asyncio

import pytest

from crawler import extraction as model
from crawler.errors import UsageError
from crawler.extraction import Extraction, check_schema
from tests.support.model_server import (
    CUT_SHORT,
    DISCONNECT,
    HANG,
    MODEL,
    ModelServer,
    Reply,
    completion,
    failure,
    rate_limited,
)

SCHEMA = {"type": "object", "properties": {"price": {"type": "number"}}, "required": ["price"]}
GOOD = Extraction(value={"price": 3})


@pytest.fixture
def server(monkeypatch):
    with ModelServer(lambda question: '{"price": 3}') as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


async def no_answers():
    return 0


async def extract(**changes):
    usual = {
        "text": "Tea, 3 €",
        "url": "http://a.test/",
        "schema": SCHEMA,
        "prompt": "Prices",
        "model": MODEL,
        "count_answers": no_answers,
    }
    return await model.extract(**usual | changes)


async def test_the_page_is_bounded_data_and_the_schema_is_the_response_format(server):
    assert await extract(text="é" * 500_000) == GOOD
    [question] = server.questions
    rules, page = question["messages"]
    assert rules["role"] == "system" and "Prices" in rules["content"] and "é" not in rules["content"]
    assert page == {"role": "user", "content": "http://a.test/\n\n" + "é" * model.MAX_TEXT_CHARACTERS}
    assert question["response_format"]["json_schema"]["schema"] == SCHEMA


async def test_a_prompt_alone_asks_for_a_json_object(server):
    assert await extract(schema=None) == GOOD
    assert server.questions[0]["response_format"] == {"type": "json_object"}


async def test_a_schema_may_describe_an_array(server):
    server.replies.append(completion("[1]"))
    assert await extract(schema={"type": "array"}) == Extraction(value=[1])


async def test_an_endpoint_without_structured_output_is_asked_plainly(server):
    server.replies.append(failure(400, "Not supported with this model", param="response_format"))
    assert await extract() == GOOD
    assert ["response_format" in question for question in server.questions] == [True, False]


@pytest.mark.parametrize("content", ['```json\n{"price": 3}\n```', 'Here:\n```\n{"price": 3}```\nDone.'])
async def test_fenced_json_is_read(server, content):
    server.replies.append(completion(content))
    assert await extract() == GOOD


async def test_a_fence_inside_a_value_is_kept(server):
    server.replies.append(completion('{"code": "```1```"}'))
    assert (await extract(schema=None)).value == {"code": "```1```"}


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (completion('{"price": "3"}'), "does not match the schema at $.price"),
        (completion(None, refusal="I cannot\x1b help"), "refused: I cannot\\x1b help"),
        (completion("", finish_reason="content_filter"), "refused"),
        (completion('{"price": 3', finish_reason="length"), "cut off"),
        (completion('{"price": NaN}'), "not usable JSON"),
        (completion("[" * 300 + "]" * 300), "not usable JSON"),
        (completion("x" * 5_000_000), "is over"),
        (Reply(200, {"choices": []}), "no chat completion"),
        (Reply(200, b"<html>Sign in"), "no chat completion"),
        (failure(400, "Too long", code="context_length_exceeded"), "400: Too long"),
        (failure(429, "No credit", code="insufficient_quota"), "429: No credit"),
        (rate_limited(3600), "429"),
        (rate_limited("Fri, 01 Jan 2100 00:00:00 GMT"), "429"),
    ],
)
async def test_a_lasting_failure_is_reported_after_one_request(server, reply, words):
    server.replies.append(reply)
    result = await extract()
    assert result.value is None and words in result.error and len(server.questions) == 1


async def test_passing_failures_are_retried_after_the_wait_asked_for(server):
    server.replies += [rate_limited(0.3), failure(503, "Overloaded"), DISCONNECT]
    start = asyncio.get_running_loop().time()
    assert await extract() == GOOD
    assert asyncio.get_running_loop().time() - start >= 0.3


async def test_a_busy_endpoint_is_asked_until_it_has_room(server):
    server.replies += [rate_limited(0.01)] * (model.ATTEMPTS + 2)
    assert await extract() == GOOD


async def test_retries_end(server):
    server.replies += [failure(500, "Oops", headers=[("Retry-After", "0.01")])] * 9
    assert "500: Oops" in (await extract()).error
    assert len(server.questions) == model.ATTEMPTS


async def test_a_local_endpoint_needs_no_key_and_keeps_its_query(server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("OPENAI_BASE_URL", server.env["OPENAI_BASE_URL"] + "/?api-version=1")
    asked = []
    server.reply_to = lambda *request: asked.append(request[:2]) or completion('{"price": 3}')
    assert await extract() == GOOD
    assert asked == [("/v1/chat/completions?api-version=1", "")]


async def test_an_answer_that_breaks_off_is_asked_for_again(server):
    server.replies.append(CUT_SHORT)
    assert await extract() == GOOD


async def test_a_silent_endpoint_times_out(server, monkeypatch):
    monkeypatch.setattr(model, "TIMEOUT_SECONDS", 0.2)
    server.replies.append(HANG)
    assert "did not answer" in (await extract()).error


@pytest.mark.parametrize("key", ["sk-hush", "sk-hush\nmore", "sk-hush-é"])
async def test_the_key_is_never_in_an_error(server, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    assert "hush" not in (await extract()).error


async def test_a_remote_reference_is_never_fetched(server, monkeypatch):
    fetched = []
    monkeypatch.setattr("urllib.request.urlopen", fetched.append)
    schema = {"properties": {"price": {"$ref": server.env["OPENAI_BASE_URL"]}}}
    with pytest.raises(UsageError, match="never fetched"):
        check_schema(schema)
    assert (await extract(schema=schema)).error and not fetched


@pytest.mark.parametrize("schema", [{"type": "nummer"}, {"$schema": 1}, {"$ref": "#/no"}, {"pattern": "("}])
def test_a_bad_schema_is_a_usage_error(schema):
    with pytest.raises(UsageError, match="`extract_schema`"):
        check_schema(schema)


async def test_local_references_are_followed(server):
    schema = {"properties": {"price": {"$ref": "#/$defs/text"}}, "$defs": {"text": {"type": "string"}}}
    check_schema(schema)
    assert "3 is not of type 'string'" in (await extract(schema=schema)).error
