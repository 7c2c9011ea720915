"""The chase's rules and beliefs written again, slowly, from the rules alone."""

from itertools import pairwise, product
from typing import NamedTuple

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from experiments import chase
from tests.strategies import Drawn, connected_graphs, motions, pursue_matrix, sensors, walk_matrix

MISTAKES = (
    "no entry evidence",
    "entry evidence applied late",
    "a survey updates one animal",
    "uniform until the first sighting",
    "a random share over degree + 1",
    "a miss sets a flat 0.1",
    "no second zero",
    "the predator chases the old node",
)


class Case(NamedTuple):
    """A world on nodes 0 … n − 1: the keywords that ask for it, and its matrices and sensor for an oracle."""

    graph: nx.Graph
    motions: tuple[Drawn, Drawn]
    table: np.ndarray  # (surveyed, node, report)
    options: dict

    @property
    def keywords(self):
        prey, predator = (motion.argument for motion in self.motions)
        return {"graph": self.graph, "prey": prey, "predator": predator, **self.options}


@st.composite
def cases(draw, min_nodes, max_nodes):
    graph = draw(connected_graphs(min_nodes, max_nodes))
    options, table = draw(sensors(graph))
    options |= {
        "seed": draw(st.integers(0, 1000)),
        "predator_start": draw(st.sampled_from(["known", "hidden"])),
        "shared_node": draw(st.sampled_from(["loss", "win"])),
    }
    return Case(graph, (draw(motions(graph)), draw(motions(graph))), table, options)


def classic_case(graph, false_negative):
    nodes, yes = np.arange(len(graph)), (1 - false_negative) * np.eye(len(graph))
    prey = Drawn("walk", nodes, lambda _: walk_matrix(graph), False)
    predator = Drawn("pursue", nodes, lambda agent: pursue_matrix(graph, agent), True)
    return Case(graph, (prey, predator), np.stack([1 - yes, yes], -1), {"false_negative": false_negative})


def shares(motion):
    return 1 / np.bincount(motion.node)[motion.node]


class Story:
    """What the agent saw in a recorded game with both animals hidden. Vectors are over hidden states."""

    def __init__(self, case, game):
        self.case, self.game, self.size = case, game, len(case.graph)
        self.agent = [game.position.values[0, 0], *game.move.values]
        self.rounds, self.node = game.sizes["round"], [motion.node for motion in case.motions]
        self.reports = game.get("report", game.found).values.astype(int)

    def on_nodes(self, animal):
        """The (state, node) matrix that adds up each node's states."""
        return np.eye(self.size)[self.node[animal]]

    def elsewhere(self, animal, node):
        return (self.node[animal] != node).astype(float)

    def start(self, animal):
        share = shares(self.case.motions[animal])
        if animal == 1 and self.game.attrs["predator_start"] == "known":
            return share * (1 - self.elsewhere(1, self.game.position.values[2, 0]))
        return share * self.elsewhere(animal, self.agent[0]) / (self.size - 1)

    def report(self, animal, index):
        if not self.game.surveyed.values[index]:
            return np.ones(len(self.node[animal]))
        return self.case.table[self.game.survey.values[index], self.node[animal], self.reports[animal, index]]

    def motion(self, animal, index, mistake=None):
        agent, graph = self.agent[index + (mistake != "the predator chases the old node")], self.case.graph
        if animal == 1 and mistake == "a random share over degree + 1":
            return 0.6 * pursue_matrix(graph, agent, 0) + 0.4 * walk_matrix(graph)
        return self.case.motions[animal].matrix(agent)

    def evidence(self, animal, index):
        """The likelihood of all that was learnt about the animal's node in a round that the game outlived."""
        entry = self.elsewhere(animal, self.agent[index + 1]) if index < self.rounds - 1 else 1
        return self.elsewhere(animal, self.agent[index]) * self.report(animal, index) * entry


def by_enumeration(story, animal):
    """The last round's belief after its survey, summed over every path."""
    start = story.start(animal)
    belief = np.zeros(len(start))
    evidence = [story.evidence(animal, index) for index in range(story.rounds)]
    motion = [story.motion(animal, index) for index in range(story.rounds - 1)]
    for path in product(range(len(start)), repeat=story.rounds):
        seen = np.prod([likelihood[node] for likelihood, node in zip(evidence, path, strict=True)])
        moved = np.prod([matrix[step] for matrix, step in zip(motion, pairwise(path), strict=True)])
        belief[path[-1]] += start[path[0]] * seen * moved
    return belief @ story.on_nodes(animal) / belief.sum()


def by_variable_elimination(story, animal):
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    size, rounds = len(story.node[animal]), range(story.rounds)
    network = DiscreteBayesianNetwork(
        [(f"x{t}", f"e{t}") for t in rounds] + [(f"x{t - 1}", f"x{t}") for t in rounds[1:]]
    )
    network.add_cpds(TabularCPD("x0", size, story.start(animal)[:, None]))
    for t in rounds:
        seen = story.evidence(animal, t)
        network.add_cpds(TabularCPD(f"e{t}", 2, [1 - seen, seen], [f"x{t}"], [size]))
        if t:
            network.add_cpds(TabularCPD(f"x{t}", size, story.motion(animal, t - 1).T, [f"x{t - 1}"], [size]))
    observed = {f"e{t}": 1 for t in rounds}
    belief = VariableElimination(network).query([f"x{rounds[-1]}"], observed, show_progress=False).values
    return belief @ story.on_nodes(animal)


