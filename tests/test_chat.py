"""Answers of the default model that a chatbot must be able to rely on."""

import pytest

from turntag import Tagger


@pytest.fixture(scope="module")
def chat():
    return Tagger.load("chat")


@pytest.mark.parametrize(
    ("act", "replies"),
    [
        ("affirm", ["yes", "ok", "sure", "y", "👍", "👍🏽", "✅"]),
        ("deny", ["no", "nah", "no thanks", "n", "👎", "👎🏽", "❌", "🙅"]),
        ("not_understood", ["pardon?", "??", "❓"]),
    ],
)
@pytest.mark.parametrize("question", ["Shall I book it?", "did that fix the problem"])
def test_short_replies_to_a_question(chat, question, act, replies):
    asked = {"speaker": "bot", "text": question}
    talks = [[asked, {"speaker": "user", "text": reply}] for reply in replies]
    assert [labels[-1].act for labels in chat.label_many(talks)] == [act] * len(replies)


@pytest.mark.parametrize("before", [[], ["Your parcel arrives on Monday."]])
def test_a_thumbs_down_is_never_agreement(chat, before):
    assert chat.label([*before, "👎"])[-1].act == "deny"


@pytest.mark.parametrize(
    ("text", "act"),
    [
        ("Can you cancel my order?", "request"),
        ("can you change my address", "request"),
        ("Would you close my account?", "request"),
        ("Can you hear me?", "yes_no_question"),
        ("Can I pay by card?", "yes_no_question"),
    ],
)
def test_a_first_message_that_asks_for_something_is_a_request(chat, text, act):
    assert chat.label([text])[0].act == act
