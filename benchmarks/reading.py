"""Reading a graph file, against the library's call alone.

python -m benchmarks.reading [NODES ...]

The graph is a town of streets on a grid, with the attributes that OSMnx saves where a format can hold them.
Times are CPU time with the libraries already imported, and the best of three on a small town.
"""

import gc
import json
import math
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import osmium
import pandas as pd
import scipy.io

from benchmarks.timing import cpu_seconds
from experiments.cli.console import print_table
from model.io.graph_files import read_graph


def town(nodes: int) -> nx.MultiDiGraph:
    """About 1.4 streets a junction, each listed both ways, and half of them bent."""
    side, random = math.isqrt(nodes - 1) + 1, np.random.default_rng(0)
    graph = nx.MultiDiGraph(crs="epsg:4326")
    place = {10**9 + node: (10 + node % side / 1000, 50 + node // side / 1000) for node in range(nodes)}
    graph.add_nodes_from((node, {"x": str(x), "y": str(y)}) for node, (x, y) in place.items())
    for index, near in enumerate(place):
        for far in [near + side, *[near + 1] * (index % side < side - 1 and random.random() < 0.4)]:
            data = {"highway": "residential", "oneway": "False", "length": f"{random.uniform(110, 130):.3f}"}
            bent = random.random() < 0.5
            for a, b in [(near, far), (far, near)] if far in place else []:
                line = ", ".join(f"{x:.7f} {y:.7f}" for x, y in np.linspace(place[a], place[b], 4))
                graph.add_edge(a, b, **data, **({"geometry": f"LINESTRING ({line})"} if bent else {}))
    return graph


def write_extract(streets: nx.MultiDiGraph, path: Path) -> None:
    with osmium.SimpleWriter(path) as writer:
        for node, data in streets.nodes(data=True):
            writer.add_node(osmium.osm.mutable.Node(id=node, location=(float(data["x"]), float(data["y"]))))
        for number, ends in enumerate(nx.Graph(streets.edges()).edges, 1):
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=ends, tags={"highway": "residential"}))


def library_calls(nodes: int, folder: Path) -> dict[tuple[str, str], Callable[[Path], Any]]:
    """Write the town in each format. Returns what reads each file, by the file's name and the call's."""
    streets = town(nodes)
    plain = nx.Graph(list(streets.edges()))
    nx.write_graphml(streets, folder / "town.graphml")
    (folder / "town.json").write_text(json.dumps(nx.node_link_data(streets, edges="links")))
    nx.to_pandas_edgelist(streets)[["source", "target", "length"]].to_csv(folder / "town.csv", index=False)
    nx.write_gml(plain, folder / "town.gml")
    nx.write_gexf(plain, folder / "town.gexf")
    nx.write_pajek(plain, folder / "town.net")
    nx.write_edgelist(plain, folder / "town.edgelist", data=False)
    nx.write_adjlist(plain, folder / "town.adjlist")
    scipy.io.mmwrite(folder / "town.mtx", nx.to_scipy_sparse_array(plain), symmetry="symmetric")
    write_extract(streets, folder / "town.osm.pbf")
    return {
        ("town.osm.pbf", "FileProcessor"): lambda path: [
            [(node.lon, node.lat) for node in way.nodes]
            for way in osmium.FileProcessor(path)
            .with_locations()
            .with_filter(osmium.filter.KeyFilter("highway"))
        ],
        ("town.graphml", "read_graphml"): nx.read_graphml,
        ("town.gml", "read_gml"): nx.read_gml,
        ("town.gexf", "read_gexf"): nx.read_gexf,
        ("town.net", "read_pajek"): nx.read_pajek,
        ("town.edgelist", "read_edgelist"): partial(nx.read_edgelist, nodetype=int),
        ("town.adjlist", "read_adjlist"): partial(nx.read_adjlist, nodetype=int),
        ("town.json", "loads, node_link_graph"): lambda path: nx.node_link_graph(
            json.loads(path.read_text()), edges="links"
        ),
        ("town.csv", "read_csv, from_pandas_edgelist"): lambda path: nx.from_pandas_edgelist(
            pd.read_csv(path), edge_attr=True
        ),
        ("town.mtx", "mmread, from_scipy_sparse_array"): lambda path: nx.from_scipy_sparse_array(
            scipy.io.mmread(path)
        ),
        ("town.mtx", "mmread"): scipy.io.mmread,
    }


def best_time(read: Callable[[Path], Any], path: Path, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        gc.collect()
        times.append(cpu_seconds(partial(read, path))[0])
    return min(times)


def main(sizes: list[int]) -> None:
    warnings.simplefilter("ignore")
    rows = []
    for nodes in sizes:
        with tempfile.TemporaryDirectory() as folder:
            for (name, call), read in library_calls(nodes, Path(folder)).items():
                path, repeats = Path(folder, name), 3 if nodes < 20_000 else 1
                theirs, ours = best_time(read, path, repeats), best_time(read_graph, path, repeats)
                rows.append(
                    [name, call, f"{nodes:,}", f"{theirs:.3f}", f"{ours:.3f}", f"{ours / theirs:.2f}"]
                )
    print_table(["file", "library call", "nodes", "library s", "ours s", "ratio"], rows, text_columns=2)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [2000, 100_000])
