"""Logs drawn from a model, with the truth beside them."""

from collections.abc import Hashable
from functools import cache
from typing import Unpack

import numpy as np
import pandas as pd

from inference.forward import likeliest
from inference.moves import draw_round
from inference.online import Tracker
from model.arrays import Floats
from model.description import Model, ModelOptions
from model.errors import check_count
from model.graph import Graph
from model.io.graph_files import GraphSource
from model.io.timeline import MAX_ROUNDS
from model.random import Stream, below, new_stream, uniform
from model.sensors import as_vectors


def simulate(
    graph: GraphSource, rounds: int, *, observer: bool = True, seed: int = 0, **options: Unpack[ModelOptions]
) -> pd.DataFrame:
    """A log of at most `rounds` rounds, with the target's true node in the further column `truth`.

    Each round surveys the likeliest node. The observer, if there is one, steps away from that node, so
    that the log goes on; it ends early if the two meet. No choice depends on the truth.
    """
    check_count("rounds", rounds, 1, MAX_ROUNDS)
    model, stream = Model(graph, **options), new_stream(check_count("the seed", seed, 0))
    labels, size = model.graph.labels, len(model.graph)
    agent = int(below(stream, size)) if observer else -1
    motion, sensor, draws = model.motion, model.sensor, np.random.default_rng(seed)
    if observer and not model.prior(agent)[motion.node != agent].any():
        agent = (agent + 1) % size
    tracker = Tracker(graph, agent=labels[agent] if observer else None, **options)
    start = model.prior(agent) * (motion.node != agent)
    state = int(draws.choice(motion.states, p=start / start.sum()))
    words = ("no", "yes") if sensor.reports[0] is False else sensor.reports

    @cache
    def chances(survey: int, node: int) -> Floats:
        reports = np.arange(len(words))
        return as_vectors(sensor.likelihoods(np.full_like(reports, survey), reports), size)[:, node].cumsum()

    rows: list[tuple[int, int, int, Hashable, int]] = []
    for round in range(1, rounds + 1):
        if round > 1:
            if observer:
                agent = _step_away(model.graph, agent, likeliest(tracker.to_numpy()), stream)
            if motion.node[state] != agent:
                state = draw_round(motion, state, stream, agent, round, step=round - 1)
            if motion.node[state] == agent:
                rows.append((round, agent, -1, "caught", agent))
                break
            if observer:
                tracker.observe_entry(labels[agent])
            tracker.predict()
        survey, truth = likeliest(tracker.to_numpy()), int(motion.node[state])
        below_each = chances(survey, truth)
        report = int(below_each.searchsorted((1 - uniform(stream)) * below_each[-1]))
        tracker.observe_survey(labels[survey], sensor.reports[report])
        rows.append((round, agent, survey, words[report], truth))
    log = pd.DataFrame(rows, columns=["round", "agent", "survey", "found", "truth"])
    names = np.fromiter([*labels, None], object)  # −1 finds the None
    return log.assign(**{column: names[log[column]] for column in ("agent", "survey", "truth")})


def _step_away(graph: Graph, agent: int, danger: int, stream: Stream) -> int:
    start, neighbour, _ = graph.adjacency
    choices = np.append(neighbour[start[agent] : start[agent + 1]], agent)
    distance = graph.distances_from(danger)[choices]
    farthest = choices[distance == distance.max()]
    return int(farthest[below(stream, len(farthest))])
