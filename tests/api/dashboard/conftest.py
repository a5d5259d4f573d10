"""The dashboard in a real Chromium, which can reach only 127.0.0.1."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.api.dashboard.user import User


@pytest.fixture(scope="module")
def chromium():
    """It lasts one module, since no async test can run while Playwright's loop does."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=program, args=[only_loopback])
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def context(chromium):
    return chromium.new_context()


@pytest.fixture
def page(context):
    """A tab whose scripts must neither fail nor break the content security policy."""
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    yield page
    page.close()
    assert errors == []


@pytest.fixture
def user(page, api):
    return User(page, api)
