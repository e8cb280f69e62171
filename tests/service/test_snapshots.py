"""`conversation.state()`, and going on from it."""

import json
from pathlib import Path
from zlib import crc32

import pytest

from tests.service.checks import dialog
from tests.support.bundles import make_bundle
from turntag import Tagger
from turntag.errors import InvalidInputError

SAMPLES = Path(__file__).parents[1] / "samples"
STATE = (SAMPLES / "conversation-1.bin").read_bytes()
"""Of bundle-1, after the first three utterances of bundle-1.json."""


def test_a_conversation_goes_on_from_each_of_its_states(tagger):
    unbroken, state = tagger.conversation(), None
    for said in [*dialog(12, 0), {"text": "Hello. What is it?", "split": True}, {"text": "ok"}]:
        resumed = tagger.conversation(state)
        assert resumed.add(**said) == unbroken.add(**said)
        state = memoryview(resumed.state())


def test_format_1_is_read_and_written():
    conversation = Tagger.load(SAMPLES / "bundle-1").conversation(STATE)
    assert conversation.state() == STATE
    expected = json.loads((SAMPLES / "bundle-1.json").read_text())[3]
    label = conversation.add(expected["text"], expected["speaker"])
    assert (label.index, label.act) == (3, expected["act"])
    assert label.confidence == pytest.approx(expected["confidence"], abs=1e-3)


@pytest.mark.parametrize("other", [{"seed": 1}, {"filters": 8}, {"d1": 0, "d2": 0}, {"d1": 3}])
def test_another_models_turns_count_as_missing(tmp_path, other):
    first = Tagger.load(make_bundle(tmp_path / "first", seed=2)).conversation()
    for _ in range(3):
        first.add("hello")
    second = Tagger.load(make_bundle(tmp_path / "second", **other))
    label, fresh = second.conversation(first.state()).add("ok"), second.conversation().add("ok")
    assert (label.index, label.context, label.confidence) == (3, 0, fresh.confidence)


def test_any_damage_is_noticed(tagger):
    places = range(len(STATE))
    flipped = [STATE[:at] + bytes([STATE[at] ^ 2]) + STATE[at + 1 :] for at in places]
    for state in [*flipped, *(STATE[:at] for at in places), STATE + b"\n"]:
        with pytest.raises(InvalidInputError, match="damaged"):
            tagger.conversation(state)


def test_a_newer_format_asks_for_an_upgrade(tagger):
    content = b"turntag\x02" + STATE[8:-4]
    with pytest.raises(InvalidInputError, match=r"format 2.*Upgrade"):
        tagger.conversation(content + crc32(content).to_bytes(4, "little"))


def test_an_id_is_no_state(tagger):
    with pytest.raises(InvalidInputError, match=r"state\(\)` gave, not str"):
        tagger.conversation("booking-42")
