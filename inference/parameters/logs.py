"""The arguments of a job on one log or a list of them."""

from collections.abc import Mapping
from typing import Any

from inference.parameters.likelihood import Likelihood
from model.description import ModelSource
from model.errors import InputError
from model.evidence import Evidence, as_evidence, is_several
from model.observations import model_for, observe
from model.support.options import only


def read_logs(graph: ModelSource, logs: Any, keywords: Mapping[str, Any]) -> Likelihood:
    """Evidence in the keywords goes with each log."""
    listed = list(logs) if is_several(logs) else [logs]
    if not listed:
        raise InputError("expected at least one log")
    model, evidences = model_for(
        graph, [as_evidence(log, only(keywords, Evidence)) for log in listed], keywords
    )
    return Likelihood(model, [observe(model, evidence) for evidence in evidences])
