"""A tally as a labelled dataset, with rates and intervals."""

import numpy as np
import xarray as xr

from experiments.chase.tally import COUNTS, Experiment, Tally
from experiments.runner.intervals import difference_interval, rate_interval
from model.chase.game import OUTCOMES
from model.chase.rules import SETTINGS

_CELL = ("agent", "hidden")
_PAIR = ("agent", "rival", "hidden")


def as_dataset(experiment: Experiment, tally: Tally, scenario: int) -> xr.Dataset:
    """Where an agent does not play a setting, its counts are 0 and its rates NaN."""
    kept = {index: each for index, each in enumerate(experiment.entrants) if each.name not in tally.stopped}
    agents = list(dict.fromkeys(entrant.name for entrant in kept.values()))
    settings = [name for name in SETTINGS if any(entrant.hidden == name for entrant in kept.values())]
    cell = {index: (agents.index(each.name), settings.index(each.hidden)) for index, each in kept.items()}

    counts = np.zeros((len(COUNTS), len(agents), len(settings), experiment.graphs), np.int64)
    interval = np.full((len(agents), len(settings), 2), np.nan)
    per_graph = np.full(experiment.graphs, experiment.games)
    for index, at in cell.items():
        counts[:, *at] = tally.counts[scenario, :, index].T
        interval[at] = rate_interval(counts[0, *at], per_graph)

    gaps = np.full((len(agents), len(agents), len(settings), 2), np.nan)
    for (a, b), only_won in zip(experiment.pairs, tally.only_won[scenario].transpose(1, 2, 0), strict=True):
        if a in cell and b in cell:
            (first, setting), (second, _) = cell[a], cell[b]
            low, high = difference_interval(only_won[0], only_won[1], per_graph)
            gaps[first, second, setting], gaps[second, first, setting] = (low, high), (-high, -low)

    games = counts[:3].sum(axis=0)
    wins, _, _, rounds, prey_known, predator_known = counts.sum(axis=-1)
    with np.errstate(invalid="ignore"):
        win_rate, mean_rounds = wins / games.sum(axis=-1), rounds / games.sum(axis=-1)
        known = prey_known / rounds, predator_known / rounds
    results = xr.Dataset(
        {
            "win_rate": (_CELL, win_rate),
            "interval": ((*_CELL, "bound"), interval),
            "mean_rounds": (_CELL, mean_rounds),
            "prey_known": (_CELL, known[0]),
            "predator_known": (_CELL, known[1]),
            "difference": (_PAIR, np.where(np.isnan(gaps[..., 0]), np.nan, win_rate[:, None] - win_rate)),
            "difference_interval": ((*_PAIR, "bound"), gaps),
            "games": ((*_CELL, "graph"), games),
            **{name: ((*_CELL, "graph"), values) for name, values in zip(COUNTS, counts, strict=True)},
        },
        {
            "agent": agents,
            "rival": agents,
            "hidden": settings,
            "graph": np.arange(experiment.graphs),
            "bound": ["low", "high"],
        },
    )
    if experiment.per_game:
        length = np.zeros((*games.shape, experiment.games), np.int64)
        outcome = length - 1
        for index, at in cell.items():
            outcome[at], length[at] = np.moveaxis(tally.each_game[scenario, :, index], -1, 0)
        each = *_CELL, "graph", "game"
        results["outcome"], results["rounds"] = (each, np.array([*OUTCOMES, ""])[outcome]), (each, length)
        results["outcome"].encoding = {"dtype": "S1", "zlib": True}  # or each word takes 40 bytes on disk
        results["game"] = np.arange(experiment.games)
    return results
