"""Large, unchanging groups of arrays, which kernels take by address.

numba copies a tuple, seven words for each array, into every call, and Python must take it apart for each call
too. With dozens of arrays that is most of the time of a short kernel, and much of the time to compile it.
"""

import struct
from dataclasses import fields
from functools import cached_property
from itertools import accumulate
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, infer_getattr, lower_getattr_generic, models, register_model, unbox

from model.compiled.fingerprint import fingerprint


class Record:
    """A base for frozen dataclasses of arrays, numbers, tuples and other records.

    Kernels read its fields and write into its arrays, but can neither make nor return one.
    """

    @cached_property
    def _values(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    @cached_property
    def _parts(self) -> list[bytes]:
        """Each field as compiled code lays it out, padded to whole words."""
        return [(part := _pack(value)) + bytes(-len(part) % 8) for value in self._values.values()]

    @cached_property
    def _memory(self) -> Any:
        return np.frombuffer(b"".join(self._parts), np.int64)

    @cached_property
    def _address(self) -> int:
        return int(self._memory.ctypes.data)

    @cached_property
    def _numba_type_(self) -> "_RecordType":
        key = type(self), *map(_kind, self._values.values())
        if key not in _types:  # numba takes a millisecond to find them
            places = zip(
                map(numba.typeof, self._values.values()),
                accumulate(map(len, self._parts), initial=0),
                strict=False,
            )
            _types[key] = _RecordType(dict(zip(self._values, places, strict=True)))
        return _types[key]

    def __getstate__(self) -> dict[str, Any]:
        return dict(self._values)  # a copy has other addresses


_types: dict[Any, "_RecordType"] = {}


def _kind(value: Any) -> Any:
    """All that a value's numba type depends on."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    if isinstance(value, tuple):
        return type(value), *map(_kind, value)
    return value._numba_type_ if isinstance(value, Record) else type(value)


def _pack(value: Any) -> bytes:
    """An array is given no owner, since the record keeps it alive."""
    if isinstance(value, np.ndarray):
        words = 0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides
        return struct.pack(f"{len(words)}q", *words)
    if isinstance(value, tuple):
        parts = list(map(_pack, value))
        assert len({len(part) % 8 for part in parts}) == 1, "a tuple may not mix flags with other values"
        return b"".join(parts)
    number = value._address if isinstance(value, Record) else value
    return struct.pack({bool: "?", int: "q", float: "d"}[type(number)], number)


class _RecordType(numba.types.Type):  # type: ignore[misc]
    def __init__(self, layout: dict[str, tuple[Any, int]]) -> None:
        self.layout = layout  # each field's type and offset
        super().__init__(f"Record({fingerprint([(name, *field) for name, field in layout.items()])[:20]})")


register_model(_RecordType)(models.OpaqueModel)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _RecordType

    def generic_resolve(self, record: _RecordType, name: str) -> Any:
        return record.layout[name][0] if name in record.layout else None


@lower_getattr_generic(_RecordType)  # type: ignore[untyped-decorator]
def _load_field(context: Any, builder: Any, record: _RecordType, address: Any, name: str) -> Any:
    kind, offset = record.layout[name]
    place = builder.gep(address, [ir.IntType(64)(offset)])
    return context.unpack_value(
        builder, kind, builder.bitcast(place, context.get_data_type(kind).as_pointer())
    )


@unbox(_RecordType)  # type: ignore[untyped-decorator]
def _unbox(kind: _RecordType, record: Any, call: Any) -> Any:
    number = call.pyapi.object_getattr_string(record, "_address")
    address = call.pyapi.long_as_voidptr(number)
    call.pyapi.decref(number)
    return NativeValue(address)
