"""Answers of the default model that a chatbot must be able to rely on."""

from pathlib import Path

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


BOOKING = {"speaker": "bot", "text": "I have Thursday at 2pm. Shall I book that?"}


def reply_to(chat, before, text, **options):
    return chat.label([*before, {"speaker": "user", "text": text}], **options)[-1].act


def recorded_replies():
    for block in (Path(__file__).parent / "samples/replies.txt").read_text("utf-8").split("\n\n"):
        (_, _, cue), *replies = (line.split("|") for line in block.strip().splitlines())
        yield from ((cue, text, act) for _, act, text in replies)


@pytest.mark.parametrize(("cue", "text", "act"), list(recorded_replies()))
def test_only_a_yes_without_reservation_is_a_yes(chat, cue, text, act):
    given = reply_to(chat, [{"speaker": "bot", "text": cue}], text)
    assert (given == "affirm") == (act == "affirm")


@pytest.mark.parametrize(
    ("act", "replies"),
    [
        ("affirm", "sí|sim|oui|ja|sì|да|好的|はい|نعم|हाँ|haan|iya|evet|네"),
        ("deny", "no|não|non|nein|нет|不要|いいえ|لا|नहीं|nahi|tidak|hayır|아니요"),  # noqa: RUF001
        ("unsure", "quizás|talvez|peut-être|vielleicht|forse|может быть|也许|ربما|शायद|mungkin"),
        ("other", "asdfgh|ᏣᎳᎩ|ᚠᚢᚦᚨ|blorvik zantu|⊕⊗"),
    ],
)
def test_replies_in_other_languages_and_in_none(chat, act, replies):
    given = {text: reply_to(chat, [BOOKING], text) for text in replies.split("|")}
    assert given == dict.fromkeys(given, act)


def test_a_yes_finds_its_offer_after_more_messages(chat):
    asides = ["It takes about an hour.", "Parking is free.", "You can cancel at any time."]
    more = [{"speaker": "bot", "text": text} for text in asides]
    assert reply_to(chat, [BOOKING, *more], "ok") == "affirm"
    assert reply_to(chat, more, "ok") == "acknowledge"
    whole = {"speaker": "bot", "text": " ".join([BOOKING["text"], *asides])}
    assert reply_to(chat, [whole], "ok", split=True) == "affirm"
