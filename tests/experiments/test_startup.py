import subprocess
import sys

SCRIPT = """
import sys
from experiments.cli.main import app

app(["chase", "play", "--agent", "7", "--out", "game.nc"], standalone_mode=False)
app(["show", "game.nc", "--out", "game.html"], standalone_mode=False)
assert "dask.array" not in sys.modules

import xarray as xr

assert xr.DataArray([1, 2, 3]).chunk(2).sum().compute() == 6
"""


def test_commands_do_not_load_dasks_arrays_and_leave_them_usable(tmp_path):
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
