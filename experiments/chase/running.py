"""The chase's experiments: a run, a sweep over one parameter, and the defective drone."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from experiments.chase.entrants import Agents, Entrant, Hidden, parse_entrants
from experiments.chase.pictures import draw_results
from experiments.chase.players import check_fits
from experiments.chase.results import as_dataset, result_rows
from experiments.chase.scenario import MAX_GAMES, MAX_GRAPHS, Scenario
from experiments.chase.tally import Experiment, play_all
from experiments.output.figures import save_figure
from experiments.output.protection import overwriting
from experiments.output.storage import save_csv, save_dataset, stamp
from experiments.runner.folders import RunFolder
from experiments.runner.parallel import Compute
from experiments.runner.watchdog import PATIENCE, check_patience
from model.errors import InputError, check_count
from model.io.text import FilePath
from model.nodes import node_coordinate

OUTPUTS = ("results.nc", "results.csv", "win_rates.png")
VARIABLE = (
    "distraction",
    "false_negative",
    "false_positive",
    "nodes",
    "reach",
    "max_degree",
    "flee_radius",
    "rounds",
    "predator_start",
    "shared_node",
)

Variation = str | Mapping[str, Sequence[float | str]]


def run(
    agents: Agents = "1-8", *, hidden: Hidden = None, graphs: int = 100, games: int = 1000, **options: Any
) -> xr.Dataset:
    """Play `games` games on each graph with each agent.

    `agents` holds names, numbers or classes. The other options are the command's, as keywords: `out`,
    `overwrite`, `workers`, `scheduler` and `patience`, and those of the world, such as `graph` and `seed`.
    """
    return _Request.of(agents, hidden, graphs, games, **options).conduct()


def sweep(
    vary: Variation,
    agents: Agents = "1-8",
    *,
    hidden: Hidden = None,
    graphs: int = 100,
    games: int = 1000,
    **options: Any,
) -> xr.Dataset:
    """`run` for each value of one parameter, given as {"distraction": [0, 0.2]} or "distraction=0,0.2"."""
    name, values = _parse_variation(vary)
    request = _Request.of(agents, hidden, graphs, games, **options)
    return request.conduct(name, {value: request.scenario.but(**{name: value}) for value in values})


def drone(
    agents: Agents = "7,8,planner", *, graphs: int = 100, games: int = 1000, **options: Any
) -> xr.Dataset:
    """With both animals hidden: a perfect drone, a defect that is ignored, and one that is allowed for.

    The defect is `false_negative` and `false_positive`; if neither is given, 10% misses.
    """
    if not (options.get("false_negative") or options.get("false_positive")):
        options["false_negative"] = 0.1
    request = _Request.of(agents, "both", graphs, games, **options)
    cases = {
        "perfect": request.scenario.but(false_negative=0.0, false_positive=0.0),
        "defect ignored": request.scenario.but(assume_perfect_drone=True),
        "defect allowed for": request.scenario.but(assume_perfect_drone=False),
    }
    return request.conduct("drone", cases)


@dataclass(frozen=True)
class _Request:
    entrants: list[Entrant]
    scenario: Scenario
    graphs: int
    games: int
    compute: Compute
    patience: float
    out: FilePath | None
    overwrite: bool

    @classmethod
    def of(cls, agents: Agents, hidden: Hidden, graphs: int, games: int, **options: Any) -> "_Request":
        compute = Compute(options.pop("workers", None), options.pop("scheduler", None))
        out, overwrite = options.pop("out", None), options.pop("overwrite", False)
        patience = check_patience(options.pop("patience", PATIENCE))
        graphs, games = (
            check_count("--graphs", graphs, 1, MAX_GRAPHS),
            check_count("--games", games, 1, MAX_GAMES),
        )
        scenario = Scenario.of(**options)
        graphs = 1 if scenario.own_graph else graphs
        return cls(parse_entrants(agents, hidden), scenario, graphs, games, compute, patience, out, overwrite)

    def conduct(self, varied: str | None = None, cases: Mapping[Any, Scenario] | None = None) -> xr.Dataset:
        scenarios = list(cases.values()) if cases else [self.scenario]
        for scenario in scenarios:
            check_fits(self.entrants, scenario)
        attributes = stamp("chase-results", **{**self._parameters(), str(varied): None}, varied=varied)
        identity = {**attributes, "values": list(cases or ())}
        folder = (
            None if self.out is None else RunFolder(self.out, identity, OUTPUTS, overwrite=self.overwrite)
        )
        experiment = Experiment(self.entrants, scenarios, self.graphs, self.games, self.patience)
        tally = play_all(experiment, self.compute, folder)
        if all(entrant.name in tally.stopped for entrant in self.entrants):
            if folder:
                folder.finish()
            raise InputError(next(iter(tally.stopped.values())))
        for report in tally.stopped.values():
            warnings.warn(report, stacklevel=3)

        parts = [as_dataset(experiment, tally, index) for index in range(len(scenarios))]
        results = xr.concat(parts, xr.DataArray(list(cases), dims=varied, name=varied)) if cases else parts[0]
        if graph := self.scenario.own_graph:
            results["edges"] = ("edge", "end"), node_coordinate(graph.labels)[graph.edges]
        results.attrs = attributes | ({"stopped": json.dumps(tally.stopped)} if tally.stopped else {})
        if folder:
            _save(results, folder)
        return results

    def _parameters(self) -> dict[str, Any]:
        plugins = {entrant.name: entrant.plugin.fingerprint for entrant in self.entrants if entrant.plugin}
        return {
            "agents": ",".join(dict.fromkeys(entrant.name for entrant in self.entrants)),
            "settings": ",".join(dict.fromkeys(entrant.hidden for entrant in self.entrants)),
            "agent_digests": ",".join(plugins.values()) or None,
            "graphs": self.graphs,
            "games_per_graph": self.games,
            **self.scenario.parameters(),
        }


@overwriting()
def _save(results: xr.Dataset, folder: RunFolder) -> None:
    dataset, table, figure = (folder.path / name for name in OUTPUTS)
    save_dataset(results, dataset)
    rows = result_rows(results)
    for row in rows:
        row["interval_low"], row["interval_high"] = row.pop("interval")
        row.setdefault("predator_start", results.attrs.get("predator_start"))
    save_csv(list(rows[0]), (list(row.values()) for row in rows), table)
    save_figure(draw_results(results), figure)
    folder.finish()


def _parse_variation(vary: Variation) -> tuple[str, list[Any]]:
    if isinstance(vary, str):
        name, _, listed = vary.partition("=")
        vary = {name: [_value(word.strip()) for word in listed.split(",") if word.strip()]}
    if len(vary) != 1:
        raise InputError("--vary takes exactly one parameter")
    [(name, values)] = vary.items()
    parameter = name.strip().lower().lstrip("-").replace("-", "_")
    if parameter not in VARIABLE:
        names = ", ".join(known.replace("_", "-") for known in VARIABLE)
        raise InputError(f"--vary: cannot vary {name!r}; expected one of {names}")
    plain = np.array(values, object, ndmin=1).tolist()
    if not plain or not all(isinstance(value, Real | str) for value in plain):
        raise InputError(f"--vary: expected values, as in {name}=V1,V2,…")
    return parameter, list(dict.fromkeys(np.asarray(value).item() for value in plain))


def _value(word: str) -> float | str:
    """The parameter's own check refuses a word where it needs a number."""
    try:
        return int(word) if word.isdigit() else float(word)
    except ValueError:
        return word
