"""A booking bot that lets each message's dialog act decide its next move.

Start `turntag serve`, then run `python examples/chatbot.py [URL]` and type.
"""

import sys
import uuid

from turntag import Client

# The rule for a yes: docs/accuracy.md#acting-on-a-yes
SURE_OF_A_YES = 0.8
# Other moves can be undone, so they need less.
SURE_ENOUGH = 0.5


class Bot:
    def __init__(self) -> None:
        self.wishes: list[str] = []
        """What the user has asked for. While there is anything, the bot awaits a yes."""

    @property
    def question(self) -> str:
        if not self.wishes:
            return "What can I book for you?"
        return f"I have noted this: {'; '.join(self.wishes)}. Shall I book it?"

    def respond(self, message: str, act: str, confidence: float) -> tuple[str, str]:
        """The bot's move, and the line that it says."""
        match act if confidence >= SURE_ENOUGH else None:
            case "handoff":
                return "hand over", "I am passing you to a colleague."
            case "complaint":
                return "hand over", "I am sorry about that. A colleague will take over."
            case "closing":
                return "close", "Goodbye!"
            case "hold" | "unsure":
                return "wait", f"There is no hurry. {self.question}"
            case "not_understood":
                return "repeat", self.question
            case "yes_no_question" | "open_question":
                return "answer", f"We serve dinner every day from six until ten. {self.question}"
        if self.wishes:
            return self._settle(message, act, confidence)
        if act in ("request", "statement"):
            return self._note(message)
        return "listen", self.question

    def _settle(self, message: str, act: str, confidence: float) -> tuple[str, str]:
        """Respond to what the user makes of the offer."""
        if act == "affirm" and confidence >= SURE_OF_A_YES:
            self.wishes.clear()
            return "book", "Your table is booked."
        if act == "deny" and confidence >= SURE_ENOUGH:
            self.wishes.clear()
            return "cancel", "All right, I have booked nothing."
        if act in ("amend", "request"):
            return self._note(message)
        return "ask again", f"I need a clear yes or no. {self.question}"

    def _note(self, wish: str) -> tuple[str, str]:
        self.wishes.append(wish.rstrip(".!?"))
        return "confirm", self.question


def main(url: str = "http://localhost:8000") -> None:
    bot = Bot()
    line = f"Hello! {bot.question}"
    print(f"bot: {line}")
    with Client(url) as client:
        conversation = client.conversation(uuid.uuid4().hex)
        for message in filter(None, map(str.strip, sys.stdin)):
            # The bot's lines go in too: they are what makes an "ok" a yes.
            conversation.add(line, speaker="bot")
            reply = conversation.add(message, speaker="user")
            move, line = bot.respond(message, reply.act, reply.confidence)
            print(f"bot ({reply.act} -> {move}): {line}")
            if move in ("close", "hand over"):
                break
        conversation.delete()


if __name__ == "__main__":
    main(*sys.argv[1:])
