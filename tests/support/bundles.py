"""Tiny bundles with random weights. Importing this does not import torch."""

from turntag.engine.bundle import Act

WORDS = "hello ok yes no thanks bye what is it can you book a table please sorry ? ! . ,"
ACTS = ["greeting", "question", "answer", "thanks", "closing"]
ENCODERS = {"cnn": {"filters": 16}, "lstm": {"units": 16}}


def tiny_run(encoder="cnn", d1=1, d2=1, seed=0, **options):
    """A run over a five-act corpus. `options` are the encoder's."""
    from turntag_training.data.corpora.corpus import Corpus, Dialog
    from turntag_training.learn import Run
    from turntag_training.recipe import Recipe

    recipe = Recipe.model_validate(
        {
            "words": {"size": 8, "scale": 1.0, "min_count": 1},
            "encoder": {"kind": encoder, **ENCODERS.get(encoder, {}), **options},
            "head": {"d1": d1, "d2": d2, "width": 16, "speakers": True},
        }
    )
    dialogs = [Dialog.of([("a", WORDS, (act,)) for act in ACTS])]
    labels = [Act(name=act, tags=[act]) for act in ACTS]
    return Run(Corpus(labels, dialogs, dialogs, []), recipe, seed)


def make_bundle(folder, encoder="cnn", d1=1, d2=1, seed=0, **options):
    """Write a bundle whose answers depend clearly on text, history and speakers."""
    from turntag_training import train

    run = tiny_run(encoder, d1, d2, seed, **options)
    untrained = run.start()
    for weight in (untrained.network.head.w.weight, untrained.network.head.u.weight):
        weight.data *= 4
    train.write_bundle(train.make_bundle(folder.name, run, untrained), folder)
    return folder
