"""Users' own classes, named as `file.py:Class`."""

from __future__ import annotations

import hashlib
import pickle
import sys
import traceback
import types
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from experiments.runner.watchdog import Hung, Pulse, watch
from model.errors import InputError
from model.io.text import read_text

_LOADING_PATIENCE = 60.0  # it may import large libraries


@dataclass(frozen=True)
class Plugin:
    """A user's class. It carries its file's text, so that it loads on a worker that lacks the file."""

    name: str  # as results show it
    file: str = ""
    source: str = ""
    given: type | None = None  # a class passed in Python, in place of a file

    @classmethod
    def of(cls, spec: str | type) -> Plugin:
        """Read the file, without running it yet."""
        if isinstance(spec, type):
            return cls(spec.__name__, given=spec)
        file, _, class_name = spec.rpartition(":")
        if not file or not class_name.isidentifier():
            raise InputError(f"{spec}: expected file.py:Class")
        return cls(spec, file, read_text(file, max_megabytes=16))

    @property
    def fingerprint(self) -> str:
        """Changes when the class does, so that results of two versions are never mixed."""
        content = self.source if self.given is None else repr(_essence(self.given))
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    def __reduce__(self) -> tuple[Any, ...]:
        """Send a given class whole, not by name: a worker may lack its module."""
        import cloudpickle

        module = sys.modules.get(getattr(self.given, "__module__", ""))
        with ExitStack() as undo:
            if module and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
            return _arrive, (self.name, self.file, self.source, cloudpickle.dumps(self.given))

    def load(self, *methods: str) -> type:
        """The class, which must have these methods."""
        class_name = self.name.rpartition(":")[2]
        loaded = self.given or getattr(_run_file(self.file, self.source), class_name, None)
        if not isinstance(loaded, type):
            raise InputError(f"{self.file}: defines no class {class_name}")
        for method in methods:
            if not callable(getattr(loaded, method, None)):
                raise InputError(f"{self.name}: expected a method {method}()")
        return loaded


def _arrive(name: str, file: str, source: str, given: bytes) -> Plugin:
    return Plugin(name, file, source, pickle.loads(given))


def _essence(thing: object) -> object:
    """A class's code and constants, without the addresses and file names that change from run to run."""
    if isinstance(thing, type):
        members = (item for base in thing.__mro__[:-1] for item in vars(base).items())
        return [
            (name, _essence(value)) for name, value in members if not name.startswith("__") or callable(value)
        ]
    if isinstance(thing, types.FunctionType):
        return _essence(thing.__code__), _essence(thing.__defaults__)
    if isinstance(thing, types.CodeType):
        return thing.co_code, thing.co_names, _essence(thing.co_consts)
    if isinstance(thing, tuple):
        return [_essence(item) for item in thing]
    return thing if isinstance(thing, int | float | str) else None


def is_plugin(spec: object) -> bool:
    return isinstance(spec, type) or (isinstance(spec, str) and (":" in spec or spec.endswith(".py")))


def describe_failure(error: BaseException) -> str:
    """One line on an exception in a user's code, with the last line of theirs that it passed through."""
    ours = tuple(str(Path(__file__).parents[2] / package) for package in ("model", "inference", "agents"))
    libraries = (*ours, str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix, "<")
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(libraries)
    ]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


@cache
def _run_file(file: str, source: str) -> types.ModuleType:
    # A private name, since users call their files agents.py and model.py, as we do our packages.
    module = types.ModuleType(f"_pursuit_user_{hashlib.sha256((file + source).encode()).hexdigest()[:16]}")
    module.__file__ = file
    sys.modules[module.__name__] = module
    try:
        code = compile(source, file, "exec", dont_inherit=True)
        watch(lambda: exec(code, module.__dict__), Pulse(), _LOADING_PATIENCE)
    except Hung as error:
        raise InputError(f"{file}: loading it {error}") from None
    except SyntaxError as error:
        raise InputError.at(file, error.lineno or 1, f"not valid Python: {error.msg}") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{file}: failed to load: {describe_failure(error)}{_hint(file, error)}") from None
    return module


def _hint(file: str, error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and (Path(file).parent / f"{error.name}.py").exists():
        return "; to import files beside it, add their folder to PYTHONPATH"
    return ""
