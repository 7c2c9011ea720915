"""How well the two trackers follow an unseen opponent, given the same observations."""

from collections.abc import Sequence
from functools import partial
from typing import Unpack

import numpy as np
import xarray as xr

from agents.capture.team import Team
from agents.capture.trackers import ExactTracker, ParticleTracker
from experiments.capture.entrants import Entrant, enter, plugins_of
from experiments.capture.game import Match, derive_seed, play_fairly
from experiments.capture.options import TrackerOptions
from experiments.capture.report import tracker_chart
from experiments.capture.series import GAMES_A_WORKER
from experiments.report.outputs import Outputs
from experiments.report.protection import writes_files
from experiments.report.storage import stamp
from experiments.runner.hosting import Compute
from experiments.runner.parallel import run_tasks
from model.capture.generator import random_maze
from model.capture.referee import Referee
from model.capture.state import HIDDEN, POSITION, RED
from model.support.options import documents, with_defaults

TRACKERS = ("exact", "particle")

_UNSEEN = np.array([1, 2, 3, 5, 9, 17, 33, 65, 129])  # where each band of moves since a sighting begins
_CLAIMS = np.array([0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9])  # and of probability


@writes_files
@documents(TrackerOptions)
def compare_trackers(**keywords: Unpack[TrackerOptions]) -> xr.Dataset:
    """Watch `team` play red on a new maze each game, and track its hidden opponents with both trackers.

    error(tracker, unseen): expected maze distance from the true cell, by its moves since it was seen.
    lost(tracker, unseen): how often the true cell had probability 0.
    claimed(band), observed(band): the exact tracker's mean probability, and how often it was right.
    """
    options = with_defaults(keywords, TrackerOptions)
    outputs = Outputs(picture=options["out"], draw=tracker_chart)
    red = enter(options["team"])
    blue = enter(options["opponent"])
    users = plugins_of(red, blue)
    compute = Compute.of(options).beside(users)
    follow = partial(_follow, red, blue, options["particles"])
    seeds = [derive_seed(options["seed"], game) for game in range(options["games"])]
    tally = _Tally()
    for _, part in run_tasks(follow, seeds, len(seeds), compute, hosted=bool(users), share=GAMES_A_WORKER):
        for name, total in vars(tally).items():
            total += getattr(part, name)
    parameters = {name: options[name] for name in ("games", "particles", "seed")}
    attributes = stamp("capture-trackers", team=red.name, opponent=blue.name, **parameters)
    return outputs.save(tally.as_dataset().assign_attrs(attributes))


def _follow(red: Entrant, blue: Entrant, particles: int, seed: int) -> "_Tally":
    match = Match(red, blue, random_maze(seed), seed)
    tally = _Tally()
    play_fairly(match, _Follower(match, particles, tally))
    return tally


class _Tally:
    def __init__(self) -> None:
        self.beliefs = np.zeros(len(_UNSEEN), np.int64)
        self.error, self.lost = np.zeros((2, len(TRACKERS), len(_UNSEEN)))
        self.cells, self.claimed, self.right = np.zeros((3, len(_CLAIMS)))

    def add(self, beliefs: np.ndarray, distance: np.ndarray, truth: int, unseen: int) -> None:
        band = _UNSEEN.searchsorted(max(unseen, 1), "right") - 1
        self.beliefs[band] += 1
        self.error[:, band] += beliefs @ distance
        self.lost[:, band] += beliefs[:, truth] == 0
        claims = beliefs[0][beliefs[0] > 0]
        bands = _CLAIMS.searchsorted(claims, "right") - 1
        self.cells += np.bincount(bands, minlength=len(_CLAIMS))
        self.claimed += np.bincount(bands, claims, len(_CLAIMS))
        self.right[_CLAIMS.searchsorted(beliefs[0, truth], "right") - 1] += 1

    def as_dataset(self) -> xr.Dataset:
        beliefs, cells = (np.where(count > 0, count, np.nan) for count in (self.beliefs, self.cells))
        variables = {
            "beliefs": ("unseen", self.beliefs),
            "error": (("tracker", "unseen"), self.error / beliefs),
            "lost": (("tracker", "unseen"), self.lost / beliefs),
            "cells": ("band", self.cells.astype(np.int64)),
            "claimed": ("band", self.claimed / cells),
            "observed": ("band", self.right / cells),
        }
        return xr.Dataset(variables, {"tracker": list(TRACKERS), "unseen": _UNSEEN, "band": _CLAIMS})


class _Follower:
    """A spectator that gives red's observations to both trackers."""

    def __init__(self, match: Match, particles: int, tally: _Tally) -> None:
        self._trackers = ExactTracker(match.seat(RED)), ParticleTracker(match.seat(RED), particles)
        self._tally = tally
        self._unseen = {1: 0, 3: 0}

    def __call__(self, referee: Referee, teams: Sequence[Team], action: int) -> None:
        if referee.mover in self._unseen:
            self._unseen[referee.mover] += 1
            return
        for tracker in self._trackers:
            tracker.observe(referee.observation)
            tracker.acted(action)
        for opponent, unseen in self._unseen.items():
            truth = referee.state[POSITION + opponent]
            if referee.observation[POSITION + opponent] != HIDDEN:
                self._unseen[opponent] = 0
            else:
                beliefs = np.array([tracker.belief[opponent // 2] for tracker in self._trackers])
                self._tally.add(beliefs, referee.board.distance[truth], truth, unseen)
