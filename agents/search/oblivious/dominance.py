"""Which partial plans are worth going on with, for a target that does not react.

A partial plan has a gain so far, g, and leaves a belief, b. Any way of going on adds a linear function of b,
an *alpha vector* α, as in a POMDP. Partial plans that end in the same positions form a *group*: they can go
on in the same ways. A candidate is *dominated* if a mixture of its group's survivors, with weights xᵢ, and of
the best whole plan so far, the *incumbent*, does as well for every α:

    g + α·b  ≤  Σ xᵢ (gᵢ + α·bᵢ) + (1 − Σ xᵢ) incumbent

Whatever follows, one of those is then as good as the candidate, which can go. Rearranged, the test is

    (g − incumbent) − Σ xᵢ (gᵢ − incumbent) + max over α of α·(b − Σ xᵢ bᵢ)  ≤  0,

and `relaxation` bounds that maximum from above. With no weights this is the usual test of branch and bound.
With them, most of what the relaxation overcounts cancels out.

The weights are found by constraint generation, as Lark's filter (White, 1991) prunes alpha vectors:

1. Solve a matrix game for the mixture that does best against the group's *witnesses*: the α of failed tests.
2. Test that mixture. If it passes, drop the candidate.
3. Otherwise the relaxation's longest path is a new witness. Add it, and go back to 1.

If the game has no winning mixture, or MOST_MIXTURES have failed, the last test has no weights. A candidate
that fails it too survives, with the bounds which that test gave.

The relaxation takes BATCH beliefs at once, one in each slot of a `simd` table. So that many groups are
filtered side by side, and each pass of the main loop makes one test for every one of them.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.search.oblivious.matrix_games import winning_mixture
from agents.search.oblivious.relaxation import (
    BATCH,
    NO_VERTEX,
    Relaxation,
    Tables,
    alpha_vectors,
    longest_from,
    longest_paths,
    longest_with,
    mark_path,
    new_tables,
)
from agents.search.problem import TOLERANCE, Steps
from model.compiled import kernel
from model.support.arrays import Flags, Floats, Integers

WITNESSES = 32  # a group's game has a row for each of its latest
SURVIVORS = 128  # and a column for so many: half are the first to survive, and half the latest
MOST_TERMS = 12  # in a mixture
MOST_MIXTURES = 6  # that are tested against one candidate

_INCUMBENT = 0  # the game's first column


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
    """One level of the search tree, in the middle of a round."""

    parent_beliefs: Floats
    candidates: Candidates
    survivors: Survivors
    moved: int  # searchers who have made this round's look
    rounds: int  # that are left, with this one
    incumbent: float


# How far the filtering of one group has come.
_GROUP = np.dtype(
    (
        np.record,
        [
            ("candidate", np.int64),  # the one under test
            ("end", np.int64),  # the first candidate of another group
            ("row", np.int64),  # the survivors' first free one, which has the candidate's belief
            ("failures", np.int64),  # of the tests against this candidate
            ("survivors", np.int64),  # how many there have been
            ("witnesses", np.int64),  # likewise
            # The game. A payoff is g + α·b.
            ("payoff", np.float64, (WITNESSES, 1 + SURVIVORS)),
            ("own_payoff", np.float64, (WITNESSES,)),  # the candidate's
            ("row_of_column", np.int64, (1 + SURVIVORS,)),  # where each column's plan is among the survivors
            # The mixture under test.
            ("terms", np.int64),
            ("column", np.int64, (MOST_TERMS,)),
            ("weight", np.float64, (MOST_TERMS,)),
        ],
    )
)
Group = Any  # one such record


class _Batch(NamedTuple):
    groups: NDArray[Any]  # (BATCH,) of _GROUP
    witnesses: Floats  # (BATCH, WITNESSES, states)
    positions: Integers  # (BATCH, searchers) of the candidates under test
    tableau: Floats  # working space for the games


def filter_groups(relaxation: Relaxation, steps: Steps, level: Level, stop: Flags, spans: Integers) -> int:
    """Fill in the survivors of the groups with these `spans` of candidates. Return the work done."""
    batch = _Batch(
        groups=np.zeros(BATCH, _GROUP),
        witnesses=np.empty((BATCH, WITNESSES, level.parent_beliefs.shape[1])),
        positions=np.tile(level.candidates.positions[spans[0, 0]], (BATCH, 1)),
        tableau=np.empty((MOST_TERMS + 1, SURVIVORS + MOST_TERMS + 2)),
    )
    return _filter(relaxation, steps, level, spans, batch, new_tables(relaxation, level.rounds), stop)


@kernel
def _filter(
    relaxation: Relaxation,
    steps: Steps,
    level: Level,
    spans: Integers,
    batch: _Batch,
    tables: Tables,
    stop: Flags,
) -> int:
    """Steps 1 to 3 above, for a group in each slot, until every candidate is dropped or has survived."""
    test_work = level.rounds * (len(relaxation.state) + 2 * len(relaxation.rows.destination))
    begun = 0  # the groups that have been given a slot
    work = 0
    while not stop[0]:
        # 1. Choose a mixture to test against each slot's candidate.
        tests = 0
        for slot, group in enumerate(batch.groups):
            if not _has_failed(group):  # otherwise the same candidate meets another mixture
                begun = _fill_slot(relaxation, level, spans, begun, batch, slot)
            if _has_candidate(group):
                work += _choose_mixture(level, group, batch.tableau)
                _subtract_mixture(level, group, tables.belief[0, :, slot])
                tests += 1
        if tests == 0:
            break

        # 2. Test them all with one pass of the relaxation, and drop the candidates that are dominated.
        longest_paths(relaxation, steps, batch.positions, tables)
        work += tests * test_work // 4
        for slot, group in enumerate(batch.groups):
            if _has_candidate(group):
                excess = _excess(relaxation, steps, level, group, tables, slot)
                if excess <= TOLERANCE / 10:
                    _pass_on(group)
                else:
                    _note_failure(relaxation, steps, level, group, tables, slot, excess)

        # 3. Each failed test gives a witness. Its alpha vector takes the place of the slot's belief.
        alpha_vectors(relaxation.rows, tables)
        for slot, group in enumerate(batch.groups):
            if _has_failed(group):
                work += _add_witness(level, group, tables.belief[0, :, slot], batch.witnesses[slot])
                if _is_last_test(group):
                    _add_survivor(level, group)
    return work


@kernel(inline=True)
def _has_candidate(group: Group) -> bool:
    return group.candidate < group.end


@kernel(inline=True)
def _has_failed(group: Group) -> bool:
    """Whether a test has failed to drop the present candidate."""
    return group.failures > 0


@kernel(inline=True)
def _is_last_test(group: Group) -> bool:
    """That is the test with no weights."""
    return group.terms == 0


@kernel(inline=True)
def _fill_slot(
    relaxation: Relaxation, level: Level, spans: Integers, begun: int, batch: _Batch, slot: int
) -> int:
    """Load the next candidate, from a new group if this one has no more. Return how many have now `begun`."""
    while not _load_candidate(relaxation, level, batch, slot) and begun < len(spans):
        _begin_group(batch.groups[slot], spans[begun, 0], spans[begun, 1])
        begun += 1
    return begun


@kernel(inline=True)
def _begin_group(group: Group, first: int, end: int) -> None:
    group.candidate = first
    group.end = end
    group.row = first
    group.survivors = 0
    group.witnesses = 0


@kernel(inline=True)
def _pass_on(group: Group) -> None:
    group.candidate += 1
    group.failures = 0


@kernel(inline=True)
def _game_shape(group: Group) -> tuple[int, int]:
    return min(group.witnesses, WITNESSES), 1 + min(group.survivors, SURVIVORS)


@kernel
def _load_candidate(relaxation: Relaxation, level: Level, batch: _Batch, slot: int) -> bool:
    """Work out the belief and the payoffs of the group's next candidate. Return whether it has one."""
    group = batch.groups[slot]
    candidates = level.candidates
    first_entry, detected, chance = relaxation.detection
    while _has_candidate(group):
        belief = level.survivors.belief[group.row]
        for state, before in enumerate(level.parent_beliefs[candidates.parent[group.candidate]]):
            belief[state] = before
        look = candidates.look[group.candidate]
        for entry in range(first_entry[look], first_entry[look + 1]):
            belief[detected[entry]] *= 1 - chance[entry]
        if group.survivors and _repeats_last_survivor(level, group):
            _pass_on(group)
            continue
        gain = candidates.gain[group.candidate]
        for witness in range(_game_shape(group)[0]):
            group.own_payoff[witness] = gain + _dot(batch.witnesses[slot, witness], belief)
        for searcher, position in enumerate(candidates.positions[group.candidate]):
            batch.positions[slot, searcher] = position
        return True
    return False


