"""What a map's page and picture show of barriers, water and the evidence."""

import numpy as np
import pytest

from experiments import search
from experiments.replay import show
from experiments.report.figures import save_figure
from experiments.report.player.style import BARRIER, EDGE, SHORE, WATER
from inference import track
from tests.experiments.replay.samples import packed, sample
from tests.pictures import illegible, shows

_NODES = [
    (0, 0),
    (0, 6),
    (6, 6),
    (1, 1),
    (1, 3),
    (3, 3),
    (3, 1),
    (5, -1),
    (5, 4),
]  # in thousandths of a degree
_WAYS = {
    "highway=residential": (0, 1, 2),
    "natural=water": (3, 4, 5, 6, 3),
    "railway=rail": (7, 8),
}
_STORY = {
    "start": "0,0.002",
    "since": "14:00",
    "until": "14:20",
    "round_length": "10min",
    "distances": "0.15,0.25,0.4,0.6",
}
_LOG = {"time": ["14:10"], "lat": [0.004], "lon": [0.004], "range": [50], "found": [False]}


@pytest.fixture(scope="module")
def village(tmp_path_factory):
    nodes = [
        f'<node id="{n + 1}" lat="{lat / 1000}" lon="{lon / 1000}"/>' for n, (lat, lon) in enumerate(_NODES)
    ]
    ways = []
    for number, (tag, members) in enumerate(_WAYS.items(), 1):
        key, value = tag.split("=")
        references = "".join(f'<nd ref="{member + 1}"/>' for member in members)
        ways.append(f'<way id="{number}">{references}<tag k="{key}" v="{value}"/></way>')
    path = tmp_path_factory.mktemp("ground") / "village.osm"
    path.write_text(f'<?xml version="1.0"?>\n<osm version="0.6">{"".join(nodes + ways)}</osm>')
    return path


@pytest.mark.parametrize("planned", [False, True], ids=["track", "search"])
def test_page_and_picture_have_the_barriers_the_evidence_and_the_shares(planned, village):
    if planned:
        result = search.plan(village, _LOG, searchers="0,0", duration="10min", budget=1, **_STORY)
    else:
        result = track(village, _LOG, **_STORY)
    replay = show(result)
    scene, figure = replay.scene(), replay.figure()
    lines = {stroke: points[~np.isnan(points[:, 0])] for stroke, points in scene.board.outlines}
    assert lines.keys() == {SHORE, BARRIER, EDGE}
    assert np.ptp(lines[BARRIER], axis=0) == pytest.approx([556, 0], abs=3)
    places = {marks.style.name: scene.board.points[marks.node] + marks.offset for marks in scene.marks}
    assert (places["searched"] - places["last known point"])[0] == pytest.approx([222, 443], abs=8)
    wet, outside = (result[name].values[-1] for name in ("in_water", "past_edge"))
    shares = f"{wet:.1%} is in the water, and {outside:.1%} past the map's edge"
    assert (
        shares in figure.axes[0].get_title("left")
        and shares in packed(replay.html())["heats"][0]["extents"][-1]
    )
    assert illegible(figure) == []


def test_a_picture_shows_the_belief_that_is_in_the_water(tmp_path):
    beliefs = sample("beliefs-ground").isel(round=[-1], report=slice(0))
    area = beliefs.square_metres + 40 * beliefs.metres
    for held, water_shows in ((area, False), (beliefs.metres, True)):
        figure = show(beliefs.assign(belief=beliefs.belief * 0 + held / held.sum())).figure()
        save_figure(figure, tmp_path / f"{water_shows}.png")
        assert shows(tmp_path / f"{water_shows}.png", WATER, least=1000) == water_shows
