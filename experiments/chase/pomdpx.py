"""The chase as a POMDPX file, the format of SARSOP (Kurniawati, Hsu and Lee, 2008).

A round is two steps, a survey and a move, and an action is a node. The agent's variable says which is due,
and where it stands. Two steps come first: one places the animals, and one the agent. A later entry of a table
overrides an earlier one, `*` stands for every value, and `-` runs through them.
"""

from collections.abc import Iterable, Iterator
from html import escape
from math import prod
from typing import Any

import numpy as np

from experiments.chase.options import WORLD, ExportOptions
from experiments.chase.scenario import split_keywords
from experiments.report.protection import MARK, writes_files
from experiments.report.storage import check_writable, save_text
from model.chase.game import PREDATOR, PREY, Arena
from model.chase.rules import ANIMALS
from model.compiled import kernel
from model.core.likelihoods import as_vectors
from model.core.transitions import matrix_for
from model.errors import InputError
from model.io.text import FilePath
from model.support.arrays import Floats, owners
from model.support.options import documents, note_unused

MAX_PAIRS = 15_000_000  # of a state and an action, each of which is a row of a solver's matrices

Entries = Iterator[tuple[str, Any]]  # each an instance, with its numbers or a keyword for them


@writes_files
@documents(ExportOptions, *WORLD)
def export(out: FilePath, **keywords: Any) -> None:
    """Write the game, as agents are given it, for SARSOP and other solvers. A win pays 1.

    out: the name of a .pomdpx file.
    """
    note_unused(keywords, ["rounds"], "the exported game has a discount, and no limit on rounds")
    options, scenario = split_keywords(keywords, ExportOptions)
    check_writable(out, ".pomdpx")
    _check_size(scenario.nodes, scenario.nodes, scenario.nodes)
    graph = scenario.graph(options["graph_index"])
    arena = scenario.arena(graph, options["hidden"], assumed=True)
    _check_size(len(graph), *(len(states.node) for states in arena.states))
    nodes = ", ".join(f"n{index} is {label!r}" for index, label in enumerate(graph.labels))
    description = escape(f"The chase, with hidden={options['hidden']}. {nodes}.")
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f"<!-- {MARK} -->",
        '<pomdpx version="0.1" id="chase">',
        f"<Description>{description}</Description>",
        f"<Discount>{options['discount'] ** 0.5!r}</Discount>",
        *_sections(arena),
        "</pomdpx>\n",
    ]
    save_text("\n".join(lines), out)


def _check_size(nodes: int, *states: int) -> None:
    pairs = nodes * (2 * nodes + 3) * prod(states)
    if pairs > MAX_PAIRS:
        raise InputError(
            f"this game has at least {pairs:,} pairs of a state and an action, too many for a solver; "
            f"the limit is {MAX_PAIRS:,}, or 51 nodes without priors"
        )


def _sections(arena: Arena) -> Iterator[str]:
    nodes = range(len(arena.distance))
    phases = [
        "start",
        "placed",
        "over",
        *(f"{phase}{node}" for phase in ("survey", "move") for node in nodes),
    ]
    yield "<Variable>"
    yield _state_variable("agent", phases, seen=True)
    for animal, name in enumerate(ANIMALS):
        states = [f"s{state}" for state in range(len(arena.states[animal].node))]
        yield _state_variable(name, states, seen=_shows_state(arena, animal))
    for animal, name in enumerate(ANIMALS):
        yield f'<ObsVar vname="{name}_report">{_values(_observations(arena, animal))}</ObsVar>'
    yield f'<ActionVar vname="action">{_values(f"n{node}" for node in nodes)}</ActionVar>'
    yield '<RewardVar vname="win"/>'
    yield "</Variable>\n<InitialStateBelief>"
    yield _table("agent_0", "null", [("-", np.arange(len(phases)) == 0)])
    for name in ANIMALS:
        yield _table(f"{name}_0", "null", [("-", "uniform")])
    yield "</InitialStateBelief>\n<StateTransitionFunction>"
    yield _table("agent_1", "action agent_0 prey_0 predator_0", _agent_steps(arena))
    for animal, name in enumerate(ANIMALS):
        yield _table(f"{name}_1", f"action agent_0 {name}_0", _animal_steps(arena, animal))
    yield "</StateTransitionFunction>\n<ObsFunction>"
    for animal, name in enumerate(ANIMALS):
        yield _table(f"{name}_report", f"action agent_1 {name}_1", _reports(arena, animal))
    yield "</ObsFunction>\n<RewardFunction>"
    yield _table("win", "action agent_0 prey_0 predator_0", _wins(arena), "Func", "ValueTable")
    yield "</RewardFunction>"


def _agent_steps(arena: Arena) -> Entries:
    """A deal that puts the agent on an animal is made again. An illegal move forfeits the game."""
    nodes = len(arena.distance)
    prey, predator = arena.states
    yield "* start * * placed", 1
    yield "* over * * over", 1
    for node in range(nodes):
        yield f"* placed * * survey{node}", 1 / nodes
        for meeting in _meetings(arena, node):
            yield f"* placed {meeting} survey{node}", 0
    yield "* placed - - start", np.where(prey.node[:, None] == predator.node, 1, 2) / nodes
    for node in range(nodes):
        yield from _unless_met(arena, f"* survey{node}", node, f"move{node}")
        for other in np.flatnonzero(arena.distance[node] > 1):
            yield f"n{other} move{node} * * over", 1
    for node, destination in _moves(arena):
        yield from _unless_met(arena, f"n{destination} move{node}", destination, f"survey{destination}")


