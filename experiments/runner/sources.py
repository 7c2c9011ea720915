"""Which files hold a user's code, and which hold ours or a library's."""

import ast
import os
import site
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ROOT = Path(__file__).parents[2]
OUR_PACKAGES = [_ROOT / name for name in ("model", "inference", "agents", "experiments")]

_LIBRARIES = [os.path.dirname(os.__file__), *site.getsitepackages(), site.getusersitepackages()]
_NOT_USERS = ("<", *(os.path.join(str(folder), "") for folder in (*OUR_PACKAGES, *_LIBRARIES)))


def is_users_file(file: str | Path) -> bool:
    return not str(file).startswith(_NOT_USERS)


def imported_sources(file: str | Path) -> list[bytes]:
    """The content of each of the user's other files that this one may import, directly or through others.

    It reads the code and runs none, so it finds an import that only a rare move would reach. It errs towards
    too many files: any text in the code may name a module, or a folder that is added to `sys.path`.
    """
    first = Path(file).absolute()
    folders = {Path(entry).absolute() for entry in sys.path} | {first.parent.parent}
    contents: dict[Path, bytes] = {}
    words = {"__init__"}  # each may be the name of a module or a package
    unread = {first}
    while unread:
        for path in unread:
            contents[path] = _content(path)
            folders.add(path.parent)
            for name in _names_in(contents[path]):
                words.update(name.split("."))
                places = (path.parent / name, Path(name).absolute())
                folders.update(Path(os.path.normpath(place)) for place in places if os.path.isdir(place))
        unread = {path for folder in folders for path in _modules_in(folder, words)} - contents.keys()
    return sorted(content for path, content in contents.items() if path != first)


def _content(path: Path) -> bytes:
    with suppress(OSError):  # loading it will report that
        return path.read_bytes()
    return b""


def _names_in(source: bytes) -> Iterator[str]:
    """All that may name a module or a folder."""
    # Whatever is wrong with the file, loading it will report.
    with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield from (alias.name for alias in node.names)
            if isinstance(node, ast.ImportFrom) and node.module:
                yield node.module
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def _modules_in(folder: Path, words: set[str]) -> Iterator[Path]:
    """The user's modules in a folder and its packages, whose names are among these words."""
    if not is_users_file(os.path.join(folder, "")):
        return
    with suppress(OSError):
        for entry in folder.iterdir():
            if entry.suffix == ".py" and entry.stem in words:
                yield entry
            elif entry.name in words and entry.is_dir():
                yield from _modules_in(entry, words)
