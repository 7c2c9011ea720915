"""A user's class with its options: `file.py:Class+name=value`, a class, or a `functools.partial` of one."""

from __future__ import annotations

import hashlib
import inspect
import pickle
import sys
import types
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from experiments.runner.seeding import seed_generators
from experiments.runner.settings import ProcessSettings
from experiments.runner.sources import imported_sources, is_users_file
from experiments.runner.watchdog import describe_failure, guard
from model.errors import InputError
from model.io.text import read_text
from model.support.options import split_options

AgentSpec = str | type | partial


def is_plugin(spec: object) -> bool:
    if not isinstance(spec, str):
        return isinstance(spec, type | partial)
    base, _ = split_options(spec)
    return ":" in base or base.endswith(".py")


def listed(agents: Any) -> list[Any]:
    """From text with commas, one agent, or several."""
    if isinstance(agents, str):
        return [name.strip() for name in agents.split(",") if name.strip()]
    return list(agents) if isinstance(agents, Iterable) and not isinstance(agents, type) else [agents]


def digest(*parts: object) -> str:
    return hashlib.sha256("".join(map(str, parts)).encode()).hexdigest()[:16]


class _Loaded(NamedTuple):
    maker: partial[Any]
    snapshot: bytes  # of its class and module
    settings: ProcessSettings  # as loading left them


@dataclass(eq=False)
class Plugin:
    """It carries its file's text, so that it loads on a worker that lacks the file."""

    name: str  # as results show it
    file: str = ""
    class_name: str = ""
    source: str = ""
    options: dict[str, str] = field(default_factory=dict)
    given: partial[Any] | bytes | None = None  # passed in Python, in place of a file; pickled in a worker
    _loaded: _Loaded | None = field(default=None, init=False, repr=False)

    @classmethod
    def of(cls, spec: AgentSpec) -> Plugin:
        """Read the file, without running it yet."""
        if isinstance(spec, str):
            base, options = split_options(spec)
            file, _, class_name = base.rpartition(":")
            if not file or not class_name.isidentifier():
                raise InputError(f"{spec}: expected file.py:Class, then any options as +name=value")
            return cls(spec, file, class_name, read_text(file, max_megabytes=16), options)
        if not isinstance(spec.func if isinstance(spec, partial) else spec, type):
            raise InputError(f"expected a class, or a functools.partial of one, not {spec!r:.100}")
        given = spec if isinstance(spec, partial) else partial(spec)
        words = [*map(_brief, given.args), *(f"{key}={_brief(each)}" for key, each in given.keywords.items())]
        return cls(getattr(spec, "__name__", "+".join([given.func.__name__, *words])), given=given)

    @property
    def fingerprint(self) -> str:
        """A digest of the user's code, with the files that it imports. It cannot see the data that it reads.

        A class passed in Python counts by its bytecode: its file may be a script that does much else.
        """
        if not isinstance(self.given, partial):
            return digest(self.source, *imported_sources(self.file))
        code = _bytecode((self.given.func, *self.given.args, *self.given.keywords.values()))
        file = getattr(sys.modules.get(self.given.func.__module__), "__file__", None)
        return digest(*code, *(imported_sources(file) if file and is_users_file(file) else ()))

    def __getstate__(self) -> dict[str, Any]:
        """A given class is unpickled only when it is loaded, since that too runs the user's code."""
        if not isinstance(self.given, partial):
            return vars(replace(self))
        try:
            return vars(replace(self, given=_pickle_whole(self.given)))
        except Exception as error:
            raise InputError(f"{self.name} cannot be sent to a worker ({error}); pass `workers=1`") from None

    def load(self, *methods: str) -> partial[Any]:
        """The class, which must have these methods, with its options.

        If it has kept notes in itself or its module since it was loaded, it is loaded afresh. What a task
        gives then does not depend on which tasks its worker ran before.
        """
        maker: partial[Any] = guard(self.name, loading=True)(self._fresh)
        self.require(maker, *methods)
        return maker

    def require(self, maker: partial[Any], *methods: str) -> None:
        for method in methods:
            if not callable(getattr(maker.func, method, None)):
                raise InputError(f"{self.name}: expected a method {method}()")

    def _fresh(self) -> partial[Any]:
        if isinstance(self.given, partial):
            return self.given
        if self._loaded and _snapshot(self._loaded.maker) == self._loaded.snapshot:
            self._loaded.settings.apply()
        else:
            seed_generators(0)
            maker = pickle.loads(self.given) if self.given else self._run_file()
            self._loaded = _Loaded(maker, _snapshot(maker), ProcessSettings.current())
        return self._loaded.maker

    def _run_file(self) -> partial[Any]:
        # A private name, since users call their files agents.py and model.py, as we do our packages.
        module = types.ModuleType(f"_pursuit_user_{digest(self.name, self.source)}")
        sys.modules[module.__name__] = module
        file = self.file
        module.__file__ = str(Path(file).absolute())
        try:
            exec(compile(self.source, file, "exec", dont_inherit=True), vars(module))
        except SyntaxError as error:
            raise InputError.at(file, error.lineno or 1, f"not valid Python: {error.msg}") from None
        except (Exception, SystemExit) as error:
            beside = isinstance(error, ImportError) and (Path(file).parent / f"{error.name}.py").exists()
            hint = "; to import files beside it, add their folder to PYTHONPATH" if beside else ""
            raise InputError(f"{file}: failed to load: {describe_failure(error)}{hint}") from None
        if not isinstance(kind := getattr(module, self.class_name, None), type):
            raise InputError(f"{file}: defines no class {self.class_name}")
        return partial(kind, **self.options)


