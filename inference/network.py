"""The same model as a pgmpy Bayesian network, unrolled over a log, for queries of the user's own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from inference.recursions.forward import update_by_evidence
from inference.recursions.semirings import SUM
from inference.tracking import marginals, unroll
from inference.unrolling.unrolled import Unrolled
from inference.unrolling.updates import OBSERVER
from model.core.likelihoods import as_vectors
from model.description import ModelSource
from model.errors import InputError
from model.evidence import Evidence
from model.keywords import ModelKeywords
from model.support.arrays import Floats
from model.support.options import documents

MAX_TABLE_ENTRIES = 50_000_000  # rounds × states², since pgmpy's tables are dense


class Network(NamedTuple):
    network: DiscreteBayesianNetwork
    evidence: dict[str, str]  # the log, as pgmpy's queries take it


class _Finding(NamedTuple):
    """A yes-or-no variable."""

    name: str
    step: int  # its parent's
    chance: Floats  # (states,) of its value
    value: bool


@documents(Evidence, ModelKeywords)
def to_pgmpy(graph: ModelSource, log: Any = None, **options: Any) -> Network:
    """The network and its evidence, from what `track` takes.

    `target_R` is the target's node in round R and, if the motion has more hidden states than nodes, `state_R`
    is its state. The other variables are "yes" or "no": `entry_R` (the observer walked onto the target),
    `meeting_R` (they share a node after its move), `survey_R_K` (the round's Kth survey found it or, with
    a sensor's table, gave the logged report), `passed_R` and `walked_R` (a searcher with a track found it,
    during the move or after it) and `soft_R` (the user's own likelihood).

    graph: a networkx graph, the path of a graph file, or a `Model`.
    log: an `Evidence`, or a log.
    """
    hmm = unroll(graph, log, options)
    chain = hmm.chain
    labels = list(hmm.model.graph.labels)
    if hmm.steps * chain.states**2 > MAX_TABLE_ENTRIES:
        raise InputError(f"pgmpy's tables are dense: rounds × nodes² may be at most {MAX_TABLE_ENTRIES:,}")
    marginals(hmm, history=False)  # pgmpy would answer impossible evidence with NaN
    hidden = not chain.states_are_nodes
    targets = [f"target_{round}" for round in hmm.log.rounds]
    states = [f"state_{round}" for round in hmm.log.rounds] if hidden else targets
    network = DiscreteBayesianNetwork()
    evidence = {}
    values = {}

    def add(name: str, own_values: list[Any], table: Floats, *parents: str) -> None:
        network.add_node(name)
        network.add_edges_from([(parent, name) for parent in parents])
        values[name] = own_values
        names = {key: values[key] for key in (name, *parents)}
        sizes = [len(values[key]) for key in parents]
        network.add_cpds(TabularCPD(name, len(own_values), table, list(parents), sizes, names))

    for step in range(hmm.steps):
        table = _transitions(hmm, step) if step else hmm.prior[:, None]
        unfound = table.sum(axis=0)  # a searcher's looks take some of each column
        table = np.divide(table, unfound, np.eye(*table.shape), where=unfound > 0)
        add(states[step], list(range(chain.states)) if hidden else labels, table, *states[:step][-1:])
        if hidden:
            add(targets[step], labels, np.eye(len(labels))[:, chain.node], states[step])
        findings = list(_findings(hmm, step))
        if step and hmm.log.sweeps:
            findings.append(
                _Finding(f"passed_{hmm.log.first_round + step}", step - 1, unfound.clip(max=1), False)
            )
        for name, parent, chance, value in findings:
            chances = np.array([1 - chance, chance] if value else [chance, 1 - chance])
            add(name, ["no", "yes"], chances, states[parent])
            evidence[name] = "yes" if value else "no"
    return Network(network, evidence)


def _transitions(hmm: Unrolled, step: int) -> Floats:
    """P(state in this step | state in the one before), with a column for each of the latter."""
    return np.ascontiguousarray(hmm.moved(SUM, step, np.eye(hmm.chain.states)).T)


def _findings(hmm: Unrolled, step: int) -> Iterator[_Finding]:
    log = hmm.log
    round = log.first_round + step
    if log.has_observer:
        capture = log.is_capture(step)
        on_observer = hmm.chain.node == log.agent_at(step)
        if step and not capture:
            yield _Finding(f"entry_{round}", step - 1, 1.0 - on_observer, False)
        yield _Finding(f"meeting_{round}", step, 1.0 * (on_observer == capture), capture)
    updates, origin = hmm.updates.of_steps(step, step + 1, SUM)
    update_by_evidence(SUM, updates, 0, np.ones(hmm.chain.states))  # it writes in the credibilities
    chances = as_vectors(updates.likelihoods, hmm.chain.states)
    surveys = 0
    for row in updates.row:
        chance = chances[row] / chances[row].max(initial=1)
        if origin[row] >= 0:
            surveys += 1
            said = hmm.model.reports[log.surveys.report[origin[row]]] is not False
            yield _Finding(f"survey_{round}_{surveys}", step, chance, said)
        elif origin[row] != OBSERVER:
            yield _Finding(f"walked_{round}", step, chance, False)
    for vector in hmm.updates.vectors[hmm.updates.vector_step == step]:
        yield _Finding(f"soft_{round}", step, np.exp(vector - max(vector.max(), 0))[hmm.chain.node], True)
