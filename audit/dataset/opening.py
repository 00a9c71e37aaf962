"""Opening all of a spec's sources, and checking that they hold the columns which it names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from audit.dataset.roles import dataset_columns, feature_columns, number_columns, outcome_times, spellings, time_columns
from audit.errors import require_extra
from audit.io.headers import ReadRequest
from audit.io.in_memory import is_dask_frame
from audit.io.pieces import Reader
from audit.io.schema import mixed_zones_error
from audit.io.sources import Source, open_source
from audit.spec.dataset import Events
from audit.spec.models import Spec
from audit.spec.values import BySplit, SingleSource, members


@dataclass(frozen=True)
class Sources:
    dataset: Source
    labels: Source | None
    predictions: list[tuple[Source, list[int]]]  # each with the models that it serves
    records: list[Source]  # of the spec's `timing.tables`
    in_order: bool  # whether the spec lists the dataset's splits as they are stacked

    @property
    def all(self) -> list[Source]:
        return [
            self.dataset,
            *filter(None, [self.labels]),
            *(source for source, _ in self.predictions),
            *self.records,
        ]

    def holder_of(self, column: str) -> Source:
        """Return the source of a time that belongs to the label, and so may sit in the labels' table."""
        return self.labels if self.labels and column in self.labels.columns else self.dataset


@contextmanager
def open_reader(spec: Spec, folder: Path, cluster: str | None) -> Iterator[Reader]:
    """Read in this process, or on a cluster if one is named or a source is a Dask data frame."""
    sections = (spec.dataset, spec.dataset.labels, *spec.models, *spec.timing.tables)
    sources = [section.source for section in sections if section and section.source is not None]
    if cluster is None and not any(is_dask_frame(table) for source in sources for table in members(source).values()):
        yield Reader(folder)
        return
    require_extra("distributed", "dask", "--cluster")
    from audit.engine.dask import CURRENT, connected
    from audit.io.cluster import ClusterReader

    with connected(cluster or CURRENT) as client:
        reader = ClusterReader(folder, client)
        try:
            yield reader
        finally:  # a file that changed may also be why something else failed
            reader.check_unchanged()


def open_all(spec: Spec, reader: Reader) -> Sources:
    """Open every source once. Models that name the same source share it."""
    dataset = spec.dataset
    names = spellings(spec)
    outcomes = [dataset.target, *(name for model in spec.models for name in model.columns)]

    def opened(source: SingleSource | BySplit, role: str, required: Sequence[tuple[str, str]]) -> Source:
        columns = [name for _, name in required]
        summed = [name for name in outcomes if name in columns]
        request = ReadRequest(
            dataset.read, role, columns, [*columns, *names], number_columns(spec), time_columns(spec), summed
        )
        found = open_source(source, request, reader)
        found.require(required)
        return found

    ids = [("dataset.id", name) for name in dataset.id]
    main = opened(dataset.source, "dataset", [*dataset_columns(spec), *feature_columns(spec)])
    target = [("dataset.target", dataset.target)]
    labels = opened(dataset.labels.source, "labels", ids + target) if dataset.labels else None
    served: dict[str | int, tuple[SingleSource | BySplit, list[int]]] = {}  # each source, with its models
    for index, model in enumerate(spec.models):
        if model.source is not None:
            identity = model.source if isinstance(model.source, str) else id(model.source)
            served.setdefault(identity, (model.source, []))[1].append(index)
    predictions = []
    for source, models in served.values():
        columns = [("model", name) for index in models for name in spec.models[index].own_columns]
        predictions.append((opened(source, "predictions", [*ids, *columns]), models))
    records = []
    for table in spec.timing.tables:
        role, own = ("events", table.columns) if isinstance(table, Events) else ("history", table.features)
        required = [*dataset.entity, *own, table.time, *filter(None, [table.recorded])]
        records.append(opened(table.source, role, [(f"timing.{role}", name) for name in required]))
    sources = Sources(main, labels, predictions, records, getattr(dataset.source, "as_written", True))
    for key, name in outcome_times(spec).values():
        sources.holder_of(name).require([(key, name)])
    _refuse_mixed_zones(spec, sources)
    return sources


def _refuse_mixed_zones(spec: Spec, sources: Sources) -> None:
    if spec.dataset.read.timezone:
        return
    columns = [
        (sources.dataset, name) for name in [spec.dataset.time, spec.forecast.origin, *spec.timing.known_at.values()]
    ]
    columns += [(sources.holder_of(name), name) for _, name in outcome_times(spec).values()]
    for source, table in zip(sources.records, spec.timing.tables, strict=True):
        columns += [(source, table.time), (source, table.recorded)]
    zoned = {zone: name for source, name in columns if name for zone in source.schema.columns[name].zones}
    if len(zoned) > 1 and zoned[True] != zoned[False]:
        raise mixed_zones_error(f"Times in '{zoned[True]}' have a time zone and times in '{zoned[False]}' have none.")
