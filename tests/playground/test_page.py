"""The playground in a real browser, against a real server."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

from tests.playground.browser import ROOT, chromium
from tests.support.servers import Server, wait_until
from turntag import Tagger

MARKUP = "<img src=x onerror=alert(1)><b>hi</b>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def tab(browser):
    """A blank page that must throw no exception, break no policy and call no other host."""
    faults, urls = [], []
    with browser.new_context() as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        tab.on("request", lambda request: urls.append(request.url))
        yield tab
        assert faults == []
        assert [url for url in urls if not url.startswith(tab.url)] == []


@pytest.fixture
def page(tab, server):
    return visit(tab, server)


def visit(tab, server):
    tab.goto(server.url)
    expect(tab.locator("#draft")).to_be_focused()
    return tab


def send(page, *texts):
    for text in texts:
        page.locator("#draft").fill(text)
        page.keyboard.press("Enter")


def choose_file(page, name, content):
    page.locator("#file").set_input_files({"name": name, "mimeType": "", "buffer": content})


def acts(texts, model="chat"):
    """The acts of texts that the two speakers say in turn."""
    turns = [{"text": text, "speaker": at % 2} for at, text in enumerate(texts)]
    return [label.act for label in Tagger.load(model).label(turns)]


def stored_path(page):
    """Clear the page, and return the path of the conversation that it then starts."""
    with page.expect_websocket() as socket:
        page.get_by_role("button", name="Clear").click()
    return re.search(r"/conversations/[^/]+", socket.value.url)[0]


def test_the_act_follows_the_typing_and_only_sending_stores(page, server):
    path = stored_path(page)
    for text in ["Thank you so much!", "Where is my parcel?"]:
        page.locator("#draft").clear()
        page.keyboard.type(text)
        expect(page.locator("#label-text")).to_have_text(text)
        expect(page.locator("#draft-act")).to_have_text(acts([text])[0])
    assert server.http.get(path).status_code == 404
    page.keyboard.press("Enter")
    expect(page.locator("#turns .act")).to_have_text(acts([text]))
    assert server.http.get(path).json()["next_index"] == 1
    page.get_by_role("button", name="Clear").click()
    wait_until(lambda: server.http.get(path).status_code == 404)


def test_a_turn_shows_its_meaning_alternatives_and_history_by_keyboard(page, server):
    texts = ["Hello", "Shall I book it?", "ok"]
    send(page, *texts)
    expect(page.locator("#turns .act")).to_have_text(acts(texts))
    expect(page.locator("#history li")).to_have_text(["user Hello", "agent Shall I book it?"])
    for key in ["Shift+Tab", "ArrowLeft"]:
        page.keyboard.press(key)
    expect(page.get_by_role("radio", name="user")).to_be_checked()
    for key in ["Shift+Tab", "Shift+Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#history li")).to_have_text(["user Hello"])
    expect(page.locator("#ranking li")).to_have_count(5)
    meanings = {
        a["name"]: a["description"] for a in server.http.get("/models/chat").json()["labels"]
    }
    expect(page.locator("#label-meaning")).to_have_text(meanings[acts(texts)[1]])
    expect(page.locator("#glossary dt")).to_have_text(list(meanings))


def test_another_model_labels_the_example_anew(page):
    page.get_by_label("Load an example").select_option("Support chat")
    texts = page.locator("#turns bdi").all_inner_texts()
    assert len(texts) > 3
    expect(page.locator("#turns .act")).to_have_text(acts(texts))
    page.locator("#model").select_option("mrda")
    expect(page.locator("#turns .act")).to_have_text(acts(texts, "mrda"))
    expect(page.locator("#glossary dt")).to_have_count(5)


@pytest.mark.parametrize(("length", "cause"), [(20_001, "20,000"), (300_000, "too long")])
def test_a_refused_text_returns_to_the_composer(page, length, cause):
    send(page, "x" * length)
    expect(page.locator("#problem")).to_contain_text(cause)
    expect(page.locator("#turns li")).to_have_count(0)
    expect(page.locator("#draft")).to_have_value("x" * length)
    send(page, "Hello")
    expect(page.locator("#turns .act")).to_have_count(1)
    expect(page.locator("#problem")).to_be_hidden()


def test_the_conversation_outlives_its_expiry(page, server):
    path = stored_path(page)
    send(page, "Shall I book it?")
    expect(page.locator("#turns .act")).to_have_count(1)
    server.http.delete(path)
    page.locator("#draft").fill("ok")
    expect(page.locator("#history li")).to_have_text(["user Shall I book it?"])


def test_the_conversation_outlives_a_restart_of_the_server(tab):
    with Server("--model", "chat") as server:
        page = visit(tab, server)
        send(page, "Hello")
        expect(page.locator("#turns .act")).to_have_count(1)
        server.kill()
        send(page, "Shall I book it?")
        expect(page.locator("#problem")).to_contain_text("did not answer")
        server.start()
        send(page, "ok")
        expect(page.locator("#turns .act")).to_have_text(acts(["Hello", "Shall I book it?", "ok"]))


def test_a_dropped_transcript_is_labelled_charted_and_downloaded(page):
    sample = ROOT / "examples" / "support.csv"
    files = page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "support.csv"));
            return transfer;
        }""",
        sample.read_text(),
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": files})
    saved = {}
    for kind in ["CSV", "JSON Lines"]:
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download {kind}").click()
        saved[download.value.suggested_filename] = download.value.path().read_text().splitlines()
    rows = list(map(json.loads, saved["support.labelled.jsonl"]))
    ids = [row["conversation_id"] for row in rows]
    by_conversation = sorted(rows, key=lambda row: ids.index(row["conversation_id"]))
    expected = [row["act"] for row in rows]
    assert [row["act"] for row in csv.DictReader(saved["support.labelled.csv"])] == expected
    expect(page.locator("#rows .act")).to_have_text([row["act"] for row in by_conversation])
    charted = page.locator("#chart figcaption").all_inner_texts()
    assert set(charted) == {row["speaker"] for row in rows}
    assert sum(map(int, page.locator("#chart .bar :last-child").all_inner_texts())) == len(rows)


