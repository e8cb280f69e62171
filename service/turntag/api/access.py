"""Who may call: the holders of API keys or, without keys, anyone but another origin's pages."""

from base64 import urlsafe_b64encode
from functools import lru_cache
from hashlib import sha256
from ipaddress import ip_address

from starlette.types import Scope

from turntag.errors import ForbiddenOriginError, UnauthorizedError
from turntag.settings import Settings

SUBPROTOCOL = "turntag"
_KEY_SUBPROTOCOL = "bearer."

_PUBLIC_PATHS = frozenset({"/", "/docs", "/openapi.json", "/healthz", "/readyz"})
_PUBLIC_ASSETS = ("/docs/", "/playground/")


def is_public(method: str | None, path: str) -> bool:
    return method in ("GET", "HEAD") and (path in _PUBLIC_PATHS or path.startswith(_PUBLIC_ASSETS))


class Access:
    def __init__(self, settings: Settings) -> None:
        # Looked up by hash, so that the time that a look-up takes tells nothing of a secret.
        self._by_header: dict[bytes, str] = {}
        self._by_subprotocol: dict[bytes, str] = {}
        for secret, tenant in settings.tenants().items():
            self._by_header[_hash(secret.encode())] = tenant
            self._by_subprotocol[_hash(urlsafe_b64encode(secret.encode()).rstrip(b"="))] = tenant
        self._allow_anonymous = settings.allow_anonymous
        self._hosts = frozenset(host.lower() for host in settings.allowed_hosts)

    def admit(self, scope: Scope) -> str:
        """The caller's tenant, which is empty if there are no keys."""
        headers = dict(scope["headers"])
        if not self._by_header:
            address = (scope.get("server") or [""])[0]
            if not (self._allow_anonymous or _is_private(address)):
                raise ForbiddenOriginError(
                    "A server that has no API keys answers only on a loopback address. Set "
                    "TURNTAG_API_KEYS=tenant:secret, or TURNTAG_ALLOW_ANONYMOUS=1."
                )
            host = headers.get(b"host", b"localhost").lower()
            self._check_origin(headers.get(b"origin"), host, address)
            return ""
        scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer":
            return _known(self._by_header.get(_hash(secret.strip())))
        for offer in scope.get("subprotocols", ()):
            if offer.startswith(_KEY_SUBPROTOCOL):
                encoded = offer.removeprefix(_KEY_SUBPROTOCOL).encode()
                return _known(self._by_subprotocol.get(_hash(encoded)))
        raise UnauthorizedError("This server needs an API key, as `Authorization: Bearer KEY`.")

    def _check_origin(self, origin: bytes | None, host: bytes, address: str) -> None:
        if origin is not None and origin.lower().partition(b"://")[2] != host:
            raise ForbiddenOriginError(
                "A page from another origin cannot use a server that has no API keys."
            )
        # A page can point its own name at this machine, and so pass for the same origin.
        is_checked = origin is not None or not self._allow_anonymous
        if is_checked and not _is_own(host, address, self._hosts):
            raise ForbiddenOriginError(
                "A server that has no API keys does not answer to this host name. Add it to "
                "TURNTAG_ALLOWED_HOSTS, or set TURNTAG_API_KEYS."
            )


def _hash(secret: bytes) -> bytes:
    return sha256(secret).digest()


def _known(tenant: str | None) -> str:
    if tenant is None:
        raise UnauthorizedError("The API key is not valid.")
    return tenant


@lru_cache(maxsize=16)
def _is_private(address: str) -> bool:
    """Whether the address that a request came in on can be reached from this machine alone."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return True  # A Unix socket, or a test client in this process.
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback


@lru_cache(maxsize=16)
def _is_own(host: bytes, address: str, allowed: frozenset[str]) -> bool:
    """Whether a Host header is an IP address, or a name that no stranger controls.

    The server's own `address` is a name only under a test client, such as "testserver".
    """
    text = host.decode("latin-1")
    name = text[1:].partition("]")[0] if text.startswith("[") else text.partition(":")[0]
    try:
        ip_address(name)
    except ValueError:
        return name in allowed or name in ("localhost", address) or name.endswith(".localhost")
    return True
