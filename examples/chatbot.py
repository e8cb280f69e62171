"""A booking bot that lets each message's dialog act decide its next move.

Start `turntag serve`, then run `python examples/chatbot.py [URL]` and type.
"""

import sys
import uuid

from turntag import Client

OPENING = "Hello! How can I help you?"
OFFER = "Shall I book a table for two at seven?"
UNSURE = "Sorry, I did not follow that. "
SURE_ENOUGH = 0.5


def next_move(act: str | None, confidence: float | None, last_line: str) -> tuple[str, str]:
    """What the bot does about the user's act, and the line that it says."""
    if (confidence or 0) < SURE_ENOUGH:
        return "clarify", UNSURE + last_line.removeprefix(UNSURE)
    match act:
        case "not_understood":
            return "repeat", last_line
        case "closing":
            return "close", "Goodbye!"
        case "yes_no_question" | "open_question":
            return "answer", "We serve dinner every day from six until ten."
        case "request":
            return "confirm", OFFER
        case "affirm" if last_line.endswith(OFFER):
            return "book", "Your table is booked."
        case "deny" if last_line.endswith(OFFER):
            return "cancel", "All right, I have booked nothing."
        case _:
            return "listen", "Is there anything else I can do for you?"


def main(url: str = "http://localhost:8000") -> None:
    with Client(url) as client:
        conversation = client.conversation(uuid.uuid4().hex)
        line = OPENING
        print(f"bot: {line}")
        for message in filter(str.strip, sys.stdin):
            # The bot's lines go in too: they are what makes an "ok" a yes.
            conversation.add(line, speaker="bot")
            label = conversation.add(message, speaker="user")
            move, line = next_move(label.act, label.confidence, line)
            print(f"bot ({label.act} -> {move}): {line}")
            if move == "close":
                break
        conversation.delete()


if __name__ == "__main__":
    main(*sys.argv[1:])
