"""Bulk work through each of turntag's interfaces. A job fails unless all of it was labelled."""

import asyncio
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import mkdtemp
from time import perf_counter
from zipfile import ZipFile

import polars
import uvloop
from msgspec.json import encode
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.usage import peak_megabytes
from benchmarks.workload import Message, Utterance, records
from tests.support.servers import TURNTAG, Server

SOCKETS = 4

_LABELLED = b'"act":"'
_WRITERS = {
    "jsonl": polars.DataFrame.write_ndjson,
    "csv": polars.DataFrame.write_csv,
    "parquet": polars.DataFrame.write_parquet,
    "xlsx": polars.DataFrame.write_excel,
}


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
        named = [{"id": at, "utterances": rows} for at, rows in enumerate(conversations)]
        self.body = _lines(named) if ndjson else encode({"conversations": named})
        self._headers = {"Content-Type": f"application/{'x-ndjson' if ndjson else 'json'}"}
        self._query = {"split": split}

    def run(self, server: Server) -> None:
        reply = server.http.post(
            "/batch", content=self.body, headers=self._headers, params=self._query
        )
        _check(reply.raise_for_status().content, self.utterances)


class LabelFile:
    """A file for `turntag label`."""

    def __init__(
        self, folder: Path, conversations: list[list[Utterance]], kind: str = "jsonl"
    ) -> None:
        table = polars.DataFrame(records(conversations))
        self.utterances = len(table)
        self._input = Path(mkdtemp(dir=folder), f"input.{kind}")
        _WRITERS[kind](table, self._input)

    def run(self, *options: str, labels: int | None = None) -> float:
        """Label it, and return the most megabytes that the command's own process held."""
        output = self._input.with_name("output.jsonl")
        peak = self._label(output, *options)
        _check(output.read_bytes(), labels or self.utterances)
        return peak

    def run_to_xlsx(self) -> None:
        output = self._input.with_name("output.xlsx")
        self._label(output)
        with ZipFile(output) as workbook:
            _check(workbook.read("xl/worksheets/sheet1.xml"), self.utterances, b"</row>")

    def _label(self, output: Path, *options: str) -> float:
        output.unlink(missing_ok=True)
        with subprocess.Popen([TURNTAG, "label", self._input, "-o", output, *options]) as command:
            return peak_megabytes(command.pid, command.wait)


def _lines(values: Iterable[object]) -> bytes:
    return b"".join(encode(value) + b"\n" for value in values)


def _check(output: bytes, utterances: int, mark: bytes = _LABELLED) -> None:
    if (labels := output.count(mark)) < utterances:
        raise RuntimeError(f"{utterances:,} utterances got {labels:,} labels: {output[:300]!r}")
