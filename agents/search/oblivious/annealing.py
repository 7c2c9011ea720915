"""Large neighbourhood search (Shaw, 1998), for a target that does not react.

A trial cuts some rounds out of one or two routes and plans them afresh, one searcher at a time. Several
chains of trials anneal side by side, and now and then the worse half take the routes of the better.
"""

from functools import partial

import numpy as np

from agents.search.effort import Workers
from agents.search.oblivious.beam import Style, fill_gap, new_beam
from agents.search.oblivious.guide import ANYWHERE, fill_guide, new_guide
from agents.search.oblivious.passes import backward, forward, new_passes
from agents.search.problem import NO_LOOK, TOLERANCE, Problem, Target
from model.arrays import Integers

_TEMPERATURE = 0.6  # at first, as a share of what an average look finds
_GENERATIONS = 6
_TRIALS_A_CHAIN = 100
_MOST_CHAINS = 16
_MEMORY = 2**29  # bytes for all chains
_CALLS = 60_000  # the work of calling the kernels for one gap


class Chain:
    """Routes that change one trial at a time, and the best that they have been."""

    def __init__(self, problem: Problem, target: Target, faint: float, random: np.random.Generator) -> None:
        """Shadows below `faint` are dropped."""
        self._problem, self._target, self._faint, self._random = problem, target, faint, random
        steps, rounds = problem.steps, problem.rounds
        self._passes, self._trial = new_passes(target, rounds), new_passes(target, rounds)
        self._guide, self._beam = new_guide(target, steps, rounds), new_beam(target, steps, rounds)
        self._round_work = target.substeps * (len(target.rows.destination) + len(target.prior))
        self.routes = self.best_routes = np.full((len(problem.starts), rounds), NO_LOOK)
        self.value = self.best_value = -1.0
        self.work = 0

    def construct(self) -> None:
        """Plan every route afresh."""
        searchers = self._random.permutation(len(self.routes))
        self.adopt(self._replanned(searchers, 0, self._problem.rounds)[0])

    def adopt(self, routes: Integers) -> None:
        arguments = self._target, self._problem.steps, routes, 0, self._problem.rounds, self._passes
        self.routes, self.value = routes, forward(*arguments)
        backward(*arguments)
        self.work += 2 * self._problem.rounds * self._round_work
        if self.value > self.best_value + TOLERANCE:
            self.best_routes, self.best_value = routes, self.value

    def try_change(self, temperature: float) -> None:
        random, rounds = self._random, self._problem.rounds
        searchers = random.permutation(len(self.routes))[: random.choice([1, 2, 3], p=[0.5, 0.45, 0.05])]
        if random.random() < 0.4:
            first, last = max(0, int(random.integers(-rounds // 4, rounds))), rounds
        else:
            length = int(random.integers(min(rounds // 4, 8), 2 * rounds // 3 + 1)) + 1
            first = max(0, int(random.integers(-length // 4, rounds - length + 1)))
            last = first + length
        enough = self.value * (1 - temperature / self.routes.size * random.exponential())
        routes, estimate = self._replanned(searchers, first, last)
        if estimate >= enough and not np.array_equal(routes, self.routes):
            self.work += (last - first) * self._round_work
            if forward(self._target, self._problem.steps, routes, first, last, self._trial) >= enough:
                self.adopt(routes)

    def _replanned(self, searchers: Integers, first: int, last: int) -> tuple[Integers, float]:
        """The routes with these searchers' steps planned afresh in these rounds, and roughly their value."""
        target, steps, trial, guide = self._target, self._problem.steps, self._trial, self._guide
        trial.unfound[first], trial.gain[first] = self._passes.unfound[first], self._passes.gain[first]
        trial.escape[last] = self._passes.escape[last]
        routes = self.routes.copy()
        routes[searchers, first:last] = NO_LOOK
        optimism = self._random.choice([0.03, 0.1, 0.2, 0.35, 0.6])
        style = Style(optimism, 2 ** int(self._random.integers(4)), self._faint)
        for searcher in searchers:
            start = int(steps.end[routes[searcher, first - 1]] if first else self._problem.starts[searcher])
            goal = int(steps.end[self.routes[searcher, last - 1]]) if last < routes.shape[1] else ANYWHERE
            others = forward(target, steps, routes, first, last, trial)
            backward(target, steps, routes, first, last, trial)
            self.work += fill_guide(target, steps, trial, start, goal, first, last, guide)
            gain, work = fill_gap(
                target, steps, trial, guide.ahead, routes, searcher, start, first, last, style, self._beam
            )
            self.work += work + 2 * (last - first) * self._round_work + _CALLS
        return routes, others + gain


class Annealer:
    def __init__(self, problem: Problem, target: Target, random: np.random.Generator) -> None:
        """Plan the first routes."""
        self._random, self._searchers = random, len(problem.starts)
        self.chains = [first := Chain(problem, target, 1e-5 / len(target.prior), random)]
        first.construct()
        self.first_work, self._gap_work = first.work, first.work // self._searchers
        covered = sum(np.diff(target.first_state)[problem.covered(look)].sum() for look in first.routes.flat)
        typical = first.value / max(covered, 1)  # what a look finds in a state
        self._new_chain = partial(Chain, problem, target, 0.003 * typical)
        size = 8 * (problem.rounds + 1) * (4 * len(target.prior) + len(problem.steps.node))
        self._most_chains = int(np.clip(_MEMORY // size, 1, _MOST_CHAINS))

    def anneal(self, routes: Integers, allowance: int, workers: Workers) -> int:
        """Let one chain begin with these routes, and the others with their own. Return the work done."""
        trials = allowance // self._gap_work
        count = int(
            np.clip(trials // _TRIALS_A_CHAIN, 1 + (trials > 40 * self._searchers), self._most_chains)
        )
        chains = [self._new_chain(random) for random in self._random.spawn(count)]
        chains[0].adopt(routes)
        self.chains, share = chains, max(allowance // count, 1)

        def run(chain: Chain, until: int) -> None:
            if chain.value < 0:
                chain.construct()
            while chain.work < until and not workers.stop[0]:
                chain.try_change(_TEMPERATURE * max(0.0, 1 - 1.1 * chain.work / share))

        for generation in range(1, _GENERATIONS + 1):
            until = share * generation // _GENERATIONS
            workers.run(partial(run, until=until), chains, brief=self._gap_work < 8 * _CALLS)
            ranked = sorted(chains, key=lambda chain: -chain.best_value)
            for better, worse in zip(ranked[: count // 2], ranked[::-1], strict=False):
                worse.adopt(better.best_routes)
        return sum(chain.work for chain in chains)

    def best_routes(self) -> Integers:
        """Those of the latest annealing, even if it was interrupted."""
        return max(self.chains, key=lambda chain: chain.best_value).best_routes
