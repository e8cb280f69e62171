"""API keys, tenants and origins, and what logs, metrics and Redis must not hold."""

import json
from base64 import urlsafe_b64encode

import pytest
from websockets.exceptions import InvalidStatus

from tests.service.checks import assert_error, pipeline

ANN, ANN_NEXT, BOB = "s3cret/of:ann=", "s3cret-of-ann-2", "s3cret-of-bob"
PUBLIC = {"/", "/docs", "/openapi.json", "/healthz", "/readyz"}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def subprotocols(key):
    return ["turntag", "bearer." + urlsafe_b64encode(key.encode()).decode().rstrip("=")]


def refusal(server, path, **options):
    with pytest.raises(InvalidStatus) as refused, server.socket(path, **options):
        pass
    return json.loads(refused.value.response.body)["code"]


@pytest.fixture(scope="module")
def keyed(serve, redis, main_bundle):
    with serve(
        model=main_bundle,
        redis_url=redis.url,
        redis_prefix="keyed",
        api_keys=f"ann:{ANN}, ann:{ANN_NEXT},bob:{BOB}",
        access_log=1,
    ) as server:
        yield server


@pytest.mark.parametrize("headers", [{}, bearer("wrong"), bearer("ann"), {"Authorization": BOB}])
def test_every_route_but_the_public_ones_needs_a_key(keyed, headers):
    paths = keyed.http.get("/openapi.json").json()["paths"]
    assert len(paths.keys() - PUBLIC) >= 6
    for path in paths.keys() - PUBLIC:
        for method, operation in paths[path].items():
            response = keyed.http.request(method, path, headers=headers, content="{}")
            assert_error(response, 401, "unauthorized")
            assert response.headers["www-authenticate"] == "Bearer"
            assert operation["security"] == [{"key": []}]


@pytest.mark.parametrize("path", sorted(PUBLIC))
def test_public_routes_need_none(keyed, path):
    assert keyed.http.get(path).status_code == 200


def test_tenants_never_see_each_others_conversations(keyed, conversation_id):
    path = f"/conversations/{conversation_id}"
    keyed.say(conversation_id, "ok", key=ANN, utterance_id=1)
    assert keyed.http.get(path, headers=bearer(BOB)).status_code == 404
    assert not keyed.say(conversation_id, "ok", key=BOB, utterance_id=1)["replayed"]
    keyed.http.delete(path, headers=bearer(BOB))
    assert keyed.say(conversation_id, "ok", key=ANN_NEXT)["index"] == 1


def test_a_websocket_takes_its_key_as_header_or_subprotocol(keyed, conversation_id):
    path = f"/conversations/{conversation_id}/stream"
    with keyed.socket(path, additional_headers=bearer(ANN)) as socket:
        assert pipeline(socket, [{"text": "ok"}])[0]["index"] == 0
    with keyed.socket(path, subprotocols=subprotocols(ANN)) as socket:
        assert socket.subprotocol == "turntag"
        assert pipeline(socket, [{"text": "ok"}])[0]["index"] == 1
    assert refusal(keyed, "/stream") == "unauthorized"
    assert refusal(keyed, f"{path}?key={BOB}") == "unauthorized"
    assert refusal(keyed, path, subprotocols=subprotocols("wrong")) == "unauthorized"


def test_nothing_keeps_a_text_a_name_or_a_secret(keyed, redis):
    said = {"text": "private words", "speaker": "private name", "utterance_id": "private id"}
    keyed.say("private-chat", key=ANN, **said)
    keyed.post("private-chat", key="s3cret-mistyped", **said)
    keyed.post("private-chat", key=ANN, private="field", **said)
    keyed.http.get("/private-path?key=s3cret", headers=bearer(ANN))
    with keyed.socket(
        "/conversations/private-chat/stream", subprotocols=subprotocols(BOB)
    ) as socket:
        pipeline(socket, [said, "private nonsense"])

    stored = b"".join(key + redis.client.get(key) for key in redis.client.keys("keyed:*"))
    metrics = keyed.http.get("/metrics", headers=bearer(ANN)).text
    assert b"keyed:ann:main:" in stored
    assert "turntag_requests_total" in metrics
    for kept in (stored.decode("latin-1"), metrics, keyed.log):
        assert "private" not in kept
        assert "s3cret" not in kept
    logged = [json.loads(line) for line in keyed.log.splitlines()]
    assert ("/conversations/{id}/utterances", 200, "ann") in [
        (line.get("route"), line.get("status"), line.get("tenant")) for line in logged
    ]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": "http://rebound.example", "Host": "rebound.example"},
        {"Host": "rebound.example"},
    ],
)
def test_another_origin_cannot_use_an_anonymous_server(memory_api, headers):
    response = memory_api.http.post(
        "/conversations/foreign/utterances", content='{"text": "ok"}', headers=headers
    )
    assert_error(response, 403, "forbidden_origin")


def test_only_the_servers_own_page_opens_an_anonymous_websocket(memory_api):
    assert refusal(memory_api, "/stream", origin="https://elsewhere.example") == "forbidden_origin"
    with memory_api.socket("/conversations/own/stream", origin=memory_api.url) as socket:
        assert pipeline(socket, [{"text": "ok"}])[0]["index"] == 0


def test_host_names_of_a_server_that_allows_anonymous_use(serve, main_bundle):
    with serve(model=main_bundle, allow_anonymous=1, allowed_hosts="Tags.example") as server:

        def status(host, **headers):
            return server.http.get("/models", headers={"host": host, **headers}).status_code

        assert status("turntag:8000") == 200
        assert status("turntag:8000", origin="http://turntag:8000") == 403
        assert status("tags.example", origin="https://tags.example") == 200
        assert status("[::1]:8000", origin="http://[::1]:8000") == 200
