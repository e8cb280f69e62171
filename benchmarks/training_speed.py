"""`python -m benchmarks.training_speed`: how many examples an hour `dcnn-sst2` trains on.

It times the loop that `turntag train` runs, on one thread: one epoch with its shuffling,
tokenising, validation and checkpoint. Reading the corpus and building the vocabulary are left out.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from rich.console import Console
from rich.progress import Progress

from turntag_training.data import corpora
from turntag_training.data.corpora.corpus import Corpus
from turntag_training.fit import Fit
from turntag_training.learn import Run
from turntag_training.recipe import load_recipe


def time_epoch(corpus: Corpus) -> tuple[float, float]:
    """The seconds that one pass over the training examples takes, by the clock and of CPU."""
    run = Run(corpus, load_recipe("dcnn-sst2", {"fit": {"epochs": 1}}))
    model = run.start()
    train, validation = run.examples(corpus.train, model), run.examples(corpus.validation, model)
    with TemporaryDirectory() as folder:
        fit = Fit(model.network, run.recipe, train, validation, run.seed, Path(folder, "run.pt"))
        clock, cpu = time.perf_counter(), time.process_time()
        fit.run(Progress(console=Console(quiet=True)))
        return time.perf_counter() - clock, time.process_time() - cpu


def main() -> None:
    torch.set_num_threads(1)
    corpus = corpora.load("sst2")
    examples, (seconds, cpu_seconds) = len(corpus.train), time_epoch(corpus)
    print(f"{examples:,} examples in {seconds:.1f} s ({cpu_seconds:.1f} s of CPU)")
    print(f"{examples / seconds * 3600 / 1e6:.1f} million examples an hour")


if __name__ == "__main__":
    main()
