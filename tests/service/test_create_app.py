"""`turntag.create_app()` inside a user's program. Other tests run it under plain uvicorn."""

import json
import logging
import re

import pytest
from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

import turntag
from tests.service.checks import assert_error, assert_same, dialog
from turntag.errors import InvalidInputError

PREFIX = "/v1/my tags"


@pytest.fixture(autouse=True)
def unchanged_logger(monkeypatch):
    logger = logging.getLogger("turntag")
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "propagate", True)


@pytest.fixture(params=["memory", "redis"])
def app(request, main_bundle, redis):
    redis_url = redis.url if request.param == "redis" else None
    return turntag.create_app(model=main_bundle, redis_url=redis_url, redis_timeout_s=30)


def mounted(app):
    outer = FastAPI()
    outer.mount(PREFIX, app)
    return outer


def use_every_route(client, prefix, tagger, name):
    said, path = dialog(4), f"{prefix}/conversations/{name}%2Fa"
    replies = [client.post(f"{path}/utterances", json=one).json() for one in said[:2]]
    with client.websocket_connect(f"{path}/stream") as socket:
        socket.send_json(said[2])
        replies.append(socket.receive_json())
    with client.websocket_connect(f"{prefix}/stream") as socket:
        socket.send_json(said[3] | {"conversation_id": f"{name}/a"})
        replies.append(socket.receive_json())
    assert_same(replies, tagger.label(said, top_k=3))
    assert client.get(path).json()["next_index"] == 4
    assert client.delete(path).status_code == 204
    assert client.put(path).headers["allow"] == "DELETE, GET"

    batch = client.post(f"{prefix}/batch?top_k=3", json={"conversations": [{"utterances": said}]})
    assert_same(batch.json()["conversations"][0]["labels"], replies)
    transcript = client.post(f"{prefix}/transcripts?name=a.txt", content="Ann: hello\nBo: ok\n")
    assert [json.loads(line)["index"] for line in transcript.text.splitlines()] == [0, 1]
    pages = [
        "",
        "playground/main.js",
        "models/main",
        "healthz",
        "readyz",
        "metrics",
        "openapi.json",
    ]
    assets = re.findall(r'(?:src|href)="([^"]+)"', client.get(f"{prefix}/docs").text)
    for address in [f"{prefix}/{page}" for page in pages + assets]:
        assert client.get(address).status_code == 200, address


def test_under_a_test_client(app, tagger, conversation_id):
    with TestClient(app) as client:
        use_every_route(client, "", tagger, conversation_id)


def test_with_a_new_event_loop_for_each_request(app, tagger, conversation_id):
    use_every_route(TestClient(app), "", tagger, conversation_id)


def test_mounted_below_a_prefix(app, tagger, conversation_id):
    with TestClient(mounted(app)) as client:
        use_every_route(client, PREFIX, tagger, conversation_id)


def test_through_middleware(app, tagger, conversation_id):
    seen = []

    @app.middleware("http")
    async def note(request, call_next):
        response = await call_next(request)
        seen.append((request.method, request.scope["path"], response.status_code))
        return response

    app.add_middleware(GZipMiddleware, minimum_size=1)
    with TestClient(app) as client:
        use_every_route(client, "", tagger, conversation_id)
    assert ("POST", f"/conversations/{conversation_id}/a/utterances", 200) in seen


def test_a_mounted_app_keeps_its_keys_and_lets_cors_through(main_bundle):
    app = turntag.create_app(model=[main_bundle], api_keys="ann:key")
    app.add_middleware(CORSMiddleware, allow_origins=["https://shop.example"], allow_methods=["*"])
    with TestClient(mounted(app), headers={"origin": "https://shop.example"}) as client:
        assert client.get(f"{PREFIX}/healthz").status_code == 200
        assert_error(client.get(f"{PREFIX}/models"), 401, "unauthorized")
        with pytest.raises(WebSocketDisconnect), client.websocket_connect(f"{PREFIX}/stream"):
            pass
        asked = client.options(f"{PREFIX}/batch", headers={"access-control-request-method": "POST"})
        assert asked.headers["access-control-allow-origin"] == "https://shop.example"
        assert client.get(f"{PREFIX}/models", headers={"authorization": "Bearer key"}).is_success


@pytest.mark.parametrize(("allowed", "status"), [(False, 403), (True, 200)])
def test_without_keys_a_public_address_has_to_be_allowed(main_bundle, allowed, status):
    app = turntag.create_app(model=main_bundle, allow_anonymous=allowed)
    with TestClient(app, base_url="http://192.0.2.1") as client:  # It opens no socket.
        assert client.get("/models").status_code == status


def test_a_frame_past_the_limit_closes_the_socket(main_bundle):
    app = turntag.create_app(model=main_bundle)
    with TestClient(app) as client, client.websocket_connect("/stream") as socket:
        socket.send_text(" " * 300_000)
        assert socket.receive()["code"] == 1009


def test_a_keyword_overrides_its_variable(main_bundle, monkeypatch):
    monkeypatch.setenv("TURNTAG_MODEL", f"named={main_bundle}")
    monkeypatch.setenv("TURNTAG_TTL_S", "5000")
    with TestClient(turntag.create_app(ttl_s=50)) as client:
        assert client.post("/conversations/1/utterances", json={"text": "ok"}).is_success
        state = client.get("/conversations/1").json()
    assert state["model"] == "named"
    assert state["expires_in_s"] <= 50


@pytest.mark.parametrize("settings", [{"ttl_s": 0}, {"tll_s": 5}])
def test_a_bad_keyword_is_named(settings):
    with pytest.raises(InvalidInputError, match=f"`{next(iter(settings))}` is not valid"):
        turntag.create_app(**settings)
