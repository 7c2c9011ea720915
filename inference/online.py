"""Filters that take one observation at a time."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from inference.hidden import hidden_now
from inference.recursions.drawing import NO_TRAIL, NO_WEIGHTS, draw_moves
from inference.recursions.extremes import likeliest
from inference.recursions.forward import predict_round, update
from inference.recursions.hmm import ImpossibleEvidence
from inference.recursions.particles import histogram, new_particles, observe, scatter
from inference.recursions.semirings import LOG_SUM, SUM, TINY, as_probability, copy, rescale
from inference.recursions.underflow import least_factor, least_move
from inference.rounds import moved_belief
from inference.tensors import belief_array, data_array, node_index
from inference.unrolling.notices import NO_FIT, entry_problem, meeting_problem, survey_problem
from inference.unrolling.unrolled import MAX_HISTORY
from model.compiled import kernel, specialised
from model.compiled.records import Record
from model.core.likelihoods import Likelihood, Likelihoods
from model.core.matrices import CACHE_ENTRIES, CSC
from model.core.mixtures import by_component
from model.core.random import new_stream
from model.core.schedule import Schedule
from model.core.sensors import survey_likelihoods
from model.description import ModelSource, as_model
from model.errors import InputError, check_count
from model.evidence import Evidence
from model.io.rows import SPELLINGS
from model.io.vectors import as_likelihood
from model.keywords import ModelKeywords
from model.support.arrays import Floats, Indices, Integers
from model.support.options import documents, only

_KEPT_UPDATES = 4096
_IMPOSSIBLE = -math.inf


# Records cross from Python to a kernel several times as quickly as their arrays would.


@dataclass(frozen=True, eq=False)
class _Filter(Record):
    beliefs: Floats  # (5, states) the belief, in the semiring; a trial of the next; and working space
    semiring: Integers  # (1,)
    floor: Floats  # (1,) no probability in the belief lies between 0 and this
    schedule: Schedule
    log_schedule: Schedule


@dataclass(frozen=True, eq=False)
class _Update(Record):
    """A likelihood over the hidden states."""

    filter: _Filter
    state: Indices
    values: Floats
    default: float


@dataclass(frozen=True, eq=False)
class _Move(Record):
    """A round's move, with the observer on one node."""

    unmet: _Update  # the target is not on that node
    matrix: CSC
    logs: Floats  # room for the logarithms of the matrix's entries
    least: float  # as `least_move` gives it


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
        self._chain = self._model.chain
        self._find = self._model.finder.require
        checkpoint = self._model.checkpoint
        if checkpoint and agent is None:
            agent = checkpoint.agent
        self.round = checkpoint.round if checkpoint else 1
        self._agent = -1 if agent is None else self._find(agent, "the agent node")
        self._surveys: dict[tuple[Hashable, Hashable], _Update] = {}
        self._entries: dict[int, _Update] = {}
        self._moves: dict[int, _Move] = {}
        beliefs = np.stack([self._model.prior(self._agent)] * 5)
        self._filter = _Filter(
            beliefs, np.array([SUM]), np.zeros(1), self._schedule(), self._schedule(logarithms=True)
        )
        self._find_kernels()
        self.log_likelihood = 0.0
        if agent is not None and not Tracker._observe(self, self._entry(self._agent)):
            self._refuse(meeting_problem(agent, at_start=True))

    def _schedule(self, **layout: bool) -> Schedule:
        """The step of a move is the round that it leaves."""
        first = self._model.checkpoint.round if self._model.checkpoint else 1
        return self._chain.schedule(**layout)._replace(elapsed=self._model.elapsed - (first - 1))

    def _find_kernels(self) -> None:
        evidence = self._entry(-1)
        self._update = specialised(_update, evidence)
        self._predict = specialised(
            _predict, _Move(evidence, self._filter.schedule.switch, NO_WEIGHTS, 0.0), 0
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_update": None, "_predict": None}  # compiled code cannot be pickled

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._find_kernels()

    def observe_survey(self, node: Hashable, found: Hashable) -> None:
        """`found` is True or False, or one of the reports in the sensor's table."""
        try:
            evidence = self._surveys[node, found]
        except (KeyError, TypeError):
            evidence = self._survey(node, found)
        if not self._observe(evidence):
            self._refuse(survey_problem(node, self._model.reports[self._report(found)]))

    def observe_entry(self, node: Hashable) -> None:
        """The observer has walked onto `node`, and the target was not there."""
        position = self._find(node)
        if not self._observe(self._entries.get(position) or self._entry(position)):
            self._refuse(entry_problem(node))
        self._agent = position

    def observe(self, likelihood: Any) -> None:
        """Evidence of any kind, as P(evidence | node) for each node."""
        vector = as_likelihood(self._model.graph, likelihood)[self._chain.node]
        if not self._observe(_Update(self._filter, np.arange(len(vector), dtype=np.uint32), vector, 0.0)):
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
        return self._chain.on_nodes(self._probabilities())

    def to_xarray(self) -> xr.DataArray:
        return belief_array(self._model.graph, self.to_numpy())

    def hidden(self) -> xr.Dataset:
        """What the evidence so far says of the behaviour and the parameters, in the variables of `track`."""
        return xr.Dataset(hidden_now(self._model, self._probabilities()), {"round": self.round})

    def forecast(self, rounds: int) -> xr.DataArray:
        """The belief 0 to `rounds` moves `ahead`, with no evidence at all, while the observer stays."""
        belief = self._probabilities()
        nodes = len(self._model.graph)
        beliefs = np.empty((check_count("rounds", rounds, 0, MAX_HISTORY // nodes) + 1, nodes))
        for ahead in range(len(beliefs)):
            if ahead:
                round = self.round + ahead
                step = self._filter.schedule.elapsed + round - 1
                belief = moved_belief(self._chain, belief, self._agent, round, step)
            beliefs[ahead] = self._chain.on_nodes(belief)
        coordinates = {"ahead": np.arange(len(beliefs)), "node": node_index(self._model.graph.labels)}
        return data_array(beliefs, coordinates, ("ahead", "node"), "belief")

    def _probabilities(self) -> Floats:
        belief = self._filter.beliefs[0]
        return belief.copy() if self._filter.semiring[0] == SUM else np.exp(belief)

    def _survey(self, node: Hashable, found: Hashable) -> _Update:
        position = self._find(node)
        sensor = self._model.expansion.median.emissions
        if not sensor.receivers[position]:
            raise InputError(f"the sensor's table has no row for a survey of node {node}")
        asked = np.array([position]), np.array([self._report(found)])
        sensors = self._model.expansion.emissions
        by_sensor = {each: each.likelihoods(*asked) for each in dict.fromkeys(sensors)}
        rows = [by_sensor[each] for each in sensors]
        return self._keep(self._surveys, (self._model.graph.labels[position], found), rows)

    def _report(self, found: Any) -> int:
        """Its position among the sensor's reports. It may be spelt as in a log."""
        reports = self._model.reports
        if not getattr(found, "ndim", 0):
            if found in reports:
                return reports.index(found)
            for position, report in enumerate(reports):
                if str(found).strip().lower() in SPELLINGS.get(report, ()):  # type: ignore[call-overload]
                    return position
        raise InputError(f"found must be {' or '.join(map(repr, reports))}, not {found!r}")

    def _entry(self, agent: int) -> _Update:
        """The target is not on this node. On −1, that says nothing."""
        nodes = np.array([agent] if agent >= 0 else [], int)
        return self._keep(
            self._entries, agent, [survey_likelihoods(np.array([0, len(nodes)]), nodes, np.zeros(1, bool))]
        )

    def _keep(self, kept: dict[Any, _Update], key: Hashable, rows: list[Likelihoods]) -> _Update:
        if len(kept) > _KEPT_UPDATES:
            kept.clear()
        _, state, values, default = by_component(rows, self._chain)
        kept[key] = _Update(self._filter, state, values, float(default[0]))
        return kept[key]

    def _observe(self, evidence: _Update) -> bool:
        log_evidence = self._update(evidence)
        if log_evidence == _IMPOSSIBLE:
            return False
        self.log_likelihood += log_evidence
        return True

    def _move(self, agent: int) -> bool:
        log_evidence = self._predict(self._moves.get(agent) or self._new_move(agent), self.round)
        if log_evidence == _IMPOSSIBLE:
            return False
        self.log_likelihood += log_evidence
        return True

    def _new_move(self, agent: int) -> _Move:
        matrix = self._chain.transposed(agent, self.round + 1)
        lowest = float(least_move(matrix.probability, self._filter.schedule, None))
        found = _Move(
            self._entries.get(agent) or self._entry(agent), matrix, np.empty(len(matrix.source)), lowest
        )
        if len(self._moves) * len(matrix.source) > CACHE_ENTRIES:
            self._moves.clear()
        if not self._chain.varies:
            self._moves[agent] = found
        return found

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
        belief = np.empty(self._chain.states)
        histogram(self._particles, belief)
        return belief

    def _observe(self, evidence: _Update) -> bool:
        likelihood = np.full(self._chain.states, evidence.default)
        likelihood[evidence.state] = evidence.values
        total = observe(self._particles, likelihood, self._stream)
        if not total:
            if not likelihood.any():
                return False
            total = float(likelihood.mean())
            self.restarts += 1
        self.log_likelihood += math.log(total)
        return True

    def _move(self, agent: int) -> bool:
        rows = self._chain.matrix(agent, self.round + 1)
        schedule = self._schedule(by_rows=True)
        draw_moves(rows, schedule, None, self.round, self._stream, self._particles.node, NO_WEIGHTS, NO_TRAIL)
        return self._observe(self._entry(agent))


# These return log Z. If that is −∞, they leave the belief as it was.


@kernel
def _update(evidence: _Update) -> float:
    factor = least_factor(Likelihood(evidence.state, evidence.values, evidence.default))
    semiring = _choose_semiring(evidence.filter, factor)
    copy(evidence.filter.beliefs[0], evidence.filter.beliefs[1])
    return _finish(semiring, evidence)


@kernel
def _predict(round: _Move, step: int) -> float:
    own = round.unmet.filter
    semiring = _choose_semiring(own, round.least)
    matrix = round.matrix
    if semiring != SUM:
        for entry in range(len(round.logs)):
            round.logs[entry] = np.log(matrix.probability[entry])
        matrix = CSC(matrix.start, matrix.source, round.logs)
    copy(own.beliefs[0], own.beliefs[2])
    schedule = own.schedule if semiring == SUM else own.log_schedule
    predict_round(semiring, 0, matrix, schedule, None, step, own.beliefs[2], own.beliefs[1], own.beliefs[3:])
    return _finish(semiring, round.unmet)


@kernel(inline=True)
def _choose_semiring(own: _Filter, factor: float) -> int:
    """Put the belief in logarithms for as long as multiplying by `factor` could round a probability to 0."""
    belief = own.beliefs[0]
    own.floor[0] *= factor
    if own.floor[0] < TINY:
        lowest = 1.0
        for value in belief:
            if value > (0.0 if own.semiring[0] == SUM else -np.inf):
                lowest = min(lowest, as_probability(own.semiring[0], value))
        own.floor[0] = lowest * factor
        wanted = LOG_SUM if own.floor[0] < TINY else SUM
        if wanted != own.semiring[0]:
            for state in range(len(belief)):
                belief[state] = np.exp(belief[state]) if wanted == SUM else np.log(belief[state])
            own.semiring[0] = wanted
    return own.semiring[0]  # type: ignore[no-any-return]


@kernel(inline=True)
def _finish(semiring: int, evidence: _Update) -> float:
    belief, trial = evidence.filter.beliefs[0], evidence.filter.beliefs[1]
    peak = update(semiring, trial, Likelihood(evidence.state, evidence.values, evidence.default))
    log_evidence: float = np.log(peak) + rescale(semiring, trial)
    if log_evidence > -np.inf:
        copy(trial, belief)
    return log_evidence
