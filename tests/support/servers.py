"""Real `redis-server` and `turntag serve` processes on free loopback ports.

with Redis(folder) as redis, Server("--redis-url", redis.url, ttl_s=60) as server:
    server.say("42", "hello")
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from random import SystemRandom
from urllib.parse import quote

import httpx
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from websockets.sync.client import connect

TURNTAG = str(Path(sys.executable).with_name("turntag"))
PATIENCE_S = 90


def free_port():
    """A port below the ephemeral range, so that no client takes it while its server restarts."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", SystemRandom().randrange(12_000, 32_000)))
            return probe.getsockname()[1]


def wait_until(condition, what="the condition"):
    """Poll until `condition()` gives something true, and return that."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}.")
        time.sleep(0.03)
    return result


def environment(**settings):
    """This process's variables, with no `TURNTAG_*` but these."""
    inherited = {name: value for name, value in os.environ.items() if "TURNTAG_" not in name}
    return inherited | {f"TURNTAG_{name.upper()}": str(value) for name, value in settings.items()}


class Process:
    """A server that runs inside `with`, and can be killed and started again on the same port."""

    def __init__(self, command, env=None):
        self.command = list(map(str, command))
        self._env = env

    def __enter__(self):
        self._log = tempfile.NamedTemporaryFile("ab")
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        self._log.close()

    @property
    def log(self):
        """All that it has written to standard output and standard error."""
        return Path(self._log.name).read_text()

    def start(self):
        self.process = subprocess.Popen(
            self.command, env=self._env, stdout=self._log, stderr=self._log, process_group=0
        )

        def ready():
            assert self.process.poll() is None, f"{self.command[0]} exited:\n{self.log}"
            return self.answers()

        wait_until(ready, self.command[0])

    def answers(self):
        raise NotImplementedError

    def stop(self):
        """Ask it to shut down, and return its exit status."""
        self.process.terminate()
        return self.process.wait(PATIENCE_S)

    def kill(self):
        """End it and its workers at once."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    @contextmanager
    def frozen(self):
        """Keep its connections open, but let it answer nothing."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)


class Redis(Process):
    """Keywords are Redis's options: `appendonly="yes"`. `client` is connected to it."""

    def __init__(self, folder, **options):
        program = shutil.which("redis-server")
        assert program, "These tests need redis-server. On Debian: apt-get install redis-server"
        folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis(
            "127.0.0.1", self.port, password=options.get("requirepass"), retry=Retry(NoBackoff(), 0)
        )
        command = [program]
        defaults = {"port": self.port, "bind": "127.0.0.1", "dir": folder, "save": ""}
        for name, value in (defaults | options).items():
            command += [f"--{name.replace('_', '-')}", value]
        super().__init__(command)

    def __exit__(self, *_):
        self.client.close()
        super().__exit__()

    def answers(self):
        with suppress(redis.ConnectionError, redis.TimeoutError):
            return self.client.ping()


class Server(Process):
    """`turntag serve` with these arguments. Keywords are settings: `ttl_s=5` is `TURNTAG_TTL_S`.

    `http` is an `httpx.Client` for it. So that a loaded machine causes no 503, Redis is given far
    longer than by default; `redis_timeout_s=""` restores the default.
    """

    MAIN = "turntag.cli.main()"

    def __init__(self, *arguments, port=None, **settings):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE_S, trust_env=False)
        super().__init__(
            [TURNTAG, "serve", "--port", self.port, *arguments],
            environment(**{"redis_timeout_s": 30} | settings),
        )

    def patched(self, constants):
        """Before it starts, change these constants, each named by its path below `turntag`."""
        code = "import importlib, turntag.cli\n"
        for path, value in constants.items():
            module, _, name = f"turntag.{path}".rpartition(".")
            code += f"importlib.import_module({module!r}).{name} = {value!r}\n"
        self.command[:1] = [sys.executable, "-c", code + self.MAIN]
        return self

    def __exit__(self, *_):
        self.http.close()
        super().__exit__()

    def answers(self):
        with suppress(httpx.TransportError):
            return self.http.get("/healthz").is_success

    def post(self, conversation_id, text, *, model=None, key=None, **fields):
        """Add an utterance, and return the response."""
        return self.http.post(
            f"/conversations/{quote(conversation_id, safe='')}/utterances",
            content=json.dumps({"text": text, **fields}),
            params={"model": model} if model else None,
            headers={"Authorization": f"Bearer {key}"} if key else None,
        )

    def say(self, conversation_id, text, **fields):
        """Add an utterance, which must succeed, and return the reply's JSON."""
        response = self.post(conversation_id, text, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    def socket(self, path, **options):
        """Open a WebSocket, as a context manager."""
        url = f"ws://127.0.0.1:{self.port}{path}"
        return connect(url, proxy=None, open_timeout=PATIENCE_S, **options)


class PlainServer(Server):
    """`turntag.create_app()` under uvicorn as it comes. Keywords are settings."""

    MAIN = "import uvicorn; uvicorn.main()"

    def __init__(self, **settings):
        super().__init__(**settings)
        self.command = [str(Path(sys.executable).with_name("uvicorn")), "turntag:create_app"]
        self.command += ["--factory", "--port", str(self.port), "--log-level", "warning"]
