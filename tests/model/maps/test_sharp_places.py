"""A fix stays sharp however far it is from the start, and the start is no hole."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from inference import track
from model import Model
from model.errors import InputError
from model.maps.map import Coordinates, Map
from model.maps.raster_layout import lay_out_raster
from model.maps.stored import stored_space
from tests.model.maps.test_person import LENGTHS, after, fork

ORIGIN = np.zeros((1, 2))
FAR = st.floats(-40_000, 40_000)


def fix_log(*rows):
    rounds, x, y = zip(*rows, strict=True)
    return {"round": rounds, "x": x, "y": y, "range": [25] * len(rows), "found": ["yes"] * len(rows)}


@settings(max_examples=30)
@given(st.lists(st.tuples(FAR, FAR, st.just(25.0)), min_size=1, max_size=3))
def test_the_cells_at_a_fix_are_narrow_in_any_order_and_those_at_the_start_stay(fixes):
    fixes = np.array(fixes)
    raster = lay_out_raster(ORIGIN, ORIGIN, 10_000, fixes)
    sides = np.diff(raster.rectangles().reshape(-1, 2, 2), axis=1)
    assert sides[raster.holding(fixes) - raster.first].max() <= 125
    assert sides.min() >= 100 - 1e-6
    assert_allclose(raster.x[np.abs(raster.x) < 2000], np.arange(-1950, 2000, 100))
    assert_array_equal(raster.y, lay_out_raster(ORIGIN, ORIGIN, 10_000, fixes[::-1]).y)


def test_too_many_fixes_keep_the_last_ones_sharp():
    fixes = np.linspace([3000, 3000, 25], [60_000, 60_000, 25], 200)
    with pytest.warns(UserWarning, match="only the last .. of 200 fixes"):
        raster = lay_out_raster(ORIGIN, ORIGIN, 10_000, fixes)
    assert np.ptp(raster.rectangles()[raster.holding(fixes[-1:])[0] - raster.first, ::2]) == pytest.approx(
        100
    )


@pytest.mark.parametrize("place", [(4300, 2600), (-11_500, 900)])
def test_a_certain_fix_leaves_the_belief_within_200_m_of_it(place):
    road = Map("ab", [(0, 1)], length=[12_000], coordinates=Coordinates(np.array([[0.0, 0], [-12_000, 0]])))
    log = {"round": [1, 7], "x": [None, place[0]], "y": [None, place[1]], "range": [None, 25]}
    log["found"] = [None, "yes"]
    now = track(road, log, transition="person", start="a", round_length="1h", history=False)
    cover = stored_space(now).around(np.array(place, float), 200)
    assert now.belief.values[-1, cover.cell] @ cover.share > 0.9


def test_going_on_keeps_the_cells_and_refuses_a_fix_that_needs_others():
    model = Model(fork(), transition="person", start="j", round_length="30min")
    clock = {"since": "14:00", "history": False}
    first = track(model, fix_log((6, 3000, 2500)), **clock)
    whole = track(model, fix_log((6, 3000, 2500), (7, 3010, 2520)), **clock)
    later = track(model, fix_log((7, 3010, 2520)), start=first, history=False)
    assert_allclose(later.belief, whole.belief, atol=1e-12)
    with pytest.raises(InputError, match=r"too sharp.*track the whole log"):
        track(model, fix_log((8, -4000, 0)), start=first)


def test_the_last_known_point_is_no_hole():
    model = Model(fork(), start=(40, -900), distances=(0.2, 0.6, 1.5, 6.6))
    belief = after(model.chain, model.start.argmax(), 720)
    assert belief.argmax() == model.start.argmax()


@pytest.mark.filterwarnings("ignore:this start is a belief by node")
def test_an_old_result_on_other_cells_goes_on_by_place():
    """Version 0.3 took some ways for roads that are barriers now."""
    old = track(fork(), since="14:00", until="14:10", transition="person", start="j")
    del old.attrs["start_round"]
    places = Coordinates(fork().coordinates.xy[:3])
    fewer = Map("jab", [(0, 1), (0, 2)], length=LENGTHS[:2], coordinates=places)
    with pytest.warns(UserWarning, match=r"earlier version.*by node"):
        later = track(fewer, until="14:11", transition="person", start=old)
    assert later["round"].values.tolist() == [11, 12]
    for axis in "xy":
        assert (later.belief[0] * later[axis]).sum() == pytest.approx(
            (old.belief[-1] * old[axis]).sum(), abs=5
        )
