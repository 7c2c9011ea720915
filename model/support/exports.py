"""A package's public names, imported on first use so that `--help` stays instant."""

import ast
import inspect
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_exports(package: str) -> Callable[[str], Any]:
    """A module `__getattr__` that carries out the imports in the package's `if TYPE_CHECKING:` block.

    Type checkers read the same block. (lazy_loader parses a stub in this way, but cannot reach into another
    package.) No module of the package may have the same name as one of these.
    """
    module = sys.modules[package]
    vars(module)["__dir__"] = lambda: {*vars(module), *module.__all__}  # for tab completion

    def find(name: str) -> Any:
        if name not in module.__all__:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        imports = (
            node
            for node in ast.walk(ast.parse(inspect.getsource(module)))
            if isinstance(node, ast.ImportFrom)
        )
        [home] = (node.module for node in imports if any(alias.name == name for alias in node.names))
        setattr(module, name, getattr(import_module(str(home)), name))
        return getattr(module, name)

    return find
