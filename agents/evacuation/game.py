"""The two-vehicle games, as a problem for game-tree search."""

from typing import NamedTuple

import numpy as np

from agents.evacuation.rollout import Atlas, new_atlas, roll_out
from agents.planning.game_tree import Choice, GameTree, game_tree_search
from model.compiled import jitable, kernel
from model.core.random import Stream, branch
from model.evacuation.rules import (
    LOAD,
    NO_DEADLINE,
    NO_OP,
    SAVED,
    VERTEX,
    Network,
    can_traverse,
    drive,
    on_board,
    pace,
    pick_up,
)
from model.evacuation.world import Simulation
from model.support.arrays import Floats, Integers

_WAIT = 2**40  # the no-op, among moves that are edges


class Line(NamedTuple):
    """The positions of one game, by move: those played so far, and then the line being searched."""

    clock: Floats
    vehicles: Integers  # (moves, 2, 3)
    waiting: Integers  # (moves, sites)
    stake: Floats  # the people that might still be saved; 0 once the game is over
    position_hash: Integers  # which leaves out the clock
    trail: Integers  # the sum of the earlier hashes since the last pick-up or delivery


class GameState(NamedTuple):
    network: Network
    atlas: Atlas
    horizon: float  # about how long the whole game takes
    line: Line
    hasher: Stream
    root: int  # how many moves have been played


def new_game(world: Simulation, max_moves: int) -> GameState:
    """The game that starts from this world, with room for a line of `max_moves`."""
    network = world.network
    sites = world.sites
    atlas = new_atlas(world)
    trips = atlas.home[sites] * (2 * network.empty_pace + network.drag * world.waiting)
    horizon = max(network.unit, min(network.deadline, 2 * float(trips[trips < np.inf].sum())))
    size = max_moves + 2
    line = Line(
        np.zeros(size),
        np.zeros((size, 2, 3), np.int64),
        np.zeros((size, len(sites)), np.int64),
        np.zeros(size),
        np.zeros(size, np.int64),
        np.zeros(size, np.int64),
    )
    line.vehicles[0] = world.vehicles
    line.waiting[0] = world.waiting
    game = GameState(network, atlas, horizon, line, np.zeros(1, np.uint64), 0)
    _appraise(game, 0)
    return game


def advance(game: GameState, edge: int) -> GameState:
    """The game once the vehicle on turn has taken this edge or NO_OP."""
    _play(game, 0, _WAIT if edge == NO_OP else edge)
    return game._replace(root=game.root + 1)


def target_of(game: GameState, choice: Choice) -> int | None:
    return None if choice.move == _WAIT else int(game.network.neighbour[choice.move])


@jitable
def _mover(game: GameState, ply: int) -> int:
    return (game.root + ply) & 1


@jitable
def _stake(game: GameState, ply: int) -> float:
    return game.line.stake[game.root + ply]


@jitable
def _moves(game: GameState, ply: int, out: Integers) -> int:
    if _stake(game, ply) == 0:
        return 0
    network = game.network
    line = game.line
    now = game.root + ply
    vehicle = line.vehicles[now, now & 1]
    count = 0
    load = on_board(network, vehicle, line.waiting[now])
    for edge in range(network.start[vehicle[VERTEX]], network.start[vehicle[VERTEX] + 1]):
        out[count] = edge
        count += can_traverse(network, line.clock[now], load, edge)
    out[count] = _WAIT
    return count + 1


@kernel(inline=True)
def _play(game: GameState, ply: int, move: int) -> tuple[float, float]:
    line = game.line
    now = game.root + ply
    for site in range(len(game.atlas.sites)):
        line.waiting[now + 1, site] = line.waiting[now, site]
    for side in range(2):
        for column in range(3):
            line.vehicles[now + 1, side, column] = line.vehicles[now, side, column]
    before = line.vehicles[now, now & 1]
    after = line.vehicles[now + 1, now & 1]
    pick_up(game.network, after, line.waiting[now + 1])
    line.clock[now + 1] = drive(game.network, line.clock[now], after, NO_OP if move == _WAIT else move)
    gain = float(after[SAVED] - before[SAVED])
    undoable = gain == 0 and after[LOAD] == before[LOAD]
    line.trail[now + 1] = line.trail[now] + line.position_hash[now] if undoable else 0
    _appraise(game, now + 1)
    return (0.0, gain) if now & 1 else (gain, 0.0)


