"""How both clients reach a server: over TLS, through a real proxy, and on kept connections."""

import asyncio
import os
import shutil
import socket
import ssl
import subprocess
import sys
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.support.servers import Process, free_port
from turntag import AsyncClient, errors

MODELS = b'{"default": "chat", "models": []}'
LENGTH = b"Content-Length: %d\r\n" % len(MODELS)
OK = b"HTTP/1.1 200 OK\r\n"


class Tinyproxy(Process):
    def __init__(self, folder):
        assert shutil.which("tinyproxy"), "On Debian: apt-get install tinyproxy-bin"
        self.port = free_port()
        self.url = f"http://ann:s3cret@127.0.0.1:{self.port}"
        settings = folder / "tinyproxy.conf"
        settings.write_text(f"Port {self.port}\nListen 127.0.0.1\nBasicAuth ann s3cret\n")
        super().__init__(["tinyproxy", "-d", "-c", settings])

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Scripted(BaseHTTPRequestHandler):
    """Answers with the server's `answer`, byte for byte, and notes who asked what."""

    def do_GET(self):
        self.server.asked.append(self)
        self.wfile.write(self.server.answer)
        self.close_connection = self.server.closes


@contextmanager
def scripted(answer=OK + LENGTH + b"\r\n" + MODELS, *, closes=False, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.answer, server.closes, server.asked = answer, closes, []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def no_inherited_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def tinyproxy(tmp_path_factory):
    with Tinyproxy(tmp_path_factory.mktemp("proxy")) as running:
        yield running


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A file with a key, and a certificate for 127.0.0.1 that it signed."""
    path = tmp_path_factory.mktemp("tls") / "both.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-keyout", "-"]
    path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return path


@pytest.fixture
def secure(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with scripted(tls=context) as server:
        yield server


def test_every_call_passes_a_proxy(connect, keyed_server, tinyproxy, monkeypatch, conversation_id):
    monkeypatch.setenv("HTTP_PROXY", tinyproxy.url)
    client = connect(keyed_server.url, api_key=keyed_server.key, model="chat", retries=0)
    conversation = client.conversation(conversation_id)
    assert [conversation.add("hello").index for _ in range(3)] == [0, 1, 2]
    assert conversation.get().next_index == 3
    assert len(client.label(["word " * 100] * 500)) == 500
    conversation.delete()
    with pytest.raises(errors.UnknownConversationError):
        conversation.get()
    assert tinyproxy.log.count(f"POST {keyed_server.url}/conversations/{conversation_id}/") == 3


def test_tls_is_tunnelled_through_a_proxy(connect, secure, certificate, tinyproxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", tinyproxy.url)
    client = connect(secure.url, verify=ssl.create_default_context(cafile=certificate), retries=0)
    assert client.models() == client.models() == []
    assert tinyproxy.log.count(f"CONNECT 127.0.0.1:{secure.server_port} ") == 1
    assert "Proxy-Authorization" not in secure.asked[0].headers

    monkeypatch.setenv("HTTPS_PROXY", tinyproxy.url.replace("s3cret", "wrong"))
    with pytest.raises(errors.UnavailableError, match=r"proxy refused.*HTTP 40[17]"):
        connect(secure.url, retries=0).models()


def test_a_proxy_of_another_kind_is_refused_unless_it_is_bypassed(connect, server, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://ann:s3cret@127.0.0.1:{free_port()}")
    with pytest.raises(errors.SetupError, match="NO_PROXY") as refusal:
        connect(server.url)
    assert "s3cret" not in str(refusal.value)
    monkeypatch.setenv("NO_PROXY", "localhost, 127.0.0.1")
    assert connect(server.url).models()


def test_a_certificate_must_be_trusted_and_name_the_host(connect, secure, certificate, monkeypatch):
    with pytest.raises(errors.UnavailableError, match="CERTIFICATE_VERIFY_FAILED"):
        connect(secure.url, retries=0).models()
    assert connect(secure.url, verify=False).models() == []
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert connect(secure.url).models() == []
    with pytest.raises(errors.UnavailableError, match="mismatch"):
        connect(secure.url.replace("127.0.0.1", "localhost"), retries=0).models()


def test_the_url_may_have_a_path_and_a_login(connect):
    with scripted() as server:
        connect(server.url.replace("//", "//ann:p%40ss@") + "/acts é/", model="a&b").models()
    [asked] = server.asked
    assert asked.path == "/acts%20%C3%A9/models?model=a%26b"
    assert asked.headers["Host"] == server.url.removeprefix("http://")
    assert asked.headers["Authorization"] == "Basic YW5uOnBAc3M="


@pytest.mark.parametrize(
    "answer",
    [
        OK + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(MODELS), MODELS),
        b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK + LENGTH + b"\r\n" + MODELS,
    ],
)
def test_a_connection_is_kept(connect, answer):
    with scripted(answer) as server:
        client = connect(server.url, retries=0)
        assert client.models() == client.models() == []
    assert len({asked.client_address for asked in server.asked}) == 1


def test_a_connection_that_the_server_closed_costs_no_attempt(connect):
    with scripted(closes=True) as server:
        client = connect(server.url, retries=0)
        assert [client.models() for _ in range(5)] == [[]] * 5


@pytest.mark.parametrize(
    "answer", [b"", b"HTTP/1.1 200", OK + LENGTH + b"\r\n" + MODELS[:9], b"-ERR unknown command"]
)
def test_a_broken_answer_is_tried_again(connect, answer):
    with scripted(answer, closes=True) as server, pytest.raises(errors.UnavailableError):
        connect(server.url, retries=1).models()
    assert len(server.asked) == 2


def test_a_refusal_is_heard_while_the_upload_goes_on(connect, server):
    with pytest.raises(errors.TooLargeError):
        connect(server.url, retries=0).label(["x" * 20_000] * 1700)


def test_an_async_client_outlives_its_event_loop(server):
    program = f"""if True:
        import asyncio, turntag
        client = turntag.AsyncClient({server.url!r}, retries=0, timeout_s=90)
        assert asyncio.run(client.models()) == asyncio.run(client.models())
    """
    subprocess.run([sys.executable, "-c", program], check=True)  # The first socket is left open.


def test_an_abandoned_request_leaves_its_answer_to_nobody(server):
    async def talk():
        async with AsyncClient(server.url, timeout_s=90) as client:
            await client.models()
            with server.frozen(), suppress(TimeoutError):
                await asyncio.wait_for(client.conversation("left").add("hello"), 0.05)
            return await client.conversation("stayed").add("hello")

    assert asyncio.run(talk()).conversation_id == "stayed"
