"""The same model as a pgmpy Bayesian network, unrolled over a log, for queries of the user's own."""

from __future__ import annotations

from typing import Any, NamedTuple, Unpack

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from inference.chains import Chain
from inference.models import ModelOptions
from inference.posterior import infer
from inference.tracking import new_chain
from model.arrays import Floats
from model.errors import InputError
from model.io.graph_files import GraphSource
from model.motion import as_matrix
from model.sensors import survey_likelihood

MAX_TABLE_ENTRIES = 50_000_000  # rounds × nodes², since pgmpy's tables are dense

Finding = tuple[str, int, Floats, bool]  # a yes-or-no variable, its parent's step, P(yes | node), its value


class Unrolled(NamedTuple):
    network: DiscreteBayesianNetwork
    evidence: dict[str, str]  # the log, as pgmpy's queries take it


def to_pgmpy(
    graph: GraphSource, log: Any = None, *, likelihood: Any = None, **options: Unpack[ModelOptions]
) -> Unrolled:
    """The network and its evidence, from what `track` takes.

    `target_R` is the target's node in round R. The other variables are "yes" or "no":
    `entry_R` (the observer walked onto the target), `meeting_R` (they share a node after its move),
    `survey_R_K` (the round's Kth survey found it) and `soft_R` (the user's own likelihood).
    """
    chain = new_chain(graph, log, likelihood, options)
    if chain.steps * chain.nodes**2 > MAX_TABLE_ENTRIES:
        raise InputError(f"pgmpy's tables are dense: rounds × nodes² may be at most {MAX_TABLE_ENTRIES:,}")
    infer(chain, history=False)  # pgmpy would answer impossible evidence with NaN
    labels = list(chain.model.graph.labels)
    targets = [f"target_{round}" for round in chain.log.rounds]
    network, evidence = DiscreteBayesianNetwork(), {}

    def add(name: str, states: list[Any], table: Floats, parent: str | None) -> None:
        parents = [parent] if parent else []
        network.add_node(name)
        network.add_edges_from([(parent, name) for parent in parents])
        names = {name: states, **dict.fromkeys(parents, labels)}
        network.add_cpds(TabularCPD(name, len(states), table, parents, [len(labels)] * len(parents), names))

    add(targets[0], labels, chain.prior[:, None], None)
    for step in range(chain.steps):
        if step:
            add(targets[step], labels, as_matrix(chain.moves(step)).T, targets[step - 1])
        for name, parent, yes, value in _findings(chain, step):
            add(name, ["no", "yes"], np.array([1 - yes, yes]), targets[parent])
            evidence[name] = "yes" if value else "no"
    return Unrolled(network, evidence)


def _findings(chain: Chain, step: int) -> list[Finding]:
    log, evidence, nodes = chain.log, chain.evidence, np.arange(chain.nodes)
    round = log.first_round + step
    findings: list[Finding] = []
    if log.has_observer:
        on_observer = (nodes == log.agent[step]).astype(float)
        if step and not chain.is_capture(step):
            findings.append((f"entry_{round}", step - 1, on_observer, False))
        findings.append((f"meeting_{round}", step, on_observer, chain.is_capture(step)))
    there, elsewhere = survey_likelihood(chain.model.drone, True)
    for number, survey in enumerate(np.flatnonzero(log.survey_step == step), 1):
        yes = np.where(nodes == log.survey_node[survey], there, elsewhere)
        findings.append((f"survey_{round}_{number}", step, yes, log.found[survey]))
    if evidence.soft_row[step] >= 0:
        soft = evidence.soft[evidence.soft_row[step]]
        findings.append((f"soft_{round}", step, soft / max(soft.max(), 1), True))
    return findings
