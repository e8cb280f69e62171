"""A sentence's features do not depend on its batch, in any form of an encoder."""

from random import Random

import numpy as np
import onnx
import pytest
import torch
from onnxruntime import InferenceSession
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from tests.support.bundles import make_bundle, tiny_run
from turntag import Tagger
from turntag.engine.bundle import ENCODER
from turntag.errors import InvalidInputError
from turntag_training.model.encoders.dcnn import DcnnOptions
from turntag_training.model.export import export_files
from turntag_training.model.weights import WORD_TABLE
from turntag_training.recipe import load_recipe

ENCODERS = {
    "dcnn": ("dcnn", {}),
    "one layer": ("dcnn", {"widths": [8], "maps": [5], "k_top": 8, "rows": 6}),
    "three layers": ("dcnn", {"widths": [3, 1, 2], "maps": [2, 3, 2], "k_top": 3}),
    "nbow": ("nbow", {}),
    "max-tdnn": ("max-tdnn", {}),
}
_RANDOM = Random(0)
ROWS = [_RANDOM.choices(range(1, 20), k=n) for n in (9, 1, 2, 3, 120, 4, 5, 9, 8, 17, 1)]
ROWS.append([5, 6, 7] * 10)  # Its windows tie.
PADDED = pad_sequence(list(map(torch.tensor, ROWS)), batch_first=True)


@pytest.fixture(params=ENCODERS)
def untrained(request):
    kind, options = ENCODERS[request.param]
    return tiny_run(kind, **options).start()


def test_a_sentence_gives_the_same_alone_and_in_a_batch(untrained):
    session = InferenceSession(export_files(untrained.network, untrained.tokenizer)[ENCODER])
    encoder = untrained.network.encoder.requires_grad_(False)
    alone = torch.cat([encoder(torch.tensor([row])) for row in ROWS])
    torch.testing.assert_close(encoder(PADDED), alone)
    torch.testing.assert_close(encoder.encode(ROWS), alone)

    def served(tokens):
        return session.run(None, {"tokens": np.array(tokens)})[0]

    np.testing.assert_allclose(served(PADDED.numpy()), alone, atol=1e-3)
    np.testing.assert_allclose(np.concatenate([served([row]) for row in ROWS]), alone, atol=1e-3)


def test_a_bundle_holds_only_the_reduced_word_vectors():
    trained = tiny_run("dcnn", rows=4).start()
    encoder = trained.network.encoder.eval()
    expected, tokens = encoder(PADDED).detach(), encoder.words.num_embeddings
    graph = export_files(trained.network, trained.tokenizer)[ENCODER]
    shapes = {weight.name: weight.dims for weight in onnx.load_from_string(graph).graph.initializer}
    assert shapes[WORD_TABLE] == [tokens, 4]
    [served] = InferenceSession(graph).run(None, {"tokens": PADDED.numpy()})
    np.testing.assert_allclose(served, expected, atol=1e-3)


def test_word_vectors_are_dropped_out_only_in_training():
    dcnn = tiny_run("dcnn", dropout=0.5).start().network.encoder
    assert not torch.equal(dcnn.encode(ROWS), dcnn.encode(ROWS))
    assert torch.equal(dcnn.eval().encode(ROWS), dcnn.encode(ROWS))


def test_the_trained_form_has_the_gradients_of_the_exported_form():
    dcnn = tiny_run("dcnn").start().network.encoder
    trained, exported = (
        torch.autograd.grad(features.square().mean(), list(dcnn.parameters()))
        for features in (dcnn.encode(ROWS), dcnn(PADDED))
    )
    torch.testing.assert_close(trained, exported, atol=1e-7, rtol=1e-3)


@pytest.mark.parametrize("kind", ["dcnn", "nbow", "max-tdnn"])
def test_each_serves_under_the_history_head(kind, tmp_path):
    tagger = Tagger.load(make_bundle(tmp_path / "model", kind, d1=1, d2=1))
    after_question, after_thanks = (
        tagger.label([{"text": before}, {"text": "ok"}], top_k=5)[1]
        for before in ("can you book a table ?", "thanks")
    )
    assert after_question.alternatives != after_thanks.alternatives


@pytest.mark.parametrize(
    ("options", "cause"), [({"maps": [6]}, "for each layer"), ({"k_top": 8}, "first width")]
)
def test_an_impossible_dcnn_is_refused(options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        load_recipe("dcnn-sst2", {"encoder": options})


def test_word_vectors_that_cannot_be_folded_are_refused():
    with pytest.raises(InvalidInputError, match="multiple of 4, not 50"):
        DcnnOptions().build(nn.Embedding(10, 50))
