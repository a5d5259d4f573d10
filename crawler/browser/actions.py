"""Carrying out a job's actions on a loaded page. model/actions.py describes them."""

import json
from collections import defaultdict
from typing import Any

from crawler.browser.reader import PageReader
from crawler.browser.rendering import TOO_LARGE, PageFault, png_data_url
from crawler.browser.traffic import Send
from crawler.errors import printable
from crawler.model.actions import KEY_CODES

_TYPED_BY_KEY = {"Enter": "\r", "Space": " "}


class ActionRunner:
    """What the actions give back may be `max_bytes` in all."""

    def __init__(self, send: Send, reader: PageReader, max_bytes: int) -> None:
        self._send, self._reader, self._bytes_left = send, reader, max_bytes
        self.begun = 0
        self.results: dict[str, list[Any]] = defaultdict(list)

    async def run(self, actions: list[dict[str, Any]]) -> None:
        for action in actions:
            self.begun += 1
            self._reader.expect_reaction()
            await self._carry_out(action)
            await self._reader.settle()

    async def _carry_out(self, action: dict[str, Any]) -> None:
        reader, selector = self._reader, action.get("selector")
        if selector:
            await reader.wait_for(selector)
        match action["type"]:
            case "wait":
                await reader.wait(action["milliseconds"] / 1000)
            case "click":
                if not await reader.call("click", selector, action["all"]):
                    raise PageFault(f"{printable(selector)} is hidden or disabled, so it cannot be clicked")
            case "write":
                await self._send("Input.insertText", text=action["text"])
            case "press":
                await self._press(action["key"])
            case "scroll":
                await reader.call("scrollOneScreen", action["direction"], selector)
            case "screenshot":
                self._keep("screenshots", png_data_url(await reader.screenshot(full_page=action["fullPage"])))
            case "scrape":
                url, html = await reader.read()
                self._keep("scrapes", {"url": url, "html": html})
            case "executeJavascript":
                self._keep("javascriptReturns", await self._execute(action["script"]))

    async def _press(self, key: str) -> None:
        text = key if len(key) == 1 else _TYPED_BY_KEY.get(key, "")
        code = KEY_CODES.get(key) or ord(key.upper()[0])
        event = {"key": " " if key == "Space" else key, "windowsVirtualKeyCode": code}
        await self._send("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
        await self._send("Input.dispatchKeyEvent", type="keyUp", **event)

    async def _execute(self, script: str) -> dict[str, Any]:
        """Run a script in the page's own world. It may be an expression, or the body of a function."""
        for expression in (script, f"(async () => {{{script}\n}})()"):
            reply = await self._send(
                "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
            )
            if "exceptionDetails" not in reply:
                # Half a surrogate pair, or a number past 64 bits, could not be stored.
                text = json.dumps(reply["result"].get("value"), ensure_ascii=False).encode(errors="replace")
                value = json.loads(
                    text, parse_int=lambda digits: (int if len(digits) < 19 else float)(digits)
                )
                return {"type": reply["result"]["type"], "value": value}
            problem = reply["result"].get("description") or str(reply["result"].get("value"))
            if not problem.startswith(("SyntaxError: Illegal return", "SyntaxError: await is only valid")):
                break
        raise PageFault(f"the script of an action failed: {printable(problem.splitlines()[0])[:300]}")

    def _keep(self, kind: str, result: Any) -> None:
        self._bytes_left -= len(json.dumps(result))
        if self._bytes_left < 0:
            raise PageFault(TOO_LARGE)
        self.results[kind].append(result)
