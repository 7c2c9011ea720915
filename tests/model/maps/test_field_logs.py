"""Clock times, places, rows' own ranges and error rates, and GPX tracks, as evidence."""

from datetime import datetime, timedelta

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pyproj import Geod, Transformer

from inference import Tracker, track
from model.errors import InputError
from model.maps.map import Coordinates, Map

BAR = nx.path_graph(["bar", "hall", "pool"])


def lon_lat(east, north):
    return Geod(ellps="WGS84").fwd(3, 54, np.degrees(np.arctan2(east, north)), np.hypot(east, north))[:2]


# A hairpin: a and d are 100 m apart as the crow flies, and 2,100 m by road.
CORNERS = np.array([lon_lat(*point) for point in [(0, 0), (1000, 0), (1000, 100), (0, 100)]])
ROADS = {"edges": [(0, 1), (1, 2), (2, 3)], "length": [1000, 100, 1000]}
HAIRPIN = Map("abcd", **ROADS, coordinates=Coordinates(CORNERS, True))


def cleared(graph=HAIRPIN, log=None, **options):
    """The metres of road that the evidence has ruled out, for a target that stays."""
    options = {"false_negative": 0, "range": 0} | options
    return 2100 * (1 - np.exp(track(graph, log, transition="still", **options).log_likelihood.item()))


def test_a_date_may_have_its_own_column_and_the_clocks_may_change():
    log = {"date": ["2026-03-29", None], "time": ["01:30", "03:30"]}
    assert track(BAR, log, round_length="1h")["round"].values.tolist() == [1, 2, 3]
    beliefs = track(BAR, log, round_length="1h", time_zone="Europe/Paris")
    assert beliefs.time.dt.strftime("%H:%M").values.tolist() == ["01:30", "03:30"]


def test_round_1_begins_at_since_and_tracking_goes_on_to_until():
    log = {"time": ["2024-03-05 09:02:00"], "survey": ["pool"], "found": ["no"]}
    beliefs = track(
        BAR,
        log,
        start="bar",
        since="9:00",
        until=datetime(2024, 3, 5, 9, 5),
        round_length=timedelta(minutes=1),
    )
    assert beliefs["round"].values.tolist() == [1, 2, 3, 4, 5, 6]
    assert_allclose(beliefs.belief.sel(round=3), [0.5, 0.5, 0])
    assert_allclose(
        track(BAR, start="bar", since="9:00", until="9:02", round_length="60s").belief[-1] * 12, [5, 5, 2]
    )


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        ({"time": ["9:00", "8:59"]}, {}, "row 1: '8:59' is earlier than '9:00'"),
        ({"time": ["9:00"]}, {"since": "9:30"}, "row 0: '9:00' is earlier than '9:30', `since=`"),
        ({"time": ["9:00"]}, {"until": "8:00"}, "`until=`: '8:00' is earlier"),
        ({"time": ["9:00", "noon"]}, {}, "row 1: expected a time"),
        ({"time": [1, 2]}, {}, "row 0: expected a time"),
        ({"time": ["01/02/2026", "02/02/2026"]}, {}, "row 0: .*01 February and 02 January"),
        ({"time": ["9:00", "9:05Z"]}, {}, "row 1: .*`time_zone=`"),
        ({"time": ["2026-10-25 02:30"]}, {"time_zone": "Europe/Paris"}, "row 0: the clocks change"),
        ({"time": ["1926-01-01", "2026-01-01"]}, {}, "check the dates"),
        ({"round": ["20240131", "20240201"]}, {}, "row 1: .*call the column time"),
        ({"round": ["0959", "1000"]}, {}, "row 1: .*call the column time"),
        ({"round": [1, 2], "time": ["9:00", "9:05"]}, {}, "row 1: its round and its time disagree"),
        ({"survey": ["a"], "found": ["no"]}, {}, "no round or time column"),
        ({"round": 1, "lat": [3], "lon": [54], "found": "no"}, {}, "row 0: .*off the map.*swapped"),
        ({"round": 1, "lat": [54.02], "lon": [3], "found": "no"}, {}, "row 0: .*off the map, 2,126 m"),
        ({"round": 1, "lat": [54], "found": "no"}, {}, "row 0: half a place"),
        ({"round": 1, "lat": [54], "lon": 3, "survey": "a", "found": "no"}, {}, "row 0: two places"),
        ({"round": 1, "survey": ["a"], "found": "no", "range": -5}, {}, "row 0: .*under range"),
        ({"round": 1, "survey": ["a"], "found": "no", "range": "1,500"}, {}, "row 0: .*under range"),
        ({"round": 1, "survey": ["a"], "found": "no", "range": "1.500 m"}, {}, "row 0: .*under range"),
        ({"round": 1, "survey": ["a"], "found": "no", "false_negative": 20}, {}, "row 0: expected a probab"),
        ({"round": 1, "lat": [54], "lon": 3, "found": "yes", "range": 50}, {"start": "b"}, "row 0: imposs"),
        ({"round": [1]}, {"start": "54.5,3"}, "the start: the place 54.5,3 is off the map"),
    ],
)
def test_a_bad_log_names_the_row_or_the_option(log, options, message):
    with pytest.raises(InputError, match=message):
        track(HAIRPIN, log, transition="still", **{"round_length": "1min", **options})


