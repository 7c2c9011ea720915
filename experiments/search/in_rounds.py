"""A search in rounds: in each, the target moves, and then each searcher steps and looks."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from loky import cpu_count
from scipy.sparse import block_diag, csr_array, eye_array
from scipy.sparse.linalg import matrix_power

from agents.search.planner import default_budget, solve
from agents.search.problem import Problem
from agents.search.solution import Solution, chances, walk_through
from agents.search.stepping import Stepping, edge_steps, road_steps
from experiments.search.given import Stops, read_stops
from experiments.search.options import MapSearchOptions
from experiments.search.safety import onto_safe_roads, safe_roads
from experiments.search.setting import Findings, begin, road_speeds, search_length, starting_places
from model.core.chain import Chain
from model.core.matrices import CSR, as_rows, as_sparse
from model.core.schedule import substeps_by
from model.description import Model
from model.errors import InputError
from model.evidence import Evidence
from model.maps.space import MapSpace
from model.support.arrays import Floats, Integers
from model.support.options import declared


class SearchInRounds:
    def __init__(self, model: Model, evidence: Evidence, options: dict[str, Any]) -> None:
        unusable = [name for name in declared(MapSearchOptions) if _is_given(options[name])]
        if unusable:
            raise InputError(
                f"`{unusable[0]}=` needs a map with lengths, and a motion along its roads, such as walk"
            )
        self._options = options
        self.length = search_length(model, options, model.chain.states)
        rounds = self.length.rounds
        places = starting_places(model, options)
        starts = np.array([model.space.locate(place, "a searcher's start") for place in places], np.int64)
        safe = model.space if options["moves"] is not None else safe_roads(model.space)
        starts = onto_safe_roads(starts, model.space, safe)
        self._speeds = _speeds(model, options, len(starts))
        if self._speeds is None:
            self._stepping = edge_steps(_moves(safe, options["moves"]), starts, rounds)
        else:
            self._stepping = road_steps(safe.steps(), starts, _reaches(model, self._speeds), rounds)
        self.beginning = begin(model, evidence, rounds)
        model, belief, log, _ = self.beginning
        self.problem = Problem(
            model.chain if model.chain.single_step else _WholeRounds(model.chain),
            belief,
            _detection(model, self._stepping, options["finds"]),
            self._stepping.steps,
            self._stepping.starts,
            rounds,
            options["discount"],
            rounds_before=0 if log is None else int(log.first_round + len(log) - 1),
        )
        stuck = starts[self.problem.endurance[self.problem.starts] < rounds]
        if len(stuck):
            raise InputError(
                f"`moves=` has no route of {rounds} steps from node {model.graph.labels[stuck[0]]}; "
                "a searcher may stay only where there is a self-loop"
            )
        self._given = None
        if options["routes"] is not None:
            self._given = self._as_looks(read_stops(options["routes"], model.space, starts, rounds))
        self.budget: int = default_budget(self.problem) if options["budget"] is None else options["budget"]
        self._solution: Solution | None = None

    @property
    def has_routes(self) -> bool:
        return self._solution is not None

    def run(self) -> None:
        """Plan. If that is interrupted, it keeps any routes that it has."""
        threads = self._options["workers"] or cpu_count()
        seed = self._options["seed"]
        self._solution = solve(self.problem, self.budget, seed=seed, threads=threads, given=self._given)
        if self._solution.interrupted:
            raise KeyboardInterrupt

    def findings(self) -> Findings:
        assert self._solution is not None
        problem = self.problem
        routes = self._solution.routes
        reactions = self._solution.reactions
        found_with = np.zeros(routes.shape)
        unfound = [problem.motion.on_nodes(problem.prior)]
        for round, (chance, left) in enumerate(walk_through(problem, routes, reactions)):
            found_with[-1, round] = chance
            unfound.append(problem.motion.on_nodes(left))
        for count in range(1, len(routes)):
            fewer = replace(problem, starts=problem.starts[:count])
            found_with[count - 1] = chances(fewer, routes[:count], reactions)
        nodes = problem.nodes(routes)
        way = [
            (searcher + 1, round, node)
            for searcher, route in enumerate(routes)
            for round, passed in enumerate([nodes[searcher, :1].tolist(), *map(self._stepping.way, route)])
            for node in passed
        ]
        return Findings(
            found_with,
            np.array(unfound),
            nodes,
            np.array(way),
            given_route=None if self._given is None else problem.nodes(self._given),
            given_found=None if self._given is None else chances(problem, self._given, reactions),
            bound=self._solution.bound,
            variables={} if self._speeds is None else {"speed": ("searcher", self._speeds)},
        )

    def why_nothing(self) -> str:
        """Why the chance of a find is 0."""
        if not self.problem.detection.count_nonzero():
            return "`false_negative=` is 1 wherever the searchers can look"
        if self._solution is not None and self._solution.optimal:
            rounds = self.problem.rounds
            return f"no searcher can reach the target in {rounds} round(s); raise `rounds=` or `range=`"
        return "the target keeps out of reach of all the routes that were tried"

    def _as_looks(self, stops: Stops) -> Integers:
        steps = self.problem.steps
        routes = np.empty_like(stops.node[:, 1:])
        for searcher, position in enumerate(self.problem.starts):
            for round, node in enumerate(stops.node[searcher, 1:], 1):
                looks = steps.look[steps.start[position] : steps.start[position + 1]]
                looks = looks[steps.node[steps.end[looks]] == node]
                if not len(looks):
                    raise stops.impossible(
                        searcher, round, None if self._speeds is None else self._speeds[searcher]
                    )
                routes[searcher, round - 1] = looks[0]
                position = steps.end[looks[0]]
        return routes


def _is_given(value: Any) -> bool:
    """The node 0 is, though it equals False."""
    return value is not None and value is not False


class _WholeRounds(Chain):
    """A chain whose matrix is that of all the sub-steps of a round."""

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain.graph, chain.name, chain.moves, chain.node, chain.share)
        self._chain = chain
        self.reacts = chain.reacts
        self.varies = chain.varies or any(component.substeps % 1 for component in chain.components)
        if not (self.reacts or self.varies):
            self.moves = self._product(-1, 1)

    def matrix(self, agent: int = -1, round: int = 0) -> CSR:
        return self._product(agent, round) if self.reacts or self.varies else self.moves

    def _product(self, agent: int, round: int) -> CSR:
        powers = []
        for component in self._chain.components:
            substeps = substeps_by(component.substeps, round) - substeps_by(component.substeps, round - 1)
            powers.append(matrix_power(as_sparse(component.matrix(agent, round)), substeps))
        matrix = block_diag(powers, format="csr")
        if self._chain.switch is not None:
            matrix = as_sparse(self._chain.switch) @ matrix
        return as_rows(matrix.sorted_indices())


def _detection(model: Model, stepping: Stepping, finds: Any) -> csr_array:
    """(looks, states) the chance of a find. Each component of the chain has its own sensor."""
    chain = model.chain
    finds = _finds(model, finds)
    nodes = stepping.steps.node.astype(np.int64)
    sensors = model.expansion.emissions
    total = csr_array((len(nodes), chain.states))
    for emissions in set(sensors):
        start, node, chance, _ = emissions.finding(nodes, finds)
        states = np.flatnonzero(np.array([each is emissions for each in sensors])[chain.component])
        on_node = csr_array(
            (np.ones(len(states)), (chain.node[states], states)), (len(model.space), chain.states)
        )
        total += csr_array((chance, node, start), (len(nodes), len(model.space))) @ on_node
    return stepping.detection(total)


def _finds(model: Model, given: Any) -> list[Hashable]:
    reports = list(model.reports)
    listed = ", ".join(map(repr, reports))
    if given is None and set(reports) != {False, True}:
        raise InputError(f"the sensor reports {listed}; name those that end a search with `finds=`")
    given = True if given is None else given
    finds = list(given) if isinstance(given, Iterable) and given not in reports else [given]
    if not finds or any(report not in reports for report in finds):
        raise InputError(f"`finds=` must be some of the sensor's reports, {listed}, not {given!r:.80}")
    if "sensor" not in model.keywords and finds != [True]:
        raise InputError("`finds=` needs `sensor=`: the usual sensor's yes ends a search")
    return list(dict.fromkeys(finds))


def _speeds(model: Model, options: dict[str, Any], searchers: int) -> Floats | None:
    """In km/h, unless they take one edge a round. Where roads are cut, that is no speed that anyone means."""
    by_speed = options["searcher_speed"] is not None or model.space.cell_length is not None
    if not by_speed:
        return None
    if options["moves"] is not None:
        raise InputError(
            "`moves=` gives the searchers' steps, so it cannot go with `searcher_speed=`; "
            "on a map with lengths, add `ignore_lengths=True`"
        )
    if model.graph.roads.length is None:
        raise InputError(
            "`searcher_speed=` needs the edges' lengths: name their column with `length=`, "
            "and do not ignore them"
        )
    if model.round_length is None:
        raise InputError("`searcher_speed=` needs `round_length=`, such as 1min")
    return road_speeds(options, searchers)


def _reaches(model: Model, speeds: Floats) -> Floats:
    """Metres a round."""
    assert model.round_length is not None and model.graph.roads.length is not None
    reaches = speeds / 3.6 * model.round_length
    slowest = reaches[reaches > 0].min(initial=np.inf)
    longest = model.graph.roads.length.max(initial=0)
    if slowest * (1 + 1e-9) < longest:
        raise InputError(
            f"a searcher covers {slowest:.3g} m a round, and could not cross a stretch of {longest:.3g} m "
            "between two nodes; raise `round_length=`"
            + (", or leave out `searcher_speed=` for one edge a round" if model.graph is model.map else "")
        )
    return reaches


def _moves(space: MapSpace, moves: Any) -> csr_array:
    size = len(space)
    if moves is None:
        start, neighbour = space.graph.successors
        edges = np.ones(len(neighbour)), neighbour.astype(np.int32), start.astype(np.int32)
        return csr_array(edges, (size, size)) + eye_array(size, format="csr")
    if not (hasattr(moves, "is_directed") and moves.is_directed()):
        raise InputError("`moves=` must be a networkx DiGraph of the steps that a searcher may take")
    pairs = [[space.finder.require(end, "`moves=`: node") for end in edge] for edge in moves.edges()]
    return csr_array((np.ones(len(pairs)), np.array(pairs, np.int32).reshape(-1, 2).T), (size, size))
