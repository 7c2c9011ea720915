"""Inference on a whole log at once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from inference.hidden import hidden_variables, path_coordinates
from inference.recursions.forward import exact_forward
from inference.recursions.particles import forward_particles
from inference.recursions.semirings import SUM
from inference.recursions.smoothing import forward_backward
from inference.recursions.totals import Totals
from inference.recursions.viterbi import trace_back, viterbi
from inference.tensors import data_array, dataset, node_index
from inference.unrolling.notices import check, require_possible
from inference.unrolling.tracks import earlier_sweeps
from inference.unrolling.unrolled import MAX_HISTORY, Unrolled
from model.core.chain import Chain
from model.core.nodes import node_coordinate
from model.core.random import new_stream
from model.description import Model, ModelSource
from model.errors import InputError, check_count
from model.evidence import Evidence
from model.io.checkpoints import LIKELIHOOD, TRACKS
from model.keywords import ModelKeywords
from model.maps.areas import radii
from model.maps.log import Log
from model.maps.reach import reach_variables
from model.maps.stored import clock_attributes, round_times
from model.maps.walked import walked_variables
from model.maps.ways import passed_nodes
from model.observations import Observations, model_and_evidence, observe
from model.support.arrays import Floats, Integers
from model.support.formats import format_version
from model.support.options import check_switch, documents


@documents(Evidence, ModelKeywords)
def track(
    graph: ModelSource,
    log: Any = None,
    *,
    smooth: bool = False,
    path: bool = False,
    history: bool = True,
    after_entry: bool = False,
    particles: int | None = None,
    seed: int = 0,
    **options: Any,
) -> xr.Dataset:
    """The posterior `belief(round, node)` after each round's surveys, and the log's `log_likelihood`.

    graph: a networkx graph, the path of a graph file, or a `Model`.
    log: an `Evidence`, or a log: a DataFrame or a file with the columns round, agent, survey and found.
    smooth: condition each belief on the whole log, not only on the log so far.
    path: add `path(round)`, the most probable trajectory.
    history: if false, keep only the last round's belief, and need no memory for the others.
    after_entry: add `after_entry(round, node)`, each belief once the observer has walked to its next node
        and not met the target. The next move starts from it.
    particles: estimate the beliefs with this many particles, drawn from `seed`.
    """
    for name, value in {
        "smooth": smooth,
        "path": path,
        "history": history,
        "after_entry": after_entry,
    }.items():
        check_switch(f"`{name}=`", value)
    if smooth and particles is not None:
        raise InputError("the particle filter does not smooth; choose smoothing or particles")
    check_count("the seed", seed, 0)
    model, evidence = model_and_evidence(graph, log, options)
    # Particles cannot tell impossible evidence from bad luck, so the exact filter always has a look.
    settings = {"history": history and particles is None, "smooth": smooth}
    if model.priors:
        hmm, found = resolved_marginals(model, evidence, **settings)
        best = _viterbi(hmm)[0] if path else None
    else:
        hmm = unroll(model, evidence, {})
        best = _viterbi(hmm)[0] if path else None  # first, so that only one history is held at a time
        found = marginals(hmm, **settings)
    beliefs, components, last, log_evidence = found
    model = hmm.model
    read = hmm.log
    labels = node_coordinate(model.graph.labels)
    kept = np.arange(0 if history else hmm.steps - 1, hmm.steps)
    by_round: dict[str, Any] = {} if best is None else {"path": labels[best]}
    attributes = {
        "kind": "beliefs",
        **model.attributes,
        **evidence.attributes,
    }
    attributes |= {"caught": int(read.caught), "log": read.places.source, "smooth": int(smooth), "seed": seed}
    attributes |= {
        "start_round": read.first_round - model.elapsed,
        "end_round": read.first_round + hmm.steps - 1,
    }
    if unlisted := _unlisted_evidence(hmm):
        attributes["unlisted_evidence"] = unlisted
    if particles is not None:
        totals = _new_totals(hmm, history)
        log_evidence, by_round["restarted"] = forward_particles(hmm, particles, new_stream(seed), totals)
        beliefs, components = _split(hmm, totals)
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
        "edges": (("edge", "end"), labels[model.graph.edges]),
        **hidden_variables(model, components, last, int(read.first_round + kept[-1])),
        **model.space.variables(),
        **reach_variables(model.space, beliefs),
        **evidence_variables(model, read),
    }
    if read.clock is not None:
        attributes |= clock_attributes(read.clock, read.first_round)
        variables["time"] = ("round", round_times(read.clock, kept))
    attributes["format_version"] = format_version(variables)
    if after_entry:
        variables["after_entry"] = (("round", "node"), _after_entry(hmm, beliefs, kept))
    return dataset(
        variables, {"round": read.first_round + kept, "node": node_index(model.graph.labels)}, attributes
    )


@documents(Evidence, ModelKeywords)
def best_path(graph: ModelSource, log: Any = None, **options: Any) -> xr.DataArray:
    """The most probable trajectory. Its attribute `log_probability` is log P(that path and the evidence).

    graph, log: as for `track`.
    """
    hmm = unroll(graph, log, options)
    positions, score = _viterbi(hmm)
    check(hmm, score)
    labels = node_coordinate(hmm.model.graph.labels)[positions]
    return dataset({"path": ("round", labels, {"log_probability": score})}, {"round": hmm.log.rounds}, {})[
        "path"
    ]


@documents(Evidence, ModelKeywords)
def sample_paths(
    graph: ModelSource,
    log: Any = None,
    samples: int = 1000,
    *,
    every_node: bool = False,
    seed: int = 0,
    **options: Any,
) -> xr.DataArray:
    """Trajectories drawn independently from the posterior, as a (sample, round) array of nodes.

    graph, log: as for `track`.
    samples: how many.
    every_node: give every node that each passes, and not only its node in each round. The array is then
        (sample, passed), with the coordinate `round(sample, passed)`. A shorter path repeats its last node.
    seed: the same one gives the same paths.
    """
    check_count("the seed", seed, 0)
    hmm = unroll(graph, log, options)
    kept = hmm.chain.schedule().most if check_switch("`every_node=`", every_node) else 1
    check_count("the number of samples", samples, 1, max(1, MAX_HISTORY // 2 // hmm.steps // kept))
    history = hmm.new_history(hmm.chain.states)
    semiring, filtered = exact_forward(hmm, history)
    check(hmm, filtered.log_evidence)
    last = filtered.last if semiring == SUM else np.exp(filtered.last)
    ends = np.random.default_rng(seed).choice(len(last), samples, p=last)
    states = trace_back(hmm, semiring, history, ends, new_stream(seed), kept)
    nodes = hmm.chain.node[states.reshape(-1, samples).T]
    coordinates: Any = {"sample": ("sample", np.arange(samples)), "round": ("round", hmm.log.rounds)}
    coordinates |= path_coordinates(hmm.model, hmm.chain.component[states[:, -1].T])
    if every_node:
        nodes, column = passed_nodes(hmm.model.space, nodes)
        for name, (dimensions, values) in coordinates.items():
            if "round" in dimensions:
                by_round = np.broadcast_to(values, (samples, hmm.steps))
                coordinates[name] = (("sample", "passed"), np.take_along_axis(by_round, column // kept, 1))
    labels = node_coordinate(hmm.model.graph.labels)
    return data_array(labels[nodes], coordinates, ("sample", "passed" if every_node else "round"), "path")


@documents(Evidence, ModelKeywords)
def visit_probability(
    graph: ModelSource,
    log: Any,
    nodes: Iterable[Hashable] | Hashable,
    **options: Any,
) -> xr.DataArray:
    """For each round, the chance, given the whole log, that the target had been on one of `nodes` by then.

    graph, log: as for `track`.
    nodes: one label, or several.
    """
    model, evidence = model_and_evidence(graph, log, options)
    finder = model.finder
    one = (
        isinstance(nodes, str)
        or not isinstance(nodes, Iterable)
        or (isinstance(nodes, tuple) and finder.find(nodes) is not None)
    )
    places = [finder.require(label) for label in ([nodes] if one else nodes)]  # type: ignore[union-attr]
    hmm = unroll(model, evidence, {}, watched=np.array(places))
    history = hmm.new_history(hmm.chain.states)
    check(hmm, forward_backward(hmm, history).log_evidence)
    chance = np.minimum(history[:, 1::2].sum(axis=1), 1)
    return xr.DataArray(chance, {"round": hmm.log.rounds}, "round", "visit_probability")


def evidence_variables(model: Model, log: Log) -> dict[str, tuple[Any, ...]]:
    """The surveys, and where they, the start and the tracks lie, for a dataset."""
    surveys = log.surveys
    variables: dict[str, tuple[Any, ...]] = {
        "survey_round": ("report", surveys.step + log.first_round),
        "survey": ("report", node_coordinate(model.graph.labels)[surveys.node]),
        "found": ("report", np.array(model.reports)[surveys.report]),
    }
    reach = np.where(
        np.isnan(surveys.range), model.expansion.median.sensor.parameters.get("range", 0), surveys.range
    )
    if reach.any():
        variables["survey_range"] = ("report", reach)
    for name, values, given in (
        ("last_round", surveys.last_step + log.first_round, surveys.last_step > surveys.step),
        ("false_negative", surveys.false_negative, ~np.isnan(surveys.false_negative)),
        ("credibility", surveys.credibility, ~np.isnan(surveys.credibility)),
        ("clue", surveys.clue, surveys.clue),
    ):
        if given.any():
            variables[f"survey_{name}"] = ("report", values)
    if any(surveys.shape):
        variables["survey_shape"] = (
            "report",
            np.array([each.wkt if each else "" for each in surveys.shape], object),
        )
    if model.graph.coordinates is None:
        return variables
    nodes = model.graph.coordinates.xy
    variables |= {
        "survey_xy": (("report", "axis"), surveys.places(nodes)),
        "survey_radius": ("report", radii(surveys, model.expansion.median.emissions)),
    }
    if model.start is not None and model.start.max() == 1:
        variables["start_xy"] = ("axis", nodes[model.start.argmax()])
    sweeps = [*earlier_sweeps(model), *log.sweeps]
    return variables | walked_variables(sweeps, model.space.plane, log.first_round)


def unroll(
    graph: ModelSource, log: Any, keywords: dict[str, Any], watched: Integers | None = None
) -> Unrolled:
    """From the arguments that every function on a whole log takes."""
    model, evidence = model_and_evidence(graph, log, keywords)
    seen = observe(model, evidence)
    if model.priors:
        from inference.parameters.refining import grids

        if model.checkpoint:  # its points cannot move, so they must be checked
            _resolved(model, seen, history=False)
        model = next(grids(model, [seen]))
    return Unrolled(model, seen, watched=watched)


class Marginals(NamedTuple):
    nodes: Floats  # (steps, nodes), or without a history only the last step's (1, nodes)
    components: Floats  # (steps, components) likewise: the probability of each of the chain's components
    last: Floats  # (states,) the whole hidden state after the last step
    log_evidence: Floats  # terms that sum to the log-likelihood; with a history, one for each step


def marginals(hmm: Unrolled, *, history: bool, smooth: bool = False) -> Marginals:
    """The exact beliefs. Only smoothing needs room for every state in every step."""
    chain = hmm.chain
    if smooth and history:
        rows = hmm.new_history(chain.states)
        log_evidence = forward_backward(hmm, rows).log_evidence
        check(hmm, log_evidence)
        return Marginals(
            chain.on_nodes(rows), _on_components(chain, rows), hmm.visits.summed_out(rows[-1]), log_evidence
        )
    kept = None
    if history:
        kept = hmm.new_history(chain.states) if chain.states_are_nodes else _new_totals(hmm, history)
    semiring, filtered = exact_forward(hmm, kept)
    check(hmm, filtered.log_evidence)
    last = filtered.last if semiring == SUM else np.exp(filtered.last)
    if isinstance(kept, Totals):
        nodes, components = _split(hmm, kept)
        return Marginals(nodes, components, hmm.visits.summed_out(last), filtered.log_evidence)
    rows = last[None] if kept is None else kept if semiring == SUM else np.exp(kept, out=kept)
    return Marginals(
        chain.on_nodes(rows), _on_components(chain, rows), hmm.visits.summed_out(last), filtered.log_evidence
    )


def resolved_marginals(model: Model, evidence: Evidence, **settings: bool) -> tuple[Unrolled, Marginals]:
    """With priors, on ever finer grids until one resolves every round's posterior."""
    return _resolved(model, observe(model, evidence), **settings)


