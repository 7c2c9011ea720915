"""Large, unchanging groups of arrays, which kernels take by address, as C passes a pointer to a struct.

numba copies a tuple, seven words for each array, into every call, and Python must take it apart for each call
too. With dozens of arrays that is most of the time of a short kernel, and much of the time to compile it.

A record instead writes its fields into one block of memory, once, in the form that compiled code uses for
them. Its numba type holds each field's type and offset. So `record.field` in a kernel compiles to one load
from the block's address plus that offset. The last part of this file teaches numba that, by its low-level
extension interface: https://numba.readthedocs.io/en/stable/extending/low-level.html
"""

import struct
from dataclasses import fields
from functools import cached_property
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, infer_getattr, lower_getattr_generic, models, register_model, unbox

from model.compiled.fingerprint import fingerprint

_WORD = 8  # bytes; each field starts on a whole word
_NUMBER_FORMATS = {bool: "?", int: "q", float: "d"}


class _Field(NamedTuple):
    numba_type: Any
    offset: int  # in bytes, from the start of the block


class _RecordType(numba.types.Type):  # type: ignore[misc]
    def __init__(self, fields: dict[str, _Field]) -> None:
        self.fields = fields
        # numba tells types apart by their names, so the name must change with any field.
        layout = [(name, field.numba_type, field.offset) for name, field in fields.items()]
        super().__init__(f"Record({fingerprint(layout)[:20]})")


_known_types: dict[Any, _RecordType] = {}  # by `_type_key`, since numba takes a millisecond to find one


class Record:
    """A base for frozen dataclasses of arrays, numbers, tuples and other records.

    Kernels read its fields and write into its arrays, but can neither make nor return one.
    """

    @cached_property
    def _values(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    @cached_property
    def _packed_fields(self) -> dict[str, bytes]:
        return {name: _padded(_pack(value)) for name, value in self._values.items()}

    @cached_property
    def _block(self) -> Any:
        """It lives as long as the record, since it is cached here."""
        return np.frombuffer(b"".join(self._packed_fields.values()), np.int64)

    @cached_property
    def _address(self) -> int:
        return int(self._block.ctypes.data)

    @cached_property
    def _numba_type_(self) -> _RecordType:
        """The attribute that `numba.typeof` looks for."""
        key = (type(self), *map(_type_key, self._values.values()))
        if key not in _known_types:
            layout = {}
            offset = 0
            for name, value in self._values.items():
                layout[name] = _Field(numba.typeof(value), offset)
                offset += len(self._packed_fields[name])
            _known_types[key] = _RecordType(layout)
        return _known_types[key]

    def __getstate__(self) -> dict[str, Any]:
        """The fields without the block, since a copy's arrays have other addresses."""
        return dict(self._values)


def _type_key(value: Any) -> Any:
    """All that a value's numba type depends on."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    if isinstance(value, tuple):
        return type(value), *map(_type_key, value)
    if isinstance(value, Record):
        return value._numba_type_
    return type(value)


def _pack(value: Any) -> bytes:
    """A value as compiled code holds it in memory."""
    if isinstance(value, np.ndarray):
        # numba's ArrayModel. The first two words are its owners, of no use while the record keeps it alive.
        words = (0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides)
        return struct.pack(f"{len(words)}q", *words)
    if isinstance(value, tuple):
        items = [_pack(item) for item in value]
        # LLVM would put padding between a one-byte flag and a word.
        assert len({len(item) % _WORD for item in items}) == 1, "a tuple may not mix flags with other values"
        return b"".join(items)
    if isinstance(value, Record):
        return _pack(value._address)
    return struct.pack(_NUMBER_FORMATS[type(value)], value)


def _padded(content: bytes) -> bytes:
    return content + bytes(-len(content) % _WORD)


# In compiled code, a record is a bare pointer.
register_model(_RecordType)(models.OpaqueModel)


@unbox(_RecordType)  # type: ignore[untyped-decorator]
def _unbox(record_type: _RecordType, record: Any, call: Any) -> Any:
    """Emit the code that turns a Python record into that pointer, as a kernel is entered."""
    number = call.pyapi.object_getattr_string(record, "_address")
    address = call.pyapi.long_as_voidptr(number)
    call.pyapi.decref(number)
    return NativeValue(address)


@infer_getattr
class _FieldTypes(AttributeTemplate):  # type: ignore[misc]
    """Tells numba the type of `record.name`."""

    key = _RecordType

    def generic_resolve(self, record_type: _RecordType, name: str) -> Any:
        field = record_type.fields.get(name)
        return field.numba_type if field else None


@lower_getattr_generic(_RecordType)  # type: ignore[untyped-decorator]
def _load_field(context: Any, builder: Any, record_type: _RecordType, address: Any, name: str) -> Any:
    """Emit the code for `record.name`; in C, `*(Type *)(address + offset)`."""
    field = record_type.fields[name]
    byte_pointer = builder.gep(address, [ir.IntType(64)(field.offset)])
    pointer_type = context.get_data_type(field.numba_type).as_pointer()
    pointer = builder.bitcast(byte_pointer, pointer_type)
    return context.unpack_value(builder, field.numba_type, pointer)
