"""Headless Chromium for the tests.

`python -m tests.playground.browser` retakes docs/playground.png.
"""

import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.servers import PATIENCE_S, Server

ROOT = Path(__file__).parents[2]
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=PATIENCE_S * 1000 / 3)


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "These tests need chromium. On Debian: apt-get install chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE)
        yield browser
        browser.close()


def take_screenshot():
    with Server() as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1152, "height": 642}, device_scale_factor=1.5)
        page.goto(server.url)
        expect(page.locator("#draft")).to_be_focused()
        page.get_by_label("Load an example").select_option("Support chat")
        page.locator("#draft").fill("ok")
        expect(page.locator("#draft-act")).not_to_be_empty()
        page.screenshot(path=ROOT / "docs" / "playground.png")


if __name__ == "__main__":
    take_screenshot()
