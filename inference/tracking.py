"""Inference on a whole log at once."""

from __future__ import annotations

from os import PathLike
from typing import Any, Unpack

import numpy as np
import xarray as xr

from inference.chains import Chain
from inference.models import Model, ModelOptions
from inference.posterior import infer
from inference.sampling import forward_particles
from inference.tensors import node_index
from inference.viterbi import viterbi
from model.errors import InputError, check_count
from model.formats import FORMAT_VERSION
from model.io.graph_files import GraphSource
from model.io.logs import read_log
from model.nodes import node_coordinate
from model.vectors import as_likelihoods


def track(
    graph: GraphSource,
    log: Any = None,
    *,
    likelihood: Any = None,
    smooth: bool = False,
    path: bool = False,
    history: bool = True,
    particles: int | None = None,
    seed: int = 0,
    **options: Unpack[ModelOptions],
) -> xr.Dataset:
    """The posterior `belief(round, node)` after each round's surveys, and the log's `log_likelihood`.

    graph: a networkx graph, or the path of a graph file.
    log: a DataFrame, or the path of a CSV file, with the columns round, agent, survey and found.
    likelihood: further evidence of any kind, as P(evidence | node) for some rounds: a mapping from round
        to vector, or a (round, node) array. With this, the log may be left out.
    smooth: condition each belief on the whole log, not only on the log so far.
    path: add `path(round)`, the most probable trajectory.
    history: if false, keep only the last round's belief, and need no memory for the others.
    particles: estimate the beliefs with this many particles, drawn from `seed`.
    options: the model; see `inference.models.Model`.
    """
    if smooth and particles is not None:
        raise InputError("the particle filter does not smooth; choose smoothing or particles")
    check_count("the seed", seed, 0)
    chain = new_chain(graph, log, likelihood, options)
    # Particles cannot tell impossible evidence from bad luck, so the exact filter always has a look.
    beliefs, log_evidence = infer(chain, history=history and particles is None, smooth=smooth)
    by_step: dict[str, Any] = {}
    if particles is not None:
        beliefs, log_evidence, by_step["restarted"] = forward_particles(
            chain, particles, seed, history=history
        )
    labels, kept = node_coordinate(chain.model.graph.labels), slice(-len(beliefs), None)
    by_step["log_evidence"] = log_evidence
    if chain.log.has_observer:
        by_step["agent"] = labels[chain.log.agent]
    if path:
        by_step["path"] = labels[viterbi(chain)[0]]
    variables = {
        "belief": (("round", "node"), beliefs),
        "log_likelihood": ((), log_evidence.sum()),
        **{name: ("round", values[kept]) for name, values in by_step.items()},
        "survey_round": ("report", chain.log.survey_step + chain.log.first_round),
        "survey": ("report", labels[chain.log.survey_node]),
        "found": ("report", chain.log.found),
        "edges": (("edge", "end"), labels[chain.model.graph.edges]),
    }
    attributes = {"kind": "beliefs", "format_version": FORMAT_VERSION, **_parameters(chain, graph, options)}
    attributes |= {"smooth": int(smooth), "seed": seed}
    if particles is not None:
        attributes |= {"particles": particles, "restarts": int(by_step["restarted"].sum())}
    return xr.Dataset(
        variables, {"round": chain.log.rounds[kept], "node": node_index(chain.model.graph.labels)}, attributes
    )


def best_path(
    graph: GraphSource, log: Any = None, *, likelihood: Any = None, **options: Unpack[ModelOptions]
) -> xr.DataArray:
    """The most probable trajectory. Its attribute `log_probability` is log P(that path and the evidence)."""
    chain = new_chain(graph, log, likelihood, options)
    positions, score = viterbi(chain)
    labels = node_coordinate(chain.model.graph.labels)[positions]
    return xr.DataArray(labels, {"round": chain.log.rounds}, "round", "path", {"log_probability": score})


def new_chain(graph: GraphSource, log: Any, likelihood: Any, options: ModelOptions) -> Chain:
    model = Model(graph, **options)
    read = None if log is None else read_log(log, model.graph)
    if likelihood is not None:
        likelihood = as_likelihoods(model.graph, likelihood, read.first_round if read else 1)
    if read is None:
        if likelihood is None or not len(likelihood.rounds):
            raise InputError("expected a log, a likelihood, or both")
        read = read_log({"round": [likelihood.rounds.min(), likelihood.rounds.max()]}, model.graph)
    return Chain(model, read, likelihood)


def _parameters(chain: Chain, graph: GraphSource, options: ModelOptions) -> dict[str, Any]:
    """In forms that netCDF can hold. What came as an object, not a path or a node, is marked as given."""
    model = chain.model
    found = {"target": model.target, "distraction": model.distraction, **model.drone._asdict()}
    found |= {"caught": int(chain.log.caught), "log": chain.log.places.source}
    for name, value in (
        ("graph", graph),
        ("transition", options.get("transition")),
        ("start", options.get("start")),
    ):
        if value is not None:
            found[name] = (
                str(value)
                if isinstance(value, str | PathLike | int | np.integer | tuple)
                else "given in Python"
            )
    return found
