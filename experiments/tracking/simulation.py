"""Logs drawn from a model, with the truth beside them."""

from typing import Unpack

import numpy as np
import pandas as pd

from inference.forward import likeliest
from inference.models import Model, ModelOptions
from inference.online import Tracker
from model.errors import check_count
from model.graph import Graph
from model.io.graph_files import GraphSource
from model.io.logs import MAX_ROUNDS
from model.motion import draw_move
from model.random import Stream, below, new_stream
from model.sensors import draw_report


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
    if observer and model.prior(agent)[agent] == 1:
        agent = (agent + 1) % size
    tracker = Tracker(model.graph, agent=labels[agent] if observer else None, **options)
    truth = int(np.random.default_rng(seed).choice(size, p=tracker.to_numpy()))
    rows: list[tuple[int, int, int, str, int]] = []
    for round in range(1, rounds + 1):
        if round > 1:
            if observer:
                agent = _step_away(model.graph, agent, likeliest(tracker.to_numpy()), stream)
            if truth != agent:
                truth = draw_move(model.motion.moves(round, agent), truth, stream)
            if truth == agent:
                rows.append((round, agent, -1, "caught", truth))
                break
            if observer:
                tracker.observe_entry(labels[agent])
            tracker.predict()
        survey = likeliest(tracker.to_numpy())
        found = draw_report(model.drone, survey == truth, stream)
        tracker.observe_survey(labels[survey], found)
        rows.append((round, agent, survey, "yes" if found else "no", truth))
    log = pd.DataFrame(rows, columns=["round", "agent", "survey", "found", "truth"])
    names = np.fromiter([*labels, None], object)  # −1 finds the None
    return log.assign(**{column: names[log[column]] for column in ("agent", "survey", "truth")})


def _step_away(graph: Graph, agent: int, danger: int, stream: Stream) -> int:
    start, neighbour, _ = graph.adjacency
    choices = np.append(neighbour[start[agent] : start[agent + 1]], agent)
    distance = graph.distances_from(danger)[choices]
    farthest = choices[distance == distance.max()]
    return int(farthest[below(stream, len(farthest))])
