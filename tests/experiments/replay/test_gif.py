"""What the GIF's pixels show."""

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image, ImageSequence

from experiments.replay import show
from experiments.report.figures import BLUE, GREEN, RED
from experiments.report.player import gif
from tests.experiments.replay.samples import path

LEGEND = 70  # pixels at the foot of the picture


def frames(tmp_path, name, **view):
    show(path(name), tmp_path / "replay.gif", **view)
    with Image.open(tmp_path / "replay.gif") as gif:
        return [
            np.asarray(frame.convert("RGB"))[:-LEGEND].astype(int) for frame in ImageSequence.Iterator(gif)
        ]


def pixels(frame, colour):
    return np.argwhere(np.abs(frame - 255 * np.array(to_rgb(colour))).max(axis=2) < 14)


def test_tokens_are_drawn_where_the_scene_has_them(tmp_path):
    scene = show(path("chase-game")).scene().in_phase()
    drawn = np.array(
        [pixels(frame, RED).mean(axis=0) for frame in frames(tmp_path, "chase-game", layer="prey")[::3]]
    )
    x, y = scene.board.points[scene.tokens[2].node].T
    assert len(drawn) == len(scene)
    assert np.corrcoef(drawn[:, 1], x)[0, 1] > 0.99 and np.corrcoef(drawn[:, 0], y)[0, 1] < -0.99


@pytest.mark.parametrize("truth", [True, False])
def test_the_animals_show_only_with_the_truth(truth, tmp_path):
    [frame] = frames(tmp_path, "chase-game", truth=truth, span=(3, 3))
    assert frame[0, 0].tolist() == [255, 255, 255] and len(pixels(frame, GREEN)) > 200
    assert (len(pixels(frame, BLUE)) > 200, len(pixels(frame, RED)) > 200) == (truth, truth)


def test_each_layer_has_its_own_heat(tmp_path):
    prey, predator = (
        frames(tmp_path, "chase-game", layer=layer, truth=False, span=(1, 1))[0]
        for layer in ("prey", "Predator")
    )
    blueness = (prey - predator) @ [-1, 0, 1]
    assert (blueness > 20).sum() > 5000 and not (blueness < -20).any()


def test_a_long_game_is_thinned(tmp_path, monkeypatch):
    monkeypatch.setattr(gif, "MOST_FRAMES", 11)
    with pytest.warns(UserWarning, match="one move in 30"):
        assert len(frames(tmp_path, "capture-game")) == 11
