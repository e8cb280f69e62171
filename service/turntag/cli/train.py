"""`turntag train`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from turntag.cli.data import Data, IgnoreAct, own_dialogs, warn_of_lone_examples
from turntag.cli.extra import require_training
from turntag.cli.options import ActColumn, ConversationColumn, Encoding, SpeakerColumn, TextColumn
from turntag.cli.runs import Threads, progress_bar, typed_command, use_threads
from turntag.cli.teach import default_parent, teach
from turntag.cli.terminal import printable
from turntag.errors import InvalidInputError

if TYPE_CHECKING:
    from turntag_training.data.corpora.corpus import Corpus

_NO_PARENT = "none"


class _Shape(NamedTuple):
    """The options that say what kind of network to make."""

    recipe: str | None
    encoder: str | None
    d1: int | None
    d2: int | None
    vectors: str | None


def _option(help_text: str, metavar: str, **settings: Any) -> Any:
    return typer.Option(help=help_text, metavar=metavar, show_default=False, **settings)


def train(
    data: Data,
    out: Annotated[Path, _option("The folder to write the bundle to.", "DIR")],
    parent: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="MODEL|none",
            help="Keep this model's acts and what it knows, and learn the file on top. `none` "
            "learns the file's acts alone. By default, chat if it has all of the file's acts.",
        ),
    ] = None,
    recipe: Annotated[
        str | None, _option("By default, the corpus's own or `default`.", "NAME_OR_TOML")
    ] = None,
    encoder: Annotated[str | None, _option("cnn, lstm, dcnn, nbow or max-tdnn.", "KIND")] = None,
    d1: Annotated[int | None, _option("The history of the head's first layer.", "N", min=0)] = None,
    d2: Annotated[int | None, _option("The history of its second layer.", "N", min=0)] = None,
    vectors: Annotated[
        str | None, _option("GloVe or word2vec text, a bundle or a Hugging Face model.", "SOURCE")
    ] = None,
    seed: Annotated[int, _option("Decides every random choice.", "N", min=0)] = 0,
    device: Annotated[Literal["cpu", "cuda"], typer.Option(help="Where to train.")] = "cpu",
    threads: Threads = 1,
    text_column: TextColumn = None,
    speaker_column: SpeakerColumn = None,
    conversation_column: ConversationColumn = None,
    act_column: ActColumn = None,
    ignore_act: IgnoreAct = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Teach a model your corrections and acts, or train a new one, and write its bundle."""
    require_training()
    from turntag_training.data import corpora
    from turntag_training.data.corpora import own

    use_threads(threads)
    shape = _Shape(recipe, encoder, d1, d2, vectors)
    shaped = any(option is not None for option in shape)
    if parent not in (None, _NO_PARENT) and (shaped or data in corpora.CORPORA):
        raise InvalidInputError(
            "--from teaches a file to a model of a fixed shape, so it goes with no corpus and "
            "none of --recipe, --encoder, --d1, --d2 and --vectors."
        )
    if data in corpora.CORPORA:
        _train(corpora.load(data).ignoring(ignore_act or ()), data, shape, out, seed, device)
    else:
        columns = (text_column, speaker_column, conversation_column, act_column)
        dialogs, name = own_dialogs(data, *columns, encoding), Path(data).name
        dialogs = [dialog.ignoring(ignore_act or ()) for dialog in dialogs]
        if parent is None and not shaped:
            parent = default_parent(dialogs)
        if parent is None or parent == _NO_PARENT:
            _train(own.split(dialogs, name), None, shape, out, seed, device)
        else:
            teach(parent, dialogs, name, out, seed, device)
    print(printable(f"Serve it with: turntag serve --model {shlex.quote(str(out.absolute()))}"))


def _train(
    corpus: "Corpus", name: str | None, shape: _Shape, out: Path, seed: int, device: str
) -> None:
    """Learn the acts of a corpus of this name, or of a user's file."""
    from turntag_training.data.corpora.own import act_counts
    from turntag_training.data.vectors import source_bundle
    from turntag_training.learn import Run
    from turntag_training.recipe import load_recipe, recipe_names
    from turntag_training.reports.evaluate import too_few
    from turntag_training.train import train as run_training

    if not corpus.train:
        raise InvalidInputError(f"{name} is for scoring only: it has no training part.")
    warn_of_lone_examples(act_counts(corpus.train + corpus.validation))
    changes = {
        "encoder": _given(kind=shape.encoder),
        "words": _given(vectors=shape.vectors),
        "head": ({} if name else _head_for(corpus)) | _given(d1=shape.d1, d2=shape.d2),
    }
    recipe = shape.recipe or (name if name and name in recipe_names() else "default")
    run = Run(corpus, load_recipe(recipe, {k: v for k, v in changes.items() if v}), seed, device)
    if source_bundle(shape.vectors) and not run.start().adopted:
        raise InvalidInputError(
            f"No layer of {shape.vectors} fits the recipe {recipe}. To go on from that model, use "
            "--from; to take only its encoder, give a --recipe that has the same."
        )
    with progress_bar() as progress:
        manifest = run_training(run, out, progress, typed_command())
    for part, measures in manifest.scores.items():
        rows = measures["utterances"]
        print(f"Accuracy, {part}: {measures['accuracy']:.1%} of {rows:,.0f}{too_few(rows)}")


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def _head_for(corpus: "Corpus") -> dict[str, object]:
    """Leave out weights that the data would never train: in use they would add noise."""
    head: dict[str, object] = {}
    if all(len(dialog) == 1 for dialog in corpus.train):
        head |= {"d1": 0, "speakers": False}
    if not any(any(dialog.speakers) for dialog in corpus.train):
        head["speakers"] = False
    return head
