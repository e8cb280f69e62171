"""Starting, stopping and watching a server."""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import distributions
from socket import create_server

import httpx
import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from tests.service.checks import (
    assert_same,
    dialog,
    metric,
    next_index,
    pipeline,
    receive,
    send_together,
)
from tests.support.servers import PATIENCE_S, TURNTAG, Redis, Server, environment, wait_until
from turntag.serving.resources import default_threads

HAS_CUDA = bool(shutil.which("nvidia-smi") and list(distributions(name="onnxruntime-gpu")))


def refusal(*arguments, **settings):
    """What `turntag serve` says as it exits with an error."""
    run = subprocess.run(
        [TURNTAG, "serve", "--port", "0", *map(str, arguments)],
        env=environment(**settings),
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    return run.stderr


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["--workers", 2], {}, "--redis-url"),
        (["--host", "192.0.2.1"], {}, "TURNTAG_ALLOW_ANONYMOUS"),
        (["--device", "tpu"], {}, "--device is not valid"),
        ([], {"ttl_s": "soon"}, "TURNTAG_TTL_S is not valid"),
        ([], {"api_keys": "ann:a,s3cret"}, "Entry 2 of TURNTAG_API_KEYS"),
        ([], {"api_keys": "ann:s3cret,bob:s3cret"}, "another tenant's"),
        ([], {"redis_url": "redis://:s3cret/x@localhost"}, "percent-encode"),
        (["--model", "nope"], {}, "neither a folder nor a shipped model"),
        (["--model", "a/x", "--model", "b/x"], {}, "NAME=DIR"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(arguments, settings, cause):
    message = refusal(*arguments, **settings)
    assert cause in message
    assert "s3cret" not in message


def test_a_port_in_use_is_named(memory_api, main_bundle):
    assert "in use" in refusal("--port", memory_api.port, model=main_bundle)


def test_workers_that_cannot_start_end_the_server(redis):
    assert "neither a folder" in refusal("--workers", 2, model="nope", redis_url=redis.url)


@pytest.mark.skipif(HAS_CUDA, reason="This machine has CUDA.")
def test_cuda_without_its_provider_is_refused_with_the_remedy(main_bundle):
    assert "onnxruntime-gpu" in refusal("--device", "cuda", model=main_bundle)


@pytest.mark.skipif(not HAS_CUDA, reason="This needs a GPU and onnxruntime-gpu.")
def test_cuda_gives_the_labels_of_the_cpu(main_bundle, tagger):
    said = dialog(20)
    with Server("--device", "cuda", model=main_bundle) as server:
        assert server.http.get("/models/main").json()["provider"] == "CUDAExecutionProvider"
        assert_same([server.say("1", **one) for one in said], tagger.label(said, top_k=3))


def test_serving_imports_no_torch():
    code = "import sys, turntag.cli, turntag.api.server.run; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("files", "workers", "threads"),
    [
        ({"cpu.max": "max 100000"}, 1, 4),
        ({"cpu.max": "400000 100000"}, 1, 2),
        ({"cpu.max": "400000 100000"}, 2, 1),
        ({"cpu.max": "50000 100000"}, 1, 1),
        ({"cpu/cpu.cfs_quota_us": "600000", "cpu/cpu.cfs_period_us": "100000"}, 1, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16, 2),
    ],
)
def test_threads_follow_the_containers_cpu_limit(tmp_path, monkeypatch, files, workers, threads):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content + "\n")
    assert default_threads(workers, tmp_path) == threads


def test_an_idle_server_uses_no_cpu(main_bundle):
    with Server(model=main_bundle, threads=4) as server:
        server.say("1", "ok " * 5000)
        before = metric(server, "process_cpu_seconds_total")
        time.sleep(1)
        assert 0 < before <= metric(server, "process_cpu_seconds_total") < before + 0.1


