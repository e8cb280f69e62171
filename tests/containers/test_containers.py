"""The Dockerfile's steps and the compose file's commands and settings, as local processes."""

import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack

import httpx
import pytest
from packaging.utils import canonicalize_name
from redis import Redis

from tests.containers.image import ROOT, Image, stages
from tests.support.servers import Process, environment, free_port
from turntag import Client

pytestmark = pytest.mark.timeout(600)


class Container(Process):
    """A command that is up once its health check passes."""

    def __init__(self, command, health_check, env=None):
        super().__init__(command, env)
        self._health_check = health_check

    def answers(self):
        time.sleep(0.2)  # Checks without a pause would take the processor from the start-up.
        return (
            subprocess.run(self._health_check, env=self._env, capture_output=True).returncode == 0
        )


@pytest.fixture(scope="module")
def compose():
    """Gives the compose file as Docker Compose reads it, with these options and variables."""
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if subprocess.run(" ".join([*program, "version"]), shell=True, capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Docker Compose is not installed.")

    def config(*options, **variables):
        command = [*program, "--env-file", os.devnull, *options, "config", "--format", "json"]
        return json.loads(subprocess.check_output(command, cwd=ROOT, env=environment() | variables))

    return config


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return Image.build("cpu", tmp_path_factory.mktemp("image"))


def pins(name):
    """Fails on a line that is anything but `name==version`."""
    return dict(line.split("==") for line in (ROOT / "docker" / name).read_text().splitlines())


def test_the_image_holds_the_pinned_libraries_and_no_torch(image):
    listed = subprocess.check_output(["pip", "freeze"], env=image.env, text=True)
    installed = [line.split("==") for line in listed.splitlines() if not line.startswith("turntag")]
    versions = {canonicalize_name(name): version for name, version in installed}
    assert versions == pins("requirements.txt")
    assert "torch" not in listed


def test_the_cuda_pins_swap_only_onnx_runtime():
    cpu, cuda = pins("requirements.txt"), pins("requirements-cuda.txt")
    assert cuda.pop("onnxruntime-gpu") == cpu.pop("onnxruntime")
    shared = {name: version for name, version in cuda.items() if not name.startswith("nvidia-")}
    assert shared.items() <= cpu.items()


@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_each_target_runs_on_its_device_and_not_as_root(target, tmp_path):
    image = Image.build(target, tmp_path, skip="pip |venv")
    assert int(image.config["USER"].partition(":")[0]) > 0
    assert image.env.get("TURNTAG_DEVICE", "cpu") == target
    assert list(stages())[-1] == "cpu"


def test_swda_comes_by_build_argument(tmp_path):
    Image.build("build-cpu", tmp_path, skip="pip |venv", MODELS="chat swda")
    assert {model.name for model in tmp_path.glob("src/models/*")} == {"chat", "swda"}


def test_the_bare_image_refuses_to_serve_without_keys(image):
    run = subprocess.run(image.command, env=image.env, capture_output=True, text=True, timeout=90)
    assert run.returncode == 1
    assert "TURNTAG_API_KEYS" in run.stderr


def test_only_the_api_is_published_and_only_on_loopback(compose):
    assert set(compose()["services"]) == {"api", "redis"}
    services = compose("--profile", "gpu")["services"]
    ports = {
        name: [(port["host_ip"], port["published"]) for port in service.get("ports", [])]
        for name, service in services.items()
    }
    assert ports == {
        "api": [("127.0.0.1", "8000")],
        "api-gpu": [("127.0.0.1", "8001")],
        "redis": [],
    }
    assert [services[name]["build"]["target"] for name in ("api", "api-gpu")] == ["cpu", "cuda"]
    [device] = services["api-gpu"]["deploy"]["resources"]["reservations"]["devices"]
    assert device["capabilities"] == ["gpu"]


def start_redis(service, folder, port):
    [volume] = service["volumes"]
    assert volume["source"], "An unnamed volume would not outlive `docker compose down`."
    command = [folder if word == volume["target"] else word for word in service["command"]]
    assert folder in command
    _, program, *check = service["healthcheck"]["test"]
    local = ["--bind", "127.0.0.1", "--port", port]
    return Container([*command, *local], [program, "-p", port, *check])


@pytest.mark.parametrize(
    ("variables", "key"),
    [
        ({}, None),
        (
            {"TURNTAG_API_KEYS": "ann:key", "TURNTAG_WORKERS": "2", "REDIS_APPENDFSYNC": "always"},
            "key",
        ),
    ],
    ids=["no set-up", "keys and workers"],
)
def test_the_services_keep_a_conversation_across_a_restart(
    compose, image, tmp_path, variables, key
):
    services = compose(**variables)["services"]
    port, redis_port = str(free_port()), str(free_port())
    settings = {name: value for name, value in services["api"]["environment"].items() if value}
    env = image.env | settings
    assert services["api"]["ports"][0]["target"] == int(env["TURNTAG_PORT"])
    # As it stands, the server would listen on every interface. Here it is only asked if it may.
    check = "from turntag.settings import Settings; assert Settings.load().host == '0.0.0.0'"
    subprocess.run(["python", "-c", check], env=env, check=True)
    redis_url = env["TURNTAG_REDIS_URL"].replace("//redis:6379", f"//127.0.0.1:{redis_port}")
    env |= {"TURNTAG_HOST": "127.0.0.1", "TURNTAG_PORT": port, "TURNTAG_REDIS_URL": redis_url}

    url = f"http://127.0.0.1:{port}"
    with ExitStack() as stack:
        redis = stack.enter_context(start_redis(services["redis"], tmp_path, redis_port))
        api = stack.enter_context(Container(image.command, image.health_check, env))
        client = stack.enter_context(Client(url, api_key=key, timeout_s=90))
        assert httpx.get(f"{url}/playground/main.js").is_success
        assert httpx.get(f"{url}/models").status_code == (401 if key else 200)
        assert [model.name for model in client.models()] == ["chat", "mrda"]
        client.conversation("42").add("Shall I book it?", "bot")
        with Redis("127.0.0.1", int(redis_port), decode_responses=True) as store:
            assert store.config_get("appendonly", "appendfsync", "maxmemory-policy") == {
                "appendonly": "yes",
                "appendfsync": variables.get("REDIS_APPENDFSYNC", "everysec"),
                "maxmemory-policy": "noeviction",
            }

        assert redis.stop() == 0
        assert not api.answers()
        assert api.stop() == 0
        redis.start()
        api.start()
        reply = client.conversation("42").add("ok", "user")
        assert (reply.index, reply.context) == (1, 1)
