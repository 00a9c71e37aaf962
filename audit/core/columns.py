"""The base of every typed table: a dataclass whose fields are columns of one length."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Self, TypeAlias, TypeVar, cast

from audit.stats.arrays import Array

if TYPE_CHECKING:
    from pandas.api.extensions import ExtensionArray

Column: TypeAlias = "Array | ExtensionArray"  # numbers are numpy's, and text is pandas's
Field = TypeVar("Field")


@dataclass(frozen=True, eq=False)
class Columns:
    """A field holds a column, None, other `Columns`, or a list or dict of those."""

    def __len__(self) -> int:
        return len(next(self.columns()))

    def columns(self) -> Iterator[Column]:
        """Yield every column, however deeply nested, in the order in which `map_columns` visits them."""
        for field in fields(self):
            yield from _columns_in(getattr(self, field.name))

    def map_columns(self, function: Callable[[Column], Column]) -> Self:
        """Return the same table with `function` applied to every column."""
        return replace(self, **{field.name: _mapped(getattr(self, field.name), function) for field in fields(self)})

    def take(self, rows: Array | slice) -> Self:
        """Return the rows that positions, a mask or a slice select."""
        return self.map_columns(lambda column: column[rows])


def _columns_in(value: object) -> Iterator[Column]:
    if isinstance(value, Columns):
        yield from value.columns()
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _columns_in(inner)
    elif value is not None:
        yield cast("Column", value)


def _mapped(value: Field, function: Callable[[Column], Column]) -> Field:
    if value is None:
        return value
    if isinstance(value, Columns):
        return value.map_columns(function)
    if isinstance(value, dict):
        return cast(Field, {key: _mapped(inner, function) for key, inner in value.items()})
    if isinstance(value, list):
        return cast(Field, [_mapped(inner, function) for inner in value])
    return cast(Field, function(cast("Column", value)))


@dataclass(frozen=True, eq=False)
class RowIds(Columns):
    """What lets a user find a row again."""

    row: Array  # its number in the source, from 0
    ids: dict[str, Column]  # as text, by column of `dataset.id`
