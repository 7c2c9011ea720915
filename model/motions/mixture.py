"""A target that has one of several behaviours, and may switch between them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from model.core.chain import Chain
from model.core.mixtures import side_by_side
from model.core.motion import Motion
from model.core.parameters import NUMBER, Quantity
from model.core.priors import as_shares, as_text
from model.errors import InputError
from model.io.vectors import SUM_TOLERANCE
from model.maps.map import Map
from model.maps.space import FindStart, MapSpace
from model.motions.building import build_chain, lay_out, single_motion
from model.support.options import require_known, split_options


@dataclass(frozen=True, init=False)
class Mixture(Motion):
    """One of several motions.

    behaviours: a mapping from each one's name to anything that `transition=` takes.
    weights: their chances at the start, in that order or by name. By default they are equally likely.
    switch: the chance in each round of going from the row's behaviour to the column's, before the move.
        A DataFrame may name them. By default the target never switches.
    """

    names: tuple[str, ...]
    motions: tuple[Motion, ...]
    weights: tuple[float, ...]
    switch: tuple[tuple[float, ...], ...] | None

    def __init__(
        self, behaviours: Mapping[str, Any], weights: Iterable[float] | None = None, switch: Any = None
    ) -> None:
        if not isinstance(behaviours, Mapping):
            raise InputError('a Mixture names its behaviours, as in {"roaming": Walk(), "hiding": Still()}')
        names = tuple(map(str, behaviours))
        motions = tuple(map(to_motion, behaviours.values()))
        if any(isinstance(motion, Mixture) for motion in motions):
            raise InputError("a behaviour cannot be a Mixture; list all the behaviours in one")
        if _has_names(weights):
            by_name: dict[str, float] = dict(weights)  # type: ignore[arg-type]
            require_known(by_name, names, "behaviour")
            weights = [by_name[name] for name in names if name in by_name]
        if hasattr(switch, "columns") and _has_names(switch):
            require_known([*switch.index, *switch.columns], names, "behaviour")
            switch = switch.reindex(index=names, columns=names)
        object.__setattr__(self, "names", names)
        object.__setattr__(self, "motions", motions)
        object.__setattr__(self, "weights", as_shares("the mixture", weights, len(names)))
        object.__setattr__(self, "switch", None if switch is None else _as_switch(switch, len(names)))

    @classmethod
    def of(cls, transitions: Sequence[str | Motion]) -> Mixture:
        """From motions or their text, which may have the further option +weight=W. Each goes by its name."""
        behaviours: dict[str, Motion] = {}
        weights = []
        for transition in transitions:
            weight = None
            if isinstance(transition, str):
                base, options = split_options(transition)
                weight = options.pop("weight", None)
                transition = "+".join([base, *map("=".join, options.items())])
            motion = to_motion(transition)
            repeats = sum(other.name == motion.name for other in behaviours.values())
            behaviours[f"{motion.name}{repeats + 1}" if repeats else motion.name] = motion
            weights.append(weight)
        if None in weights and any(weights):
            raise InputError("only some of the motions have +weight=W; give it to all of them, or to none")
        return cls(behaviours, [NUMBER.parse(weight or "1") for weight in weights])

    @property
    def behaviours(self) -> tuple[str, ...]:
        return self.names

    @property
    def parameters(self) -> dict[str, Any]:
        return {
            f"{behaviour}.{name}": value
            for behaviour, motion in zip(self.names, self.motions, strict=True)
            for name, value in motion.parameters.items()
        }

    def replace(self, **changes: Any) -> Self:
        require_known(changes, self.parameters, "parameter")
        behaviours = dict(zip(self.names, self.motions, strict=True))
        for address, value in changes.items():
            behaviour, _, name = address.rpartition(".")
            behaviours[behaviour] = behaviours[behaviour].replace(**{name: value})
        return type(self)(behaviours, self.weights, self.switch) if changes else self

    def quantity(self, name: str) -> Quantity:
        motion, keyword = self._owner(name)
        return motion.quantity(keyword)

    def is_set(self, name: str) -> bool:
        motion, keyword = self._owner(name)
        return motion.is_set(keyword)

    def _owner(self, address: str) -> tuple[Motion, str]:
        behaviour, _, keyword = address.rpartition(".")
        return self.motions[self.names.index(behaviour)], keyword

    def space(self, map: Map, find_start: FindStart | None = None) -> MapSpace:
        """The finest that any behaviour needs."""
        return max((lay_out(motion, map, find_start) for motion in self.motions), key=len)

    def chain(self, space: MapSpace, round_length: float | None) -> Chain:
        chains = []
        for name, motion in zip(self.names, self.motions, strict=True):
            try:
                chains.append(build_chain(motion, space, round_length))
            except InputError as error:
                raise InputError(f"the behaviour {name}: {error}") from None
        return side_by_side(chains, self.weights, None if self.switch is None else np.array(self.switch))

    def text(self, without: Any = ()) -> str:
        parts = zip(self.names, self.motions, self.weights, strict=True)
        text = "; ".join(f"{name}: {motion}+weight={as_text(weight)}" for name, motion, weight in parts)
        return text if self.switch is None else f"{text}; switch={list(map(list, self.switch))}"


def to_motion(transition: Any) -> Motion:
    """From anything that `transition=` takes."""
    if isinstance(transition, list | tuple) and transition and isinstance(transition[0], str | Motion):
        return Mixture.of(transition)
    return single_motion(transition)


def _has_names(values: Any) -> bool:
    """Whether it is a mapping, or a pandas object whose labels are text."""
    return hasattr(values, "keys") and any(isinstance(key, str) for key in dict(values))


def _as_switch(switch: Any, count: int) -> tuple[tuple[float, ...], ...]:
    expected = f"`switch=` must be {count} rows of {count} probabilities, a row for each behaviour"
    try:
        matrix = np.asarray(switch, float)
    except (TypeError, ValueError):
        raise InputError(f"{expected}; to give one a prior, return the Mixture from a Parametric") from None
    if matrix.shape != (count, count) or not (matrix >= 0).all():
        raise InputError(expected)
    totals = matrix.sum(axis=1, keepdims=True)
    if np.abs(totals - 1).max() > SUM_TOLERANCE:
        raise InputError(f"{expected}, and each row must sum to 1")
    return tuple(map(tuple, (matrix / totals).tolist()))
