"""A game of the chase as a scene."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import xarray as xr

from experiments.report.figures import BLUE, GREEN, GREY, RED
from experiments.report.player import surveys
from experiments.report.player.boards import Nodes
from experiments.report.player.scene import Bars, Event, Heat, Layer, Marks, Scene, Token
from experiments.report.player.style import Style
from model.support.arrays import Flags

_AGENT = Style("agent", "disc", GREEN, size=1.1)
_ANIMALS = {"prey": Style("prey", "mouse", BLUE), "predator": Style("predator", "cat", RED)}
_NEXT = Style("agent's next node", "disc", None, GREEN, 1.05)
_ENDINGS = {  # the event, the animal that the agent meets, and the verdict
    "win": (Style("caught", "star", GREEN), "prey", "The agent wins."),
    "loss": (Style("eaten", "cross", RED), "predator", "The agent loses."),
    "timeout": (Style("timeout", "square", GREY, size=0.8), None, "Nobody wins."),
}
_PHASES = ("prior", "survey", "entry")
_PRIOR, _SURVEY, _ENTRY = range(3)


def game_scene(game: xr.Dataset) -> Scene:
    """A frame for each round, with the animals where it found them, and a last one for the ending."""
    nodes, rounds = Nodes(game["node"].values), np.arange(game.sizes["round"])
    game, moves = game.sel(phase=list(_PHASES)), nodes.find(game["move"].values)

    def path(role: str) -> np.ndarray:
        parts = game["position"].sel(role=role), game["final_position"].sel(role=[role])
        return np.concatenate([nodes.find(part.values) for part in parts]).repeat(3)

    tokens, heats, hidden = [Token.plain(_AGENT, path("agent"))], [], _hidden(game)
    tokens[0].node[3 * rounds + _ENTRY] = moves
    for name, style in _ANIMALS.items():
        belief = game["belief"].sel(target=name).transpose("round", "phase", "node").values
        belief = np.concatenate([*belief, np.full_like(belief[0], np.nan)])
        heats.append(Heat(name, str(style.fill), belief, len(tokens)))
        tokens.append(Token.plain(style, path(name), seen=name not in hidden))
        tokens[-1].seen[-3:] |= name == _ENDINGS[game.attrs["outcome"]][1]

    asked = game.isel(round=game["surveyed"].values)
    places, first = nodes.find(asked["survey"].values), 3 * rounds[game["surveyed"].values] + _SURVEY
    covered = surveys.in_range(game, nodes, places, np.full(len(places), _range(game)))
    found = None if "report" in game else asked["found"].any("target").values
    marks = surveys.range_marks(covered, first, first + 2)
    marks += surveys.survey_marks(places, first, first + 2, found) if hidden else []
    events: list[Event] = []
    for name in hidden:
        node = nodes.find(asked["position"].sel(role=name).values)
        there = node == places
        there[covered[0, covered[1] == node[covered[0]]]] = True
        events += _reports(asked, nodes, name, there)
    end = int(game["round"][-1]) + 1
    return Scene(
        nodes.board(game),
        "round",
        np.append(game["round"].values, end),
        _captions(game),
        tokens,
        [Marks.on_nodes(_NEXT, moves, 3 * rounds + _SURVEY, 3 * rounds + _ENTRY), *marks],
        [surveys.entropy_curve(heat) for heat in heats if heat.name in hidden],
        [*events, Event(_ENDINGS[game.attrs["outcome"]][0], end, _ending(game), int(tokens[0].node[-1]))],
        heats,
        [Layer("both", (0, 1), (1, 2)), Layer("prey", (0,), (1, 2)), Layer("predator", (1,), (1, 2))],
        bars=list(_parameter_bars(game)),
        phases=_PHASES,
        phase=_SURVEY,
        clock_name={end: "the end"}.get,
    )


def _parameter_bars(game: xr.Dataset) -> Iterator[Bars]:
    """The agent's belief about each parameter. The truth is marked on the nearest of its values."""
    for name in game["parameter"].values.tolist() if "parameter_belief" in game else ():
        one = game.sel(parameter=name)
        values = one["parameter_value"].dropna("point").values
        if not len(values):
            continue
        belief = one["parameter_belief"].stack(moment=("round", "phase")).T.values[:, : len(values)]
        belief = belief[np.isfinite(belief[:, 0])]
        belief = np.pad(belief, ((0, 3 * game.sizes["round"] + 3 - len(belief)), (0, 0)), "edge")
        truth = one["parameter_truth"].item()
        nearest = None if np.isnan(truth) else int(np.abs(values - truth).argmin())
        title = "Belief about the " + name.replace(".", "'s ", 1).replace("_", " ")
        yield Bars(title, [f"{value:.2g}" for value in values], belief, nearest)


