"""examples/chatbot.py, as a user runs it."""

import re
import subprocess
import sys
from pathlib import Path

CHATBOT = Path(__file__).parents[2] / "examples" / "chatbot.py"


def test_the_bot_answers_confirms_repeats_books_and_closes(server):
    typed = [
        "What time do you open?",
        "",
        "Please book me a table for tonight.",
        "Sorry, I didn't understand. Can you repeat that?",
        "Yes please",
        "Goodbye!",
        "This comes too late.",
    ]
    output = subprocess.check_output(
        [sys.executable, CHATBOT, server.url], input="\n".join(typed), text=True
    )
    moves = re.findall(r"-> (\w+)\): (.*)", output)
    assert [move for move, _ in moves] == ["answer", "confirm", "repeat", "book", "close"], output
    assert moves[2][1] == moves[1][1]
