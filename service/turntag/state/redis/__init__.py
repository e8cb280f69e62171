"""Conversations in Redis or Valkey: a single server, a cluster, or a primary that Sentinel watches.

redis-py keeps the connections and finds the nodes. Its retries are off, since a command that
timed out may have been applied, and would then be applied twice.
"""

from turntag.state.redis.store import RedisStore

__all__ = ["RedisStore"]
