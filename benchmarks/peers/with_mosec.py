"""mosec, around the ordinary export or around turntag's own `Tagger`."""

import os
from typing import Any

import msgspec
from mosec import Server, Worker

from benchmarks.peers.common import SETTINGS, Answer, Predictor
from turntag import Tagger


class Ordinary(Worker):
    def __init__(self) -> None:
        super().__init__()
        self._predictor = Predictor()

    def deserialize(self, data: bytes) -> Any:
        return msgspec.json.decode(data)

    def serialize(self, data: Any) -> bytes:
        return msgspec.json.encode(data)

    def forward(self, data: Any) -> Answer | list[Answer]:
        return self.label(data) if self.max_batch_size > 1 else self.label([data])[0]

    def label(self, utterances: list[dict[str, str]]) -> list[Answer]:
        return self._predictor.label([utterance["text"] for utterance in utterances])


class AroundTagger(Ordinary):
    def __init__(self) -> None:
        Worker.__init__(self)
        self._tagger = Tagger.load(device=SETTINGS["device"])

    def label(self, utterances: list[dict[str, str]]) -> list[Any]:
        labels = self._tagger.label_many([utterance] for utterance in utterances)
        return [{"act": label.act, "confidence": label.confidence} for [label] in labels]


if __name__ == "__main__":
    os.environ |= {
        "MOSEC_ADDRESS": "127.0.0.1",
        "MOSEC_PORT": str(SETTINGS["port"]),
        "MOSEC_LOG_LEVEL": "error",
    }
    server = Server()
    server.append_worker(
        AroundTagger if SETTINGS.get("tagger") else Ordinary,
        num=SETTINGS.get("workers", 1),
        max_batch_size=SETTINGS["batch"],
        max_wait_time=SETTINGS.get("wait_ms", 1),
    )
    server.run()
