"""Labels a batch of rows in two steps, each of which can be done in any process.

Between the steps, whoever sees the batches in order looks up how their conversations stood before.
"""

from collections import defaultdict
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from turntag.engine.bundle import Bundle
from turntag.engine.pipeline import Labels, Turns, complete, finish, prepare
from turntag.engine.runtime import Model
from turntag.tagger import Conversation, Tagger, add_turns
from turntag.transcripts.labelling.batches import Batch, Cells
from turntag.transcripts.rows import speaker_key
from turntag.transcripts.shape import REASON, Labelled, Shape, alternative_columns

_ROWS_PER_PIECE = 2048
_BYTES_PER_PIECE = 8 << 20
_BYTES_PER_ROW = 2048


class Encoded(NamedTuple):
    """A batch after the first step."""

    batch: Batch
    turns: Turns
    """Without their texts, which the batch has."""
    conversation_ids: list[str]

    @property
    def most_bytes(self) -> int:
        """A bound on the size of its output, since each sentence repeats its row's other cells."""
        sentences = sum(map(len, self.turns.spans.values()))
        return sentences * (self.batch.widest + _BYTES_PER_ROW)


Starts = dict[str, tuple[int, bytes]]
"""The next index and the history of each conversation that began before a batch."""


@dataclass(frozen=True)
class Labeller:
    tagger: Tagger
    split: bool = False
    top_k: int = 1
    """At most the number of the model's acts."""

    def encode(self, batch: Batch) -> Encoded:
        cells = batch.unpack()
        speakers, split = list(map(speaker_key, cells.speakers)), [self.split] * batch.rows
        turns = complete(prepare(self.tagger.model, cells.texts, speakers, split))
        turns.texts = ()
        return Encoded(batch, turns, cells.conversation_ids)

    def advance(self, encoded: Encoded, open_: MutableMapping[str, Conversation]) -> Starts:
        """Add the batch to the open conversations, and return how they stood before it."""
        added: dict[str, list[bytes]] = defaultdict(list)
        for name, turns in zip(encoded.conversation_ids, encoded.turns.encoded, strict=True):
            added[name].append(turns)
        conversations = [open_.setdefault(name, self.tagger.conversation()) for name in added]
        before = add_turns(self.tagger.model, conversations, list(map(b"".join, added.values())))
        places = zip(added, before.indices, before.earlier, strict=True)
        return {name: (index, history) for name, index, history in places if index}

    def label(self, encoded: Encoded, starts: Starts, shape: Shape) -> Iterator[list[Labelled]]:
        """The output's rows, in pieces of bounded size."""
        model, renamed = self.tagger.model, shape.renamed()
        conversations: dict[str, Conversation] = defaultdict(self.tagger.conversation)
        for name, start in starts.items():
            conversations[name].next_index, conversations[name].history = start
        for cells, turns in self._pieces(encoded):
            owners = [conversations[name] for name in cells.conversation_ids]
            histories = add_turns(model, owners, turns.encoded)
            labels = complete(finish(model, turns, histories, self.top_k))
            yield self._rows(cells, labels, renamed)

    def _pieces(self, encoded: Encoded) -> Iterator[tuple[Cells, Turns]]:
        """With `split`, each sentence becomes a row of its own."""
        cells, whole = encoded.batch.unpack(), encoded.turns
        if not whole.spans:
            yield cells, whole
            return
        size = max(1, min(_ROWS_PER_PIECE, _BYTES_PER_PIECE // encoded.batch.widest))
        sentences = (
            (at, text[start:end], turn)
            for at, text in enumerate(cells.texts)
            for (start, end), turn in zip(
                whole.spans.get(at, [(0, len(text))]),
                self.tagger.model.separate(whole.encoded[at]) or [b""],
                strict=True,
            )
        )
        while piece := list(islice(sentences, size)):
            rows, texts, turns = map(list[Any], zip(*piece, strict=True))
            picked = Cells(*([column[at] for at in rows] for column in cells))
            reasons = {n: whole.reasons[at] for n, at in enumerate(rows) if at in whole.reasons}
            yield picked._replace(texts=texts), Turns(texts, turns, spans={}, reasons=reasons)

    def _rows(self, cells: Cells, labels: Labels, renamed: dict[str, str]) -> list[Labelled]:
        rows: list[Labelled] = [
            {
                "conversation_id": conversation_id,
                "index": index,
                "speaker": speaker,
                "text": text,
                "act": act,
                "confidence": confidence,
            }
            for conversation_id, speaker, text, index, act, confidence in zip(
                *cells[:3], labels.index, labels.act, labels.confidence, strict=True
            )
        ]
        for rank, (act, confidence) in enumerate(alternative_columns(self.top_k)):
            for row, less_likely in zip(rows, labels.alternatives, strict=True):
                row[act] = less_likely[rank].act if less_likely else None
                row[confidence] = less_likely[rank].probability if less_likely else None
        for row, others, reason in zip(rows, cells.others, labels.reason, strict=True):
            row.update({renamed.get(k, k): v for k, v in others.items()} if renamed else others)
            if reason:
                row[REASON] = reason
        return rows


def load_labeller(bundle: Bundle, split: bool, top_k: int) -> Labeller:
    return Labeller(Tagger(Model(bundle)), split, top_k)
