"""`turntag inspect`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from turntag.cli.extra import require_training
from turntag.cli.options import Encoding, TextColumn
from turntag.cli.terminal import printable
from turntag.errors import InvalidInputError

if TYPE_CHECKING:
    from turntag.engine.bundle import Manifest


def inspect(
    model: Annotated[str, Argument(metavar="MODEL", help="A shipped model or a folder.")],
    data: Annotated[
        str | None,
        Argument(
            metavar="[CORPUS_OR_FILE]",
            help="Where to look for n-grams. By default, the model's own corpus if it has been "
            "fetched, or else the conversations that come with turntag.",
        ),
    ] = None,
    top: Annotated[int, Option(metavar="N", min=1, help="How many n-grams for each.")] = 5,
    text_column: TextColumn = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Show the n-grams that most excite each first-layer feature detector."""
    require_training("onnx")
    from turntag.engine.bundle import Bundle
    from turntag_training.data.corpora import CORPORA, load
    from turntag_training.data.corpora.chat.files import conversations
    from turntag_training.reports.detectors import detectors

    bundle = Bundle.open(model)
    data = data or _own_corpus(bundle.manifest)
    if data is None or data in CORPORA:
        dialogs = load(data).validation if data else conversations("train/*.txt")
        texts = [text for dialog in dialogs for text in dialog.texts]
        source = f"the validation part of {data}" if data else "turntag's written conversations"
    else:
        texts, source = _file_texts(Path(data), text_column, encoding), data
    if not texts:
        raise InvalidInputError(f"There is no text in {source}.")
    print(printable(f"N-grams from {source}."), file=sys.stderr)
    for name, ngrams in detectors(bundle, texts, top):
        lines = [f"{response:9.3f}  {printable(ngram)}" for ngram, response in ngrams]
        print(name, *lines, sep="\n")


def _own_corpus(manifest: "Manifest") -> str | None:
    """A bundle does not name its corpus, but it carries the corpus's credit."""
    from turntag_training.data.corpora import CORPORA

    for name, entry in reversed(CORPORA.items()):
        if [a.credit for a in entry.archives if a.path.exists()] == [manifest.data]:
            return name
    return None


def _file_texts(path: Path, column: str | None, encoding: str) -> list[str]:
    from turntag.engine.text import text_problem
    from turntag.transcripts import Columns, read_rows

    rows = read_rows([path], Columns(text=column), encoding)
    return [row.text for row in rows if not text_problem(row.text)]
