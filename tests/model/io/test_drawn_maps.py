"""OpenStreetMap extracts and GIS lines as maps."""

import bz2
import gzip
import json

import networkx as nx
import numpy as np
import osmium
import pyogrio
import pytest
import shapely
from pyproj import Geod, Transformer

from model.errors import InputError
from model.io.graph_files import read_graph
from model.maps.barriers import Barriers
from model.maps.map import Mark
from model.maps.plane import Plane

# Node 23 is in column 2 and row 3 of a lattice, with steps of 0.001°.
NODES = "".join(
    f'<node id="{10 * column + row}" lon="8.00{column}" lat="47.00{row}"/>'
    for column in range(1, 6)
    for row in range(1, 6)
)


def way(number, nodes, **tags):
    body = "".join(f'<nd ref="{node}"/>' for node in nodes)
    body += "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
    return f'<way id="{number}">{body}</way>'


WAYS = "".join(
    [
        way(1, [11, 21, 32, 41], highway="residential", name="High Street", oneway="yes"),
        way(2, [21, 22, 99], highway="path"),
        way(3, [11, 12], highway="motorway"),
        way(4, [41, 42], highway="primary", foot="no"),
        way(5, [41, 51], highway="proposed"),
        way(6, [13, 23], waterway="stream"),
        way(7, [14, 24, 34], waterway="river"),
        way(8, [43, 53, 54]),
        way(9, [54, 44, 43]),
        '<relation id="1"><member type="way" ref="8" role="outer"/><member type="way" ref="9" role="outer"/>',
        '<tag k="type" v="multipolygon"/><tag k="natural" v="water"/></relation>',
    ]
)


