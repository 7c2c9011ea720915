"""Choosing, from the beliefs met in rehearsal, a few that stand for all the others."""

from typing import NamedTuple

import numpy as np

from agents.chase.beliefs import Beliefs
from agents.chase.planner.plans import Plans, Singles, at
from model.arrays import Integers
from model.chase.game import AGENT, PREDATOR
from model.compiled import kernel


class Points(NamedTuple):
    """Beliefs about the predator as a round starts, filed under the agent's node."""

    nearby: Integers  # (agent, place) the nodes that a point covers; a predator beyond them is no threat yet
    belief: Singles  # (agent, point, place)
    filled: Integers  # (agent,)


def new_points(nearby: Integers, room: int) -> Points:
    nodes, places = nearby.shape
    return Points(nearby, np.zeros((nodes, room, places), np.float32), np.zeros(nodes, np.int64))


@kernel
def add_point(points: Points, beliefs: Beliefs) -> None:
    agent = beliefs.seen[AGENT]
    if points.filled[agent] < points.belief.shape[1]:
        for place, node in enumerate(points.nearby[agent]):
            points.belief[agent, points.filled[agent], place] = beliefs.now[PREDATOR, node]
        points.filled[agent] += 1


def summarise(samples: Points, plans: Plans, pinned: Integers, points: Points) -> None:
    """Cluster each node's samples, and make each mean a point. Its first `pinned` stay as they are."""
    for agent, count in enumerate(samples.filled):
        beliefs = samples.belief[agent, :count]
        danger = at(plans, plans.risk, agent)[samples.nearby[agent]].mean(axis=1) + np.float32(1e-4)
        # Small probabilities on dangerous nodes are what make two beliefs call for different plans.
        features = np.sqrt(beliefs * danger)
        cluster = np.zeros(count, np.int64)
        clusters = _cluster(features, pinned[agent], plans.width, cluster, np.full(count, np.inf))
        members = (cluster == np.arange(clusters)[:, None]).astype(np.float32)
        members[: pinned[agent]] = np.eye(pinned[agent], count)
        points.belief[agent, :clusters] = np.einsum(
            "cs,sp->cp", members / members.sum(1, keepdims=True), beliefs
        )
        points.filled[agent] = clusters


@kernel(reorder=True)
def _cluster(features: Singles, pinned: int, most: int, cluster: Integers, gap: Singles) -> int:
    """Farthest-point clustering: each new centre is the sample farthest from all earlier ones."""
    centre = 0
    for number in range(most):
        farthest = 0
        for sample in range(len(features)):
            distance = np.float32(0)
            for place in range(features.shape[1]):
                distance += abs(features[sample, place] - features[centre, place])
            if distance < gap[sample]:
                gap[sample], cluster[sample] = distance, number
            if gap[sample] > gap[farthest]:
                farthest = sample
        if number + 1 >= pinned and gap[farthest] < 1e-6:
            return number + 1
        centre = number + 1 if number + 1 < pinned else farthest
    return most
