"""Which files hold a user's code, and which hold ours or a library's."""

import ast
import os
import re
import site
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]
OUR_PACKAGES = [_ROOT / name for name in ("model", "inference", "agents", "experiments")]

_IMPORTS_BY_TEXT = re.compile(rb"sys\.path|from sys import|importlib|__import__|addsitedir|runpy")
_LIBRARIES = [os.path.dirname(os.__file__), *site.getsitepackages(), site.getusersitepackages()]
_NOT_USERS = ("<", *(os.path.join(str(folder), "") for folder in (*OUR_PACKAGES, *_LIBRARIES)))


def is_users_file(file: str | Path) -> bool:
    return not str(file).startswith(_NOT_USERS)


def imported_sources(file: str | Path) -> list[bytes]:
    """The content of each of the user's other files that this one may import, directly or through others.

    It reads the code and runs none, so it finds an import that only a rare move would reach. In a file that
    changes `sys.path` or imports by name, any text may name a folder or a module.
    """
    first = Path(file).absolute()
    folders = {Path(entry).absolute() for entry in sys.path}
    contents: dict[Path, bytes] = {}
    names: dict[str, set[str]] = defaultdict(set)  # by their first part
    modules_in, files_of = cache(_modules_in), cache(_files_of)
    unread = {first}
    while unread:
        for path in unread:
            contents[path] = _content(path)
            own = set(_names_in(contents[path]))
            for name in own:
                names[name.partition(".")[0]].add(name)
            places = [place for name in own for place in (path.parent / name, Path(name).absolute())]
            folders.update(Path(os.path.normpath(place)) for place in places if os.path.isdir(place))
            folders.update(path.parents[:2])
        # A large project has many folders and many names, and few of those pairs are modules.
        pairs = (
            (name, folder)
            for folder in folders
            for top in modules_in(folder) & names.keys()
            for name in names[top]
        )
        found = {path for pair in pairs for path in files_of(*pair)}
        unread = found - contents.keys()
    return sorted(content for path, content in contents.items() if path != first)


def _content(path: Path) -> bytes:
    with suppress(OSError):  # loading it will report that
        return path.read_bytes()
    return b""


def _names_in(source: bytes) -> Iterator[str]:
    """All that may name a module, with its packages, or a folder."""
    # Whatever is wrong with the file, loading it will report.
    with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
        imports_by_text = _IMPORTS_BY_TEXT.search(source)
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = getattr(node, "module", None)
                yield from (f"{package}.{alias.name}" if package else alias.name for alias in node.names)
            elif imports_by_text and isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def _modules_in(folder: Path) -> set[str]:
    """The names that might be imported from it."""
    with suppress(OSError):
        return {name.removesuffix(".py") for name in os.listdir(folder)}
    return set()


def _files_of(name: str, folder: Path) -> list[Path]:
    """The user's files that importing this dotted name from a folder would run."""
    files: list[Path] = []
    for part in name.split("."):
        folder = folder / part
        if not (part.isidentifier() and is_users_file(os.path.join(folder, ""))):
            break
        files += filter(os.path.isfile, (folder.with_suffix(".py"), folder / "__init__.py"))
        if not os.path.isdir(folder):
            break
    return files
