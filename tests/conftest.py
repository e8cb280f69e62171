"""Fixtures that tests of every part share. Nothing here imports torch."""

import os
from pathlib import Path
from uuid import uuid4

import pytest

from tests.support.servers import Redis, Server


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    """A Redis that tests share, and so must neither stop nor flush."""
    with Redis(tmp_path_factory.mktemp("redis")) as running:
        yield running


@pytest.fixture(scope="session")
def server(redis):
    """The shipped models over that Redis, with no API keys."""
    with Server("--redis-url", redis.url) as running:
        yield running


@pytest.fixture(scope="session")
def keyed_server():
    """The default model over the memory store. Its one API key is `keyed_server.key`."""
    key = "s3cret?>~/+"
    with Server("--model", "chat", api_keys=f"ann:{key}") as running:
        running.key = key
        yield running


@pytest.fixture
def conversation_id():
    """An id that no other test uses."""
    return uuid4().hex


@pytest.fixture(scope="session")
def corpora():
    """The folder of corpus zips. A test that asks for it is skipped if there is none."""
    if not os.environ.get("TURNTAG_DATA"):
        pytest.skip("TURNTAG_DATA is not set.")
    return Path(os.environ["TURNTAG_DATA"])
