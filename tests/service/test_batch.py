"""`POST /batch`, as JSON and as NDJSON."""

import json
import socket
from codecs import BOM_UTF8
from contextlib import ExitStack

import pytest

from tests.service.checks import assert_error, assert_same, dialog, metric, resident_mb
from tests.support.messages import MESSAGES
from tests.support.servers import PATIENCE_S, Server, wait_until

NDJSON = {"content-type": "application/x-ndjson"}
CONVERSATIONS = [
    {"id": f"c{length}", "utterances": dialog(length, length)} for length in (3, 0, 1, 16, 17, 700)
]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def label_json(server, conversations, **params):
    response = server.http.post("/batch", json={"conversations": conversations}, params=params)
    assert response.json()["model"] == params.get("model", "main")
    return response.json()["conversations"]


def label_ndjson(server, conversations, **params):
    content = conversations if isinstance(conversations, bytes) else lines(conversations)
    response = server.http.post("/batch", content=content, headers=NDJSON, params=params)
    assert response.headers["content-type"] == NDJSON["content-type"]
    return [json.loads(line) for line in response.content.splitlines()]


both_formats = pytest.mark.parametrize("label", [label_json, label_ndjson])


@both_formats
@pytest.mark.parametrize("split", [False, True])
def test_labels_equal_the_taggers(memory_api, tagger, label, split):
    results = label(memory_api, CONVERSATIONS, top_k=3, split=split)
    for result, conversation in zip(results, CONVERSATIONS, strict=True):
        assert result["id"] == conversation["id"]
        expected = tagger.label(conversation["utterances"], top_k=3, split=split)
        assert_same(result["labels"], expected)
        assert all(("segments" in one) == split for one in result["labels"])
    assert_error(memory_api.http.get("/conversations/c3"), 404, "unknown_conversation")


@both_formats
def test_skipped_utterances_keep_their_rows(memory_api, label):
    texts = ["hello", " ", "a" * 20_001, "ok"]
    [result] = label(
        memory_api, [{"utterances": [{"text": text} for text in texts]}], model="other"
    )
    _, blank, long, last = result["labels"]
    assert (blank["index"], blank["act"], blank["reason"]) == (None, None, "The text is blank.")
    assert "20,000" in long["reason"]
    assert last.keys() == {"index", "act", "confidence", "context"}
    assert (last["index"], last["context"]) == (1, 1)


@both_formats
@pytest.mark.parametrize("name", ["messages", "utterances"])
def test_messages_get_the_taggers_labels(memory_api, tagger, label, name):
    chats = [MESSAGES * 5, [{"text": "hello", "speaker": "user"}, *MESSAGES], dialog(3, 3)]
    results = label(memory_api, [{name: chat} for chat in chats])
    for result, expected in zip(results, tagger.label_many(chats), strict=True):
        found = [(one["index"], one["act"], one.get("reason")) for one in result["labels"]]
        assert found == [(one.index, one.act, one.reason) for one in expected]


@both_formats
def test_an_empty_batch(memory_api, label):
    assert label(memory_api, []) == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{}", "`conversations`"),
        ('{"conversations": [], "x": 1}', "`x`"),
        (
            '{"conversations": [{"utterances": []}, {"utterances": [{"text": 1}]}]}',
            "[1].utterances[0]",
        ),
        ('{"conversations": [{"utterances": ' + "[" * 100_000, "nested"),
        ('{"conversations": [', "JSON"),
        ('{"conversations": [{}]}', "`utterances` or `messages`"),
        ('{"conversations": [{"utterances": [], "messages": []}]}', "`utterances` or `messages`"),
        ('{"conversations": [{"utterances": [{"text": "a", "speeker": 1}]}]}', "`speeker`"),
        ('{"conversations": [{"messages": [{"role": "user"}, {"content": "a"}]}]}', "messages[1]"),
        ('{"conversations": [{"messages": [{"role": "user", "content": 5}]}]}', "[0].content"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_json_is_refused_whole(memory_api, body, cause):
    assert_error(memory_api.http.post("/batch", content=body), 422, "invalid_input", cause)


def test_a_bad_parameter_is_named(memory_api):
    response = memory_api.http.post("/batch?top_k=0", json={"conversations": []})
    assert_error(response, 422, "invalid_input", "top_k")


def test_a_bad_line_gets_an_error_in_its_place(memory_api):
    good = json.dumps(CONVERSATIONS[0]).encode()
    endless = b"x" * (33 * 2**20)
    content = BOM_UTF8 + b"\r\n".join([good, b"{", b"", b'{"utterances": 1}', endless, good])
    first, *bad, last = label_ndjson(memory_api, content)
    assert [(one["line"], one["error"]["code"]) for one in bad] == [
        (2, "invalid_input"),
        (4, "invalid_input"),
        (5, "too_large"),
    ]
    assert len(first["labels"]) == len(last["labels"]) == 3


def test_ndjson_takes_constant_memory_and_lets_live_traffic_pass(main_bundle):
    # Far more than socket buffers hold in either direction, and httpx reads only once it has sent.
    line = lines([{"id": "x" * 250, "utterances": [{"text": "hello"}]}]).replace(b"\n", b" " * 900)
    count = 50_000
    with Server("--model", main_bundle) as server:
        before = resident_mb(server)
        body = ((line + b"\n") * 100 for _ in range(count // 100))
        with server.http.stream("POST", "/batch", content=body, headers=NDJSON) as response:
            replies = response.iter_lines()
            next(replies)
            assert server.say("live", "ok")["index"] == 0
            assert metric(server, "turntag_utterances_total", mode="batch") < count
            assert resident_mb(server) - before < 25
            assert sum(1 for _ in replies) == count - 1


def test_a_fifth_large_upload_is_refused_until_one_ends(memory_api):
    head = b"POST /batch HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2000000\r\n"
    large = b'{"conversations": []}'.ljust(2_000_000)
    with ExitStack() as stack:
        for _ in range(4):
            upload = stack.enter_context(
                socket.create_connection(("127.0.0.1", memory_api.port), PATIENCE_S)
            )
            upload.sendall(head + b"Expect: 100-continue\r\n\r\n")
            assert b"100 Continue" in upload.recv(100)
        assert_error(memory_api.http.post("/batch", content=large), 503, "overloaded")
        assert label_json(memory_api, []) == []
    wait_until(lambda: memory_api.http.post("/batch", content=large).is_success)


def test_long_texts_among_short_ones_keep_their_places(memory_api, tagger):
    said = dialog(40)
    said[0]["text"] = said[20]["text"] = "sorry " * 2000
    [result] = label_json(memory_api, [{"utterances": said}], top_k=3)
    assert_same(result["labels"], tagger.label(said, top_k=3))
