"""A sensor on a whole space, against its table."""

import networkx as nx
import numpy as np
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from model import Model
from model.core.likelihoods import as_vectors
from tests.inference.oracles import close
from tests.strategies import connected_graphs, sensors


@given(connected_graphs(), st.data())
def test_a_sensor_s_rows_and_its_chances_of_a_find_are_its_table(graph, data):
    keywords, table = data.draw(sensors(graph))
    emissions = Model(graph, **keywords).emissions
    size = len(graph)
    close(as_vectors(emissions.table(), size), table.transpose(0, 2, 1).reshape(-1, size))
    if "sensor" in keywords:
        finds, expected = emissions.reports[1:], table[..., 1:].sum(axis=-1)
    else:  # a false alarm ends no search
        finds = [True]
        expected = as_vectors(Model(graph, **keywords | {"false_positive": 0}).emissions.table(), size)[1::2]
    close(as_vectors(emissions.finding(np.arange(size), finds), size), expected)


def test_a_node_without_a_receiver_finds_nobody():
    axes = {"surveyed": [1], "node": [0, 1, 2], "report": ["quiet", "heard"]}
    table = xr.DataArray([[[0.9, 0.1], [0.2, 0.8], [1, 0]]], axes, list(axes))
    finding = Model(nx.path_graph(3), sensor=table).emissions.finding(np.arange(2), ["heard"])
    assert as_vectors(finding, 3).tolist() == [[0, 0, 0], [0.1, 0.8, 0]]
