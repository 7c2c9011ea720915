"""The engine's modules, and the names that a team finds in each."""

import heapq
import inspect
import os
import random
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

from agents.capture.contest import agent, data, distances, grids, layout, movement, state, util
from agents.capture.contest.spelling import camel, respelt

Names = dict[str, Any]


def _spelt(members: Names) -> Names:
    return {camel(name): respelt(member) for name, member in members.items()} | members


def _defined_in(module: ModuleType) -> Names:
    public = {name: member for name, member in vars(module).items() if not name.startswith("_")}
    return _spelt({name: member for name, member in public.items() if inspect.getmodule(member) is module})


def _from(module: ModuleType, names: str) -> Names:
    return _spelt({name: getattr(module, name) for name in names.split()})


def do_nothing(*arguments: Any, **keywords: Any) -> None:
    pass


def _engine_only(names: str) -> Names:
    """What runs the engine itself. It can be imported, as editors often do unasked, but not called."""

    def refusal(name: str) -> Callable[..., NoReturn]:
        def refuse(*arguments: Any, **keywords: Any) -> NoReturn:
            raise NotImplementedError(f"{name} runs the contest's own engine, and is not available here")

        return refuse

    return {spelling: refusal(spelling) for name in names.split() for spelling in (name, camel(name))}


# The standard modules are those that `from util import *` and the like bring along in the engine.
_UTIL = (
    {"heapq": heapq, "inspect": inspect, "random": random, "sys": sys, "time": time}
    | {"Counter": util.Counter}
    | _defined_in(util)
    | _spelt(dict.fromkeys(["pause", "mute_print", "unmute_print"], do_nothing))
)
_GAME = (
    _UTIL
    | {"os": os, "Agent": agent.Agent, "GameStateData": data.GameStateData}
    | _defined_in(movement)
    | _from(grids, "Grid reconstitute_grid")
    | _engine_only("Game")
)
_CAPTURE = (
    _GAME
    | {name: value for name, value in vars(state).items() if name.isupper()}
    | _from(state, "GameState AgentRules noisy_distance")
    | _from(grids, "half_grid half_list")
    | {"make_half_grid": grids.half_grid, "compute_noisy_distance": state.noisy_distance}
    | _engine_only("CaptureRules read_command parse_agent_args default load_agents random_layout")
    | _engine_only("run_games replay_game save_score")
)

# Keyed by Berkeley's spelling.
MODULES: dict[str, Names] = {
    "util": _UTIL,
    "game": _GAME,
    "capture": _CAPTURE,
    "pacman": _CAPTURE,  # teams take GameState from it, for their annotations
    "captureAgents": _defined_in(agent) | _from(util, "nearest_point random") | _engine_only("TimeoutAgent"),
    "distanceCalculator": _defined_in(distances) | _from(util, "manhattan_distance random sys"),
    "layout": _defined_in(layout) | {"Grid": grids.Grid} | _from(util, "manhattan_distance"),
}
# The modules that each imports, and so passes on.
IMPORTED = {"capture": ["util"], "captureAgents": ["util", "distanceCalculator", "distance_calculator"]}
# Every name in these is a function that does nothing.
DRAWING = ("graphicsUtils", "graphicsDisplay", "captureGraphicsDisplay", "textDisplay", "keyboardAgents")