def metres(*nodes):
    return Geod(ellps="WGS84").line_length(
        [8 + n // 10 / 1000 for n in nodes], [47 + n % 10 / 1000 for n in nodes]
    )


def write_osm(path, body):
    path.write_text(f'<?xml version="1.0"?>\n<osm version="0.6">{body}</osm>')
    return path


@pytest.mark.parametrize("form", ["osm", "pbf", "nodes last", "edited"])
def test_an_extract_gives_the_ways_that_can_be_walked_and_the_water(tmp_path, form):
    body = WAYS + NODES if form == "nodes last" else NODES + WAYS
    path = write_osm(tmp_path / "m.osm", body.replace('"32"', '"-1"') if form == "edited" else body)
    if form == "pbf":
        with osmium.SimpleWriter(str(tmp_path / "m.osm.pbf")) as writer:
            osmium.apply(str(path), writer)
        path = tmp_path / "m.osm.pbf"
    graph = read_graph(path)
    assert np.array(graph.labels)[graph.roads.ends].tolist() == [[11, 21], [21, 41], [21, 22]]
    assert graph.roads.length == pytest.approx([metres(11, 21), metres(21, 32, 41), metres(21, 22)])
    assert graph.roads.name.tolist() == ["High Street", "High Street", ""]
    assert graph.roads.geometry.points[2:5].tolist() == [[8.002, 47.001], [8.003, 47.002], [8.004, 47.001]]
    assert not graph.roads.one_way.any()
    lake, river = graph.water.geoms
    assert lake.equals(shapely.box(8.004, 47.003, 8.005, 47.004))
    assert river.bounds == (8.001, 47.004, 8.003, 47.004)


UTM = np.array([500_000, 5_200_000])
TRAILS = {
    "Ridge": [(0, 0), (100, 0), (300, 0)],
    "Spur": [(200, 0.3), (200, 50)],  # ends on Ridge, between two vertices
    "Cross": [(100, -40), (100, 0), (100, 40)],  # shares a vertex with it
    "Bridge": [(50, -10), (50, 10)],  # only crosses it
    "Twin": [(100, 0), (0, 0)],
}


def write_layer(path, crs="EPSG:32632", **options):
    shapes = shapely.to_wkb([shapely.LineString(UTM + line) for line in TRAILS.values()])
    names = [np.array(list(TRAILS), object)]
    pyogrio.raw.write(str(path), shapes, names, ["NAME"], geometry_type="LineString", crs=crs, **options)
    return path


def write_geojson(path):
    to_earth = Transformer.from_crs(32632, 4326, always_xy=True)
    features = [
        {
            "type": "Feature",
            "properties": {"title": name},
            "geometry": {"type": "MultiLineString", "coordinates": [list(to_earth.itransform(UTM + line))]},
        }
        for name, line in TRAILS.items()
    ]
    path.write_text(json.dumps({"features": features, "type": "FeatureCollection"}))
    return path


@pytest.mark.parametrize("name", ["t.shp", "t.gpkg", "t.geojson", "t.json"])
def test_lines_are_joined_where_they_share_a_vertex_or_touch(tmp_path, name):
    graph = read_graph((write_geojson if "json" in name else write_layer)(tmp_path / name))
    assert graph.roads.name.tolist() == ["Ridge"] * 3 + ["Spur", "Cross", "Cross", "Bridge"]
    assert graph.roads.length == pytest.approx(np.array([100, 100, 100, 49.7, 40, 40, 20]) / 0.9996, abs=0.01)
    assert sorted(graph.degrees) == [1] * 7 + [3, 4]


def test_random_lines_keep_their_length_and_meet_as_shapely_says(tmp_path):
    random = np.random.default_rng(0)
    for _ in range(20):
        walks = 50 * (
            random.integers(0, 6, (6, 1, 2)) + np.eye(2)[random.integers(0, 2, (6, 4))].cumsum(axis=1)
        )
        lines = shapely.linestrings(UTM + walks)
        pyogrio.raw.write(
            str(tmp_path / "r.shp"),
            shapely.to_wkb(lines),
            [],
            [],
            geometry_type="LineString",
            crs="EPSG:32632",
        )
        graph = read_graph(tmp_path / "r.shp")
        whole = shapely.union_all(lines)
        assert graph.roads.length.sum() == pytest.approx(whole.length / 0.9996)
        pieces = nx.number_connected_components(graph.to_networkx())
        assert pieces == shapely.get_num_geometries(whole.buffer(1))


@pytest.mark.filterwarnings("ignore")
def test_a_map_that_cannot_be_read_gets_one_message(tmp_path):
    bare = write_layer(tmp_path / "bare.shp", crs=None)
    assert len(read_graph(bare, crs="EPSG:32632")) == 9
    write_layer(tmp_path / "two.gpkg", layer="a")
    (tmp_path / "point.geojson").write_text('{"type": "Point", "coordinates": [8, 47]}')
    for name in ("cut.osm.pbf", "cut.gpkg"):
        (tmp_path / name).write_bytes(b"\0\0\0\r")
    for path, message in [
        (bare, "names no crs.*`crs=`"),
        (write_layer(tmp_path / "two.gpkg", layer="b"), "'a' or 'b'"),
        (tmp_path / "point.geojson", "has no lines"),
        (tmp_path / "cut.osm.pbf", "expected an OpenStreetMap extract"),
        (tmp_path / "cut.gpkg", "expected a shapefile or a GeoPackage"),
        (write_osm(tmp_path / "nodes.osm", NODES), "has no ways"),
        (write_osm(tmp_path / "ways.osm", WAYS), "has no ways"),
    ]:
        with pytest.raises(InputError, match=f"{path.name}: .*{message}"):
            read_graph(path)


def barriers_of(path):
    graph = read_graph(path)
    plane = Plane(graph)

    def at(*nodes):
        return plane.flat(np.array([[8 + n // 10 / 1000, 47 + n % 10 / 1000] for n in nodes]))

    return Barriers(plane), at


KINDS = [
    ({"highway": "motorway"}, None, "barrier"),
    ({"highway": "primary", "motorroad": "yes"}, None, "barrier"),
    ({"highway": "motorway", "bridge": "yes"}, None, "obstacle"),
    ({"highway": "motorway", "tunnel": "yes"}, None, None),
    ({"highway": "trunk_link"}, Mark.UNSAFE, "obstacle"),
    ({"highway": "trunk", "sidewalk": "separate"}, Mark.UNSAFE, "obstacle"),
    ({"highway": "trunk", "sidewalk": "left"}, 0, "obstacle"),
    ({"highway": "path", "sac_scale": "alpine_hiking"}, Mark.UNSAFE, "obstacle"),
    ({"highway": "via_ferrata"}, Mark.UNSAFE, "obstacle"),
    ({"highway": "path", "sac_scale": "mountain_hiking", "bridge": "yes"}, Mark.BRIDGE, None),
    ({"highway": "primary", "tunnel": "yes"}, Mark.TUNNEL | Mark.UNSAFE, None),
    ({"highway": "primary", "tunnel": "yes", "foot": "yes"}, Mark.TUNNEL, None),
    ({"highway": "footway", "tunnel": "yes"}, Mark.TUNNEL, None),
    ({"highway": "service", "access": "private", "tunnel": "no"}, Mark.PRIVATE, None),
    ({"railway": "rail"}, None, "barrier"),
    ({"railway": "abandoned"}, None, None),
    ({"natural": "cliff"}, None, "barrier"),
    ({"waterway": "river"}, None, "barrier"),
    ({"barrier": "fence"}, None, "obstacle"),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("tags", "marks", "bars"), KINDS)
def test_tags_mean_the_same_in_every_kind_of_file(tmp_path, tags, marks, bars):
    """The tagged line is in two parts of 76 m, so only the whole of it is a long tunnel."""
    ways = [([11, 13], {"highway": "residential"}), ([13, 23], tags), ([23, 33], tags)]
    xy = {node: (8 + node // 10 / 1000, 47 + node % 10 / 1000) for node in (11, 13, 23, 33)}
    osm = write_osm(tmp_path / "m.osm", NODES + "".join(way(n + 1, w, **t) for n, (w, t) in enumerate(ways)))
    sources = [osm]
    for name, wrap in ("flat", dict), ("nested", lambda tags: {"tags": tags}):
        shapes = [({"type": "LineString", "coordinates": [xy[a], xy[b]]}, wrap(t)) for (a, b), t in ways]
        features = [{"type": "Feature", "geometry": line, "properties": about} for line, about in shapes]
        sources.append(tmp_path / f"{name}.geojson")
        sources[-1].write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    if marks is not None:
        sources.append(
            nx.Graph([(*ends, t | {"length": metres(*ends)}) for ends, t in ways], crs="epsg:4326")
        )
        nx.set_node_attributes(sources[-1], {node: {"x": x, "y": y} for node, (x, y) in xy.items()})
    for source in sources:
        assert read_graph(source).roads.marks.tolist() == ([0] if marks is None else [0, marks, marks])
        barriers, at = barriers_of(source)
        assert barriers.barred(at(22), at(24)) == (bars == "barrier")
        assert barriers.barred(at(22), at(24), searcher=True) == (bars is not None)


QUAY = NODES + way(1, [22, 42], highway="residential")
CUT_LAKE = (
    '<relation id="1"><member type="way" ref="2" role="outer"/><member type="way" ref="77" role="outer"/>'
    '<member type="way" ref="3" role="inner"/><tag k="natural" v="water"/></relation>'
)


@pytest.mark.parametrize("lake", [False, True])
def test_the_sea_and_a_cut_lake_lie_beyond_their_shores_and_round_their_islands(tmp_path, lake):
    tags = {} if lake else {"natural": "coastline"}
    shores = way(2, [53, 33, 13], **tags) + way(3, [24, 44, 45, 25, 24], **tags) + CUT_LAKE * lake
    barriers, at = barriers_of(write_osm(tmp_path / "m.osm", QUAY + shores))
    island = at(24, 45).mean(axis=0)
    assert barriers.in_water(np.vstack([at(14, 38, 31), island])).tolist() == [True, True, False, False]


def test_nobody_walks_round_the_cut_end_of_a_river(tmp_path):
    ends = '<node id="1" lon="7.99" lat="47.003"/><node id="2" lon="8.02" lat="47.003"/>'
    barriers, at = barriers_of(write_osm(tmp_path / "m.osm", ends + QUAY + way(2, [1, 2], waterway="river")))
    assert barriers.barred(at(32) + np.array([5000, -2000]), at(32) + np.array([5000, 2000]))
    assert not barriers.barred(at(32), at(32) + np.array([5000, -2000]))


@pytest.mark.parametrize("corner", ["24", "-7"])
def test_buildings_bar_searchers_however_they_are_drawn(tmp_path, corner):
    ways = way(2, [24, 44, 45, 25, 24], building="yes") + way(3, [11, 12, 11], building="shed")
    ways += way(4, [51, 51], building="yes") + way(5, [53, 54, 55, 53], building="no")
    barriers, at = barriers_of(write_osm(tmp_path / "m.osm", (ways + QUAY).replace('"24"', f'"{corner}"')))
    indoors = at(24, 45).mean(axis=0, keepdims=True)
    assert barriers.barred(indoors, indoors + 1, searcher=True)
    assert not barriers.barred(at(53), at(54), searcher=True)


def test_a_packed_extract_is_read_with_its_bounds(tmp_path):
    bounds = '<bounds minlon="8.0015" minlat="47.0015" maxlon="8.0045" maxlat="47.0035"/>'
    plain = write_osm(tmp_path / "m.osm", bounds + QUAY).read_bytes()
    for name, pack in ("m.osm.gz", gzip.compress), ("m.osm.bz2", bz2.compress):
        (tmp_path / name).write_bytes(pack(plain))
        barriers, at = barriers_of(tmp_path / name)
        assert barriers.past_edge(at(33, 34, 13)).tolist() == [False, True, True]


def test_what_a_map_lacks_is_told(tmp_path):
    with pytest.warns(match="1 of 2 ways have nodes that are missing"):
        read_graph(write_osm(tmp_path / "m.osm", QUAY + way(2, [42, 99], highway="path")))
    with pytest.warns(match="in 2 pieces that do not join, and the largest has 67%"):
        read_graph(write_osm(tmp_path / "m.osm", QUAY + way(2, [25, 35], highway="path")))
    (tmp_path / "m.json").write_text('{"version": 0.6, "elements": [{"type": "node", "id": 1}]}')
    with pytest.raises(InputError, match=r"OpenStreetMap's JSON.*\[out:xml\]"):
        read_graph(tmp_path / "m.json")


def test_trails_are_named_by_their_own_column(tmp_path):
    def names(**properties):
        line = {"type": "LineString", "coordinates": [[8, 47], [8.001, 47]]}
        feature = {"type": "Feature", "geometry": line, "properties": properties}
        (tmp_path / "t.geojson").write_text(json.dumps(feature))
        return read_graph(tmp_path / "t.geojson").roads.name.tolist()

    assert names(PARK_NAME="Marsh", TRAIL_NAME="Heron Loop") == ["Heron Loop"]
    with pytest.warns(match="if PARK_NAME holds them"):
        assert names(PARK_NAME="Marsh") == [""]
