"""astar at and beyond the edge of what it can prove, on generated maps.

python -m benchmarks.evacuation_scale large      1,000 vertices and 100 sites, against greedy
python -m benchmarks.evacuation_scale proofs     the most sites proved optimal in 60 s
"""

import argparse
import itertools
import resource

import numpy as np

from benchmarks.timing import cpu_seconds
from experiments.cli.console import print_table
from experiments.evacuation import Run, Scenario, generate, run

KS = (0, 0.05, 0.25, 1)


def timed(scenario: Scenario, k: float, **options: int) -> tuple[float, Run]:
    return cpu_seconds(lambda: run(scenario, "astar", k=k, **options))


def large() -> None:
    results = []
    for seed in range(20):
        k = KS[seed % len(KS)]
        scenario = generate(1000, 100, 3, k=k, seed=seed)
        seconds, result = timed(scenario, k)
        greedy, bound = run(scenario, "greedy", k=k).saved, result.agents[0].upper_bound
        results.append((k, result.saved / greedy - 1, 1 - result.saved / bound, seconds))
    table = np.array(results)
    groups = {**{str(k): table[table[:, 0] == k] for k in KS}, "all": table}
    rows = [
        [
            name,
            len(part),
            *(f"{x:.1%}" for x in (part[:, 1].mean(), part[:, 1].min(), part[:, 2].mean())),
            f"{part[:, 3].max():.1f}",
        ]
        for name, part in groups.items()
    ]
    print_table(["K", "cases", "mean gain", "least gain", "mean gap", "slowest, s"], rows)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB")


def proofs() -> None:
    """One map for each size, in steps of five sites, up to the first that is not proved in time."""
    for k in (0, 0.25, 1):
        for sites in itertools.count(20, 5):
            seconds, result = timed(generate(10 * sites, sites, 3, k=k), k, budget=12_000_000, memory=4096)
            proved = result.agents[0].optimal and seconds <= 60
            print(
                f"K = {k}, {sites} sites: {'proved' if proved else 'not proved'} in {seconds:.1f} s",
                flush=True,
            )
            if not proved:
                break


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["large", "proofs"])
    study = {"large": large, "proofs": proofs}[parser.parse_args().study]
    run(generate(100, 30), budget=1000)  # compiles every stage
    study()
