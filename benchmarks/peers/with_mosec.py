"""mosec, around the ordinary export or around turntag's own `Tagger`."""

import os
from typing import Any

import msgspec
from mosec import Server, Worker

from benchmarks.peers.common import SETTINGS, Answer, Predictor
from turntag import Tagger


class TaggerPredictor:
    def __init__(self) -> None:
        self._tagger = Tagger.load(device=SETTINGS["device"])

    def label(self, texts: list[str]) -> list[Answer]:
        labels = self._tagger.label_many([{"text": text, "speaker": 1}] for text in texts)
        return [{"act": label.act, "confidence": label.confidence} for [label] in labels]


class Labeller(Worker):
    def __init__(self) -> None:
        super().__init__()
        self._predictor = TaggerPredictor() if SETTINGS.get("tagger") else Predictor()

    def deserialize(self, data: bytes) -> Any:
        return msgspec.json.decode(data)["text"]

    def serialize(self, data: Any) -> bytes:
        return msgspec.json.encode(data)

    def forward(self, data: Any) -> Answer | list[Answer]:
        label = self._predictor.label
        return label(data) if self.max_batch_size > 1 else label([data])[0]


if __name__ == "__main__":
    os.environ |= {
        "MOSEC_ADDRESS": "127.0.0.1",
        "MOSEC_PORT": str(SETTINGS["port"]),
        "MOSEC_LOG_LEVEL": "error",
    }
    server = Server()
    server.append_worker(
        Labeller,
        max_batch_size=SETTINGS["batch"],
        max_wait_time=SETTINGS.get("wait_ms", 1),
    )
    server.run()
