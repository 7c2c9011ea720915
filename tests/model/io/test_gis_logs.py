"""A log that a GIS saved gives what the same rows give as GeoJSON, and nothing in it is lost in silence."""

import json
import warnings

import numpy as np
import pyogrio
import pytest
import shapely
from numpy.testing import assert_allclose
from pyproj import Transformer

from model.errors import InputError
from model.io.graph_files import read_graph
from model.io.tracks import read_tracks
from tests.model.io.test_field_files import CORNERS, read, spans

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

POND = shapely.Point(CORNERS[2])
LANE = shapely.LineString(CORNERS[:2])
FIELD = shapely.Polygon(CORNERS)


def write_layer(path, shapes, *, layer=None, crs="EPSG:4326", zones=None, **columns):
    move = Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform
    pyogrio.raw.write(
        str(path),
        shapely.to_wkb(shapely.transform(shapes, move, interleaved=False)),
        [np.array(cells, None if isinstance(cells, np.ndarray) else object) for cells in columns.values()],
        list(columns),
        layer=layer,
        crs=crs,
        geometry_type=shapes[0].geom_type,
        gdal_tz_offsets=zones,
    )
    return path


def moments(*texts):
    return np.array(texts, "datetime64[ms]")


def test_every_layer_of_a_geopackage_counts_in_its_own_crs(tmp_path):
    path = tmp_path / "log.gpkg"
    write_layer(path, [FIELD], layer="sectors", time=["10:10-10:30"], found=["no"], pod=["60%"])
    write_layer(path, [POND], layer="sightings", crs="EPSG:32632", time=["10:05"], found=["yes"])
    write_layer(path, [LANE], layer="sweeps", time=["10:20"], found=["no"])
    write_layer(path, [LANE], layer="roads", surface=["gravel"])
    with pytest.warns(UserWarning, match="1 feature.*layer 'roads'.*left out"):
        log = read(path, since="10:00")
    assert spans(log) == [(5, 5), (10, 30), (20, 20)]
    assert_allclose(log.surveys.xy[0], CORNERS[2])
    assert_allclose(log.surveys.false_negative, [np.nan, 0.4, np.nan])
    write_layer(path, [POND], layer="late", time=["10:40"], found=["perhaps"])
    with pytest.warns(UserWarning), pytest.raises(InputError, match="feature 1 of the layer 'late': "):
        read(path)


def test_a_geopackage_s_times_keep_their_zone_and_may_be_empty(tmp_path):
    utc = np.full(2, 100)  # as GDAL counts zones
    path = write_layer(
        tmp_path / "log.gpkg",
        [FIELD, FIELD],
        time=moments("2026-06-12T08:10", "2026-06-12T08:20"),
        until=moments("NaT", "2026-06-12T08:50"),
        found=["no", "no"],
        zones={"time": utc, "until": utc},
    )
    assert spans(read(path, since="2026-06-12 10:00", zone="Europe/Zurich")) == [(10, 10), (20, 50)]


def test_a_shapefile_s_cut_names_and_its_dates_are_read(tmp_path):
    with warnings.catch_warnings(action="ignore"):  # GDAL says that it cuts them
        path = write_layer(
            tmp_path / "log.shp",
            [POND],
            date=np.array(["2026-06-03"], "datetime64[D]"),
            time=["10:10"],
            found=np.array([True]),
            credibility=np.array([0.5]),
            false_negative=np.array([0.2]),
            false_positive=np.array([0.1]),
        )
    log = read(path, since="2026-06-03 10:00")
    surveys = log.surveys
    assert spans(log) == [(10, 10)]
    assert_allclose(
        [surveys.credibility, surveys.false_negative, surveys.false_positive], [[0.5], [0.2], [0.1]]
    )


def test_a_column_that_is_not_read_is_named_unless_it_is_plainly_a_remark(tmp_path):
    row = {"time": "10:00", "found": "no", "title": "A", "Notes": "wet", "stroke-width": 2}
    table = {name: [cell] for name, cell in row.items()} | {"agent": "oak"}
    path = tmp_path / "log.geojson"

    def feature(properties):
        path.write_text(
            json.dumps({"type": "Feature", "geometry": FIELD.__geo_interface__, "properties": properties})
        )
        return path

    assert len(read(table)) == len(read(feature(row))) == 1
    for log in table | {"reported_pod": 0.6}, feature(row | {"reported_pod": 0.6}):
        with pytest.warns(UserWarning, match="the column 'reported_pod' is ignored; .* pod"):
            read(log)


@pytest.mark.parametrize("reader", [read, read_graph, read_tracks])
@pytest.mark.parametrize(
    ("name", "way_out"),
    [("a.kml", "GeoJSON"), ("a.KMZ", "GeoJSON"), ("a.dbf", ".shp"), ("a.zip", "compressed")],
)
def test_a_format_that_is_not_read_is_refused_with_the_way_out(tmp_path, reader, name, way_out):
    (tmp_path / name).write_bytes(b"PK\3\4\xff")
    with pytest.raises(InputError, match=way_out):
        reader(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "from,to\nwell,barn\n", "begins with 'from,to'; expected the log"),
        ("a.osm", '<?xml version="1.0"?>\n<osm/>', "begins with '<.xml"),
    ],
)
def test_another_file_in_place_of_the_log_is_named_as_such(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)
