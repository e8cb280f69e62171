"""The shipped research models reach the paper's scores through a running server."""

import http.client
import json
from contextlib import closing

import pytest

from tests.support.servers import Server


def post_all(server, model, conversation_id, utterances):
    """The act of each, posted one at a time. httpx would take most of the test's time."""
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        for utterance in utterances:
            path = f"/conversations/{conversation_id}/utterances?model={model}"
            connection.request("POST", path, json.dumps(utterance).encode())
            yield json.load(connection.getresponse())["act"]


def load_test_dialogs(name):
    from turntag_training.data import corpora

    return corpora.load(name).test


@pytest.mark.usefixtures("corpora")
@pytest.mark.parametrize(("name", "rows", "paper"), [("swda", 4523, 73.1), ("mrda", 15_064, 84.6)])
def test_rows_posted_one_at_a_time_beat_the_paper(server, name, rows, paper):
    right = []
    for at, dialog in enumerate(load_test_dialogs(name)):
        acts = post_all(server, name, f"test-{at}", dialog.utterances())
        right += [act in true for act, true in zip(acts, dialog.acts, strict=True)]
    assert len(right) == rows
    assert 100 * sum(right) / rows >= paper


@pytest.mark.usefixtures("corpora")
def test_killing_the_server_mid_conversation_changes_no_label(server, redis):
    utterances = list(load_test_dialogs("swda")[0].utterances())
    with Server("--redis-url", redis.url, "--model", "swda") as doomed:
        acts = list(post_all(doomed, "swda", "killed", utterances[:40]))
        doomed.kill()
        doomed.start()
        acts += post_all(doomed, "swda", "killed", utterances[40:])
    assert acts == list(post_all(server, "swda", "unbroken", utterances))
