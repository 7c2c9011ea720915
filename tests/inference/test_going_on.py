"""Going on from a result: what must work, and what must be refused. tests/test_laws.py has the law itself."""

import networkx as nx
import pandas as pd
import pytest

from experiments.tracking import simulate
from inference import Tracker, load_beliefs, posterior, sample_paths, track
from model import Between, Model, Walk
from model.errors import InputError
from tests.inference.oracles import close
from tests.inference.unrolling.test_looks import lon_lat
from tests.stories import TOWN, stored

RING = nx.cycle_graph(6)
SLOW = Model(TOWN, transition=Walk(speed=1), start=0, round_length="10s")
HALF = track(RING, {"round": [1, 3], "agent": [0, 1], "survey": [2, 3], "found": ["no", "no"]})


def test_a_walker_who_is_resumed_in_every_round_gets_as_far():
    whole = track(SLOW, since="14:00", until="14:02")
    beliefs = track(SLOW, since="14:00", until="14:00")
    for seconds in range(10, 121, 10):
        until = f"14:0{seconds // 60}:{seconds % 60:02}"
        tracker = Tracker(SLOW, start=beliefs)
        ahead = tracker.forecast(1)[1]
        tracker.predict()
        beliefs = track(SLOW, start=beliefs, until=until, history=False)
        close([beliefs.belief[0], tracker.to_numpy(), ahead], [whole.belief[seconds // 10]] * 3)
    assert whole.belief[-1].sel(node=0) < 0.5


@pytest.mark.parametrize("day", ["", "2026-05-09 "])
@pytest.mark.parametrize("zone", [None, "Europe/Vienna"])
def test_since_may_repeat_the_first_start_or_the_split_and_nothing_else(day, zone):
    model = SLOW.replace(time_zone=zone)
    whole = track(model, since=f"{day}14:00", until="14:02")
    first = track(model, since=f"{day}14:00", until="14:01")
    for since in (None, "14:00", f"{day}14:00", "14:01"):
        close(track(model, start=first, since=since, until="14:02").belief, whole.belief[6:])
    with pytest.raises(InputError, match=r"runs from .*14:00.* to .*14:01.*; leave `since=` out"):
        track(model, start=first, since="13:00", until="14:02")
    with pytest.raises(InputError, match="when the start ends: give only what came later"):
        track(model, {"time": ["14:00"], "survey": [0], "found": ["no"]}, start=first)


def test_the_observer_stays_where_the_result_left_it():
    whole = track(
        RING, {"round": [1, 3, 5], "agent": [0, 1, 1], "survey": [2, 3, None], "found": ["no", "no", None]}
    )
    close(track(RING, {"round": [5]}, start=HALF).belief, whole.belief[2:])
    tracker = Tracker(RING, start=HALF)
    tracker.predict()
    close(tracker.to_numpy(), whole.belief[3])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"round": 2}, "round 2 comes before round 3"),
        ({"round": 3, "agent": 2}, "has the observer on node 1"),
        ({"round": 3, "survey": 3, "found": "no"}, "a survey of this place in round 3 already"),
        ({"round": 3, "survey": 4, "found": "yes", "credibility": 0.5}, "a doubtful sighting"),
    ],
)
def test_what_reaches_back_is_refused(row, cause):
    with pytest.raises(InputError, match=cause):
        track(RING, [row], start=HALF)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (HALF.isel(round=[]), "no rounds"),
        (HALF.belief, "a belief for each round"),
        (track(RING, {"round": [1, 3]}, smooth=True).sel(round=2), "knows of later ones"),
    ],
)
def test_a_start_that_cannot_be_gone_on_from_is_refused(start, cause):
    with pytest.raises(InputError, match=cause):
        track(RING, {"round": [4]}, start=start)


def test_evidence_too_sharp_for_the_stored_points_is_refused():
    model = Model(RING, stay=Between(0, 1))
    log = simulate(RING, 2, observer=False, stay=0.6)
    first = track(model, log)
    path = pd.Series([0, 0, 1, 1] * 5000)
    later = {"round": path.index + 3, "survey": path, "found": ["yes"] * len(path)}
    for job in track, sample_paths:
        with pytest.raises(InputError, match=r"says more of stay .* track the whole log"):
            job(model, later, start=first)


def test_the_shared_round_remembers_its_evidence_over_any_number_of_calls():
    first = track(
        RING, {"round": [1, 3], "survey": [2, 3], "found": ["no", "no"]}, likelihood={3: [1, 2] * 3}
    )
    second = track(RING, [{"round": 3, "survey": 4, "found": "no"}], start=first)
    for start in first, second, load_beliefs(stored(second)):
        with pytest.raises(InputError, match="a survey of this place in round 3 already"):
            track(RING, [{"round": 3, "survey": 3, "found": "no"}], start=start)
        with pytest.raises(InputError, match="a likelihood for round 3 already"):
            track(RING, likelihood={3: [1, 2] * 3}, start=start)
    witness = [{"round": 3, "survey": 4, "found": "yes", "credibility": 0.5}]
    with pytest.raises(InputError, match="a doubtful sighting"):
        track(RING, witness, start=track(RING, likelihood={3: [1, 2] * 3}))


def test_new_rows_in_the_shared_round_may_be_at_or_near_an_old_one_s_place():
    rows = pd.DataFrame({"round": [1, 3, 3, 3], "until": [3, 3, 5, 3], "range": 9, "found": "no"})
    rows[["lon", "lat"]] = lon_lat([(0, 0), (90, 0), (0, 0), (91, 0)])
    model = SLOW.replace(start=None, false_negative=0.3)
    first = track(model, rows[:2])
    close(track(model, rows[2:], start=first).belief, track(model, rows).belief[2:])
    with pytest.raises(InputError, match="already"):
        track(model, rows[1:], start=first)


def test_a_result_goes_on_only_with_the_posterior_that_it_was_given():
    model = Model(RING, stay=Between(0, 1))
    logs = [simulate(RING, 30, observer=False, stay=stay) for stay in (0.2, 0.8)]
    learnt, other = (model.given(posterior(model, log)) for log in logs)
    first = load_beliefs(stored(track(learnt, {"round": [1, 2]})))
    assert track(learnt, {"round": [3]}, start=first).sizes["round"] == 2
    with pytest.raises(InputError, match="another posterior"):
        track(other, {"round": [3]}, start=first)


@pytest.mark.parametrize("start", [HALF, track(RING, {"round": [1, 3]})])
def test_a_simulation_goes_on_from_a_result(start):
    log = simulate(RING, 4, start=start, seed=1)
    beliefs = track(RING, log, start=start)
    assert log["round"][0] == 4
    assert ("agent" in beliefs) == ("agent" in start)
    assert all(beliefs.belief.sel(round=row.round, node=row.truth) > 0 for row in log.itertuples())
