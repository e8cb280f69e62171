"""Answers a plain POST of an utterance as uvicorn parses it, with no task of its own.

ASGI's task, events and messages cost more than the model and Redis together. The steps are those
of the gate and of `add_utterance`, which still gets the requests that need uvicorn's care: chunked,
too large, pipelined, or waiting for `100 Continue`.
"""

import re
from asyncio import Event, Transport
from time import perf_counter
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import STATUS_LINE

from turntag.api.context import ACCESS, SERVICE, TENANT
from turntag.api.gate import record
from turntag.api.routes.conversations import UTTERANCES, read_utterance
from turntag.api.server.http import HttpProtocol
from turntag.api.uploads import declared_size, timed_out
from turntag.api.wire import MAX_MESSAGE_BYTES, encode, error_response
from turntag.errors import TurntagError
from turntag.serving.live import Result
from turntag.serving.logs import as_reported

_URL = re.compile(UTTERANCES.format(id="([^/?#\x80-\xff]+)").encode("latin-1") + rb"(?:\?([^#]*))?")
_JSON_HEADERS = b"content-type: application/json\r\ncontent-length: %d\r\n"


class _Cycle:
    """Stands in for uvicorn's cycle, through which it orders requests and ends connections."""

    disconnected = response_started = response_complete = False
    message_event = Event()  # Nothing waits for it.

    def __init__(self, scope: Any, *, keep_alive: bool) -> None:
        self.scope = scope
        self.keep_alive = keep_alive
        self.body = bytearray()
        self.started = perf_counter()


class FastPostProtocol(HttpProtocol):
    """An HTTP connection with that short cut."""

    __slots__ = ("_reading",)

    def connection_made(self, transport: Transport) -> None:  # type: ignore[override]
        self._reading: _Cycle | None = None
        super().connection_made(transport)

    def begin_request(self) -> None:
        parser, scope = self.parser, cast(dict[str, Any], self.scope)
        url = _URL.fullmatch(self.url)
        if (
            url
            and parser.get_method() == b"POST"
            and 0 < declared_size(scope) <= MAX_MESSAGE_BYTES
            and (self.cycle is None or self.cycle.response_complete)
            and not (self.expect_100_continue or self.flow.write_paused or parser.should_upgrade())
        ):
            scope["method"] = "POST"
            scope["path_params"] = {"id": url[1].decode()}
            scope["query_string"] = url[2]
            scope[SERVICE] = self.app_state[SERVICE]
            keep_alive = parser.should_keep_alive() and parser.get_http_version() == "1.1"
            self._answering = self._reading = _Cycle(scope, keep_alive=keep_alive)
            self.cycle = self._answering
        else:
            super().begin_request()

    def on_body(self, body: bytes) -> None:
        if self._reading:
            self._reading.body += body
        else:
            super().on_body(body)

    def end_request(self) -> None:
        cycle, self._reading = self._reading, None
        if not cycle:
            super().end_request()
            return
        try:
            tenant = cycle.scope[TENANT] = self.app_state[ACCESS].admit(cycle.scope)
            queue, message = read_utterance(cycle.scope, cycle.body)
        except Exception as error:  # noqa: BLE001 - `as_reported` logs what was not meant.
            # Later, or the parser would answer a whole pipeline of such requests without a pause.
            refusal: list[Result] = [as_reported(error)]
            self.loop.call_soon(self._answer, refusal)
        else:
            queue.submit(tenant, [message], self._answer)

    def give_up_waiting(self) -> None:
        if self._reading:
            self._reading = None
            self._answer([timed_out()])
            self.transport.close()
        else:
            super().give_up_waiting()

    def _answer(self, results: list[Result]) -> None:
        cycle, [result] = self._answering, results
        if isinstance(result, TurntagError):
            response = error_response(result)
            status, body = response.status_code, response.body
            headers = b"".join([b"%b: %b\r\n" % header for header in response.raw_headers])
        else:
            status, body = 200, encode(result)
            headers = _JSON_HEADERS % len(body)
        cycle.response_complete = True
        if not self.transport.is_closing():
            for header in self.server_state.default_headers:
                headers += b"%b: %b\r\n" % header
            end = b"\r\n" if cycle.keep_alive else b"connection: close\r\n\r\n"
            self.transport.write(b"".join((STATUS_LINE[status], headers, end, body)))
            if not cycle.keep_alive:
                self.transport.close()
        self.on_response_complete()
        record(cycle.scope, UTTERANCES, status, cycle.started)
