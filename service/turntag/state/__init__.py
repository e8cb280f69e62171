"""Where conversations are kept between utterances. docs/state.md describes what is stored."""

from turntag.settings import Settings
from turntag.state.base import Store


def open_store(settings: Settings) -> Store:
    """Redis if there is a URL for it, and otherwise this process's memory."""
    if settings.redis_url is None:
        from turntag.state.memory import MemoryStore

        return MemoryStore(settings.ttl_s, settings.max_conversations)

    from turntag.state.redis import RedisStore

    url = settings.redis_url.get_secret_value()
    return RedisStore(url, settings.ttl_s, settings.redis_timeout_s, settings.redis_prefix)
