"""Turns measurements into Markdown, for the terminal and for a page."""

import platform
import re
import subprocess
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import mean, median
from typing import Literal

import psutil

from benchmarks.bench import Bench
from benchmarks.chart import draw
from benchmarks.peer import REQUIREMENTS, RUNTIMES
from turntag.engine.bundle import DEFAULT_MODEL, Bundle
from turntag.errors import InvalidInputError

_START, _END = "<!-- results -->", "<!-- end of results -->"
_LIBRARIES = ("turntag", "tokenizers", "fastapi", "uvicorn", "redis", "torch")
_PEERS = ("mosec", "litserve", "bentoml", "fasttext-community", "model2vec")


def spread(values: Iterable[float], digits: int = 0) -> str:
    """The median, then the lowest and the highest."""
    values = list(values)
    middle, low, high = (f"{pick(values):,.{digits}f}" for pick in (median, min, max))
    return middle if low == high else f"{middle} ({low} to {high})"


def ratios(values: Iterable[float], yardsticks: Iterable[float]) -> list[float]:
    """Each round's figure against the same round's yardstick."""
    return [value / yardstick for value, yardstick in zip(values, yardsticks, strict=True)]


class Report:
    def __init__(self, command: str, page: Path | None) -> None:
        if page and not re.search(f"{_START}.*{_END}", page.read_text(encoding="utf-8"), re.S):
            raise InvalidInputError(f"{page} needs the lines {_START} and {_END}.")
        self._command = command
        self._page = page
        self._setting = ""
        self._targets: list[Sequence[str]] = []
        self._blocks: list[str] = []

    def describe(self, bench: Bench) -> None:
        """Note what the figures depend on."""
        lengths = [len(utterance["text"]) for utterance in bench.workload.utterances]
        with bench.redis() as redis:
            redis_version = redis.client.info()["redis_version"]
        versions = [f"Python {platform.python_version()}", f"Redis {redis_version}"]
        versions += [f"{name} {version(name)}" for name in (*_LIBRARIES, RUNTIMES[bench.device])]
        pins = (line.split("==") for line in REQUIREMENTS.read_text().splitlines())
        versions += [" ".join(pin) for pin in pins if pin[0] in _PEERS]
        self._setting = (
            f"- Command: `{self._command}`\n"
            f"- Hardware: {_hardware(bench)}\n"
            f"- Versions: {', '.join(versions)}\n"
            f"- Model: `{DEFAULT_MODEL}`, version `{Bundle.open(DEFAULT_MODEL).version}`\n"
            f"- Texts: {len(lengths):,} utterances of {mean(lengths):.0f} characters on average, "
            f"in {len(bench.workload.conversations):,} conversations\n"
            f"- Rounds: {bench.rounds}, with loads of {bench.seconds} s"
        )
        print(self._setting, end="\n\n", flush=True)

    def target(
        self,
        name: str,
        values: Sequence[float],
        bound: Literal["at least", "at most"],
        limit: float,
        unit: str = "x",
    ) -> None:
        def meets(value: float) -> bool:
            return value >= limit if bound == "at least" else value <= limit

        met = meets(median(values))
        verdict = "met" if met else "**missed**"
        if (agreeing := sum(meets(value) == met for value in values)) < len(values):
            verdict += f" in {agreeing} of {len(values)} rounds"
        measured = spread(values, 2 if unit == "x" else 0)
        self._targets.append([name, measured, f"{bound} {limit:,g}{unit}", verdict])

    def targets(self) -> str:
        header = ["Measure", "Result", "Target", "Verdict"]
        return _table("Targets", header, self._targets) if self._targets else ""

    def table(
        self,
        title: str,
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        *,
        publish: bool = False,
    ) -> None:
        """Print a table. With `publish`, it goes on the page too."""
        table = _table(title, header, rows)
        print(table, end="\n\n", flush=True)
        if publish:
            self._blocks.append(table)

    def chart(self, title: str, rates: dict[str, list[float]]) -> None:
        if self._page:
            draw(title, rates, image := self._page.with_suffix(".png"))
            self._blocks.append(f"![{title}]({image.name})")

    def save(self) -> None:
        """Replace the page's results with those so far."""
        if self._page:
            before, _, rest = self._page.read_text(encoding="utf-8").partition(_START)
            blocks = [_START, self._setting, self.targets(), *self._blocks, _END]
            text = before + "\n\n".join(blocks) + rest.partition(_END)[2]
            self._page.write_text(text, encoding="utf-8")


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _hardware(bench: Bench) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text() if cpuinfo.exists() else "")
    parts = [
        f"{psutil.cpu_count()} logical cores of {named[1] if named else platform.machine()}",
        f"{psutil.virtual_memory().total / 2**30:.0f} GB",
        platform.system(),
    ]
    if bench.device == "cuda":
        query = ["nvidia-smi", "--id=0", "--query-gpu=name", "--format=csv,noheader"]
        parts.append(subprocess.check_output(query, text=True).strip())
    return ", ".join(parts)
