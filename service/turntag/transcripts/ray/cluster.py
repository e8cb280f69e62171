"""Joins the Ray cluster at `RAY_ADDRESS`, or else starts a private one on this machine."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from unittest.mock import patch

from turntag.errors import SetupError, TurntagError

# Ray reads these as it is imported, and its processes inherit them.
_ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DATA_LOG_LEVEL": "CRITICAL",
    # Or else a thread that outlives an interrupted run would start a Ray with default settings.
    "RAY_ENABLE_AUTO_CONNECT": "0",
    # Its handler aborts three seconds after `kill`, whether or not we have cleaned up.
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
}
_PRIVATE = {
    # Despite its name, this binds every port to loopback on any system. It also stops Ray from
    # finding its own address by way of a public DNS server's.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
}


@contextmanager
def ray_cluster() -> Iterator[None]:
    """Call this before anything imports Ray."""
    if not find_spec("ray"):
        raise SetupError(
            "--engine ray needs the ray extra. In turntag's checkout, run `pip install '.[ray]'`."
        )
    address = os.environ.get("RAY_ADDRESS") or "local"
    os.environ.update(_ALWAYS)
    if address == "local":
        os.environ.update(_PRIVATE, RAY_AUTH_TOKEN=secrets.token_hex(32))

    import ray
    from ray.exceptions import RayError

    try:
        _connect(address)
        yield
    except RayError as error:
        cause = getattr(error, "cause", None)
        if isinstance(cause, TurntagError):
            raise cause from None
        raise SetupError(f"Ray failed: {cause or error}") from error
    finally:
        ray.shutdown()


def _connect(address: str) -> None:
    import ray

    # Even with the dashboard and usage reporting off, Ray starts an "API server" whose only work
    # is to ask the clouds' metadata addresses where it runs. No setting prevents that.
    with patch("ray._private.node.Node.start_api_server"):
        try:
            ray.init(
                address,
                include_dashboard=False,
                logging_level=logging.ERROR,
                log_to_driver=False,
                # On a TPU machine, detecting one would ask the metadata address too.
                resources={"TPU": 0} if address == "local" else None,
            )
        except ConnectionError as error:
            raise SetupError(f"Cannot reach Ray at {address}: {error}") from error
