"""A Pipecat strategy under which "uh-huh" does not interrupt the bot, and "wait" does.

    strategies = UserTurnStrategies(start=[DialogActUserTurnStartStrategy(Tagger.load("chat"))])
    user, assistant = LLMContextAggregatorPair(
        context, user_params=LLMUserAggregatorParams(user_turn_strategies=strategies)
    )

Make it the only start strategy: Pipecat's default ones interrupt at any sound. A label takes well
under a millisecond, so it is made on the event loop, and all calls can share one tagger.
"""

from pipecat.frames.frames import (
    BotStartedSpeakingFrame,
    BotStoppedSpeakingFrame,
    Frame,
    InterimTranscriptionFrame,
    TranscriptionFrame,
)
from pipecat.turns.user_start import BaseUserTurnStartStrategy

from turntag import Tagger

# What a listener says without wanting the floor. `other` is a filler, or a sentence's first words.
LISTENING = {"acknowledge", "affirm", "other"}
# How likely those acts must be together, for a text of so many words. A longer one is a turn.
NEEDED = {1: 0.2, 2: 0.9, 3: 0.95}


class DialogActUserTurnStartStrategy(BaseUserTurnStartStrategy):
    """While the bot speaks, starts the user's turn only for words that do more than listen."""

    def __init__(self, tagger: Tagger, **kwargs) -> None:
        super().__init__(**kwargs)
        self._tagger = tagger
        self._bot_speaking = False

    async def handle_user_turn_started(self) -> None:
        self._bot_speaking = False

    async def process_frame(self, frame: Frame) -> None:
        match frame:
            case BotStartedSpeakingFrame():
                self._bot_speaking = True
            case BotStoppedSpeakingFrame():
                self._bot_speaking = False
            case TranscriptionFrame() | InterimTranscriptionFrame() if frame.text.strip():
                if not (self._bot_speaking and self._only_listens(frame.text)):
                    await self.report_user_turn_started()
                elif isinstance(frame, TranscriptionFrame):
                    await self.trigger_reset_aggregation()  # Keep it out of the next real turn.

    def _only_listens(self, text: str) -> bool:
        words = len(text.split())
        if words not in NEEDED:
            return False
        label = self._tagger.conversation().add(text, top_k=len(self._tagger.model.acts))
        chances = {other.act: other.probability for other in label.alternatives}
        chances[label.act] = label.confidence
        return sum(chances[act] for act in LISTENING) >= NEEDED[words]
