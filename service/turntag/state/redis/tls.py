"""TLS to a node whose address came from a cluster or from Sentinel."""

import ssl
from collections.abc import Sequence
from typing import Any

from redis.asyncio import SSLConnection
from redis.asyncio.sentinel import SentinelManagedConnection


class NodeConnection(SSLConnection):
    """Accepts a certificate for the node's own address, or for a host that the URL names.

    Managed services announce IP addresses, though their certificates hold only the public name.
    redis-py has no option for the name to verify, so this overrides two of its private methods.
    """

    def __init__(self, url_hosts: Sequence[str], **options: Any) -> None:
        super().__init__(**options)
        self._url_hosts = url_hosts
        self._name_to_verify = self.host

    async def _connect(self) -> None:
        names = list(dict.fromkeys([self.host, *self._url_hosts]))
        for name in names:
            self._name_to_verify = name
            try:
                await super()._connect()  # type: ignore[no-untyped-call]
                return
            except ssl.SSLError:
                if name == names[-1]:
                    raise

    def _connection_arguments(self) -> dict[str, Any]:
        return {**super()._connection_arguments(), "server_hostname": self._name_to_verify}


class PrimaryConnection(SentinelManagedConnection, NodeConnection):
    """The same, to whichever node the Sentinels name."""
