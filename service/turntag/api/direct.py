"""Answers a plain POST of an utterance as uvicorn parses it, with no task of its own.

ASGI's task, events and messages cost more than the model and Redis together. The steps are those
of the gate and of `add_utterance`, which still gets the requests that need uvicorn's care: chunked,
too large, pipelined, upgrading, or waiting for `100 Continue`.
"""

import re
from asyncio import Event, TimerHandle
from time import perf_counter
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from turntag.api.conversations import UTTERANCES, read_utterance
from turntag.api.gate import admit, record
from turntag.api.live import Result
from turntag.api.logs import as_reported
from turntag.api.wire import MAX_MESSAGE_BYTES, declared_size, encode, error_response
from turntag.errors import TurntagError

MAX_HEAD_BYTES = 64 * 1024

_URL = re.compile(UTTERANCES.format(id="([^/?#\x80-\xff]+)").encode("latin-1") + rb"(?:\?([^#]*))?")
_JSON_HEADERS = b"content-type: application/json\r\ncontent-length: %d\r\n"


class _Exchange:
    """Stands in for uvicorn's cycle, through which it orders requests and ends connections."""

    disconnected = response_started = response_complete = False
    message_event = Event()  # Nothing waits for it.

    def __init__(self, scope: Any, *, keep_alive: bool) -> None:
        self.scope = scope
        self.keep_alive = keep_alive
        self.body = bytearray()
        self.started = perf_counter()


class HttpProtocol(HttpToolsProtocol):
    """Uvicorn's protocol with that short cut, and a limit on the request line and headers."""

    _reading: _Exchange | None = None
    _answering: _Exchange
    _idle_timer: TimerHandle | None = None
    _head_bytes = 0
    _in_head = False

    def data_received(self, data: bytes) -> None:
        continues_head = self._in_head
        super().data_received(data)
        self._in_head = self.cycle is None or self.cycle.scope is not self.scope
        self._head_bytes = self._head_bytes + len(data) if continues_head and self._in_head else 0
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too large.")

    def on_headers_complete(self) -> None:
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
            keep_alive = parser.should_keep_alive() and parser.get_http_version() == "1.1"
            self._reading = _Exchange(scope, keep_alive=keep_alive)
            self.cycle = cast(Any, self._reading)
        else:
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        if self._reading:
            self._reading.body += body
        else:
            super().on_body(body)

    def on_message_complete(self) -> None:
        exchange, self._reading = self._reading, None
        if not exchange:
            super().on_message_complete()
            return
        self._answering = exchange
        try:
            admit(exchange.scope)
            live, message = read_utterance(exchange.scope, exchange.body)
        except Exception as error:  # noqa: BLE001 - `as_reported` logs what was not meant.
            self._answer([as_reported(error)])
        else:
            live.submit([message], self._answer)

    def _answer(self, results: list[Result]) -> None:
        exchange, [result] = self._answering, results
        if isinstance(result, TurntagError):
            response = error_response(result)
            status, body = response.status_code, response.body
            headers = b"".join([b"%b: %b\r\n" % header for header in response.raw_headers])
        else:
            status, body = 200, encode(result)
            headers = _JSON_HEADERS % len(body)
        exchange.response_complete = True
        if not self.transport.is_closing():
            for header in self.server_state.default_headers:
                headers += b"%b: %b\r\n" % header
            end = b"\r\n" if exchange.keep_alive else b"connection: close\r\n\r\n"
            self.transport.write(b"".join((STATUS_LINE[status], headers, end, body)))
            if not exchange.keep_alive:
                self.transport.close()
        if self.pipeline:
            self.on_response_complete()  # This starts the request that waits.
        elif not self._idle_timer:
            self._idle_timer = self.loop.call_later(self.timeout_keep_alive, self._close_if_idle)
        record(exchange.scope, UTTERANCES, status, exchange.started)

    def _close_if_idle(self) -> None:
        """One timer outlasts many requests, where uvicorn would set and cancel one for each."""
        self._idle_timer = None
        last = self._answering
        if last.response_complete and last.scope is self.scope:  # No request has begun since.
            if (left_s := last.started + self.timeout_keep_alive - perf_counter()) > 0:
                self._idle_timer = self.loop.call_later(left_s, self._close_if_idle)
            else:
                self.transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        super().connection_lost(exc)
