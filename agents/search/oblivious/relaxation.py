"""An upper bound on what the rest of a search can find, for a target that does not react.

Every find has a last look that would have made it. So a route's value is the sum, over its looks, of the
chance that the look finds the target and all later ones miss. Counting only the next `memory` looks gives a
bound that is a longest path, on a graph whose vertices are runs of that many looks. A memory of 1 is the
DMEAN bound (Lau, Huang and Dissanayake, 2008). A team's bound is the sum of its searchers'.

The bound holds for signed beliefs too, such as the difference of two, if negative chances count as 0.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from agents.search.oblivious import lanes
from agents.search.oblivious.lanes import add_scaled, load, maximum, store, zeros
from agents.search.problem import Steps, Target, as_arrays, as_sparse, footprints
from model.arrays import Flags, Floats, Indices, Integers, owners, select_rows
from model.compiled import kernel
from model.motion.sparse import CSC, CSR

LANES = lanes.count(np.float64)


class Relaxation(NamedTuple):
    """The graph of runs. An arc drops the first look of a run, is paid for it, and appends another."""

    rows: CSR  # a whole round of the target's motion
    columns: CSC
    footprints: CSR  # from looks to states
    first_vertex: Indices  # (looks + 1,) the vertices whose runs begin with each look
    first_arc: Indices  # (vertices + 1,)
    head: Indices  # (arcs,) the vertex that each leads to
    first_term: Indices  # (arcs + 1,) an arc's pay is the sum, over its terms, of weight × belief[state]
    state: Indices  # (terms,)
    weight: Floats  # (memory + 1, terms) by how many rounds follow, up to `memory`


class Tables(NamedTuple):
    """Working space for `LANES` beliefs at once. Rounds count from the beliefs' own, which is 0."""

    belief: Floats  # (2, states, LANES) of which the first is the input, and then the witness
    unsearched: Floats  # (rounds, states, LANES) the beliefs moved on with no looks, and clipped at 0
    longest: Floats  # (rounds + 1, vertices, LANES) the longest path from each vertex
    reached: Indices  # (vertices,) in the order in which the searchers can reach them
    reached_by: Integers  # (rounds,) how many of those, by each round
    is_reached: Flags  # (vertices,)


def relaxation_size(target: Target, steps: Steps, memory: int) -> float:
    """About how many operations `longest_paths` takes for each round."""
    runs, source = np.ones(len(steps.end)), owners(steps.start)
    for _ in range(memory):
        runs = np.bincount(source, runs[steps.look], len(steps.node))[steps.end].astype(float)
    terms = np.diff(np.append(0, np.diff(target.first_state)[steps.seen].cumsum())[steps.first_seen])
    return float(runs @ (1 + terms)) + len(target.rows.destination) * target.substeps**2


def relax(target: Target, steps: Steps, memory: int) -> Relaxation:
    substep = matrix = as_sparse(target.rows)
    for _ in range(target.substeps - 1):
        matrix = matrix @ substep
    sees = footprints(steps, target.first_state, target.detection)
    (first_arc, head), lead = _next_looks(steps), np.arange(len(steps.end))
    finds = [sees]  # by vertex: the chance that its run's first one, two, … looks find a target in each state
    for length in range(1, memory + 1):
        if length > 1:  # the arcs become the vertices
            lead, (first_arc, head) = lead[owners(first_arc)], select_rows(first_arc, head)
        now = sees[lead[owners(first_arc)]]
        later = [(chance @ matrix.T)[head] for chance in finds]
        finds = [now, *(now + chance - now * chance for chance in later)] if length < memory else []
    weight = [now.data, *(now.data * (1 - _entries(chance, now)) for chance in later)]
    first_vertex = np.searchsorted(lead, np.arange(len(steps.end) + 1))
    first_term, state, _ = as_arrays(now)
    return Relaxation(
        CSR(*as_arrays(matrix)),
        CSC(*as_arrays(matrix.T)),
        CSR(*as_arrays(sees)),
        first_vertex.astype(np.uint32),
        first_arc.astype(np.uint32),
        head.astype(np.uint32),
        first_term,
        state,
        np.array(weight),
    )


def _next_looks(steps: Steps) -> tuple[Integers, Integers]:
    """Those that can follow each. A route may finish in a dead end, so there the last look repeats."""
    first, step = select_rows(steps.start, steps.end)
    last = np.flatnonzero(np.diff(first) == 0)
    return first + np.searchsorted(last, np.arange(len(first))), np.insert(
        steps.look[step], first[last], last
    )


def _entries(matrix: csr_array, pattern: csr_array) -> Floats:
    return matrix[owners(pattern.indptr), pattern.indices] if pattern.nnz else np.zeros(0)


def new_tables(relaxation: Relaxation, rounds: int) -> Tables:
    states, vertices = len(relaxation.rows.start) - 1, len(relaxation.first_arc) - 1
    return Tables(
        lanes.new_table(np.float64, 2, states),
        lanes.new_table(np.float64, rounds, states),
        lanes.new_table(np.float64, rounds + 1, vertices),
        np.empty(vertices, np.uint32),
        np.empty(rounds, np.int64),
        np.empty(vertices, np.bool_),
    )


