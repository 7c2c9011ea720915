"""The chase's experiments: a run, a sweep over one parameter, and the defective drone."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, Unpack

import numpy as np
import xarray as xr

from experiments.chase.entrants import Agents, Hidden, parse_entrants
from experiments.chase.report import csv_rows, draw_results
from experiments.chase.results import as_dataset
from experiments.chase.scenario import MAX_GAMES, MAX_GRAPHS, Scenario, ScenarioOptions
from experiments.chase.solving import optima
from experiments.chase.tally import Experiment
from experiments.report.protection import writes_files
from experiments.report.results import folder_files
from experiments.report.storage import stamp
from experiments.runner.hosting import Compute
from experiments.runner.options import ClusterOptions, HostOptions
from experiments.runner.study import Study, leave_out
from model.errors import InputError, check_count
from model.io.text import FilePath
from model.nodes import node_coordinate
from model.options import declared, require_known

MAX_KEPT_GAMES = 10_000_000  # with `per_game`, for all agents together
_OF_GRAPHS = ("nodes", "reach", "max_degree")
_OF_MODEL = ("prey", "predator", "distraction", "range", "false_negative", "false_positive")
VARIABLE = (*_OF_MODEL, *_OF_GRAPHS, "flee_radius", "rounds", "predator_start", "shared_node")
FILES = folder_files("win_rates.png", draw_results, results=csv_rows)

Variation = str | Mapping[str, Sequence[float | str]]


class RunOptions(ScenarioOptions, HostOptions, total=False):
    graphs: int  # generated ones; default 100
    games: int  # on each graph; default 1,000
    per_game: bool  # also keep each game's `outcome` and `rounds`
    out: FilePath | None  # a folder for the results, from which an interrupted run resumes
    scheduler: str | None  # the address of a Dask cluster


@writes_files
def run(
    agents: Agents = "1-8", *, hidden: Hidden = None, overwrite: bool = False, **options: Unpack[RunOptions]
) -> xr.Dataset:
    """Play `games` games on each of `graphs` graphs with each agent: names, numbers, classes or partials."""
    return _conduct(agents, hidden, options)


@writes_files
def sweep(
    vary: Variation,
    agents: Agents = "1-8",
    *,
    hidden: Hidden = None,
    overwrite: bool = False,
    **options: Unpack[RunOptions],
) -> xr.Dataset:
    """`run` for each value of one parameter, given as {"distraction": [0, 0.2]} or "distraction=0,0.2"."""
    name, values = _parse_variation(vary)
    return _conduct(agents, hidden, options, name, {value: {name: value} for value in values})


@writes_files
def drone(
    agents: Agents = "7,8,planner", *, overwrite: bool = False, **options: Unpack[RunOptions]
) -> xr.Dataset:
    """With both animals hidden: a perfect drone, a defect that is ignored, and one that is allowed for.

    The defect is `false_negative` and `false_positive`; if neither is given, 10% misses.
    """
    if options.get("sensor") is not None:
        raise InputError("drone compares error rates, so it cannot take `sensor=`")
    misses = options.get("false_negative")
    if (misses is None or (isinstance(misses, Real) and not misses)) and not options.get("false_positive"):
        options["false_negative"] = 0.1
    cases: dict[str, dict[str, Any]] = {
        "perfect": {"false_negative": 0.0, "false_positive": 0.0},
        "defect ignored": {"assume_perfect_drone": True},
        "defect allowed for": {"assume_perfect_drone": False},
    }
    return _conduct(agents, "both", options, "drone", cases)


def _conduct(
    agents: Agents,
    hidden: Hidden,
    options: Any,
    varied: str | None = None,
    cases: Mapping[Any, Mapping[str, Any]] | None = None,
) -> xr.Dataset:
    """`cases` has, for each value of what is varied, the options that it changes."""
    require_known(options, RunOptions.__annotations__)
    compute = Compute.of(options)
    options = {name: value for name, value in options.items() if name not in declared(ClusterOptions)}
    graphs = check_count("--graphs", options.pop("graphs", 100), 1, MAX_GRAPHS)
    games = check_count("--games", options.pop("games", 1000), 1, MAX_GAMES)
    per_game, out = bool(options.pop("per_game", False)), options.pop("out", None)
    base = Scenario.of(**options)
    entrants, graphs = parse_entrants(agents, hidden), 1 if base.own_graph else graphs
    scenarios = [base.but(changes) for changes in cases.values()] if cases else [base]
    if per_game:
        kept = len(scenarios) * len(entrants) * graphs * games
        check_count("the number of games that `per_game=True` keeps", kept, 1, MAX_KEPT_GAMES)
    experiment = Experiment(entrants, scenarios, graphs, games, per_game)
    names = list(dict.fromkeys(entrant.name for entrant in entrants))
    users = {entrant.name: entrant.plugin.fingerprint for entrant in entrants if entrant.plugin}
    attributes = stamp(
        "chase-results",
        agents=",".join(names),
        settings=",".join(dict.fromkeys(entrant.hidden for entrant in entrants)),
        agent_digests=",".join(users.values()) or None,
        graphs=graphs,
        games_per_graph=games,
        per_game=per_game or None,
        **base.parameters() | {str(varied): None},
        varied=varied,
    )

    def summarise(played: Iterator[Any]) -> xr.Dataset:
        tally = experiment.add_up(played)
        stopped = leave_out(tally.stopped, names)
        parts = [as_dataset(experiment, tally, index) for index in range(len(scenarios))]
        if graphs == 1:
            for part, scenario in zip(parts, scenarios, strict=True):
                part["optimum"] = "hidden", optima(scenario, part["hidden"].values.tolist())
        results = xr.concat(parts, xr.DataArray(list(cases), dims=varied, name=varied)) if cases else parts[0]
        if graph := base.own_graph:
            results["edges"] = ("edge", "end"), node_coordinate(graph.labels)[graph.edges]
        return results.assign_attrs(attributes | stopped)

    return Study(
        parameters={**attributes, "values": list(cases or ())},
        tasks=experiment.tasks(),
        count=len(scenarios) * graphs * len(experiment.firsts),
        play=experiment.play,
        summarise=summarise,
        files=FILES,
        users=users,
        agents_in=lambda task: names,
        compiled=True,
        most_stops=1,
        defaults=Scenario().options(),
    ).conduct(compute, out)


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
