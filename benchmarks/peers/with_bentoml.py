"""BentoML, around the ordinary export."""

from typing import Any

import bentoml

from benchmarks.peers.common import SETTINGS, Predictor


@bentoml.service(workers=1, metrics={"enabled": False}, logging={"access": {"enabled": False}})
class Service:
    def __init__(self) -> None:
        self._predictor = Predictor()

    # A coroutine, since a plain method would go through a thread pool, which is slower.
    @bentoml.api(batchable=SETTINGS["batch"] > 1, max_batch_size=max(2, SETTINGS["batch"]))
    async def predict(self, utterances: list[dict[str, str]]) -> list[dict[str, Any]]:
        return self._predictor.label([utterance["text"] for utterance in utterances])


if __name__ == "__main__":
    bentoml.serve(
        f"{__spec__.name}:Service", host="127.0.0.1", port=SETTINGS["port"], blocking=True
    )
