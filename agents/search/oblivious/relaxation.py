"""An upper bound on what the rest of a search can find, for a target that does not react.

Every find has a last look that would have made it. So a route's value is the sum, over its looks, of the
chance that the look finds the target and all later ones miss. Counting only the next `memory` looks gives a
bound that is a longest path, on a graph whose vertices are runs of that many looks. A memory of 1 is the
DMEAN bound (Lau, Huang and Dissanayake, 2008). A team's bound is the sum of its searchers'.

The bound holds for signed beliefs too, such as the difference of two, if negative chances count as 0.
It is worked out for BATCH beliefs at once, each in one slot of the `simd` tables.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from agents.search.oblivious import simd
from agents.search.oblivious.simd import add_scaled, load, maximum, store, zeros
from agents.search.oblivious.target import Target
from agents.search.problem import Steps
from model.compiled import kernel
from model.core.matrices import CSC, CSR, as_rows, as_sparse
from model.support.arrays import Flags, Floats, Indices, Integers, owners, select_rows

BATCH = simd.slots(np.float64)
NO_VERTEX = -1


class Relaxation(NamedTuple):
    """The graph of runs. An arc drops the first look of a run, has its gain as length, and adds another."""

    rows: CSR  # these three are the target's
    columns: CSC
    detection: CSR  # from looks to states
    first_vertex: Indices  # (looks + 1,) the vertices whose runs begin with each look
    first_arc: Indices  # (vertices + 1,)
    head: Indices  # (arcs,) the vertex that each leads to
    first_term: Indices  # (arcs + 1,) an arc's length is the sum, over its terms, of weight × belief[state]
    state: Indices  # (terms,)
    weight: Floats  # (memory + 1, terms) by how many rounds follow, up to `memory`


class Tables(NamedTuple):
    """Working space. Rounds count from the beliefs' own, which is 0."""

    belief: Floats  # (2, states, BATCH) of which the first is the input, and later the alpha vectors
    unsearched: Floats  # (rounds, states, BATCH) the beliefs moved on with no looks, and clipped at 0
    longest: Floats  # (rounds + 1, vertices, BATCH) the longest path from each vertex
    marked: Floats  # (rounds, states, BATCH) the weights along the paths that are marked
    reached: Indices  # (vertices,) in the order in which the searchers can reach them
    reached_by: Integers  # (rounds,) how many of those, by each round
    is_reached: Flags  # (vertices,)


def relaxation_size(target: Target, steps: Steps, memory: int) -> float:
    """About how many operations `longest_paths` takes for each round."""
    origin = owners(steps.start)
    arcs = np.ones(len(steps.end))  # that begin with each look
    for _ in range(memory):
        arcs = np.bincount(origin, arcs[steps.look], len(steps.node))[steps.end].astype(float)
    terms = np.diff(target.detection.start)
    return float(arcs @ (1 + terms)) + len(target.rows.destination)


def relax(target: Target, steps: Steps, memory: int) -> Relaxation:
    matrix = as_sparse(target.rows)
    looks = len(steps.end)
    detection = csr_array(target.detection[::-1], (looks, len(target.prior)))

    # Begin with runs of one look, and lengthen them.
    first_arc, head = _next_looks(steps)
    first_look = np.arange(looks)  # by vertex
    finds = [detection]  # by vertex: the chance that its first one, two, … looks find a target in each state
    for length in range(1, memory + 1):
        now = detection[first_look[owners(first_arc)]]  # by arc
        later = [(chance @ matrix.T)[head] for chance in finds]
        if length < memory:  # the arcs become the vertices
            finds = [now, *(now + chance - now * chance for chance in later)]
            first_look = first_look[owners(first_arc)]
            first_arc, head = select_rows(first_arc, head)

    first_term, state, _ = as_rows(now)
    return Relaxation(
        rows=target.rows,
        columns=target.columns,
        detection=target.detection,
        first_vertex=np.searchsorted(first_look, np.arange(looks + 1)).astype(np.uint32),
        first_arc=first_arc.astype(np.uint32),
        head=head.astype(np.uint32),
        first_term=first_term,
        state=state,
        weight=np.array([now.data, *(now.data * (1 - _entries(chance, now)) for chance in later)]),
    )


def _next_looks(steps: Steps) -> tuple[Integers, Integers]:
    """Those that can follow each, as a ragged array. A route may finish in a dead end, whose look repeats."""
    first, step = select_rows(steps.start, steps.end)
    dead_ends = np.flatnonzero(np.diff(first) == 0)
    following = np.insert(steps.look[step], first[dead_ends], dead_ends)
    return first + np.searchsorted(dead_ends, np.arange(len(first))), following


def _entries(matrix: csr_array, pattern: csr_array) -> Floats:
    return matrix[owners(pattern.indptr), pattern.indices] if pattern.nnz else np.zeros(0)


def new_tables(relaxation: Relaxation, rounds: int) -> Tables:
    states = len(relaxation.rows.start) - 1
    vertices = len(relaxation.first_arc) - 1
    return Tables(
        belief=simd.new_table(np.float64, 2, states),
        unsearched=simd.new_table(np.float64, rounds, states),
        longest=simd.new_table(np.float64, rounds + 1, vertices),
        marked=simd.new_table(np.float64, rounds, states),
        reached=np.empty(vertices, np.uint32),
        reached_by=np.empty(rounds, np.int64),
        is_reached=np.empty(vertices, np.bool_),
    )


