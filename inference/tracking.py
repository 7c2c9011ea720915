"""Inference on a whole log at once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from copy import copy
from typing import Any, Unpack

import numpy as np
import xarray as xr

from inference.forward import MAX, SUM
from inference.hmm import forward
from inference.particles import forward_particles
from inference.smoothing import exact_forward, forward_backward
from inference.tensors import node_index
from inference.unrolling import MAX_HISTORY, Unrolled, unroll
from inference.viterbi import trace_back
from model.arrays import Floats, Integers
from model.description import ModelOptions, ModelSource
from model.errors import InputError, check_count
from model.formats import FORMAT_VERSION
from model.motion.named import WithVisits
from model.nodes import node_coordinate
from model.random import new_stream
from model.space.stored import clock_attributes, evidence_variables, round_times


def track(
    graph: ModelSource,
    log: Any = None,
    *,
    likelihood: Any = None,
    smooth: bool = False,
    path: bool = False,
    history: bool = True,
    after_entry: bool = False,
    particles: int | None = None,
    seed: int = 0,
    **options: Unpack[ModelOptions],
) -> xr.Dataset:
    """The posterior `belief(round, node)` after each round's surveys, and the log's `log_likelihood`.

    graph: a networkx graph, the path of a graph file, or a `Model`.
    log: a DataFrame, or the path of a CSV file, with the columns round, agent, survey and found.
    likelihood: further evidence of any kind, as P(evidence | node) for some rounds: a mapping from round
        to vector, or a (round, node) array. With this, the log may be left out.
    smooth: condition each belief on the whole log, not only on the log so far.
    path: add `path(round)`, the most probable trajectory.
    history: if false, keep only the last round's belief, and need no memory for the others.
    after_entry: add `after_entry(round, node)`, each belief once the observer has walked to its next node
        and not met the target. The next move starts from it.
    particles: estimate the beliefs with this many particles, drawn from `seed`.
    options: the model; see `ModelOptions`.
    """
    if smooth and particles is not None:
        raise InputError("the particle filter does not smooth; choose smoothing or particles")
    check_count("the seed", seed, 0)
    hmm = unroll(graph, log, likelihood, options)
    model, read = hmm.model, hmm.log
    labels, kept = node_coordinate(model.graph.labels), np.arange(0 if history else hmm.steps - 1, hmm.steps)
    by_round: dict[str, Any] = {"path": labels[_viterbi(hmm)[0]]} if path else {}
    # Particles cannot tell impossible evidence from bad luck, so the exact filter always has a look.
    beliefs, log_evidence = posterior(hmm, history=history and particles is None, smooth=smooth)
    attributes = {"kind": "beliefs", "format_version": FORMAT_VERSION, **model.attributes}
    attributes |= {"caught": int(read.caught), "log": read.places.source, "smooth": int(smooth), "seed": seed}
    if particles is not None:
        beliefs = hmm.new_history(len(labels)) if history else beliefs
        log_evidence, by_round["restarted"] = forward_particles(hmm, particles, new_stream(seed), beliefs)
        attributes |= {"particles": particles, "restarts": int(by_round["restarted"].sum())}
    if read.has_observer:
        by_round["agent"] = labels[read.agent_at(kept)]
    variables = {
        "belief": (("round", "node"), beliefs),
        "log_likelihood": ((), log_evidence.sum()),
        **{
            name: ("round", values[-len(kept) :])
            for name, values in {"log_evidence": log_evidence, **by_round}.items()
        },
        "survey_round": ("report", read.surveys.step + read.first_round),
        "survey": ("report", labels[read.surveys.node]),
        "found": ("report", np.array(model.sensor.reports)[read.surveys.report]),
        "edges": (("edge", "end"), labels[model.graph.edges]),
        **model.space.variables(),
        **evidence_variables(model, read),
    }
    if read.clock is not None:
        attributes |= clock_attributes(read.clock, read.first_round)
        variables["time"] = ("round", round_times(read.clock, kept))
    if after_entry:
        variables["after_entry"] = (("round", "node"), _after_entry(hmm, beliefs, kept))
    return xr.Dataset(
        variables, {"round": read.first_round + kept, "node": node_index(model.graph.labels)}, attributes
    )


def best_path(
    graph: ModelSource, log: Any = None, *, likelihood: Any = None, **options: Unpack[ModelOptions]
) -> xr.DataArray:
    """The most probable trajectory. Its attribute `log_probability` is log P(that path and the evidence)."""
    hmm = unroll(graph, log, likelihood, options)
    positions, score = _viterbi(hmm)
    labels = node_coordinate(hmm.model.graph.labels)[positions]
    return xr.DataArray(labels, {"round": hmm.log.rounds}, "round", "path", {"log_probability": score})


def sample_paths(
    graph: ModelSource,
    log: Any = None,
    samples: int = 1000,
    *,
    likelihood: Any = None,
    seed: int = 0,
    **options: Unpack[ModelOptions],
) -> xr.DataArray:
    """Trajectories drawn independently from the posterior, as a (sample, round) array of nodes."""
    hmm, stream = unroll(graph, log, likelihood, options), new_stream(check_count("the seed", seed, 0))
    check_count("the number of samples", samples, 1, max(1, MAX_HISTORY // 2 // hmm.steps))
    history = hmm.new_history(hmm.motion.states)
    semiring, (last, log_evidence, *_) = exact_forward(hmm, history)
    hmm.check(log_evidence)
    ends = np.random.default_rng(seed).choice(len(last), samples, p=last if semiring == SUM else np.exp(last))
    labels = node_coordinate(hmm.model.graph.labels)[hmm.motion.node]
    paths = labels[trace_back(hmm, semiring, history, ends, stream).T]
    return xr.DataArray(
        paths, {"sample": np.arange(samples), "round": hmm.log.rounds}, ("sample", "round"), "path"
    )


def visit_probability(
    graph: ModelSource,
    log: Any,
    nodes: Iterable[Hashable] | Hashable,
    *,
    likelihood: Any = None,
    **options: Unpack[ModelOptions],
) -> xr.DataArray:
    """For each round, the chance, given the whole log, that the target had been on one of `nodes` by then."""
    plain = unroll(graph, log, likelihood, options)
    finder = plain.model.finder
    one = (
        isinstance(nodes, str)
        or not isinstance(nodes, Iterable)
        or (isinstance(nodes, tuple) and finder.find(nodes) is not None)
    )
    places = [finder.require(label) for label in ([nodes] if one else nodes)]  # type: ignore[union-attr]
    hmm = copy(plain)
    hmm.motion = motion = WithVisits(plain.motion, places)
    hmm.prior = motion.with_flags(plain.prior)
    history = hmm.new_history(motion.states)
    hmm.check(forward_backward(hmm, history).log_evidence)
    chance = np.minimum(history[:, 1::2].sum(axis=1), 1)
    return xr.DataArray(chance, {"round": hmm.log.rounds}, "round", "visit_probability")


def posterior(hmm: Unrolled, *, history: bool, smooth: bool = False) -> tuple[Floats, Floats]:
    """The (steps, nodes) beliefs, or only the last (1, nodes), and terms that sum to the log-likelihood."""
    if smooth and history:
        beliefs = hmm.new_history(hmm.motion.states)
        hmm.check(log_evidence := forward_backward(hmm, beliefs).log_evidence)
        return hmm.motion.on_nodes(beliefs), log_evidence
    rows = hmm.new_history(len(hmm.model.graph)) if history else None
    semiring, (last, log_evidence, *_) = exact_forward(hmm, rows)
    hmm.check(log_evidence)
    if rows is not None and rows.shape[1] < len(last):  # summed by node, so already probabilities
        return rows, log_evidence
    beliefs = last[None] if rows is None else rows
    return hmm.motion.on_nodes(beliefs if semiring == SUM else np.exp(beliefs, out=beliefs)), log_evidence


def _viterbi(hmm: Unrolled) -> tuple[Integers, float]:
    """The best path's nodes, and the log of the probability of that path and all the evidence."""
    history = hmm.new_history(hmm.motion.states)
    last, shifts, *_ = forward(hmm, MAX, history)
    hmm.check(score := float(shifts.sum() + last.max()))
    states = trace_back(hmm, MAX, history, np.array([last.argmax()]), new_stream())
    return hmm.motion.node[states[:, 0]], score


def _after_entry(hmm: Unrolled, beliefs: Floats, steps: Integers) -> Floats:
    """The last round has no entry after it, and nor has the one before a capture."""
    entered, rows = beliefs.copy(), np.flatnonzero(steps < hmm.steps - 1 - hmm.log.caught)
    if hmm.log.has_observer:
        entered[rows, hmm.log.agent_at(steps[rows] + 1)] = 0
    return entered / entered.sum(axis=1, keepdims=True)
