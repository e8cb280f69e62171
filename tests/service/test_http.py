"""However a client frames its POST, it gets the same answer."""

import json
import re
import shutil
import socket
import subprocess

import pytest

from tests.service.checks import assert_same, dialog, metric, next_index
from tests.support.servers import PATIENCE_S, PlainServer

ROUTE = "/conversations/{id}/utterances"
H2C = ("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABkAAQCAAAA")
JAVA = """
import java.net.URI;
import java.net.http.*;

class Post {
    public static void main(String[] given) throws Exception {
        var request = HttpRequest.newBuilder(URI.create(given[0])).header("Content-Type", given[1])
            .POST(HttpRequest.BodyPublishers.ofString(given[2])).build();
        var handler = HttpResponse.BodyHandlers.ofString();
        System.out.print(HttpClient.newHttpClient().send(request, handler).body());
    }
}
"""


def request(conversation_id, said, *headers, version="1.1"):
    body = json.dumps(said)
    if "Transfer-Encoding: chunked" in headers:
        body = f"{len(body):x}\r\n{body}\r\n0\r\n\r\n"
    else:
        headers = (*headers, f"Content-Length: {len(body)}")
    start = f"POST {ROUTE.format(id=conversation_id)}?model=main HTTP/{version}"
    return "\r\n".join([start, "Host: localhost", *headers, "", body]).encode()


def exchange(server, *parts, half_close=False):
    """The JSON of every reply, up to the end of the connection."""
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE_S) as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for part in parts:
            server.http.get("/healthz")  # By its answer, the server has read the part before.
            client.sendall(part)
        if half_close:
            client.shutdown(socket.SHUT_WR)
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


def test_http_1_0_gets_its_answer_and_an_end(memory_api, conversation_id):
    [reply] = exchange(memory_api, request(conversation_id, {"text": "ok"}, version="1.0"))
    assert reply["index"] == 0


def test_two_thousand_pipelined_requests_are_all_answered(own_api, conversation_id):
    wire = [request(conversation_id, {"text": "ok"})] * 1999
    wire.append(request(conversation_id, {"text": "ok"}, "Connection: close"))
    assert [reply["index"] for reply in exchange(own_api, b"".join(wire))] == list(range(2000))


@pytest.mark.parametrize("framing", ["X: plain", "Transfer-Encoding: chunked"])
@pytest.mark.parametrize("cut", [0, 20, -5])
def test_an_offer_to_upgrade_is_declined(own_api, tagger, conversation_id, framing, cut):
    said = dialog(3)
    said[1]["text"] = "sorry " * 3000
    wire = b"".join(request(conversation_id, one, framing, *H2C) for one in said[:2])
    last = request(conversation_id, said[2], "Connection: close")
    replies = exchange(own_api, wire[:cut], wire[cut:] + last)
    assert_same(replies, tagger.label(said, top_k=3))


def post_with_curl(url, media_type, body, _):
    options = ["--http2", "--noproxy", "*", "-sH", f"Content-Type: {media_type}"]
    return subprocess.check_output(["curl", *options, "--data-binary", body, url])


def post_with_java(url, media_type, body, folder):
    if not shutil.which("javac"):
        pytest.skip("This needs a JDK.")
    (folder / "Post.java").write_text(JAVA)
    return subprocess.check_output(["java", folder / "Post.java", url, media_type, body])


@pytest.mark.parametrize("post", [post_with_curl, post_with_java])
def test_clients_that_offer_http_2_just_work(own_api, conversation_id, tmp_path, post):
    url = own_api.url + ROUTE.format(id=conversation_id)
    assert json.loads(post(url, "application/json", '{"text": "ok"}', tmp_path))["index"] == 0
    lines = '{"id": 1, "utterances": []}\n{"id": 2, "utterances": []}\n'
    replies = post(f"{own_api.url}/batch", "application/x-ndjson", lines, tmp_path)
    assert [json.loads(line)["id"] for line in replies.splitlines()] == [1, 2]


def test_plain_uvicorn_names_the_body_that_it_drops(main_bundle):
    with PlainServer(model=main_bundle) as server:
        reply = post_with_curl(f"{server.url}/batch", "application/x-ndjson", "{}\n", None)
    assert "dropped the body" in json.loads(reply)["detail"]


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("framing", ["X: plain", "Transfer-Encoding: chunked"])
@pytest.mark.parametrize("tail", [0, 10, -3], ids=["nothing", "half a head", "half a body"])
def test_a_client_that_has_closed_its_side_is_answered(
    own_api, conversation_id, count, framing, tail
):
    one = request(conversation_id, {"text": "Hi. " * 50, "split": True}, framing)
    replies = exchange(own_api, one * count + one[:tail], half_close=True)
    assert [reply["index"] for reply in replies] == list(range(49, 50 * count, 50))
    assert next_index(own_api, conversation_id) == 50 * count


def test_a_request_is_answered_though_nonsense_follows_it(own_api, conversation_id):
    [reply] = exchange(own_api, request(conversation_id, {"text": "ok"}) + b"\0nonsense")
    assert reply["index"] == 0
