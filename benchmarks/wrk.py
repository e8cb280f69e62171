"""Loads a server on loopback with POST requests, through `wrk`."""

import signal
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec
import psutil

from benchmarks.workload import Message
from tests.support.servers import wait_until

BUSY = 64
"""How many connections a throughput is measured at."""
UNIQUE = "@" * 20
"""Stands, in a request, for an id that is new each time that the request is sent."""

_SCRIPT = Path(__file__).with_name("post.lua")
_LONGEST_S = 600
_TIMEOUT_S = 10


class Load(msgspec.Struct):
    rate: float
    """Answers of 200 a second. Any other answer, or none, is a failure."""
    seconds: float
    p50_us: int
    p99_us: int
    failures: int


@dataclass(frozen=True)
class Route:
    """Where a server takes an utterance, and in what envelope."""

    path: str = "/conversations/{id}/utterances"
    envelope: bytes = b"%b"
    headers: str = ""

    def request(self, message: Message) -> tuple[str, bytes]:
        conversation_id, utterance = message
        return self.path.format(id=conversation_id), self.envelope % msgspec.json.encode(utterance)


class Traffic:
    """Requests that are prepared once, and can then be sent to any port."""

    def __init__(
        self, folder: Path, messages: Iterable[Message], route: Route | None = None
    ) -> None:
        route = route or Route()
        with NamedTemporaryFile(dir=folder, delete=False) as file:
            self._requests = file.name
            for path, body in map(route.request, messages):
                head = (
                    f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{route.headers}"
                    f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
                )
                file.write(head.encode() + body + b"\0")

    def send(self, port: int, seconds: int, connections: int = BUSY) -> Load:
        with self._start(port, seconds, connections) as wrk:
            return _result(wrk)

    def send_during(self, work: Callable[[], object], port: int, connections: int) -> Load:
        with self._start(port, _LONGEST_S, connections) as wrk:
            try:
                wait_until(lambda: _is_under_way(psutil.Process(wrk.pid)), "wrk")
                work()
            finally:
                wrk.send_signal(signal.SIGINT)
            return _result(wrk)

    def _start(self, port: int, seconds: int, connections: int) -> subprocess.Popen[bytes]:
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", f"--timeout={_TIMEOUT_S}"]
        command += [f"-s{_SCRIPT}", f"http://127.0.0.1:{port}", self._requests, UNIQUE]
        return subprocess.Popen(command, stdout=subprocess.PIPE)


def _is_under_way(wrk: psutil.Process) -> bool:
    """Its worker has started, and its main thread waits for the time or for a signal."""
    return wrk.num_threads() > 1 and wrk.status() == psutil.STATUS_SLEEPING


def _result(wrk: subprocess.Popen[bytes]) -> Load:
    output, _ = wrk.communicate()
    if wrk.returncode:
        raise subprocess.CalledProcessError(wrk.returncode, wrk.args)
    return msgspec.json.decode(output.splitlines()[-1], type=Load)
