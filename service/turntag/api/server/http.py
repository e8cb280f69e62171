"""Uvicorn's HTTP protocol, with the bounds and the orderly ends that it lacks."""

from asyncio import Transport
from collections import deque
from time import monotonic
from typing import Any

import httptools
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from turntag.api import uploads
from turntag.serving.resources import open_file_limit

MAX_HEAD_BYTES = 64 * 1024

# The parser cannot pause, so it gets this much at a time, and no more while a request waits.
_PIECE_BYTES = 4096
_LINGER_S = 5
_CHECKS_PER_PATIENCE = 9
_FILES_FOR_CONNECTIONS = 0.8  # The rest are for Redis, uploads and the log.
_SHARE_TO_EVICT = 16  # One in so many waiting connections makes room at a time.


class _Flow(FlowControl):
    """Uvicorn reads on whenever a route asks for its body, however much is still unparsed."""

    def __init__(self, transport: Transport, unparsed: deque[bytes], waiting: deque[Any]) -> None:
        super().__init__(transport)
        self._unparsed, self._waiting = unparsed, waiting

    def resume_reading(self) -> None:
        if not (self._unparsed or self._waiting):
            super().resume_reading()


class HttpProtocol(HttpToolsProtocol):
    """One connection. Its memory is bounded, and so is the time that it waits for the client.

    In uvicorn's words, a *cycle* is a request with its response. `cycle` is the last that was
    parsed, and `pipeline` has those that wait for an earlier one to be answered.
    """

    # Python reads the attributes of an object more slowly once its dict has more than 30.
    __slots__ = (
        "_answering",
        "_head_bytes",
        "_head_to_repeat",
        "_in_request",
        "_last_sent",
        "_takes_requests",
        "_timer",
        "_unparsed",
        "_unsent_bytes",
        "_waiting_since",
    )

    def connection_made(self, transport: Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._unparsed: deque[bytes] = deque()
        self._takes_requests = True
        self._in_request = False  # Whether the parser is between a request's first and last byte.
        self._head_bytes: int | None = None  # How much of its headers it has seen, until they end.
        self._head_to_repeat = b""
        self._answering: Any = None  # The cycle that is being answered, or else the last that was.
        self._unsent_bytes = 0
        self.flow = _Flow(transport, self._unparsed, self.pipeline)
        self._waiting_since = self._last_sent = monotonic()
        self._check_later()
        if len(self.connections) > open_file_limit() * _FILES_FOR_CONNECTIONS:
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._unparsed.clear()
        self._drop_pipeline()  # Uvicorn tells only `cycle` that the client has gone.
        super().connection_lost(exc)

    # Reading

    def data_received(self, data: bytes) -> None:
        if not self._takes_requests:
            return
        if len(data) <= _PIECE_BYTES:
            self._unparsed.append(data)
        else:
            starts = range(0, len(data), _PIECE_BYTES)
            self._unparsed += [data[start : start + _PIECE_BYTES] for start in starts]
        self._parse()

    def _parse(self) -> None:
        while self._unparsed and not self.pipeline:
            piece = self._unparsed.popleft()
            if self._head_bytes is not None:
                self._head_bytes += len(piece)
            try:
                self.parser.feed_data(piece)
            except httptools.HttpParserUpgrade as upgrade:
                self._handle_upgrade(rest=piece[upgrade.args[0] :])
            except httptools.HttpParserError:
                self._refuse("Invalid HTTP request received.")
            if self._head_bytes and self._head_bytes > MAX_HEAD_BYTES:
                self._refuse("The request's headers are too large.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._in_request, self._head_bytes, self._waiting_since = True, 0, monotonic()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        if self.parser.should_upgrade() and self._get_upgrade() not in (None, b"websocket"):
            self._head_to_repeat = self._head_without_upgrade()
        else:
            self.begin_request()

    def on_chunk_header(self) -> None:
        self._head_bytes = 0  # More headers can follow the last chunk.

    def on_body(self, body: bytes) -> None:
        self._head_bytes = None
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._in_request, self._head_bytes = False, None
        if not self._head_to_repeat:
            self.end_request()

    def begin_request(self) -> None:
        """The headers of a request that will be answered have been parsed."""
        super().on_headers_complete()

    def end_request(self) -> None:
        """Its body has been parsed too."""
        super().on_message_complete()

    def _head_without_upgrade(self) -> bytes:
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        lines = [b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade"]
        return b"%b %b HTTP/%b\r\n%b\r\n" % (method, self.url, version, b"".join(lines))

    def _handle_upgrade(self, rest: bytes) -> None:
        """The parser stops at the end of the headers of a request that offers another protocol."""
        if self._head_to_repeat:  # Decline the offer: read the request again as if it made none.
            self._unparsed.appendleft(self._head_to_repeat + rest)
            self._head_to_repeat = b""
            self.parser = httptools.HttpRequestParser(self)
            self.parser.set_dangerous_leniencies(lenient_data_after_close=True)
        elif self._should_upgrade() and not self._is_answering():
            self._timer.cancel()
            self._unparsed.clear()
            self.handle_websocket_upgrade()
        else:
            self._end_after_whole_requests()

    # Answering

    def _start_asgi_task(self, cycle: Any, app: Any) -> None:
        self._answering = cycle
        super()._start_asgi_task(cycle, app)

    def on_response_complete(self) -> None:
        self._waiting_since = monotonic()
        if self.transport.is_closing():
            return
        if self.pipeline:
            self._start_asgi_task(*self.pipeline.pop())
            self._parse()
        elif not self._takes_requests:
            # To close while the client still sends would discard the replies that it has not read.
            self.transport.write_eof()
            self.loop.call_later(_LINGER_S, self.transport.close)
        if self.flow.read_paused:
            self.flow.resume_reading()

    def _is_answering(self) -> bool:
        return self._answering is not None and not self._answering.response_complete

    def _is_body_missing(self) -> bool:
        """Whether the request that is being answered has yet to arrive in full."""
        return self._in_request and self._is_answering() and self._answering.scope is self.scope

    # Ending

    def eof_received(self) -> bool:  # type: ignore[override]
        """The client has sent its last byte, and may still be reading."""
        self._end_after_whole_requests()
        return True

    def shutdown(self) -> None:
        """Answer the request that is under way, and begin no other."""
        if self._is_answering() and not self.pipeline:
            self._answering.keep_alive = False
        self._drop_pipeline()
        if not self._is_body_missing():
            self._end_after_whole_requests()

    def _refuse(self, cause: str) -> None:
        self._head_bytes = None
        if self._is_body_missing() or not self._is_answering():
            self.send_400_response(cause)
        self._end_after_whole_requests()

    def _end_after_whole_requests(self) -> None:
        self._takes_requests = False
        self._unparsed.clear()
        if self._in_request and self.pipeline and self.cycle.scope is self.scope:
            self.pipeline.popleft()
        if self._is_body_missing() or not self._is_answering():
            self.transport.close()

    def _drop_pipeline(self) -> None:
        self.pipeline.clear()
        self.cycle = self._answering

    def _check_later(self) -> None:
        """One timer outlasts many requests, where uvicorn would set and cancel one for each."""
        self._timer = self.loop.call_later(uploads.PATIENCE_S / _CHECKS_PER_PATIENCE, self._check)

    def _check(self) -> None:
        """Give up on a client that has kept us waiting for too long, to read or to send."""
        self._check_later()
        now, unsent = monotonic(), self.transport.get_write_buffer_size()
        if not unsent or unsent != self._unsent_bytes:
            self._unsent_bytes, self._last_sent = unsent, now
        is_idle = self._answering is not None and not self._in_request
        patience_s = self.timeout_keep_alive if is_idle else uploads.PATIENCE_S
        if now - self._last_sent > uploads.PATIENCE_S:
            self.transport.abort()
        elif now - self._waiting_since > patience_s:
            self.give_up_waiting()

    def give_up_waiting(self) -> None:
        if not self._is_answering():  # A route that waits for its body has its own timeout.
            self.transport.close()

    def _make_room(self) -> None:
        """Near the limit of open files, drop the connections that have waited longest."""
        waiting = [
            connection
            for connection in self.connections
            if isinstance(connection, HttpProtocol)
            and (connection._is_body_missing() or not connection._is_answering())
        ]
        waiting.sort(key=lambda connection: connection._waiting_since)
        for connection in waiting[: len(waiting) // _SHARE_TO_EVICT]:
            connection.transport.abort()
