"""However a client frames its POST, it gets the same answer."""

import json
import re
import socket

import pytest

from tests.service.checks import assert_same, dialog, metric
from tests.support.servers import PATIENCE_S, Server

ROUTE = "/conversations/{id}/utterances"


def request(conversation_id, said, *headers, version="1.1"):
    body = json.dumps(said)
    if "Transfer-Encoding: chunked" in headers:
        body = f"{len(body):x}\r\n{body}\r\n0\r\n\r\n"
    else:
        headers = (*headers, f"Content-Length: {len(body)}")
    start = f"POST {ROUTE.format(id=conversation_id)}?model=main HTTP/{version}"
    return "\r\n".join([start, "Host: localhost", *headers, "", body]).encode()


def exchange(server, *parts):
    """The JSON of every reply, up to the end of the connection."""
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE_S) as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for part in parts:
            server.http.get("/healthz")  # By its answer, the server has read the part before.
            client.sendall(part)
        with client.makefile("rb") as replies:
            return list(map(json.loads, re.findall(rb"\r\n\r\n({.*?})(?=HTTP|$)", replies.read())))


@pytest.mark.parametrize(
    "header", ["X: plain", "Transfer-Encoding: chunked", "Expect: 100-continue"]
)
def test_a_request_that_arrives_in_pieces(memory_api, tagger, conversation_id, header):
    said = dialog(1)
    wire = request(conversation_id, said[0], header, "Connection: close")
    before = metric(memory_api, "turntag_requests_total", route=ROUTE, status="200")
    replies = exchange(memory_api, wire[:20], wire[20:-15], wire[-15:])
    assert_same(replies, tagger.label(said, top_k=3))
    assert metric(memory_api, "turntag_requests_total", route=ROUTE, status="200") == before + 1


def test_pipelined_requests_are_answered_in_order(api, tagger, conversation_id):
    said = dialog(5)
    wire = [request(conversation_id, one) for one in [{}, *said[:2], {}, *said[2:4]]]
    wire.append(request(conversation_id, said[4], version="1.0"))
    replies = exchange(api, b"".join(wire))
    assert [replies.pop(at)["code"] for at in (3, 0)] == ["invalid_input"] * 2
    assert_same(replies, tagger.label(said, top_k=3))


def test_an_idle_connection_is_closed(main_bundle):
    server = Server(model=main_bundle).patched(
        {"api.server.run._KEEP_ALIVE_S": 1, "api.uploads.PATIENCE_S": 3}
    )
    with server:
        replies = exchange(server, request("1", {"text": "ok"}))
    assert [reply["index"] for reply in replies] == [0]


def test_http_1_0_gets_its_answer_and_an_end(memory_api, conversation_id):
    [reply] = exchange(memory_api, request(conversation_id, {"text": "ok"}, version="1.0"))
    assert reply["index"] == 0
