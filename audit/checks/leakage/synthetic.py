"""Evaluated rows that were interpolated between two others of their class, as SMOTE and ADASYN make them."""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from audit.checks.leakage.formulas.reproduction import rounding_unit
from audit.dataset.data import EvaluationData
from audit.dataset.loading import DatasetInfo
from audit.dataset.splits import NONE, TEST
from audit.engine.local import Partitioned
from audit.limits import NAMED_ROWS
from audit.stats.arrays import Array, splitmix64
from audit.stats.tally import add
from audit.utils.threads import thread_map

_LEAST_DIMENSIONS = 4
_LEAST_FRACTIONAL = 3  # of those; whole numbers say less, since an interpolated one was cut to a whole number again
_MOST_DIMENSIONS = 32
_NEIGHBOURS = 48
_FIRST_PROBES = 32
_MOST_PAIRS = 2e9  # of an evaluated row and a row of its class
_MOST_CLASSES = 20
_LARGEST_SHARE = 0.6  # of a class that may have been oversampled
_LEAST_LENGTH = 50  # of a segment in one dimension, in units of that dimension's rounding error
_ON_LINE = 4  # in the same units
_BLOCK_ROWS = 30_000


@dataclass(frozen=True, eq=False)
class Interpolated:
    """What the search found."""

    rows: Array  # the numbers of the evaluated rows
    tested: int
    untested: int
    classes: list[int]


@dataclass(frozen=True, eq=False)
class _Space:
    """The numeric features in which distances are taken."""

    names: list[str | None]  # None is a numeric target, which is interpolated too
    centre: Array
    error: Array  # of one value, by rounding
    is_whole: Array

    def points(self, data: EvaluationData, rows: Array) -> Array:
        """Lay out some rows' coordinates, with a row for each."""
        columns = np.empty((len(self.names), len(rows)))
        for column, name, centre in zip(columns, self.names, self.centre, strict=True):
            np.subtract(_values(data, name)[rows], centre, out=column)
        return columns.T


@dataclass(frozen=True, eq=False)
class _Neighbours:
    """The nearest rows to each probe, as offsets from it. Adding two keeps the nearest of both."""

    offsets: Array  # by probe, neighbour and dimension

    def __add__(self, other: "_Neighbours") -> "_Neighbours":
        offsets = np.concatenate([self.offsets, other.offsets], 1)
        nearest = np.argsort(np.square(offsets).sum(2), 1, kind="stable")[:, :_NEIGHBOURS]
        return _Neighbours(np.take_along_axis(offsets, nearest[..., None], 1))


def can_find_interpolated(sample: EvaluationData, dataset: DatasetInfo) -> bool:
    """Tell whether the table has enough numeric features for a line to show."""
    return _space(sample, dataset) is not None


@np.errstate(all="ignore")
def find_interpolated(
    rows: Partitioned[EvaluationData], sample: EvaluationData, dataset: DatasetInfo
) -> Interpolated | None:
    """Probe each class with a few evaluated rows and, where some are interpolated, test the rest."""
    space = _space(sample, dataset)
    if space is None:
        return None
    by_class = dataset.summary.rows.sum(0)
    order = np.argsort(splitmix64(sample.row))
    evaluated = order[(sample.split[order] == TEST) & np.isfinite(space.points(sample, order)).all(1)]

    def test(code: int, most: int) -> tuple[Array, Array, Array]:
        """Return some evaluated rows of a class, each with its distance from a segment and that one's direction."""
        chosen = evaluated[_is_of_class(sample, code)[evaluated]][:most]
        probes = space.points(sample, chosen)
        neighbours = rows.sum(partial(_nearest, space=space, probes=probes, code=code))
        return sample.row[chosen], *_nearest_segments(neighbours.offsets, space)

    largest = [int(code) for code in np.argsort(-by_class, kind="stable")[:_MOST_CLASSES] if by_class[code]]
    may_be_grown = [
        code for code in largest if by_class[code] <= _LARGEST_SHARE * by_class.sum() or not dataset.classes
    ]
    is_grown = {code: _has_interpolated(test(code, _FIRST_PROBES)[1]) for code in may_be_grown}
    if not any(is_grown.values()):
        return None
    # Where every class has such rows, the features themselves run in straight lines.
    is_grown |= {code: _has_interpolated(test(code, _FIRST_PROBES)[1]) for code in largest if code not in is_grown}
    if len(is_grown) > 1 and all(is_grown.values()):
        return None
    classes = sorted(code for code in may_be_grown if is_grown[code])
    tested = [test(code, int(_MOST_PAIRS / len(classes) / by_class[code]) + _FIRST_PROBES) for code in classes]
    numbers, distances, directions = (np.concatenate(parts) for parts in zip(*tested, strict=True))
    is_between = distances <= _ON_LINE
    if (
        is_between.sum() < NAMED_ROWS
        or not _has_interpolated(distances)
        or not _span_the_space(directions[is_between], space)
    ):
        return None
    untested = int(dataset.summary.rows[TEST, classes].sum()) - len(numbers)
    return Interpolated(numbers[is_between], len(numbers), untested, classes)


