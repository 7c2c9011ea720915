"""The exact likelihood of several independent logs, as a function of a model's parameters."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from inference.smoothing import exact_forward
from inference.unrolling import Unrolled
from model.description import Model, ModelSource
from model.errors import InputError
from model.evidence import Evidence, as_evidence
from model.observations import Seen, model_and_evidence, observe
from model.options import only


def model_and_logs(graph: ModelSource, logs: Any, keywords: Mapping[str, Any]) -> tuple[Model, list[Seen]]:
    """From the arguments of a job on one log or a list of them. Evidence in the keywords goes with each."""
    listed = list(logs) if isinstance(logs, list | tuple) else [logs]
    if not listed:
        raise InputError("expected at least one log")
    model, _ = model_and_evidence(graph, None, keywords)
    read = [observe(model, as_evidence(log, only(keywords, Evidence))) for log in listed]
    return model, [_with_chances(model, seen) for seen in read]


def _with_chances(model: Model, seen: Seen) -> Seen:
    """A doubtful sighting is weighed against the whole model's chance of its area, not each point's."""
    if np.isnan(seen.log.surveys.credibility).all():
        return seen
    return seen._replace(chances=_filtered(model, seen).chances)


def log_likelihood(model: Model, logs: list[Seen]) -> float:
    """It is −∞ if any log is impossible."""
    return sum(float(exact_forward(Unrolled(model, *seen), None)[1].log_evidence.sum()) for seen in logs)


def require_possible(model: Model, logs: list[Seen]) -> None:
    """Raise the error that says which evidence cannot be, if there is any."""
    for seen in logs:
        _filtered(model, seen)


def _filtered(model: Model, seen: Seen) -> Unrolled:
    """After a forward pass, which refuses impossible evidence."""
    hmm = Unrolled(model, *seen)
    hmm.check(exact_forward(hmm, None)[1].log_evidence)
    return hmm
