"""Many short capture histories, beside NumPyro's NUTS on a filter that JAX runs over all of them at once.

python -m benchmarks.histories
"""

from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from benchmarks.timing import cpu_seconds
from experiments.tracking import simulate
from inference import fit, posterior
from model import Between, Model, Parametric, Probability, Sensor

BIRDS = 500
YEARS = 7
TRUTH = {"lives_a": 0.8, "lives_b": 0.7, "leaves_a": 0.3, "leaves_b": 0.2, "seen_a": 0.6, "seen_b": 0.4}


def moves(lives_a: Any, lives_b: Any, leaves_a: Any, leaves_b: Any) -> list[list[Any]]:
    """A bird is at the site A, at the site B, or dead."""
    return [
        [lives_a * (1 - leaves_a), lives_a * leaves_a, 1 - lives_a],
        [lives_b * leaves_b, lives_b * (1 - leaves_b), 1 - lives_b],
        [0, 0, 1],
    ]


def sightings(seen_a: Any, seen_b: Any) -> list[list[Any]]:
    return [[1 - seen_a, seen_a, 0], [1 - seen_b, 0, seen_b], [1, 0, 0]]


@dataclass(frozen=True)
class Census(Sensor):
    seen_a: Probability = 0.5
    seen_b: Probability = 0.5
    reports = (0, 1, 2)

    def likelihood(self, space: Any, surveyed: Any) -> Any:
        return sightings(self.seen_a, self.seen_b)


def flock(seen_a: Any, seen_b: Any, **movement: Any) -> Model:
    motion = Parametric(moves, **movement)
    return Model(nx.complete_graph(3), transition=motion, sensor=Census(seen_a, seen_b), start={0: 1, 1: 1})


def nuts(reports: np.ndarray) -> tuple[float, Any]:
    """The CPU seconds of 500 warm-up and 4,000 kept draws, and those draws. Equal histories count once."""
    import jax
    import jax.numpy as jnp
    import numpyro
    from numpyro.distributions import Uniform
    from numpyro.infer import MCMC, NUTS

    numpyro.enable_x64()
    distinct, counts = np.unique(reports, axis=0, return_counts=True)

    def program() -> None:
        values = [numpyro.sample(name, Uniform(0, 1)) for name in TRUTH]
        matrix = jnp.array(moves(*values[:4]))
        likelihoods = jnp.array(sightings(*values[4:])).T[distinct.T]
        joint = jnp.array([0.5, 0.5, 0]) * likelihoods[0]
        for likelihood in likelihoods[1:]:
            joint = joint @ matrix * likelihood
        numpyro.factor("histories", counts @ jnp.log(joint.sum(axis=1)))

    sampler = MCMC(NUTS(program), num_warmup=500, num_samples=4000, progress_bar=False)
    return cpu_seconds(
        lambda: sampler.run(jax.random.key(0)) or jax.block_until_ready(sampler.get_samples(True))
    )


def report(name: str, seconds: float, draws: Any) -> float:
    """Return the effective draws a second, of the worst parameter."""
    from numpyro.diagnostics import effective_sample_size

    effective = min(float(effective_sample_size(np.array(draws[each]))) for each in TRUTH)
    means = ", ".join(f"{float(draws[each].mean()):.3f}" for each in TRUTH)
    print(f"{name}: {seconds:.2f} s for {effective:,.0f} effective draws; the means are {means}")
    return effective / seconds


def main() -> None:
    design = {"round": range(1, YEARS + 1), "survey": [0] * YEARS}
    true = flock(**TRUTH)
    logs = [simulate(true, design=design, seed=bird) for bird in range(BIRDS)]
    unknown = flock(**dict.fromkeys(TRUTH, Between(0, 1)))
    posterior(true.replace(seen_a=Between(0, 1)), logs[:50])
    print(f"fit: {cpu_seconds(lambda: fit(unknown, logs))[0]:.2f} s")
    ours = report("posterior", *cpu_seconds(lambda: posterior(unknown, logs)))
    theirs = report("NUTS", *nuts(np.array([log.found for log in logs], int)))
    print(f"{ours / theirs:.1f}× the effective draws a second")


if __name__ == "__main__":
    main()
