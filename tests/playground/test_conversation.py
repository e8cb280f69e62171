"""The conversation panel in a real browser, against a real server."""

import re

import pytest
from playwright.sync_api import expect

from tests.playground.browser import acts, choose_files, send, visit
from tests.support.servers import Server, wait_until

TEXTS = ["Hello", "Shall I book it?", "ok"]


def type_and_find_path(page, text):
    """Type a draft, and return the path of the conversation that the page labels it in."""
    with page.expect_request("**/utterances*") as request:
        page.keyboard.type(text)
    return re.search(r"/conversations/[^/]+", request.value.url)[0]


def expect_chat(page, texts, draft=""):
    expect(page.locator("#turns .said")).to_have_text(texts)
    expect(page.locator("#turns .act")).to_have_text(acts(texts))
    expect(page.locator("#draft")).to_have_value(draft)


def test_the_act_follows_the_typing_and_only_sending_stores(page, server):
    for text in ["Thank you so much!", "Where is my parcel?"]:
        page.locator("#draft").clear()
        path = type_and_find_path(page, text)
        expect(page.locator("#label-text")).to_have_text(text)
        expect(page.locator("#draft-act")).to_have_text(acts([text])[0])
    assert server.http.get(path).status_code == 404
    page.keyboard.press("Enter")
    expect_chat(page, [text])
    assert server.http.get(path).json()["next_index"] == 1
    page.get_by_role("button", name="Clear").click()
    wait_until(lambda: server.http.get(path).status_code == 404)


def test_a_turn_shows_its_meaning_alternatives_and_history_by_keyboard(page, server):
    send(page, *TEXTS)
    expect_chat(page, TEXTS)
    expect(page.locator("#history li > *")).to_have_text(["user", TEXTS[0], "agent", TEXTS[1]])
    for key in ["Shift+Tab", "ArrowLeft"]:
        page.keyboard.press(key)
    expect(page.get_by_role("radio", name="user")).to_be_checked()
    for key in [*["Shift+Tab"] * 4, "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#history .said")).to_have_text(TEXTS[:1])
    expect(page.locator("#ranking li")).to_have_count(5)
    meanings = {
        a["name"]: a["description"] for a in server.http.get("/models/chat").json()["labels"]
    }
    expect(page.locator("#label-meaning")).to_have_text(meanings[acts(TEXTS)[1]])
    expect(page.locator("#glossary dt")).to_have_text(list(meanings))


def test_another_model_labels_anew_and_keeps_the_chosen_message(page):
    page.get_by_label("Load an example").select_option("Support chat")
    texts = page.locator("#turns .said").all_inner_texts()
    assert len(texts) > 3
    expect_chat(page, texts)
    page.get_by_role("button", name=texts[1]).click()
    page.locator("#model").select_option("mrda")
    expect(page.locator("#turns .act")).to_have_text(acts(texts, "mrda"))
    expect(page.locator("#label-text")).to_have_text(texts[1])
    expect(page.locator("#label-act")).to_have_text(acts(texts, "mrda")[1])
    expect(page.locator("#glossary dt")).to_have_count(5)


def test_typed_work_outlives_examples_clearing_a_reload_and_a_visit_to_the_reference(page):
    send(page, *TEXTS)
    page.keyboard.type("and a draft")
    page.get_by_label("Load an example").focus()
    for _ in range(2):
        page.keyboard.press("ArrowDown")
    page.reload()
    page.get_by_role("button", name="Undo", exact=True).click()
    expect_chat(page, TEXTS, "and a draft")
    page.get_by_role("link", name="API reference").click()
    page.go_back()
    expect_chat(page, TEXTS, "and a draft")
    expect(page.get_by_role("radio", name="agent")).to_be_checked()
    page.get_by_role("button", name="Clear").click()
    send(page, "Something else")
    for texts, draft in [(TEXTS, "and a draft"), (["Something else"], "")]:
        page.get_by_role("button", name="Undo", exact=True).click()
        expect_chat(page, texts, draft)


def test_a_browser_with_no_room_says_so_and_works(page):
    page.evaluate(
        """() => {
            for (let size = 2 ** 22; size >= 1; size /= 2) {
                try { sessionStorage.setItem(size, "x".repeat(size)); } catch {}
            }
        }"""
    )
    send(page, "Hello " * 50)
    expect(page.locator("#notice")).to_contain_text("no room")
    expect(page.locator("#turns .act")).to_have_count(1)


def test_an_input_method_and_right_to_left_text(page):
    devtools = page.context.new_cdp_session(page)
    devtools.send(
        "Input.imeSetComposition", {"text": "はい", "selectionStart": 2, "selectionEnd": 2}
    )
    expect(page.locator("#label-text")).to_have_text("はい")
    page.keyboard.press("Enter")
    devtools.send("Input.insertText", {"text": "はい。"})
    expect_chat(page, [], "はい。")
    page.keyboard.press("Enter")
    page.get_by_role("radio", name="user").click()
    page.keyboard.insert_text("لا، شكرًا!")
    expect(page.locator("#draft")).to_have_css("direction", "rtl")
    page.keyboard.press("Enter")
    expect(page.locator("#turns .user .said")).to_have_text(["はい。", "لا، شكرًا!"])
    expect(page.locator("#turns .said").last).to_have_css("direction", "rtl")


