"""The record of a game with hidden animals, as a graph, a model, a log and the truth."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from model.core.graph import Graph
from model.errors import InputError
from model.io.datasets import names_dataset, require_result

if TYPE_CHECKING:
    import xarray as xr

KIND = "chase-game"

_UNRECORDED = object()  # a matrix, a function or a prior, of which a record keeps only a name
_A_LOG = "a log, or a chase's record. To go on from beliefs, give them as `start=`"


def is_stored(source: Any) -> bool:
    """Whether it is a result of ours, or the name of a file that holds one."""
    return names_dataset(source) or (hasattr(source, "data_vars") and "kind" in source.attrs)


def game_graph(source: Any) -> Graph:
    game = require_result(source, KIND, expected="a graph, or a chase's record")
    labels = game["node"].values.tolist()
    position = {label: index for index, label in enumerate(labels)}
    return Graph(labels, [position[label] for label in game.edges.values.ravel().tolist()])


def game_log(source: Any, target: str | None = None) -> dict[str, Any]:
    """The columns of the agent's log about one hidden animal."""
    game = about_one(require_result(source, KIND, expected=_A_LOG), target)
    reports = game.get("report", game.found)
    return {
        "round": game["round"].values,
        "agent": game.position.sel(role="agent").values,
        "survey": _where_surveyed(game, game.survey),
        "found": _where_surveyed(game, reports),
    }


def game_keywords(sources: Sequence[Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that are `given` and, for the others, what some records say of their games' model."""
    given = {name: value for name, value in given.items() if value is not None}
    recorded = [_recorded(source, given) for source in sources]
    keywords = {}
    for name in {name for each in recorded for name in each} - given.keys():
        values = {each.get(name) for each in recorded}
        if _UNRECORDED in values:
            raise InputError(f"the record cannot hold its game's `{name}=`; give that again")
        if len(values) == 1:
            keywords[name] = values.pop()
        elif name != "start":  # which is then anywhere
            raise InputError(f"these records differ in `{name}=`; give one value for them all")
    return keywords | given


def _recorded(source: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    game = about_one(require_result(source, KIND, expected=_A_LOG), given.get("target"))
    animal = game["target"].item()
    rules = game.attrs
    numbers = [] if "sensor" in given else ["sensor", "range", "false_negative", "false_positive"]
    keywords = {"target": animal}
    if "transition" not in given:
        motion = rules.get(animal, "pursue" if animal == "predator" else "walk")
        keywords["transition"] = _UNRECORDED if f"{animal}_digest" in rules else motion
        if animal == "predator" and motion.startswith("pursue") and "distraction" not in motion:
            numbers.append("distraction")
    for name in rules.keys() & numbers:
        keywords[name] = _UNRECORDED if isinstance(rules[name], str) else float(rules[name])
    if animal == "predator" and rules.get("predator_start", "known") == "known":
        keywords["start"] = game.position.sel(role=animal)[0].item()
    elif animal == "prey" and "start" in rules:
        labels = {str(label): label for label in game["node"].values.tolist()}
        keywords["start"] = labels.get(str(rules["start"]), _UNRECORDED)
    return keywords


def about_one(game: xr.Dataset, target: str | None = None) -> xr.Dataset:
    """The record, with the beliefs and reports of one hidden animal. With two, the `target` says which."""
    animals = game["target"].values.ravel().tolist()
    hidden = [animal for animal in animals if game.attrs["hidden"] in (animal, "both")]
    meant = [animal for animal in hidden if target in (animal, None)]
    if not meant:
        animal = target or " or ".join(animals)
        raise InputError(f"this record has no reports on the {animal}; expected an animal that was hidden")
    if len(meant) > 1:
        raise InputError(
            'both animals were hidden in this game; choose one, as in game.sel(target="prey") or, to track, '
            "with `target=`"
        )
    return game.sel(target=meant[0]) if "target" in game.dims else game


def _where_surveyed(game: xr.Dataset, cells: xr.DataArray) -> list[Any]:
    return [
        cell if made else None for cell, made in zip(cells.values.tolist(), game.surveyed.values, strict=True)
    ]
