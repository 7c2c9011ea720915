"""Logs drawn from a model, with the truth beside them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from inference.online import Tracker
from inference.recursions.extremes import likeliest
from inference.rounds import moved_state
from model.core.grid import prior_axes, product
from model.core.likelihoods import as_vectors
from model.core.priors import draw
from model.core.random import Stream, below, new_stream, uniform
from model.description import Model, ModelSource, as_model
from model.errors import InputError, check_count
from model.evidence import as_evidence
from model.io.timeline import MAX_ROUNDS
from model.keywords import ModelKeywords
from model.maps.areas import area_likelihoods
from model.maps.log import Log
from model.maps.map import Map
from model.observations import observe
from model.support.arrays import Floats, Integers, owners
from model.support.options import documents

NOWHERE = -1
CAUGHT = -2  # in place of a report

Row = tuple[int, int, int, int, int]  # the round, the observer, the survey, its report, and the hidden state


@documents(ModelKeywords)
def simulate(
    graph: ModelSource,
    rounds: int | None = None,
    *,
    design: Any = None,
    observer: bool = True,
    seed: int = 0,
    **keywords: Any,
) -> pd.DataFrame:
    """A log, with the target's true node in the further column `truth`. It ends early if the two meet.

    A mixture adds the column `behaviour`. Each prior is drawn once, into `attrs["parameters"]`.

    graph: a networkx graph, the path of a graph file, or a `Model`.
    rounds: how long it lasts. Each round surveys the likeliest node, so no choice depends on the truth.
    design: in place of `rounds`, a log or an `Evidence` whose observer and surveys to repeat.
    observer: with `rounds`, whether there is one. It steps away from the likeliest node.
    seed: fixes the result.
    """
    model = as_model(graph, keywords)
    stream = new_stream(check_count("the seed", seed, 0))
    draws = np.random.default_rng(seed)
    values = draw(model.priors, draws)
    true = model.at(values)
    if design is None:
        rounds = check_count("`rounds=`", rounds, 1, MAX_ROUNDS)  # type: ignore[arg-type]
        rows = pd.DataFrame(_adaptive(model, true, rounds, observer, stream, draws))
        rows.columns = pd.Index(["round", "agent", "survey", "found", "truth"])
    else:
        plan = observe(model, as_evidence(design, {}), reported=False).log
        if rounds not in (None, len(plan)):
            raise InputError(f"`rounds=` is {rounds}, but the design spans {len(plan)}; give one of the two")
        rows = _as_designed(true, plan, stream, draws)
    log = _with_labels(rows, true)
    log.attrs["parameters"] = values
    return log


def _with_labels(rows: pd.DataFrame, true: Model) -> pd.DataFrame:
    chain = true.chain
    words = ("no", "yes") if true.reports[0] is False else true.reports
    # The negative positions NOWHERE and CAUGHT count from the ends of these.
    labels = np.fromiter([*true.graph.labels, None], object)
    reports = np.fromiter([*words, "caught", None], object)
    log = rows.assign(
        agent=labels[rows.agent], survey=labels[rows.survey], truth=labels[chain.node[rows.truth]]
    )
    log["found"] = reports[rows.found]
    if true.motion.behaviours:
        log["behaviour"] = np.array(true.motion.behaviours)[chain.component[rows.truth]]
    return log


def _first_state(true: Model, agent: int, draws: np.random.Generator) -> int:
    start = true.prior(agent) * (true.chain.node != agent)
    if not start.any():
        raise InputError(f"the target starts on the observer's node, {true.graph.labels[agent]}")
    return int(draws.choice(len(start), p=start / start.sum()))


def _next_state(true: Model, state: int, agent: int, round: int, step: int, stream: Stream) -> int:
    """A target that the observer has walked onto does not move."""
    if true.chain.node[state] == agent:
        return state
    return moved_state(true.chain, state, stream, agent, round, true.elapsed + step)


def _first_agent(model: Model, true: Model, observer: bool, stream: Stream) -> int:
    """A start that is a result of `track` goes on with its own observer, or with none."""
    if model.checkpoint and model.checkpoint.agent is not None:
        if not observer:
            raise InputError("the start is a result with an observer, who goes on; leave `observer=` out")
        return model.finder.require(model.checkpoint.agent)
    if model.checkpoint or not observer:
        return NOWHERE
    size = len(model.graph)
    agent = int(below(stream, size))
    return agent if true.prior(agent)[true.chain.node != agent].any() else (agent + 1) % size


def _adaptive(
    model: Model, true: Model, rounds: int, observer: bool, stream: Stream, draws: np.random.Generator
) -> Iterator[Row]:
    labels = model.graph.labels
    size = len(labels)
    node = true.chain.node
    agent = _first_agent(model, true, observer, stream)
    observer = agent != NOWHERE
    rough = model.on_grid(product(prior_axes(model.priors, 1))) if model.priors else model
    tracker = Tracker(rough, agent=labels[agent] if observer else None)
    state = _first_state(true, agent, draws)
    reports = np.arange(len(true.reports))

    @cache
    def cumulative(survey: int, truth: int) -> Floats:
        likelihoods = true.emissions.likelihoods(np.full_like(reports, survey), reports)
        return as_vectors(likelihoods, size)[:, truth].cumsum()

    began = tracker.round
    first = began + 1 if model.checkpoint else began  # a result's last round is over
    for round in range(first, first + rounds):
        if round > began:
            if observer:
                agent = _step_away(model.graph, agent, likeliest(tracker.to_numpy()), stream)
            state = _next_state(true, state, agent, round, round - began, stream)
            if node[state] == agent:
                yield round, agent, NOWHERE, CAUGHT, state
                return
            if observer:
                tracker.observe_entry(labels[agent])
            tracker.predict()
        survey = likeliest((tracker.to_numpy() + 1e-300) * true.emissions.receivers)
        chances = cumulative(survey, int(node[state]))
        report = int(chances.searchsorted((1 - uniform(stream)) * chances[-1]))
        tracker.observe_survey(labels[survey], true.reports[report])
        yield round, agent, survey, report, state


def _step_away(graph: Map, agent: int, danger: int, stream: Stream) -> int:
    start, neighbour, _ = graph.adjacency
    choices = np.append(neighbour[start[agent] : start[agent + 1]], agent)
    distance = graph.distances_from(danger)[choices]
    farthest = choices[distance == distance.max()]
    return int(farthest[below(stream, len(farthest))])


def _as_designed(true: Model, plan: Log, stream: Stream, draws: np.random.Generator) -> pd.DataFrame:
    """A row for each survey, and for each round that has none."""
    surveys = plan.surveys
    unusual = (surveys.last_step > surveys.step) | surveys.clue | ~np.isnan(surveys.credibility)
    if plan.sweeps or unusual.any() or any(shape is not None for shape in surveys.shape):
        raise InputError(
            "a design may hold looks from nodes and places, but no tracks, areas, spans or clues"
        )
    agents = np.atleast_1d(plan.agent_at(np.arange(len(plan))))
    states = [_first_state(true, agents[0], draws)]
    while len(states) < len(plan) and true.chain.node[states[-1]] != agents[len(states) - 1]:
        step = len(states)
        states.append(_next_state(true, states[-1], agents[step], plan.first_round + step, step, stream))
    truth = true.chain.node[states]
    caught = truth[-1] == agents[len(truth) - 1]
    made = int(np.searchsorted(surveys.step, len(truth) - caught))
    placed = ~np.isnan(surveys.xy[:, 0])
    axes = ("lon", "lat") if placed.any() and true.space.plane.coordinates.degrees else ("x", "y")
    own = dict(zip(axes, surveys.xy.T, strict=True))
    own |= {name: getattr(surveys, name) for name in ("range", "false_negative", "false_positive")}
    looks = pd.DataFrame({"step": surveys.step, "survey": np.where(placed, NOWHERE, surveys.node), **own})
    looks = looks[:made].dropna(axis=1, how="all") if made else looks[["step", "survey"]][:0]
    looks["found"] = _draw_reports(true, plan, truth[surveys.step[:made]], draws)
    rows = pd.DataFrame({"step": range(len(truth)), "agent": agents[: len(truth)], "truth": states})
    rows = rows.merge(looks, "left").fillna({"survey": NOWHERE, "found": NOWHERE})
    if caught:
        rows.loc[len(rows) - 1, "found"] = CAUGHT
    rows.insert(0, "round", rows.pop("step") + plan.first_round)
    return rows.astype({"survey": int, "found": int})


def _draw_reports(true: Model, plan: Log, truth: Integers, draws: np.random.Generator) -> Integers:
    """For the first surveys, with the target on these nodes."""
    chances = []
    for report in range(len(true.reports)):
        said = replace(plan, surveys=plan.surveys._replace(report=np.full_like(plan.surveys.report, report)))
        start, node, values, default = area_likelihoods(said, true.emissions, np.arange(len(truth)))
        survey = owners(start)
        chances.append(default.astype(float))
        chances[-1][survey[node == truth[survey]]] = values[node == truth[survey]]
    cumulative = np.cumsum(chances, axis=0)
    return np.asarray((cumulative < (1 - draws.random(len(truth))) * cumulative[-1]).sum(axis=0))
