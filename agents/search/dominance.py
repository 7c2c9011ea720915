"""Which partial plans are worth going on with, for a target that does not react.

A partial plan has a gain so far, g, and leaves a belief, b. Any way of going on adds a linear function of b,
an alpha vector α. Suppose that partial plans with the same positions, mixed with weights x that add up to 1
at most, and with the best whole plan making up the rest, do as well as ours for every α:

    g + α·b  ≤  Σ xᵢ (gᵢ + α·bᵢ) + (1 − Σ xᵢ) best

Then one of them is as good as ours, whatever follows, and ours can go. The relaxation checks this for all α
at once, on the signed belief b − Σ xᵢ bᵢ. With no weights it is the usual bound; with them, most of what the
relaxation overcounts cancels out. When the check fails, its longest path is a witness, and the next weights
are the best against all the witnesses so far. Lark's filter (White, 1991) prunes alpha vectors likewise.
"""

from typing import NamedTuple

import numpy as np

from agents.search.games import best_mixture
from agents.search.lanes import new_table
from agents.search.problem import TOLERANCE, Steps
from agents.search.relaxation import (
    LANES,
    Relaxation,
    Tables,
    best_path,
    best_run,
    collect,
    longest_paths,
    mark_path,
    new_tables,
)
from model.arrays import Flags, Floats, Integers
from model.compiled import kernel

WITNESSES = 10  # a partial plan that survives this many is kept
RIVALS = 256  # it is compared with this many at most
_WAVE = 4 * LANES  # partial plans that are judged together


class Candidates(NamedTuple):
    """Partial plans, each one look longer than its parent. A group's are together, the best first."""

    parent: Integers
    look: Integers
    gain: Floats
    positions: Integers  # (candidates, searchers)
    group: Integers  # equal for those with the same ways of going on


class Survivors(NamedTuple):
    index: Integers  # among the candidates
    belief: Floats  # (survivors, states)
    bound: Floats  # (survivors, most steps) on the whole plans that go on with each step of the next searcher


class _Wave(NamedTuple):
    """Working space. Each slot holds a candidate, which has a row among the survivors until it is judged."""

    pending: Integers  # (slots,) those not yet judged
    beaten: Flags  # (slots,)
    rivals: Integers  # (slots, RIVALS + 1) rows of the survivors. Rival 0 is the best whole plan.
    rival_count: Integers  # (slots,)
    payoff: Floats  # (slots, WITNESSES, RIVALS + 1) by how much each rival leads, on each witness
    chosen: Integers  # (slots, WITNESSES) the rivals in the mixture
    weight: Floats  # (slots, WITNESSES)
    tableau: Floats
    positions: Integers  # (LANES × searchers,)
    pay: Floats  # (rounds, states, LANES)
    alpha: Floats  # (states,)


class Sieve:
    """Judges the candidates of one level, in which `moved` searchers have made their looks of a round."""

    def __init__(
        self, relaxation: Relaxation, steps: Steps, beliefs: Floats, rounds: int, moved: int
    ) -> None:
        """`beliefs` are the parents'. `rounds` are left, counting this one."""
        self._relaxation, self._steps, self._beliefs = relaxation, steps, beliefs
        self._rounds, self._moved = rounds, moved

    def sift(self, candidates: Candidates, best: float, stop: Flags) -> tuple[Survivors, int]:
        """Those that may lead to a better plan than `best` or any other's, and the work done."""
        (count, searchers), states = candidates.positions.shape, self._beliefs.shape[1]
        survivors = Survivors(
            np.empty(count, np.int64),
            np.empty((count, states)),
            np.empty((count, np.diff(self._steps.start).max())),
        )
        rivals = min(count, RIVALS) + 1
        wave = _Wave(
            np.empty(_WAVE, np.int64),
            np.empty(_WAVE, np.bool_),
            np.empty((_WAVE, rivals), np.int64),
            np.empty(_WAVE, np.int64),
            np.empty((_WAVE, WITNESSES, rivals)),
            np.empty((_WAVE, WITNESSES), np.int64),
            np.empty((_WAVE, WITNESSES)),
            np.empty((WITNESSES + 1, rivals + WITNESSES + 1)),
            np.empty(LANES * searchers, np.int64),
            new_table(np.float64, self._rounds, states),
            np.empty(states),
        )
        tables = new_tables(self._relaxation, self._rounds)
        kept, work = _sift(
            self._relaxation,
            self._steps,
            self._beliefs,
            candidates,
            self._moved,
            best,
            survivors,
            wave,
            tables,
            stop,
        )
        return Survivors(*(array[:kept].copy() for array in survivors)), work


