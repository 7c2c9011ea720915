"""Beliefs against the truth: a proper score (Gneiting and Raftery, 2007), error and coverage."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from inference.recursions.semirings import TIE
from model.core.graph import Graph
from model.core.nodes import NodeFinder, whole_number
from model.errors import InputError
from model.io import games
from model.io.datasets import require_result
from model.io.places import locate_rows
from model.io.rows import AXES
from model.io.tables import BLANK, Layout, Table, as_table
from model.maps.space import MapSpace
from model.maps.stored import stored_space
from model.support.arrays import Floats, Integers
from model.support.formats import FORMAT_VERSION

LEVELS = np.arange(1, 21) / 20

_TRUTH = Layout("the truth", {"round": [], "truth": [], **AXES}, ["round"], ["truth", *AXES])


def score(beliefs: Any, truth: Any = None) -> xr.Dataset:
    """The `log_score`, the `mean_error` and the `coverage(level)` of some beliefs, over all their rounds.

    `log_score` is the mean natural log of the probability on the true node: higher is better.
    `mean_error` is the distance from the belief's mean to the truth if the map has coordinates, and otherwise
    the expected number of edges between them. `coverage` is how often the smallest set that holds `level` of
    the belief held the truth. Where the set's last node takes it past the level, that node counts in part,
    so a calibrated model's coverage is the level itself.

    beliefs: what `track` returned; a chase's record, whose beliefs after each survey count; or a list.
    truth: for each, the true node in every round; or a table or file of round with truth, x,y or lon,lat,
        such as `simulate` returns. An empty cell is a round that is not scored. A chase's record is a
        truth too, and its own unless another is given.
    """
    if not isinstance(beliefs, list | tuple):
        beliefs, truth = [beliefs], [truth]
    if not beliefs:
        raise InputError("expected at least one result of track")
    truth = [None] * len(beliefs) if truth is None else truth
    if not isinstance(truth, list | tuple) or len(truth) != len(beliefs):
        raise InputError(f"expected a list of {len(beliefs)} truths, one for each result")
    runs = [
        _score_rounds(*_from_records(one, own)).assign(run=run)
        for run, (one, own) in enumerate(zip(beliefs, truth, strict=True))
    ]
    rounds = pd.concat(runs)
    above, tied = rounds[["above", "tied"]].to_numpy().T[..., None]
    with np.errstate(divide="ignore", invalid="ignore"):
        held = np.where(tied > 0, (LEVELS - above) / tied, 0).clip(0, 1)
        log_probability = np.log(rounds.probability.to_numpy())
    variables = {
        "log_score": log_probability.mean(),
        "mean_error": rounds.error.mean(),
        "coverage": ("level", held.mean(axis=0)),
        "ruled_out": (rounds.probability == 0).sum(),
        "log_probability": ("case", log_probability),
        "error": ("case", rounds.error.to_numpy()),
    }
    coordinates = {"level": LEVELS, **{name: ("case", rounds[name].to_numpy()) for name in ("run", "round")}}
    return xr.Dataset(variables, coordinates, {"kind": "score", "format_version": FORMAT_VERSION})


def _from_records(beliefs: Any, truth: Any) -> tuple[xr.Dataset, Any]:
    """The beliefs and the truth about one target, where either is a game's record."""
    beliefs = require_result(beliefs, "beliefs", games.KIND)
    target = beliefs.attrs.get("target")
    if "phase" in beliefs.coords:
        truth = beliefs if truth is None else truth
        role = getattr(truth, "coords", {}).get("role")
        beliefs = games.about_one(beliefs, role.item() if role is not None and not role.ndim else None)
        beliefs = beliefs.sel(phase="survey") if "phase" in beliefs.dims else beliefs
        target = beliefs["target"].item()
    if truth is None:
        raise InputError("expected the truth too: the true node in each round, or a table such as simulate's")
    if games.is_stored(truth):
        game = require_result(truth, games.KIND, expected="the true nodes, or a chase's record")
        is_open = game.attrs["hidden"] == "both" and "target" in game.dims
        role = games.about_one(game, target if is_open else None)["target"].item()
        truth = {"round": game["round"].values, "truth": game.position.sel(role=role).values}
    return beliefs, truth


