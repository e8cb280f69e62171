"""Tokenising word by word gives the ids that the library gives for the whole text."""

import json
from functools import cache

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from turntag.engine.bundle import TOKENIZER, Bundle, shipped_models
from turntag.engine.text import Tokenizer

# Spaces, signs, and characters that a normaliser drops, joins or takes apart.
TRICKY = "   okIΣİ.?'\u2019\t\n\0\xa0\xa8\u0301\u200d\ufe0f\u0640ب好の\u1100\u1161👍🏽\ufdfa"


def whole(definition):
    loaded = tokenizers.Tokenizer.from_str(definition)
    return loaded.compile() if hasattr(loaded, "compile") else loaded


@cache
def both(model):
    definition = Bundle.open(model).files[TOKENIZER].decode()
    return Tokenizer(definition), whole(definition)


@pytest.mark.parametrize("model", shipped_models())
@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.text(TRICKY) | st.text()))
def test_ids_are_those_of_the_whole_text(model, texts):
    ours, library = both(model)
    assert ours(texts) == [library.encode(text).ids for text in texts]


def test_ids_stay_right_past_the_number_of_words_that_are_kept():
    ours, library = both("swda")
    text = " ".join(f"w{number}" for number in range(40_000))
    assert ours([text, text]) == [library.encode(text).ids] * 2


@pytest.mark.parametrize(
    "change",
    [
        {"pre_tokenizer": None},
        {
            "truncation": {
                "max_length": 99,
                "strategy": "LongestFirst",
                "stride": 0,
                "direction": "Right",
            }
        },
    ],
)
def test_a_tokenizer_that_reads_across_spaces_gets_whole_texts(change):
    definition = json.dumps(json.loads(Bundle.open("swda").files[TOKENIZER]) | change)
    texts = ["yes please", "no " * 200]
    assert Tokenizer(definition)(texts) == [whole(definition).encode(text).ids for text in texts]
