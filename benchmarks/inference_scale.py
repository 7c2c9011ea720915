"""`pursuit track` from start to finish on small, wide and long inputs: CPU time and peak memory.

python -m benchmarks.inference_scale
"""

import tempfile

from benchmarks.timing import process_cost
from experiments.cli.console import print_table

# Inputs are made in a child too: on Linux a child's peak memory counts what its parent held.
_MAKE = """
import sys
import numpy as np
import pandas as pd

nodes, rounds = map(int, sys.argv[1:])
ring = [(node, (node + 1) % nodes) for node in range(nodes)]
chords = [(node, (node + 3) % nodes) for node in range(0, nodes, 2)]
np.savetxt("graph.txt", np.array(ring + chords) + 1, "%d")
agent, survey = np.random.default_rng(0).integers(1, nodes + 1, (2, rounds))
log = {"round": np.arange(rounds) + 1, "agent": agent, "survey": survey, "found": "no"}
pd.DataFrame(log).to_csv("log.csv", index=False)
"""
_WIDE = ["--smooth", "--out", "beliefs.nc"]
CASES = {
    (50, 30): [[]],
    (100_000, 200): [[], _WIDE, ["--target", "predator"], ["--target", "predator", *_WIDE], ["--json"]],
    (500, 1_000_000): [[]],
}


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        command = ["-c", "from experiments.cli.main import main; main()", "track", "graph.txt", "log.csv"]
        process_cost(["-c", _MAKE, "50", "30"], folder)
        process_cost([*command, "--target", "predator", *_WIDE], folder)  # compiles, if nothing has yet
        baseline = process_cost(["-c", "import numba, xarray"], folder)
        rows.append(["import numba, xarray", "", "", f"{baseline.cpu:.1f}", f"{baseline.mebibytes:,.0f}"])
        for (nodes, rounds), variants in CASES.items():
            process_cost(["-c", _MAKE, str(nodes), str(rounds)], folder)
            for options in variants:
                _, seconds, memory = process_cost([*command, *options], folder)
                name = " ".join(["track", *options])
                rows.append([name, f"{nodes:,}", f"{rounds:,}", f"{seconds:.1f}", f"{memory:,.0f}"])
    print_table(["command", "nodes", "rounds", "CPU s", "peak MiB"], rows)


if __name__ == "__main__":
    main()
