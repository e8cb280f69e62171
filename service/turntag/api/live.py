"""Labels live messages. Those that arrive together share model calls and a trip to the store."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from time import monotonic

from msgspec import Struct

from turntag.api import metrics
from turntag.api.logs import as_reported
from turntag.api.wire import Utterance
from turntag.engine.runtime import Model, as_name, speaker_hash
from turntag.engine.text import sentence_spans, text_problem
from turntag.errors import (
    DuplicateUtteranceError,
    IndexMismatchError,
    InvalidInputError,
    OverloadedError,
    TurntagError,
)
from turntag.replies import Reply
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

# A message takes a place in the queue, and one more for each this many characters.
_CHARACTERS_PER_PLACE = 256
# Past this, messages start another group, which is encoded while the first is in Redis.
_GROUP_SIZE = 48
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


Deliver = Callable[[list[Result]], None]


class _Group(Struct):
    """Messages that are labelled together, and who gets how many of their results."""

    messages: list[Message] = []
    senders: list[tuple[int, Deliver]] = []
    places: int = 0


class LiveLabeller:
    """One model's queue. There is no timer: a group is what one pass of the event loop read."""

    def __init__(self, model: Model, store: Store, settings: Settings) -> None:
        self.last_used = 0.0
        self._model = model
        self._store = store
        self._prefix = settings.redis_prefix
        self._places = settings.max_queue
        self._forming: _Group | None = None
        self._running: dict[int, asyncio.Task[None]] = {}
        self._long_encoding = asyncio.Lock()
        self._groups = metrics.GROUPS.labels(model.name)
        self._labelled = metrics.UTTERANCES.labels(model.name, "live")

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    def key(self, tenant: str, conversation_id: str) -> str:
        return make_key(self._prefix, tenant, self._model.name, conversation_id)

    def message(self, tenant: str, conversation_id: str, utterance: Utterance) -> Message:
        if problem := text_problem(utterance.text):
            raise InvalidInputError(problem)
        return Message(self.key(tenant, conversation_id), conversation_id, utterance)

    def submit(self, messages: Sequence[Message], deliver: Deliver) -> None:
        """Append the messages in order, and pass the answer or error of each to `deliver`."""
        if self._places <= 0:
            deliver([OverloadedError("Too many utterances are waiting.")] * len(messages))
            return
        longest = total = 0
        for message in messages:
            length = len(message.utterance.text)
            longest, total = max(longest, length), total + length
        if longest > _LONG_TEXT or total > _LONG_TOGETHER:
            group = self._start_group(self._label_long)
        elif self._forming and len(self._forming.messages) < _GROUP_SIZE:
            group = self._forming
        else:
            group = self._forming = self._start_group(self._label_short)
        places = len(messages) + total // _CHARACTERS_PER_PLACE
        self._places -= places
        group.places += places
        group.messages += messages
        group.senders.append((len(messages), deliver))

    async def label(self, messages: Sequence[Message]) -> list[Result]:
        """`submit`, for a coroutine."""
        results: asyncio.Queue[list[Result]] = asyncio.Queue()
        self.submit(messages, results.put_nowait)
        return await results.get()

    def _start_group(self, label: Callable[[list[Message]], Awaitable[list[Result]]]) -> _Group:
        """A group has its own task, so that no client's fate can interrupt it."""
        group = _Group()
        self._running[id(group)] = asyncio.create_task(self._run(group, label))
        return group

    async def _run(
        self, group: _Group, label: Callable[[list[Message]], Awaitable[list[Result]]]
    ) -> None:
        if self._forming is group:
            self._forming = None
        self.last_used = monotonic()
        try:
            results = await label(group.messages)
        except Exception as error:  # noqa: BLE001 - `as_reported` logs it.
            results = [as_reported(error)] * len(group.messages)
        self._places += group.places
        self._running.pop(id(group))
        start = 0
        for count, deliver in group.senders:
            deliver(results[start : start + count])
            start += count
        self._groups.inc()
        self._labelled.inc(
            sum([len(one.segments) or 1 for one in results if isinstance(one, Reply)])
        )

    async def _label_short(self, messages: list[Message]) -> list[Result]:
        entries = self._encode(messages)
        placements = await self._store.append(entries, self._model.history_length)
        return self._answer(messages, entries, placements)

    async def _label_long(self, messages: list[Message]) -> list[Result]:
        async with self._long_encoding:  # Or answers would queue for a thread behind all of these.
            entries = await asyncio.to_thread(self._encode, messages)
        placements = await self._store.append(entries, self._model.history_length)
        return await asyncio.to_thread(self._answer, messages, entries, placements)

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
