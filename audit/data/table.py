"""Assembling the one typed table from all of a spec's sources."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from audit.data import layout
from audit.data.account import REASONS, Calendar, account, take_census
from audit.data.classes import Classes, count_labels, resolve_classes
from audit.data.columns import Typist, frame
from audit.data.headers import Request
from audit.data.joins import RepeatedIds, join, refuse_repeated_ids
from audit.data.parts import Parts
from audit.data.sources import Raw, Source
from audit.data.times import mixed_zones, parse_times
from audit.errors import InputError
from audit.result.provenance import Input
from audit.result.rows import LEFT_OUT, Rows
from audit.spec.models import FeatureHistory, Spec, TaskName
from audit.spec.task_keys import declared_task, refuse_foreign_keys

Opener = Callable[[Any, str, Request], Source]


@dataclass(frozen=True)
class Table:
    spec: Spec  # without its sources
    task: TaskName
    classes: Classes | None
    features: list[layout.Feature]
    calendar: Calendar
    census: dict[str, Any]
    inputs: list[Input]

    @property
    def rows(self) -> Rows:
        counts = dict(zip(REASONS, map(int, self.census["reasons"]), strict=True))
        left_out = {reason: counts[reason] for reason in LEFT_OUT if counts[reason]}
        return Rows(read=sum(counts.values()), evaluated=counts[""], left_out=left_out)


@dataclass
class Frames:
    """The rows themselves. Whoever takes `dataset` clears it, so that its memory can be freed."""

    dataset: Parts | None
    histories: list[Parts]


@dataclass(frozen=True)
class _Sources:
    dataset: Source
    labels: Source | None
    predictions: list[tuple[Source, list[int]]]  # each with the models that it serves
    histories: list[Source]

    @property
    def all(self) -> list[Source]:
        return [self.dataset, *filter(None, [self.labels]), *(each for each, _ in self.predictions), *self.histories]


def load_table(spec: Spec, open_source: Opener, now: datetime) -> tuple[Table, Frames]:
    declared = declared_task(spec)
    if declared:
        refuse_foreign_keys(spec, declared)
    sources = _open_all(spec, open_source)
    features = layout.find_features(spec, sources.dataset)
    _refuse_mixed_zones(spec, sources)
    inputs = [each for source in sources.all for each in source.inputs]
    own_models = [index for index, model in enumerate(spec.models) if model.source is None]
    spec = _without_sources(spec)
    typist = Typist(spec, None, declared == "regression", zeros_matter=False)
    try:
        parts, histories = _typed(typist, sources, features, own_models)
    except RepeatedIds:
        parts, histories = _typed(replace(typist, zeros_matter=True), sources, features, own_models)
    del sources
    pa.default_memory_pool().release_unused()  # the cells as read are no longer needed

    task: TaskName = "regression"
    classes = None
    if declared != "regression":
        names = {f"predicted:{index}": each.predicted for index, each in enumerate(spec.models) if each.predicted}
        counts = parts.sum(partial(count_labels, names={"label": spec.dataset.target, **names}))
        task, classes = resolve_classes(spec, declared, counts)
        refuse_foreign_keys(spec, task)
    calendar = Calendar.of(spec, now)
    parts = parts.map(partial(account, spec=spec, classes=classes, calendar=calendar))
    census = parts.sum(partial(take_census, classes=len(classes.names) if classes else 0))
    table = Table(spec, task, classes, features, calendar, census, inputs)
    _refuse_nothing_to_judge(table)
    return table, Frames(parts, histories)


def _without_sources(spec: Spec) -> Spec:
    def bare(section: Any) -> Any:
        return section and section.model_copy(update={"source": None})

    dataset = bare(spec.dataset).model_copy(update={"labels": bare(spec.dataset.labels)})
    timing = spec.timing.model_copy(update={"history": list(map(bare, spec.timing.history))})
    models = {"model": bare(spec.model), "challengers": list(map(bare, spec.challengers))}
    return spec.model_copy(update={"dataset": dataset, "timing": timing, **models})


def _open_all(spec: Spec, open_source: Opener) -> _Sources:
    dataset = spec.dataset
    names = layout.spellings(spec)

    def opened(source: Any, role: str, required: list[tuple[str, str]]) -> Source:
        columns = [name for _, name in required]
        found = open_source(source, role, Request(dataset.read, columns, [*columns, *names]))
        found.require(required)
        return found

    ids = [("dataset.id", name) for name in dataset.id]
    main = opened(dataset.source, "dataset", [*layout.dataset_columns(spec), *layout.feature_columns(spec)])
    target = [("dataset.target", dataset.target)]
    labels = opened(dataset.labels.source, "labels", ids + target) if dataset.labels else None
    main.require(each for each in layout.outcome_columns(spec).values() if not _holds(labels, each[1]))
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
    return _Sources(main, labels, predictions, histories)


def _holds(source: Source | None, column: str) -> bool:
    return source is not None and column in source.head.column_names


def _history_columns(spec: Spec, history: FeatureHistory) -> list[str]:
    return [*spec.dataset.entity, *history.features, history.time, *filter(None, [history.recorded])]


def _refuse_mixed_zones(spec: Spec, sources: _Sources) -> None:
    if spec.dataset.read.timezone:
        return
    columns = [(sources.dataset, name) for name in [spec.dataset.time, *spec.timing.known_at.values()]]
    for _, name in layout.outcome_columns(spec).values():
        columns.append((sources.labels if sources.labels and _holds(sources.labels, name) else sources.dataset, name))
    for source, history in zip(sources.histories, spec.timing.history, strict=True):
        columns += [(source, history.time), (source, history.recorded)]
    named = [(source, name) for source, name in columns if name]
    if len(named) > 1:
        zoned = {parse_times(source.head[name], name, spec.dataset.read).zoned: name for source, name in named}
        if True in zoned and False in zoned:
            raise mixed_zones(zoned[True], zoned[False])


def _typed(
    typist: Typist, sources: _Sources, features: list[layout.Feature], own_models: list[int]
) -> tuple[Parts, list[Parts]]:
    spec = typist.spec

    def typed(source: Source, step: Any, **details: Any) -> Parts:
        return source.parts.map(partial(step, replace(typist, decimal=source.decimal), **details))

    with_labels = [role for role, (_, name) in layout.outcome_columns(spec).items() if _holds(sources.labels, name)]
    own_times = [role for role in layout.outcome_columns(spec) if role not in with_labels]
    parts = typed(sources.dataset, Typist.dataset, features=features, models=own_models, times=own_times)
    if spec.dataset.id:
        parts.map(_identities).by_key("key").sum(refuse_repeated_ids)
    if sources.labels:
        labels = typed(sources.labels, _labels, times=with_labels)
        parts = parts.beside(labels, "key", partial(join, what="label", source=sources.labels.name))
    for source, models in sources.predictions:
        offset = 0 if spec.dataset.id else _position(source, sources.dataset)
        predictions = typed(source, _predictions, models=models, offset=offset)
        parts = parts.beside(predictions, "key", partial(join, what="prediction", source=source.name))
    kinds = {feature.name: feature.kind for feature in features}
    pairs = zip(sources.histories, spec.timing.history, strict=True)
    return parts, [typed(source, _history, history=history, kinds=kinds) for source, history in pairs]


def _identities(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[[name for name in rows.columns if name in ("key", "split") or name.startswith("id:")]]


def _position(predictions: Source, dataset: Source) -> int:
    """The dataset's row to which the first prediction belongs."""
    whole = predictions.rows == dataset.rows and predictions.split_rows in (dataset.split_rows, {None: dataset.rows})
    if whole or list(predictions.split_rows.values()) == [dataset.split_rows.get("test")]:
        return dataset.rows - predictions.rows
    raise InputError(
        f"'{predictions.name}' has {predictions.rows:,} rows and the dataset has {dataset.rows:,}, so they cannot be "
        "joined by position. Set dataset.id to a column that both hold."
    )


