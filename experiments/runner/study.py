"""A study: many tasks, and their summary. This owns its identity, resuming, hangs and saving."""

from __future__ import annotations

import json
import logging
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.report.protection import may_overwrite
from experiments.runner.folders import RunFolder
from experiments.runner.hosting import Compute
from experiments.runner.parallel import MOST_STOPS, Journal, Key, Pool
from experiments.runner.watchdog import Stopped
from experiments.runner.workers import Outcome
from model.io.text import FilePath
from model.support.formats import FORMAT_VERSION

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
    is_fault: Callable[[Any], bool] = lambda result: False  # a kept task with such a result is always checked

    def conduct(self, compute: Compute, out: FilePath | None = None) -> xr.Dataset:
        """Call it from a function that `@writes_files`, whose `overwrite` starts the folder afresh."""
        journal = Journal(self.agents_in, self.most_stops, dict(self.withdrawn))
        if out is None:
            with self._pool(compute) as pool:
                return self._play_all(pool, journal)
        afresh = may_overwrite()
        record = {"format_version": FORMAT_VERSION, **self.parameters, "versions": self.versions}
        with RunFolder(out, record, self.files) as folder:
            if not afresh:
                self._adopt(folder)
            journal.earlier = folder.earlier
            journal.keep = folder.keep
            try:
                with self._pool(compute) as pool:
                    self._verify(folder, pool)
                    self._report_kept(folder)
                    results = self._play_all(pool, journal)
            except Stopped:  # no agent is left, so there is nothing to resume
                folder.finish(keep_tasks=False)
                raise
            folder.claim()
            for name, write in self.files.items():
                write(results, folder.path / name)
            folder.finish(keep_tasks=self.versions is not None)
        return results

    def _pool(self, compute: Compute) -> Pool:
        return Pool(self.play, self.count, compute, compiled=self.compiled, hosted=bool(self.users))

    def _play_all(self, pool: Pool, journal: Journal) -> xr.Dataset:
        with closing(pool.run(self.tasks, self.count, journal)) as finished:
            return self.summarise(finished)

    def _adopt(self, folder: RunFolder) -> None:
        """Take over the finished tasks of the same run, and refuse a folder that holds another."""
        found = folder.read_record()
        if found is None:
            return
        now = folder.record
        before = {key: value for key, value in self.defaults.items() if key in now} | found
        old_versions = before.get("versions") or {}
        may_differ = {"pursuit", "versions"}
        if old_versions and old_versions.keys() <= now["versions"].keys():  # no agent has been left out
            may_differ.update(self.roster)
        differing = [key for key in now | before if before.get(key) != now.get(key)]
        for key in differing:
            if key not in may_differ:
                change = f"{key} was {before.get(key)}, and is now {now.get(key)}"
                folder.refuse(f"a run with different parameters ({change})")
        if "pursuit" not in differing:
            changed = {agent for agent, version in old_versions.items() if version != now["versions"][agent]}
            for key, outcome in folder.read_tasks():
                if changed.isdisjoint(self.agents_in(key.task)):
                    folder.earlier[key] = outcome
        elif folder.unfinished:
            folder.refuse("an unfinished run of another version of pursuit")
        if not differing:
            folder.outdated = []

    def _verify(self, folder: RunFolder, pool: Pool) -> None:
        """No digest sees the data that an agent reads, such as its weights. Replaying a few tasks does."""
        earlier = folder.earlier
        agrees: dict[Key, bool] = {}
        while sample := self._sample(earlier):
            for key, result in self._replay([key for key in sample if key not in agrees], pool):
                agrees[key] = json.dumps(result) == json.dumps(earlier[key].result)
            differing = [key for key in sample if not agrees[key]]
            if not differing:
                return
            suspects = Counter(agent for key in differing for agent in self._users_in(key))
            if self.versions is None or not suspects:
                cause = f"{' or '.join(suspects) or 'the code'} or what it reads has changed"
                folder.refuse(f"finished games that now play differently: {cause}, or ignores the seed")
            [(changed, _)] = suspects.most_common(1)
            warnings.warn(f"{changed} no longer plays as it did, so its games are played again", stacklevel=2)
            for key in list(earlier):
                if changed in self.agents_in(key.task):
                    del earlier[key]

    def _replay(self, keys: list[Key], pool: Pool) -> Iterator[tuple[Key, Any]]:
        """Each task's result now, without the agents that had been withdrawn from it."""
        for withdrawn in {key.withdrawn for key in keys}:
            tasks = [key.task for key in keys if key.withdrawn == withdrawn]
            journal = Journal(self.agents_in, self.most_stops)
            journal.withdrawn = {agent: self.withdrawn.get(agent, journal.reason) for agent in withdrawn}
            for task, result in pool.run(tasks, len(tasks), journal):
                yield Key(task, withdrawn), result

    def _sample(self, earlier: Mapping[Key, Outcome]) -> list[Key]:
        """The first, middle and last task of each user's agent, and its faults. Without any, the last task.

        A task that hung or crashed is not among them, since that would be a long wait.
        """
        sound = [key for key, outcome in earlier.items() if set(outcome.stopped) <= set(key.withdrawn)]
        by_agent = defaultdict(list)
        for key in sound:
            for agent in self._users_in(key):
                by_agent[agent].append(key)
        chosen = [keys[place] for keys in by_agent.values() for place in (0, len(keys) // 2, -1)]
        chosen += [key for key in sound if not key.withdrawn and self.is_fault(earlier[key].result)]
        if not chosen and self.versions is None:
            return sound[-1:]
        return list(dict.fromkeys(chosen))

    def _users_in(self, key: Key) -> list[str]:
        return [
            agent for agent in self.agents_in(key.task) if agent in self.users and agent not in key.withdrawn
        ]

    def _report_kept(self, folder: RunFolder) -> None:
        if self.versions is None or not folder.earlier:
            return
        tasks = {key.task for key in folder.earlier}
        kept = {agent for task in tasks for agent in self.agents_in(task)}
        message = f"{folder.path}: kept {len(tasks):,} of {self.count:,} games, among "
        message += ", ".join(agent for agent in self.versions if agent in kept)
        if others := [agent for agent in self.versions if agent not in kept]:
            message += f"; playing those of {', '.join(others)}"
        logging.getLogger("pursuit").info("%s", message)


def leave_out(reports: Mapping[str, str], agents: Iterable[str]) -> dict[str, str]:
    """Tell of the agents that hung or crashed, and return the attribute that records them."""
    if reports.keys() >= set(agents):
        raise Stopped(next(iter(reports.values())))
    for agent, report in reports.items():
        warnings.warn(f"{agent} is left out of the results: {report}", stacklevel=2)
    return {"stopped": json.dumps(reports)} if reports else {}
