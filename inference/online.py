"""Filters that take one observation at a time."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any, Unpack

import numpy as np
import xarray as xr

from inference.chains import MAX_HISTORY
from inference.forward import likeliest, normalise, predict, update, update_at
from inference.impossible import NO_FIT, ImpossibleEvidence, entry_problem, meeting_problem, survey_problem
from inference.models import Model, ModelOptions
from inference.particles import histogram, move, new_particles, observe, scatter
from inference.tensors import belief_array, node_index
from model.arrays import Floats, Indices
from model.compiled import kernel
from model.errors import InputError, check_count
from model.io.graph_files import GraphSource
from model.motion import CSC
from model.random import new_stream
from model.sensors import ENTRY, survey_likelihood
from model.vectors import as_likelihood

_CACHED_ENTRIES = 4_000_000


class Tracker:
    """The exact filter. A round is any number of surveys, then `observe_entry(node)`, then `predict(node)`.

    Impossible evidence raises ImpossibleEvidence, and leaves the tracker as it was.
    """

    def __init__(
        self, graph: GraphSource, *, agent: Hashable | None = None, **options: Unpack[ModelOptions]
    ) -> None:
        """`agent` is the observer's first node, if there is an observer. For the options, see `Model`."""
        self._model = Model(graph, **options)
        self._find = self._model.finder.require
        self._agent = -1 if agent is None else self._find(agent, "the agent node")
        self._reports = {found: survey_likelihood(self._model.drone, found) for found in (False, True)}
        self._matrices: dict[int, CSC] = {}
        self._belief = self._model.prior(self._agent)
        self._spare = np.empty_like(self._belief)
        self.round = 1
        self.log_likelihood = 0.0
        if agent is not None and not self._accept(
            _updated_at(self._belief, self._agent, *ENTRY, self._spare)
        ):
            self._refuse(meeting_problem(agent, at_start=True))

    def observe_survey(self, node: Hashable, found: bool) -> None:
        try:
            there, elsewhere = self._reports[found]
        except (KeyError, TypeError):
            raise InputError(f"found must be True or False, not {found!r}") from None
        if not self._weigh_node(self._find(node), there, elsewhere):
            self._refuse(survey_problem(node, found))

    def observe_entry(self, node: Hashable) -> None:
        """The observer has walked onto `node`, and the target was not there."""
        position = self._find(node)
        if not self._weigh_node(position, *ENTRY):
            self._refuse(entry_problem(node))
        self._agent = position

    def observe(self, likelihood: Any) -> None:
        """Evidence of any kind, as P(evidence | node) for each node."""
        if not self._weigh(as_likelihood(self._model.graph, likelihood)):
            self._refuse(NO_FIT)

    def predict(self, agent: Hashable | None = None) -> None:
        """The target moves, and not onto the observer, who is on `agent` or else where it last was."""
        position = self._agent if agent is None else self._find(agent)
        if not self._move(position):
            self._refuse(meeting_problem(self._model.graph.labels[position], at_start=False))
        self._agent = position
        self.round += 1

    def belief(self) -> dict[Hashable, float]:
        return dict(zip(self._model.graph.labels, self._belief.tolist(), strict=True))

    def likeliest(self) -> Hashable:
        return self._model.graph.labels[likeliest(self._belief)]

    def to_numpy(self) -> Floats:
        """A copy of the belief, in the graph's order of nodes."""
        return self._belief.copy()

    def to_xarray(self) -> xr.DataArray:
        return belief_array(self._model.graph, self.to_numpy())

    def forecast(self, rounds: int) -> xr.DataArray:
        """The belief 0 to `rounds` moves `ahead`, with no evidence at all, while the observer stays."""
        nodes = len(self._belief)
        beliefs = np.empty((check_count("rounds", rounds, 0, MAX_HISTORY // nodes) + 1, nodes))
        beliefs[0] = self._belief
        for ahead in range(1, len(beliefs)):
            _advance(
                *self._transition(self.round + ahead, self._agent), -1, beliefs[ahead - 1], beliefs[ahead]
            )
        coordinates = {"ahead": np.arange(len(beliefs)), "node": node_index(self._model.graph.labels)}
        return xr.DataArray(beliefs, coordinates, ("ahead", "node"), "belief")

    def _weigh_node(self, position: int, there: float, elsewhere: float) -> bool:
        return self._accept(_updated_at(self._belief, position, there, elsewhere, self._spare))

    def _weigh(self, likelihood: Floats) -> bool:
        self._spare[:] = self._belief
        return self._accept(update(self._spare, likelihood))

    def _move(self, agent: int) -> bool:
        start, source, probability = self._transition(self.round + 1, agent)
        return self._accept(_advance(start, source, probability, agent, self._belief, self._spare))

    def _accept(self, total: float) -> bool:
        """Make the spare vector the belief, if the evidence behind it was possible."""
        if total > 0:
            self._belief, self._spare = self._spare, self._belief
            self.log_likelihood += math.log(total)
        return total > 0

    def _transition(self, round: int, agent: int) -> CSC:
        motion = self._model.motion
        if not motion.repeats:
            return motion.transition(round, agent)
        key = motion.key(round, agent)
        if key not in self._matrices:
            matrix = motion.transition(round, agent)
            if len(self._matrices) * len(matrix.probability) > _CACHED_ENTRIES:
                self._matrices.clear()
            self._matrices[key] = matrix
        return self._matrices[key]

    def _refuse(self, reason: str) -> None:
        raise ImpossibleEvidence(f"impossible evidence in round {self.round}: {reason}")


class ParticleTracker(Tracker):
    """A `Tracker` that estimates. When every particle dies, they start again, and `restarts` counts it."""

    def __init__(
        self,
        graph: GraphSource,
        *,
        particles: int = 1000,
        seed: int = 0,
        agent: Hashable | None = None,
        **options: Unpack[ModelOptions],
    ) -> None:
        super().__init__(graph, agent=agent, **options)
        self._particles = new_particles(particles)
        self._stream = new_stream(check_count("the seed", seed, 0))
        self.restarts = 0
        scatter(self._particles, self._belief, self._stream)
        histogram(self._particles, self._belief)

    def _weigh_node(self, position: int, there: float, elsewhere: float) -> bool:
        self._spare.fill(elsewhere)
        self._spare[position] = there
        return self._weigh(self._spare)

    def _weigh(self, likelihood: Floats) -> bool:
        total = observe(self._particles, likelihood, self._stream)
        if not total:
            if not likelihood.any():
                return False
            total = float(likelihood.mean())
            self.restarts += 1
        self.log_likelihood += math.log(total)
        histogram(self._particles, self._belief)
        return True

    def _move(self, agent: int) -> bool:
        move(self._particles, self._model.motion.moves(self.round + 1, agent), self._stream)
        return self._weigh_node(agent, 1.0 if agent < 0 else 0.0, 1.0)


@kernel
def _updated_at(belief: Floats, node: int, there: float, elsewhere: float, updated: Floats) -> float:
    for other in range(len(belief)):
        updated[other] = belief[other]
    return update_at(updated, node, there, elsewhere)


@kernel
def _advance(
    start: Indices, source: Indices, probability: Floats, empty: int, belief: Floats, moved: Floats
) -> float:
    """It takes the matrix as three arrays, which cross from Python faster than a tuple of them."""
    predict(CSC(start, source, probability), belief, moved)
    if empty >= 0:
        moved[empty] = 0.0
    return normalise(moved)
