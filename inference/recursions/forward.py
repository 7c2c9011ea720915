"""The forward algorithm (Rabiner, 1989), in its normalised form.

    predict   b'(j) = Σᵢ b(i) T[i, j]
    update    b'(j) = b(j) L(j) / Z,   where Z = Σⱼ b(j) L(j) = P(this evidence | all earlier evidence)

    the loop  b = the prior
              for each round:  update b by the observer's entry, and predict (neither in the first round)
                               update b by each piece of the round's evidence
                               divide b by its sum

Each function takes a `semiring`. On a first reading take it for SUM, in which `times` is × and `plus` is +.
`update` divides by L's peak, and the loop by the total that is left, so Z = peak × total. Z = 0 means
impossible evidence.
"""

from typing import Any, NamedTuple

import numpy as np

from inference.recursions.extremes import peak_of
from inference.recursions.hmm import HMM, NO_ROWS, NONE, Block, Updates, matrix_at
from inference.recursions.patches import Patches, exchange
from inference.recursions.semirings import LOG_SUM, MAX, SUM, TINY, copy, lift, plus, ratio, rescale, times
from inference.recursions.sightings import settle_sightings
from inference.recursions.totals import Totals, record
from inference.recursions.underflow import Guard, could_show, least_move, new_guard, watch
from inference.recursions.widths import compiled_by_width, padded
from model.compiled import kernel
from model.core.likelihoods import Likelihood, likelihood_at
from model.core.matrices import CSC
from model.core.schedule import Schedule, substeps_in
from model.support.arrays import Floats

# The two steps


@kernel(inline=True)
def predict(semiring: int, width: int, transposed: CSC, belief: Floats, predicted: Floats) -> None:
    """Fill in `predicted`. `width` is 0, or a promise that every column of T has so many entries."""
    start, source, probability = transposed
    entry = np.uint64(start[0])
    for state in range(len(predicted)):
        inflow = 0.0 if semiring == SUM else -np.inf
        stop = entry + np.uint64(width) if width else np.uint64(start[state + 1])
        while entry != stop:
            inflow = plus(semiring, inflow, times(semiring, belief[source[entry]], probability[entry]))
            entry += np.uint64(1)
        predicted[state] = inflow


@kernel(inline=True)
def update(semiring: int, belief: Floats, likelihood: Likelihood) -> float:
    """Multiply the belief by L / peak, and return the peak, which is L's greatest value.

    So no factor exceeds 1, and a look that finds nothing touches only the states that it covers.
    """
    listed, values, default = likelihood
    peak = peak_of(likelihood)
    done = 0
    for entry in range(len(listed)):
        state: Any = np.int64(listed[entry])
        _multiply(semiring, belief, done, state, default, peak)
        belief[state] = times(semiring, belief[state], ratio(semiring, values[entry], peak))
        done = state + 1
    _multiply(semiring, belief, done, len(belief), default, peak)
    return peak


@kernel(inline=True)
def update_densely(semiring: int, belief: Floats, likelihood: Floats) -> None:
    """The same for a likelihood that is a whole vector, in the semiring."""
    for state in range(len(belief)):
        belief[state] = times(semiring, belief[state], likelihood[state])


@kernel(inline=True)
def _multiply(semiring: int, belief: Floats, first: int, stop: int, value: float, peak: float) -> None:
    if value != peak:
        factor = ratio(semiring, value, peak)
        states = belief[first:stop]
        for state in range(len(states)):
            states[state] = times(semiring, states[state], factor)


predict_quickly = compiled_by_width(predict)  # the same function, compiled for some constant arguments


# The loop over rounds


@kernel
def filter_block(
    semiring: int,
    block: Block,
    beliefs: Floats,
    totals: Totals | None,
    history: Floats,
    log_evidence: Floats,
    guard: Guard,
) -> None:
    """Take beliefs[0] through a block of rounds; the other rows are working space.

    The `guard` watches for underflow, and has no part in the result.
    """
    first, _, batch, schedule, patches, updates = block
    belief, predicted, spare = beliefs[0], beliefs[1], beliefs[2:]
    least_way = least_move(batch.probability, schedule, patches)  # for the guard
    for index in range(len(block.matrix)):
        step = first + index
        if step > 0:
            update_by_entry(semiring, updates, index, belief)
            matrix = matrix_at(block, index)
            predict_round(semiring, batch.width, matrix, schedule, patches, step, belief, predicted, spare)
            belief, predicted = predicted, belief
        log_peak = update_by_evidence(semiring, updates, index, belief)
        log_total = _divide_by_total(semiring, step, belief, guard.leak)
        log_evidence[index] = log_peak + log_total
        watch(guard, semiring, least_way, updates, index, belief, log_total)
        if log_total == -np.inf:
            log_evidence[index:] = -np.inf
            break
        if len(history):
            record(semiring, belief, totals, history[step])
    copy(belief, beliefs[0])


@kernel(inline=True)
def update_by_entry(semiring: int, updates: Updates, index: int, belief: Floats) -> None:
    """If the observer has just walked onto a node, the target was not there."""
    if updates.entry[index] != NONE:
        update(semiring, belief, likelihood_at(updates.likelihoods, updates.entry[index]))


