"""Bulk work through each of turntag's interfaces. A job fails unless all of it was labelled."""

import asyncio
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import mkdtemp
from time import perf_counter

import uvloop
from msgspec.json import encode
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.usage import peak_megabytes
from benchmarks.workload import Message, Utterance
from tests.support.servers import TURNTAG, Server

SOCKETS = 4

_LABELLED = b'"act":"'


def timed(work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    return perf_counter() - started


def rate(utterances: int, work: Callable[[], object]) -> float:
    return utterances / timed(work)


class Stream:
    """Frames that are pipelined over a few sockets to `/stream`."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self._shares: list[list[bytes]] = [[] for _ in range(SOCKETS)]
        for conversation_id, utterance in messages:
            frame = encode({"conversation_id": conversation_id, **utterance})
            self._shares[hash(conversation_id) % SOCKETS].append(frame)

    def run(self, server: Server) -> None:
        uvloop.run(self._run(f"ws://127.0.0.1:{server.port}/stream"))

    async def _run(self, url: str) -> None:
        await asyncio.gather(*(_exchange(url, frames) for frames in self._shares))


async def _exchange(url: str, frames: list[bytes]) -> None:
    async with connect(url, proxy=None, ping_interval=None, max_queue=None) as socket:
        await asyncio.gather(_send(socket, frames), _receive(socket, len(frames)))


async def _send(socket: ClientConnection, frames: list[bytes]) -> None:
    for number, frame in enumerate(frames):
        await socket.send(frame, text=True)
        if number % 256 == 0:
            await asyncio.sleep(0)  # `send` yields only once the kernel's buffers are full.


async def _receive(socket: ClientConnection, frames: int) -> None:
    for _ in range(frames):
        if _LABELLED not in (reply := await socket.recv(decode=False)):
            raise RuntimeError(f"A frame got no label: {reply!r}")


class Batch:
    """A body for `POST /batch`."""

    def __init__(
        self, conversations: list[list[Utterance]], *, ndjson: bool = False, split: bool = False
    ) -> None:
        self.utterances = sum(map(len, conversations))
        records = [{"id": at, "utterances": rows} for at, rows in enumerate(conversations)]
        self.body = _lines(records) if ndjson else encode({"conversations": records})
        self._headers = {"Content-Type": f"application/{'x-ndjson' if ndjson else 'json'}"}
        self._query = {"split": split}

    def run(self, server: Server) -> None:
        reply = server.http.post(
            "/batch", content=self.body, headers=self._headers, params=self._query
        )
        _check(reply.raise_for_status().content, self.utterances)


class LabelFile:
    """A JSON Lines file for `turntag label`."""

    def __init__(self, folder: Path, conversations: list[list[Utterance]]) -> None:
        self.utterances = sum(map(len, conversations))
        self._input = Path(mkdtemp(dir=folder), "input.jsonl")
        self._input.write_bytes(
            _lines(
                {"conversation_id": at, **utterance}
                for at, conversation in enumerate(conversations)
                for utterance in conversation
            )
        )

    def run(self) -> float:
        """Label it, and return the most megabytes that the command held."""
        output = self._input.with_name("output.jsonl")
        output.unlink(missing_ok=True)
        with subprocess.Popen([TURNTAG, "label", self._input, "-o", output]) as command:
            peak = peak_megabytes(command.pid, command.wait)
        _check(output.read_bytes(), self.utterances)
        return peak


def _lines(records: Iterable[object]) -> bytes:
    return b"".join(encode(record) + b"\n" for record in records)


def _check(output: bytes, utterances: int) -> None:
    if (labels := output.count(_LABELLED)) < utterances:
        raise RuntimeError(f"{utterances:,} utterances got {labels:,} labels: {output[:300]!r}")
