"""Assembling the one typed table from all of a spec's sources."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

import pyarrow as pa

from audit.core.status import TaskName
from audit.dataset.account import REASONS, Calendar, account
from audit.dataset.classes import Classes, count_labels, refuse_many_labels, resolve_classes
from audit.dataset.features import Feature, find_features
from audit.dataset.joins import RepeatedIds, joined
from audit.dataset.opening import open_all
from audit.dataset.parsing import ColumnParser
from audit.dataset.summary import DatasetSummary, refuse_many_values, take_census
from audit.engine.local import Partitioned
from audit.errors import InputError
from audit.io.pieces import Reader
from audit.result.provenance import Input
from audit.result.rows import LEFT_OUT, Rows
from audit.spec.models import Spec
from audit.spec.task_keys import declared_task, refuse_foreign_keys


@dataclass(frozen=True)
class Table:
    spec: Spec  # without its sources
    task: TaskName
    classes: Classes | None
    features: list[Feature]
    ignored: list[str]
    calendar: Calendar
    census: DatasetSummary
    inputs: list[Input]

    @property
    def rows(self) -> Rows:
        counts = dict(zip(REASONS, map(int, self.census["reasons"]), strict=True))
        left_out = {reason: counts[reason] for reason in LEFT_OUT if counts[reason]}
        return Rows(read=sum(counts.values()), evaluated=counts[""], left_out=left_out)


@dataclass
class Frames:
    """The rows themselves. Whoever takes `dataset` clears it, so that its memory can be freed."""

    dataset: Partitioned | None
    histories: list[Partitioned]


def load_table(spec: Spec, reader: Reader, now: datetime) -> tuple[Table, Frames]:
    declared = declared_task(spec)
    if declared:
        refuse_foreign_keys(spec, declared)
    sources = open_all(spec, reader)
    features, ignored = find_features(spec, sources.dataset)
    inputs = [each for source in sources.all for each in source.inputs]
    own_models = [index for index, model in enumerate(spec.models) if model.source is None]
    spec = _without_sources(spec)
    parser = ColumnParser(spec, sources.dataset.schema, declared == "regression", zeros_matter=False)
    try:
        parts, histories = joined(parser, sources, features, own_models)
    except RepeatedIds:
        parts, histories = joined(replace(parser, zeros_matter=True), sources, features, own_models)
    del sources
    pa.default_memory_pool().release_unused()  # the cells as read are no longer needed

    task: TaskName = "regression"
    classes = None
    if declared != "regression":
        names = {f"predicted:{index}": each.predicted for index, each in enumerate(spec.models) if each.predicted}
        names = {"label": spec.dataset.target, **names}
        counts = parts.sum(partial(count_labels, names=names))
        for column, name in names.items():
            refuse_many_labels(name, len(counts[column]))
        task, classes = resolve_classes(spec, declared, counts)
        refuse_foreign_keys(spec, task)
    calendar = Calendar.of(spec, now)
    parts = parts.map(partial(account, spec=spec, classes=classes, calendar=calendar))
    census = parts.sum(partial(take_census, classes=len(classes.names) if classes else 0))
    for name, values in census["values"].items():
        refuse_many_values(name, len(values))
    table = Table(spec, task, classes, features, ignored, calendar, census, inputs)
    _refuse_nothing_to_judge(table)
    return table, Frames(parts, histories)


def _without_sources(spec: Spec) -> Spec:
    def bare(section: Any) -> Any:
        return section and section.model_copy(update={"source": None})

    dataset = bare(spec.dataset).model_copy(update={"labels": bare(spec.dataset.labels)})
    timing = spec.timing.model_copy(update={"history": list(map(bare, spec.timing.history))})
    models = {"model": bare(spec.model), "challengers": list(map(bare, spec.challengers))}
    return spec.model_copy(update={"dataset": dataset, "timing": timing, **models})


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
