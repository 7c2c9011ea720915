"""Every feature through every interface: cold and warm, at the usual size and at ten times it.

python -m benchmarks [WORD ...]    only the cases whose names hold one of the words

Each time is a whole process on one core, start-up included. A cold run starts from an empty compile cache.
"""

import shutil
import sys
import tempfile

from benchmarks.cases import CASES, EXAMPLES, INPUTS, Case, chosen
from benchmarks.timing import process_cost
from experiments.cli.console import note, print_table


def measure(case: Case, folder: str, baseline: float) -> list[str]:
    with tempfile.TemporaryDirectory() as cache:
        cold, warm, large = (
            process_cost(case.arguments(size), folder, {"NUMBA_CACHE_DIR": cache})
            for size in (case.usual, case.usual, 10 * case.usual)
        )
    times = (f"{cost.cpu:.1f}" for cost in (cold, warm, large))
    memory = (f"{cost.mebibytes:,.0f}" for cost in (warm, large))
    return [
        case.name,
        case.interface,
        f"{case.usual:,} {case.unit}",
        *times,
        f"{warm.cpu / baseline:.1f}",
        *memory,
    ]


def main(words: list[str]) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
        process_cost(["-c", INPUTS], folder)
        baseline = process_cost(["-c", "import numba, xarray; xarray.DataArray([0])"], folder)
        for case in chosen(CASES, words):
            rows.append(measure(case, folder, baseline.cpu))
            note(" | ".join(rows[-1]))
    header = [
        "feature",
        "interface",
        "usual size",
        "cold s",
        "warm s",
        "10× s",
        "warm ÷ start",
        "MiB",
        "10× MiB",
    ]
    title = f"CPU time. Start is numba and xarray alone: {baseline.cpu:.2f} s, {baseline.mebibytes:.0f} MiB"
    print_table(header, rows, title=title, text_columns=3)


if __name__ == "__main__":
    main(sys.argv[1:])
