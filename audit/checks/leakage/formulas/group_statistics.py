"""Features that are a statistic of a whole group of rows: lifetime and same-period aggregates, and target encodings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from audit.checks.leakage.formulas import encoders
from audit.checks.leakage.formulas.encoders import Encoder
from audit.checks.leakage.formulas.group_tables import GroupRows, GroupTable, Source, Subset
from audit.checks.leakage.formulas.groupings import Grouping
from audit.checks.leakage.formulas.reproduction import Agreement, Line, LineFitter, Precision
from audit.checks.leakage.formulas.rows import Explanation, FormulaRows, Outcome, RowReader
from audit.checks.leakage.result import Formula, TimeWindow
from audit.core.columns import RowIds
from audit.dataset.data import EvaluationData
from audit.dataset.splits import TEST
from audit.engine.local import Partitioned
from audit.limits import NAMED_ROWS
from audit.stats.arrays import Array
from audit.utils.wording import quoted

_SHARE = 0.9  # of the groups, and then of the evaluated rows, that a formula must reproduce
_NEARLY_ALL = 0.99
_LEAST_BITS = 20  # of evidence: a match that chance gives once in a million times
_MOST_BITS_PER_GROUP = 10
_LEAST_RESEMBLANCE = 0.9
_FEW_GROUPS = 10
_LARGE_GROUP = 500  # rows, which two categories hardly share by chance
_LEAST_ROWS, _MOST_ROWS = 10_000, 100_000  # that are searched, as far as the numbers of groups allow
_LEAST_GROUPS, _MOST_GROUPS = 20, 300


@dataclass(frozen=True, eq=False)
class _Claim:
    source: Source
    encoder: Encoder
    line: Line
    is_honest: bool = False  # it is a statistic of the rows that are not evaluated


@dataclass(frozen=True, eq=False)
class _Counts:
    """Of the evaluated rows."""

    judged: int
    reproduced: int
    marked: int  # reproduced, and late; or for an honest claim, in time
    filled: int
    offending: list[RowIds]


@dataclass(frozen=True)
class GroupSearch:
    """Searches one grouping for the formulas of the features that are constant in it."""

    reader: RowReader
    grouping: Grouping
    outcomes: list[Outcome]

    def explain(
        self, rows: Partitioned[EvaluationData], sample: EvaluationData, features: list[str], numeric: list[str]
    ) -> dict[str, Explanation]:
        """Fit formulas on some of the groups, and confirm them on every row."""
        inputs = [name for name in numeric if name not in features] if self._reads_inputs else []
        sources: list[Source] = [*self.outcomes, *inputs]
        some = rows.map(partial(self._read, features=[*features, *inputs], up_to=self._last_key(sample)))
        search = _Search(self, GroupTable(some, self.grouping, sources, features), rows, sample)
        claims = {name: claim for name in features if (claim := search.claim(name))}
        if not claims:
            return {}
        read = [*claims, *(claim.source for claim in claims.values() if isinstance(claim.source, str))]
        everything = rows.map(partial(self._read, features=read)).shuffle("key")
        counted = everything.sum(partial(self._count, claims=claims, overall=search.overall))
        found = {name: self._explanation(name, claims[name], counts) for name, counts in counted.items()}
        return {name: explanation for name, explanation in found.items() if explanation}

    @property
    def _looks_ahead(self) -> bool:
        return self.grouping.spans_time and bool(self.reader.dataset.spec.dataset.time)

    @property
    def is_lifetime(self) -> bool:
        """Whether each group is all the dated rows of an entity."""
        return self._looks_ahead and self.grouping == Grouping(by_entity=True)

    @property
    def _reads_inputs(self) -> bool:
        """A statistic of another feature is a leak only if it takes in later rows."""
        return self._looks_ahead and self.grouping.period != "time" and not self.grouping.leaves_own_out

    def is_one_category(self, feature: str, statistics: dict[str, Array]) -> Array:
        """Mark the groups that an encoder must reproduce. Libraries treat a single row apart.

        Rows that share a feature's value may be several equal categories, whose counts then have a common factor.
        """
        count, total = statistics["count"], np.nan_to_num(statistics["sum"])
        if self.grouping != Grouping(column=feature) or not self.reader.dataset.classes:
            return np.asarray(count > 1)
        return np.asarray((count > 1) & ((np.gcd(count.astype(int), total.astype(int)) == 1) | (count > _LARGE_GROUP)))

    def _last_key(self, sample: EvaluationData) -> np.uint64 | None:
        """Choose the hash up to which groups are searched, so that there are enough of them and of their rows."""
        evaluated = self.grouping.keys(sample, self.reader)[sample.split == TEST]
        keys, share = np.unique(evaluated), _LEAST_ROWS / self.reader.dataset.rows.read
        most = _LEAST_GROUPS if self._reads_inputs else _MOST_GROUPS
        groups = int(np.clip(_MOST_ROWS * len(keys) / self.reader.dataset.rows.read, _LEAST_GROUPS, most))
        if share >= 1 or len(keys) <= groups:
            return None
        share_of_rows = np.uint64(share * 2**64)
        # In a sample that misses most groups, so many hashes span far more groups than that.
        return share_of_rows if len(keys) > len(evaluated) / 2 else max(keys[groups], share_of_rows)

    def _read(self, data: EvaluationData, features: list[str], up_to: np.uint64 | None = None) -> FormulaRows:
        rows = self.reader.read(data, self.grouping.keys(data, self.reader), features)
        return rows if up_to is None else rows.take(np.flatnonzero(rows.key <= up_to))

    @np.errstate(all="ignore")
    def _count(
        self, rows: FormulaRows, claims: dict[str, _Claim], overall: dict[Outcome, tuple[float, float]]
    ) -> dict[str, _Counts]:
        groups, counts = GroupRows(rows), {}
        for name, claim in claims.items():
            subset = ~rows.evaluated if claim.is_honest else None
            statistics = groups.statistics(claim.source, subset, slice(None), self.grouping.leaves_own_out)
            if claim.source in overall:
                statistics["overall_var"] = np.full(len(rows), overall[claim.source][1])
            values, feature = claim.encoder.values(statistics), rows.feature(name)
            filled = rows.evaluated & np.isfinite(feature)
            reproduced = filled & claim.line.reproduces(values, feature)
            marked = reproduced
            if claim.is_honest:
                marked = reproduced & groups.follows_all_known()
            elif isinstance(claim.source, str):
                marked = reproduced & groups.has_later_rows()
            judged = filled & np.isfinite(values) & (reproduced | self.is_one_category(name, statistics))
            counts[name] = _Counts(
                judged=int(judged.sum()),
                reproduced=int(reproduced.sum()),
                marked=int(marked.sum()),
                filled=int(filled.sum()),
                offending=[] if claim.is_honest else rows.listed(marked),
            )
        return counts

    def _explanation(self, name: str, claim: _Claim, counts: _Counts) -> Explanation | None:
        source = quoted(claim.source) if isinstance(claim.source, str) else claim.source.words
        statistic, group = claim.encoder.words.format(source), self.grouping.words(name, self.reader)
        words = f"the count of {group}" if claim.encoder.statistic == "count" else f"{statistic} over {group}"
        formula = Formula(
            rule="leakage.look-ahead" if self._looks_ahead else "leakage.target-encoding",
            timing="late",
            words=words,
            rescaled=not claim.line.is_identity,
            rows=counts.marked,
        )
        if claim.is_honest:
            is_verified = counts.marked == counts.judged >= max(0.8 * counts.filled, 1)
            update = {"timing": "verified", "words": f"{statistic} over the entity’s training rows"}
            return Explanation(formula.model_copy(update=update)) if is_verified else None
        if not counts.marked or counts.reproduced < _SHARE * counts.judged:
            return None
        if self._looks_ahead:
            remedy = "Compute it from the rows before each decision only, and retrain."
            formula = formula.model_copy(update={"window": _window(self.grouping), "remedy": remedy})
        return Explanation(formula, counts.offending)


def _window(grouping: Grouping) -> TimeWindow:
    if grouping.period is None:
        return TimeWindow(start=None, end=None, start_words="its first row", end_words="its last row")
    if grouping.period == "time":
        return TimeWindow(start=0, end=1, start_words="the same time", end_words="the same time")
    start, end = (f"{which} of the {grouping.period}" for which in ("start", "end"))
    return TimeWindow(start=-1, end=1, start_words=start, end_words=end)


class _Fitter(LineFitter):
    def __init__(self, name: str, feature: Array) -> None:
        super().__init__(feature)
        self.name = name


class _Search:
    """Fits formulas to a table of groups."""

    def __init__(
        self, of: GroupSearch, table: GroupTable, rows: Partitioned[EvaluationData], sample: EvaluationData
    ) -> None:
        self.of, self.table, self.rows = of, table, rows
        self.sample_rows = of.reader.read(sample.take(slice(2_000)), sample.key[:2_000], ())
        self.overall: dict[Outcome, tuple[float, float]] = {}  # the mean and the variance over all rows

    def claim(self, name: str) -> _Claim | None:
        feature = self.table.features[name]
        fitter = _Fitter(name, feature)
        if not fitter.spread or _numbers_the_groups(feature) or self.table.is_counter(self.of.outcomes[0]):
            return None
        proven: list[tuple[float, _Claim]] = []
        for source, encoder in self._encoders(feature, fitter):
            line = self._line(source, encoder, "all", fitter)
            if line and self._is_proven(claim := _Claim(source, encoder, line), fitter):
                reproduced = line.reproduces(self._values(source, encoder, "all"), feature)
                share = float(reproduced[self._judged(source, fitter)].mean())
                if share > _NEARLY_ALL and line.is_identity:
                    return claim
                proven.append((share + line.is_identity * (1 - _NEARLY_ALL), claim))
        if proven:  # among groups of about one size, a shrunken mean is nearly a rescaled plain one
            return max(proven, key=lambda found: found[0])[1]
        if self.of.is_lifetime:
            for outcome, statistic in ((each, name) for each in self.of.outcomes for name in ("mean", "median")):
                encoder = encoders.plain_encoder(statistic)
                if (line := self._line(outcome, encoder, "unevaluated", fitter)) and fitter.present.sum() >= 5:
                    return _Claim(outcome, encoder, line, is_honest=True)
        return None

    def _encoders(self, feature: Array, fitter: _Fitter) -> Iterator[tuple[Source, Encoder]]:
        """Yield the plain statistics that correlate with the feature, and then fitted ones of the likeliest outcome."""
        for source, statistic in self.table.plain_statistics_like(feature):
            if self._may_leak(source, statistic):
                yield source, encoders.plain_encoder(statistic)
        fits = {each: encoders.resemblance(self.table.statistics(each), feature) for each in self.of.outcomes}
        best = sorted(fits, key=lambda outcome: -fits[outcome])[:2]
        for outcome in (each for each in self.of.outcomes if each in best and fits[each] > _LEAST_RESEMBLANCE):
            judged = self._judged(outcome, fitter)
            groups = {name: values[judged] for name, values in self._statistics(outcome, "all").items()}
            prior, present = self.overall[outcome][0], feature[judged]
            is_binary = np.isin(outcome.of(self.sample_rows.y), (0, 1)).all()
            for family in (*encoders.SHRINKAGES, *(encoders.OF_CLASSES if is_binary else encoders.OF_QUANTITIES)):
                spare = judged.sum() - len(family.starts[0])
                if 1 < spare < _FEW_GROUPS:  # a scale and an offset would use up two more groups
                    yield outcome, encoders.fit_encoder(family, groups, present, prior, may_rescale=False)
                if spare > 3:
                    yield outcome, encoders.fit_encoder(family, groups, present, prior, may_rescale=True)
            for line in fitter.lines(self._precision(outcome))[-1:]:
                yield from ((outcome, each) for each in encoders.any_shrinkage(groups, present, prior, line.tolerance))

    def _may_leak(self, source: Source, statistic: str) -> bool:
        """Leave out the statistics that an honest feature may equal."""
        grouping = self.of.grouping
        if statistic == "count":  # that of a period is the calendar's, and that of a category is preprocessing
            return self.of.is_lifetime and source == self.of.outcomes[0]
        if isinstance(source, str) and grouping.period:  # such as the holidays in a month
            return bool((self.table.statistics(source)["max"] % 1).any())
        return grouping.spans_time or statistic not in ("min", "max")  # a limit causes the extreme that equals it

    def _statistics(self, source: Source, subset: Subset, with_overall: bool = True) -> dict[str, Array]:
        statistics = self.table.statistics(source, subset)
        if isinstance(source, str) or not with_overall:
            return statistics
        if source not in self.overall:
            count, total, squares = self.rows.sum(partial(_moments, reader=self.of.reader, outcome=source))
            self.overall[source] = total / count, squares / count - (total / count) ** 2
        return statistics | {"overall_var": np.full(len(statistics["count"]), self.overall[source][1])}

    def _values(self, source: Source, encoder: Encoder, subset: Subset) -> Array:
        return encoder.values(self._statistics(source, subset, with_overall=encoder.parameters > 0))

    def _precision(self, source: Source) -> Precision:
        if isinstance(source, str):
            return Precision.of(self.table.statistics(source)["max"])
        return Precision.of(source.of(self.sample_rows.y))

    def _line(self, source: Source, encoder: Encoder, subset: Subset, fitter: _Fitter) -> Line | None:
        """Fit a line by which the encoder, on a subset of each group's rows, reproduces nearly all the groups."""
        values, judged = self._values(source, encoder, subset), self._judged(source, fitter)
        rows = np.median(self.table.statistics(source)["count"])
        gain = rows if encoder.statistic == "sum" else 2
        line = fitter.fit(values, self._precision(source).times(gain), judged)
        judged &= np.isfinite(values)
        return line if line and line.reproduces(values, fitter.feature)[judged].mean() >= _SHARE else None

    def _judged(self, source: Source, fitter: _Fitter) -> Array:
        statistics = self.table.statistics(source)
        if len(fitter.present) < _FEW_GROUPS:  # so few categories hardly ever share a value
            return np.asarray(fitter.present & (statistics["count"] > 1))
        return np.asarray(fitter.present & self.of.is_one_category(fitter.name, statistics))

    def _is_proven(self, claim: _Claim, fitter: _Fitter) -> bool:
        """Require a match beyond chance, which neither the training rows nor half of each group would have given."""
        source, encoder, line = claim.source, claim.encoder, claim.line
        # Up to a scale, these follow from when an entity began, as its last age does from its date of birth.
        is_bookkeeping = encoder.statistic in (("count", "min", "max") if isinstance(source, str) else ("count",))
        if is_bookkeeping and not line.is_identity:
            return False
        values, half = self._values(source, encoder, "all"), self._values(source, encoder, "half")
        judged, reproduced = self._judged(source, fitter) & np.isfinite(values), line.reproduces(values, fitter.feature)
        training = self._values(source, encoder, "unevaluated")
        twins = [half, np.where(np.isnan(training), half, training)]
        if encoder.parameters:  # a fit can end up as a function of the counts alone
            counts = self.table.statistics(source)["count"]
            other_outcomes = self._statistics(source, "half")
            twins.append(encoder.values(other_outcomes | {"count": counts, "sum": counts * other_outcomes["mean"]}))
        for twin in twins:
            telling = judged & line.tells_apart(values, twin)
            if not Agreement.of(judged, reproduced, telling).holds(_SHARE, least=2):
                return False
            share = telling.sum() / judged.sum()
            if _evidence(claim, values[telling & reproduced], twin[telling & reproduced], share) < _LEAST_BITS:
                return False
            # A flag that allows an event equals "ever had one" wherever it came in time, and misses where it did not.
            if encoder.statistic in ("min", "max") and (judged & ~reproduced).sum() > (1 - _SHARE) * telling.sum():
                return False
        rescaled = fitter.fit(half, self._precision(source), judged)
        return rescaled is None or rescaled.is_identity or not rescaled.reproduces(half, fitter.feature)[judged].all()


