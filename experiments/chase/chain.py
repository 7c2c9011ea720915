"""A memoryless agent's games as an absorbing Markov chain over (agent, prey, predator).

The chain is never stored. Its equations are solved by a Krylov method around Gauss–Seidel sweeps.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, bicgstab, lgmres

from agents.chase.expectation import Scratch, end_on_entry, expect, new_scratch
from model.arrays import Flags, Floats
from model.chase.game import Arena
from model.compiled import kernel
from model.errors import InputError
from model.graph import Graph

MAX_CHOICES = 50_000_000


class _Reward(NamedTuple):
    round: float = 0.0
    win: float = 0.0
    loss: float = 0.0


class _Chain(NamedTuple):
    arena: Arena
    policy: Floats
    before: Floats  # (agent, prey, predator) the values as a round starts, from the latest sweep
    scratch: Scratch


def check_size(graph: Graph) -> None:
    if (choices := len(graph) ** 2 * (len(graph) + len(graph.adjacency.neighbour))) > MAX_CHOICES:
        raise InputError(
            f"the chain for {len(graph):,} nodes has {choices:,} moves to choose from, which will not fit; "
            f"the limit is {MAX_CHOICES:,}, or about 230 nodes of degree 3"
        )


def absorb(arena: Arena, policy: Floats, starts: Flags) -> tuple[float, float]:
    """Win probability and expected rounds (infinite if a game may never end), averaged over starts.

    `policy[choice, prey, predator]` is the probability of each entry of the arena's lazy walk: stay, or step.
    """
    chain = _Chain(arena, policy, np.empty(starts.shape), new_scratch(arena))
    wins = _solve(chain, _Reward(win=1.0))[starts].mean()
    rounds = _solve(chain, _Reward(round=1.0))[starts].mean() if _can_end(chain).all() else np.inf
    return float(np.clip(wins, 0, 1)), float(rounds)


def _can_end(chain: _Chain) -> Flags:
    after, known = np.zeros_like(chain.before), -1
    while known < (known := int(np.count_nonzero(after))):
        _sweep(chain, _Reward(win=1.0, loss=1.0), after)
        np.sign(after, out=after)
    return chain.before > 0


def _solve(chain: _Chain, reward: _Reward) -> Floats:
    """The expected total reward from each state. The unknowns are the values after the agent's step."""

    def swept(after: Floats, reward: _Reward) -> Floats:
        after = after.copy()
        _sweep(chain, reward, after.reshape(chain.before.shape))
        return after

    constant = swept(np.zeros(chain.before.size), reward)
    system = LinearOperator((len(constant),) * 2, lambda after: after - swept(after, _Reward()), dtype=float)
    # BiCGSTAB is quick but can break down or drift; LGMRES checks its answer, and finishes it if need be.
    guess = np.nan_to_num(bicgstab(system, constant, rtol=1e-11, maxiter=2000)[0], posinf=0, neginf=0)
    solution, failed = lgmres(system, constant, guess, rtol=1e-10)
    if failed:
        raise InputError("the chain's equations did not converge: some games last too long")
    swept(solution, reward)
    return chain.before


@kernel
def _sweep(chain: _Chain, reward: _Reward, after: Floats) -> None:
    """Look one round further ahead, in place, so that each node builds on those before it."""
    arena, nodes = chain.arena, len(after)
    for agent in range(nodes):
        before = chain.before[agent]
        flat = before.reshape(-1)
        flat[:] = reward.round
        for choice in range(arena.prey_moves.start[agent], arena.prey_moves.start[agent + 1]):
            chance = chain.policy[choice].reshape(-1)
            value = after[arena.prey_moves.destination[choice]].reshape(-1)
            for state in range(nodes * nodes):
                flat[state] += chance[state] * value[state]
        before[:, agent] = reward.loss
        before[agent, :] = reward.win  # the prey moves first
        expect(arena, agent, before, 0.0, chain.scratch, after[agent])
        end_on_entry(arena, agent, reward.win, reward.loss, after[agent])
