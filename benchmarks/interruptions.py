"""`make interruptions`: how well strategies for Pipecat tell a listener from a real turn.

Each Switchboard utterance that follows one by the other speaker is played, without punctuation,
to a strategy that believes its bot is speaking. People labelled which are backchannels.
"""

import argparse
import asyncio
import re
from collections.abc import Iterator, Sequence
from statistics import mean
from typing import NamedTuple

from loguru import logger
from pipecat.frames.frames import (
    BotStartedSpeakingFrame,
    InterimTranscriptionFrame,
    TranscriptionFrame,
)
from pipecat.turns.user_start import BaseUserTurnStartStrategy, MinWordsUserTurnStartStrategy

from examples.pipecat_turns import DialogActUserTurnStartStrategy
from turntag import Tagger
from turntag_training.data.corpora import swda
from turntag_training.data.corpora.corpus import Dialog

BACKCHANNELS = {"backchannel", "response_acknowledgement"}
# Acts that may be either, such as agreement, appreciation and broken-off starts, are left out.
REAL_TURNS = {
    *("statement", "opinion", "directive", "offer", "reject", "not_understood"),
    *("yes_no_question", "wh_question", "open_question"),
    *("declarative_yes_no_question", "declarative_wh_question"),
}
HEADINGS = [
    *("Transcripts", "Strategy", "Backchannels that interrupt", "Real turns that do not interrupt"),
    *("All errors", "Mean words heard before the bot stops"),
]

Speech = tuple[str, bool]
"""A text, and whether it should interrupt."""


class Score(NamedTuple):
    needless: int
    missed: int
    words_heard: float
    """The mean, in the real turns that did interrupt."""


def speech_in(dialogs: Sequence[Dialog]) -> Iterator[Speech]:
    for dialog in dialogs:
        for at in range(1, len(dialog)):
            act, text = dialog.acts[at][0], as_recognised(dialog.texts[at])
            follows_other = dialog.speakers[at] != dialog.speakers[at - 1]
            if text and follows_other and act in BACKCHANNELS | REAL_TURNS:
                yield text, act in REAL_TURNS


def as_recognised(text: str) -> str:
    """Without punctuation, capitals or notes such as <laughter>. "uh-huh" stays one word."""
    return " ".join(re.findall(r"\w+(?:['-]\w+)*", re.sub("<.*?>", " ", text.lower())))


async def measure(
    strategy: BaseUserTurnStartStrategy, speech: Sequence[Speech], *, partial: bool
) -> Score:
    """With `partial`, the strategy also gets a transcript after each word."""
    started = asyncio.Event()
    strategy.add_event_handler("on_user_turn_started", lambda *_: started.set())

    async def words_until_it_starts(words: list[str]) -> int | None:
        started.clear()
        await strategy.process_frame(BotStartedSpeakingFrame())
        for count in range(1 if partial else len(words), len(words) + 1):
            kind = TranscriptionFrame if count == len(words) else InterimTranscriptionFrame
            await strategy.process_frame(kind(" ".join(words[:count]), "user", ""))
            if started.is_set():
                return count
        return None

    results = [(await words_until_it_starts(text.split()), is_turn) for text, is_turn in speech]
    return Score(
        needless=sum(bool(count) for count, is_turn in results if not is_turn),
        missed=sum(not count for count, is_turn in results if is_turn),
        words_heard=mean(count for count, is_turn in results if is_turn and count),
    )


async def main(part: str) -> None:
    speech = list(speech_in(getattr(swda.read(), part)))
    turns, tagger = sum(is_turn for _, is_turn in speech), Tagger.load("chat")
    print(f"`chat` {tagger.model.version} on SwDA's {part} part:")
    print(f"{len(speech) - turns:,} backchannels and {turns:,} real turns.\n")
    print_row(*HEADINGS)
    print_row(*["---"] * len(HEADINGS))
    for transcripts, partial in {"Final only": False, "Word by word": True}.items():
        strategies = {
            "At least 2 words": MinWordsUserTurnStartStrategy(min_words=2),
            "At least 3 words": MinWordsUserTurnStartStrategy(min_words=3),
            "turntag": DialogActUserTurnStartStrategy(tagger),
        }
        for name, strategy in strategies.items():
            needless, missed, words_heard = await measure(strategy, speech, partial=partial)
            heard = f"{words_heard:.1f}" if partial else "all"
            print_row(transcripts, name, needless, missed, needless + missed, heard)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["validation", "test"], default="test")
    logger.disable("pipecat")
    asyncio.run(main(parser.parse_args().part))
