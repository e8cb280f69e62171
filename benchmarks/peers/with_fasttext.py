"""fastText, with word bigrams."""

import re
from pathlib import Path

import fasttext

from benchmarks.peers.classifier import Predict, main

_LABEL = "__label__"
# fastText splits only at spaces. These stand alone: signs, emoji, and Chinese and Japanese letters.
_ALONE = re.compile(
    "([!-/:-@\xa1\xbf\u060c\u061f\u0964\u2010-\u9fff\uff01-\uff1f\U0001f000-\U0001faff])"
)


def train(texts: list[str], acts: list[str], folder: Path) -> None:
    lines = (f"{_LABEL}{act} {_words(text)}\n" for text, act in zip(texts, acts, strict=True))
    (examples := folder / "examples.txt").write_text("".join(lines), encoding="utf-8")
    model = fasttext.train_supervised(
        str(examples), wordNgrams=2, dim=32, bucket=500_000, epoch=10, lr=0.3, thread=1, verbose=0
    )
    model.save_model(str(folder / "model.bin"))


def load(folder: Path) -> Predict:
    model = fasttext.load_model(str(folder / "model.bin"))

    def predict(texts: list[str]) -> list[str]:
        labels, _ = model.predict(list(map(_words, texts)))
        return [label.removeprefix(_LABEL) for [label] in labels]

    return predict


def _words(text: str) -> str:
    return " ".join(_ALONE.split(text.lower().replace("\n", " ")))


if __name__ == "__main__":
    main(train, load)
