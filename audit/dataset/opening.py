"""Opening all of a spec's sources, and checking that they hold the columns which it names."""

from dataclasses import dataclass
from typing import Any

from audit.dataset.roles import dataset_columns, feature_columns, number_columns, outcome_times, spellings, time_columns
from audit.io.headers import Request
from audit.io.pieces import Reader
from audit.io.schema import mixed_zones
from audit.io.sources import Source, open_source
from audit.spec.dataset import FeatureHistory
from audit.spec.models import Spec


@dataclass(frozen=True)
class Sources:
    dataset: Source
    labels: Source | None
    predictions: list[tuple[Source, list[int]]]  # each with the models that it serves
    histories: list[Source]
    in_order: bool

    @property
    def all(self) -> list[Source]:
        return [self.dataset, *filter(None, [self.labels]), *(each for each, _ in self.predictions), *self.histories]

    def holder_of(self, column: str) -> Source:
        """A time that belongs to the label may sit in the labels' table."""
        return self.labels if self.labels and column in self.labels.columns else self.dataset


def open_all(spec: Spec, reader: Reader) -> Sources:
    dataset = spec.dataset
    names = spellings(spec)
    outcomes = [dataset.target, *(name for model in spec.models for name in model.columns)]

    def opened(source: Any, role: str, required: list[tuple[str, str]]) -> Source:
        columns = [name for _, name in required]
        summed = [name for name in outcomes if name in columns]
        request = Request(
            dataset.read, role, columns, [*columns, *names], number_columns(spec), time_columns(spec), summed
        )
        found = open_source(source, request, reader)
        found.require(required)
        return found

    ids = [("dataset.id", name) for name in dataset.id]
    main = opened(dataset.source, "dataset", [*dataset_columns(spec), *feature_columns(spec)])
    target = [("dataset.target", dataset.target)]
    labels = opened(dataset.labels.source, "labels", ids + target) if dataset.labels else None
    served: dict[Any, list[int]] = {}
    for index, model in enumerate(spec.models):
        if model.source is not None:
            served.setdefault(model.source if isinstance(model.source, str) else id(model.source), []).append(index)
    predictions = []
    for models in served.values():
        columns = [("model", name) for index in models for name in spec.models[index].columns]
        predictions.append((opened(spec.models[models[0]].source, "predictions", [*ids, *columns]), models))
    histories = [
        opened(each.source, "history", [("timing.history", name) for name in _history_columns(spec, each)])
        for each in spec.timing.history
    ]
    sources = Sources(main, labels, predictions, histories, getattr(dataset.source, "as_written", True))
    for key, name in outcome_times(spec).values():
        sources.holder_of(name).require([(key, name)])
    _refuse_mixed_zones(spec, sources)
    return sources


def _history_columns(spec: Spec, history: FeatureHistory) -> list[str]:
    return [*spec.dataset.entity, *history.features, history.time, *filter(None, [history.recorded])]


def _refuse_mixed_zones(spec: Spec, sources: Sources) -> None:
    if spec.dataset.read.timezone:
        return
    columns = [(sources.dataset, name) for name in [spec.dataset.time, *spec.timing.known_at.values()]]
    columns += [(sources.holder_of(name), name) for _, name in outcome_times(spec).values()]
    for source, history in zip(sources.histories, spec.timing.history, strict=True):
        columns += [(source, history.time), (source, history.recorded)]
    zoned = {zone: name for source, name in columns if name for zone in source.schema.columns[name].zones}
    if len(zoned) > 1 and zoned[True] != zoned[False]:
        raise mixed_zones(f"Times in '{zoned[True]}' have a time zone and times in '{zoned[False]}' have none.")