@kernel
def _sift(
    relaxation: Relaxation,
    steps: Steps,
    beliefs: Floats,
    candidates: Candidates,
    moved: int,
    best: float,
    survivors: Survivors,
    wave: _Wave,
    tables: Tables,
    stop: Flags,
) -> tuple[int, int]:
    kept = admitted = work = 0
    while admitted < len(candidates.gain) and not stop[0]:
        slots = 0
        while slots < _WAVE and admitted < len(candidates.gain):
            wave.pending[slots] = slots
            slots += _admit(relaxation, beliefs, candidates, admitted, survivors, kept + slots)
            admitted += 1
        pending = slots
        for witnesses in range(wave.weight.shape[1] + 1):
            undecided = 0
            for first in range(0, pending, LANES):
                batch = wave.pending[first : min(first + LANES, pending)]
                work += _check(
                    relaxation,
                    steps,
                    candidates,
                    moved,
                    best,
                    survivors,
                    kept,
                    wave,
                    tables,
                    batch,
                    witnesses,
                )
                for lane, slot in enumerate(batch):
                    if not wave.beaten[slot] and witnesses < wave.weight.shape[1]:
                        hope, rivals = _mix(
                            candidates, best, survivors, kept, wave, tables, lane, slot, witnesses
                        )
                        wave.pending[undecided] = slot
                        undecided += hope
                        work += rivals * (beliefs.shape[1] + 8 * witnesses**2) // LANES
            pending = undecided
        first = kept
        for slot in range(slots):
            if not wave.beaten[slot]:
                survivors.index[kept] = survivors.index[first + slot]
                _copy(survivors.belief[first + slot], survivors.belief[kept])
                _copy(survivors.bound[first + slot], survivors.bound[kept])
                kept += 1
    return kept, work


@kernel
def _admit(
    relaxation: Relaxation,
    beliefs: Floats,
    candidates: Candidates,
    index: int,
    survivors: Survivors,
    row: int,
) -> bool:
    """Write a candidate into a row of the survivors. Return whether it differs from the one before."""
    belief, look, (start, state, detection) = (
        survivors.belief[row],
        candidates.look[index],
        relaxation.footprints,
    )
    survivors.index[row] = index
    _copy(beliefs[candidates.parent[index]], belief)
    for entry in range(start[look], start[look + 1]):
        belief[state[entry]] *= 1 - detection[entry]
    if row == 0 or candidates.group[survivors.index[row - 1]] != candidates.group[index]:
        return True
    lead = candidates.gain[index] - candidates.gain[survivors.index[row - 1]]
    for here in range(len(belief)):
        lead += max(belief[here] - survivors.belief[row - 1, here], 0.0)
    return lead > TOLERANCE / 1000