def _numbers_the_groups(feature: Array) -> bool:
    """A year rises by one with each period, and so does the mean of an outcome with a steady trend, once rounded."""
    return bool((np.diff(np.sort(feature)) == 1).all())


def _evidence(claim: _Claim, values: Array, twin: Array, share: float) -> float:
    """Compute in bits how unlikely chance is to give so close a match, beyond what the fitted parameters explain.

    The values are those of the groups that tell the claim from its twin, which are this `share` of all.
    """
    if len(values) < NAMED_ROWS:  # a few groups with one value may hold copies of the same rows
        values, first = np.unique(values, return_index=True)
        twin = twin[first]
    distances = np.abs(values - twin)
    if (values == np.round(values)).all():  # whole numbers match more easily than their precision suggests
        bits = np.log2((1 + distances) / share)
    else:
        bits = np.log2(abs(claim.line.scale) * distances / claim.line.margin(values))
    fitted = claim.encoder.parameters + (0 if claim.line.is_identity else 2)
    return float(np.sort(np.minimum(bits, _MOST_BITS_PER_GROUP))[::-1][fitted:].sum())


@np.errstate(all="ignore")
def _moments(data: EvaluationData, reader: RowReader, outcome: Outcome) -> Array:
    values = outcome.of(reader.outcomes(data))
    values = values[~np.isnan(values)]
    return np.array([len(values), values.sum(), values @ values])
