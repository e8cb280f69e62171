"""The yardstick: a FastAPI route that validates a body and does nothing with it."""

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

from benchmarks.peers.common import SETTINGS


class Utterance(BaseModel):
    text: str
    speaker: str


app = FastAPI()


@app.post("/conversations/{conversation_id}/utterances")
async def accept(conversation_id: str, utterance: Utterance) -> dict[str, bool]:
    return {"ok": True}


def serve(application: FastAPI) -> None:
    """With uvloop and httptools, and without the extras that `turntag serve` also turns off."""
    uvicorn.run(
        application,
        host="127.0.0.1",
        port=SETTINGS["port"],
        loop="uvloop",
        http="httptools",
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )


if __name__ == "__main__":
    serve(app)