@kernel(inline=True)
def update_by_evidence(semiring: int, updates: Updates, index: int, belief: Floats) -> float:
    """Update by each likelihood of a round, after its move. Return the log of the product of their peaks."""
    log_peak = 0.0
    rows = updates.row[updates.start[index] : updates.start[index + 1]]
    for done, row in enumerate(rows):
        # A doubtful witness's likelihood depends on the belief, so it is written in only now.
        settle_sightings(semiring, updates.sightings, updates.likelihoods, rows, done, belief)
        peak = update(semiring, belief, likelihood_at(updates.likelihoods, row))
        log_peak += np.log(peak) if peak != 1 else 0.0
    vector = updates.vector[index]
    if vector != NONE:
        update_densely(semiring, belief, updates.vectors[vector])
        log_peak += updates.log_peaks[vector]
    return log_peak


@kernel(inline=True)
def _divide_by_total(semiring: int, step: int, belief: Floats, leak: float) -> float:
    """Return the log of the total. The best path's scores need this only to keep their last digits."""
    if leak:
        for state in range(len(belief)):
            belief[state] += leak
    return 0.0 if semiring == MAX and step % 16 else rescale(semiring, belief)


# A round's move. Most often it is one `predict`; `model.core.schedule` says when it is more.


@kernel(inline=True)
def predict_round(
    semiring: int,
    width: int,
    transposed: CSC,
    schedule: Schedule,
    patches: Patches | None,
    step: int,
    belief: Floats,
    predicted: Floats,
    spare: Floats,
) -> None:
    """Fill `predicted` with `belief` after the move into `step`. A switch overwrites `belief`.

    spare: two rows of working space.
    """
    if schedule.switches:
        predict(semiring, 0, schedule.switch, belief, predicted)
        copy(predicted, belief)
    for component in range(len(schedule.substeps)):
        begun, count = substeps_in(schedule, component, step)
        substeps = range(begun, begun + count)
        predict_substeps(
            semiring, width, transposed, schedule, patches, component, substeps, belief, predicted, spare
        )


@kernel(inline=True)
def predict_substeps(
    semiring: int,
    width: int,
    transposed: CSC,
    schedule: Schedule,
    patches: Patches | None,
    component: int,
    substeps: range,
    belief: Floats,
    predicted: Floats,
    spare: Floats,
) -> None:
    """Fill one component's states of `predicted` with `belief` after the sub-steps with these numbers."""
    first, stop = schedule.first[component], schedule.first[component + 1]
    own = CSC(transposed.start[first : stop + 1], transposed.source, transposed.probability)
    left = len(substeps)
    if not left:
        copy(belief[first:stop], predicted[first:stop])
    for substep in substeps:
        left -= 1
        after = spare[left & 1] if left else predicted
        when = substep * len(schedule.substeps) + component
        exchange(patches, when, own.probability)  # a moving searcher's looks go into T,
        predict_quickly(semiring, width, own, belief, after[first:stop])
        exchange(patches, when, own.probability)  # and come out again
        belief = after


# The loop, from Python


class Filtered(NamedTuple):
    last: Floats  # (states,) the belief after the last step, in the semiring
    log_evidence: Floats  # log Z of each step; without a history, of all but the last together, and the last
    may_underflow: bool  # whether a probability that was rounded to 0 could show in the result


def forward(hmm: HMM, semiring: int, history: Floats | Totals | None = None, leak: float = 0.0) -> Filtered:
    """The belief P(state at step t | the evidence up to t), for every t. It stops if a Z is 0.

    history: a (steps, states) array for those, in the semiring, or `Totals` for sums of them.
        With NO_ROWS, only each log Z is kept.
    leak: a probability that each step adds to every state.
    """
    beliefs = np.empty((4, len(hmm.prior)))
    beliefs[0] = lift(semiring, hmm.prior)
    totals = history if isinstance(history, Totals) else None
    rows = NO_ROWS if history is None else history.rows if isinstance(history, Totals) else history
    terms = []
    guard = new_guard(hmm.prior, leak)
    for block in hmm.blocks(semiring):
        log_evidence = np.empty(len(block.matrix))
        filter_block(semiring, padded(block, semiring), beliefs, totals, rows, log_evidence, guard)
        terms.append(log_evidence if history is not None else _all_but_last(log_evidence))
        if log_evidence[-1] == -np.inf:
            break
    log_evidence = terms[0] if len(terms) == 1 else np.concatenate(terms)
    if history is None:
        log_evidence = _all_but_last(log_evidence)
    return Filtered(beliefs[0], log_evidence, could_show(guard))


def _all_but_last(terms: Floats) -> Floats:
    return np.array([terms[:-1].sum(), terms[-1]])


def exact_forward(hmm: HMM, history: Floats | Totals | None) -> tuple[int, Filtered]:
    """The forward algorithm in plain probabilities or, if underflow could show, in logarithms; and which.

    Rounding a state to 0 can only lower the result, and a leak larger than any such loss can only raise it.
    So where the two agree, both are right.
    """
    low = forward(hmm, SUM, history)
    if not low.may_underflow:
        return SUM, low
    if low.log_evidence[-1] > -np.inf:
        high = forward(hmm, SUM, None if history is None else NO_ROWS, leak=TINY)
        agree = np.allclose(low.log_evidence, high.log_evidence, 1e-15, 1e-15)
        if agree and np.allclose(low.last, high.last, 0, 1e-15):
            return SUM, low
    return LOG_SUM, forward(hmm, LOG_SUM, history)