def _unless_met(arena: Arena, step: str, node: int, following: str) -> Entries:
    yield f"{step} * * {following}", 1
    for meeting in _meetings(arena, node):
        yield f"{step} {meeting} {following}", 0
        yield f"{step} {meeting} over", 1


def _meetings(arena: Arena, node: int) -> list[str]:
    """The instances of (prey, predator) with either on this node."""
    prey, predator = (np.flatnonzero(states.node == node) for states in arena.states)
    return [*(f"s{state} *" for state in prey), *(f"* s{state}" for state in predator)]


def _animal_steps(arena: Arena, animal: int) -> Entries:
    start = arena.states[animal].start
    yield "* * - -", "identity"
    yield "* start * -", start / start.sum()
    for node, destination in _moves(arena):
        yield f"n{destination} move{node} - -", _matrix(arena, animal, destination)


def _reports(arena: Arena, animal: int) -> Entries:
    """A survey's report comes with the turn to move. An animal's node comes when the agent is shown it."""
    nodes = len(arena.distance)
    on_node = arena.states[animal].node
    values = np.array(_observations(arena, animal))
    nothing = np.tile(values == "none", (len(on_node), 1))
    shown = np.array([values == f"n{node}" for node in on_node])
    yield "* * - -", nothing
    if arena.hidden[animal]:
        likelihoods = as_vectors(arena.likelihoods[animal], len(on_node)).reshape(nodes, arena.reports, -1)
        for surveyed, likelihood in enumerate(likelihoods):
            yield f"n{surveyed} * - -", np.pad(likelihood.T, ((0, 0), (1, len(values) - 1 - arena.reports)))
        for phase in ("start", "placed", "over", *(f"survey{node}" for node in range(nodes))):
            yield f"* {phase} - -", shown if phase == "placed" and shown.any() else nothing
    elif shown.any():
        for node in range(nodes):
            yield f"* survey{node} - -", shown


def _observations(arena: Arena, animal: int) -> list[str]:
    nodes = [f"n{node}" for node in range(len(arena.distance))]
    if not arena.hidden[animal]:
        return ["none"] if _shows_state(arena, animal) else ["none", *nodes]
    told = animal == PREDATOR and arena.start_known
    return ["none", *(f"report{report}" for report in range(arena.reports)), *(nodes if told else [])]


def _shows_state(arena: Arena, animal: int) -> bool:
    return not (arena.hidden[animal] or arena.states[animal].component.any())


def _wins(arena: Arena) -> Entries:
    """A move's reward is the chance that it wins within the round."""
    prey, predator = arena.states
    for node, destination in _moves(arena):
        met = prey.node == destination
        arrives = _matrix(arena, PREY, destination)[:, met].sum(axis=1)
        yield f"n{destination} move{node} - *", np.where(met, 1, arrives)
        for state in np.flatnonzero(predator.node == destination):
            yield f"n{destination} move{node} - s{state}", met * arena.shared_node_wins


def _moves(arena: Arena) -> Iterable[tuple[int, int]]:
    return zip(owners(arena.choices.start).tolist(), arena.choices.destination.tolist(), strict=True)


def _matrix(arena: Arena, animal: int, agent: int) -> Floats:
    matrix = np.zeros((len(arena.states[animal].node),) * 2)
    _fill_matrix(arena, animal, agent, matrix)
    return matrix


@kernel
def _fill_matrix(arena: Arena, animal: int, agent: int, matrix: Floats) -> None:
    start, destination, probability = matrix_for(arena.motions[animal], agent, arena.distance[agent])
    for state in range(len(matrix)):
        for entry in range(start[state], start[state + 1]):
            matrix[state, destination[entry]] += probability[entry]


def _state_variable(name: str, values: list[str], seen: bool) -> str:
    attributes = f'vnamePrev="{name}_0" vnameCurr="{name}_1" fullyObs="{str(seen).lower()}"'
    return f"<StateVar {attributes}>{_values(values)}</StateVar>"


def _values(values: Iterable[str]) -> str:
    return f"<ValueEnum>{' '.join(values)}</ValueEnum>"


def _table(
    variable: str,
    parents: str,
    entries: Iterable[tuple[str, Any]],
    kind: str = "CondProb",
    tag: str = "ProbTable",
) -> str:
    lines = [f'<{kind}><Var>{variable}</Var><Parent>{parents}</Parent><Parameter type="TBL">']
    for instance, table in entries:
        text = table if isinstance(table, str) else " ".join(f"{each:.15g}" for each in np.ravel(table) * 1.0)
        lines.append(f"<Entry><Instance>{instance}</Instance><{tag}>{text}</{tag}></Entry>")
    return "\n".join([*lines, f"</Parameter></{kind}>"])
