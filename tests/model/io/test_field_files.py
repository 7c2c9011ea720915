"""Files as they come from the field. Each gives what its clean twin gives, or a message with the cause."""

import datetime as dt
import json
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from model.errors import InputError, RowPlaces
from model.io.logs import read_log
from model.io.node_values import read_node_values
from model.io.tables import Table
from model.io.timeline import Timing, timeline
from model.io.tracks import read_lines, read_tracks
from model.maps.clock import as_zone, gpx_time, show_time
from model.maps.map import Coordinates, Map
from model.maps.space import MapSpace

CORNERS = np.array([(8.0, 47.0), (8.004, 47.0), (8.004, 47.003), (8.0, 47.003)])
FARM = MapSpace(
    Map(
        ["well", "barn", "pond", "oak"],
        [(0, 1), (1, 2), (2, 3), (3, 0)],
        length=[304.2, 333.5, 304.2, 333.5],
        coordinates=Coordinates(CORNERS, True),
    )
)
FIELD = {"type": "Polygon", "coordinates": [[*CORNERS.tolist(), [8.0, 47.0]]]}
POND = {"type": "Point", "coordinates": [8.004, 47.003, 0, 0]}
LANE = {"type": "LineString", "coordinates": [[8.0, 47.0, 410, 1.7e12], [8.004, 47.0, 412, 1.8e12]]}


def read(log, since=None, until=None, zone=None, tracks=()):
    if isinstance(log, dict):
        log = {"survey": "barn", "found": "no"} | log
    return read_log(log, FARM, timing=Timing(60.0, since, until, zone and as_zone(zone)), tracks=tracks)


def spans(log):
    return list(zip(log.surveys.step.tolist(), log.surveys.last_step.tolist(), strict=True))


@pytest.mark.parametrize(
    "times",
    [
        ["2026-05-13 11:58", "2026-05-13 13:00:59"],
        ["2026-05-13T11:58:00Z", "2026-05-13T15:00+02:00"],
        ["11:58", "13:00"],
        ["1158", "1300"],
        ["11:58 am", "1 P.M."],
        ["13/05/2026 11:58", "13:00"],
        ["5/13/26 11:58 AM", "5/13/26 1:00 PM"],
        ["2026-05-13 11.58", "2026-05-13 13h00"],
        ["20260513T1158", "20260513 130000"],
        ["2026-05-13 11:58-05:00", "2026-05-13T13:00-05:00"],
        ["2026-05-13 03:58:00-05:00", "2026-05-13 10:00 UTC"],
        ["23:58", "day 2 01:00"],
        ["1.5.2026 23:58", "2.5.2026 1:00"],
        ["13 May 2026 11:58", "May 13, 2026, 13:00"],
        pd.to_datetime(["2026-05-13 11:58", "2026-05-13 13:00"]),
    ],
)
def test_times_as_people_write_them_give_the_same_rounds(times):
    assert read({"time": times}).row_step.tolist() == [0, 62]


@given(
    st.datetimes(dt.datetime(1970, 1, 1), dt.datetime(2068, 1, 1)),
    st.sampled_from(["%Y-%m-%d ", "%Y%m%dT", "%d.%m.%Y ", "%d.%m.%y ", "%d %b %Y, ", "%B %d, %Y "]),
    st.sampled_from(["%H:%M", "%H%M", "%H.%M", "%Hh%M", "%H:%M:00", "%I:%M %p"]),
)
def test_any_date_pairs_with_any_time(moment, date_form, time_form):
    log = read({"time": [moment.strftime(date_form + time_form)]})
    assert log.clock.since == moment.replace(second=0, microsecond=0)


@pytest.mark.parametrize(
    "row",
    [
        {"time": "10:10-10:30"},
        {"time": "2026-03-14 10:10-10:30"},
        {"time": "1010 – 1030"},
        {"time": "10:10 am to 10:30 am"},
        {"date": "14.3.2026", "time": "10.10-10.30"},
        {"time": "2026-03-14 10:10", "until": "10:30"},
        {"Start time": "10:10", "End time": "10:30"},
        {"round": 11, "until": 31},
    ],
)
def test_a_span_is_one_row_over_several_rounds(row):
    log = read({name: [cell] for name, cell in row.items()}, since="10:00", zone="Europe/Zurich")
    assert (spans(log), len(log)) == ([(10, 30)], 31)


