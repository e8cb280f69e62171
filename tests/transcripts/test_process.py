"""What only a real process shows: terminals, pipes and signals."""

import os
import pty
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from turntag.cli.terminal import printable

LABEL = [str(Path(sys.executable).with_name("turntag")), "label"]


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "PYTHONIOENCODING": "ascii"}
    command, shown = [*LABEL, *arguments], b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(ours, 65_536):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode()


@pytest.fixture
def long_file(tmp_path):
    path = tmp_path / "long.txt"
    path.write_text("Ann: Shall I book a table for two?\n" * 200_000)
    return path


def test_printable():
    assert printable("é\x1b[2J\x9b\n\u202e👍\udc80") == r"é\x1b[2J\x9b\n\u202e👍\udc80"


def test_text_cannot_drive_the_terminal(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("chat_id,speaker,text\nc\x1b[2J,[red]\x07,é \x1b]0;title\x07\n", "utf-8")
    table = on_terminal(path)
    assert not {"\x1b", "\x07"} & set(table)
    assert r"Conversation c\x1b[2J" in table
    assert r"\xe9 \x1b]0;title\x07" in table
    summary = on_terminal(path, "--summary")
    assert r"[red]\x07" in summary
    assert "100%" in summary
    assert "Labelling" in summary


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_the_old_output(long_file, number):
    folder, output = long_file.parent, long_file.with_name("out.jsonl")
    output.write_text("old")
    with subprocess.Popen(
        [*LABEL, long_file, "-o", output],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not any(path.stat().st_size for path in folder.glob(".*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(number)
    assert process.returncode == 128 + number
    assert sorted(folder.iterdir()) == [long_file, output]
    assert output.read_text() == "old"


def test_a_closed_pipe_ends_the_run_quietly(long_file):
    command = [*LABEL, long_file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b'{"conversation_id"')
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("arguments", ["-o a.csv < a.csv", "a.csv >> a.csv"])
def test_a_redirection_cannot_damage_the_input(tmp_path, arguments):
    path = tmp_path / "a.csv"
    path.write_text("text\nHi\n")
    command = f"{shlex.join(LABEL)} {arguments}"
    result = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert "one of the inputs" in result.stderr
    assert path.read_text() == "text\nHi\n"