def test_workers_share_histories_and_metrics(redis, main_bundle, tagger, conversation_id):
    arguments = ["--workers", 2, "--model", f"renamed={main_bundle}"]
    with Server(*arguments, redis_url=redis.url, access_log=1) as server:
        wait_until(lambda: server.log.count("Ready.") == 2)
        server.http.headers["connection"] = "close"
        said, replies = [], []

        def both_have_served():
            said.extend(dialog(1, seed=len(said)))
            replies.append(server.say(conversation_id, **said[-1]))
            logged = map(json.loads, server.log.splitlines())
            return len({line["pid"] for line in logged if line.get("method") == "POST"}) == 2

        wait_until(both_have_served)
        assert_same(replies, tagger.label(said, top_k=3))
        route = "/conversations/{id}/utterances"
        wait_until(lambda: metric(server, "turntag_requests_total", route=route) == len(said))
        assert metric(server, "turntag_utterances_total", model="renamed") == len(said)
        assert server.stop() == 0


def test_metrics_count_errors_and_groups(memory_api, conversation_id):
    def counts():
        return [
            metric(memory_api, "turntag_errors_total", code="invalid_input"),
            metric(memory_api, "turntag_requests_total", route="/models/{name}", status="404"),
            metric(memory_api, "turntag_utterances_total", mode="live"),
            metric(memory_api, "turntag_groups_total"),
        ]

    before = counts()
    memory_api.post(conversation_id, " ")
    memory_api.http.get("/models/nope")
    with memory_api.socket(f"/conversations/{conversation_id}/stream") as socket:
        pipeline(socket, [{"text": "ok"}] * 20)
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [1, 1, 20, 1]


def test_a_shutdown_answers_what_it_accepted(tmp_path, main_bundle):
    with (
        Redis(tmp_path) as redis,
        Server(model=main_bundle, redis_url=redis.url) as server,
        server.socket("/conversations/streamed/stream") as socket,
        ThreadPoolExecutor(1) as pool,
    ):

        def closed_to_newcomers():
            try:
                httpx.get(f"{server.url}/healthz", trust_env=False)
            except httpx.TransportError:
                return True

        redis.client.client_pause(1000 * PATIENCE_S, all=False)
        posted = pool.submit(server.say, "posted", "ok")
        wait_until(lambda: redis.client.info()["blocked_clients"] == 1)
        socket.send('{"text": "ok"}')
        wait_until(lambda: redis.client.info()["blocked_clients"] == 2)
        socket.send('{"text": "yes"}')
        server.process.terminate()
        wait_until(closed_to_newcomers)
        redis.client.client_unpause()

        assert posted.result()["index"] == 0
        assert [receive(socket)["index"] for _ in range(2)] == [0, 1]
        with pytest.raises(ConnectionClosed) as closed:
            receive(socket)
        assert closed.value.rcvd.code == 1012
        assert server.process.wait(PATIENCE_S) == 0
        assert {json.loads(line)["level"] for line in server.log.splitlines()} == {"info"}


def test_a_shutdown_answers_every_frame_that_it_stored(redis, main_bundle, conversation_id):
    frames = [{"text": "ok", "top_k": 5, "utterance_id": f"{at:0250}"} for at in range(20_000)]
    with Server(model=main_bundle, redis_url=redis.url) as server, ThreadPoolExecutor(1) as pool:
        with server.socket(f"/conversations/{conversation_id}/stream") as socket:
            pool.submit(send_together, socket, frames)
            wait_until(lambda: next_index(server, conversation_id) > 200)
            server.process.terminate()
            replies = []
            with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012
                while True:
                    replies.append(receive(socket)["index"])
        assert closed.value.rcvd.code == 1012
        assert server.process.wait(PATIENCE_S) == 0
        server.start()
        assert replies == list(range(next_index(server, conversation_id)))
        assert '"error"' not in server.log


def test_workers_end_with_a_killed_supervisor(redis, main_bundle):
    with Server("--workers", 2, model=main_bundle, redis_url=redis.url) as server:
        wait_until(lambda: server.log.count("Ready.") == 2)
        workers = psutil.Process(server.process.pid).children()
        try:
            server.process.kill()
            server.process.wait()
            wait_until(lambda: server.log.count("Stopped.") == 2, "the workers to stop")
        finally:
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
        create_server(("127.0.0.1", server.port)).close()
        assert "Traceback" not in server.log
