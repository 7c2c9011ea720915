"""Learning the Q-learning attacker's weights by play."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import xarray as xr

from agents.capture.classic.learner import FEATURES, VERSION, Learning, as_weights, read_weights
from agents.capture.classic.teams import QLearningTeam
from agents.capture.registry import TeamSpec, Tracking
from experiments.capture.entrants import enter, plugins_of
from experiments.capture.game import Match, compile_ahead, derive_seed, play_fairly
from experiments.capture.options import TrainingOptions
from experiments.capture.report import learning_curve
from experiments.report.figures import save_figure
from experiments.report.protection import writes_files
from experiments.report.storage import check_writable, save_json, stamp
from experiments.runner.hosting import Compute, hosted
from experiments.runner.intervals import rate_interval
from model.capture.generator import random_maze
from model.capture.state import BLUE, RED
from model.errors import InputError
from model.io.datasets import require_result
from model.io.text import FilePath
from model.io.vectors import source_name
from model.support.arrays import Floats
from model.support.options import documents, with_defaults
from model.support.terminal import progress

_TRAINING, _TESTING = -1, -2  # keys of the mazes' seeds, which no tournament uses
_CHECKPOINTS = 9


@writes_files
@documents(TrainingOptions)
def train(*, out: FilePath | None = None, **keywords: Unpack[TrainingOptions]) -> xr.Dataset:
    """Learn the Q-learning attacker's weights by play.

    At some `played` counts the weights are frozen, and play both colours on mazes that they never learn from.

    out: Store the weights in this JSON file, and draw the learning curve beside it.
    """
    options = with_defaults(keywords, TrainingOptions)
    if out is not None:
        check_writable(out, ".json")
        check_writable(curve_path(out))
    games = options["games"]
    seed = options["seed"]
    init = options["init"]
    start = first_weights(init)
    opponent = enter(options["opponent"])
    checkpoints = {0, *np.geomspace(1, games, _CHECKPOINTS).round().astype(int).tolist()}

    def learn(advance: Callable[[], None]) -> tuple[Floats, Floats]:
        """Each game needs the last one's weights, so all are one task."""
        weights = start.copy()
        history = []
        scores = []
        learning = Learning(weights, options["alpha"], options["gamma"], options["epsilon"])
        learner = TeamSpec("qlearning", QLearningTeam, learning, Tracking())
        frozen = replace(learner, options=Learning(weights))
        mazes = [random_maze(derive_seed(seed, _TESTING, index)) for index in range(options["test_mazes"])]
        compile_ahead(frozen)  # or the learner would learn from that game too
        for played in range(games + 1):
            if played:
                own_seed = derive_seed(seed, _TRAINING, played)
                _score(Match(learner, opponent, random_maze(own_seed), own_seed), played % 2)
                _check_finite(weights, played)
                advance()
            if played in checkpoints:
                history.append(weights.copy())
                tests = (Match(frozen, opponent, maze, seed) for maze in mazes)
                scores.append([[_score(test, side) for side in (RED, BLUE)] for test in tests])
        return np.array(history), np.array(scores)

    with progress(games) as advance:
        history, scores = hosted(learn, plugins_of(opponent), Compute.of(options), advance)
    result = _as_dataset(sorted(checkpoints), history, scores)
    parameters = {
        name: options[name] for name in ("games", "alpha", "gamma", "epsilon", "test_mazes", "seed")
    }
    parameters |= {"opponent": opponent.name, "init": None if init is None else source_name(init)}
    result.attrs = stamp("capture-training", **parameters)
    if out is not None:
        save_figure(learning_curve(result), curve_path(out))
        save_json(summarise_training(result), out, indent=2)
    return result


def curve_path(out: FilePath) -> Path:
    return Path(out).with_name(f"{Path(out).stem}-curve.png")


def _score(match: Match, side: int) -> int:
    """The score of the learner, who is listed as red and plays this side."""
    if side == BLUE:
        return -play_fairly(replace(match, red=match.blue, blue=match.red)).score
    return play_fairly(match).score


def _check_finite(weights: Floats, played: int) -> None:
    if not np.abs(weights).max() < 1e12:
        raise InputError(f"the weights diverged in game {played}; try a lower `alpha=` or `gamma=`")


def _as_dataset(played: list[int], weights: Floats, scores: Floats) -> xr.Dataset:
    wins = (scores > 0).sum(axis=2)
    variables = {
        "weights": (("played", "feature"), weights),
        "win_rate": ("played", (scores > 0).mean(axis=(1, 2))),
        "interval": (("played", "bound"), [rate_interval(row, np.full_like(row, 2)) for row in wins]),
        "mean_score": ("played", scores.mean(axis=(1, 2))),
    }
    return xr.Dataset(variables, {"played": played, "feature": list(FEATURES), "bound": ["low", "high"]})


def summarise_training(result: xr.Dataset) -> dict[str, object]:
    """The content of the weights file."""
    return {
        **result.attrs,
        "format_version": VERSION,
        "weights": dict(zip(FEATURES, result["weights"].values[-1].tolist(), strict=True)),
        "curve": {key: result[key].values.tolist() for key in ("played", "win_rate", "mean_score")},
    }


def first_weights(init: Any) -> Floats:
    """From a file, a mapping from feature to weight, or what `train` returned. By default all are 0."""
    if isinstance(init, xr.Dataset):
        init = require_result(init, "capture-training").weights.isel(played=-1).to_series().to_dict()
    return as_weights(init or {}, "`init=`") if isinstance(init, dict | None) else read_weights(init)
