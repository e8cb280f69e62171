"""Runs one of the programs in `peers/`, and makes the environment that they run in."""

import json
import subprocess
import sys
import venv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from time import sleep
from typing import Any

import httpx
import psutil

from benchmarks.bench import Bench
from benchmarks.workload import Message
from benchmarks.wrk import Route
from tests.support.servers import PATIENCE_S, Process, environment, free_port
from turntag.engine.runtime import Device

ROOT = Path(__file__).parents[1]
REQUIREMENTS = ROOT / "benchmarks/peers/requirements.txt"
PEERS_FOLDER = ROOT / ".venv-peers"
RUNTIMES = {"cpu": "onnxruntime", "cuda": "onnxruntime-gpu"}

_NO_USAGE_REPORTS = {"BENTOML_DO_NOT_TRACK": "true", "ORT_DISABLE_TELEMETRY": "1"}
_DRAIN_S = 0.15


def peers_python(device: Device) -> str:
    """The interpreter of `.venv-peers`, which is made anew whenever its requirements change."""
    extras = "[cuda,cudnn]" if device == "cuda" else ""
    runtime = f"{RUNTIMES[device]}{extras}=={version(RUNTIMES[device])}"
    python, installed = PEERS_FOLDER / "bin/python", PEERS_FOLDER / "requirements.txt"
    wanted = f"{REQUIREMENTS.read_text()}{runtime}\n"
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing the peers in {PEERS_FOLDER}.", file=sys.stderr)
        venv.create(PEERS_FOLDER, clear=True, symlinks=True, with_pip=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "-r", REQUIREMENTS, runtime], check=True
        )
        installed.write_text(wanted)
    return str(python)


class Peer(Process):
    """The settings reach the program as `common.SETTINGS`."""

    def __init__(
        self,
        bench: Bench,
        program: str,
        route: Route | None = None,
        *,
        python: str = sys.executable,
        **settings: object,
    ) -> None:
        self.port = free_port()
        self._route = route or Route()
        self._http = httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}",
            headers={"Content-Type": "application/json"},
            timeout=PATIENCE_S,
            trust_env=False,
        )
        settings |= {"port": self.port, "device": bench.device}
        variables = {
            "PEER_SETTINGS": json.dumps(settings, default=str),
            "PYTHONPATH": f"{ROOT}:{ROOT / 'service'}",
            "OPENBLAS_NUM_THREADS": "1",
            "TMPDIR": str(bench.folder),
            "BENTOML_HOME": str(bench.folder / "bentoml"),
        }
        command = [python, "-m", f"benchmarks.peers.{program}"]
        super().__init__(command, environment() | _NO_USAGE_REPORTS | variables)

    def __exit__(self, *_: object) -> None:
        self._http.close()
        for child in self._family()[1:]:  # Some leave their parent's process group.
            with suppress(psutil.NoSuchProcess):
                child.kill()
        super().__exit__()

    def answers(self) -> bool:
        with suppress(httpx.HTTPError):
            return bool(self.ask(("ready", {"text": "Are you there?", "speaker": "USER"})))
        return False

    def ask(self, message: Message) -> dict[str, Any]:
        path, body = self._route.request(message)
        reply = self._http.post(path, content=body).raise_for_status().json()
        answer: dict[str, Any] = reply[0] if isinstance(reply, list) else reply
        return answer

    def suspend(self) -> None:
        """Some peers poll while idle, which would slow whichever server's turn it is."""
        sleep(_DRAIN_S)
        for process in self._family():
            process.suspend()

    @contextmanager
    def awake(self) -> Iterator[None]:
        for process in self._family():
            process.resume()
        self.answers()
        yield
        self.suspend()

    def _family(self) -> list[psutil.Process]:
        if self.process.poll() is not None:
            return []
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]