@kernel
def _check(
    relaxation: Relaxation,
    steps: Steps,
    candidates: Candidates,
    moved: int,
    best: float,
    survivors: Survivors,
    first_row: int,
    wave: _Wave,
    tables: Tables,
    batch: Integers,
    witnesses: int,
) -> int:
    """Find which of these slots their mixtures beat, and the others' witnesses. Return the work done."""
    searchers, signed = candidates.positions.shape[1], tables.belief[0]
    for lane in range(LANES):
        slot = batch[min(lane, len(batch) - 1)]
        for here in range(len(signed)):
            signed[here, lane] = survivors.belief[first_row + slot, here]
        for term in range(witnesses):
            weight, rival = wave.weight[slot, term], wave.chosen[slot, term]
            if weight > 0 and rival > 0:
                for here in range(len(signed)):
                    signed[here, lane] -= weight * survivors.belief[wave.rivals[slot, rival], here]
        for searcher in range(searchers):
            wave.positions[lane * searchers + searcher] = candidates.positions[
                survivors.index[first_row + slot], searcher
            ]
    work = longest_paths(relaxation, steps, wave.positions, tables)
    for lane, slot in enumerate(batch):
        row, positions = first_row + slot, wave.positions[lane * searchers : (lane + 1) * searchers]
        lead = candidates.gain[survivors.index[row]] - best
        for term in range(witnesses):
            weight, rival = wave.weight[slot, term], wave.chosen[slot, term]
            if weight > 0 and rival > 0:
                lead -= weight * (candidates.gain[survivors.index[wave.rivals[slot, rival]]] - best)
        for searcher, position in enumerate(positions):
            lead += best_path(relaxation, steps, tables, lane, int(searcher < moved), position)[0]
        wave.beaten[slot] = lead <= TOLERANCE / 100
        if wave.beaten[slot]:
            continue
        for searcher, position in enumerate(positions):
            round = int(searcher < moved)
            length, vertex = best_path(relaxation, steps, tables, lane, round, position)
            if vertex >= 0:
                mark_path(relaxation, tables, lane, round, vertex, wave.pay)
            if witnesses == 0 and searcher == moved % searchers:
                for option, look in enumerate(steps.look[steps.start[position] : steps.start[position + 1]]):
                    survivors.bound[row, option] = (
                        best + lead - length + best_run(relaxation, tables, lane, round, look)[0]
                    )
    collect(relaxation.rows, wave.pay, tables.belief)
    return work + len(wave.pay) * len(relaxation.rows.destination) + 10 * LANES * searchers * len(wave.pay)


@kernel
def _mix(
    candidates: Candidates,
    best: float,
    survivors: Survivors,
    first_row: int,
    wave: _Wave,
    tables: Tables,
    lane: int,
    slot: int,
    witness: int,
) -> tuple[bool, int]:
    """Answer a slot's new witness. Return whether a mixture beats it on all so far, and the rival count."""
    row, rivals, payoff, alpha = first_row + slot, wave.rivals[slot], wave.payoff[slot], wave.alpha
    if witness == 0:
        count, other, group = 1, row - 1, candidates.group[survivors.index[row]]
        while other >= 0 and candidates.group[survivors.index[other]] == group:
            if other < first_row or not wave.beaten[other - first_row]:
                rivals[count if count < len(rivals) else len(rivals) - 1 - other % (len(rivals) // 2)] = other
                count = min(count + 1, len(rivals))
            other -= 1
        wave.rival_count[slot] = count
    count = wave.rival_count[slot]
    for here in range(len(alpha)):
        alpha[here] = tables.belief[0, here, lane]
    own = candidates.gain[survivors.index[row]] + _dot(alpha, survivors.belief[row])
    payoff[witness, 0] = best - own
    for rival in range(1, count):
        other = rivals[rival]
        payoff[witness, rival] = (
            candidates.gain[survivors.index[other]] + _dot(alpha, survivors.belief[other]) - own
        )
    lead = best_mixture(payoff[: witness + 1], count, wave.tableau, wave.chosen[slot], wave.weight[slot])
    return lead >= -TOLERANCE / 100, count


@kernel(reorder=True)
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@kernel(inline=True)
def _copy(source: Floats, destination: Floats) -> None:
    for index in range(len(source)):
        destination[index] = source[index]