@kernel
def longest_paths(relaxation: Relaxation, steps: Steps, positions: Integers, tables: Tables) -> int:
    """Fill in the tables, as far as searchers in these positions can reach. Return the work done."""
    _, columns, _, _, first_arc, head, first_term, state, weights = relaxation
    belief, unsearched, longest, reached, reached_by, _ = tables
    rounds, states, vertices = unsearched.shape[0], unsearched.shape[1], longest.shape[1]
    nothing = zeros(belief)
    for here in range(states):
        store(unsearched, here, maximum(load(belief, here), nothing))
    for round in range(1, rounds):
        before, after = (round - 1) % 2 * states, round % 2 * states
        for here in range(states):
            inflow = nothing
            for entry in range(columns.start[here], columns.start[here + 1]):
                source = load(belief, before + columns.source[entry])
                inflow = add_scaled(inflow, columns.probability[entry], source)
            store(belief, after + here, inflow)
            store(unsearched, round * states + here, maximum(inflow, nothing))
    work = rounds * len(columns.source)
    for index in range(_reach(relaxation, steps, positions, tables)):
        store(longest, rounds * vertices + reached[index], nothing)
    for round in range(rounds - 1, -1, -1):
        weight = weights[min(len(weights) - 1, rounds - 1 - round)]
        for index in range(reached_by[round]):
            vertex, best = reached[index], nothing
            for arc in range(first_arc[vertex], first_arc[vertex + 1]):
                length = load(longest, (round + 1) * vertices + head[arc])
                for term in range(first_term[arc], first_term[arc + 1]):
                    length = add_scaled(length, weight[term], load(unsearched, round * states + state[term]))
                best = maximum(best, length)
            store(longest, round * vertices + vertex, best)
        work += reached_by[round] * (len(head) + len(state)) // vertices
    return work


@kernel
def _reach(relaxation: Relaxation, steps: Steps, positions: Integers, tables: Tables) -> int:
    """Breadth first from the runs that begin in these positions. Return how many vertices it reaches."""
    first_vertex, first_arc, head = relaxation.first_vertex, relaxation.first_arc, relaxation.head
    reached, is_reached, count = tables.reached, tables.is_reached, 0
    for vertex in range(len(is_reached)):
        is_reached[vertex] = False
    for position in positions:
        for step in range(steps.start[position], steps.start[position + 1]):
            for vertex in range(first_vertex[steps.look[step]], first_vertex[steps.look[step] + 1]):
                if not is_reached[vertex]:
                    is_reached[vertex], reached[count] = True, vertex
                    count += 1
    done = 0
    for round in range(len(tables.reached_by)):
        tables.reached_by[round] = count
        for index in range(done, count):
            for arc in range(first_arc[reached[index]], first_arc[reached[index] + 1]):
                if not is_reached[head[arc]]:
                    is_reached[head[arc]], reached[count] = True, head[arc]
                    count += 1
        done = tables.reached_by[round]
    return count


@kernel(inline=True)
def best_run(relaxation: Relaxation, tables: Tables, lane: int, round: int, look: int) -> tuple[float, int]:
    """The longest path that begins with this look in this round, and its first vertex, or −1."""
    best, chosen = 0.0, -1
    for vertex in range(np.int64(relaxation.first_vertex[look]), relaxation.first_vertex[look + 1]):
        if tables.longest[round, vertex, lane] > best:
            best, chosen = tables.longest[round, vertex, lane], vertex
    return best, chosen


@kernel
def best_path(
    relaxation: Relaxation, steps: Steps, tables: Tables, lane: int, round: int, position: int
) -> tuple[float, int]:
    """`best_run` over the looks of a searcher whose next step is in this round."""
    best, chosen = 0.0, -1
    for step in range(steps.start[position], steps.start[position + 1]):
        length, vertex = best_run(relaxation, tables, lane, round, steps.look[step])
        if length > best:
            best, chosen = length, vertex
    return best, chosen


@kernel
def mark_path(
    relaxation: Relaxation, tables: Tables, lane: int, first: int, vertex: int, pay: Floats
) -> None:
    """Add the weights along the longest path from a vertex in round `first` to `pay`, a table by rounds."""
    first_arc, head, first_term, state, weights = relaxation[4:]
    unsearched, rounds = tables.unsearched, len(tables.unsearched)
    for round in range(first, rounds):
        weight, best, chosen = weights[min(len(weights) - 1, rounds - 1 - round)], 0.0, -1
        for arc in range(np.int64(first_arc[vertex]), first_arc[vertex + 1]):
            length = tables.longest[round + 1, head[arc], lane]
            for term in range(first_term[arc], first_term[arc + 1]):
                length += weight[term] * unsearched[round, state[term], lane]
            if length > best:
                best, chosen = length, arc
        if chosen < 0:
            return
        for term in range(first_term[chosen], first_term[chosen + 1]):
            pay[round, state[term], lane] += weight[term] * (unsearched[round, state[term], lane] > 0)
        vertex = int(np.int64(head[chosen]))


@kernel
def collect(rows: CSR, pay: Floats, total: Floats) -> None:
    """`total[0]` becomes the pay that a target in each state can expect over all rounds. `pay` is cleared."""
    rounds, states, nothing = pay.shape[0], pay.shape[1], zeros(pay)
    for round in range(rounds - 1, -1, -1):
        now, later = round % 2 * states, (round + 1) % 2 * states
        for here in range(states):
            expected = load(pay, round * states + here)
            for entry in range(rows.start[here], rows.start[here + (round < rounds - 1)]):
                expected = add_scaled(
                    expected, rows.probability[entry], load(total, later + rows.destination[entry])
                )
            store(total, now + here, expected)
            store(pay, round * states + here, nothing)
