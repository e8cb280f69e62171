"""LitServe, around the ordinary export."""

from typing import Any

from litserve import LitAPI, LitServer

from benchmarks.peers.common import SETTINGS, Answer, Predictor


class Api(LitAPI):
    def setup(self, device: str) -> None:
        self._predictor = Predictor()

    def decode_request(self, request: dict[str, str]) -> str:
        return request["text"]

    def predict(self, x: Any) -> Answer | list[Answer]:
        label = self._predictor.label
        return label(x) if self.max_batch_size > 1 else label([x])[0]


if __name__ == "__main__":
    api = Api(max_batch_size=SETTINGS["batch"], batch_timeout=SETTINGS.get("wait_ms", 0) / 1000)
    server = LitServer(api, accelerator="cpu", fast_queue=SETTINGS.get("fast_queue", False))
    server.run("127.0.0.1", SETTINGS["port"], log_level="error", generate_client_file=False)
