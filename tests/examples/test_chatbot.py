"""examples/chatbot.py, as a user runs it."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from turntag import Tagger

CHATBOT = Path(__file__).parents[2] / "examples" / "chatbot.py"
ASK = "Please book me a table for tonight."


def moves(server, typed):
    command = [sys.executable, CHATBOT, server.url]
    output = subprocess.check_output(command, input="\n".join(typed), text=True)
    return re.findall(r"-> ([\w ]+)\): (.*)", output)


def test_the_bot_answers_amends_waits_books_and_closes(server):
    expected = {
        "What time do you open?": "answer",
        ASK: "confirm",
        "Yes, but make it for three people.": "confirm",
        "Sorry, I didn't understand. Can you repeat that?": "repeat",
        "Hold on a second.": "wait",
        "I'm not sure.": "wait",
        "Yes please": "book",
        "Goodbye!": "close",
    }
    made = moves(server, ["", *expected, "This comes too late."])
    assert [move for move, _ in made] == list(expected.values()), made
    assert made[3][1] == made[2][1]
    assert re.search("for tonight.*for three people", made[3][1])


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("No thanks, I changed my mind.", "cancel"),
        ("I want to talk to a human.", "hand over"),
        ("This is useless.", "hand over"),
    ],
)
def test_the_bot_gives_way(server, reply, move):
    assert [made for made, _ in moves(server, [ASK, reply])] == ["confirm", move]


def test_only_a_sure_yes_to_an_open_offer_books():
    def move(act, confidence, *, offered=True):
        bot = runpy.run_path(str(CHATBOT))["Bot"]()
        if offered:
            bot.respond(ASK, "request", 1)
        return bot.respond("...", act, confidence)[0]

    assert [act for act in Tagger.load().model.acts if move(act, 1) == "book"] == ["affirm"]
    assert [move("affirm", 0.79), move("affirm", 0.8)] == ["ask again", "book"]
    assert move("affirm", 1, offered=False) == "listen"
