"""Signs that the rows belong to a ranking or a censored task, which this audit does not fit."""

import numpy as np
import pandas as pd

from audit.dataset.data import EvaluationData
from audit.dataset.entities import EntityCounts
from audit.dataset.loading import DatasetInfo
from audit.utils.wording import quoted, words_of

_GRADES = 6  # relevance is judged on a short scale
_DURATION_WORDS = {
    "time", "duration", "t", "futime", "survival", "surv", "tenure", "lifetime", "follow", "up", "followup", "os",
    "pfs", "day", "days", "week", "weeks", "month", "months", "year", "years", "to", "event", "death", "churn",
}  # fmt: skip
_EVENT_WORDS = {
    "event", "e", "status", "fustat", "death", "dead", "died", "observed", "occurred", "failed", "failure", "churn",
    "churned", "is", "os", "pfs", "vital", "indicator", "flag",
}  # fmt: skip


def find_misfit(dataset: DatasetInfo, sample: EvaluationData, entities: EntityCounts | None) -> str | None:
    """Say in a clause what makes the task plainly a ranking or a censored one."""
    return _ranking(dataset, sample, entities) or (None if dataset.task.has_classes else _censoring(dataset, sample))


def _ranking(dataset: DatasetInfo, sample: EvaluationData, entities: EntityCounts | None) -> str | None:
    keys = dataset.spec.dataset
    if dataset.task.has_positive_class and keys.entity and entities and entities.evaluated >= 20:
        is_one_of_several = (
            entities.with_one_positive >= 0.98 * entities.evaluated and dataset.cases >= 3 * entities.evaluated
        )
        if is_one_of_several and _share_a_time(sample):
            return "a ranking task: each entity has several candidates, of which exactly one is chosen"
    names = [*keys.entity, *keys.id, *(feature.name for feature in dataset.features), *dataset.ignored]
    queries = [name for name in names if "".join(words_of(name)) in ("qid", "query", "queryid", "searchid", "srchid")]
    is_graded = not dataset.task.has_positive_class and _is_short_scale(dataset, sample)
    if queries and (is_graded or "relevan" in keys.target.casefold()):
        return f"a ranking task: {quoted(keys.target)} grades the candidates of each {quoted(queries[0])}"
    return None


def _share_a_time(sample: EvaluationData) -> bool:
    """Candidates are offered together. Rows that follow one entity until its event are not."""
    return sample.time is None or pd.Series(sample.time.first).groupby(sample.entity).nunique().mean() < 1.05


def _is_short_scale(dataset: DatasetInfo, sample: EvaluationData) -> bool:
    if dataset.classes:
        return len(dataset.classes.names) <= _GRADES and all(name.isdigit() for name in dataset.classes.names)
    return bool(np.isin(sample.y, np.arange(_GRADES)).all())


def _censoring(dataset: DatasetInfo, sample: EvaluationData) -> str | None:
    target = dataset.spec.dataset.target
    if sample.y.min() < 0:
        return None
    is_duration, at_end = _is_named_from(target, _DURATION_WORDS), sample.y == sample.y.max()
    is_cut_off = 0.05 <= at_end.mean() <= 0.95 and len(np.unique(sample.y)) > _GRADES
    for name, column in sample.features.items():
        is_named = "censor" in name.casefold() or (is_duration and _is_named_from(name, _EVENT_WORDS))
        if not (is_named or is_cut_off):
            continue
        codes, values = pd.factorize(column)
        if len(values) == 2 and (is_named or abs(np.mean((codes == 1) == at_end) - 0.5) > 0.495):
            return f"a censored task: {quoted(name)} says on which rows {quoted(target)} is only a lower bound"
    return None


def _is_named_from(name: str, vocabulary: set[str]) -> bool:
    words = set(words_of(name))
    return bool(words) and words <= vocabulary
