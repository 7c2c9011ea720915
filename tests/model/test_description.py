"""Motions and sensors against their definitions, in Python and in kernels, and bad descriptions."""

import networkx as nx
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from model.compiled import kernel
from model.core import transitions
from model.core.likelihoods import as_vectors, sample_report
from model.core.matrices import CSR, as_matrix, draw_move
from model.core.random import new_stream
from model.core.transitions import matrix_for, new_transitions, row_for, transposed_for
from model.description import Model
from model.errors import InputError
from model.maps.map import Map
from model.motions.own import as_motion
from tests.strategies import connected_graphs, motions, sensors

PATH = nx.path_graph("abc")


@kernel
def read_cache(cache, agent, distance, found):
    for state in range(found.shape[1]):
        for layout in range(3):
            start, other, probability = row_for(cache, agent, distance, state)
            if layout == 1:
                start, other, probability = matrix_for(cache, agent, distance)
            elif layout == 2:
                start, other, probability = transposed_for(cache, agent, distance)
            for entry in range(start[state], start[state + 1]):
                found[layout, state, other[entry]] += probability[entry]


@settings(max_examples=100)
@given(connected_graphs(), st.sampled_from([1, 2**22]), st.data())
def test_every_view_of_a_motion_follows_its_definition(graph, room, data):
    drawn = data.draw(motions(graph))
    motion = Model(graph, transition=drawn.argument).chain
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transitions, "CACHE_ENTRIES", room)
        cache = new_transitions(motion)
    assert motion.reacts == drawn.reacts
    for agent in [*graph, 0]:
        expected, found = drawn.matrix(agent), np.zeros((3, motion.states, motion.states))
        read_cache(cache, agent, motion.graph.distances[agent], found)
        columns = as_matrix(CSR(*motion.transposed(agent))).T
        for matrix in (as_matrix(motion.matrix(agent)), columns, found[0], found[1], found[2].T):
            assert_allclose(matrix, expected, atol=1e-15)


@settings(max_examples=25)
@given(connected_graphs(2, 5), st.data())
def test_draws_follow_the_matrices_and_the_sensor(graph, data):
    drawn, (keywords, table) = data.draw(motions(graph)), data.draw(sensors(graph))
    model, stream = Model(graph, transition=drawn.argument, **keywords), new_stream(1)
    rows, likelihoods, reports = model.chain.matrix(0), model.emissions.table(), table.shape[2]
    assert_allclose(
        as_vectors(likelihoods, len(graph)).reshape(len(graph), reports, -1), table.swapaxes(1, 2)
    )
    for expected, draw in (
        (drawn.matrix(0)[1], lambda: draw_move(rows, 1, stream)),
        (table[0, 1], lambda: sample_report(likelihoods, reports, 0, 1, stream)),
    ):
        shares = np.bincount([draw() for _ in range(2000)], minlength=len(expected)) / 2000
        assert (
            np.abs(shares - expected) <= 4.5 * np.sqrt(np.abs(expected * (1 - expected)) / 2000) + 1e-9
        ).all()


def test_named_motions_keep_to_one_way_roads_and_stay_where_there_is_no_way_out():
    graph = Map("abcd", [(0, 1), (1, 2), (2, 0), (0, 3)], one_way=True)
    assert_allclose(
        as_matrix(Model(graph, transition="walk+stay=0").chain.matrix())[[0, 3]],
        [[0, 0.5, 0, 0.5], [0, 0, 0, 1]],
    )
    toward_c = as_matrix(Model(graph, transition="pursue+stay=0.5", distraction=0.4).chain.matrix(2))
    assert_allclose(toward_c[[0, 3]], [[0.5, 0.4, 0, 0.1], [0, 0, 0, 1]])


