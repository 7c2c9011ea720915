"""A study's `--out` folder: which run it belongs to, and the finished tasks that let that run resume."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, NoReturn

from experiments.report.protection import overwriting
from experiments.report.storage import check_writable, save_text
from experiments.runner.parallel import Key
from experiments.runner.sources import OUR_PACKAGES
from experiments.runner.workers import Outcome
from model.errors import InputError
from model.io.text import FilePath, as_path, read_text
from model.support.formats import VERSION

RECORD = "run.json"
JOURNAL = "journal.jsonl"
PLAYED = "played.jsonl"  # a finished run's journal, if a later run may build on it
LOCK = ".lock"  # never removed, or two runs could each lock a file of this name


class RunFolder(ExitStack):
    """`run.json` has the run's parameters, and `journal.jsonl` its finished tasks until it ends.

    Once it has ended, `run.json` also has each output's checksum, so that an edited one is not replaced.
    The folder is locked while this is open. Nothing else in it changes until a task has finished, so a
    run that fails at once costs nothing.
    """

    def __init__(self, path: FilePath, record: Mapping[str, Any], outputs: Iterable[str]) -> None:
        super().__init__()
        self.path = as_path(path)
        if self.path.suffix.lower() in (".nc", ".csv", ".json", ".png", ".html") and not self.path.is_dir():
            raise InputError(f"{path}: expected a folder, in which the run writes results.nc and more")
        self.record = json.loads(json.dumps({**record, "pursuit": our_version()}))
        self._outputs = [self.path / name for name in outputs]
        self.earlier: dict[Key, Outcome] = {}  # the finished tasks to keep
        self.outdated = self._outputs  # the files to remove
        self._journal: IO[bytes] | None = None

    def __enter__(self) -> "RunFolder":
        from filelock import FileLock, Timeout

        with ExitStack() as opening, self._writing(LOCK):
            opening.enter_context(overwriting())  # run.json says whose the files are
            for file in (self.path / RECORD, *self.outdated):
                check_writable(file)
            try:
                opening.enter_context(FileLock(self.path / LOCK, timeout=0))
            except Timeout:
                raise InputError(f"{self.path} is in use by another run; choose another `out=`") from None
            self.push(opening.pop_all())
        return self

    def refuse(self, conflict: str) -> NoReturn:
        raise InputError(f"{self.path} holds {conflict}; choose another `out=`, or pass `overwrite=True`")

    @property
    def unfinished(self) -> bool:
        return (self.path / JOURNAL).exists()

    def read_record(self) -> dict[str, Any] | None:
        """That of the run whose tasks or results the folder holds, if any."""
        used = any(file.exists() for file in (*self.outdated, self.path / JOURNAL, self.path / PLAYED))
        if not (used or (self.path / RECORD).exists()):
            return None
        found = {}
        with suppress(ValueError, TypeError):
            found = dict(json.loads(read_text(self.path / RECORD)))
        if "format_version" not in found:
            self.refuse("results that no run.json of ours describes")
        found.pop("checksum", None)
        written = found.pop("outputs", {})
        for name, checksum in self._checksums().items():
            if written.get(name, checksum) != checksum:
                self.refuse(f"{name}, which has been edited since the run")
        return found if used else None

    def _checksums(self) -> dict[str, str]:
        return {file.name: f"{zlib.crc32(file.read_bytes()):08x}" for file in self._outputs if file.exists()}

    def read_tasks(self) -> Iterator[tuple[Key, Outcome]]:
        for file in filter(Path.exists, (self.path / PLAYED, self.path / JOURNAL)):
            for line in file.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # cut short by the interruption: that task runs again
                    task, withdrawn, result, stopped = json.loads(line)
                    yield Key(tuple(task), tuple(withdrawn)), Outcome(result, stopped)

    def claim(self) -> IO[bytes]:
        """Make the folder this run's, in an order that leaves it sound if interrupted at any point."""
        if self._journal is None:
            with self._writing(JOURNAL):
                if self.earlier:
                    save_text("".join(_line(*entry) for entry in self.earlier.items()), self.path / JOURNAL)
                else:
                    (self.path / JOURNAL).unlink(missing_ok=True)
                for file in (self.path / PLAYED, *self.outdated):
                    file.unlink(missing_ok=True)
                self._save_record()
                self._journal = self.enter_context((self.path / JOURNAL).open("ab", buffering=0))
        return self._journal

    def keep(self, key: Key, outcome: Outcome) -> None:
        with self._writing(JOURNAL):
            self.claim().write(_line(key, outcome).encode())

    def finish(self, *, keep_tasks: bool) -> None:
        self.claim().close()
        self._save_record(outputs=self._checksums())
        with self._writing(PLAYED):
            if keep_tasks:
                (self.path / JOURNAL).replace(self.path / PLAYED)
            else:
                (self.path / JOURNAL).unlink()

    def _save_record(self, **more: Any) -> None:
        save_text(json.dumps(self.record | more, indent=2) + "\n", self.path / RECORD)

    @contextmanager
    def _writing(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.path / name}: cannot be written: {error.strerror}") from None


def _line(key: Key, outcome: Outcome) -> str:
    return "\n" + json.dumps([*key, *outcome], separators=(",", ":"))


@cache
def our_version() -> str:
    """The release, and a digest of the source, which also changes between releases."""
    files = sorted(file for package in OUR_PACKAGES for file in package.rglob("*.py"))
    return f"{VERSION}+{hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()[:8]}"