def test_a_span_may_pass_midnight_and_later_rows():
    assert spans(read({"time": ["23:30-01:00", "23:40"]})) == [(0, 90), (10, 10)]
    assert spans(read({"time": ["09:00-10:00"]})) == [(0, 60)]


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        ({"time": ["10:30-10:10"]}, {}, "row 0: ends at '10:10', before"),
        ({"time": ["2:10-2:30 pm"]}, {}, "row 0: expected a time"),
        ({"time": ["10:10-10:30"], "until": "10:40"}, {}, "row 0: has two ends"),
        ({"time": ["10:10-10:30"]}, {"until": "10:20"}, "row 0: .*after `until=`"),
        ({"time": ["04:10-05:00", "14:10-05:00"]}, {"zone": "UTC"}, "row 0: could end in an offset"),
        ({"time": ["10:20"]}, {"since": "10:10-10:30"}, "`since=`: expected a time"),
        ({"time": ["10.5"]}, {}, "row 0: expected a time"),
        ({"time": ["25:10"]}, {}, "row 0: expected a time"),
        ({"date": ["2026-03-15"], "time": [15]}, {}, "row 0: expected a time"),
        ({"date": ["14.03"]}, {}, "row 0: expected a date with its year"),
        ({"time": ["04/03/2026 10:05"]}, {"since": "10:00"}, "row 0: .*two readings"),
        ({"time": ["04/03/2026 10:05"]}, {"since": "2026-01-01"}, "row 0: .*two readings"),
        ({"time": ["13/03/2026", "03/14/2026"]}, {}, "row 1: .*another order"),
        ({"time": ["09:00Z"]}, {"since": "14:00", "zone": "Asia/Kolkata"}, "row 0: .*give the date"),
        ({"round": [5], "until": 4}, {}, "row 0: until is earlier"),
        ({"round": [1], "pod": 60}, {}, "row 0: .*60%"),
        ({"round": [1], "pod": 0.6, "false_negative": 0.6}, {}, "row 0: .*disagree"),
        ({"round": [1], "credibility": 0.5}, {}, "row 0: credibility is for a sighting"),
    ],
)
def test_a_row_with_no_one_reading_is_refused(log, options, message):
    with pytest.raises(InputError, match=message):
        read(log, **options)


@pytest.mark.parametrize("since", ["2026-03-04 10:00", "2026-04-03 10:00"])
def test_since_settles_a_date_with_two_readings(since):
    assert spans(read({"time": ["04/03/2026 10:05"]}, since=since)) == [(5, 5)]


def test_no_zone_is_applied_to_a_date_that_was_never_given():
    assert show_time(read({"time": ["14:30"]}, zone="Asia/Kolkata").clock.since) == "14:30"
    assert spans(read({"time": ["09:00Z"]}, since="14:00", zone="+05:30")) == [(30, 30)]


@pytest.mark.parametrize("zone", [ZoneInfo("Europe/Zurich"), dt.timezone(dt.timedelta(hours=1))])
def test_a_zone_may_be_an_object_and_gpx_gets_utc(zone):
    since = read({"time": ["2026-03-14 10:00"]}, zone=zone).clock.since
    assert gpx_time(since).isoformat() == "2026-03-14T09:00:00+00:00"


@pytest.mark.parametrize(
    ("cells", "form", "steps"),
    [
        ([905, 1010], "0000", [5, 70]),
        ([0.5, 1.25], "h:mm", [180, 1260]),
        ([0.5, 1.25], "[h]:mm", [180, 1260]),
    ],
)
def test_a_workbook_s_times_are_what_its_cells_show(tmp_path, cells, form, steps):
    book = openpyxl.Workbook()
    book.active.append(["time"])
    for row, cell in enumerate(cells, 2):
        book.active.cell(row, 1, cell).number_format = form
    book.save(tmp_path / "log.xlsx")
    assert read(tmp_path / "log.xlsx", since="2026-03-14 9:00").row_step.tolist() == steps


def test_pod_credibility_and_clues():
    log = {"round": [1, 2, 3], "found": ["no", "yes", "Clue"], "POD": ["60%", None, None]}
    surveys = read(log | {"credibility": [None, 0.5, None]}).surveys
    assert_allclose(surveys.false_negative, [0.4, np.nan, np.nan])
    assert_allclose(surveys.credibility, [np.nan, 0.5, np.nan])
    assert (surveys.report.tolist(), surveys.clue.tolist()) == ([0, 1, 1], [False, False, True])


