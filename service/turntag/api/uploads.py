"""Takes in a large body before anything is answered, as clients that send first and read later
need it. What does not fit a megabyte goes to a temporary file."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from starlette.requests import ClientDisconnect, Request

from turntag.api.wire import MEGABYTE, check_size, declared_size
from turntag.errors import OverloadedError

MAX_LARGE_UPLOADS = 4
PATIENCE_S = 60
"""How long a client may send or read nothing while it holds one of those places."""

_large: set[IO[bytes]] = set()


@asynccontextmanager
async def spooled_body(request: Request, limit: int) -> AsyncIterator[IO[bytes]]:
    """The body as a file, at its start. A worker holds only a few large ones at a time."""
    declared = declared_size(request.scope)
    with SpooledTemporaryFile(MEGABYTE) as file:
        try:
            _admit(file, declared, limit)
            chunks = request.stream()
            while chunk := await asyncio.wait_for(anext(chunks), PATIENCE_S):
                _admit(file, file.tell() + len(chunk), limit)
                file.write(chunk)
            file.seek(0)
        except TimeoutError:
            raise ClientDisconnect from None
        except OSError as error:
            raise OverloadedError(f"The server cannot keep the body: {error.strerror}.") from error
        else:
            yield file
        finally:
            _large.discard(file)


def _admit(file: IO[bytes], size: int, limit: int) -> None:
    check_size(size, limit)
    if size > MEGABYTE and file not in _large:
        if len(_large) >= MAX_LARGE_UPLOADS:
            raise OverloadedError(f"{MAX_LARGE_UPLOADS} large uploads are already being labelled.")
        _large.add(file)
