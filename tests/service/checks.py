"""What the service's tests say, and how they compare answers."""

import json
from dataclasses import asdict, is_dataclass
from pathlib import Path
from random import Random

import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.frames import Frame, Opcode

from tests.support.bundles import WORDS
from tests.support.servers import PATIENCE_S


def dialog(length, seed=0):
    """Utterances that the tiny models tell apart."""
    random = Random(seed)
    return [
        {
            "text": " ".join(random.choices(WORDS.split(), k=random.randint(1, 6))),
            "speaker": random.choice("ab"),
        }
        for _ in range(length)
    ]


def assert_same(labels, expected):
    """Each has the same index, context and probabilities, and the same act unless it is a tie."""
    assert len(labels) == len(expected)
    for pair in zip(labels, expected, strict=True):
        one, other = (asdict(label) if is_dataclass(label) else label for label in pair)
        assert (one["index"], one["context"]) == (other["index"], other["context"])
        assert _chances(one) == pytest.approx(_chances(other), abs=1e-3)
        best, second, *_ = _chances(other)
        assert one["act"] == other["act"] or best - second < 2e-3


def _chances(label):
    return [label["confidence"], *(other["probability"] for other in label["alternatives"])]


def assert_error(response, status, code, cause=""):
    assert (response.status_code, response.json()["code"]) == (status, code), response.text
    assert cause in response.json()["detail"]


def next_index(server, conversation_id, **params):
    """Zero for a conversation that the server does not know."""
    response = server.http.get(f"/conversations/{conversation_id}", params=params)
    return 0 if response.status_code == 404 else response.json()["next_index"]


def receive(socket):
    return json.loads(socket.recv(PATIENCE_S))


def send_together(socket, frames):
    socket.socket.sendall(b"".join(map(_serialize, frames)))


def pipeline(socket, frames):
    """Send every frame before reading any reply."""
    send_together(socket, frames)
    return [receive(socket) for _ in frames]


def _serialize(frame):
    if isinstance(frame, bytes):
        return Frame(Opcode.BINARY, frame).serialize(mask=True)
    text = frame if isinstance(frame, str) else json.dumps(frame)
    return Frame(Opcode.TEXT, text.encode()).serialize(mask=True)


def metric(server, name, **labels):
    """The sum of the samples that have these labels."""
    return sum(
        sample.value
        for family in text_string_to_metric_families(server.http.get("/metrics").text)
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )


def resident_mb(server):
    status = Path(f"/proc/{server.process.pid}/status")
    if not status.exists():
        pytest.skip("This needs /proc.")
    return int(status.read_text().partition("VmRSS:")[2].split()[0]) / 1024
