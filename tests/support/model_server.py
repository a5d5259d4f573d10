"""A chat-completions endpoint on loopback that follows OpenAI's published API, errors included.

    with ModelServer() as model:
        model.replies += [rate_limited(1), completion('{"title": "A"}')]
        run_something(env=model.env)

Once `replies` is empty, `answer(question)` gives the content of each completion.
"""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "sk-test-4f9a1c77e02b"
MODEL = "test-model"


class Reply(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


HANG = Reply(0, "hang")
DISCONNECT = Reply(0, "disconnect")
CUT_SHORT = Reply(200, b'{"choices": [')


def completion(content, *, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": MODEL}
    return Reply(200, head | {"choices": [choice], "usage": usage})


def failure(status, message, *, code=None, param=None, headers=()):
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return Reply(status, {"error": {"message": message, "type": kind, "param": param, "code": code}}, headers)


def rate_limited(retry_after):
    headers = (("Retry-After", str(retry_after)),)
    return failure(429, "Rate limit reached for requests", code="rate_limit_exceeded", headers=headers)


def _fault(question):
    """The error that the API gives for a malformed question, if any."""
    if question.get("model") != MODEL:
        return failure(404, f"The model `{question.get('model')}` does not exist", code="model_not_found")
    if not question.get("messages"):
        return failure(400, "Missing required parameter: 'messages'.", param="messages")
    form = question.get("response_format", {"type": "text"})
    if form["type"] == "json_object" and "json" not in json.dumps(question["messages"]).lower():
        return failure(400, "'messages' must contain the word 'json' in some form", param="messages")
    if form["type"] == "json_schema":
        named = form["json_schema"]
        if not re.fullmatch(r"[\w-]{1,64}", named.get("name", "")) or named["schema"].get("type") != "object":
            return failure(400, "Invalid schema for response_format", param="response_format")
    return None


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply_to(self.path, self.headers.get("Authorization", ""), question)
        if reply is HANG:
            self.server.stopping.wait()
        if not reply.status:
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in (
            ("Content-Type", "application/json"),
            ("Content-Length", 999 if reply is CUT_SHORT else len(body)),
            *reply.headers,
        ):
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):  # the client may have read enough
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    def __init__(self, answer=lambda question: "{}"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.replies = []
        self.questions = []
        self.stopping = threading.Event()
        self.env = {"OPENAI_BASE_URL": f"http://127.0.0.1:{self.server_port}/v1", "OPENAI_API_KEY": KEY}

    def reply_to(self, path, authorization, question):
        self.questions.append(question)
        if path != "/v1/chat/completions":
            return failure(404, f"Invalid URL (POST {path})")
        if (key := authorization.removeprefix("Bearer ")) != KEY:
            return failure(401, f"Incorrect API key provided: {key}", code="invalid_api_key")
        return _fault(question) or (
            self.replies.pop(0) if self.replies else completion(self.answer(question))
        )

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()
