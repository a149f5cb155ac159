"""A headless Chromium, whose pages may neither throw nor reach the network."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
LOCAL = ("file:", "data:", "about:")
PATIENCE = 60_000  # milliseconds

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "chromium is not in PATH"
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1400, "height": 900}, offline=True)
    context.set_default_timeout(PATIENCE)
    page = context.new_page()
    faults = []

    def note_request(request):
        if not request.url.startswith(LOCAL):
            faults.append(f"asked for {request.url}")

    def note_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    page.on("pageerror", lambda error: faults.append(error.stack or error.message))
    page.on("request", note_request)
    page.on("console", note_message)
    yield page
    context.close()
    assert not faults


@pytest.fixture
def show(page, tmp_path):
    def open_page(profile):
        profile.save(tmp_path / "page.html")
        page.emulate_media(reduced_motion="reduce")
        page.goto((tmp_path / "page.html").as_uri())
        return (tmp_path / "page.html").read_text()

    return open_page
