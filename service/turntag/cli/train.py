"""`turntag train`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from turntag.cli.data import Data, own_dialogs
from turntag.cli.extra import require_training
from turntag.cli.options import ActColumn, ConversationColumn, Encoding, SpeakerColumn, TextColumn
from turntag.cli.runs import Threads, progress_bar, typed_command, use_threads
from turntag.cli.terminal import printable
from turntag.errors import InvalidInputError

if TYPE_CHECKING:
    from turntag_training.data.corpora.corpus import Corpus


def _option(help_text: str, metavar: str, **settings: Any) -> Any:
    return typer.Option(help=help_text, metavar=metavar, show_default=False, **settings)


def train(
    data: Data,
    out: Annotated[Path, _option("The folder to write the bundle to.", "DIR")],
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
    encoding: Encoding = "utf-8",
) -> None:
    """Train a model and write its bundle. Run it again to resume after an interruption."""
    require_training()
    from turntag_training.data import corpora
    from turntag_training.data.corpora import own
    from turntag_training.learn import Run
    from turntag_training.recipe import load_recipe, recipe_names
    from turntag_training.train import train as run_training

    if data in corpora.CORPORA:
        corpus = corpora.load(data)
        recipe = recipe or (data if data in recipe_names() else None)
    else:
        columns = (text_column, speaker_column, conversation_column, act_column)
        corpus = own.split(own_dialogs(data, *columns, encoding), Path(data).name)
    if not corpus.train:
        raise InvalidInputError(f"{data} is for scoring only: it has no training part.")
    _warn_of_lone_examples(corpus)

    changes = {
        "encoder": _given(kind=encoder),
        "words": _given(vectors=vectors),
        "head": ({} if data in corpora.CORPORA else _head_for(corpus)) | _given(d1=d1, d2=d2),
    }
    chosen = load_recipe(recipe or "default", {name: t for name, t in changes.items() if t})
    use_threads(threads)
    command = typed_command()
    with progress_bar() as progress:
        manifest = run_training(Run(corpus, chosen, seed, device), out, progress, command)
    for part, measures in manifest.scores.items():
        print(f"Accuracy, {part}: {measures['accuracy']:.1%} of {measures['utterances']:,.0f}")
    print(printable(f"Serve it with: turntag serve --model {shlex.quote(str(out.absolute()))}"))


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


def _warn_of_lone_examples(corpus: "Corpus") -> None:
    from turntag_training.data.corpora.own import act_counts

    counts = act_counts(corpus.train + corpus.validation)
    if lone := sorted(act for act, count in counts.items() if count == 1):
        print(
            f"Warning: only one example of {', '.join(map(repr, lone))}, which is too few to "
            "learn from. If that is a misspelt act, mend it; if not, add examples.",
            file=sys.stderr,
        )
