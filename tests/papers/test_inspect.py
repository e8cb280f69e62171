import subprocess
import sys

import pytest
import torch

from tests.support.bundles import make_bundle, tiny_run
from turntag.engine.text import Tokenizer
from turntag_training import train
from turntag_training.model.encoders.operations import narrow_convolution
from turntag_training.reports.detectors import detectors

TEXTS = ["can you book a table please ?", "hello , what is it ?", "no thanks , bye !", "yes ok"]


def strongest(responses, ngrams):
    best = responses.topk(2)
    return [
        (ngrams[at], pytest.approx(value, abs=1e-4))
        for at, value in zip(best.indices.tolist(), best.values.tolist(), strict=True)
    ]


def inspected(kind, **options):
    """The encoder, the trigrams of TEXTS with their word vectors, and what `detectors` finds."""
    run = tiny_run(kind, **options)
    model = run.start()
    found = dict(detectors(train.make_bundle("tiny", run, model), TEXTS, top=2))
    tokenize, encoder = Tokenizer(model.tokenizer), model.network.encoder
    ids = torch.cat([torch.tensor(row).unfold(0, 3, 1) for row in tokenize(TEXTS)])
    trigrams = [" ".join(tokenize.vocabulary[token] for token in row) for row in ids]
    return encoder, trigrams, encoder.words(ids), found


@pytest.fixture(autouse=True)
def _several_rounds(monkeypatch):
    monkeypatch.setattr("turntag_training.reports.detectors._NGRAMS_AT_ONCE", 5)


def test_a_cnn_filter_shows_the_windows_that_it_scores_highest():
    cnn, trigrams, x, found = inspected("cnn", heights=[1, 3], filters=4)
    c = x.flatten(1) @ cnn.filters[1].weight.flatten(0, 1)
    assert len(found) == 8
    for at in range(4):
        assert found[f"Height 3, filter {at}"] == strongest(c[:, at], trigrams)


def test_a_dcnn_has_a_detector_for_each_row_of_each_first_layer_map():
    dcnn, trigrams, x, found = inspected("dcnn", widths=[3, 2], maps=[2, 3], k_top=2, rows=4)
    c = narrow_convolution(x.permute(2, 0, 1)[:, None], dcnn.layers[0].filters)
    assert found == {
        f"Map {map_}, row {row}": strongest(c[row, map_, :, 0], trigrams)
        for map_ in range(2)
        for row in range(4)
    }


def test_the_command_reads_a_file_of_texts_shorter_than_the_filters(turntag, tmp_path):
    (tmp_path / "texts.csv").write_text("text\nhello\nhello\nbye\n")
    printed = turntag("inspect", make_bundle(tmp_path / "m", "max-tdnn"), tmp_path / "texts.csv")
    assert printed.count("Map 0, row") == printed.count("[CLS] hello [SEP]\n") == 8


def test_a_model_is_inspected_on_its_own_corpus_by_default(archive, turntag, tmp_path):
    archive("trec", dict.fromkeys(["train_5500.label", "TREC_10.label"], "HUM:ind Who ?\n" * 5))
    turntag("train", "trec", "--recipe", "dcnn-twitter", "--out", tmp_path / "m")
    printed = turntag("inspect", tmp_path / "m")
    assert "the validation part of trec" in printed
    assert "[CLS] who ?" in printed


def test_a_model_without_filters_is_refused(turntag, tmp_path):
    assert "no filters to show" in turntag("inspect", make_bundle(tmp_path / "m", "nbow"))


def test_the_default_model_is_inspected_without_torch_or_a_corpus(tmp_path, monkeypatch):
    monkeypatch.setenv("TURNTAG_DATA", str(tmp_path))
    script = "import sys; sys.modules['torch'] = None; from turntag.cli import main; main()"
    command = [sys.executable, "-c", script, "inspect", "chat", "--top", "2"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[0].endswith("filter 0")
    assert lines[3].endswith("filter 1")
