"""A memoryless agent's games as an absorbing Markov chain (Kemeny and Snell, 1960).

Its states are (agent, prey, predator), and it is never stored.
Its equations are solved by a Krylov method around Gauss–Seidel sweeps.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, bicgstab, lgmres

from agents.chase.bellman import Costs, Prices, Problem, can_reach, new_costs, new_problem, sweep
from model.arrays import Floats
from model.chase.game import Arena
from model.errors import InputError

MAX_CHOICES = 50_000_000


def check_size(arena: Arena) -> None:
    prey, predator = (len(states.node) for states in arena.states)
    if (choices := len(arena.choices.destination) * prey * predator) > MAX_CHOICES:
        raise InputError(
            f"the chain for {len(arena.distance):,} nodes has {choices:,} moves to choose from, which will "
            f"not fit; the limit is {MAX_CHOICES:,}, or about 230 nodes of degree 3"
        )


class Absorption(NamedTuple):
    win_probability: float
    endless_probability: float  # that the game never ends
    expected_rounds: float  # NaN if they are finite, but too many to compute


def absorb(arena: Arena, policy: Floats, starts: Floats) -> Absorption:
    """How a policy's games end, from this distribution of first states.

    `policy[choice, prey, predator]` is the probability of each of the arena's choices, by hidden states.
    """
    chain = new_problem(arena, Prices(), new_costs(arena))._replace(policy=policy)
    chain = chain._replace(endless=~can_reach(chain))
    may_last = chain.endless.any() and can_reach(chain, win=False, loss=False, endless=True)[starts > 0].any()
    # Only where the rounds can be computed do small errors in the equations mean small errors in a chance.
    if np.isnan(rounds := _expected(chain, Prices(round=1.0), starts)):
        if not can_reach(chain, win=False, endless=True)[starts > 0].any():
            return Absorption(1.0, 0.0, rounds)
        wins = endless = np.nan
    else:
        wins = _expected(chain, Prices(win=1.0), starts)
        endless = _expected(chain, Prices(endless=1.0), starts) if may_last else 0.0
    if np.isnan(wins + endless):
        raise InputError("the chain's equations did not converge: some games take too long to be decided")
    wins, endless = np.clip([wins, endless], 0, 1)
    return Absorption(wins, endless, np.inf if may_last else rounds)


def _expected(chain: Problem, prices: Prices, starts: Floats) -> float:
    """A game's expected cost, or NaN if the equations for the costs after a step do not converge."""
    before = chain.costs.before

    def swept(after: Floats, prices: Prices) -> Floats:
        after = after.copy()
        sweep(chain._replace(prices=prices, costs=Costs(before, after.reshape(before.shape))))
        return after

    constant = swept(np.zeros(before.size), prices)
    system = LinearOperator((len(constant),) * 2, lambda after: after - swept(after, Prices()), dtype=float)
    # BiCGSTAB is quick but can break down or drift; LGMRES checks its answer, and finishes it if need be.
    guess = np.nan_to_num(bicgstab(system, constant, rtol=1e-11, maxiter=2000)[0], posinf=0, neginf=0)
    solution, failed = lgmres(system, constant, guess, rtol=1e-10, maxiter=100)
    swept(solution, prices)
    return np.nan if failed else float(np.vdot(starts, before))
