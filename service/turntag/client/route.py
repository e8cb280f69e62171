"""The way to a server: its address, any proxy between, and how each request begins."""

import os
import re
import ssl
from base64 import b64encode
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlencode, urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi

from turntag.client.calls import Call
from turntag.errors import InvalidInputError, SetupError

_PORTS = {"http": 80, "https": 443}


class _Url(NamedTuple):
    scheme: str
    host: str
    port: int
    authority: str
    """The host, with its port if the URL gave one."""
    path: str
    login: str | None
    """The URL's user and password, as the value of a header."""


class Route:
    """To connect: reach `address`, send `tunnel` if there is one, then start `tls` if any."""

    def __init__(
        self, url: str, *, api_key: str | None, model: str | None, verify: ssl.SSLContext | bool
    ) -> None:
        if not (server := _parse(url)):
            raise InvalidInputError("The URL must be like http://host:port or https://host.")
        if api_key is not None and not re.fullmatch("[!-~]+", api_key):
            raise InvalidInputError("An API key is ASCII, with no space or line break.")
        proxy = _proxy_for(server)
        self.host = server.host
        self.address = (proxy or server).host, (proxy or server).port
        self.tls = _tls_context(verify) if server.scheme == "https" else None
        self.tunnel = _tunnel_request(server, proxy) if proxy and self.tls else None

        self._root = server.path
        self._query = {} if model is None else {"model": model}
        headers = {
            "Host": server.authority,
            "User-Agent": "turntag",
            "Accept-Encoding": "identity",
            "Content-Type": "application/json",
            "Authorization": server.login or (api_key and f"Bearer {api_key}"),
        }
        if proxy and not self.tunnel:
            self._root = f"http://{server.authority}{server.path}"
            headers["Proxy-Authorization"] = proxy.login
        self._headers = _lines(headers)

    def request(self, call: Call[Any]) -> bytes:
        """The call as it is sent."""
        query = {**self._query, **call.query}
        target = self._root + call.path + (f"?{urlencode(query)}" if query else "")
        body = call.body.encode()
        head = f"{call.method} {target} HTTP/1.1\r\n{self._headers}Content-Length: {len(body)}"
        return f"{head}\r\n\r\n".encode() + body


def _parse(url: str) -> _Url | None:
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return None
    if parts.scheme not in _PORTS or not re.fullmatch("[!-~]+", host):
        return None
    authority = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    login = None
    if parts.username or parts.password:
        pair = unquote(f"{parts.username}:{parts.password or ''}")
        login = f"Basic {b64encode(pair.encode()).decode()}"
    path = quote(parts.path.rstrip("/"), safe="/%:@")
    return _Url(parts.scheme, host, port or _PORTS[parts.scheme], authority, path, login)


def _proxy_for(server: _Url) -> _Url | None:
    """The proxy that `HTTP_PROXY`, `HTTPS_PROXY` or `ALL_PROXY` names, unless `NO_PROXY` says."""
    proxies = getproxies()
    url = proxies.get(server.scheme) or proxies.get("all")
    if not url or proxy_bypass(server.host) or proxy_bypass(server.authority):
        return None
    proxy = _parse(url if "://" in url else f"http://{url}")
    if not proxy or proxy.scheme != "http":
        raise SetupError(
            f"The proxy must be like http://host:port. Change {server.scheme.upper()}_PROXY, or "
            f"add {server.host} to NO_PROXY."
        )
    return proxy


def _tunnel_request(server: _Url, proxy: _Url) -> bytes:
    target = f"{server.authority.removesuffix(f':{server.port}')}:{server.port}"
    headers = _lines({"Host": target, "Proxy-Authorization": proxy.login})
    return f"CONNECT {target} HTTP/1.1\r\n{headers}\r\n".encode()


def _tls_context(verify: ssl.SSLContext | bool) -> ssl.SSLContext:
    if isinstance(verify, ssl.SSLContext):
        return verify
    # Some builds of Python come with no authorities, so those of certifi are the default.
    names_own = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
    context = ssl.create_default_context(cafile=None if names_own else certifi.where())
    if verify is False:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _lines(headers: dict[str, str | None]) -> str:
    return "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
