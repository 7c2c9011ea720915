"""From a model's keywords to its motion and its sensor.

A keyword that does not describe the map, the clock or the start is a parameter of one of those two.
"""

import warnings
from collections.abc import Mapping
from typing import Any, TypeVar

from model.errors import InputError
from model.evidence import Evidence
from model.graph import Graph
from model.keywords import DISTRACTION, MISSES_ON_A_MAP, MapKeywords, ModelKeywords, SensorKeywords
from model.motion.base import Motion, to_motion
from model.motion.named import default_motion
from model.options import declared, require_known
from model.parameters import Parameterised, is_same
from model.priors import as_text
from model.sensors import Sensor, to_sensor

Component = TypeVar("Component", bound=Parameterised)

NOT_PARAMETERS = {
    "transition",
    "target",
    "sensor",
    "start",
    "round_length",
    "time_zone",
    *declared(MapKeywords),
}


def motion_and_sensor(map: Graph, keywords: Mapping[str, Any]) -> tuple[Motion, Sensor]:
    """Each with the keywords that are its parameters."""
    motion = _motion(map, keywords)
    sensor = to_sensor(keywords.get("sensor"))
    twice = motion.parameters.keys() & sensor.parameters.keys()
    if twice:
        raise InputError(f"the motion {motion} and the sensor both have a parameter {min(twice)}; rename one")
    values = {name: value for name, value in keywords.items() if name not in NOT_PARAMETERS}
    for name in values:
        if not (motion.named_by(name) or sensor.named_by(name)):
            _report_unused(name, motion, sensor)
    misses = 0.0 if map.roads.length is None else MISSES_ON_A_MAP
    motion = _completed(motion, values).with_defaults(distraction=DISTRACTION)
    return motion, _completed(sensor, values).with_defaults(false_negative=misses)


def with_values(component: Component, values: Mapping[str, Any]) -> Component:
    """A motion or a sensor, with those of the `values` that are its own."""
    changes = {address: value for name, value in values.items() for address in component.named_by(name)}
    return component.replace(**changes)


def merged(map: Graph, keywords: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A model's `keywords` after some `changes`. A changed parameter wins over the motion's own value."""
    motion, sensor = _with_own_values(map, keywords)
    kept = dict(keywords)
    if changes.keys() & {"transition", "target"}:
        kept.pop("transition", None)
        kept.pop("target", None)
        kept = _inherited(kept, motion, _motion(map, kept | dict(changes)))
    elif "transition" in kept:
        kept["transition"] = with_values(motion, changes)
    if "sensor" in changes:
        kept = _inherited(kept, sensor, to_sensor(changes["sensor"]))
    elif "sensor" in kept:
        kept["sensor"] = with_values(sensor, changes)
    # In a mixture, `speed` and `roaming.speed` overlap. What the older one set is now in the motion itself.
    overruled = {name.rpartition(".")[2] for name in changes}
    return {name: value for name, value in kept.items() if name.rpartition(".")[2] not in overruled} | dict(
        changes
    )


def _motion(map: Graph, keywords: Mapping[str, Any]) -> Motion:
    transition = keywords.get("transition")
    return default_motion(map, keywords) if transition is None else to_motion(transition)


def _with_own_values(map: Graph, keywords: Mapping[str, Any]) -> tuple[Motion, Sensor]:
    sensor = to_sensor(keywords.get("sensor"))
    return with_values(_motion(map, keywords), keywords), with_values(sensor, keywords)


def _completed(component: Component, values: Mapping[str, Any]) -> Component:
    """`with_values`, where no value may contradict one that the component already has."""
    result = with_values(component, values)
    owned = component.parameters
    for name, new in result.parameters.items():
        if not is_same(owned[name], new) and component.is_set(name):
            raise InputError(f"`{name}=` is {as_text(new)}, but {component} has its own; give it once")
    return result


def _inherited(keywords: Mapping[str, Any], old: Parameterised, new: Parameterised) -> dict[str, Any]:
    """The keywords of a motion or a sensor that is replaced stay only if the new one needs them."""

    def stays(name: str) -> bool:
        needed = any(not new.is_set(address) for address in new.named_by(name))
        return needed or not old.named_by(name)

    return {name: value for name, value in keywords.items() if stays(name)}


def _report_unused(name: str, motion: Motion, sensor: Sensor) -> None:
    if name in declared(Evidence):
        raise InputError(f"`{name}=` is evidence, not part of a model; give it with the log")
    require_known([name], {**declared(ModelKeywords, Evidence), **motion.parameters, **sensor.parameters})
    if name in declared(SensorKeywords):
        raise InputError(f"`sensor=` says all about a survey, and has no `{name}=`; leave that out")
    problem = f"the motion {motion} has no `{name}=`"
    if name not in ("speed", "turn_time"):
        raise InputError(f"{problem}; leave that out, or choose another `transition=`")
    # One story's options serve several motions, and a speed cannot mislead about a target that has none.
    warnings.warn(f"{problem}, so that is not used", stacklevel=5)