def test_a_phone_shows_the_whole_details_of_a_tapped_message(page):
    page.set_viewport_size({"width": 390, "height": 664})
    page.locator("#model").select_option("swda")
    offer = "I have found a table for four by the window at eight tonight. Shall I book it?"
    send(page, offer, "ok")
    expect(page.locator("#turns .act")).to_have_count(2)
    page.get_by_role("button", name="ok", exact=True).click()
    for part in ["#label-act", "#ranking", "#history .said"]:
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    cut = "nodes => nodes.filter(node => node.scrollWidth > node.clientWidth).length"
    assert page.locator("#history .said, #ranking span").evaluate_all(cut) == 0
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#ranking")).not_to_be_in_viewport()


@pytest.mark.parametrize(("length", "cause"), [(20_001, "20,000"), (300_000, "too long")])
def test_a_refused_text_stays_and_can_be_edited(page, length, cause):
    page.locator("#draft").fill("x" * length)
    expect(page.locator("#draft-problem")).to_contain_text(cause)
    page.keyboard.press("Enter")
    send(page, "Hello")
    expect(page.locator("#turns .refusal")).to_contain_text(cause)
    expect(page.locator("#history-title")).to_contain_text("0 utterances")
    expect(page.locator("#draft-problem")).to_be_hidden()
    page.get_by_role("button", name="Edit").click()
    expect_chat(page, ["Hello"], "x" * length)


def test_the_conversation_outlives_its_expiry(page, server):
    path = type_and_find_path(page, "Shall I book it?\n")
    expect(page.locator("#turns .act")).to_have_count(1)
    server.http.delete(path)
    page.locator("#draft").fill("ok")
    expect(page.locator("#history .said")).to_have_text(["Shall I book it?"])


def test_the_page_waits_for_a_server_that_hangs_or_is_down(tab):
    with Server("--model", "chat") as server:
        page = visit(tab, server)
        send(page, TEXTS[0])
        page.locator("#draft").fill("Thanks")
        expect(page.locator("#draft-act .act")).to_be_visible()
        with server.frozen():
            page.locator("#draft").fill("Where is it?")
            expect(page.locator("#draft-act")).to_have_text("…")
            expect(page.locator("#problem")).to_contain_text("did not answer")
        expect(page.locator("#label-text")).to_have_text("Where is it?")
        expect(page.locator("#problem")).to_be_hidden()

        server.kill()
        waiting = [*TEXTS[1:] * 6]
        send(page, "x" * 20_001, *waiting)
        expect(page.locator("#turns .act")).to_have_text(acts(TEXTS[:1]))
        expect(page.get_by_text("waiting…").last).to_be_in_viewport()
        choose_files(page, {"talk.txt": b"Ann: Hello\nBob: Hi\n"})
        expect(page.locator("#transcript-problem")).to_contain_text("did not answer")
        expect(page.locator("#problem")).to_be_in_viewport()
        server.start()
        expect(page.locator("#turns .act")).to_have_count(1 + len(waiting))
        expect(page.locator("#turns .refusal")).to_contain_text("20,000")
        expect(page.locator("#rows .act")).to_have_count(2)
        expect(page.locator(".problem:visible")).to_have_count(0)


def test_a_restart_with_another_key_and_without_the_model(tab):
    with Server(api_keys="ann:first?>~/+") as first:
        tab.goto(first.url)
        expect(tab.get_by_label("API key")).to_be_focused()
        tab.keyboard.type("wrong\n")
        expect(tab.locator("#problem")).to_contain_text("not valid")
        tab.keyboard.type("first?>~/+\n")
        expect(tab.locator("#draft")).to_be_focused()
        tab.locator("#model").select_option("mrda")
        send(tab, TEXTS[0])
        choose_files(tab, {"talk.txt": b"Ann: Hello\nBob: Hi\n"})
        expect(tab.locator("#rows .act")).to_have_count(2)
        expect(tab.locator("#turns .act")).to_have_count(1)
    with Server("--model", "chat", port=first.port, api_keys="ann:second"):
        tab.locator("#draft").fill(TEXTS[1])
        expect(tab.get_by_label("API key")).to_be_visible()
        expect(tab.locator("#draft")).to_be_focused()
        tab.keyboard.press("Enter")
        expect(tab.get_by_label("API key")).to_be_focused()
        tab.keyboard.type("second\n")
        expect(tab.locator("#notice")).to_contain_text("no longer has mrda")
        expect_chat(tab, TEXTS[:2])
        expect(tab.locator("#rows .act")).to_have_text(acts(["Hello", "Hi"]))
        expect(tab.locator("#problem")).to_be_hidden()


def test_a_failed_first_load_is_tried_again(tab, server):
    tab.route("**/models", lambda route: route.abort())
    tab.goto(server.url)
    expect(tab.get_by_role("button", name="Try now")).to_be_visible()
    send(tab, *TEXTS)
    tab.unroute("**/models")
    expect_chat(tab, TEXTS)
    expect(tab.locator("#problem")).to_be_hidden()
