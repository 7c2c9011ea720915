"""From a model's keywords to its motion and its sensor.

A keyword that does not describe the map, the clock or the start is a parameter of one of those two.
"""

import warnings
from collections.abc import Mapping
from typing import Any, TypeVar

from model.core.motion import Motion
from model.core.parameters import DISTRACTION, Parameterised, is_same
from model.core.priors import as_text
from model.errors import InputError
from model.evidence import Evidence
from model.keywords import MISSES_ON_A_MAP, MapKeywords, ModelKeywords, SensorKeywords
from model.maps.map import Map
from model.motions.mixture import to_motion
from model.motions.named import default_motion
from model.sensors import Sensor, to_sensor
from model.support.options import declared, require_known

Part = TypeVar("Part", bound=Parameterised)  # a motion or a sensor

_NAME_A_MOTION = {"transition", "target"}
NOT_PARAMETERS = {*_NAME_A_MOTION, "sensor", "start", "round_length", "time_zone", *declared(MapKeywords)}


def motion_and_sensor(map: Map, keywords: Mapping[str, Any]) -> tuple[Motion, Sensor]:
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


def with_values(part: Part, values: Mapping[str, Any]) -> Part:
    """A motion or a sensor, with those of the `values` that are its own."""
    changes = {address: value for name, value in values.items() for address in part.named_by(name)}
    return part.replace(**changes)


def at_values(part: Part, values: Mapping[str, float]) -> Part:
    """With numbers that an algorithm chose for some parameters. Each becomes the nearest that is allowed."""
    own = part.parameters
    return part.replace(**{name: part.quantity(name).nearest(values[name]) for name in own if name in values})


def merged(map: Map, keywords: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A model's `keywords` after some `changes`. A changed parameter wins over the motion's own value."""
    kept = _for_motion(map, dict(keywords), changes)
    kept = _for_sensor(kept, changes)
    # In a mixture, `speed` and `roaming.speed` overlap. What the older one set is now in the motion itself.
    overruled = {_bare(name) for name in changes}
    return {name: value for name, value in kept.items() if _bare(name) not in overruled} | dict(changes)


def _for_motion(map: Map, keywords: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the motion if the `changes` replace it. Otherwise, write their values into it."""
    old = with_values(_motion(map, keywords), keywords)
    if changes.keys() & _NAME_A_MOTION:
        others = {name: value for name, value in keywords.items() if name not in _NAME_A_MOTION}
        return _inherited(others, old, new=_motion(map, others | dict(changes)))
    return keywords | {"transition": with_values(old, changes)} if "transition" in keywords else keywords


def _for_sensor(keywords: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Likewise for the sensor."""
    old = with_values(to_sensor(keywords.get("sensor")), keywords)
    if "sensor" in changes:
        return _inherited(keywords, old, new=to_sensor(changes["sensor"]))
    return keywords | {"sensor": with_values(old, changes)} if "sensor" in keywords else keywords


def _bare(address: str) -> str:
    """speed, from roaming.speed."""
    return address.rpartition(".")[2]


def _motion(map: Map, keywords: Mapping[str, Any]) -> Motion:
    transition = keywords.get("transition")
    return default_motion(map, keywords) if transition is None else to_motion(transition)


def _completed(part: Part, values: Mapping[str, Any]) -> Part:
    """`with_values`, where no value may contradict one that the part already has."""
    result = with_values(part, values)
    owned = part.parameters
    for name, new in result.parameters.items():
        if not is_same(owned[name], new) and part.is_set(name):
            raise InputError(f"`{name}=` is {as_text(new)}, but {part} has its own; give it once")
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
