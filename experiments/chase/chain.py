"""A memoryless agent's games as an absorbing Markov chain over (agent, prey, predator)."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order
from scipy.sparse.linalg import LinearOperator, bicgstab, lgmres

from model.arrays import Flags, Floats
from model.chase.rules import Rules
from model.errors import InputError
from model.graph import Graph
from model.motion import Moves, lazy_walk, pursuit

MAX_ENTRIES = 10**8


def check_size(graph: Graph) -> None:
    edges = len(graph.adjacency.neighbour)
    if (entries := len(graph) * (len(graph) + edges) * edges) > MAX_ENTRIES:
        raise InputError(
            f"the chain for {len(graph):,} nodes has {entries:,} transitions, which will not fit; "
            f"the limit is {MAX_ENTRIES:,}, or about 200 nodes of degree 3"
        )


def absorb(graph: Graph, rules: Rules, policy: Floats, starts: Flags) -> tuple[float, float]:
    """Win probability and expected rounds (infinite if a game may never end), averaged over starts.

    `policy[choice, prey, predator]` is the probability of each entry of `lazy_walk(graph)`: stay, or step.
    """
    nodes, live = len(graph), starts.ravel()
    agent, prey, predator = np.ogrid[:nodes, :nodes, :nodes]
    caught = np.broadcast_to(prey == agent, starts.shape)
    won_on_entry = caught if rules.shared_node == "win" else caught & (predator != agent)
    step, animals = _agent_step(lazy_walk(graph), policy), _animals_step(graph, rules)
    only_live = sparse.diags_array(live.astype(float))
    step = only_live @ step
    after_round = step @ only_live @ animals

    wins_now = step @ won_on_entry.ravel().astype(float) + after_round @ caught.ravel().astype(float)
    ends_now = step @ (~live).astype(float) + after_round @ (~live).astype(float)
    chain = after_round @ only_live
    can_end = _can_reach(chain, ends_now > 0)
    chain = sparse.diags_array(can_end.astype(float)) @ chain
    rounds = _solve(chain, live.astype(float))[live].mean() if can_end[live].all() else np.inf
    return float(np.clip(_solve(chain, wins_now)[live].mean(), 0, 1)), float(rounds)


def _matrix(moves: Moves) -> sparse.csr_array:
    matrix = sparse.csr_array((moves.probability, moves.destination, moves.start), copy=True)
    matrix.eliminate_zeros()
    return matrix


def _agent_step(choices: Moves, policy: Floats) -> sparse.csr_array:
    nodes = len(choices.start) - 1
    owner = np.repeat(np.arange(nodes), np.diff(choices.start))
    by_choice = policy.reshape(len(policy), -1)
    choice, animals = np.nonzero(by_choice)
    rows, columns = (
        end[choice].astype(np.int64) * nodes**2 + animals for end in (owner, choices.destination)
    )
    return sparse.csr_array((by_choice[choice, animals], (rows, columns)), (nodes**3, nodes**3))


def _animals_step(graph: Graph, rules: Rules) -> sparse.csr_array:
    prey = _matrix(lazy_walk(graph))
    predators = (_matrix(pursuit(graph, agent, rules.predator_distraction)) for agent in range(len(graph)))
    return sparse.block_diag([sparse.kron(prey, predator, "csr") for predator in predators], "csr")


def _can_reach(chain: sparse.csr_array, goals: Flags) -> Flags:
    """Search backward from one extra state that leads to every goal."""
    size = len(goals)
    backward = sparse.vstack([chain.T.tocsr(), sparse.csr_array(goals[None].astype(float))], "csr")
    backward.resize(size + 1, size + 1)
    backward.eliminate_zeros()
    reached = np.zeros(size + 1, bool)
    reached[breadth_first_order(backward, size, return_predecessors=False)] = True
    return reached[:size]


def _solve(chain: sparse.csr_array, reward: Floats) -> Floats:
    """x = reward + chain · x. A direct solver's factors would not fit."""
    system = LinearOperator(chain.shape, lambda x: x - chain @ x, dtype=float)
    # BiCGSTAB is quick but can break down or drift; LGMRES checks its answer, and finishes it if need be.
    guess = np.nan_to_num(bicgstab(system, reward, rtol=1e-12, maxiter=2000)[0], posinf=0, neginf=0)
    solution, failed = lgmres(system, reward, guess, rtol=1e-10)
    if failed:
        raise InputError("the chain's equations did not converge: some games last too long")
    return solution  # type: ignore[no-any-return]
