"""`Tagger` beside the fastest text classifiers, each on one thread and with its tokenising."""

from collections import deque
from collections.abc import Callable
from functools import partial

import polars

from benchmarks.bench import Bench
from benchmarks.classifier import Classifier, Labelled
from benchmarks.jobs import rate
from benchmarks.peer import peers_python
from benchmarks.report import Report, ratios, spread
from benchmarks.workload import records
from turntag import Tagger
from turntag_training.data.corpora import chat
from turntag_training.data.corpora.chat import files
from turntag_training.data.corpora.corpus import Dialog
from turntag_training.reports.evaluate import Answer, Scores

_MANY, _TABLE = "`Tagger.label_many`", "`Tagger.label_table`"
_FASTTEXT = "fastText"
_PEERS = {_FASTTEXT: "with_fasttext", "model2vec": "with_model2vec"}


def run(bench: Bench, report: Report) -> None:
    python, written = peers_python(bench.device), chat.written()
    test = files.conversations("heldout/*-test.txt")
    scored = [text for dialog in test for text in dialog.texts]
    conversations = bench.workload.repeated(bench.size(100_000))
    table = polars.DataFrame(records(conversations))
    texts = table["text"].to_list()

    def ours(job: Callable[[Tagger], object]) -> Labelled:
        """As for a peer. The tagger is new, so it has seen no word of the timed texts."""
        tagger = Tagger.load(device=bench.device)
        labelled = tagger.label_many(dialog.utterances() for dialog in test)
        acts = [label.act or "" for labels in labelled for label in labels]
        return Labelled(acts, rate(len(texts), partial(job, tagger)))

    results = bench.take_turns(
        {
            _MANY: partial(ours, lambda tagger: deque(tagger.label_many(conversations), maxlen=0)),
            _TABLE: partial(ours, lambda tagger: tagger.label_table(table)),
        }
        | {
            name: partial(Classifier(program, python, written).label, scored, texts)
            for name, program in _PEERS.items()
        }
    )

    rates = {name: [result.rate for result in rounds] for name, rounds in results.items()}
    scores = {name: score(test, rounds[0].acts) for name, rounds in results.items()}
    for name in (_MANY, _TABLE):
        against = ratios(rates[name], rates[_FASTTEXT])
        report.target(f"{name}, one thread, against {_FASTTEXT}", against, "at least", 1)
    report.table(
        "Classifiers",
        ["One thread", "Utterances a second", "Accuracy", "Macro recall"],
        (
            [name, spread(rates[name]), f"{its.accuracy:.1%}", f"{its.macro_recall:.1%}"]
            for name, its in scores.items()
        ),
        publish=True,
    )


def score(dialogs: list[Dialog], acts: list[str]) -> Scores:
    """There is an act for every utterance. Those that are only context do not count."""
    places = ((dialog, at) for dialog in dialogs for at in range(len(dialog)))
    answers = [Answer(*place, act, 1) for place, act in zip(places, acts, strict=True)]
    return Scores(sorted(set(acts)), [answer for answer in answers if answer.allowed])
