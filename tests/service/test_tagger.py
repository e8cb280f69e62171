"""Labelling in this process, and the handling of text beneath it."""

import subprocess
import sys
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import create_model

from tests.service.checks import assert_same, dialog
from tests.support.messages import MESSAGES, SPOKEN
from turntag import Tagger
from turntag.engine.text import PADDING, packed, pad_by_length
from turntag.errors import InvalidInputError, TurntagError

seeded = settings(max_examples=100, derandomize=True, database=None, deadline=None)


def test_a_conversations_labels_do_not_depend_on_its_batch(tagger):
    dialogs = [dialog(length, length) for length in (5, 0, 2100, 1, 40)]
    for labels, said in zip(tagger.label_many(dialogs, top_k=3), dialogs, strict=True):
        assert_same(labels, tagger.label(said, top_k=3))


def test_label_many_is_lazy(tagger):
    endless = (["ok", "yes"] for _ in count())
    assert [len(labels) for labels in islice(tagger.label_many(endless), 3)] == [2, 2, 2]


def test_a_skipped_utterance_is_no_part_of_the_history(tagger):
    first, blank, last = tagger.label(["hello", " ", "ok"], top_k=3)
    assert (blank.index, blank.act, blank.reason) == (None, None, "The text is blank.")
    assert_same([first, last], tagger.label(["hello", "ok"], top_k=3))


def test_messages_are_taken_as_they_are(tagger):
    labels = tagger.label(MESSAGES, top_k=3)
    assert [label.reason for label in labels if label.act is None] == [
        "A system message is no part of the conversation.",
        "A call to a tool is no part of the conversation.",
        "A tool message is no part of the conversation.",
    ]
    assert_same([label for label in labels if label.act], tagger.label(SPOKEN, top_k=3))


def test_a_message_may_be_an_object_of_openais_library(tagger):
    message = create_model("Message", role=str, content=str)(role="assistant", content="hello")
    assert tagger.label([message]) == tagger.label([{"speaker": "assistant", "text": "hello"}])


def test_adding_without_commit_changes_nothing(tagger):
    conversation = tagger.conversation()
    conversation.add("hello")
    assert conversation.add("ok", commit=False) == conversation.add("ok")
    with pytest.raises(InvalidInputError, match="blank"):
        conversation.add("")


@pytest.mark.parametrize(
    "utterances",
    [
        "hello",
        {"text": "hello"},
        [{"speaker": "a"}],
        [5],
        None,
        [["text"]],
        [{"role": "user", "content": 5}],
    ],
)
def test_what_is_not_a_conversation_is_refused(tagger, utterances):
    with pytest.raises(InvalidInputError, match="utterance"):
        tagger.label(utterances)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda tagger: tagger.label(["hello"], top_k="3"), "top_k must be a whole number"),
        (lambda tagger: tagger.conversation().add("hello", ["ann"]), "speaker is a string"),
        (lambda tagger: tagger.label([{"text": "hi", "speaker": {}}]), "speaker is a string"),
        (lambda _: Tagger("chat"), "Tagger.load"),
        (lambda _: Tagger.load(None), "neither a folder nor a shipped model"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(tagger, call, cause):
    with pytest.raises(TurntagError, match=cause):
        call(tagger)


def test_speakers_from_a_data_frame(tagger):
    def labels(*speakers):
        return tagger.label([{"text": "ok", "speaker": speaker} for speaker in speakers], top_k=3)

    assert labels(np.nan, np.nan, np.int64(1), np.float32(1)) == labels(None, None, "1", "1")


def test_a_lone_surrogate_counts_as_a_space(tagger):
    odd = tagger.label([{"text": "ok\ud83dyes", "speaker": "\udc00"}], split=True, top_k=3)
    assert_same(odd, tagger.label([{"text": "ok yes", "speaker": "a"}], top_k=3))


def test_onnx_runtime_is_told_not_to_report_its_use():
    code = "import os, turntag.engine.runtime; assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    subprocess.run([sys.executable, "-c", code], env={}, check=True)


@seeded
@given(st.lists(st.lists(st.integers(1, 99), min_size=1, max_size=40), max_size=30))
def test_padded_groups_hold_each_row_once(rows):
    found = []
    for positions, padded in pad_by_length(list(map(packed, rows)), max_tokens=32):
        assert padded.size <= 32 or len(positions) == 1
        found += zip(positions, (row[row != PADDING].tolist() for row in padded), strict=True)
    assert sorted(found) == list(enumerate(rows))
