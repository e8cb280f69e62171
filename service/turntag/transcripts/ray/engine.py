"""Labels files on Ray Data, with the readers and the tagger of the local engine.

Tasks read the files in *parts*, and send each part's rows to *shards* by conversation. A shard is
labelled by one task, in the input's order, and its rows are then sorted back into their parts.
Rows travel pickled, since Arrow would force one type on each of the input's other columns.
"""

import pickle
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any
from zlib import crc32

import pyarrow
import ray
from ray.data.context import DataContext, ShuffleStrategy

from turntag.engine.bundle import Bundle
from turntag.errors import InvalidInputError
from turntag.tagger import Conversation
from turntag.transcripts.columns import Columns
from turntag.transcripts.formats import read_source
from turntag.transcripts.labelling.batches import in_batches
from turntag.transcripts.labelling.labeller import Labeller, load_labeller
from turntag.transcripts.labelling.survey import Survey
from turntag.transcripts.shape import Labelled, Shape
from turntag.transcripts.source import Source

_ROWS_PER_SHARD = 100_000

_Place = tuple[int, int]
"""A row's part, and its position there."""


class RayTranscripts:
    """Like `Transcripts`, inside `ray_cluster()`."""

    def __init__(
        self, sources: Sequence[Source], columns: Columns, on_read: Callable[[int], None]
    ) -> None:
        self._sources, self._columns = sources, columns
        whole, survey_file = Survey(sources), ray.remote(_survey_file)
        for surveyed in [survey_file.remote(source, columns) for source in sources]:
            whole.merge(ray.get(surveyed))
            on_read(whole.shape.rows)
        self.shape, self.reading = whole.finish()

    def label(
        self,
        bundle: Bundle,
        shape: Shape,
        *,
        split: bool,
        top_k: int,
        on_done: Callable[[int], None],
    ) -> Generator[list[Labelled]]:
        _configure(DataContext.get_current())
        cpus = max(1, int(ray.cluster_resources().get("CPU", 1)))
        shards = max(cpus, self.shape.rows // _ROWS_PER_SHARD)
        files = [{"number": n, "source": pickle.dumps(s)} for n, s in enumerate(self._sources)]
        label_shard = partial(_label_shard, ray.put(bundle), shape, split, top_k)
        labelled = (
            ray.data.from_items(files, override_num_blocks=len(files))
            .flat_map(partial(_send_to_shards, self._columns, shards))
            .repartition(shards)
            .groupby("key")
            .map_groups(label_shard, batch_format="pyarrow")
            .sort("key")
        )
        done = 0
        for _, packs in groupby(labelled.iter_rows(), itemgetter("key")):
            rows = _unpack(pack["rows"] for pack in packs)
            yield [output for _, outputs in rows for output in outputs]
            done += len(rows)
            on_done(done)
        if done != self.shape.rows:
            raise InvalidInputError("A file changed while it was being read. Label a copy of it.")


def _configure(context: DataContext) -> None:
    context.enable_progress_bars = False
    context.execution_options.preserve_order = True
    context.shuffle_strategy = ShuffleStrategy.SORT_SHUFFLE_PULL_BASED


def _survey_file(source: Source, columns: Columns) -> Survey:
    survey = Survey([source])
    for rows, _ in in_batches(read_source(source, columns, survey.reading)):
        survey.add(rows)
    return survey


def _send_to_shards(
    columns: Columns, shards: int, file: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    rows = read_source(pickle.loads(file["source"]), columns)
    for part, (batch, _) in enumerate(in_batches(rows), int(file["number"]) << 32):
        keys = [crc32(row.conversation_id.encode()) % shards for row in batch]
        yield from _pack(keys, [((part, at), row) for at, row in enumerate(batch)])


def _label_shard(
    bundle: "ray.ObjectRef[Bundle]", shape: Shape, split: bool, top_k: int, shard: pyarrow.Table
) -> pyarrow.Table:
    labeller = _load(bundle, split, top_k)
    conversations: dict[str, Conversation] = {}
    places, rows = zip(*_unpack(shard["rows"].to_pylist()), strict=True)
    outputs: list[list[Labelled]] = []
    for _, batch in in_batches(rows):
        encoded = labeller.encode(batch)
        starts = labeller.advance(encoded, conversations)
        labelled = chain.from_iterable(labeller.label(encoded, starts, shape))
        sentences = (len(encoded.turns.spans.get(at, ())) for at in range(batch.rows))
        outputs += [list(islice(labelled, count or 1)) for count in sentences]
    parts = [part for part, _ in places]
    return pyarrow.Table.from_pylist(_pack(parts, zip(places, outputs, strict=True)))


@lru_cache(maxsize=1)
def _load(bundle: "ray.ObjectRef[Bundle]", split: bool, top_k: int) -> Labeller:
    return load_labeller(ray.get(bundle), split, top_k)


def _pack(keys: Iterable[int], placed: Iterable[tuple[_Place, Any]]) -> list[dict[str, Any]]:
    """One of Ray's rows for each key, holding all of ours that have it."""
    groups = defaultdict(list)
    for key, row in zip(keys, placed, strict=True):
        groups[key].append(row)
    return [{"key": key, "rows": pickle.dumps(rows)} for key, rows in groups.items()]


def _unpack(packs: Iterable[bytes]) -> list[tuple[_Place, Any]]:
    return sorted(chain.from_iterable(map(pickle.loads, packs)), key=itemgetter(0))