@kernel(inline=True)
def _repeats_last_survivor(level: Level, group: Group) -> bool:
    """Searchers who swap their routes make the same plan, which needs no test."""
    if abs(level.candidates.gain[group.candidate] - _gain(level, group.row - 1)) > TOLERANCE / 100:
        return False
    beliefs = level.survivors.belief
    difference = 0.0
    for state in range(beliefs.shape[1]):
        difference += abs(beliefs[group.row, state] - beliefs[group.row - 1, state])
    return difference <= TOLERANCE / 100


@kernel(inline=True)
def _choose_mixture(level: Level, group: Group, tableau: Floats) -> int:
    """Step 1. Return the work done, with that of loading the candidate."""
    rows, columns = _game_shape(group)
    group.terms = 0
    if group.survivors and group.failures < MOST_MIXTURES:
        own = group.own_payoff[:rows]
        group.terms = winning_mixture(
            group.payoff[:], own, columns, tableau, group.column[:], group.weight[:]
        )
    return level.parent_beliefs.shape[1] * (4 + rows // 4) + 20 * columns


@kernel(inline=True)
def _subtract_mixture(level: Level, group: Group, signed: Floats) -> None:
    """Write b − Σ xᵢ bᵢ into `signed`."""
    beliefs = level.survivors.belief
    for state, chance in enumerate(beliefs[group.row]):
        signed[state] = chance
    for term in range(group.terms):
        if group.column[term] != _INCUMBENT:
            weight = group.weight[term]
            for state, chance in enumerate(beliefs[group.row_of_column[group.column[term]]]):
                signed[state] -= weight * chance


@kernel
def _excess(
    relaxation: Relaxation, steps: Steps, level: Level, group: Group, tables: Tables, slot: int
) -> float:
    """Step 2: the left side of the test. It bounds how much better than the mixture the candidate can do."""
    excess = level.candidates.gain[group.candidate] - level.incumbent
    for term in range(group.terms):
        if group.column[term] != _INCUMBENT:
            row = group.row_of_column[group.column[term]]
            excess -= group.weight[term] * (_gain(level, row) - level.incumbent)
    for searcher, position in enumerate(level.candidates.positions[group.candidate]):
        round = int(searcher < level.moved)  # of its next look, counted from this one
        excess += longest_from(relaxation, steps, tables, slot, round, position)[0]
    return excess


@kernel
def _note_failure(
    relaxation: Relaxation, steps: Steps, level: Level, group: Group, tables: Tables, slot: int, excess: float
) -> None:
    """Mark each searcher's longest path. Together they are the witness."""
    group.failures += 1
    positions = level.candidates.positions[group.candidate]
    for searcher, position in enumerate(positions):
        round = int(searcher < level.moved)
        length, vertex = longest_from(relaxation, steps, tables, slot, round, position)
        if vertex != NO_VERTEX:
            mark_path(relaxation, tables, slot, round, vertex)
        if _is_last_test(group) and searcher == level.moved % len(positions):
            # The candidate survives, and this searcher moves next. Bound each of its steps.
            without = level.incumbent + excess - length
            for option, look in enumerate(steps.look[steps.start[position] : steps.start[position + 1]]):
                own = longest_with(relaxation, tables, slot, round, look)[0]
                level.survivors.bound[group.row, option] = without + own


@kernel
def _add_witness(level: Level, group: Group, new: Floats, witnesses: Floats) -> int:
    """Step 3: give the game a row for this alpha vector, in place of the oldest. Return the work done."""
    witness = group.witnesses % WITNESSES
    group.witnesses += 1
    alpha = witnesses[witness]
    for state in range(len(alpha)):
        alpha[state] = new[state]
    beliefs = level.survivors.belief
    group.own_payoff[witness] = level.candidates.gain[group.candidate] + _dot(alpha, beliefs[group.row])
    group.payoff[witness, _INCUMBENT] = level.incumbent
    columns = _game_shape(group)[1]
    for column in range(1, columns):
        row = group.row_of_column[column]
        group.payoff[witness, column] = _gain(level, row) + _dot(alpha, beliefs[row])
    return columns * len(alpha) // 3


@kernel(inline=True)
def _add_survivor(level: Level, group: Group) -> None:
    """Keep the candidate, and give it a column in the game. Once that is full, its second half is reused."""
    column = 1 + group.survivors
    if column > SURVIVORS:
        column = SURVIVORS - group.survivors % (SURVIVORS // 2)
    group.row_of_column[column] = group.row
    for witness in range(_game_shape(group)[0]):
        group.payoff[witness, column] = group.own_payoff[witness]
    level.survivors.candidate[group.row] = group.candidate
    group.survivors += 1
    group.row += 1
    _pass_on(group)


@kernel(inline=True)
def _gain(level: Level, row: int) -> float:
    """That of the survivor in this row."""
    return level.candidates.gain[level.survivors.candidate[row]]


@kernel(reorder=True)
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total
