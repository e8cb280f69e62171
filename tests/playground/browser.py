"""Headless Chromium for the tests, and what a user does in it.

`python -m tests.playground.browser` retakes docs/playground.png.
"""

import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.servers import PATIENCE_S, Server
from turntag import Tagger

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


def visit(tab, server):
    tab.goto(server.url)
    expect(tab.locator("#model")).to_be_enabled()
    return tab


def send(page, *texts):
    for text in texts:
        page.locator("#draft").fill(text)
        page.keyboard.press("Enter")


def choose_files(page, contents):
    files = [{"name": name, "mimeType": "", "buffer": data} for name, data in contents.items()]
    page.locator("#file").set_input_files(files)


def download(page, button, folder):
    """Press the button, and return the path of the file that it saves."""
    with page.expect_download() as started:
        page.get_by_role("button", name=button, exact=True).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def acts(texts, model="chat"):
    """The acts of texts that the two speakers say in turn."""
    turns = [{"text": text, "speaker": at % 2} for at, text in enumerate(texts)]
    return [label.act for label in Tagger.load(model).label(turns)]


def take_screenshot():
    with Server() as server, chromium() as browser:
        tab = browser.new_page(viewport={"width": 1152, "height": 642}, device_scale_factor=1.5)
        page = visit(tab, server)
        page.get_by_label("Load an example").select_option("Support chat")
        page.locator("#draft").fill("ok")
        expect(page.locator("#draft-act .act")).to_be_visible()
        page.screenshot(path=ROOT / "docs" / "playground.png")
        print("The acts shown:", *page.locator("#conversation .act").all_inner_texts())


if __name__ == "__main__":
    take_screenshot()
