"""What every section works with: the options of a run, its texts, and fresh servers."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

from benchmarks.workload import Workload
from tests.support.redis_groups import running_cluster, running_sentinels
from tests.support.servers import Redis, Server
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
        return Server(**{"redis_url": redis.url if redis else "", "device": self.device} | settings)

    @contextmanager
    def cluster(self) -> Iterator[Redis]:
        """One node of a Redis Cluster of three."""
        with running_cluster(Path(mkdtemp(dir=self.folder))) as nodes:
            yield nodes[0]

    @contextmanager
    def sentinel(self) -> Iterator[str]:
        """The URL of a primary that has one replica and one Sentinel."""
        folder = Path(mkdtemp(dir=self.folder))
        with running_sentinels(folder, replicas=1, sentinels=1) as (_, [watcher]):
            yield f"redis+sentinel://127.0.0.1:{watcher.port}/main"
