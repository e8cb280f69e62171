"""What every section works with: the options of a run, its texts, and fresh servers."""

import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

from benchmarks.workload import Workload
from tests.support.servers import Redis, Server, free_port, wait_until
from turntag.engine.runtime import Device

K = TypeVar("K")
T = TypeVar("T")


@dataclass(frozen=True)
class Bench:
    workload: Workload
    folder: Path
    seconds: int
    rounds: int
    scale: float
    device: Device

    def size(self, full: int) -> int:
        return max(1, round(full * self.scale))

    def take_turns(self, trials: Mapping[K, Callable[[], T]]) -> dict[K, list[T]]:
        """Each trial once in each round, so that the machine's drift falls on all alike."""
        rounds = [{name: trial() for name, trial in trials.items()} for _ in range(self.rounds)]
        return {name: [results[name] for results in rounds] for name in trials}

    def redis(self, **options: object) -> Redis:
        return Redis(Path(mkdtemp(dir=self.folder)), **options)

    def server(self, redis: Redis | None = None, **settings: object) -> Server:
        """`turntag serve`, with its defaults but for these settings."""
        return Server(redis_url=redis.url if redis else "", device=self.device, **settings)

    @contextmanager
    def cluster(self) -> Iterator[Redis]:
        """One node of a Redis Cluster of three."""
        with ExitStack() as stack:
            nodes = [
                stack.enter_context(self.redis(cluster_enabled="yes", cluster_port=free_port()))
                for _ in range(3)
            ]
            addresses = [f"127.0.0.1:{node.port}" for node in nodes]
            create = ["redis-cli", "--cluster", "create", *addresses, "--cluster-yes"]
            subprocess.run(create, check=True, capture_output=True)
            wait_until(lambda: all(_is_in_service(node) for node in nodes), "the cluster")
            yield nodes[0]


def _is_in_service(node: Redis) -> bool:
    return b"cluster_state:ok" in node.client.execute_command("CLUSTER", "INFO")
