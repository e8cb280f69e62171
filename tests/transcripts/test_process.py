"""What only a real process shows: terminals, pipes and signals."""

import os
import pty
import random
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow
import pytest
from pyarrow import parquet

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
    path.write_text("Ann: Shall I book a table for two?\n" * 80_000)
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


def test_doubtful_rows_and_alternatives_show_on_a_terminal(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("Ann: Shall I book it?\nBo: well\n")
    assert on_terminal(path, "--top-k", "3").count("[or ") == 4
    assert "a.txt@1" in on_terminal(path, "--doubtful", "2")


@pytest.mark.parametrize("options", [["--split", "--top-k", "2"], ["--summary", "-o", "out.csv"]])
def test_the_output_does_not_depend_on_the_number_of_workers(tmp_path, options):
    pick = random.Random(0).choice
    texts = ["Hello", "Shall I book it?", "ok", "no", "Thanks. Bye!", "what?", ""]
    rows = (f"{pick([0, n // 50, n % 300])},{pick('ab')},{pick(texts)}\n" for n in range(25_000))
    (tmp_path / "a.csv").write_text("chat_id,speaker,text\n" + "".join(rows))

    def run(workers):
        command = [*LABEL, "a.csv", "--workers", workers, *options]
        printed = subprocess.check_output(command, cwd=tmp_path)
        return [printed, *map(Path.read_bytes, tmp_path.glob("out.*"))]

    assert run("3") == run("1")


def started_workers(process):
    while len(workers := psutil.Process(process.pid).children()) < 2:
        assert process.poll() is None
        time.sleep(0.02)
    return workers


def test_workers_do_not_outlive_a_killed_command(long_file):
    with subprocess.Popen([*LABEL, long_file, "--workers", "2"], stdout=subprocess.PIPE) as process:
        started_workers(process)
        process.kill()
        process.stdout.read()  # It ends only when the workers too have let go of the pipe.
    assert process.returncode == -signal.SIGKILL


def test_a_killed_worker_is_an_error(long_file):
    command = [*LABEL, long_file, "--workers", "2", "-o", long_file.with_name("out.csv")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        started_workers(process)[0].kill()
        assert "A worker was killed" in process.stderr.read()
    assert list(long_file.parent.iterdir()) == [long_file]


@pytest.mark.parametrize("kind", ["sentences", "wide rows", "both"])
def test_memory_is_bounded_by_bytes(tmp_path, kind):
    rows, sentences, width = {
        "sentences": (50, 5000, 1),
        "wide rows": (2000, 1, 200_000),
        "both": (1, 5000, 100_000),
    }[kind]
    wide = pyarrow.DictionaryArray.from_arrays([0] * rows, ["x" * width])
    table = pyarrow.table({"text": ["Hi. " * sentences] * rows, "wide": wide})
    parquet.write_table(table, tmp_path / "a.parquet")
    (tmp_path / "small.txt").write_text("Hi")

    def peak_megabytes(name):
        with subprocess.Popen(
            [*LABEL, tmp_path / name, "--split"], stdout=subprocess.DEVNULL
        ) as run:
            peak = 0
            while run.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, psutil.Process(run.pid).memory_info().rss)
                time.sleep(0.02)
        assert run.returncode == 0
        return peak / 1e6

    assert peak_megabytes("a.parquet") - peak_megabytes("small.txt") < 250
