"""The pipeline over a store: `prepare` live messages, `append` them, and `answer` each."""

from collections.abc import Sequence

from turntag.engine import pipeline
from turntag.engine.pipeline import Histories, Steps, Turns
from turntag.engine.runtime import Model, as_name, speaker_hash
from turntag.engine.text import text_problem
from turntag.errors import (
    DuplicateUtteranceError,
    IndexMismatchError,
    InvalidInputError,
    TurntagError,
)
from turntag.replies import Reply
from turntag.serving.messages import Message, Utterance
from turntag.state.base import (
    DUPLICATE,
    MISMATCH,
    REPLAYABLE_MESSAGES,
    REPLAYED,
    Entry,
    Placement,
    Store,
    make_key,
    make_receipt,
)

Result = Reply | TurntagError


class LiveLabeller:
    """A model, and the store that has its conversations."""

    def __init__(self, model: Model, store: Store, key_prefix: str) -> None:
        self.model = model
        self._store = store
        self._key_prefix = key_prefix

    def key(self, tenant: str, conversation_id: str) -> str:
        return make_key(self._key_prefix, tenant, self.model.name, conversation_id)

    def message(self, tenant: str, conversation_id: str, utterance: Utterance) -> Message:
        """Address an utterance, unless its text is unfit to wait in the queue."""
        if problem := text_problem(utterance.text):
            raise InvalidInputError(problem)
        return Message(self.key(tenant, conversation_id), conversation_id, utterance)

    def prepare(self, messages: Sequence[Message]) -> Steps[Turns]:
        texts, speakers, split = [], [], []
        for message in messages:
            texts.append(message.utterance.text)
            speakers.append(message.utterance.speaker)
            split.append(message.utterance.split)
        return pipeline.prepare(self.model, texts, speakers, split)

    async def append(
        self, messages: Sequence[Message], turns: Turns
    ) -> list[Placement | TurntagError]:
        """Store each message's turns, and return where they stand, or why they do not."""
        entries = [
            Entry(
                key=message.key,
                turns=self.model.separate(own),
                commit=message.utterance.commit,
                expected_index=message.utterance.expected_index,
                receipt=_receipt(message.utterance),
            )
            for message, own in zip(messages, turns.encoded, strict=True)
            if own
        ]
        placements: list[Placement | TurntagError] = []
        if entries:
            placements += await self._store.append(entries, self.model.history_length)
        for at, reason in sorted(turns.reasons.items()):
            placements.insert(at, InvalidInputError(reason))
        return placements

    def answer(
        self,
        messages: Sequence[Message],
        turns: Turns,
        placements: Sequence[Placement | TurntagError],
    ) -> Steps[list[Result]]:
        model, histories = self.model, Histories([], [])
        errors: dict[int, TurntagError] = {}
        replayed = set()
        for at, placement in enumerate(placements):
            if isinstance(placement, TurntagError) or placement[0] in (DUPLICATE, MISMATCH):
                errors[at] = _refusal(placement)
                turns.skip(at, str(errors[at]))
                index, stored = 0, list[bytes]()
            else:
                outcome, index, stored = placement
                if outcome == REPLAYED:
                    replayed.add(at)
            histories.indices.append(index)
            histories.earlier.append(model.history(stored))

        top_k = int(max([message.utterance.top_k for message in messages]))
        labels = yield from pipeline.finish(model, turns, histories, top_k)
        return [
            errors.get(at)
            or Reply(
                conversation_id=message.conversation_id,
                index=labels.index[at],
                act=labels.act[at],
                confidence=labels.confidence[at],
                context=labels.context[at],
                alternatives=labels.alternatives[at][: int(message.utterance.top_k) - 1],
                segments=labels.segments[at],
                model=model.name,
                model_version=model.version,
                utterance_id=message.utterance.utterance_id,
                replayed=at in replayed,
            )
            for at, message in enumerate(messages)
        ]


def _receipt(utterance: Utterance) -> bytes:
    if utterance.utterance_id is None or not utterance.commit:
        return b""
    content = speaker_hash(utterance.speaker) + bytes([utterance.split]) + utterance.text.encode()
    return make_receipt(as_name(utterance.utterance_id), content)


def _refusal(placement: Placement | TurntagError) -> TurntagError:
    if isinstance(placement, TurntagError):
        return placement
    outcome, index, _ = placement
    if outcome == MISMATCH:
        return IndexMismatchError(
            f"The conversation's next index is {index}, which is not the expected_index.",
            next_index=index,
        )
    return DuplicateUtteranceError(
        f"This utterance_id is already stored at index {index}, either with another text, speaker "
        f"or split, or more than {REPLAYABLE_MESSAGES} messages ago.",
        index=index,
    )
