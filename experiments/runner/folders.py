"""A run's `--out` folder: which run it belongs to, and the journal that lets that run resume."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from experiments.output.protection import overwriting
from experiments.output.storage import check_writable, whole_file
from model.errors import InputError
from model.formats import FORMAT_VERSION
from model.io.text import FilePath, read_text


class RunFolder:
    """Holds one run. `run.json` has its parameters; `journal.jsonl` has its finished tasks, until it ends."""

    @overwriting()  # run.json says whose the files are
    def __init__(
        self,
        path: FilePath,
        parameters: Mapping[str, Any],
        outputs: Sequence[str],
        *,
        overwrite: bool = False,
    ) -> None:
        """Refuse, before any work, a folder that cannot take a run with the files `outputs`.

        Nothing in it changes until a task has finished, so a run that fails at once costs nothing.
        """
        self.path = Path(path)
        self._record, self._journal = check_writable(self.path / "run.json"), self.path / "journal.jsonl"
        self._parameters = json.loads(json.dumps({"format_version": FORMAT_VERSION, **parameters}))
        self._contents = [self._journal, *(check_writable(self.path / name) for name in outputs)]
        self._claimed = not overwrite and self._holds_this_run()

    def _holds_this_run(self) -> bool:
        found, used = _read_record(self._record), any(file.exists() for file in self._contents)
        if found is None and (used or self._record.exists()):
            self._refuse("results that no run.json of ours describes")
        if found is None or not used:
            return False
        for key in {**self._parameters, **found}:
            if (was := found.get(key)) != (now := self._parameters.get(key)):
                self._refuse(f"a run with different parameters ({key} was {was}, and is now {now})")
        return True

    def _refuse(self, conflict: str) -> NoReturn:
        raise InputError(f"{self.path} holds {conflict}; choose another --out, or pass --overwrite")

    @overwriting()
    def _claim(self) -> None:
        for file in self._contents:
            file.unlink(missing_ok=True)
        with whole_file(self._record) as draft:
            draft.write_text(json.dumps(self._parameters, indent=2) + "\n", encoding="utf-8")
        self._claimed = True

    def finished_tasks(self) -> dict[int, Any]:
        if not (self._claimed and self._journal.exists()):
            return {}
        finished = {}
        for line in self._journal.read_bytes().splitlines():
            try:
                index, result = json.loads(line)
            except ValueError:  # cut short by the interruption: that task runs again
                continue
            finished[index] = result
        return finished

    def record(self, index: int, result: Any) -> None:
        try:
            if not self._claimed:
                self._claim()
            with self._journal.open("a", encoding="utf-8") as journal:
                journal.write("\n" + json.dumps([index, result]))
        except OSError as error:
            raise InputError(f"{self._journal}: cannot be written: {error.strerror}") from None

    def finish(self) -> None:
        """Call once the outputs are written."""
        self._journal.unlink(missing_ok=True)


def _read_record(record: Path) -> dict[str, Any] | None:
    try:
        found = dict(json.loads(read_text(record)))
    except (ValueError, TypeError):
        return None
    return found if "format_version" in found else None
