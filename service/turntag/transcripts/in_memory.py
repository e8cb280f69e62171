"""Labels a data frame by the rules for a file, but a column at a time."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from turntag.engine.pipeline import Labels, complete
from turntag.engine.text import sentence_spans, text_problem
from turntag.errors import InvalidInputError
from turntag.tagger import UTTERANCES_PER_BATCH, Conversation, Tagger, check_top_k
from turntag.transcripts.columns import Columns
from turntag.transcripts.formats.paths import value_at
from turntag.transcripts.rows import as_string, speaker_key
from turntag.transcripts.shape import REASON, Shape, alternative_columns
from turntag.transcripts.source import Source
from turntag.transcripts.tables.frames import frame_of
from turntag.transcripts.tables.header import ROWS_SAMPLED
from turntag.utterances import Said, joined_text, read_message

_ADDED = {"index": int, "act": str, "confidence": float}
_SOURCE = Source("The table", b"", input_format="xlsx")  # So that an error names a row.


def label_table(tagger: Tagger, table: Any, columns: Columns, *, split: bool, top_k: int) -> Any:
    """The table with our columns after its own."""
    check_top_k(top_k)
    frame, reader = frame_of(table), _Reader(table, columns)
    ids, said, added = reader.conversation_ids(), reader.said(), {}
    if split:
        rows, said = _by_sentence(said)
        table, ids = frame.take(table, rows), [ids[row] for row in rows]
        added[reader.text_column] = (str, said.texts.copy())
    for at in said.reasons:
        said.texts[at] = ""

    top_k = min(top_k, len(tagger.model.acts))
    shape = Shape(others={name: set() for name in reader.names}, own=_ADDED).with_top_k(top_k)
    found: dict[str, list[Any]] = defaultdict(list)
    conversations: dict[str, Conversation] = defaultdict(tagger.conversation)
    for start in range(0, len(ids), UTTERANCES_PER_BATCH):
        part = slice(start, start + UTTERANCES_PER_BATCH)
        owners = [conversations[name] for name in ids[part]]
        steps = tagger.advance_in_steps(owners, said.texts[part], said.speakers[part], top_k=top_k)
        for name, values in _as_columns(complete(steps), top_k).items():
            found[name] += values
    for at, reason in said.reasons.items():
        found[REASON][at] = reason
    ours = {name: (kind, found[name]) for name, kind in {**shape.own, **shape.last}.items()}
    return frame.extend(table, shape.renamed(), added | ours)


class _Reader:
    """Finds a table's columns, and reads their cells as those of a file."""

    def __init__(self, table: Any, columns: Columns) -> None:
        self._table, self._frame = table, frame_of(table)
        self.names = list(map(str, self._frame.names(table)))
        paths = [path for path in columns.given.values() if path.partition(".")[0] in self.names]
        sample = {name: self._cells(name, ROWS_SAMPLED) for name in [*self.names, *paths]}
        self._chosen = columns.choose(sample)
        self.text_column = str(self._chosen.text)
        for name in self._chosen.given.values():
            if self.names.count(name) > 1:
                raise InvalidInputError(f"Several columns are named {name!r}. Keep one of them.")

    def conversation_ids(self) -> list[str]:
        column = self._chosen.conversation
        ids = list(map(str.strip, self._strings(column, "conversation id")))
        if column and "" in ids:
            raise _SOURCE.error(ids.index("") + 1, f"{column!r} is blank. Fill it in.")
        return ids

    def said(self) -> Said:
        chosen = self._chosen
        speakers = self._strings(chosen.speaker, "speaker")
        said = Said(self._strings(chosen.text, "text"), list(map(speaker_key, speakers)))
        # As in a file: where rows name their conversation, `system` may well be the bot.
        if (chosen.text, chosen.speaker, chosen.conversation) == ("content", "role", None):
            for at, (text, role) in enumerate(zip(said.texts, speakers, strict=True)):
                if reason := read_message({"role": role, "content": text})[2]:
                    said.reasons[at] = reason
        return said

    def _strings(self, name: str | None, role: str) -> list[str]:
        if not name:
            return [""] * len(self._table)
        return [
            cell if isinstance(cell, str) else _as_string(cell, role, row)
            for row, cell in enumerate(self._cells(name, len(self._table)), 1)
        ]

    def _cells(self, name: str, limit: int) -> list[Any]:
        if name in self.names:
            return self._frame.values(self._table, self.names.index(name), limit)
        column, _, path = name.partition(".")
        return [value_at(cell, path) for cell in self._cells(column, limit)]


def _as_string(cell: object, role: str, row: int) -> str:
    return as_string(joined_text(cell) if role == "text" else cell, role, _SOURCE, row)


def _by_sentence(said: Said) -> tuple[list[int], Said]:
    """Each sentence as an utterance, and the row that it is from. A skipped row stays whole."""
    rows: list[int] = []
    sentences = Said()
    for row, text in enumerate(said.texts):
        if row in said.reasons:
            sentences.reasons[len(rows)] = said.reasons[row]
        is_skipped = row in said.reasons or text_problem(text)
        for start, end in [(0, len(text))] if is_skipped else sentence_spans(text):
            rows.append(row)
            sentences.texts.append(text[start:end])
            sentences.speakers.append(said.speakers[row])
    return rows, sentences


def _as_columns(labels: Labels, top_k: int) -> dict[str, Sequence[Any]]:
    columns = {name: getattr(labels, name) for name in (*_ADDED, REASON)}
    for rank, (act, confidence) in enumerate(alternative_columns(top_k)):
        ranked = [others[rank] if others else None for others in labels.alternatives]
        columns[act] = [other and other.act for other in ranked]
        columns[confidence] = [other and other.probability for other in ranked]
    return columns
