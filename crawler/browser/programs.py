"""Finding a Chromium to render with, and saying how to get one."""

import importlib.util
import os
import platform
import shutil
import sys

# The headless shells come first: they spend about half the CPU time of a whole Chromium on a page.
_PROGRAMS = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
_INSTALL_COMMANDS = {
    "macos": "brew install --cask google-chrome",
    "ubuntu": "sudo snap install chromium",
    "debian": "sudo apt install chromium-headless-shell",
    "fedora": "sudo dnf install chromium",
    "arch": "sudo pacman -S chromium",
    "alpine": "sudo apk add chromium",
    "suse": "sudo zypper install chromium",
}


def find_program() -> str | None:
    named = os.environ.get("CRAWLER_CHROMIUM")
    return next(filter(None, map(shutil.which, [named] if named else _PROGRAMS)), None)


def available() -> bool:
    """Whether there is a browser to try. Nothing is started or imported."""
    if os.environ.get("CRAWLER_CDP_URL"):
        return importlib.util.find_spec("websockets") is not None
    return find_program() is not None


def how_to_install() -> str:
    """What the user of this machine has to do to get a browser."""
    if os.environ.get("CRAWLER_CDP_URL"):
        if available():
            return "check that CRAWLER_CDP_URL leads to a running Chromium"
        return "CRAWLER_CDP_URL needs a library, so run: pip install websockets"
    if available():
        return "the one on this machine failed or was not used, so set `render` to browser to see why"
    if os.environ.get("CRAWLER_CHROMIUM"):
        return "set CRAWLER_CHROMIUM to a Chromium that exists, or unset it"
    for system in _system_names():
        if system in _INSTALL_COMMANDS:
            return f"to install Chromium, run: {_INSTALL_COMMANDS[system]}"
    return "install Chromium or Google Chrome"


def _system_names() -> list[str]:
    """This operating system, and then those that it is derived from."""
    if sys.platform == "darwin":
        return ["macos"]
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return []
    return [release["ID"], *release.get("ID_LIKE", "").split()]
