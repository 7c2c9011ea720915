"""One two-vehicle game."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

from agents.evacuation.agent import Human
from agents.evacuation.players import MAX_DEPTH, MODES, Contestant, SharedSearch, default_budget
from experiments.evacuation.options import GameOptions
from experiments.evacuation.report import KINDS, draw_routes
from experiments.evacuation.simulator import Record, Show, simulate
from experiments.report.outputs import Outputs
from experiments.report.protection import writes_files
from experiments.report.storage import stamp
from model.errors import InputError
from model.evacuation.rules import SAVED
from model.evacuation.scenario import Scenario, as_scenario
from model.evacuation.world import Simulation
from model.io.text import FilePath
from model.support.options import documents, require_known, with_defaults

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
@documents(GameOptions)
def game(
    scenario: Scenario | FilePath,
    mode: str,
    starts: Sequence[int],
    *,
    show: Show | None = None,
    **keywords: Unpack[GameOptions],
) -> GameResult:
    """Play out a game between two vehicles. Nothing in it is random, so `seed` is only recorded.

    scenario, show: As for `run`.
    mode: What each vehicle maximises: adversarial, semi or cooperative.
    starts: The two start vertices. The first moves first.
    """
    options = with_defaults(keywords, GameOptions)
    scenario = as_scenario(scenario)
    if scenario.floods:
        raise InputError(
            "a game takes no chances (B, F, #W, #CUT or #LEAK); `run` lets two agents share them"
        )
    mode = str(mode).lower()
    require_known([mode], MODES, "mode")
    if len(starts) != 2:
        raise InputError(f"a game needs two starts, such as 2,1; {len(starts)} were given")
    outputs = Outputs(options["out"], options["route_map"], draw_routes, KINDS["evacuation-game"])
    world = Simulation(scenario, options["k"], starts)
    depth = options["depth"]
    max_steps = options["max_steps"]
    options["budget"] = options["budget"] or default_budget(world)

    search = SharedSearch(world, MODES[mode], depth and min(depth, MAX_DEPTH), options["budget"], max_steps)
    players = [Contestant(search, Human() if side == options["human"] else None) for side in (1, 2)]
    record = Record(world, ["human" if side == options["human"] else mode for side in (1, 2)])
    simulate(record, players, lambda: search.over, max_steps, show)
    if depth is not None and not search.fits:
        warnings.warn(f"depth {depth} did not fit the budget, so some searches stopped sooner", stacklevel=2)

    stored = {name: options[name] for name in ("k", "depth", "human", "budget", "max_steps", "seed")}
    outcome = GameResult(
        scores=world.vehicles[:, SAVED].tolist(),
        exact=search.exact and search.over and len(record) < max_steps,
        expansions=search.expansions,
        paths=[record.path(0), record.path(1)],
        record=record,
        parameters={"deadline": scenario.deadline, "mode": mode, **stored},
    )
    if outputs.dataset or outputs.picture:
        outputs.save(outcome.to_dataset())
    return outcome
