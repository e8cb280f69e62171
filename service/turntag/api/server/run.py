"""Runs the app under uvicorn, in this process or in several."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
from contextlib import suppress
from functools import partial
from tempfile import TemporaryDirectory
from threading import Thread

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from turntag.api.app import build_app
from turntag.api.server.fast_post import FastPostProtocol
from turntag.api.server.websocket import WebSocketProtocol
from turntag.api.wire import MAX_MESSAGE_BYTES
from turntag.errors import SetupError, TurntagError
from turntag.serving import logs
from turntag.serving.resources import allow_more_open_files, settle_memory
from turntag.settings import Settings

# Longer than the minute for which load balancers keep an idle connection.
_KEEP_ALIVE_S = 75
# How long the event loop waits for a thread that reads a file, several times in each request.
_GIL_WAIT_S = 0.0002

logger = logging.getLogger(__name__)


def run(settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM, then answer what was accepted, and return."""
    allow_more_open_files()
    alone = settings.workers == 1
    config = uvicorn.Config(
        partial(_load_app if alone else _load_worker_app, settings),
        factory=True,
        workers=settings.workers,
        http=FastPostProtocol,
        ws=WebSocketProtocol,
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        lifespan="on",
        log_config=logs.CONFIG,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_S,
        timeout_graceful_shutdown=settings.shutdown_timeout_s,
        timeout_worker_healthcheck=30,
    )
    if alone:
        config.load()
    with _listen(settings.host, settings.port) as listener:
        if alone:
            # Once it has shut down, uvicorn raises the signal again.
            signal.signal(signal.SIGTERM, lambda *_: sys.exit())
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
        else:
            _supervise(config, listener)


def _listen(host: str, port: int) -> socket.socket:
    family, address = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise SetupError(
            f"Cannot listen on {address}:{port}: {cause}. Choose another --host or --port."
        ) from error
    logger.info("Listening.", {"url": f"http://{address}:{listener.getsockname()[1]}"})
    return listener


def _supervise(config: uvicorn.Config, listener: socket.socket) -> None:
    with TemporaryDirectory(prefix="turntag-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        supervisor = Multiprocess(config, [listener])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise SetupError("A worker could not start. The log above has the cause.")


def _load_app(settings: Settings) -> ASGIApp:
    app = build_app(settings)
    settle_memory()
    sys.setswitchinterval(_GIL_WAIT_S)
    return app


def _load_worker_app(settings: Settings) -> ASGIApp:
    Thread(target=_stop_with_supervisor, daemon=True).start()
    try:
        return _load_app(settings)
    except TurntagError as error:
        logger.error("A worker cannot start.", {"cause": str(error)})
        # This status stops all workers. A slower exit would leave a health check waiting.
        os._exit(STARTUP_FAILURE)


def _stop_with_supervisor() -> None:
    """A supervisor that is killed cannot stop its workers, which would keep the port."""
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os.kill(os.getpid(), signal.SIGTERM)
