"""Takes in a request's body, within limits on its size and on the time that it takes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from starlette.requests import Request
from starlette.types import Scope

from turntag.api.wire import MEGABYTE
from turntag.errors import InvalidInputError, OverloadedError, RequestTimeoutError, TooLargeError

MAX_LARGE_UPLOADS = 4
PATIENCE_S = 45
"""How long a client has for a small body, and how long it may pause in a large one."""

_large: set[IO[bytes]] = set()


async def read_body(request: Request, limit: int) -> bytes:
    """The whole body of a small request. A larger one is refused before it is held."""
    _check_size(declared_size(request.scope), limit)
    body = bytearray()
    try:
        async with asyncio.timeout(PATIENCE_S):
            async for chunk in request.stream():
                _check_size(len(body) + len(chunk), limit)
                body += chunk
    except TimeoutError:
        raise timed_out() from None
    _check_not_dropped(request, len(body))
    return bytes(body)


@asynccontextmanager
async def spooled_body(request: Request, limit: int) -> AsyncIterator[IO[bytes]]:
    """The whole body as a file, at its start, since many clients read nothing while they send.

    What does not fit a megabyte goes to disk, and a worker holds only a few such at a time.
    """
    declared = declared_size(request.scope)
    with SpooledTemporaryFile(MEGABYTE) as file:
        try:
            _admit(file, declared, limit)
            chunks = request.stream()
            while chunk := await asyncio.wait_for(anext(chunks), PATIENCE_S):
                _admit(file, file.tell() + len(chunk), limit)
                file.write(chunk)
            _check_not_dropped(request, file.tell())
            file.seek(0)
        except TimeoutError:
            raise timed_out() from None
        except OSError as error:
            raise OverloadedError(f"The server cannot keep the body: {error.strerror}.") from error
        else:
            yield file
        finally:
            _large.discard(file)


def declared_size(scope: Scope) -> int:
    """The request's `Content-Length`, or zero."""
    for name, value in scope["headers"]:
        if name == b"content-length":
            return int(value)
    return 0


def timed_out() -> RequestTimeoutError:
    return RequestTimeoutError(f"The rest of the request did not come within {PATIENCE_S} s.")


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(f"The body is larger than the limit of {limit:,} bytes.")


def _check_not_dropped(request: Request, size: int) -> None:
    """Plain uvicorn drops the body of a request that offers to upgrade to HTTP/2."""
    if size or "upgrade" not in request.headers:
        return
    if declared_size(request.scope) or "transfer-encoding" in request.headers:
        raise InvalidInputError(
            "The ASGI server dropped the body, because the request has an Upgrade header. Use "
            "`turntag serve` or `uvicorn --http h11`, or make the client speak HTTP/1.1."
        )


def _admit(file: IO[bytes], size: int, limit: int) -> None:
    _check_size(size, limit)
    if size > MEGABYTE and file not in _large:
        if len(_large) >= MAX_LARGE_UPLOADS:
            raise OverloadedError(f"{MAX_LARGE_UPLOADS} large uploads are already being labelled.")
        _large.add(file)