def by_joint_filter(story):
    """(round, phase, prey, predator), for the phases that the game reached."""
    joint = np.outer(story.start(0), story.start(1))
    history = np.full((story.rounds, 3, *joint.shape), np.nan)
    for index in range(story.rounds):
        apart = np.outer(*(story.elsewhere(animal, story.agent[index + 1]) for animal in range(2)))
        history[index, 0] = joint = joint / joint.sum()
        joint = joint * np.outer(story.report(0, index), story.report(1, index))
        history[index, 1] = joint = joint / joint.sum()
        if story.agent[index + 1] not in story.game.position.values[1:, index]:
            history[index, 2] = joint = joint * apart / (joint * apart).sum()
            joint = story.motion(0, index).T @ joint @ story.motion(1, index) * apart
    return story.on_nodes(0).T @ history @ story.on_nodes(1)


def by_mistaken_filter(story, animal, mistake):
    """(round, node) after each survey, as a filter with one of the known mistakes, or with none, has it."""
    belief, history, sighted = story.start(animal), [], False
    for index in range(story.rounds):
        found, entry = story.game.found.values[animal, index], story.elsewhere(animal, story.agent[index + 1])
        report = story.report(animal, index)
        if mistake == "uniform until the first sighting" and not sighted:
            belief = story.elsewhere(animal, story.agent[index]) / (story.size - 1)
        if mistake == "a miss sets a flat 0.1" and not found:
            belief[story.game.survey.values[index]] = 0.1
        elif not (mistake == "a survey updates one animal" and animal == 0):
            belief = belief * report
        history.append(belief := belief / belief.sum())
        sighted |= found
        if mistake not in ("no entry evidence", "entry evidence applied late"):
            belief = belief * entry
        belief = belief @ story.motion(animal, index, mistake)
        if mistake not in ("no entry evidence", "no second zero"):
            belief = belief * entry
        belief = belief / (belief.sum() or 1)
    return np.array(history)


class Process:
    """The game with nothing hidden, as dense tables over (agent, prey's state, predator's state)."""

    def __init__(self, case):
        size, (prey, predator) = len(case.graph), case.motions
        agent = np.arange(size)[:, None, None]
        self.has_prey, has_predator = np.broadcast_arrays(prey.node[:, None] == agent, predator.node == agent)
        self.over = self.has_prey | has_predator
        self.won_on_entry = self.has_prey & (~has_predator | (case.options["shared_node"] == "win"))
        self.legal = (walk_matrix(case.graph) > 0)[:, :, None, None]
        self.prey, self.predator = (np.array([m.matrix(a) for a in range(size)]) for m in case.motions)
        self.starts = ~self.over * np.outer(shares(prey), shares(predator)) / (size * (size - 1) ** 2)

    def after(self, values, win=0, loss=0):
        """The value of stepping to each node, from the values as the next round starts."""
        values = np.where(self.over, np.where(self.has_prey, win, loss), values)
        expected = self.prey @ values @ self.predator.swapaxes(1, 2)
        return np.where(self.over, np.where(self.won_on_entry, win, loss), expected)

    def best_wins(self):
        """The greatest chance of a win, as a linear program: the least values that no move improves on."""
        from scipy.optimize import linprog

        size = self.over.size
        unit = np.eye(size).reshape(size, *self.over.shape)
        steps, constant = self.after(unit).reshape(size, *self.over.shape), self.after(0 * unit[0], win=1)
        moves = np.argwhere(self.legal[:, :, 0, 0])
        gains = np.concatenate([(steps[:, to] - unit[:, at]).reshape(size, -1).T for at, to in moves])
        bounds = np.concatenate([-constant[to].ravel() for _, to in moves])
        tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
        return linprog(np.ones(size), gains, bounds, options=tight).x.reshape(self.over.shape)

    def follow(self, policy):
        """(wins, losses, rounds) under `policy[agent, to, prey, predator]`, over the first 2⁴⁰ rounds."""
        size = self.over.size

        def chosen(after):
            return (policy * after[..., None, :, :, :]).sum(axis=-3).reshape(*after.shape[:-3], size)

        step = chosen(self.after(np.eye(size).reshape(size, *self.over.shape))).T
        nothing = np.zeros(self.over.shape)
        totals = np.stack(
            [chosen(self.after(nothing, win=1)), chosen(self.after(nothing, loss=1)), np.ones(size)], 1
        )
        for _ in range(40):
            totals, step = totals + step @ totals, step @ step
        return totals.T.reshape(3, *self.over.shape)


class Wanderer:
    """Surveys anywhere, and takes any path, but prefers ones that keep the game going."""

    def __init__(self, world, rng):
        self.nodes, self.rng = sorted(world.nodes, key=lambda label: int(str(label).strip("n"))), rng

    def survey(self, view):
        return None if self.rng.random() < 0.2 else self.nodes[self.rng.integers(len(self.nodes))]

    def move(self, view):
        options = [node for node in self.nodes if node == view.node or node in view.neighbours]
        return min(options, key=lambda node: view.prey[node] + view.predator[node] + self.rng.random())


def longest_story(case, rounds):
    games = (chase.play(Wanderer, rounds=rounds, game=game, **case.keywords) for game in range(4))
    return Story(case, max(games, key=lambda game: game.sizes["round"]))
