"""A whole training run: learn, export, check, score, and only then put the bundle in place."""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.progress import Progress

from turntag.engine.bundle import (
    CARD,
    ENCODER,
    FORMAT_VERSION,
    HEAD,
    MANIFEST,
    TOKENIZER,
    Bundle,
    Manifest,
    checksum,
)
from turntag.engine.runtime import Model
from turntag.errors import InvalidInputError
from turntag.tagger import Tagger
from turntag_training.data.vectors import source_bundle
from turntag_training.learn import Run, Trained
from turntag_training.model.export import export_files, verify
from turntag_training.reports.card import model_card
from turntag_training.reports.evaluate import Scores, unpunctuated


def train(run: Run, out: Path, progress: Progress, command: str = "") -> Manifest:
    """Write the run's bundle to `out`. `command` is for the model card."""
    out = out.resolve()
    check_destination(out)
    bundle = _with_scores(make_bundle(out.name, run, run.learn(progress)), run)
    write_bundle(bundle, out, command)
    run.checkpoint.unlink(missing_ok=True)
    return bundle.manifest


def make_bundle(name: str, run: Run, trained: Trained) -> Bundle:
    files = export_files(trained.network, trained.tokenizer)
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        labels=run.corpus.labels,
        d1=run.recipe.head.d1,
        d2=run.recipe.head.d2,
        vector_size=trained.network.vector_size,
        files={name: checksum(content) for name, content in files.items()},
        description=run.recipe.description,
        data=run.corpus.credit,
        licence=_licence(run),
        seed=run.seed,
        recipe=run.recipe.model_dump(mode="json"),
    )
    bundle = Bundle(name, manifest, files)
    verify(bundle, trained.network)
    return bundle


def write_bundle(bundle: Bundle, out: Path, command: str = "") -> None:
    """Write beside `out` and then swap, so that an interruption leaves the old bundle whole."""
    check_destination(out)
    contents = {
        **bundle.files,
        MANIFEST: f"{bundle.manifest.model_dump_json(indent=1)}\n".encode(),
        CARD: model_card(bundle.name, bundle.manifest, command).encode(),
    }
    with TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as staging:
        new, old = Path(staging, "new"), Path(staging, "old")
        new.mkdir()
        for name, content in contents.items():
            (new / name).write_bytes(content)
        try:
            if out.exists():
                out.rename(old)
            new.rename(out)
        finally:
            if old.exists() and not out.exists():
                old.rename(out)


def _licence(run: Run) -> str:
    """A model that starts from a bundle is made of that bundle's data too."""
    parent = source_bundle(run.recipe.words.vectors)
    if not (parent and parent.manifest.licence):
        return run.corpus.licence
    own = run.corpus.licence or "not stated"
    if parent.manifest.licence.startswith(own):
        return parent.manifest.licence
    return f"{own}. It starts from {parent.name}, whose data has {parent.manifest.licence}"


def _with_scores(bundle: Bundle, run: Run) -> Bundle:
    tagger = Tagger(Model(bundle))
    parts = {"validation": run.corpus.validation, "test": run.corpus.test}
    if run.recipe.augment.no_punctuation:
        parts |= {f"{name} without punctuation": unpunctuated(parts[name]) for name in parts}
    scores = {name: Scores.of(tagger, part).summary() for name, part in parts.items() if part}
    return replace(bundle, manifest=bundle.manifest.model_copy(update={"scores": scores}))


def check_destination(out: Path) -> None:
    """The folder is replaced, so it may hold nothing but a bundle."""
    out.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(out.parent, os.W_OK):
        raise InvalidInputError(f"Cannot write in {out.parent}.")
    if out.is_file():
        raise InvalidInputError(f"{out} is a file, and a bundle is a folder.")
    names = {path.name for path in out.glob("*")}
    ours = {MANIFEST, CARD, ENCODER, HEAD, TOKENIZER} if {MANIFEST, HEAD} <= names else set()
    if others := names - ours:
        raise InvalidInputError(
            f"{out} holds {min(others)}, which is no part of a bundle. Choose another folder."
        )
