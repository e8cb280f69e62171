"""The WebSocket routes."""

import json
import socket as sockets
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.frames import Frame, Opcode

from tests.service.checks import assert_same, dialog, next_index, pipeline, receive, resident_mb
from tests.support.servers import PATIENCE_S, Server

HANDSHAKE = (
    b"GET /conversations/deaf/stream HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\n"
    b"Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


def test_pipelined_frames_are_answered_in_order(api, tagger, conversation_id):
    said = dialog(300)
    said[150]["text"] = "sorry " * 1000  # It goes to a thread, and keeps its place.
    with api.socket(f"/conversations/{conversation_id}/stream") as socket:
        assert_same(pipeline(socket, said), tagger.label(said, top_k=3))


def test_one_socket_serves_many_conversations(api, tagger, conversation_id):
    said = dialog(90)
    frames = [
        one | {"conversation_id": f"{conversation_id}/{at % 3}"} for at, one in enumerate(said)
    ]
    with api.socket("/stream") as socket:
        replies = pipeline(socket, frames)
    assert [reply["conversation_id"] for reply in replies] == [
        frame["conversation_id"] for frame in frames
    ]
    for at in range(3):
        assert_same(replies[at::3], tagger.label(said[at::3], top_k=3))


def test_frames_of_one_group_keep_their_own_options(api, conversation_id):
    frames = [
        {"text": "ok", "top_k": 1, "utterance_id": "a"},
        {"text": "Yes. Thanks.", "split": True, "top_k": 5},
        {"text": "no", "commit": False},
        {"text": "ok", "top_k": 1, "utterance_id": "a"},
        {"text": "bye", "expected_index": 3},
    ]
    with api.socket(f"/conversations/{conversation_id}/stream?model=other") as socket:
        replies = pipeline(socket, frames)
    assert [reply["index"] for reply in replies] == [0, 2, 3, 0, 3]
    assert [len(reply["alternatives"]) for reply in replies] == [0, 4, 2, 0, 2]
    assert ["segments" in reply for reply in replies] == [False, True, False, False, False]
    assert {reply["model"] for reply in replies} == {"other"}


def test_a_bad_frame_gets_an_error_in_its_place(memory_api, conversation_id):
    good = {"conversation_id": conversation_id, "text": "ok"}
    frames = [
        good,
        good | {"text": " ", "utterance_id": "blank"},
        good | {"expected_index": 9},
        good | {"text": "\ud800 "},
        {"text": "ok"},
        "",
        b"\xff",
        '{"x": ' + "[" * 100_000,
        json.dumps(good).encode(),
    ]
    with memory_api.socket("/stream") as socket:
        first, blank, mismatch, *others, last = pipeline(socket, frames)
    assert (first["index"], last["index"]) == (0, 1)
    assert blank == {
        "error": {"code": "invalid_input", "detail": "The text is blank."},
        "conversation_id": conversation_id,
        "utterance_id": "blank",
    }
    assert mismatch["error"]["next_index"] == 1
    assert [reply["error"]["code"] for reply in others] == ["invalid_input"] * 5


@pytest.mark.parametrize("arrived", [0, 5, 8])
def test_resending_after_a_reconnect_neither_loses_nor_doubles(
    api, tagger, conversation_id, arrived
):
    said = dialog(8)
    frames = [one | {"utterance_id": at} for at, one in enumerate(said)]
    path = f"/conversations/{conversation_id}/stream"
    with api.socket(path) as socket:
        pipeline(socket, frames[:arrived])
    with api.socket(path) as socket:
        replies = pipeline(socket, frames)
    assert_same(replies, tagger.label(said, top_k=3))
    assert sum(reply["replayed"] for reply in replies) == arrived
    assert next_index(api, conversation_id) == 8


def test_a_conversation_remembers_256_ids(api, conversation_id):
    frames = [{"text": "ok", "utterance_id": at} for at in range(300)]
    with api.socket(f"/conversations/{conversation_id}/stream") as socket:
        pipeline(socket, frames)
        remembered, forgotten = pipeline(socket, [frames[44], frames[43]])
    assert remembered["error"]["index"] == 44
    assert forgotten["index"] == 300


def test_a_frame_past_the_limit_closes_the_socket(own_api):
    with own_api.socket("/stream") as socket, pytest.raises(ConnectionClosed) as closed:  # noqa: PT012
        # Only the header: the refusal does not wait for the megabyte.
        socket.socket.sendall(Frame(Opcode.TEXT, bytes(2**20)).serialize(mask=True)[:14])
        receive(socket)
    assert closed.value.rcvd.code == 1009


def test_an_unknown_model_fails_the_handshake(memory_api):
    with pytest.raises(InvalidStatus) as refused, memory_api.socket("/stream?model=nope"):
        pass
    assert json.loads(refused.value.response.body)["code"] == "unknown_model"


@pytest.mark.parametrize(
    "frame",
    [
        Frame(Opcode.TEXT, json.dumps({"text": "ok", "x" * 5000: 1}).encode()),
        Frame(Opcode.PING, bytes(125)),
    ],
    ids=["frames", "pings"],
)
def test_a_client_that_never_reads_is_held_back(own_api, conversation_id, frame):
    wire = frame.serialize(mask=True)
    megabyte = wire * (2**20 // len(wire))
    before = resident_mb(own_api)
    with sockets.create_connection(("127.0.0.1", own_api.port), PATIENCE_S) as deaf:
        deaf.sendall(HANDSHAKE)
        assert b" 101 " in deaf.recv(4096)
        deaf.settimeout(1)
        sent = 0
        with suppress(TimeoutError, ConnectionError):
            while sent < 200:
                deaf.sendall(megabyte)
                sent += 1
        assert sent < 200
        assert resident_mb(own_api) - before < 20
        assert own_api.say(conversation_id, "ok")["index"] == 0


def test_a_refused_conversation_holds_up_no_other(serve, main_bundle, tagger):
    said = dialog(200)
    kept = [one | {"conversation_id": "kept"} for one in said]
    late = [
        one | {"conversation_id": "late", "utterance_id": at, "expected_index": at}
        for at, one in enumerate(said)
    ]
    with (
        serve(model=main_bundle, max_conversations=2) as server,
        server.socket("/stream") as socket,
    ):
        server.say("other", "ok")
        replies = pipeline(
            socket, [frame for pair in zip(kept, late, strict=True) for frame in pair]
        )
        assert_same(replies[::2], tagger.label(said, top_k=3))
        assert {reply["error"]["code"] for reply in replies[1::2]} == {"store_full"}

        server.http.delete("/conversations/other")
        [hole] = pipeline(socket, [{"conversation_id": "late", "text": "ok"}])
        assert "earlier frame" in hole["error"]["detail"]
        assert_same(pipeline(socket, late), tagger.label(said, top_k=3))


def test_a_refusal_ends_the_socket_of_one_conversation(main_bundle):
    with Server(model=main_bundle, max_conversations=1) as server:
        server.say("other", "ok")
        with server.socket("/conversations/late/stream") as socket:
            assert pipeline(socket, [{"text": "ok"}])[0]["error"]["code"] == "store_full"
            with pytest.raises(ConnectionClosed) as closed:
                receive(socket)
    assert closed.value.rcvd.code == 1013
