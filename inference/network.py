"""The same model as a pgmpy Bayesian network, unrolled over a log, for queries of the user's own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from inference.forward import SUM
from inference.hmm import move_at
from inference.tracking import marginals
from inference.unrolling import Unrolled, unroll
from model.arrays import Floats
from model.description import ModelSource
from model.errors import InputError
from model.evidence import Evidence
from model.keywords import ModelKeywords
from model.options import documents
from model.readings import readings
from model.sensors import as_vectors

MAX_TABLE_ENTRIES = 50_000_000  # rounds × states², since pgmpy's tables are dense

Finding = tuple[
    str, int, Floats, bool
]  # a yes-or-no variable, its parent's step, P(its value | node), its value


class Network(NamedTuple):
    network: DiscreteBayesianNetwork
    evidence: dict[str, str]  # the log, as pgmpy's queries take it


@documents(Evidence, ModelKeywords)
def to_pgmpy(graph: ModelSource, log: Any = None, **options: Any) -> Network:
    """The network and its evidence, from what `track` takes.

    `target_R` is the target's node in round R and, if the motion has more hidden states than nodes, `state_R`
    is its state. The other variables are "yes" or "no": `entry_R` (the observer walked onto the target),
    `meeting_R` (they share a node after its move), `survey_R_K` (the round's Kth survey found it or, with
    a sensor's table, gave the logged report) and `soft_R` (the user's own likelihood).
    """
    hmm = unroll(graph, log, options)
    motion, labels = hmm.motion, list(hmm.model.graph.labels)
    if hmm.steps * motion.states**2 > MAX_TABLE_ENTRIES:
        raise InputError(f"pgmpy's tables are dense: rounds × nodes² may be at most {MAX_TABLE_ENTRIES:,}")
    marginals(hmm, history=False)  # pgmpy would answer impossible evidence with NaN
    hidden = motion.states > len(labels)
    targets = [f"target_{round}" for round in hmm.log.rounds]
    states = [f"state_{round}" for round in hmm.log.rounds] if hidden else targets
    network, evidence, values = DiscreteBayesianNetwork(), {}, {}

    def add(name: str, own_values: list[Any], table: Floats, *parents: str) -> None:
        network.add_node(name)
        network.add_edges_from([(parent, name) for parent in parents])
        values[name] = own_values
        names, sizes = {key: values[key] for key in (name, *parents)}, [len(values[key]) for key in parents]
        network.add_cpds(TabularCPD(name, len(own_values), table, list(parents), sizes, names))

    for step in range(hmm.steps):
        table = _transitions(hmm, step) if step else hmm.prior[:, None]
        add(states[step], list(range(motion.states)) if hidden else labels, table, *states[:step][-1:])
        if hidden:
            add(targets[step], labels, np.eye(len(labels))[:, motion.node], states[step])
        for name, parent, chance, value in _findings(hmm, step):
            add(name, ["no", "yes"], np.array([1 - chance, chance])[:: 1 if value else -1], targets[parent])
            evidence[name] = "yes" if value else "no"
    return Network(network, evidence)


def _transitions(hmm: Unrolled, step: int) -> Floats:
    """P(state in this step | state in the one before), with a column for each of the latter."""
    block = hmm.block(step, step + 1, SUM, by_rows=False)
    beliefs = np.eye(hmm.motion.states)
    for belief in beliefs:
        move_at(SUM, block, 0, False, belief, np.empty((2, len(belief))))
    return beliefs.T


def _findings(hmm: Unrolled, step: int) -> Iterator[Finding]:
    log, nodes, round = hmm.log, len(hmm.model.graph), hmm.log.first_round + step
    if log.has_observer:
        capture, on_observer = log.caught and step == hmm.steps - 1, np.arange(nodes) == log.agent_at(step)
        if step and not capture:
            yield f"entry_{round}", step - 1, 1.0 - on_observer, False
        yield f"meeting_{round}", step, 1.0 * (on_observer == capture), capture
    _, likelihoods, surveys = readings(log, hmm.model.emissions, step, step + 1)
    said = [hmm.model.reports[report] is not False for report in surveys.report]
    for index, chance in enumerate(as_vectors(likelihoods, nodes)):  # those of tracks come last, and say no
        yield f"survey_{round}_{index + 1}", step, chance, index < len(said) and said[index]
    for vector in hmm.vectors[hmm.vector_step == step]:
        yield f"soft_{round}", step, vector / max(vector.max(), 1), True