@kernel(inline=True)
def _appraise(game: GameState, now: int) -> None:
    """Work out a position's stake and hash."""
    line = game.line
    atlas = game.atlas
    stake = 0
    time_left = game.network.deadline - line.clock[now]
    position_hash = now & 1
    for side in range(2):
        vertex = line.vehicles[now, side, VERTEX]
        load = line.vehicles[now, side, LOAD]
        stake += load * (atlas.home[vertex] * pace(game.network, load) <= time_left)
        position_hash = _mix(game, _mix(game, position_hash, vertex), load)
    first = line.vehicles[now, 0, VERTEX]
    second = line.vehicles[now, 1, VERTEX]
    bits = 0
    for site in range(len(game.atlas.sites)):
        people = line.waiting[now, site]
        approach = min(atlas.distance[first, site], atlas.distance[second, site])
        delivery = atlas.home[atlas.sites[site]] * pace(game.network, people)
        stake += people * (approach * pace(game.network, 0) + delivery <= time_left)
        bits = 2 * bits + (people > 0)
        if site % 64 == 63:
            position_hash = _mix(game, position_hash, bits)
    line.stake[now] = stake
    line.position_hash[now] = _mix(game, position_hash, bits)
    if game.network.deadline == NO_DEADLINE:
        earlier = now - 2
        while earlier >= 0 and line.trail[earlier + 1] and line.trail[earlier + 2]:
            if line.position_hash[earlier] == line.position_hash[now]:
                line.stake[now] = 0
            earlier -= 2


@jitable
def _mix(game: GameState, position_hash: int, value: int) -> int:
    game.hasher[0] = position_hash
    branch(game.hasher, value, game.hasher)
    return np.int64(game.hasher[0])  # type: ignore[return-value]


@jitable
def _identify(game: GameState, ply: int) -> int:
    """The future depends on the clock or, without a deadline, on the positions that may not be repeated."""
    line = game.line
    now = game.root + ply
    if line.stake[now] == 0:  # every finished game is the same, which saves a far reach into the table
        return 0
    if game.network.deadline == NO_DEADLINE:
        return _mix(game, line.position_hash[now], line.trail[now])
    return _mix(game, line.position_hash[now], np.float64(line.clock[now]).view(np.int64))  # type: ignore[arg-type]


@jitable
def _evaluate(game: GameState, ply: int) -> tuple[float, float]:
    stake = _stake(game, ply)
    now = game.root + ply
    if stake == 0:
        return 0.0, 0.0
    line = game.line
    deadline = game.network.deadline
    a, b, time = roll_out(game.atlas, line.vehicles[now], line.waiting[now], deadline - line.clock[now])
    time += line.clock[now] if deadline < NO_DEADLINE else 0.0
    # A promise is worth less than a delivery, and less the later it is kept.
    credit = (0.9 + 0.05 / (1 + time / game.horizon)) * stake / max(stake, a + b)
    # Multiples of 2⁻²⁰ add up exactly, so equal lines tie.
    return np.floor(a * credit * 2**20) / 2**20, np.floor(b * credit * 2**20) / 2**20


@jitable
def _play_move(game: GameState, ply: int, move: int) -> tuple[float, float]:
    return _play(game, ply, move)


_search = game_tree_search(_mover, _moves, _play_move, _evaluate, stake=_stake, identify=_identify)


@kernel
def search_game(game: GameState, tree: GameTree, mode: int, depth: int, max_expansions: int) -> Choice:
    return _search(game, tree, mode, depth, max_expansions)