@pytest.mark.parametrize(
    ("lat", "lon"),
    [
        ("47.0030 N", "8.0040 E"),
        ("N47°00.18'", "E008°00.24'"),
        ("47° 0′ 10,8″ n", "8°00'14.4''E"),
        ("N47 00.180", "E008 00.240"),
        ("47 0 10.8 N", "8° 0' 14.4 E"),
    ],
)
def test_typed_degrees_are_read(lat, lon):
    log = read({"round": [1], "survey": None, "lat": lat, "lon": lon})
    assert_allclose(log.surveys.xy, [(8.004, 47.003)])
    assert FARM.locate(f"{lat} {lon}".replace(",", ".").upper(), "the start") == 2


@pytest.mark.parametrize(
    "lat",
    ["47 60.18 N", "47.1 00.18 N", "47 0.1 10 N", "47.003 E", "-47.003 S", "46°60.18'N", "about 47.003"],
)
def test_doubtful_degrees_are_refused(lat):
    with pytest.raises(InputError, match="row 0: expected degrees"):
        read({"round": [1], "survey": None, "lat": lat, "lon": 8.004})


def test_a_start_file_may_list_places():
    places = {"lat": [47.003, 47.0, 47.0029], "lon": [8.004, 8.0, 8.004]}
    nodes, weights = read_node_values(places, FARM, "probability")
    assert (nodes.tolist(), (3 * weights).tolist()) == ([2, 0], [2, 1])
    _, weights = read_node_values(places | {"probability": [0.25, 0.5, 0.25]}, FARM, "probability")
    assert weights.tolist() == [0.5, 0.5]


@pytest.fixture
def geojson(tmp_path):
    def write(*features):
        listed = [{"type": "Feature", "geometry": shape, "properties": about} for shape, about in features]
        (tmp_path / "f.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": listed}))
        return tmp_path / "f.geojson"

    return write


def test_geojson_as_caltopo_saves_it_is_a_log(geojson):
    path = geojson(
        (None, {"class": "Folder", "title": "Day 1"}),
        (POND, {"class": "Marker", "title": "Base", "timestamp": 1773480000000}),
        (POND, {"title": "Hat", "marker-symbol": "point", "Time": "10:40", "found": "clue"}),
        (FIELD, {"title": "A", "stroke": "#FF0000", "time": "10:10-10:30", "found": False, "pod": 0.6}),
        (LANE, {"time": "10:20", "found": "no", "range": 20, "pod": None}),
    )
    with pytest.warns(UserWarning, match="1 feature.*'Base'.*left out"):
        log = read(path, since="10:00")
    assert spans(log) == [(10, 30), (20, 20), (40, 40)]
    assert log.surveys.shape[0].equals(shapely.box(8, 47, 8.004, 47.003))
    assert log.surveys.shape[1:].tolist() == [shapely.LineString(CORNERS[:2]), None]
    assert (log.surveys.node[2], log.surveys.clue.tolist()) == (2, [False, False, True])
    assert_allclose(log.surveys.false_negative, [0.4, np.nan, np.nan])


@pytest.mark.parametrize(
    ("shape", "about", "message"),
    [
        (
            FIELD | {"coordinates": [CORNERS[[0, 2, 1, 3, 0]].tolist()]},
            {},
            "feature 1: the polygon crosses itself",
        ),
        (LANE | {"coordinates": [[8, 47], ["x", 47]]}, {}, "feature 1: expected GeoJSON"),
        (POND | {"coordinates": [47.003, 8.004]}, {}, "feature 1: .*swapped"),
        (POND | {"coordinates": [424000, 5206000]}, {}, "feature 1: .*in degrees"),
        (POND, {"rnage": 50}, "feature 1: unknown column 'rnage'"),
        (POND, {"found": None}, "feature 1: a survey with no report"),
        (POND, {"found": None, "time": None}, "no feature has a log's properties"),
    ],
)
def test_a_bad_feature_is_refused_by_its_number(geojson, shape, about, message):
    with pytest.raises(InputError, match=message):
        read(geojson((shape, {"time": "10:00", "found": "no"} | about)))


