"""Labelling one utterance at a time equals labelling the whole dialog."""

from itertools import product
from uuid import uuid4

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.service.checks import assert_same
from tests.support.bundles import WORDS, make_bundle
from tests.support.servers import Server
from turntag import Tagger

SHAPES = {
    f"{encoder}-{d1}-{d2}": (encoder, d1, d2)
    for encoder, d1, d2 in product(["cnn", "lstm"], range(3), range(3))
}

phrases = st.lists(st.sampled_from(WORDS.title().split()), min_size=1, max_size=12).map(" ".join)
utterances = st.fixed_dictionaries(
    {
        "text": phrases | st.text(min_size=1).filter(str.strip),
        "speaker": st.sampled_from(["a", "b", 3, None]),
    }
)


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    return {name: make_bundle(folder / name, *shape) for name, shape in SHAPES.items()}


@pytest.fixture(scope="module", params=["memory", "redis"])
def server(request, bundles, redis):
    redis_url = redis.url if request.param == "redis" else ""
    with Server(model=",".join(map(str, bundles.values())), redis_url=redis_url) as running:
        yield running


@pytest.mark.parametrize("name", SHAPES)
def test_one_at_a_time_equals_the_whole_dialog(server, bundles, name):
    tagger = Tagger.load(bundles[name])

    @settings(
        max_examples=6, derandomize=True, database=None, deadline=None, phases=[Phase.generate]
    )
    @given(st.lists(utterances, min_size=6, max_size=10), st.booleans())
    def check(dialog, split):
        whole = tagger.label(dialog, split=split, top_k=3)
        conversation_id, conversation = uuid4().hex, tagger.conversation()
        served = [server.say(conversation_id, model=name, split=split, **one) for one in dialog]
        assert_same(served, whole)
        assert_same([conversation.add(split=split, **one) for one in dialog], whole)

    check()
