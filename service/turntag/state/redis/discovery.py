"""Finds out what is at a Redis URL."""

import logging
from contextlib import AsyncExitStack

from redis.asyncio import ConnectionPool
from redis.exceptions import ResponseError, SlotNotCoveredError

from turntag.state.redis.cluster import Cluster
from turntag.state.redis.sentinel import WatchedPrimary
from turntag.state.redis.single import SingleServer
from turntag.state.redis.topology import Topology, send_through
from turntag.state.redis.url import RedisUrl

logger = logging.getLogger(__name__)


async def discover(url: RedisUrl, timeout_s: float) -> Topology:
    if url.sentinels:
        return await WatchedPrimary.open(url, url.sentinels, timeout_s)

    async with AsyncExitStack() as cleanup:
        pool = ConnectionPool(**url.options)
        cleanup.push_async_callback(pool.aclose)
        [slots] = await send_through(pool, [("CLUSTER", "SLOTS")])
        if isinstance(slots, ResponseError):
            cleanup.pop_all()
            # A proxy in front of several nodes refuses too, and cannot take their keys together.
            is_alone = "cluster support disabled" in str(slots)
            if not is_alone:
                logger.info("Redis would not say whether it is a cluster.", {"cause": str(slots)})
            return SingleServer(pool, mixes_keys=is_alone)
    if not slots:
        raise SlotNotCoveredError("CLUSTERDOWN No node of the cluster has a slot.")
    return await Cluster.open(url, timeout_s)
