"""Filters that take one observation at a time."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from inference.forward import LOG_SUM, SUM, TINY, least, lift, likeliest, rescale, weigh
from inference.hidden import hidden_variables
from inference.moves import NO_TRAIL, NO_WEIGHTS, copy, draw_moves, least_move, move, predict_round
from inference.particles import histogram, new_particles, observe, scatter
from inference.tensors import belief_array, node_index
from inference.unrolling import (
    MAX_HISTORY,
    NO_FIT,
    ImpossibleEvidence,
    entry_problem,
    meeting_problem,
    survey_problem,
)
from model.arrays import Floats, Indices
from model.compiled import kernel
from model.description import ModelSource, as_model
from model.errors import InputError, check_count
from model.evidence import Evidence
from model.keywords import ModelKeywords
from model.motion.chain import Stages
from model.motion.sparse import CSC
from model.options import documents, only
from model.random import new_stream
from model.readings import by_part
from model.sensors import Likelihood, Likelihoods, detections
from model.vectors import as_likelihood

_KEPT_READINGS = 4096


class _Reading(NamedTuple):
    """A likelihood over the hidden states, and the least factor above 0 by which it can lower one."""

    state: Indices
    there: Floats
    elsewhere: float
    factor: float


@documents(ModelKeywords)
class Tracker:
    """The exact filter. A round is any number of surveys, then `observe_entry(node)`, then `predict(node)`.

    Impossible evidence raises ImpossibleEvidence, and leaves the tracker as it was.
    """

    def __init__(self, graph: ModelSource, *, agent: Hashable | None = None, **options: Any) -> None:
        """`agent` is the observer's first node, if there is an observer. The options describe the model."""
        seen = only(options, Evidence)
        if seen:
            raise InputError(f"a tracker has no log, so it takes no `{min(seen)}=`; use track")
        self._model = as_model(graph, options)
        self._motion, self._find = self._model.chain, self._model.finder.require
        self._agent = -1 if agent is None else self._find(agent, "the agent node")
        self._surveys: dict[tuple[Hashable, Hashable], _Reading] = {}
        self._entries: dict[int, _Reading] = {}
        self._least_moves: dict[int, float] = {}
        # Row `_now` is the belief, in `_semiring`. None of its probabilities lies between 0 and `_floor`.
        self._beliefs = np.stack([self._model.prior(self._agent)] * 4)
        self._now, self._semiring, self._floor = 0, SUM, 0.0
        self.round = self._model.earlier.round if self._model.earlier else 1
        self.log_likelihood = 0.0
        if agent is not None and not Tracker._weigh(self, self._entry(self._agent)):
            self._refuse(meeting_problem(agent, at_start=True))

    def observe_survey(self, node: Hashable, found: Hashable) -> None:
        """`found` is True or False, or one of the reports in the sensor's table."""
        try:
            reading = self._surveys[node, found]
        except (KeyError, TypeError):
            reading = self._survey(node, found)
        if not self._weigh(reading):
            reports = self._model.reports
            self._refuse(survey_problem(node, reports[reports.index(found)]))

    def observe_entry(self, node: Hashable) -> None:
        """The observer has walked onto `node`, and the target was not there."""
        position = self._find(node)
        if not self._weigh(self._entries.get(position) or self._entry(position)):
            self._refuse(entry_problem(node))
        self._agent = position

    def observe(self, likelihood: Any) -> None:
        """Evidence of any kind, as P(evidence | node) for each node."""
        vector = as_likelihood(self._model.graph, likelihood)[self._motion.node]
        if not self._weigh(_new_reading(np.arange(len(vector), dtype=np.uint32), vector, 0.0)):
            self._refuse(NO_FIT)

    def predict(self, agent: Hashable | None = None) -> None:
        """The target moves, and not onto the observer, who is on `agent` or else where it last was."""
        position = self._agent if agent is None else self._find(agent)
        if not self._move(position):
            self._refuse(meeting_problem(self._model.graph.labels[position], at_start=False))
        self._agent = position
        self.round += 1

    def belief(self) -> dict[Hashable, float]:
        return dict(zip(self._model.graph.labels, self.to_numpy().tolist(), strict=True))

    def likeliest(self) -> Hashable:
        return self._model.graph.labels[likeliest(self.to_numpy())]

    def to_numpy(self) -> Floats:
        """A copy of the belief, in the graph's order of nodes."""
        return self._motion.on_nodes(self._probabilities())

    def to_xarray(self) -> xr.DataArray:
        return belief_array(self._model.graph, self.to_numpy())

    def hidden(self) -> xr.Dataset:
        """What the evidence so far says of the behaviour and the parameters, in the variables of `track`."""
        belief = self._probabilities()
        variables = hidden_variables(self._model, self._motion.on_parts(belief[None]), belief, self.round)
        return xr.Dataset(variables, {"round": [self.round]}).isel(round=0)

    def forecast(self, rounds: int) -> xr.DataArray:
        """The belief 0 to `rounds` moves `ahead`, with no evidence at all, while the observer stays."""
        belief, nodes = self._probabilities(), len(self._model.graph)
        beliefs = np.empty((check_count("rounds", rounds, 0, MAX_HISTORY // nodes) + 1, nodes))
        for ahead in range(len(beliefs)):
            if ahead:
                round = self.round + ahead
                belief = predict_round(self._motion, belief, self._agent, round, step=round - 1)
            beliefs[ahead] = self._motion.on_nodes(belief)
        coordinates = {"ahead": np.arange(len(beliefs)), "node": node_index(self._model.graph.labels)}
        return xr.DataArray(beliefs, coordinates, ("ahead", "node"), "belief")

    def _probabilities(self) -> Floats:
        return self._beliefs[self._now].copy() if self._semiring == SUM else np.exp(self._beliefs[self._now])

    def _survey(self, node: Hashable, found: Hashable) -> _Reading:
        position, sensor = self._find(node), self._model.typical.emissions
        if not sensor.receivers[position]:
            raise InputError(f"the sensor's table has no row for a survey of node {node}")
        if getattr(found, "ndim", 0) or found not in sensor.reports:
            raise InputError(f"found must be {' or '.join(map(repr, sensor.reports))}, not {found!r}")
        asked = np.array([position]), np.array([sensor.reports.index(found)])
        rows = [part.emissions.likelihoods(*asked) for part in self._model.parts]
        return self._keep(self._surveys, (self._model.graph.labels[position], found), rows)

    def _entry(self, agent: int) -> _Reading:
        """The target is not on this node. On −1, that says nothing."""
        nodes = np.array([agent] if agent >= 0 else [], int)
        return self._keep(
            self._entries, agent, [detections(np.array([0, len(nodes)]), nodes, np.zeros(1, bool))]
        )

    def _keep(self, kept: dict[Any, _Reading], key: Hashable, rows: list[Likelihoods]) -> _Reading:
        if len(kept) > _KEPT_READINGS:
            kept.clear()
        _, state, there, elsewhere = by_part(rows, self._motion)
        kept[key] = _new_reading(state, there, elsewhere.item())
        return kept[key]

    def _weigh(self, reading: _Reading) -> bool:
        state, there, elsewhere, factor = reading
        self._floor *= factor
        if self._floor < TINY:
            self._choose_semiring(factor)
        return self._accept(_updated(self._semiring, self._beliefs, self._now, state, there, elsewhere))

    def _move(self, agent: int) -> bool:
        motion = self._motion
        start, source, probability = motion.columns(agent, self.round + 1)
        if motion.varies or agent not in self._least_moves:
            self._least_moves[agent] = least_move(probability, motion.stages())
        self._floor *= self._least_moves[agent]
        if self._floor < TINY:
            self._choose_semiring(self._least_moves[agent])
            probability = lift(self._semiring, probability)
        state, there, _, _ = self._entries.get(agent) or self._entry(agent)
        return self._accept(
            _moved(
                self._semiring,
                self._beliefs,
                self._now,
                start,
                source,
                probability,
                motion.stages(logarithms=self._semiring != SUM),
                self.round,
                state,
                there,
            )
        )

    def _choose_semiring(self, factor: float) -> None:
        """Work in logarithms for as long as multiplying by `factor` could round a probability to 0."""
        belief, logs = self._beliefs[self._now], self._semiring != SUM
        self._floor = factor * (math.exp(belief[belief > -np.inf].min()) if logs else least(belief))
        if logs != (self._floor < TINY):
            belief[:] = np.exp(belief) if logs else lift(LOG_SUM, belief)
            self._semiring = SUM if logs else LOG_SUM

    def _accept(self, log_evidence: float) -> bool:
        """Make the next row the belief, if the evidence behind it was possible."""
        if log_evidence == -math.inf:
            return False
        self._now = 1 - self._now
        self.log_likelihood += log_evidence
        return True

    def _refuse(self, reason: str) -> None:
        raise ImpossibleEvidence(f"impossible evidence in round {self.round}: {reason}")


class ParticleTracker(Tracker):
    """A `Tracker` that estimates. When every particle dies, they start again, and `restarts` counts it."""

    def __init__(
        self,
        graph: ModelSource,
        *,
        particles: int = 1000,
        seed: int = 0,
        agent: Hashable | None = None,
        **options: Any,
    ) -> None:
        super().__init__(graph, agent=agent, **options)
        self._particles = new_particles(particles)
        self._stream = new_stream(check_count("the seed", seed, 0))
        self.restarts = 0
        scatter(self._particles, super()._probabilities(), self._stream)

    def _probabilities(self) -> Floats:
        histogram(self._particles, belief := np.empty(self._motion.states))
        return belief

    def _weigh(self, reading: _Reading) -> bool:
        likelihood = np.full(self._motion.states, reading.elsewhere)
        likelihood[reading.state] = reading.there
        total = observe(self._particles, likelihood, self._stream)
        if not total:
            if not likelihood.any():
                return False
            total = float(likelihood.mean())
            self.restarts += 1
        self.log_likelihood += math.log(total)
        return True

    def _move(self, agent: int) -> bool:
        rows = self._motion.rows(agent, self.round + 1)
        stages = self._motion.stages(by_rows=True)
        draw_moves(rows, stages, None, self.round, self._stream, self._particles.node, NO_WEIGHTS, NO_TRAIL)
        return self._weigh(self._entry(agent))


def _new_reading(state: Indices, there: Floats, elsewhere: float) -> _Reading:
    return _Reading(state, there, elsewhere, min(least(there), elsewhere or 1) / there.max(initial=1))


# These leave beliefs[now] as it is, and write the next row. Arrays cross from Python faster than tuples.


@kernel
def _updated(
    semiring: int, beliefs: Floats, now: int, state: Indices, there: Floats, elsewhere: float
) -> float:
    updated = beliefs[1 - now]
    copy(beliefs[now], updated)
    return np.log(weigh(semiring, updated, Likelihood(state, there, elsewhere))) + rescale(semiring, updated)


@kernel
def _moved(
    semiring: int,
    beliefs: Floats,
    now: int,
    start: Indices,
    source: Indices,
    probability: Floats,
    stages: Stages,
    step: int,
    state: Indices,
    there: Floats,
) -> float:
    belief = beliefs[1 - now]
    copy(beliefs[now], belief)
    move(semiring, 0, CSC(start, source, probability), stages, None, step, False, belief, beliefs[2:])
    weigh(semiring, belief, Likelihood(state, there, 1.0))
    return rescale(semiring, belief)
