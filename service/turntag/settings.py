"""The server's settings. Each is also a variable: `ttl_s` is `TURNTAG_TTL_S`."""

import re
from collections.abc import Callable
from ipaddress import ip_address
from os import PathLike, fspath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from turntag.errors import InvalidInputError

_PREFIX = "TURNTAG_"
_API_KEY = re.compile(r"([^:\s]+):([!-~]+)")


def _as_list(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",")]
    items = [value] if isinstance(value, PathLike) else value
    if isinstance(items, list | tuple):
        return [fspath(item) if isinstance(item, PathLike) else item for item in items]
    return value


_LIST = BeforeValidator(_as_list)


class Settings(BaseSettings):
    """Everything that can be set on `turntag serve`. docs/api.md describes each."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: int = Field(1, ge=1)
    model: Annotated[tuple[str, ...], NoDecode, _LIST] = ()
    device: Literal["cpu", "cuda"] = "cpu"
    threads: int | None = Field(None, ge=1)

    redis_url: SecretStr | None = None
    redis_prefix: str = Field("turntag", pattern=r"^[^{}]+$")
    redis_timeout_s: float = Field(1.5, gt=0, le=3600)
    ttl_s: int = Field(86_400, ge=1, le=10**9)
    max_conversations: int = Field(100_000, ge=1)

    api_keys: Annotated[tuple[SecretStr, ...], NoDecode, _LIST] = ()
    allow_anonymous: bool = False
    allowed_hosts: Annotated[tuple[str, ...], NoDecode, _LIST] = ()

    max_queue: int = Field(8192, ge=1)
    max_ndjson_mb: int = Field(1024, ge=1)
    shutdown_timeout_s: int = Field(25, ge=0)
    access_log: bool = False

    @classmethod
    def from_flags(cls, **options: Any) -> Self:
        """Read the environment. An option that is not `None` overrides its variable."""
        return cls._load(options, lambda name: f"--{name.replace('_', '-')}")

    @classmethod
    def from_keywords(cls, **options: Any) -> Self:
        """The same, with errors that name an option as Python does."""
        return cls._load(options, lambda name: f"`{name}`")

    @classmethod
    def _load(cls, options: dict[str, Any], spell: Callable[[str], str]) -> Self:
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            if first["loc"]:
                name = str(first["loc"][0])
                given = options.get(name) is not None
                source = spell(name) if given else _PREFIX + name.upper()
                cause = f"{source} is not valid: {cause}."
            raise InvalidInputError(cause) from None  # The original quotes values, secrets too.

    def tenants(self) -> dict[str, str]:
        """The tenant of each secret."""
        tenants: dict[str, str] = {}
        for place, entry in enumerate(self.api_keys, 1):
            key = _API_KEY.fullmatch(entry.get_secret_value())
            if not key:
                raise ValueError(
                    f"Entry {place} of TURNTAG_API_KEYS is not tenant:secret, with a secret of "
                    "ASCII characters and no space."
                )
            tenant, secret = key.groups()
            if tenants.setdefault(secret, tenant) != tenant:
                raise ValueError(f"Entry {place} of TURNTAG_API_KEYS has another tenant's secret.")
        return tenants

    @model_validator(mode="after")
    def _refuse_unsafe(self) -> Self:
        if self.workers > 1 and not self.redis_url:
            raise ValueError(
                "Several workers need --redis-url: without Redis, each would hold a part of "
                "every conversation's history."
            )
        if not (self.tenants() or self.allow_anonymous or _is_loopback(self.host)):
            raise ValueError(
                f"Anyone who can reach {self.host} could use this server. Set "
                "TURNTAG_API_KEYS=tenant:secret, or TURNTAG_ALLOW_ANONYMOUS=1 to allow that."
            )
        return self


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
