"""What two observations in a row say about the opponents. Both trackers read it.

Between them our agent moves, and then one opponent. Rather than restate the rules, we replay those two moves
for each place where an opponent might be, and keep the places that reproduce the second observation. That
covers the dot that vanished and the one that did not, deaths on both sides, and a gap in a dump.
"""

from typing import NamedTuple

import numpy as np

from model.capture.maze import WALL, Board, side_of
from model.capture.rules import ATE_DOT, DIED, DUMPED, step
from model.capture.sensors import could_stand
from model.capture.state import (
    CARRYING,
    EMPTY,
    HIDDEN,
    ITEM,
    MOVER,
    MOVES_LEFT,
    PACMAN,
    POSITION,
    RETURNED,
    SCARED,
    STOP,
    State,
    copy_state,
    mover_of,
    opponents,
    teammate,
)
from model.compiled import kernel
from model.support.arrays import Floats, Integers

NO_ACTION = -1
NOBODY = -1
ANYWHERE = -2

_BEFORE, _MIDDLE, _TRIAL = range(3)


class Evidence(NamedTuple):
    """Opponent `o` has row `o // 2`. A tracker applies `origin`, the motion, `likelihood`, then `landing`."""

    origin: Integers  # (2,) its cell after our own move; HIDDEN with no news, ANYWHERE if we lost track
    likelihood: Floats  # (2, cells) of the cell that it stepped to, or stayed on
    landing: Integers  # (cells,) where a step to each cell leaves the mover: there, or eaten and at its start
    states: State  # (3, size) the last observation, the same after our own move, and working space


def new_evidence(initial: State) -> Evidence:
    cells = len(initial) - ITEM
    return Evidence(np.empty(2, np.int64), np.empty((2, cells)), np.arange(cells), np.tile(initial, (3, 1)))


@kernel
def gather(board: Board, evidence: Evidence, action: int, observation: State) -> int:
    """Weigh an observation, given our action since the last. Return the opponent that moved, or NOBODY."""
    before = evidence.states[_BEFORE]
    middle = evidence.states[_MIDDLE]
    copy_state(before, middle)
    events = 0 if action == NO_ACTION else step(board, middle, mover_of(before), action)
    elapsed = middle[MOVES_LEFT] - observation[MOVES_LEFT]
    followed = 0 <= elapsed <= 1 and not _may_have_killed_unseen(board, before, events, observation)
    _sense(board, evidence, followed, observation)
    mover = (observation[MOVER] + 3) & 3 if followed and elapsed == 1 else NOBODY
    if mover != NOBODY:
        events |= _weigh_steps(board, evidence, mover, events, observation)
        if before[POSITION + teammate(mover)] == HIDDEN and events & (ATE_DOT | DUMPED):
            _weigh_bystander(board, evidence, mover, action, observation)
        if _is_impossible(evidence.likelihood[0]) or _is_impossible(evidence.likelihood[1]):
            followed = False  # the engine plays by other rules than we were told
            mover = NOBODY
            _sense(board, evidence, followed, observation)
    copy_state(observation, before)
    return mover


@kernel
def _sense(board: Board, evidence: Evidence, followed: bool, observation: State) -> None:
    for opponent in opponents(observation[MOVER]):
        row = opponent // 2
        evidence.origin[row] = evidence.states[_MIDDLE, POSITION + opponent] if followed else ANYWHERE
        for cell in range(len(evidence.landing)):
            evidence.likelihood[row, cell] = could_stand(board, observation, opponent, cell)


@kernel(inline=True)
def _is_impossible(likelihood: Floats) -> bool:
    possible = False
    for cell in range(len(likelihood)):
        possible |= likelihood[cell] > 0
    return not possible


@kernel(inline=True)
def _may_have_killed_unseen(board: Board, before: State, events: int, observation: State) -> bool:
    """A scared ghost that walks into one pacman kills the other, if that one is on its start."""
    second = opponents(before[MOVER])[1]
    if not events & DIED or before[PACMAN + before[MOVER]]:
        return False
    if before[POSITION + second] != HIDDEN or not before[PACMAN + second]:
        return False
    near_start = False
    for cell in board.next_cell[board.start[second]]:
        near_start |= cell != WALL and could_stand(board, observation, second, cell)
    return near_start


