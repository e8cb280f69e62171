"""The grid, on abstracts in which a sentence's role is named by the sentence before it."""

import json
import shutil
from random import Random

import pytest
from matplotlib.image import imread

from turntag.engine.bundle import MANIFEST, Bundle
from turntag_training.reports.grid import describe

RECIPE = """
extends = "quick-lstm"
encoder = {kind = "nbow"}
words = {size = 8}
fit = {learning_rate = 0.05, min_steps = 40, batch = 512, patience = 40}
"""


@pytest.fixture
def grid(archive, turntag, tmp_path):
    random, lines = Random(0), []
    for _ in range(40):
        sentences = random.choices(["method", "result"], k=6)
        lines.append(json.dumps({"sentences": sentences, "labels": ["other", *sentences[:-1]]}))
    archive("csabstruct", {f"{part}.jsonl": "\n".join(lines) for part in ("train", "dev", "test")})
    recipe = tmp_path / "nbow.toml"
    recipe.write_text(RECIPE)
    return lambda: turntag("grid", "csabstruct", "--recipe", recipe, "--out", tmp_path / "grid")


def test_the_grid_shows_what_history_adds_and_resumes(grid, tmp_path):
    printed, folder = grid(), tmp_path / "grid"
    table = [line.split()[3:] for line in printed.splitlines() if line.startswith("d1 = ")]
    without, *with_history = (float(cell) for row in table for cell in row)
    assert len(with_history) == 8
    assert without < 65 < 90 < min(with_history)
    assert imread(folder / "grid.png").std() > 0
    manifest = Bundle.open(folder / "csabstruct-nbow-2-1-seed0").manifest
    assert (manifest.d1, manifest.d2) == (2, 1)

    shutil.rmtree(folder / "csabstruct-nbow-1-2-seed0")
    finished = {path: path.stat().st_mtime_ns for path in folder.glob(f"*/{MANIFEST}")}
    assert grid().partition("drawn in")[0] == printed.partition("drawn in")[0]
    assert {path: path.stat().st_mtime_ns for path in finished} == finished

    (tmp_path / "nbow.toml").write_text(RECIPE + "dropout = 0.5")
    assert "made by another recipe" in grid()


def test_several_seeds_give_their_mean_and_range():
    assert describe([0.731]) == "73.1"
    assert describe([0.70, 0.75, 0.71]) == "72.0 (70.0, 75.0)"


def test_a_corpus_of_lone_sentences_is_refused(archive, turntag, tmp_path):
    archive("trec", dict.fromkeys(["train_5500.label", "TREC_10.label"], "HUM:ind Who ?\n" * 5))
    assert "no sequences" in turntag("grid", "trec", "--out", tmp_path)
    assert "'sst' is not a corpus" in turntag("grid", "sst", "--out", tmp_path)
