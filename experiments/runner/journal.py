"""What a study has done so far: its finished tasks, and the agents that it has withdrawn."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from experiments.runner.workers import Outcome

MOST_STOPS = 5


class Key(NamedTuple):
    task: Any
    withdrawn: tuple[str, ...]  # those of its agents that had been


@dataclass
class Journal:
    """It is told of tasks in their order, so that the number of workers cannot change who is withdrawn."""

    agents_in: Callable[[Any], Iterable[str]] = lambda task: ()
    most_stops: int = MOST_STOPS  # the tasks in which an agent may hang or crash, before it is withdrawn
    withdrawn: dict[str, str] = field(default_factory=dict)  # with the reasons
    earlier: dict[Key, Outcome] = field(default_factory=dict)  # from an earlier run
    keep: Callable[[Key, Outcome], None] | None = None
    _stops: Counter[str] = field(default_factory=Counter)

    def key(self, task: Any) -> Key:
        if not self.withdrawn:
            return Key(task, ())
        return Key(task, tuple(agent for agent in self.agents_in(task) if agent in self.withdrawn))

    def find(self, task: Any) -> Outcome | None:
        return self.earlier.get(self.key(task)) if self.earlier else None

    def record(self, task: Any, outcome: Outcome) -> None:
        if self.keep and not self.find(task):
            self.keep(self.key(task), outcome)
        for agent in outcome.stopped:
            self._stops[agent] += 1
            if self._stops[agent] == self.most_stops:
                self.withdrawn.setdefault(agent, self.reason)

    @property
    def reason(self) -> str:
        return f"withdrawn after it hung or crashed in {self.most_stops} games"
