"""The passes that need all rows of an entity, or of a series, in one partition."""

from dataclasses import dataclass, replace
from functools import partial

from audit.checks.forecast.cadence import cadence_of, count_gaps
from audit.checks.forecast.plan import ForecastPlan, may_be_series, plan_forecast
from audit.checks.partition import EntityRows
from audit.dataset.data import EvaluationData, Records
from audit.dataset.entities import EntityCounts, count_entities
from audit.dataset.loading import DatasetInfo, DatasetRows
from audit.engine.local import Partitioned


def group_by_entity(
    dataset: DatasetInfo, rows: DatasetRows
) -> tuple[Partitioned[EntityRows], list[Partitioned[Records]], EntityCounts | None]:
    """Bring each entity's rows together and look them up in the histories. Also return the tables of events."""
    data, records = rows.take()
    keys, histories = dataset.spec.dataset, len(dataset.spec.timing.history)
    if not keys.entity:
        # Repeats have brought each case's rows together already, and a case is then the entity.
        return data.map(EntityRows), records[histories:], data.sum(count_entities) if keys.repeat else None
    grouped = data.shuffle("entity", reused=True).map(EntityRows)
    for history in records[:histories]:
        grouped = grouped.join(history, "entity", EntityRows.with_history)
    counts = grouped.sum(lambda rows: count_entities(rows.data))
    # For a quantity, the naive forecasts take the place of the last outcome.
    grouped = grouped.map(EntityRows.with_last_outcome) if dataset.task.has_classes else grouped
    return grouped, records[histories:], counts


@dataclass(frozen=True)
class Series:
    plan: ForecastPlan
    blocks: EntityCounts | None  # the stretches that are resampled, where the series are too few


def add_forecasts(
    rows: Partitioned[EntityRows], dataset: DatasetInfo, sample: EvaluationData, entities: EntityCounts | None
) -> tuple[Partitioned[EntityRows], Series | None]:
    """Add the naive forecasts, if the rows form series in time."""
    if not may_be_series(dataset, sample):
        return rows, None
    has_entity, whole, zone = bool(dataset.spec.dataset.entity), rows, dataset.timezone
    if not has_entity:
        whole = rows.map(EntityRows.as_single_series).shuffle("single_series", reused=True)
    gaps = whole.sum(lambda partition: count_gaps(partition.data, partition.series, zone))
    if not len(gaps.lengths.keys):
        return rows, None
    cadence = cadence_of(gaps, dataset)
    if not (cadence.is_regular or has_entity or dataset.spec.forecast.origin):
        return rows, None
    plan = plan_forecast(dataset, cadence, entities.evaluated if entities and has_entity else 1)
    whole = whole.map(partial(EntityRows.with_forecasts, plan=plan))
    return whole, Series(plan, whole.sum(_count_blocks) if plan.block_steps else None)


def _count_blocks(rows: EntityRows) -> EntityCounts:
    assert rows.unit is not None
    return count_entities(replace(rows.data, entity=rows.unit))
