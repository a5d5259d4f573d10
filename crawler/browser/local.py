"""Starting a Chromium on this machine, and talking to it over a pipe.

Chromium exits when the pipe closes, so it never outlives its worker, however that ends.
"""

import asyncio
import contextlib
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from subprocess import PIPE

from crawler.browser.devtools import DevTools
from crawler.errors import CrawlerError, printable

_LONGEST_MESSAGE = 2**30
_EXIT_SECONDS = 3
_FEATURES_OFF = (
    # With these, each page of a tab would get a new frame or process, which is most of a page's cost.
    "BackForwardCache",
    "RenderDocument",
    "ProactivelySwapBrowsingInstance",
    "SpareRendererForSitePerProcess",
    # These hand work to other threads. That shows a page sooner, and costs more CPU time.
    "BackgroundResourceFetch",
    "ScriptStreaming",
    "ThreadedBodyLoader",
    "ThreadedPreloadScanner",
    # Services that a crawler has no use for.
    "HttpsUpgrades",
    "MediaRouter",
    "NavigationPredictor",
    "NavigationPredictorNewViewportFeatures",
    "OptimizationHints",
    "PaintHolding",
    "PreloadingEagerViewportHeuristics",
    "PreloadingModerateViewportHeuristics",
    "SoftNavigationDetection",
    "Translate",
)
_FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    # It reaches nothing by itself.
    "--host-resolver-rules=MAP * ~NOTFOUND",  # this covers IP addresses too
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Every tab runs as if it were in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    # It needs nothing of the machine.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-breakpad",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--no-first-run",
    "--no-startup-window",
    "--password-store=basic",
    "--use-mock-keychain",
    "--mute-audio",
    "--hide-scrollbars",
    # A page lives for a moment, and optimised code does not outlive it: only very hot code is worth that.
    "--js-flags=--no-maglev --invocation-count-for-turbofan=100000",
    # The network service only passes on what the worker fetched, which is not worth a process.
    "--enable-features=NetworkServiceInProcess2",
    f"--disable-features={','.join(_FEATURES_OFF)}",
)
# Chromium reads commands from descriptor 3 and answers on 4. $0 is its profile, which the shell removes
# even if the worker has been killed. Only the start of its log is kept. The shell first waits for a line.
_SHELL = """read -r go
exec 3<&0 4>&1 </dev/null >/dev/null
"$@" 2>&1 | { exec 3<&- 4>&-; head -c 4000 >"$0/log"; cat; }
cat "$0/log" >&2; rm -rf "$0"
"""


class _DevToolsPipe:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._commands, self._answers = process.stdin, process.stdout

    async def send(self, message: str) -> None:
        if self._commands.is_closing():
            raise EOFError
        self._commands.write(message.encode() + b"\0")

    async def receive(self) -> str:
        return (await self._answers.readuntil(b"\0"))[:-1].decode(errors="replace")


@contextlib.asynccontextmanager
async def local_chromium(program: str) -> AsyncIterator[DevTools]:
    profile = Path(tempfile.mkdtemp(prefix="tiptoe-chromium-"))
    command = [program, *_FLAGS, f"--user-data-dir={profile}"]
    if os.geteuid() == 0:
        command.append("--no-sandbox")  # Chromium refuses to sandbox root
    process = await asyncio.create_subprocess_exec(
        *("/bin/sh", "-c", _SHELL, str(profile), *command),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        limit=_LONGEST_MESSAGE,
        start_new_session=True,  # on Ctrl+C the worker lets renders finish, and then stops it
    )
    _schedule_as_batch(process.pid)
    assert process.stdin
    process.stdin.write(b"\n")
    devtools = DevTools(_DevToolsPipe(process))
    try:
        try:
            await devtools.send("Browser.getVersion")
        except CrawlerError:
            assert process.stderr
            raise CrawlerError(_why_not_started(await process.stderr.read())) from None
        yield devtools
    finally:
        await _stop(process)
        await devtools.aclose()
        shutil.rmtree(profile, ignore_errors=True)


def _schedule_as_batch(pid: int) -> None:
    """Have Linux let the threads of a process and its children finish a step before another takes over.

    Chromium's threads wake each other hundreds of times for a page. Their share of the CPU stays the same.
    """
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0))


async def _stop(process: asyncio.subprocess.Process) -> None:
    assert process.stdin
    process.stdin.close()
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):  # nothing that it holds is worth an orderly exit
            os.killpg(process.pid, signal.SIGKILL)
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), _EXIT_SECONDS)


def _why_not_started(log: bytes) -> str:
    text = log.decode(errors="replace").strip()
    if "sandbox" in text.lower() and os.geteuid() != 0:
        return "Chromium could not start its sandbox: allow user namespaces, or set CRAWLER_CDP_URL"
    return f"Chromium did not start: {printable(text[-300:]) or 'it gave no reason'}"
