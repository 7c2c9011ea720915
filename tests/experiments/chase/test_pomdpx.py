"""The exported file, read by the format's own rules, against our exact values and beliefs."""

from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

from experiments import chase
from model import OneOf

GRAPH = nx.lollipop_graph(3, 3)


def read(path):
    """Each variable's values, and each table as a dense array over its parents and then its variable."""
    root = ElementTree.parse(path).getroot()
    values = {
        name: variable.findtext("ValueEnum", "").split()
        for variable in root.find("Variable")
        for name in variable.attrib.values()
    }
    tables = {}
    for table in [*root.iter("CondProb"), *root.iter("Func")]:
        names = [name for name in table.findtext("Parent").split() if name != "null"]
        names += [table.findtext("Var")] if table.tag == "CondProb" else []
        array = tables[table.findtext("Var")] = np.zeros([len(values[name]) for name in names])
        for instance, numbers in table.iter("Entry"):
            words = list(zip(names, instance.text.split(), strict=True))
            at = tuple(slice(None) if word in "*-" else values[name].index(word) for name, word in words)
            shape = [len(values[name]) if word == "-" else 1 for name, word in words if word in "*-"]
            keywords = {"identity": np.eye(array.shape[-1]), "uniform": np.full(shape, 1 / array.shape[-1])}
            block = (
                keywords[numbers.text] if numbers.text in keywords else np.array(numbers.text.split(), float)
            )
            array[at] = block.reshape(shape)
        if table.tag == "CondProb":
            np.testing.assert_allclose(array.sum(axis=-1), 1)
    return values, tables


@pytest.mark.parametrize("world", [{"shared_node": "win", "start": 4}, {"prey": "flee", "distraction": 0.3}])
def test_the_files_values_are_those_of_solve(tmp_path, world):
    chase.export(tmp_path / "game.pomdpx", graph=GRAPH, hidden="none", **world)
    _, tables = read(tmp_path / "game.pomdpx")
    value = np.zeros(tables["win"].shape[1:])
    for _ in range(300):
        ahead = np.einsum("axqs,yrs->axqyr", tables["predator_1"], value)
        ahead = np.einsum("axpr,axqyr->axpqy", tables["prey_1"], ahead)
        value = (tables["win"] + (tables["agent_1"] * ahead).sum(axis=-1)).max(axis=0)
    first = np.einsum("x,p,q,xpq", tables["agent_0"], tables["prey_0"], tables["predator_0"], value)
    assert first == pytest.approx(chase.solve(graph=GRAPH, **world).attrs["win_probability"], abs=1e-6)


@pytest.mark.parametrize(
    ("agent", "world"), [(8, {"false_negative": 0.2, "range": 1}), (4, {"distraction": OneOf([0.5, 1])})]
)
def test_the_files_filter_gives_the_agents_beliefs(tmp_path, agent, world):
    games = (chase.play(agent, graph=nx.cycle_graph(9), game=game, rounds=5, **world) for game in range(9))
    game = max(games, key=lambda game: int(game.surveyed.sum()))
    chase.export(tmp_path / "game.pomdpx", graph=nx.cycle_graph(9), hidden=game.attrs["hidden"], **world)
    values, tables = read(tmp_path / "game.pomdpx")
    index = values["agent_0"].index
    belief = np.outer(tables["prey_0"], tables["predator_0"])

    def step(action, before, after, prey="none", predator="none"):
        at = action, index(before)
        moved = tables["prey_1"][at].T @ (belief * tables["agent_1"][*at, :, :, index(after)])
        likelihoods = (
            tables[name][action, index(after), :, values[name].index(report)]
            for name, report in (("prey_report", prey), ("predator_report", predator))
        )
        posterior = moved @ tables["predator_1"][at] * np.outer(*likelihoods)
        return posterior / posterior.sum()

    here, _, predator = game.position.values
    shown = ["none" if agent == 8 else f"n{node}" for node in predator]
    belief = step(0, "start", "placed", predator=f"n{predator[0]}" if agent == 8 else "none")
    belief = step(0, "placed", f"survey{here[0]}", predator=shown[0])
    for at, node in enumerate(here):
        reports = [f"report{found:d}" for found in game.found.values[:, at].tolist()]
        assert game.surveyed[at]
        belief = step(game.survey.values[at], f"survey{node}", f"move{node}", *reports[: 1 + (agent == 8)])
        marginals = belief.sum(axis=1), belief.sum(axis=0).reshape(9, -1).sum(axis=1)
        np.testing.assert_allclose(marginals, game.belief.values[:, at, 1], atol=1e-12)
        if at + 1 < len(here):
            belief = step(here[at + 1], f"move{node}", f"survey{here[at + 1]}", predator=shown[at + 1])


def test_too_large_an_export_gets_one_message(pursuit, tmp_path):
    for world in (["--nodes", 5000], ["--distraction", "0..1"]):
        status, _, error = pursuit("chase", "export", "--out", "game.pomdpx", *world)
        assert status == 2 and error.count("\n") == 1 and "too many for a solver" in error
    assert not list(tmp_path.iterdir())
