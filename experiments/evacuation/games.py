"""One two-vehicle game."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from agents.evacuation.human import Human
from agents.evacuation.players import MAX_DEPTH, MODES, Contestant, SharedSearch, default_budget
from experiments.evacuation.record import Record
from experiments.evacuation.report import draw_routes
from experiments.evacuation.simulator import Show, as_scenario, simulate
from experiments.report.protection import writes_files
from experiments.report.results import Outputs
from experiments.report.storage import stamp
from model.errors import InputError, check_count
from model.evacuation.rules import SAVED
from model.evacuation.scenario import Scenario
from model.evacuation.world import Simulation
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class GameResult:
    scores: list[int]
    exact: bool  # the game was played out, and no search behind a move was cut off
    expansions: int
    paths: list[list[int]]
    record: Record = field(repr=False, compare=False)
    parameters: dict[str, Any] = field(repr=False, compare=False)

    def summary(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("scores", "exact", "expansions", "paths")}

    def to_dataset(self) -> xr.Dataset:
        outcome = {"exact": self.exact, "expansions": self.expansions, "time": self.record.last_delivery}
        return self.record.to_dataset(stamp("evacuation-game", **self.parameters, **outcome))


@writes_files
def game(
    scenario: Scenario | FilePath,
    mode: str,
    starts: Sequence[int],
    *,
    k: float = 0,
    depth: int | None = None,
    human: int | None = None,
    budget: int | None = None,
    max_steps: int = 10_000,
    seed: int = 0,
    show: Show | None = None,
    out: FilePath | None = None,
    route_map: FilePath | None = None,
    overwrite: bool = False,
) -> GameResult:
    """Play a game out, the first start first. `human` is the side, 1 or 2, that the keyboard takes.

    Nothing in a game is random, so `seed` is only recorded.
    """
    scenario, mode = as_scenario(scenario), str(mode).lower()
    if mode not in MODES:
        raise InputError(f"unknown mode {mode!r}; expected {', '.join(MODES)}")
    if len(starts) != 2:
        raise InputError(f"a game needs two starts, such as 2,1; {len(starts)} were given")
    if human is not None:
        check_count("--human", human, 1, 2)
    plies = None if depth is None else min(check_count("--depth", depth), MAX_DEPTH)
    seed, outputs = check_count("--seed", seed, 0), Outputs(out, route_map, draw_routes)
    world = Simulation(scenario, k, starts)
    max_steps = check_count("--max-steps", max_steps, 1, 10**6)
    budget = default_budget(world) if budget is None else check_count("--budget", budget)
    search = SharedSearch(world, MODES[mode], plies, budget, max_steps)
    players = [Contestant(search, Human() if side == human else None) for side in (1, 2)]
    record = Record(world, ["human" if side == human else mode for side in (1, 2)])
    simulate(record, players, lambda: search.over, max_steps, show)
    if depth is not None and not search.fits:
        warnings.warn(f"depth {depth} did not fit the budget, so some searches stopped sooner", stacklevel=2)
    parameters = {"deadline": scenario.deadline, "mode": mode, "k": float(k), "depth": depth, "human": human}
    parameters |= {"budget": budget, "max_steps": max_steps, "seed": seed}
    exact = search.exact and search.over and len(record) < max_steps
    scores, paths = world.vehicles[:, SAVED].tolist(), [record.path(0), record.path(1)]
    outcome = GameResult(scores, exact, search.expansions, paths, record, parameters)
    if out or route_map:
        outputs.save(outcome.to_dataset())
    return outcome
