"""A team's own `import`: it finds the engine's modules and the team's files, and shares them with no one."""

import builtins
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, resolve_name
from pathlib import Path
from pkgutil import get_importer
from types import ModuleType
from typing import Any

from agents.capture.contest.modules import DRAWING, IMPORTED, MODULES, do_nothing
from agents.capture.contest.spelling import camel

_PACKAGE = "contest"  # UPF's engine keeps its modules in this
_BASELINE = Path(__file__).with_name("baseline.py")


class Importer:
    """The engine's modules are ours even where the real ones lie beside the team, as they usually do."""

    def __init__(self, folder: Path, berkeley: bool) -> None:
        self._folders = [str(folder)]
        self._berkeley = berkeley
        self._modules: dict[str, ModuleType] = {}
        self._outside: set[str] = set(sys.stdlib_module_names)
        self._builtins = vars(builtins) | {"__import__": self._import}
        self._path = sys.path[:]

    def run(self, name: str, file: str, source: str) -> ModuleType:
        module = self._add(ModuleSpec(name, None))
        module.__file__ = str(Path(file).absolute())
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
        return module

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """While the team's code runs, `pickle` and `dataclasses` can find its modules by name.

        Folders that it adds to `sys.path` become its own.
        """
        self._path = sys.path[:]
        for name, module in self._modules.items():
            sys.modules.setdefault(name, module)
        try:
            yield
        finally:
            self._take_added_folders()
            for name, module in self._modules.items():
                if sys.modules.get(name) is module:
                    del sys.modules[name]

    def _take_added_folders(self) -> None:
        if sys.path != self._path:
            self._folders += [str(entry) for entry in sys.path if entry not in self._path + self._folders]
            self._outside = set(sys.stdlib_module_names)
            sys.path[:] = self._path

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        self._take_added_folders()
        if level:
            name = resolve_name("." * level + name, (globals or {}).get("__package__"))
        top = name.partition(".")[0]
        if top in self._outside or not (package := self._find(top)):
            self._outside.add(top)
            return builtins.__import__(name, globals, locals, fromlist or ())
        if not (module := self._find(name)):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        for member in fromlist or ():
            if not hasattr(module, member):
                self._find(f"{name}.{member}")
        return module if fromlist else package

    def _find(self, name: str) -> ModuleType | None:
        if name in self._modules:
            return self._modules[name]
        package_name, _, last = name.rpartition(".")
        package = self._find(package_name) if package_name else None
        if package_name in ("", _PACKAGE):
            module = self._engine_module(name, last) or self._load(name, self._folders)
            if not module and camel(last) == "baselineTeam":
                spell = camel if self._berkeley and name == "baselineTeam" else str
                module = self.run(name, str(_BASELINE), spell(_BASELINE.read_text("utf-8")))
        else:
            module = self._load(name, getattr(package, "__path__", []))
        if module and package:
            setattr(package, last, module)
        return module

    def _engine_module(self, name: str, last: str) -> ModuleType | None:
        known = camel(last)
        if name != _PACKAGE and known not in MODULES and known not in DRAWING:
            return None
        module = self._add(ModuleSpec(name, None, is_package=name == _PACKAGE))
        vars(module).update(MODULES.get(known, {}))
        vars(module).update({other: self._find(other) for other in IMPORTED.get(known, ())})
        if known in DRAWING:
            vars(module).update(__all__=[], __getattr__=lambda _: do_nothing)
        if name == _PACKAGE:
            for member in MODULES:
                self._find(f"{name}.{member}")
        return module

    def _load(self, name: str, folders: Sequence[str]) -> ModuleType | None:
        finders = filter(None, map(get_importer, folders))
        found = [spec for finder in finders if (spec := finder.find_spec(name, None))]
        if not found:
            return None
        spec = min(found, key=lambda spec: spec.loader is None)  # a bare folder comes last, as in Python
        module = self._add(spec)
        try:
            spec.loader.exec_module(module)  # type: ignore[union-attr]
        except BaseException:
            self._forget(name)
            raise
        return module

    def _add(self, spec: ModuleSpec) -> ModuleType:
        module = self._modules[spec.name] = module_from_spec(spec)
        vars(module)["__builtins__"] = self._builtins
        sys.modules.setdefault(spec.name, module)
        return module

    def _forget(self, name: str) -> None:
        if sys.modules.get(name) is self._modules.pop(name):
            del sys.modules[name]
