"""Contest team files, here and in the Berkeley engine, in CPU time.

    python -m benchmarks.capture_contest FOLDER [RED.py BLUE.py] [--games N]

FOLDER holds the engine (github.com/cshelton/pacman-ctf), which is no part of this project. The teams default
to its baselineTeam.py. Each engine draws its own noise, so games differ in length, and moves are compared.
"""

import argparse
import contextlib
import io
import subprocess
import sys
from pathlib import Path

from benchmarks.timing import cpu_seconds
from experiments import capture
from experiments.cli.console import print_table

# Prints the seconds and the moves of all the games.
_PEER = """
import contextlib, importlib.util, io, random, sys, time, capture
random.seed(0)
with contextlib.redirect_stdout(io.StringIO()):
    began = time.process_time()
    games = capture.runGames(**capture.readCommand(["-q", *sys.argv[1:]]))
print(time.process_time() - began, sum(len(game.moveHistory) for game in games))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("teams", type=Path, nargs="*")
    parser.add_argument("--games", type=int, default=4)
    given = parser.parse_args()
    red, blue = (str(team.absolute()) for team in given.teams or 2 * [given.folder / "baselineTeam.py"])
    layout = given.folder / "layouts" / "defaultCapture.lay"

    with contextlib.redirect_stdout(io.StringIO()):
        capture.play(red, blue, layout, rules="berkeley", moves=4, workers=1)  # loads our kernels
        seconds, series = cpu_seconds(
            lambda: capture.play(red, blue, layout, rules="berkeley", games=given.games, workers=1)
        )
    if faults := [result.reason for result in series.results if result.forfeit]:
        sys.exit(faults[0])
    command = [sys.executable, "-c", _PEER, "-r", red, "-b", blue, "-n", str(given.games)]
    output = subprocess.run(command, cwd=given.folder, check=True, stdout=subprocess.PIPE)
    runs = {"ours": (seconds, series.moves), "Berkeley": tuple(map(float, output.stdout.split()))}
    print_table(
        ("engine", "ms a game", "µs a move"),
        [(name, f"{s / given.games * 1e3:,.0f}", f"{s / n * 1e6:,.0f}") for name, (s, n) in runs.items()],
    )


if __name__ == "__main__":
    main()
