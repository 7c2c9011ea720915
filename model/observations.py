"""Evidence, read against a model's space, clock and sensor."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from model.core.sensors import Detections
from model.description import Model, ModelSource, as_model
from model.errors import InputError
from model.evidence import Evidence, as_evidence
from model.io.checkpoints import WHOLE_LOG, going_on, later_timing, refuse_earlier_likelihood
from model.io.games import game_keywords, is_stored
from model.io.logs import log_table, read_fixes, read_log
from model.io.timeline import Timing
from model.io.tracks import read_walked
from model.io.vectors import RoundVectors, as_round_vectors
from model.maps.log import Log
from model.maps.resuming import require_same_cells
from model.support.arrays import Floats
from model.support.options import only


class Observations(NamedTuple):
    """Evidence as arrays. It depends on no parameter, so one reading serves every point of a model."""

    log: Log
    vectors: RoundVectors | None
    chances: Floats | None = None  # what the whole model gave each sighting's area, where that is settled

    @property
    def is_informative(self) -> bool:
        """Whether it says anything but how much time has passed."""
        log = self.log
        return bool(len(log.surveys.row) or log.sweeps or log.has_observer or self.vectors is not None)


def model_and_evidence(
    graph: ModelSource, log: Any, keywords: Mapping[str, Any], *, connected: bool = True
) -> tuple[Model, Evidence]:
    """From the arguments that every job on a log takes."""
    evidence = as_evidence(log, only(keywords, Evidence))
    model, (evidence,) = model_for(graph, [evidence], keywords, connected=connected)
    return model, evidence


def model_for(
    graph: ModelSource, evidences: list[Evidence], keywords: Mapping[str, Any], *, connected: bool = True
) -> tuple[Model, list[Evidence]]:
    """The model that suits some evidence. A game's record supplies what the keywords leave out."""
    seen = only(keywords, Evidence)
    rest = {name: value for name, value in keywords.items() if name not in seen}
    records = [each.log for each in evidences if is_stored(each.log)]
    if records and not isinstance(graph, Model):
        rest = game_keywords(records, rest)
    return _suited(as_model(graph, rest, connected=connected), evidences)


def _suited(model: Model, evidences: list[Evidence]) -> tuple[Model, list[Evidence]]:
    """The model on cells that suit the fixes in the logs; and the evidence, with those logs read."""
    has_vectors = any(each.likelihood is not None or each.log_likelihood is not None for each in evidences)
    by_range = isinstance(model.expansion.median.emissions, Detections)
    if model.space.raster is None or has_vectors or not by_range:  # a user's own vectors name the cells
        return model, evidences
    table = partial(log_table, target=model.keywords.get("target"))
    evidences = [each if each.log is None else replace(each, log=table(each.log)) for each in evidences]
    fixes = np.vstack([read_fixes(log_table(each.log), model.space) for each in evidences])
    if model.checkpoint is None:
        return model.with_fixes(fixes), evidences
    require_same_cells(model.space, fixes)
    return model, evidences


def observe(model: Model, evidence: Evidence, *, reported: bool = True) -> Observations:
    """Unless the surveys were `reported`, a log may leave out what they found."""
    if not evidence.spans_time:
        raise InputError("expected a log, a likelihood, `walked=`, or `since=` and `until=`")
    timed = evidence.log is not None or evidence.walked or evidence.until is not None
    log = _read_log(model, evidence, evidence.log, reported) if timed else None
    following = model.checkpoint.round + 1 if model.checkpoint else 1
    vectors = _read_vectors(model, evidence, following if log is None else log.first_round)
    if log is None:
        if vectors is None or not len(vectors.rounds):
            raise InputError("the likelihood has no rounds; expected one or more")
        log = _read_log(model, evidence, {"round": [vectors.rounds.min(), vectors.rounds.max()]})
    if model.checkpoint is not None:
        log = going_on(model.checkpoint, log, model.space)
        refuse_earlier_likelihood(model.checkpoint, vectors.rounds if vectors else ())
    if vectors is not None:
        outside = vectors.rounds[
            (vectors.rounds < log.first_round) | (vectors.rounds >= log.first_round + len(log))
        ]
        if len(outside):
            span = f"{log.first_round} to {log.first_round + len(log) - 1}"
            raise InputError(f"the likelihood has a round {outside[0]}, but the log spans {span}")
    silent = np.flatnonzero(~model.expansion.median.emissions.receivers[log.surveys.node])
    if len(silent):
        node = model.graph.labels[log.surveys.node[silent[0]]]
        raise log.error(
            log.surveys.row[silent[0]], f"the sensor's table has no row for a survey of node {node}"
        )
    return Observations(log, vectors)


def _read_log(model: Model, evidence: Evidence, source: Any, reported: bool = True) -> Log:
    tracks = read_walked(evidence.walked, model.space)
    emissions = model.expansion.median.emissions
    if tracks and not isinstance(emissions, Detections):
        raise InputError("`walked=` needs a range and a miss rate, so it cannot go with `sensor=`")
    untimed = [track.source for track in tracks if track.times is None]
    if untimed and not model.chain.never_moves:
        raise InputError(f"{untimed[0]}: has no times, which only a target that is still can do without")
    timing = Timing(model.round_length, evidence.since, evidence.until, model.time_zone)
    read = partial(
        read_log,
        source,
        model.space,
        reports=model.reports,
        reported=reported,
        tracks=tracks,
        target=model.keywords.get("target"),
    )
    checkpoint = model.checkpoint
    if checkpoint is None:
        return read(timing=timing)
    timing = later_timing(checkpoint, timing)
    try:
        return read(timing=timing, observer_stays=checkpoint.agent is not None)
    except InputError as error:
        if "`since=`" not in str(error) or checkpoint.clock is None:
            raise
        advice = f"give only what came later, or {WHOLE_LOG}"
        raise InputError(f"{error}. Here `since=` is when the start ends: {advice}") from None


def _read_vectors(model: Model, evidence: Evidence, first_round: int) -> RoundVectors | None:
    """The likelihood and the log-likelihood together, in logarithms."""
    given = [(evidence.likelihood, False), (evidence.log_likelihood, True)]
    parts = [
        as_round_vectors(model.graph, part, first_round, logs=logs)
        for part, logs in given
        if part is not None
    ]
    if len(parts) < 2:
        return parts[0] if parts else None
    rounds = np.union1d(parts[0].rounds, parts[1].rounds)
    table = np.zeros((len(rounds), len(model.space)))
    for part in parts:
        table[np.searchsorted(rounds, part.rounds)] += part.table
    return RoundVectors(rounds, table)