def _hidden(game: xr.Dataset) -> list[str]:
    return [name for name in _ANIMALS if game.attrs["hidden"] in (name, "both")]


def _range(game: xr.Dataset) -> int:
    """Of a range with a prior, only the surveyed node is sure to be covered."""
    reach = game.attrs.get("range", 0)
    return 0 if isinstance(reach, str) else int(reach)


def _reports(asked: xr.Dataset, nodes: Nodes, name: str, there: Flags) -> Iterator[Event]:
    """The sightings of one animal and, for the truth alone, the survey's mistakes about it."""
    places = asked["survey"].values
    found = asked["found"].sel(target=name).values
    colour = str(_ANIMALS[name].fill)
    each = zip(asked["round"].values.tolist(), places, nodes.find(places).tolist(), found, there, strict=True)
    for time, place, node, reported, present in each:
        event = partial(Event, time=time, node=node, phase=_SURVEY, heat=list(_ANIMALS).index(name))
        survey = f"a survey {surveys.surveyed_area(place, _range(asked))}"
        if reported:
            told = f"the report on the {name} favours {place}" if "report" in asked else None
            yield event(
                Style(f"{name} found", "diamond", colour), text=told or f"{survey} reports the {name}"
            )
        if reported == present or "report" in asked:
            continue
        if present:
            yield event(Style(f"{name} missed", "disc", None, colour), text="it is there", secret=True)
        else:
            alarm = Style(f"false alarm of the {name}", "diamond", None, colour)
            yield event(alarm, text="it is elsewhere", secret=True)


def _ending(game: xr.Dataset) -> str:
    if (animal := _ENDINGS[game.attrs["outcome"]][1]) is None:
        return "the rounds have run out"
    last = game["final_position"].sel(role="agent").item()
    if game["position"].sel(role=animal)[-1].item() == last:
        return f"the agent {'catches' if animal == 'prey' else 'walks into'} the {animal} on {last}"
    return f"the {animal} {'walks into' if animal == 'prey' else 'catches'} the agent on {last}"


def _captions(game: xr.Dataset) -> Callable[[int], str]:
    surveyed, places, moves = (game[name].values.tolist() for name in ("surveyed", "survey", "move"))
    here, found = game["position"].sel(role="agent").values.tolist(), game["found"].any("target").values
    reports = {name: game["report"].sel(target=name).values for name in _hidden(game) if "report" in game}

    def caption(moment: int) -> str:
        frame, phase = divmod(moment, 3)
        if frame == len(moves):
            return _ENDINGS[game.attrs["outcome"]][2]
        if phase == _PRIOR:
            return f"The round begins, with the agent on {here[frame]}."
        told = " and ".join(f"“{each[frame]}” for the {name}" for name, each in reports.items())
        area = surveys.surveyed_area(places[frame], _range(game))
        survey = f"A survey {area} reports {told or 'nothing'}. "
        deed = "stays on" if moves[frame] == here[frame] else ("will move to", "moves to")[phase == _ENTRY]
        untold = surveyed[frame] and (told or not found[frame])  # a sighting is an event
        return f"{survey if untold else ''}The agent {deed} {moves[frame]}."

    return caption
