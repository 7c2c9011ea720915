from itertools import count

import numba
import numpy as np
import pytest

from model import compiled
from model.compiled import kernel, probably_brief, specialised


@pytest.fixture
def total(monkeypatch, tmp_path):
    """A kernel that has never been compiled, in a process that may interpret ten calls."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiled, "INTERPRETED_CALLS", 10)
    monkeypatch.setattr(compiled, "_interpreted", count())

    @kernel
    def square(number):
        return number * number

    @kernel
    def total(numbers):
        result = 0
        for number in numbers:
            result += square(number)
        return result

    return total


def test_a_brief_job_compiles_nothing(total):
    numbers = np.arange(4)
    assert probably_brief(lambda: specialised(total, numbers)(numbers)) == 14
    assert not total.signatures
    assert total(numbers) == 14 and total.signatures


def test_a_job_that_turns_out_long_is_done_again_compiled(total):
    assert probably_brief(lambda: total(np.arange(100))) == 328350
    assert total.signatures
