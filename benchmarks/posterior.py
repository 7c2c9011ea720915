"""Posteriors over parameters, beside NumPyro's NUTS on a filter written in JAX; and the cost of a mixture.

python -m benchmarks.posterior [--no-peer]
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.timing import cpu_seconds
from experiments.tracking import simulate
from inference import posterior, track
from model import Between, Mixture, Model, Parametric, Walk
from model.chase.ring import ring_with_chords

ROUNDS = 2000
GRAPH = ring_with_chords(50, seed=1)
EDGES = Model(GRAPH).space.steps().toarray()
STEPS = EDGES / EDGES.sum(axis=1, keepdims=True)
DISTRICT = np.arange(50) // 10


def by_district(a: Any, b: Any, c: Any, d: Any, e: Any) -> np.ndarray:
    """A walk with its own chance of staying in each fifth of the ring."""
    stay = np.array([a, b, c, d, e])[DISTRICT]
    return np.diag(stay) + (1 - stay[:, None]) * STEPS


def nuts(log: pd.DataFrame, stays: int) -> tuple[float, float]:
    """The CPU seconds of 300 warm-up and 1,000 kept draws, and their least effective size."""
    import jax
    import jax.numpy as jnp
    import numpyro
    from numpyro.diagnostics import effective_sample_size
    from numpyro.distributions import Uniform
    from numpyro.infer import MCMC, NUTS

    numpyro.enable_x64()
    surveyed = np.eye(50)[[GRAPH.position[label] for label in log.survey]]
    found = (log.found == "yes").to_numpy()

    def program() -> None:
        stay = numpyro.sample("stay", Uniform(jnp.zeros(stays), 1))[DISTRICT % stays]
        miss = numpyro.sample("miss", Uniform(0, 1))

        def step(belief: Any, row: Any) -> tuple[Any, Any]:
            yes = (1 - miss) * row[0]
            belief = belief * jnp.where(row[1], yes, 1 - yes)
            total = belief.sum()
            return (stay * belief + ((1 - stay) * belief) @ STEPS) / total, jnp.log(total)

        numpyro.factor("log", jax.lax.scan(step, jnp.full(50, 1 / 50), (surveyed, found))[1].sum())

    sampler = MCMC(NUTS(program), num_warmup=300, num_samples=1000, progress_bar=False)
    seconds, draws = cpu_seconds(
        lambda: sampler.run(jax.random.key(0)) or jax.block_until_ready(sampler.get_samples(True))
    )
    return seconds, min(float(np.min(effective_sample_size(np.array(each)))) for each in draws.values())


def compare(name: str, model: Model, log: pd.DataFrame, stays: int) -> None:
    import arviz

    track(model.at_point(model.expansion.median), log[:40])
    seconds, found = cpu_seconds(lambda: posterior(model, log))
    effective = arviz.ess(found).to_array().min().item()
    print(f"{name}: posterior {seconds:.2f} s, for {effective:,.0f} effective draws")
    if "--no-peer" not in sys.argv:
        theirs, their_effective = nuts(log, stays)
        rate = effective / seconds / (their_effective / theirs)
        print(
            f"  NUTS {theirs:.1f} s, for {their_effective:,.0f}: {theirs / seconds:.0f}×; {rate:.0f}× a draw"
        )


def main() -> None:
    log = simulate(GRAPH, ROUNDS, observer=False, stay=0.6, false_negative=0.2, seed=1)
    unknown = Between(0, 1)
    two = Model(GRAPH, stay=unknown, false_negative=unknown)
    track(two, log[:40])
    print(
        f"Two parameters: track, with every round's belief, {cpu_seconds(lambda: track(two, log))[0]:.2f} s"
    )
    compare("Two parameters", two, log, 1)
    six = two.replace(transition=Parametric(by_district, **dict.fromkeys("abcde", unknown)))
    compare("Six parameters", six, log, 5)

    large = ring_with_chords(2000, seed=1)
    rounds = {"round": range(1, 2001), "survey": large.labels, "found": ["no"] * 2000}
    times = {}
    for count in (1, 2, 8):
        motion = Mixture({str(index): Walk(stay=0.1 + index / 10) for index in range(count)})
        model = Model(large, transition=motion, false_negative=0.2)
        times[count] = min(cpu_seconds(lambda model=model: track(model, rounds))[0] for _ in range(5))
    print(
        "A mixture of k, over k times one:",
        {count: round(times[count] / count / times[1], 2) for count in times},
    )


if __name__ == "__main__":
    main()
