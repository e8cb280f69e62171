"""What the bulk peers share: a command line that trains a classifier, or labels with it.

python -m benchmarks.peers.PROGRAM train FOLDER < [texts, acts]
python -m benchmarks.peers.PROGRAM label FOLDER < [texts to score, texts to time]
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

Train = Callable[[list[str], list[str], Path], None]
Predict = Callable[[list[str]], list[str]]

_TEXTS_PER_CALL = 1024


def main(train: Train, load: Callable[[Path], Predict]) -> None:
    _, action, folder = sys.argv
    given = json.load(sys.stdin)
    if action == "train":
        train(*given, Path(folder))
        return
    scored, timed = given
    predict = load(Path(folder))
    acts = predict(scored)
    started = perf_counter()
    for start in range(0, len(timed), _TEXTS_PER_CALL):
        predict(timed[start : start + _TEXTS_PER_CALL])
    print(json.dumps({"acts": acts, "rate": len(timed) / (perf_counter() - started)}))
