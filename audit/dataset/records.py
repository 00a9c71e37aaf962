"""Which columns are read from a table of dated records."""

from audit.dataset.features import Feature
from audit.errors import InputError
from audit.io.headers import is_saved_index
from audit.io.schema import ColumnKind, Schema
from audit.spec.dataset import Events, FeatureHistory
from audit.spec.models import Spec

_MOST_SEARCHED: dict[ColumnKind, int] = {"number": 8, "category": 4}


def record_columns(
    spec: Spec, table: FeatureHistory | Events, schema: Schema, features: list[Feature]
) -> dict[str, ColumnKind]:
    """Name the columns, each with its kind.

    A history's features have the kind that they have in the dataset. Events give the columns that the spec names, and
    their first few others, which are searched for undeclared aggregates.
    """
    kinds = {feature.name: feature.kind for feature in features}
    if isinstance(table, FeatureHistory):
        return {name: kinds[name] for name in table.features}
    for name in table.features:
        if kinds[name] == "date":
            raise InputError(
                f"timing.events: '{name}' holds dates, and an aggregate is a number. Remove its definition."
            )
    roles = {*spec.dataset.entity, table.time, table.recorded}
    others = [name for name in schema.columns if name not in roles and not is_saved_index(name)]
    chosen = list(table.columns)
    for kind, most in _MOST_SEARCHED.items():
        chosen += [name for name in others if schema.columns[name].kind == kind][:most]
    return {name: schema.columns[name].kind for name in chosen}
