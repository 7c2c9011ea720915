"""Which tracks count, and how often: driven, repeated, stray, and on either side of a split."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose

from inference import track
from model import Model
from model.errors import InputError
from tests.model.maps.test_field_logs import HAIRPIN, cleared, lon_lat

NOON = datetime(2026, 5, 9, 12)


@pytest.fixture
def gpx(tmp_path):
    def write(*tracks):
        """Each track is rows of seconds, east and north."""
        text = ""
        for points in tracks:
            text += "<trk><trkseg>"
            for second, east, north in points:
                when = (NOON + timedelta(seconds=float(second))).isoformat()
                text += '<trkpt lon="{}" lat="{}"><time>{}</time></trkpt>'.format(*lon_lat(east, north), when)
            text += "</trkseg></trk>"
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.gpx"
        path.write_text(f'<gpx version="1.1">{text}</gpx>')
        return path

    return write


def recorded(corners, every):
    seconds = np.arange(corners[0][0], corners[-1][0] + 1, every)
    columns = np.transpose(corners)
    return np.column_stack([np.interp(seconds, columns[0], column) for column in columns])


WALK = recorded([(0, 100, 0), (300, 400, 0)], 20)


@pytest.mark.parametrize("every", [1, 12, 36])
def test_a_driven_stretch_is_left_out_unless_the_track_has_its_own_rate(gpx, every):
    path = gpx(recorded([(0, 100, 0), (180, 300, 0), (252, 800, 0), (360, 900, 0)], every))
    with pytest.warns(UserWarning, match="500 m of its 800 m went by at over 15 km/h"):
        assert cleared(walked=path) == pytest.approx(300, abs=20)
    assert cleared(walked=f"{path}+range=60+false_negative=0.5") == pytest.approx((800 + 120) / 2, abs=10)


@pytest.mark.parametrize("options", [{}, {"ignore_lengths": True, "round_length": "1min"}])
def test_a_track_that_was_all_driven_clears_nothing(gpx, options):
    with pytest.warns(UserWarning, match="over 15 km/h"):
        assert cleared(walked=gpx(recorded([(0, 0, 0), (72, 1000, 0)], 2)), **options) == pytest.approx(
            0, abs=1e-9
        )


@pytest.mark.filterwarnings("error")
def test_the_flight_of_a_drone_that_mostly_hovers_is_no_spike(gpx):
    path = gpx(recorded([(0, 100, 0), (300, 100, 0), (340, 900, 0)], 2))
    assert cleared(walked=f"{path}+false_negative=0.5") == pytest.approx(400, abs=10)


@pytest.mark.filterwarnings("error")
def test_jitter_is_not_taken_for_driving(gpx):
    points = recorded([(0, 100, 0), (300, 700, 0)], 1)
    points[:, 1:] += np.random.default_rng(0).normal(0, 4, (len(points), 2))
    assert cleared(walked=gpx(points)) == pytest.approx(600, abs=25)


def test_the_same_track_counts_once(gpx):
    once = cleared(walked=gpx(WALK), false_negative=0.5)
    for walked in [gpx(WALK)] * 2, gpx(WALK, WALK), [gpx(WALK[:5]), gpx(WALK)]:
        with pytest.warns(UserWarning, match="repeats .* counts once"):
            assert cleared(walked=walked, false_negative=0.5) == once
    behind = WALK + np.array([60, 0, 0])
    assert cleared(walked=gpx(WALK, behind), false_negative=0.5) == pytest.approx(1.5 * once)


def test_a_track_far_off_the_map_is_left_out_beside_a_good_one(gpx):
    stray = WALK + np.array([7200, 0, 90_000])
    with pytest.warns(UserWarning, match="track 1: all its 16 points lie off the map"):
        beliefs = track(HAIRPIN, walked=gpx(stray, WALK), transition="still")
    assert beliefs.belief.equals(track(HAIRPIN, walked=gpx(WALK), transition="still").belief)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["+rnage=60"], "did you mean range"),
        (["+false_negative=2"], "must be a probability"),
        (["+range=10..20"], "must be a number"),
        (["", "+range=60"], "another range or rate"),
    ],
)
def test_a_track_s_own_options_are_checked(gpx, options, message):
    path = gpx(WALK)
    with pytest.raises(InputError, match=message):
        cleared(walked=[f"{path}{each}" for each in options])


@pytest.mark.filterwarnings("ignore:.*after `until=`")
@pytest.mark.parametrize(
    "options",
    [
        {"transition": "person", "start": (54.0, 3.002)},
        {"transition": "walk+speed=4", "start": "a"},
        {"transition": "walk", "ignore_lengths": True, "round_length": "1min"},
    ],
)
def test_three_parts_give_the_whole(gpx, options):
    """One searcher walks through both splits. Another goes off the road, where a third follows later."""
    model = Model(HAIRPIN, **options)
    spanning = recorded([(60, 0, 0), (780, 720, 0)], 30)
    early = gpx(recorded([(120, 100, -60), (270, 250, -60)], 30))
    late = gpx(recorded([(660, 100, -60), (810, 250, -60)], 30))
    early = f"{early}+range=40" if model.space.raster else early

    def until(minutes, walked, **start):
        end = NOON + timedelta(minutes=minutes)
        return track(model, walked=walked, since=NOON, until=end, history=False, **start)

    whole = until(15, [gpx(spanning), early, late])
    first = until(5, [gpx(spanning), early])
    second = until(10, gpx(spanning[8:19]), start=first)
    third = until(15, [gpx(spanning[18:]), late], start=second)
    assert_allclose(third.belief, whole.belief, atol=1e-8)
    in_parts = first.log_likelihood + second.log_likelihood + third.log_likelihood
    assert in_parts.item() == pytest.approx(whole.log_likelihood.item(), abs=1e-7)
