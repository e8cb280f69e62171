"""What both clients do when the way to a real server fails."""

from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.support.servers import free_port
from turntag import errors
from turntag.client import calls
from turntag.client.attempts import Attempts
from turntag.client.response import Response

LOSE_REPLY = None
BAD_GATEWAY = (502, b"<h1>Bad Gateway</h1>")
OVERLOADED = (503, b'{"code": "overloaded", "detail": "Too much is waiting."}')


class Forwarder(BaseHTTPRequestHandler):
    """Passes every request on, but answers with the next of `faults` while there are any."""

    def do_POST(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        real = proxy.upstream.post(self.path, content=body)
        proxy.requests += 1
        answer = proxy.faults.popleft() if proxy.faults else (real.status_code, real.content)
        if answer is not LOSE_REPLY:
            self.send_response_only(answer[0])
            self.end_headers()
            self.wfile.write(answer[1])


@pytest.fixture
def proxy(server):
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as proxy:
        proxy.upstream, proxy.faults, proxy.requests = server.http, deque(), 0
        proxy.url = f"http://127.0.0.1:{proxy.server_port}"
        Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield proxy
        proxy.shutdown()


@pytest.mark.parametrize("fault", [LOSE_REPLY, BAD_GATEWAY, OVERLOADED])
def test_an_utterance_whose_answer_was_lost_is_stored_once(connect, proxy, conversation_id, fault):
    conversation = connect(proxy.url).conversation(conversation_id)
    proxy.faults.append(fault)
    first = conversation.add("hello", expected_index=0)
    second = conversation.add("hello")
    assert [(first.index, first.replayed), (second.index, second.replayed)] == [
        (0, True),
        (1, False),
    ]


def test_the_last_error_is_raised_when_the_retries_are_spent(connect, proxy):
    proxy.faults += [BAD_GATEWAY, OVERLOADED]
    with pytest.raises(errors.OverloadedError, match="Too much is waiting"):
        connect(proxy.url, retries=1).label(["hello"])
    assert proxy.requests == 2


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((422, b'{"code": "invalid_input", "detail": "The text is blank."}'), "blank"),
        ((418, b'{"code": "from_a_newer_server", "detail": "No tea."}'), "No tea"),
        ((200, b"<h1>Welcome</h1>"), "HTTP 200.*not from a turntag server"),
        ((404, b'["no"]'), "HTTP 404.*not from a turntag server"),
    ],
)
def test_an_answer_that_would_not_change_is_not_retried(connect, proxy, answer, cause):
    proxy.faults.append(answer)
    with pytest.raises(errors.TurntagError, match=cause):
        connect(proxy.url).label(["hello"])
    assert proxy.requests == 1


def test_a_server_that_is_down_or_hangs_is_unavailable(connect, server):
    with pytest.raises(errors.UnavailableError, match="ConnectionRefused"):
        connect(f"http://127.0.0.1:{free_port()}", retries=0).models()
    with server.frozen(), pytest.raises(errors.UnavailableError, match="Timeout"):
        connect(server.url, retries=0, timeout_s=0.1).models()


def test_pauses_double_and_respect_retry_after_up_to_a_cap():
    attempts, pauses = Attempts(calls.models(None), retries=4), []
    for retry_after in ["", "3", "Fri, 01 Jan 2100 00:00:00 GMT", "86400"]:
        response = Response()
        response.feed(f"HTTP/1.1 503 Busy\r\nRetry-After: {retry_after}\r\n\r\n".encode())
        with attempts.attempt():
            attempts.read(response)
        pauses.append(attempts.pause())
    assert 0.125 <= pauses[0] <= 0.25
    assert 3.25 <= pauses[1] <= 3.5
    assert 0.5 <= pauses[2] <= 1
    assert pauses[3] == 10
