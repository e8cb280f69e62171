"""The real image, and the compose file's commands and settings."""

import io
import json
import os
import shutil
import subprocess
import time

import httpx
import pyarrow
import pytest
from packaging.utils import canonicalize_name
from pyarrow import parquet
from redis import Redis

from tests.containers.engines import ROOT, BuildahImage, DockerImage, output
from tests.support.servers import Process, environment, free_port
from turntag import Client

pytestmark = pytest.mark.timeout(900)


class Service(Process):
    """A command that is up once its health check passes."""

    def __init__(self, command, health_check):
        super().__init__(command)
        self._health_check = health_check

    def __exit__(self, *_):
        self.stop()  # An engine passes this on to its container, as it could not a kill.
        super().__exit__()

    def answers(self):
        time.sleep(0.5)  # Checks without a pause would take the processor from the start-up.
        return subprocess.run(self._health_check, capture_output=True).returncode == 0


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This needs {what}.")


@pytest.fixture(scope="module")
def compose():
    """Gives the compose file as Docker Compose reads it, with these options and variables."""
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if subprocess.run(" ".join([*program, "version"]), shell=True, capture_output=True).returncode:
        missing("Docker Compose")

    def config(*options, **variables):
        command = [*program, "--env-file", os.devnull, *options, "config", "--format", "json"]
        return json.loads(subprocess.check_output(command, cwd=ROOT, env=environment() | variables))

    return config


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The default target."""
    kinds = [kind for kind in (DockerImage, BuildahImage) if kind.is_available()]
    if not kinds:
        missing("a Docker engine, or buildah and mmdebstrap")
    built = kinds[0](tmp_path_factory.mktemp("image"))
    yield built
    built.close()


def python(image, code):
    return output(*image.command(["python", "-c", code], {}))


def default_command(image, variables):
    return image.command(image.config["Entrypoint"] + image.config["Cmd"], variables)


def pins(name):
    """Fails on a line that is anything but `name==version`."""
    return dict(line.split("==") for line in (ROOT / "docker" / name).read_text().splitlines())


def test_the_image_holds_only_pinned_libraries_and_not_those_it_never_loads(image):
    code = "import importlib.metadata as m\nfor d in m.distributions(): print(d.name, d.version)"
    installed = {
        canonicalize_name(name): version
        for name, version in map(str.split, python(image, code).splitlines())
    }
    del installed["turntag"]
    assert installed.items() <= pins("requirements.txt").items()
    assert not installed.keys() & {"torch", "huggingface-hub", "protobuf"}
    assert int(output(*image.command(["du", "-sm", "/opt/turntag"], {})).split()[0]) < 330


def test_the_image_has_byte_code_for_all_that_the_server_imports(image):
    code = """
import os, sys, turntag.cli, turntag.api.server.run, turntag.state.redis
for module in list(sys.modules.values()):
    if (cached := getattr(module, "__cached__", None)) and not os.path.exists(cached):
        print(cached)
"""
    assert python(image, code) == ""


def test_the_cuda_pins_swap_only_onnx_runtime():
    cpu, cuda = pins("requirements.txt"), pins("requirements-cuda.txt")
    assert cuda.pop("onnxruntime-gpu") == cpu.pop("onnxruntime")
    shared = {name: version for name, version in cuda.items() if not name.startswith("nvidia-")}
    assert shared.items() <= cpu.items()


def test_the_image_does_not_run_as_root(image):
    assert python(image, "import os; print(os.getuid(), os.getgid())") == "10001 10001"


def test_the_bare_image_refuses_to_serve_without_keys(image):
    run = subprocess.run(default_command(image, {}), capture_output=True, text=True, timeout=90)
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
    return Service([*command, *local], [program, "-p", port, *check])


def start_api(image, service, port, redis_port):
    """As the compose file has it, but on loopback."""
    assert f"TURNTAG_PORT={service['ports'][0]['target']}" in image.config["Env"]
    assert "TURNTAG_HOST=0.0.0.0" in image.config["Env"]
    variables = {name: value for name, value in service["environment"].items() if value}
    redis_url = variables["TURNTAG_REDIS_URL"].replace("//redis:6379", f"//127.0.0.1:{redis_port}")
    variables |= {"TURNTAG_HOST": "127.0.0.1", "TURNTAG_PORT": port, "TURNTAG_REDIS_URL": redis_url}
    _, *check = image.config["Healthcheck"]["Test"]
    return Service(default_command(image, variables), image.command(check, variables))


@pytest.fixture(scope="module")
def deployed(compose, image, tmp_path_factory):
    """The two services, with a key and two workers."""
    services = compose(TURNTAG_API_KEYS="ann:key", TURNTAG_WORKERS="2")["services"]
    port, redis_port = str(free_port()), str(free_port())
    with (
        start_redis(services["redis"], tmp_path_factory.mktemp("data"), redis_port) as redis,
        start_api(image, services["api"], port, redis_port) as api,
    ):
        redis.port, api.url = int(redis_port), f"http://127.0.0.1:{port}"
        yield api, redis
        api.stop()
        assert "Traceback" not in api.log


def test_without_set_up_the_api_may_listen_everywhere(compose, image):
    variables = compose()["services"]["api"]["environment"]
    code = "from turntag.settings import Settings; print(Settings.from_flags().host)"
    command = image.command(["python", "-c", code], {n: v for n, v in variables.items() if v})
    assert output(*command) == "0.0.0.0"


def test_a_conversation_outlives_a_crash_of_redis(deployed):
    api, redis = deployed
    with Redis("127.0.0.1", redis.port, decode_responses=True) as store:
        assert store.config_get("appendonly", "appendfsync", "maxmemory-policy") == {
            "appendonly": "yes",
            "appendfsync": "always",
            "maxmemory-policy": "noeviction",
        }
    with Client(api.url, api_key="key", timeout_s=90) as client:
        assert [model.name for model in client.models()] == ["chat", "mrda"]
        client.conversation("42").add("Shall I book it?", "bot")
        redis.kill()
        assert not api.answers()
        redis.start()
        reply = client.conversation("42").add("ok", "user")
    assert (reply.index, reply.context) == (1, 1)


def test_the_pages_are_served_and_the_rest_needs_the_key(deployed):
    api, _ = deployed
    paths = ["/", "/playground/main.js", "/docs", "/openapi.json", "/models"]
    assert [httpx.get(api.url + path).status_code for path in paths] == [200] * 4 + [401]


def samples():
    """A file of each kind whose reader needs a library."""
    table = io.BytesIO()
    parquet.write_table(pyarrow.table({"speaker": ["Ann"], "text": ["Thanks!"]}), table)
    yield "talk.parquet", table.getvalue()
    exports = sorted((ROOT / "tests/transcripts/exports").iterdir())
    for path in {path.suffix: path for path in exports if path.is_file()}.values():
        yield path.name, path.read_bytes()


def test_the_image_reads_each_kind_of_transcript_as_a_full_installation_does(
    deployed, keyed_server
):
    api, _ = deployed
    for name, content in samples():
        answers = [
            httpx.post(
                f"{url}/transcripts",
                params={"name": name},
                content=content,
                headers={"Authorization": f"Bearer {key}"},
                timeout=90,
            )
            for url, key in [(api.url, "key"), (keyed_server.url, keyed_server.key)]
        ]
        assert answers[0].text == answers[1].text
