"""FastAPI, ONNX Runtime and Redis, written plainly: one request, one transaction."""

from zlib import crc32

import numpy as np
from fastapi import FastAPI
from redis.asyncio import Redis

from benchmarks.peers.common import SETTINGS, Answer, Predictor
from benchmarks.peers.empty_route import Utterance, serve

_TTL_S = 86_400

app = FastAPI()
predictor = Predictor()
redis = Redis.from_url(SETTINGS["redis_url"])
turn = np.dtype([("speaker", np.int64), ("vector", np.float16, predictor.vector_size)])


@app.post("/conversations/{conversation_id}/utterances")
async def label(conversation_id: str, utterance: Utterance) -> Answer:
    new = np.array((crc32(utterance.speaker.encode()), predictor.encode(utterance.text)[0]), turn)
    key = f"plain:{conversation_id}"
    async with redis.pipeline() as pipeline:
        pipeline.rpush(key, new.tobytes())
        pipeline.ltrim(key, -predictor.window, -1)
        pipeline.expire(key, _TTL_S)
        pipeline.lrange(key, 0, -1)
        *_, stored = await pipeline.execute()
    padded = b"".join(stored).rjust(predictor.window * turn.itemsize, b"\0")
    window = np.frombuffer(padded, turn)[None]
    return predictor.classify(window["vector"], window["speaker"])[0]


if __name__ == "__main__":
    serve(app)
