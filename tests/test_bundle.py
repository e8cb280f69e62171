import json
import shutil
from pathlib import Path

import pytest

from turntag import Tagger
from turntag.engine.bundle import SHIPPED, Bundle, checksum, shipped_models
from turntag.errors import BundleError

SAMPLE = Path(__file__).parent / "samples" / "bundle-1"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "copy")


def change_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_bundle_of_format_1_gives_the_answers_that_it_gave_when_written():
    recorded = json.loads(SAMPLE.with_suffix(".json").read_text())
    labels = Tagger.load(SAMPLE).label(recorded)
    assert [label.act for label in labels] == [row["act"] for row in recorded]
    confidences = [row["confidence"] for row in recorded]
    assert [label.confidence for label in labels] == pytest.approx(confidences, abs=1e-3)


@pytest.mark.parametrize("name", ["encoder.onnx", "head.onnx", "tokenizer.json", "manifest.json"])
def test_a_damaged_or_missing_file_is_named(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-20])
    with pytest.raises(BundleError, match=f"{name} is damaged"):
        Tagger.load(copy)
    (copy / name).unlink()
    with pytest.raises(BundleError, match=f"Cannot read .*{name}"):
        Tagger.load(copy)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("encoder.onnx", lambda files: files["encoder.onnx"][:-20]),
        ("encoder.onnx", lambda files: files["head.onnx"]),
        ("head.onnx", lambda _: b""),
        ("head.onnx", lambda files: files["encoder.onnx"]),
        ("tokenizer.json", lambda _: b"{}"),
        ("tokenizer.json", lambda _: b"\xff"),
    ],
)
def test_a_damaged_file_that_matches_its_hash_is_named(copy, capfd, name, damage):
    bundle = Bundle.open(copy)
    content = damage(bundle.files)
    (copy / name).write_bytes(content)
    change_manifest(copy, files=bundle.manifest.files | {name: checksum(content)})
    with pytest.raises(BundleError, match=f"{name} of copy is damaged"):
        Tagger.load(copy)
    assert capfd.readouterr().err == ""


def test_a_newer_format_is_refused_whatever_else_it_holds(copy):
    change_manifest(copy, format_version=2, labels="elsewhere")
    with pytest.raises(BundleError, match=r"format 2.*Upgrade"):
        Tagger.load(copy)


@pytest.mark.parametrize(
    "changes", [{"d1": 5}, {"vector_size": 3}, {"labels": [{"name": n, "tags": []} for n in "ab"]}]
)
def test_a_manifest_that_does_not_fit_its_graphs_is_refused(copy, changes):
    change_manifest(copy, **changes)
    with pytest.raises(BundleError, match=r"manifest\.json"):
        Tagger.load(copy)


def test_an_unknown_model_lists_the_shipped_ones():
    with pytest.raises(BundleError, match="chat, mrda, swda"):
        Tagger.load("chatt")


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_bundle_is_small_and_calibrated_and_says_where_it_came_from(name):
    manifest = Bundle.open(name).manifest
    limit = 20_000_000 if name == "chat" else 10_000_000
    assert sum(path.stat().st_size for path in (SHIPPED / name).iterdir()) <= limit
    assert manifest.scores["test"]["calibration_error"] <= 0.03
    assert all(label.description for label in manifest.labels)
    assert manifest.licence in (SHIPPED / name / "README.md").read_text()


@pytest.mark.parametrize("speaker", [None, "a"])
def test_swda_takes_no_first_line_for_a_continuation(speaker):
    lines = ["to the airport please", "and then it stopped", "because it broke", "the blue one"]
    talks = [[{"text": text, "speaker": speaker}] for text in lines]
    assert "continuation" not in [label.act for [label] in Tagger.load("swda").label_many(talks)]
