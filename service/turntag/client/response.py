"""A server's response, put together from the bytes that arrive. httptools parses them."""

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser


class Response:
    """Feed it until it `is_complete`. The `on_` methods are the parser's callbacks."""

    def __init__(self, *, to_tunnel: bool = False) -> None:
        self.status = 0
        self.headers: dict[bytes, bytes] = {}
        self.body = bytearray()
        self.is_complete = False
        self.keeps_connection = False
        self._to_tunnel = to_tunnel
        self._parser = HttpResponseParser(self)

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    def feed(self, data: bytes) -> None:
        """No bytes mean that the connection has closed."""
        try:
            self._parser.feed_data(data)
        except (HttpParserError, HttpParserUpgrade) as error:
            raise ConnectionError("The answer is not HTTP") from error
        if not data:
            states_length = self.headers.keys() & {b"content-length", b"transfer-encoding"}
            if self.status < 200 or states_length:
                raise ConnectionError("The connection closed before the whole answer came")
            self.is_complete = True
        if self.is_complete:
            del self._parser  # It refers back to this, so both would wait for the collector.

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.lower()] = value

    def on_headers_complete(self) -> None:
        self.status = self._parser.get_status_code()
        self.is_complete = self._to_tunnel  # What follows belongs to the tunnel.

    def on_body(self, part: bytes) -> None:
        self.body += part

    def on_message_complete(self) -> None:
        self.is_complete = self.status >= 200  # A 1xx comes before the real answer.
        self.keeps_connection = self.is_complete and self._parser.should_keep_alive()
