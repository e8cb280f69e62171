"""Corpora that people labelled in six more languages, mapped to the `chat` acts for scoring."""

import csv
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from io import StringIO
from itertools import groupby

from turntag_training.data.corpora.archive import Archive
from turntag_training.data.corpora.chat import sgd
from turntag_training.data.corpora.chat.acts import LABELS, tag_table
from turntag_training.data.corpora.corpus import Acts, Corpus, Dialog

_GITHUB = "https://raw.githubusercontent.com"
_COD_LANGUAGES = ("ar", "id", "ru")

ARCHIVE = Archive(
    "languages",
    "DIHANA (Benedí et al. 2006) and Verbmobil 2, in the form of MIAM (Colombo, Chapuis et al. "
    "2021); CPED (Chen et al. 2022); COD (Majewska et al. 2023)",
    "Apache-2.0 (CPED); none stated for the others. For scoring only.",
    (
        f"{_GITHUB}/eusip/MIAM/main/dihana/dev.csv",
        f"{_GITHUB}/eusip/MIAM/main/vm2/dev.csv",
        f"{_GITHUB}/scutcyr/CPED/HEAD/data/CPED/valid_split.csv",
        *(f"{_GITHUB}/cambridgeltl/COD/HEAD/{code}_dev.json" for code in _COD_LANGUAGES),
    ),
)

_QUESTIONS = "open_question yes_no_question"
_DIHANA = tag_table(
    {
        "Apertura": "greeting open_question offer",
        "Cierre": "closing thanks deny",
        "Pregunta": f"request {_QUESTIONS}",
        "Respuesta": "statement",
        "Confirmacion": "yes_no_question offer",
        "Nueva_consulta": "offer yes_no_question",
        "Espera": "hold",
        "Afirmacion": "affirm",
        "Negacion": "deny",
        "No_entendido": "not_understood",
    }
)
_VERBMOBIL = tag_table(
    {
        "GREET": "greeting",
        "BYE": "closing",
        "THANK": "thanks",
        "INFORM GIVE_REASON": "statement",
        "ACCEPT FEEDBACK_POSITIVE": "affirm acknowledge",
        "BACKCHANNEL": "acknowledge",
        "REJECT FEEDBACK_NEGATIVE": "deny amend",
        "COMMIT OFFER": "offer",
        "REQUEST REQUEST_SUGGEST REQUEST_COMMENT": f"request {_QUESTIONS}",
    }
)
_CPED = tag_table(
    {
        "greeting": "greeting",
        "conventional-closing": "closing",
        "thanking": "thanks",
        "apology": "apology",
        "question": _QUESTIONS,
        "command": "request hold",
        "statement-non-opinion statement-opinion": "statement",
        "agreement": "affirm",
        "disagreement reject": "deny",
        "acknowledge": "acknowledge affirm",
    }
)


def read() -> Corpus:
    """Each language is a source. Its first half is for validation, and its second the test."""
    languages = [
        list(_table("dihana/dev.csv", "Dialogue_Act", _DIHANA, "es")),
        list(map(_last_line_alone, _table("vm2/dev.csv", "Dialogue_Act", _VERBMOBIL, "de"))),
        list(_table("valid_split.csv", "DA", _CPED, "zh")),
        *map(_cod, _COD_LANGUAGES),
    ]
    validation = [dialog for dialogs in languages for dialog in dialogs[: len(dialogs) // 2]]
    test = [dialog for dialogs in languages for dialog in dialogs[len(dialogs) // 2 :]]
    return Corpus(LABELS, [], validation, test, ARCHIVE.credit, ARCHIVE.licence)


def _table(file: str, tag: str, acts: Mapping[str, Acts], language: str) -> Iterator[Dialog]:
    lines = csv.DictReader(StringIO(ARCHIVE.text(file, "utf-8-sig")))
    for _, dialog in groupby(lines, lambda line: line["Dialogue_ID"]):
        rows = ((line["Speaker"], line["Utterance"], acts.get(line[tag], ())) for line in dialog)
        yield Dialog.of(rows, language)


def _last_line_alone(window: Dialog) -> Dialog:
    """Verbmobil's dialogs are overlapping windows, so only the last line of each is scored."""
    acts = [()] * (len(window) - 1) + [window.acts[-1]]
    return replace(window, acts=acts)


def _cod(language: str) -> list[Dialog]:
    """It has the form of SGD. Turns with several tags are only context."""
    return [
        Dialog.of(
            (
                (t["speaker"], t["utterance"], sgd.acts_of(t) if len(sgd.tags_of(t)) == 1 else ())
                for t in record["turns"]
            ),
            language,
        )
        for record in json.loads(ARCHIVE.text(f"{language}_dev.json"))
    ]
