"""How near the particle filter comes to the exact one, as its particles grow in number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from experiments.report.storage import stamp
from experiments.runner.hosting import Compute
from experiments.runner.options import ClusterOptions
from experiments.runner.parallel import run_tasks
from experiments.runner.plugins import listed
from experiments.tracking.simulation import simulate
from inference.recursions.particles import MAX_PARTICLES
from inference.tracking import track
from model.chase.ring import ring_with_chords
from model.description import ModelSource, as_model
from model.errors import InputError, check_count
from model.keywords import GameKeywords
from model.support.options import checked, documents, only


@documents(GameKeywords, ClusterOptions)
def particle_error(
    graph: "ModelSource | None" = None,
    *,
    particles: int | Sequence[int] = (10, 30, 100, 300, 1000, 3000, 10_000),
    games: int = 30,
    rounds: int = 50,
    seed: int = 0,
    **keywords: Any,
) -> xr.Dataset:
    """`error(particles, game)`: the total variation distance from the exact belief, averaged over rounds.

    `restarts(particles, game)` is the share of rounds in which every particle died. Every count meets the
    same simulated games, by default on a ring of 50 nodes with chords.

    graph: a networkx graph, the path of a graph file, or a `Model`.
    particles: the numbers of particles to try.
    games, rounds: how many games to simulate, and the most rounds in each.
    seed: fixes the result.
    """
    counts = sorted(
        {check_count("a number of particles", count, 1, MAX_PARTICLES) for count in listed(particles)}
    )
    if not counts:
        raise InputError("expected at least one number of particles")
    check_count("`games=`", games, 1, 100_000)
    check_count("`seed=`", seed, 0, 2**32)
    arena = ring_with_chords(seed=seed) if graph is None else graph
    model = as_model(arena, only(checked(keywords, GameKeywords, ClusterOptions), GameKeywords))

    def measure(game: int) -> list[tuple[float, float]]:
        # Two seeds a game, so that the particles' draws never echo the target's.
        first = 2 * (seed * 100_000 + game)
        log = simulate(model, rounds, seed=first)
        exact = track(model, log).belief.values
        estimates = (track(model, log, particles=count, seed=first + 1) for count in counts)
        return [
            (np.abs(each.belief.values - exact).sum(axis=1).mean() / 2, each.restarted.values.mean())
            for each in estimates
        ]

    measured = run_tasks(measure, range(games), games, Compute.of(keywords), compiled=True)
    error, restarts = np.array([figures for _, figures in measured]).T
    dims = ("particles", "game")
    attributes = stamp("particle-error", nodes=len(model.map), games=games, rounds=rounds, seed=seed)
    attributes |= model.attributes
    return xr.Dataset(
        {"error": (dims, error), "restarts": (dims, restarts)}, {"particles": counts}, attributes
    )