def constructor(maker: partial[Any]) -> Callable[[Any, Any], Any]:
    """A function of (world, rng). A class that needs neither may leave out `__init__`, or those arguments."""
    init = maker.func.__init__  # type: ignore[misc]
    places = [each for each in inspect.signature(init).parameters.values() if each.kind < each.KEYWORD_ONLY]
    free = [each for each in places[1 + len(maker.args) :] if each.name not in maker.keywords]
    # A parameter with a default is an option, unless it is the first of two that default to None.
    wanted = free and (free[0].default is free[0].empty or (free[0].default is None and len(free) > 1))
    return maker if wanted and init is not object.__init__ else lambda world, rng: maker()


def _pickle_whole(maker: partial[Any]) -> bytes:
    """With the class's code, attributes and globals, and not by its name: a worker may lack its module."""
    module = sys.modules.get(maker.func.__module__)
    ours = maker.func.__module__.startswith(("agents.", "experiments."))
    with ExitStack() as undo:
        if module and not ours and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            undo.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(maker)  # type: ignore[no-any-return]


def _snapshot(maker: partial[Any]) -> bytes:
    with suppress(Exception):  # it holds an open file, say, and reloading could empty that
        return hashlib.sha256(_pickle_whole(maker)).digest()
    return b""


def _brief(value: object) -> str:
    """An option as a name shows it, the same in every process."""
    if np.isscalar(value) or value is None or isinstance(value, Path):
        return str(value)
    if isinstance(value, tuple | list) and len(value) <= 8:
        return f"({' '.join(map(_brief, value))})"
    return getattr(value, "__name__", type(value).__name__)


def _bytecode(thing: object) -> Any:
    """A class's code and constants, without the addresses and file names that change from run to run."""
    if isinstance(thing, type):
        members = (item for base in thing.__mro__[:-1] for item in vars(base).items())
        return [(name, _bytecode(each)) for name, each in members if name[:2] != "__" or callable(each)]
    if isinstance(thing, types.FunctionType):
        return _bytecode(thing.__code__), _bytecode(thing.__defaults__)
    if isinstance(thing, types.CodeType):
        return thing.co_code, thing.co_names, _bytecode(thing.co_consts)
    if isinstance(thing, tuple):
        return [_bytecode(item) for item in thing]
    return thing if isinstance(thing, int | float | str) else None
