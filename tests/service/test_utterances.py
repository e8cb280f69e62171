"""The conversation routes, with each store."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.service.checks import assert_error, assert_same, dialog, next_index
from tests.support.bundles import ACTS

SENTENCES = ["Hello 👋!", "Can you book a table?", "Thanks.", "Sorry.", "What is it?", "Bye."]


def test_a_reply_has_the_documented_fields(api, conversation_id):
    reply = api.say(conversation_id, "hello", speaker="a")
    act, confidence, alternatives = map(reply.pop, ["act", "confidence", "alternatives"])
    assert reply == {
        "conversation_id": conversation_id,
        "index": 0,
        "context": 0,
        "model": "main",
        "model_version": api.http.get("/models/main").json()["version"],
        "utterance_id": None,
        "replayed": False,
    }
    assert act in ACTS
    assert confidence >= alternatives[0]["probability"] >= alternatives[1]["probability"]


@pytest.mark.parametrize(("top_k", "alternatives"), [(1, 0), (2.0, 1), (5, 4), (99, 4)])
def test_top_k(memory_api, conversation_id, top_k, alternatives):
    assert len(memory_api.say(conversation_id, "ok", top_k=top_k)["alternatives"]) == alternatives


def test_a_speaker_is_the_same_as_number_and_name(memory_api, tagger, conversation_id):
    replies = [memory_api.say(conversation_id, "ok", speaker=one) for one in (1, "1", 1.0)]
    assert_same(replies, tagger.label([{"text": "ok", "speaker": "x"}] * 3, top_k=3))
    assert replies[-1]["confidence"] != tagger.label(["ok"] * 3)[-1].confidence


def test_get_and_delete(api, conversation_id):
    path = f"/conversations/{conversation_id}"
    assert_error(api.http.get(path), 404, "unknown_conversation")
    for model in ("main", "main", "other"):
        api.say(conversation_id, "ok", model=model)
    state = api.http.get(path).json()
    assert state["next_index"] == 2
    assert 86_000 < state["expires_in_s"] <= 86_400

    assert api.http.delete(path, params={"model": "other"}).status_code == 204
    assert [next_index(api, conversation_id, model=name) for name in ("main", "other")] == [2, 0]
    api.say(conversation_id, "ok", model="other")
    assert api.http.delete(path).status_code == 204
    assert [next_index(api, conversation_id, model=name) for name in ("main", "other")] == [0, 0]
    assert api.http.delete(path).status_code == 204


@pytest.mark.parametrize("query", ["modle=other", "model=other&modle"])
def test_an_unknown_parameter_is_refused_and_changes_nothing(memory_api, conversation_id, query):
    http, path = memory_api.http, f"/conversations/{conversation_id}"
    memory_api.say(conversation_id, "ok")
    for response in [
        http.post(f"{path}/utterances?{query}", json={"text": "ok"}),
        http.get(f"{path}?{query}"),
        http.delete(f"{path}?{query}"),
        http.post(f"/batch?{query}", json={"conversations": []}),
        http.post(f"/transcripts?{query}", content="Ann: ok"),
    ]:
        assert_error(response, 422, "invalid_input")
        assert "no query parameter `modle`" in response.json()["detail"]
    assert next_index(memory_api, conversation_id) == 1


@pytest.mark.parametrize(("top_k", "cause"), [(0, ">= 1 at"), (1.5, "with no fraction at")])
def test_a_bad_top_k_is_explained_in_whole_numbers(memory_api, conversation_id, top_k, cause):
    assert cause in memory_api.post(conversation_id, "ok", top_k=top_k).json()["detail"]


def test_any_characters_make_an_id_of_its_own(api):
    ids = [
        "x/y",
        "x%2Fy",
        "x/utterances",
        "x/stream",
        "{x}",
        "x y",
        "x+y",
        "x?#",
        "x\n\0",
        "😀" * 256,
    ]
    for name in ids:
        api.http.delete(f"/conversations/{quote(name, safe='')}")  # Servers share their Redis.
    for name in ids:
        reply = api.say(name, "ok")
        assert (reply["conversation_id"], reply["index"]) == (name, 0)
    assert [next_index(api, quote(name, safe="")) for name in ids] == [1] * len(ids)


def test_without_commit_nothing_is_created_or_changed(api, conversation_id):
    api.say(conversation_id, "hello", commit=False)
    assert next_index(api, conversation_id) == 0
    api.say(conversation_id, "hello", utterance_id="first")
    preview = api.say(conversation_id, "ok", commit=False, utterance_id="first")
    assert not preview["replayed"]
    assert_same([preview], [api.say(conversation_id, "ok")])


def test_expected_index(api, conversation_id):
    early = api.post(conversation_id, "ok", expected_index=1)
    assert_error(early, 409, "index_mismatch")
    assert early.json()["next_index"] == 0
    assert api.say(conversation_id, "ok", expected_index=0.0)["index"] == 0
    assert api.post(conversation_id, "ok", expected_index=0).json()["next_index"] == 1
    assert next_index(api, conversation_id) == 1


def test_of_racing_writers_with_one_expected_index_one_wins(api, conversation_id):
    with ThreadPoolExecutor(8) as pool:
        responses = pool.map(lambda _: api.post(conversation_id, "ok", expected_index=0), range(8))
        assert sorted(response.status_code for response in responses) == [200] + [409] * 7


def test_the_last_eight_messages_are_replayed(api, conversation_id):
    messages = [
        said | {"utterance_id": f"u{at}", "expected_index": at}
        for at, said in enumerate(dialog(12))
    ]
    first = [api.say(conversation_id, **message) for message in messages]
    again = [api.say(conversation_id, **message) for message in messages[4:]]
    assert again == [reply | {"replayed": True} for reply in first[4:]]
    too_old = api.post(conversation_id, **messages[3])
    assert_error(too_old, 409, "duplicate_utterance")
    assert too_old.json()["index"] == 3
    assert next_index(api, conversation_id) == 12


@pytest.mark.parametrize("change", [{"text": "OK"}, {"speaker": "b"}, {"split": True}])
def test_an_id_with_other_content_is_a_conflict(api, conversation_id, change):
    message = {"text": "ok", "speaker": "a", "utterance_id": 7}
    api.say(conversation_id, **message)
    assert_error(api.post(conversation_id, **message | change), 409, "duplicate_utterance")
    assert next_index(api, conversation_id) == 1


def test_split_appends_each_sentence(api, tagger, conversation_id):
    text = "  " + "  ".join(SENTENCES) + "\n"
    api.say(conversation_id, "ok")
    reply = api.say(conversation_id, text, split=True, expected_index=1)
    after = api.say(conversation_id, "yes")
    expected = tagger.label(["ok", *SENTENCES, "yes"], top_k=3)
    assert_same([reply, after], expected[-2:])
    for segment, sentence, label in zip(reply["segments"], SENTENCES, expected[1:-1], strict=True):
        assert segment["text"] == text[segment["start"] : segment["end"]] == sentence
        assert (segment["index"], segment["act"]) == (label.index, label.act)
        assert segment["confidence"] == pytest.approx(label.confidence, abs=1e-3)


def test_split_messages_longer_than_the_history_are_replayed(api, conversation_id):
    messages = [
        {"text": " ".join(SENTENCES[at % 3 :]), "split": True, "utterance_id": at}
        for at in range(8)
    ]
    first = [api.say(conversation_id, **message) for message in messages]
    again = [api.say(conversation_id, **message) for message in messages]
    assert again == [reply | {"replayed": True} for reply in first]


@pytest.mark.parametrize(
    "text",
    [
        "👍🏽",
        "你好世界。",
        "مرحبا",
        "\0\x1b[2J",
        "\u200b",
        "\ufeff",
        "😀" * 20_000,
        "No. " * 5000,
    ],
    ids=lambda text: ascii(text[:4]),
)
@pytest.mark.parametrize("split", [False, True])
def test_odd_and_long_texts_get_the_taggers_label(redis_api, tagger, conversation_id, text, split):
    replies = [redis_api.say(conversation_id, said, split=split) for said in (text, "ok")]
    assert_same(replies, tagger.label([text, "ok"], split=split, top_k=3))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "`text`"),
        ({"text": 5}, "$.text"),
        ({"text": ""}, "blank"),
        ({"text": " \n\u3000"}, "blank"),
        ({"text": "a" * 20_001}, "20,000"),
        ({"text": "ok \ud83d!"}, "surrogate"),
        ({"text": "ok", "speakr": "a"}, "`speakr`"),
        ({"text": "ok", "speaker": True}, "$.speaker"),
        ({"text": "ok", "speaker": "a" * 257}, "$.speaker"),
        ({"text": "ok", "top_k": 0}, "$.top_k"),
        ({"text": "ok", "top_k": 1.5}, "$.top_k"),
        ({"text": "ok", "expected_index": 10**30}, "$.expected_index"),
        ({"text": "ok", "utterance_id": ""}, "$.utterance_id"),
        (b"", "JSON"),
        (b"text=ok", "JSON"),
        (b'{"text": "caf\xe9"}', "UTF-8"),
        (b'{"text": "ok", "speaker": NaN}', "JSON"),
        (b'{"text": ' + b"[" * 100_000, "$.text"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_bad_input_names_its_cause_and_stores_nothing(memory_api, conversation_id, body, cause):
    content = body if isinstance(body, bytes) else json.dumps(body)
    response = memory_api.http.post(f"/conversations/{conversation_id}/utterances", content=content)
    assert_error(response, 422, "invalid_input", cause)
    assert next_index(memory_api, conversation_id) == 0


def test_bad_paths(memory_api):
    http = memory_api.http
    assert_error(memory_api.post("x" * 257, "ok"), 422, "invalid_input", "256")
    assert_error(http.get("/conversations/%FF"), 422, "invalid_input", "UTF-8")
    assert_error(memory_api.post("1", "ok", model="nope"), 404, "unknown_model", "main, other")
    assert_error(http.get("/models/nope"), 404, "unknown_model")
    assert_error(http.get("/nope"), 404, "not_found")
    wrong_method = http.put("/conversations/1")
    assert_error(wrong_method, 405, "method_not_allowed")
    assert wrong_method.headers["allow"] == "DELETE, GET"


def test_models(memory_api):
    listed = memory_api.http.get("/models").json()
    assert listed["default"] == "main"
    assert [(model["name"], model["d1"], model["d2"]) for model in listed["models"]] == [
        ("main", 2, 2),
        ("other", 1, 1),
    ]
    other = memory_api.http.get("/models/other").json()
    assert other == listed["models"][1]
    assert [label["name"] for label in other["labels"]] == ACTS
    assert other["provider"] == "CPUExecutionProvider"
