"""From raw cells to typed columns, named by role.

row, key, unit      the row's number; a hash of its id, else its number; a hash of its entity, else its key
label, split        as written; `account.py` turns them into `y` and `part`
output:M:K          model M's score or value (K is 0), or its score for its K-th class
predicted:M         model M's hard decision, as written
time, time:last     likewise outcome_at, settles and known:COLUMN
weight, fold, id:COLUMN, cost:KEY, segment:COLUMN, feature:COLUMN
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from audit.dataset.features import Feature
from audit.dataset.keys import key_hashes
from audit.dataset.roles import cost_columns, outcome_times
from audit.errors import InputError
from audit.io.pieces import Raw
from audit.io.schema import Blank, Kind, Schema
from audit.io.sources import SPLIT
from audit.io.text import as_text, categories
from audit.spec.dataset import FeatureHistory
from audit.spec.models import Spec
from audit.stats.arrays import Array, splitmix64
from audit.utils.threads import thread_map

Columns = dict[str, Any]
STRAY = np.inf  # stands for text in a numeric feature
_LARGEST = 1e150  # its square is still a number


def frame(columns: Columns) -> pd.DataFrame:
    return pd.DataFrame(columns, copy=False)


@dataclass(frozen=True)
class ColumnParser:
    """Reads the columns of one source."""

    spec: Spec  # without its sources, which must not travel to a cluster's workers
    schema: Schema
    regression: bool
    zeros_matter: bool  # whether 007 and 7 are different ids

    def _numbers(self, raw: Raw, name: str) -> Array:
        numbers, stray = self.schema.numbers(raw[name], name)
        if stray is not None:
            first = int(np.argmax(stray))
            raise InputError(
                f"Column '{name}' must hold numbers, but row {raw.start + first + 1:,} holds "
                f"'{str(raw[name][first])[:40]}' ({stray.sum():,} such in all). Correct or empty those cells; if it is "
                "a matter of decimal commas, set dataset.read.decimal."
            )
        huge = np.abs(numbers) > _LARGEST
        return np.where(huge, np.copysign(np.inf, numbers), numbers) if huge.any() else numbers

    def _times(self, raw: Raw, name: str, role: str, blank: Blank = "none") -> Columns:
        first, last = self.schema.times(raw[name], name, blank=blank)
        return {role: first, f"{role}:last": last}

    def _feature(self, raw: Raw, name: str, kind: Kind) -> Any:
        if kind == "category":
            return categories(raw[name])
        if pa.types.is_integer(raw[name].type) and not raw[name].null_count:
            whole = raw[name].to_numpy()
            if whole.min(initial=0) >= -(2**24) and whole.max(initial=0) <= 2**24:
                return whole.astype(np.float32)  # exact, in half the memory
        if kind == "date":
            return self.schema.times(raw[name], name, strict=False)[0]
        numbers, stray = self.schema.numbers(raw[name], name)
        if np.isinf(numbers).any():
            numbers = np.clip(numbers, -_LARGEST, _LARGEST)
        return numbers if stray is None else np.where(stray, STRAY, numbers)

    def _entities(self, raw: Raw) -> tuple[Array, Array]:
        columns = [(name, self.schema.entities(raw[name], name)) for name in self.spec.dataset.entity]
        return key_hashes(columns, zeros_matter=self.zeros_matter)

    def _identity(self, raw: Raw, offset: int = 0) -> Columns:
        rows = np.arange(len(raw.table)) + (raw.start + offset)
        ids = self.spec.dataset.id
        if not ids:
            return {"row": rows, "key": splitmix64(rows)}
        keys, missing = key_hashes([(name, raw[name]) for name in ids], zeros_matter=self.zeros_matter)
        if missing.any():
            raise InputError(
                f"Row {rows[missing][0] + 1:,} has no id in '{', '.join(ids)}'. Fill it in or remove the row."
            )
        return {"row": rows, "key": keys, **{f"id:{name}": as_text(raw[name]).to_pandas() for name in ids}}

    def _split(self, raw: Raw) -> Columns:
        name = self.spec.dataset.split if isinstance(self.spec.dataset.split, str) else SPLIT
        return {"split": categories(raw[name])} if name in raw.table.column_names else {}

    def _outcome(self, raw: Raw, *, label: bool, times: Iterable[str]) -> Columns:
        target, columns = self.spec.dataset.target, {}
        if label:
            columns["label"] = self._numbers(raw, target) if self.regression else categories(raw[target])
        for role in times:
            columns |= self._times(
                raw, outcome_times(self.spec)[role][1], role, "all" if role == "outcome_at" else "past"
            )
        return columns

    def _outputs(self, raw: Raw, models: Iterable[int]) -> Columns:
        columns: Columns = {}
        for index in models:
            model = self.spec.models[index]
            columns |= {f"output:{index}:{at}": self._numbers(raw, name) for at, name in enumerate(model.outputs)}
            if model.predicted:
                columns[f"predicted:{index}"] = categories(raw[model.predicted])
        return columns

    def dataset(self, raw: Raw, features: Sequence[Feature], models: list[int], times: list[str]) -> pd.DataFrame:
        dataset = self.spec.dataset
        columns = self._identity(raw) | self._split(raw) | self._outputs(raw, models)
        columns |= self._outcome(raw, label=not dataset.labels, times=times)
        columns["unit"] = columns["key"]
        if dataset.entity:
            entities, missing = self._entities(raw)
            columns["unit"] = np.where(missing, splitmix64(~columns["row"]), entities)
        if dataset.time:
            columns |= self._times(raw, dataset.time, "time", "all")
        if dataset.weight:
            columns["weight"] = self._numbers(raw, dataset.weight)
        if dataset.fold:
            columns["fold"] = self.schema.groups(raw[dataset.fold], dataset.fold)
        for name in set(self.spec.timing.known_at.values()):
            columns |= self._times(raw, name, f"known:{name}", "past")
        columns |= {f"cost:{key}": self._numbers(raw, name) for key, name in cost_columns(self.spec).items()}
        typed = thread_map(lambda each: self._feature(raw, each.name, each.kind), features, len(raw.table))
        columns |= {f"feature:{each.name}": values for each, values in zip(features, typed, strict=True)}
        for name in dataset.segments:
            values = columns.get(f"feature:{name}")
            columns[f"segment:{name}"] = (
                values if isinstance(values, pd.Categorical) else self.schema.groups(raw[name], name)
            )
        return frame(dict(sorted(columns.items())))

    def labels(self, raw: Raw, times: list[str]) -> pd.DataFrame:
        return frame(self._identity(raw) | self._split(raw) | self._outcome(raw, label=True, times=times))

    def predictions(self, raw: Raw, models: list[int], offset: int) -> pd.DataFrame:
        return frame(self._identity(raw, offset) | self._split(raw) | self._outputs(raw, models))

    def history(self, raw: Raw, history: FeatureHistory, kinds: dict[str, Kind]) -> pd.DataFrame:
        columns = {"row": raw.start + np.arange(len(raw.table)), "unit": self._entities(raw)[0]}
        columns |= self._times(raw, history.time, "valid")
        if history.recorded:
            columns |= self._times(raw, history.recorded, "recorded")
        return frame(columns | {f"feature:{name}": self._feature(raw, name, kinds[name]) for name in history.features})
