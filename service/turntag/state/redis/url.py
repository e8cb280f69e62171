"""Reads a Redis URL into the options of redis-py's connections. docs/state.md lists its forms."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from redis.asyncio import Connection, SSLConnection
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from turntag.errors import InvalidInputError

_SENTINEL_PORT = 26379
# No URL can change these. One deadline covers a whole operation, so a socket needs no timeout.
_FIXED_OPTIONS = {
    "retry": Retry(NoBackoff(), 0),
    "socket_timeout": None,
    "protocol": 2,
    "decode_responses": False,
    "driver_info": None,  # Else redis-py sends CLIENT SETINFO, which an ACL may not allow.
}


@dataclass(frozen=True, repr=False)
class Sentinels:
    """Whom to ask for the primary."""

    addresses: list[tuple[str, int]]
    service: str
    username: str | None
    password: str | None


@dataclass(frozen=True, repr=False)
class RedisUrl:
    options: dict[str, Any]
    """What a `ConnectionPool` takes."""
    sentinels: Sentinels | None = None

    @property
    def uses_tls(self) -> bool:
        return self.options.get("connection_class") is SSLConnection


def read_url(text: str) -> RedisUrl:
    try:
        url = _read_sentinel_url(text) if "+sentinel://" in text else RedisUrl(_options(text))
        options = dict(url.options)
        options.pop("connection_class", Connection)(**options)  # Refuses an unknown option.
    except (ValueError, TypeError, RedisError):
        raise InvalidInputError(  # The original can quote a part of the password.
            "The Redis URL is not valid. Write redis://[[user]:password@]host[:port][/db] or "
            "redis+sentinel://[[user]:password@]host:port[,host:port]/service[/db], with rediss "
            "for TLS, and percent-encode the password."
        ) from None
    return url


def _options(url: str) -> dict[str, Any]:
    options = {**parse_url(url), **_FIXED_OPTIONS}
    options.pop("max_connections", None)
    return options


def _read_sentinel_url(url: str) -> RedisUrl:
    scheme, _, rest = url.partition("+sentinel://")
    location, _, query = rest.partition("?")
    authority, _, path = location.partition("/")
    credentials, _, hosts = authority.rpartition("@")
    service, _, database = path.partition("/")
    if scheme not in ("redis", "rediss") or not service:
        raise ValueError("The scheme or the service is wrong.")
    options = _options(f"{scheme}://{credentials}@/{int(database or 0)}?{query}")
    sentinels = Sentinels(
        addresses=[_address(host) for host in hosts.split(",")],
        service=unquote(service),
        username=options.pop("sentinel_username", None),
        password=options.pop("sentinel_password", None),
    )
    return RedisUrl(options, sentinels)


def _address(text: str) -> tuple[str, int]:
    parts = urlsplit(f"//{text.strip()}")
    if not parts.hostname:
        raise ValueError("A host is missing.")
    return parts.hostname, parts.port or _SENTINEL_PORT
