"""A memoryless agent's games as an absorbing Markov chain over (agent, prey, predator).

The chain is never stored. Its equations are solved by a Krylov method around Gauss–Seidel sweeps.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, bicgstab, lgmres

from agents.chase.bellman import Costs, Prices, Problem, new_costs, sweep
from model.arrays import Flags, Floats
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


def absorb(arena: Arena, policy: Floats, starts: Floats) -> tuple[float, float]:
    """Win probability and expected rounds (infinite if a game may never end), averaged over starts.

    `policy[choice, prey, predator]` is the probability of each of the arena's choices, by hidden states.
    """
    costs = new_costs(arena)
    chain = Problem(arena, Prices(), costs, policy, costs, 0.0)
    ends = _can_end(chain).all()
    wins = np.vdot(starts, _solve(chain, Prices(win=1.0)))
    rounds = np.vdot(starts, _solve(chain, Prices(round=1.0))) if ends else np.inf
    return float(np.clip(wins, 0, 1)), float(rounds)


def _can_end(chain: Problem) -> Flags:
    after, known = chain.costs.after, -1
    while known < (known := int(np.count_nonzero(after))):
        sweep(chain._replace(prices=Prices(win=1.0, loss=1.0)))
        np.sign(after, out=after)
    return chain.costs.before > 0


def _solve(chain: Problem, prices: Prices) -> Floats:
    """The expected cost from each state. The unknowns are the costs after the agent's step."""
    before = chain.costs.before

    def swept(after: Floats, prices: Prices) -> Floats:
        after = after.copy()
        sweep(chain._replace(prices=prices, costs=Costs(before, after.reshape(before.shape))))
        return after

    constant = swept(np.zeros(before.size), prices)
    system = LinearOperator((len(constant),) * 2, lambda after: after - swept(after, Prices()), dtype=float)
    # BiCGSTAB is quick but can break down or drift; LGMRES checks its answer, and finishes it if need be.
    guess = np.nan_to_num(bicgstab(system, constant, rtol=1e-11, maxiter=2000)[0], posinf=0, neginf=0)
    solution, failed = lgmres(system, constant, guess, rtol=1e-10)
    if failed:
        raise InputError("the chain's equations did not converge: some games last too long")
    swept(solution, prices)
    return before