@kernel(inline=True)
def _weigh_steps(board: Board, evidence: Evidence, mover: int, own_events: int, observation: State) -> int:
    """Rule out the steps that would have had other effects. Return the events of those that remain."""
    before = evidence.states[_BEFORE]
    middle = evidence.states[_MIDDLE]
    trial = evidence.states[_TRIAL]
    likelihood = evidence.likelihood[mover // 2]
    origin = middle[POSITION + mover]
    us = observation[MOVER]
    possible_events = 0
    plain_side = -1
    plain_verdict = False
    for cell in range(len(likelihood)):
        evidence.landing[cell] = cell
        contact = cell == middle[POSITION + us] or cell == middle[POSITION + teammate(us)]
        plain = not contact and middle[ITEM + cell] == EMPTY
        if origin != HIDDEN and board.distance[origin, cell] > 1:
            likelihood[cell] = 0
        elif plain and side_of(board, cell) == plain_side:  # all bare cells of a side have the same effects
            likelihood[cell] *= plain_verdict
        elif contact or likelihood[cell]:
            copy_state(middle, trial)
            events = _step_to(board, trial, mover, cell)
            verdict = _same_roles(trial, observation, us)
            if not events & DUMPED:
                if own_events & DUMPED:
                    verdict &= _same_old_items(before, trial, observation)
                else:
                    verdict &= _same_items(trial, observation)
            evidence.landing[cell] = trial[POSITION + mover]
            likelihood[cell] = verdict and could_stand(board, observation, mover, trial[POSITION + mover])
            possible_events |= events if likelihood[cell] else 0
            if plain:
                plain_side = side_of(board, cell)
                plain_verdict = verdict
    return possible_events


@kernel(inline=True)
def _weigh_bystander(board: Board, evidence: Evidence, mover: int, action: int, observation: State) -> None:
    """The opponent that stood still shows too: it keeps dumped dots off its cell, and may be handed a dot."""
    before = evidence.states[_BEFORE]
    trial = evidence.states[_TRIAL]
    bystander = teammate(mover)
    likelihood = evidence.likelihood[bystander // 2]
    steps = evidence.likelihood[mover // 2]
    for cell in range(len(likelihood)):
        if not likelihood[cell]:
            continue
        explained = False
        for target in range(len(steps)):
            if steps[target] and not explained:
                copy_state(before, trial)
                trial[POSITION + bystander] = cell
                step(board, trial, mover_of(before), action)
                _step_to(board, trial, mover, target)
                explained = _same_items(trial, observation) and _same(trial, observation, CARRYING, RETURNED)
        likelihood[cell] = explained


@kernel(inline=True)
def _step_to(board: Board, state: State, mover: int, cell: int) -> int:
    state[POSITION + mover] = cell
    return step(board, state, mover, np.int64(STOP))  # type: ignore[arg-type]


@kernel(inline=True)
def _same(a: State, b: State, first: int, end: int) -> bool:
    different = 0
    left = a[first:end]
    right = b[first:end]
    for index in range(len(left)):
        different |= left[index] ^ right[index]
    return different == 0


@kernel(inline=True)
def _same_roles(trial: State, observation: State, us: int) -> bool:
    return (
        trial[POSITION + us] == observation[POSITION + us]
        and trial[POSITION + teammate(us)] == observation[POSITION + teammate(us)]
        and _same(trial, observation, PACMAN, SCARED + 4)
    )


@kernel(inline=True)
def _same_items(trial: State, observation: State) -> bool:
    return _same(trial, observation, ITEM, len(trial))


@kernel(inline=True)
def _same_old_items(before: State, trial: State, observation: State) -> bool:
    """After a dump that a hidden agent may have displaced, only what lay there before is certain."""
    same = True
    for index in range(ITEM, len(trial)):
        same &= before[index] == EMPTY or trial[index] == observation[index]
    return same
