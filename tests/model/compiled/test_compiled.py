"""The cache and the callees lean on numba's private interface. If a release changes it, these tests fail."""

import importlib
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.extending import is_jitted

from model.compiled import cache, jitable, kernel, specialised
from model.compiled.fingerprint import fingerprint

HEADER = "from model.compiled import jitable, kernel\n"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Write modules, and import the kernel `mine.f` afresh, as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def forget():
        for file in tmp_path.glob("*.py"):
            sys.modules.pop(file.stem, None)

    def start(**sources):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(HEADER + source)
        forget()
        importlib.invalidate_caches()
        return importlib.import_module("mine").f

    yield start
    forget()


def outcome(function, *arguments):
    return function(*arguments), "loaded" if function.stats.cache_hits else "compiled"


@pytest.mark.parametrize(
    ("mine", "other"),
    [
        ("from other import K\n@kernel\ndef f(): return K", "K = {}"),
        ("import other\n@kernel\ndef f(): return other.K[0]", "import numpy\nK = numpy.array([{}])"),
        ("from other import g\n@kernel\ndef f(): return g()", "K = {}\n@kernel\ndef g(): return K"),
        ("from other import g\n@kernel\ndef f(): return g()", "@jitable\ndef g(k={}): return k"),
        ("from other import K\nf = (lambda k: kernel(lambda: k))(K)", "K = {}"),
    ],
)
def test_a_kernel_is_cached_until_something_that_it_uses_changes(start, mine, other):
    assert outcome(start(mine=mine, other=other.format(1))) == (1, "compiled")
    assert outcome(start(other="UNUSED = 0\n" + other.format(1))) == (1, "loaded")
    assert outcome(start(other=other.format(2))) == (2, "compiled")


def test_what_cannot_be_traced_is_not_cached(start):
    mine = "from other import g\n@kernel\ndef f(): return g()"
    other = "from numba.extending import overload\ndef g(): pass\noverload(g)(lambda: lambda: {})"
    assert [start(mine=mine, other=other.format(value))() for value in (1, 2)] == [1, 2]


def test_every_kernel_of_ours_can_be_cached():
    root = Path(cache.__file__).parents[2]
    files = [file for package in ("model", "inference", "agents") for file in root.glob(f"{package}/**/*.py")]
    names = [
        file.relative_to(root).with_suffix("").parts for file in files if b"@kernel" in file.read_bytes()
    ]
    found = [value for name in names for value in vars(importlib.import_module(".".join(name))).values()]
    assert len({fingerprint(value) for value in found if is_jitted(value)}) > 100  # none is Untraceable


def test_a_constant_rebound_in_one_process_does_not_poison_the_next(start):
    source = "K = {}\n@kernel\ndef g(): return K\n@kernel\ndef f(x): return g()"
    f = start(mine=source.format(1))
    f(0)
    sys.modules["mine"].K = 2
    f(0.0)  # numba keeps the g that it has
    assert start(mine=source.format(2))(0.0) == 2


def test_the_order_of_an_arguments_fields_counts():
    one, other = (NamedTuple("Pair", [(name, int) for name in names])(1, 2) for names in ("ab", "ba"))
    assert fingerprint(numba.typeof(one)) != fingerprint(numba.typeof(other))


def test_a_damaged_or_misplaced_file_is_compiled_again(start, tmp_path):
    f = start(mine="@kernel\ndef f(x): return x + x")
    f(1.5)
    [for_floats] = tmp_path.rglob("*.nbc")
    f(1)
    [file] = set(tmp_path.rglob("*.nbc")) - {for_floats}
    whole = file.read_bytes()
    for damaged in (
        b"",
        whole[: len(whole) // 2],
        whole.replace(b"ELF", b"elf") + b"!",
        for_floats.read_bytes(),
    ):
        file.write_bytes(damaged)
        assert outcome(start(), 2) == (4, "compiled")
    assert outcome(start(), 2) == (4, "loaded")


def test_each_signature_has_one_file_and_shares_none(start, tmp_path):
    """So processes that compile different signatures at once cannot disturb each other."""
    one, other = start(mine="@kernel\ndef f(x): return x + x"), start()
    one(1), other(1.5)
    assert [outcome(start(), 2), outcome(start(), 0.25)] == [(4, "loaded"), (0.5, "loaded")]
    start(mine="@kernel\ndef f(x): return x")(1)
    assert len(list((tmp_path / "__pycache__").iterdir())) == 2


def test_a_kernel_needs_no_file():
    cell = {"__name__": "__main__"}
    exec(compile(HEADER + "@kernel\ndef f(x): return x + 1", "<cell>", "exec"), cell)
    assert cell["f"](1) == 2


@kernel
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


@jitable
def checked(n):
    if n < 0:
        raise ValueError("negative")
    return factorial(n)


@kernel(allocates=True)
def spoken(n):
    print("asked for", n)
    return np.full(2, checked(n))


def test_callees_recurse_raise_print_and_allocate_with_no_machine_code_of_their_own(capsys):
    caller = numba.njit(lambda n: spoken(n).sum())
    assert caller(4) == 48
    assert capsys.readouterr().out == "asked for 4\n"
    with pytest.raises(ValueError, match="negative"):
        caller(-1)
    [callee] = spoken.callee.overloads.values()
    assert not list(callee.library.get_defined_functions())
    assert "alloca" in str(callee.library._get_module_for_linking()), "it should not have been optimised"


def test_a_callee_is_compiled_for_each_constant_only_if_it_must_be():
    double, pick = kernel(lambda x: 2 * x), kernel(lambda pair, index: pair[index])
    assert numba.njit(lambda pair: double(1) + double(2) + pick(pair, 0) + pick(pair, 1))((1, 0.5)) == 7.5
    assert (len(double.callee.signatures), len(pick.callee.signatures)) == (1, 2)


def test_a_kernel_can_be_specialised_and_pickled():
    assert specialised(factorial, 0)(5) == pickle.loads(pickle.dumps(factorial))(5) == 120


def test_a_person_is_told_once_and_a_script_never(start, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    f = start(mine="@kernel\ndef f(x): return x")
    f(1)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    start()(1)
    assert capsys.readouterr() == ("", "")
    f(1.5), f(True)
    assert capsys.readouterr() == ("", cache.NOTICE + "\n")


def test_without_the_compiler_a_chase_is_the_same_game(pursuit):
    arguments = ["chase", "play", "--agent", "7", "--json"]
    script = "from experiments.cli.main import main; main()"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    plain = subprocess.run([sys.executable, "-c", script, *arguments], env=environment, capture_output=True)
    assert (plain.returncode, plain.stderr) == (0, b"")
    assert json.loads(plain.stdout) == json.loads(pursuit(*arguments).out)


def test_closures_compiled_by_different_processes_are_not_mistaken_for_each_other(tmp_path):
    source = """
def make(k):
    @kernel
    def inner(n): return k if n < 2 else inner(n - 1) * inner(n - 2)  # recursive, so it is never folded in
    return inner
first, second = make(1), make(2)
@kernel
def one(n=1): return first(n + 2)
@kernel
def two(n=1): return second(n + 2)
"""
    (tmp_path / "mine.py").write_text(HEADER + source)

    def run(calls):
        command = [sys.executable, "-c", f"from mine import *; print({calls})"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    assert [run("one()"), run("two()"), run("one(), two(), one()")] == ["1", "8", "1 8 1"]
