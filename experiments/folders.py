"""A run's `--out` folder: which run it belongs to, and the journal that lets that run resume."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from experiments.storage import FORMAT_VERSION, check_writable, whole_file
from model.errors import InputError
from model.text import FilePath, read_text


class RunFolder:
    """Holds one run. `run.json` has its parameters; `journal.jsonl` has its finished tasks, until it ends."""

    def __init__(
        self,
        path: FilePath,
        parameters: Mapping[str, Any],
        outputs: Sequence[str],
        *,
        overwrite: bool = False,
    ) -> None:
        """Claim the folder for a run that will write the files `outputs`, or refuse before any work."""
        self.path = Path(path)
        self._journal = self.path / "journal.jsonl"
        record = check_writable(self.path / "run.json")
        wanted = json.loads(json.dumps({"format_version": FORMAT_VERSION, **parameters}))
        ours = [record, self._journal, *(check_writable(self.path / name) for name in outputs)]
        if overwrite:
            for file in ours:
                file.unlink(missing_ok=True)
        elif any(file.exists() for file in ours) and (conflict := _conflict(record, wanted)):
            raise InputError(f"{self.path} holds {conflict}; choose another --out, or pass --overwrite")
        with whole_file(record) as draft:
            draft.write_text(json.dumps(wanted, indent=2) + "\n", encoding="utf-8")

    def finished_tasks(self) -> dict[int, Any]:
        if not self._journal.exists():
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
            with self._journal.open("a", encoding="utf-8") as journal:
                journal.write("\n" + json.dumps([index, result]))
        except OSError as error:
            raise InputError(f"{self._journal}: cannot be written: {error.strerror}") from None

    def finish(self) -> None:
        """Call once the outputs are written."""
        self._journal.unlink(missing_ok=True)


def _conflict(record: Path, wanted: dict[str, Any]) -> str:
    try:
        found = dict(json.loads(read_text(record)))
    except (ValueError, TypeError):
        return "results that no run.json describes"
    for key in {**wanted, **found}:
        if found.get(key) != wanted.get(key):
            return (
                f"a run with different parameters ({key} was {found.get(key)}, and is now {wanted.get(key)})"
            )
    return ""
