import json

import pytest
from typer.testing import CliRunner

from turntag import Tagger
from turntag.cli import app
from turntag.transcripts import Columns, Source
from turntag.transcripts.formats import read_source


@pytest.fixture(scope="session")
def chat():
    return Tagger.load("chat")


@pytest.fixture
def read():
    """The rows of a file with this name and content."""

    def read(name, content, encoding="utf-8", **columns):
        data = content.encode(encoding) if isinstance(content, str) else content
        return list(read_source(Source(name, data, encoding), Columns(**columns)))

    return read


@pytest.fixture
def said(read):
    """Like `read`, with only each row's speaker and text."""
    return lambda *args, **options: [(row.speaker, row.text) for row in read(*args, **options)]


@pytest.fixture
def label(tmp_path, monkeypatch):
    """Runs `turntag label` in an empty folder, and parses the JSON Lines that it prints."""
    monkeypatch.chdir(tmp_path)

    def label(*arguments, stdin=None):
        result = CliRunner().invoke(app, ["label", *arguments], stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return [json.loads(line) for line in result.stdout_bytes.splitlines()]

    return label
