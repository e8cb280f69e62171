"""examples/pipecat_turns.py, in a pipeline with scripted speech. test_frameworks.py runs this."""

import asyncio

import pytest
from pipecat.frames.frames import (
    BotStartedSpeakingFrame,
    BotStoppedSpeakingFrame,
    InterimTranscriptionFrame,
    InterruptionFrame,
    TranscriptionFrame,
)
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.tests.utils import SleepFrame, run_test
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies

from benchmarks import interruptions
from examples.pipecat_turns import DialogActUserTurnStartStrategy
from turntag import Tagger

TAGGER = Tagger.load("chat")


def call(*script):
    """Whether the bot was interrupted, and what its language model was told.

    A string is speech, of which a partial transcript comes first.
    """
    frames = []
    for step in script:
        if isinstance(step, str):
            frames += [InterimTranscriptionFrame(step, "user", ""), SleepFrame(0.05)]
            step = TranscriptionFrame(step, "user", "")
        frames += [step, SleepFrame(0.05)]

    async def run():
        strategies = UserTurnStrategies(
            start=[DialogActUserTurnStartStrategy(TAGGER)],
            stop=[SpeechTimeoutUserTurnStopStrategy()],
        )
        context = LLMContext()
        user, _ = LLMContextAggregatorPair(
            context, user_params=LLMUserAggregatorParams(user_turn_strategies=strategies)
        )
        passed, _ = await run_test(user, frames_to_send=frames, start_timeout=60)
        interrupted = any(isinstance(frame, InterruptionFrame) for frame in passed)
        return interrupted, [message["content"] for message in context.messages]

    return asyncio.run(run())


def test_a_listener_does_not_interrupt():
    speech = ["uh-huh", "yeah", "Okay.", "oh I see", "mm-hmm", " "]
    assert call(BotStartedSpeakingFrame(), *speech) == (False, [])


@pytest.mark.parametrize("text", ["wait", "stop", "no", "why", "how much is it"])
def test_a_real_turn_interrupts_and_is_all_that_the_model_is_told(text):
    assert call(BotStartedSpeakingFrame(), "uh-huh", text) == (True, [text])


def test_once_the_bot_is_silent_any_word_is_a_turn():
    assert call(BotStartedSpeakingFrame(), "uh-huh", BotStoppedSpeakingFrame(), "yeah")[1] == [
        "yeah"
    ]


def test_the_measurement_counts_both_kinds_of_error():
    speech = [("yeah", False), ("oh I see", False), ("wait", True), ("how much is it", True)]
    three_words = interruptions.MinWordsUserTurnStartStrategy(min_words=3)
    score = asyncio.run(interruptions.measure(three_words, speech, partial=True))
    assert score == interruptions.Score(needless=1, missed=1, words_heard=3)