def test_a_row_s_own_range_and_error_rates_win():
    log = {"round": 1, "survey": ["bar", "pool"], "found": ["no", "yes"], "range": [1, None]}
    log |= {"false_negative": [0.5, None], "false_positive": [None, "20%"]}
    beliefs = track(BAR, log, false_negative=0.1, false_positive=0.05)
    likelihood = np.array([0.5, 0.5, 0.95]) * [0.2, 0.2, 0.9]
    assert_allclose(beliefs.belief[0], likelihood / likelihood.sum())


def test_a_range_goes_along_roads_from_a_node_and_through_the_air_from_a_place():
    look = {"round": [1], "found": "no", "range": 260}
    assert cleared(log={**look, "survey": "a"}) == pytest.approx(260, abs=6)
    assert cleared(log={**look, "lat": 54, "lon": 3}) == pytest.approx(260 + 240, abs=12)
    utm = np.column_stack(Transformer.from_crs(4326, 32631, always_xy=True).transform(*CORNERS.T))
    projected = Map("abcd", **ROADS, coordinates=Coordinates(utm, False, "EPSG:32631"))
    for place in ({"lat": 54, "lon": 3}, {"x": utm[0, 0], "y": utm[0, 1]}):
        assert cleared(projected, look | place) == pytest.approx(500, abs=12)


def test_the_start_may_be_a_place_and_miss_rates_reach_along_the_roads():
    lon, lat = lon_lat(400, 12)
    assert Tracker(HAIRPIN, transition="still", start=f"{lat}, {lon}").likeliest() == "a~b@400m"
    log, misses = {"round": [1], "survey": "a", "found": "no"}, {"a": 0, "b": 0.5, "c": 1, "d": 1}
    assert cleared(log=log, range=5000, false_negative=misses) == pytest.approx(500 + 550 / 2, abs=10)


@pytest.fixture
def gpx(tmp_path):
    def write(*segments, zone="Z"):
        """Each point is metres east, metres north and minutes after 9:00."""
        text = ""
        for segment in segments:
            text += "<trkseg>"
            for east, north, minute in segment:
                when = "" if minute is None else f"<time>2026-05-09T09:{minute:02}:00{zone}</time>"
                text += '<trkpt lon="{}" lat="{}">{}</trkpt>'.format(*lon_lat(east, north), when)
            text += "</trkseg>"
        path = tmp_path / "walk.gpx"
        path.write_text(
            f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk>{text}</trk></gpx>'
        )
        return path

    return write


@pytest.mark.parametrize("round_length", ["20s", "1min", "10min"])
def test_a_track_is_one_look_along_its_whole_way_whatever_the_round_length(gpx, round_length):
    walked = gpx([(100, 8, 0), (400, -8, 5)], [(700, 0, 12), (900, 0, 15)])
    options = {"walked": walked, "round_length": round_length}
    assert cleared(**options) == pytest.approx(500, abs=25)
    assert cleared(**options, range=40, false_negative=0.5) == pytest.approx((500 + 4 * 40) / 2, abs=12)


def test_a_track_counts_when_it_was_walked(gpx):
    options = {"start": "a", "speed": 6, "turn_time": "100d", "round_length": "1min", "range": 30}
    options |= {"since": "11:00", "until": "11:15", "time_zone": "+02:00"}
    early, timely = (
        track(HAIRPIN, walked=gpx([(500, 0, minute - 1), (500, 0, minute)]), false_negative=0.01, **options)
        for minute in (2, 6)
    )
    assert early.log_likelihood == pytest.approx(0, abs=1e-9)
    assert np.exp(timely.log_likelihood) == pytest.approx(0.01, abs=0.001)


@pytest.mark.parametrize("round_length", ["10s", "30s", "1min"])
def test_a_guard_gets_one_look_at_whoever_walks_by(gpx, round_length):
    options = {"start": "a", "speed": 6, "turn_time": "100d", "range": 100, "false_negative": 0.3}
    beliefs = track(HAIRPIN, walked=gpx([(520, 0, 0), (520, 0, 9)]), round_length=round_length, **options)
    assert beliefs.log_likelihood / np.log(0.3) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([(0, 0, 0), (50, 0, 1)], {"since": "9:00"}, "`time_zone=`"),
        ([(0, 0, 0), (50, 0, 1)], {"since": "10:00Z"}, "outside the time"),
        ([(0, 0, None)], {}, "has no times"),
        ([(0, 9000, 0)], {}, "point 1: .*off the map"),
        ([], {}, "has no track"),
    ],
)
def test_a_bad_track_is_refused(gpx, points, options, message):
    with pytest.raises(InputError, match=message):
        track(HAIRPIN, walked=[gpx(points)], transition="walk", speed=4, round_length="1min", **options)


def test_a_stray_point_is_named_and_clears_nothing(gpx):
    with pytest.warns(UserWarning, match="1 of its points lie off the map"):
        metres = cleared(walked=gpx([(100, 0, None), (0, 50_000, None), (900, 0, None)]), range=25)
    assert metres == pytest.approx(2 * 50, abs=17)  # around the other two points