def _labels(typist: Typist, raw: Raw, times: list[str]) -> pd.DataFrame:
    return frame(typist.identity(raw) | typist.split(raw) | typist.outcome(raw, label=True, times=times))


def _predictions(typist: Typist, raw: Raw, models: list[int], offset: int) -> pd.DataFrame:
    return frame(typist.identity(raw, offset) | typist.split(raw) | typist.predictions(raw, models))


def _history(typist: Typist, raw: Raw, history: FeatureHistory, kinds: dict[str, layout.Kind]) -> pd.DataFrame:
    columns = {"row": raw.start + np.arange(len(raw.table)), "unit": typist.hashes(raw, typist.spec.dataset.entity)[0]}
    columns |= typist.times(raw, history.time, "valid")
    if history.recorded:
        columns |= typist.times(raw, history.recorded, "recorded")
    return frame(columns | {f"feature:{name}": typist.feature(raw, name, kinds[name]) for name in history.features})


def _refuse_nothing_to_judge(table: Table) -> None:
    rows = table.rows
    if len(table.census["values"].get("fold", ())) == 1:
        raise InputError(
            "dataset.fold holds one value, so nothing was held out by fold. Remove it, or name another column."
        )
    # An empty window is a stale feed, which is a finding.
    if rows.evaluated or (table.calendar.window and "outside_window" in rows.left_out):
        return
    causes = "; ".join(f"{count:,} {LEFT_OUT[reason]}" for reason, count in rows.left_out.items())
    raise InputError(
        f"No row can be evaluated. Of {rows.read:,} rows: {causes}. Check the split, labels and predictions."
    )
