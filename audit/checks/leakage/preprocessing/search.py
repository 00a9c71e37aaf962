"""The passes that find preprocessing fitted on all rows: a glance at every feature, and a close look at a few."""

from collections.abc import Collection
from functools import partial

import numpy as np

from audit.checks.leakage.preprocessing.identities import FeatureIdentities, RankContext
from audit.checks.leakage.preprocessing.sums import cross_products, glance, summarise
from audit.checks.leakage.result import Preprocessing, Step
from audit.dataset.data import EvaluationData
from audit.dataset.loading import DatasetInfo
from audit.engine.local import Partitioned

_ORTHOGONAL = 1e-3  # a correlation, in units of what chance gives


@np.errstate(all="ignore")
def find_preprocessing(
    rows: Partitioned[EvaluationData], sample: EvaluationData, dataset: DatasetInfo, explained: Collection[str]
) -> list[Preprocessing]:
    """List the steps that were fitted on all rows, among the numeric features that no formula has `explained`."""
    names = [each.name for each in dataset.features if each.kind == "number" and each.name not in explained]
    tested = {name: FeatureIdentities(np.asarray(sample.features[name], float), dataset.rows.read) for name in names}
    probes = {name: feature.probes for name, feature in tested.items() if feature.varies}
    glances = rows.sum(partial(glance, probes=probes)) if probes else {}
    close = {name: tested[name].distinct for name, found in glances.items() if tested[name].is_worth_a_look(found)}
    if not close:
        return []
    summaries = rows.sum(partial(summarise, probes=close, first_fold=min(dataset.summary.folds, default=None)))
    steps: dict[str, Step] = {}
    for name, sides in summaries.items():
        if step := tested[name].step(sides, len(probes), RankContext(sample, name, names)):
            steps[name] = step

    centred = [name for name, step in steps.items() if step in ("centred", "standardised")]
    if len(centred) > 1:
        products = rows.sum(partial(cross_products, names=centred))
        correlations = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
        is_orthogonal = (np.abs(correlations) * np.sqrt(dataset.rows.read) < _ORTHOGONAL).sum(1)
        enough = 1 if len(centred) < 10 else 2  # among many pairs, chance gives one
        steps |= {name: "components" for name, others in zip(centred, is_orthogonal, strict=True) if others >= enough}
    by_step: dict[Step, list[str]] = {}
    for name, step in steps.items():
        by_step.setdefault(step, []).append(name)
    return [Preprocessing(step=step, features=features) for step, features in by_step.items()]