def _score_rounds(beliefs: xr.Dataset, truth: Any) -> pd.DataFrame:
    """For each round: the truth's `probability`, that of nodes `above` or `tied` with it, and the error."""
    if "edges" not in beliefs:
        raise InputError("expected the whole dataset that track returns, which holds the map too")
    space = stored_space(beliefs)
    belief = beliefs.belief if "round" in beliefs.dims else beliefs.belief.expand_dims("round")
    rounds, nodes, places = _read_truth(space, belief["round"].values, truth)
    probability = belief.sel(round=rounds).values
    density = np.array([space.density(row) for row in probability])
    cases = np.arange(len(nodes))
    own = density[cases, nodes, None]
    above = density > own * (1 + TIE)
    tied = ~above & (density >= own * (1 - TIE))
    columns = {
        "round": rounds,
        "probability": probability[cases, nodes],
        "above": (probability * above).sum(axis=1),
        "tied": (probability * tied).sum(axis=1),
    }
    if places is None:
        return pd.DataFrame(columns).assign(error=_expected_edges(beliefs, space, probability, nodes))
    placed = ~np.isnan(space.plane.nodes[:, 0])
    mean = (
        probability[:, placed] @ space.plane.nodes[placed] / probability[:, placed].sum(axis=1, keepdims=True)
    )
    return pd.DataFrame(columns).assign(error=np.hypot(*(mean - places).T))


def _read_truth(space: MapSpace, rounds: Integers, truth: Any) -> tuple[Integers, Integers, Floats | None]:
    """The rounds that it gives, the node in each and, if the map has coordinates, the place on its plane."""
    table = _truth_table(rounds, truth)
    round = table.convert("round", whole_number, "a whole number")
    node = table.nodes("truth", space.finder)
    if "truth" in table.columns:  # any place beside it is that of a survey
        places = None if space.graph.coordinates is None else space.plane.nodes[node]
    else:
        xy = locate_rows(table, space, node, table.absent(np.inf))
        places = space.plane.flat(xy)
        node = np.where(node == BLANK, BLANK, space.holding(places))
    rows = pd.DataFrame({"round": round, "node": node}).drop_duplicates()
    rows = rows[rows["round"].isin(rounds) & (rows["node"] != BLANK)]
    if rows.empty or rows["round"].duplicated().any():
        raise InputError("the truth must give one place for some of the beliefs' rounds, and two for none")
    return round[rows.index], node[rows.index], None if places is None else places[rows.index]


def _truth_table(rounds: Integers, truth: Any) -> Table:
    if isinstance(truth, list | tuple | range | np.ndarray | pd.Series | xr.DataArray):
        labels = list(getattr(truth, "values", truth))
        if len(labels) != len(rounds):
            raise InputError(
                f"the truth has {len(labels):,} nodes; expected one for each of {len(rounds):,} rounds"
            )
        truth = {"round": rounds, "truth": pd.Series(labels, dtype=object)}
    table = as_table(truth, _TRUTH)
    if len(table.columns) < 2:
        raise InputError(f"{table.places.source}: expected the column round, and truth, x,y or lon,lat")
    return table


def _expected_edges(beliefs: xr.Dataset, space: MapSpace, probability: Floats, nodes: Integers) -> Floats:
    find = NodeFinder(space.graph).require
    graph = Graph(space.graph.labels, [find(label) for label in beliefs.edges.values.ravel().tolist()])
    errors = np.empty(len(nodes))
    for node in np.unique(nodes):
        distance = graph.distances_from(node)
        unreachable = distance >= len(graph)
        own = probability[nodes == node]
        errors[nodes == node] = np.where(own[:, unreachable].any(axis=1), np.inf, own @ distance)
    return errors
