"""A study: many tasks, and their summary. This owns its identity, resuming, hangs and saving."""

from __future__ import annotations

import json
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.report.protection import may_overwrite
from experiments.runner.folders import RunFolder
from experiments.runner.hosting import Compute
from experiments.runner.journal import MOST_STOPS, Journal, Key
from experiments.runner.parallel import Pool
from experiments.runner.watchdog import Stopped
from model.formats import FORMAT_VERSION
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, kw_only=True)
class Study:
    """What a world supplies."""

    parameters: Mapping[str, Any]  # all that decides the results
    tasks: Iterable[tuple[Any, ...]]  # of numbers and text
    count: int
    play: Callable[[Any], Any]  # from a task to plain JSON values
    summarise: Callable[[Iterator[tuple[Any, Any]]], xr.Dataset]  # from each task and its result, in order
    files: Mapping[str, Callable[[xr.Dataset, Path], None]]  # how each output is written
    users: Collection[str]  # the names of users' agents
    agents_in: Callable[[Any], Iterable[str]]  # those that play in a task
    compiled: bool = False  # our own agents release the GIL
    most_stops: int = MOST_STOPS  # the tasks in which an agent may hang or crash, before it is withdrawn
    withdrawn: Mapping[str, str] = field(default_factory=dict)  # from the start, with the reasons
    defaults: Mapping[str, Any] = field(default_factory=dict)  # of parameters that a run.json may lack
    # With a digest for each agent, tasks are kept, and a later run with agents changed or added runs only
    # theirs. The parameters in `roster` may then differ.
    versions: Mapping[str, str] | None = None
    roster: Collection[str] = ()

    def conduct(self, compute: Compute, out: FilePath | None = None) -> xr.Dataset:
        """Call it from a function that `@writes_files`, whose `overwrite` starts the folder afresh."""
        journal, afresh = Journal(self.agents_in, self.most_stops, dict(self.withdrawn)), may_overwrite()
        with ExitStack() as stack:
            folder = None
            if out is not None:
                record = {"format_version": FORMAT_VERSION, **self.parameters, "versions": self.versions}
                folder = stack.enter_context(RunFolder(out, record, self.files))
                if not afresh:
                    self._adopt(folder)
                journal.earlier, journal.keep = folder.earlier, folder.keep
            try:
                with Pool(
                    self.play, self.count, compute, compiled=self.compiled, hosted=bool(self.users)
                ) as pool:
                    if folder:
                        self._verify(folder, pool)
                    with closing(pool.run(self.tasks, self.count, journal)) as finished:  # type: ignore[type-var]
                        results = self.summarise(finished)
            except Stopped:  # no agent is left, so there is nothing to resume
                if folder:
                    folder.finish(keep_tasks=False)
                raise
            if folder:
                folder.claim()
                for name, write in self.files.items():
                    write(results, folder.path / name)
                folder.finish(keep_tasks=self.versions is not None)
        return results

    def _adopt(self, folder: RunFolder) -> None:
        """Take over the finished tasks of the same run, and refuse a folder that holds another."""
        if (found := folder.read_record()) is None:
            return
        now, were = folder.record, found.get("versions") or {}
        found = {key: value for key, value in self.defaults.items() if key in now} | found
        grown = were and were.keys() <= (self.versions or {}).keys()
        differing = [key for key in {**now, **found} if found.get(key) != now.get(key)]
        for key in differing:
            if key not in ("pursuit", "versions", *(self.roster if grown else ())):
                change = f"{key} was {found.get(key)}, and is now {now.get(key)}"
                folder.refuse(f"a run with different parameters ({change})")
        if "pursuit" not in differing:
            changed = {agent for agent, version in were.items() if version != now["versions"][agent]}
            kept = (entry for entry in folder.read_tasks() if changed.isdisjoint(self.agents_in(entry[0][0])))
            folder.earlier.update(kept)
        elif folder.unfinished:
            folder.refuse("an unfinished run of another version of pursuit")
        if not differing:
            folder.outdated = []

    def _verify(self, folder: RunFolder, pool: Pool) -> None:
        """No digest sees all that an agent depends on, such as its weights. Replaying a few tasks does."""
        earlier, agrees = folder.earlier, dict[Key, bool]()
        while sample := self._sample(earlier):
            fresh = [key for key in sample if key not in agrees]
            for withdrawn in {key[1] for key in fresh}:
                tasks = [key[0] for key in fresh if key[1] == withdrawn]
                again = Journal(self.agents_in, self.most_stops)
                again.withdrawn = {agent: self.withdrawn.get(agent, again.reason) for agent in withdrawn}
                for task, result in pool.run(tasks, len(tasks), again):
                    key = task, withdrawn
                    agrees[key] = json.dumps(result) == json.dumps(earlier[key].result)
            if not (differing := [key for key in sample if not agrees[key]]):
                return
            suspects = Counter(agent for key in differing for agent in self._users_in(key))
            if self.versions is None or not suspects:
                cause = f"{' or '.join(suspects) or 'the code'} or what it reads has changed"
                folder.refuse(f"finished games that now play differently: {cause}, or ignores the seed")
            [(changed, _)] = suspects.most_common(1)
            warnings.warn(f"{changed} no longer plays as it did, so its games are played again", stacklevel=2)
            for key in [key for key in earlier if changed in self.agents_in(key[0])]:
                del earlier[key]

    def _sample(self, earlier: Mapping[Key, Any]) -> list[Key]:
        """The first, middle and last task of each user's agent; or without any, the last task."""
        sound = [key for key, outcome in earlier.items() if set(outcome.stopped) <= set(key[1])]
        by_agent = defaultdict(list)
        for key in sound:
            for agent in self._users_in(key):
                by_agent[agent].append(key)
        chosen = [keys[place] for keys in by_agent.values() for place in (0, len(keys) // 2, -1)]
        return list(dict.fromkeys(chosen)) or (sound[-1:] if self.versions is None else [])

    def _users_in(self, key: Key) -> list[str]:
        return [agent for agent in self.agents_in(key[0]) if agent in self.users and agent not in key[1]]


def leave_out(reports: Mapping[str, str], agents: Iterable[str]) -> dict[str, str]:
    """Tell of the agents that hung or crashed, and return the attribute that records them."""
    if reports.keys() >= set(agents):
        raise Stopped(next(iter(reports.values())))
    for agent, report in reports.items():
        warnings.warn(f"{agent} is left out of the results: {report}", stacklevel=2)
    return {"stopped": json.dumps(reports)} if reports else {}
