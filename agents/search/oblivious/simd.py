"""SIMD arithmetic for kernels: one operation works on a row of 128 bytes, held in registers.

The planner carries many beliefs through the same sparse matrix, one in each *slot* of such a row. A loop
over the slots would keep its sums in memory, at a third of the speed. A `table` is a C-contiguous array
whose last axis has `slots(dtype)` entries, and its rows are numbered as if the other axes were flattened.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_BYTES = 128


def slots(dtype: Any) -> int:
    """How many numbers a row holds."""
    return _BYTES // np.dtype(dtype).itemsize


def new_table(dtype: Any, *shape: int) -> Any:
    """Zeros, with the slots as a further axis. No row touches more cache lines than it must."""
    size = _BYTES * math.prod(shape)
    memory = np.zeros(size + _BYTES, np.uint8)
    aligned = memory[-memory.ctypes.data % _BYTES :]
    return aligned[:size].view(dtype).reshape(*shape, slots(dtype))


class Row(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Row({dtype})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        number = manager.lookup(row.dtype).get_value_type()
        super().__init__(manager, row, ir.VectorType(number, 8 * _BYTES // row.dtype.bitwidth))


def _address(context: Any, builder: Any, table_type: Any, table: Any, index: Any) -> Any:
    data = context.make_array(table_type)(context, builder, table).data
    vector = context.get_value_type(Row(table_type.dtype))
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [index])


def _call(builder: Any, name: str, rows: list[Any], result: Any = None) -> Any:
    vector = rows[0].type
    name = f"llvm.{name}.v{vector.count}f{8 * _BYTES // vector.count}"
    signature = ir.FunctionType(result or vector, [vector] * len(rows))
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, rows, fastmath=["nnan", "nsz"])


@intrinsic
def load(_: Any, table: Any, index: Any) -> Any:
    """table[index]"""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, table, *arguments), align=4)

    return Row(table.dtype)(table, types.int64), build


@intrinsic
def store(_: Any, table: Any, index: Any, row: Any) -> Any:
    """table[index] = row"""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, table, *arguments[:2]), align=4)

    return types.none(table, types.int64, Row(table.dtype)), build


@intrinsic
def zeros(_: Any, table: Any) -> Any:
    """A row of zeros that fits the table."""

    def build(context: Any, builder: Any, signature: Any, _: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), None)

    return Row(table.dtype)(table), build


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, row: Any) -> Any:
    """total + factor * row, for one number `factor`"""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        total, factor, row = arguments
        first = builder.insert_element(ir.Constant(row.type, None), factor, ir.IntType(32)(0))
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), row.type.count), None)
        return _call(builder, "fmuladd", [builder.shuffle_vector(first, first, everywhere), row, total])

    return row(row, row.dtype, row), build


@intrinsic
def maximum(_: Any, first: Any, second: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _call(builder, "maxnum", arguments)

    return first(first, first), build


@intrinsic
def greatest(_: Any, row: Any) -> Any:
    """The greatest of a row's numbers."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _call(builder, "vector.reduce.fmax", arguments, arguments[0].type.element)

    return row.dtype(row), build
