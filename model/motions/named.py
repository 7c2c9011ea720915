"""The motions that have names. To add one, write its class and list it in `MOTIONS`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from model.core.motion import Motion
from model.core.parameters import NUMBER
from model.core.prey_and_predator import Flee, Pursue, Still
from model.errors import InputError
from model.maps.map import Map
from model.maps.motions import Person, Walk
from model.support.options import declared, require_known, split_options

MOTIONS: dict[str, type[Motion]] = {kind.name: kind for kind in (Walk, Person, Still, Pursue, Flee)}


def default_motion(map: Map, keywords: Mapping[str, Any]) -> Motion:
    """The motion of a model whose `keywords` give no `transition`."""
    if keywords.get("target") == "predator":
        return Pursue()
    on_earth = map.coordinates is not None and map.coordinates.on_earth
    walks = any(keywords.get(name) is not None for name in ("target", "turn_time", "stay", "stop"))
    on_foot = keywords.get("distances") is not None or (on_earth and map.roads.length is not None)
    return Person() if on_foot and not walks else Walk()


def named_motion(text: str) -> Motion | None:
    """A motion from text such as pursue+stay=0.2, or None for the name of a file."""
    name, options = split_options(text.lower())
    if os.path.isfile(text) and name in MOTIONS:
        raise InputError(f"{text} is both a motion and a file; write ./{text} for the file")
    if name not in MOTIONS:
        if os.path.exists(text) or os.path.splitext(text)[1][1:].isalpha():
            return None
        raise InputError(
            f"no motion or file is called {text!r}; the motions are {', '.join(MOTIONS)}, "
            "and an option is written as +name=value"
        )
    motion = MOTIONS[name]()
    declarations = declared(type(motion))
    try:
        require_known(options, motion.parameters, "option")
        values = {}
        for key, value in options.items():
            parse = declarations[key].parse if key in declarations else NUMBER.parse
            values[key] = parse(value) if parse else value
        return motion.replace(**values)
    except InputError as error:
        raise InputError(f"{text}: {str(error).replace('=`', '').replace('`', '')}") from None
