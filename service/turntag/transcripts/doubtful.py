"""The rows most worth a person's look: those that the model is torn over, and no two alike.

`most_doubtful` picks them from any labels. `for_correction` makes a table of them, with what was
said before each, that `turntag train` reads once its `act` column has been corrected.
"""

import heapq
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from turntag.results import Label
from turntag.transcripts.labelling.batches import Spool
from turntag.transcripts.shape import Batches, Labelled, Shape

_CANDIDATES_PER_PICK = 20
_MIN_CANDIDATES = 2000
_PICKS_COMPARED = 100
_CHARACTERS_COMPARED = 200
_LEAST_NOVELTY = 0.01
_DIGITS = re.compile(r"\d+")


class Guess(NamedTuple):
    """A text, and the two acts that the model finds likeliest."""

    text: str
    act: str | None
    confidence: float
    second_act: str | None
    second_confidence: float

    @staticmethod
    def of(text: str, label: Label) -> "Guess":
        """The label must have been made with a `top_k` of at least 2."""
        second = next(((one.act, one.probability) for one in label.alternatives), (None, 0))
        return Guess(text, label.act, label.confidence or 0, *second)


class _Candidate(NamedTuple):
    margin: float
    """By how much the likeliest act leads."""
    position: int
    guess: Guess


def most_doubtful(guesses: Iterable[Guess], count: int) -> list[int]:
    """The positions of `count` of the guesses, the most worthwhile first.

    A guess is worth less for each earlier pick that it reads like, or that is torn between the
    same two acts. So its worth only falls, and it is looked at again only when it comes to the top.
    """
    queue = [(c.margin - 1, c.position, c.guess) for c in _candidates(guesses, count)]
    heapq.heapify(queue)
    doubts = {position: -worth for worth, position, _ in queue}
    picks: list[int] = []
    pairs: Counter[frozenset[str | None]] = Counter()
    picked: dict[str | None, deque[set[str]]] = defaultdict(lambda: deque(maxlen=_PICKS_COMPARED))
    while queue and len(picks) < count:
        earlier_worth, position, guess = heapq.heappop(queue)
        letters, pair = _trigrams(guess.text), frozenset((guess.act, guess.second_act))
        likeness = max((len(letters & p) / len(letters | p) for p in picked[guess.act]), default=0)
        novelty = max(1 - likeness**2, _LEAST_NOVELTY)
        worth = min(doubts[position] * novelty / (1 + pairs[pair] / count), -earlier_worth)
        if queue and worth < -queue[0][0]:
            heapq.heappush(queue, (-worth, position, guess))
        else:
            picks.append(position)
            pairs[pair] += 1
            picked[guess.act].append(letters)
    return picks


def _candidates(guesses: Iterable[Guess], count: int) -> list[_Candidate]:
    """A bounded number of the closest calls."""
    size = max(count * _CANDIDATES_PER_PICK, _MIN_CANDIDATES)
    kept: list[_Candidate] = []
    for position, guess in enumerate(guesses):
        if guess.act is not None:
            kept.append(_Candidate(guess.confidence - guess.second_confidence, position, guess))
            if len(kept) == 4 * size:
                kept = _closest(kept, size)
    return _closest(kept, size)


def _closest(candidates: list[_Candidate], size: int) -> list[_Candidate]:
    """Each different text comes before any repeat, so that no common one crowds the rest out."""
    repeats: Counter[str] = Counter()
    ranked = []
    for candidate in sorted(candidates):
        text = _plain(candidate.guess.text)
        ranked.append(
            (repeats[text], candidate._replace(guess=candidate.guess._replace(text=text)))
        )
        repeats[text] += 1
    return [candidate for _, candidate in sorted(ranked)[:size]]


def _plain(text: str) -> str:
    return _DIGITS.sub("0", text[:_CHARACTERS_COMPARED].casefold())


def _trigrams(text: str) -> set[str]:
    padded = f" {text} "
    return {padded[at : at + 3] for at in range(len(text))} or {padded}


def correction_shape(shape: Shape) -> Shape:
    """It has no `confidence`, which would mark its acts as the model's own."""
    guesses = {_guess_name(name): kind for name, kind in shape.own.items() if _is_guess(name)}
    said = dict.fromkeys(("conversation_id", "speaker", "text", "act"), str)
    return Shape(own=said | guesses, last={})


def for_correction(batches: Batches, shape: Shape, count: int, context: int) -> list[Labelled]:
    """Each pick is a small conversation: up to `context` rows with no act, and then the pick."""
    guessed = [name for name in shape.own if _is_guess(name)]
    kept: Spool[Sequence[Labelled]] = Spool()

    def guesses() -> Iterator[Guess]:
        for rows in batches:
            kept.append(rows)
            for row in rows:
                second = row.get("act_2"), row.get("confidence_2") or 0
                yield Guess(row["text"], row["act"], row["confidence"], *second)

    positions = dict.fromkeys(most_doubtful(guesses(), count), ("", 0))
    for position, row in enumerate(row for rows in kept for row in rows):
        if position in positions:
            positions[position] = row["conversation_id"], row["index"]
    said: dict[tuple[str, int], Labelled] = {
        (name, at): {}
        for name, index in positions.values()
        for at in range(max(index - context, 0), index + 1)
    }
    for row in (row for rows in kept for row in rows):
        if (place := (row["conversation_id"], row["index"])) in said:
            said[place] = row
    return [
        {
            "conversation_id": f"{name}@{index}",
            "speaker": said[name, at]["speaker"],
            "text": said[name, at]["text"],
            "act": said[name, at]["act"] if at == index else None,
            **{_guess_name(column): said[name, at][column] for column in guessed if at == index},
        }
        for name, index in positions.values()
        for at in range(max(index - context, 0), index + 1)
    ]


def _is_guess(column: str) -> bool:
    return column.startswith(("act", "confidence"))


def _guess_name(column: str) -> str:
    """`act` is `guess`, and `confidence_2` is `guess_confidence_2`."""
    return column.replace("confidence", "guess_confidence").replace("act", "guess")
