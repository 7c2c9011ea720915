"""A game of the chase as a scene."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from experiments.report.figures import BLUE, GREEN, GREY, RED
from experiments.report.player import surveys
from experiments.report.player.boards import Nodes
from experiments.report.player.scene import Event, Heat, Layer, Ledger, Marks, Scene, Token, Unknown
from experiments.report.player.style import Style
from inference.intervals import listed_interval
from model.chase.rules import MODEL_KEYWORDS
from model.support.arrays import Flags, Floats
from model.support.display import distinct_numbers, percent
from model.support.numbers import as_number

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
        truly = surveys.in_range(game, nodes, places, np.full(len(places), _true_range(game, name)))
        there[truly[0, truly[1] == node[truly[0]]]] = True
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
        unknowns=list(unknowns(game)),
        ledger=ledger(game),
        secrets=untold(game.attrs),
        phases=_PHASES,
        phase=_SURVEY,
        clock_name={end: "the end"}.get,
    )


def untold(facts: dict[str, Any]) -> tuple[str, ...]:
    """An agent that is given a model of its own knows nothing of the true one."""
    if facts.get("assume"):
        return MODEL_KEYWORDS
    return ("false_negative", "false_positive") if facts.get("assume_perfect_drone") else ()


def ledger(game: xr.Dataset) -> Ledger:
    """Each round's true nodes, its survey, and the probability that the agent then gave the truth."""
    agent, *animals = game["position"].values.tolist()
    nodes = Nodes(game["node"].values).find(game["position"].values[1:])
    belief = game["belief"].sel(phase="survey").values
    targets, found, surveyed = (game[name].values for name in ("target", "found", "surveyed"))
    places, moves, rounds = (game[name].values.tolist() for name in ("survey", "move", "round"))
    index_of = {round: index for index, round in enumerate(rounds)}

    def row(index: int) -> list[str]:
        seen = " and ".join(targets[found[:, index]])
        survey = f"{places[index]}: {seen or 'nothing'}" if surveyed[index] else ""
        given = [
            f"{path[index]} ({percent(belief[animal, index, nodes[animal, index]])})"
            for animal, path in enumerate(animals)
        ]
        return [str(cell) for cell in (rounds[index], agent[index], *given, survey, moves[index])]

    def rows(times: Sequence[int]) -> list[list[str]]:
        return [row(index_of[time]) for time in times if time in index_of]

    return Ledger(["round", "agent", "prey (belief)", "predator (belief)", "survey", "move"], rows)


def unknowns(game: xr.Dataset) -> Iterator[Unknown]:
    """The agent's belief about each behaviour and parameter of which it is unsure."""
    for role in _ANIMALS:
        if f"{role}_behaviour_belief" in game:
            labels = game[f"{role}_behaviour"].values.tolist()
            yield Unknown(
                f"Belief about the {role}'s behaviour", labels, _by_moment(game[f"{role}_behaviour_belief"])
            )
    for name in game["parameter"].values.tolist() if "parameter_belief" in game else ():
        one = game.sel(parameter=name)
        values = one["parameter_value"].dropna("point").values
        if len(values) < 2:
            continue
        belief = _by_moment(one["parameter_belief"])[:, : len(values)]
        ends = listed_interval(values, belief)
        title = "Belief about the " + name.replace(".", "'s ", 1).replace("_", " ")
        labels = distinct_numbers(values.tolist())
        unknown = Unknown(
            title, labels, belief, np.column_stack([belief @ values, *ends]), values[[0, -1]].tolist()
        )
        if not np.isnan(truth := one["parameter_truth"].item()):
            own = dict(zip(values.tolist(), labels, strict=True)).get(truth)
            other = distinct_numbers([*values.tolist(), truth])[-1]
            unknown = unknown._replace(
                true_label=own or (repr(truth) if other in labels else other), true_value=truth
            )
        yield unknown


def _by_moment(belief: xr.DataArray) -> Floats:
    """A phase that the game did not reach keeps the belief before it."""
    rows = belief.transpose("round", "phase", ...).values.reshape(-1, belief.shape[-1])
    rows = rows[np.isfinite(rows[:, 0])]
    return np.pad(rows, ((0, 3 * belief.sizes["round"] + 3 - len(rows)), (0, 0)), "edge")


def _hidden(game: xr.Dataset) -> list[str]:
    return [name for name in _ANIMALS if game.attrs["hidden"] in (name, "both")]


def _assumed_sensor(game: xr.Dataset) -> dict[str, str]:
    """The `range` and the `sensor` that the agent was given in place of the true ones, if any."""
    return dict(re.findall(r"(?:^|, )(range|sensor)=(.*?)(?=, |$)", game.attrs.get("assume", "")))


def _range(game: xr.Dataset) -> int:
    """As the agent takes it. Of a range with a prior, only the surveyed node is sure to be covered."""
    return int(as_number((_assumed_sensor(game) or game.attrs).get("range", 0)) or 0)


def _true_range(game: xr.Dataset, animal: str) -> int:
    """One with a prior is drawn for each animal."""
    reach = game.attrs.get("range", 0)
    return int(game["parameter_truth"].sel(parameter=f"{animal}.range") if isinstance(reach, str) else reach)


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
            secret = bool(told) and "sensor" in _assumed_sensor(asked)  # the true sensor says what it favours
            style = Style(f"{name} found", "diamond", colour)
            yield event(style, text=told or f"{survey} reports the {name}", secret=secret)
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
