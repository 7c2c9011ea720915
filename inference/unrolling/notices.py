"""What a user is told of evidence that is impossible under the model, or that fits it badly."""

from __future__ import annotations

import warnings
from copy import copy
from typing import Any

import numpy as np

from inference.recursions.forward import forward, update, update_by_entry
from inference.recursions.hmm import NO_ROWS, ImpossibleEvidence, Updates
from inference.recursions.semirings import LOG_SUM, lift
from inference.unrolling.unrolled import Unrolled
from inference.unrolling.updates import OBSERVER, TRACK
from model.core.likelihoods import Likelihood, selected
from model.maps.areas import oddities
from model.maps.log import Log
from model.support.arrays import Floats, Integers

NO_FIT = "its likelihood is 0 wherever the target could be"

_SURPRISING = 1e-4  # of the chance that an area would have if all states were equally likely
_MOST_NOTICES = 5


def check(hmm: Unrolled, log_evidence: Any) -> None:
    """After a forward pass, refuse impossible evidence, and give notice of sightings that do not fit."""
    require_possible(hmm, log_evidence)
    notices = sorted(_odd_sightings(hmm)) if len(hmm.updates.sighted) else []
    for row, words in notices[:_MOST_NOTICES]:
        warnings.warn(str(hmm.log.error(row, words)), stacklevel=2)
    if len(notices) > _MOST_NOTICES:
        more = len(notices) - _MOST_NOTICES
        warnings.warn(f"{hmm.log.places.source}: {more:,} more sightings do not fit the model", stacklevel=2)


def require_possible(hmm: Unrolled, log_evidence: Any) -> None:
    """If the evidence had probability 0, raise the error that says which piece cannot be, and why."""
    if np.min(log_evidence) == -np.inf:
        step = int(forward(hmm, LOG_SUM, NO_ROWS).log_evidence.argmin())
        row, reason = _culprit(hmm, step)
        problem = f"impossible evidence in round {hmm.log.first_round + step}: {reason}"
        raise ImpossibleEvidence(*hmm.log.error(row, problem).args)


def _odd_sightings(hmm: Unrolled) -> list[tuple[int, str]]:
    """Each one's row, and the words for it."""
    surveys = hmm.log.surveys
    sighted, chances = hmm.updates.sighted, hmm.updates.chances
    placed = sighted[~np.isnan(surveys.xy[sighted, 0])]
    sensor: Any = hmm.model.expansion.median.emissions
    notices = oddities(hmm.log, sensor, placed) if len(placed) else []
    surprising = chances <= _SURPRISING * hmm.updates.even_chances
    for survey, chance in zip(sighted[surprising], chances[surprising], strict=True):
        words = f"the sighting is all but impossible under the model (a chance of {chance:.1g})"
        if chance == 0:
            is_plain = np.isnan(surveys.credibility[survey])
            outcome = "it counts as a false alarm" if is_plain else "the row was left out"
            words = f"under the model the target cannot be there by then, so {outcome}"
        notices.append((surveys.row[survey], f"{words}; check its place and time, and the motion"))
    return notices


def _culprit(hmm: Unrolled, step: int) -> tuple[int, str]:
    """Redo a step, up to the first piece of evidence that leaves no state possible. Give its row, and why."""
    log = hmm.log
    agent = hmm.model.graph.labels[log.agent_at(step)]
    # A round with no row of its own follows from the last row before it.
    row = int(np.searchsorted(log.row_step, step))
    if row == len(log.row_step) or log.row_step[row] > step:
        row = max(row - 1, 0)
    updates, origin = hmm.updates.of_steps(step, step + 1, LOG_SUM)
    belief = lift(LOG_SUM, hmm.prior)
    if step:
        earlier = copy(hmm)
        earlier.steps = step
        belief = forward(earlier, LOG_SUM).last
        update_by_entry(LOG_SUM, updates, 0, belief)
        if belief.max() == -np.inf:
            return row, entry_problem(agent)
        belief = hmm.moved(LOG_SUM, step, belief)
    culprit = (
        TRACK if belief.max() == -np.inf and log.sweeps else _first_impossible(log, updates, origin, belief)
    )
    if culprit is None:
        return row, NO_FIT
    if culprit == TRACK:
        return row, "a walked track must have found the target, unless `false_negative=` is above 0"
    if culprit == OBSERVER and log.is_capture(step):
        return len(log.row_step) - 1, f"the target cannot have been caught on node {agent}"
    if culprit == OBSERVER:
        return row, meeting_problem(agent, at_start=not step)
    survey = np.flatnonzero((log.index.like == culprit) & (log.surveys.last_step >= step))[0]
    return log.surveys.row[survey], _reason(hmm, survey)


def _first_impossible(log: Log, updates: Updates, origin: Integers, belief: Floats) -> int | None:
    """The origin of the first of a step's likelihoods that leaves nothing. A doubtful sighting never does."""
    for row in updates.row:
        if origin[row] < 0 or not log.surveys.credibility[origin[row]] < 1:
            _, state, values, default = selected(updates.likelihoods, np.array([row]))
            update(LOG_SUM, belief, Likelihood(state, values, default[0]))
            if belief.max() == -np.inf:
                return int(origin[row])
    return None


def _reason(hmm: Unrolled, survey: int) -> str:
    surveys = hmm.log.surveys
    report = hmm.model.reports[surveys.report[survey]]
    if survey in hmm.log.index.visits:
        return "the target cannot have been there by then; check the place and the time"
    if np.isnan(surveys.xy[survey, 0]):
        return survey_problem(hmm.model.graph.labels[surveys.node[survey]], report)
    return _place_problem(report)


def survey_problem(label: object, report: object) -> str:
    outcome = {True: "cannot find the target", False: "must find the target"}
    said = outcome[report] if isinstance(report, bool) else f"cannot report {report}"
    return f"given all before it, a survey of node {label} {said}"


def _place_problem(report: object) -> str:
    if report is True:
        return "the target cannot be there by then; check the place, the time, `speed=` and `round_length=`"
    return f"given all before it, a survey of that place cannot report {report or 'no'}"


def entry_problem(label: object) -> str:
    return f"the observer entered node {label}, where the target was certain to be"


def meeting_problem(label: object, *, at_start: bool) -> str:
    return f"the target {'starts on' if at_start else 'was certain to move to'} the observer's node, {label}"
