"""The pretrained encoder, with a one-layer model in place of a download."""

import json

import pytest
import torch
from safetensors.torch import save_file

from tests.support.bundles import tiny_run
from turntag.engine.runtime import Model
from turntag.errors import InvalidInputError
from turntag.tagger import Tagger
from turntag_training import train
from turntag_training.model.encoders import transformer


@pytest.fixture(autouse=True)
def pretrained(hub):
    torch.manual_seed(0)
    layer = transformer._Layer(8, 16, 2)
    weights = {
        f"encoder.layer.0.{theirs}.{name}": weight
        for ours, theirs in transformer._PRETRAINED_NAMES.items()
        for name, weight in layer.get_submodule(ours).state_dict().items()
    }
    weights |= {f"embeddings.LayerNorm.{name}": torch.rand(8) for name in ("weight", "bias")}
    for name in ("position", "token_type"):
        weights[f"embeddings.{name}_embeddings.weight"] = torch.randn(64, 8)
    save_file(weights, hub / "model.safetensors")
    sizes = {"hidden_size": 8, "intermediate_size": 16, "num_attention_heads": 2}
    (hub / "config.json").write_text(json.dumps(sizes))


def build(word_size=8):
    return transformer.TransformerOptions(layers=1).build(torch.nn.Embedding(10, word_size))


def test_packed_and_padded_texts_do_not_see_each_other():
    encoder = build()
    rows = [[2, 5, 3], [2, 6, 7, 8, 3], [2, 5, 3], [2, *[9, 4, 5, 6, 7] * 20, 3], [4] * 48]
    alone = torch.cat([encoder.encode([row]) for row in rows])
    padded = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)
    torch.testing.assert_close(encoder.encode(rows), alone)
    torch.testing.assert_close(encoder(padded), alone)
    assert not torch.allclose(alone[0], alone[1])


def test_a_bundle_reads_both_ends_of_a_long_text():
    run = tiny_run("transformer", layers=1)
    tagger = Tagger(Model(train.make_bundle("tiny", run, run.start())))

    def label(start, middle, end):
        return tagger.label([f"{start} {'ok ' * 50} {middle} {'ok ' * 50} {end}"], top_k=5)

    assert label("yes", "yes", "yes") == label("yes", "no", "yes")
    assert label("no", "yes", "yes") != label("yes", "yes", "yes") != label("yes", "yes", "no")


def test_other_word_vectors_are_refused():
    with pytest.raises(InvalidInputError, match="needs its own word vectors"):
        build(word_size=6)
