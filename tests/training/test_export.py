import json
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from tests.support.bundles import make_bundle, tiny_run
from turntag import Tagger
from turntag.engine.bundle import Bundle
from turntag.errors import BundleError, InvalidInputError
from turntag_training import train
from turntag_training.model.encoders.cnn import Cnn
from turntag_training.model.head import HeadOptions
from turntag_training.model.weights import bundle_weights


@pytest.mark.parametrize(
    ("encoder", "options"),
    [
        ("cnn", {"heights": [1, 2, 5]}),
        ("cnn", {"heights": [1, 4], "in_bytes": True}),
        ("lstm", {"pooling": "last"}),
        ("lstm", {"pooling": "mean"}),
        ("lstm", {"pooling": "max"}),
    ],
)
def test_every_encoder_makes_the_same_kind_of_bundle(tmp_path, encoder, options):
    folder = make_bundle(tmp_path / "tiny", encoder, d1=2, d2=1, **options)
    files = {"README.md", "encoder.onnx", "head.onnx", "manifest.json", "tokenizer.json"}
    assert {path.name for path in folder.iterdir()} == files
    assert [label.context for label in Tagger.load(folder).label(["ok"] * 5)] == [0, 1, 2, 3, 3]


@pytest.mark.parametrize("memory", [None, 6])
def test_a_head_with_summaries_is_exported_with_all_its_weights(memory):
    run = tiny_run()
    head = HeadOptions(d1=3, d2=1, speakers=True, summary=5, memory=memory)
    run = replace(run, recipe=run.recipe.model_copy(update={"head": head}))
    trained = run.start()
    stored = bundle_weights(train.make_bundle("summaries", run, trained))
    stored = {name: torch.tensor(value) for name, value in stored.items()}
    torch.testing.assert_close(stored, dict(trained.network.state_dict()))


def test_tables_of_bytes_keep_the_features_and_give_back_the_weights():
    run = tiny_run(heights=[2, 4], in_bytes=True)
    trained = run.start()
    for bank in trained.network.encoder.filters:
        bank.bias.data.normal_()
    rows = [[2, 3], [2, 7, 3], [2, 9, 8, 7, 6, 5, 4, 9, 3]]
    exact, weights = trained.network.features(rows), deepcopy(trained.network.state_dict())
    stored = bundle_weights(train.make_bundle("bytes", run, trained))
    torch.testing.assert_close(trained.network.features(rows), exact, atol=0.1, rtol=0)
    stored = {name: torch.tensor(value) for name, value in stored.items()}
    torch.testing.assert_close(stored, dict(weights), atol=0.02, rtol=0)


def test_a_graph_that_froze_its_length_is_refused(monkeypatch):
    forward = Cnn.forward
    monkeypatch.setattr(Cnn, "forward", lambda cnn, t: forward(cnn, t[:, : int(t.shape[1])]))
    run = tiny_run()
    with pytest.raises(BundleError, match="differs from the trained one"):
        train.make_bundle("frozen", run, run.start())


def test_a_model_that_diverged_is_refused():
    run = tiny_run()
    model = run.start()
    model.network.head.u.bias.data[0] = torch.nan
    with pytest.raises(BundleError, match="diverged"):
        train.make_bundle("diverged", run, model)


def test_an_interrupted_swap_leaves_the_old_bundle(tmp_path, monkeypatch):
    folder = make_bundle(tmp_path / "tiny", seed=1)
    before, rename = Bundle.open(folder), Path.rename

    def interrupted(path, target):
        if path.name == "new":
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        make_bundle(folder, seed=2)
    assert Bundle.open(folder) == before
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize("name", ["notes.txt", "README.md", "manifest.json"])
def test_a_folder_of_other_files_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text(json.dumps("mine"))
    with pytest.raises(InvalidInputError, match=f"holds {name}"):
        make_bundle(tmp_path)
    assert json.loads((tmp_path / name).read_text()) == "mine"
