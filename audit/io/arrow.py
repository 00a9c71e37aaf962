"""Type names for Arrow's arrays, and typed forms of the calls that pyarrow-stubs leaves vague."""

from typing import TYPE_CHECKING, TypeAlias, TypeVar, cast

import pyarrow as pa
import pyarrow.compute as pc

from audit.stats.arrays import Array

if TYPE_CHECKING:
    from pyarrow.lib import StringType

    ArrowColumn: TypeAlias = pa.ChunkedArray[pa.Scalar[pa.DataType]]
    ArrowArray: TypeAlias = pa.Array[pa.Scalar[pa.DataType]]
    TextColumn: TypeAlias = pa.ChunkedArray[pa.Scalar[StringType]]
    TextArray: TypeAlias = pa.Array[pa.Scalar[StringType]]
    Mask: TypeAlias = pa.Array[pa.BooleanScalar] | pa.ChunkedArray[pa.BooleanScalar]
else:  # only the stubs are generic: subscripting these classes raises a TypeError
    ArrowColumn = TextColumn = pa.ChunkedArray
    ArrowArray = TextArray = pa.Array
    Mask = pa.Array | pa.ChunkedArray

Text = TypeVar("Text", TextColumn, TextArray)
Values = TypeVar("Values", bound=ArrowColumn | ArrowArray)


def to_mask(condition: Array) -> pa.BooleanArray:
    """Convert numpy booleans to Arrow's."""
    return pa.array(condition, pa.bool_())


def null_unless(keep: Mask, values: Values) -> Values:
    """Replace the values with nulls wherever `keep` is false."""
    return cast(Values, pc.if_else(keep, values, None))  # the stubs lose the type beside a null


def null_where(drop: Mask, values: Values) -> Values:
    """Replace the values with nulls wherever `drop` is true."""
    return cast(Values, pc.if_else(drop, None, values))  # the stubs lose the type beside a null


def to_strings(text: TextColumn | TextArray) -> list[str]:
    """List the cells of a text array that are not null."""
    return [cell for cell in text.to_pylist() if cell is not None]
