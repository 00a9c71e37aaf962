"""All that the table itself proves: features' formulas, preprocessing fitted on all rows, and interpolated rows."""

from dataclasses import dataclass

from audit.checks.leakage.formulas.rows import Explanation, RowReader
from audit.checks.leakage.formulas.search import find_formulas
from audit.checks.leakage.preprocessing.search import find_preprocessing
from audit.checks.leakage.result import Formula, Preprocessing
from audit.checks.leakage.synthetic import Interpolated, can_find_interpolated, find_interpolated
from audit.checks.leakage.timing import FlagCounts, TimingTest
from audit.core.finding import OffendingRows
from audit.dataset.binning.plan import Plan
from audit.dataset.data import EvaluationData, Records
from audit.dataset.features import Feature
from audit.engine.local import Partitioned


@dataclass(frozen=True, eq=False)
class TableProofs:
    explanations: dict[str, Explanation]  # by feature
    preprocessing: list[Preprocessing]
    interpolated: Interpolated | None
    searched: list[str]  # the rules for which the table had something to search

    def formula_of(self, feature: str) -> Formula | None:
        return self.explanations[feature].formula if feature in self.explanations else None

    @property
    def leads(self) -> list[str]:
        """The features that read rows of their series after their own."""
        formulas = {name: each.formula for name, each in self.explanations.items()}
        windows = {name: each.window for name, each in formulas.items() if each.rule == "leakage.look-ahead"}
        return [name for name, window in windows.items() if window and window.end is not None and window.end > 1]

    @property
    def offending_rows(self) -> OffendingRows:
        return {(each.formula.rule, name): each.offending for name, each in self.explanations.items()}


def find_proofs(
    rows: Partitioned[EvaluationData],
    sample: EvaluationData,
    events: list[Partitioned[Records]],
    plan: Plan,
    list_rows: bool,
) -> TableProofs:
    """Run every search. With an entity, the partitions must hold whole entities."""
    dataset = plan.dataset
    formulas = find_formulas(rows, sample, events, RowReader(dataset, list_rows))
    searched, preprocessing, interpolated = list(formulas.searched), [], None
    if plan.has_sides and any(feature.kind == "number" for feature in dataset.features):
        preprocessing = find_preprocessing(rows, sample, dataset, explained=formulas.by_feature)
        searched.append("leakage.preprocessing")
    if can_find_interpolated(sample, dataset):
        interpolated = find_interpolated(rows, sample, dataset)
        searched.append("leakage.synthetic-rows")
    return TableProofs(formulas.by_feature, preprocessing, interpolated, searched)


def settle_timing(features: list[Feature], tests: dict[TimingTest, FlagCounts], proofs: TableProofs) -> dict[str, str]:
    """Name the features that are declared or shown to be late, and those shown to be in time. The rest are open."""
    settled: dict[str, str] = {}
    for feature in features:
        counts = [found for test, found in tests.items() if test.feature == feature.name]
        by_formula = formula.timing if (formula := proofs.formula_of(feature.name)) else None
        if feature.known == "after" or by_formula == "late" or any(found.late for found in counts):
            settled[feature.name] = "late"
        elif by_formula == "verified" or any(found.all_in_time for found in counts):
            settled[feature.name] = "verified"
    return settled
