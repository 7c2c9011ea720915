"""Evidence about the past: a clue, or a sighting at some time within a span.

Each says that the target has *visited* an area. So the hidden state is augmented with a bit for each, set
once the target has been there.
"""

from __future__ import annotations

import numpy as np

from model.core.augmented import Augmented
from model.core.chain import Chain
from model.core.likelihoods import Likelihoods
from model.core.sensors import Detections, survey_likelihoods
from model.description import Model
from model.maps.areas import area_likelihoods, areas
from model.maps.log import Log
from model.support.arrays import Floats, Integers

MAX_SIZE = 50_000_000  # the augmented chain's transitions, and its states twice over: about 2.5 GB


class Visits:
    """`watched` names further nodes. The last bit then says whether the target has been on one of those."""

    def __init__(self, model: Model, log: Log, watched: Integers | None = None) -> None:
        self._chain = model.chain
        self._log = log
        self._areas = _visited_areas(model, log)  # each bit's nodes, and the first step that watches them
        if watched is not None:
            self._areas.append((watched, 0))
        self._latest: dict[tuple[bool, ...], Chain] = {}
        self.bits = len(self._areas)
        self.first_steps = [since for _, since in self._areas]

    def chain_at(self, step: int) -> Chain:
        """The augmented chain of the move into `step`."""
        if not self.bits:
            return self._chain
        counting = tuple(since <= step for since in self.first_steps)
        if counting not in self._latest:
            self._latest.clear()  # each is large
            areas = [nodes if since <= step else nodes[:0] for nodes, since in self._areas]
            self._latest[counting] = Augmented(self._chain, areas, on_leaving=any(self.first_steps))
        return self._latest[counting]

    def likelihood(self, survey: int) -> Likelihoods:
        """One row: a survey of the states whose bit is set, which says yes."""
        bit = self.bits - 1 - int(np.searchsorted(self._log.index.visits, survey))
        state = np.flatnonzero(np.arange(self._chain.states << self.bits) >> bit & 1)
        surveys = self._log.surveys
        false_positive = np.nan_to_num(surveys.false_positive[survey]) * np.isnan(surveys.credibility[survey])
        return survey_likelihoods(np.array([0, len(state)]), state, np.ones(1, bool), 0.0, false_positive)

    def augmented(self, likelihoods: Likelihoods) -> Likelihoods:
        """Likelihoods over the model's states, as likelihoods over the augmented ones."""
        start, state, values, default = likelihoods
        copies = 2**self.bits
        state = (state[:, None] * copies + np.arange(copies)).ravel().astype(np.uint32)
        return Likelihoods(start * copies, state, values.repeat(copies), default)

    def summed_out(self, belief: Floats) -> Floats:
        """A belief over the augmented states, as one over the model's."""
        return belief.reshape(self._chain.states, -1).sum(axis=1) if self.bits else belief


def _visited_areas(model: Model, log: Log) -> list[tuple[Integers, int]]:
    which = log.index.visits
    if not len(which):
        return []
    sensor = model.expansion.median.emissions
    area_likelihoods(log, sensor, which)  # it refuses a sensor that cannot take them
    assert isinstance(sensor, Detections)
    surveys = log.surveys.take(which)
    # The move into a span's first round comes before the span, so the watch begins as that round is left.
    since = np.where(surveys.clue | (surveys.step == 0), 0, surveys.step + 1)
    size = len(model.chain.moves.destination) + 2 * model.chain.states
    held = 2 if since.any() else 1  # the first step's chain, and that of a span which begins later
    most = int(np.log2(max(MAX_SIZE / size / held, 1)))
    if len(which) > most:
        problem = "each clue, and each sighting with a span of time, doubles the hidden states"
        raise log.error(surveys.row[most], f"{problem}, and this model has room for {most}")
    start, cover = areas(log, surveys, sensor)
    return list(zip(np.split(cover.cell, start[1:-1]), since.tolist(), strict=True))
