"""Any text gets the same label through every interface, and one that cannot fails alone."""

import json
import subprocess
from random import Random
from uuid import uuid4

import pytest
from fastapi.testclient import TestClient

from tests.service.checks import assert_error, assert_same, pipeline
from tests.support.servers import TURNTAG, environment
from turntag import Client, Tagger
from turntag.api.app import build_app
from turntag.engine.text import Tokenizer
from turntag.settings import Settings

PIECES = [
    *".?!\"'()…。।؟\n\r\t \0\x1b\x85\xa0\u200b\u2003\u2028\u202e\u3000\ufeff\u0301İßǅ😀",
    *("Plan B", "Mr", "J", "ok", "No", "e.g", "3", "好", "т", "👩\u200d👧", ". ", "\n\n"),
]


def odd_dialog(seed):
    """Awkward pieces side by side, among characters from all of Unicode."""
    random = Random(seed)

    def piece():
        point = random.randrange(random.choice([0x250, 0x3100, 0x110000]))
        is_surrogate = 0xD800 <= point < 0xE000
        return random.choice(PIECES) if is_surrogate or random.random() < 0.8 else chr(point)

    texts = ["".join(piece() for _ in range(random.randint(1, 25))) for _ in range(150)]
    texts.append("Plan B\xa0. Ok")
    return [{"text": text, "speaker": random.choice("ab")} for text in texts if text.strip()]


@pytest.mark.parametrize("split", [False, True])
def test_a_server_gives_the_taggers_labels(memory_api, tagger, split):
    said = odd_dialog(seed=split)
    expected = tagger.label(said, split=split, top_k=3)
    assert not any(label.reason for label in expected)

    conversation, posted = tagger.conversation(), uuid4().hex
    assert_same([conversation.add(**one, split=split) for one in said], expected)
    assert_same([memory_api.say(posted, **one, split=split) for one in said], expected)
    with memory_api.socket(f"/conversations/{uuid4()}/stream") as socket:
        assert_same(pipeline(socket, [one | {"split": split} for one in said]), expected)
    with Client(memory_api.url) as client:
        assert_same(client.label(said, split=split, top_k=3), expected)

    lines = "".join(json.dumps(one) + "\n" for one in said)
    rows = memory_api.http.post("/transcripts?name=a.jsonl", content=lines).content.splitlines()
    assert [json.loads(row)["confidence"] for row in rows] == pytest.approx(
        [label.confidence for label in tagger.label(said)], abs=1e-3
    )


def test_the_command_line_gives_the_taggers_labels(main_bundle, tagger, tmp_path):
    said, file = odd_dialog(seed=2), tmp_path / "odd.jsonl"
    file.write_text("".join(json.dumps(one) + "\n" for one in said))
    command = [TURNTAG, "label", file, "--split", "--model", main_bundle]
    rows = map(json.loads, subprocess.check_output(command, env=environment()).splitlines())
    segments = [one for label in tagger.label(said, split=True) for one in label.segments]
    for row, segment in zip(rows, segments, strict=True):
        assert (row["index"], row["text"]) == (segment.index, segment.text)
        assert row["confidence"] == pytest.approx(segment.confidence, abs=1e-3)


class Panic(BaseException):
    """What a Rust library raises."""


@pytest.fixture(params=[Panic, ValueError])
def fragile_tokenizer(request, monkeypatch):
    """It fails on the word "boom"."""
    tokenize = Tokenizer.pack

    def fragile(self, texts):
        if any("boom" in text for text in texts):
            raise request.param
        return tokenize(self, texts)

    monkeypatch.setattr(Tokenizer, "pack", fragile)


@pytest.mark.usefixtures("fragile_tokenizer")
@pytest.mark.parametrize("split", [False, True])
def test_a_text_that_breaks_a_library_fails_alone(main_bundle, tagger, split):
    texts = ["Hello. Sorry.", "Yes. boom", " ", "ok"]
    expected = tagger.label([texts[0], texts[3]], split=split, top_k=3)
    first, broken, _, last = tagger.label(texts, split=split, top_k=3)
    assert "cannot read this text" in broken.reason
    assert_same([first, last], expected)

    with TestClient(build_app(Settings(model=main_bundle, max_queue=4))) as client:
        for _ in range(8):  # Each has to give its place in the queue back.
            refused = client.post("/conversations/1/utterances", json={"text": "boom"})
            assert_error(refused, 422, "invalid_input", "cannot read this text")
        with client.websocket_connect("/conversations/1/stream") as socket:
            for text in texts:
                socket.send_json({"text": text, "split": split})
            first, broken, _, last = [socket.receive_json() for _ in texts]
    assert broken["error"]["code"] == "invalid_input"
    assert_same([first, last], expected)


def test_a_model_that_fails_on_every_text_is_an_error(main_bundle, monkeypatch):
    def panic(*_):
        raise Panic

    tagger, app = Tagger.load(main_bundle), build_app(Settings(model=main_bundle, max_queue=1))
    with TestClient(app) as client:
        with monkeypatch.context() as patch:
            patch.setattr(Tokenizer, "pack", panic)
            with pytest.raises(Panic):
                tagger.label(["hello", "ok"])
            failed = client.post("/conversations/1/utterances", json={"text": "ok"})
        assert_error(failed, 500, "internal_error")
        assert client.post("/conversations/1/utterances", json={"text": "ok"}).json()["index"] == 0
