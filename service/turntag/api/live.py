"""Labels live messages. Those that arrive together share model calls and a trip to the store."""

import asyncio
from collections.abc import Sequence
from time import monotonic

from msgspec import Struct

from turntag.api import metrics
from turntag.api.wire import Utterance
from turntag.errors import (
    DuplicateUtteranceError,
    IndexMismatchError,
    InvalidInputError,
    OverloadedError,
    TurntagError,
)
from turntag.replies import Reply
from turntag.runtime import Model, as_name, speaker_hash
from turntag.settings import Settings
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
from turntag.tagger import make_segments
from turntag.text import sentence_spans, text_problem

# A message takes a place in the queue, and one more for each this many characters.
_CHARACTERS_PER_PLACE = 256
# Beyond so many characters the work goes to a thread, so that short texts do not wait for it.
_LONG_TEXT = 2000
_LONG_TOGETHER = 16_000

Result = Reply | TurntagError


class Message(Struct, gc=False):
    """An utterance, and the conversation that it is for."""

    key: str
    conversation_id: str
    utterance: Utterance
    spans: Sequence[tuple[int, int]] = ()
    """Its sentences, once it has been split."""


class _Group:
    """Messages that are labelled together. The first to arrive does the work for all."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.results: list[Result] = []
        self.done = asyncio.Event()


class LiveLabeller:
    """One model's queue. There is no timer: a group is what one pass of the event loop read."""

    def __init__(self, model: Model, store: Store, settings: Settings) -> None:
        self.last_used = 0.0
        self._model = model
        self._store = store
        self._prefix = settings.redis_prefix
        self._places = settings.max_queue
        self._forming: _Group | None = None
        self._groups = metrics.GROUPS.labels(model.name)
        self._labelled = metrics.UTTERANCES.labels(model.name, "live")

    def key(self, tenant: str, conversation_id: str) -> str:
        return make_key(self._prefix, tenant, self._model.name, conversation_id)

    def message(self, tenant: str, conversation_id: str, utterance: Utterance) -> Message:
        if problem := text_problem(utterance.text):
            raise InvalidInputError(problem)
        return Message(self.key(tenant, conversation_id), conversation_id, utterance)

    async def label(self, messages: Sequence[Message]) -> list[Result]:
        """Append the messages in order, and give each its answer or its error."""
        if self._places <= 0:
            return [OverloadedError("Too many utterances are waiting.")] * len(messages)
        self.last_used = monotonic()
        lengths = [len(message.utterance.text) for message in messages]
        places = len(lengths) + sum(lengths) // _CHARACTERS_PER_PLACE
        self._places -= places
        try:
            if max(lengths) > _LONG_TEXT or sum(lengths) > _LONG_TOGETHER:
                return await self._label_long(messages)
            return await self._label_in_group(messages)
        finally:
            self._places += places

    async def _label_long(self, messages: Sequence[Message]) -> list[Result]:
        entries = await asyncio.to_thread(self._encode, messages)
        placements = await self._store.append(entries, self._model.history_length)
        return await asyncio.to_thread(self._answer, messages, entries, placements)

    async def _label_in_group(self, messages: Sequence[Message]) -> list[Result]:
        group = self._forming = self._forming or _Group()
        start = len(group.messages)
        group.messages += messages
        if start:
            await group.done.wait()
        else:
            await self._lead(group)
        if not group.results:
            raise TurntagError("The server failed. Its log has the cause.")
        return group.results[start : start + len(messages)]

    async def _lead(self, group: _Group) -> None:
        """A client's leaving does not interrupt this: uvicorn lets its request run to the end."""
        try:
            await asyncio.sleep(0)  # Requests that have already been read join now.
            self._forming = None
            entries = self._encode(group.messages)
            placements = await self._store.append(entries, self._model.history_length)
            group.results = self._answer(group.messages, entries, placements)
        finally:
            if self._forming is group:
                self._forming = None
            group.done.set()

    def _encode(self, messages: Sequence[Message]) -> list[Entry]:
        texts, speakers = [], []
        for message in messages:
            utterance = message.utterance
            if utterance.split:
                message.spans = sentence_spans(utterance.text)
                texts += [utterance.text[start:end] for start, end in message.spans]
                speakers += [utterance.speaker] * len(message.spans)
            else:
                texts.append(utterance.text)
                speakers.append(utterance.speaker)
        turns = self._model.encode(texts, speakers)
        entries, end = [], 0
        for message in messages:
            utterance = message.utterance
            start, end = end, end + (len(message.spans) or 1)
            own = turns[start:end]
            entries.append(
                Entry(
                    message.key,
                    own,
                    utterance.commit,
                    utterance.expected_index,
                    _receipt(utterance),
                )
            )
        return entries

    def _answer(
        self,
        messages: Sequence[Message],
        entries: Sequence[Entry],
        placements: Sequence[Placement | TurntagError],
    ) -> list[Result]:
        model, results = self._model, list[Result]()
        windows: list[bytes] = []
        answers: list[tuple[Reply, Message, int]] = []
        for message, entry, placement in zip(messages, entries, placements, strict=True):
            if isinstance(placement, TurntagError):
                results.append(placement)
                continue
            outcome, index, history = placement
            if outcome in (DUPLICATE, MISMATCH):
                results.append(_conflict(outcome, index))
                continue
            own, context = model.windows(history, entry.turns)
            windows += own
            answer = Reply(  # The head's results are filled in below.
                conversation_id=message.conversation_id,
                index=index + len(own) - 1,
                act="",
                confidence=0.0,
                context=context,
                alternatives=(),
                model=model.name,
                model_version=model.version,
                utterance_id=message.utterance.utterance_id,
                replayed=outcome == REPLAYED,
            )
            results.append(answer)
            answers.append((answer, message, len(windows) - 1))
        if not windows:
            return results

        top_k = int(max([message.utterance.top_k for message in messages]))
        acts, confidences, alternatives = model.rank(model.classify(windows), top_k)
        for answer, message, last in answers:
            answer.act, answer.confidence = acts[last], confidences[last]
            answer.alternatives = alternatives[last][: int(message.utterance.top_k) - 1]
            if spans := message.spans:
                text = message.utterance.text
                answer.segments = make_segments(text, spans, answer.index, acts, confidences, last)
        self._groups.inc()
        self._labelled.inc(len(windows))
        return results


def _receipt(utterance: Utterance) -> bytes:
    if utterance.utterance_id is None or not utterance.commit:
        return b""
    content = speaker_hash(utterance.speaker) + bytes([utterance.split]) + utterance.text.encode()
    return make_receipt(as_name(utterance.utterance_id), content)


def _conflict(outcome: int, index: int) -> TurntagError:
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