def _resolved(model: Model, seen: Observations, **settings: bool) -> tuple[Unrolled, Marginals]:
    if not model.priors:
        hmm = Unrolled(model, seen)
        return hmm, marginals(hmm, **settings)
    from inference.parameters.refining import grids, resolves

    for candidate in grids(model, [seen]):
        hmm = Unrolled(candidate, seen)
        found = marginals(hmm, **settings)
        if resolves(candidate, found.components):
            break
    return hmm, found


def _on_components(chain: Chain, beliefs: Floats) -> Floats:
    return chain.on_components(beliefs) if len(chain.components) > 1 else np.ones((len(beliefs), 1))


def _new_totals(hmm: Unrolled, history: bool) -> Totals:
    chain = hmm.chain
    components = len(chain.components)
    aligned = chain.states == components * len(chain.graph) and all(
        component.states_are_nodes for component in chain.components
    )
    width = len(chain.graph) + components
    return Totals(
        chain.node[: 0 if aligned else None].astype(np.uint32),
        np.searchsorted(chain.component, np.arange(components + 1)),
        hmm.new_history(width) if history else np.empty((1, width)),
    )


def _split(hmm: Unrolled, totals: Totals) -> list[Floats]:
    np.minimum(totals.rows, 1, out=totals.rows)  # a sum of many shares may be rounded to just above 1
    return np.hsplit(totals.rows, [len(hmm.chain.graph)])


def _viterbi(hmm: Unrolled) -> tuple[Integers, float]:
    """The best path's nodes, and the log of the probability of that path and all the evidence."""
    states, score = viterbi(hmm, hmm.new_history(hmm.chain.states))
    require_possible(hmm, score)
    return hmm.chain.node[states], score


def _unlisted_evidence(hmm: Unrolled) -> str:
    """What the last round holds besides this log's surveys, for whoever goes on from it."""
    last = hmm.steps - 1
    names = set(hmm.model.checkpoint.seen if hmm.model.checkpoint and last == 0 else ())
    if last in hmm.updates.vector_step:
        names.add(LIKELIHOOD)
    if hmm.updates.walked and last in hmm.updates.walked.step:
        names.add(TRACKS)
    return "\n".join(sorted(names))


def _after_entry(hmm: Unrolled, beliefs: Floats, steps: Integers) -> Floats:
    """The last round has no entry after it, and nor has the one before a capture."""
    entered = beliefs.copy()
    rows = np.flatnonzero(steps < hmm.steps - 1 - hmm.log.caught)
    if hmm.log.has_observer:
        entered[rows, hmm.log.agent_at(steps[rows] + 1)] = 0
    return entered / entered.sum(axis=1, keepdims=True)
