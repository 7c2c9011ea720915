"""A game of capture as a scene."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from experiments.report.figures import BLUE, GREEN, GREY, RED
from experiments.report.player.boards import maze_board
from experiments.report.player.scene import Curve, Event, Heat, Layer, Marks, Scene, Token
from experiments.report.player.style import INK, WHITE, Style
from model.support.arrays import Flags, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NAMES = ("red 0", "blue 1", "red 2", "blue 3")
_COLOURS = (RED, BLUE, "#C2185B", "#0097A7")
TITLE = "{red} (red) against {blue} (blue) on {layout}"
_WALLS = ("#8A7670", "#667690")
_ITEMS = {
    "dots": Style("dot", "disc", INK, INK, 0.2),
    "capsules": Style("capsule", "disc", "#FFD54A", INK, 0.55),
}
_KEY = (
    Style("ghost, at home", "ghost", GREY),
    Style("scared ghost", "ghost", WHITE, GREY),
    Style("Pacman, with the dots that it carries", "pacman 0", GREY),
)
_EATEN = {True: Style("Pacman eaten", "cross", INK), False: Style("ghost eaten", "ghost", INK)}
_BANKED = Style("banked", "star", GREEN)
_CAPSULE = _ITEMS["capsules"]._replace(size=0.8)
_END = Style("game over", "square", GREY, size=0.8)
_STEPS = {"North": (0, 1), "South": (0, -1), "East": (1, 0), "West": (-1, 0)}
_GHOST, _SCARED, _PACMAN = range(3)


def game_scene(game: xr.Dataset) -> Scene:
    walls = game["walls"].transpose("y", "x").values
    node_at = np.cumsum(~walls).reshape(walls.shape) - 1

    def on_nodes(grid: xr.DataArray) -> np.ndarray:
        return grid.transpose("move", "y", "x").values[:, ~walls]

    events = list(_events(game, node_at))
    moves = game["move"].values
    meals = [(event.node, event.time) for event in events if event.style.name.endswith("eaten")]
    where, when = np.array(meals, int).reshape(-1, 2).T
    eaten = Marks.on_nodes(
        Style("eaten here", "cross", None, INK, 1.4), where, when - moves[0], when - moves[0] + 12
    )
    return Scene(
        maze_board(walls, _WALLS),
        "move",
        moves,
        _captions(game),
        [_token(game.sel(agent=agent), agent, node_at) for agent in range(4)],
        [*(Marks.wherever(style, on_nodes(game[name])) for name, style in _ITEMS.items()), eaten],
        [Curve("red's lead", INK, game["score"].values)],
        events,
        [
            Heat(_NAMES[agent], _COLOURS[agent], on_nodes(game["belief"].sel(agent=agent)), agent)
            for agent in range(4)
        ],
        [
            Layer("red", (1, 3), (1, 3)),
            Layer("blue", (0, 2), (0, 2)),
            Layer("both", range(4), range(4), needs_truth=True),
        ],
        "Beliefs held by",
        key=_KEY,
        pace=16,
    )


def _token(player: xr.Dataset, agent: int, node_at: Integers) -> Token:
    name = _NAMES[agent]
    colour = _COLOURS[agent]
    x, y = player["position"].transpose("axis", "move").values
    styles = [
        Style(name, "ghost", colour),
        Style(f"{name}, scared", "ghost", WHITE, colour, 0.9),
        *(Style(f"{name}, Pacman", f"pacman {turn}", colour) for turn in range(4)),
    ]
    at_home = np.where(player["scared"].values > 0, _SCARED, _GHOST)
    style = np.where(
        player["pacman"].values, _PACMAN + _heading(x + 1j * y, player["visible"].values), at_home
    )
    return Token(
        styles, node_at[y, x], style, player["carrying"].values, player["visible"].values, str(agent)
    )


def _heading(places: np.ndarray, visible: Flags) -> Integers:
    """The way of its latest step, in quarter turns from east. In sight, it is the latest that was seen."""
    steps = np.diff(places, prepend=places[0])

    def latest(counted: Flags) -> np.ndarray:
        return (steps * counted)[np.maximum.accumulate(np.where(counted, np.arange(len(steps)), 0))]

    seen = visible & np.append(False, visible[:-1])
    step = np.where(visible, latest((steps != 0) & seen), latest(steps != 0))
    return np.round(np.angle(step + 0) / (np.pi / 2)).astype(int) % 4


def _events(game: xr.Dataset, node_at: Integers) -> Iterator[Event]:
    """Both teams learn of each one, but not of where dots are banked."""
    moves, mover, action = (game[name].values for name in ("move", "mover", "action"))
    position, scared, carrying, returned = (
        game[name].transpose("move", "agent", ...).values
        for name in ("position", "scared", "carrying", "returned")
    )
    # Where each would stand, had nobody been eaten. A ghost eaten on its own start only stops being scared.
    reached = position[:-1].copy()
    moved = mover[:-1, None] == np.arange(4)
    reached[moved] += np.array([_STEPS.get(each, (0, 0)) for each in action[:-1]], reached.dtype).reshape(
        -1, 2
    )
    eaten = (reached != position[1:]).any(axis=2) | ((scared[:-1] > moved) & (scared[1:] == 0))
    banked = np.diff(returned, axis=0)
    for frame, victim in np.argwhere(eaten):
        x, y = square = reached[frame, victim]
        opponents = (
            other for other in (1 - victim % 2, 3 - victim % 2) if (reached[frame, other] == square).all()
        )
        eater = min(opponents) if victim == mover[frame] else mover[frame]
        pacman = bool((x >= game.sizes["x"] / 2) != victim % 2)
        dropped = carrying[frame, victim] if pacman else 0  # a ghost has banked them, if only in this move
        load = f", who drops {_dots(dropped)}," if dropped else ""
        text = f"{_NAMES[eater]} eats {_NAMES[victim]}{load} on ({x}, {y})"
        style = _EATEN[pacman]._replace(fill=_COLOURS[victim % 2])
        yield Event(style, int(moves[frame + 1]), text, int(node_at[y, x]))
    for frame, agent in np.argwhere(banked):
        text = f"{_NAMES[agent]} brings {_dots(banked[frame, agent])} home"
        yield Event(_BANKED._replace(fill=_COLOURS[agent % 2]), int(moves[frame + 1]), text)
    for frame, y, x in np.argwhere(np.diff(game["capsules"].transpose("move", "y", "x").values, axis=0)):
        text = f"{_NAMES[mover[frame]]} eats the one on ({x}, {y}), and scares the other team"
        yield Event(_CAPSULE, int(moves[frame + 1]), text, int(node_at[y, x]))
    reason = f" ({game.attrs['forfeit_reason']})" if "forfeit_reason" in game.attrs else ""
    yield Event(_END, int(moves[-1]), _ending(game) + reason)


def _dots(count: int) -> str:
    return f"{count} dot{'s' * (int(count) != 1)}"


def _captions(game: xr.Dataset) -> Callable[[int], str]:
    score = game["score"].values
    returned = game["returned"].transpose("move", "agent").values

    def caption(frame: int) -> str:
        lead = f"{'Red' if score[frame] > 0 else 'Blue'} leads by {abs(score[frame])}"
        home = f"Dots brought home: red {returned[frame, 0::2].sum()}, blue {returned[frame, 1::2].sum()}."
        return f"{lead if score[frame] else 'Level'}. {home}"

    return caption


def _ending(game: xr.Dataset) -> str:
    facts = game.attrs
    margin = "by forfeit" if "forfeit" in facts else f"by {abs(facts['final_score'])}"
    return "a tie" if facts["outcome"] == "tie" else f"{facts['outcome']} wins {margin}"


def draw_game(game: xr.Dataset) -> Figure:
    """How it ended, above the score by move."""
    from experiments.report.player.painter import draw_still

    def draw_score(axes: Axes) -> None:
        axes.step(game["move"], game["score"], where="post", color=INK)
        axes.set(xlabel="move", ylabel="red's lead", xmargin=0)
        axes.locator_params(integer=True, min_n_ticks=1)
        axes.grid(axis="y")

    title = f"{TITLE.format_map(game.attrs)}: {_ending(game)}"
    return draw_still(replace(game_scene(game), layers=[Layer("", ())]), title, draw_score)
