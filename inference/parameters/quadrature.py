"""Integrating a likelihood over up to three parameters, each with a standard normal prior.

The trapezoidal rule converges geometrically on a smooth density that dies away (Trefethen and Weideman,
2014), so a lattice about as fine as the posterior is narrow gives many digits. Only the points that matter
are visited: from each peak outward, until the density has fallen by a factor of e^DEPTH.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from model.core.learnt import LIMIT, normal_log_density
from model.errors import InputError
from model.support.arrays import Floats, Integers

LogLikelihood = Callable[[Floats], Floats]  # from (points, parameters) to (points,)
Index = tuple[int, ...]

EDGE = LIMIT - 0.6  # a posterior past this is pressed against that limit
DEPTH = 13.0
MOST_POINTS = 40_000

_SCANS = {1: (0.25, 14), 2: (0.75, 3), 3: (0.75, 3)}  # by parameters: the spacing, and the points each way
_AMPLE_WIDTHS = 1.2  # a spacing of this many standard deviations errs by 2e-6 on a normal density
_MOST_CURVATURE = 30.0  # a cliff in the likelihood counts for no more than this


class Unresolved(InputError):
    """A posterior that the method could not compute to its usual accuracy."""


class Lattice(NamedTuple):
    position: Integers  # (points, parameters) in spacings
    spacing: Floats  # (parameters,)
    log_density: Floats  # (points,) of the prior × the likelihood
    slope: Floats  # (points, parameters) central differences of that, along each axis
    curvature: Floats  # (points, parameters) and second differences

    @property
    def log_evidence(self) -> float:
        return float(logsumexp(self.log_density) + np.log(self.spacing).sum())

    @property
    def shares(self) -> Floats:
        return np.asarray(softmax(self.log_density))

    @property
    def widths(self) -> Floats:
        """The spacing on each axis, in the posterior's standard deviations along it."""
        return np.asarray(np.sqrt(np.abs(self.curvature).T @ self.shares))

    def draws(self, count: int, generator: np.random.Generator) -> Floats:
        """Independent draws. Within a point's cell, the log density is a parabola along each axis."""
        slices = 16
        offsets = (np.arange(slices) + 0.5) / slices - 0.5
        within = np.exp(self.slope[..., None] * offsets + self.curvature[..., None] * offsets**2 / 2)
        mass = self.shares * within.sum(axis=2).prod(axis=1)
        cells = generator.choice(len(mass), count, p=mass / mass.sum())
        below = within.cumsum(axis=2)[cells]
        chosen = (below < generator.random((*below.shape[:2], 1)) * below[..., -1:]).sum(axis=2)
        offset = (chosen + generator.random(chosen.shape)) / slices - 0.5
        return np.asarray((self.position[cells] + offset) * self.spacing)


def inside_limits(log_likelihood: LogLikelihood, points: Floats) -> Floats:
    """The log-likelihood of each point, and −∞ for one past LIMIT."""
    inside = np.abs(points).max(axis=1) <= LIMIT
    values = np.full(len(points), -np.inf)
    if inside.any():
        values[inside] = log_likelihood(points[inside])
    return values


def integrate(log_likelihood: LogLikelihood, parameters: int, depth: float = DEPTH) -> Lattice | None:
    """A lattice that resolves the posterior, or None if no point of a first scan has any likelihood."""
    step, reach = _SCANS[parameters]
    density = _Density(log_likelihood, np.full(parameters, step))
    density.visit(product(range(-reach, reach + 1), repeat=parameters))
    peaks = density.peaks()
    while peaks:
        peaks = density.climb(peaks)
        lattice = density.lattice()
        if lattice.widths.max() <= _AMPLE_WIDTHS:
            density.flood(depth)
            lattice = density.lattice()
        at_limit = np.abs(lattice.position[lattice.log_density.argmax()] * lattice.spacing).max() > EDGE
        if lattice.widths.max() <= _AMPLE_WIDTHS or at_limit:
            return lattice
        spacing = lattice.spacing / np.clip(lattice.widths, 1, 4)
        finer = _Density(log_likelihood, spacing, density.visits)
        scale = density.spacing / finer.spacing
        peaks = [tuple(np.rint(peak * scale).astype(int).tolist()) for peak in density.contenders()]
        density = finer
    return None


class _Density(dict[Index, float]):
    """The log density at those points of a lattice that have been visited."""

    def __init__(self, log_likelihood: LogLikelihood, spacing: Floats, visits: int = 0) -> None:
        self.log_likelihood = log_likelihood
        self.spacing = spacing
        self.visits = visits  # on this lattice and the coarser ones

    def visit(self, indices: Iterable[Index]) -> list[Index]:
        """Evaluate those that are new, and return them."""
        new = [index for index in dict.fromkeys(indices) if index not in self]
        self.visits += len(new)
        if self.visits > MOST_POINTS:
            raise Unresolved(
                f"{MOST_POINTS:,} points did not resolve the posterior, which is too rough or too thin; "
                "give one of the parameters a single value, or OneOf a few"
            )
        if new:
            points = np.array(new) * self.spacing
            values = inside_limits(self.log_likelihood, points) + normal_log_density(points)
            self.update(zip(new, values.tolist(), strict=True))
        return new

    def peaks(self) -> list[Index]:
        """The points that no visited neighbour exceeds."""
        return [
            index
            for index, value in self.items()
            if value > -np.inf and all(self.get(other, -np.inf) <= value for other in _neighbours(index))
        ]

    def climb(self, starts: list[Index]) -> list[Index]:
        """Go uphill from each, and return the peaks reached."""
        self.visit(starts)
        while True:
            self.visit(other for index in starts for other in _neighbours(index))
            higher = [max([index, *_neighbours(index)], key=self.__getitem__) for index in starts]
            if higher == starts:
                return starts
            starts = list(dict.fromkeys(higher))

    def contenders(self) -> list[Index]:
        """The peaks that may matter on a finer lattice. Between its points, a parabola rises by at most an
        eighth of its second difference; a ridge may rise further, so the whole difference is allowed.
        """
        best = max(self.values())
        contenders = []
        for peak in self.peaks():
            around = [self.get(other, self[peak]) for other in _neighbours(peak)]
            if self[peak] + sum(self[peak] - value for value in around) > best - DEPTH:
                contenders.append(peak)
        return contenders

    def flood(self, depth: float) -> None:
        """Visit the neighbours of every point whose log density is within `depth` of the greatest."""
        frontier = list(self)
        while frontier:
            floor = max(self.values()) - depth
            frontier = self.visit(
                other for index in frontier if self[index] > floor for other in _neighbours(index)
            )

    def lattice(self) -> Lattice:
        indices = [index for index, value in self.items() if value > -np.inf]
        middle = np.array([self[index] for index in indices])
        around = np.array([[self.get(other, np.nan) for other in _neighbours(index)] for index in indices])
        rises = np.maximum(around - middle[:, None], -_MOST_CURVATURE / 2).reshape(len(indices), -1, 2)
        rises = np.where(np.isnan(rises).any(axis=2, keepdims=True), 0, np.minimum(rises, _MOST_CURVATURE))
        slope = (rises[..., 1] - rises[..., 0]) / 2
        return Lattice(np.array(indices), self.spacing, middle, slope, rises.sum(axis=2))


def _neighbours(index: Index) -> list[Index]:
    """The one below and the one above, on each axis in turn."""
    return [
        (*index[:axis], index[axis] + step, *index[axis + 1 :])
        for axis in range(len(index))
        for step in (-1, 1)
    ]
