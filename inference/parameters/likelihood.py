"""The exact likelihood of several independent logs, as a function of a model's parameters."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from inference.recursions.forward import exact_forward
from inference.unrolling.notices import check
from inference.unrolling.unrolled import Unrolled
from model.description import Model, ModelSource
from model.errors import InputError
from model.evidence import Evidence, as_evidence
from model.observations import Observations, model_and_evidence, observe, suited
from model.support.options import only


def model_and_logs(
    graph: ModelSource, logs: Any, keywords: Mapping[str, Any]
) -> tuple[Model, list[Observations]]:
    """From the arguments of a job on one log or a list of them. Evidence in the keywords goes with each."""
    listed = list(logs) if isinstance(logs, list | tuple) else [logs]
    if not listed:
        raise InputError("expected at least one log")
    model, _ = model_and_evidence(graph, None, keywords)
    model, evidences = suited(model, [as_evidence(log, only(keywords, Evidence)) for log in listed])
    read = [observe(model, evidence) for evidence in evidences]
    return model, [_with_chances(model, seen) for seen in read]


def _with_chances(model: Model, seen: Observations) -> Observations:
    """A doubtful sighting is weighed against the whole model's chance of its area, not each point's."""
    if np.isnan(seen.log.surveys.credibility).all():
        return seen
    return seen._replace(chances=_filtered(model, seen).updates.chances)


def log_likelihood(model: Model, logs: list[Observations]) -> float:
    """It is −∞ if any log is impossible."""
    return sum(float(exact_forward(Unrolled(model, seen), None)[1].log_evidence.sum()) for seen in logs)


def require_all_possible(model: Model, logs: list[Observations]) -> None:
    """Raise the error that says which evidence cannot be, if there is any."""
    for seen in logs:
        _filtered(model, seen)


def _filtered(model: Model, seen: Observations) -> Unrolled:
    """After a forward pass, which refuses impossible evidence."""
    hmm = Unrolled(model, seen)
    check(hmm, exact_forward(hmm, None)[1].log_evidence)
    return hmm