@kernel
def longest_paths(relaxation: Relaxation, steps: Steps, positions: Integers, tables: Tables) -> None:
    """Fill in the tables from `belief[0]`, as far as searchers in any of these positions can reach."""
    _, _, _, _, first_arc, head, first_term, state, weights = relaxation
    unsearched = tables.unsearched
    longest = tables.longest
    rounds, states, _ = unsearched.shape
    vertices = longest.shape[1]
    nothing = zeros(longest)
    _move_unsearched(relaxation.columns, tables.belief, unsearched)
    for index in range(_reach(relaxation, steps, positions, tables)):
        store(longest, rounds * vertices + tables.reached[index], nothing)
    for round in range(rounds - 1, -1, -1):
        weight = weights[min(len(weights) - 1, rounds - 1 - round)]
        for index in range(tables.reached_by[round]):
            vertex = tables.reached[index]
            best = nothing
            for arc in range(first_arc[vertex], first_arc[vertex + 1]):
                length = load(longest, (round + 1) * vertices + head[arc])
                for term in range(first_term[arc], first_term[arc + 1]):
                    length = add_scaled(length, weight[term], load(unsearched, round * states + state[term]))
                best = maximum(best, length)
            store(longest, round * vertices + vertex, best)


@kernel(inline=True)
def _move_unsearched(columns: CSC, belief: Floats, unsearched: Floats) -> None:
    """The signed beliefs move to and fro between the halves of `belief`. Only their copies are clipped."""
    rounds, states, _ = unsearched.shape
    nothing = zeros(belief)
    for state in range(states):
        store(unsearched, state, maximum(load(belief, state), nothing))
    for round in range(1, rounds):
        before = (round - 1) % 2 * states
        after = round % 2 * states
        for state in range(states):
            inflow = nothing
            for entry in range(columns.start[state], columns.start[state + 1]):
                source = load(belief, before + columns.source[entry])
                inflow = add_scaled(inflow, columns.probability[entry], source)
            store(belief, after + state, inflow)
            store(unsearched, round * states + state, maximum(inflow, nothing))


@kernel
def _reach(relaxation: Relaxation, steps: Steps, positions: Integers, tables: Tables) -> int:
    """Breadth first from the runs that begin in these positions. Return how many vertices it reaches."""
    _, _, _, first_vertex, first_arc, head, _, _, _ = relaxation
    reached = tables.reached
    is_reached = tables.is_reached
    for vertex in range(len(is_reached)):
        is_reached[vertex] = False
    count = 0
    for position in positions.flat:
        for look in steps.look[steps.start[position] : steps.start[position + 1]]:
            for vertex in range(first_vertex[look], first_vertex[look + 1]):
                if not is_reached[vertex]:
                    is_reached[vertex] = True
                    reached[count] = vertex
                    count += 1
    expanded = 0
    for round in range(len(tables.reached_by)):
        tables.reached_by[round] = count
        for index in range(expanded, count):
            for arc in range(first_arc[reached[index]], first_arc[reached[index] + 1]):
                if not is_reached[head[arc]]:
                    is_reached[head[arc]] = True
                    reached[count] = head[arc]
                    count += 1
        expanded = tables.reached_by[round]
    return count


@kernel(inline=True)
def longest_with(
    relaxation: Relaxation, tables: Tables, slot: int, round: int, look: int
) -> tuple[float, int]:
    """The length of the longest path that begins with this look in this round, and its first vertex."""
    longest = 0.0
    first = NO_VERTEX
    for vertex in range(np.int64(relaxation.first_vertex[look]), relaxation.first_vertex[look + 1]):
        if tables.longest[round, vertex, slot] > longest:
            longest = tables.longest[round, vertex, slot]
            first = vertex
    return longest, first


@kernel
def longest_from(
    relaxation: Relaxation, steps: Steps, tables: Tables, slot: int, round: int, position: int
) -> tuple[float, int]:
    """`longest_with` the best look of a searcher who steps from this position in this round."""
    longest = 0.0
    first = NO_VERTEX
    for step in range(steps.start[position], steps.start[position + 1]):
        length, vertex = longest_with(relaxation, tables, slot, round, steps.look[step])
        if length > longest:
            longest = length
            first = vertex
    return longest, first


@kernel
def mark_path(relaxation: Relaxation, tables: Tables, slot: int, first: int, vertex: int) -> None:
    """Add to `marked` the weights along the longest path from a vertex in round `first`."""
    _, _, _, _, first_arc, head, first_term, state, weights = relaxation
    unsearched = tables.unsearched
    rounds = len(unsearched)
    for round in range(first, rounds):
        weight = weights[min(len(weights) - 1, rounds - 1 - round)]
        longest = 0.0
        taken = -1
        for arc in range(np.int64(first_arc[vertex]), first_arc[vertex + 1]):
            length = tables.longest[round + 1, head[arc], slot]
            for term in range(first_term[arc], first_term[arc + 1]):
                length += weight[term] * unsearched[round, state[term], slot]
            if length > longest:
                longest = length
                taken = arc
        if taken < 0:
            return
        for term in range(first_term[taken], first_term[taken + 1]):
            if unsearched[round, state[term], slot] > 0:  # a chance that was clipped added nothing
                tables.marked[round, state[term], slot] += weight[term]
        vertex = int(np.int64(head[taken]))


@kernel
def alpha_vectors(rows: CSR, tables: Tables) -> None:
    """Write into `belief[0]` the marked weight that a target in each state can expect. Clear the marks."""
    marked = tables.marked
    alpha = tables.belief  # whose halves take turns
    rounds, states, _ = marked.shape
    for round in range(rounds - 1, -1, -1):
        now = round % 2 * states
        later = (round + 1) % 2 * states
        for state in range(states):
            expected = load(marked, round * states + state)
            store(marked, round * states + state, zeros(marked))
            if round < rounds - 1:
                for entry in range(rows.start[state], rows.start[state + 1]):
                    there = load(alpha, later + rows.destination[entry])
                    expected = add_scaled(expected, rows.probability[entry], there)
            store(alpha, now + state, expected)