def test_what_an_error_asks_for_can_be_given_on_the_page(page):
    choose_file(page, "odd.csv", "who;said\nZoë;Très bien\n".encode("cp1252"))
    expect(page.locator("#transcript-problem")).to_contain_text("`encoding`")
    page.get_by_text("Reading options").click()
    page.get_by_label("encoding").select_option("cp1252")
    expect(page.locator("#transcript-problem")).to_contain_text("`text_column`")
    page.get_by_label("text_column").fill("said")
    page.keyboard.press("Enter")
    expect(page.locator("#rows li > *")).to_contain_text(["Zoë", "Très bien"])


def test_users_text_stays_text_and_fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    text = MARKUP + "w" * 300
    send(page, text, text)
    choose_file(page, f"{MARKUP}.json", json.dumps([{"speaker": text, "text": text}]).encode())
    for place in ["#turns li:first-child", "#label-text", "#history", "#rows", "#chart"]:
        expect(page.locator(place)).to_contain_text(text)
    expect(page.locator("#transcript-status")).to_contain_text(MARKUP)
    expect(page.locator("img, b")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_key_is_asked_for_and_opens_every_part(tab, keyed_server):
    tab.goto(keyed_server.url)
    expect(tab.get_by_label("API key")).to_be_focused()
    tab.keyboard.type("wrong\n")
    expect(tab.locator("#problem")).to_contain_text("not valid")
    tab.get_by_label("API key").fill(keyed_server.key)
    tab.keyboard.press("Enter")
    expect(tab.locator("#draft")).to_be_focused()
    send(tab, "Hello")
    choose_file(tab, "talk.txt", b"Ann: Hello\nBob: Hi\n")
    expect(tab.locator("#turns .act")).to_have_count(1)
    expect(tab.locator("#rows .act")).to_have_count(2)
