"""How the outcome itself differs between splits, segments, periods and folds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from audit.checks.aggregation import Evidence
from audit.core.estimate import Estimate
from audit.dataset.splits import TEST
from audit.limits import NAMED_ROWS
from audit.result.slices import Shift, Slice, Slicing
from audit.scoring.scores import Design, as_proportion
from audit.stats import ALPHA
from audit.stats.arrays import Array, Sums, ratio
from audit.stats.intervals import Reading, g_test, resample


def withheld(name: str, rows: int, metrics: Iterable[str] = ()) -> Slice:
    """A slice of a handful of rows. Its figures would say nothing of the model, and could show one row's outcome."""
    blank = Estimate(why=f"there are fewer than {NAMED_ROWS} rows")
    return Slice(name=name, rows=rows, outcome=blank, metrics=dict.fromkeys(metrics, blank))


@dataclass(frozen=True)
class OutcomeSlicer:
    evidence: Evidence
    design: Design

    def _outcome(self, sums: Sums) -> Estimate:
        """From one slice's sums by bucket and outcome."""
        occupied = sums["rows"].sum(1) > 0
        if not occupied.any():
            return Estimate(why="there are no rows")
        whole = sums["weight"].sum(1)
        part = sums["value"].sum(1) if "value" in sums else sums["weight"][:, self.evidence.plan.focus]
        draws = ratio(*resample(np.stack([part, whole], 1)[occupied]).T)
        reading = Reading(float(part.sum() / whole.sum()), draws, int(occupied.sum()))
        if "value" not in sums:
            wholes = None if self.design.independent else whole
            reading = as_proportion(replace(reading, bounds=(0, 1)), sums["rows"].sum(), wholes, self.design)
        return self.design.estimate(reading)

    def _effective(self, sums: Sums) -> Array:
        """Rows by slice and outcome, scaled to the number of independent cases that they are worth."""
        weight = sums["weight"]
        shares = np.nan_to_num(ratio(weight.sum(1), weight.sum((1, 2))[:, None]))
        cases = sums["rows"].sum((1, 2))
        if not self.design.independent:
            residuals = weight - weight.sum(2, keepdims=True) * shares[:, None]
            variance = ratio((residuals**2).sum((1, 2)), weight.sum((1, 2)) ** 2)
            estimated = ratio((shares * (1 - shares)).sum(1), variance)
            cases = np.fmin(cases, np.where(estimated > 0, estimated, cases / self.evidence.design_effect))
        return np.asarray(shares * cases[:, None])

    def _shift(self, names: list[str], sums: Sums) -> Shift | None:
        counts, weight = self._effective(sums), sums["weight"].sum(1)
        present = np.flatnonzero(counts.sum(1))
        outcomes = [1] if self.evidence.task.name == "binary" else np.flatnonzero(counts.sum(0))
        tests = len(outcomes) * (len(present) if len(present) > 2 else 1)
        found = []
        for at in present[::-1] if len(present) > 1 else ():
            both = np.stack([counts[at], counts.sum(0) - counts[at]]).clip(min=0)
            # The test counts independent cases, but a printed share is one of weight.
            sides = np.stack([weight[at], np.delete(weight, at, 0).sum(0)])
            for outcome in outcomes:
                table = np.stack([both[:, outcome], (both.sum(1) - both[:, outcome]).clip(min=0)], 1)
                odds = (table[:, 0] + 0.5) / (table[:, 1] + 0.5)
                share, rest = sides[:, outcome] / sides.sum(1)
                found.append(
                    Shift(
                        slice=names[at], outcome=self.evidence.plan.outcomes.names[outcome], share=share, rest=rest,
                        odds_ratio=round(odds.max() / odds.min(), 9), p=min(g_test(table) * tests, 1.0),
                    )
                )  # fmt: skip
        return max(
            found, key=lambda each: (each.p < ALPHA, each.odds_ratio if each.p < ALPHA else -each.p), default=None
        )

    def of_evaluated_rows(self) -> Estimate:
        return self._outcome({kind: sums[TEST] for kind, sums in self.evidence.survey["outcomes"]["splits"].items()})

    def _slice(self, name: str, sums: Sums) -> Slice:
        rows = int(sums["rows"].sum())
        if rows < NAMED_ROWS:
            return withheld(name, rows)
        classes = sums["rows"].sum(0).astype(int).tolist() if self.evidence.task.classes else []
        return Slice(name=name, rows=rows, classes=classes, outcome=self._outcome(sums))

    def slicing(self, title: str, names: list[str], key: str) -> Slicing:
        sums = self.evidence.survey["outcomes"][key]
        rows = sums["rows"].sum((1, 2))
        slices = [
            self._slice(names[at], {kind: values[at] for kind, values in sums.items()}) for at in np.flatnonzero(rows)
        ]
        shown = {kind: values * (rows >= NAMED_ROWS)[:, None, None] for kind, values in sums.items()}
        return Slicing(name=title, slices=slices, shift=self._shift(names, shown))