def _has_interpolated(distances: Array) -> bool:
    """Rows that fall on a line by chance are outnumbered by those that narrowly miss one."""
    on_line = np.count_nonzero(distances <= _ON_LINE)
    return bool(on_line > 2 * (np.count_nonzero(distances <= 5 * _ON_LINE) - on_line))


def _space(sample: EvaluationData, dataset: DatasetInfo) -> _Space | None:
    """Take the widest features, which decide which rows are neighbours, and enough that are not whole numbers."""
    spreads: dict[str | None, float] = {}
    units: dict[str | None, float] = {}
    sizes: dict[str | None, float] = {}
    whole: set[str | None] = set()
    for name in (feature.name for feature in dataset.features if feature.kind == "number"):
        values = np.asarray(sample.features[name], float)[:: len(sample) // 2_000 + 1]
        if np.isfinite(values).all() and np.ptp(values) > 0 and not _is_identifier(values):
            spreads[name], sizes[name] = values.std(), np.abs(values).max()
            if step := _step_of_whole_numbers(values):
                whole.add(name)
            units[name] = step or rounding_unit(values)
    widest = sorted(spreads, key=lambda name: -spreads[name])
    fractional = [name for name in widest if name not in whole]
    if len(widest) < _LEAST_DIMENSIONS or len(fractional) < _LEAST_FRACTIONAL:
        return None
    names = list(dict.fromkeys([*fractional[: 2 * _LEAST_DIMENSIONS], *widest]))[:_MOST_DIMENSIONS]
    if not dataset.classes:
        names.append(None)
        units[None], sizes[None] = rounding_unit(sample.y), np.abs(sample.y).max()
        if units[None] == 1:
            return None  # interpolated targets would not all be whole
    unit, size = (np.array([by_name[name] for name in names]) for by_name in (units, sizes))
    centre = np.array([float(_values(sample, name)[0]) for name in names])
    return _Space(names, centre, error=unit / 2 + 1.2e-7 * size, is_whole=np.array([name in whole for name in names]))


def _step_of_whole_numbers(values: Array) -> float | None:
    """Return 1 for whole numbers, and their step if they have been scaled since."""
    unit = rounding_unit(values)
    if unit == 1:
        return 1.0
    gaps = np.diff(np.unique(values))
    steps = gaps / gaps.min()
    is_scaled = gaps.min() > 10 * unit and np.median(steps) < 10 and (np.abs(steps - np.round(steps)) < 0.01).all()
    return float(gaps.min()) if is_scaled else None


def _is_identifier(values: Array) -> bool:
    """Rows are often numbered after they were oversampled, and so wide a column would decide which are neighbours."""
    return bool((values % 1 == 0).all() and len(np.unique(values)) == len(values))


def _values(data: EvaluationData, name: str | None) -> Array:
    return data.y if name is None else np.asarray(data.features[name])


def _is_of_class(data: EvaluationData, code: int) -> Array:
    """A quantity's rows are all of one class."""
    is_usable = data.split != NONE
    return np.asarray(is_usable if data.y.dtype.kind == "f" else is_usable & (data.y == code))


def _nearest(data: EvaluationData, space: _Space, probes: Array, code: int) -> _Neighbours:
    """Find each probe's neighbours among a partition's rows of a class, a block of rows at a time."""
    rows = np.flatnonzero(_is_of_class(data, code))
    blocks = np.array_split(rows, len(rows) // _BLOCK_ROWS + 1)
    return reduce(add, thread_map(lambda block: _nearest_of(space.points(data, block), probes), blocks, len(rows)))


@np.errstate(all="ignore")
def _nearest_of(points: Array, probes: Array) -> _Neighbours:
    squares = np.einsum("ij,ij->i", points, points)
    if not np.isfinite(squares).all():
        points, squares = points[np.isfinite(squares)], squares[np.isfinite(squares)]
    most = min(_NEIGHBOURS, len(points))
    offsets = np.empty((len(probes), most, points.shape[1]))
    for start in range(0, len(probes) if most else 0, _FIRST_PROBES):
        some = probes[start : start + _FIRST_PROBES]
        distances = (-2 * some) @ points.T
        distances += squares
        offsets[start : start + len(some)] = points[np.argpartition(distances, most - 1)[:, :most]] - some[:, None]
    return _Neighbours(offsets)


def _nearest_segments(offsets: Array, space: _Space) -> tuple[Array, Array]:
    """Find the two neighbours that each probe lies most nearly between.

    Return its distance from their segment, in units of rounding error, and the segment's direction.
    """
    probes, neighbours, dimensions = offsets.shape
    distances, directions = np.full(probes, np.inf), np.zeros((probes, dimensions))
    fractional = ~space.is_whole
    for chunk in np.array_split(np.arange(probes if neighbours > 1 else 0), probes // 1_000 + 1):
        scaled = offsets[chunk][..., fractional] / space.error[fractional]
        lengths = np.linalg.norm(scaled, axis=2, keepdims=True)
        units = np.where(lengths > _LEAST_LENGTH, scaled / lengths, 0)
        cosines = (units @ units.swapaxes(1, 2)).reshape(len(chunk), neighbours**2)
        first, second = np.divmod(cosines.argmin(1), neighbours) if len(chunk) else (chunk, chunk)
        one, other, rows = offsets[chunk, first], offsets[chunk, second], np.arange(len(chunk))
        share = lengths[rows, first] / (lengths[rows, first] + lengths[rows, second])
        errors = np.abs(one + share * (other - one)) / space.error
        is_on_line = errors <= np.where(fractional, _ON_LINE, 2)
        is_long = np.abs(other - one) >= np.where(fractional, _LEAST_LENGTH, 2) * space.error
        # Steps along a grid, such as consecutive dates, divide a segment in a simple ratio.
        multiples = share * np.arange(2, 13)
        is_simple = (np.abs(multiples - np.round(multiples)) < 1e-3).any(1)
        # On a grid of values, a row shares coordinates with its neighbours. The row itself is one of those.
        is_new = ((offsets[chunk] != 0) | (lengths == 0)).all(1)
        is_telling = ((is_long & (is_on_line | fractional)).sum(1) >= _LEAST_DIMENSIONS) & ~is_simple
        is_telling &= (is_long & is_new)[:, fractional].sum(1) >= _LEAST_FRACTIONAL
        distances[chunk] = np.where(is_telling, errors[:, fractional].max(1), np.inf)
        directions[chunk] = other - one
    return distances, directions


def _span_the_space(directions: Array, space: _Space) -> bool:
    """Features that move in step, such as an age and a tenure, give lines that all run the same few ways."""
    directions = directions[:, ~space.is_whole]
    directions = np.nan_to_num(directions / np.abs(directions).mean(0))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return bool(np.linalg.matrix_rank(directions, rtol=0.02) >= _LEAST_FRACTIONAL)
