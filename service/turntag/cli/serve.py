"""`turntag serve`."""

import os
from typing import Annotated

from typer import Option


def serve(
    host: Annotated[
        str | None, Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, Option(help="0 picks a free one.", show_default="8000")] = None,
    redis_url: Annotated[
        str | None,
        Option(metavar="URL", help="Keep histories in Redis, and not in this process's memory."),
    ] = None,
    workers: Annotated[
        int | None, Option(help="How many processes. Several need Redis.", show_default="1")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|DIR|NAME=DIR",
            help="A model to load. Repeat it for several: the first is the default.",
            show_default="the shipped models",
        ),
    ] = None,
    device: Annotated[
        str | None, Option(metavar="cpu|cuda", help="Where the models run.", show_default="cpu")
    ] = None,
) -> None:
    """Label live conversations over HTTP and WebSockets.

    Each option is also a variable: --redis-url is TURNTAG_REDIS_URL.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start one for each core.

    from turntag.settings import Settings

    settings = Settings.from_flags(
        host=host, port=port, redis_url=redis_url, workers=workers, model=model, device=device
    )

    from turntag.api.server.run import run

    run(settings)