def test_hidden_states_may_come_in_any_order():
    motion = as_motion(PATH, np.roll(np.eye(4), 1, axis=1), nodes="abcb")
    model = Model(PATH, transition=motion, start="a")
    belief, visited, motion = model.prior(), [], model.chain
    for _ in range(4):
        belief = belief @ as_matrix(motion.matrix())
        visited.append("abc"[motion.on_nodes(belief).argmax()])
    assert visited == list("bcba")


def test_a_range_in_metres_takes_the_shorter_of_parallel_roads():
    graph = Map("abcd", [(0, 1), (1, 0), (1, 2), (2, 3)], length=[50, 10, 0, 5])
    model = Model(graph, transition=np.eye(4), range=12, false_negative=0)
    looks = model.emissions.likelihoods(np.array([0]), np.array([1]))
    assert as_vectors(looks, 4).tolist() == [[1, 1, 1, 0]]


def test_a_labelled_sensor_may_list_everything_in_any_order():
    table = np.random.default_rng(0).dirichlet([1, 1], (3, 3))
    labels = {"surveyed": list("abc"), "node": list("abc"), "report": ["quiet", "loud"]}
    shuffled = xr.DataArray(table, labels, list(labels)).isel(surveyed=[2, 0, 1], node=[1, 2, 0]).T
    sensor = Model(PATH, sensor=shuffled).emissions
    assert sensor.reports == ["quiet", "loud"]
    assert_allclose(as_vectors(sensor.table(), 3).reshape(3, 2, 3), table.swapaxes(1, 2))


def test_files_give_the_start_and_the_misses(tmp_path):
    (tmp_path / "start.csv").write_text("node,probability\nc,0.75\na,0.25\n")
    (tmp_path / "misses.csv").write_text("node,false_negative\nc,0.5\nb,0\na,10%\n")
    model = Model(PATH, start=str(tmp_path / "start.csv"), false_negative=tmp_path / "misses.csv")
    assert_allclose([model.prior(), model.emissions.false_negative], [[0.25, 0, 0.75], [0.1, 0, 0.5]])


@pytest.mark.parametrize(
    "function", [lambda round, agent: np.eye(3) * (round == 3), lambda round, _: round % 2]
)
def test_kernels_refuse_a_motion_that_reads_the_round(function):
    with pytest.raises(InputError, match="not on the round"):
        new_transitions(Model(PATH, transition=function).chain)
    assert len(new_transitions(Model(PATH, transition=lambda round, agent: np.eye(3)).chain).owner) == 3


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"transition": "fly"}, "the motions are walk, person, still, pursue, flee"),
        ({"transition": "flee+stay=0.5"}, "flee.stay=0.5: there is no option 'stay'; expected distraction"),
        ({"transition": "walk+stay=0.1+stay=0.2"}, "each option once"),
        ({"transition": "walk+stay=2"}, "stay must be a probability"),
        ({"transition": "walk+stay"}, r"an option is written as \+name=value"),
        ({"transition": "absent.csv"}, "absent.csv: cannot be read"),
        ({"transition": np.eye(3) / 2}, "from node a sum to 0.5"),
        ({"transition": lambda a, b, c: np.eye(3)}, r"may take \(agent\) or \(round, agent\)"),
        ({"sensor": np.ones((3, 2))}, r"shape \(3, 2\), and the map has 3 nodes; expected \(3, 3, reports\)"),
        ({"sensor": np.ones((3, 3, 2))}, "survey of node a with the target on node a sum to 2"),
        ({"sensor": np.ones((3, 3, 1)), "range": 1}, "has no `range=`; leave that out"),
        ({"range": 1.5}, "a whole number of edges"),
        ({"range": -1}, "at least 0"),
        ({"false_negative": {"a": 0.5}}, "0 numbers for node b"),
        ({"false_negative": [0, 2, 0]}, "a probability"),
        ({"false_negatives": 0.1}, "no keyword 'false_negatives'; did you mean false_negative"),
    ],
)
def test_a_bad_description_is_named(keywords, message):
    with pytest.raises(InputError, match=message):
        Model(PATH, **keywords)
