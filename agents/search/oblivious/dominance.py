"""Which partial plans are worth going on with, for a target that does not react.

A partial plan has a gain so far, g, and leaves a belief, b. Any way of going on adds a linear function of b,
an alpha vector α. Suppose that partial plans with the same positions, mixed with weights x that add up to 1
at most, and with the best whole plan making up the rest, do as well as ours for every α:

    g + α·b  ≤  Σ xᵢ (gᵢ + α·bᵢ) + (1 − Σ xᵢ) best

Then one of them is as good as ours, whatever follows, and ours can go. The relaxation checks this for all α
at once, on the signed belief b − Σ xᵢ bᵢ. With no weights it is the usual bound; with them, most of what the
relaxation overcounts cancels out. When the check fails, its longest path is a witness, and the next weights
are the best against the latest witnesses. Lark's filter (White, 1991) prunes alpha vectors likewise.
"""

from typing import NamedTuple

import numpy as np

from agents.search.oblivious.lanes import new_table
from agents.search.oblivious.mixtures import winning_mixture
from agents.search.oblivious.relaxation import (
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
from agents.search.problem import TOLERANCE, Steps
from model.arrays import Flags, Floats, Integers
from model.compiled import kernel

WITNESSES = 32  # that a group remembers
RIVALS = 128  # likewise: the best half, and the latest
TERMS = 12  # in a mixture
TRIES = 6  # a partial plan that survives this many mixtures is kept


class Candidates(NamedTuple):
    """Partial plans, each one look longer than its parent. A group's are together, the best first."""

    parent: Integers
    look: Integers
    gain: Floats
    positions: Integers  # (candidates, searchers)


class Survivors(NamedTuple):
    """A group's survivors fill the first of its candidates' rows. The other rows have the candidate −1."""

    candidate: Integers
    belief: Floats  # (candidates, states)
    bound: Floats  # (candidates, most steps) on the plans that go on with each step of the next searcher


class Level(NamedTuple):
    """`moved` searchers have made their looks of a round, and `rounds` are left, counting that one."""

    beliefs: Floats  # the parents'
    candidates: Candidates
    survivors: Survivors
    moved: int
    rounds: int
    best: float


# Each lane works through one group at a time, and has one candidate on trial.
_LANE = np.dtype(
    [(name, np.int64) for name in ("candidate", "stop", "row", "kept", "witnesses", "terms", "tries")]
)


class _Lanes(NamedTuple):
    at: Integers  # (LANES,) of `_LANE`. The candidate's belief is in `row` of the survivors.
    rival: Integers  # (LANES, RIVALS + 1) rows of the survivors. Rival 0 is the best whole plan.
    alpha: Floats  # (LANES, WITNESSES, states)
    score: Floats  # (LANES, WITNESSES, RIVALS + 1) g + α·b
    par: Floats  # (LANES, WITNESSES) the same for the candidate
    chosen: Integers  # (LANES, TERMS) the rivals in the mixture
    weight: Floats  # (LANES, TERMS)
    tableau: Floats
    positions: Integers  # (LANES × searchers,)
    pay: Floats  # (rounds, states, LANES)


def sift(relaxation: Relaxation, steps: Steps, level: Level, stop: Flags, groups: Integers) -> int:
    """Fill in the survivors of some groups, each a first and a stop candidate. Return the work done."""
    states = level.beliefs.shape[1]
    lanes = _Lanes(
        np.zeros(LANES, _LANE),
        np.empty((LANES, RIVALS + 1), np.int64),
        np.empty((LANES, WITNESSES, states)),
        np.empty((LANES, WITNESSES, RIVALS + 1)),
        np.empty((LANES, WITNESSES)),
        np.empty((LANES, TERMS), np.int64),
        np.empty((LANES, TERMS)),
        np.empty((TERMS + 1, RIVALS + TERMS + 2)),
        np.tile(level.candidates.positions[groups[0, 0]], LANES),
        new_table(np.float64, level.rounds, states),
    )
    return _sift(relaxation, steps, level, groups, lanes, new_tables(relaxation, level.rounds), stop)


@kernel
def _sift(
    relaxation: Relaxation,
    steps: Steps,
    level: Level,
    groups: Integers,
    lanes: _Lanes,
    tables: Tables,
    stop: Flags,
) -> int:
    begun = work = 0
    while not stop[0]:
        busy = 0
        for lane, at in enumerate(lanes.at):
            while not at.tries and (at.candidate < at.stop or begun < len(groups)):
                if at.candidate == at.stop:
                    at.candidate, at.stop, at.row = groups[begun, 0], groups[begun, 1], groups[begun, 0]
                    at.kept, at.witnesses, begun = 0, 0, begun + 1
                if _admit(relaxation, level, at.candidate, at.row, at.kept > 0):
                    break
                at.candidate += 1
            if at.candidate < at.stop:
                busy += 1
                work += _propose(level, lanes, lane, tables.belief[0])
        if not busy:
            break
        longest_paths(relaxation, steps, lanes.positions, tables)
        for lane, at in enumerate(lanes.at):
            if at.candidate < at.stop:
                _judge(relaxation, steps, level, lanes, lane, tables)
        collect(relaxation.rows, lanes.pay, tables.belief)
        for lane, at in enumerate(lanes.at):
            if at.tries:
                work += _remember(level, lanes, lane, tables.belief[0])
        work += busy * level.rounds * (len(relaxation.state) + 2 * len(relaxation.rows.destination)) // 4
    return work


@kernel
def _admit(relaxation: Relaxation, level: Level, candidate: int, row: int, follows: bool) -> bool:
    """Write a candidate's belief into a row. Return False if it `follows` a survivor that it repeats."""
    candidates, (index, beliefs, _), (start, state, detection) = (
        level.candidates,
        level.survivors,
        relaxation.footprints,
    )
    belief, look = beliefs[row], candidates.look[candidate]
    for here, chance in enumerate(level.beliefs[candidates.parent[candidate]]):
        belief[here] = chance
    for entry in range(start[look], start[look + 1]):
        belief[state[entry]] *= 1 - detection[entry]
    if not follows or abs(candidates.gain[candidate] - candidates.gain[index[row - 1]]) > TOLERANCE / 100:
        return True
    difference = 0.0
    for here in range(len(belief)):
        difference += abs(belief[here] - beliefs[row - 1, here])
    return difference > TOLERANCE / 100


@kernel
def _propose(level: Level, lanes: _Lanes, lane: int, signed: Floats) -> int:
    """Put the candidate's belief, less the most hopeful mixture's, in its lane. Return the work done."""
    at, candidates, beliefs = lanes.at[lane], level.candidates, level.survivors.belief
    belief, par = beliefs[at.row], lanes.par[lane, : min(at.witnesses, lanes.par.shape[1])]
    if not at.tries:
        for witness in range(len(par)):
            par[witness] = candidates.gain[at.candidate] + _dot(lanes.alpha[lane, witness], belief)
        for searcher, position in enumerate(candidates.positions[at.candidate]):
            lanes.positions[lane * candidates.positions.shape[1] + searcher] = position
    columns, chosen, weight = min(at.kept + 1, lanes.rival.shape[1]), lanes.chosen[lane], lanes.weight[lane]
    at.terms = 0
    if at.kept and at.tries < TRIES:
        at.terms = winning_mixture(lanes.score[lane], par, columns, lanes.tableau, chosen, weight)
    for here in range(len(belief)):
        signed[here, lane] = belief[here]
    for term in range(at.terms):
        weight[term] *= chosen[term] > 0
        if weight[term]:
            for here, chance in enumerate(beliefs[lanes.rival[lane, chosen[term]]]):
                signed[here, lane] -= weight[term] * chance
    return len(belief) * (4 + len(par) // 4) + 20 * columns


@kernel
def _judge(
    relaxation: Relaxation, steps: Steps, level: Level, lanes: _Lanes, lane: int, tables: Tables
) -> None:
    """Pass on to the next candidate if the mixture beats this one. Otherwise mark the witness."""
    at, gain, survivors = lanes.at[lane], level.candidates.gain, level.survivors
    positions, lead = level.candidates.positions[at.candidate], gain[at.candidate] - level.best
    for term in range(at.terms):
        weight = lanes.weight[lane, term]
        if weight:
            lead -= weight * (
                gain[survivors.candidate[lanes.rival[lane, lanes.chosen[lane, term]]]] - level.best
            )
    for searcher, position in enumerate(positions):
        lead += best_path(relaxation, steps, tables, lane, int(searcher < level.moved), position)[0]
    if lead <= TOLERANCE / 10:
        at.candidate, at.tries = at.candidate + 1, 0
        return
    at.tries += 1
    for searcher, position in enumerate(positions):
        round = int(searcher < level.moved)
        length, vertex = best_path(relaxation, steps, tables, lane, round, position)
        if vertex >= 0:
            mark_path(relaxation, tables, lane, round, vertex, lanes.pay)
        if not at.terms and searcher == level.moved % len(positions):
            for option, look in enumerate(steps.look[steps.start[position] : steps.start[position + 1]]):
                own = best_run(relaxation, tables, lane, round, look)[0]
                survivors.bound[at.row, option] = level.best + lead - length + own


@kernel
def _remember(level: Level, lanes: _Lanes, lane: int, witnesses: Floats) -> int:
    """Add the witness to its group's, and keep a candidate that no mixture beats. Return the work done."""
    at, gain, (index, beliefs, _) = lanes.at[lane], level.candidates.gain, level.survivors
    rival, score, par = lanes.rival[lane], lanes.score[lane], lanes.par[lane]
    witness, columns = at.witnesses % len(par), min(at.kept + 1, len(rival))
    alpha = lanes.alpha[lane, witness]
    for here in range(len(alpha)):
        alpha[here] = witnesses[here, lane]
    score[witness, 0], par[witness] = level.best, gain[at.candidate] + _dot(alpha, beliefs[at.row])
    for column in range(1, columns):
        score[witness, column] = gain[index[rival[column]]] + _dot(alpha, beliefs[rival[column]])
    at.witnesses += 1
    if not at.terms:
        column = columns if columns < len(rival) else len(rival) - 1 - at.kept % (len(rival) // 2)
        rival[column], index[at.row] = at.row, at.candidate
        for witness in range(len(par)):
            score[witness, column] = par[witness]
        at.candidate, at.row, at.kept, at.tries = at.candidate + 1, at.row + 1, at.kept + 1, 0
    return columns * len(alpha) // 3


@kernel(reorder=True)
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total
