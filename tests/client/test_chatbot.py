"""examples/chatbot.py, as a user runs it."""

import re
import runpy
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


def test_an_offer_stays_open_while_the_bot_is_unsure():
    bot = runpy.run_path(str(CHATBOT))
    move, line = bot["next_move"]("affirm", 0.3, bot["OFFER"])
    assert move == "clarify"
    assert bot["next_move"]("affirm", 0.3, line) == (move, line)
    assert bot["next_move"]("deny", 0.9, line)[0] == "cancel"