def point(minute, lat, lon=8.004, time="2026-03-14T09:{:02}:00Z", tag="trkpt"):
    when = "" if minute is None else f"<time>{time.format(minute)}</time>"
    return f'<{tag} lat="{lat}" lon="{lon}">{when}</{tag}>'


def track(*points):
    return f"<trk><name>Süd</name><trkseg>{''.join(points)}</trkseg></trk>"


WALK = [(10, 47.0), (12, 47.001), (14, 47.002), (16, 47.003)]
A, B, C, D = (point(*stop) for stop in WALK)
ROUTE = f"<rte>{point(None, 47, 8, tag='rtept')}{point(None, 47.003, 8, tag='rtept')}</rte>"


@pytest.fixture
def gpx(tmp_path):
    def write(body, encoding="UTF-8"):
        text = f'<?xml version="1.0" encoding="{encoding}"?><gpx xmlns="http://www.topografix.com/GPX/1/1">'
        (tmp_path / "t.gpx").write_text(f"{text}{body}</gpx>", encoding)
        return tmp_path / "t.gpx"

    return write


def assert_the_walk(path):
    timing = Timing(60.0, "2026-03-14 10:00", None, as_zone("Europe/Zurich"))
    (walk,) = timeline(Table({}, RowPlaces("", "row", [])), timing, read_tracks(path)).tracks
    assert [(moment.hour, moment.minute) for moment in walk.times] == [(10, minute) for minute, _ in WALK]
    assert walk.lon_lat.tolist() == [[8.004, lat] for _, lat in WALK]
    assert walk.joined == [False, True, True, True]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "time", ["\n 2026-03-14T09:{}:00Z\n", "2026-03-14T09:{}", "2026-03-14T04:{}:00.0-05:00"]
)
def test_gpx_times_are_utc_and_its_encoding_is_its_own(gpx, time):
    assert_the_walk(gpx(track(*(point(*stop, time=time) for stop in WALK)), "ISO-8859-1"))


@pytest.mark.parametrize(
    ("body", "notice"),
    [
        (track(A, point(None, 47, 8), B, C, D), "1 of its points have no time"),
        (track(A, point(59, 47, 8), B, C, point(1, 47, 8), D), "2 of its points are out of order"),
        (track(A, B, point(13, 47.001, 8.02), C, D), "1 of its points are spikes"),
        (ROUTE + track(A, B, C, D), "1 route.* left out"),
        (track(A, B).replace("03-14", "03-07") + track(A, B, C, D), "track 1: is from another day"),
    ],
)
def test_what_nobody_walked_is_left_out_and_counted(gpx, body, notice):
    with pytest.warns(UserWarning, match=notice):
        assert_the_walk(gpx(body))


def test_a_long_gap_is_a_break_but_a_long_wait_is_not(gpx):
    with pytest.warns(UserWarning, match="1 gap"):
        (walk,) = read_tracks(gpx(track(A, point(21, 47.0005), point(32, 47.002), point(42, 47.004))))
    assert walk.joined == [False, True, False, True]


def test_bare_gpx_times_are_on_the_log_s_clock_only_if_no_zone_is_known(gpx):
    tracks = read_tracks(gpx(track(A, D).replace("Z", "")))
    assert len(read(None, since="9:00", tracks=tracks)) == 17
    assert len(read(None, since="9:00+01:00", tracks=tracks)) == 77


def test_tracks_of_two_days_cannot_date_a_log(gpx):
    tracks = read_tracks(gpx(track(A, B).replace("03-14", "03-07") + track(C, D)))
    with pytest.raises(InputError, match="'9:00Z' needs its date"):
        read(None, since="9:00Z", tracks=tracks)


def test_a_route_is_a_plan_and_not_evidence(gpx, geojson):
    with pytest.raises(InputError, match="only routes"):
        read_tracks(gpx(ROUTE))
    assert read_lines(gpx(ROUTE))[0].lon_lat.tolist() == [[8, 47], [8, 47.003]]
    with pytest.warns(UserWarning, match="1 feature.* not lines"):
        (line,) = read_lines(geojson((POND, {}), (LANE, {}), (None, {})))
    assert (line.lon_lat.tolist(), line.joined) == (CORNERS[:2].tolist(), [False, True])
