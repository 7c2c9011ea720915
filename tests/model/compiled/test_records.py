import copy
import gc
import pickle
from dataclasses import dataclass, replace

import numpy as np

from model.compiled import kernel
from model.compiled.records import Record


@dataclass(frozen=True, eq=False)
class Inner(Record):
    table: np.ndarray


@dataclass(frozen=True, eq=False)
class Outer(Record):
    flags: tuple
    scale: float
    pair: tuple
    inners: tuple


@kernel
def read_and_count(outer, which):
    outer.pair[1][0] += 1
    return outer.flags[which], outer.scale * outer.inners[which].table[1, 2] + outer.pair[0]


def example(dtype=float):
    tables = np.arange(24, dtype=dtype).reshape(2, 3, 4)
    return Outer((False, True), 0.5, (-7, np.zeros(1, np.int32)), (Inner(tables[0]), Inner(tables[1])))


def test_a_kernel_reads_each_kind_of_field_and_writes_into_the_arrays():
    for dtype in (float, np.uint32):
        outer = example(dtype)
        gc.collect()
        assert [read_and_count(outer, which) for which in (0, 1)] == [(False, -4), (True, 2)]
        assert outer.pair[1][0] == 2
    assert read_and_count(replace(outer, scale=2.0), 0) == (False, 5)


def test_a_copy_uses_its_own_arrays():
    outer = example()
    read_and_count(outer, 0)
    for other in (copy.deepcopy(outer), pickle.loads(pickle.dumps(outer))):
        read_and_count(other, 0)
        assert (outer.pair[1][0], other.pair[1][0]) == (1, 2)
