"""From a spec's sources to `EvaluationData`, and what is known of it as a whole."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

import pyarrow as pa

from audit.core.registry import Registry
from audit.core.task import Task
from audit.dataset.account import EVALUATED, REASONS, Calendar, account
from audit.dataset.classes import Classes, count_labels, resolve_classes
from audit.dataset.data import EvaluationData, Records
from audit.dataset.features import Feature, find_features
from audit.dataset.joins import RepeatedIds, parse_and_join
from audit.dataset.opening import open_all
from audit.dataset.parsing import ColumnParser
from audit.dataset.resampling import first_block_end, mark_repeats
from audit.dataset.splits import TEST
from audit.dataset.summary import DatasetSummary, summarise
from audit.engine.local import Partitioned
from audit.errors import InputError
from audit.io.pieces import Reader
from audit.result.provenance import Input
from audit.result.rows import LEFT_OUT, Rows
from audit.spec.locations import without_sources
from audit.spec.models import Spec
from audit.tasks.catalog import check_spec, declared_task, has_numeric_target


@dataclass(frozen=True, eq=False)
class DatasetInfo:
    """All that is known of a dataset but its rows. It is small, and travels to a cluster's workers."""

    spec: Spec  # with names in place of its sources
    task: type[Task]
    classes: Classes | None
    features: list[Feature]
    ignored: list[str]
    calendar: Calendar
    summary: DatasetSummary
    inputs: list[Input]

    @property
    def rows(self) -> Rows:
        """The account of every row."""
        counts = dict(zip(REASONS, map(int, self.summary.reasons), strict=True))
        left_out = {reason: counts[reason] for reason in LEFT_OUT if counts[reason]}
        return Rows(read=sum(counts.values()), evaluated=counts[EVALUATED], left_out=left_out)

    @property
    def cases(self) -> int:
        """The evaluated rows, with a case counted once however many repeats predict it."""
        return int(self.summary.rows[TEST].sum())

    @property
    def suited_metrics(self) -> list[str]:
        """The metrics that this audit gets without asking."""
        target = self.summary.target
        return self.task.suited_metrics(self.spec, target.span.low) if target and target.span else []

    @property
    def timezone(self) -> str | None:
        return self.spec.dataset.read.timezone


class DatasetRows:
    """The rows themselves, which can be taken once. Nothing else holds them, so their memory is freed early."""

    def __init__(self, data: Partitioned[EvaluationData], records: list[Partitioned[Records]]) -> None:
        self.in_memory = data.in_memory
        self._held = [(data, records)]

    def take(self) -> tuple[Partitioned[EvaluationData], list[Partitioned[Records]]]:
        return self._held.pop()


def load_dataset(spec: Spec, registry: Registry, reader: Reader, now: datetime) -> tuple[DatasetInfo, DatasetRows]:
    """Read, parse and join the sources, find the classes, and account for every row."""
    task = declared_task(spec)
    if task:
        check_spec(spec, task, registry)
    sources = open_all(spec, reader)
    features, ignored = find_features(spec, sources.dataset)
    inputs = [file for source in sources.all for file in source.inputs]
    own_models = [index for index, model in enumerate(spec.models) if model.source is None]
    spec = without_sources(spec)
    parser = ColumnParser(spec, sources.dataset.schema, has_numeric_target(spec), zeros_matter=False)
    try:
        parsed, records = parse_and_join(parser, sources, features, own_models)
    except RepeatedIds:
        parsed, records = parse_and_join(replace(parser, zeros_matter=True), sources, features, own_models)
    del sources
    pa.default_memory_pool().release_unused()  # the cells as read are no longer needed
    classes = None
    if task is None or task.has_classes:
        task, classes = resolve_classes(spec, task, parsed.sum(partial(count_labels, spec=spec)))
        check_spec(spec, task, registry)
    calendar = Calendar.of(spec, now)
    data = parsed.map(partial(account, spec=spec, classes=classes, calendar=calendar))
    if spec.dataset.fold and spec.model and (end := first_block_end(data)) is not None:
        calendar = replace(calendar, first_block_end=end)
        data = parsed.map(partial(account, spec=spec, classes=classes, calendar=calendar))
    del parsed
    if spec.dataset.repeat:
        data = data.shuffle("key", reused=True).map(mark_repeats)
    summary = data.sum(partial(summarise, classes=len(classes.names) if classes else 0))
    summary.refuse_many_values()
    dataset = DatasetInfo(spec, task, classes, features, ignored, calendar, summary, inputs)
    _refuse_nothing_to_judge(dataset)
    return dataset, DatasetRows(data, records)


def _refuse_nothing_to_judge(dataset: DatasetInfo) -> None:
    rows = dataset.rows
    if len(dataset.summary.folds) == 1 and not dataset.summary.has_training_rows:
        raise InputError(
            "dataset.fold holds one value, so nothing was held out by fold. Remove it, or name another column."
        )
    # An empty window is a stale feed, which is a finding.
    if rows.evaluated or (dataset.calendar.window and "outside_window" in rows.left_out):
        return
    causes = "; ".join(f"{count:,} {LEFT_OUT[reason]}" for reason, count in rows.left_out.items())
    raise InputError(
        f"No row can be evaluated. Of {rows.read:,} rows: {causes}. Check the split, labels and predictions."
    )
